//! Choosing a source, sizing its buffers, and keeping them drained.

use std::collections::VecDeque;
use std::io;
use std::ops::RangeInclusive;
use std::os::fd::OwnedFd;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;

use heft_model::{FaultSource, Tracing};
use heft_procfs::system::sysctl;
use rustix::buffer::spare_capacity;
use rustix::event::{EventfdFlags, Timespec, epoll, eventfd};
use rustix::param::page_size;
use rustix::process::{Resource, getpriority_process, getrlimit, setpriority_process};
use rustix::thread::{CapabilitySet, capabilities};

use crate::ebpf::Programs;
use crate::event::{Event, Place};
use crate::merge::Merger;
use crate::perf::{Samples, Sideband, online_cpus};
use crate::processes::Processes;
use crate::refusal::may_load_ebpf;
use crate::source::Opened;
use crate::{PythonOffsets, PythonStack, Queue, Refusal, Target, monotonic};

/// The largest ring that the kernel gives.
const MAX_RING: usize = 1 << 30;
/// The kernel clears and maps a ring before it is used, so larger ones would slow every start.
const EBPF_RING_FOR_A_CPU: usize = 4 << 20;
const DEFAULT_EBPF_RINGS: RangeInclusive<usize> = 8 << 20..=32 << 20;
const DEFAULT_PERF_RING: usize = 4 << 20;
/// What an ordinary user may lock for each CPU, besides the limit on locked memory, unless the machine says otherwise.
const PERF_ALLOWANCE_KIB: usize = 516;
/// Stack samples larger than this get most of the lockable memory.
const LARGE_SAMPLE: u32 = 32 << 10;
/// Each CPU's ring for mappings, forks and exits, which takes at most one part in this many of the lockable memory.
const SIDEBAND_RING: usize = 1 << 20;
const SIDEBAND_PARTS: usize = 32;
/// Events that may wait for the owner, however small the buffer.
const MIN_QUEUE: usize = 1 << 19;
/// The rings are read this often even if none has filled enough to wake the reader.
const LONGEST_SLEEP: Timespec = Timespec { tv_sec: 0, tv_nsec: 50_000_000 };
/// Marks the descriptor that ends the reading thread.
const STOP: u64 = 1;

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// The best that is allowed, by default.
    pub source: Option<FaultSource>,
    /// All rings together.
    pub buffer_bytes: Option<usize>,
    pub max_depth: u32,
    /// How much of the stack a perf sample copies. eBPF takes what is in use.
    pub stack_bytes: u32,
    /// Each exec wakes the tracer, to open its files before the process or its mounts can go. That takes a tenth of a
    /// short process's life, and is needless where processes wait for the owner as they start.
    pub is_prompt: bool,
}

pub struct Tracer {
    merger: Arc<Mutex<Merger>>,
    target: Target,
    /// Empties the rings while the owner is busy, until the descriptor is written to.
    drainer: Option<(OwnedFd, JoinHandle<()>)>,
    /// The bytes of buffer that it got, if the limit on locked memory allowed fewer than were asked for.
    pub reduced_buffer: Option<usize>,
    /// Why eBPF is not in use in spite of the privilege.
    pub why_not_ebpf: Option<Refusal>,
}

fn power_of_two_within(bytes: usize, most: usize) -> usize {
    1 << bytes.clamp(page_size(), most).ilog2()
}

fn lock(merger: &Mutex<Merger>) -> MutexGuard<'_, Merger> {
    merger.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Halves `size` until the kernel will lock that much.
fn shrinking<T>(mut size: usize, mut open: impl FnMut(usize) -> io::Result<T>) -> io::Result<(T, usize)> {
    loop {
        match open(size) {
            Err(error) if error.raw_os_error() == Some(libc::ENOMEM) && size > page_size() => size /= 2,
            opened => return opened.map(|opened| (opened, size)),
        }
    }
}

/// The memory that perf rings may take, if none of this user's are open.
fn lockable_bytes(cpus: usize) -> usize {
    let setting = sysctl("kernel.perf_event_mlock_kb").unwrap_or_default();
    let allowance = (setting.parse().unwrap_or(PERF_ALLOWANCE_KIB) << 10).saturating_mul(cpus);
    let is_exempt = capabilities(None).is_ok_and(|sets| sets.effective.contains(CapabilitySet::IPC_LOCK));
    let limit = getrlimit(Resource::Memlock).current.filter(|_| !is_exempt);
    limit.map_or(usize::MAX, |limit| allowance.saturating_add(limit as usize))
}

