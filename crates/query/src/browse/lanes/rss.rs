//! RSS over time. The lane of everything adds the living processes up, so it counts a shared page more than once.

use rustc_hash::FxHashMap;

use super::{Grid, Lane, LaneFigures};
use crate::browse::Browse;
use heft_model::{Profile, Rss, peak};

/// A reading, and the time from which it holds.
type Point = (u64, Rss);

pub(in crate::browse) struct RssSeries(FxHashMap<Lane, Vec<Point>>);

impl RssSeries {
    fn new(profile: &Profile) -> Self {
        let mut readings = Vec::new();
        for (id, process) in profile.processes.iter().filter(|(_, process)| !process.rss.is_empty()) {
            readings.extend(process.rss.iter().map(|sample| (sample.time, id, sample.rss)));
            let last = process.rss.last().map(|sample| sample.time);
            readings.extend(process.ended.and(process.ended.max(last)).map(|end| (end, id, Rss::default())));
        }
        readings.sort_by_key(|&(time, ..)| time);
        let (mut lanes, mut latest) =
            (FxHashMap::<Lane, Vec<Point>>::default(), profile.processes.map(|_| Rss::default()));
        for (time, process, new) in readings {
            let old = std::mem::replace(&mut latest[process], new);
            for lane in [Lane::All, Lane::Process { pid: profile.processes[process].pid }] {
                let points = lanes.entry(lane).or_default();
                let sum = points.last().map_or_else(Rss::default, |point| point.1);
                let part = |of: fn(&Rss) -> u64| of(&sum).wrapping_sub(of(&old)).wrapping_add(of(&new));
                let (anonymous, file, shared) = (part(|it| it.anonymous), part(|it| it.file), part(|it| it.shared));
                let rss = Rss { anonymous, file, shared, swap: part(|it| it.swap), highest: new.highest };
                points.push((time.as_nanos() as u64, rss));
            }
        }
        Self(lanes)
    }

    /// The kernel's own high-water mark counts too, so a peak between two readings is not missed.
    pub(super) fn peaks(&self) -> LaneFigures {
        let peak =
            |points: &[Point]| peak::of_series(points.iter().map(|&(time, it)| (it.total().max(it.highest), time)));
        let peaks = self.0.iter().filter_map(|(&lane, points)| Some((lane, peak(points)?)));
        peaks.map(|(lane, (bytes, time))| (lane, (bytes as i64, Some(time)))).collect()
    }
}

impl dyn Browse {
    pub(super) fn rss_series(&self) -> &RssSeries {
        self.indexes().rss_series.get_or_init(|| RssSeries::new(self.profile()))
    }

    /// For each bucket, the greatest reading that held in it.
    pub fn rss_track(&self, lane: Lane, grid: Grid) -> Vec<Rss> {
        let points = self.rss_series().0.get(&lane).map_or(&[][..], Vec::as_slice);
        let greatest = |(before, inside): (Option<&Point>, &[Point])| {
            before.into_iter().chain(inside).map(|point| point.1).max_by_key(Rss::total).unwrap_or_default()
        };
        grid.split(points, |point| point.0).map(greatest).collect()
    }
}
