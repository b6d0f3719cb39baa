//! `heft record`.

use std::ffi::OsString;
use std::io::{Write, stderr};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use clap::{ArgGroup, Args, ValueEnum};
use heft_analysis::Summary;
use heft_model::{Ending, FaultSource};
use heft_query::{Cause, Caveats, Filters, Metric, Scope, Selection, Weight};
use heft_record::{
    Error, FaultOptions, Hook, MAX_BUFFER, MAX_STACK_SAMPLE, MIN_BUFFER, Observer, Options, Patching, Progress, Python,
    Recording, Scanning, Subject,
};
use heft_report::{names, units};
use rustix::process::{Resource, getrlimit};

use crate::inherited::Inherited;
use crate::lookup::{LookupOptions, parse_directory};
use crate::options::{SUMMARY_ROWS, one_of, parse_count};
use crate::out_of_memory::{self, Consequence};
use crate::status_line::StatusLine;
use crate::{allocator, publish, symbolize, terminal, ui};

/// The exit status when heft itself fails, as for `env` and `timeout`.
pub const OWN_FAILURE: u8 = 125;
/// How often heft looks at what the command has let go, once the recording is over.
const LOOK_INTERVAL: Duration = Duration::from_millis(200);

const EXAMPLES: &str = "Examples:
  heft record -- ./server --port 8080
  heft record --sample --duration 10m -o server.heft -- ./server
  heft record --scan -- ./tests
  heft record -p 1234 --children --duration 30s
  sudo heft record --all --duration 10s

The exit status is the command's, or 128 + N if signal N killed it. It is 125 if heft itself fails, 126 if the command \
cannot be run and 127 if it is not found.";

