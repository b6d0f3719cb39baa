//! One frame: how the screen is shared out, with its top and bottom lines.

mod charts;
mod pages;
mod table;

use heft_analysis::activity::{Activity, Listing};
use heft_query::Weight;
use heft_report::{activity as words, names};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;

pub use self::charts::buckets;
use crate::recorder::Recorder;
use crate::state::{Page, Prompt, State};

/// The most lines under the table for the caveats that qualify it.
const CAVEAT_LINES: usize = 3;
/// The table keeps this many lines, with its headings, before the charts or the command's output get any.
const LEAST_TABLE_LINES: u16 = 7;
/// The command's output gets at most one line in this many.
const OUTPUT_SHARE: u16 = 6;

/// Takes lines off the top of an area, as far as it has them.
fn take_top(area: &mut Rect, lines: usize) -> Rect {
    let top = Rect { height: lines.min(area.height.into()) as u16, ..*area };
    (area.y, area.height) = (area.y + top.height, area.height - top.height);
    top
}

fn take_bottom(area: &mut Rect, lines: usize) -> Rect {
    let height = lines.min(area.height.into()) as u16;
    area.height -= height;
    Rect { y: area.bottom(), height, ..*area }
}

fn put_lines<'a>(lines: impl IntoIterator<Item = Line<'a>>, area: Rect, buffer: &mut Buffer) {
    for (line, row) in lines.into_iter().zip(area.rows()) {
        line.render(row, buffer);
    }
}

/// The right one is left out if both do not fit.
fn put_apart(left: Line<'_>, right: Line<'_>, area: Rect, buffer: &mut Buffer) {
    if left.width() + right.width() < area.width.into() {
        right.right_aligned().render(area, buffer);
    }
    left.render(area, buffer);
}

pub fn frame(state: &mut State, recorder: Option<&Recorder>, buffer: &mut Buffer) {
    let mut area = buffer.area;
    let width = usize::from(area.width);
    let title = take_top(&mut area, 1);
    bottom_line(state, recorder, width).render(take_bottom(&mut area, 1), buffer);
    let caveats = state.activity.as_ref().map(words::caveats).unwrap_or_default();
    if let Some(activity) = state.activity.as_ref().filter(|_| state.problem.is_none()) {
        put_title(activity, title, buffer);
    }
    if let Some(page) = &mut state.page {
        state.height = area.height.saturating_sub(1).max(1).into();
        return pages::page(page, &caveats, recorder, area, buffer);
    }

    // What voids the figures comes before them, and whole if it leaves room for some.
    let problem = state.problem.iter().map(|problem| (Weight::Voids, names::printable(problem).into_owned()));
    let (voiding, others): (Vec<_>, Vec<_>) = problem.chain(caveats).partition(|it| it.0 == Weight::Voids);
    let voiding = Vec::from_iter(voiding.iter().flat_map(|caveat| pages::caveat(caveat, width)));
    let voiding = pages::abridged(voiding, usize::from(area.height / 2).max(1), width);
    let place = take_top(&mut area, voiding.len());
    put_lines(voiding, place, buffer);

    let spare = |area: Rect| usize::from(area.height.saturating_sub(LEAST_TABLE_LINES));
    let others = pages::caveat_headlines(&others, CAVEAT_LINES.min(spare(area)).max(1), width);
    let output = recorder.map(|recorder| &recorder.output).filter(|output| output.count() > 0);
    let output_lines = output.map_or(0, |output| 1 + output.count().min((buffer.area.height / OUTPUT_SHARE).into()));
    let output_lines = output_lines.min(spare(area).saturating_sub(others.len()));
    if let Some(output) = output.filter(|_| output_lines > 1) {
        pages::output(output, None, take_bottom(&mut area, output_lines), buffer);
    }
    let Some(activity) = state.activity.as_ref().filter(|_| state.problem.is_none()) else { return };
    let place = take_bottom(&mut area, others.len());
    put_lines(others, place, buffer);
    let chart_lines = charts::height(activity, buffer.area, spare(area));
    charts::charts(activity, take_top(&mut area, chart_lines), buffer);
    state.height = table::table(activity, &mut state.table, state.column, area, buffer).max(1);
}

fn put_title(activity: &Activity, area: Rect, buffer: &mut Buffer) {
    let state = words::state(activity);
    let room = usize::from(area.width).saturating_sub(state.chars().count() + 2);
    let style = if activity.is_live { Style::new().green() } else { Style::new() };
    put_apart(words::subject(activity, room).bold().into(), Line::styled(state, style.bold()), area, buffer);
}

fn bottom_line(state: &State, recorder: Option<&Recorder>, width: usize) -> Line<'static> {
    let typed = |label: &'static str, text: &str| {
        let text = Vec::from_iter(names::printable(text).chars());
        let shown = &text[text.len().saturating_sub(width.saturating_sub(label.len() + 1))..];
        Line::from_iter([label.bold(), String::from_iter(shown).into(), " ".reversed()])
    };
    let takes_input = recorder.is_some_and(|it| it.takes_input && it.status.is_none());
    let search = format!("clear /{}", names::printable(&state.search));
    let keys = match (&state.prompt, state.page, &state.question.listing) {
        (Some(Prompt::Search), ..) => return typed("Search: ", &state.search),
        (Some(Prompt::Input(line)), ..) => return typed("Input: ", line),
        (_, Some(Page::Output(_)), _) if takes_input => vec![("Esc", "back"), ("↑↓", "scroll"), ("i", "type a line")],
        (_, Some(_), _) => vec![("Esc", "back"), ("↑↓", "scroll")],
        (.., Listing::Callers(_)) => vec![("Esc", "back"), ("s", "sort"), ("←→", "time")],
        (.., Listing::Processes) => vec![("Enter", "choose"), ("Esc", "back"), ("s", "sort"), ("/", "search")],
        (.., Listing::Sites) => {
            let search = if state.search.is_empty() { ("/", "search") } else { ("Esc", &*search) };
            let mut keys = vec![search, ("s", "sort"), ("Enter", "callers"), ("p", "process"), ("←→", "time")];
            keys.extend(recorder.map(|_| ("o", "output")));
            keys.extend([("P", "peak"), ("e", "end"), ("w", "window"), ("c", "caveats")]);
            keys
        }
    };
    let quit = if recorder.is_some_and(|it| it.has_command && it.status.is_none()) { "stop" } else { "quit" };
    let mut line = Line::default();
    for (key, meaning) in [("q", quit), ("?", "help")].into_iter().chain(keys) {
        let spans = [key.bold(), Span::from(format!(" {meaning}  ")).dim()];
        if line.width() + spans.iter().map(Span::width).sum::<usize>() <= width + 2 {
            line.extend(spans);
        }
    }
    line
}
