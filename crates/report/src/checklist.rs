//! What a machine allows, as `heft doctor` shows it.

use std::io::{self, Write};

use crate::{Style, names};

pub struct Item {
    pub name: &'static str,
    /// What it is needed for.
    pub purpose: &'static str,
    /// The cause, a semicolon and the cure.
    pub lack: Option<String>,
}

pub fn write(items: &[Item], style: Style, output: &mut impl Write) -> io::Result<()> {
    const GREEN: &str = "32";
    const YELLOW: &str = "33";
    let width = items.iter().map(|item| item.name.len()).max().unwrap_or(0);
    for Item { name, purpose, lack } in items {
        let verdict = if lack.is_none() { style.paint(GREEN, "ok     ") } else { style.paint(YELLOW, "lacking") };
        writeln!(output, "{verdict}  {}  for {purpose}", style.bold(&format!("{name:width$}")))?;
        for (label, text) in ["why", "cure"].iter().zip(lack.iter().flat_map(|lack| lack.splitn(2, "; "))) {
            writeln!(output, "{:9}{label}: {}", "", names::printable(text))?;
        }
    }
    Ok(())
}
