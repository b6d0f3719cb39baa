//! The recorder's side of the shared memory. Nothing in that memory is trusted.

mod buffer_reader;
mod clock;
mod decode;
mod exit_watch;
mod fd_server;
mod memory;
mod merge;
mod merge_queue;
mod plan_file;
mod python_record;
mod request;
#[cfg(test)]
pub mod testing;

pub use buffer_reader::{Corrupt, prefetch};
pub use clock::{Timebase, publish_wall_clock_lead, thread_time};
pub use decode::{Announcement, ExitPoint, Handler, MappingCall, PatchRecord, ProcessKey, Record};
pub use exit_watch::is_gone;
pub use memory::{SharedMemory, wake_recorder};
pub use merge::{Consumer, Merger, Stop};
pub use plan_file::PlanFile;
pub use python_record::PythonRecord;
pub use request::{Request, Requests};
