//! Dumps as gperftools writes them: every block, and its triggers, file names and log lines.

use core::cmp::Reverse;
use core::ffi::c_int;
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicBool, AtomicU64};

use super::files::{self, Text, formatted, text_of};
use super::log::say;
use super::prefix::Prefix;
use super::stacks::{self, Pair, Stack};
use super::threads::{guarded, run_outside_heft};
use super::{live_blocks, mappings, sampling, walkers};
use crate::arch::CallSite;
use crate::buffer::Buffer;
use crate::lock::{Lock, Repair};
use crate::mode::{self, Mode};
use crate::thread::Thread;
use crate::{environment, loader, seccomp, sys};

/// Tells programs that this one starts that the plain prefix is taken. gperftools sets the top bit of the prefix's first
/// byte instead, which makes programs that check their environment for UTF-8 fail.
const TAKEN: &str = "HEFT_HEAPPROFILE_TAKEN";
const HEAP_OWNER: u32 = 0;

// The triggers of a dump, as indices. The last counts nanoseconds, and the others bytes.
const ALLOCATED: usize = 0;
const FREED: usize = 1;
const IN_USE: usize = 2;
const TIME: usize = 3;

pub static FILES: Lock<Files> = Lock::new(Files {
    prefix: Prefix::EMPTY,
    pid: 0,
    numbered_for: 0,
    last_number: 0,
    keeps_old: false,
    intervals: [0; 4],
});
static IS_RUNNING: AtomicBool = AtomicBool::new(false);
static STANDS_ASIDE: AtomicBool = AtomicBool::new(false);
static IS_QUIET: AtomicBool = AtomicBool::new(false);
static RECORDS_HEAP: AtomicBool = AtomicBool::new(true);
static RECORDS_MAPPINGS: AtomicBool = AtomicBool::new(false);
static LOGS_MAPPINGS: AtomicBool = AtomicBool::new(false);
/// By trigger, the figure at which a dump is due.
static DUE_AT: [AtomicU64; 4] = [const { AtomicU64::new(u64::MAX) }; 4];

pub struct Files {
    prefix: Prefix,
    /// The process that the prefix was chosen for.
    pid: u32,
    /// The forked child whose files `last_number` counts, if any.
    numbered_for: u32,
    last_number: u32,
    /// Numbers are passed over if they are taken, as by this pid's last program.
    keeps_old: bool,
    /// By trigger. 0 is off.
    intervals: [u64; 4],
}

pub fn is_running() -> bool {
    IS_RUNNING.load(Relaxed)
}

/// Whether a real tcmalloc is writing the dumps.
pub fn stands_aside() -> bool {
    STANDS_ASIDE.load(Relaxed)
}

pub fn records_mappings() -> bool {
    RECORDS_MAPPINGS.load(Relaxed) && is_running()
}

/// For `HEAP_PROFILE_MMAP_LOG`.
pub fn log_mapping(call: core::fmt::Arguments<'_>) {
    if LOGS_MAPPINGS.load(Relaxed) && is_running() {
        say(&[&formatted(call)]);
    }
}

fn log(parts: &[&[u8]]) {
    if !IS_QUIET.load(Relaxed) {
        say(parts);
    }
}

/// As `strtoll` reads it: whatever follows the digits is ignored, though not silently.
fn number(name: &str, default: i64) -> i64 {
    let Some(text) = environment::get(name).map(<[u8]>::trim_ascii) else { return default };
    let length = text
        .iter()
        .enumerate()
        .take_while(|&(at, byte)| byte.is_ascii_digit() || (at == 0 && b"+-".contains(byte)))
        .count();
    let value = core::str::from_utf8(&text[..length]).ok().and_then(|digits| digits.parse().ok()).unwrap_or(0);
    if length < text.len() {
        say(&[
            b"heft: ",
            name.as_bytes(),
            b"=",
            text,
            &formatted(format_args!(" is read as {value}; it takes a plain number")),
        ]);
    }
    value
}

fn switch(name: &str, default: bool) -> bool {
    environment::get(name).map_or(default, |text| text.first().is_none_or(|first| b"tTyY1".contains(first)))
}

