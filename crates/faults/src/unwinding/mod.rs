//! Unwinding a copy of another process's stack, without frame pointers.
//!
//! `thread` walks by `heft_unwind`'s cached one-word rules, and reuses what still stands of the last stack. A fault can
//! strike at any instruction, so the few stacks that those rules cannot follow go to `general`.

#[cfg(target_arch = "aarch64")]
mod aarch64;
mod code_map;
mod files;
mod general;
mod stack_copy;
mod tables;
mod thread;
#[cfg(target_arch = "x86_64")]
mod x86_64;

#[cfg(target_arch = "aarch64")]
use aarch64 as cpu;
pub use code_map::CodeMap;
pub use cpu::Registers;
pub use files::CodeFiles;
pub use stack_copy::StackCopy;
pub use thread::Unwinder;
#[cfg(target_arch = "x86_64")]
use x86_64 as cpu;

/// Every sample has these.
impl Registers {
    pub fn fp(&self) -> u64 {
        self.0[Self::FP].unwrap_or(0)
    }

    pub fn sp(&self) -> u64 {
        self.0[Self::SP].unwrap_or(0)
    }

    pub fn ip(&self) -> u64 {
        self.0[Self::IP].unwrap_or(0)
    }
}
