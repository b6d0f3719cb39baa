//! x86-64.

mod go;
mod rule;

/// A call leaves its return address on the stack, and in no register.
pub type Link = ();

/// Return addresses are stored as they are.
#[inline(always)]
pub fn without_signature(return_address: u64) -> u64 {
    return_address
}

/// Tells apart the addresses that may have different rules, in 47 bits.
#[inline(always)]
pub fn cache_key(return_address: u64) -> u64 {
    return_address
}
