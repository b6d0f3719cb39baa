//! The source that needs privilege: the programs of `bpf/faults.c`, run by perf events.
//!
//! Everything is held by descriptors and nothing is pinned, so the kernel detaches it all however heft ends.

mod last_stacks;
mod record;
mod ring;

use std::cell::Cell;
use std::error::Error;
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::os::fd::AsFd;

use aya::maps::{Array, HashMap, Map, MapData};
use aya::programs::{PerfEvent, Program, ProgramError, ProgramFd, RawTracePoint, RawTracePointRunOptions, TestRun};
use aya::{Ebpf, EbpfLoader};
use heft_model::{FaultSource, Tracing};

use self::last_stacks::LastStacks;
use self::record::{Record, State};
use self::ring::BpfRing;
use crate::perf::{Attributes, Counter, Events};
use crate::processes::Processes;
use crate::python::PythonStacks;
use crate::refusal::may_load_ebpf;
use crate::source::{Opened, Source};
use crate::target::Scope;
use crate::{PythonOffsets, Refusal};

static OBJECT: &[u8] = aya::include_bytes_aligned!("../../bpf/faults.o");
const PROGRAMS: [(&str, &[Counter]); 2] =
    [("fault_ends", &[Counter::MinorFaultEnds, Counter::MajorFaultEnds]), ("fault_begins", &[Counter::FaultBegins])];
/// The direct map starts on a multiple of 1 GiB, at most this many below any page in it.
const MAX_MEMORY_GIB: u64 = 64 << 10;

pub struct Programs {
    /// These two come first, so that they are closed first.
    ends: Events,
    beginnings: Events,
    cpus: Vec<u32>,
    triggers: Vec<(Counter, ProgramFd)>,
    state: Array<MapData, State>,
    pythons: HashMap<MapData, u64, PythonOffsets>,
    last_stacks: LastStacks,
    /// Each end of a fault that is counted should lead to a record. That holds for a command, which is traced from its
    /// start and alone.
    expects_every_end: bool,
    ends_before_stop: Cell<u64>,
    received_ends: u64,
    /// Faults that the reader had no room for.
    dropped: u64,
    lost_callers: u64,
    _object: Ebpf,
}

type Failure = Box<dyn Error>;

impl Programs {
    /// `ring_size` is a power of two.
    pub fn open(cpus: &[u32], ring_size: usize, wants_stacks: bool) -> Result<Opened, Refusal> {
        let cause = match () {
            () if !cfg!(target_arch = "x86_64") => "heft's eBPF programs are for x86-64 alone",
            () if !may_load_ebpf() => return Err(Refusal::of_ebpf_privilege()),
            () if std::fs::metadata("/sys/kernel/btf/vmlinux").is_err() => {
                "eBPF needs Linux 5.15 or later, built with CONFIG_DEBUG_INFO_BTF"
            }
            () => {
                let loaded = while_enabling_perf(|| Self::load(cpus, ring_size, wants_stacks));
                return loaded.map_err(|failure| refusal(&*failure));
            }
        };
        Err(Refusal(cause.into()))
    }

    fn load(cpus: &[u32], ring_size: usize, wants_stacks: bool) -> Result<Opened, Failure> {
        let cpu_count = aya::util::nr_cpus().map_err(|(_, error)| error)?;
        let mut object = EbpfLoader::new()
            .allow_unsupported_maps()
            .map_max_entries("ring", ring_size.try_into()?)
            .map_max_entries("scratches", cpu_count.try_into()?)
            .load(OBJECT)?;
        verify(&mut object)?;
        calibrate(program(&mut object, "calibrate")?, wants_stacks)?;
        let mut triggers = Vec::new();
        for (name, counters) in PROGRAMS {
            let trigger: &mut PerfEvent = program(&mut object, name)?;
            for &counter in counters {
                triggers.push((counter, trigger.fd()?.try_clone()?));
            }
        }
        let on_signal: &mut RawTracePoint = program(&mut object, "signal_is_sent")?;
        on_signal.attach("signal_generate")?;

        let state = object.take_map("states").ok_or("a map is missing")?.try_into()?;
        let pythons = object.take_map("pythons").ok_or("a map is missing")?.try_into()?;
        let Some(Map::RingBuf(ring)) = object.take_map("ring") else { return Err("the ring is missing".into()) };
        let source = Self {
            ends: Events::default(),
            beginnings: Events::default(),
            cpus: cpus.to_vec(),
            triggers,
            state,
            pythons,
            last_stacks: LastStacks::default(),
            expects_every_end: false,
            ends_before_stop: Cell::new(0),
            received_ends: 0,
            dropped: 0,
            lost_callers: 0,
            _object: object,
        };
        Ok((Box::new(source), vec![Box::new(BpfRing::new(ring, ring_size)?)]))
    }
}

/// Opening a machine's first perf event waits some 20 ms for every CPU. The kernel then stays ready for a second, so a
/// spare event gets that wait over with during `work`.
fn while_enabling_perf<T>(work: impl FnOnce() -> T) -> T {
    std::thread::scope(|scope| {
        _ = std::thread::Builder::new().spawn_scoped(scope, || Attributes::new(Counter::Nothing).open_own_anywhere());
        work()
    })
}

