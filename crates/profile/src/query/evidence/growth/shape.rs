//! Reading a series: whether it rises by more than its own noise, and what its frees say.

use std::time::Duration;

use super::series::{AGES, Series};
use super::window::{SLICES, Window};
use super::{Pattern, Trend};
use crate::{Age, Amount};

const QUARTER: usize = SLICES / 4;
/// A rise must come to this many blocks or this many bytes, to be worth a reader's time.
const LEAST_BLOCKS: i64 = 16;
const LEAST_BYTES: i64 = 64 << 10;
/// Fewer new blocks than this are a buffer that is enlarged, or a few that came once.
const FEW_BLOCKS: i64 = 3;
/// A rise of three standard deviations, where nothing was held before.
pub(super) const LEAST_SAMPLES: i64 = 9;

/// Growth after the first quarter of the window, which is taken for warming up.
#[derive(Clone, Copy)]
pub(super) struct Rise {
    pub gained: Amount,
    /// The slices that it was gained in.
    pub slices: (usize, usize),
    pub trend: Trend,
}

pub(super) enum Shape {
    Flat,
    /// It rose, until this slice.
    Levelled(usize),
    Rising(Rise),
}

pub(super) fn difference(later: Amount, earlier: Amount) -> Amount {
    [later, -earlier].into_iter().sum()
}

/// Whether most of its blocks were not sampled.
pub(super) fn is_estimate(amount: Amount) -> bool {
    amount.blocks() / 2 > amount.samples
}

/// The deepest fall from an earlier level.
fn deepest_fall(levels: impl Iterator<Item = i64>) -> f64 {
    let falls = levels.scan(f64::MIN, |highest, level| {
        *highest = highest.max(level as f64);
        Some(*highest - level as f64)
    });
    falls.fold(0.0, f64::max)
}

/// Whether sampling alone is unlikely to have made the rise. Blocks that are sure to be sampled add no noise.
fn beats_sampling(earlier: Amount, later: Amount) -> bool {
    let variance = |level: Amount| level.samples as f64 * (1.0 - level.samples as f64 / level.blocks().max(1) as f64);
    let variance = variance(earlier) + variance(later);
    variance < 0.5 || difference(later, earlier).samples as f64 >= 2.95 * variance.sqrt()
}

impl Series {
    /// At the start of each slice and at the end, the least that is held from then on.
    fn retained(&self) -> [Amount; SLICES + 1] {
        let mut retained = [self.live; SLICES + 1];
        for (slice, &floor) in self.floors().iter().enumerate().rev() {
            retained[slice] = std::cmp::min_by_key(floor, retained[slice + 1], |level| level.bytes);
        }
        retained
    }

    fn beats_own_noise(&self, gained: i64) -> bool {
        let floors = &self.floors()[QUARTER..];
        // Work in batches longer than a slice swings the floors, and may still leave more behind each time.
        let coarse: Vec<i64> = floors.chunks(2).map(|pair| pair[0].bytes.min(pair[1].bytes)).collect();
        gained as f64 > 3.0 * deepest_fall(floors.iter().map(|floor| floor.bytes).chain([self.live.bytes]))
            || coarse.is_sorted_by(|earlier, later| earlier < later)
    }

