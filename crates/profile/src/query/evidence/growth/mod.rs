//! What keeps growing, ranked by how much it behaves like a leak.
//!
//! `window` leaves the teardown out, `gather` follows each call path through what is left, `shape` reads each series
//! alone, and `ranking` weighs them against one another.

mod gather;
mod ranking;
mod series;
mod shape;
#[cfg(test)]
mod tests;
mod window;

use std::time::Duration;

use gather::Gathering;
use ranking::Ranking;
use window::{SLICES, Window};

use super::paths::Paths;
use super::replay::{selected_ticks, why_no_heap};
use super::{CallPath, Gap};
use crate::query::measure::{selected_processes, selected_threads};
use crate::query::{Filters, Quality, QueryError, Selection, SiteRow, percent};
use crate::{Amount, Profile};

/// In milliseconds.
const SHORTEST_WINDOW: u64 = 200;
/// A start, and a step in each quarter.
const FEWEST_DUMPS: usize = 5;

#[derive(Default)]
pub struct Growth {
    /// From the earliest start to the latest end of the processes that were judged. `None` if none could be.
    pub window: Option<(Duration, Duration)>,
    pub leaves_out_teardown: bool,
    /// The strongest evidence first.
    pub growing: Vec<Growing>,
    /// What grew and is no cause for concern, the largest first.
    pub settled: Vec<Settled>,
    pub gaps: Vec<Gap>,
    pub quality: Quality,
}

pub struct Growing {
    /// Its amount is what it holds at the end of the window.
    pub path: CallPath,
    /// Given where several were judged.
    pub process: Option<String>,
    /// It is the program's own mappings that grow, and not heap blocks.
    pub is_mapped: bool,
    pub strength: Strength,
    pub pattern: Pattern,
    pub trend: Trend,
    pub bytes_per_second: i64,
    /// What it has gained `since`, and not given back.
    pub gained: Amount,
    pub since: Duration,
    /// Blocks within the window, unless the profile holds only levels.
    pub allocated_and_freed: Option<(i64, i64)>,
    /// The blocks that it frees live less than this, but for a few.
    pub usual_lifetime: Option<Duration>,
    /// An age, and how many of its live blocks are known to have reached it.
    pub old_blocks: Option<(Duration, i64)>,
    /// For [`Pattern::Accompanies`].
    pub companion: Option<SiteRow>,
    /// The least bytes held in each equal slice of its process's window, and then the bytes at the end.
    pub levels: Vec<i64>,
}

impl Growing {
    pub fn freed_percent(&self) -> Option<f64> {
        self.allocated_and_freed.map(|(allocated, freed)| percent(freed, allocated))
    }
}

pub struct Settled {
    /// Its amount is what it holds at the end of the window.
    pub path: CallPath,
    pub process: Option<String>,
    /// When it stopped growing, if it did.
    pub since: Option<Duration>,
    /// Otherwise, the site that shrank by as much as this one grew.
    pub takes_over_from: Option<SiteRow>,
}

/// How much a site behaves like a leak.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Strength {
    Strong,
    Moderate,
    Weak,
}

/// What becomes of a growing site's blocks, from the most like a leak to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Pattern {
    /// It frees blocks while they are young, and no old ones.
    Strands,
    /// It frees next to nothing.
    Keeps,
    /// It frees most blocks, old ones too, and still falls behind.
    Outpaces,
    /// It holds a few blocks, which get larger.
    Enlarges,
    /// Dumps and unmaps give no ages.
    AgesUnknown,
    /// It frees old blocks too, and either keeps most or is slowing.
    Replaces,
    /// It grows in step with a site beside it that replaces its blocks, as a cache's index does.
    Accompanies,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Trend {
    Steady,
    Slowing,
    /// With a long pause.
    Uneven,
    /// Only in the second half of the window.
    Late,
}

