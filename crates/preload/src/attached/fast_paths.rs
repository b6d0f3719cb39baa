//! `malloc` and `free` for the blocks that are not sampled, which are nearly all.
//!
//! They are in assembly because this library is built with frame pointers, which would add half as much again. What
//! the hooks test for with a branch is here in the words that they read.

use core::ffi::CStr;
use core::sync::atomic::Ordering::{Relaxed, Release};
use core::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize};

use heft_wire::attach::THREAD_BYTES;

use crate::backend::Backend;
use crate::hooks::malloc::{self, Block, FREE, MALLOC};
use crate::mode::Mode;
use crate::next::Slot;
use crate::thread::Thread;
use crate::{arch, watch_filter};

/// A word of each thread's storage that stays 0, and so reads as a countdown that has run out.
const ALWAYS_ZERO: usize = size_of::<Thread>();
const _: () = assert!(ALWAYS_ZERO + size_of::<u64>() <= THREAD_BYTES as usize);

/// From the thread pointer to the countdown that `malloc` goes by.
static COUNTDOWN: AtomicUsize = AtomicUsize::new(0);
/// The watch filter's multiplier, or 0 if every `free` is to be seen.
static MULTIPLIER: AtomicU32 = AtomicU32::new(0);
static HAS_RECORDED: AtomicBool = AtomicBool::new(false);

pub(super) fn hook<B: Backend>(name: &CStr) -> Option<usize> {
    let hooks = [(c"malloc", fast_malloc::<B> as *const ()), (c"free", fast_free::<B> as *const ())];
    hooks.iter().find(|hook| hook.0 == name).map(|hook| hook.1.addr())
}

/// To be called before any call is diverted, and before each recording.
pub(super) fn prepare(mode: Mode) {
    // Threads may still have an earlier recording's countdowns, which only the ordinary hook can tell.
    let word = if HAS_RECORDED.swap(true, Relaxed) { ALWAYS_ZERO } else { 0 };
    COUNTDOWN.store(arch::thread_storage().addr().wrapping_sub(arch::thread_pointer()) + word, Release);
    // With a multiplier of 0, every block has the same count as the null pointer.
    if mode == Mode::Exact {
        watch_filter::add(0);
    }
    MULTIPLIER.store(if mode == Mode::Exact { 0 } else { watch_filter::MULTIPLIER }, Release);
}

/// A program may have copied the address of `free`, and go on calling it between recordings.
pub(super) fn finish() {
    MULTIPLIER.store(watch_filter::MULTIPLIER, Release);
}

unsafe extern "C" fn ordinary_malloc<B: Backend>(size: usize) -> Block {
    // SAFETY: the program's own call.
    unsafe { malloc::malloc::<B>(size) }
}

#[unsafe(naked)]
unsafe extern "C" fn fast_malloc<B: Backend>(size: usize) -> Block {
    core::arch::naked_asm!(
        ".cfi_startproc",
        "mov rax, [rip + {countdown}]",
        "cmp fs:[rax], rdi",
        "jbe {ordinary}",
        "sub fs:[rax], rdi",
        "jmp [rip + {next} + {address}]",
        ".cfi_endproc",
        countdown = sym COUNTDOWN,
        ordinary = sym ordinary_malloc::<B>,
        next = sym MALLOC,
        address = const Slot::ADDRESS_OFFSET,
    )
}

#[unsafe(naked)]
unsafe extern "C" fn fast_free<B: Backend>(block: Block) {
    core::arch::naked_asm!(
        ".cfi_startproc",
        "mov eax, [rip + {multiplier}]",
        "imul eax, edi",
        "shr eax, {shift}",
        "lea rcx, [rip + {counts}]",
        "cmp byte ptr [rcx + rax], 0",
        "jne {slowly}",
        "jmp [rip + {next} + {address}]",
        ".cfi_endproc",
        multiplier = sym MULTIPLIER,
        shift = const watch_filter::SHIFT,
        counts = sym watch_filter::COUNTS,
        slowly = sym malloc::free_slowly::<B>,
        next = sym FREE,
        address = const Slot::ADDRESS_OFFSET,
    )
}
