//! Text: the keys, the caveats and the command's output.

use heft_query::Weight;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;

use super::{put_lines, take_top};
use crate::output::Output;
use crate::recorder::Recorder;
use crate::state::Page;

const HELP: &str = "\
↑ ↓ PgUp PgDn  Move. So do j and k, and Home and End or g and G
s S            Sort by the next column, or by the one before
/              Search for a function, a file or a process
Enter          Open the site's callers
p              Choose a process
Esc            Go back, clear the search, or return to all processes
← →            Move through time
P              Go to the heap's peak
e              Go to the end, and follow a live recording
Space          Pause, or follow again. The recording goes on
w              Take rates over 10 s, 1 min, 10 min or 1 s
c              Read all the caveats
o              Read the command's output
i              Type a line for the command. Ctrl-D ends its input
Ctrl-L         Draw the screen again
q Ctrl-C       Quit. A command gets SIGINT. An attached process runs on

Live           Bytes that were asked for, and not yet freed
Growth/s       The change in live bytes
Alloc/s        Bytes allocated, whether or not they were freed
Calls/s        Blocks allocated";
const MORE: &str = "… (c shows all)";

type Caveat = (Weight, String);

/// Splits text after as many characters as fit, and at least one.
fn split_at_width(text: &str, width: usize) -> (&str, &str) {
    let mut used = 0;
    let is_beyond = |&(at, character): &(usize, char)| {
        used += Span::raw(&text[at..at + character.len_utf8()]).width();
        used > width && at > 0
    };
    text.split_at(text.char_indices().find(is_beyond).map_or(text.len(), |(at, _)| at))
}

/// Breaks lines at a space where there is one.
pub fn wrapped(mut text: &str, width: usize) -> Vec<String> {
    let mut lines = Vec::new();
    loop {
        let (line, rest) = split_at_width(text, width);
        if rest.is_empty() {
            lines.push(line.into());
            return lines;
        }
        let end = line.rfind(' ').filter(|_| !rest.starts_with(' ')).map_or(line.len(), |space| space + 1);
        lines.push(line[..end].into());
        text = text[end..].strip_prefix(' ').unwrap_or(&text[end..]);
    }
}

fn labelled((weight, text): &Caveat) -> (String, Style) {
    match weight {
        Weight::Voids => (format!("warning: {text}"), Style::new().red().bold()),
        Weight::Warning => (format!("warning: {text}"), Style::new().yellow()),
        Weight::Note => (format!("note: {text}"), Style::new().dim()),
    }
}

pub fn caveat(caveat: &Caveat, width: usize) -> Vec<Line<'static>> {
    let (text, style) = labelled(caveat);
    wrapped(&text, width).into_iter().map(|line| Line::styled(line, style)).collect()
}

fn ending_in_more(line: &Line<'_>, width: usize) -> Line<'static> {
    let text = line.to_string();
    Line::styled(format!("{}{MORE}", split_at_width(&text, width.saturating_sub(MORE.chars().count())).0), line.style)
}

/// If some lines have to go, the last that stays says so.
pub fn abridged(mut lines: Vec<Line<'static>>, most: usize, width: usize) -> Vec<Line<'static>> {
    if lines.len() > most {
        lines.truncate(most);
        lines[most - 1] = ending_in_more(&lines[most - 1], width);
    }
    lines
}

/// One line for each.
pub fn caveat_headlines(caveats: &[Caveat], most: usize, width: usize) -> Vec<Line<'static>> {
    let lines = Vec::from_iter(caveats.iter().map(labelled).map(|(text, style)| Line::styled(text, style)));
    let fit = |line: Line<'static>| if line.width() > width { ending_in_more(&line, width) } else { line };
    abridged(lines, most, width).into_iter().map(fit).collect()
}

fn heading(title: &str, area: &mut Rect, buffer: &mut Buffer) {
    let width = usize::from(area.width);
    Line::from(format!("{:─<width$}", format!("─ {title} "))).dim().render(take_top(area, 1), buffer);
}

/// The last lines before number `end`.
pub fn output(output: &Output, end: Option<usize>, mut area: Rect, buffer: &mut Buffer) {
    let below = end.map(|end| format!(", and {} more lines below", output.count().saturating_sub(end)));
    heading(&format!("Output{}", below.unwrap_or_default()), &mut area, buffer);
    let (width, height) = (usize::from(area.width), usize::from(area.height));
    let latest_first =
        output.lines_before(end.unwrap_or(usize::MAX)).flat_map(|it| wrapped(&it, width).into_iter().rev());
    put_lines(Vec::from_iter(latest_first.take(height)).into_iter().rev().map(Line::from), area, buffer);
}

/// Also keeps the page from being scrolled past its end.
pub fn page(page: &mut Page, caveats: &[Caveat], recorder: Option<&Recorder>, mut area: Rect, buffer: &mut Buffer) {
    let width = usize::from(area.width);
    let (title, lines, top): (_, Vec<Line<'_>>, _) = match (page, recorder) {
        (Page::Output(end), Some(recorder)) => {
            let first_screen = recorder.output.first() + usize::from(area.height.saturating_sub(1));
            *end = end.map(|end| end.max(first_screen)).filter(|&end| end < recorder.output.count());
            return output(&recorder.output, *end, area, buffer);
        }
        (Page::Output(_), None) => return,
        (Page::Help(top), _) => {
            ("Keys", HELP.lines().flat_map(|line| wrapped(line, width)).map(Line::from).collect(), top)
        }
        (Page::Caveats(top), _) if caveats.is_empty() => ("Caveats", vec!["There are none".into()], top),
        (Page::Caveats(top), _) => {
            let paragraph = |it| caveat(it, width).into_iter().map(Stylize::not_dim).chain([Line::default()]);
            ("Caveats", caveats.iter().flat_map(paragraph).collect(), top)
        }
    };
    heading(title, &mut area, buffer);
    *top = (*top).min(lines.len().saturating_sub(area.height.into()));
    put_lines(lines.into_iter().skip(*top), area, buffer);
}
