//! Reading a series: whether it rises by more than its own noise, and what its frees say.

use std::time::Duration;

use super::series::{AGES, Series};
use super::window::{SLICES, Window};
use super::{Pattern, Trend};
use heft_model::{Age, Amount};

const QUARTER: usize = SLICES / 4;
/// A rise must come to this many blocks or this many bytes, to be worth a reader's time.
const LEAST_BLOCKS: i64 = 16;
const LEAST_BYTES: i64 = 64 << 10;
/// Fewer new blocks than this are a buffer that is enlarged, or a few that came once.
const FEW_BLOCKS: i64 = 3;
/// The samples that make a rise of [`RISE_DEVIATIONS`] where nothing was held before.
pub(super) const LEAST_SAMPLES: i64 = 9;
/// A sampled rise must be this many standard deviations, since many sites are tried. It is just under 3, so that
/// rounding does not turn away exactly [`LEAST_SAMPLES`].
const RISE_DEVIATIONS: f64 = 2.95;
/// Two sampled figures are taken to be equal within this many standard errors.
pub(super) const NOISE_DEVIATIONS: f64 = 2.0;
/// Under this variance, in samples squared, nearly every block was sure to be sampled.
const NEGLIGIBLE_VARIANCE: f64 = 0.5;
/// A rise must be this many times the series' deepest fall. A random walk rarely gets that far.
const RISE_OVER_FALL: f64 = 3.0;
/// A site that frees this many times what it holds has many blocks that are only passing through.
const HIGH_TURNOVER: i64 = 4;
/// If its blocks live long, its rise must be this many times what their coming and going could add by chance.
const RISE_OVER_WANDER: f64 = 3.0;
/// It has filled if its last half or quarter adds less than this many times that...
const HALF_OVER_WANDER: f64 = 4.0;
const QUARTER_OVER_WANDER: f64 = 2.0;
/// ...and is this many times slower than an earlier quarter.
const WANDERING_SLOWDOWN: f64 = 2.0;

/// A site that rose steadily has reached a cap if its last two slices are this many times slower than usual.
const CAPPED_SLOWDOWN: f64 = 20.0;
/// It has stopped growing if its last quarter is this many times slower than usual.
const STOPPED_SLOWDOWN: f64 = 8.0;
/// It is slowing if its last quarter has lost this share of the second's pace. A steady leak varies by less.
const SLOWING_SHARE: f64 = 0.3;
/// The quarters after the first.
const QUARTERS_JUDGED: f64 = 3.0;
/// Growth with a long pause must have happened in this many slices. Fewer are single events.
const LEAST_UNEVEN_RISES: usize = 3;
/// Growth that starts late must go on through this many last readings, so it starts before the last eighth.
const LEAST_LATE_RISES: usize = 3;
/// It must also come to this many times the site's earlier swings, or it may be one more burst.
const LATE_OVER_SWING: i64 = 2;
/// A buffer that is enlarged in this many slices is judged as any other site is.
const MANY_ENLARGEMENTS: usize = 8;

/// A series is level from the slice after which it gains at most one part in this many of its rise.
const LEVEL_DIVISOR: i64 = 50;
/// Its rise is worth a mention if it made at least one part in this many of what it holds.
const NOTABLE_DIVISOR: i64 = 4;
/// A pause is believed if this many samples were to be expected in it. None come by chance less than once in 100 times.
const SAMPLES_EXPECTED_IN_PAUSE: f64 = 5.0;

/// Blocks that are freed late are ignored up to one in this many of all frees...
const STRAGGLERS_OF_FREED: i64 = 100;
/// ...and one in this many of the blocks gained, since more could explain the growth.
const STRAGGLERS_OF_GAINED: i64 = 10;
/// The limits of [`Age`] before this one are under 10 ms, and nobody would call such a block old.
const FIRST_OLD_CLASS: usize = 3;
/// An age is worth a mention if one in this many of the blocks gained has reached it.
const OLD_DIVISOR: i64 = 4;
/// A site frees next to nothing if it frees at most one in this many blocks.
const KEEPING_DIVISOR: i64 = 500;