/// `None` if `HEAPPROFILE` is not set.
pub(super) fn start_from_environment() -> Option<Mode> {
    let given = environment::get("HEAPPROFILE").filter(|prefix| !prefix.is_empty())?;
    if loader::is_defined_elsewhere(c"HeapProfilerStart") {
        STANDS_ASIDE.store(true, Relaxed);
        say(&[b"heft: tcmalloc is acting on HEAPPROFILE itself, so heft stands aside"]);
        return Some(Mode::Off);
    }
    let mut prefix = text_of(&[given]);
    let is_marked = given[0] >= 0x80 && core::str::from_utf8(given).is_err();
    let is_child = is_marked || environment::get(TAKEN) == Some(given);
    if is_child {
        if let Some(first) = prefix.first_mut().filter(|_| is_marked) {
            *first &= 0x7f;
        }
        write!(prefix, "_{}", sys::pid());
    }
    let prefix = Prefix::inherited(&prefix);
    if !is_child && switch("HEAP_PROFILE_CLEANUP", true) {
        files::remove_series(&prefix.path());
    }
    listen_for_signal();
    begin(prefix, is_child);
    Some(Mode::Exact)
}

/// The environment cannot be changed until libc has started.
///
/// # Safety
/// No other thread may be using the environment.
pub(super) unsafe fn on_load() {
    if let Some(prefix) = environment::get("HEAPPROFILE").filter(|_| is_running()) {
        // SAFETY: the caller vouches for that.
        unsafe {
            environment::set(TAKEN, prefix);
            guarded(Thread::current(), || FILES.with(|files| files.prefix.pass_on()));
        }
    }
}

fn listen_for_signal() {
    type Sigaction = unsafe extern "C" fn(c_int, *const libc::sigaction, *mut libc::sigaction) -> c_int;
    extern "C" fn on_signal(_: c_int) {
        run_outside_heft(|| dump(b"signal"));
    }
    let Some(text) = environment::get("HEAPPROFILESIGNAL") else { return };
    let signal = c_int::try_from(number("HEAPPROFILESIGNAL", 0)).unwrap_or(0);
    let sigaction =
        loader::in_libc(c"sigaction").filter(|_| seccomp::allows(libc::SYS_rt_sigaction, &[signal as usize]));
    // SAFETY: the symbol is that function. Zeroes are a valid action, and the handler makes only system calls.
    // errno's address is always valid.
    let is_installed = sigaction.is_some_and(|sigaction| unsafe {
        let sigaction = core::mem::transmute::<usize, Sigaction>(sigaction.address());
        let (mut action, mut old): (libc::sigaction, libc::sigaction) = core::mem::zeroed();
        (action.sa_sigaction, action.sa_flags) = (on_signal as *const () as usize, libc::SA_RESTART);
        let errno = *libc::__errno_location();
        let is_free = sigaction(signal, core::ptr::null(), &mut old) == 0 && old.sa_sigaction <= libc::SIG_IGN;
        let is_installed = is_free && sigaction(signal, &action, &mut old) == 0;
        *libc::__errno_location() = errno;
        is_installed
    });
    match is_installed {
        true => log(&[&formatted(format_args!("Using signal {signal} as heap profiling switch"))]),
        false => say(&[b"heft: HEAPPROFILESIGNAL=", text, b" is not a signal that can be used, and is ignored"]),
    }
}

/// `HeapProfilerStart`.
pub fn start(prefix: &[u8]) {
    if sampling::is_jemalloc_style() {
        return say(&[b"heft: MALLOC_CONF has turned profiling on, so HeapProfilerStart is ignored"]);
    }
    if guarded(Thread::current(), || begin(Prefix::new(prefix), false)) == Some(true) {
        mode::set(Mode::Exact);
    }
}

