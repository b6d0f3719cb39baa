//! Summarising events as they come.

use crate::{Amount, Event, Flow, Id, Level, Levels, ProcessId, ProcessSpan, Scale, Segment, SiteId, Total};

const ABSENT: u32 = u32::MAX;

/// Builds one [`Segment`] and its totals after another.
pub struct SegmentBuilder {
    scale: Scale,
    segment: Segment,
    /// The process of the latest events, and what they come to. It joins `segment` when another process has one.
    run: Option<ProcessId>,
    run_levels: Levels,
    sums: Vec<(SiteId, [Amount; Flow::ALL.len()])>,
    /// By site: its place in `sums`.
    site_places: Vec<u32>,
    /// By process: its place in the segment, and its heap and mapped bytes before it.
    processes: Vec<(u32, [i64; 2])>,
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
            site_places: Vec::new(),
            processes: Vec::new(),
        }
    }

    /// The heap bytes of the living processes.
    pub fn live_bytes(&self) -> i64 {
        self.segment.levels.heap.end.wrapping_add(self.run_levels.heap.end)
    }

    /// Adds an event of `process`, which a tick ignores.
    #[inline(always)]
    pub fn push(&mut self, process: ProcessId, event: Event) {
        if let Some(total) = event.total(self.scale) {
            if self.run != Some(process) {
                self.begin_run(Some(process));
            }
            self.run_levels.of(total.flow).change(total.change());
            self.sums_of(total.site)[total.flow as usize] += total.amount;
        } else if let Event::Tick(tick) = event {
            self.segment.last_tick = tick;
        } else {
            self.begin_run(None);
            let span = self.span(process);
            span.ends = true;
            let [heap, mapped] = span.levels.ends();
            self.segment.levels.heap.change(-heap);
            self.segment.levels.mapped.change(-mapped);
        }
    }

    fn begin_run(&mut self, process: Option<ProcessId>) {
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
    fn sums_of(&mut self, site: SiteId) -> &mut [Amount; Flow::ALL.len()] {
        let place = match self.site_places.get(site.index()) {
            Some(&place) if place != ABSENT => place,
            _ => self.add_site(site),
        };
        &mut self.sums[place as usize].1
    }

    fn add_site(&mut self, site: SiteId) -> u32 {
        self.site_places.resize(self.site_places.len().max(site.index() + 1), ABSENT);
        self.site_places[site.index()] = self.sums.len() as u32;
        self.sums.push((site, Default::default()));
        self.site_places[site.index()]
    }

    /// How many sites have events in the segment so far.
    #[inline]
    pub fn site_count(&self) -> usize {
        self.sums.len()
    }

    /// The segment's totals so far, in the order of their sites.
    pub fn totals(&self) -> Vec<Total> {
        let mut order: Vec<_> = self.sums.iter().collect();
        order.sort_unstable_by_key(|(site, _)| *site);
        let of_site = |&(site, sums): &(SiteId, [Amount; 5])| {
            Flow::ALL.map(|flow| Total { site, flow, amount: sums[flow as usize] })
        };
        order.into_iter().flat_map(of_site).filter(|total| total.amount.samples != 0).collect()
    }

    /// Ends the segment and starts the next.
    pub fn finish(&mut self) -> Segment {
        self.begin_run(None);
        for (site, _) in self.sums.drain(..) {
            self.site_places[site.index()] = ABSENT;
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
