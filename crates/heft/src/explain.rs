//! `heft explain`.

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
use heft_analysis::{Churn, Growth, Holders, Leaks, Ledger};
use heft_query::{Moment, Scope, Selection};
use heft_report::analysis::{churn, growth, holders, leaks, rss};
use heft_report::units;

use crate::BAD_INPUT;
use crate::check::suppressions;
use crate::lookup::LookupOptions;
use crate::options::{OutputOptions, SelectionOptions, StackOptions, parse_moment};

const EXAMPLES: &str = "Examples:
  heft explain rss run.heft                  why RSS was what it was at its peak
  heft explain growth run.heft               what looks like a leak
  heft explain growth run.heft --from 2m     the same, after a long warm-up
  heft explain growth jeprof.*.heap          from a series of dumps
  heft explain churn run.heft                what to reuse or reserve
  heft explain leaks run.heft                what nothing points to, after a scan
  heft explain holders run.heft --base 1m    which variables grew since that scan

Exits 2 if the recording cannot answer, and says how to make one that can.";

/// About half a second's work. A selection with several times as many is skimmed.
const EVENTS_FOR_AN_ANSWER: u64 = 16_000_000;

/// Answer a question in words and figures
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// What to explain
    question: Question,
    /// A recording, or a numbered series of dumps
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,

    /// When to look, for rss [default: peak] and for leaks and holders [default: end]
    #[arg(long, value_name = "peak|end|TIME", value_parser = parse_moment, help_heading = "Selection")]
    at: Option<Moment>,
    /// For leaks and holders: subtract the scan that is nearest to this time
    #[arg(long, value_name = "TIME", value_parser = units::parse_time, help_heading = "Selection")]
    base: Option<Duration>,
    /// For growth and churn: read every event, however many there are
    #[arg(long, help_heading = "Selection")]
    every_event: bool,
    #[command(flatten)]
    known_leaks: suppressions::Options,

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
    /// What nothing points to, by the scans of `heft record --scan`
    Leaks,
    /// Which variables and stacks keep the rest, and by which paths
    Holders,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let Arguments { question, files, at, base, every_event, known_leaks, selected, stacks, places, output } = arguments;
    let is_of_scans = matches!(question, Question::Leaks | Question::Holders);
    ensure!(
        at.is_none() || is_of_scans || matches!(question, Question::Rss),
        "--at applies to rss, leaks and holders; give --from and --to instead"
    );
    ensure!(
        !every_event || matches!(question, Question::Growth | Question::Churn),
        "--every-event applies to growth and churn, since no other question skims"
    );
    ensure!(base.is_none() || is_of_scans, "--base applies to leaks and holders; give --from instead");
    ensure!(known_leaks.is_empty() || matches!(question, Question::Leaks), "suppressions apply to leaks");
    let profile = places.open(&files)?;
    let selection = Selection {
        at: at.unwrap_or(if is_of_scans { Moment::End } else { Moment::Peak }),
        base,
        ..selected.selection()
    };
    let scope = Scope::new(&profile, &selection, &stacks.filters())?;
    let scope = if every_event { scope } else { scope.skimming(EVENTS_FOR_AN_ANSWER) };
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
        Question::Leaks => {
            let answer = Leaks::new(&scope, &known_leaks.read()?)?;
            output.write(&answer, &answer.caveats, leaks::write_text, leaks::write_json)?;
            true
        }
        Question::Holders => {
            let answer = Holders::new(&scope)?;
            output.write(&answer, &answer.caveats, holders::write_text, holders::write_json)?;
            true
        }
    };
    Ok(if is_answered { ExitCode::SUCCESS } else { BAD_INPUT.into() })
}