/// Also returns the bytes of buffer, if they are fewer than were asked for.
fn open_samples(cpus: &[u32], settings: &Settings) -> io::Result<(Opened, Option<usize>)> {
    let stack_bytes = if settings.max_depth == 0 { 0 } else { settings.stack_bytes };
    let rings = cpus.len() * if stack_bytes == 0 { 1 } else { 2 };
    let wanted = settings.buffer_bytes.map_or(DEFAULT_PERF_RING, |bytes| power_of_two_within(bytes / rings, MAX_RING));
    let lockable = lockable_bytes(cpus.len()) / cpus.len();
    let (opened, size) = shrinking(power_of_two_within(lockable / (rings / cpus.len()), wanted), |size| {
        // Copying large samples slows a burst of faults down, so a smaller ring of faults will do. The ring of stacks
        // can then be twice the size.
        let favours_stacks = stack_bytes > LARGE_SAMPLE && size < wanted && size * 2 + size / 4 < lockable;
        let sizes = if favours_stacks { [(size / 8).max(page_size()), size * 2] } else { [size, size] };
        // A ring that holds only a sample or two would lose nearly every stack.
        Samples::open(cpus, sizes, stack_bytes.min(sizes[1] as u32 / 4))
    })?;
    Ok((opened, settings.buffer_bytes.filter(|_| size < wanted).map(|_| size * rings)))
}

impl Tracer {
    /// For [`Target::Children`], call it on the thread that will start them. Other targets wait for [`Self::begin`].
    pub fn open(target: &Target, settings: Settings) -> Result<Self, Refusal> {
        let (cpus, refusal) = (online_cpus(), |error: io::Error| Refusal::of_perf(&error, target));
        let usual = (cpus.len() * EBPF_RING_FOR_A_CPU).clamp(*DEFAULT_EBPF_RINGS.start(), *DEFAULT_EBPF_RINGS.end());
        let ring_size = power_of_two_within(settings.buffer_bytes.unwrap_or(usual), MAX_RING);
        let tries_ebpf = settings.source.map_or_else(may_load_ebpf, |source| source == FaultSource::Ebpf);
        let programs = tries_ebpf.then(|| Programs::open(&cpus, ring_size, settings.max_depth > 0));

        let wanted = power_of_two_within(lockable_bytes(cpus.len()) / cpus.len() / SIDEBAND_PARTS, SIDEBAND_RING);
        let (mut sideband, sideband_rings) =
            shrinking(wanted, |size| Sideband::open(&cpus, size, settings.is_prompt)).map_err(refusal)?.0;
        let (((mut source, mut rings), reduced_buffer), why_not_ebpf) = match programs {
            Some(Ok(opened)) => ((opened, None), None),
            Some(Err(refusal)) if settings.source.is_some() => return Err(refusal),
            failed => (open_samples(&cpus, &settings).map_err(refusal)?, failed.and_then(Result::err)),
        };
        target.for_each_scope(|scope| sideband.attach(scope).and_then(|()| source.attach(scope))).map_err(refusal)?;

        let max_queued = (ring_size / size_of::<Event>()).max(MIN_QUEUE);
        let follows_cpus = matches!(target, Target::All | Target::Cgroup(_));
        let processes = Processes::new(settings.max_depth as usize, max_queued, follows_cpus);
        let source_rings = rings.len();
        rings.extend(sideband_rings);
        let merger =
            Arc::new(Mutex::new(Merger { source, sideband, processes, rings, source_rings, spare: Vec::new() }));
        let drainer = start_drainer(&merger).map_err(|error| Refusal(format!("cannot start a thread: {error}")))?;
        Ok(Self { merger, target: target.clone(), drainer: Some(drainer), reduced_buffer, why_not_ebpf })
    }

    /// Switches tracing on, for a target that is running already.
    pub fn begin(&self) {
        let mut merger = lock(&self.merger);
        // In this order no change to the mappings is missed, and faults do not fill the rings while the maps are read.
        merger.sideband.events.set_enabled(true);
        if self.target != Target::All {
            for pid in self.target.running() {
                merger.processes.discover(Place { time: 0, pid, tid: pid });
            }
        }
        merger.source.set_enabled(true);
    }

