//! What recording the heap costs the program.

use anyhow::Result;

use super::Arguments;
use crate::shell::Scratch;

/// The most of heaptrack's added time that exact recording may add.
const TARGET: f64 = 0.25;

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

/// Each includes what the tool does after the program ends: for heft, symbols and the summary.
const TOOLS: [&str; 5] = [
    "",
    "heft record --only heap -o exact.heft --",
    "heaptrack -o peer",
    "heft record --only heap --sample -o sampled.heft --",
    "LD_PRELOAD=libjemalloc.so.2 MALLOC_CONF=prof:true,prof_final:true",
];

impl Workload {
    pub fn under(&self, tool: &str) -> String {
        format!("{} {tool} {}", self.variables, self.command)
    }
}

/// Prints a table, and returns the targets that were missed.
pub fn measure(scratch: &Scratch, arguments: &Arguments) -> Result<Vec<String>> {
    println!(
        "| Workload | Alone | heft | heaptrack | Share of heaptrack's added time | File size to heaptrack's | heft, sampled | jemalloc, sampled |"
    );
    println!("|{}", " --- |".repeat(8));
    let mut misses = Vec::new();
    for workload in WORKLOADS.iter().filter(|workload| workload.name.contains(&arguments.only)) {
        let times = scratch.mean_times(TOOLS.map(|tool| workload.under(tool)), arguments.rounds)?;
        let (alone, [_, exact, heaptrack, sampled, jemalloc]) = (times[0], times.map(|time| time / times[0]));
        let share = (exact - 1.0) / (heaptrack - 1.0);
        let size = scratch.size_of("exact.heft")? as f64 / scratch.size_of("peer.*")? as f64;
        println!(
            "| {} | {alone:.2} s | {exact:.2}× | {heaptrack:.1}× | {share:.2} | {size:.2} | {sampled:.2}× | {jemalloc:.2}× |",
            workload.name
        );
        if share > TARGET {
            misses.push(format!("{} adds {share:.2} of heaptrack's time, over {TARGET}", workload.name));
        }
    }
    Ok(misses)
}
