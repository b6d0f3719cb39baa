//! What a page opens on: for each of the usual questions, its answer and the few sites that matter most to it.

use std::cmp::Reverse;
use std::time::Duration;

use heft_model::{Amount, Category, Unit};
use heft_query::{
    CallPath, Caveats, Figure, Grouping, Metric, Moment, Query, QueryError, ResidentPages, Scope, Selection, SiteRow,
    percent,
};

use crate::ledger::pages_metric;
use crate::summary::exceeds_heap;
use crate::{
    Chains, Churn, Growing, Growth, Holder, Holders, Leak, Leaks, Ledger, Part, Refaults, ResidentGrowth, Scans,
    ShortLived, Strength,
};

/// How many events a page's analyses read of a long recording. That takes each about a fifth of a second.
pub const EVENTS_FOR_A_PAGE: u64 = 4_000_000;
const LEADS: usize = 3;
/// A site with a smaller share is not what anyone is looking for.
const LEAST_PERCENT: f64 = 0.5;
const NEARLY_ALL_PERCENT: f64 = 90.0;
/// Fewer short-lived blocks, reallocations or repeated faults than this waste nothing to speak of.
const LEAST_WASTED: i64 = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    Heap,
    Ram,
    Touchers,
    Growth,
    /// Without a scan, what is live at the end.
    Leaks,
    Holders,
    Churn,
}

#[derive(Clone)]
pub struct Highlight {
    pub topic: Topic,
    pub answer: Answer,
    /// The most telling first.
    pub leads: Vec<Lead>,
    pub caveats: Caveats,
}

#[derive(Clone)]
pub enum Answer {
    /// With its moment, unless that is each process's own end.
    Level(Amount, Option<Duration>),
    Ledger(Box<Ledger>),
    Growth(Box<Growth>),
    Leaks(Box<Leaks>),
    Holders(Box<Holders>),
    Churn(Box<Churn>),
}

#[derive(Clone)]
pub struct Lead {
    pub part: Part,
    /// In bytes, bytes a second, or events, as the reason has it.
    pub figure: i64,
    pub reason: Reason,
    /// The question whose stacks and lines show it.
    pub evidence: Query,
    /// When it is to be seen. A moment starts and ends at one time.
    pub times: Option<(Duration, Duration)>,
}

#[derive(Clone)]
pub enum Reason {
    /// It holds this percentage.
    Holds(f64),
    InLedger(Category, f64),
    Grows(Box<Growing>),
    GrowsInRam(Category),
    Leaked(Box<Leak>),
    /// Its place among the answer's holders.
    Holder(usize),
    ShortLived(Box<ShortLived>),
    Chains(Box<Chains>),
    Refaults(Box<Refaults>),
}

impl Topic {
    pub const ALL: [Self; 7] =
        [Self::Heap, Self::Ram, Self::Touchers, Self::Growth, Self::Leaks, Self::Holders, Self::Churn];

    pub fn name(self) -> &'static str {
        match self {
            Self::Heap => "heap",
            Self::Ram => "ram",
            Self::Touchers => "touchers",
            Self::Growth => "growth",
            Self::Leaks => "leaks",
            Self::Holders => "holders",
            Self::Churn => "churn",
        }
    }
}

fn query_at(scope: &Scope<'_>, metric: Metric, at: Moment) -> Query {
    // With a start, a level at any moment but the peak would be the change since then.
    let from = scope.selection().from.filter(|_| at == Moment::Peak || !metric.is_level());
    Query { selection: Selection { at, from, ..scope.selection().clone() }, ..scope.query(metric) }
}

