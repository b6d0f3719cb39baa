//! The one way into the kernel. A call that the program's seccomp filters would not allow is never made.

use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::{Release, SeqCst};

use crate::sampler::scramble;
use crate::{arch, seccomp};

/// What a call returns that was not made. It lies just outside the range of the kernel's errors.
pub const REFUSED: isize = -4096;

#[repr(align(64))]
pub struct Count(pub AtomicU32);

/// The calls that have been checked and have not returned. Threads are spread over several cache lines.
pub static IN_PROGRESS: [Count; 16] = [const { Count(AtomicU32::new(0)) }; 16];

/// # Safety
/// As for the call itself.
#[inline(always)]
pub unsafe fn syscall<const N: usize>(number: libc::c_long, arguments: [usize; N]) -> isize {
    #[inline(never)]
    unsafe fn call(number: libc::c_long, arguments: [usize; 6]) -> isize {
        let Count(count) = &IN_PROGRESS[scramble(arch::thread_pointer() as u64) as usize % IN_PROGRESS.len()];
        count.fetch_add(1, SeqCst);
        let is_allowed = seccomp::allows(number, &arguments);
        // SAFETY: the caller vouches for the call.
        let result = if is_allowed { unsafe { arch::syscall(number, arguments) } } else { REFUSED };
        count.fetch_sub(1, Release);
        result
    }
    // SAFETY: as above.
    unsafe { call(number, core::array::from_fn(|index| arguments.get(index).copied().unwrap_or(0))) }
}
