//! heft beside its peers, in one run. The output is the Markdown of `docs/performance.md`.

mod dumps;
mod faults;
mod pages;
mod patching;
mod python;
mod recording;
mod scanning;
mod service;
mod size;
mod stalls;
mod start;
mod timing;
mod web;

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum, value_parser};

use crate::shell::Scratch;

/// Runs the scratch directory's copy of heft without privilege.
const AS_USER: &str = "HOME=$PWD setpriv --reuid 65534 --regid 65534 --clear-groups ./heft";

/// Measure heft beside its peers. Fails if a target is missed
#[derive(Args)]
pub struct Arguments {
    /// What to measure [default: everything]
    parts: Vec<Part>,
    /// How often to run each command. The mean counts
    #[arg(long, default_value_t = 10, value_parser = value_parser!(u32).range(1..))]
    rounds: u32,
    /// Only the workloads whose names contain this
    #[arg(long, default_value = "")]
    only: String,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Part {
    Recording,
    Nodes,
    Threads,
    Patching,
    Python,
    Start,
    Stalls,
    Size,
    Pages,
    Faults,
    Scanning,
    ExactDumps,
    Sampling,
    ReadingDumps,
    Service,
    Web,
}

/// The targets that were missed so far.
#[derive(Default)]
pub struct Targets(Vec<String>);

impl Targets {
    pub fn at_most(&mut self, what: &str, figure: f64, limit: f64) {
        self.require(figure <= limit, &format!("{what}: {figure:.3}, over {limit:.3}"));
    }

    pub fn require(&mut self, is_met: bool, miss: &str) {
        self.0.extend((!is_met).then(|| miss.into()));
    }
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let (scratch, targets) = (&Scratch::new()?, &mut Targets::default());
    // The copy of heft is for an ordinary user, who may not reach the checkout.
    scratch.run("cc -O2 -g -o churn churn.c -pthread && cp \"$(heft lib)\" \"$(command -v heft)\" . && chmod 777 .")?;
    for part in
        Part::value_variants().iter().filter(|part| arguments.parts.is_empty() || arguments.parts.contains(part))
    {
        match part {
            Part::Recording => recording::measure(scratch, arguments, targets)?,
            Part::Nodes => recording::measure_nodes(scratch, arguments, targets)?,
            Part::Threads => recording::measure_threads(scratch, arguments, targets)?,
            Part::Patching => patching::measure(scratch, arguments, targets)?,
            Part::Python => python::measure(scratch, arguments, targets)?,
            Part::Start => start::measure(scratch, arguments, targets)?,
            Part::Stalls => stalls::measure(scratch, arguments, targets)?,
            Part::Size => size::measure(scratch, targets)?,
            Part::Pages => pages::measure(scratch, arguments, targets)?,
            Part::Faults => faults::measure(scratch, arguments, targets)?,
            Part::Scanning => scanning::measure(scratch, arguments, targets)?,
            Part::ExactDumps => dumps::measure_exact(scratch, arguments, targets)?,
            Part::Sampling => dumps::measure_sampling(scratch, targets)?,
            Part::ReadingDumps => dumps::measure_reading(scratch, arguments, targets)?,
            Part::Service => service::measure(scratch, targets)?,
            Part::Web => web::measure(scratch, targets)?,
        }
        println!();
    }
    ensure!(targets.0.is_empty(), "targets missed:\n{}", targets.0.join("\n"));
    Ok(())
}
