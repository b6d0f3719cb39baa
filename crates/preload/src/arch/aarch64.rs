//! arm64.

use core::arch::{asm, global_asm};

/// The size of what [`thread_storage`] points at.
pub const THREAD_STORAGE_BYTES: usize = 96;

// Initial-exec storage. Rust's own thread-locals go through the loader, which can call `malloc`.
global_asm!(
    ".pushsection .tbss,\"awT\",@nobits",
    ".globl heft_thread",
    ".hidden heft_thread",
    ".balign 8",
    "heft_thread:",
    ".zero {size}",
    ".popsection",
    size = const THREAD_STORAGE_BYTES,
);

#[inline(always)]
pub fn thread_storage() -> *const u8 {
    let offset: usize;
    // SAFETY: reads this library's offset from the thread pointer, which never changes.
    unsafe {
        asm!(
            "adrp {0}, :gottprel:heft_thread",
            "ldr {0}, [{0}, :gottprel_lo12:heft_thread]",
            out(reg) offset,
            options(nostack, pure, nomem, preserves_flags),
        );
    }
    thread_pointer().wrapping_add(offset) as *const u8
}

/// The address of the thread's control block, which glibc puts at the top of every stack but the first.
#[inline(always)]
pub fn thread_pointer() -> usize {
    let pointer: usize;
    // SAFETY: the ABI keeps the thread pointer in this register.
    unsafe { asm!("mrs {}, tpidr_el0", out(reg) pointer, options(nostack, pure, nomem, preserves_flags)) };
    pointer
}

#[inline(always)]
pub fn stack_pointer() -> usize {
    let pointer: usize;
    // SAFETY: this only reads the register.
    unsafe { asm!("mov {}, sp", out(reg) pointer, options(nostack, nomem, preserves_flags)) };
    pointer
}

/// Every function that makes a call has one already.
#[inline(always)]
pub fn keep_frame_pointer() {}

/// The stack pointer that a `jmp_buf` leads to. glibc hides it with a secret, whose address `pointer_guard` gives.
///
/// # Safety
/// `buffer` must be a `jmp_buf`, and the address that of a word.
pub unsafe fn jump_buffer_stack_pointer(
    buffer: *const usize,
    pointer_guard: impl FnOnce() -> Option<usize>,
) -> Option<usize> {
    const SP: usize = 13;
    // SAFETY: the caller vouches for both.
    Some(unsafe { *buffer.add(SP) ^ *(pointer_guard()? as *const usize) })
}

/// Where glibc keeps a thread's id, from its `pthread_t`.
pub const TID_OFFSET: u64 = 0xd0;

/// `AUDIT_ARCH_AARCH64`, by which a seccomp filter knows the CPU.
pub const AUDIT_ARCH: u32 = 0xc000_00b7;

/// The relocations that store a symbol's address: `R_AARCH64_ABS64`, `GLOB_DAT` and `JUMP_SLOT`.
pub const BINDING_RELOCATIONS: [u32; 3] = [257, 1025, 1026];

/// The CPU ignores a pointer's top byte, so allocators keep tags there. The kernel reports addresses without them.
#[inline(always)]
pub fn untagged(pointer: usize) -> u64 {
    pointer as u64 & u64::MAX >> 8
}

/// # Safety
/// `resolver` must be that of an indirect function.
pub unsafe fn resolve_indirect(resolver: usize) -> usize {
    /// Promises a second argument.
    const HAS_MORE: u64 = 1 << 62;
    // SAFETY: a resolver takes the CPU's capabilities, which the kernel always supplies.
    unsafe {
        core::mem::transmute::<usize, extern "C" fn(u64) -> usize>(resolver)(
            libc::getauxval(libc::AT_HWCAP) & !HAS_MORE,
        )
    }
}

