//! The timeline's lanes.

use heft_model::Rss;
use heft_query::browse::{self, Family, FaultCounts, Grid, IndexedProfile};
use serde::{Deserialize, Serialize};

use super::caveats::{CaveatList, WithCaveats};
use super::events::FaultEvent;
use super::scope::{Kind, Scope};
use crate::App;
use crate::failure::Failure;

/// One for each pixel of a 4K screen.
const MAX_BUCKETS: usize = 4096;
/// More than any screen shows at once.
const MAX_LANES: usize = 256;
/// Faults are drawn one by one in a view of at most 20 ms. In a longer one most are far thinner than a pixel.
const LONGEST_VIEW_OF_SPANS: u64 = 20_000_000;
/// A lane with more faults than this in view has more than one a pixel, and is drawn as bars.
const MAX_SPANS: usize = 3000;
/// The tooltip counts the faults in the 10 ms around the pointer.
const PROBE_NANOSECONDS: u64 = 10_000_000;
/// As many faults as the tooltip has room for.
const MAX_IN_PROGRESS: usize = 6;

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(remote = "Family", rename_all = "kebab-case")]
#[cfg_attr(test, ts(rename = "Family"))]
enum FamilyName {
    Faults,
    Heap,
    Rss,
    AllocationRate,
}

