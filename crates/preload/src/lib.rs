//! `libheft.so`: the part of heft that runs inside the profiled program.
//!
//! It forwards every call to the next library in line, and tells the recorder what happened. It links no `std`, starts
//! no thread, keeps no descriptor, handles no signal, never calls `malloc` for itself and leaves `errno` alone.
//!
//! Other crates use only [`SHARED_OBJECT`]. The rest is compiled in the ordinary build so that it is linted and tested.
#![cfg_attr(not(test), no_std)]

#[macro_use]
mod arch;
mod events;
#[doc(hidden)]
pub mod hooks;
mod loader;
mod lock;
mod next;
mod recorder;
#[cfg(shared_object)]
mod runtime;
mod sampled_blocks;
mod sampler;
mod stack;
mod startup;
mod sys;
mod thread;
mod watch_filter;

/// The bytes of `libheft.so`.
#[cfg(not(shared_object))]
pub static SHARED_OBJECT: &[u8] = include_bytes!(env!("HEFT_SHARED_OBJECT"));
