//! `mmap`, `mremap` and `munmap`. Mappings are never sampled.

use core::ffi::{c_int, c_void};

use heft_wire::record::Kind;
use libc::{MAP_FAILED, off_t};

use crate::arch::CallSite;
use crate::next::{self, next_functions};
use crate::thread::Thread;
use crate::{events, startup, sys};

type Address = *mut c_void;

next_functions! {
    MMAP = c"mmap": unsafe extern "C" fn(Address, usize, c_int, c_int, c_int, off_t) -> Address;
    MREMAP = c"mremap": unsafe extern "C" fn(Address, usize, usize, c_int, ...) -> Address;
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
    let length = length.checked_next_multiple_of(sys::page_size())?;
    let is_in_user_space = (start as usize).checked_add(length)? <= 1 << 56;
    (is_in_user_space && (start as usize).is_multiple_of(sys::page_size())).then_some([start as u64, length as u64])
}

fn send(kind: Kind, range: [u64; 2]) {
    events::send(Thread::current(), |context| context.writer.write(kind, range));
}

fn send_with_stack(kind: Kind, range: [u64; 2], site: &CallSite) {
    events::send(Thread::current(), |context| {
        context.send_stack(site);
        context.writer.write(kind, range);
    });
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
    if let Some(range) = pages(start, length).filter(|_| is_recorded && start != MAP_FAILED) {
        if flags & libc::MAP_ANONYMOUS != 0 {
            send_with_stack(Kind::Map, range, site);
        } else if flags & libc::MAP_FIXED != 0 {
            send(Kind::Unmap, range);
        }
    }
    start
}

unsafe extern "C" fn munmap_at(start: Address, length: usize, site: &CallSite) -> c_int {
    if is_recorded(site)
        && let Some(range) = pages(start, length)
    {
        send(Kind::Unmap, range);
    }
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
        send(Kind::RemapBegin, range);
    }
    // SAFETY: the program's own call, made once heft has started.
    let new = unsafe { MREMAP.get()(old, old_length, length, flags, target) };
    if old_range.is_some() {
        events::send(Thread::current(), |context| match pages(new, length) {
            Some([start, length]) => {
                context.send_stack(site);
                context.writer.write(Kind::RemapEnd, [start, length, u64::from(flags & libc::MREMAP_DONTUNMAP != 0)]);
            }
            None => context.writer.write(Kind::RemapFailed, []),
        });
    }
    new
}
