//! What it costs to start and end a recording, and each short process in one.

use anyhow::Result;

use super::{Arguments, Targets};
use crate::shell::{AS_USER, Scratch};

/// A thousand steps, each of which starts one small program.
const MAKEFILE: &str = r"all: $(shell seq 1000)\n%%:\n\t@cp churn.c /dev/null\n";

pub fn measure(scratch: &Scratch, arguments: &Arguments, targets: &mut Targets) -> Result<()> {
    scratch.run(&format!("printf '{MAKEFILE}' > steps.mk"))?;
    let tools = [String::new(), "heft record -o root.heft".into(), format!("{AS_USER} record -o user.heft")];
    let [_, empty @ ..] = scratch.mean_times(tools.clone().map(|tool| format!("{tool} true")), 4 * arguments.rounds)?;
    let [alone, build @ ..] =
        scratch.mean_times(tools.map(|tool| format!("{tool} make -rf steps.mk")), arguments.rounds)?;
    println!(
        "| `heft record` | On `true` | On a build of 1,000 short processes, {alone:.2} s alone |\n| --- | --- | --- |"
    );
    for (index, (name, limit)) in [("With eBPF", 250.0), ("As an ordinary user", 100.0)].into_iter().enumerate() {
        let (milliseconds, slowdown) = (1000.0 * empty[index], build[index] / alone);
        println!("| {name} | {milliseconds:.0} ms | {slowdown:.2}× |");
        targets.at_most(&format!("{name}: the milliseconds for `true`"), milliseconds, limit);
        targets.at_most(&format!("{name}: the slowdown of a build"), slowdown, 1.5);
    }
    Ok(())
}
