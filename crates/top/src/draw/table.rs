//! The table, with as many columns as the screen has room for.

use heft_analysis::activity::{Activity, Column, Figures, Listing};
use heft_report::activity as words;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;

use super::{pages, put_lines, take_bottom, take_top};
use crate::table::{Table, columns};

/// Columns are dropped, in this order, until the names have that much room.
const DROPPED_FIRST: [(Column, usize); 5] =
    [(Column::Blocks, 56), (Column::Allocations, 40), (Column::Allocated, 28), (Column::Rss, 20), (Column::Growth, 20)];
const GAP: &str = "  ";
/// The most lines for the whole name of a caller.
const NAME_LINES: usize = 2;

/// With a space before the widest usual figure, such as `+1023.9 KiB` or `99,999,999`.
fn width(column: Column) -> usize {
    if column == Column::Growth { 12 } else { 11 }
}

fn room_for_names(columns: &[Column], area: Rect) -> usize {
    usize::from(area.width).saturating_sub(columns.iter().copied().map(width).sum::<usize>() + GAP.len())
}

fn fitting_columns(activity: &Activity, sorted: Column, area: Rect) -> Vec<Column> {
    let mut columns = columns(activity);
    for (column, least_room) in DROPPED_FIRST {
        if column != sorted && room_for_names(&columns, area) < least_room {
            columns.retain(|&kept| kept != column);
        }
    }
    columns
}

/// A figure that is too wide pushes the rest of its line aside, and is never cut.
fn cells(figures: &Figures, columns: &[Column]) -> Line<'static> {
    let cell = |&column: &Column| {
        let style = match figures.get(column) {
            None | Some(0.0) => Style::new().dim(),
            Some(0.0..) if column == Column::Growth => Style::new().yellow(),
            Some(_) => Style::new(),
        };
        Span::styled(format!(" {:>1$}", words::cell(figures, column), width(column) - 1), style)
    };
    columns.iter().map(cell).chain([GAP.into()]).collect()
}

fn headings(activity: &Activity, columns: &[Column], sorted: Column) -> Line<'static> {
    let heading = |&column: &Column| {
        let text = format!("{}{}", if column == sorted { "▼" } else { "" }, words::heading(activity, column));
        Span::from(format!("{text:>0$}", width(column)))
    };
    let names = [GAP.into(), words::name_headings(activity)[0].into()];
    Line::from_iter(columns.iter().map(heading).chain(names)).underlined().bold()
}

/// Returns how many rows there is room for.
pub fn table(activity: &Activity, table: &mut Table, sorted: Column, mut area: Rect, buffer: &mut Buffer) -> usize {
    let (columns, listing) = (fitting_columns(activity, sorted, area), &activity.question.listing);
    let total = || cells(&activity.total, &columns) + Span::from(words::name_headings(activity)[1]);
    let mut above = vec![words::moment(activity).into(), headings(activity, &columns, sorted)];
    above.extend((*listing == Listing::Sites).then(|| total().bold()));
    let place = take_top(&mut area, above.len());
    put_lines(above, place, buffer);
    if let (Listing::Callers(_), Some(row)) = (listing, table.row())
        && usize::from(area.height) > 2 * NAME_LINES
    {
        let name = pages::wrapped(&words::full_name(&row.name), area.width.into());
        put_lines(name.into_iter().map(|line| line.dim().into()), take_bottom(&mut area, NAME_LINES), buffer);
    }

    if table.lines.is_empty() {
        Line::from(if activity.rows.is_empty() { "Nothing is live, or was allocated" } else { "Nothing matches" })
            .dim()
            .render(area, buffer);
    }
    table.scroll(area.height.into());
    let room = room_for_names(&columns, area);
    for ((number, line), place) in table.lines.iter().enumerate().skip(table.top).zip(area.rows()) {
        let mut text = line.row.as_ref().map_or_else(total, |row| {
            let (name, source) = words::name(row, room.saturating_sub(line.branches.chars().count()));
            let mut text = cells(&row.figures, &columns);
            text.extend([line.branches.clone().dim(), name.into(), GAP.into(), source.dim()]);
            text
        });
        if number == table.cursor {
            text = Line::from(text.to_string()).reversed();
        }
        text.render(place, buffer);
    }
    area.height.into()
}
