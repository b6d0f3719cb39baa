//! What a scan costs, on a large heap and beside valgrind's leak check.

use anyhow::{Context, Result};

use super::{Arguments, Targets};
use crate::shell::Scratch;

const SMALL: u32 = 2_500_000;
const LARGE: u32 = 10_000_000;
/// Each block of `linked_heap` has this many bytes, and one in a hundred is lost.
const BLOCK_BYTES: u32 = 104;
/// A block's share of the time may be this much greater in the large heap, which misses the caches more often.
const GROWTH_ALLOWANCE: f64 = 1.5;
const REAL_PROGRAMS: [(&str, &str, &str); 2] = [
    ("orders.sql", "", "sqlite3 :memory: < orders.sql"),
    ("objects.py", "PYTHONMALLOC=malloc", "/usr/bin/python3 objects.py"),
];

/// In seconds, and the recorder's further bytes for each block.
struct Cost {
    stopped: f64,
    answer: f64,
    bytes_a_block: f64,
}

/// The sum of the values of a field in some JSON.
fn sum_of(json: &str, field: &str) -> f64 {
    let key = format!("\"{field}\":");
    json.split(&key).skip(1).filter_map(|rest| rest.split([',', '}']).next()?.parse::<f64>().ok()).sum()
}

/// The wall time, and the recorder's own highest RSS in bytes.
fn record(scratch: &Scratch, options: &str, blocks: u32) -> Result<(f64, f64)> {
    // `time` would give the greater of the recorder's RSS and the program's.
    let script = format!(
        "heft record -q --only heap {options} -o graph.heft ./linked_heap {blocks} &
        while line=$(grep -s VmHWM /proc/$!/status); do echo $line > highest; sleep 0.05; done; wait $!"
    );
    let seconds = scratch.time(&script)?;
    let kibibytes: f64 = scratch.run("cat highest")?.split_whitespace().nth(1).context("no RSS was read")?.parse()?;
    Ok((seconds, kibibytes * 1024.0))
}

fn cost(scratch: &Scratch, blocks: u32, rounds: u32, targets: &mut Targets) -> Result<Cost> {
    let (mut cost, share) = (Cost { stopped: 0.0, answer: 0.0, bytes_a_block: 0.0 }, 1.0 / f64::from(rounds));
    for _ in 0..rounds {
        let ((plain_time, plain_rss), (time, rss)) = (record(scratch, "", blocks)?, record(scratch, "--scan", blocks)?);
        let reading = scratch.time("heft explain leaks graph.heft --format json > leaks.json")?;
        let leaks = scratch.run("cat leaks.json")?;
        let lost = f64::from(blocks / 100 * BLOCK_BYTES);
        targets.require(sum_of(&leaks, "total") == lost, &format!("{blocks} blocks: the leak is not {lost} bytes"));
        cost.stopped += share * sum_of(&leaks, "stopped_seconds");
        cost.answer += share * (time - plain_time + reading);
        cost.bytes_a_block += share * (rss - plain_rss) / f64::from(blocks);
    }
    let Cost { stopped, answer, bytes_a_block } = cost;
    println!("| {:.1} million | {stopped:.2} s | {answer:.1} s | {bytes_a_block:.0} bytes |", f64::from(blocks) / 1e6);
    Ok(cost)
}

pub fn measure(scratch: &Scratch, arguments: &Arguments, targets: &mut Targets) -> Result<()> {
    // A round under valgrind takes a minute.
    let rounds = arguments.rounds.div_ceil(5);
    scratch.run("cc -O2 -g -o linked_heap linked_heap.c")?;
    println!("| Blocks | The program stands still | The answer comes after | The recorder adds, a block |");
    println!("|{}", " --- |".repeat(4));
    let (small, large) = (cost(scratch, SMALL, rounds, targets)?, cost(scratch, LARGE, rounds, targets)?);
    targets.at_most("the seconds that a scan stops 10 million blocks", large.stopped, 2.0);
    targets.at_most("the seconds until its answer", large.answer, 10.0);
    targets.at_most("the recorder's further bytes for each block", large.bytes_a_block, 64.0);
    let linear = GROWTH_ALLOWANCE * f64::from(LARGE) / f64::from(SMALL);
    targets.at_most("the growth of the stop for four times the blocks", large.stopped / small.stopped, linear);
    targets.at_most("the growth of the time until the answer", large.answer / small.answer, linear);

    println!("\n| Program | Alone | `heft record --scan` | `valgrind --leak-check=full` | Faster by |");
    println!("|{}", " --- |".repeat(5));
    for (name, environment, command) in REAL_PROGRAMS.into_iter().filter(|(name, ..)| name.contains(&arguments.only)) {
        let tools = ["", "heft record -q --scan -o real.heft", "valgrind -q --leak-check=full"];
        let scripts = tools.map(|tool| format!("{environment} {tool} {command} > /dev/null"));
        let [alone, heft, valgrind] = scratch.mean_times(scripts, rounds)?;
        println!("| {name} | {alone:.2} s | {heft:.2} s | {valgrind:.1} s | {:.0}× |", valgrind / heft);
        targets.at_most(&format!("{name}: the time with --scan to that under valgrind"), heft / valgrind, 1.0 / 8.0);
    }
    Ok(())
}
