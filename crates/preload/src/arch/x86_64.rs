//! x86-64.

use core::arch::{asm, global_asm};

/// The size of what [`thread_storage`] points at.
pub const THREAD_STORAGE_BYTES: usize = 96;

// Initial-exec storage. Rust's own thread-locals go through `__tls_get_addr`, which can call `malloc`.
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
    let storage: *const u8;
    // SAFETY: reads the thread pointer and this library's offset from it, neither of which ever changes.
    unsafe {
        asm!(
            "mov {0}, fs:0",
            "add {0}, [rip + heft_thread@GOTTPOFF]",
            out(reg) storage,
            options(nostack, pure, nomem),
        );
    }
    storage
}

/// The address of the thread's control block, which glibc puts at the top of every stack but the first.
#[inline(always)]
pub fn thread_pointer() -> usize {
    let pointer: usize;
    // SAFETY: the ABI keeps the thread pointer at `fs:0`.
    unsafe { asm!("mov {}, fs:0", out(reg) pointer, options(nostack, pure, nomem)) };
    pointer
}

/// Where glibc keeps a thread's id, from its `pthread_t`.
pub const TID_OFFSET: u64 = 0x2d0;

/// The thread's id, from where glibc keeps it in the control block. Attaching checks that it does.
#[inline(always)]
pub fn cached_tid() -> u32 {
    let tid: u32;
    // SAFETY: the control block is larger than that.
    unsafe { asm!("mov {:e}, fs:{}", out(reg) tid, const TID_OFFSET, options(nostack, readonly, preserves_flags)) };
    tid
}

#[inline(always)]
pub fn stack_pointer() -> usize {
    let pointer: usize;
    // SAFETY: this only reads the register.
    unsafe { asm!("mov {}, rsp", out(reg) pointer, options(nostack, nomem, preserves_flags)) };
    pointer
}

