//! The licences of the crates that are linked into heft, which must go wherever the binary does.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::shell::cargo_at;

fn cargo(words: &str) -> Result<String> {
    let output = cargo_at(env!("CARGO").as_ref()).args(words.split(' ')).stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "`cargo {words}` failed");
    Ok(String::from_utf8(output.stdout)?)
}

fn texts_in(directory: &Path) -> Result<Vec<String>> {
    let mut texts = Vec::new();
    for entry in fs::read_dir(directory)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().to_uppercase();
        if ["LICEN", "COPYING", "NOTICE"].iter().any(|start| name.starts_with(start)) && entry.path().is_file() {
            texts.push(String::from_utf8_lossy(&fs::read(entry.path())?).trim().into());
        }
    }
    Ok(texts)
}

/// Each distinct text once, under the names of its crates.
pub fn of_dependencies() -> Result<String> {
    let tree = cargo("tree --locked --package heft --edges normal,no-proc-macro --prefix none")?;
    let linked: BTreeSet<_> = tree.lines().map(|line| line.trim_end_matches(" (*)")).collect();
    let metadata = cargo("metadata --locked --format-version 1 --filter-platform host-tuple")?;
    let metadata: Value = serde_json::from_str(&metadata)?;
    let mut crates_by_text = BTreeMap::<String, Vec<String>>::new();
    for package in metadata["packages"].as_array().context("cargo lists no packages")? {
        let field = |name: &str| package[name].as_str().unwrap_or_default();
        let name = format!("{} v{}", field("name"), field("version"));
        if linked.contains(&*name) {
            let mut texts = texts_in(&Path::new(field("manifest_path")).with_file_name(""))?;
            if texts.is_empty() {
                texts.push(format!("Under {}. The text is at {}", field("license"), field("repository")));
            }
            for text in texts {
                crates_by_text.entry(text).or_default().push(name.clone());
            }
        }
    }
    ensure!(!crates_by_text.is_empty(), "no dependency was found");
    Ok(crates_by_text.iter().map(|(text, crates)| format!("==== {}\n\n{text}\n\n", crates.join(", "))).collect())
}
