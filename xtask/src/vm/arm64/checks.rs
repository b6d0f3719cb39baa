//! What the guests' other recordings must say.

use anyhow::{Result, ensure};

use crate::vm::results::{Check, Results, own, perf_kinds, total};

pub const ALL: &[(&str, Check)] = &[
    ("the guest is the machine that it should be", machine),
    ("the kinds that an ordinary user can tell", perf_kinds),
    ("the stacks of faults", fault_stacks),
    ("the owner of faults through tagged pointers", tagged_owner),
    ("resident pages", resident),
    ("Python's frames", python),
    ("dumps of the stand-alone library", dumps),
    ("what is for x86-64 alone says so", refusals),
];

fn page_size(results: &Results<'_>) -> i64 {
    if results.guest == "16k-pages" { 16 << 10 } else { 4 << 10 }
}

fn machine(results: &Results<'_>) -> Result<()> {
    let (log, kib) = (results.log("machine")?, page_size(results) >> 10);
    ensure!(log.contains(&format!(" {kib} kB")) && log.contains(" paca") == (kib == 16), "{log}");
    Ok(())
}

fn fault_stacks(results: &Results<'_>) -> Result<()> {
    for name in ["gcc_stacks", "clang_stacks"] {
        let table = results.json("report", name, "--metric faults --focus touch_inlined")?;
        let totals = ["in_handler", "in_thread", "untouched_buffers", "main"].map(|function| total(&table, function));
        ensure!(totals == [10, 10, 10, 30], "{name}: {table}");
        let all = results.json("report", name, "--metric faults")?;
        ensure!(total(&all, "[truncated]") == 0, "{name} has a stack that is cut short: {all}");
    }
    Ok(())
}

fn tagged_owner(results: &Results<'_>) -> Result<()> {
    let table = results.json("report", "tagged_faults", "--metric faults --by owner")?;
    ensure!(own(&table, "keep_tagged") == 16, "{table}");
    Ok(())
}

fn resident(results: &Results<'_>) -> Result<()> {
    let table = results.json("report", "tagged_faults", "--metric resident")?;
    ensure!(own(&table, "keep_tagged") == 16 * page_size(results), "{table}");
    Ok(())
}

fn python(results: &Results<'_>) -> Result<()> {
    let table = results.json("report", "python", "--metric allocated")?;
    ensure!(["on_main", "on_worker"].map(|function| own(&table, function) / 1000) == [3000, 5000], "{table}");
    Ok(())
}

fn dumps(results: &Results<'_>) -> Result<()> {
    let table = results.json("report", "dump", "--metric live --sysroot root")?;
    ensure!(total(&table, "outer") == 3_000_000, "{table}");
    Ok(())
}

fn refusals(results: &Results<'_>) -> Result<()> {
    results.says("privileged", &["eBPF programs are for x86-64 alone", "status 0"])?;
    results.has_kind("privileged", ("read_into_fresh", "zero-fill", 1000))?;
    results.says("attached", &["on x86-64 alone; start it under heft", "status 125"])
}
