//! `libheft.so`: the part of heft that runs inside the profiled program.
//!
//! It forwards every call to the next library in line. It links no `std`, starts no thread, keeps no descriptor,
//! handles no signal unasked, never calls `malloc` for itself and leaves `errno` alone.
//!
//! There are three builds. The injected one exports only hooks, and tells the recorder what happened. The attached one
//! does the same in a process that is already running. The stand-alone one writes dumps itself, and adds the interfaces
//! of gperftools and jemalloc.
//!
//! Other crates use only their bytes. The rest is compiled in the ordinary build so that it is linted and tested.
#![cfg_attr(not(test), no_std)]

#[macro_use]
mod arch;
#[doc(hidden)]
pub mod attached;
mod block_table;
mod buffer;
mod dumps;
mod events;
#[doc(hidden)]
pub mod hooks;
mod loader;
mod lock;
mod next;
mod recorder;
#[cfg(shared_object)]
mod runtime;
mod sampler;
mod startup;
mod sys;
mod thread;
mod unwinding;
mod watch_filter;

const IS_STANDALONE: bool = cfg!(standalone);
const IS_ATTACHED: bool = cfg!(attached);

/// The library that `heft record` loads into a program.
#[cfg(not(shared_object))]
pub static INJECTED_LIBRARY: &[u8] = include_bytes!(env!("HEFT_INJECTED_LIBRARY"));

/// The library that `heft record` maps into a running process.
#[cfg(all(not(shared_object), target_arch = "x86_64"))]
pub static ATTACHED_LIBRARY: &[u8] = include_bytes!(env!("HEFT_ATTACHED_LIBRARY"));

/// The library that programs link to or preload themselves.
#[cfg(not(shared_object))]
pub static STANDALONE_LIBRARY: &[u8] = include_bytes!(env!("HEFT_STANDALONE_LIBRARY"));

/// `heft.h`.
pub static HEADER: &str = include_str!("../include/heft.h");
