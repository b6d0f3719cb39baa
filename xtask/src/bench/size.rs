//! Whether memory and time stay within bounds as a recording grows in each direction.

use anyhow::{Context, Result, bail, ensure};

use super::Targets;
use super::web::in_browser;
use crate::shell::Scratch;

/// For any number of events. Memory does grow with distinct stacks, so those get twice as much.
const MAX_MIB: f64 = 512.0;
const MAX_SUMMARY_SECONDS: f64 = 2.0;
const MAX_OPENING_SECONDS: f64 = 1.5;
const MAX_TAB_SECONDS: f64 = 2.0;
const MAX_BYTES_A_BLOCK: f64 = 36.0;
/// A run ten times as long may take this much more memory.
const ALLOWED_GROWTH: f64 = 1.25;

const HEAP_REPORTS: [&str; 9] = [
    "report FILE --metric live --at peak",
    "report FILE --metric allocated --by stack",
    "report FILE --metric temporary --format flamegraph",
    "report FILE --format svg",
    "report FILE --format pprof",
    "report FILE --format html",
    "explain rss FILE",
    "explain growth FILE",
    "explain churn FILE",
];
const FAULT_REPORTS: [&str; 4] = [
    "report FILE --stats",
    "report FILE --by owner",
    "report FILE --events --format csv",
    "report FILE --format trace",
];

/// Links the debug data of a large unit in again and again.
const BUILD_LARGE_BINARY: &str = "g++ -std=c++17 -g3 -fno-eliminate-unused-debug-types -w -c templates.cpp && cc -O2 -g -c scale.c &&
    copies=$((400000000 / $(size -A templates.o | awk '/debug_(info|line|rnglists)/ { sum += $2 } END { print sum }'))) &&
    g++ -fuse-ld=lld -o large scale.o $(yes templates.o | head -n $copies) -Wl,--allow-multiple-definition -pthread";

#[derive(Clone, Copy)]
pub struct Cost {
    seconds: f64,
    pub mib: f64,
}

fn cost_of(scratch: &Scratch, arguments: &str) -> Result<Cost> {
    // A run may be too short to judge its growth, which is an answer too.
    let worst = if arguments.contains("growth") { 2 } else { 0 };
    let script =
        format!("env time -q -f '%e %M' -o cost heft {arguments} >/dev/null 2>&1; test $? -le {worst} && cat cost");
    let figures: Vec<f64> = scratch.run(&script)?.split_whitespace().map(str::parse).collect::<Result<_, _>>()?;
    Ok(Cost { seconds: figures[0], mib: figures[1] / 1024.0 })
}

/// The recorder's peak RSS is read as it ends, since `time` would count the command's too.
pub fn record(scratch: &Scratch, options: &str, command: &str) -> Result<Cost> {
    let watch = "while grep VmHWM /proc/$!/status >> peaks 2>/dev/null; do sleep 0.01; done";
    let record = format!("heft record -q {options} -o size.heft -- {command} >/dev/null");
    let seconds = scratch.time(&format!("rm -f peaks; {record} & {watch}; wait $!"))?;
    let kib: f64 = scratch.run("tail -n 1 peaks")?.split_whitespace().nth(1).context("no peak was read")?.parse()?;
    Ok(Cost { seconds, mib: kib / 1024.0 })
}

