//! Whether the recorder's memory follows the live blocks, and not the length of the run.

use anyhow::Result;

use crate::shell::Scratch;

/// A run ten times as long may take this much more.
const ALLOWED_GROWTH: f64 = 1.1;

/// The recorder's peak RSS in MiB, as the command reads it just before it exits. A small buffer keeps that out of it.
fn peak(scratch: &Scratch, pairs: u64) -> Result<f64> {
    let command = format!("./churn {pairs} > /dev/null; grep VmHWM /proc/$PPID/status");
    let line = scratch.run(&format!("heft record -q --only heap --buffer 1M -o long.heft -- sh -c '{command}'"))?;
    Ok(line.split_whitespace().nth(1).unwrap_or_default().parse::<f64>()? / 1024.0)
}

/// Prints a table, and returns the targets that were missed.
pub fn measure(scratch: &Scratch) -> Result<Vec<String>> {
    let (short, long) = (peak(scratch, 5_000_000)?, peak(scratch, 50_000_000)?);
    println!("| Allocations in churn.c | Recorder's peak RSS |\n| --- | --- |");
    println!("| 5 million | {short:.0} MiB |\n| 50 million | {long:.0} MiB |");
    Ok(Vec::from_iter((long > short * ALLOWED_GROWTH).then(|| "the recorder's memory grows with the run".into())))
}
