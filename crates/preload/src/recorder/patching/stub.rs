//! What lies between a patched function and its hook.

use heft_wire::patch::{Call, MAX_MOVED};

pub const ENTRY_BYTES: usize = 24;

/// It is near the library, since the jump that leads here has a short reach. It never changes.
#[repr(C, align(128))]
pub struct Stub {
    /// Code that jumps to the hook, and gives it the address of this value.
    pub entry: [u8; ENTRY_BYTES],
    pub hook: usize,
    /// Calling it is calling the function as it was.
    pub moved: [u8; MAX_MOVED],
    pub call: Call,
}

impl Stub {
    #[inline(always)]
    pub fn original(&self) -> usize {
        self.moved.as_ptr() as usize
    }
}
