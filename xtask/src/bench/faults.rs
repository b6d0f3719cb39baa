//! What tracing faults costs and loses, beside perf.

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::{AS_USER, Arguments, Targets};
use crate::shell::Scratch;

/// storm.c takes this many faults in each of its rounds.
const ROUND: f64 = 65_536.0;
const ROUNDS: u32 = 32;
const CLANG: &str = "clang++ -std=c++17 -O1 -c templates.cpp -o /dev/null";

/// Of all the faults that there were, the shares that were lost, that lost their callers, and whose stacks are whole.
fn shares(scratch: &Scratch, file: &str) -> Result<[f64; 3]> {
    let table: Value =
        serde_json::from_str(&scratch.run(&format!("heft report {file} --metric faults --format json 2>/dev/null"))?)?;
    let [recorded, lost, lost_callers] =
        ["total", "lost", "lost_callers"].map(|name| table[name].as_f64().unwrap_or(f64::NAN));
    let rows = table["rows"].as_array().context("a table has no rows")?;
    let cut = rows.iter().find(|row| row["name"] == "[truncated]").and_then(|row| row["total"].as_f64()).unwrap_or(0.0);
    Ok([lost, lost_callers, recorded - cut].map(|count| 100.0 * count / (recorded + lost)))
}

pub fn measure(scratch: &Scratch, arguments: &Arguments, targets: &mut Targets) -> Result<()> {
    ensure!(scratch.run("id -u")? == "0\n", "the benchmark of faults needs root");
    scratch.run("cc -O2 -g -o storm storm.c")?;
    let tools = [
        String::new(),
        "perf record -q -e page-faults -c1 -d -g -o perf.data".into(),
        "heft record -q --only faults --fault-source ebpf -o ebpf.heft".into(),
        format!("{AS_USER} record -q --only faults -o user.heft"),
    ];
    let times = scratch.mean_times(tools.map(|tool| format!("{tool} ./storm {ROUNDS}")), arguments.rounds)?;
    let faults = ROUND * f64::from(ROUNDS);
    let [alone, perf, ebpf, user] = times.map(|time| time * 1e9 / faults);
    let size = |file: &str| scratch.size_of(file).map(|bytes| bytes as f64 / faults);
    let (with_ebpf, as_user) = (shares(scratch, "ebpf.heft")?, shares(scratch, "user.heft")?);
    println!("| storm.c, at {alone:.0} ns a fault | Added time a fault | Bytes a fault | Lost | Lost their callers |");
    println!("|{}", " --- |".repeat(5));
    println!("| `perf record -e page-faults -c1 -d -g` | {:.0} ns | {:.0} | | |", perf - alone, size("perf.data")?);
    for (name, time, file, [lost, callers, _]) in
        [("eBPF", ebpf, "ebpf.heft", with_ebpf), ("an ordinary user", user, "user.heft", as_user)]
    {
        println!("| heft, {name} | {:.0} ns | {:.1} | {lost:.2}% | {callers:.1}% |", time - alone, size(file)?);
    }

    println!("\n| Whole stacks of clang's faults on templates.cpp | Share |\n| --- | --- |");
    let whole = |name: &str, record: &str| -> Result<f64> {
        scratch.run(&format!("rm -f clang.heft; {record} -q -o clang.heft {CLANG}"))?;
        let [.., whole] = shares(scratch, "clang.heft")?;
        println!("| {name} | {whole:.1}% |");
        Ok(whole)
    };
    let whole_with_ebpf = whole("eBPF", "heft record")?;
    let completed = whole("An ordinary user, with inferred callers", &format!("{AS_USER} record"))?;
    let whole_as_user =
        whole("An ordinary user, with `--stack-sample 64K`", &format!("{AS_USER} record --stack-sample 64K"))?;

    targets.require(ebpf < perf, "eBPF costs more than perf");
    targets.at_most("what an ordinary user's fault adds, to what perf adds", (user - alone) / (perf - alone), 1.3);
    targets.require(with_ebpf[..2] == [0.0, 0.0], "eBPF lost faults or stacks");
    targets.at_most("the bytes for a fault", size("ebpf.heft")?, 16.0);
    targets.at_most("the percentage of faults that an ordinary user lost", as_user[0], 0.1);
    targets.require(whole_with_ebpf >= 99.0, "under 99% of clang's stacks are whole with eBPF");
    targets.require(completed >= 95.0, "under 95% of clang's stacks are whole or completed for an ordinary user");
    targets.require(whole_as_user >= 90.0, "under 90% of clang's stacks are whole for an ordinary user");
    Ok(())
}