fn begin(prefix: Prefix, keeps_old: bool) -> bool {
    FILES.with(|files| {
        if is_running() {
            return false;
        }
        let intervals = [
            ("HEAP_PROFILE_ALLOCATION_INTERVAL", 1 << 30, 1),
            ("HEAP_PROFILE_DEALLOCATION_INTERVAL", 0, 1),
            ("HEAP_PROFILE_INUSE_INTERVAL", 100 << 20, 1),
            ("HEAP_PROFILE_TIME_INTERVAL", 0, 1_000_000_000),
        ];
        let intervals =
            intervals.map(|(name, default, unit)| (number(name, default).max(0) as u64).saturating_mul(unit));
        // A forked child that starts afresh is still given the prefix that its parent uses.
        let pid = if files.pid != 0 && *files.prefix.given == *prefix.given { files.pid } else { sys::pid() };
        *files = Files { prefix, pid, keeps_old, intervals, ..*files };
        let only_mappings = switch("HEAP_PROFILE_ONLY_MMAP", false);
        RECORDS_HEAP.store(!only_mappings, Relaxed);
        RECORDS_MAPPINGS.store(only_mappings || switch("HEAP_PROFILE_MMAP", false), Relaxed);
        LOGS_MAPPINGS.store(switch("HEAP_PROFILE_MMAP_LOG", false), Relaxed);
        IS_QUIET.store(number("PERFTOOLS_VERBOSE", 0) < 0, Relaxed);
        clear();
        DUE_AT[IN_USE].store(0, Relaxed);
        files.rearm(0, 0);
        log(&[b"Starting tracking the heap"]);
        IS_RUNNING.store(true, Relaxed);
        true
    })
}

fn clear() {
    mappings::RANGES.with(|ranges| *ranges = Buffer::new());
    live_blocks::clear(false, || ());
}

/// `HeapProfilerStop`, which writes no dump.
pub fn stop() {
    guarded(Thread::current(), || {
        FILES.with(|_| {
            if IS_RUNNING.swap(false, Relaxed) {
                mode::set(Mode::Off);
                clear();
            }
        });
    });
}

/// `HeapProfilerDump`.
pub fn dump(reason: &[u8]) {
    guarded(Thread::current(), || FILES.with(|files| files.dump(reason)));
}

/// `GetHeapProfile`: a block from `malloc`, which is not recorded.
pub fn profile_text() -> *mut u8 {
    let copy = || {
        let text = if is_running() { profile() } else { Text::new() };
        // SAFETY: the block has room for the text, and a zero after it.
        unsafe {
            let block = libc::calloc(text.len() + 1, 1).cast::<u8>();
            if !block.is_null() {
                block.copy_from_nonoverlapping(text.as_ptr(), text.len());
            }
            block
        }
    };
    guarded(Thread::current(), copy).unwrap_or(core::ptr::null_mut())
}

pub(super) fn on_exit() {
    let (allocated, freed) = live_blocks::totals();
    let (amount, unit) = match allocated - freed {
        bytes @ ..0x400 => (bytes, "bytes"),
        bytes @ ..0x10_0000 => (bytes >> 10, "kB"),
        bytes => (bytes >> 20, "MB"),
    };
    if is_running() {
        FILES.with(|files| files.dump(&formatted(format_args!("Exiting, {amount} {unit} in use"))));
    }
}

#[inline(always)]
pub(super) fn allocated(thread: &Thread, address: usize, size: usize, site: &CallSite) {
    if RECORDS_HEAP.load(Relaxed)
        && let Some(tally) = walkers::stack_at(thread, site).and_then(|stack| stack.lasting_tally(HEAP_OWNER))
    {
        live_blocks::add(address, size, tally);
        dump_if_due();
    }
}

/// The first trigger that has been reached.
#[inline(always)]
fn due(allocated: u64, freed: u64) -> Option<usize> {
    let now = if DUE_AT[TIME].load(Relaxed) == u64::MAX { 0 } else { sys::monotonic_nanoseconds() };
    [allocated, freed, allocated - freed, now]
        .iter()
        .zip(&DUE_AT)
        .position(|(&value, due_at)| value >= due_at.load(Relaxed))
}

#[inline(always)]
pub(super) fn dump_if_due() {
    #[cold]
    fn dump_for_trigger(files: &mut Files) {
        let (allocated, freed) = live_blocks::totals();
        let [allocated_mb, freed_mb, used_mb] = [allocated, freed, allocated - freed].map(|bytes| bytes >> 20);
        let reason = match due(allocated, freed) {
            Some(ALLOCATED) => {
                formatted(format_args!("{allocated_mb} MB allocated cumulatively, {used_mb} MB currently in use"))
            }
            Some(FREED) => formatted(format_args!("{freed_mb} MB freed cumulatively, {used_mb} MB currently in use")),
            Some(IN_USE) => formatted(format_args!("{used_mb} MB currently in use")),
            Some(_) => {
                let last = DUE_AT[TIME].load(Relaxed) - files.intervals[TIME];
                formatted(format_args!(
                    "{} sec since the last dump",
                    (sys::monotonic_nanoseconds() - last) / 1_000_000_000
                ))
            }
            // Another thread has seen to it.
            None => return,
        };
        files.dump(&reason);
        files.rearm(allocated, freed);
    }
    let (allocated, freed) = live_blocks::totals();
    if due(allocated, freed).is_some() {
        // A timer that jumps out of every dump would otherwise keep the program from ever allocating again.
        sys::without_signals(|| FILES.with(dump_for_trigger));
    }
}

