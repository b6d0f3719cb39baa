//! The swimlanes.

use heft_profile::query::browse::{Family, FaultCounts, Grid, IndexedProfile, Lane, LaneHeading};
use heft_profile::{Profile, Rss};
use serde::Deserialize;
use serde_json::{Value, json};

use super::events;
use super::scope::Scope;
use crate::App;
use crate::failure::Failure;

const MOST_BUCKETS: usize = 4096;
const MOST_LANES: usize = 256;
/// Faults show one by one where a view is no longer than this, and a lane has no more than `MOST_SPANS` in it.
const LONGEST_VIEW_OF_SPANS: u64 = 20_000_000;
const MOST_SPANS: usize = 3000;
const PROBE_NANOSECONDS: u64 = 10_000_000;
const MOST_IN_PROGRESS: usize = 6;

#[derive(Deserialize)]
#[serde(remote = "Family", rename_all = "kebab-case")]
enum FamilyName {
    Faults,
    Heap,
    Rss,
    AllocationRate,
}

#[derive(Clone, Copy, Deserialize)]
struct LaneIds {
    pid: Option<u32>,
    tid: Option<u32>,
}

#[derive(Deserialize)]
pub struct LanesQuestion {
    scope: Scope,
    #[serde(with = "FamilyName")]
    family: Family,
}

#[derive(Deserialize)]
pub struct TracksQuestion {
    /// Its times are those on the screen.
    scope: Scope,
    #[serde(with = "FamilyName")]
    family: Family,
    lanes: Vec<LaneIds>,
    buckets: usize,
}

#[derive(Deserialize)]
pub struct ProbeQuestion {
    /// Its times are those under the pointer.
    scope: Scope,
    lane: LaneIds,
}

impl LaneIds {
    fn lane(self) -> Lane {
        match (self.pid, self.tid) {
            (None, _) => Lane::All,
            (Some(pid), None) => Lane::Process { pid },
            (Some(pid), Some(tid)) => Lane::Thread { pid, tid },
        }
    }
}

fn heading(heading: &LaneHeading) -> Value {
    let lane = match heading.lane {
        Lane::All => json!({}),
        Lane::Process { pid } => json!({ "pid": pid }),
        Lane::Thread { pid, tid } => json!({ "pid": pid, "tid": tid }),
    };
    let children: Value = heading.children.iter().map(self::heading).collect();
    json!({
        "lane": lane, "name": heading.name, "figure": heading.figure, "peakTime": heading.peak_time,
        "children": children,
    })
}

pub fn lanes(app: &App, LanesQuestion { scope, family }: LanesQuestion) -> Result<Value, Failure> {
    Ok(heading(&app.shelf.get(scope.recording)?.lanes(family, &scope.kinds())?))
}

fn layer(name: &str, values: impl IntoIterator<Item = impl Into<Value>>) -> Value {
    json!({ "name": name, "values": values.into_iter().collect::<Value>() })
}

fn kind_layers(counts: FaultCounts) -> Value {
    counts.into_iter().map(|(kind, counts)| layer(kind.name(), counts)).collect()
}

fn fault_tracks(indexed: &IndexedProfile, scope: &Scope, lanes: &[Lane], grid: Grid) -> Result<Vec<Value>, Failure> {
    let (profile, times, kinds): (&Profile, _, _) = (&indexed.profile, scope.times(&indexed.profile), scope.kinds());
    let is_close = times.end.saturating_sub(times.start) <= LONGEST_VIEW_OF_SPANS;
    let mut tracks = Vec::new();
    for (&lane, counts) in lanes.iter().zip(indexed.fault_counts(lanes, &kinds, grid)?) {
        let spans = if is_close { indexed.fault_spans(lane, &kinds, times.clone(), MOST_SPANS)? } else { None };
        let spans = spans.map(|spans| {
            let kind = |group| profile.fault_groups[group].kind.name();
            spans.iter().map(|it| json!([it.fault.start, it.fault.duration, kind(it.fault.group)])).collect::<Value>()
        });
        tracks.push(json!({ "layers": kind_layers(counts), "spans": spans }));
    }
    Ok(tracks)
}

fn rss_track(indexed: &IndexedProfile, lane: Lane, grid: Grid) -> Value {
    let readings = indexed.rss_track(lane, grid);
    let part = |name, of: fn(&Rss) -> u64| layer(name, readings.iter().map(of));
    // Other tools' files have only the sum.
    if indexed.profile.run.origin.is_some() {
        return json!({ "layers": [part("rss", Rss::total)] });
    }
    json!({
        "layers": [part("anonymous", |it| it.anonymous), part("file", |it| it.file), part("shared", |it| it.shared)],
        "asides": [part("swap", |it| it.swap), part("rss", Rss::total)],
    })
}

/// `layers` are drawn one upon another, and `asides` are only for the tooltip.
pub fn tracks(app: &App, question: TracksQuestion) -> Result<Value, Failure> {
    let (scope, indexed) = (&question.scope, app.shelf.get(question.scope.recording)?);
    let lanes: Vec<Lane> = question.lanes.iter().take(MOST_LANES).map(|ids| ids.lane()).collect();
    let grid = Grid::covering(&scope.times(&indexed.profile), question.buckets.min(MOST_BUCKETS));
    let (grid, tracks) = match question.family {
        Family::Faults => (grid, fault_tracks(&indexed, scope, &lanes, grid)?),
        Family::Rss => (grid, lanes.iter().map(|&lane| rss_track(&indexed, lane, grid)).collect()),
        Family::Heap | Family::AllocationRate => {
            let (grid, tracks) = indexed.heap_tracks(&lanes, grid)?;
            let tracks = tracks.into_iter().map(|track| match question.family {
                Family::Heap => json!({ "layers": [layer("heap", track.highest)] }),
                _ => json!({
                    "layers": [layer("rate", track.bytes_per_second)],
                    "asides": [layer("allocations", track.allocations)],
                }),
            });
            (grid, tracks.collect())
        }
    };
    Ok(json!({ "start": grid.start, "step": grid.step, "count": grid.count, "tracks": tracks }))
}

/// The faults that start in the 10 ms under the pointer, and those that are in progress there.
pub fn probe(app: &App, ProbeQuestion { scope, lane }: ProbeQuestion) -> Result<Value, Failure> {
    let (indexed, kinds) = (app.shelf.get(scope.recording)?, scope.kinds());
    let times = scope.times(&indexed.profile);
    let grid = Grid::around(times.start, PROBE_NANOSECONDS);
    let counts = indexed.fault_counts(&[lane.lane()], &kinds, grid)?.concat();
    let spans = indexed.fault_spans(lane.lane(), &kinds, times, MOST_SPANS)?.unwrap_or_default();
    let shown = spans.iter().take(MOST_IN_PROGRESS).map(|span| events::row(&indexed.profile, span.id, &span.fault));
    Ok(json!({
        "from": grid.times().start,
        "to": grid.times().end,
        "count": counts.iter().flat_map(|(_, counts)| counts).map(|&count| u64::from(count)).sum::<u64>(),
        "layers": kind_layers(counts),
        "inProgress": spans.len(),
        "events": shown.collect::<Value>(),
    }))
}
