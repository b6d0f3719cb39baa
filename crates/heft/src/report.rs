//! `heft report`.

use std::fs::File;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use heft_import::Lookup;
use heft_profile::query::browse::IndexedProfile;
use heft_profile::query::{Grouping, Metric, Moment, Nesting, Quality, Selection, Statistics, Summary, Unit};
use heft_profile::{FaultKind, Profile, Query};
use heft_report::drawing::Drawing;
use heft_report::source::{self, Excerpt};
use heft_report::{
    Style, callgrind, csv, events, flamegraph, folded, graphviz, html, json, pprof, statistics, summary, text, trace,
    units,
};
use regex::Regex;

use crate::lookup::{LookupOptions, parse_directory};
use crate::options::{SelectionOptions, StackOptions};
use crate::terminal::{self, progress};

pub const SUMMARY_ROWS: usize = 5;
const TABLE_ROWS: usize = 20;
const STACK_ROWS: usize = 5;
const SOURCE_FUNCTIONS: usize = 10;
const EVENT_ROWS: usize = 100;
const GRAPH_NODES: usize = 40;

const EXAMPLES: &str = "Examples:
  heft report run.heft                                      one screen
  heft report run.heft --metric live --at peak --by line    who held the peak
  heft report run.heft --metric temporary --blocks          who churns
  heft report run.heft --metric live --base 10s             what grew after warm-up
  heft report new.heft --metric live --at peak --base old.heft
  heft report run.heft --metric fault-time --by file        which files the program waited for
  heft report run.heft --source parse --at peak             the source of parse*, line by line
  heft report run.heft --stats                              faults by kind, process and thread
  heft report run.heft --format html -o run.html            one page, for a bug report
  heft report jeprof.1.0.f.heap --format pprof -o heap.pb.gz

TIME counts from the start of the recording: 200ms, 1.5s, 10m.";

/// Say where a recording's memory went: a summary, or with --metric one table
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Recordings, folded stacks, or files of jemalloc, gperftools, pprof, heaptrack or SmartPerf. A numbered series
    /// of dumps is one timeline; others add up
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Blocks not yet freed; all blocks; blocks freed within 1 ms; the program's own anonymous mappings; bytes in
    /// RAM (resident); the number of page faults; the time spent in them
    #[arg(long, value_parser = one_of(Metric::ALL, Metric::name))]
    metric: Option<Metric>,
    /// Count blocks, not bytes
    #[arg(long)]
    blocks: bool,
    /// What a row is [default: function]
    #[arg(long, value_parser = one_of(Grouping::ALL, Grouping::name))]
    by: Option<Grouping>,
    /// Subtract another recording, or this one as it stood at a time
    #[arg(long, value_name = "FILE|TIME")]
    base: Option<PathBuf>,
    /// Print the count and durations of faults as a tree, by kind or by process and thread first
    #[arg(long, num_args = 0..=1, default_missing_value = "kind", value_parser = one_of([Nesting::Kind, Nesting::Thread], Nesting::name), conflicts_with_all = ["by", "events"])]
    stats: Option<Nesting>,
    /// List faults, the earliest first
    #[arg(long, conflicts_with = "by")]
    events: bool,
    /// Show the source of matching functions, with each line's figures
    #[arg(long, value_name = "RE", conflicts_with_all = ["by", "stats", "events", "invert"])]
    source: Option<Regex>,

    /// When to look, for live, mapped and resident [default: end]
    #[arg(long, value_name = "peak|end|TIME", value_parser = parse_moment, help_heading = "Selection")]
    at: Option<Moment>,
    /// Only faults of these kinds
    #[arg(long, value_delimiter = ',', value_parser = one_of(FaultKind::ALL, FaultKind::name), help_heading = "Selection")]
    kind: Vec<FaultKind>,

    #[command(flatten)]
    selected: SelectionOptions,
    #[command(flatten)]
    stacks: StackOptions,
    /// Write stacks from the innermost frame outwards
    #[arg(long, help_heading = "Stacks")]
    invert: bool,

    #[command(flatten)]
    places: LookupOptions,
    /// Look here first for source files
    #[arg(long, value_name = "DIR", value_parser = parse_directory, help_heading = "Names", requires = "source")]
    source_dir: Vec<PathBuf>,

    /// Show this many rows, or all for 0 [default: 20 in text, 100 events, 40 in a graph, otherwise all]
    #[arg(long, value_name = "N", help_heading = "Output")]
    top: Option<usize>,
    /// What to write
    #[arg(long, default_value = "text", help_heading = "Output")]
    format: Format,
    /// Write here and not to stdout
    #[arg(short, long, value_name = "FILE", help_heading = "Output")]
    output: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    Text,
    Json,
    Csv,
    Folded,
    Flamegraph,
    Callgrind,
    Dot,
    Svg,
    Pdf,
    Png,
    Pprof,
    Trace,
    Html,
}

