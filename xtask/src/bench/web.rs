//! How quickly the web app answers, in a real browser, with ten million faults.

use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::Targets;
use crate::shell::Scratch;
use crate::web::npm_script;

const FAULTS: u64 = 10_000_000;

/// Runs one of the tools in `web/` on a recording, and returns what it printed.
pub fn in_browser(scratch: &Scratch, tool: &str, file: &str) -> Result<String> {
    // Not through the scratch shell, whose limit on memory no browser can start under.
    let mut browser = npm_script(tool)?;
    browser.args([scratch.run("pwd")?.trim(), file]).env("HEFT", scratch.run("command -v heft")?.trim());
    let output = browser.stderr(Stdio::inherit()).output().context("cannot run npm")?;
    ensure!(output.status.success(), "the browser's part of the benchmark failed");
    Ok(String::from_utf8(output.stdout)?)
}

pub fn measure(scratch: &Scratch, targets: &mut Targets) -> Result<()> {
    scratch.run("cc -O2 -g -o storm storm.c && heft record -q --buffer 512M -o storm.heft -- ./storm 153")?;
    scratch.run("heft report storm.heft --metric faults --format json -o storm.json")?;
    let faults = serde_json::from_str::<Value>(&scratch.run("cat storm.json")?)?["total"].as_u64().unwrap_or(0);
    ensure!(faults >= FAULTS, "only {faults} faults were recorded; run this as root");

    let actions = in_browser(scratch, "bench", "storm.heft")?;
    println!("| With {faults} faults | Median | Slowest | Target |\n| --- | --- | --- | --- |");
    for (action, target, mut times) in serde_json::from_str::<Vec<(String, f64, Vec<f64>)>>(&actions)? {
        times.sort_by(f64::total_cmp);
        let (median, slowest) = (times[times.len() / 2], times[times.len() - 1]);
        println!("| {action} | {median:.0} ms | {slowest:.0} ms | {target:.0} ms |");
        targets.at_most(&format!("the web app's milliseconds for: {action}"), median, target);
    }
    Ok(())
}
