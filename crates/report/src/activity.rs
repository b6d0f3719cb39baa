//! The words and figures of `heft top`. All that is returned is safe to print.

use std::time::Duration;

use heft_analysis::activity::{Activity, Column, Curve, Figures, Listing, Name, Row};
use heft_model::{Amount, Ending, Unit};
use heft_query::{Moment, SiteRow, Weight};

use crate::{caveats, names, sites, summary, units};

/// A rate below this has a decimal, so that a rare allocation does not read as none.
const SMALL_RATE: f64 = 9.95;
/// A function is cut to make room for its source only if that takes at most one column in this many.
const SOURCE_SHARE: usize = 3;

const NO_PROCESS: &str = "no process has loaded heft's library, so no heap is seen; a static or setuid program cannot";

/// Every caveat's sentence, the weightiest first.
pub fn caveats(activity: &Activity) -> Vec<(Weight, String)> {
    let mut all = Vec::from_iter((!activity.has_processes).then(|| (Weight::Voids, NO_PROCESS.into())));
    for weight in [Weight::Voids, Weight::Warning] {
        all.extend(caveats::sentences(&activity.caveats, weight).into_iter().map(|text| (weight, text)));
    }
    let notes = caveats::brief_notes(&activity.caveats).into_iter();
    all.extend(notes.map(|text| (Weight::Note, text)));
    all.into_iter().map(|(weight, text)| (weight, names::printable(&text.replace('\n', " ")).into_owned())).collect()
}

/// What was recorded.
pub fn subject(activity: &Activity, room: usize) -> String {
    let run = &activity.run;
    let whole = run.origin.clone().filter(|_| run.command.is_empty()).unwrap_or(names::shell_line(&run.command));
    let text = activity.process.as_ref().map_or(whole.clone(), |process| format!("{} of {whole}", full_name(process)));
    names::elide(&names::printable(&text), room)
}

/// Whether the recording goes on, or how it ended.
pub fn state(activity: &Activity) -> String {
    let (run, time) = (&activity.run, time(activity.run.duration));
    let estimates = if activity.caveats.sample_period().is_some() { ", sampled" } else { "" };
    match run.ending {
        _ if run.origin.is_some() => String::new(),
        None if activity.is_live => format!("Live for {time}{estimates}"),
        Some(Ending::Stopped) => format!("The recording ended after {time}{estimates}"),
        ending => format!("{} after {time}{estimates}", summary::outcome(ending)),
    }
}

pub fn time(time: Duration) -> String {
    units::rough_time(if time < Duration::from_millis(1) { Duration::ZERO } else { time })
}

/// The moment that the table is of, and the time that its rates cover.
pub fn moment(activity: &Activity) -> String {
    let at = match (activity.question.at, activity.time) {
        _ if activity.times.is_empty() && !activity.is_live => "At the one moment that the file holds".into(),
        (Moment::Peak, Some(time)) => format!("At the peak, {}", units::time(time)),
        (Moment::Time(_), Some(time)) if activity.is_live => format!("Paused at {}", units::time(time)),
        (Moment::Time(_), Some(time)) => format!("At {}", units::time(time)),
        _ if activity.is_live => "Now".into(),
        _ => "At the end".into(),
    };
    match activity.window {
        Some(window) => format!("{at}, with rates over the {} before", units::rough_time(window)),
        None => at,
    }
}

fn gauge(title: &str, now: Option<f64>, curve: &Curve) -> (String, String) {
    let now = now.map(|bytes| format!(" {}", units::bytes(bytes as i64))).unwrap_or_default();
    (format!("{title}{now}"), format!("up to {}", units::bytes(curve.highest)))
}

/// The level at the moment, and the top of the chart.
pub fn heap_title(activity: &Activity) -> (String, String) {
    gauge("Heap", activity.total.get(Column::Live), &activity.heap)
}

pub fn rss_title(activity: &Activity) -> (String, String) {
    let title = if activity.living > 1 { format!("Sum of {} RSS", activity.living) } else { "RSS".into() };
    gauge(&title, activity.total.get(Column::Rss), &activity.rss)
}

pub fn heading(activity: &Activity, column: Column) -> &'static str {
    match (column, activity.window) {
        (Column::Live, _) => "Live",
        (Column::Blocks, _) => "Blocks",
        (Column::Growth, _) => "Growth/s",
        (Column::Allocated, Some(_)) => "Alloc/s",
        (Column::Allocated, None) => "Allocated",
        (Column::Allocations, Some(_)) => "Calls/s",
        (Column::Allocations, None) => "Calls",
        (Column::Rss, _) => "RSS",
    }
}

/// The heading of the names, and the name of the total.
pub fn name_headings(activity: &Activity) -> [&'static str; 2] {
    match activity.question.listing {
        Listing::Sites => ["Site", "All sites"],
        Listing::Callers(_) => ["Site, and its callers", "All sites"],
        Listing::Processes => ["Process", "All processes"],
    }
}

pub fn cell(figures: &Figures, column: Column) -> String {
    let Some(value) = figures.get(column) else { return "-".into() };
    let sign = if column == Column::Growth && value > 0.0 { "+" } else { "" };
    match column.unit() {
        _ if value == 0.0 => "0".into(),
        Unit::Count if value < 0.05 && value > 0.0 => "<0.1".into(),
        Unit::Count if value.abs() < SMALL_RATE && value.fract() != 0.0 => format!("{value:.1}"),
        unit => format!("{sign}{}", units::value(value.round() as i64, unit)),
    }
}

fn site_row(name: &Name, via: Option<&String>) -> SiteRow {
    let (function, source, library) = match name.clone() {
        Name::Line { function, source, library } => (function, source, library),
        Name::Process { pid, name } => (format!("{name} ({pid})"), None, None),
    };
    SiteRow { function, source, library, wrapper: via.cloned(), amount: Amount::default() }
}

/// A row's name and where it is, which together fit `room` with two spaces between them.
pub fn name(row: &Row, room: usize) -> (String, String) {
    let site = site_row(&row.name, row.via.as_ref());
    let shortened = |name: &str, room| names::shorten(&names::printable(name), room);
    let source = if row.is_absent { "not running".into() } else { sites::source(&site) };
    let beside_function = room.saturating_sub(shortened(&site.function, 0).chars().count() + 2);
    let source = match &site.source {
        _ if source.chars().count() <= beside_function.max(room / SOURCE_SHARE) => source,
        // The line alone still tells the sites of one function apart.
        Some((_, line @ 1..)) => format!(":{line}"),
        _ => String::new(),
    };
    let room = room.saturating_sub(if source.is_empty() { 0 } else { source.chars().count() + 2 });
    // What the site called is the first thing to go.
    let with_callee = Some(shortened(&sites::site_name(&site), room)).filter(|name| name.chars().count() <= room);
    (with_callee.unwrap_or_else(|| names::elide(&shortened(&site.function, room), room)), source)
}

/// With the whole of its function and its path.
pub fn full_name(name: &Name) -> String {
    let text = match site_row(name, None) {
        SiteRow { function, source: Some((file, line)), .. } => format!("{function}  {file}:{line}"),
        SiteRow { function, library: Some(library), .. } => format!("{function}  {library}"),
        SiteRow { function, .. } => function,
    };
    names::printable(&text).into_owned()
}
