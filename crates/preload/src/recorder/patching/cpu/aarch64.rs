//! The code that leads from a patched function to its hook, on arm64. Any call may lose x16 and x17, so it uses those.

use core::arch::asm;
use core::mem::offset_of;
use core::ops::Range;

use heft_wire::patch::branch_offset;

use crate::recorder::patching::stub::{ENTRY_BYTES, Stub};

pub const JUMP_BYTES: usize = 4;
pub const STACK_ARGUMENTS: usize = 8;

/// Every register that a function may change. The assembly below knows the layout.
#[repr(C)]
pub struct Registers {
    /// x0 to x5.
    arguments: [usize; 6],
    /// x6 to x15, x18 and a gap.
    others: [usize; 12],
    vectors: [u128; 32],
}

const _: () = assert!(offset_of!(Registers, vectors) == 144 && size_of::<Registers>() == 656);

impl Registers {
    pub fn arguments(&self) -> [usize; 6] {
        self.arguments
    }

    pub fn result(&self) -> usize {
        self.arguments[0]
    }
}

/// `None` if it is too far.
pub fn jump(from: u64, to: u64) -> Option<[u8; JUMP_BYTES]> {
    Some((0x1400_0000 | branch_offset(to.wrapping_sub(from) as i64)?).to_le_bytes())
}

pub fn entry_code(keeps_registers: bool) -> [u8; ENTRY_BYTES] {
    let (register, words_to_hook) = (if keeps_registers { 17 } else { 4 }, offset_of!(Stub, hook) as u32 / 4 - 1);
    // adr register, stub; ldr x16, hook; br x16
    let words = [0x1000_0000 | register, 0x5800_0010 | words_to_hook << 5, 0xd61f_0200].map(u32::to_le_bytes);
    core::array::from_fn(|at| words.as_flattened().get(at).copied().unwrap_or(0))
}

/// Makes every CPU fetch the code anew.
pub fn flush_code(range: Range<u64>) {
    /// No cache has shorter lines.
    const LINE: u64 = 16;
    for line in (range.start & !(LINE - 1)..range.end).step_by(LINE as usize) {
        // SAFETY: the line is mapped, and its contents stay.
        unsafe { asm!("dc cvau, {0}", "dsb ish", "ic ivau, {0}", in(reg) line, options(nostack, preserves_flags)) };
    }
    // SAFETY: these only wait.
    unsafe { asm!("dsb ish", "isb", options(nostack, preserves_flags)) };
}

pub fn has_shadow_stack() -> bool {
    let mut missing = 1_u64;
    // SAFETY: this is `chkfeat x16`, which clears the bit if a guarded control stack is on. Older CPUs ignore it.
    unsafe { asm!("hint #40", inout("x16") missing, options(nomem, nostack, preserves_flags)) };
    missing == 0
}

/// Moves the registers to or from the [`Registers`] at `$base`, with `st` or `ld`.
macro_rules! transfer {
    ($verb:literal $base:literal) => {
        concat!(
            ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15\n",
            $verb,
            "r x\\n, [",
            $base,
            ", #8 * \\n]\n",
            ".endr\n",
            $verb,
            "r x18, [",
            $base,
            ", #128]\n",
            ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, ",
            "16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31\n",
            $verb,
            "r q\\n, [",
            $base,
            ", #144 + 16 * \\n]\n",
            ".endr",
        )
    };
}

/// The body of a naked function that calls `$target` with the [`Registers`], the stub and a `&CallSite`, and returns
/// with what the registers then hold.
macro_rules! call_with_registers {
    ($target:path) => {
        core::arch::naked_asm!(
            ".cfi_startproc",
            "stp x29, x30, [sp, #-16]!",
            "mov x29, sp",
            ".cfi_def_cfa x29, 16",
            ".cfi_offset x29, -16",
            ".cfi_offset x30, -8",
            "sub sp, sp, #656",
            transfer!("st" "sp"),
            "mov x0, sp",
            "mov x1, x17",
            "mov x2, x29",
            "bl {target}",
            transfer!("ld" "sp"),
            "mov sp, x29",
            "ldp x29, x30, [sp], #16",
            ".cfi_def_cfa sp, 0",
            ".cfi_restore x29",
            ".cfi_restore x30",
            "ret",
            ".cfi_endproc",
            target = sym $target,
        )
    };
}

/// Calls a function with these registers and words on the stack, and keeps the registers that it returns with.
///
/// Rust expects the low halves of v8 to v15 back, so those are saved too.
#[unsafe(naked)]
pub unsafe extern "C" fn call_from_registers(_: &mut Registers, function: usize, on_stack: &[usize; STACK_ARGUMENTS]) {
    core::arch::naked_asm!(
        ".cfi_startproc",
        "stp x29, x30, [sp, #-96]!",
        "mov x29, sp",
        ".cfi_def_cfa x29, 96",
        ".cfi_offset x29, -96",
        ".cfi_offset x30, -88",
        "str x19, [sp, #16]",
        ".cfi_offset x19, -80",
        ".irp n, 8, 9, 10, 11, 12, 13, 14, 15",
        "str d\\n, [x29, #8 * \\n - 32]",
        ".cfi_offset d\\n, 8 * \\n - 128",
        ".endr",
        "mov x19, x0",
        "mov x16, x1",
        "ldp q0, q1, [x2]",
        "ldp q2, q3, [x2, #32]",
        "stp q0, q1, [sp, #-64]!",
        "stp q2, q3, [sp, #32]",
        transfer!("ld" "x19"),
        "blr x16",
        transfer!("st" "x19"),
        ".irp n, 8, 9, 10, 11, 12, 13, 14, 15",
        "ldr d\\n, [x29, #8 * \\n - 32]",
        ".endr",
        "ldr x19, [x29, #16]",
        "mov sp, x29",
        "ldp x29, x30, [sp], #96",
        ".cfi_def_cfa sp, 0",
        ".irp register, x19, x29, x30, d8, d9, d10, d11, d12, d13, d14, d15",
        ".cfi_restore \\register",
        ".endr",
        "ret",
        ".cfi_endproc",
    )
}
