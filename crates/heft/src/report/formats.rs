//! Running the query that each format needs, and writing its answer.

use std::io::Write;

use anyhow::{Result, bail, ensure};
use heft_analysis::{Overview, Summary};
use heft_import::Lookup;
use heft_model::Profile;
use heft_query::browse::IndexedProfile;
use heft_query::{Cause, Caveats, Grouping, Query, Scope, Statistics};
use heft_report::drawing::Drawing;
use heft_report::source::{self, Excerpt};
use heft_report::{
    callgrind, csv, events, flamegraph, folded, graphviz, html, json, pprof, statistics, summary, text, trace,
};
use regex::Regex;

use super::{Arguments, Format};
use crate::options::SUMMARY_ROWS;
use crate::terminal::{self, progress};

const TABLE_ROWS: usize = 20;
const STACK_ROWS: usize = 5;
const SOURCE_FUNCTIONS: usize = 10;
const EVENT_ROWS: usize = 100;
const GRAPH_NODES: usize = 40;

pub fn write(arguments: &Arguments, query: &Query, profiles: Vec<Profile>) -> Result<()> {
    if let Some(pattern) = &arguments.source {
        return write_source(arguments, query, &profiles, pattern);
    }
    match arguments.format {
        _ if arguments.stats.is_some() || arguments.events => write_faults(arguments, query, &profiles),
        Format::Pprof => write_pprof(arguments, query, &profiles),
        Format::Trace | Format::Html => write_whole_run(arguments, query, profiles),
        Format::Text | Format::Json if !arguments.has_table_option() => write_summaries(arguments, query, &profiles),
        _ => write_table(arguments, query, &profiles),
    }
}

fn write_pprof(arguments: &Arguments, query: &Query, profiles: &[Profile]) -> Result<()> {
    ensure!(
        arguments.by.is_none_or(|by| by == Grouping::Holder) && arguments.callers.is_none() && !query.invert,
        "pprof holds whole stacks, so it takes no --by, --callers or --invert"
    );
    arguments.keep_off_terminal("a pprof profile")?;
    let samples = query.samples(&Vec::from_iter(profiles), &Vec::from_iter(&arguments.bases()?))?;
    let caveats = samples.caveats.clone().for_bare_figures();
    arguments.write(&caveats, |output, _| pprof::write(&samples, query.metric, query.unit, output))
}

fn source_lookup(arguments: &Arguments) -> Result<Lookup> {
    Ok(Lookup { source_directories: arguments.source_dir.clone(), ..arguments.places.lookup()? })
}

/// The formats that have a timeline.
fn write_whole_run(arguments: &Arguments, query: &Query, profiles: Vec<Profile>) -> Result<()> {
    let (Ok([profile]), None) = (<[Profile; 1]>::try_from(profiles), &arguments.base) else {
        bail!("trace and html show one recording or one series of dumps, and take no --base");
    };
    let indexed = IndexedProfile::new(profile);
    if arguments.format == Format::Html {
        let overview = Overview::with_highlights(&indexed, query, arguments.has_table_option())?;
        let (top, lookup) = (arguments.top(SUMMARY_ROWS), source_lookup(arguments)?);
        return arguments.write(&overview.caveats, |output, _| {
            html::write_with_sources(&overview, top, &|file| lookup.sources(file), output)
        });
    }
    let events = query.trace(&indexed)?;
    let has_counters = events.processes.values().any(|(_, tracks)| !tracks.is_empty());
    ensure!(has_counters || events.faults.is_some(), "a trace shows change over time, and this file holds none");
    arguments.write(&events.caveats.clone().for_bare_figures(), |output, _| trace::write(&events, output))
}