fn program<'a, P>(object: &'a mut Ebpf, name: &str) -> Result<&'a mut P, Failure>
where
    &'a mut P: TryFrom<&'a mut Program, Error = ProgramError>,
{
    Ok(object.program_mut(name).ok_or("a program is missing")?.try_into()?)
}

/// The command waits while the kernel verifies the programs, so the two large ones are verified side by side.
fn verify(object: &mut Ebpf) -> Result<(), ProgramError> {
    let load = |program: &mut Program| match program {
        Program::PerfEvent(program) => program.load(),
        program => <&mut RawTracePoint>::try_from(program)?.load(),
    };
    let programs = object.programs_mut().map(|(_, program)| program);
    let (mut triggers, others): (Vec<_>, Vec<_>) = programs.partition(|it| matches!(it, Program::PerfEvent(_)));
    std::thread::scope(|scope| {
        // Whatever this thread leaves undone is done below.
        _ = std::thread::Builder::new().spawn_scoped(scope, || triggers.iter_mut().try_for_each(|it| load(it)));
        others.into_iter().try_for_each(load)
    })?;
    triggers.into_iter().filter(|program| program.fd().is_err()).try_for_each(load)
}

/// Finds where the kernel has mapped page tables, which no stable interface tells. It tries each possible place and
/// number of levels, until a walk of heft's own tables arrives at a random word that heft has stored.
fn calibrate(program: &mut RawTracePoint, wants_stacks: bool) -> Result<(), Failure> {
    let mark = RandomState::new().hash_one(());
    let address = std::ptr::from_ref(&mark).expose_provenance() as u64;
    for (gibibytes, levels) in (0..MAX_MEMORY_GIB).flat_map(|gibibytes| [(gibibytes, 4), (gibibytes, 5)]) {
        let mut options = RawTracePointRunOptions::new();
        options.args[..5].copy_from_slice(&[levels, gibibytes, wants_stacks.into(), address, mark]);
        if program.test_run(options)?.return_value == 1 {
            return Ok(());
        }
    }
    Err("its page tables cannot be read".into())
}

/// The verifier's log follows the first line of an error, and says nothing to a user.
fn refusal(failure: &(dyn Error + 'static)) -> Refusal {
    let innermost = std::iter::successors(Some(failure), |&error| error.source()).last().unwrap_or(failure).to_string();
    let cause = innermost.lines().next().unwrap_or_default();
    Refusal(format!("the kernel refused heft's eBPF programs, which need Linux 5.15 and no lockdown: {cause}"))
}

impl Source for Programs {
    fn attach(&mut self, scope: Scope) -> io::Result<()> {
        self.expects_every_end = scope == Scope::Children;
        let cpus: Vec<_> =
            if scope.is_inherited() { vec![None] } else { self.cpus.iter().copied().map(Some).collect() };
        for (counter, program) in &self.triggers {
            let mut attributes = Attributes::new(*counter).with_kernel_mode(true);
            attributes.0.sample_type = 0;
            let events = if *counter == Counter::FaultBegins { &mut self.beginnings } else { &mut self.ends };
            for &cpu in &cpus {
                events.add_trigger(attributes.open(scope, cpu)?, program.as_fd())?;
            }
        }
        Ok(())
    }

    fn set_enabled(&self, is_enabled: bool) {
        if self.expects_every_end && !is_enabled {
            // Counted first, so that a fault that is ending just now has its record by the time that the ring is read.
            self.ends_before_stop.set(self.ends.count());
        }
        self.ends.set_enabled(is_enabled);
        self.beginnings.set_enabled(is_enabled);
    }

    fn enter(&mut self, _ring: usize, bytes: &[u8], processes: &mut Processes) {
        let Some((record, rest)) = Record::parse(bytes) else { return };
        self.received_ends += u64::from(!record.has_failed());
        let Some((stack, python_frames)) = PythonStacks::split(rest, record.python_frames.into()) else { return };
        let Some(stack) = self.last_stacks.complete(record.cpu, stack, record.repeated as usize) else { return };
        if !processes.is_traced(record.pid) {
            return;
        }
        if !processes.has_room() {
            self.dropped += 1;
            return;
        }
        let (at, registers) = (record.place(), record.registers());
        let (start, is_in_kernel_mode) = (record.start_place(), record.is_in_kernel_mode());
        let stack = match record.stack_copy(&registers, stack) {
            Some(copy) => processes.unwind(start, is_in_kernel_mode, &registers, &copy).0,
            None => {
                self.lost_callers += 1;
                processes.innermost_frame(start, Some(registers.ip()))
            }
        };
        processes.python_stacks.enter(start, python_frames, record.is_python_truncated());
        processes.fault(at, record.fault(stack, registers.sp()));
    }

    fn read_python_frames(&mut self, main_stack: u64, offsets: PythonOffsets) {
        // The map makes room by dropping its oldest entry.
        _ = self.pythons.insert(main_stack, offsets, 0);
    }

    fn tracing(&self, is_over: bool) -> Tracing {
        // The kernel skips the programs on a CPU where some task was preempted while it used any eBPF map, and tells
        // nobody. Only the events' counts show it.
        let missing = if is_over { self.ends_before_stop.get().saturating_sub(self.received_ends) } else { 0 };
        let lost = self.state.get(&0, 0).map_or(0, |state| state.lost).max(missing) + self.dropped;
        Tracing { source: FaultSource::Ebpf, sees_kernel_mode: true, lost, lost_callers: self.lost_callers }
    }
}
