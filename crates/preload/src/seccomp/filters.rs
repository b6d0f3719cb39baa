//! Copies of the filters that the program has installed.
//!
//! A filter binds only the thread that installs it and that thread's descendants. heft cannot tell which those are, so
//! it obeys every filter in every thread. There is no lock, since any system call may come from a signal handler.

use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, AtomicUsize};

use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_LD, BPF_RET, c_long, sock_filter};

use super::bpf::{self, Call};

/// Four filters of the greatest length. Real ones have some hundreds of instructions.
const MAX_INSTRUCTIONS: usize = 4 * libc::BPF_MAXINSNS as usize;
const MAX_FILTERS: usize = 128;
/// Above the number of any call that heft makes.
const MAX_NUMBER: usize = 512;

static INSTRUCTIONS: [AtomicU64; MAX_INSTRUCTIONS] = [const { AtomicU64::new(0) }; MAX_INSTRUCTIONS];
static INSTRUCTIONS_USED: AtomicUsize = AtomicUsize::new(0);
static ENTRIES: [Entry; MAX_FILTERS] = [const { Entry::new() }; MAX_FILTERS];
static ENTRIES_USED: AtomicUsize = AtomicUsize::new(0);
/// Stands in for filters that there was no room for. Having no instructions, it allows nothing.
static OVERFLOW: Entry = Entry::new();
/// One bit for each call that is forbidden whatever its arguments.
static FORBIDDEN_NUMBERS: [AtomicU64; MAX_NUMBER / 64] = [const { AtomicU64::new(0) }; MAX_NUMBER / 64];
static IS_CONFINED: AtomicBool = AtomicBool::new(false);

/// One filter.
pub struct Entry {
    start: AtomicU32,
    length: AtomicU32,
    /// How many times it has been installed, or is being. It is obeyed unless that is 0.
    installs: AtomicU32,
}

impl Entry {
    const fn new() -> Self {
        Self { start: AtomicU32::new(0), length: AtomicU32::new(0), installs: AtomicU32::new(0) }
    }

    fn words(&self) -> &'static [AtomicU64] {
        let start = self.start.load(Relaxed) as usize;
        INSTRUCTIONS.get(start..start + self.length.load(Relaxed) as usize).unwrap_or_default()
    }

    fn allows(&self, call: &Call) -> bool {
        // SAFETY: an instruction is eight bytes, all of whose values are valid.
        let unpack = |word: &AtomicU64| unsafe { core::mem::transmute::<u64, sock_filter>(word.load(Relaxed)) };
        let action = bpf::action(|at| self.words().get(at).map(unpack), call);
        matches!(action, Some(libc::SECCOMP_RET_ALLOW | libc::SECCOMP_RET_LOG))
    }

    /// The kernel has refused the filter.
    pub fn withdraw(&self) {
        self.installs.fetch_sub(1, SeqCst);
    }
}

fn entries() -> impl Iterator<Item = &'static Entry> {
    ENTRIES.iter().take(ENTRIES_USED.load(SeqCst)).chain([&OVERFLOW]).filter(|entry| entry.installs.load(SeqCst) != 0)
}

/// Obeys a filter from now on. This must come before the kernel is given it.
pub fn add(filter: &[sock_filter]) -> &'static Entry {
    // SAFETY: an instruction is eight bytes, without padding.
    let words = || filter.iter().map(|&instruction| unsafe { core::mem::transmute::<sock_filter, u64>(instruction) });
    let copy = || {
        let start = INSTRUCTIONS_USED.fetch_add(filter.len(), Relaxed);
        for (to, from) in INSTRUCTIONS.get(start..start + filter.len())?.iter().zip(words()) {
            to.store(from, Relaxed);
        }
        let entry = ENTRIES.get(ENTRIES_USED.fetch_add(1, SeqCst))?;
        entry.start.store(start as u32, Relaxed);
        entry.length.store(filter.len() as u32, Relaxed);
        Some(entry)
    };
    // Each thread of a pool may install the same filter.
    let same = entries().find(|entry| entry.words().iter().map(|word| word.load(Relaxed)).eq(words()));
    let entry = same.or_else(copy).unwrap_or(&OVERFLOW);
    entry.installs.fetch_add(1, SeqCst);
    IS_CONFINED.store(true, SeqCst);
    entry
}

/// A filter that allows what strict mode does, of the calls that heft makes.
pub fn strict_mode() -> [sock_filter; 5] {
    let instruction = |code: u32, jt, k| sock_filter { code: code as u16, jt, jf: 0, k };
    [
        instruction(BPF_LD | BPF_ABS, 0, 0),
        instruction(BPF_JMP | BPF_JEQ, 2, libc::SYS_read as u32),
        instruction(BPF_JMP | BPF_JEQ, 1, libc::SYS_write as u32),
        instruction(BPF_RET, 0, libc::SECCOMP_RET_KILL_THREAD),
        instruction(BPF_RET, 0, libc::SECCOMP_RET_ALLOW),
    ]
}

/// For a filter of which heft has no copy.
pub(super) fn forbid(number: c_long) {
    FORBIDDEN_NUMBERS[number as usize / 64].fetch_or(1 << (number % 64), SeqCst);
    IS_CONFINED.store(true, SeqCst);
}

/// Whether heft knows of any filter.
#[inline(always)]
pub fn is_confined() -> bool {
    IS_CONFINED.load(SeqCst)
}

/// Whether the kernel would carry a call out.
#[inline(always)]
pub fn allows(number: c_long, arguments: &[usize]) -> bool {
    #[cold]
    fn run_filters(number: c_long, arguments: &[usize]) -> bool {
        let call = Call::new(number, arguments);
        FORBIDDEN_NUMBERS[number as usize / 64].load(SeqCst) >> (number % 64) & 1 == 0
            && entries().all(|entry| entry.allows(&call))
    }
    !is_confined() || run_filters(number, arguments)
}
