//! `libheft.so`: the part of heft that runs inside the profiled program.
//!
//! It forwards every call to the next library in line. It links no `std`, starts no thread, keeps no descriptor,
//! handles no signal unasked, never calls `malloc` for itself and leaves `errno` alone.
//!
//! There are three libraries, each with a module of its own:
//!
//! - `injected` is preloaded by `heft record`, and tells the recorder what happened.
//! - `attached` does the same in a process that is already running.
//! - `standalone` writes dumps itself, and adds the interfaces of gperftools and jemalloc.
//!
//! The other modules are their core. Its hooks are generic over `backend::Backend`, which each library implements. A
//! shared object is compiled without the other two libraries' modules, so any reference to them fails to build.
//!
//! Other crates use only the libraries' bytes. The ordinary build compiles all three to lint and test them.
#![cfg_attr(not(test), no_std)]
// No single library uses all of the core.
#![cfg_attr(any(shared_object, not(target_arch = "x86_64")), allow(unused))]

#[macro_use]
mod arch;
mod backend;
mod block_table;
mod buffer;
mod environment;
mod hooks;
mod loader;
mod lock;
mod mode;
mod next;
mod patched_libraries;
#[cfg(any(injected, attached, not(shared_object)))]
mod python;
#[cfg(any(injected, attached, not(shared_object)))]
mod recorder;
#[cfg(shared_object)]
mod runtime;
mod sampler;
mod seccomp;
mod startup;
mod sys;
mod thread;
mod unwinding;
mod watch_filter;

#[cfg(all(any(attached, not(shared_object)), target_arch = "x86_64"))]
mod attached;
#[cfg(any(injected, not(shared_object)))]
mod injected;
#[cfg(any(standalone, not(shared_object)))]
mod standalone;

#[doc(hidden)]
pub use seccomp::bpf;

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
