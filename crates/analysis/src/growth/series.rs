//! What one call path held through a window, and what became of its blocks.

use super::steps::Steps;
use super::window::{SLICES, Window};
use heft_model::{Age, Amount};

pub(super) const AGES: usize = Age::LIMITS.len() + 1;

#[derive(Clone, Default)]
pub(super) struct Series {
    pub live: Amount,
    /// The millisecond of its last change.
    changed: u64,
    /// The least that it held in each slice, between milliseconds, so that the two halves of a `realloc` make no dip.
    floors: [Amount; SLICES],
    /// The most bytes, likewise.
    pub ceilings: [i64; SLICES],
    pub steps: Steps,
    /// How many slices have a floor so far.
    floor_count: usize,
    /// The rest is in parts of a block, and within the window.
    pub allocated: i64,
    pub freed: i64,
    pub freed_by_age: [i64; AGES],
    pub torn_down_by_age: [i64; AGES],
    /// Blocks allocated before the middle of the window, less all frees that may have been of those.
    pub early_survivors: i64,
}

impl Series {
    pub fn floors(&self) -> &[Amount; SLICES] {
        &self.floors
    }

    /// Notes that the present level lasted until `tick`.
    #[inline]
    pub fn hold_until(&mut self, tick: u64, window: &Window) {
        if tick > self.changed.max(window.start) {
            self.steps.see(self.changed, self.live.bytes);
            for slice in window.slice_of(self.changed)..=window.slice_of(tick - 1) {
                if slice >= self.floor_count || self.live.bytes < self.floors[slice].bytes {
                    self.floors[slice] = self.live;
                }
                self.ceilings[slice] = self.ceilings[slice].max(self.live.bytes);
                self.floor_count = self.floor_count.max(slice + 1);
            }
        }
        self.changed = tick;
    }

    #[inline]
    pub fn allocate(&mut self, amount: Amount, tick: u64, window: &Window) {
        self.hold_until(tick, window);
        self.live += amount;
        if tick >= window.start {
            self.allocated = self.allocated.saturating_add(amount.block_parts);
        }
        if tick < window.tick_of(SLICES / 2) {
            self.early_survivors = self.early_survivors.saturating_add(amount.block_parts);
        }
    }

    /// A fork has had its copy from the start, whenever it comes to be charged with it.
    pub fn inherit(&mut self, amount: Amount) {
        self.live += amount;
        for (floor, ceiling) in self.floors.iter_mut().zip(&mut self.ceilings).take(self.floor_count) {
            *floor += amount;
            *ceiling = ceiling.saturating_add(amount.bytes);
        }
    }

    /// Unmaps and dumps give no age.
    #[inline]
    pub fn free(&mut self, amount: Amount, age: Option<Age>, tick: u64, window: &Window) {
        self.hold_until(tick, window);
        self.live += -amount;
        if tick >= window.start {
            self.freed = self.freed.saturating_add(amount.block_parts);
            add_at(&mut self.freed_by_age, age, amount);
        }
        let longest = age.and_then(|age| Age::LIMITS.get(usize::from(age.0))).map(|limit| limit.div_ceil(1_000_000));
        if longest.is_none_or(|longest| tick.saturating_sub(longest) < window.tick_of(SLICES / 2)) {
            self.early_survivors = self.early_survivors.saturating_sub(amount.block_parts);
        }
    }

    /// Freeing a block at exit does not show that it was no leak, but it does tell how old the block was.
    pub fn tear_down(&mut self, amount: Amount, age: Option<Age>) {
        add_at(&mut self.torn_down_by_age, age, amount);
    }

    /// Both are finished, and of one window.
    pub fn add(&mut self, other: &Self) {
        // Steps do not add up, so the larger buffer's stand for both.
        if other.live.bytes > self.live.bytes {
            self.steps = other.steps.clone();
        }
        self.live += other.live;
        for (floor, more) in self.floors.iter_mut().zip(other.floors) {
            *floor += more;
        }
        let counts = [&mut self.allocated, &mut self.freed, &mut self.early_survivors].into_iter();
        let counts = counts.chain(&mut self.freed_by_age).chain(&mut self.torn_down_by_age).chain(&mut self.ceilings);
        let more = [other.allocated, other.freed, other.early_survivors.max(0)].into_iter();
        let more = more.chain(other.freed_by_age).chain(other.torn_down_by_age).chain(other.ceilings);
        for (count, more) in counts.zip(more) {
            *count = count.saturating_add(more);
        }
    }
}

fn add_at(by_age: &mut [i64; AGES], age: Option<Age>, amount: Amount) {
    let Some(age) = age else { return };
    let count = &mut by_age[usize::from(age.0).min(AGES - 1)];
    *count = count.saturating_add(amount.block_parts);
}
