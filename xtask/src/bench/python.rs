//! What recording a Python program costs, beside memray.

use anyhow::{Result, ensure};

use super::{Arguments, Targets};
use crate::shell::{Scratch, workspace};

const WORKLOADS: [(&str, &str); 2] = [("objects.py", "PYTHONMALLOC=malloc"), ("orders.py", "")];

pub fn measure(scratch: &Scratch, arguments: &Arguments, targets: &mut Targets) -> Result<()> {
    let python = workspace().join("target/pythons/packages/bin/python3");
    ensure!(python.exists(), "run .ci/pythons first");
    let python = python.display();
    let tools = [
        format!("{python}"),
        format!("{python} -m memray run -qfo peer.bin"),
        format!("{python} -m memray run --native -qfo peer.bin"),
        format!("heft record -q --only heap --no-python -o run.heft {python}"),
        format!("heft record -q --only heap -o run.heft {python}"),
        format!("heft record -q -o run.heft {python}"),
    ];
    println!("| Workload | Alone | memray | `--native` | `--only heap --no-python` | `--only heap` | Default, eBPF |");
    println!("|{}", " --- |".repeat(7));
    for (name, variables) in WORKLOADS.iter().filter(|(name, _)| name.contains(&arguments.only)) {
        let scripts = tools.each_ref().map(|tool| format!("{variables} {tool} {name}"));
        let times = scratch.mean_times(scripts, arguments.rounds)?;
        let [_, memray, native, without, heap, default] = times.map(|time| time / times[0]);
        let shares = |slowdown: f64| [memray, native].map(|peer| (slowdown - 1.0) / (peer - 1.0));
        let [heap_text, default_text] = [heap, default].map(|it| {
            let [of_memray, of_native] = shares(it);
            format!("{it:.2}× ({of_memray:.2}, {of_native:.2})")
        });
        println!(
            "| {name} | {:.2} s | {memray:.2}× | {native:.2}× | {without:.2}× | {heap_text} | {default_text} |",
            times[0]
        );
        targets.at_most(&format!("{name}: the share of memray's added time"), shares(heap)[0], 2.0 / 3.0);
        targets.at_most(&format!("{name}: the share of that with --native"), shares(heap)[1], 1.0 / 5.0);
    }
    Ok(())
}
