//! `heft explain`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
use heft_analysis::{Churn, Growth, Ledger};
use heft_query::{Moment, Scope, Selection};
use heft_report::analysis::{churn, growth, rss};

use crate::BAD_INPUT;
use crate::lookup::LookupOptions;
use crate::options::{OutputOptions, SelectionOptions, StackOptions, parse_moment};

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
    ensure!(at.is_none() || matches!(question, Question::Rss), "--at applies to rss; give --from and --to instead");
    let profile = places.open(&files)?;
    let selection = Selection { at: at.unwrap_or(Moment::Peak), ..selected.selection() };
    let scope = Scope::new(&profile, &selection, &stacks.filters())?;
    let is_answered = match question {
        Question::Rss => {
            let answer = Ledger::new(&scope)?;
            output.write(&answer, &answer.caveats, rss::write_text, rss::write_json)?;
            !answer.entries.is_empty()
        }
        Question::Growth => {
            let answer = Growth::new(&scope)?;
            output.write(&answer, &answer.caveats, growth::write_text, growth::write_json)?;
            answer.window.is_some()
        }
        Question::Churn => {
            let answer = Churn::new(&scope)?;
            output.write(&answer, &answer.caveats, churn::write_text, churn::write_json)?;
            answer.is_answered()
        }
    };
    Ok(if is_answered { ExitCode::SUCCESS } else { BAD_INPUT.into() })
}
