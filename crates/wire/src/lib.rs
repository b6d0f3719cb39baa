//! The shared-memory layout between profiled programs and the recorder.
//!
//! A recording has one [`Region`]: a [`Header`], an array of [`Lane`]s and a pool of chunks. Each thread appends
//! [`record`]s to a chain of chunks and publishes its place in its lane. Everything is an atomic, because either side
//! may die, or scribble, at any moment.
//!
//! Both sides come from one build of heft, so this layout carries no promise of compatibility.
#![cfg_attr(not(test), no_std)]

mod address;
pub mod attach;
mod clock;
mod held;
pub mod record;
mod region;

pub use address::{Address, TOKEN_LENGTH, VARIABLE};
pub use clock::Clock;
pub use held::HeldLibraries;
pub use region::{CHUNK_WORDS, Header, Lane, LaneState, MAX_BYTES, MIN_BYTES, Region, Settings};
