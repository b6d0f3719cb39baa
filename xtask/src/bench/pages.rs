//! What it costs to follow a program's pages, and to read them at every new peak.

use anyhow::Result;

use super::size::record;
use super::{AS_USER, Arguments, Targets};
use crate::shell::Scratch;

const PAGES_A_GIB: f64 = 262_144.0;
const MAX_BYTES_A_PAGE: f64 = 16.0;
/// The recorder's RSS differs by this much between two runs of one command.
const NOISE_MIB: f64 = 2.0;
const MAX_SLOWDOWN: f64 = 1.1;

pub fn measure(scratch: &Scratch, arguments: &Arguments, targets: &mut Targets) -> Result<()> {
    scratch.run("cc -O2 -g -o pages pages.c")?;
    // The limit on addresses is there for the peers.
    let command = |load: &str, gib: u32| format!("prlimit --as=unlimited ./pages {load} {gib}");
    let mib_of = |load: &str, gib: u32| record(scratch, "", &command(load, gib)).map(|cost| cost.mib);
    println!("| pages.c | The recorder's peak | In the run for comparison | Bytes a page |\n|{}", " --- |".repeat(4));
    for gib in [1, 10] {
        // The same faults fill the same buffers.
        let (kept, recycled) = (mib_of("keep", gib)?, mib_of("recycle", gib)?);
        let bytes = (kept - recycled) * f64::from(1 << 20) / (f64::from(gib) * PAGES_A_GIB);
        println!("| {gib} GiB resident | {kept:.1} MiB | {recycled:.1} MiB | {bytes:.1} |");
        targets.at_most(&format!("the bytes for a page, with {gib} GiB"), bytes, MAX_BYTES_A_PAGE);
    }
    let (much, little) = (mib_of("reserve", 100)?, mib_of("reserve", 1)?);
    let bytes = (much - little) * f64::from(1 << 20) / (99.0 * PAGES_A_GIB);
    println!("| 100 GiB reserved | {much:.1} MiB | {little:.1} MiB | {bytes:.2} |\n");
    targets.at_most("the MiB for 100 GiB that are reserved", much - little, NOISE_MIB);

    println!("| A new peak in each round, over one peak | With eBPF | No privilege |\n|{}", " --- |".repeat(3));
    for (name, size) in [("Blocks of 1 MiB", 1 << 20), ("Blocks of 256 bytes", 256)] {
        let mut ratios = Vec::new();
        for tool in ["heft record -o root.heft".into(), format!("{AS_USER} record -o user.heft")] {
            let scripts = ["rising", "falling"].map(|load| format!("{tool} ./pages {load} {size}"));
            let [rising, falling] = scratch.mean_times(scripts, arguments.rounds)?;
            targets.at_most(&format!("{name}: the slowdown from new peaks"), rising / falling, MAX_SLOWDOWN);
            ratios.push(format!("{:.2}×", rising / falling));
        }
        println!("| {name} | {} |", ratios.join(" | "));
    }
    Ok(())
}