/// Record the heap and the page faults of a command and all that it starts, or of running processes
#[derive(Args)]
#[command(after_help = EXAMPLES, group(ArgGroup::new("subject").required(true).args(["command", "pid", "cgroup", "all"])))]
pub struct Arguments {
    /// Where to write the recording. An existing file is replaced only once the command has started [default: COMMAND.PID.heft]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Attach to these running processes, and follow the threads and processes that they go on to start
    #[arg(short, long, value_name = "PID", value_delimiter = ',')]
    pid: Vec<u32>,
    /// Also attach to the processes that already run under those, such as a server's workers
    #[arg(long, requires = "pid", conflicts_with_all = ["command", "cgroup", "all"])]
    children: bool,
    /// Attach under a seccomp filter without checking it. One that forbids heft's system calls may kill the process
    #[arg(long, requires = "pid")]
    ignore_seccomp: bool,
    /// Trace a cgroup, such as a container's or a service's
    #[arg(long, value_name = "PATH")]
    cgroup: Option<PathBuf>,
    /// Trace the whole machine
    #[arg(long)]
    all: bool,
    /// Record this source and RSS alone, with no snapshots of what is resident
    #[arg(long, value_name = "SOURCE")]
    only: Option<Source>,
    /// Record one block in about this many bytes [512K], and estimate the rest
    #[arg(long, value_name = "SIZE", num_args = 0..=1, require_equals = true, default_missing_value = "512K", value_parser = parse_period)]
    sample: Option<u64>,
    /// Choose the same samples on every run of a single-threaded program
    #[arg(long, value_name = "N", requires = "sample")]
    seed: Option<u64>,
    /// Leave the program's code as it is, and so miss the blocks of an allocator that is linked into it
    #[arg(long)]
    no_patch: bool,
    /// Record the pieces of the program's own pool, as in 'pool_get(arena, size)'. Each argument is size, count, block, arena or _
    #[arg(long, value_name = "NAME(ARGUMENTS)", conflicts_with_all = ["no_patch", "sample", "pid", "cgroup", "all"])]
    hook: Vec<Hook>,
    /// A plugin, or a program that the command starts, which has functions that --hook names
    #[arg(long, value_name = "FILE", requires = "hook")]
    hook_in: Vec<PathBuf>,
    /// Also record the small objects that Python serves from its own arenas
    #[arg(long, conflicts_with_all = ["no_python", "pid", "cgroup", "all"])]
    python_objects: bool,
    /// Leave Python's frames out of the stacks
    #[arg(long)]
    no_python: bool,
    /// Read each process's memory as it exits, or as the recording ends, to learn what is leaked and who holds the rest
    #[arg(long)]
    scan: bool,
    /// The same at these times, such as 1m,10m. `heft scan` asks for one at any time
    #[arg(long, value_name = "TIME", value_delimiter = ',', value_parser = parse_duration)]
    scan_at: Vec<Duration>,
    /// Finish the recording after this long; the command runs on unprofiled, and heft waits for it
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    duration: Option<Duration>,
    /// Keep the file within this size. Old detail goes, while totals and the stacks of live blocks stay right
    #[arg(long, value_name = "SIZE", value_parser = parse_max_size)]
    max_size: Option<u64>,
    /// The memory between each source and the recorder, from 64K to 4G [default: 64M for the heap, 8M to 32M for eBPF]
    #[arg(long, value_name = "SIZE", value_parser = parse_buffer)]
    buffer: Option<usize>,
    /// Trace faults this way or not at all [default: eBPF with privilege, otherwise perf events]
    #[arg(long, value_name = "SOURCE", value_parser = one_of([FaultSource::Ebpf, FaultSource::Perf], FaultSource::name))]
    fault_source: Option<FaultSource>,
    /// How much of the stack perf events copy for a fault, up to 64K. More reaches further, and loses more in a burst
    #[arg(long, value_name = "SIZE", default_value = "16K", value_parser = parse_stack_sample)]
    stack_sample: u32,
    /// Keep at most this many machine frames of a stack, the innermost; 0 for no stacks
    #[arg(long, value_name = "N", default_value_t = 8192, value_parser = parse_depth)]
    max_depth: u32,
    /// Also look here for debug files, and for binaries that were not stripped
    #[arg(long, value_name = "DIR", value_parser = parse_directory)]
    debug_dir: Vec<PathBuf>,
    /// Also look under here for usr/lib/debug, and for binaries that were not stripped
    #[arg(long, value_name = "DIR", value_parser = parse_directory)]
    sysroot: Vec<PathBuf>,
    /// Afterwards, serve the recording in the web app until Ctrl-C
    #[arg(long)]
    open: bool,
    /// Print no status line and no summary; warnings still appear
    #[arg(short, long)]
    quiet: bool,
    /// The program to run, and its arguments
    #[arg(trailing_var_arg = true)]
    command: Vec<OsString>,
    #[command(flatten)]
    publishing: publish::Arguments,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Source {
    Heap,
    Faults,
}

pub fn parse_period(text: &str) -> Result<u64, String> {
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

pub fn parse_max_size(text: &str) -> Result<u64, String> {
    Some(units::parse_bytes(text)?).filter(|&bytes| bytes >= 64 << 10).ok_or("the size must be at least 64K".into())
}

fn parse_depth(text: &str) -> Result<u32, String> {
    let depth = Some(parse_count::<u32>(text)?).filter(|&depth| depth <= 1_000_000);
    depth.ok_or("the depth must be at most 1,000,000".into())
}

fn parse_stack_sample(text: &str) -> Result<u32, String> {
    let bytes = Some(units::parse_bytes(text)?).filter(|bytes| (256..=64 << 10).contains(bytes));
    bytes.map(|bytes| (bytes as u32).min(MAX_STACK_SAMPLE) / 8 * 8).ok_or("it must be from 256 bytes to 64K".into())
}

impl Arguments {
    fn patching(&self) -> Result<Patching, String> {
        let mut patching = Patching::default();
        (patching.is_on, patching.hooks) = (!self.no_patch, self.hook.clone());
        patching.python = match self.only {
            Some(Source::Faults) if self.python_objects => {
                return Err("--python-objects is for the heap, which --only faults leaves out".into());
            }
            _ if self.python_objects => Python::Objects,
            _ if self.no_python => Python::Off,
            _ => Python::Frames,
        };
        if let (Some(program), [_, ..]) = (self.command.first(), &self.hook[..]) {
            if self.only == Some(Source::Faults) {
                return Err("--hook is for the heap, which --only faults leaves out".into());
            }
            let lookup = LookupOptions::of_directories(self.sysroot.clone(), self.debug_dir.clone()).lookup();
            patching.check_hooks(program.as_ref(), &self.hook_in, &lookup.map_err(|it| it.to_string())?)?;
        }
        Ok(patching)
    }

    fn into_options(self) -> Result<Options, String> {
        let first_word = self.command.first().and_then(|word| word.to_str());
        if let Some(size) = first_word.filter(|word| self.sample.is_some() && units::parse_bytes(word).is_ok()) {
            return Err(format!("the sampling period needs an equals sign: --sample={size}"));
        }
        let (has_command, records_faults) = (!self.command.is_empty(), self.only != Some(Source::Heap));
        let (has_heap, needs_heap) = (has_command || !self.pid.is_empty(), !records_faults || self.sample.is_some());
        let records_heap = has_heap && self.only != Some(Source::Faults);
        if needs_heap && !has_heap {
            return Err("--all and --cgroup record only faults; for the heap, give -p PID or a command".into());
        } else if self.sample.is_some() && !records_heap {
            return Err("--sample is for the heap, which --only faults leaves out".into());
        } else if self.fault_source.is_some() && !records_faults {
            return Err("--fault-source is for faults, which --only heap leaves out".into());
        }
        Ok(Options {
            subject: match self.cgroup {
                Some(path) => Subject::Cgroup(path),
                None if self.all => Subject::All,
                None if has_command => Subject::Command(self.command),
                None => Subject::Processes(self.pid),
            },
            records_heap,
            needs_heap,
            ignores_seccomp: self.ignore_seccomp,
            faults: records_faults
                .then_some(FaultOptions { source: self.fault_source, stack_bytes: self.stack_sample }),
            output: self.output,
            sample_period: self.sample,
            sample_seed: self.seed,
            duration: self.duration,
            buffer_bytes: self.buffer,
            max_depth: self.max_depth,
            max_file_bytes: self.max_size,
            lookup: LookupOptions::of_directories(self.sysroot, self.debug_dir)
                .lookup()
                .map_err(|it| it.to_string())?,
        })
    }
}

/// Shows the recording's progress, and meanwhile lets go of whatever the command does.
struct CommandObserver<'a> {
    status_line: StatusLine,
    inherited: &'a mut Inherited,
}

impl Observer for CommandObserver<'_> {
    fn progress(&mut self, progress: Progress) {
        self.status_line.progress(progress);
        self.inherited.follow_command();
    }

