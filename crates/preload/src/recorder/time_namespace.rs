//! The kernel's own monotonic clock, for a process whose time namespace may shift the one that it reads.

use core::ffi::c_int;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::{Acquire, Relaxed};

use heft_wire::time_namespace::{choose_offset, wall_clock_lead};
use heft_wire::{Clock, Header};

use crate::sys;

/// What the namespace adds, in nanoseconds. It wraps round if that is negative.
static OFFSET: AtomicU64 = AtomicU64::new(0);

#[inline(always)]
pub fn kernel_nanoseconds() -> u64 {
    sys::monotonic_nanoseconds().wrapping_sub(OFFSET.load(Relaxed))
}

/// Whether a `setns` with this second argument can join a time namespace.
pub fn may_be_joined_by(kinds: c_int) -> bool {
    const CLONE_NEWTIME: c_int = 0x80;
    kinds == 0 || kinds & CLONE_NEWTIME != 0
}

/// Must precede the first stamp after an exec, a fork or a `setns`, each of which can put a process in another namespace.
pub fn update_offset(header: &Header, clock: Clock) {
    // No namespace shifts the CPU's counter.
    let (Clock::Monotonic { origin }, recorders_lead @ 1..) = (clock, header.wall_clock_lead.load(Relaxed)) else {
        return;
    };
    let reader = |clock| move || sys::nanoseconds(clock);
    if let Some(own_lead) = wall_clock_lead(reader(libc::CLOCK_REALTIME_COARSE), reader(libc::CLOCK_MONOTONIC_COARSE)) {
        let offsets = [OFFSET.load(Relaxed), recorders_lead.wrapping_sub(own_lead)];
        let recorders_stamp = header.read_up_to.load(Acquire);
        let own_stamp = sys::monotonic_nanoseconds().wrapping_sub(origin);
        OFFSET.store(choose_offset(offsets, own_stamp, recorders_stamp), Relaxed);
    }
}
