//! What heft reads from `/proc`, for every crate outside the profiled program.
//!
//! A process can end at any moment, so most readers answer `None` or nothing in place of an error. They keep working
//! after a process's main thread has exited, and when heft is short of descriptors.
//!
//! Only the items that `heft-faults` re-exports are stable.

#[doc(hidden)]
pub mod descriptors;
mod ioctls;
pub mod maps;
#[doc(hidden)]
pub mod pages;
#[doc(hidden)]
pub mod process;
#[doc(hidden)]
pub mod rss;
mod status;
#[doc(hidden)]
pub mod system;
mod user;

pub use status::Status;
pub use user::User;
