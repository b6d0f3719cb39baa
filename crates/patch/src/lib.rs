//! Finds the allocators that are linked into a file, and works out the patches that lead their entries to heft's hooks.
//!
//! It reads files and never a process. `binary` has a file's functions and code, `allocators` knows the entries by
//! their names, `inlining` checks that no code goes past them, and `relocate` moves their first instructions.

mod allocators;
mod binary;
mod hook;
mod inlining;
mod plan;
mod refusal;
pub mod relocate;
mod signature;

pub use binary::{Binary, Function};
pub use hook::{Hook, HookError, nearest_names};
pub use plan::{Finding, allocator_names, inspect};
pub use refusal::{Obstacle, Refusal};
