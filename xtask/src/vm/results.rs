//! Reading the recordings that a guest handed back.

use anyhow::{Result, ensure};
use serde_json::Value;

use crate::shell::Scratch;

pub type Check = fn(&Results<'_>) -> Result<()>;

pub struct Results<'a> {
    pub scratch: &'a Scratch,
    pub guest: &'a str,
}

impl Results<'_> {
    pub fn json(&self, command: &str, name: &str, options: &str) -> Result<Value> {
        let path = format!("downloads/results/{}/{name}.heft", self.guest);
        let text =
            self.scratch.run(&format!("heft {command} {path} --format json {options} 2>errors || cat errors"))?;
        serde_json::from_str(&text).or_else(|_| anyhow::bail!("{text}{}", self.log(name)?))
    }

    pub fn log(&self, name: &str) -> Result<String> {
        self.scratch.run(&format!("cat downloads/results/{}/{name}.log", self.guest))
    }

    pub fn says(&self, name: &str, phrases: &[&str]) -> Result<()> {
        let log = self.log(name)?;
        for phrase in phrases {
            ensure!(log.contains(phrase), "{name} does not say {phrase:?}:\n{log}");
        }
        Ok(())
    }

    /// The faults of one kind under a function. Its own code may have to be brought in too.
    pub fn has_kind(&self, name: &str, (function, kind, count): (&str, &str, i64)) -> Result<()> {
        let table = self.json("report", name, &format!("--by kind --focus '^{function}$'"))?;
        let is_right = (count..=count + 1).contains(&own(&table, kind)) && table["total"].as_i64() <= Some(count + 2);
        ensure!(is_right, "in {name}, {function} should have {count} {kind}: {table}");
        Ok(())
    }
}

pub fn rows(table: &Value) -> impl Iterator<Item = (&str, i64)> {
    let rows = table["rows"].as_array().into_iter().flatten();
    rows.filter_map(|row| Some((row["name"].as_str()?, row["self"].as_i64()?)))
}

pub fn own(table: &Value, name: &str) -> i64 {
    rows(table).find(|row| row.0 == name).map_or(0, |row| row.1)
}

/// A function's figure with those of its callees.
pub fn total(table: &Value, name: &str) -> i64 {
    let mut rows = table["rows"].as_array().into_iter().flatten();
    rows.find(|row| row["name"] == name).and_then(|row| row["total"].as_i64()).unwrap_or(0)
}

const COMMON_KINDS: [(&str, &str, i64); 5] = [
    ("fill_anonymous", "zero-fill", 1000),
    ("write_after_fork", "copy-on-write", 1000),
    ("read_cold_file", "file-backed-in", 1000),
    ("read_cached_file", "page-cache-hit", 1000),
    ("fill_huge", "huge-page", 8),
];

pub fn ebpf_kinds(results: &Results<'_>) -> Result<()> {
    let own = [
        ("read_untouched", "zero-page", 1000),
        ("write_private_file", "copy-on-write", 1000),
        ("read_into_fresh", "zero-fill", 1000),
    ];
    COMMON_KINDS.into_iter().chain(own).try_for_each(|expected| results.has_kind("ebpf_kinds", expected))
}

pub fn perf_kinds(results: &Results<'_>) -> Result<()> {
    let own = [
        ("read_untouched", "zero-fill", 1000),
        ("write_private_file", "page-cache-hit", 1000),
        ("read_into_fresh", "zero-fill", 0),
    ];
    COMMON_KINDS.into_iter().chain(own).try_for_each(|expected| results.has_kind("perf_kinds", expected))
}

/// Prints each outcome. The error holds the guest's console.
pub fn judge<'a>(outcomes: impl Iterator<Item = (&'a str, Result<()>)>, console: &str) -> Result<()> {
    let mut failures = 0;
    for (name, outcome) in outcomes {
        match outcome {
            Ok(()) => println!("ok      {name}"),
            Err(error) => {
                println!("FAILED  {name}: {error:#}");
                failures += 1;
            }
        }
    }
    ensure!(
        failures == 0,
        "{failures} checks failed; target/vm/results has the files. The guest's console:\n{console}"
    );
    Ok(())
}
