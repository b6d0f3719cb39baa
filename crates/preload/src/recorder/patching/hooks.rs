//! The hooks of patched functions.
//!
//! An allocator's entry has at most four arguments, as a rule, and its callers expect it to use every scratch register.
//! Its stub passes itself as a fifth. For other functions, all registers are saved and passed on.

use core::ffi::CStr;
use core::ptr::null_mut;

use heft_wire::patch::{Action, Call, NO_ARGUMENT};
use heft_wire::record::PatchKind;

use super::cpu::{self, Registers};
use super::pools;
use super::stub::Stub;
use crate::arch::CallSite;
use crate::hooks::malloc::{Block, allocate, allocate_unless_seen, needs_to_see_free, report_free, resize};
use crate::hooks::mmap;
use crate::recorder::client::Client;
use crate::recorder::sending::send;
use crate::sys;
use crate::thread::Thread;

type Original = unsafe extern "C" fn(usize, usize, usize, usize) -> usize;
type Hook = unsafe extern "C" fn(usize, usize, usize, usize, &Stub) -> usize;

pub fn hook_for<C: Client>(call: &Call) -> usize {
    let hook: Hook = match call.action {
        _ if call.keeps_registers => keeping_registers::<C>,
        Action::Free if call.block == 0 => free::<C>,
        Action::AllocateDirectly => allocate_directly::<C>,
        Action::Allocate if call.size == 0 && call.count == NO_ARGUMENT => allocate_first::<C>,
        _ => any_entry::<C>,
    };
    hook as usize
}

#[inline(always)]
fn original(stub: &Stub) -> Original {
    // SAFETY: it is code, and a function ignores arguments that it does not have.
    unsafe { core::mem::transmute(stub.original()) }
}

unsafe extern "C" fn free<C: Client>(block: usize, b: usize, c: usize, d: usize, stub: &Stub) -> usize {
    // SAFETY: the program's own call.
    unsafe {
        match needs_to_see_free(block as Block) {
            true => free_slowly::<C>(block, b, c, d, stub),
            false => original(stub)(block, b, c, d),
        }
    }
}

#[inline(never)]
unsafe extern "C" fn free_slowly<C: Client>(block: usize, b: usize, c: usize, d: usize, stub: &Stub) -> usize {
    report_free::<C>(Thread::current(), block);
    // SAFETY: the program's own call.
    unsafe { original(stub)(block, b, c, d) }
}

unsafe extern "C" fn allocate_directly<C: Client>(size: usize, b: usize, c: usize, d: usize, stub: &Stub) -> usize {
    // SAFETY: the program's own call.
    unsafe {
        match Thread::current().sampler.skips(size) {
            true => original(stub)(size, b, c, d),
            false => allocate_first::<C>(size, b, c, d, stub),
        }
    }
}

/// For an entry whose first argument is the size.
#[unsafe(naked)]
unsafe extern "C" fn allocate_first<C: Client>(_: usize, _: usize, _: usize, _: usize, _: &Stub) -> usize {
    call_with_site!(allocate_first_at::<C>, 5)
}

unsafe extern "C" fn allocate_first_at<C: Client>(
    size: usize,
    b: usize,
    c: usize,
    d: usize,
    stub: &Stub,
    site: &CallSite,
) -> Block {
    // SAFETY: the program's own call.
    allocate::<C>(size, site, || unsafe { original(stub)(size, b, c, d) } as Block)
}

#[unsafe(naked)]
unsafe extern "C" fn any_entry<C: Client>(_: usize, _: usize, _: usize, _: usize, _: &Stub) -> usize {
    call_with_site!(any_entry_at::<C>, 5)
}

unsafe extern "C" fn any_entry_at<C: Client>(
    a: usize,
    b: usize,
    c: usize,
    d: usize,
    stub: &Stub,
    site: &CallSite,
) -> usize {
    // SAFETY: the program's own call.
    unsafe { serve::<C>(&stub.call, &[a, b, c, d], site, || original(stub)(a, b, c, d)) }
}

/// Its stub has a convention of its own.
#[unsafe(naked)]
unsafe extern "C" fn keeping_registers<C: Client>(_: usize, _: usize, _: usize, _: usize, _: &Stub) -> usize {
    call_with_registers!(keeping_registers_at::<C>)
}

