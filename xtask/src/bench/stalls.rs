//! How long a program waits for the recorder, by the program's own clock. All times are in milliseconds.

use anyhow::{Context, Result};

use super::{AS_USER, Arguments, Targets};
use crate::shell::Scratch;

/// What heft may add to an action beside a busy thread, at the median and at worst.
const MAX_ADDED_MEDIAN: f64 = 2.0;
const MAX_ADDED_WORST: f64 = 25.0;
const LIVE_BLOCKS: u32 = 12_000_000;
const MAX_MALLOC: f64 = 50.0;
/// What heft adds to each library may grow by this factor from the fewest libraries to the most. If the total were
/// quadratic, the factor would be 4.
const MAX_GROWTH: f64 = 2.0;
const LIBRARY_COUNTS: [u32; 2] = [500, 2000];
const LOADING_THREADS: u32 = 8;

const TOOLS: [&str; 5] = ["Alone", "heaptrack", "`--only heap`", "Default, eBPF", "Default, no privilege"];
const HEAPTRACK: usize = 1;
/// The tools from this index on are heft.
const FIRST_HEFT: usize = 2;

/// What a workload printed in each round, under one tool. It is empty if the tool was left out.
#[derive(Default)]
struct Outputs(Vec<String>);

impl Outputs {
    /// From each round, a number on the line that starts with `label`.
    fn figures(&self, label: &str, column: usize) -> Result<Vec<f64>> {
        let figure = |output: &String| {
            let numbers = output.lines().find_map(|line| line.strip_prefix(label)?.strip_prefix(' '));
            let number = numbers.and_then(|numbers| numbers.split(' ').nth(column)?.parse().ok());
            number.with_context(|| format!("no figure for {label} in:\n{output}"))
        };
        self.0.iter().map(figure).collect()
    }

    fn mean(&self, label: &str, column: usize) -> Result<f64> {
        Ok(self.figures(label, column)?.iter().sum::<f64>() / self.0.len() as f64)
    }

    fn greatest(&self, label: &str, column: usize) -> Result<f64> {
        Ok(self.figures(label, column)?.into_iter().fold(0.0, f64::max))
    }
}

/// The tools take turns, so that a slow minute falls on all of them.
fn run(scratch: &Scratch, command: &str, rounds: u32, left_out: Option<usize>) -> Result<[Outputs; TOOLS.len()]> {
    let as_user = format!("{AS_USER} record -q -o user.heft");
    let prefixes =
        ["", "heaptrack -o peer", "heft record -q --only heap -o exact.heft", "heft record -q -o root.heft", &as_user];
    let mut outputs: [Outputs; TOOLS.len()] = Default::default();
    for _ in 0..rounds {
        for tool in (0..TOOLS.len()).filter(|&tool| Some(tool) != left_out) {
            outputs[tool].0.push(scratch.run(&format!("{} {command}", prefixes[tool]))?);
        }
    }
    Ok(outputs)
}

/// Prints a row with one figure for each tool, and returns those.
fn row(name: &str, outputs: &[Outputs], figure: impl Fn(&Outputs) -> Result<f64>) -> Result<Vec<f64>> {
    let figures = outputs.iter().map(figure).collect::<Result<Vec<_>>>()?;
    let cell = |(tool, time): (&Outputs, &f64)| if tool.0.is_empty() { String::new() } else { format!("{time:.1}") };
    println!("| {name} | {} |", Vec::from_iter(outputs.iter().zip(&figures).map(cell)).join(" | "));
    Ok(figures)
}

fn require_each(targets: &mut Targets, what: &str, figures: &[f64], limit: f64) {
    for (tool, &figure) in TOOLS.iter().zip(figures).skip(FIRST_HEFT) {
        targets.at_most(&format!("{what}, {tool}"), figure, limit);
    }
}

fn added(figures: &[f64]) -> Vec<f64> {
    figures.iter().map(|figure| figure - figures[0]).collect()
}

pub fn measure(scratch: &Scratch, arguments: &Arguments, targets: &mut Targets) -> Result<()> {
    scratch.run(
        "for name in busy_neighbour large_heap many_libraries; do cc -O2 -g -pthread -o $name $name.c || exit; done",
    )?;
    println!("| Milliseconds | {} |\n|{}", TOOLS.join(" | "), " --- |".repeat(1 + TOOLS.len()));
    measure_beside_busy_thread(scratch, arguments.rounds, targets)?;

    let outputs = run(scratch, &format!("./large_heap {LIVE_BLOCKS}"), arguments.rounds, None)?;
    let name = format!("The longest `malloc`, with {} million live blocks", LIVE_BLOCKS / 1_000_000);
    require_each(targets, &name, &row(&name, &outputs, |tool| tool.greatest("longest", 0))?, MAX_MALLOC);

    measure_libraries(scratch, arguments.rounds, targets)
}

fn measure_beside_busy_thread(scratch: &Scratch, rounds: u32, targets: &mut Targets) -> Result<()> {
    let outputs = run(scratch, "./busy_neighbour", rounds, None)?;
    for (label, action) in [("spawn", "Running a child"), ("dlopen", "`dlopen`"), ("thread", "Running a thread")] {
        let name = format!("{action} beside a busy thread");
        let medians = row(&format!("{name}: median"), &outputs, |tool| tool.mean(label, 0))?;
        require_each(targets, &format!("{name}: added at the median"), &added(&medians), MAX_ADDED_MEDIAN);
        let worst = row(&format!("{name}: worst"), &outputs, |tool| tool.greatest(label, 1))?;
        require_each(targets, &format!("{name}: added at worst"), &added(&worst), MAX_ADDED_WORST);
    }
    Ok(())
}

fn measure_libraries(scratch: &Scratch, rounds: u32, targets: &mut Targets) -> Result<()> {
    let [few, many] = LIBRARY_COUNTS;
    scratch
        .run(&format!("cc -O2 -DPLUGIN -shared -fPIC -o plugin.so many_libraries.c && ./many_libraries copy {many}"))?;
    let added_to_each = |count: u32, threads: u32| -> Result<Vec<f64>> {
        // heaptrack reaches the limit on memory before it has read 400 libraries.
        let outputs = run(scratch, &format!("./many_libraries load {count} {threads}"), rounds, Some(HEAPTRACK))?;
        let name = format!("Loading {count} libraries on {threads} thread{}", if threads == 1 { "" } else { "s" });
        let times = row(&name, &outputs, |tool| tool.mean("loading", 0))?;
        Ok(added(&times).into_iter().map(|time| time / f64::from(count)).collect())
    };
    let (of_few, of_many) = (added_to_each(few, 1)?, added_to_each(many, 1)?);
    let growth = Vec::from_iter(of_few.iter().zip(&of_many).map(|(few, many)| many / few));
    require_each(
        targets,
        &format!("the time added to each of {many} libraries, to that of {few}"),
        &growth,
        MAX_GROWTH,
    );
    let name = format!("the time added to each library that {LOADING_THREADS} threads load");
    require_each(targets, &name, &added_to_each(many, LOADING_THREADS)?, MAX_ADDED_MEDIAN);
    Ok(())
}
