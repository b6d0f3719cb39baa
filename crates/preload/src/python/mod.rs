//! Reading CPython's frames from inside the process, without calling it and without its lock.
//!
//! A thread's frames cannot change while the thread is in a hook. Yet a hook may run at a moment when Python does not
//! expect to be looked at, so every pointer is checked by `memory` before it is followed.

pub mod code_objects;
pub mod evaluator;
pub mod library;
pub mod memory;
pub mod readers;
pub mod thread_state;
