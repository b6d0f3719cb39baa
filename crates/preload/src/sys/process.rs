//! Ids, clocks, signals and futexes.

use core::ptr::{from_mut, from_ref};
use core::sync::atomic::AtomicU32;

use crate::arch::syscall;

pub fn pid() -> u32 {
    // SAFETY: no arguments.
    unsafe { syscall(libc::SYS_getpid, []) as u32 }
}

pub fn parent_pid() -> u32 {
    // SAFETY: no arguments.
    unsafe { syscall(libc::SYS_getppid, []) as u32 }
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

pub fn monotonic_nanoseconds() -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is valid. This clock cannot fail, and libc reads it without entering the kernel.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

/// Returns the old mask.
pub fn replace_signal_mask(mask: u64) -> u64 {
    let mut old = 0_u64;
    let arguments = [libc::SIG_SETMASK as usize, from_ref(&mask) as usize, from_mut(&mut old) as usize, 8];
    // SAFETY: both sets have the kernel's size.
    unsafe { syscall(libc::SYS_rt_sigprocmask, arguments) };
    old
}

/// Sleeps while `word` is `expected`, for a tenth of a second at most. Works between processes.
pub fn futex_wait(word: &AtomicU32, expected: u32) {
    let limit = libc::timespec { tv_sec: 0, tv_nsec: 100_000_000 };
    let arguments = [word.as_ptr() as usize, libc::FUTEX_WAIT as usize, expected as usize, from_ref(&limit) as usize];
    // SAFETY: both pointers are valid.
    unsafe { syscall(libc::SYS_futex, arguments) };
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

pub fn write_to_stderr(text: &[u8]) {
    // SAFETY: the length is the slice's.
    unsafe { syscall(libc::SYS_write, [2, text.as_ptr() as usize, text.len()]) };
}
