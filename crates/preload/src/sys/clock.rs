//! The monotonic clock.

use core::ffi::c_int;
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::files::Descriptor;
use crate::seccomp;

type GetTime = unsafe extern "C" fn(libc::clockid_t, *mut libc::timespec) -> c_int;

/// The sources that libc reads without entering the kernel.
const USER_SPACE_SOURCES: [&[u8]; 4] = [b"tsc", b"kvm-clock", b"arch_sys_counter", b"hyperv_clocksource_tsc_page"];

/// libc's own `clock_gettime`, or 0 if the clock may not be read.
static GET_TIME: AtomicUsize = AtomicUsize::new(0);

/// # Safety
/// `clock_gettime` must be the address of that function.
pub unsafe fn read_clock_with(clock_gettime: usize) {
    GET_TIME.store(clock_gettime, Relaxed);
}

/// For a process that would be killed for reading the clock.
pub fn stop_reading_clock() {
    GET_TIME.store(0, Relaxed);
}

/// 0 if the clock may not be read.
#[inline(always)]
pub fn monotonic_nanoseconds() -> u64 {
    nanoseconds(libc::CLOCK_MONOTONIC)
}

/// The same, for any of the clocks that every kernel has.
pub fn nanoseconds(clock: libc::clockid_t) -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the address is 0 or that function's. The pointer is valid, and such a clock cannot fail.
    unsafe {
        if let Some(get_time) = core::mem::transmute::<usize, Option<GetTime>>(GET_TIME.load(Relaxed)) {
            get_time(clock, &mut time);
        }
    }
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

/// Whether libc must make a system call to read the clock. False if that cannot be found out, since it is rare.
pub fn clock_needs_system_call() -> bool {
    let mut name = [0; 32];
    Descriptor::open(c"/sys/devices/system/clocksource/clocksource0/current_clocksource", libc::O_RDONLY)
        .map(|file| file.read(&mut name))
        .is_some_and(|length| length > 0 && !USER_SPACE_SOURCES.contains(&name[..length].trim_ascii()))
}

pub fn may_ask_kernel_for_time() -> bool {
    seccomp::allows(libc::SYS_clock_gettime, &[libc::CLOCK_MONOTONIC as usize, GET_TIME.as_ptr() as usize])
}
