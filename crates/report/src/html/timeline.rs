//! Tracks as stacked charts over one time axis.

use std::fmt::Write as _;
use std::io::{self, Write};
use std::ops::Range;

use heft_analysis::Overview;
use heft_query::browse::{Grid, Lane};
use heft_query::export::{Gauge, Track};

use crate::units;

/// The charts' own units, which are stretched to fit the page.
const WIDTH: f64 = 1000.0;
const HEIGHT: f64 = 100.0;

pub(super) fn write(overview: &Overview, output: &mut impl Write) -> io::Result<()> {
    if overview.tracks.is_empty() {
        return Ok(());
    }
    writeln!(output, r#"<section id="timeline"><h2>Timeline</h2><div class="tracks">"#)?;
    overview.tracks.iter().try_for_each(|track| write_track(track, &overview.times, output))?;
    let marks = Grid::covering(&overview.times, 10);
    write!(output, r#"<div class="axis">"#)?;
    for time in marks.times().step_by(marks.step as usize).filter(|time| overview.times.contains(time)) {
        let left = 100.0 * place(time, &overview.times);
        write!(output, r#"<span style="left:{left:.2}%">{}</span>"#, time_label(time, marks.step))?;
    }
    writeln!(output, r#"</div><i class="mark" hidden></i></div></section>"#)
}

/// With as many digits as tell one mark from the next.
fn time_label(time: u64, step: u64) -> String {
    let decimals = 9_usize.saturating_sub(step.ilog10() as usize);
    format!("{:.decimals$} s", time as f64 / 1e9)
}

pub(super) fn place(time: u64, times: &Range<u64>) -> f64 {
    (time.clamp(times.start, times.end) - times.start) as f64 / (times.end - times.start) as f64
}

fn write_track(track: &Track, times: &Range<u64>, output: &mut impl Write) -> io::Result<()> {
    let (highest, step) = (track.highest(), units::nanoseconds(track.grid.step as i64));
    let (title, top) = match track.gauge {
        Gauge::Heap => ("Heap", units::bytes(highest)),
        Gauge::AllocationRate => ("Allocation rate", format!("{}/s", units::bytes(highest))),
        Gauge::Rss => ("RSS", units::bytes(highest)),
        Gauge::Faults => ("Page faults", format!("{} in {step}", units::count(highest))),
    };
    let whose = if let Lane::Process { pid } = track.lane { format!(" of {pid}") } else { String::new() };
    write!(output, r#"<p class="legend"><b>{title}{whose}</b><span>up to {top}</span>"#)?;
    for (name, _) in track.layers.iter().filter(|_| matches!(track.gauge, Gauge::Rss | Gauge::Faults)) {
        write!(output, r#"<span class="key {name}">{name}</span>"#)?;
    }
    writeln!(output, r#"</p><svg class="chart" viewBox="0 0 {WIDTH} {HEIGHT}" preserveAspectRatio="none">"#)?;
    // Layers are drawn from the top down, so each one paints over the lower part of the one before.
    for (index, (name, _)) in track.layers.iter().enumerate().rev() {
        let (mut path, mut last) = (format!("M0 {HEIGHT}"), 0);
        for (value, bucket) in track.stacked(index + 1).zip(0..) {
            if std::mem::replace(&mut last, value) != value {
                let x = WIDTH * place(track.grid.start + track.grid.step * bucket, times);
                _ = write!(path, "H{x:.1}V{:.1}", HEIGHT * (1.0 - value as f64 / highest.max(1) as f64));
            }
        }
        writeln!(output, r#"<path class="{name}" d="{path}H{WIDTH}V{HEIGHT}Z"/>"#)?;
    }
    writeln!(output, "</svg>")
}
