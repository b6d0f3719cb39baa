//! Learning that processes have ended.

use std::io;
use std::os::fd::OwnedFd;

use heft_procfs::Status;
use rustc_hash::FxHashMap;
use rustix::buffer::spare_capacity;
use rustix::event::{Timespec, epoll};
use rustix::process::{Pid, PidfdFlags, pidfd_open};

use super::ProcessKey;

/// More exits than this take another call of `epoll_wait`.
const EXITS_A_CALL: usize = 256;

enum Watched {
    Descriptor(#[expect(dead_code, reason = "it is watched for as long as it is open")] OwnedFd),
    /// Where there is no descriptor to be had: before Linux 5.3, or near the limit on open files.
    Polled(u32),
}

pub struct ExitWatch {
    queue: OwnedFd,
    processes: FxHashMap<ProcessKey, Watched>,
    events: Vec<epoll::Event>,
    polled: Vec<ProcessKey>,
}

/// A process that has ended but has not been waited for counts as gone.
pub fn is_gone(pid: u32) -> bool {
    let is_unused = |pid| rustix::process::test_kill_process(pid) == Err(rustix::io::Errno::SRCH);
    Status::of(pid)
        .map_or_else(|| Pid::from_raw(pid as i32 & i32::MAX).is_none_or(is_unused), |status| status.is_dead())
}

impl ExitWatch {
    pub fn new() -> io::Result<Self> {
        let queue = epoll::create(epoll::CreateFlags::CLOEXEC)?;
        Ok(Self {
            queue,
            processes: FxHashMap::default(),
            events: Vec::with_capacity(EXITS_A_CALL),
            polled: Vec::new(),
        })
    }

    pub fn add(&mut self, key: ProcessKey, pid: u32) {
        let watch = || {
            let descriptor = pidfd_open(Pid::from_raw(pid.try_into().ok()?)?, PidfdFlags::empty()).ok()?;
            heft_procfs::descriptors::can_keep(&descriptor).then_some(())?;
            let flags = epoll::EventFlags::IN | epoll::EventFlags::ONESHOT;
            epoll::add(&self.queue, &descriptor, epoll::EventData::new_u64(key.0.into()), flags).ok()?;
            Some(Watched::Descriptor(descriptor))
        };
        let watched = watch().unwrap_or_else(|| {
            self.polled.push(key);
            Watched::Polled(pid)
        });
        self.processes.insert(key, watched);
    }

    pub fn remove(&mut self, key: ProcessKey) {
        self.processes.remove(&key);
    }

    pub fn len(&self) -> usize {
        self.processes.len()
    }

    /// The processes that have ended since the last call.
    pub fn ended(&mut self) -> Vec<ProcessKey> {
        let mut ended = Vec::new();
        self.polled.retain(|key| match self.processes.get(key) {
            Some(&Watched::Polled(pid)) if is_gone(pid) => {
                ended.push(*key);
                false
            }
            watched => watched.is_some(),
        });
        loop {
            self.events.clear();
            _ = epoll::wait(&self.queue, spare_capacity(&mut self.events), Some(&Timespec::default()));
            ended.extend(self.events.iter().map(|event| ProcessKey(event.data.u64() as u32)));
            if self.events.len() < self.events.capacity() {
                return ended;
            }
        }
    }
}
