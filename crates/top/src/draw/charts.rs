//! The heap and RSS over time, side by side.

use heft_analysis::activity::{Activity, Curve};
use heft_report::activity as words;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::{Color, Style, Stylize};
use ratatui::text::Line;
use ratatui::widgets::{Sparkline, Widget};

use super::{put_apart, take_bottom, take_top};

const GAP: u16 = 2;
/// The bars get one line of the screen in this many.
const SHARE: u16 = 7;
const TALLEST_BARS: u16 = 8;
/// The title above the bars, and the axis below them.
const FRAME_LINES: usize = 2;
/// A character has this many heights of bar.
const STEPS: u64 = 8;

/// One for each column of a chart.
pub fn buckets(screen: Rect) -> usize {
    (screen.width.saturating_sub(GAP) / 2).max(1).into()
}

/// Where there is no room for bars, or no time to show, the titles stand alone.
pub fn height(activity: &Activity, screen: Rect, spare: usize) -> usize {
    let wanted = FRAME_LINES + usize::from((screen.height / SHARE).clamp(1, TALLEST_BARS));
    if spare <= FRAME_LINES || activity.times.is_empty() { spare.min(1) } else { wanted.min(spare) }
}

pub fn charts(activity: &Activity, area: Rect, buffer: &mut Buffer) {
    let heap = Rect { width: buckets(area) as u16, ..area };
    chart(activity, words::heap_title(activity), &activity.heap, Color::Cyan, heap, buffer);
    // Other tools' files may have no RSS.
    if activity.rss.highest > 0 {
        let rss = Rect { x: heap.right() + GAP, ..heap }.intersection(area);
        chart(activity, words::rss_title(activity), &activity.rss, Color::Magenta, rss, buffer);
    }
}

fn chart(
    activity: &Activity,
    title: (String, String),
    curve: &Curve,
    colour: Color,
    mut area: Rect,
    buffer: &mut Buffer,
) {
    put_apart(title.0.bold().into(), title.1.dim().into(), take_top(&mut area, 1), buffer);
    let axis = take_bottom(&mut area, 1);
    if area.is_empty() {
        return;
    }
    // Rounded up, so that a small heap does not look like none.
    let steps = u64::from(area.height) * STEPS;
    let bar = |&value: &i64| (value.max(0) as f64 / curve.highest.max(1) as f64 * steps as f64).ceil() as u64;
    Sparkline::default()
        .data(curve.values.iter().map(bar))
        .max(steps)
        .style(Style::new().fg(colour))
        .render(area, buffer);

    let [start, end] = [activity.times.start, activity.times.end].map(|time| Line::from(words::time(time).dim()));
    let (bucket, width) = (activity.bucket(), usize::from(axis.width));
    // A label makes way for the mark of the moment, except at the end, where the mark says nothing new.
    let is_marked = activity.question.at != heft_query::Moment::End && bucket < width;
    let start = if is_marked && bucket <= start.width() { Line::default() } else { start };
    let end = if is_marked && bucket + end.width() + 1 >= width { Line::default() } else { end };
    put_apart(start, end, axis, buffer);
    if is_marked {
        buffer.set_string(axis.x + bucket as u16, axis.y, "▲", Style::new().yellow());
    }
}
