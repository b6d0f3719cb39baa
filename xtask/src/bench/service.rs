//! What recording costs a service.

use anyhow::{Context, Result, ensure};

use super::Targets;
use crate::shell::Scratch;

/// The most instructions that sampling may add when heft starts the server, and when it attaches.
const INSTRUCTION_TARGET: f64 = 0.02;
const ATTACHED_TARGET: f64 = 0.015;
const MINUTES: usize = 10;
/// Stacks and names are still being met until then.
const WARM_UP_MINUTES: usize = 2;
/// In KiB: a few rare stacks, or a table that doubles once. A leak of 100 bytes a sample would come to far more.
const GROWTH_ALLOWED: i64 = 512;

const SERVER: &str = "redis-server --port 0 --unixsocket redis.sock --save '' --logfile redis.log";
const AWAIT_SERVER: &str =
    "for _ in $(seq 600); do redis-cli -s redis.sock ping > /dev/null 2>&1 && break; sleep 0.1; done";
/// Every push is popped again, so the data stops growing.
const LOAD: &str = "redis-benchmark -s redis.sock -q -r 100000 -d 100 -t set,get,incr,lpush,rpop,hset";
const COMMANDS: u32 = 6;
const STOP_SERVER: &str = "redis-cli -s redis.sock shutdown nosave; wait";

pub fn measure(scratch: &Scratch, targets: &mut Targets) -> Result<()> {
    count_instructions(scratch, targets)?;
    count_attached_instructions(scratch, targets)?;
    watch_memory(scratch, targets)
}

fn count_instructions(scratch: &Scratch, targets: &mut Targets) -> Result<()> {
    const REQUESTS: u32 = 10_000;
    let count = |tool: &str, requests: u32| {
        scratch.run(&format!(
            "{tool} valgrind -q --tool=callgrind --compress-strings=no --callgrind-out-file=counts {SERVER} --hz 1 &
            {AWAIT_SERVER}
            {LOAD} -n {requests} > /dev/null
            {STOP_SERVER}"
        ))?;
        anyhow::Ok(all_and_hefts(&std::fs::read_to_string(scratch.path("counts"))?))
    };
    // The difference between two runs leaves start-up out.
    let per_request = |tool| {
        let (short, long) = (count(tool, 100)?, count(tool, 100 + REQUESTS)?);
        anyhow::Ok([0, 1].map(|index| (long[index] - short[index]) / f64::from(COMMANDS * REQUESTS)))
    };
    let [alone, _] = per_request("")?;
    let [sampled, hefts] = per_request("heft record -q --only heap --sample -o redis.heft --")?;
    ensure!(hefts > 0.0, "heft's library did not run in redis-server");
    // The server's own work varies from run to run, with its hash seeds and its batches, so heft's is what is judged.
    let added = hefts / (sampled - hefts);
    println!(
        "redis-server runs {alone:.0} instructions a request alone, and {sampled:.0} with sampling. Of those {hefts:.0} \
         are heft's, which adds {:.2}%.\n",
        added * 100.0
    );
    targets.at_most("the share of instructions that sampling adds to redis", added, INSTRUCTION_TARGET);
    Ok(())
}

/// The steps seldom include a sample. So a second count makes every block one, and that cost is scaled to their true share.
fn count_attached_instructions(scratch: &Scratch, targets: &mut Targets) -> Result<()> {
    const PERIOD: u32 = 512 << 10;
    let (usual, of_all) = (attached_share(scratch, PERIOD)?, attached_share(scratch, 1)?);
    let allocated = |unit: &str| {
        let table =
            scratch.run(&format!("heft report attached.heft --metric allocated {unit} --format json 2> /dev/null"))?;
        serde_json::from_str::<serde_json::Value>(&table)?["total"].as_f64().context("a table has no total")
    };
    let samples = of_all * allocated("")? / allocated("--blocks")? / f64::from(PERIOD);
    println!("Attached, heft's library adds {:.2}% to them, and its samples {:.2}%.\n", usual * 100.0, samples * 100.0);
    let added = usual + samples;
    targets.at_most("the share of instructions that sampling adds to redis when attached", added, ATTACHED_TARGET);
    Ok(())
}

