//! What the guest's recordings must say.

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::vm::results::{Check, Results, ebpf_kinds, perf_kinds, rows, total};

pub const ALL: &[(&str, Check)] = &[
    ("every kind, with eBPF", ebpf_kinds),
    ("the kinds that an ordinary user can tell", perf_kinds),
    ("the refusals", refusals),
    ("swap from zram and from a disk", swap),
    ("a cgroup, and the whole system", cgroup_and_all),
    ("the whole system, from the web app's server", record_page),
    ("what was in RAM at an OOM kill", out_of_memory),
    ("swapped pages in the ledger", swapped),
];

fn refusals(results: &Results<'_>) -> Result<()> {
    let cure = "sysctl kernel.perf_event_paranoid=2";
    results.says("paranoid", &["perf_event_paranoid is 3", cure, "Peak heap: 4.0 KiB", "Peak RSS", "status 0"])?;
    results.says("paranoid_only", &[cure, "status 125"])?;
    results.says("perf_all", &["needs privilege", "sudo", "status 125"])
}

fn swap(results: &Results<'_>) -> Result<()> {
    let kinds = [
        ("ebpf_zram", "swap-from-zram"),
        ("perf_zram", "swap-from-zram"),
        ("ebpf_disk", "swap-from-disk"),
        ("perf_disk", "swap-from-disk"),
        ("ebpf_disk_first", "swap-from-disk"),
        ("ebpf_zram_first", "swap-from-zram"),
        ("perf_disk_first", "swap-in"),
        ("perf_zram_first", "swap-in"),
    ];
    kinds.into_iter().try_for_each(|(name, kind)| results.has_kind(name, ("read_back", kind, 1000)))
}

fn cgroup_and_all(results: &Results<'_>) -> Result<()> {
    for source in ["ebpf", "perf"] {
        for (target, expected) in [("cgroup", &["fault_kinds"][..]), ("everything", &["fault_kinds", "outsider"])] {
            let name = format!("{source}_{target}");
            results.says(&name, &["status 0"])?;
            let table = results.json("report", &name, "--metric faults --by process --focus '^read_cold_file$'")?;
            let whole = rows(&table).filter(|row| row.1 >= 1000);
            let mut found: Vec<&str> = whole.filter_map(|row| row.0.split(' ').next()).collect();
            found.sort_unstable();
            ensure!(found == expected, "{name} should have {expected:?}: {table}");
            let all = results.json("report", &name, "--metric faults --by process")?;
            ensure!(!rows(&all).any(|row| row.0.starts_with("heft")), "{name} has the recorder: {all}");
        }
    }
    Ok(())
}

fn record_page(results: &Results<'_>) -> Result<()> {
    results.says("page_everything", &["--all", "\"recording\":0"])?;
    results.has_kind("page_everything", ("read_cold_file", "file-backed-in", 1000))
}

fn anonymous_bytes_at_kill(console: &str) -> Option<i64> {
    let (kibibytes, _) = console.split_once("anon-rss:")?.1.split_once("kB")?;
    Some(kibibytes.parse::<i64>().ok()? << 10)
}

fn out_of_memory(results: &Results<'_>) -> Result<()> {
    results.says("out_of_memory", &["Killed by SIGKILL", "OOM killer", "status 137"])?;
    let table = results.json("report", "out_of_memory", "--metric resident --at peak")?;
    let [index, spill, last] = ["load_index", "map_spill", "decode_request"].map(|name| total(&table, name));
    ensure!(index == 100 << 20 && spill == 64 << 20, "{table}");
    // What the three sites leave of the kernel's count is 400 KiB of block headers, and the program's stack and data.
    let anonymous = anonymous_bytes_at_kill(&results.log("console")?).context("the kernel reported no OOM kill")?;
    ensure!((0..1 << 20).contains(&(anonymous - index - spill - last)), "the kernel counted {anonymous}: {table}");
    let ledger = results.json("explain rss", "out_of_memory", "")?;
    ensure!(ledger["out_of_memory"] == true && ledger["signal"] == 9 && ledger["estimate"] == true, "{ledger}");
    Ok(())
}

fn swapped(results: &Results<'_>) -> Result<()> {
    let answer = results.json("explain rss", "swapped", "--at end")?;
    let is_swapped_mapping =
        |entry: &Value| entry["name"] == "mapped" && entry["swapped"] == 4_096_000 && entry["bytes"] == 0;
    ensure!(answer["ledger"].as_array().into_iter().flatten().any(is_swapped_mapping), "{answer}");
    Ok(())
}