fn write_table(arguments: &Arguments, query: &Query, profiles: &[Profile]) -> Result<()> {
    if matches!(arguments.format, Format::Pdf | Format::Png) {
        arguments.keep_off_terminal("a picture")?;
    }
    let bases = arguments.bases()?;
    let table = query.run(&profiles.iter().collect::<Vec<_>>(), &bases.iter().collect::<Vec<_>>())?;
    progress::step("laying out");
    let drawing = || Drawing::of_table(&table, arguments.top(GRAPH_NODES));
    let picture = match arguments.format {
        Format::Dot => graphviz::source(&drawing()).into(),
        Format::Svg => graphviz::render(&graphviz::source(&drawing()), "svg", drawing)?,
        Format::Pdf => graphviz::render(&graphviz::source(&drawing()), "pdf", drawing)?,
        Format::Png => graphviz::render(&graphviz::source(&drawing()), "png", drawing)?,
        _ => Vec::new(),
    };
    let text_rows = if query.grouping == Grouping::Stack { STACK_ROWS } else { TABLE_ROWS };
    let is_bare = matches!(arguments.format, Format::Csv | Format::Folded | Format::Callgrind);
    let caveats = if is_bare { table.caveats.clone().for_bare_figures() } else { table.caveats.clone() };
    arguments.write(&caveats, |output, style| match arguments.format {
        Format::Text => text::write(&table, arguments.top(text_rows), style, output),
        Format::Json => json::write_table(&table, arguments.top(0), output),
        Format::Csv => csv::write(&table, arguments.top(0), output),
        Format::Folded => folded::write(&table, arguments.top(0), output),
        Format::Callgrind => callgrind::write(&table, output),
        Format::Flamegraph => flamegraph::write(&table, output),
        _ => output.write_all(&picture),
    })?;
    if query.invert
        && query.grouping != Grouping::Stack
        && !matches!(arguments.format, Format::Folded | Format::Flamegraph)
    {
        terminal::say("note: --invert changes only whole stacks; add --by stack");
    }
    Ok(())
}

fn write_source(arguments: &Arguments, query: &Query, profiles: &[Profile], pattern: &Regex) -> Result<()> {
    ensure!(matches!(arguments.format, Format::Text | Format::Json), "--source is text or json");
    let (bases, is_json) = (arguments.bases()?, arguments.format == Format::Json);
    let mut table = query.run(&Vec::from_iter(profiles), &Vec::from_iter(&bases))?;
    let listings = table.listings(pattern);
    ensure!(!listings.is_empty(), "no function that matches `{pattern}` has a share in `{}`", query.metric.name());
    if profiles.len() + bases.len() > 1 {
        table.caveats.warn(Cause::LinesOfSeveralRuns);
    }
    let lookup = source_lookup(arguments)?;
    let recorded = profiles.iter().map(|profile| profile.run.started).min().unwrap_or_default();
    let shown = listings.iter().take(arguments.top(if is_json { 0 } else { SOURCE_FUNCTIONS }));
    let excerpts: Vec<_> = shown.map(|listing| Excerpt::of(listing, |file| lookup.sources(file), recorded)).collect();
    arguments.write(&table.caveats, |output, style| match is_json {
        true => json::write_source(&table, &excerpts, output),
        false => source::write_text(&table, &excerpts, listings.len() - excerpts.len(), style, output),
    })
}

fn write_faults(arguments: &Arguments, query: &Query, profiles: &[Profile]) -> Result<()> {
    let [profile] = profiles else { bail!("--stats and --events read one recording at a time") };
    ensure!(arguments.base.is_none() || query.selection.base.is_some(), "--stats and --events take no --base file");
    let format = arguments.format;
    ensure!(matches!(format, Format::Text | Format::Json | Format::Csv), "--stats and --events are text, json or csv");
    let faults = query.faults(profile)?;
    let tree = arguments.stats.map(|nesting| Statistics::new(&faults, nesting, true)).transpose()?;
    let (caveats, all) = (faults.caveats(), arguments.top(0));
    arguments.write(&caveats, |output, style| match (&tree, format) {
        (Some(tree), Format::Json) => statistics::write_json(profile, tree, &caveats, all, output),
        (Some(tree), Format::Csv) => statistics::write_csv(tree, all, output),
        (Some(tree), _) => statistics::write_text(tree, arguments.top(TABLE_ROWS), style, output),
        (None, Format::Json) => events::write_json(&faults, all, output),
        (None, Format::Csv) => events::write_csv(&faults, all, output),
        (None, _) => events::write_text(&faults, arguments.top(EVENT_ROWS), style, output),
    })
}

fn write_summaries(arguments: &Arguments, query: &Query, profiles: &[Profile]) -> Result<()> {
    let (mut summaries, mut caveats) = (Vec::new(), Caveats::default());
    for profile in profiles {
        let summary = Summary::new(&Scope::new(profile, &query.selection, &query.filters)?)?;
        caveats.add_profile(summary.caveats.clone());
        summaries.push(summary);
    }
    let top = arguments.top(SUMMARY_ROWS);
    arguments.write(&caveats, |output, style| {
        for (index, one) in summaries.iter().enumerate() {
            if arguments.format == Format::Json {
                json::write_summary(one, top, output)?;
            } else {
                output.write_all(if index == 0 { b"" } else { b"\n" })?;
                summary::write(one, top, style, output)?;
            }
        }
        Ok(())
    })
}
