//! Asking a running recording for a scan, through an abstract socket that is named after its file.
//!
//! The caller sends a line of pids, and gets a line for each process when that scan is in the file.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::{SocketAddr, UnixListener, UnixStream};
use std::path::Path;
use std::time::Duration;

use rustc_hash::FxHashMap;
use rustix::net::{SendFlags, send, sockopt::socket_peercred};
use rustix::process::geteuid;

use crate::launch::Caller;

/// A caller sends its line as soon as it has connected. The merge waits no longer for it.
const LINE_TIMEOUT: Duration = Duration::from_millis(100);
const LONGEST_LINE: u64 = 64 << 10;
const NOT_YOURS: &str = "it is another user's recording";

/// What became of one process's scan.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ScanReply {
    /// 0 for a reply about the whole recording.
    pub pid: u32,
    /// When it was taken and how long the process stood still, or why there is none.
    pub outcome: Result<(Duration, Duration), String>,
}

impl ScanReply {
    fn line(&self) -> String {
        match &self.outcome {
            Ok((time, stopped)) => format!("{} scanned {} {}\n", self.pid, time.as_nanos(), stopped.as_nanos()),
            Err(cause) => format!("{} failed {}\n", self.pid, cause.replace('\n', " ")),
        }
    }

    fn parse(line: &str) -> Option<Self> {
        let (pid, rest) = line.split_once(' ')?;
        let time = |text: &str| text.parse().ok().map(Duration::from_nanos);
        let outcome = match rest.split_once(' ')? {
            ("scanned", times) => Ok(times.split_once(' ').and_then(|(at, stopped)| time(at).zip(time(stopped)))?),
            (_, cause) => Err(cause.into()),
        };
        Some(Self { pid: pid.parse().ok()?, outcome })
    }
}

/// By the file's directory and name, since `--max-size` replaces the file itself.
fn address_of(path: &Path) -> io::Result<SocketAddr> {
    let path = path.canonicalize()?;
    let directory = path.parent().unwrap_or(&path).metadata()?;
    // FNV-1a, which is the same in every build.
    let name = path.file_name().unwrap_or_default().as_bytes().iter();
    let name =
        name.fold(0xcbf2_9ce4_8422_2325_u64, |hash, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
    SocketAddr::from_abstract_name(format!("heft-scan-{:x}-{:x}-{name:x}", directory.dev(), directory.ino()))
}

/// Scans these processes of the recording that is being written to `path`, or all, and waits for the results.
pub fn request_scan(path: &Path, pids: &[u32]) -> Result<Vec<ScanReply>, String> {
    let address = address_of(path).map_err(|cause| cause.to_string())?;
    let mut stream = UnixStream::connect_addr(&address).map_err(|_| "no `heft record` is writing it")?;
    // Anyone can take a name that is free.
    let recorder = socket_peercred(&stream).map_err(|cause| cause.to_string())?.uid;
    if !recorder.is_root() && !path.metadata().is_ok_and(|file| file.uid() == recorder.as_raw()) {
        return Err(NOT_YOURS.into());
    }
    let line = Vec::from_iter(pids.iter().map(u32::to_string)).join(" ") + "\n";
    // A recorder that refuses may have closed its end by now, and its reply says why.
    _ = stream.write_all(line.as_bytes());
    let lines = BufReader::new(stream).lines().map_while(Result::ok);
    match &Vec::from_iter(lines.filter_map(|line| ScanReply::parse(&line)))[..] {
        [] => Err("the recording ended first".into()),
        [ScanReply { pid: 0, outcome: Err(cause) }] => Err(cause.clone()),
        replies => Ok(replies.into()),
    }
}

pub struct ScanSocket {
    listener: UnixListener,
    /// Each with the number of replies that it still waits for.
    callers: FxHashMap<u64, (UnixStream, usize)>,
    last_caller: u64,
}

fn send_reply(stream: &UnixStream, reply: &ScanReply) {
    _ = send(stream, reply.line().as_bytes(), SendFlags::NOSIGNAL | SendFlags::DONTWAIT);
}

impl ScanSocket {
    pub fn open(path: &Path) -> io::Result<Self> {
        let listener = UnixListener::bind_addr(&address_of(path)?)?;
        listener.set_nonblocking(true)?;
        Ok(Self { listener, callers: FxHashMap::default(), last_caller: 0 })
    }

    /// A caller's number and its pids. [`Self::expect`] must follow.
    pub fn accept(&mut self) -> Option<(u64, Vec<u32>)> {
        let (stream, _) = self.listener.accept().ok()?;
        let user = socket_peercred(&stream).ok()?.uid;
        if !user.is_root() && user != geteuid() && Caller::of_sudo().is_none_or(|caller| caller.uid != user.as_raw()) {
            send_reply(&stream, &ScanReply { pid: 0, outcome: Err(NOT_YOURS.into()) });
            return None;
        }
        let mut line = String::new();
        stream.set_read_timeout(Some(LINE_TIMEOUT)).ok()?;
        BufReader::new((&stream).take(LONGEST_LINE)).read_line(&mut line).ok()?;
        let pids = line.strip_suffix('\n')?.split_whitespace().map(|pid| pid.parse().ok()).collect::<Option<_>>()?;
        self.last_caller += 1;
        self.callers.insert(self.last_caller, (stream, 1));
        Some((self.last_caller, pids))
    }

    /// So many replies will follow.
    pub fn expect(&mut self, caller: u64, count: usize, why_none: &str) {
        match self.callers.get_mut(&caller) {
            Some((_, left)) if count > 0 => *left = count,
            _ => self.reply(caller, &ScanReply { pid: 0, outcome: Err(why_none.into()) }),
        }
    }

    pub fn reply(&mut self, caller: u64, reply: &ScanReply) {
        if let Some((stream, left)) = self.callers.remove(&caller) {
            send_reply(&stream, reply);
            self.callers.extend((left > 1).then(|| (caller, (stream, left - 1))));
        }
    }
}
