//! The code that leads from a patched function to its hook, on x86-64.

use core::mem::offset_of;
use core::ops::Range;

use crate::recorder::patching::stub::{ENTRY_BYTES, Stub};

pub const JUMP_BYTES: usize = 5;
pub const STACK_ARGUMENTS: usize = 8;

/// Every register that a function may change. The assembly below knows the layout.
#[repr(C)]
pub struct Registers {
    /// rdi, rsi, rdx, rcx, r8 and r9.
    arguments: [usize; 6],
    rax: usize,
    /// r10, r11 and a gap.
    others: [usize; 3],
    vectors: [u128; 16],
}

const _: () = assert!(offset_of!(Registers, vectors) == 80 && size_of::<Registers>() == 336);

impl Registers {
    pub fn arguments(&self) -> [usize; 6] {
        self.arguments
    }

    pub fn result(&self) -> usize {
        self.rax
    }
}

/// `None` if it is too far.
pub fn jump(from: u64, to: u64) -> Option<[u8; JUMP_BYTES]> {
    let [a, b, c, d] = i32::try_from(to.wrapping_sub(from + JUMP_BYTES as u64) as i64).ok()?.to_le_bytes();
    Some([0xe9, a, b, c, d])
}

pub fn entry_code(keeps_registers: bool) -> [u8; ENTRY_BYTES] {
    const INT3: u8 = 0xcc;
    let before: &[u8] = match keeps_registers {
        // push rbp; mov rbp, rsp; push r11; lea r11, [stub]
        true => &[0x55, 0x48, 0x89, 0xe5, 0x41, 0x53, 0x4c, 0x8d, 0x1d],
        // lea r8, [stub]
        false => &[0x4c, 0x8d, 0x05],
    };
    let (lea_end, end) = (before.len() as i32 + 4, before.len() as i32 + 10);
    let [to_stub, to_hook] = [-lea_end, offset_of!(Stub, hook) as i32 - end].map(i32::to_le_bytes);
    // jmp [hook]
    let mut bytes = before.iter().chain(&to_stub).chain(&[0xff, 0x25]).chain(&to_hook).copied();
    core::array::from_fn(|_| bytes.next().unwrap_or(INT3))
}

/// The CPU sees changes to code by itself.
pub fn flush_code(_: Range<u64>) {}

pub fn has_shadow_stack() -> bool {
    let mut pointer = 0_u64;
    // SAFETY: without a shadow stack, and on older CPUs, the instruction does nothing.
    unsafe { core::arch::asm!("rdsspq {}", inout(reg) pointer, options(nomem, nostack, preserves_flags)) };
    pointer != 0
}

/// Moves all registers but r11 to or from the [`Registers`] at `$base`.
macro_rules! transfer {
    (to $base:literal) => {
        transfer!($base, "mov [\\base + \\at], \\name", "movups [\\base + 80 + 16 * \\n], xmm\\n")
    };
    (from $base:literal) => {
        transfer!($base, "mov \\name, [\\base + \\at]", "movups xmm\\n, [\\base + 80 + 16 * \\n]")
    };
    ($base:literal, $word:literal, $vector:literal) => {
        concat!(
            ".macro heft_word base, name, at\n",
            $word,
            "\n.endm\n",
            ".macro heft_vector base, n\n",
            $vector,
            "\n.endm\n",
            "heft_word ",
            $base,
            ", rdi, 0\n",
            "heft_word ",
            $base,
            ", rsi, 8\n",
            "heft_word ",
            $base,
            ", rdx, 16\n",
            "heft_word ",
            $base,
            ", rcx, 24\n",
            "heft_word ",
            $base,
            ", r8, 32\n",
            "heft_word ",
            $base,
            ", r9, 40\n",
            "heft_word ",
            $base,
            ", rax, 48\n",
            "heft_word ",
            $base,
            ", r10, 56\n",
            ".irp i, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15\n",
            "heft_vector ",
            $base,
            ", \\i\n",
            ".endr\n",
            ".purgem heft_word\n.purgem heft_vector",
        )
    };
}

/// The body of a naked function that calls `$target` with the [`Registers`], the stub and a `&CallSite`, and returns
/// with what the registers then hold. The stub has made the frame, and has pushed r11.
macro_rules! call_with_registers {
    ($target:path) => {
        core::arch::naked_asm!(
            ".cfi_startproc",
            ".cfi_def_cfa rbp, 16",
            ".cfi_offset rbp, -16",
            "sub rsp, 336",
            // A compiler need not align the stack for a function that it knows to make no calls.
            "and rsp, -16",
            transfer!(to "rsp"),
            "mov rax, [rbp - 8]; mov [rsp + 64], rax",
            "mov rdi, rsp; mov rsi, r11; mov rdx, rbp",
            "call {target}",
            transfer!(from "rsp"),
            "mov r11, [rsp + 64]",
            "leave",
            ".cfi_def_cfa rsp, 8",
            "ret",
            ".cfi_endproc",
            target = sym $target,
        )
    };
}

/// Calls a function with these registers and words on the stack, and keeps the registers that it returns with.
#[unsafe(naked)]
pub unsafe extern "C" fn call_from_registers(_: &mut Registers, function: usize, on_stack: &[usize; STACK_ARGUMENTS]) {
    core::arch::naked_asm!(
        ".cfi_startproc",
        "push rbp",
        ".cfi_def_cfa_offset 16",
        ".cfi_offset rbp, -16",
        "mov rbp, rsp",
        ".cfi_def_cfa_register rbp",
        "push rbx; push rsi",
        ".cfi_offset rbx, -24",
        "mov rbx, rdi",
        ".irp at, 56, 48, 40, 32, 24, 16, 8, 0",
        "push qword ptr [rdx + \\at]",
        ".endr",
        transfer!(from "rbx"),
        "mov r11, [rbx + 64]",
        "call [rbp - 16]",
        transfer!(to "rbx"),
        "mov [rbx + 64], r11",
        "mov rbx, [rbp - 8]",
        ".cfi_restore rbx",
        "leave",
        ".cfi_def_cfa rsp, 8",
        "ret",
        ".cfi_endproc",
    )
}