impl Growth {
    pub fn new(profile: &Profile, selection: &Selection, filters: &Filters) -> Result<Self, QueryError> {
        let (threads, ticks) = (selected_threads(profile, selection)?, selected_ticks(profile, selection)?);
        let mut growth = Self::default();
        growth.quality.add_metric(profile, crate::query::Metric::Live);
        growth.quality.sample_period = profile.run.scale.period();
        if let Some(reason) = why_no_heap(profile) {
            return Ok(growth.lacking(Gap::NoHeap(reason)));
        }
        let dumps = profile.is_of_dumps().then(|| window::of_dumps(profile, &ticks));
        let windows = match &dumps {
            Some((_, dumps)) if dumps.len() < FEWEST_DUMPS => {
                return Ok(growth.lacking(Gap::TooFewDumps { count: dumps.len(), needed: FEWEST_DUMPS }));
            }
            Some((window, _)) => profile.processes.map(|_| *window),
            None => window::of_processes(profile, &ticks)?,
        };

        let is_selected = selected_processes(profile, selection)?;
        let selected = || windows.iter().filter(|&(id, _)| is_selected[id]).map(|(_, window)| window.length());
        let longest = selected().max().unwrap_or(0);
        if longest < SHORTEST_WINDOW {
            return Ok(growth.lacking(Gap::TooShort { length: Duration::from_millis(longest) }));
        }
        // Every short-lived helper grows until it ends.
        let shortest = SHORTEST_WINDOW.max(longest / 4);
        let brief = selected().filter(|&length| length < shortest).count();
        let windows =
            windows.iter().map(|(id, &window)| (is_selected[id] && window.length() >= shortest).then_some(window));
        let windows = windows.collect();

        let paths = Paths::new(profile, filters, &threads);
        let mut gathering = Gathering::new(profile, &paths, &windows);
        match dumps {
            Some((_, dumps)) => gathering.read_dumps(dumps)?,
            None => gathering.read_events(ticks.end)?,
        }
        let judged = || windows.values().flatten();
        let (start, end) = (judged().map(|window| window.start).min(), judged().map(|window| window.end).max());
        growth.window = start.map(Duration::from_millis).zip(end.map(Duration::from_millis));
        growth.leaves_out_teardown = judged().any(|window| window.teardown.is_some());
        Ranking::new(profile, &paths, &windows, gathering.series).fill(&mut growth);

        let main = windows.iter().filter_map(|(id, window)| Some((&gathering.activity[id], window.as_ref()?)));
        let main = main.max_by_key(|(activity, _)| activity.iter().sum::<u64>());
        let has_stopped_sites = growth.settled.iter().any(|site| site.since.is_some());
        growth.gaps.extend(main.filter(|_| has_stopped_sites).and_then(|(activity, at)| idleness(activity, at)));
        growth.gaps.extend(profile.run.scale.period().map(|period| {
            let least_bytes = shape::LEAST_SAMPLES as f64 * period as f64;
            Gap::SlowGrowthUnseen { bytes_per_second: (least_bytes / (0.75e-3 * longest as f64)) as i64 }
        }));
        growth.gaps.extend((profile.is_of_dumps() || profile.run.origin.is_some()).then_some(Gap::OnlyDumps));
        growth.gaps.extend((brief > 0).then_some(Gap::BriefProcesses { count: brief }));
        Ok(growth)
    }

    fn lacking(self, gap: Gap) -> Self {
        Self { gaps: vec![gap], ..self }
    }
}

/// Whether the window ends in a lull, after a busy stretch that was more than a start-up.
fn idleness(activity: &[u64; SLICES], window: &Window) -> Option<Gap> {
    let busiest = *activity[1..].iter().max()?;
    let last_busy = activity.iter().rposition(|&count| count > busiest / 20)?;
    let at = Duration::from_millis(window.tick_of(last_busy));
    (2..SLICES - 1).contains(&last_busy).then_some(Gap::WentIdle { at })
}