    pub fn shape(&self, is_of_dumps: bool) -> Shape {
        let retained = self.retained();
        // Where blocks come and go quickly, the very last level includes some that were about to go.
        let last = if self.freed / 4 > self.live.block_parts && !is_of_dumps { SLICES - 1 } else { SLICES };
        let gain = |from: usize, to: usize| difference(retained[to], retained[from]);
        let pace = |from: usize, to: usize| gain(from, to).bytes as f64 / (to - from) as f64;
        let rises = |from: usize, to: usize| (from..to).filter(|&slice| gain(slice, slice + 1).bytes > 0).count();
        let gained = gain(QUARTER, last);
        let (early, middle, late) =
            (pace(QUARTER, 2 * QUARTER), pace(2 * QUARTER, 3 * QUARTER), pace(3 * QUARTER, last));
        let is_real = (gained.blocks() >= LEAST_BLOCKS || gained.bytes >= LEAST_BYTES)
            && self.beats_own_noise(gained.bytes)
            && beats_sampling(retained[QUARTER], retained[last]);
        let rising = |first: usize, trend| Shape::Rising(Rise { gained, slices: (first, last), trend });

        if is_real && gained.blocks() < FEW_BLOCKS {
            // A buffer that doubles as it fills at an even pace does so once in the second quarter, and once after.
            if early > 0.0 && middle + late > 0.0 && self.freed > 0 {
                return rising(QUARTER, Trend::Steady);
            }
        } else if is_real {
            let usual = pace(QUARTER, last);
            let has_hit_a_cap = rises(QUARTER, last - 2) >= last - 3 - QUARTER && pace(last - 2, last) < usual / 20.0;
            // Two standard errors of the ratio between two thirds of the samples.
            let noise = if is_estimate(gained) { 2.0 * (6.0 / gained.samples.max(1) as f64).sqrt() } else { 0.0 };
            let one_block = 3.0 / gained.blocks() as f64;
            let is_slowing = late < early * (1.0 - noise.max(one_block).max(0.3));
            if late > usual / 8.0 && !has_hit_a_cap {
                if early > 0.0 && middle > 0.0 {
                    return rising(QUARTER, if is_slowing { Trend::Slowing } else { Trend::Steady });
                } else if early > 0.0 && rises(QUARTER, last) >= 3 {
                    return rising(QUARTER, Trend::Uneven);
                } else if rises(2 * QUARTER, last) >= QUARTER {
                    let first = (QUARTER..last).find(|&slice| gain(slice, slice + 1).bytes > 0);
                    return rising(first.unwrap_or(QUARTER), Trend::Late);
                }
            }
        }
        let whole = gain(1, last);
        let reached = (1..last - 1).find(|&slice| gain(slice, last).bytes <= whole.bytes / 50);
        let is_notable = whole.bytes >= LEAST_BYTES.max(self.live.bytes / 4) && rises(0, last) >= 2;
        // A pause shows only if it is long enough to have held some samples.
        let shows =
            |slice: usize| !is_estimate(whole) || whole.samples as f64 * (last - slice) as f64 >= 5.0 * slice as f64;
        reached.filter(|&slice| is_notable && shows(slice)).map_or(Shape::Flat, Shape::Levelled)
    }

    /// The time within which it frees what it frees at all, but for stragglers too few to matter.
    pub fn usual_lifetime(&self, gained: Amount) -> Option<Duration> {
        let stragglers = (self.freed / 100).min(gained.block_parts / 10);
        let class = (0..AGES).find(|&class| blocks_from(&self.freed_by_age, class + 1) <= stragglers)?;
        let has_ages = blocks_from(&self.freed_by_age, 0) > 0;
        Age::LIMITS.get(class).filter(|_| has_ages).map(|&limit| Duration::from_nanos(limit))
    }

    /// An age, and how many of the live blocks are known to have reached it.
    pub fn old_blocks(&self, gained: Amount, window: &Window) -> Option<(Duration, i64)> {
        let torn_down = Age::LIMITS.iter().enumerate().skip(3);
        let torn_down = torn_down
            .map(|(class, &limit)| (Duration::from_nanos(limit), blocks_from(&self.torn_down_by_age, class + 1)));
        let known = torn_down.chain([(Duration::from_millis(window.length() / 2), self.early_survivors)]);
        let (age, parts) = known.filter(|&(_, parts)| parts > 0 && parts >= gained.block_parts / 4).max()?;
        Some((age, Amount::whole_blocks(parts.min(self.live.block_parts))))
    }

    pub fn pattern(&self, Rise { gained, trend, .. }: Rise, window: &Window, knows_frees: bool) -> Pattern {
        let is_outlived = |lifetime: Duration| lifetime.as_millis() as u64 * 3 / 2 <= window.length();
        if gained.blocks() < FEW_BLOCKS {
            Pattern::Enlarges
        } else if knows_frees && self.freed <= self.allocated / 500 {
            Pattern::Keeps
        } else if blocks_from(&self.freed_by_age, 0) == 0 {
            Pattern::AgesUnknown
        } else if self.usual_lifetime(gained).is_some_and(is_outlived) {
            Pattern::Strands
        } else if self.freed >= self.allocated / 2 && trend != Trend::Slowing {
            Pattern::Outpaces
        } else {
            Pattern::Replaces
        }
    }
}

fn blocks_from(by_age: &[i64; AGES], class: usize) -> i64 {
    by_age[class..].iter().fold(0, |sum, &parts| sum.saturating_add(parts))
}
