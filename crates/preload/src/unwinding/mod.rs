//! Walking the stack of the running thread.

mod code_map;
mod debug_frame;
mod stack;
mod unwinder;

pub use code_map::{CodeMap, Unloading};
pub use unwinder::Unwinder;
