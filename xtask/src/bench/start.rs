//! What it costs to start and end a recording, and each short process in one.

use anyhow::Result;

use super::{AS_USER, Arguments, Targets};
use crate::shell::Scratch;

/// Each target starts a thousand processes: a driver, a compiler and an assembler for each unit, or a mere `cp`.
const MAKEFILE: &str = r"compile: $(shell seq -f %%g.unit 333)\ncopy: $(shell seq -f %%g.copy 1000)
%%.unit:\n\t@cc -c tiny.c -o /dev/null\n%%.copy:\n\t@cp tiny.c /dev/null\n";

pub fn measure(scratch: &Scratch, arguments: &Arguments, targets: &mut Targets) -> Result<()> {
    scratch.run(&format!("printf '{MAKEFILE}' > steps.mk && echo 'int one(void) {{ return 1; }}' > tiny.c"))?;
    let tools = [String::new(), "heft record -o root.heft".into(), format!("{AS_USER} record -o user.heft")];
    let times =
        |command: &str, rounds: u32| scratch.mean_times(tools.clone().map(|tool| format!("{tool} {command}")), rounds);
    println!("| Command | Alone | With eBPF | No privilege |\n|{}", " --- |".repeat(4));

    let [alone, ebpf, user] = times("true", 8 * arguments.rounds)?.map(|seconds| 1000.0 * seconds);
    println!("| `true` | {alone:.0} ms | {ebpf:.0} ms | {user:.0} ms |");
    targets.at_most("the milliseconds for `true` with eBPF", ebpf, 250.0);
    targets.at_most("the milliseconds for `true` without privilege", user, 100.0);
    for (name, goal) in
        [("`make`: 333 small compilations, in 999 processes", "compile"), ("`make`: 1,000 runs of `cp`", "copy")]
    {
        let [alone, ebpf, user] = times(&format!("make -rf steps.mk {goal}"), arguments.rounds)?;
        println!("| {name} | {alone:.2} s | {:.2}× | {:.2}× |", ebpf / alone, user / alone);
        targets.at_most(&format!("{name}: the slowdown with eBPF"), ebpf / alone, 1.4);
        targets.at_most(&format!("{name}: the slowdown without privilege"), user / alone, 1.4);
    }
    Ok(())
}
