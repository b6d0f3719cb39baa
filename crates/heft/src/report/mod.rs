//! `heft report`.

mod formats;

use std::fs::File;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use clap::{Args, ValueEnum};
use heft_model::{FaultKind, Profile, Unit};
use heft_query::{Born, Caveats, Grouping, Metric, Moment, Nesting, Query, Selection};
use heft_report::{Style, units};
use regex::Regex;

use crate::lookup::{LookupOptions, parse_directory};
use crate::options::{
    SelectionOptions, StackOptions, metric_parser, one_of, parse_born, parse_count, parse_moment, rows_to_show,
};
use crate::terminal::{self, progress};

const EXAMPLES: &str = "Examples:
  heft report run.heft                                      one screen
  heft report run.heft --metric live --at peak --by site    which of your lines held the peak
  heft report run.heft --metric pss --at peak --by toucher  whose faults filled RAM
  heft report run.heft --metric temporary --blocks          who churns
  heft report run.heft --metric live --base 10s             what grew after warm-up
  heft report run.heft --born 1m..2m                        what that minute left behind
  heft report run.heft --metric retained --by holder        which variables keep the heap, after a scan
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
    /// RAM (resident); the same with each page counted once (pss); the number of page faults; the time spent in them;
    /// after a scan, the blocks that nothing reaches (leaked), and the rest by their paths from the roots (retained)
    #[arg(long, value_parser = metric_parser())]
    metric: Option<Metric>,
    /// Count blocks, not bytes
    #[arg(long)]
    blocks: bool,
    /// What a row is [default: function]
    #[arg(long, value_parser = one_of(Grouping::ALL, Grouping::name))]
    by: Option<Grouping>,
    /// Tell sites apart by this many of their callers. It implies --by site
    #[arg(long, value_name = "N", value_parser = parse_count::<usize>, conflicts_with_all = ["stats", "events", "source"])]
    callers: Option<usize>,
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

    /// When to look, for live, mapped, resident, pss, leaked and retained [default: end]
    #[arg(long, value_name = "peak|end|TIME", value_parser = parse_moment, help_heading = "Selection")]
    at: Option<Moment>,
    /// Only blocks allocated in this range, such as 1m..2m, 1m.. or ..30s. With live, those still there at --at
    #[arg(long, value_name = "FROM..TO", value_parser = parse_born, help_heading = "Selection")]
    born: Option<Born>,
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

type Output = BufWriter<Box<dyn Write>>;

impl Arguments {
    /// Whether it asks for anything that only a table can show.
    fn has_table_option(&self) -> bool {
        let has_choice = self.metric.is_some() || self.by.is_some() || self.at.is_some() || self.base.is_some();
        has_choice
            || self.born.is_some()
            || self.callers.is_some()
            || !self.kind.is_empty()
            || self.blocks
            || self.invert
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
        let by = self.by.or(self.callers.map(|_| Grouping::Site));
        ensure!(self.callers.is_none() || by == Some(Grouping::Site), "--callers applies to --by site");
        ensure!(
            by != Some(Grouping::Site) || self.format != Format::Callgrind,
            "--format callgrind is by line, and not by site"
        );
        let by_toucher = self.by == Some(Grouping::Toucher);
        let usual_metric = match self.by {
            Some(Grouping::Toucher) => Metric::Pss,
            Some(Grouping::Holder | Grouping::Type) => Metric::Retained,
            _ => usual_metric,
        };
        let metric = self.metric.unwrap_or(if fault_option.is_some() { Metric::Faults } else { usual_metric });
        ensure!(
            !by_toucher || metric.is_of_pages(),
            "--by toucher applies to resident and pss, and not to {}",
            metric.name()
        );
        ensure!(!by_toucher || self.format != Format::Callgrind, "--format callgrind is by line, and not by toucher");
        match by {
            Some(Grouping::Holder) if metric != Metric::Retained => {
                bail!("--by holder applies to retained, and not to {}", metric.name())
            }
            Some(Grouping::Type) if !metric.is_of_scans() => {
                bail!("--by type applies to leaked and retained, and not to {}", metric.name())
            }
            Some(by @ (Grouping::Holder | Grouping::Type)) if self.format == Format::Callgrind => {
                bail!("--format callgrind is by line, and not by {}", by.name())
            }
            _ => {}
        }
        if let Some(option) = fault_option.filter(|_| !metric.is_of_faults()) {
            bail!("{option} applies to faults and fault-time, and not to {}", metric.name());
        }
        ensure!(!(self.blocks && metric.is_of_faults()), "--blocks applies to the heap; --metric faults counts faults");
        if self.at.is_some_and(|at| at != Moment::End) && !metric.is_level() {
            bail!(
                "--at applies to live, mapped, resident, pss, leaked and retained; for {}, choose a stretch of time with --from and --to",
                metric.name()
            );
        }
        if self.born.is_some() {
            let name = metric.name();
            ensure!(
                metric.is_of_blocks() && !metric.is_of_scans(),
                "--born applies to live, allocated and temporary, and not to {name}"
            );
            let has_timeline = matches!(self.format, Format::Trace | Format::Html);
            ensure!(!has_timeline, "trace and html show the whole heap over time, and take no --born");
        }
        let (at, born) = (self.at.unwrap_or_default(), self.born);
        let mut filters = self.stacks.filters();
        filters.shows_interpreter |= matches!(self.format, Format::Folded | Format::Callgrind);
        Ok(Query {
            metric,
            unit: if self.blocks { Unit::Count } else { metric.unit() },
            selection: Selection {
                at,
                born,
                base: self.base_time(),
                kinds: self.kind.clone(),
                ..self.selected.selection()
            },
            filters,
            grouping: if self.format == Format::Callgrind || self.source.is_some() {
                Grouping::Line
            } else {
                by.unwrap_or_default()
            },
            callers: self.callers.unwrap_or(0),
            charges_users_of_containers: by.is_none() && !metric.is_of_faults(),
            invert: self.invert,
            only_programs_faults: false,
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
        rows_to_show(self.top, default)
    }

    /// Called once there is something to write, so that a failed query leaves an earlier report alone.
    fn write(&self, caveats: &Caveats, write: impl FnOnce(&mut Output, Style) -> io::Result<()>) -> Result<()> {
        terminal::with_caveats(caveats, || self.write_answer(write))
    }

    fn write_answer(&self, write: impl FnOnce(&mut Output, Style) -> io::Result<()>) -> Result<()> {
        let Some(path) = self.output.as_ref().filter(|path| *path != "-") else {
            progress::write_to_stdout();
            let mut output: Output = BufWriter::new(Box::new(io::stdout().lock()));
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
            let mut output: Output = BufWriter::new(Box::new(file));
            write(&mut output, Style::default()).and_then(|()| output.flush())
        });
        written.with_context(|| format!("cannot write {}", path.display()))
    }
}

pub fn run(arguments: Arguments) -> Result<()> {
    // Wrong options are refused before any file is read.
    arguments.query(Metric::Live)?;
    let profiles = arguments.places.open_all(&arguments.files)?;
    let is_held = |metric: &Metric| profiles.iter().all(|profile| metric.is_held_by(&profile.run));
    let usual_metric = [Metric::Live, Metric::Allocated, Metric::Faults].into_iter().find(is_held);
    let is_for_heap = arguments.blocks || arguments.at.is_some() || arguments.born.is_some();
    let query = arguments.query(usual_metric.filter(|_| !is_for_heap).unwrap_or_default())?;
    formats::write(&arguments, &query, profiles)
}
