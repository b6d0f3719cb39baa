//! Reading each process's RSS as time goes by.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::time::Duration;

use heft_profile::{Rss, RssSample};
use heft_trace::Writer;
use rustix::time::{ClockId, clock_gettime};

use super::Books;
use super::tasks::Task;
use crate::output::Output;
use crate::shared::is_gone;

const SHORTEST_INTERVAL: Duration = Duration::from_millis(10);
const LONGEST_INTERVAL: Duration = Duration::from_secs(1);
/// A long recording has about this many samples for each doubling of its length.
const SAMPLES: u32 = 2000;
/// Reading takes at most one part in this many of the time, however many processes there are.
const TIME_SHARE: u32 = 100;
/// By then the kernel's record of an exit has come, unless it was lost.
const EXIT_RECORD_TIME: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct RssReader {
    /// It stays that of one process, even if the pid is used again.
    status: Option<File>,
    pub last: Option<Rss>,
    gone_since: Option<Duration>,
}

impl RssReader {
    /// `None` for a process that has ended, or is the kernel's.
    pub fn read(&mut self, pid: u32) -> Option<Rss> {
        if self.status.is_none() {
            self.status = File::open(format!("/proc/{pid}/status")).ok();
        }
        let mut text = [0; 8192];
        let length = self.status.as_ref()?.read_at(&mut text, 0).ok()?;
        parse(&String::from_utf8_lossy(&text[..length]))
    }
}

/// The CPU time of this thread, which is what its work costs the machine.
pub fn thread_time() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}

fn parse(status: &str) -> Option<Rss> {
    let mut rest = status;
    let mut bytes = |name: &str| {
        rest = rest.split_once(name)?.1;
        Some(rest.split_whitespace().next()?.parse::<u64>().ok()? * 1024)
    };
    Some(Rss {
        highest: bytes("\nVmHWM:")?,
        anonymous: bytes("\nRssAnon:")?,
        file: bytes("\nRssFile:")?,
        shared: bytes("\nRssShmem:")?,
        swap: bytes("\nVmSwap:")?,
    })
}

impl Task {
    /// Writes a sample if anything has changed.
    pub(super) fn sample_rss(&mut self, time: Duration, writer: &mut Writer<Output>) -> Option<Rss> {
        let rss = self.rss.read(self.pid)?;
        if self.rss.last.replace(rss) != Some(rss) {
            let id = self.id(writer);
            writer.add_rss(id, &RssSample { time, rss });
            self.learn_command(writer);
        }
        Some(rss)
    }
}

impl Books {
    /// To be called right after a round, so that an exec is known before its effects are. Returns whether it was time.
    pub(super) fn sample_rss(&mut self) -> bool {
        let now = self.timebase.elapsed_now();
        if now < self.next_rss {
            return false;
        }
        let (start, mut ended) = (thread_time(), Vec::new());
        for task in self.tasks.by_pid.values_mut() {
            if task.sample_rss(now, &mut self.writer).is_none() && is_gone(task.pid) {
                let since = *task.rss.gone_since.get_or_insert(now);
                ended.extend((now > since + EXIT_RECORD_TIME).then_some((task.pid, since)));
            }
        }
        ended.into_iter().for_each(|(pid, since)| self.tasks.end(pid, since, &mut self.writer));
        let cost = thread_time() - start;
        self.next_rss = now + (now / SAMPLES).clamp(SHORTEST_INTERVAL, LONGEST_INTERVAL).max(cost * TIME_SHARE);
        true
    }
}
