//! `heft top`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use clap::{ArgGroup, Args};
use heft_query::{Query, evaluate};
use heft_record::Caller;
use heft_top::{Recording, Source, Terminal};

use crate::lookup::LookupOptions;
use crate::record::{parse_max_size, parse_period};
use crate::terminal::progress;

/// The limit of a recording that is not kept, which may run for days.
const TEMPORARY_BYTES: u64 = 256 << 20;

const EXAMPLES: &str = "Examples:
  heft top -- ./server --port 8080
  heft top -p 1234 --sample          a busy process, which runs on afterwards
  heft top -p 1234 -o server.heft    keep the recording
  heft top run.heft                  a recording, finished or still being made

? lists the keys. q quits, and interrupts a command as Ctrl-C does.";

/// Watch the sites that hold and allocate the most, live in the terminal
#[derive(Args)]
#[command(after_help = EXAMPLES, override_usage = "heft top [OPTIONS] <FILE... | -p <PID> | -- <COMMAND>...>")]
#[command(group(ArgGroup::new("subject").required(true).args(["files", "pid", "command"])))]
pub struct Arguments {
    /// A recording, another profiler's file, or a numbered series of dumps
    #[arg(value_name = "FILE", conflicts_with_all = ["output", "sample", "max_size"])]
    files: Vec<PathBuf>,
    /// Attach to these running processes
    #[arg(short, long, value_name = "PID", value_delimiter = ',')]
    pid: Vec<u32>,
    /// Also attach to the processes that already run under those, such as a server's workers
    #[arg(long, conflicts_with_all = ["files", "command"])]
    children: bool,
    /// Attach under a seccomp filter without checking it. One that forbids heft's system calls may kill the process
    #[arg(long, conflicts_with_all = ["files", "command"])]
    ignore_seccomp: bool,
    /// Record one block in about this many bytes [512K], and estimate the rest
    #[arg(long, value_name = "SIZE", num_args = 0..=1, require_equals = true, default_missing_value = "512K", value_parser = parse_period)]
    sample: Option<u64>,
    /// Also record the small objects that Python serves from its own arenas
    #[arg(long, conflicts_with_all = ["files", "pid"])]
    python_objects: bool,
    /// Keep the recording here, with page faults and snapshots of what is resident as well
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Keep the recording within this size [default: 256M, or no limit with -o]
    #[arg(long, value_name = "SIZE", value_parser = parse_max_size)]
    max_size: Option<u64>,
    /// The program to run, and its arguments
    #[arg(last = true)]
    command: Vec<OsString>,
    #[command(flatten)]
    places: LookupOptions,
}

impl Arguments {
    fn recording(&self, path: &Path) -> Recording {
        let is_temporary = self.output.is_none();
        let max_size = self.max_size.or(is_temporary.then_some(TEMPORARY_BYTES));
        let options = [
            Some("--quiet".into()),
            is_temporary.then(|| "--only=heap".into()),
            max_size.map(|bytes| format!("--max-size={bytes}")),
            self.sample.map(|bytes| format!("--sample={bytes}")),
            self.python_objects.then(|| "--python-objects".into()),
            self.children.then(|| "--children".into()),
            self.ignore_seccomp.then(|| "--ignore-seccomp".into()),
        ];
        let pids = self.pid.iter().map(|pid| format!("--pid={pid}"));
        let mut arguments = vec!["record".into(), OsString::from_iter(["--output=".as_ref(), path.as_os_str()])];
        arguments.extend(options.into_iter().flatten().chain(pids).map(OsString::from));
        arguments.extend(["--".into()].into_iter().chain(self.command.iter().cloned()));
        Recording { arguments, has_command: self.pid.is_empty(), user: Caller::of_sudo().map(|caller| caller.uid) }
    }
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let (terminal, lookup, since) = (Terminal::find()?, arguments.places.lookup()?, SystemTime::now());
    if let Some(path) = arguments.files.first().cloned() {
        let is_missing_command = !path.exists() && path.extension().is_none();
        let hint = if is_missing_command { "; a command goes after --" } else { "" };
        let profile = arguments.places.open(&arguments.files).map_err(|error| anyhow::anyhow!("{error:#}{hint}"))?;
        // A file that holds no heap gets its error without a screen.
        evaluate(&profile, &Query::default())?;
        progress::end();
        return Ok(heft_top::run(terminal, Source { path, profile: Some(profile), since, lookup }, None)?.into());
    }
    // The folder is removed when this function returns.
    let folder;
    let path = match arguments.output.clone() {
        Some(path) => path,
        None => {
            let made = tempfile::Builder::new().prefix("heft-top.").tempdir();
            folder = made.context("cannot make a folder for the recording; set TMPDIR, or give -o")?;
            folder.path().join("top.heft")
        }
    };
    ensure!(path.is_file() || !path.exists(), "heft top reads the recording back, so -o must be a regular file");
    let recording = arguments.recording(&path);
    Ok(heft_top::run(terminal, Source { path, profile: None, since, lookup }, Some(recording))?.into())
}
