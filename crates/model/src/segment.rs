//! Summarising events as they come.

use std::hint::select_unpredictable;

use crate::{
    Amount, BlockEvent, Event, Flow, Id, Level, Levels, ProcessId, ProcessSpan, Scale, Segment, SiteId, Total,
};

const ABSENT: u32 = u32::MAX;

/// Builds one [`Segment`] and its totals after another.
pub struct SegmentBuilder {
    scale: Scale,
    segment: Segment,
    /// The process of the latest events, and their levels. Those are added to `segment` when another process has an event.
    run: Option<ProcessId>,
    run_levels: Levels,
    sums: Vec<Sum>,
    /// By site and flow: its place in `sums`.
    places: Vec<[u32; Flow::ALL.len()]>,
    /// By process: its place in the segment, and its heap and mapped bytes before it.
    processes: Vec<(u32, [i64; 2])>,
}

/// A [`Total`] in half a cache line.
#[derive(Clone, Copy)]
struct Sum {
    bytes: i64,
    block_parts: i64,
    samples: i64,
    site: SiteId,
    flow: Flow,
}

impl Level {
    fn at(bytes: i64) -> Self {
        Self { start: bytes, highest: bytes, end: bytes }
    }

    #[inline(always)]
    fn change(&mut self, bytes: i64) {
        self.end = self.end.wrapping_add(bytes);
        self.highest = self.highest.max(self.end);
    }
}

impl Levels {
    fn at([heap, mapped]: [i64; 2]) -> Self {
        Self { heap: Level::at(heap), mapped: Level::at(mapped) }
    }

    /// Appends levels that count from zero.
    fn follow_with(&mut self, run: Self) {
        for (level, run) in [(&mut self.heap, run.heap), (&mut self.mapped, run.mapped)] {
            level.change(run.highest);
            level.change(run.end.wrapping_sub(run.highest));
        }
    }

    fn ends(&self) -> [i64; 2] {
        [self.heap.end, self.mapped.end]
    }

    #[inline(always)]
    fn of(&mut self, flow: Flow) -> &mut Level {
        if flow.is_heap() { &mut self.heap } else { &mut self.mapped }
    }
}

impl SegmentBuilder {
    pub fn new(scale: Scale) -> Self {
        Self {
            scale,
            segment: Segment::default(),
            run: None,
            run_levels: Levels::default(),
            sums: Vec::new(),
            places: Vec::new(),
            processes: Vec::new(),
        }
    }

    /// The heap bytes of the living processes.
    pub fn live_bytes(&self) -> i64 {
        self.segment.levels.heap.end.wrapping_add(self.run_levels.heap.end)
    }

    /// Adds an event of `process`, which a tick ignores.
    pub fn push(&mut self, process: ProcessId, event: Event) {
        if let Some(total) = event.total(self.scale) {
            self.begin_run(Some(process));
            self.run_levels.of(total.flow).change(total.change());
            self.add(total.site, total.flow, total.amount);
        } else if let Event::Tick(tick) = event {
            self.segment.last_tick = tick;
        } else {
            self.begin_run(None);
            let span = self.span(process);
            span.ends = true;
            let [heap, mapped] = span.levels.ends();
            self.segment.levels.heap.change(heap.wrapping_neg());
            self.segment.levels.mapped.change(mapped.wrapping_neg());
        }
    }

    /// As [`Self::push`] for each.
    pub fn extend(&mut self, process: ProcessId, events: &[BlockEvent]) {
        self.begin_run(Some(process));
        let (mut heap, scale) = (self.run_levels.heap, self.scale);
        for event in events {
            let amount = scale.weigh(event.size);
            heap.change(select_unpredictable(event.is_free, amount.bytes.wrapping_neg(), amount.bytes));
            self.add(event.site, event.flow(), amount);
        }
        self.run_levels.heap = heap;
    }

    fn begin_run(&mut self, process: Option<ProcessId>) {
        if self.run == process {
            return;
        }
        let run = std::mem::take(&mut self.run_levels);
        if let Some(last) = std::mem::replace(&mut self.run, process) {
            self.segment.levels.follow_with(run);
            self.span(last).levels.follow_with(run);
        }
    }

    fn span(&mut self, process: ProcessId) -> &mut ProcessSpan {
        let place = match self.processes.get(process.index()) {
            Some(&(place, _)) if place != ABSENT => place,
            _ => self.add_span(process),
        };
        &mut self.segment.processes[place as usize]
    }

    #[cold]
    fn add_span(&mut self, process: ProcessId) -> u32 {
        self.processes.resize(self.processes.len().max(process.index() + 1), (ABSENT, [0; 2]));
        let (place, bytes) = &mut self.processes[process.index()];
        *place = self.segment.processes.len() as u32;
        self.segment.processes.push(ProcessSpan { process, levels: Levels::at(*bytes), ends: false });
        *place
    }

    #[inline(always)]
    fn add(&mut self, site: SiteId, flow: Flow, amount: Amount) {
        let place = match self.places.get(site.index()).map(|places| places[flow as usize]) {
            Some(place) if place != ABSENT => place,
            _ => self.add_sum(site, flow),
        };
        let sum = &mut self.sums[place as usize];
        sum.bytes = sum.bytes.wrapping_add(amount.bytes);
        sum.block_parts = sum.block_parts.wrapping_add(amount.block_parts);
        sum.samples += amount.samples;
    }

    #[inline(never)]
    fn add_sum(&mut self, site: SiteId, flow: Flow) -> u32 {
        let place = self.sums.len() as u32;
        self.places.resize(self.places.len().max(site.index() + 1), [ABSENT; Flow::ALL.len()]);
        self.places[site.index()][flow as usize] = place;
        self.sums.push(Sum { bytes: 0, block_parts: 0, samples: 0, site, flow });
        place
    }

    /// How many totals the segment has so far.
    #[inline]
    pub fn total_count(&self) -> usize {
        self.sums.len()
    }

    /// The segment's totals so far, in the order of their sites.
    pub fn totals(&self) -> Vec<Total> {
        let total = |&Sum { bytes, block_parts, samples, site, flow }: &Sum| Total {
            site,
            flow,
            amount: Amount { bytes, block_parts, samples, nanoseconds: 0 },
        };
        let mut totals: Vec<Total> = self.sums.iter().map(total).collect();
        totals.sort_unstable_by_key(|total| (total.site, total.flow as u8));
        totals
    }

    /// Ends the segment and starts the next.
    pub fn finish(&mut self) -> Segment {
        self.begin_run(None);
        for Sum { site, flow, .. } in self.sums.drain(..) {
            self.places[site.index()][flow as usize] = ABSENT;
        }
        for span in &self.segment.processes {
            self.processes[span.process.index()] = (ABSENT, span.levels.ends());
        }
        let (tick, levels) = (self.segment.last_tick, Levels::at(self.segment.levels.ends()));
        std::mem::replace(
            &mut self.segment,
            Segment { first_tick: tick, last_tick: tick, levels, ..Segment::default() },
        )
    }
}
