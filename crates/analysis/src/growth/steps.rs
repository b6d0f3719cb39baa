//! A buffer that is enlarged as it fills. It changes too seldom for slices to show, so its last steps are kept.

/// Three ratios of successive pauses are compared, which few buffers pass that only grow to fit the largest request.
const KEPT: usize = 5;
/// With fewer steps there is no ratio.
const FEWEST: usize = 3;
/// A step adds at least one part in this many. Containers grow by a half or by the whole.
const LEAST_STEP_PARTS: i64 = 5;
/// A rise within one part in this many of the last pause belongs to the same step, as when two vectors fill together.
const SAME_STEP_PARTS: u64 = 6;
/// The pace of filling may differ by this factor from one pause to the next, since load varies.
const PACE_FACTOR: f64 = 2.2;
/// A container grows by the same factor each time, to within this share. A buffer that is fitted to requests skips sizes.
const FACTOR_TOLERANCE: f64 = 0.25;
const GREATEST_FACTOR: f64 = 3.5;
/// A buffer has stopped filling once its next step is this many times as far off as its pace predicts.
const OVERDUE_FACTOR: f64 = 1.5;

#[derive(Clone, Copy, Default)]
struct Step {
    tick: u64,
    bytes: i64,
}

/// The last levels that a series has reached and never fallen back from, the lowest first.
#[derive(Clone, Default)]
pub(super) struct Steps {
    steps: [Step; KEPT],
    count: usize,
    /// The highest level that it has since given up altogether.
    given_up: i64,
}

impl Steps {
    /// The series held these bytes from this tick on, for a millisecond or more.
    #[inline]
    pub fn see(&mut self, tick: u64, bytes: i64) {
        let is_step = |lower: Step| bytes > lower.bytes.saturating_add(lower.bytes / LEAST_STEP_PARTS);
        let is_soon_after = |lower: Step, last: Step| {
            tick.saturating_sub(last.tick) < last.tick.saturating_sub(lower.tick) / SAME_STEP_PARTS
        };
        while let [.., lower, last] = self.steps[..self.count]
            && !is_step(lower)
        {
            (self.given_up, self.count) = (self.given_up.max(last.bytes), self.count - 1);
        }
        match &mut self.steps[..self.count] {
            [first] if bytes <= 0 => (self.given_up, self.count) = (self.given_up.max(first.bytes), 0),
            [] if bytes <= 0 => {}
            // While a buffer is copied, the old one is there too.
            [.., last] if !is_step(*last) => last.bytes = last.bytes.min(bytes),
            [.., lower, last] if is_soon_after(*lower, *last) && bytes <= lower.bytes.saturating_mul(2) => {
                last.bytes = bytes;
            }
            _ => {
                if self.count == KEPT {
                    self.steps.rotate_left(1);
                }
                self.count = KEPT.min(self.count + 1);
                self.steps[self.count - 1] = Step { tick, bytes };
            }
        }
    }

    /// Bytes a millisecond, if it fills at an even pace and may still be filling at `end`. Times are known to `precision`.
    pub fn pace(&self, end: u64, precision: u64) -> Option<f64> {
        let steps = Some(&self.steps[..self.count]).filter(|steps| steps.len() >= FEWEST)?;
        // A step comes when the room that the one before added is used up.
        let pause = |at: usize| steps[at].tick.saturating_sub(steps[at - 1].tick) as f64;
        let factor = |at: usize| steps[at].bytes as f64 / steps[at - 1].bytes.max(1) as f64;
        let last = steps.len() - 1;
        // Several steps may hide between two checkpoints.
        let first = (2..last).find(|&at| pause(at - 1) > precision as f64).unwrap_or(last).min(last - 1).max(2);
        let is_even = (first..=last).all(|at| {
            let is_same_factor =
                (factor(at) / factor(at - 1)).ln().abs() < FACTOR_TOLERANCE && factor(at) < GREATEST_FACTOR;
            let (expected, slack) = (pause(at - 1) * factor(at), precision as f64);
            is_same_factor && ((expected - slack) / PACE_FACTOR..=(expected + slack) * PACE_FACTOR).contains(&pause(at))
        });
        let is_due = end.saturating_sub(steps[last].tick) as f64 <= OVERDUE_FACTOR * factor(last) * pause(last);
        // A buffer that is built and dropped for each batch has been this large before.
        let is_new = steps[last - 1].bytes > self.given_up;
        let is_timed = pause(last - 1) > precision as f64 && (precision <= 1 || steps.len() > FEWEST);
        let added = steps[last - 1].bytes.saturating_sub(steps[last - 2].bytes);
        (is_even && is_due && is_new && is_timed).then(|| added as f64 / pause(last))
    }
}
