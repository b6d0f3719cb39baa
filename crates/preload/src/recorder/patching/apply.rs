//! Writing a plan into a library's code. Every step that can fail comes before the first byte is changed.

use core::ptr::NonNull;

use heft_wire::patch::{Outcome, Patch, Plan, Purpose};

use super::stub::Stub;
use super::{cpu, hooks};
use crate::loader::Object;
use crate::recorder::client::Client;
use crate::{next, patched_libraries, sys};

/// Mappings for stubs are tried at twice the distance each time, up to this.
const FURTHEST: u64 = 1 << 30;

/// No thread may be running the library's code.
pub fn apply<'a, C: Client>(
    object: &Object,
    plan: &Plan,
    patches: impl Iterator<Item = &'a Patch> + Clone,
) -> Result<(), Outcome> {
    if patches.clone().any(|patch| patch.call.moves_call) && cpu::has_shadow_stack() {
        return Err(Outcome::ShadowStack);
    } else if !patches.clone().all(|patch| is_as_in_file(object, patch)) {
        return Err(Outcome::CodeDiffers);
    }
    let place = patched_libraries::free_place().ok_or(Outcome::NoRoom)?;
    let bytes = patches.clone().count() * size_of::<Stub>();
    let stubs = make_stubs::<C>(object, patches.clone(), bytes).ok_or(Outcome::NoRoom)?;
    // SAFETY: the stubs are finished, and the code only gains a right. It stays executable, since a process that may
    // not make code writable may not make it executable again either.
    let is_writable = unsafe {
        sys::protect(stubs.as_ptr() as u64..stubs.as_ptr() as u64 + bytes as u64, libc::PROT_READ | libc::PROT_EXEC)
            && protect_segments(object, patches.clone(), libc::PROT_WRITE)
    };
    if is_writable {
        if plan.purpose == Purpose::Allocator {
            next::note_allocator_may_nest();
        }
        place.fill(object, (stubs, bytes), &plan.mappers);
        for (patch, stub) in patches.clone().zip(addresses(stubs)) {
            let address = object.bias.wrapping_add(patch.address);
            if let Some(jump) = cpu::jump(address, stub) {
                // SAFETY: the bytes are writable and are the ones that the stub stands in for, and no thread is in them.
                unsafe { (address as *mut [u8; cpu::JUMP_BYTES]).write_unaligned(jump) };
                cpu::flush_code(stub..stub + size_of::<Stub>() as u64);
                cpu::flush_code(address..address + cpu::JUMP_BYTES as u64);
            }
        }
    } else {
        // SAFETY: nothing leads there.
        unsafe { sys::unmap(stubs, bytes) };
    }
    // SAFETY: these are the rights that the loader gave.
    unsafe { protect_segments(object, patches, 0) };
    if is_writable { Ok(()) } else { Err(Outcome::NotWritable) }
}

fn is_as_in_file(object: &Object, patch: &Patch) -> bool {
    let (address, expected) =
        (object.bias.wrapping_add(patch.address), patch.replaced.get(..patch.replaced_length as _));
    let is_code = object.protection_at(address).is_some_and(|rights| rights & libc::PROT_EXEC != 0);
    is_code && object.bytes_from(address).zip(expected).is_some_and(|(code, expected)| code.bytes.starts_with(expected))
}

fn addresses(stubs: NonNull<u8>) -> impl Iterator<Item = u64> {
    (stubs.as_ptr() as u64..).step_by(size_of::<Stub>())
}

/// Whole segments change, so that the program's list of mappings stays as it was.
unsafe fn protect_segments<'a>(object: &Object, patches: impl Iterator<Item = &'a Patch>, more_rights: i32) -> bool {
    let mut last = 0..0;
    patches.map(|patch| object.bias.wrapping_add(patch.address)).all(|address| {
        last.contains(&address)
            || object.segment_range(address).zip(object.protection_at(address)).is_some_and(|(range, rights)| {
                last = range.clone();
                // SAFETY: the caller vouches for the rights.
                unsafe { sys::protect(range, rights | more_rights) }
            })
    })
}

/// The kernel's own choice is usually near a library. An executable is far from that, and its heap grows upwards.
fn make_stubs<'a, C: Client>(
    object: &Object,
    patches: impl Iterator<Item = &'a Patch> + Clone,
    bytes: usize,
) -> Option<NonNull<u8>> {
    let nearest = bytes.next_multiple_of(sys::page_size()) as u64;
    let distances = core::iter::successors(Some(nearest), |distance| Some(distance * 2).filter(|&it| it <= FURTHEST));
    let below = distances.filter_map(|distance| object.start().checked_sub(distance));
    [0].into_iter().chain(below).find_map(|hint| {
        let stubs = sys::map_near(hint, bytes)?;
        let fits = patches.clone().zip(addresses(stubs)).all(|(patch, address)| {
            // SAFETY: the mapping has room for a stub for each patch.
            stub::<C>(object, patch, address).map(|stub| unsafe { (address as *mut Stub).write(stub) }).is_some()
        });
        if !fits {
            // SAFETY: nothing leads there.
            unsafe { sys::unmap(stubs, bytes) };
        }
        fits.then_some(stubs)
    })
}

/// `None` if the address is out of the library's reach.
fn stub<C: Client>(object: &Object, patch: &Patch, address: u64) -> Option<Stub> {
    cpu::jump(object.bias.wrapping_add(patch.address), address)?;
    Some(Stub {
        entry: cpu::entry_code(patch.call.keeps_registers),
        hook: hooks::hook_for::<C>(&patch.call),
        moved: patch.moved.placed_at(address + core::mem::offset_of!(Stub, moved) as u64, object.bias)?,
        call: patch.call,
    })
}