pub fn one_of<T: Copy + Send + Sync + 'static, const N: usize>(
    values: [T; N],
    name: fn(T) -> &'static str,
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(values.map(name))
        .try_map(move |text| values.into_iter().find(|&value| name(value) == text).ok_or("not a possible value"))
}

pub fn parse_moment(text: &str) -> Result<Moment, &'static str> {
    match text {
        "peak" => Ok(Moment::Peak),
        "end" => Ok(Moment::End),
        _ => units::parse_time(text).map(Moment::Time).map_err(|_| "expected peak, end, or a time such as 1.5s"),
    }
}

impl Arguments {
    /// Whether it asks for anything that only a table can show.
    fn has_table_option(&self) -> bool {
        let has_choice = self.metric.is_some() || self.by.is_some() || self.at.is_some() || self.base.is_some();
        has_choice || !self.kind.is_empty() || self.blocks || self.invert
    }

    /// `--base` is a time unless a file has that name.
    fn base_time(&self) -> Option<Duration> {
        units::parse_time(self.base.as_ref().filter(|base| !base.exists())?.to_str()?).ok()
    }

    fn query(&self, usual_metric: Metric) -> Result<Query> {
        let fault_option = match self.by.filter(|by| by.needs_faults()) {
            Some(by) => Some(format!("--by {}", by.name())),
            None => [("--stats", self.stats.is_some()), ("--events", self.events), ("--kind", !self.kind.is_empty())]
                .into_iter()
                .find_map(|(name, is_given)| is_given.then(|| name.into())),
        };
        let metric = self.metric.unwrap_or(if fault_option.is_some() { Metric::Faults } else { usual_metric });
        if let Some(option) = fault_option.filter(|_| !metric.is_of_faults()) {
            bail!("{option} applies to faults and fault-time, and not to {}", metric.name());
        }
        ensure!(!(self.blocks && metric.is_of_faults()), "--blocks applies to the heap; --metric faults counts faults");
        if self.at.is_some_and(|at| at != Moment::End) && !metric.is_level() {
            bail!(
                "--at applies to live, mapped and resident; for {}, choose a stretch of time with --from and --to",
                metric.name()
            );
        }
        let at = self.at.unwrap_or_default();
        Ok(Query {
            metric,
            unit: if self.blocks { Unit::Count } else { metric.unit() },
            selection: Selection { at, base: self.base_time(), kinds: self.kind.clone(), ..self.selected.selection() },
            filters: self.stacks.filters(),
            grouping: if self.format == Format::Callgrind || self.source.is_some() {
                Grouping::Line
            } else {
                self.by.unwrap_or_default()
            },
            invert: self.invert,
        })
    }

    /// What to subtract, unless `--base` is a time.
    fn bases(&self) -> Result<Vec<Profile>> {
        self.places.open_all(if self.base_time().is_none() { self.base.as_slice() } else { &[] })
    }

    fn keep_off_terminal(&self, what: &str) -> Result<()> {
        ensure!(self.output.is_some() || !io::stdout().is_terminal(), "{what} is not for the terminal; add -o FILE");
        Ok(())
    }

    fn top(&self, default: usize) -> usize {
        Some(self.top.unwrap_or(default)).filter(|&top| top > 0).unwrap_or(usize::MAX)
    }

