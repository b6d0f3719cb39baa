//! Learning that processes have ended.

use std::io;
use std::os::fd::OwnedFd;

use heft_faults::Status;
use rustc_hash::FxHashMap;
use rustix::buffer::spare_capacity;
use rustix::event::{Timespec, epoll};
use rustix::process::{Pid, PidfdFlags, pidfd_open};

enum Watched {
    Descriptor(#[expect(dead_code, reason = "it is watched for as long as it is open")] OwnedFd),
    /// Where there is no descriptor to be had: before Linux 5.3, or at the limit on open files.
    Polled(u32),
}

/// Processes are known here by the keys that they gave themselves.
pub struct Watch {
    queue: OwnedFd,
    processes: FxHashMap<u32, Watched>,
    events: Vec<epoll::Event>,
    polled: Vec<u32>,
}

/// A process that has ended but has not been waited for counts as gone.
pub fn is_gone(pid: u32) -> bool {
    let is_unused = |pid| rustix::process::test_kill_process(pid) == Err(rustix::io::Errno::SRCH);
    Status::of(pid)
        .map_or_else(|| Pid::from_raw(pid as i32 & i32::MAX).is_none_or(is_unused), |status| status.is_dead())
}

impl Watch {
    pub fn new() -> io::Result<Self> {
        let queue = epoll::create(epoll::CreateFlags::CLOEXEC)?;
        Ok(Self { queue, processes: FxHashMap::default(), events: Vec::with_capacity(256), polled: Vec::new() })
    }

    pub fn add(&mut self, key: u32, pid: u32) {
        let watch = || {
            let descriptor = pidfd_open(Pid::from_raw(pid.try_into().ok()?)?, PidfdFlags::empty()).ok()?;
            let flags = epoll::EventFlags::IN | epoll::EventFlags::ONESHOT;
            epoll::add(&self.queue, &descriptor, epoll::EventData::new_u64(key.into()), flags).ok()?;
            Some(Watched::Descriptor(descriptor))
        };
        let watched = watch().unwrap_or_else(|| {
            self.polled.push(key);
            Watched::Polled(pid)
        });
        self.processes.insert(key, watched);
    }

    pub fn remove(&mut self, key: u32) {
        self.processes.remove(&key);
    }

    pub fn len(&self) -> usize {
        self.processes.len()
    }

    /// The processes that have ended since the last call.
    pub fn ended(&mut self) -> Vec<u32> {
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
            ended.extend(self.events.iter().map(|event| event.data.u64() as u32));
            if self.events.len() < self.events.capacity() {
                return ended;
            }
        }
    }
}
