//! What a process has in RAM at one moment, as the kernel shows it or as the model has it.

use std::ops::Range;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use heft_faults::Backing;
use heft_model::{KernelFigures, Rss};
use heft_procfs::maps::Region;
use heft_procfs::process::threads;

use super::model::PageModel;
use super::page_tables::{Area, PageTables, Run, State, page_size};
use super::rss;
use crate::shared::{Timebase, thread_time};

pub struct Reading {
    /// In order of address.
    pub areas: Vec<Area>,
    pub threads: ThreadStacks,
    /// The kernel's counts, just after the pages were read.
    pub rss: Rss,
    pub kernel: KernelFigures,
    /// When it was finished. The pages include every fault up to then, so an estimate must not add those again.
    pub time: Duration,
    pub stamp: u64,
    /// The CPU time that it took.
    pub cost: Duration,
}

/// A reading that another thread may still be taking. It is `None` if the process had gone.
pub type FutureReading = Arc<OnceLock<Option<Reading>>>;

/// Where the stacks of a process's threads are, apart from the main one's.
#[derive(Clone, Default)]
pub struct ThreadStacks {
    /// An address near the top of each, in order.
    pub tops: Vec<u64>,
    pub are_all_known: bool,
}

impl ThreadStacks {
    /// glibc keeps a thread's descriptor at the top of its stack, and tells the kernel of a list in it.
    fn read(pid: u32) -> Self {
        let top = |tid: u32| {
            let (mut list, mut length) = (0_usize, 0_usize);
            // SAFETY: the kernel writes only to those two words.
            let result = unsafe { libc::syscall(libc::SYS_get_robust_list, tid, &raw mut list, &raw mut length) };
            (result == 0 && list != 0).then_some(list as u64)
        };
        let found = Vec::from_iter(threads(pid).into_iter().filter(|&tid| tid != pid).map(top));
        let mut tops = Vec::from_iter(found.iter().flatten().copied());
        tops.sort_unstable();
        Self { are_all_known: tops.len() == found.len(), tops }
    }
}

impl Reading {
    /// `None` if the process has gone.
    pub fn take(page_tables: &PageTables, timebase: &Timebase) -> Option<Self> {
        let (start, pid) = (thread_time(), page_tables.pid());
        let threads = ThreadStacks::read(pid);
        let (areas, kernel) = page_tables.read()?;
        let counters = heft_procfs::rss::Reader::default().read(pid)?;
        let (rss, kernel) = (rss::of(counters), KernelFigures { page_tables: counters.page_tables, ..kernel });
        let (time, stamp) = (timebase.elapsed_now(), timebase.now());
        Some(Self { areas, threads, rss, kernel, time, stamp, cost: thread_time() - start })
    }

    /// The kernel's counts include pages that came after their addresses had been read. With those counts, the reading
    /// would pass for a peak that it does not have.
    pub fn lower_counts_to_pages(&mut self) {
        let unsearched: u64 = self.areas.iter().filter_map(|area| Some(area.unsearched.as_ref()?.1.resident)).sum();
        let [anonymous, cached] = [State::is_anonymous, State::is_cached].map(|is_counted| {
            self.runs().filter(|run| is_counted(run.state)).map(|run| run.end - run.start).sum::<u64>() + unsearched
        });
        self.rss.anonymous = self.rss.anonymous.min(anonymous);
        self.rss.shared = self.rss.shared.min(cached);
        self.rss.file = self.rss.file.min(cached - self.rss.shared);
    }

    /// Drops the pages in some ranges.
    pub fn remove(&mut self, mut ranges: Vec<Range<u64>>) {
        let page = page_size();
        ranges.sort_unstable_by_key(|range| range.start);
        let whole =
            ranges.into_iter().map(|range| range.start.div_ceil(page).saturating_mul(page)..range.end / page * page);
        let mut ranges = whole.filter(|range| !range.is_empty()).peekable();
        for area in &mut self.areas {
            for mut run in std::mem::take(&mut area.runs) {
                while run.start < run.end {
                    while ranges.next_if(|range| range.end <= run.start).is_some() {}
                    let gone = ranges.peek().map_or(run.end..run.end, |range| range.start.min(run.end)..range.end);
                    area.runs.extend((run.start < gone.start).then_some(Run { end: gone.start, ..run }));
                    run.start = gone.end;
                }
            }
        }
    }

    pub fn runs(&self) -> impl Iterator<Item = Run> {
        self.areas.iter().flat_map(|area| area.runs.iter().copied())
    }
}

/// Shares the model's pages out among the mappings that the kernel has reported, which are in order and have none yet.
pub fn areas_of_model(model: &PageModel, mapped: Vec<Area>) -> Vec<Area> {
    let (mut areas, mut mapped) = (Vec::<Area>::new(), mapped.into_iter().peekable());
    for Run { mut start, end, state } in model.runs() {
        while start < end {
            if areas.last().is_none_or(|last| last.region.range.end <= start) {
                while mapped.next_if(|area| area.region.range.end <= start).is_some() {}
                // The kernel does not report where `mremap` has put a mapping.
                let limit = mapped.peek().map_or(u64::MAX, |next| next.region.range.start);
                let unknown =
                    || Area::new(Region { range: start..limit, ..Region::default() }, Backing::Anonymous, None);
                areas.push(mapped.next_if(|area| area.region.range.start <= start).unwrap_or_else(unknown));
            }
            let Some(area) = areas.last_mut() else { break };
            let stop = end.min(area.region.range.end);
            area.usage.huge += if state == State::Huge { stop - start } else { 0 };
            area.usage.resident += stop - start;
            Run { start, end: stop, state }.add_to(&mut area.runs);
            start = stop;
        }
    }
    areas
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pages_that_came_too_late_for_a_reading_are_taken_off_its_counts() {
        let mut area = Area::new(Region::default(), Backing::Anonymous, None);
        area.runs =
            vec![Run { start: 0, end: 150, state: State::Private }, Run { start: 150, end: 170, state: State::Cached }];
        let rss = Rss { anonymous: 160, file: 25, shared: 5, swap: 1, highest: 190 };
        let (threads, kernel, time, stamp, cost) = Default::default();
        let mut reading = Reading { areas: vec![area], threads, rss, kernel, time, stamp, cost };
        reading.lower_counts_to_pages();
        assert_eq!(reading.rss, Rss { anonymous: 150, file: 15, ..rss });
    }
}
