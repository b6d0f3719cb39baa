//! Building programs, running heft on them, and reading its answers.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Output, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

pub const HEFT: &str = env!("CARGO_BIN_EXE_heft");
pub const PROGRAMS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/programs");
pub const WORKLOADS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../workloads");
/// For root, the words that run a command as an ordinary user.
pub const AS_NOBODY: &str = "setpriv --reuid 65534 --regid 65534 --clear-groups";

/// Says that a test is skipped, which in CI is a failure.
pub fn skip(reason: &str) {
    assert!(std::env::var_os("CI").is_none(), "cannot skip in CI: {reason}");
    // Written directly, because the harness hides what passing tests print.
    _ = writeln!(std::io::stderr(), "SKIPPED in {}: {reason}", std::thread::current().name().unwrap_or("a test"));
}

/// Whether each of these programs, or libraries for the linker, is installed. If not, the test is skipped.
pub fn has(needs: &str) -> bool {
    needs.split_whitespace().all(|need| {
        let check = format!("command -v {need} || test -e \"$(gcc -print-file-name={need})\"");
        let is_installed = Command::new("sh").args(["-c", &check]).output().unwrap().status.success();
        if !is_installed {
            skip(&format!("{need} is not installed"));
        }
        is_installed
    })
}

pub fn is_root() -> bool {
    let is_root = rustix::process::geteuid().is_root();
    if !is_root {
        skip("it needs root");
    }
    is_root
}

/// Whether a program that asks for transparent huge pages gets them. If not, that check is skipped.
pub fn has_huge_pages() -> bool {
    let setting = std::fs::read_to_string("/sys/kernel/mm/transparent_hugepage/enabled");
    let are_on = setting.is_ok_and(|setting| !setting.contains("[never]"));
    if !are_on {
        skip("transparent huge pages are off");
    }
    are_on
}

/// Polls until something holds. The limit only turns a hang into a failure.
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(120), "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