/// Prints a row, and returns the costs of recording and of the summary.
fn measure_one(scratch: &Scratch, name: &str, command: &str, targets: &mut Targets) -> Result<[Cost; 2]> {
    let (recorder, summary) = (record(scratch, "", command)?, cost_of(scratch, "report size.heft")?);
    let fault_reports = FAULT_REPORTS.iter().filter(|_| command.contains("storm"));
    let reports = HEAP_REPORTS.iter().chain(fault_reports);
    let costs = reports.map(|report| Ok((report, cost_of(scratch, &report.replace("FILE", "size.heft"))?)));
    let costs: Vec<_> = costs.collect::<Result<_>>()?;
    let most = |figure: fn(&Cost) -> f64| {
        costs
            .iter()
            .map(|(report, cost)| (figure(cost), report.replace(" FILE", "")))
            .max_by(|a, b| a.0.total_cmp(&b.0))
    };
    let ((mib, largest), (seconds, slowest)) =
        most(|cost| cost.mib).zip(most(|cost| cost.seconds)).context("no reports")?;
    let growth = costs.iter().find(|(report, _)| report.contains("growth")).context("growth was not asked for")?.1;
    targets.at_most(&format!("{name}: the seconds for `explain growth`"), growth.seconds, MAX_SUMMARY_SECONDS);
    let tour = in_browser(scratch, "tour", "size.heft")?;
    let tour: Vec<f64> = tour.split_whitespace().map(str::parse).collect::<Result<_, _>>()?;
    let [opening, tab, server] = tour[..] else { bail!("the browser gave {tour:?}") };
    println!(
        "| {name} | {:.1} s, {:.0} MiB | {:.2} s, {:.0} MiB | {mib:.0} MiB (`{largest}`) | {seconds:.1} s (`{slowest}`) \
         | {:.1} s | {opening:.1} s, {tab:.1} s, {server:.0} MiB |",
        recorder.seconds, recorder.mib, summary.seconds, summary.mib, growth.seconds
    );
    let max_mib = if command.contains("stacks") { 2.0 * MAX_MIB } else { MAX_MIB };
    targets.at_most(&format!("{name}: the recorder's MiB"), recorder.mib, max_mib);
    targets.at_most(&format!("{name}: a report's MiB"), mib.max(summary.mib), max_mib);
    targets.at_most(&format!("{name}: the summary's seconds"), summary.seconds, MAX_SUMMARY_SECONDS);
    targets.at_most(&format!("{name}: the seconds to the first screen"), opening, MAX_OPENING_SECONDS);
    targets.at_most(&format!("{name}: the slowest tab's seconds"), tab, MAX_TAB_SECONDS);
    Ok([recorder, summary])
}

pub fn measure(scratch: &Scratch, targets: &mut Targets) -> Result<()> {
    ensure!(scratch.run("id -u")? == "0\n", "the benchmark of size needs root");
    scratch.run(&format!("cc -O2 -g -o storm storm.c && cc -O2 -g -o scale scale.c && {BUILD_LARGE_BINARY}"))?;
    let large = format!("A binary of {} MB, nearly all debug data", scratch.size_of("large")? / 1_000_000);
    println!(
        "| Load | Recording | Summary | Largest report | Slowest report | Growth | In the browser |\n|{}",
        " --- |".repeat(7)
    );
    let short = measure_one(scratch, "10⁷ allocations", "./churn 10000000", targets)?;
    let long = measure_one(scratch, "10⁸ allocations", "./churn 100000000", targets)?;
    measure_one(scratch, "10⁷ faults", "./storm 153", targets)?;
    measure_one(scratch, "2²⁰ distinct stacks", "./scale stacks 20", targets)?;
    measure_one(scratch, &large, "./large stacks 8", targets)?;
    for (name, (short, long)) in ["recording", "the summary"].into_iter().zip(short.into_iter().zip(long)) {
        // Times are given to a hundredth of a second.
        targets.at_most(&format!("the growth in time of {name}"), long.seconds / (short.seconds + 0.01), 10.0);
        targets.at_most(&format!("the growth in memory of {name}"), long.mib / short.mib, ALLOWED_GROWTH);
    }

    let [none, many] =
        [0, 10_000_000].map(|count| record(scratch, "--only heap --buffer 1M", &format!("./scale blocks {count}")));
    let bytes = (many?.mib - none?.mib) * f64::from(1 << 20) / 1e7;
    println!("\nTen million live blocks cost the recorder {bytes:.0} bytes each, at its peak.");
    targets.at_most("the bytes for a live block", bytes, MAX_BYTES_A_BLOCK);
    Ok(())
}
