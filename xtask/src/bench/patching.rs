//! What it costs to patch an allocator, and to look for one.

use anyhow::Result;

use super::{Arguments, Targets};
use crate::shell::Scratch;

const PAIRS: u32 = 10_000_000;
/// Each with what links it in, and what links to it.
const ALLOCATORS: [(&str, &str, &str); 2] = [
    ("jemalloc", "-l:libjemalloc_pic.a -lm", "-ljemalloc"),
    ("tcmalloc", "-l:libtcmalloc_minimal.a -lstdc++ -lm", "-ltcmalloc_minimal"),
];
const LARGE_MEGABYTES: f64 = 200.0;

pub fn measure(scratch: &Scratch, arguments: &Arguments, targets: &mut Targets) -> Result<()> {
    println!("| Allocator | An event adds, shared | Linked in |\n|{}", " --- |".repeat(3));
    for (name, linked, shared) in ALLOCATORS {
        let added = |libraries: &str| -> Result<f64> {
            scratch.run(&format!("cc -O2 -g -o churn_with churn.c -pthread {libraries}"))?;
            let scripts =
                ["", "heft record -q --only heap -o exact.heft"].map(|it| format!("{it} ./churn_with {PAIRS} 1"));
            let [alone, recorded] = scratch.mean_times(scripts, arguments.rounds)?;
            Ok((recorded - alone) * 1e9 / f64::from(2 * PAIRS))
        };
        let (shared, linked) = (added(shared)?, added(linked)?);
        println!("| {name} | {shared:.1} ns | {linked:.1} ns |");
        targets.at_most(
            &format!("{name}: the cost of an event when linked in to that when shared"),
            linked / shared,
            1.2,
        );
    }

    // The Rust compiler's own library is large and has its symbols. The program waits while it is searched.
    scratch.run("ln -sf \"$(rustc --print sysroot)\"/lib/librustc_driver-*.so large.so")?;
    let scripts =
        ["--no-patch", ""].map(|option| format!("heft record -q --only heap {option} -o large.heft rustc -V"));
    let [without, with] = scratch.mean_times(scripts, 4 * arguments.rounds)?;
    let megabytes = scratch.path("large.so").metadata()?.len() as f64 / 1e6;
    let milliseconds = (with - without) * 1000.0;
    println!("\nLooking for allocators adds {milliseconds:.0} ms to `rustc -V`, whose library has {megabytes:.0} MB.");
    targets.at_most("the milliseconds to search 200 MB", milliseconds * LARGE_MEGABYTES / megabytes, 30.0);

    let build = "sh -c 'for run in $(seq 1000); do cp churn.c /dev/null; done'";
    let scripts = ["--no-patch", ""].map(|option| format!("heft record -q --only heap {option} -o many.heft {build}"));
    let [without, with] = scratch.mean_times(scripts, arguments.rounds)?;
    println!("1,000 runs of `cp` take {:.2}× as long as with `--no-patch`.", with / without);
    targets.at_most("the slowdown of 1,000 processes by looking for allocators", with / without, 1.03);
    Ok(())
}
