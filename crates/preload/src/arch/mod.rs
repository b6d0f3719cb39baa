//! What differs between CPUs: system calls, thread-local storage and the entry stubs of hooks.

#[cfg(target_arch = "aarch64")]
#[macro_use]
mod aarch64;
#[cfg(target_arch = "x86_64")]
#[macro_use]
mod x86_64;

#[cfg(target_arch = "aarch64")]
pub use aarch64::*;
use heft_unwind::Registers;
#[cfg(target_arch = "x86_64")]
pub use x86_64::*;

/// The frame record that a hook's entry stub pushes, so that unwinding starts in the program and not in heft.
#[repr(C)]
pub struct CallSite {
    fp: u64,
    pub return_address: u64,
}

impl CallSite {
    /// Where on the stack the call was made.
    #[inline(always)]
    pub fn depth(&self) -> usize {
        core::ptr::from_ref(self).addr()
    }

    #[inline(always)]
    pub fn registers(&self) -> Registers {
        Registers::new(self.return_address, (self.depth() + size_of::<Self>()) as u64, self.fp)
    }
}
