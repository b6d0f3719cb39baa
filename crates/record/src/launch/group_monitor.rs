//! An idle child in heft's process group, which does two things that heft cannot do for itself.
//!
//! It tells a signal to the whole group from one to heft alone. The command already has the first kind, and many
//! programs take a second Ctrl-C as an order to quit uncleanly. The kernel does not say how a signal was addressed, so
//! the monitor reports each one that it gets too.
//!
//! While heft is stopped with the command, it continues heft when the command is continued, or when another process
//! of the recording waits for the recorder.

use std::ffi::{c_char, c_int};
use std::fs::File;
use std::io;
use std::mem::offset_of;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::fs::FileExt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::time::Duration;

use heft_procfs::{descriptors, process};
use heft_wire::Header;
use rustix::event::{PollFd, PollFlags, poll};
use rustix::net::{AddressFamily, RecvFlags, SendFlags, SocketFlags, SocketType, recv, send, socketpair};
use rustix::process::{Pid, WaitId, WaitIdOptions, WaitOptions, getpid, kill_process, waitid, waitpid};

use super::signals::{Signal, Signals};

/// A monitor that does not answer in this time is passed over.
const ANSWER_TIME: Duration = Duration::from_secs(1);
/// While heft is stopped, the monitor looks after this long, and then half as often each time up to the longest.
const SHORTEST_WATCH_INTERVAL: Duration = Duration::from_millis(5);
const LONGEST_WATCH_INTERVAL: Duration = Duration::from_millis(50);

/// heft's requests, each a packet that starts with one of these words.
const SYNC: &str = "sync";
const WATCH: &str = "watch";
const STOP_WATCHING: &str = "stop";
const MAX_REQUEST: usize = 128;

unsafe extern "C" {
    /// `argv[0]`, which the other arguments follow.
    static program_invocation_name: *mut c_char;
}

/// What the monitor says of a signal. The number 0 ends its answer to [`SYNC`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct GroupSignal {
    pub number: c_int,
    pub sender: u32,
}

impl GroupSignal {
    pub fn of(signal: Signal) -> Self {
        Self { number: signal.number, sender: signal.sender }
    }

    fn to_bytes(self) -> [u8; 8] {
        (u64::from(self.sender) << 32 | self.number as u64).to_ne_bytes()
    }

    fn from_bytes(bytes: [u8; 8]) -> Self {
        let word = u64::from_ne_bytes(bytes);
        Self { number: word as c_int, sender: (word >> 32) as u32 }
    }
}

/// The counter in shared memory that a program raises when it needs the recorder.
pub struct Doorbell(pub File);

impl Doorbell {
    pub fn count(&self) -> u32 {
        let mut word = [0; 4];
        _ = self.0.read_exact_at(&mut word, offset_of!(Header, doorbell) as u64);
        u32::from_ne_bytes(word)
    }
}

pub struct GroupMonitor {
    pid: Pid,
    channel: OwnedFd,
    /// More than one only after an answer has come too late.
    unanswered: AtomicU32,
    is_gone: AtomicBool,
}

fn is_readable(descriptor: impl AsFd, patience: Duration) -> bool {
    poll(&mut [PollFd::new(&descriptor, PollFlags::IN)], patience.try_into().ok().as_ref()) != Ok(0)
}

impl GroupMonitor {
    /// No other thread may be running.
    pub fn start(signals: &Signals) -> io::Result<Self> {
        let (channel, theirs) = socketpair(AddressFamily::UNIX, SocketType::SEQPACKET, SocketFlags::CLOEXEC, None)?;
        let heft = getpid();
        // SAFETY: with no other thread, the child may do anything. It leaves by `_exit`, and so drops nothing.
        match unsafe { libc::fork() } {
            0 => {
                _ = catch_unwind(AssertUnwindSafe(|| {
                    detach_from_heft([theirs.as_fd(), signals.as_fd()]);
                    serve(heft, &theirs, signals)
                }));
                // SAFETY: it has no preconditions.
                unsafe { libc::_exit(0) }
            }
            pid => {
                let pid = Pid::from_raw(pid.max(0)).ok_or_else(io::Error::last_os_error)?;
                Ok(Self { pid, channel, unanswered: 0.into(), is_gone: false.into() })
            }
        }
    }

    pub fn pid(&self) -> u32 {
        self.pid.as_raw_pid() as u32
    }