    /// Called once there is something to write, so that a failed query leaves an earlier report alone.
    fn write(&self, write: impl FnOnce(&mut BufWriter<Box<dyn Write>>, Style) -> io::Result<()>) -> Result<()> {
        let Some(path) = self.output.as_ref().filter(|path| *path != "-") else {
            progress::write_to_stdout();
            let mut output: BufWriter<Box<dyn Write>> = BufWriter::new(Box::new(io::stdout().lock()));
            let written = write(&mut output, terminal::style_for(io::stdout())).and_then(|()| output.flush());
            return written.context("cannot write the report");
        };
        let identity =
            |path: &PathBuf| path.metadata().ok().filter(|file| file.is_file()).map(|file| (file.dev(), file.ino()));
        let is_input = self
            .files
            .iter()
            .chain(&self.base)
            .any(|input| identity(input).is_some() && identity(input) == identity(path));
        ensure!(!is_input, "{} is being read, and the report would overwrite it", path.display());
        let written = File::create(path).and_then(|file| {
            if path.is_file() {
                progress::step(&format!("writing {}", path.display()))
            } else {
                progress::end()
            }
            let mut output: BufWriter<Box<dyn Write>> = BufWriter::new(Box::new(file));
            write(&mut output, Style::default()).and_then(|()| output.flush())
        });
        written.with_context(|| format!("cannot write {}", path.display()))
    }
}

pub fn run(arguments: Arguments) -> Result<()> {
    // Wrong options are refused before any file is read.
    arguments.query(Metric::Live)?;
    let profiles = arguments.places.open_all(&arguments.files)?;
    let is_held = |metric: &Metric| profiles.iter().all(|profile| profile.run.holds(*metric));
    let usual_metric = [Metric::Live, Metric::Allocated, Metric::Faults].into_iter().find(is_held);
    let is_for_heap = arguments.blocks || arguments.at.is_some();
    let query = arguments.query(usual_metric.filter(|_| !is_for_heap).unwrap_or_default())?;
    if let Some(pattern) = &arguments.source {
        return write_source(&arguments, &query, &profiles, pattern);
    }
    match arguments.format {
        _ if arguments.stats.is_some() || arguments.events => write_faults(&arguments, &query, &profiles),
        Format::Pprof => write_pprof(&arguments, &query, &profiles),
        Format::Trace | Format::Html => write_whole_run(&arguments, &query, profiles),
        Format::Text | Format::Json if !arguments.has_table_option() => write_summaries(&arguments, &query, &profiles),
        _ => write_table(&arguments, &query, &profiles),
    }
}

fn say_if_estimated(quality: &Quality) {
    if let Some(period) = quality.sample_period {
        terminal::say(&format!("note: these are estimates, sampled every {}", units::bytes(period as i64)));
    }
}

fn write_pprof(arguments: &Arguments, query: &Query, profiles: &[Profile]) -> Result<()> {
    ensure!(arguments.by.is_none() && !query.invert, "pprof holds whole stacks, so it takes no --by or --invert");
    arguments.keep_off_terminal("a pprof profile")?;
    let samples = query.samples(&Vec::from_iter(profiles), &Vec::from_iter(&arguments.bases()?))?;
    arguments.write(|output, _| pprof::write(&samples, query.metric, query.unit, output))?;
    say_if_estimated(&samples.quality);
    terminal::say_quality(&samples.quality);
    Ok(())
}

/// The formats that have a timeline.
fn write_whole_run(arguments: &Arguments, query: &Query, profiles: Vec<Profile>) -> Result<()> {
    let (Ok([profile]), None) = (<[Profile; 1]>::try_from(profiles), &arguments.base) else {
        bail!("trace and html show one recording or one series of dumps, and take no --base");
    };
    let indexed = IndexedProfile::new(profile);
    let quality = if arguments.format == Format::Html {
        let overview = query.overview(&indexed, arguments.has_table_option())?;
        arguments.write(|output, _| html::write(&overview, arguments.top(SUMMARY_ROWS), output))?;
        overview.quality
    } else {
        let events = query.trace(&indexed)?;
        let has_counters = events.processes.values().any(|(_, tracks)| !tracks.is_empty());
        ensure!(has_counters || events.faults.is_some(), "a trace shows change over time, and this file holds none");
        arguments.write(|output, _| trace::write(&events, output))?;
        say_if_estimated(&events.quality);
        events.quality
    };
    terminal::say_quality(&quality);
    Ok(())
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
    arguments.write(|output, style| match arguments.format {
        Format::Text => text::write(&table, arguments.top(text_rows), style, output),
        Format::Json => json::write_table(&table, arguments.top(0), output),
        Format::Csv => csv::write(&table, arguments.top(0), output),
        Format::Folded => folded::write(&table, arguments.top(0), output),
        Format::Callgrind => callgrind::write(&table, output),
        Format::Flamegraph => flamegraph::write(&table, output),
        _ => output.write_all(&picture),
    })?;
    if matches!(arguments.format, Format::Csv | Format::Folded | Format::Callgrind) {
        say_if_estimated(&table.quality);
    }
    if query.invert
        && query.grouping != Grouping::Stack
        && !matches!(arguments.format, Format::Folded | Format::Flamegraph)
    {
        terminal::say("note: --invert changes only whole stacks; add --by stack");
    }
    terminal::say_quality(&table.quality);
    Ok(())
}

