//! When each line of a map was written, from watching its length.

use std::fs::File;
use std::os::unix::fs::MetadataExt;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::authors::{Author, AuthorKey, Listing};
use super::history::Period;
use crate::shared::Timebase;
use crate::tracker::HELPER_STACK_BYTES;

const LOOK_INTERVAL: Duration = Duration::from_millis(2);
/// stdio writes a buffered file in multiples of this, and so writes a line long after its code has come.
const STDIO_BLOCK: u64 = 4096;

pub struct MapGrowth {
    file: File,
    timebase: Timebase,
    seen: Mutex<Seen>,
}

#[derive(Default)]
struct Seen {
    /// Each length that the map has had, and when it got that.
    steps: Vec<(u64, Period)>,
    last_look: Duration,
    is_rewritten: bool,
}

impl MapGrowth {
    fn look(&self) -> MutexGuard<'_, Seen> {
        let mut seen = self.seen.lock().unwrap_or_else(PoisonError::into_inner);
        let before = self.timebase.elapsed_now();
        let (length, known) = (self.file.metadata().map_or(0, |facts| facts.len()), seen.length());
        let period = Period { from: std::mem::replace(&mut seen.last_look, before), to: self.timebase.elapsed_now() };
        seen.is_rewritten |= length < known;
        if length > known && length <= Listing::Map.max_bytes() {
            seen.steps.push((length, period));
        }
        seen
    }

    pub fn may_have_grown_in(&self, period: Period) -> bool {
        let seen = self.seen.lock().unwrap_or_else(PoisonError::into_inner);
        let seen = if seen.last_look < period.to {
            drop(seen);
            self.look()
        } else {
            seen
        };
        let later = seen.steps.partition_point(|(_, step)| step.to < period.from);
        seen.steps.get(later).is_some_and(|(_, step)| step.from <= period.to)
    }

    /// Gives the time of the line that ends at an offset in `map`, which has just been read.
    pub fn times(&self, map: &File) -> impl Fn(u64) -> Period + use<> {
        let identity = |file: &File| file.metadata().ok().map(|facts| (facts.dev(), facts.ino()));
        let seen = self.look();
        let is_buffered = seen.steps.iter().rev().skip(1).all(|(length, _)| length.is_multiple_of(STDIO_BLOCK));
        let is_timely = !seen.is_rewritten && !is_buffered && identity(map) == identity(&self.file);
        let steps = if is_timely { seen.steps.clone() } else { Vec::new() };
        move |end| steps.get(steps.partition_point(|&(length, _)| length < end)).map_or(Period::UNKNOWN, |step| step.1)
    }
}

impl Seen {
    fn length(&self) -> u64 {
        self.steps.last().map_or(0, |&(length, _)| length)
    }
}

/// Has a thread of its own, since the merge and the namer may each be busy for a long time.
pub struct MapWatcher {
    timebase: Timebase,
    maps: FxHashMap<AuthorKey, Weak<MapGrowth>>,
    /// `None` until there is a map.
    thread: Option<Sender<Weak<MapGrowth>>>,
}

impl MapWatcher {
    pub fn new(timebase: Timebase) -> Self {
        Self { timebase, maps: FxHashMap::default(), thread: None }
    }

    /// The process's map is watched for as long as the result is kept.
    pub fn watch(&mut self, author: &Author) -> Option<Arc<MapGrowth>> {
        if let Some(known) = self.maps.get(&author.key).and_then(Weak::upgrade) {
            return Some(known);
        }
        let file = author.open(Listing::Map)?.ok()?;
        let map = Arc::new(MapGrowth { file, timebase: self.timebase, seen: Mutex::default() });
        drop(map.look());
        self.maps.retain(|_, map| map.strong_count() > 0);
        self.maps.insert(author.key, Arc::downgrade(&map));
        let thread = self.thread.get_or_insert_with(|| {
            let (sender, inbox) = channel();
            let builder = std::thread::Builder::new().name("jit-maps".into()).stack_size(HELPER_STACK_BYTES);
            // Without the thread, times are only less exact.
            _ = builder.spawn(move || keep_looking(&inbox));
            sender
        });
        _ = thread.send(Arc::downgrade(&map));
        Some(map)
    }
}

fn keep_looking(inbox: &Receiver<Weak<MapGrowth>>) {
    heft_faults::ask_for_prompt_wakeups();
    let mut maps: Vec<Weak<MapGrowth>> = Vec::new();
    loop {
        match inbox.recv_timeout(if maps.is_empty() { Duration::MAX } else { LOOK_INTERVAL }) {
            Ok(map) => maps.push(map),
            Err(RecvTimeoutError::Timeout) => maps.retain(|map| map.upgrade().map(|map| drop(map.look())).is_some()),
            Err(RecvTimeoutError::Disconnected) => return,
        }
    }
}
