//! The fields of `/proc/PID/status`.

use std::fmt::Display;

pub struct Status(String);

impl Status {
    /// `task` is what follows `/proc/`. `None` if it has gone.
    pub fn of(task: impl Display) -> Option<Self> {
        // A thread's name need not be UTF-8.
        std::fs::read(format!("/proc/{task}/status")).ok().map(|bytes| Self(String::from_utf8_lossy(&bytes).into()))
    }

    #[doc(hidden)]
    pub fn of_thread(pid: u32, tid: u32) -> Option<Self> {
        Self::of(format_args!("{pid}/task/{tid}"))
    }

    /// Empty if there is no such field.
    pub fn field(&self, name: &str) -> &str {
        self.0.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':')).unwrap_or_default().trim()
    }

    pub fn numbers(&self, name: &str) -> impl DoubleEndedIterator<Item = u32> {
        self.field(name).split_whitespace().filter_map(|word| word.parse().ok())
    }

    /// Whether it has ended, and only waits for its parent.
    pub fn is_dead(&self) -> bool {
        self.field("State").starts_with('Z') && self.field("Threads") == "1"
    }
}
