//! `malloc` and `free` for the blocks that are not sampled, which are nearly all.
//!
//! They are in assembly because this library is built with frame pointers, which would add half as much again. What
//! the hooks test for with a branch is here in the words that they read.

use core::ffi::CStr;
use core::sync::atomic::Ordering::{Relaxed, Release};
use core::sync::atomic::{AtomicBool, AtomicUsize};

use heft_wire::attach::SPARE_THREAD_BYTES;

use crate::backend::Backend;
use crate::hooks::malloc::{self, Block, FREE, MALLOC};
use crate::mode::Mode;
use crate::{arch, watch_filter};

/// From the thread pointer to the countdown, for the first copy of this library in a process.
const COUNTDOWN: usize = SPARE_THREAD_BYTES.start as usize;

/// Where a block goes once it has been counted off, and where one goes that the watch filter does not hold.
static AFTER_MALLOC: AtomicUsize = AtomicUsize::new(0);
static AFTER_FREE: AtomicUsize = AtomicUsize::new(0);
static HAS_RECORDED: AtomicBool = AtomicBool::new(false);

pub(super) fn hook<B: Backend>(name: &CStr) -> Option<usize> {
    let is_first_copy = arch::thread_storage().addr().wrapping_sub(arch::thread_pointer()) == COUNTDOWN;
    let hook = match name.to_bytes() {
        b"malloc" if is_first_copy => fast_malloc::<B> as *const (),
        b"free" => fast_free::<B> as *const (),
        _ => return None,
    };
    Some(hook.addr())
}

/// To be called before any call is diverted, and before each recording.
pub(super) fn prepare<B: Backend>(mode: Mode) {
    // Threads may still have an earlier recording's countdowns, which only the ordinary hook can tell.
    let has_recorded = HAS_RECORDED.swap(true, Relaxed);
    let after_malloc = if has_recorded { (uncount::<B> as *const ()).addr() } else { MALLOC.slot().address() };
    let sees_all = mode == Mode::Exact;
    let after_free = if sees_all { (malloc::free_slowly::<B> as *const ()).addr() } else { FREE.slot().address() };
    AFTER_MALLOC.store(after_malloc, Release);
    AFTER_FREE.store(after_free, Release);
}

/// A program may have copied the address of `free`, and go on calling it between recordings.
pub(super) fn finish() {
    AFTER_FREE.store(FREE.slot().address(), Release);
}

unsafe extern "C" fn ordinary_malloc<B: Backend>(size: usize) -> Block {
    // SAFETY: the program's own call.
    unsafe { malloc::malloc::<B>(size) }
}

#[unsafe(naked)]
unsafe extern "C" fn fast_malloc<B: Backend>(size: usize) -> Block {
    core::arch::naked_asm!(
        ".cfi_startproc",
        "cmp fs:[{countdown}], rdi",
        "jbe {ordinary}",
        "sub fs:[{countdown}], rdi",
        "jmp [rip + {next}]",
        ".cfi_endproc",
        countdown = const COUNTDOWN,
        ordinary = sym ordinary_malloc::<B>,
        next = sym AFTER_MALLOC,
    )
}

/// Takes back what [`fast_malloc`] counted off, and leaves the block to the ordinary hook.
#[unsafe(naked)]
unsafe extern "C" fn uncount<B: Backend>(size: usize) -> Block {
    core::arch::naked_asm!(
        ".cfi_startproc",
        "add fs:[{countdown}], rdi",
        "jmp {ordinary}",
        ".cfi_endproc",
        countdown = const COUNTDOWN,
        ordinary = sym ordinary_malloc::<B>,
    )
}

#[unsafe(naked)]
unsafe extern "C" fn fast_free<B: Backend>(block: Block) {
    core::arch::naked_asm!(
        ".cfi_startproc",
        "imul eax, edi, {multiplier}",
        "shr eax, {shift}",
        "lea rcx, [rip + {counts}]",
        "cmp byte ptr [rcx + rax], 0",
        "jne {slowly}",
        "jmp [rip + {next}]",
        ".cfi_endproc",
        multiplier = const watch_filter::MULTIPLIER as i32,
        shift = const watch_filter::SHIFT,
        counts = sym watch_filter::COUNTS,
        slowly = sym malloc::free_slowly::<B>,
        next = sym AFTER_FREE,
    )
}