    fn outlived_by(&mut self, processes: usize) {
        self.status_line.outlived_by(processes);
        self.inherited.let_go();
    }

    fn suspending(&mut self) {
        self.status_line.suspending();
    }
}

/// The limits that may be the cause of a system call's failure, as options of `ulimit` with their values.
fn limits_behind(error: &Error) -> Vec<(char, u64)> {
    let (Error::System { cause, .. } | Error::Output { cause, .. } | Error::CannotRun { cause, .. }) = error else {
        return Vec::new();
    };
    let limit = |option, resource| getrlimit(resource).current.map(|limit| (option, limit));
    let of_memory: Vec<_> = out_of_memory::limits().collect();
    match cause.raw_os_error() {
        Some(libc::EMFILE) => limit('n', Resource::Nofile).into_iter().collect(),
        // A thread that cannot get its stack fails like one too many.
        Some(libc::EAGAIN) if of_memory.is_empty() => limit('u', Resource::Nproc).into_iter().collect(),
        Some(libc::EAGAIN | libc::ENOMEM) => of_memory,
        _ => Vec::new(),
    }
}

fn fail(error: &Error) -> u8 {
    let limits = limits_behind(error).into_iter();
    let cures: String = limits.map(|(option, value)| format!("; raise `ulimit -{option}`, which is {value}")).collect();
    terminal::say(&format!("{error}{cures}"));
    error.exit_status()
}

/// The command's status, as a shell would report it.
pub fn exit_status(ending: Result<Ending, Error>) -> u8 {
    match ending {
        Err(error) => fail(&error),
        Ok(Ending::Killed { signal }) => 128 + signal as u8,
        Ok(Ending::Exited { status }) => status as u8,
        Ok(Ending::Stopped) => 0,
    }
}

/// Waits for a command that has outlasted its recording.
fn wait_unprofiled(recording: Recording, inherited: &mut Inherited) -> Result<Ending, Error> {
    terminal::say("the recording is over, and the command runs on unprofiled; waiting for it");
    let (waiting, has_waited) = mpsc::channel::<()>();
    let follow = move || {
        while has_waited.recv_timeout(LOOK_INTERVAL) == Err(RecvTimeoutError::Timeout) {
            inherited.follow_command();
        }
        inherited.take_back();
    };
    thread::scope(|scope| {
        _ = thread::Builder::new().spawn_scoped(scope, follow);
        let ending = recording.wait();
        drop(waiting);
        ending
    })
}

