//! Callgrind's format, for KCachegrind.

use std::collections::HashMap;
use std::io::{self, Write};

use heft_model::Unit;
use heft_query::{Cost, Source, Table, ToCurrent};

use crate::names::printable;

/// Gives a name a number where it first appears, and is that number alone afterwards.
#[derive(Default)]
struct Abbreviations(HashMap<String, usize>);

impl Abbreviations {
    fn of(&mut self, name: &str) -> String {
        let (name, next) = (printable(name), self.0.len() + 1);
        if name.len() <= 3 && !name.starts_with('(') {
            return name.into();
        }
        match *self.0.entry(name.to_string()).or_insert(next) {
            number if number == next => format!("({number}) {name}"),
            number => format!("({number})"),
        }
    }
}

/// The table must be by line.
pub fn write(table: &impl ToCurrent<Table>, output: &mut impl Write) -> io::Result<()> {
    let table = &*table.to_current();
    let event = match table.query.unit {
        Unit::Bytes => "Bytes",
        Unit::Count if table.query.metric.is_of_faults() => "Faults",
        Unit::Count => "Blocks",
        Unit::Nanoseconds => "Nanoseconds",
    };
    write_costs(&table.costs(), event, output)
}

pub fn write_costs(costs: &[Cost<'_>], event: &str, output: &mut impl Write) -> io::Result<()> {
    writeln!(output, "events: {event}\n")?;
    let (mut files, mut functions) = (Abbreviations::default(), Abbreviations::default());
    let mut name = |prefix: &str, source: &Source| {
        format!(
            "{prefix}fl={}\n{prefix}fn={}",
            files.of(source.file.as_deref().unwrap_or("??")),
            functions.of(&source.function)
        )
    };
    for Cost { source, callee, value } in costs {
        writeln!(output, "{}", name("", source))?;
        if let Some(callee) = callee {
            writeln!(output, "{}\ncalls={value} {}", name("c", callee), callee.line)?;
        }
        writeln!(output, "{} {value}\n", source.line)?;
    }
    Ok(())
}
