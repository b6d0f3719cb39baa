//! `heft explain`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
use heft_profile::query::evidence::{Churn, Growth, Ledger};
use heft_profile::query::{Moment, Selection};
use heft_report::evidence::{churn, growth, rss};
use regex::Regex;

use crate::lookup::LookupOptions;
use crate::options::{OutputOptions, SelectionOptions, StackOptions, parse_moment};
use crate::{BAD_INPUT, terminal};

const EXAMPLES: &str = "Examples:
  heft explain rss run.heft                  why RSS was what it was at its peak
  heft explain growth run.heft               what looks like a leak
  heft explain growth run.heft --from 2m     the same, after a long warm-up
  heft explain growth jeprof.*.heap          from a series of dumps
  heft explain churn run.heft                what to reuse or reserve

Exits 2 if the recording cannot answer, and says how to make one that can.";

/// Answer a question in words and figures
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// What to explain
    question: Question,
    /// A recording, or a numbered series of dumps
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,

    /// When to look, for rss [default: peak]
    #[arg(long, value_name = "peak|end|TIME", value_parser = parse_moment, help_heading = "Selection")]
    at: Option<Moment>,

    #[command(flatten)]
    selected: SelectionOptions,
    #[command(flatten)]
    stacks: StackOptions,
    #[command(flatten)]
    places: LookupOptions,
    #[command(flatten)]
    output: OutputOptions,
}

#[derive(Clone, Copy, ValueEnum)]
enum Question {
    /// Why RSS is what it is, as a ledger that adds up to it
    Rss,
    /// What keeps growing, ranked by the evidence of a leak
    Growth,
    /// What is wasted on short-lived blocks, growing buffers and repeated faults
    Churn,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let Arguments { question, files, at, selected, stacks, places, output } = arguments;
    let (selection, filters) = (selected.selection(), stacks.filters());
    ensure!(at.is_none() || matches!(question, Question::Rss), "--at applies to rss; give --from and --to instead");
    let profile = places.open(&files)?;
    let (is_answered, quality) = match question {
        Question::Rss => {
            let answer = Ledger::new(&profile, &Selection { at: at.unwrap_or(Moment::Peak), ..selection }, &filters)?;
            output.write(&answer, rss::write_text, rss::write_json)?;
            (!answer.entries.is_empty(), answer.quality)
        }
        Question::Growth => {
            let answer = Growth::new(&profile, &selection, &filters)?;
            output.write(&answer, growth::write_text, growth::write_json)?;
            (answer.window.is_some(), answer.quality)
        }
        Question::Churn => {
            let answer = Churn::new(&profile, &selection, &filters)?;
            output.write(&answer, churn::write_text, churn::write_json)?;
            (answer.is_answered(), answer.quality)
        }
    };
    terminal::say_quality(&quality);
    // An empty answer would otherwise read as a clean bill of health.
    let is_unmatched = |pattern: &&Regex| !profile.names.values().any(|name| pattern.is_match(name));
    for pattern in filters.focus.iter().filter(is_unmatched) {
        terminal::say(&format!("warning: no function on a recorded stack matches --focus {pattern}"));
    }
    Ok(if is_answered { ExitCode::SUCCESS } else { BAD_INPUT.into() })
}
