//! `--text`.

use std::cmp::Reverse;
use std::io::Write;

use anyhow::Result;
use heft_report::names::printable;

use super::percent;
use crate::view::View;

pub fn write_total(view: &View<'_>, output: &mut impl Write) -> Result<()> {
    if view.whole(view.total) != 0 {
        let thread = view.thread.map(|thread| format!(" (t{thread})")).unwrap_or_default();
        writeln!(output, "Total{thread}: {} {}", view.options.figure(view.total), view.options.unit())?;
    }
    Ok(())
}

pub fn write_rows(view: &View<'_>, limit: usize, output: &mut impl Write) -> Result<()> {
    let (tree, shown, mut running) = (view.tree(), view.shown(), 0);
    let mut rows = tree.names();
    rows.sort_unstable_by_key(|row| (Reverse(if view.options.by_cum { row.total } else { row.own }), row.name));
    for row in rows.iter().take(limit) {
        running += row.own;
        let [flat, cum] = [row.own, row.total].map(|value| view.options.figure(view.value(value)));
        let [flat_share, sum_share, cum_share] =
            [row.own, running, row.total].map(|value| percent(view.value(value), shown));
        writeln!(output, "{flat:>8} {flat_share:>6} {sum_share:>6} {cum:>8} {cum_share:>6} {}", printable(row.name))?;
    }
    Ok(())
}
