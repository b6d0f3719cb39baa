//! Unwinding a copy of another process's stack, without frame pointers.
//!
//! `thread` walks by `heft_unwind`'s cached one-word rules, and reuses what still stands of the last stack. A fault can
//! strike at any instruction, so the few stacks that those rules cannot follow go to `general`.

mod code_map;
mod files;
mod general;
mod stack_copy;
mod tables;
mod thread;
mod x86_64;

pub use code_map::CodeMap;
pub use files::CodeFiles;
pub use stack_copy::StackCopy;
pub use thread::Unwinder;
pub use x86_64::Registers;
