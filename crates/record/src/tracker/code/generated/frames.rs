//! When each frame of generated code is in use, and a new frame where its address may have gone to other code.
//!
//! The other parts go on using the first frame of an address, and the stacks and sites that are made of such frames.
//! Just before an event is written, its site is exchanged for the one with the frames of that moment.

use std::io::Write;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use heft_model::{FrameId, Id, LibraryId, Site, SiteId, StackId};
use heft_trace::Writer;
use rustc_hash::{FxHashMap, FxHashSet};

use super::authors::{AuthorKey, Authors, ExitedAuthors};
use super::growth::{MapGrowth, MapWatcher};
use super::history::Period;
use super::names::FrameUse;
use crate::shared::Timebase;
use crate::tracker::code::namer::{Namer, Request};
use crate::tracker::stacks::StackTable;

/// How often to see whether JIT compilers have listed more of their code.
const READING_INTERVAL: Duration = Duration::from_secs(1);
/// The frames of a stack are looked at only once in this time.
const CHECK_INTERVAL: Duration = Duration::from_millis(1);
/// Code is out of use for a while before its memory is reused. So a pause this long ends a frame.
const PAUSE: Duration = Duration::from_millis(5);
/// After an address has had this many frames, each needs twice the pause of the last. That bounds the table of stacks.
const FREE_FRAMES: u32 = 8;

struct Address {
    pid: u32,
    address: u64,
    frame_count: u32,
    current: Option<Current>,
}

/// The frame that an address has now.
struct Current {
    frame: FrameId,
    author: AuthorKey,
    last_used: Duration,
    /// The namer knows `last_used`.
    is_reported: bool,
    map: Weak<MapGrowth>,
    has_dump: bool,
}

impl Current {
    fn may_have_changed_by(&self, time: Duration) -> bool {
        let pause = Period { from: self.last_used, to: time };
        self.map.upgrade().map_or(self.has_dump, |map| map.may_have_grown_in(pause))
    }

    fn report(&mut self) -> Option<FrameUse> {
        let Self { author, frame, last_used, .. } = *self;
        let is_news = !std::mem::replace(&mut self.is_reported, true);
        is_news.then_some(FrameUse::Lasted { author, frame, until: last_used + CHECK_INTERVAL })
    }
}

/// What stands for a stack or a site, and until when.
type Exchange<T> = Option<(T, Duration)>;
/// For those without generated code.
const FOR_EVER: Duration = Duration::MAX;

pub struct GeneratedFrames {
    /// By their first frames.
    addresses: FxHashMap<FrameId, Address>,
    superseded: FxHashSet<FrameId>,
    stacks: Vec<Exchange<StackId>>,
    sites: Vec<Exchange<SiteId>>,
    later_sites: FxHashMap<Site, SiteId>,
    authors: Authors,
    watcher: MapWatcher,
    timebase: Timebase,
    news: Vec<FrameUse>,
    /// `None` while there is no generated code, and after the last time.
    next_reading: Option<Instant>,
}

impl GeneratedFrames {
    pub fn new(exited: ExitedAuthors, timebase: Timebase) -> Self {
        let (addresses, superseded, stacks, sites, later_sites, news, next_reading) = Default::default();
        let (authors, watcher) = (Authors::new(exited), MapWatcher::new(timebase));
        Self { addresses, superseded, stacks, sites, later_sites, authors, watcher, timebase, news, next_reading }
    }

    /// The first frame of an address outside every library.
    pub fn add(&mut self, pid: u32, address: u64, writer: &mut Writer<impl Write>) -> FrameId {
        let frame = writer.add_frame(LibraryId::NONE, address);
        self.addresses.insert(frame, Address { pid, address, frame_count: 0, current: None });
        frame
    }

    pub fn supersede(&mut self, frame: FrameId) {
        self.superseded.insert(frame);
    }

    #[inline(always)]
    pub fn may_be_in(&self, site: SiteId) -> bool {
        !self.addresses.is_empty() && !matches!(self.sites.get(site.index()), Some(Some((_, FOR_EVER))))
    }

