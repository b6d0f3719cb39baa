//! `heft check`.

mod budget_file;
mod leak_patterns;
mod limit;
pub mod suppressions;
mod text_file;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Args;
use heft_analysis::{Budget, Check, Limit, Outcome};
use heft_query::{Filters, Scope, Selection};
use heft_report::analysis::check;
use regex::Regex;

use crate::BAD_INPUT;
use crate::lookup::LookupOptions;
use crate::options::{BlameOptions, OutputOptions};

const OVER_BUDGET: u8 = 1;

const EXAMPLES: &str = "Examples:
  heft check run.heft --max peak=200M --max allocations=1e6
  heft check new.heft --base old.heft --max 'peak=+5%'
  heft check run.heft --max 'allocations:^parse_record$=0'      one function, and all that it calls
  heft check run.heft --max leaked=0 --suppress load_plugins    no leaks but the known ones
  heft check new.heft --base old.heft --budget heft.toml

NAME is peak, live (at the end), leaked (after a scan), allocations, allocated (their bytes), rss or pss (their peaks), or faults.
LIMIT is a size or a count. With a sign it is a change from the base: +1M, +5%, +0.

Exits 0 within budget, 1 over it, and 2 if it cannot judge.";

/// Fail if a recording is over budget
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// A recording, or a numbered series of dumps
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The recording to compare with, from this build or another
    #[arg(long, value_name = "FILE")]
    base: Option<PathBuf>,
    /// A limit for the whole program, or for stacks with a function that matches RE
    #[arg(long, value_name = "NAME[:RE]=LIMIT", value_parser = limit::parse_option)]
    max: Vec<Limit>,
    /// Read limits and suppressions from a TOML file
    #[arg(long, value_name = "FILE")]
    budget: Vec<PathBuf>,
    #[command(flatten)]
    known_leaks: suppressions::Options,
    /// Charge matching functions, such as your own allocation helpers, to their callers
    #[arg(long, value_name = "RE")]
    prune: Vec<Regex>,
    #[command(flatten)]
    blame: BlameOptions,
    /// Judge the limits despite a caveat with this id, such as program-not-seen
    #[arg(long, value_name = "CAVEAT", value_delimiter = ',')]
    allow: Vec<String>,

    #[command(flatten)]
    places: LookupOptions,
    #[command(flatten)]
    output: OutputOptions,
}

impl Arguments {
    fn budget(&self) -> Result<Budget> {
        let mut budget = Budget::default();
        self.budget.iter().try_for_each(|path| budget_file::read(path, &mut budget))?;
        budget.limits.extend_from_slice(&self.max);
        budget.suppressions.extend(self.known_leaks.read()?);
        ensure!(!budget.limits.is_empty(), "there is no limit to check; add one such as --max peak=200M");
        Ok(budget)
    }
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let budget = arguments.budget()?;
    let profile = arguments.places.open(&arguments.files)?;
    let base = arguments.base.as_ref().map(|base| arguments.places.open(std::slice::from_ref(base))).transpose()?;
    let filters = Filters { prune: arguments.prune, ..arguments.blame.filters() };
    let filters = filters.for_comparing(&Vec::from_iter([&profile].into_iter().chain(&base)));
    let scope_of = |profile| Scope::new(profile, &Selection::default(), &filters);
    let (scope, base) = (scope_of(&profile)?, base.as_ref().map(scope_of).transpose()?);
    let answer = Check::new(&scope, base.as_ref(), &budget, &arguments.allow)?;
    arguments.output.write(&answer, &answer.caveats, check::write_text, check::write_json)?;
    Ok(match answer.outcome() {
        Outcome::Within => ExitCode::SUCCESS,
        Outcome::Over => OVER_BUDGET.into(),
        Outcome::Refused => BAD_INPUT.into(),
    })
}