fn write_source(arguments: &Arguments, query: &Query, profiles: &[Profile], pattern: &Regex) -> Result<()> {
    ensure!(matches!(arguments.format, Format::Text | Format::Json), "--source is text or json");
    let (bases, is_json) = (arguments.bases()?, arguments.format == Format::Json);
    let mut table = query.run(&Vec::from_iter(profiles), &Vec::from_iter(&bases))?;
    let listings = table.listings(pattern);
    ensure!(!listings.is_empty(), "no function that matches `{pattern}` has a share in `{}`", query.metric.name());
    if profiles.len() + bases.len() > 1 {
        table.quality.warnings.push("lines are matched by number, so these runs must be of the same source".into());
    }
    let lookup = Lookup { source_directories: arguments.source_dir.clone(), ..arguments.places.lookup()? };
    let recorded = profiles.iter().map(|profile| profile.run.started).min().unwrap_or_default();
    let shown = listings.iter().take(arguments.top(if is_json { 0 } else { SOURCE_FUNCTIONS }));
    let excerpts: Vec<_> = shown.map(|listing| Excerpt::of(listing, |file| lookup.sources(file), recorded)).collect();
    arguments.write(|output, style| match is_json {
        true => json::write_source(&table, &excerpts, output),
        false => source::write_text(&table, &excerpts, listings.len() - excerpts.len(), style, output),
    })?;
    terminal::say_quality(&table.quality);
    Ok(())
}

fn write_faults(arguments: &Arguments, query: &Query, profiles: &[Profile]) -> Result<()> {
    let [profile] = profiles else { bail!("--stats and --events read one recording at a time") };
    ensure!(arguments.base.is_none() || query.selection.base.is_some(), "--stats and --events take no --base file");
    let format = arguments.format;
    ensure!(matches!(format, Format::Text | Format::Json | Format::Csv), "--stats and --events are text, json or csv");
    let faults = query.faults(profile)?;
    let tree = arguments.stats.map(|nesting| Statistics::new(&faults, nesting, true)).transpose()?;
    let (quality, all) = (faults.quality(), arguments.top(0));
    arguments.write(|output, style| match (&tree, format) {
        (Some(tree), Format::Json) => statistics::write_json(profile, tree, &quality, all, output),
        (Some(tree), Format::Csv) => statistics::write_csv(tree, all, output),
        (Some(tree), _) => statistics::write_text(tree, arguments.top(TABLE_ROWS), style, output),
        (None, Format::Json) => events::write_json(&faults, all, output),
        (None, Format::Csv) => events::write_csv(&faults, all, output),
        (None, _) => events::write_text(&faults, arguments.top(EVENT_ROWS), style, output),
    })?;
    terminal::say_quality(&quality);
    Ok(())
}

fn write_summaries(arguments: &Arguments, query: &Query, profiles: &[Profile]) -> Result<()> {
    let summaries = profiles.iter().map(|profile| Summary::new(profile, &query.selection, &query.filters));
    let summaries = summaries.collect::<Result<Vec<_>, _>>()?;
    let top = arguments.top(SUMMARY_ROWS);
    arguments.write(|output, style| {
        summaries.iter().enumerate().try_for_each(|(index, one)| match arguments.format {
            Format::Json => json::write_summary(one, top, output),
            _ => output.write_all(&b"\n"[..index.min(1)]).and_then(|()| summary::write(one, top, style, output)),
        })
    })?;
    summaries.iter().for_each(|summary| terminal::say_quality(&summary.quality));
    Ok(())
}
