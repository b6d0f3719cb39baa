//! A process's RSS, read again and again from its `status`.

use std::fs::File;
use std::os::unix::fs::FileExt;

use crate::descriptors::can_keep;
use crate::process::{Stat, living_thread};

/// Enough for all of `status`, unless the process is in hundreds of groups. They come before the memory.
const USUAL_LENGTH: usize = 4096;

/// In bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counters {
    pub anonymous: u64,
    pub file: u64,
    pub shared: u64,
    pub swap: u64,
    /// The highest RSS since the exec.
    pub highest: u64,
    pub page_tables: u64,
}

impl Counters {
    pub fn resident(&self) -> u64 {
        self.anonymous + self.file + self.shared
    }

    fn parse(status: &[u8]) -> Option<Self> {
        let status = String::from_utf8_lossy(status);
        let mut rest = &*status;
        // The fields are asked for in the kernel's order.
        let mut bytes = |name: &str| {
            rest = rest.split_once(name)?.1;
            Some(rest.split_whitespace().next()?.parse::<u64>().ok()? * 1024)
        };
        Some(Self {
            highest: bytes("\nVmHWM:")?,
            anonymous: bytes("\nRssAnon:")?,
            file: bytes("\nRssFile:")?,
            shared: bytes("\nRssShmem:")?,
            page_tables: bytes("\nVmPTE:").unwrap_or(0),
            swap: bytes("\nVmSwap:")?,
        })
    }
}

/// Follows one process, even if its pid is used again.
#[derive(Default)]
pub struct Reader {
    /// Kept open while there are descriptors to spare, which makes a reading cheaper.
    status: Option<File>,
    start_ticks: Option<u64>,
}

impl Reader {
    /// `None` for a process that has ended, and for a kernel thread.
    pub fn read(&mut self, pid: u32) -> Option<Counters> {
        if let Some(counters) = self.status.as_ref().and_then(read_counters) {
            return Some(counters);
        }
        // The thread that was being read may have exited, and left others running.
        self.status = None;
        let status = File::open(format!("/proc/{}/status", living_thread(pid))).ok()?;
        let start_ticks = Stat::of(pid)?.start_ticks;
        if *self.start_ticks.get_or_insert(start_ticks) != start_ticks {
            return None;
        }
        let counters = read_counters(&status);
        self.status = Some(status).filter(|status| can_keep(status));
        counters
    }
}

fn read_counters(status: &File) -> Option<Counters> {
    let mut text = vec![0; USUAL_LENGTH];
    loop {
        // The kernel writes the whole text afresh for a read at 0, so a short read is the end.
        match status.read_at(&mut text, 0).ok()? {
            length if length < text.len() => return Counters::parse(&text[..length]),
            length => text.resize(length * 4, 0),
        }
    }
}