/// Returns the exit status.
pub fn run(arguments: Arguments) -> u8 {
    let (is_quiet, opens, children) = (arguments.quiet, arguments.open, arguments.children);
    let scanning = Scanning { at_end: arguments.scan, times: arguments.scan_at.clone() };
    let expects_scan = scanning.at_end || !scanning.times.is_empty();
    let publisher = arguments.publishing.prepare().map_err(|error| format!("{error:#}"));
    let prepared = publisher.and_then(|publisher| Ok((publisher, arguments.patching()?, arguments.into_options()?)));
    let (mut publisher, patching, mut options) = match prepared {
        Ok(all) => all,
        Err(problem) => {
            terminal::say(&problem);
            return crate::BAD_INPUT;
        }
    };
    let has_command = matches!(options.subject, Subject::Command(_));
    let mut inherited = if has_command { Inherited::list(&mut options) } else { Inherited::default() };
    let lookup = options.lookup.clone();
    Consequence { lost: "", status: Some(OWN_FAILURE) }.set();
    let mut recording = match Recording::start_with(options, children, patching, scanning) {
        Ok(recording) => recording,
        Err(error) => return fail(&error),
    };
    allocator::map_large_blocks();
    Consequence { lost: ", so the recording is cut short", status: Some(OWN_FAILURE) }.set();
    inherited.hand_over(recording.path(), opens);
    let notes = recording.notes().to_vec();
    for note in &notes {
        terminal::say(&format!("note: {note}"));
    }
    publisher.start(recording.path());
    let outcome =
        recording.record(&mut CommandObserver { status_line: StatusLine::new(!is_quiet), inherited: &mut inherited });
    inherited.take_back();
    let failure = outcome.err().as_ref().map(fail);
    publisher.finish();
    heft_record::return_freed_memory();
    allocator::reuse_large_blocks();
    let path = recording.path().to_owned();
    let conclude = |may_download: bool, status: Option<u8>| {
        Consequence { lost: " for the summary, though the recording is whole", status }.set();
        // A pipe or a device cannot be read back.
        if failure.is_some() || !path.is_file() {
            return;
        }
        if may_download && let Err(error) = symbolize::complete(&path, &lookup) {
            terminal::say(&format!("cannot add names to the recording: {error:#}"));
        }
        if let Err(error) = summarise(&path, is_quiet, expects_scan, &notes) {
            terminal::progress::end();
            terminal::say(&format!("cannot summarise the recording: {error:#}"));
        }
    };
    // While the command runs, heft must pass its signals on, and so waits for no server.
    let status_of_command = if recording.is_running() {
        conclude(false, failure);
        exit_status(wait_unprofiled(recording, &mut inherited))
    } else {
        let status = exit_status(recording.wait());
        conclude(lookup.server.is_some(), failure.or(Some(status)));
        status
    };
    if opens && failure.is_none() {
        unblock_all_signals();
        if let Err(error) = ui::open(&path) {
            terminal::say(&format!("cannot open the recording: {error:#}"));
        }
    }
    heft_record::pass_ctrl_c_on();
    failure.unwrap_or(status_of_command)
}

/// Those that were blocked for the command's sake would stay so in the browser.
fn unblock_all_signals() {
    // SAFETY: zeroes are the empty set.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &std::mem::zeroed(), std::ptr::null_mut()) };
}

/// Keeps what was said as the recording began from being said again.
fn without_repeats(mut caveats: Caveats, said: &[String]) -> Caveats {
    for caveat in caveats.iter_mut() {
        let was_said = |line: &str| said.iter().any(|note| note == line);
        caveat.is_in_answer |= matches!(&caveat.cause, Cause::Source(source) if source.text.lines().all(was_said));
    }
    caveats
}

/// On stderr, since stdout is the command's.
fn summarise(path: &Path, is_quiet: bool, expects_scan: bool, said: &[String]) -> anyhow::Result<()> {
    if !is_quiet {
        terminal::progress::step("summing up the recording");
    }
    let heft_import::Input::Recording(profile) = heft_import::open(path)? else {
        anyhow::bail!("the file was replaced")
    };
    if let Some(cause) = profile.scans().iter().find_map(|scan| scan.facts.failure.as_ref()) {
        terminal::say(&format!("warning: a process could not be scanned: {cause}"));
    } else if expects_scan && !profile.has_scans() {
        terminal::say("warning: nothing was scanned, as happens when the program is killed, or ends before --scan-at");
    }
    if is_quiet {
        let caveats = without_repeats(Caveats::of_recording(&profile), said);
        terminal::say_caveats(&caveats, &[Weight::Voids, Weight::Warning], terminal::say);
        return Ok(());
    }
    let summary = Summary::new(&Scope::new(&profile, &Selection::default(), &Filters::default())?)?;
    let mut text = b"\n".to_vec();
    heft_report::summary::write(&summary, SUMMARY_ROWS, terminal::style_for(stderr()), &mut text)?;
    text.push(b'\n');
    terminal::progress::end();
    _ = terminal::with_caveats(&without_repeats(summary.caveats, said), || stderr().write_all(&text));
    let path = if path.to_string_lossy().starts_with('-') { &Path::new(".").join(path) } else { path };
    let file = names::shell_word(&path.to_string_lossy()).into_owned();
    let size = units::bytes(path.metadata()?.len() as i64);
    let steps = [(Metric::Live, "--metric live --at peak --by site"), (Metric::Faults, "--stats")];
    let steps = steps.iter().filter(|(metric, _)| metric.is_held_by(&profile.run));
    let mut next: String = steps.map(|(_, options)| format!("\n  heft report {file} {options}")).collect();
    if Metric::Resident.can_be_measured_in(&profile) {
        next += &format!("\n  heft explain rss {file}");
    }
    if profile.has_scans() {
        next += &crate::scan::next_steps(&file);
    }
    let next = if next.is_empty() { next } else { format!(". Next:{next}") };
    terminal::say(&format!("wrote {file} ({size}){next}"));
    Ok(())
}
