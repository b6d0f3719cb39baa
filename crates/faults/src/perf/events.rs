//! Opening and switching perf events.

use std::io;
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd};

use perf_event_open_sys::bindings::{self as perf, perf_event_attr};
use perf_event_open_sys::{ioctls, perf_event_open};

use crate::target::Scope;

/// One of the kernel's software events.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Counter {
    /// Counts nothing, and only carries records.
    Nothing,
    FaultBegins,
    MinorFaultEnds,
    MajorFaultEnds,
}

#[derive(Clone, Copy)]
pub struct Attributes(pub perf_event_attr);

impl Attributes {
    /// Samples every occurrence in user mode, and is switched off.
    pub fn new(counter: Counter) -> Self {
        let config = match counter {
            Counter::Nothing => perf::PERF_COUNT_SW_DUMMY,
            Counter::FaultBegins => perf::PERF_COUNT_SW_PAGE_FAULTS,
            Counter::MinorFaultEnds => perf::PERF_COUNT_SW_PAGE_FAULTS_MIN,
            Counter::MajorFaultEnds => perf::PERF_COUNT_SW_PAGE_FAULTS_MAJ,
        };
        let mut attributes = perf_event_attr {
            type_: perf::PERF_TYPE_SOFTWARE,
            size: size_of::<perf_event_attr>() as u32,
            config: config.into(),
            sample_type: (perf::PERF_SAMPLE_TID | perf::PERF_SAMPLE_TIME).into(),
            clockid: libc::CLOCK_MONOTONIC,
            ..Default::default()
        };
        attributes.sample_period = 1;
        attributes.set_disabled(1);
        attributes.set_exclude_kernel(1);
        attributes.set_exclude_hv(1);
        attributes.set_use_clockid(1);
        attributes.set_sample_id_all(1);
        Self(attributes)
    }

    pub fn with_kernel_mode(mut self, is_included: bool) -> Self {
        self.0.set_exclude_kernel((!is_included).into());
        self
    }

    /// `cpu` is `None` for every CPU, which only a scope that follows tasks allows.
    pub fn open(mut self, scope: Scope, cpu: Option<u32>) -> io::Result<OwnedFd> {
        // heft's own copy stays switched off, and is closed if heft makes an exec.
        self.0.set_enable_on_exec((scope == Scope::Children).into());
        self.open_off(scope, cpu)
    }

    /// The same, for an event that the start of the command does not switch on.
    pub fn open_off(mut self, scope: Scope, cpu: Option<u32>) -> io::Result<OwnedFd> {
        self.0.set_inherit(scope.is_inherited().into());
        match scope {
            Scope::Children => self.open_for(0, cpu, 0),
            Scope::Thread(tid) => self.open_for(tid as i32, cpu, 0),
            Scope::Cgroup(directory) => self.open_for(directory, cpu, perf::PERF_FLAG_PID_CGROUP),
            Scope::All => self.open_for(-1, cpu, 0),
        }
    }

    /// For the calling thread alone.
    pub fn open_own(self, cpu: u32) -> io::Result<OwnedFd> {
        self.open_for(0, Some(cpu), 0)
    }

    /// The same, on whichever CPU it runs.
    pub fn open_own_anywhere(self) -> io::Result<OwnedFd> {
        self.open_for(0, None, 0)
    }

    fn open_for(mut self, pid: i32, cpu: Option<u32>, flags: u32) -> io::Result<OwnedFd> {
        let (cpu, flags) = (cpu.map_or(-1, |cpu| cpu as i32), flags | perf::PERF_FLAG_FD_CLOEXEC);
        // SAFETY: the attributes are valid, and the descriptor is new.
        unsafe { Ok(OwnedFd::from_raw_fd(checked(perf_event_open(&mut self.0, pid, cpu, -1, flags.into()))?)) }
    }
}

fn checked(result: i32) -> io::Result<i32> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
}

/// Events that are switched together. Closing them, as any exit does, detaches them and all their inherited copies.
#[derive(Default)]
pub struct Events(Vec<OwnedFd>);

impl Events {
    /// Adds an event that writes to a ring, and returns the id that its samples carry.
    pub fn add_writer(&mut self, event: OwnedFd, ring: &OwnedFd) -> io::Result<u64> {
        let mut id = 0;
        // SAFETY: both descriptors are perf events, and `id` is the right size.
        unsafe {
            checked(ioctls::SET_OUTPUT(event.as_raw_fd(), ring.as_raw_fd()))?;
            checked(ioctls::ID(event.as_raw_fd(), &mut id))?;
        }
        self.0.push(event);
        Ok(id)
    }

    /// Adds an event that runs an eBPF program.
    pub fn add_trigger(&mut self, event: OwnedFd, program: BorrowedFd<'_>) -> io::Result<()> {
        // SAFETY: the kernel checks both descriptors.
        checked(unsafe { ioctls::SET_BPF(event.as_raw_fd(), program.as_raw_fd() as u32) })?;
        self.0.push(event);
        Ok(())
    }

    pub fn set_enabled(&self, is_enabled: bool) {
        let switch = if is_enabled { ioctls::ENABLE } else { ioctls::DISABLE };
        for event in &self.0 {
            // SAFETY: the descriptor is a perf event.
            unsafe { switch(event.as_raw_fd(), 0) };
        }
    }

    /// How often they have fired, whether or not the ring had room.
    pub fn count(&self) -> u64 {
        let count = |event: &OwnedFd| {
            let mut bytes = [0; 8];
            rustix::io::read(event, &mut bytes).map_or(0, |_| u64::from_ne_bytes(bytes))
        };
        self.0.iter().map(count).sum()
    }
}

pub fn online_cpus() -> Vec<u32> {
    let text = std::fs::read_to_string("/sys/devices/system/cpu/online").unwrap_or_default();
    let range = |part: &str| {
        let (first, last) = part.split_once('-').unwrap_or((part, part));
        Some(first.parse::<u32>().ok()?..=last.parse().ok()?)
    };
    let cpus: Vec<u32> = text.trim().split(',').filter_map(range).flatten().collect();
    // SAFETY: `sysconf` only reads.
    let count = || unsafe { libc::sysconf(libc::_SC_NPROCESSORS_CONF) }.max(1) as u32;
    if cpus.is_empty() { (0..count()).collect() } else { cpus }
}