    /// Appends all that has happened before this call.
    pub fn collect(&self, queue: &mut Queue) {
        // The drainer waits for the lock meanwhile, so this thread must not be left waiting for a CPU.
        let niceness = raise_priority();
        let mut merger = lock(&self.merger);
        merger.run(monotonic());
        queue.take_from(&mut merger.processes.queue);
        drop(merger);
        _ = niceness.map(|niceness| setpriority_process(None, niceness));
    }

    /// Takes in all that has happened before this call, and opens its files. The events wait for [`Self::collect`].
    #[doc(hidden)]
    pub fn catch_up(&self) {
        lock(&self.merger).run(monotonic());
    }

    /// From now on, faults of the process whose main stack starts here come with their Python frames, if eBPF is in use.
    #[doc(hidden)]
    pub fn read_python_frames(&self, main_stack: u64, offsets: PythonOffsets) {
        lock(&self.merger).source.read_python_frames(main_stack, offsets);
    }

    /// Appends those frames, in the order of their faults, for at least the faults that have been collected.
    #[doc(hidden)]
    pub fn collect_python_stacks(&self, stacks: &mut VecDeque<PythonStack>) {
        stacks.append(&mut lock(&self.merger).processes.python_stacks.changes);
    }

    pub fn tracing(&self) -> Tracing {
        lock(&self.merger).source.tracing(false)
    }

    /// Records of mappings, forks and exits that found their buffer full.
    pub fn lost_records(&self) -> u64 {
        lock(&self.merger).sideband.lost
    }

    /// Stops tracing, appends what is left, and gives the final counts.
    pub fn stop(&self, queue: &mut Queue) -> Tracing {
        let mut merger = lock(&self.merger);
        merger.source.set_enabled(false);
        merger.sideband.events.set_enabled(false);
        merger.run(u64::MAX);
        queue.take_from(&mut merger.processes.queue);
        merger.source.tracing(true)
    }
}

impl Drop for Tracer {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.drainer.take() {
            _ = rustix::io::write(&stop, &1_u64.to_ne_bytes());
            _ = thread.join();
        }
    }
}

fn start_drainer(merger: &Arc<Mutex<Merger>>) -> io::Result<(OwnedFd, JoinHandle<()>)> {
    let (watched, stop) = (epoll::create(epoll::CreateFlags::CLOEXEC)?, eventfd(0, EventfdFlags::CLOEXEC)?);
    epoll::add(&watched, &stop, epoll::EventData::new_u64(STOP), epoll::EventFlags::IN)?;
    for ring in &lock(merger).rings {
        let flags = epoll::EventFlags::IN | epoll::EventFlags::ET;
        epoll::add(&watched, ring.descriptor(), epoll::EventData::new_u64(0), flags)?;
    }
    let merger = merger.clone();
    let drain = move || {
        ask_for_prompt_wakeups();
        let mut events = Vec::<epoll::Event>::with_capacity(64);
        while !events.drain(..).any(|event| event.data.u64() == STOP) {
            lock(&merger).run(monotonic());
            _ = epoll::wait(&watched, spare_capacity(&mut events), Some(&LONGEST_SLEEP));
        }
    };
    Ok((stop, std::thread::Builder::new().name("drainer".into()).spawn(drain)?))
}

/// Raises this thread's priority if that is allowed, and returns its niceness from before.
fn raise_priority() -> Option<i32> {
    const RAISED_NICENESS: i32 = -15;
    let niceness = getpriority_process(None).ok().filter(|&niceness| niceness > RAISED_NICENESS)?;
    setpriority_process(None, RAISED_NICENESS).ok().map(|()| niceness)
}

/// The rings must not fill while many busy threads keep this one waiting. Privilege allows a higher priority, and from
/// Linux 6.12 any thread that asks for short slices gets the CPU sooner.
pub fn ask_for_prompt_wakeups() {
    const KEEP_POLICY: u64 = 0x08;
    /// In nanoseconds. The kernel allows no less.
    const SHORTEST_SLICE: u64 = 100_000;
    raise_priority();
    // SAFETY: zeroes are valid, and the calls change only how this thread is scheduled.
    unsafe {
        let mut attributes: libc::sched_attr = std::mem::zeroed();
        if libc::syscall(libc::SYS_sched_getattr, 0, &mut attributes, size_of::<libc::sched_attr>(), 0) == 0 {
            (attributes.sched_runtime, attributes.sched_flags) = (SHORTEST_SLICE, KEEP_POLICY);
            libc::syscall(libc::SYS_sched_setattr, 0, &attributes, 0);
        }
    }
}
