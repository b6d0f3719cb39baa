//! The one interface of the two sources of faults.

use std::io;
use std::os::fd::BorrowedFd;

use heft_model::Tracing;

use crate::PythonOffsets;
use crate::processes::Processes;
use crate::target::Scope;

/// Records in a buffer that the kernel writes.
pub(crate) trait Ring: Send {
    /// Readable once a good part of it has filled.
    fn descriptor(&self) -> BorrowedFd<'_>;

    /// Learns what has been written since the last time.
    fn refresh(&mut self);

    /// The next record, and its time. `spare` takes one that wraps around.
    fn peek<'a>(&'a mut self, spare: &'a mut Vec<u8>) -> Option<(u64, &'a [u8])>;

    /// Gives the room of the record that was peeked back to the kernel.
    fn consume(&mut self);

    /// Whether the kernel may have dropped records after the one that was consumed, and not have said so yet.
    fn may_have_overflowed(&self) -> bool {
        false
    }
}

pub(crate) trait Source: Send {
    /// Opens the events that cover a scope, switched off.
    fn attach(&mut self, scope: Scope) -> io::Result<()>;

    fn set_enabled(&self, is_enabled: bool);

    /// Takes a record from one of its rings, which are numbered as it made them.
    fn enter(&mut self, ring: usize, record: &[u8], processes: &mut Processes);

    /// Records may be missing from a ring, after the last one that was entered.
    fn note_overflow(&mut self, _ring: usize) {}

    /// How many nanoseconds after its time a record that must come first may still be unwritten.
    fn lag(&self) -> u64 {
        0
    }

    /// The process whose main stack starts here has a Python with these offsets, and so have its forks.
    fn read_python_frames(&mut self, _main_stack: u64, _offsets: PythonOffsets) {}

    /// The thread will take no more faults.
    fn end_thread(&mut self, _tid: u32, _processes: &mut Processes) {}

    /// `is_over` says that it is switched off and that its rings are empty.
    fn tracing(&self, is_over: bool) -> Tracing;
}

/// A source, and the rings that it writes to.
pub(crate) type Opened = (Box<dyn Source>, Vec<Box<dyn Ring>>);