    #[inline(never)]
    pub fn site_at(
        &mut self,
        id: SiteId,
        time: Duration,
        table: &mut StackTable,
        writer: &mut Writer<impl Write>,
    ) -> SiteId {
        if let Some((site, _)) = valid(&self.sites, id, time) {
            return site;
        }
        let (first, _) = writer.site(id);
        let (stack, until) = self.stack_at(first.stack, time, table, writer);
        let site = Site { stack, ..first };
        let now =
            if site == first { id } else { *self.later_sites.entry(site).or_insert_with(|| writer.add_site(site)) };
        keep(&mut self.sites, id, (now, until));
        now
    }

    fn stack_at(
        &mut self,
        mut id: StackId,
        time: Duration,
        table: &mut StackTable,
        writer: &mut Writer<impl Write>,
    ) -> (StackId, Duration) {
        let mut unchecked = Vec::new();
        let (mut stack, mut until) = loop {
            match (valid(&self.stacks, id, time), table.row(id)) {
                (Some(checked), _) => break checked,
                (None, None) => break (id, FOR_EVER),
                (None, Some(row)) => unchecked.push((std::mem::replace(&mut id, row.caller), row)),
            }
        };
        for (id, row) in unchecked.into_iter().rev() {
            let generated = self.frame_at(row.frame, time, writer);
            until = if generated.is_some() { until.min(time + CHECK_INTERVAL) } else { until };
            let frame = generated.unwrap_or(row.frame);
            stack = if (stack, frame) == (row.caller, row.frame) { id } else { table.extend(stack, frame, writer) };
            keep(&mut self.stacks, id, (stack, until));
        }
        (stack, until)
    }

    /// `None` for a frame of a library.
    fn frame_at(&mut self, first: FrameId, time: Duration, writer: &mut Writer<impl Write>) -> Option<FrameId> {
        let Address { pid, address, frame_count, current } = self.addresses.get_mut(&first)?;
        let pause = PAUSE.saturating_mul(2_u32.saturating_pow(frame_count.saturating_sub(FREE_FRAMES)));
        let has_ended = |current: &mut Current| {
            let has_paused = time.saturating_sub(current.last_used) >= pause;
            self.superseded.remove(&current.frame) || (has_paused && current.may_have_changed_by(time))
        };
        self.news.extend(current.take_if(has_ended).as_mut().and_then(Current::report));
        let current = current.get_or_insert_with(|| {
            let frame = if *frame_count == 0 { first } else { writer.add_frame(LibraryId::NONE, *address) };
            *frame_count += 1;
            let author = self.authors.of(*pid);
            let (growth, key, has_dump) = (self.watcher.watch(&author), author.key, author.has_dump());
            let map = growth.as_ref().map(Arc::downgrade).unwrap_or_default();
            let used = Period { from: time, to: time };
            self.news.push(FrameUse::Began { author, growth, frame, address: *address, used });
            self.next_reading.get_or_insert_with(Instant::now);
            Current { frame, author: key, last_used: time, is_reported: false, map, has_dump }
        });
        (current.last_used, current.is_reported) = (current.last_used.max(time), false);
        Some(current.frame)
    }

    /// Tells the namer of new frames, and now and then has it read the listings.
    pub fn ask(&mut self, is_last: bool, namer: &mut Namer) {
        let is_due = self.next_reading.is_some_and(|time| is_last || time <= Instant::now());
        if is_due {
            self.next_reading = (!is_last).then(|| Instant::now() + READING_INTERVAL);
            self.authors.forget();
            self.news.extend(self.addresses.values_mut().filter_map(|address| address.current.as_mut()?.report()));
        }
        for frame_use in self.news.drain(..) {
            namer.ask(Request::Generated(frame_use));
        }
        if is_due {
            namer.ask(Request::ReadListings { timebase: self.timebase, is_last });
        }
    }
}

fn valid<T: Id>(exchanges: &[Exchange<T>], id: T, time: Duration) -> Exchange<T> {
    exchanges.get(id.index()).copied().flatten().filter(|&(_, until)| time < until)
}

fn keep<T: Id>(exchanges: &mut Vec<Exchange<T>>, id: T, exchange: (T, Duration)) {
    exchanges.resize(exchanges.len().max(id.index() + 1), None);
    exchanges[id.index()] = Some(exchange);
}