    /// Readable when there is something to [`Self::collect`]. `None` once the monitor has been killed.
    pub fn channel(&self) -> Option<BorrowedFd<'_>> {
        (!self.is_gone.load(Relaxed)).then(|| self.channel.as_fd())
    }

    pub fn has_news(&self) -> bool {
        self.channel().is_some_and(|channel| is_readable(channel, Duration::ZERO))
    }

    fn request(&self, text: &str) {
        _ = send(&self.channel, text.as_bytes(), SendFlags::NOSIGNAL | SendFlags::DONTWAIT);
    }

    /// Every signal that the monitor has had between the last call and this one.
    pub fn collect(&self) -> Vec<GroupSignal> {
        // The group may have been stopped, and heft alone continued.
        if let Ok(Some(_)) = waitid(WaitId::Pid(self.pid), WaitIdOptions::STOPPED | WaitIdOptions::NOHANG) {
            _ = kill_process(self.pid, rustix::process::Signal::CONT);
        }
        self.request(SYNC);
        self.unanswered.fetch_add(1, Relaxed);
        let mut signals = Vec::new();
        while self.unanswered.load(Relaxed) > 0 && is_readable(&self.channel, ANSWER_TIME) {
            let mut packet = [0; 8];
            if recv(&self.channel, &mut packet, RecvFlags::empty()) != Ok((8, 8)) {
                self.is_gone.store(true, Relaxed);
                break;
            }
            match GroupSignal::from_bytes(packet) {
                GroupSignal { number: 0, .. } => _ = self.unanswered.fetch_sub(1, Relaxed),
                signal => signals.push(signal),
            }
        }
        signals
    }

    /// Runs `stop`, and has heft continued once `command` is no longer stopped or the doorbell has passed `count`.
    pub fn watching<T>(&self, command: u32, doorbell: Option<&Doorbell>, count: u32, stop: impl FnOnce() -> T) -> T {
        let path = doorbell.map(|doorbell| descriptors::path_for_others(&doorbell.0)).unwrap_or_default();
        self.request(&format!("{WATCH} {command} {count} {path}"));
        let result = stop();
        self.request(STOP_WATCHING);
        result
    }
}

impl Drop for GroupMonitor {
    fn drop(&mut self) {
        _ = kill_process(self.pid, rustix::process::Signal::KILL);
        _ = waitpid(Some(self.pid), WaitOptions::empty());
    }
}

/// In the monitor: lets go of heft's name, its directory and its other descriptors.
fn detach_from_heft(kept: [BorrowedFd<'_>; 2]) {
    let argument_bytes = std::env::args_os().map(|argument| argument.len() + 1).sum();
    // `pkill heft` must not look like a signal to the group.
    _ = rustix::thread::set_name(c"signal-monitor");
    // SAFETY: these are the monitor's own copy of the arguments, which it never reads again.
    unsafe { program_invocation_name.write_bytes(0, argument_bytes) };
    _ = rustix::process::chdir("/");
    for descriptor in descriptors::open_now() {
        if kept.iter().all(|kept| kept.as_raw_fd() != descriptor) {
            // SAFETY: the monitor never uses or drops whatever owns it in heft.
            unsafe { libc::close(descriptor) };
        }
    }
}

/// In the monitor: runs until heft has gone.
fn serve(heft: Pid, channel: &OwnedFd, signals: &Signals) -> Option<()> {
    let report = |signal: GroupSignal| send(channel, &signal.to_bytes(), SendFlags::NOSIGNAL).ok();
    loop {
        _ = poll(&mut [PollFd::new(channel, PollFlags::IN), PollFd::new(signals, PollFlags::IN)], None);
        let mut packet = [0; MAX_REQUEST];
        let request = match recv(channel, &mut packet, RecvFlags::DONTWAIT) {
            Err(rustix::io::Errno::AGAIN) => "",
            Ok((length @ 1.., _)) => str::from_utf8(&packet[..length]).ok()?,
            _ => return None,
        };
        match request.split(' ').collect::<Vec<_>>()[..] {
            [WATCH, command, count, path] => watch(heft, channel, command.parse().ok()?, count.parse().ok()?, path),
            _ => {
                for signal in signals.read() {
                    report(GroupSignal::of(signal))?;
                }
                if request == SYNC {
                    report(GroupSignal::default())?;
                }
            }
        }
    }
}

/// In the monitor: runs until heft's next request. heft may not have stopped yet, so one `SIGCONT` might not do.
fn watch(heft: Pid, channel: &OwnedFd, command: u32, count: u32, doorbell: &str) {
    let doorbell = File::open(doorbell).ok().map(Doorbell);
    let mut interval = SHORTEST_WATCH_INTERVAL;
    while !is_readable(channel, interval) {
        if !process::is_stopped(command) || doorbell.as_ref().is_some_and(|doorbell| doorbell.count() != count) {
            _ = kill_process(heft, rustix::process::Signal::CONT);
        }
        interval = LONGEST_WATCH_INTERVAL.min(interval * 2);
    }
}
