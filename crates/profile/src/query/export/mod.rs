//! The figures that other tools' formats need.

mod samples;

pub use samples::{Line, SampleFrame, Samples};
