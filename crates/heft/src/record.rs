//! `heft record`.

use std::ffi::OsString;
use std::io::{Write, stderr};
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{Args, ValueEnum, value_parser};
use heft_profile::Ending;
use heft_profile::query::{Filters, Selection, Summary};
use heft_record::{Error, MAX_BUFFER, MIN_BUFFER, Options, Recording};
use heft_report::{names, units};

use crate::status_line::StatusLine;
use crate::{report, terminal};

const EXAMPLES: &str = "Examples:
  heft record -- ./server --port 8080
  heft record --sample --duration 10m -o server.heft -- ./server

The exit status is the command's, or 128 + N if signal N killed it. It is 125 if heft itself fails, 126 if the command \
cannot be run and 127 if it is not found.";

/// Record the heap of a command and of all that it starts
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Where to write the recording [default: COMMAND.PID.heft]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Record this source alone
    #[arg(long, value_name = "SOURCE")]
    only: Option<Source>,
    /// Record one block in about this many bytes [512K], and estimate the rest
    #[arg(long, value_name = "SIZE", num_args = 0..=1, require_equals = true, default_missing_value = "512K", value_parser = parse_period)]
    sample: Option<u64>,
    /// Choose the same samples on every run
    #[arg(long, value_name = "N", requires = "sample")]
    seed: Option<u64>,
    /// Finish the recording after this long; the command runs on
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    duration: Option<Duration>,
    /// The memory between the command and the recorder
    #[arg(long, value_name = "SIZE", default_value = "64M", value_parser = parse_buffer)]
    buffer: usize,
    /// Keep at most this many frames of a stack, the innermost
    #[arg(long, value_name = "N", default_value_t = 8192, value_parser = value_parser!(u32).range(..=1_000_000))]
    max_depth: u32,
    /// Also look here for separate debug files
    #[arg(long, value_name = "DIR")]
    debug_dir: Vec<PathBuf>,
    /// Print no status line and no summary; warnings still appear
    #[arg(short, long)]
    quiet: bool,
    /// The program to run, and its arguments
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Source {
    Heap,
}

fn parse_period(text: &str) -> Result<u64, String> {
    let bytes = units::parse_bytes(text)?;
    if (1..=1 << 40).contains(&bytes) { Ok(bytes) } else { Err("the period must be from 1 byte to 1T".into()) }
}

fn parse_duration(text: &str) -> Result<Duration, String> {
    Some(units::parse_time(text)?).filter(|time| !time.is_zero()).ok_or("the duration must be more than zero".into())
}

fn parse_buffer(text: &str) -> Result<usize, String> {
    let bytes = (units::parse_bytes(text)? as usize).next_multiple_of(MIN_BUFFER / 16);
    if (MIN_BUFFER..=MAX_BUFFER).contains(&bytes) { Ok(bytes) } else { Err("the buffer must be from 64K to 4G".into()) }
}

fn fail(error: &Error) -> u8 {
    terminal::say(&error.to_string());
    error.exit_status()
}

/// Returns the exit status.
pub fn run(arguments: Arguments) -> u8 {
    let (None | Some(Source::Heap)) = arguments.only;
    if let Some(size) =
        arguments.command[0].to_str().filter(|word| arguments.sample.is_some() && units::parse_bytes(word).is_ok())
    {
        terminal::say(&format!("the sampling period needs an equals sign: --sample={size}"));
        return crate::BAD_INPUT;
    }
    let options = Options {
        command: arguments.command,
        output: arguments.output,
        sample_period: arguments.sample,
        sample_seed: arguments.seed,
        duration: arguments.duration,
        buffer_bytes: arguments.buffer,
        max_depth: arguments.max_depth,
        debug_directories: arguments.debug_dir,
    };
    let mut recording = match Recording::start(options) {
        Ok(recording) => recording,
        Err(error) => return fail(&error),
    };
    let failure = recording.record(&mut StatusLine::new(!arguments.quiet)).err().as_ref().map(fail);
    if failure.is_none()
        && let Err(error) = summarise(recording.path(), arguments.quiet)
    {
        terminal::say(&format!("cannot summarise the recording: {error:#}"));
    }
    if recording.is_running() {
        terminal::say("the recording is over, and the command runs on unprofiled; waiting for it");
    }
    match (failure, recording.wait()) {
        (Some(status), _) => status,
        (None, Err(error)) => fail(&error),
        (None, Ok(Ending::Killed { signal })) => 128 + signal as u8,
        (None, Ok(Ending::Exited { status })) => status as u8,
        (None, Ok(Ending::Stopped)) => 0,
    }
}

/// On stderr, since stdout is the command's.
fn summarise(path: &Path, is_quiet: bool) -> anyhow::Result<()> {
    // A pipe or a device cannot be read back.
    if !path.is_file() {
        return Ok(());
    }
    let heft_import::Input::Recording(profile) = heft_import::open(path)? else {
        anyhow::bail!("the file was replaced")
    };
    if is_quiet {
        profile
            .run
            .warnings
            .iter()
            .for_each(|warning| terminal::say(&format!("warning: {}", names::printable(warning))));
        return Ok(());
    }
    let summary = Summary::new(&profile, &Selection::default(), &Filters::default())?;
    let mut text = b"\n".to_vec();
    heft_report::summary::write(&summary, report::SUMMARY_ROWS, terminal::style_for(stderr()), &mut text)?;
    text.push(b'\n');
    _ = stderr().write_all(&text);
    terminal::say_quality(&summary.quality);
    let path = if path.to_string_lossy().starts_with('-') { &Path::new(".").join(path) } else { path };
    let file = names::shell_word(&path.to_string_lossy()).into_owned();
    let size = units::bytes(path.metadata()?.len() as i64);
    let next = if summary.processes == 0 {
        String::new()
    } else {
        format!(". Next:\n  heft report {file} --metric live --at peak")
    };
    terminal::say(&format!("wrote {file} ({size}){next}"));
    Ok(())
}
