//! Telling the recorder of a process's Python, and of each thread's Python frames.

mod announce;
mod stack;

pub use announce::{new_library, new_process, wish};
pub use stack::PythonStack;
