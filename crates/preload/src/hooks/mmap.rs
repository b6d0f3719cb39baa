//! `mmap`, `mremap`, `munmap` and `sbrk`. Mappings are never sampled.

use core::ffi::{c_int, c_void};

use libc::{MAP_FAILED, off_t};

use super::jumps::recover_if_unwound;
use crate::arch::{CallSite, untagged};
use crate::backend::{Backend, Mapping};
use crate::next::{self, next_functions};
use crate::sys;
use crate::thread::Thread;

/// With five levels of page tables, the most that Linux has.
const USER_SPACE_END: u64 = 1 << 56;

type Address = *mut c_void;

next_functions! {
    MMAP = c"mmap": unsafe extern "C" fn(Address, usize, c_int, c_int, c_int, off_t) -> Address;
    MREMAP = c"mremap": unsafe extern "C" fn(Address, usize, usize, c_int, ...) -> Address;
    SBRK = c"sbrk": unsafe extern "C" fn(isize) -> Address;
    MUNMAP = c"munmap": unsafe extern "C" fn(Address, usize) -> c_int;
}

/// Whether a call is the program's own. An allocator's mappings are left out, or its blocks would count twice.
#[inline(always)]
pub fn is_recorded<B: Backend>(site: &CallSite) -> bool {
    recover_if_unwound::<B>();
    B::is_recording() && !Thread::current().is_inside_allocator(site) && !next::is_allocators_code(site.return_address)
}

/// The whole pages that a call names, or `None` if the kernel will refuse them.
fn pages(start: Address, length: usize) -> Option<[u64; 2]> {
    let (start, length) = (untagged(start as usize), length.checked_next_multiple_of(sys::page_size())? as u64);
    let is_in_user_space = start.checked_add(length)? <= USER_SPACE_END;
    (is_in_user_space && start.is_multiple_of(sys::page_size() as u64)).then_some([start, length])
}

/// For pages that are about to go without a [`Mapping`] to say so.
pub fn before_discarding<B: Backend>(start: Address, length: usize) {
    if let Some(range) = pages(start, length).filter(|_| B::is_recording()) {
        B::releasing(range[1], Some(range));
    }
}

pub fn before_advice<B: Backend>(start: Address, length: usize, advice: c_int) {
    B::mode();
    if matches!(advice, libc::MADV_DONTNEED | libc::MADV_DONTNEED_LOCKED | libc::MADV_REMOVE) {
        before_discarding::<B>(start, length);
    }
}

pub unsafe extern "C" fn mmap_at<B: Backend>(
    hint: Address,
    length: usize,
    protection: c_int,
    flags: c_int,
    descriptor: c_int,
    offset: off_t,
    site: &CallSite,
) -> Address {
    // SAFETY: the program's own call, made once heft has started.
    let call = || unsafe { MMAP.get()(hint, length, protection, flags, descriptor, offset) };
    map::<B>((hint, length, protection, flags, descriptor, offset), site, call)
}

/// Records what `call` does, which is an `mmap` with these arguments.
#[inline(always)]
pub fn map<B: Backend>(
    (hint, length, protection, flags, descriptor, offset): (Address, usize, c_int, c_int, c_int, off_t),
    site: &CallSite,
    call: impl FnOnce() -> Address,
) -> Address {
    let is_recorded = is_recorded::<B>(site);
    // Allocators give pages back by mapping over them.
    if flags & libc::MAP_FIXED != 0 && B::is_recording() {
        B::releasing(length as u64, pages(hint, length));
    }
    let start = call();
    if let Some(range) = pages(start, length).filter(|_| B::is_recording() && start != MAP_FAILED) {
        let is_anonymous = flags & libc::MAP_ANONYMOUS != 0 || sys::is_dev_zero(descriptor);
        match (is_recorded, is_anonymous) {
            (true, true) => B::mapping(Mapping::Map(range), site),
            (true, false) if flags & libc::MAP_FIXED != 0 => B::mapping(Mapping::Unmap(range), site),
            (false, true) => B::allocator_mapped(range),
            (_, false) => {}
        }
        if is_recorded && !is_anonymous && flags & libc::MAP_SHARED != 0 {
            B::shared_mapping(range, site);
        }
    }
    B::log_mapping(format_args!(
        "mmap(start={hint:p}, len={length}, prot={protection:#x}, flags={flags:#x}, fd={descriptor}, offset={offset:#x}) = {start:p}"
    ));
    start
}

pub unsafe extern "C" fn munmap_at<B: Backend>(start: Address, length: usize, site: &CallSite) -> c_int {
    before_unmapping::<B>(start, length, site);
    // SAFETY: the program's own call, made once heft has started.
    unsafe { MUNMAP.get()(start, length) }
}

#[inline(always)]
pub fn before_unmapping<B: Backend>(start: Address, length: usize, site: &CallSite) {
    B::unmapping([start as u64, length as u64]);
    if !is_recorded::<B>(site) {
        before_discarding::<B>(start, length);
    } else if let Some(range) = pages(start, length) {
        B::releasing(range[1], None);
        B::mapping(Mapping::Unmap(range), site);
    }
    B::log_mapping(format_args!("munmap(start={start:p}, len={length})"));
}

pub unsafe extern "C" fn mremap_at<B: Backend>(
    old: Address,
    old_length: usize,
    length: usize,
    flags: c_int,
    target: Address,
    site: &CallSite,
) -> Address {
    // SAFETY: the program's own call, made once heft has started.
    remap::<B>((old, old_length, length, flags), site, || unsafe {
        MREMAP.get()(old, old_length, length, flags, target)
    })
}

#[inline(always)]
pub fn remap<B: Backend>(
    (old, old_length, length, flags): (Address, usize, usize, c_int),
    site: &CallSite,
    call: impl FnOnce() -> Address,
) -> Address {
    let old_range = if is_recorded::<B>(site) { pages(old, old_length) } else { None };
    if length < old_length && B::is_recording() {
        B::releasing((old_length - length) as u64, None);
    }
    if let Some(range) = old_range {
        B::mapping(Mapping::RemapBegin(range), site);
    }
    let new = call();
    if let Some(old) = old_range {
        let moved = pages(new, length).map(|new| Mapping::RemapEnd {
            old,
            new,
            old_stays: flags & libc::MREMAP_DONTUNMAP != 0,
        });
        B::mapping(moved.unwrap_or(Mapping::RemapFailed), site);
    }
    B::log_mapping(format_args!(
        "mremap(old_addr={old:p}, old_size={old_length}, new_size={length}, flags={flags:#x}) = {new:p}"
    ));
    new
}

/// What it adds counts as a mapping, as it does for gperftools.
pub unsafe extern "C" fn sbrk_at<B: Backend>(change: isize, site: &CallSite) -> Address {
    // SAFETY: the program's own call, made once heft has started.
    move_break::<B>(change, site, || unsafe { SBRK.get()(change) })
}

#[inline(always)]
pub fn move_break<B: Backend>(change: isize, site: &CallSite, call: impl FnOnce() -> Address) -> Address {
    let is_recorded = is_recorded::<B>(site);
    if change < 0 && B::is_recording() {
        B::releasing(change.unsigned_abs() as u64, None);
    }
    let old_end = call();
    if change != 0 && old_end != MAP_FAILED {
        let range = [(old_end as u64).wrapping_add_signed(change.min(0) as i64), change.unsigned_abs() as u64];
        if is_recorded {
            B::mapping(if change > 0 { Mapping::Map(range) } else { Mapping::Unmap(range) }, site);
        }
        B::log_mapping(format_args!("sbrk(inc={change}) = {old_end:p}"));
    }
    old_end
}
