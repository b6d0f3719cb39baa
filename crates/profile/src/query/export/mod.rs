//! The figures that exported files need.

mod flame;
mod overview;
mod samples;
mod timeline;

pub use flame::{Flame, FlameBox};
pub use overview::Overview;
pub use samples::{Line, SampleFrame, Samples};
pub use timeline::{Gauge, Trace, Track};
