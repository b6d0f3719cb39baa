//! `mmap`, `mremap` and `munmap`. Mappings are never sampled.

use core::ffi::{c_int, c_void};

use libc::{MAP_FAILED, off_t};

use crate::arch::{CallSite, untagged};
use crate::events::{self, Mapping};
use crate::next::{self, next_functions};
use crate::thread::Thread;
use crate::{IS_STANDALONE, dumps, startup, sys};

type Address = *mut c_void;

next_functions! {
    MMAP = c"mmap": unsafe extern "C" fn(Address, usize, c_int, c_int, c_int, off_t) -> Address;
    MREMAP = c"mremap": unsafe extern "C" fn(Address, usize, usize, c_int, ...) -> Address;
    SBRK = c"sbrk": unsafe extern "C" fn(isize) -> Address;
    MUNMAP = c"munmap": unsafe extern "C" fn(Address, usize) -> c_int;
}

export_with_site! {
    mmap => mmap_at, 6;
    mmap64 => mmap_at, 6;
    mremap => mremap_at, 5;
    munmap => munmap_at, 2;
}

/// Whether a call is the program's own. An allocator's mappings are left out, or its blocks would count twice.
fn is_recorded(site: &CallSite) -> bool {
    startup::is_recording()
        && !Thread::current().is_inside_allocator(site)
        && !next::is_allocators_code(site.return_address)
}

/// The whole pages that a call names, or `None` if the kernel will refuse them.
fn pages(start: Address, length: usize) -> Option<[u64; 2]> {
    let (start, length) = (untagged(start as usize), length.checked_next_multiple_of(sys::page_size())? as u64);
    let is_in_user_space = start.checked_add(length)? <= 1 << 56;
    (is_in_user_space && start.is_multiple_of(sys::page_size() as u64)).then_some([start, length])
}

/// For `HEAP_PROFILE_MMAP_LOG`.
fn log(call: core::fmt::Arguments<'_>) {
    if IS_STANDALONE {
        dumps::gperftools::log_mapping(call);
    }
}

unsafe extern "C" fn mmap_at(
    hint: Address,
    length: usize,
    protection: c_int,
    flags: c_int,
    descriptor: c_int,
    offset: off_t,
    site: &CallSite,
) -> Address {
    let is_recorded = is_recorded(site);
    // SAFETY: the program's own call, made once heft has started.
    let start = unsafe { MMAP.get()(hint, length, protection, flags, descriptor, offset) };
    if let Some(range) = pages(start, length).filter(|_| startup::is_recording() && start != MAP_FAILED) {
        match (is_recorded, flags & libc::MAP_ANONYMOUS != 0) {
            (true, true) => events::mapping(Mapping::Map(range), site),
            (true, false) if flags & libc::MAP_FIXED != 0 => events::mapping(Mapping::Unmap(range), site),
            (false, true) => events::allocator_mapped(range),
            (_, false) => {}
        }
    }
    log(format_args!(
        "mmap(start={hint:p}, len={length}, prot={protection:#x}, flags={flags:#x}, fd={descriptor}, offset={offset:#x}) = {start:p}"
    ));
    start
}

unsafe extern "C" fn munmap_at(start: Address, length: usize, site: &CallSite) -> c_int {
    if is_recorded(site)
        && let Some(range) = pages(start, length)
    {
        events::mapping(Mapping::Unmap(range), site);
    }
    log(format_args!("munmap(start={start:p}, len={length})"));
    // SAFETY: the program's own call, made once heft has started.
    unsafe { MUNMAP.get()(start, length) }
}

unsafe extern "C" fn mremap_at(
    old: Address,
    old_length: usize,
    length: usize,
    flags: c_int,
    target: Address,
    site: &CallSite,
) -> Address {
    let old_range = if is_recorded(site) { pages(old, old_length) } else { None };
    if let Some(range) = old_range {
        events::mapping(Mapping::RemapBegin(range), site);
    }
    // SAFETY: the program's own call, made once heft has started.
    let new = unsafe { MREMAP.get()(old, old_length, length, flags, target) };
    if let Some(old) = old_range {
        let moved = pages(new, length).map(|new| Mapping::RemapEnd {
            old,
            new,
            old_stays: flags & libc::MREMAP_DONTUNMAP != 0,
        });
        events::mapping(moved.unwrap_or(Mapping::RemapFailed), site);
    }
    log(format_args!("mremap(old_addr={old:p}, old_size={old_length}, new_size={length}, flags={flags:#x}) = {new:p}"));
    new
}

/// Only dumps count it, as gperftools does.
#[unsafe(naked)]
#[cfg_attr(standalone, unsafe(no_mangle))]
pub unsafe extern "C" fn sbrk() {
    call_with_site!(sbrk_at, 1)
}

unsafe extern "C" fn sbrk_at(change: isize, site: &CallSite) -> Address {
    let is_recorded = is_recorded(site);
    // SAFETY: the program's own call, made once heft has started.
    let old_end = unsafe { SBRK.get()(change) };
    if change != 0 && old_end != MAP_FAILED {
        let range = [(old_end as u64).wrapping_add_signed(change.min(0) as i64), change.unsigned_abs() as u64];
        if is_recorded {
            events::mapping(if change > 0 { Mapping::Map(range) } else { Mapping::Unmap(range) }, site);
        }
        log(format_args!("sbrk(inc={change}) = {old_end:p}"));
    }
    old_end
}
