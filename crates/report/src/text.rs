//! A table for the terminal.

use std::io::{self, Write};

use heft_model::Unit;
use heft_query::{Grouping, Metric, Moment, Query, Row, Table, ToCurrent};

use crate::sites::site_line;
use crate::{Style, units};

/// The columns before the name.
const FIGURES_WIDTH: usize = 49;
const SITE_COLUMN: usize = 29;

/// What the table shows, in words.
fn title(table: &Table) -> String {
    let (query, selection) = (&table.query, &table.query.selection);
    let what = match (query.metric, query.unit) {
        (Metric::Live, Unit::Count) => "Live blocks",
        (Metric::Live, _) => "Live bytes",
        (Metric::Allocated, Unit::Count) => "Blocks allocated",
        (Metric::Allocated, _) => "Bytes allocated",
        (Metric::Temporary, Unit::Count) => "Temporary blocks",
        (Metric::Temporary, _) => "Temporary bytes",
        (Metric::Mapped, Unit::Count) => "Mapped ranges",
        (Metric::Mapped, _) => "Mapped bytes",
        (Metric::Resident, _) => "Resident bytes",
        (Metric::Pss, _) => "Bytes in RAM, each page counted once,",
        (Metric::Leaked, Unit::Count) => "Leaked blocks",
        (Metric::Leaked, _) => "Leaked bytes",
        (Metric::Retained, Unit::Count) => "Reachable blocks",
        (Metric::Retained, _) => "Reachable bytes",
        (Metric::Faults, _) => "Page faults",
        (Metric::FaultTime, _) => "Time in page faults",
    };
    let phrase =
        |word: &str, time: Option<_>| time.map(|time| format!(" {word} {}", units::time(time))).unwrap_or_default();
    let when = match (selection.at, table.time) {
        _ if !query.metric.is_level() => {
            phrase("from", selection.from.max(selection.base)) + &phrase("to", selection.to)
        }
        (Moment::Peak, Some(time)) => format!(" at the peak ({})", units::time(time)),
        (Moment::Peak, None) => " at each peak".into(),
        (_, Some(time)) if query.metric.is_of_scans() => phrase("at", Some(time)),
        (Moment::Time(time), _) | (Moment::End, Some(time)) => phrase("at", Some(time)),
        (Moment::End, None) => " at the end".into(),
    };
    let since = selection.level_base();
    let change = match since.filter(|_| query.metric.is_level()) {
        _ if !table.is_difference => String::new(),
        Some(time) => format!(", less those at {}", units::time(time)),
        None => ", less the base".into(),
    };
    let kinds = selection.kinds.iter().map(|kind| kind.name()).collect::<Vec<_>>().join(", ");
    let kinds = if kinds.is_empty() { kinds } else { format!(" ({kinds})") };
    let whose = if query.grouping == Grouping::Toucher { ", by who touched them" } else { "" };
    let born = selection.born.map(|born| match born.to {
        Some(to) => format!(", of blocks born from {} to {}", units::time(born.from), units::time(to)),
        None => format!(", of blocks born from {} on", units::time(born.from)),
    });
    format!("{what}{kinds}{when}{change}{whose}{}", born.unwrap_or_default())
}

/// A figure, with a `+` in a difference.
pub(crate) fn signed(table: &Table, value: i64) -> String {
    format!("{}{}", if table.is_difference && value > 0 { "+" } else { "" }, units::value(value, table.query.unit))
}

/// What the table shows, and its total.
pub(crate) fn headline(table: &Table) -> String {
    let sampling = table
        .caveats
        .sample_period()
        .map(|period| format!(" (estimated: sampled every {})", units::bytes(period as i64)));
    format!("{}: {}{}", title(table), signed(table, table.total), sampling.unwrap_or_default())
}

pub fn write(table: &impl ToCurrent<Table>, top: usize, style: Style, output: &mut impl Write) -> io::Result<()> {
    let table = &*table.to_current();
    writeln!(output, "{}", style.bold(&headline(table)))?;
    let rows = table.rows();
    if rows.is_empty() {
        return Ok(());
    }
    if table.query.grouping == Grouping::Site {
        write_sites(table, &rows[..top.min(rows.len())], style, output)?;
    } else {
        write_names(table, &rows[..top.min(rows.len())], style, output)?;
    }
    if let Some(more @ 1..) = rows.len().checked_sub(top) {
        let more = units::counted(more as i64, "more row", "more rows");
        writeln!(output, "{}", style.faint(&format!("{:>11} {more}; --top 0 shows all", "…")))?;
    }
    Ok(())
}

/// A site has no callees, and so needs no columns for totals.
fn write_sites(table: &Table, rows: &[Row], style: Style, output: &mut impl Write) -> io::Result<()> {
    writeln!(output, "\n{}", style.faint(&format!("{:>11} {:>7} {:>7}  site", "self", "self%", "sum%")))?;
    let mut running = 0_i64;
    for (row, path) in rows.iter().filter_map(|row| Some((row, table.site(row)?))) {
        running = running.saturating_add(row.own);
        let ([own, sum], site) = ([row.own, running].map(|value| table.percent(value)), &path.site);
        writeln!(
            output,
            "{:>11} {own:>6.1}% {sum:>6.1}%  {}",
            signed(table, row.own),
            site_line(site, SITE_COLUMN, style)
        )?;
        for caller in &path.callers {
            writeln!(output, "{:SITE_COLUMN$}← {}", "", site_line(caller, SITE_COLUMN + 2, style))?;
        }
    }
    Ok(())
}

fn write_names(table: &Table, rows: &[Row], style: Style, output: &mut impl Write) -> io::Result<()> {
    let figure = |value: i64| signed(table, value);
    let heading = format!(
        "{:>11} {:>7} {:>7} {:>11} {:>7}  {}",
        "self",
        "self%",
        "sum%",
        "total",
        "total%",
        match table.query {
            Query { metric: Metric::Retained, grouping: Grouping::Function, .. } => "step",
            Query { grouping, .. } => grouping.name(),
        }
    );
    writeln!(output, "\n{}", style.faint(&heading))?;
    let mut running = 0_i64;
    for row in rows {
        running = running.saturating_add(row.own);
        let [own, sum, total] = [row.own, running, row.total].map(|value| table.percent(value));
        write!(output, "{:>11} {own:>6.1}% {sum:>6.1}% {:>11} {total:>6.1}%", figure(row.own), figure(row.total))?;
        for (index, (name, repeats)) in runs(&table.frames(row)).enumerate() {
            let indent = if index == 0 { 2 } else { FIGURES_WIDTH + 2 };
            let repeats = if repeats > 1 { format!(" × {repeats}") } else { String::new() };
            writeln!(output, "{:indent$}{}{repeats}", "", style.fit(name, FIGURES_WIDTH + 2 + repeats.len()))?;
        }
        if table.query.grouping == Grouping::Stack {
            writeln!(output)?;
        }
    }
    Ok(())
}

/// Each frame, and how often recursion repeats it.
fn runs<'a>(frames: &[&'a str]) -> impl Iterator<Item = (&'a str, usize)> {
    frames.chunk_by(|a, b| a == b).map(|run| (run[0], run.len()))
}
