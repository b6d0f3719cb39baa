//! One series for each call path of each process.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::series::Series;
use super::window::{SLICES, Window};
use heft_model::{Column, Position, ProcessId, SiteId};
use heft_query::{CallPaths, Coverage, PathId, QueryError, Scope};

/// Whose memory a series follows.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Holder {
    pub process: ProcessId,
    pub is_mapped: bool,
}

pub(super) struct Gathering<'a> {
    scope: &'a Scope<'a>,
    paths: &'a CallPaths<'a>,
    /// `None` for a process that is not judged.
    windows: &'a Column<ProcessId, Option<Window>>,
    /// The place in `series` of a site's heap, and of its mappings.
    of_site: Column<SiteId, [Option<u32>; 2]>,
    places: FxHashMap<(Holder, PathId), u32>,
    pub series: Vec<(Holder, PathId, Series)>,
    /// The allocations in each slice.
    pub activity: Column<ProcessId, [u64; SLICES]>,
}

impl<'a> Gathering<'a> {
    pub fn new(scope: &'a Scope<'a>, paths: &'a CallPaths<'a>, windows: &'a Column<ProcessId, Option<Window>>) -> Self {
        let (of_site, activity) = (scope.sites().map(|_| [None; 2]), windows.map(|_| [0; SLICES]));
        Self { scope, paths, windows, of_site, places: FxHashMap::default(), series: Vec::new(), activity }
    }

    #[inline]
    fn series_of(&mut self, site: SiteId, holder: Holder) -> Option<&mut Series> {
        let path = self.paths.of_site[site]?;
        let place = *self.of_site[site][usize::from(holder.is_mapped)].get_or_insert_with(|| {
            *self.places.entry((holder, path)).or_insert_with(|| {
                self.series.push((holder, path, Series::default()));
                self.series.len() as u32 - 1
            })
        });
        Some(&mut self.series[place as usize].2)
    }

    /// Starts at the beginning whatever the window, to know what is held when it opens.
    pub fn read_events(&mut self, end: u64) -> Result<Coverage, QueryError> {
        let (scope, windows) = (self.scope, self.windows);
        for (index, checkpoint) in scope.dumps().iter().enumerate().take_while(|(_, it)| it.last_tick < end) {
            self.add_totals(index, checkpoint.last_tick)?;
        }
        let teardowns =
            FxHashSet::from_iter(windows.values().filter_map(|window| Some(window.as_ref()?.teardown?.segment)));
        let starts_teardown = |segment: usize, _: &_| teardowns.contains(&segment);
        let coverage = scope.skim(0..end, starts_teardown, |position, tick, step| {
            let Some((total, age)) = step.total(scope.run().scale) else { return };
            let process = scope.process_of(total.site);
            let Some(window) = &windows[process] else { return };
            let is_teardown = window.teardown.is_some_and(|teardown| position >= teardown);
            let is_inherited = scope.is_inherited(total.site);
            if total.flow.adds() && !is_teardown && !is_inherited && tick >= window.start {
                let count = &mut self.activity[process][window.slice_of(tick)];
                *count = count.saturating_add(total.amount.samples as u64);
            }
            let Some(series) = self.series_of(total.site, Holder { process, is_mapped: !total.flow.is_heap() }) else {
                return;
            };
            // Another profiler's file has no true ages.
            let age = age.filter(|_| scope.run().origin.is_none());
            match (is_teardown, total.flow.adds()) {
                (true, _) => series.tear_down(total.amount, age),
                (false, true) if is_inherited => series.inherit(total.amount),
                (false, true) => series.allocate(total.amount, tick, window),
                (false, false) => series.free(total.amount, age, tick, window),
            }
        })?;
        self.finish();
        Ok(coverage)
    }

    pub fn read_dumps(&mut self, dumps: Range<usize>) -> Result<(), QueryError> {
        for index in 0..dumps.end {
            // What the first dump holds came before the window.
            self.add_totals(index, self.scope.dumps()[index].last_tick + u64::from(index > dumps.start))?;
        }
        self.finish();
        Ok(())
    }

    fn add_totals(&mut self, segment: usize, tick: u64) -> Result<(), QueryError> {
        for total in self.scope.dump_totals(segment)? {
            let process = self.scope.process_of(total.site);
            let Some(window) = self.windows[process] else { continue };
            if window.teardown.is_some_and(|teardown| Position::before_segment(segment) >= teardown) {
                continue;
            }
            let is_inherited = self.scope.is_inherited(total.site);
            if total.flow.adds() && !is_inherited && tick >= window.start && !self.scope.is_of_dumps() {
                let count = &mut self.activity[process][window.slice_of(tick)];
                *count = count.saturating_add(total.amount.samples as u64);
            }
            match self.series_of(total.site, Holder { process, is_mapped: !total.flow.is_heap() }) {
                Some(series) if total.flow.adds() && is_inherited => series.inherit(total.amount),
                Some(series) if total.flow.adds() => series.allocate(total.amount, tick, &window),
                Some(series) => series.free(total.amount, None, tick, &window),
                None => {}
            }
        }
        Ok(())
    }

    fn finish(&mut self) {
        for (holder, _, series) in &mut self.series {
            if let Some(window) = &self.windows[holder.process] {
                series.hold_until(window.end, window);
            }
        }
    }
}
