//! Ways in which a program has kept the library from seeing all that it does.

/// A program reports one with [`crate::Header::report`], which needs neither a system call nor a thread buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum BlindSpot {
    /// A process may no longer read the clock, as in seccomp's strict mode, so its recording has stopped.
    ClockForbidden = 1,
    /// A seccomp filter forbade the library to map memory for a thread or a sample, or to ask for a child's pid.
    SeccompLostEvents = 2,
    /// A filter forbade it to check that stack memory is readable.
    SeccompCutStacks = 4,
    /// A filter allows `exec`, but not what the library needs to reach the recorder afterwards.
    SeccompHidesChildren = 8,
}

impl BlindSpot {
    pub(crate) const ALL: [Self; 4] =
        [Self::ClockForbidden, Self::SeccompLostEvents, Self::SeccompCutStacks, Self::SeccompHidesChildren];
}