#[inline(always)]
pub fn prefetch_for_writing<T>(address: *const T) {
    // SAFETY: a prefetch never faults.
    unsafe { asm!("prfm pstl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags)) };
}

/// A system call that sets no `errno` and is no cancellation point. Errors come back negated.
///
/// # Safety
/// As for the call itself.
#[inline(always)]
pub unsafe fn syscall<const N: usize>(number: libc::c_long, arguments: [usize; N]) -> isize {
    let argument = |index: usize| arguments.get(index).copied().unwrap_or(0);
    let result: isize;
    // SAFETY: the caller vouches for the call; the kernel changes only x0.
    unsafe {
        asm!(
            "svc #0",
            in("x8") number,
            inlateout("x0") argument(0) => result,
            in("x1") argument(1), in("x2") argument(2), in("x3") argument(3), in("x4") argument(4), in("x5") argument(5),
            options(nostack),
        );
    }
    result
}

#[cfg(shared_object)]
macro_rules! jump_instruction {
    () => {
        "b"
    };
}

/// The body of a naked function that runs `$inside` with a frame record at the bottom of `$bytes` bytes of stack, and
/// then `$after` without them.
macro_rules! with_frame {
    ($bytes:literal, [$($inside:literal),*], [$($after:literal),*], $target:path) => {
        core::arch::naked_asm!(
            ".cfi_startproc",
            "stp x29, x30, [sp, #-{bytes}]!",
            ".cfi_def_cfa_offset {bytes}",
            ".cfi_offset x29, -{bytes}",
            ".cfi_offset x30, 8 - {bytes}",
            "mov x29, sp",
            $($inside,)*
            "ldp x29, x30, [sp], #{bytes}",
            ".cfi_def_cfa_offset 0",
            ".cfi_restore x29",
            ".cfi_restore x30",
            $($after,)*
            ".cfi_endproc",
            bytes = const $bytes,
            target = sym $target,
        )
    };
}

/// The body of a naked function that calls `$target` with its own `$count` arguments and then a `&CallSite`.
macro_rules! call_with_site {
    ($target:path, 1) => { call_with_site!($target, passing "mov x1, x29") };
    ($target:path, 2) => { call_with_site!($target, passing "mov x2, x29") };
    ($target:path, 3) => { call_with_site!($target, passing "mov x3, x29") };
    ($target:path, 4) => { call_with_site!($target, passing "mov x4, x29") };
    ($target:path, 5) => { call_with_site!($target, passing "mov x5, x29") };
    ($target:path, 6) => { call_with_site!($target, passing "mov x6, x29") };
    ($target:path, passing $pass:literal) => { with_frame!(16, [$pass, "bl {target}"], ["ret"], $target) };
}

/// The body of a naked function that calls `$before` with its arguments, then jumps with them to the function which
/// that returns. The return address stays the program's.
macro_rules! call_then_jump {
    ($before:path) => {
        // A function that guards its entry takes a jump through x16 for a call.
        with_frame!(
            80,
            [
                "stp x0, x1, [sp, #16]",
                "stp x2, x3, [sp, #32]",
                "stp x4, x5, [sp, #48]",
                "str x6, [sp, #64]",
                "bl {target}",
                "mov x16, x0",
                "ldp x0, x1, [sp, #16]",
                "ldp x2, x3, [sp, #32]",
                "ldp x4, x5, [sp, #48]",
                "ldr x6, [sp, #64]"
            ],
            ["br x16"],
            $before
        )
    };
}

/// The body of a naked variadic function that calls `$target` with its first argument and an array of the rest.
macro_rules! call_with_list {
    ($target:path) => {
        // The seven register arguments go just under those on the stack.
        with_frame!(
            80,
            [
                "str x1, [sp, #24]",
                "stp x2, x3, [sp, #32]",
                "stp x4, x5, [sp, #48]",
                "stp x6, x7, [sp, #64]",
                "add x1, sp, #24",
                "bl {target}"
            ],
            ["ret"],
            $target
        )
    };
}
