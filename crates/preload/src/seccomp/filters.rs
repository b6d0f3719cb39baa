//! Copies of the filters that the program has installed.
//!
//! A filter binds only the thread that installs it and that thread's descendants. heft cannot tell which those are, so
//! it obeys every installed filter in every thread. There is no lock, since any system call may come from a signal handler.

use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, AtomicUsize};

use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_LD, BPF_RET, c_long, sock_filter};

use super::bpf::{self, Call};
use crate::arch;

/// Four filters of the greatest length. Real ones have some hundreds of instructions.
const MAX_INSTRUCTIONS: usize = 4 * libc::BPF_MAXINSNS as usize;
/// Real programs install a handful.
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

// The states of an entry. Any other is the thread pointer of its installer, the only thread that it can bind so far.
const UNUSED: usize = 0;
const BEING_INSTALLED_FOR_ALL: usize = 1;
const INSTALLED: usize = 2;

/// One filter.
pub struct Entry {
    start: AtomicU32,
    length: AtomicU32,
    state: AtomicUsize,
}

impl Entry {
    const fn new() -> Self {
        Self { start: AtomicU32::new(0), length: AtomicU32::new(0), state: AtomicUsize::new(UNUSED) }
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

    fn binds_this_thread(&self) -> bool {
        [INSTALLED, BEING_INSTALLED_FOR_ALL, arch::thread_pointer()].contains(&self.state.load(SeqCst))
    }

    /// The kernel has accepted the filter, or refused it.
    pub fn settle(&self, is_installed: bool) {
        self.state.store(if is_installed { INSTALLED } else { UNUSED }, SeqCst);
    }
}

fn entries() -> impl Iterator<Item = &'static Entry> {
    ENTRIES.iter().take(ENTRIES_USED.load(SeqCst)).chain([&OVERFLOW])
}

/// Obeys a filter from now on. This must come before the kernel is given it, and any entry must be settled afterwards.
///
/// The kernel may refuse it, so until then other threads obey it only if it `is_for_all_threads`.
pub fn add(filter: &[sock_filter], is_for_all_threads: bool) -> Option<&'static Entry> {
    // SAFETY: an instruction is eight bytes, without padding.
    let words = || filter.iter().map(|&instruction| unsafe { core::mem::transmute::<sock_filter, u64>(instruction) });
    // Each thread of a pool may install the same filter.
    let is_same = |entry: &Entry| entry.words().iter().map(|word| word.load(Relaxed)).eq(words());
    if entries().any(|entry| entry.state.load(SeqCst) == INSTALLED && is_same(entry)) {
        return None;
    }
    let copy = || {
        let start = INSTRUCTIONS_USED.fetch_add(filter.len(), Relaxed);
        for (to, from) in INSTRUCTIONS.get(start..start + filter.len())?.iter().zip(words()) {
            to.store(from, Relaxed);
        }
        let entry = ENTRIES.get(ENTRIES_USED.fetch_add(1, SeqCst))?;
        entry.start.store(start as u32, Relaxed);
        entry.length.store(filter.len() as u32, Relaxed);
        entry.state.store(if is_for_all_threads { BEING_INSTALLED_FOR_ALL } else { arch::thread_pointer() }, SeqCst);
        Some(entry)
    };
    let entry = copy();
    if entry.is_none() {
        OVERFLOW.settle(true);
    }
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
            && entries().filter(|entry| entry.binds_this_thread()).all(|entry| entry.allows(&call))
    }
    !is_confined() || run_filters(number, arguments)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn other_threads_obey_a_filter_once_it_can_bind_them() {
        // Only a call that nothing makes is forbidden, since other tests run in this process.
        let mut filter = strict_mode();
        (filter[1].k, filter[1].jt, filter[2].jt, filter[2].jf) = (libc::SYS_acct as u32, 1, 1, 1);
        let is_allowed = || allows(libc::SYS_acct, &[]);
        let here_and_elsewhere = || [is_allowed(), std::thread::spawn(is_allowed).join().unwrap()];
        for (is_for_all_threads, is_installed) in [(false, false), (true, false), (false, true)] {
            let entry = add(&filter, is_for_all_threads).unwrap();
            assert_eq!(here_and_elsewhere(), [false, !is_for_all_threads]);
            entry.settle(is_installed);
            assert_eq!(here_and_elsewhere(), [!is_installed; 2]);
        }
        assert!(add(&filter, false).is_none() && allows(libc::SYS_getpid, &[]));
    }
}
