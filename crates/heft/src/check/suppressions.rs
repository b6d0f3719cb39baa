//! Known leaks.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use heft_analysis::Suppression;

use super::leak_patterns::parse_line;
use super::{limit, text_file};

#[derive(Args)]
#[group(id = "known_leaks")]
pub struct Options {
    /// Leave stacks with a matching function out of live and leaked
    #[arg(long, value_name = "RE", value_parser = of_function)]
    suppress: Vec<Suppression>,
    /// The same, from a file of LeakSanitizer's leak:PATTERN lines
    #[arg(long, value_name = "FILE")]
    suppressions: Vec<PathBuf>,
}

impl Options {
    pub fn is_empty(&self) -> bool {
        self.suppress.is_empty() && self.suppressions.is_empty()
    }

    pub fn read(&self) -> Result<Vec<Suppression>> {
        let of_files = self.suppressions.iter().map(|path| read(path)).collect::<Result<Vec<_>>>()?;
        Ok([self.suppress.clone(), of_files.concat()].concat())
    }
}

pub fn of_function(text: &str) -> Result<Suppression, String> {
    let pattern = limit::parse_pattern(text).map_err(|error| format!("{error:#}"))?;
    Ok(Suppression { text: text.into(), pattern, matches_paths: false })
}

/// A file in LeakSanitizer's format.
pub fn read(path: &Path) -> Result<Vec<Suppression>> {
    let read = || -> Result<_> {
        let text = text_file::read(path)?;
        let lines =
            (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
        let parse = |line| text_file::check_decoded(line).and_then(|()| parse_line(line));
        lines.map(|(number, line)| parse(line).with_context(|| format!("line {number}"))).collect()
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}
