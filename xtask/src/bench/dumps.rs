//! The stand-alone library beside gperftools, and `heft jeprof` beside jeprof.

use anyhow::{Context, Result};

use super::recording::WORKLOADS;
use super::{Arguments, Targets};
use crate::shell::Scratch;

/// The most of gperftools' added time that exact dumps may add.
const EXACT_TARGET: f64 = 0.05;
/// The most instructions that sampling may add to a `malloc` and its `free`.
const SAMPLING_TARGET: f64 = 20.0;
/// How many times faster than jeprof `heft jeprof` must be.
const READING_TARGET: f64 = 20.0;

const HEFT: &str = "LD_PRELOAD=./libheft.so";

/// gperftools runs once, since it takes minutes.
pub fn measure_exact(scratch: &Scratch, arguments: &Arguments, targets: &mut Targets) -> Result<()> {
    println!(
        "| Workload | heft with HEAPPROFILE | gperftools | Share of gperftools' added time |\n|{}",
        " --- |".repeat(4)
    );
    for workload in WORKLOADS.iter().filter(|workload| workload.name.contains(&arguments.only)) {
        let [alone, heft] = scratch
            .mean_times(["", &format!("{HEFT} HEAPPROFILE=heft")].map(|tool| workload.under(tool)), arguments.rounds)?;
        let peer = scratch.time(&workload.under("LD_PRELOAD=libtcmalloc.so.4 HEAPPROFILE=gperftools"))?;
        let share = (heft - alone) / (peer - alone);
        println!("| {} | {:.2}× | {:.0}× | {share:.3} |", workload.name, heft / alone, peer / alone);
        targets.at_most(&format!("{}: the share of gperftools' added time", workload.name), share, EXACT_TARGET);
    }
    Ok(())
}

/// Counted by callgrind, as the difference between a long run and a short one, so that start-up cancels.
pub fn measure_sampling(scratch: &Scratch, targets: &mut Targets) -> Result<()> {
    let per_pair = |variables: &str| {
        let count = |pairs: u32| {
            let log = scratch
                .run(&format!("valgrind --tool=callgrind --trace-children=yes env {variables} ./churn {pairs}"))?;
            log.rsplit_once("Collected :")
                .and_then(|(_, rest)| rest.split_whitespace().next()?.parse::<f64>().ok())
                .context("callgrind gave no count")
        };
        anyhow::Ok((count(1_100_000)? - count(100_000)?) / 1e6)
    };
    let added = per_pair(&format!("{HEFT} MALLOC_CONF=prof:true"))? - per_pair("")?;
    println!("Sampling adds {added:.1} instructions to a malloc and its free.");
    targets.at_most("the instructions that sampling adds", added, SAMPLING_TARGET);
    Ok(())
}

pub fn measure_reading(scratch: &Scratch, arguments: &Arguments, targets: &mut Targets) -> Result<()> {
    let options = "prof:true,prof_final:true,prof_accum:true,lg_prof_sample:14,prof_prefix:clang";
    scratch.run(&WORKLOADS[4].under(&format!("LD_PRELOAD=libjemalloc.so.2 MALLOC_CONF={options}")))?;
    let commands = ["heft jeprof", "jeprof"]
        .map(|tool| format!("{tool} --text \"$(readlink -f \"$(command -v clang++)\")\" clang.*.heap > /dev/null"));
    let ([heft, peer], size) =
        (scratch.mean_times(commands, arguments.rounds.min(3))?, scratch.size_of("clang.*.heap")? as f64 / 1e6);
    println!(
        "On a dump of {size:.1} MB, `heft jeprof --text` takes {heft:.2} s and jeprof {peer:.1} s: {:.0}× faster.",
        peer / heft
    );
    targets.at_most("the time of `heft jeprof` to jeprof's", heft / peer, 1.0 / READING_TARGET);
    Ok(())
}