impl Repair for Files {
    /// Dumps that a `malloc` sets off are written with signals blocked.
    fn repair(&mut self) {}
}

impl Files {
    fn rearm(&self, allocated: u64, freed: u64) {
        let bases = [allocated, freed, allocated - freed + 1, sys::monotonic_nanoseconds()];
        for (index, (base, interval)) in bases.into_iter().zip(self.intervals).enumerate() {
            let due_at = if interval == 0 { u64::MAX } else { base.saturating_add(interval) };
            // The mark for the bytes in use only ever rises.
            DUE_AT[index]
                .store(if index == IN_USE { due_at.max(DUE_AT[IN_USE].load(Relaxed)) } else { due_at }, Relaxed);
        }
    }

    fn dump(&mut self, reason: &[u8]) {
        if !is_running() {
            return;
        }
        let pid = sys::pid();
        let is_fork = pid != self.pid;
        if is_fork && core::mem::replace(&mut self.numbered_for, pid) != pid {
            self.last_number = 0;
        }
        let path = loop {
            self.last_number += 1;
            let mut path = self.prefix.path();
            if is_fork {
                write!(path, "_{pid}");
            }
            write!(path, ".{:04}.heap", self.last_number);
            if !self.keeps_old || !files::exists(&path) {
                break path;
            }
        };
        log(&[b"Dumping heap profile to ", &path, b" (", reason, b")"]);
        if !files::save(&path, &profile()) {
            say(&[b"Failed dumping heap profile to ", &path]);
        }
    }
}

fn write_pairs(text: &mut Text, [[live, live_bytes], [all, all_bytes]]: [Pair; 2]) {
    write!(text, "{live:6}: {live_bytes:8} [{all:6}: {all_bytes:8}] @");
}

fn profile() -> Text {
    let (mut records, mut sum) = (Buffer::<(bool, [Pair; 2], &Stack)>::new(), [[0; 2]; 2]);
    for stack in stacks::all() {
        for (tally, pairs) in stack.tallies().map(|tally| (tally, tally.read())).filter(|(_, pairs)| pairs[1][0] > 0) {
            let is_heap = tally.owner.load(Relaxed) == HEAP_OWNER;
            records.push((is_heap, pairs, stack));
            for (sum, part) in sum.as_flattened_mut().iter_mut().zip(pairs.as_flattened()) {
                *sum += part * u64::from(is_heap);
            }
        }
    }
    records
        .sort_unstable_by_key(|&(is_heap, pairs, stack)| (is_heap, Reverse(pairs[0][1]), core::ptr::from_ref(stack)));

    let mut text = text_of(&[b"heap profile: "]);
    write_pairs(&mut text, sum);
    text.extend(b" heapprofile\n");
    for &(_, pairs, stack) in records.iter() {
        write_pairs(&mut text, pairs);
        for &address in stack.addresses {
            files::write_address(&mut text, address, 8);
        }
        text.push(b'\n');
    }
    text.extend(b"\nMAPPED_LIBRARIES:\n");
    for line in files::maps().split(|&byte| byte == b'\n').filter(|line| !line.is_empty()) {
        let mut fields = line.splitn(6, |&byte| byte == b' ');
        let [range, rights, offset, _device, inode, path] = [(); 6].map(|()| fields.next().unwrap_or_default());
        let padding = &b"            "[inode.len().min(11)..];
        text.extend_with(&[
            range,
            b" ",
            rights,
            b" ",
            offset,
            b" 00:00 ",
            inode,
            padding,
            path.trim_ascii_start(),
            b"\n",
        ]);
    }
    text.depends_on(&records);
    text
}
