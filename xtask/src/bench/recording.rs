//! What recording the heap costs the program.

use anyhow::Result;

use super::{AS_USER, Arguments, Targets};
use crate::shell::Scratch;

pub struct Workload {
    pub name: &'static str,
    variables: &'static str,
    command: &'static str,
}

pub const WORKLOADS: [Workload; 5] = [
    Workload { name: "churn.c, 1 thread", variables: "", command: "./churn" },
    Workload { name: "churn.c, 2 threads", variables: "", command: "./churn 5000000 2" },
    Workload { name: "objects.py", variables: "PYTHONMALLOC=malloc", command: "/usr/bin/python3 objects.py" },
    Workload { name: "orders.sql", variables: "", command: "sqlite3 :memory: < orders.sql" },
    Workload { name: "templates.cpp", variables: "", command: "clang++ -std=c++17 -O1 -c templates.cpp -o /dev/null" },
];

impl Workload {
    pub fn under(&self, tool: &str) -> String {
        format!("{} {tool} {}", self.variables, self.command)
    }
}

/// A time includes what the tool does after the program ends: for heft, symbols and the summary.
pub fn measure(scratch: &Scratch, arguments: &Arguments, targets: &mut Targets) -> Result<()> {
    let tools = [
        "",
        "heaptrack -o peer",
        "heft record --only heap --no-python -o exact.heft --",
        "heft record -o root.heft --",
        &format!("{AS_USER} record -o user.heft --"),
        "heft record --only heap --sample -o sampled.heft --",
        "LD_PRELOAD=libjemalloc.so.2 MALLOC_CONF=prof:true,prof_final:true",
    ];
    println!(
        "| Workload | Alone | heaptrack | `--only heap` | Default, eBPF | Default, no privilege | `--sample` | jemalloc, sampled | File size | Summary |"
    );
    println!("|{}", " --- |".repeat(10));
    for workload in WORKLOADS.iter().filter(|workload| workload.name.contains(&arguments.only)) {
        let times = scratch.mean_times(tools.map(|tool| workload.under(tool)), arguments.rounds)?;
        let [_, heaptrack, exact, ebpf, user, sampled, jemalloc] = times.map(|time| time / times[0]);
        let exact_limit = if workload.name == "orders.sql" { 1.0 / 5.0 } else { 1.0 / 8.0 };
        let shares = [("--only heap", exact, exact_limit), ("eBPF", ebpf, 1.0 / 3.0), ("no privilege", user, 0.5)];
        let [exact, ebpf, user] = shares.map(|(name, slowdown, limit)| {
            let share = (slowdown - 1.0) / (heaptrack - 1.0);
            targets.at_most(&format!("{}, {name}: the share of heaptrack's added time", workload.name), share, limit);
            format!("{slowdown:.2}× ({share:.2})")
        });
        let size = scratch.size_of("exact.heft")? as f64 / scratch.size_of("peer.*")? as f64;
        let [ours, theirs] = scratch
            .mean_times(["heft report exact.heft", "heaptrack_print peer.*"].map(String::from), arguments.rounds)?;
        println!(
            "| {} | {:.2} s | {heaptrack:.1}× | {exact} | {ebpf} | {user} | {sampled:.2}× | {jemalloc:.2}× | {size:.2} | {:.0}× |",
            workload.name,
            times[0],
            theirs / ours
        );
        targets.at_most(&format!("{}: the file's size to heaptrack's", workload.name), size, 1.5);
        targets.at_most(&format!("{}: the summary's time to heaptrack_print's", workload.name), ours / theirs, 0.2);
    }
    Ok(())
}

/// A heap that outgrows the cache, and rises and falls.
pub fn measure_nodes(scratch: &Scratch, arguments: &Arguments, targets: &mut Targets) -> Result<()> {
    scratch.run("c++ -O2 -g -o nodes nodes.cpp")?;
    let scripts = ["", "heft record --only heap -o exact.heft", "heft record -o root.heft"];
    let [alone, exact, ebpf] = scratch.mean_times(scripts.map(|tool| format!("{tool} ./nodes")), arguments.rounds)?;
    let (exact, ebpf) = (exact / alone, ebpf / alone);
    println!("nodes.cpp takes {alone:.2} s alone, {exact:.2}× that with `--only heap`, and {ebpf:.2}× by default.");
    targets.at_most("the slowdown of nodes.cpp", ebpf, 1.8);
    Ok(())
}

/// The same events and the same number of live blocks, from few threads and from many.
pub fn measure_threads(scratch: &Scratch, arguments: &Arguments, targets: &mut Targets) -> Result<()> {
    const PAIRS: u32 = 12_800_000;
    const LIVE_BLOCKS: u32 = 64 * 4096;
    let added = |threads: u32| -> Result<f64> {
        let slots = LIVE_BLOCKS / threads;
        scratch.run(&format!("sed 's/SLOTS = 4096/SLOTS = {slots}/' churn.c | cc -O2 -g -o ring -xc - -pthread"))?;
        let scripts = ["", "heft record --only heap -o exact.heft"]
            .map(|tool| format!("{tool} ./ring {} {threads}", PAIRS / threads));
        let [alone, recorded] = scratch.mean_times(scripts, arguments.rounds)?;
        Ok((recorded - alone) * 1e9 / f64::from(2 * PAIRS))
    };
    let (few, many) = (added(2)?, added(64)?);
    println!("An event of churn.c adds {few:.0} ns with 2 threads, and {many:.0} ns with 64.");
    targets.at_most("the cost of an event with 64 threads to that with 2", many / few, 1.0);
    Ok(())
}
