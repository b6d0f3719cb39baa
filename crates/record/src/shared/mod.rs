//! The recorder's side of the shared memory. Nothing in that memory is trusted.

mod clock;
mod door;
mod lane;
mod memory;
mod merge;
mod turns;
mod watch;

pub use clock::Timebase;
pub use lane::{Corrupt, LaneReader, prefetch};
pub use memory::SharedMemory;
pub use merge::{Merger, Stop};
pub use watch::is_gone;
