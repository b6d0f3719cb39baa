//! Go's calls of C, which run on the thread's stack while their callers are on a goroutine's.
//!
//! `runtime.asmcgocall` switches between the two. It has no unwind table, and in a stripped program no symbol, so it is
//! known by the instructions with which it switches back. The step does what they do.

use crate::{Registers, StackMemory};

/// How much code is looked at, from the byte before a return address.
pub const CODE_BYTES: usize = 48;

/// Where a goroutine's `g` has the top of its stack.
const STACK_TOP: u64 = 8;
/// The top of every goroutine's stack is a multiple of this.
const STACK_ALIGNMENT: u64 = 2048;
/// `mov $OFFSET, %rcx` and `mov OFFSET(%rip), %rcx`, with which position-independent code finds thread-local storage.
const TLS_LOADS: [&[u8]; 2] = [b"\x48\xc7\xc1", b"\x48\x8b\x0d"];
const TLS_LOAD_BYTES: usize = 7;

/// What `asmcgocall` has left on the thread's stack.
#[derive(Clone, Copy)]
pub struct Switch {
    /// The `g` is this many words above the stack pointer. Under it is how much of the goroutine's stack is in use.
    pub g_slot: u32,
    /// It pushed its caller's frame pointer before it switched, as it does from Go 1.21.
    pub saves_fp: bool,
}

impl Switch {
    pub fn before(code: &[u8; CODE_BYTES]) -> Option<Self> {
        let code = &code[1..];
        let code = code.get(if TLS_LOADS.iter().any(|load| code.starts_with(load)) { TLS_LOAD_BYTES } else { 0 }..)?;
        // mov G(%rsp), %rdi; mov 8(%rdi), %rsi; sub G-8(%rsp), %rsi
        let (&g_offset, code) = code.strip_prefix(b"\x48\x8b\x7c\x24")?.split_first()?;
        let code = match (code.strip_prefix(b"\x48\x8b\x77\x08\x48\x2b")?, g_offset.checked_sub(8)?) {
            ([0x34, 0x24, rest @ ..], 0) => rest,
            ([0x74, 0x24, offset, rest @ ..], expected) if *offset == expected => rest,
            _ => return None,
        };
        // Then it stores the `g`, and ends: mov %rsi, %rsp; mov %eax, RESULT(%rsp); perhaps pop %rbp; ret
        let saves_fp =
            (0..code.len()).find_map(|at| match code.get(at..)?.strip_prefix(b"\x48\x89\xf4\x89\x44\x24")? {
                [0x18, 0xc3, ..] => Some(false),
                [0x20, 0x5d, 0xc3, ..] => Some(true),
                _ => None,
            })?;
        g_offset.is_multiple_of(8).then_some(Self { g_slot: u32::from(g_offset) / 8, saves_fp })
    }

    /// Go moves a goroutine's stack only while that runs Go code, so it stays put during the walk. It may have moved
    /// since the last one, so the result has no slots to be checked by, and no such stack is reused or remembered.
    #[cold]
    pub(crate) fn leave(self, frame: Registers, stack: &mut impl StackMemory) -> Option<Registers> {
        let g_slot = frame.sp.wrapping_add(u64::from(self.g_slot) * 8);
        let (g, depth) = (stack.read(g_slot)?, stack.read(g_slot.wrapping_sub(8))?);
        let sp = stack.read(g.wrapping_add(STACK_TOP))?.checked_sub(depth)?;
        let (fp, return_slot) = if self.saves_fp {
            (stack.read(sp)?, sp.wrapping_add(8))
        } else {
            // If a callback has moved the stack, `rbp` points into the old one. Its low bits still hold.
            (sp.wrapping_add(frame.fp.wrapping_sub(sp) % STACK_ALIGNMENT), sp)
        };
        Some(Registers::new(stack.read(return_slot)?, return_slot.wrapping_add(8), fp))
    }
}

/// Whether this is `crosscall2`, by which C calls Go, as Go 1.21 and later build it. It pushes `rbp` twice, so its return
/// address lies one word further from the frame pointer than usual.
pub fn has_two_frame_pointers(code: &[u8; CODE_BYTES]) -> bool {
    // add $0x18, %rsp; mov (%rsp), %rbx; four more registers; mov 0x28(%rsp), %rbp; add $0x30, %rsp; pop %rbp; ret
    code[1..].starts_with(b"\x48\x83\xc4\x18\x48\x8b\x1c\x24")
        && code[29..].starts_with(b"\x48\x8b\x6c\x24\x28\x48\x83\xc4\x30\x5d\xc3")
}

/// A goroutine's first function returns to the second byte of `runtime.goexit`, which is `nop; call; nop` and padding.
pub fn ends_goroutine(return_address: u64, code: &[u8; CODE_BYTES]) -> bool {
    return_address % 16 == 1 && matches!(code, [0x90, 0xe8, _, _, _, _, 0x90, 0xcc, ..])
}
