//! arm64.

mod rule;

/// `x30`, or 0 if it is not known. Only an interrupted frame's is, since every call overwrites it.
pub type Link = u64;

/// Removes a pointer authentication code. Only the CPU knows which bits that takes.
#[inline(always)]
pub fn without_signature(mut return_address: u64) -> u64 {
    // SAFETY: this is `xpaclri`, which changes only `x30`, and nothing on a CPU that signs nothing.
    unsafe { core::arch::asm!("hint #7", inout("x30") return_address, options(nostack, nomem, pure, preserves_flags)) };
    return_address
}

/// Tells apart the addresses that may have different rules, in 47 bits. They have 48, but instructions are aligned.
#[inline(always)]
pub fn cache_key(return_address: u64) -> u64 {
    return_address.div_ceil(2)
}
