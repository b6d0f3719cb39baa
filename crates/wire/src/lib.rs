//! The shared-memory layout between profiled programs and the recorder.
//!
//! A recording has one [`Region`]: a [`Header`], an array of [`ThreadBuffer`]s and a pool of chunks. Each thread appends
//! [`record`]s to a chain of chunks and publishes how far it has got in its `ThreadBuffer`. Everything is an atomic,
//! because either side may die at any moment, and a faulty program may overwrite any of it.
//!
//! Both sides come from one build of heft, so this layout carries no promise of compatibility.
#![cfg_attr(not(test), no_std)]

mod address;
pub mod attach;
mod blind_spot;
mod clock;
mod held;
#[doc(hidden)]
pub mod patch;
#[doc(hidden)]
pub mod python;
pub mod record;
mod region;
mod request;
#[doc(hidden)]
pub mod solo;

pub use address::{Address, TOKEN_LENGTH, VARIABLE};
#[doc(hidden)]
pub use blind_spot::BlindSpot;
pub use clock::Clock;
#[doc(hidden)]
pub use clock::namespace as time_namespace;
pub use held::HeldLibraries;
pub use region::{BufferState, CHUNK_WORDS, Header, MAX_BYTES, MIN_BYTES, Region, Settings, ThreadBuffer};
#[doc(hidden)]
pub use request::{LARGE_FALL_PARTS, LEAST_PEAK};

#[deprecated = "renamed to `ThreadBuffer`"]
pub type Lane = ThreadBuffer;
#[deprecated = "renamed to `BufferState`"]
pub type LaneState = BufferState;
