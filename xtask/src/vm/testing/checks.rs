//! What the guest's other recordings must say.

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::vm::results::{Check, Results, ebpf_kinds, own, perf_kinds, total};

pub const ALL: &[(&str, Check)] = &[
    ("the guest runs the new glibc", machine),
    ("every kind, with eBPF", ebpf_kinds),
    ("the kinds that an ordinary user can tell", perf_kinds),
    ("the stacks of faults", fault_stacks),
    ("the owners of faults", fault_owners),
    ("the advice at perf_event_paranoid=3", paranoid),
    ("children of pidfd_spawn", pidfd_spawn),
    ("the ledger", ledger),
    ("the ledger of a fork", ledger_of_a_fork),
    ("dumps of the stand-alone library", dumps),
    ("attaching as root", |results| attached(results, "attached_by_root")),
    ("attaching as an ordinary user", |results| attached(results, "attached_by_user")),
];

const MIB: f64 = (1 << 20) as f64;

fn machine(results: &Results<'_>) -> Result<()> {
    let log = results.log("machine")?;
    let expected = log.split_once("expected glibc ").context("the guest noted no version")?.1.trim();
    ensure!(log.contains(&format!("release version {expected}.")), "{log}");
    Ok(())
}

fn fault_stacks(results: &Results<'_>) -> Result<()> {
    let table = results.json("report", "ebpf_stacks", "--metric faults --focus touch_inlined")?;
    let functions = ["untouched_buffers", "touched_buffer", "in_handler", "in_thread", "main"];
    ensure!(functions.map(|function| total(&table, function)) == [10, 10, 10, 10, 30], "{table}");
    let all = results.json("report", "ebpf_stacks", "--metric faults")?;
    ensure!(total(&all, "[truncated]") == 0, "a stack is cut short: {all}");
    Ok(())
}

fn fault_owners(results: &Results<'_>) -> Result<()> {
    let table = results.json("report", "ebpf_owners", "--metric faults --by owner --focus '^touch$'")?;
    // The allocator, or an earlier call, has touched the first page of a block and the ends of the stack's buffer.
    let expected = [
        ("first_user", 299..=300),
        ("second_user", 699..=700),
        ("table", 400..=400),
        ("[static variables]", 200..=200),
        ("[thread stacks]", 98..=100),
    ];
    for (owner, faults) in expected {
        ensure!(faults.contains(&own(&table, owner)), "{owner} should own {faults:?}: {table}");
    }
    Ok(())
}

/// Debian's level 3 yields only to `CAP_SYS_ADMIN`. The advice must say so, and never ask for what heft already has.
fn paranoid(results: &Results<'_>) -> Result<()> {
    results.says("paranoid", &["sysctl kernel.perf_event_paranoid=2", "status 125"])?;
    results.says("paranoid_sys_admin", &["status 0"])?;
    results.says("paranoid_perfmon", &["CAP_SYS_ADMIN", "status 125"])?;
    results.says("paranoid_container", &["--cap-add SYS_ADMIN", "status 125"])?;
    let to_root = results.log("paranoid_container")?;
    ensure!(!to_root.contains("under `sudo`") && !to_root.contains("PERFMON"), "the advice is circular: {to_root}");
    Ok(())
}

fn pidfd_spawn(results: &Results<'_>) -> Result<()> {
    results.says("pidfd_spawn", &["status 0"])?;
    let table = results.json("report", "pidfd_spawn", "--metric live")?;
    ensure!(own(&table, "keep_block") == 300, "{table}");
    Ok(())
}

fn named<'a>(list: &'a Value, name: &str) -> &'a Value {
    list.as_array().into_iter().flatten().find(|item| item["name"] == name).unwrap_or(&Value::Null)
}

/// `expected` has an entry, one of its sites or "" for all, and their MiB. Under 2% may be unexplained.
fn check_ledger(answer: &Value, expected: &[(&str, &str, f64)]) -> Result<()> {
    for &(entry, site, mebibytes) in expected {
        let whole = named(&answer["ledger"], entry);
        let part = if site.is_empty() { whole } else { named(&whole["sites"], site) };
        let found = part["bytes"].as_f64().unwrap_or(0.0) / MIB;
        ensure!((found / mebibytes - 1.0).abs() <= 0.02, "{entry} {site} has {found} MiB, not {mebibytes}: {answer}");
    }
    let unexplained = named(&answer["ledger"], "unexplained")["percent"].as_f64();
    ensure!(unexplained.is_some_and(|percent| percent < 2.0), "too much is unexplained: {answer}");
    Ok(())
}

/// From glibc 2.42 no guard mapping marks the 48 MiB of stacks.
fn ledger(results: &Results<'_>) -> Result<()> {
    let expected = [
        ("live", "fragment", 3.125),
        ("live", "sparse", 4.0),
        ("kept", "fragment", 200.0),
        ("mapped", "", 128.0),
        ("stacks", "", 48.0),
    ];
    check_ledger(&results.json("explain rss", "ledger", "--at end")?, &expected)
}

fn ledger_of_a_fork(results: &Results<'_>) -> Result<()> {
    // The program prints the fork's pid before heft prints anything but notes.
    let log = results.log("heirs")?;
    let digits = log.lines().find(|line| line.starts_with(|first: char| first.is_ascii_digit()));
    let pid: String = digits.unwrap_or_default().chars().take_while(char::is_ascii_digit).collect();
    let answer = results.json("explain rss", "heirs", &format!("--at end --pid {pid}"))?;
    check_ledger(&answer, &[("inherited", "", 48.0), ("live", "childs_own", 20.0)])
}

fn dumps(results: &Results<'_>) -> Result<()> {
    let table = results.json("report", "dump", "--metric live --sysroot root")?;
    ensure!(total(&table, "outer") == 3_000_000, "{table}");
    Ok(())
}

/// This kernel allows a write to code through `/proc/PID/mem` only while the thread that the path names is stopped.
fn attached(results: &Results<'_>, name: &str) -> Result<()> {
    results.says(name, &["status 0"])?;
    results.says(&format!("{name}_program"), &["ready\nok\nok\nok\nok\nok\nok\nstatus 0"])?;
    let table = results.json("report", name, "--metric live")?;
    let figures = ["during", "in_thread", "in_child", "in_plugin"].map(|function| own(&table, function));
    ensure!(figures == [1000, 300, 700, 900], "{table}");
    Ok(())
}
