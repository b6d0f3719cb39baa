//! Getting the library into a process that is already running.
//!
//! `loaded` reads the process's symbols and `image` links the library against them, while the process runs. Then one
//! thread, which `calls` picks, is stopped (`tracee`) and sent through `stub`, which maps the library, calls it and
//! puts the thread back by itself. So heft may die between any two steps.

mod all_threads;
mod attach_helper;
mod calls;
mod image;
mod loaded;
mod memory;
mod refusal;
mod seccomp;
mod stub;
mod tracee;

use std::collections::HashSet;
use std::io::IoSlice;
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::sync::atomic::Ordering::{Acquire, Relaxed};
use std::time::{Duration, Instant};

pub use all_threads::while_stopped;
use heft_procfs::process::living_thread;
use heft_wire::attach::{Answer, MAX_VARIABLE, Request};
use heft_wire::{BufferState, VARIABLE};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags, sendmsg};
use rustix::process::{Pid, PidfdFlags, PidfdGetfdFlags, pidfd_getfd, pidfd_open};

use self::image::Image;
use self::loaded::Loaded;
use self::memory::Memory;
use self::refusal::Refusal;
use self::tracee::Tracee;
use crate::shared::SharedMemory;

const PAGE: u64 = 4096;
/// How long to go on trying a process that is busy.
const RETRY_TIME: Duration = Duration::from_secs(5);
/// How long to look for a thread that is waiting, before taking one that runs.
const IDLE_THREAD_SEARCH_TIME: Duration = Duration::from_millis(100);
const RETRY_PAUSE: Duration = Duration::from_millis(2);

/// The process records into `shared` from now until that is closed. The error gives the cause and the cure.
pub fn attach(pid: u32, shared: &SharedMemory, ignores_seccomp: bool) -> Result<(), String> {
    attach_helper::run(2 * RETRY_TIME, || {
        let (started, mut senders) = (Instant::now(), HashSet::new());
        loop {
            let attempt =
                Attempt { pid, shared, ignores_seccomp, may_stop_running: started.elapsed() > IDLE_THREAD_SEARCH_TIME };
            match attempt.run(&mut senders) {
                Err(refusal)
                    if refusal.may_pass() && started.elapsed() < RETRY_TIME && !shared.region.header.is_closed() =>
                {
                    std::thread::sleep(RETRY_PAUSE);
                }
                outcome => return outcome.map_err(|refusal| refusal.to_string()),
            }
        }
    })
}

struct Attempt<'a> {
    pid: u32,
    shared: &'a SharedMemory,
    ignores_seccomp: bool,
    may_stop_running: bool,
}

impl Attempt<'_> {
    fn run(&self, senders: &mut HashSet<u32>) -> Result<(), Refusal> {
        let memory = Memory::open(self.pid)?;
        let loaded = Loaded::read(&memory)?;
        let image = Image::link(self.pid, &loaded)?;
        let stub = loaded.spare_code(stub::code().len()).ok_or(Refusal::NoRoom)?;
        let process = open_process(self.pid)?;
        let thread = calls::choose_thread(self.pid, self.may_stop_running, senders)?;
        if thread.has_shadow_stack {
            return Err(Refusal::ShadowStack);
        }

        let mut tracee = Tracee::stop(thread.tid)?;
        if thread.is_sandboxed && !self.ignores_seccomp {
            let filters = tracee.seccomp_filters().map_err(|_| Refusal::UnreadableSandbox)?;
            seccomp::check(&filters, loaded.has_symbols_among_code())?;
        }
        let scratch = stub::enter(&mut tracee, &memory, stub)?;
        let socket = stub::prepare(&tracee, scratch, &image, self.request(&image, thread.is_sandboxed))?;
        let socket = pidfd_getfd(&process, socket, PidfdGetfdFlags::empty()).map_err(Refusal::of_descriptors)?;
        send(&socket, [self.shared.descriptor(), image.file.as_fd()])?;
        drop(tracee);

        // Other threads may fill the buffer before the one in the stub has answered, and it then waits for the recorder.
        let pause = Timespec { tv_sec: 0, tv_nsec: RETRY_PAUSE.subsec_nanos().into() };
        while poll(&mut [PollFd::new(&socket, PollFlags::IN)], Some(&pause)) == Ok(0) {
            if self.has_begun_to_record() {
                return Ok(());
            }
        }
        let mut answer = [0];
        rustix::io::read(&socket, &mut answer).map_err(|_| Refusal::Interrupted)?;
        match Answer::from_byte(answer[0]) {
            Some(Answer::Attached) => Ok(()),
            Some(Answer::Busy) => Err(Refusal::InLoader),
            Some(Answer::Taken) => Err(Refusal::Taken),
            Some(Answer::UnknownGlibc) => Err(Refusal::UnknownGlibc),
            Some(Answer::NoMemory) => Err(Refusal::NoMemory),
            Some(Answer::Sealed) => Err(Refusal::Sealed),
            None => Err(Refusal::CannotMap),
        }
    }

    fn has_begun_to_record(&self) -> bool {
        let region = self.shared.region;
        let mut buffers = region.used_buffers().iter();
        buffers.any(|buffer| {
            buffer.state.load(Acquire) == BufferState::Open as u32 && buffer.pid.load(Relaxed) == self.pid
        })
    }

    fn request(&self, image: &Image, is_sandboxed: bool) -> Request {
        let mut variable = [0; MAX_VARIABLE];
        // A sandbox may punish a fork that connects to the recorder.
        let text = if is_sandboxed { String::new() } else { format!("{VARIABLE}={}", self.shared.address) };
        let length = text.len().min(MAX_VARIABLE - 1);
        variable[..length].copy_from_slice(&text.as_bytes()[..length]);
        Request { fixups: image.fixups, fixup_count: image.fixup_count, pid: self.pid, variable }
    }
}

/// A handle through which the process's descriptors can be copied.
fn open_process(pid: u32) -> Result<OwnedFd, Refusal> {
    /// `PIDFD_THREAD`, from Linux 6.9.
    const OF_THREAD: PidfdFlags = PidfdFlags::from_bits_retain(libc::O_EXCL as u32);
    // A main thread that has exited has no descriptors.
    let tid = living_thread(pid);
    let thread = Pid::from_raw(tid as i32).ok_or(Refusal::Gone)?;
    match pidfd_open(thread, if tid == pid { PidfdFlags::empty() } else { OF_THREAD }) {
        Err(Errno::INVAL) if tid != pid => Err(Refusal::MainThreadGone),
        opened => opened.map_err(Refusal::of_descriptors),
    }
}

fn send(socket: &OwnedFd, descriptors: [BorrowedFd<'_>; 2]) -> Result<(), Refusal> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(2))];
    let mut control = SendAncillaryBuffer::new(&mut space);
    control.push(SendAncillaryMessage::ScmRights(&descriptors));
    sendmsg(socket, &[IoSlice::new(&[0])], &mut control, SendFlags::NOSIGNAL)
        .map(|_| ())
        .map_err(Refusal::of_descriptors)
}
