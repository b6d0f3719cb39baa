//! Perf events: opening them, their rings and records, and the source of faults that needs no privilege.

mod events;
mod pairing;
mod records;
mod ring;
mod sample_size;
mod samples;
mod sharing;
mod sideband;

pub use events::{Attributes, Counter, Events, online_cpus};
pub use ring::SharedPages;
pub use samples::Samples;
pub use sideband::Sideband;
