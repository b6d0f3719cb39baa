//! heft beside its peers, in one run. The output is the Markdown of `docs/performance.md`.

mod dumps;
mod faults;
mod memory;
mod recording;
mod service;
mod web;

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum, value_parser};

use crate::shell::Scratch;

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
    Memory,
    Faults,
    ExactDumps,
    Sampling,
    ReadingDumps,
    Service,
    Web,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let scratch = Scratch::new()?;
    scratch.run("cc -O2 -g -o churn churn.c -pthread && cp \"$(heft lib)\" .")?;
    let mut misses = Vec::new();
    for part in
        Part::value_variants().iter().filter(|part| arguments.parts.is_empty() || arguments.parts.contains(part))
    {
        misses.extend(match part {
            Part::Recording => recording::measure(&scratch, arguments)?,
            Part::ExactDumps => dumps::measure_exact(&scratch, arguments)?,
            Part::Sampling => dumps::measure_sampling(&scratch)?,
            Part::ReadingDumps => dumps::measure_reading(&scratch, arguments)?,
            Part::Service => service::measure(&scratch)?,
            Part::Web => web::measure(&scratch)?,
            Part::Faults => faults::measure(&scratch, arguments)?,
            Part::Memory => memory::measure(&scratch)?,
        });
        println!();
    }
    ensure!(misses.is_empty(), "targets missed:\n{}", misses.join("\n"));
    Ok(())
}