/// The caller gets back the registers as the function left them.
unsafe extern "C" fn keeping_registers_at<C: Client>(registers: &mut Registers, stub: &Stub, site: &CallSite) {
    let (arguments, on_stack) = (registers.arguments(), stack_arguments(site));
    // SAFETY: the program's own call.
    unsafe {
        serve::<C>(&stub.call, &arguments, site, || {
            cpu::call_from_registers(registers, stub.original(), &on_stack);
            registers.result()
        })
    };
}

/// The words that would be arguments, if `--hook` has been given too few. They may lie beyond the end of the stack.
fn stack_arguments(site: &CallSite) -> [usize; cpu::STACK_ARGUMENTS] {
    let first = site.depth() + size_of::<CallSite>();
    let next_page = first.next_multiple_of(sys::SMALLEST_PAGE);
    let crosses = first + size_of::<[usize; cpu::STACK_ARGUMENTS]>() > next_page;
    let end = if crosses && !sys::is_readable(next_page as u64) { next_page } else { usize::MAX };
    // SAFETY: each word is in the page of the return address, or in one that has just been shown to be readable.
    let word = |address: usize| if address < end { unsafe { (address as *const usize).read_volatile() } } else { 0 };
    core::array::from_fn(|index| word(first + index * size_of::<usize>()))
}

/// Makes the call, records what it does, and returns its result.
#[inline(always)]
unsafe fn serve<C: Client>(
    call: &Call,
    arguments: &[usize],
    site: &CallSite,
    mut original: impl FnMut() -> usize,
) -> usize {
    let argument = |position: u8| arguments.get(usize::from(position)).copied();
    let word = |position: u8| argument(position).unwrap_or(0);
    let size = argument(call.size).map(|size| size.saturating_mul(argument(call.count).unwrap_or(1)));
    let (bytes, block, mut result) = (size.unwrap_or(0), word(call.block), 0);
    match call.action {
        Action::Allocate | Action::AllocateDirectly => result = allocate::<C>(bytes, site, || original() as _) as _,
        Action::Resize => result = resize::<C>(block as Block, bytes, site, || original() as _) as _,
        Action::AllocateInto => {
            allocate::<C>(bytes, site, || {
                result = original();
                // SAFETY: the function has just written there.
                if result as i32 == 0 { unsafe { *(block as *const Block) } } else { null_mut() }
            });
        }
        Action::Duplicate => {
            // SAFETY: a copy ends in a zero.
            let size_of = |copy: Block| unsafe { CStr::from_ptr(copy.cast()) }.count_bytes() + 1;
            result = allocate_unless_seen::<C>(site, || original() as _, size_of) as _;
        }
        Action::ResizeInPlace => {
            result = original();
            // The block is still the caller's, so the order of these events among other threads' does not matter.
            if result >= bytes {
                let wanted = bytes.saturating_add(word(call.size + 1));
                resize::<C>(block as Block, result.min(wanted), site, || block as Block);
            }
        }
        Action::Free => {
            if needs_to_see_free(block as Block) {
                report_free::<C>(Thread::current(), block);
            }
            result = original();
        }
        Action::DestroyHeap => {
            if C::is_connected() {
                send::<C>(Thread::current(), |context| context.writer.write(PatchKind::HeapDestroyed, []));
            }
            result = original();
        }
        Action::Map => {
            let arguments = (word(0) as _, word(1), word(2) as _, word(3) as _, word(4) as _, word(5) as _);
            result = mmap::map::<C>(arguments, site, || original() as _) as _;
        }
        Action::Unmap => {
            mmap::before_unmapping::<C>(word(0) as _, word(1), site);
            result = original();
        }
        Action::Remap => {
            result = mmap::remap::<C>((word(0) as _, word(1), word(2), word(3) as _), site, || original() as _) as _;
        }
        Action::MoveBreak => result = mmap::move_break::<C>(word(0) as _, site, || original() as _) as _,
        Action::Pool => result = pools::serve::<C>(size, argument(call.block), argument(call.arena), site, original),
    }
    result
}