/// `None` if the selection has no scan.
fn scanned<T>(
    scope: &Scope<'_>,
    analyse: impl FnOnce(&Scope<'_>) -> Result<T, QueryError>,
) -> Result<Option<T>, QueryError> {
    match scope.can_measure(Metric::Leaked).then(|| analyse(&scope.at(Moment::End))) {
        None | Some(Err(QueryError::Lacks { .. })) => Ok(None),
        Some(answer) => answer.map(Some),
    }
}

fn time_of(scans: &Scans) -> Option<(Duration, Duration)> {
    scans.measured.iter().map(|(_, scan)| (scan.time, scan.time)).max()
}

impl Highlight {
    /// `None` if the question does not apply to this recording.
    pub fn new(scope: &Scope<'_>, topic: Topic) -> Result<Option<Self>, QueryError> {
        let (has_heap, has_pages) = (scope.can_measure(Metric::Live), scope.can_measure(Metric::Resident));
        let has_history = !scope.is_of_dumps() || scope.dumps().len() > 1;
        Ok(Some(match topic {
            Topic::Heap if has_heap => Self::of_level(scope, topic, query_at(scope, Metric::Live, Moment::Peak))?,
            Topic::Ram if has_pages => Self::of_ledger(scope)?,
            Topic::Touchers if has_pages && is_mostly_outside_heap(scope)? => {
                let query = query_at(scope, Metric::Pss, Moment::Peak);
                Self::of_level(scope, topic, Query { grouping: Grouping::Toucher, ..query })?
            }
            Topic::Growth if (has_heap || has_pages) && has_history => Self::of_growth(scope)?,
            Topic::Leaks if has_heap && has_history => match scanned(scope, |scope| Leaks::new(scope, &[]))? {
                Some(leaks) => Self::of_leaks(scope, leaks),
                None => Self::of_level(scope, topic, query_at(scope, Metric::Live, Moment::End))?,
            },
            Topic::Holders => return Ok(scanned(scope, Holders::new)?.map(|holders| Self::of_holders(scope, holders))),
            Topic::Churn if has_heap && scope.run().origin.is_none() => Self::of_churn(scope)?,
            _ => return Ok(None),
        }))
    }

    fn of_level(scope: &Scope<'_>, topic: Topic, evidence: Query) -> Result<Self, QueryError> {
        let grouping = if evidence.grouping == Grouping::Function { Grouping::Site } else { evidence.grouping };
        let evaluation = scope.evaluate(&Query { grouping, ..evidence.clone() })?;
        let (total, time) = (evaluation.total(), evaluation.time);
        let lead = |path: CallPath| {
            let (figure, moment) = (path.site.amount.bytes, time.unwrap_or(scope.run().duration));
            let (share, times) = (percent(figure, total.bytes), Some((moment, moment)));
            let (part, reason, evidence) = (Part::Path(path), Reason::Holds(share), evidence.clone());
            (share >= LEAST_PERCENT).then_some(Lead { part, figure, reason, evidence, times })
        };
        let leads = evaluation.sites(0, Unit::Bytes).into_iter().filter_map(lead).take(LEADS).collect();
        let figure = if topic == Topic::Leaks { Figure::Live } else { Figure::Peak };
        Ok(Self { topic, answer: Answer::Level(total, time), leads, caveats: evaluation.caveats.about(Some(figure)) })
    }

    fn of_ledger(scope: &Scope<'_>) -> Result<Self, QueryError> {
        let evidence = query_at(scope, pages_metric(scope), Moment::Peak);
        let (ledger, mut leads) = (Ledger::new(&scope.at(Moment::Peak))?, Vec::new());
        for entry in ledger.entries.iter().filter(|entry| entry.category != Category::Heft) {
            let whole = entry.parts.is_empty().then_some((Part::Rest, entry.figures));
            for (part, figures) in entry.parts.iter().take(LEADS).cloned().chain(whole) {
                let (bytes, times) = (ledger.leading(&figures), ledger.time.map(|time| (time, time)));
                let reason = Reason::InLedger(entry.category, ledger.leading_percent(bytes));
                let lead = Lead { part, figure: bytes as i64, reason, evidence: evidence.clone(), times };
                leads.extend((ledger.leading_percent(bytes) >= LEAST_PERCENT).then_some(lead));
            }
        }
        leads.sort_by_key(|lead| Reverse(lead.figure));
        leads.truncate(LEADS);
        Ok(Self { topic: Topic::Ram, caveats: ledger.caveats.clone(), answer: Answer::Ledger(ledger.into()), leads })
    }

    fn of_growth(scope: &Scope<'_>) -> Result<Self, QueryError> {
        let growth = Growth::new(scope)?;
        let (_, end) = growth.window.unwrap_or_default();
        let at_end = |metric| query_at(scope, metric, Moment::Time(end));
        let of_site = |site: &Growing| Lead {
            part: Part::Path(site.path.clone()),
            figure: site.bytes_per_second,
            reason: Reason::Grows(site.clone().into()),
            evidence: at_end(if site.is_mapped { Metric::Mapped } else { Metric::Live }),
            times: Some((site.since, end)),
        };
        let in_ram = growth.resident.iter().map(|entry| Lead {
            part: cause_of(entry),
            figure: entry.bytes_per_second as i64,
            reason: Reason::GrowsInRam(entry.category),
            evidence: Query {
                grouping: if entry.toucher.is_some() { Grouping::Toucher } else { Grouping::Function },
                ..at_end(pages_metric(scope))
            },
            times: Some((entry.since, end)),
        });
        let (weak, likely): (Vec<_>, Vec<_>) = growth.growing.iter().partition(|site| site.strength == Strength::Weak);
        let leads = likely.into_iter().map(of_site).chain(in_ram).chain(weak.into_iter().map(of_site));
        let (leads, caveats) = (leads.take(LEADS).collect(), growth.caveats.clone());
        Ok(Self { topic: Topic::Growth, answer: Answer::Growth(growth.into()), leads, caveats })
    }

    fn of_leaks(scope: &Scope<'_>, leaks: Leaks) -> Self {
        let lead = |leak: &Leak| Lead {
            part: Part::Path(leak.path.clone()),
            figure: leak.path.site.amount.bytes,
            reason: Reason::Leaked(leak.clone().into()),
            evidence: query_at(scope, Metric::Leaked, Moment::End),
            times: time_of(&leaks.scans),
        };
        let (leads, caveats) = (leaks.leaks.iter().take(LEADS).map(lead).collect(), leaks.caveats.clone());
        Self { topic: Topic::Leaks, answer: Answer::Leaks(leaks.into()), leads, caveats }
    }

    /// A root is the first frame of its paths, so it leads to them as a function leads to its stacks.
    fn of_holders(scope: &Scope<'_>, holders: Holders) -> Self {
        let lead = |(place, Holder { name, amount, .. }): (usize, &Holder)| {
            let (function, library) = (name.clone(), Some(String::new()));
            let site = SiteRow { function, source: None, library, wrapper: None, amount: *amount };
            Lead {
                part: Part::Path(CallPath { site, callers: Vec::new() }),
                figure: amount.bytes,
                reason: Reason::Holder(place),
                evidence: query_at(scope, Metric::Retained, Moment::End),
                times: time_of(&holders.scans),
            }
        };
        let large = holders.holders.iter().take(LEADS).filter(|it| holders.percent(it) >= Some(LEAST_PERCENT));
        let (leads, caveats) = (large.enumerate().map(lead).collect(), holders.caveats.clone());
        Self { topic: Topic::Holders, answer: Answer::Holders(holders.into()), leads, caveats }
    }

    /// The worst of each kind of waste, and then the runners-up.
    fn of_churn(scope: &Scope<'_>) -> Result<Self, QueryError> {
        let (churn, selection) = (Churn::new(scope)?, scope.selection());
        let lead = |path: &CallPath, reason, metric| {
            let evidence = Query { unit: Unit::Count, ..query_at(scope, metric, Moment::End) };
            let times = Some((selection.start(), selection.to.unwrap_or(scope.run().duration)));
            let (part, figure) = (Part::Path(path.clone()), path.site.amount.blocks());
            (figure >= LEAST_WASTED).then_some(Lead { part, figure, reason, evidence, times })
        };
        let of_rank = |rank: usize| {
            let short_lived = churn.short_lived.iter().flatten().nth(rank);
            let (chains, refaults) =
                (churn.chains.iter().flatten().nth(rank), churn.refaults.iter().flatten().nth(rank));
            [
                short_lived.and_then(|it| lead(&it.path, Reason::ShortLived(it.clone().into()), Metric::Temporary)),
                chains.and_then(|it| lead(&it.path, Reason::Chains(it.clone().into()), Metric::Allocated)),
                refaults.and_then(|it| lead(&it.path, Reason::Refaults(it.clone().into()), Metric::Faults)),
            ]
        };
        let (leads, caveats) = ((0..LEADS).flat_map(of_rank).flatten().take(LEADS).collect(), churn.caveats.clone());
        Ok(Self { topic: Topic::Churn, answer: Answer::Churn(churn.into()), leads, caveats })
    }
}

/// Who touched the new pages, or the one part that gained nearly all of them, or else the entry as a whole.
fn cause_of(entry: &ResidentGrowth) -> Part {
    let main =
        entry.parts.first().filter(|(_, gained)| percent(*gained as i64, entry.gained as i64) >= NEARLY_ALL_PERCENT);
    entry.toucher.clone().map(Part::Path).or(main.map(|(part, _)| part.clone())).unwrap_or(Part::Rest)
}

/// Whether touchers are known, and say more than the heap does.
fn is_mostly_outside_heap(scope: &Scope<'_>) -> Result<bool, QueryError> {
    if scope.run().tracing.is_none() || !scope.can_measure(Metric::Pss) {
        return Ok(false);
    } else if !scope.can_measure(Metric::Live) {
        return Ok(true);
    }
    let heap = scope.evaluate(&Query { grouping: Grouping::Process, ..query_at(scope, Metric::Live, Moment::Peak) })?;
    let read = |pages: &ResidentPages, _: &Caveats| {
        pages.rows().map(|(_, pss)| pss).sum::<u64>().saturating_sub(pages.hefts())
    };
    let in_ram = scope.read_pages(&[query_at(scope, Metric::Pss, Moment::Peak)], read)?;
    Ok(scope.selection().tids.is_empty() && in_ram.iter().any(|&bytes| exceeds_heap(bytes, heap.total().bytes)))
}