pub struct Finished {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Finished {
    fn from(output: Output) -> Self {
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Self { status: output.status.code().unwrap_or(-1), stdout, stderr }
    }
}

impl Finished {
    #[track_caller]
    pub fn succeeds(self) -> Self {
        assert_eq!(self.status, 0, "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "no {text:?} in:\n{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn fails(self, status: i32, cause: &str) {
        assert_eq!(self.status, status, "{}", self.stderr);
        self.says(cause);
    }
}

/// A table, as JSON.
pub struct Table(pub Value);

impl Table {
    fn figure(&self, name: &str, column: &str) -> Option<i64> {
        self.rows().find(|row| row["name"] == name).map(|row| row[column].as_i64().unwrap())
    }

    pub fn rows(&self) -> impl Iterator<Item = &Value> {
        self.0["rows"].as_array().unwrap().iter()
    }

    /// The row must exist, or a misspelt name would pass any upper bound.
    #[track_caller]
    pub fn own(&self, name: &str) -> i64 {
        self.figure(name, "self").unwrap_or_else(|| panic!("no row {name:?} in {}", self.0))
    }

    #[track_caller]
    pub fn total(&self, name: &str) -> i64 {
        self.figure(name, "total").unwrap_or_else(|| panic!("no row {name:?} in {}", self.0))
    }

    /// For a row that may be missing. The same test should see the name somewhere, to prove that it is right.
    pub fn own_or_zero(&self, name: &str) -> i64 {
        self.figure(name, "self").unwrap_or(0)
    }

    pub fn total_or_zero(&self, name: &str) -> i64 {
        self.figure(name, "total").unwrap_or(0)
    }

    /// The figure of the stacks that are cut short.
    pub fn truncated(&self) -> i64 {
        self.total_or_zero("[truncated]")
    }

    pub fn sum(&self) -> i64 {
        self.0["total"].as_i64().unwrap()
    }

    pub fn names(&self) -> Vec<&str> {
        self.rows().map(|row| row["name"].as_str().unwrap()).collect()
    }
}

/// How faults are traced.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    Ebpf,
    /// As an ordinary user.
    Perf,
    Any,
}

/// A temporary directory in which shell commands find `heft`, `$PROGRAMS` and `$WORKLOADS`.
pub struct Folder {
    directory: tempfile::TempDir,
    /// The words that run a command as the user who records.
    pub as_user: &'static str,
}

impl Folder {
    pub fn new() -> Self {
        Self { directory: tempfile::tempdir().unwrap(), as_user: "" }
    }

    /// `/tmp` may be in memory, where no file is ever read from a disk.
    pub fn on_disk() -> Self {
        Self { directory: tempfile::tempdir_in("/var/tmp").unwrap(), as_user: "" }
    }

    /// A folder on a real disk with a program built in it, where recordings have this level. `None` skips the test.
    pub fn tracing(level: Level, source: &str) -> Option<Self> {
        let is_privileged = rustix::process::geteuid().is_root();
        let paranoia = std::fs::read_to_string("/proc/sys/kernel/perf_event_paranoid").unwrap_or_default();
        if level == Level::Ebpf && !is_root() {
            return None;
        } else if (level == Level::Perf || !is_privileged)
            && !paranoia.trim().parse().is_ok_and(|level: i32| level <= 2)
        {
            skip("perf events are forbidden to ordinary users");
            return None;
        }
        let mut folder = Self::on_disk().build("gcc -O2", source);
        folder.run("chmod 777 .").succeeds();
        if level == Level::Perf && is_privileged {
            folder.run("cp \"$(command -v heft)\" .").succeeds();
            folder.as_user = AS_NOBODY;
        }
        Some(folder)
    }

    /// The words that run heft as the user who records.
    pub fn heft(&self) -> String {
        if self.as_user.is_empty() { "heft".into() } else { format!("{} ./heft", self.as_user) }
    }

    /// A folder in which one of the programs has been built, under its own name.
    pub fn with(source: &str) -> Self {
        Self::new().build(if source.ends_with(".c") { "gcc -O2" } else { "g++ -O0" }, &format!("$PROGRAMS/{source}"))
    }

    /// The same, for one of the workloads.
    pub fn with_workload(compiler: &str, source: &str) -> Self {
        Self::new().build(compiler, &format!("$WORKLOADS/{source}"))
    }

    fn build(self, compiler: &str, source: &str) -> Self {
        let name = Path::new(source).file_stem().unwrap().display();
        self.run(&format!("{compiler} -g -w -pthread -o {name} \"{source}\"")).succeeds();
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    pub fn shell(&self, script: &str) -> Command {
        let path = format!("{}:{}", Path::new(HEFT).parent().unwrap().display(), std::env::var("PATH").unwrap());
        let mut shell = Command::new("sh");
        shell.args(["-c", script]).current_dir(&self.directory).stdin(Stdio::null()).env_remove("SUDO_UID");
        // No test may reach a server that it did not start.
        shell.env_remove("DEBUGINFOD_URLS").env_remove("DEBUGINFOD_CACHE_PATH");
        shell.envs([("PATH", &*path), ("PROGRAMS", PROGRAMS), ("WORKLOADS", WORKLOADS)]);
        shell
    }

    pub fn run(&self, script: &str) -> Finished {
        self.shell(script).output().unwrap().into()
    }

    /// Records into `run.heft`.
    pub fn try_record(&self, arguments: &str) -> Finished {
        self.run(&format!("{} record -o run.heft {arguments}", self.heft()))
    }

    #[track_caller]
    pub fn record(&self, arguments: &str) -> Finished {
        self.try_record(arguments).succeeds()
    }

    #[track_caller]
    pub fn report(&self, options: &str) -> Finished {
        self.run(&format!("heft report run.heft {options}")).succeeds()
    }

    #[track_caller]
    pub fn table(&self, options: &str) -> Table {
        Table(serde_json::from_str(&self.report(&format!("--format json {options}")).stdout).unwrap())
    }

    #[track_caller]
    pub fn summary(&self) -> Value {
        self.table("").0
    }

    /// Starts a command in a process group of its own.
    pub fn start(&self, script: &str) -> Running {
        let mut shell = self.shell(&format!("exec {script}"));
        // A background job ignores SIGINT, and would pass that on.
        let obey_interrupts = || {
            // SAFETY: no handler is installed.
            unsafe { libc::signal(libc::SIGINT, libc::SIG_DFL) };
            Ok(())
        };
        // SAFETY: `signal` is safe after a fork.
        unsafe { shell.pre_exec(obey_interrupts) };
        let mut child =
            shell.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).process_group(0).spawn().unwrap();
        Running { stdout: BufReader::new(child.stdout.take().unwrap()), child }
    }
}

/// Ends its process group when dropped, so that a failed test leaves nothing behind.
pub struct Running {
    pub child: Child,
    stdout: BufReader<ChildStdout>,
}

/// A negative pid is a group.
pub fn send(pid: i32, signal: i32) {
    // SAFETY: tests signal only processes that they started.
    unsafe { libc::kill(pid, signal) };
}

impl Running {
    pub fn pid(&self) -> i32 {
        self.child.id() as i32
    }

    pub fn line(&mut self) -> String {
        let mut line = String::new();
        self.stdout.read_line(&mut line).unwrap();
        line.trim_end().into()
    }

    /// Writes the last of its stdin.
    pub fn feed(&mut self, text: &str) {
        self.child.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
    }

    /// Unlike `Child::wait`, this leaves stdin open.
    pub fn status(&mut self) -> Option<i32> {
        wait_until("it exits", || self.child.try_wait().unwrap().is_some());
        self.child.try_wait().unwrap()?.code()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if self.child.try_wait().unwrap().is_none() {
            send(-self.pid(), libc::SIGKILL);
            self.child.wait().unwrap();
        }
    }
}