/// Without a pid it is the lane of all processes, and without a tid that of a whole process.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
struct Lane {
    #[serde(skip_serializing_if = "Option::is_none")]
    pid: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tid: Option<u32>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct LanesQuestion {
    scope: Scope,
    #[serde(with = "FamilyName")]
    #[cfg_attr(test, ts(as = "FamilyName"))]
    family: Family,
    /// The heap's lanes may come without their threads, which is much quicker for a long recording.
    #[serde(default)]
    quick: bool,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct TracksQuestion {
    /// Its times are those on the screen.
    scope: Scope,
    #[serde(with = "FamilyName")]
    #[cfg_attr(test, ts(as = "FamilyName"))]
    family: Family,
    lanes: Vec<Lane>,
    buckets: usize,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ProbeQuestion {
    /// Its times are those under the pointer.
    scope: Scope,
    lane: Lane,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct LaneHeading {
    lane: Lane,
    name: String,
    /// The number of faults, the peak of a level, or the bytes allocated.
    figure: i64,
    peak_time: Option<u64>,
    children: Vec<LaneHeading>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct Layer {
    name: &'static str,
    /// One for each bucket.
    values: Vec<i64>,
}

/// A fault's start, duration, kind and id.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct Span(u64, u64, Kind, u64);

/// What one lane shows.
#[derive(Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
struct Track {
    /// They are drawn one upon another.
    layers: Vec<Layer>,
    /// They are only for the tooltip.
    #[serde(skip_serializing_if = "Option::is_none")]
    asides: Option<Vec<Layer>>,
    /// Only in a lane of faults, where it is `null` if they are too many to draw one by one.
    #[serde(skip_serializing_if = "Option::is_none")]
    spans: Option<Option<Vec<Span>>>,
}

/// There are `count` buckets of `step` nanoseconds, from `start`.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Tracks {
    start: u64,
    step: u64,
    count: usize,
    tracks: Vec<Track>,
    caveats: CaveatList,
}

/// The faults that start from `from` to `to`, and those that are in progress under the pointer.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Probe {
    from: u64,
    to: u64,
    count: u64,
    layers: Vec<Layer>,
    in_progress: usize,
    /// The first few of those in progress.
    events: Vec<FaultEvent>,
    caveats: CaveatList,
}

impl From<Lane> for browse::Lane {
    fn from(lane: Lane) -> Self {
        match (lane.pid, lane.tid) {
            (None, _) => Self::All,
            (Some(pid), None) => Self::Process { pid },
            (Some(pid), Some(tid)) => Self::Thread { pid, tid },
        }
    }
}

impl From<browse::LaneHeading> for LaneHeading {
    fn from(browse::LaneHeading { lane, name, figure, peak_time, children }: browse::LaneHeading) -> Self {
        let (pid, tid) = match lane {
            browse::Lane::All => (None, None),
            browse::Lane::Process { pid } => (Some(pid), None),
            browse::Lane::Thread { pid, tid } => (Some(pid), Some(tid)),
        };
        let children = children.into_iter().map(Self::from).collect();
        Self { lane: Lane { pid, tid }, name, figure, peak_time, children }
    }
}

pub fn lanes(app: &App, question: LanesQuestion) -> Result<WithCaveats<LaneHeading>, Failure> {
    let LanesQuestion { scope, family, quick } = question;
    let (indexed, kinds) = (app.recordings.get(scope.recording)?, scope.kinds());
    let lanes = if quick { indexed.lanes_of_processes(family, &kinds) } else { indexed.lanes(family, &kinds) };
    Ok(WithCaveats::new(lanes?.into(), &indexed.lane_caveats(family)))
}

fn kind_layers(counts: FaultCounts) -> Vec<Layer> {
    let widen = |counts: Vec<u32>| counts.into_iter().map(i64::from).collect();
    counts.into_iter().map(|(kind, counts)| Layer { name: kind.name(), values: widen(counts) }).collect()
}

fn fault_tracks(
    indexed: &IndexedProfile,
    scope: &Scope,
    lanes: &[browse::Lane],
    grid: Grid,
) -> Result<Vec<Track>, Failure> {
    let (times, kinds) = (scope.times(&indexed.profile), scope.kinds());
    let is_close = times.end.saturating_sub(times.start) <= LONGEST_VIEW_OF_SPANS;
    let span = |browse::Span { fault, id }| {
        Span(fault.start, fault.duration, Kind(indexed.profile.fault_groups[fault.group].kind), id.0)
    };
    let mut tracks = Vec::new();
    for (&lane, counts) in lanes.iter().zip(indexed.fault_counts(lanes, &kinds, grid)?) {
        let spans = if is_close { indexed.fault_spans(lane, &kinds, times.clone(), MAX_SPANS)? } else { None };
        let spans = spans.map(|spans| spans.into_iter().map(span).collect());
        tracks.push(Track { layers: kind_layers(counts), asides: None, spans: Some(spans) });
    }
    Ok(tracks)
}

fn rss_track(indexed: &IndexedProfile, lane: browse::Lane, grid: Grid) -> Track {
    let readings = indexed.rss_track(lane, grid);
    let part = |name, of: fn(&Rss) -> u64| Layer { name, values: readings.iter().map(|rss| of(rss) as i64).collect() };
    // Other tools' files have only the sum.
    if indexed.profile.run.origin.is_some() {
        return Track { layers: vec![part("rss", Rss::total)], ..Track::default() };
    }
    Track {
        layers: vec![part("anonymous", |it| it.anonymous), part("file", |it| it.file), part("shared", |it| it.shared)],
        asides: Some(vec![part("swap", |it| it.swap), part("rss", Rss::total)]),
        spans: None,
    }
}

fn heap_track(track: browse::HeapTrack) -> Track {
    Track { layers: vec![Layer { name: "heap", values: track.highest }], ..Track::default() }
}

fn rate_track(track: browse::HeapTrack) -> Track {
    Track {
        layers: vec![Layer { name: "rate", values: track.bytes_per_second }],
        asides: Some(vec![Layer { name: "allocations", values: track.allocations }]),
        spans: None,
    }
}

pub fn tracks(app: &App, question: TracksQuestion) -> Result<Tracks, Failure> {
    let (scope, indexed) = (&question.scope, app.recordings.get(question.scope.recording)?);
    let lanes: Vec<browse::Lane> = question.lanes.iter().take(MAX_LANES).map(|&lane| lane.into()).collect();
    let grid = Grid::covering(&scope.times(&indexed.profile), question.buckets.min(MAX_BUCKETS));
    let (grid, tracks) = match question.family {
        Family::Faults => (grid, fault_tracks(&indexed, scope, &lanes, grid)?),
        Family::Rss => (grid, lanes.iter().map(|&lane| rss_track(&indexed, lane, grid)).collect()),
        Family::Heap | Family::AllocationRate => {
            let (grid, tracks) = indexed.quick_heap_tracks(&lanes, grid)?;
            let track = if question.family == Family::Heap { heap_track } else { rate_track };
            (grid, tracks.into_iter().map(track).collect())
        }
    };
    let caveats = (&indexed.lane_caveats(question.family)).into();
    Ok(Tracks { start: grid.start, step: grid.step, count: grid.count, tracks, caveats })
}

pub fn probe(app: &App, ProbeQuestion { scope, lane }: ProbeQuestion) -> Result<Probe, Failure> {
    let (indexed, kinds) = (app.recordings.get(scope.recording)?, scope.kinds());
    let times = scope.times(&indexed.profile);
    let grid = Grid::around(times.start, PROBE_NANOSECONDS);
    let (count, counts) = indexed.fault_total(lane.into(), &kinds, grid)?;
    let spans = indexed.fault_spans(lane.into(), &kinds, times, MAX_SPANS)?.unwrap_or_default();
    let event = |span: &browse::Span| FaultEvent::new(&indexed.profile, span.id, &span.fault);
    Ok(Probe {
        from: grid.times().start,
        to: grid.times().end,
        count,
        layers: kind_layers(counts),
        in_progress: spans.len(),
        events: spans.iter().take(MAX_IN_PROGRESS).map(event).collect(),
        caveats: (&indexed.lane_caveats(Family::Faults)).into(),
    })
}