/// heft cannot attach to a process under valgrind. The steps cover few requests, so all commands are sent at once.
fn attached_share(scratch: &Scratch, period: u32) -> Result<f64> {
    const STEPS: f64 = 1e6;
    let log = scratch.run(&format!(
        "cc -O2 -o single_step single_step.c || exit
        rm -f attached.heft
        {SERVER} --hz 1 & server=$!
        {AWAIT_SERVER}
        heft record -q --only heap --sample={period} -o attached.heft -p $server &
        for _ in $(seq 600); do [ -s attached.heft ] && break; sleep 0.1; done
        {LOAD} -n 10000 > /dev/null
        code=$(awk '$2 ~ /x/ && /libheft/ {{ sub(\"-\", \" \", $1); print $1 }}' /proc/$server/maps)
        for test in set get incr lpush rpop hset; do
            redis-benchmark -s redis.sock -q -r 100000 -d 100 -t $test -c 8 -n 10000000 > /dev/null & loads=\"$loads $!\"
        done
        sleep 1
        echo counted $(./single_step $server $code {STEPS})
        kill $loads
        {STOP_SERVER}"
    ))?;
    let count = log.lines().find_map(|line| line.strip_prefix("counted ")?.parse::<f64>().ok());
    let hefts = count.filter(|&count| count > 0.0).with_context(|| format!("heft's library did not run:\n{log}"))?;
    Ok(hefts / (STEPS - hefts))
}

/// The instructions in a file of callgrind's, and those of them that are in heft's library.
fn all_and_hefts(counts: &str) -> [f64; 2] {
    let (mut lines, mut is_hefts, mut sums) = (counts.lines(), false, [0.0; 2]);
    while let Some(line) = lines.next() {
        if let Some(object) = line.strip_prefix("ob=") {
            is_hefts = object.ends_with("/libheft.so");
        } else if line.starts_with("calls=") {
            // The next line has the cost of the call, which is counted where it was spent.
            lines.next();
        } else if line.starts_with(|first: char| first.is_ascii_digit() || "+-*".contains(first)) {
            let cost = line.split(' ').nth(1).and_then(|cost| cost.parse().ok()).unwrap_or(0.0);
            sums = [sums[0] + cost, sums[1] + if is_hefts { cost } else { 0.0 }];
        }
    }
    sums
}

fn watch_memory(scratch: &Scratch, targets: &mut Targets) -> Result<()> {
    // heft's mappings are its library's, and those that may be written but not read.
    let log = scratch.run(&format!(
        "{SERVER} & server=$!
        {AWAIT_SERVER}
        heft record -q --only heap --sample -o long.heft -p $server & recorder=$!
        {LOAD} -P 16 -l > /dev/null & load=$!
        for _ in $(seq {MINUTES}); do
            sleep 60
            awk '/^[0-9a-f]+-/ {{ own = $2 ~ /^-w/ || /libheft/ }} own && /^Rss:/ {{ sum += $2 }}
                END {{ printf \"minute %d \", sum }}' /proc/$server/smaps
            awk '/^VmRSS:/ {{ printf \"%d \", $2 }}' /proc/$recorder/status
            redis-cli -s redis.sock info stats | tr -d '\\r' | sed -n 's/^total_commands_processed://p'
        done
        kill $load
        {STOP_SERVER}"
    ))?;
    let parse = |line: &str| line.split_whitespace().map(|figure| figure.parse().ok()).collect::<Option<Vec<i64>>>();
    let minutes: Vec<[i64; 3]> =
        log.lines().filter_map(|line| parse(line.strip_prefix("minute ")?)?.try_into().ok()).collect();
    let last = minutes.get(MINUTES - 1).with_context(|| format!("the run ended early:\n{log}"))?;
    println!(
        "| Minute | heft's memory in redis-server | The recorder's RSS | Requests so far |\n|{}",
        " --- |".repeat(4)
    );
    for (minute, [inside, recorder, requests]) in (1..).zip(&minutes) {
        println!("| {minute} | {inside} KiB | {recorder} KiB | {:.1} million |", *requests as f64 / 1e6);
    }
    let growths =
        ["heft's memory in redis", "the recorder"].into_iter().zip(last.iter().zip(minutes[WARM_UP_MINUTES - 1]));
    for (what, (last, warm)) in growths {
        targets.require(last - warm <= GROWTH_ALLOWED, &format!("{what} grew from {warm} to {last} KiB"));
    }
    Ok(())
}
