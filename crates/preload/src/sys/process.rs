//! Ids, signals and futexes.

use core::ptr::{from_mut, from_ref};
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::{Relaxed, SeqCst};

use super::gate::{Count, IN_PROGRESS, REFUSED, syscall};

/// How long a new filter waits for calls that were checked without it. One that takes longer is asleep in the kernel,
/// and so has passed the filters already.
const LONGEST_WAIT_MILLISECONDS: usize = 200;

/// For when a seccomp filter forbids asking.
static REMEMBERED_PID: AtomicU32 = AtomicU32::new(0);

/// `None` if a seccomp filter forbids asking.
pub fn try_pid() -> Option<u32> {
    // SAFETY: no arguments.
    u32::try_from(unsafe { syscall(libc::SYS_getpid, []) }).ok()
}

/// Where a filter forbids asking, a `vfork` child and the child of a fork that ran no handlers get their parent's.
pub fn pid() -> u32 {
    try_pid().unwrap_or_else(|| REMEMBERED_PID.load(Relaxed))
}

pub fn remember_pid(pid: u32) {
    REMEMBERED_PID.store(pid, Relaxed);
}

/// `None` if a seccomp filter forbids asking.
pub fn parent_pid() -> Option<u32> {
    // SAFETY: no arguments.
    u32::try_from(unsafe { syscall(libc::SYS_getppid, []) }).ok()
}

/// What the process has used. `None` if a seccomp filter forbids asking.
pub fn usage() -> Option<libc::rusage> {
    // SAFETY: zeroes are valid, and libc's structure is the kernel's.
    unsafe {
        let mut usage: libc::rusage = core::mem::zeroed();
        (syscall(libc::SYS_getrusage, [libc::RUSAGE_SELF as usize, from_mut(&mut usage) as usize]) == 0)
            .then_some(usage)
    }
}

pub fn tid() -> u32 {
    // SAFETY: no arguments.
    unsafe { syscall(libc::SYS_gettid, []) as u32 }
}

pub fn thread_has_ended(pid: u32, tid: u32) -> bool {
    // SAFETY: signal 0 only checks that the thread exists.
    unsafe { syscall(libc::SYS_tgkill, [pid as usize, tid as usize, 0]) == -(libc::ESRCH as isize) }
}

pub fn yield_now() {
    // SAFETY: no arguments.
    unsafe { syscall(libc::SYS_sched_yield, []) };
}

/// Returns the old mask.
pub fn replace_signal_mask(mask: u64) -> u64 {
    let mut old = 0_u64;
    let arguments = [libc::SIG_SETMASK as usize, from_ref(&mask) as usize, from_mut(&mut old) as usize, 8];
    // SAFETY: both sets have the kernel's size.
    unsafe { syscall(libc::SYS_rt_sigprocmask, arguments) };
    old
}

/// For a change that takes several stores, so that no signal handler can jump out of the middle of it.
pub fn without_signals<R>(change: impl FnOnce() -> R) -> R {
    let mask = replace_signal_mask(u64::MAX);
    let result = change();
    replace_signal_mask(mask);
    result
}

/// Sleeps while `word` is `expected`, for a tenth of a second at most. Works between processes.
pub fn futex_wait(word: &AtomicU32, expected: u32) {
    futex_wait_for(word, expected, 100);
}

fn futex_wait_for(word: &AtomicU32, expected: u32, milliseconds: i64) {
    let limit = libc::timespec { tv_sec: 0, tv_nsec: milliseconds * 1_000_000 };
    let arguments = [word.as_ptr() as usize, libc::FUTEX_WAIT as usize, expected as usize, from_ref(&limit) as usize];
    // SAFETY: both pointers are valid.
    if unsafe { syscall(libc::SYS_futex, arguments) } == REFUSED {
        yield_now();
    }
}

/// Waits until no other thread can be between checking a call against the filters and making it.
pub fn wait_for_calls_in_progress() {
    let mut tries = 0..LONGEST_WAIT_MILLISECONDS;
    for Count(count) in &IN_PROGRESS {
        while count.load(SeqCst) != 0 && tries.next().is_some() {
            futex_wait_for(&AtomicU32::new(0), 0, 1);
        }
    }
}

pub fn futex_wake_one(word: &AtomicU32) {
    // SAFETY: the pointer is valid.
    unsafe { syscall(libc::SYS_futex, [word.as_ptr() as usize, libc::FUTEX_WAKE as usize, 1]) };
}

/// For a futex of glibc's.
pub fn futex_wake_private(word: &AtomicU32) {
    let operation = (libc::FUTEX_WAKE | libc::FUTEX_PRIVATE_FLAG) as usize;
    // SAFETY: the pointer is valid.
    unsafe { syscall(libc::SYS_futex, [word.as_ptr() as usize, operation, 1]) };
}

pub fn file_size_limit() -> u64 {
    let mut limits = [u64::MAX; 2];
    // SAFETY: the kernel writes two words.
    unsafe { syscall(libc::SYS_prlimit64, [0, libc::RLIMIT_FSIZE as usize, 0, limits.as_mut_ptr() as usize]) };
    limits[0]
}

/// Ends in a zero.
pub fn thread_name() -> [u8; 16] {
    let mut name = [0; 16];
    // SAFETY: the kernel writes sixteen bytes.
    unsafe { syscall(libc::SYS_prctl, [libc::PR_GET_NAME as usize, name.as_mut_ptr() as usize]) };
    name
}