/// Gives the function that this is inlined into a frame pointer, which the compiler needs in order to realign the stack.
///
/// The compiler's option for that would also add three instructions to each fast path, which only jumps.
#[inline(always)]
pub fn keep_frame_pointer() {
    #[repr(align(32))]
    struct Overaligned(#[expect(dead_code)] u8);
    let local = core::mem::MaybeUninit::<Overaligned>::uninit();
    // SAFETY: this is only a comment, which keeps the local from being optimised away.
    unsafe { asm!("/* {} */", in(reg) local.as_ptr(), options(nostack, readonly, preserves_flags)) };
}

/// The stack pointer that a `jmp_buf` leads to. glibc hides it with a secret in the control block, and a rotation.
///
/// # Safety
/// `buffer` must be a `jmp_buf`.
pub unsafe fn jump_buffer_stack_pointer(buffer: *const usize, _: impl FnOnce() -> Option<usize>) -> Option<usize> {
    const RSP: usize = 6;
    const POINTER_GUARD: usize = 0x30;
    const ROTATION: u32 = 17;
    // SAFETY: the caller vouches for the buffer, and the control block is larger than that.
    Some(unsafe { (*buffer.add(RSP)).rotate_right(ROTATION) ^ *((thread_pointer() + POINTER_GUARD) as *const usize) })
}

/// `AUDIT_ARCH_X86_64`, by which a seccomp filter knows the CPU.
pub const AUDIT_ARCH: u32 = 0xc000_003e;

/// The relocations that store a symbol's address: `R_X86_64_64`, `GLOB_DAT` and `JUMP_SLOT`.
pub const BINDING_RELOCATIONS: [u32; 3] = [1, 6, 7];

/// Pointers carry no tags.
#[inline(always)]
pub fn untagged(pointer: usize) -> u64 {
    pointer as u64
}

/// # Safety
/// `resolver` must be that of an indirect function.
pub unsafe fn resolve_indirect(resolver: usize) -> usize {
    // SAFETY: a resolver takes no arguments.
    unsafe { core::mem::transmute::<usize, extern "C" fn() -> usize>(resolver)() }
}

#[inline(always)]
pub fn prefetch_for_writing<T>(address: *const T) {
    // SAFETY: a prefetch never faults, and a CPU without this one ignores it.
    unsafe { asm!("prefetchw [{}]", in(reg) address, options(nostack, readonly, preserves_flags)) };
}

/// A system call that sets no `errno` and is no cancellation point. Errors come back negated.
///
/// # Safety
/// As for the call itself.
#[inline(always)]
pub unsafe fn syscall<const N: usize>(number: libc::c_long, arguments: [usize; N]) -> isize {
    let argument = |index: usize| arguments.get(index).copied().unwrap_or(0);
    let result: isize;
    // SAFETY: the caller vouches for the call; the kernel clobbers only rcx and r11.
    unsafe {
        asm!(
            "syscall",
            inlateout("rax") number as isize => result,
            in("rdi") argument(0), in("rsi") argument(1), in("rdx") argument(2),
            in("r10") argument(3), in("r8") argument(4), in("r9") argument(5),
            lateout("rcx") _, lateout("r11") _,
            options(nostack),
        );
    }
    result
}

#[cfg(shared_object)]
macro_rules! jump_instruction {
    () => {
        "jmp"
    };
}

/// The body of a naked function that calls `$target` with its own `$count` arguments and then a `&CallSite`.
macro_rules! call_with_site {
    ($target:path, 1) => { call_with_site!($target, passing "mov rsi, rbp") };
    ($target:path, 2) => { call_with_site!($target, passing "mov rdx, rbp") };
    ($target:path, 3) => { call_with_site!($target, passing "mov rcx, rbp") };
    ($target:path, 4) => { call_with_site!($target, passing "mov r8, rbp") };
    ($target:path, 5) => { call_with_site!($target, passing "mov r9, rbp") };
    ($target:path, 6) => { call_with_site!($target, passing "push rbp; push rbp") };
    ($target:path, passing $pass:literal) => {
        core::arch::naked_asm!(
            ".cfi_startproc",
            "push rbp",
            ".cfi_def_cfa_offset 16",
            ".cfi_offset rbp, -16",
            "mov rbp, rsp",
            ".cfi_def_cfa_register rbp",
            $pass,
            "call {target}",
            "leave",
            ".cfi_def_cfa rsp, 8",
            "ret",
            ".cfi_endproc",
            target = sym $target,
        )
    };
}

/// The body of a naked function that calls `$before` with its arguments, then jumps with them to the function which
/// that returns. The return address stays the program's.
macro_rules! call_then_jump {
    ($before:path) => {
        core::arch::naked_asm!(
            ".cfi_startproc",
            "sub rsp, 56",
            ".cfi_adjust_cfa_offset 56",
            "mov [rsp], rdi; mov [rsp + 8], rsi; mov [rsp + 16], rdx",
            "mov [rsp + 24], rcx; mov [rsp + 32], r8; mov [rsp + 40], r9",
            "call {before}",
            "mov rdi, [rsp]; mov rsi, [rsp + 8]; mov rdx, [rsp + 16]",
            "mov rcx, [rsp + 24]; mov r8, [rsp + 32]; mov r9, [rsp + 40]",
            "add rsp, 56",
            ".cfi_adjust_cfa_offset -56",
            "jmp rax",
            ".cfi_endproc",
            before = sym $before,
        )
    };
}

/// The body of a naked function that calls `$before` with the six registers that a callee must preserve, as a
/// `&[u64; 6]`, and a `&CallSite`. Then it jumps with its first argument to the function which that returns.
macro_rules! call_with_registers {
    ($before:path) => {
        core::arch::naked_asm!(
            ".cfi_startproc",
            "push rbp",
            ".cfi_def_cfa_offset 16",
            ".cfi_offset rbp, -16",
            "mov rbp, rsp",
            ".cfi_def_cfa_register rbp",
            "push rbx; push r12; push r13; push r14; push r15; push rdi",
            "lea rdi, [rsp + 8]; mov rsi, rbp",
            "call {before}",
            "pop rdi",
            "leave",
            ".cfi_def_cfa rsp, 8",
            "jmp rax",
            ".cfi_endproc",
            before = sym $before,
        )
    };
}

/// The body of a naked function that calls `$attempt` with its two arguments and a `&CallSite`. That gives a result to
/// return, or null and a function to jump to with the same arguments.
macro_rules! return_or_jump {
    ($attempt:path) => {
        core::arch::naked_asm!(
            ".cfi_startproc",
            "push rbp",
            ".cfi_def_cfa_offset 16",
            ".cfi_offset rbp, -16",
            "mov rbp, rsp",
            ".cfi_def_cfa_register rbp",
            "push rdi; push rsi",
            "mov rdx, rbp",
            "call {attempt}",
            "pop rsi; pop rdi; pop rbp",
            ".cfi_def_cfa rsp, 8",
            "test rax, rax",
            "jz 2f",
            "ret",
            "2: jmp rdx",
            ".cfi_endproc",
            attempt = sym $attempt,
        )
    };
}

/// The body of a naked variadic function that calls `$target` with its first argument and an array of the rest.
macro_rules! call_with_list {
    ($target:path) => {
        // The return address moves down, so that the five register arguments join those on the stack.
        core::arch::naked_asm!(
            ".cfi_startproc",
            "pop rax",
            "push r9; push r8; push rcx; push rdx; push rsi",
            "mov rsi, rsp",
            "push rax",
            ".cfi_def_cfa_offset 48",
            ".cfi_offset rip, -48",
            "call {target}",
            "pop rcx",
            "add rsp, 40",
            "push rcx",
            ".cfi_def_cfa_offset 8",
            ".cfi_offset rip, -8",
            "ret",
            ".cfi_endproc",
            target = sym $target,
        )
    };
}
