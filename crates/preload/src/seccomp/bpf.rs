//! Running a seccomp filter, which is a program in classic BPF.

use libc::{
    BPF_A, BPF_ABS, BPF_ADD, BPF_ALU, BPF_AND, BPF_DIV, BPF_IMM, BPF_JA, BPF_JEQ, BPF_JGE, BPF_JGT, BPF_JMP, BPF_JSET,
    BPF_LD, BPF_LDX, BPF_LEN, BPF_LSH, BPF_MEM, BPF_MUL, BPF_NEG, BPF_OR, BPF_RET, BPF_RSH, BPF_ST, BPF_STX, BPF_SUB,
    BPF_TAX, BPF_X, BPF_XOR, c_long, sock_filter,
};

use crate::arch::AUDIT_ARCH;

/// The kernel's `struct seccomp_data`, as the 32-bit words that a filter loads.
pub struct Call([u32; 16]);

impl Call {
    /// A call made from this library. Arguments that are not given are 0.
    pub fn new(number: c_long, arguments: &[usize]) -> Self {
        let mut words = [0; 16];
        (words[0], words[1]) = (number as u32, AUDIT_ARCH);
        let instruction_pointer = Self::new as *const () as usize;
        for (halves, &value) in words[2..].chunks_exact_mut(2).zip([instruction_pointer].iter().chain(arguments)) {
            (halves[0], halves[1]) = (value as u32, (value >> 32) as u32);
        }
        Self(words)
    }
}

/// The action that a filter answers a call with, such as `SECCOMP_RET_ALLOW`. `instruction_at` gives the filter.
///
/// `None` for a filter that the kernel would refuse, and for a division by zero, which kills.
pub fn action(instruction_at: impl Fn(usize) -> Option<sock_filter>, call: &Call) -> Option<u32> {
    const CLASS: u32 = 0x07;
    const OPERATION: u32 = 0xf0;
    let (mut accumulator, mut index, mut memory, mut at) = (0_u32, 0_u32, [0_u32; libc::BPF_MEMWORDS as usize], 0);
    // Jumps only go forward, so this ends.
    loop {
        let sock_filter { code, jt, jf, k } = instruction_at(at)?;
        let code = u32::from(code);
        let operand = if code & BPF_X == 0 { k } else { index };
        at += 1;
        match code & CLASS {
            class @ (BPF_LD | BPF_LDX) => {
                let value = match code & !CLASS {
                    BPF_ABS => *call.0.get(k as usize / size_of::<u32>())?,
                    BPF_IMM => k,
                    BPF_MEM => *memory.get(k as usize)?,
                    BPF_LEN => size_of::<Call>() as u32,
                    _ => return None,
                };
                *(if class == BPF_LD { &mut accumulator } else { &mut index }) = value;
            }
            BPF_ST => *memory.get_mut(k as usize)? = accumulator,
            BPF_STX => *memory.get_mut(k as usize)? = index,
            BPF_ALU => accumulator = calculate(code & OPERATION, accumulator, operand)?,
            BPF_JMP if code & OPERATION == BPF_JA => at += k as usize,
            BPF_JMP => at += usize::from(if compare(code & OPERATION, accumulator, operand)? { jt } else { jf }),
            BPF_RET => return Some(if code & BPF_A == 0 { k } else { accumulator } & libc::SECCOMP_RET_ACTION_FULL),
            _ if code & !CLASS == BPF_TAX => index = accumulator,
            _ => accumulator = index,
        }
    }
}

fn calculate(operation: u32, left: u32, right: u32) -> Option<u32> {
    Some(match operation {
        BPF_ADD => left.wrapping_add(right),
        BPF_SUB => left.wrapping_sub(right),
        BPF_MUL => left.wrapping_mul(right),
        BPF_DIV => left.checked_div(right)?,
        BPF_OR => left | right,
        BPF_AND => left & right,
        BPF_XOR => left ^ right,
        BPF_LSH => left.wrapping_shl(right),
        BPF_RSH => left.wrapping_shr(right),
        BPF_NEG => left.wrapping_neg(),
        _ => return None,
    })
}

fn compare(operation: u32, left: u32, right: u32) -> Option<bool> {
    Some(match operation {
        BPF_JEQ => left == right,
        BPF_JGT => left > right,
        BPF_JGE => left >= right,
        BPF_JSET => left & right != 0,
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use libc::{BPF_MISC, BPF_TXA, SECCOMP_RET_ALLOW, SECCOMP_RET_ERRNO};

    use super::*;

    fn run(filter: &[(u32, u8, u32)], arguments: &[usize]) -> Option<u32> {
        let instruction_at = |at| filter.get(at).map(|&(code, jt, k)| sock_filter { code: code as u16, jt, jf: 0, k });
        action(instruction_at, &Call::new(7, arguments))
    }

    #[test]
    fn a_filter_can_compute_with_both_halves_of_an_argument() {
        // Allows a call if the second argument's high half, less its low half, is the call's number.
        let filter = [
            (BPF_LD | BPF_ABS, 0, 24),
            (BPF_ST, 0, 3),
            (BPF_LD | BPF_ABS, 0, 28),
            (BPF_LDX | BPF_MEM, 0, 3),
            (BPF_ALU | BPF_SUB | BPF_X, 0, 0),
            (BPF_MISC | BPF_TAX, 0, 0),
            (BPF_LD | BPF_ABS, 0, 0),
            (BPF_JMP | BPF_JEQ | BPF_X, 1, 0),
            (BPF_RET, 0, SECCOMP_RET_ERRNO | 1),
            (BPF_LDX | BPF_IMM, 0, SECCOMP_RET_ALLOW),
            (BPF_MISC | BPF_TXA, 0, 0),
            (BPF_RET | BPF_A, 0, 0),
        ];
        assert_eq!(run(&filter, &[0, 9 << 32 | 2]), Some(SECCOMP_RET_ALLOW));
        assert_eq!(run(&filter, &[0, 9 << 32 | 3]), Some(SECCOMP_RET_ERRNO));
    }

    #[test]
    fn a_broken_filter_gives_no_action() {
        for (code, k) in [(BPF_JMP | BPF_JA, u32::MAX), (BPF_LD | BPF_ABS, 64), (BPF_ST, 16), (BPF_ALU | BPF_DIV, 0)] {
            assert_eq!(run(&[(code, 0, k), (BPF_RET, 0, SECCOMP_RET_ALLOW)], &[]), None);
        }
    }
}