/// Growth after the first quarter of the window, which is taken for warming up.
#[derive(Clone, Copy)]
pub(super) struct Rise {
    pub gained: Amount,
    /// The slices that it was gained in.
    pub slices: (usize, usize),
    pub trend: Trend,
    /// Bytes a millisecond, where that is not what it gained over those slices.
    pub pace: Option<f64>,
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
    variance < NEGLIGIBLE_VARIANCE || difference(later, earlier).samples as f64 >= RISE_DEVIATIONS * variance.sqrt()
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
        gained as f64 > RISE_OVER_FALL * deepest_fall(floors.iter().map(|floor| floor.bytes).chain([self.live.bytes]))
            || coarse.is_sorted_by(|earlier, later| earlier < later)
    }

    pub fn keeps_nearly_all(&self) -> bool {
        self.freed <= self.allocated / KEEPING_DIVISOR
    }

    /// Whether it frees blocks that have lived for a good part of a slice, so that its floor wanders.
    fn is_restless(&self, window: &Window) -> bool {
        let is_brief = |lifetime: Duration| lifetime.as_millis() as u64 <= window.length() / SLICES as u64;
        !self.keeps_nearly_all() && !self.usual_lifetime(self.live).is_some_and(is_brief)
    }

    /// Whether chance explains its rise, or the end of it. A full cache goes up and down as its blocks are replaced, and
    /// `retained` shows only the ups. The very last level is no floor, so it is left out.
    fn only_wanders(&self, retained: &[Amount; SLICES + 1]) -> bool {
        let block_bytes = self.live.bytes as f64 / self.live.blocks().max(1) as f64;
        let deviations = |from: usize| {
            let replaced = Amount::whole_blocks(retained[from].block_parts.min(self.freed)).max(1) as f64;
            difference(retained[SLICES - 1], retained[from]).bytes as f64 / (replaced.sqrt() * block_bytes)
        };
        let pace = |from: usize, to: usize| difference(retained[to], retained[from]).bytes as f64 / (to - from) as f64;
        // Whether the time from some slice on is slower than a quarter before it, and adds little.
        let has_filled = |from: usize, earliest: usize, most_deviations: f64| {
            let fastest = (earliest..=from - QUARTER).map(|at| pace(at, at + QUARTER)).fold(0.0, f64::max);
            pace(from, SLICES - 1) < fastest / WANDERING_SLOWDOWN && deviations(from) < most_deviations
        };
        deviations(QUARTER) < RISE_OVER_WANDER
            || has_filled(2 * QUARTER, 0, HALF_OVER_WANDER)
            || has_filled(3 * QUARTER, QUARTER, QUARTER_OVER_WANDER)
    }

    pub fn shape(&self, window: &Window, is_of_dumps: bool) -> Shape {
        let retained = self.retained();
        // Where blocks come and go quickly, the very last level includes some that were about to go.
        let last = if self.freed / HIGH_TURNOVER > self.live.block_parts && !is_of_dumps { SLICES - 1 } else { SLICES };
        let gain = |from: usize, to: usize| difference(retained[to], retained[from]);
        let pace = |from: usize, to: usize| gain(from, to).bytes as f64 / (to - from) as f64;
        let rises = |from: usize, to: usize| (from..to).filter(|&slice| gain(slice, slice + 1).bytes > 0).count();
        let gained = gain(QUARTER, last);
        let (early, middle, late) =
            (pace(QUARTER, 2 * QUARTER), pace(2 * QUARTER, 3 * QUARTER), pace(3 * QUARTER, last));
        let is_enough = (gained.blocks() >= LEAST_BLOCKS || gained.bytes >= LEAST_BYTES)
            && beats_sampling(retained[QUARTER], retained[last]);
        let is_real = is_enough && self.beats_own_noise(gained.bytes);
        let rising = |first: usize, trend| Shape::Rising(Rise { gained, slices: (first, last), trend, pace: None });
        let is_buffer = gained.blocks() < FEW_BLOCKS;
        let may_wander = !is_of_dumps && self.live.blocks() >= FEW_BLOCKS && self.is_restless(window);

        // The fall at the end of a slow copy is no noise.
        if is_enough && is_buffer && rises(QUARTER, last) < MANY_ENLARGEMENTS {
            if let pace @ Some(_) = self.steps.pace(window.end, window.precision).filter(|_| self.freed > 0) {
                let trend = if retained[2 * QUARTER].bytes > retained[0].bytes { Trend::Steady } else { Trend::Late };
                return Shape::Rising(Rise { gained, slices: (QUARTER, last), trend, pace });
            } else if is_real && is_of_dumps && early > 0.0 && middle + late > 0.0 && self.freed > 0 {
                // Dumps are too few to time the steps. At an even pace, one falls in the second quarter and one after.
                return rising(QUARTER, Trend::Steady);
            }
        } else if is_real && !(may_wander && self.only_wanders(&retained)) {
            let usual = pace(QUARTER, last);
            let has_hit_a_cap =
                rises(QUARTER, last - 2) >= last - 3 - QUARTER && pace(last - 2, last) < usual / CAPPED_SLOWDOWN;
            // Each of the two quarters that are compared has its share of the samples, and their variances add up.
            let variance = 2.0 * QUARTERS_JUDGED / gained.samples.max(1) as f64;
            let noise = if is_estimate(gained) { NOISE_DEVIATIONS * variance.sqrt() } else { 0.0 };
            // One block more or less in a quarter changes its pace by this share.
            let one_block = if is_buffer { 0.0 } else { QUARTERS_JUDGED / gained.blocks() as f64 };
            let is_slowing = late < early * (1.0 - noise.max(one_block).max(SLOWING_SHARE));
            let rises_to_the_end = rises(last - LEAST_LATE_RISES, last) == LEAST_LATE_RISES;
            if late > usual / STOPPED_SLOWDOWN && !has_hit_a_cap {
                if early > 0.0 && middle > 0.0 {
                    return rising(QUARTER, if is_slowing { Trend::Slowing } else { Trend::Steady });
                } else if early > 0.0 && rises(QUARTER, last) >= LEAST_UNEVEN_RISES {
                    return rising(QUARTER, Trend::Uneven);
                } else if rises(2 * QUARTER, last) >= QUARTER || rises_to_the_end {
                    let first = (QUARTER..last).find(|&slice| gain(slice, slice + 1).bytes > 0).unwrap_or(QUARTER);
                    let highest = self.ceilings[1..first].iter().copied().max().unwrap_or(0);
                    if gained.bytes / LATE_OVER_SWING > highest.saturating_sub(retained[first].bytes) {
                        return rising(first, Trend::Late);
                    }
                }
            }
        }
        let whole = gain(1, last);
        let reached = (1..last - 1).find(|&slice| gain(slice, last).bytes <= whole.bytes / LEVEL_DIVISOR);
        let is_notable = whole.bytes >= LEAST_BYTES.max(self.live.bytes / NOTABLE_DIVISOR) && rises(0, last) >= 2;
        // A pause shows only if it is long enough to have held some samples.
        let shows = |slice: usize| {
            !is_estimate(whole)
                || whole.samples as f64 * (last - slice) as f64 >= SAMPLES_EXPECTED_IN_PAUSE * slice as f64
        };
        reached.filter(|&slice| is_notable && shows(slice)).map_or(Shape::Flat, Shape::Levelled)
    }

    /// The time within which it frees what it frees at all, but for stragglers too few to matter.
    pub fn usual_lifetime(&self, gained: Amount) -> Option<Duration> {
        let stragglers = (self.freed / STRAGGLERS_OF_FREED).min(gained.block_parts / STRAGGLERS_OF_GAINED);
        // Checkpoints hold no ages, so the frees that are left as events stand for all.
        let stragglers =
            (stragglers as f64 * blocks_from(&self.freed_by_age, 0) as f64 / self.freed.max(1) as f64) as i64;
        let class = (0..AGES).find(|&class| blocks_from(&self.freed_by_age, class + 1) <= stragglers)?;
        let has_ages = blocks_from(&self.freed_by_age, 0) > 0;
        Age::LIMITS.get(class).filter(|_| has_ages).map(|&limit| Duration::from_nanos(limit))
    }

    /// An age, and how many of the live blocks are known to have reached it.
    pub fn old_blocks(&self, gained: Amount, window: &Window) -> Option<(Duration, i64)> {
        let torn_down = Age::LIMITS.iter().enumerate().skip(FIRST_OLD_CLASS);
        let torn_down = torn_down
            .map(|(class, &limit)| (Duration::from_nanos(limit), blocks_from(&self.torn_down_by_age, class + 1)));
        let known = torn_down.chain([(Duration::from_millis(window.length() / 2), self.early_survivors)]);
        let (age, parts) = known.filter(|&(_, parts)| parts > 0 && parts >= gained.block_parts / OLD_DIVISOR).max()?;
        Some((age, Amount::whole_blocks(parts.min(self.live.block_parts))))
    }

    pub fn pattern(&self, Rise { gained, trend, .. }: Rise, window: &Window, knows_frees: bool) -> Pattern {
        // Only a window half as long again as the usual lifetime shows that the other blocks stay longer.
        let is_outlived = |lifetime: Duration| lifetime.as_millis() as u64 * 3 / 2 <= window.length();
        if gained.blocks() < FEW_BLOCKS {
            Pattern::Enlarges
        } else if knows_frees && self.keeps_nearly_all() {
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
