//! The options that the commands which read recordings have in common.

use std::io::{self, BufWriter, StdoutLock, Write};
use std::time::Duration;

use anyhow::{Context, Result};
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use heft_query::{Born, Caveats, Filters, Metric, Moment, Selection};
use heft_report::{Style, units};
use regex::Regex;

use crate::terminal::{self, progress};

/// Few enough that all the lists of a summary fit one screen.
pub const SUMMARY_ROWS: usize = 5;

#[derive(Args)]
#[command(next_help_heading = "Selection")]
pub struct SelectionOptions {
    /// Start here, such as at 1.5s or 10m
    #[arg(long, value_name = "TIME", value_parser = units::parse_time)]
    from: Option<Duration>,
    /// End here
    #[arg(long, value_name = "TIME", value_parser = units::parse_time)]
    to: Option<Duration>,
    /// Only these processes
    #[arg(long, value_name = "N", value_delimiter = ',')]
    pid: Vec<u32>,
    /// Only what these threads allocated or touched
    #[arg(long, value_name = "N", value_delimiter = ',')]
    tid: Vec<u32>,
}

impl SelectionOptions {
    pub fn selection(&self) -> Selection {
        Selection {
            from: self.from,
            to: self.to,
            pids: self.pid.clone(),
            tids: self.tid.clone(),
            ..Selection::default()
        }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Stacks")]
pub struct StackOptions {
    /// Keep only stacks with a matching function
    #[arg(long, value_name = "RE")]
    focus: Vec<Regex>,
    /// Drop stacks with a matching function
    #[arg(long, value_name = "RE")]
    ignore: Vec<Regex>,
    /// Cut matching functions and all that they call, charging their callers
    #[arg(long, value_name = "RE")]
    prune: Vec<Regex>,
    /// The same, for matching libraries
    #[arg(long, value_name = "RE")]
    prune_library: Vec<Regex>,
    /// Hide system libraries and the C++ and Rust runtimes, charging their callers
    #[arg(long)]
    hide_system: bool,
    /// Show the interpreter's own C frames among Python's, as exported files always do
    #[arg(long)]
    show_interpreter: bool,
    #[command(flatten)]
    blame: BlameOptions,
}

#[derive(Args)]
pub struct BlameOptions {
    /// Count matching functions, source files or libraries as your own code, so that they can be sites
    #[arg(long, value_name = "RE")]
    own: Vec<Regex>,
    /// Count them as someone else's, so that their callers are the sites
    #[arg(long, value_name = "RE")]
    not_own: Vec<Regex>,
}

impl BlameOptions {
    pub fn filters(&self) -> Filters {
        Filters { own: self.own.clone(), not_own: self.not_own.clone(), ..Filters::default() }
    }
}

impl StackOptions {
    pub fn filters(&self) -> Filters {
        let [focus, ignore, prune, prune_library] =
            [&self.focus, &self.ignore, &self.prune, &self.prune_library].map(Vec::clone);
        let (hide_system, shows_interpreter) = (self.hide_system, self.show_interpreter);
        Filters { focus, ignore, prune, prune_library, hide_system, shows_interpreter, ..self.blame.filters() }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct OutputOptions {
    /// Show this many sites in each list, or all for 0 [default: 5 in text, all in JSON]
    #[arg(long, value_name = "N", value_parser = parse_count::<usize>)]
    top: Option<usize>,
    /// What to write
    #[arg(long, default_value = "text")]
    format: Format,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    Text,
    Json,
}

type Output = BufWriter<StdoutLock<'static>>;

impl OutputOptions {
    /// A reader that leaves early is no error, since the exit status still has an answer to give.
    pub fn write<T>(
        &self,
        answer: &T,
        caveats: &Caveats,
        as_text: fn(&T, usize, Style, &mut Output) -> io::Result<()>,
        as_json: fn(&T, usize, &mut Output) -> io::Result<()>,
    ) -> Result<()> {
        let top = |default| rows_to_show(self.top, default);
        terminal::with_caveats(caveats, || {
            progress::write_to_stdout();
            let mut output = BufWriter::new(io::stdout().lock());
            let written = match self.format {
                Format::Text => as_text(answer, top(SUMMARY_ROWS), terminal::style_for(io::stdout()), &mut output),
                Format::Json => as_json(answer, top(0), &mut output),
            };
            match written.and_then(|()| output.flush()) {
                Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
                result => result.context("cannot write the answer"),
            }
        })
    }
}

/// For `--top` and for its default, 0 is all.
pub fn rows_to_show(top: Option<usize>, default: usize) -> usize {
    Some(top.unwrap_or(default)).filter(|&rows| rows > 0).unwrap_or(usize::MAX)
}

pub fn one_of<T: Copy + Send + Sync + 'static, const N: usize>(
    values: [T; N],
    name: fn(T) -> &'static str,
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(values.map(name))
        .try_map(move |text| values.into_iter().find(|&value| name(value) == text).ok_or("not a possible value"))
}

/// People try `peak` as a metric, and clap's own guess at what they meant is `leaked`.
pub fn metric_parser() -> impl TypedValueParser<Value = Metric> {
    let names = Metric::ALL.map(|metric| PossibleValue::new(metric.name()));
    PossibleValuesParser::new(names.into_iter().chain([PossibleValue::new("peak").hide(true)])).try_map(|text| {
        let metric = Metric::ALL.into_iter().find(|metric| metric.name() == text);
        metric.ok_or("the peak is a moment; give --metric live --at peak, or --metric resident --at peak")
    })
}

/// For an option that takes a count, so that `1,000` and `20k` work.
pub fn parse_count<T: TryFrom<u64>>(text: &str) -> Result<T, String> {
    // Rust's own parser, which these options have always had, takes a plus sign and numbers up to `u64::MAX`.
    let count = text.parse().or_else(|_| units::parse_count(text))?;
    T::try_from(count).map_err(|_| "it is too large".into())
}

pub fn parse_born(text: &str) -> Result<Born, String> {
    let range = text.split_once("..").filter(|_| text != "..");
    let (from, to) = range.ok_or("give a range of time, such as 1m..2m, 1m.. or ..30s")?;
    let time = |text: &str| (!text.is_empty()).then(|| units::parse_time(text)).transpose();
    match (time(from)?.unwrap_or_default(), time(to)?) {
        (from, Some(to)) if to <= from => Err("the range must end after it starts".into()),
        (from, to) => Ok(Born { from, to }),
    }
}

pub fn parse_moment(text: &str) -> Result<Moment, String> {
    match text {
        "peak" => Ok(Moment::Peak),
        "end" => Ok(Moment::End),
        _ if text.starts_with(char::is_alphabetic) => Err("expected peak, end, or a time such as 1.5s".into()),
        _ => units::parse_time(text).map(Moment::Time),
    }
}
