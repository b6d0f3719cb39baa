//! Live bytes, growth and allocations side by side, for each site, caller or process.

use std::collections::BTreeMap;
use std::time::Duration;

use heft_model::{Amount, Process, Unit};
use heft_query::{Evaluation, Scope, SiteRow};

use super::{Listing, Parts};

/// A tree of callers ends this far from its site.
const CALLERS: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Column {
    Live,
    Blocks,
    /// The change in live bytes.
    Growth,
    Allocated,
    Allocations,
    Rss,
}

/// The columns that cover a stretch of time are per second, if the activity has a window.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Figures([Option<f64>; Column::ALL.len()]);

/// What a row is about. It stays the same while the file grows, as ids may not.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Name {
    Line { function: String, source: Option<(String, u32)>, library: Option<String> },
    Process { pid: u32, name: String },
}

#[derive(Clone, Debug)]
pub struct Row {
    pub name: Name,
    /// What a site called.
    pub via: Option<String>,
    /// For a process: it had not started at the moment, or had ended.
    pub is_absent: bool,
    pub figures: Figures,
    pub callers: Vec<Row>,
}

/// The live, the changed and the allocated amount.
type Amounts = [Amount; 3];

#[derive(Default)]
struct Node {
    amounts: Amounts,
    via: Option<String>,
    callers: BTreeMap<Name, Node>,
}

impl Column {
    pub const ALL: [Self; 6] = [Self::Live, Self::Blocks, Self::Growth, Self::Allocated, Self::Allocations, Self::Rss];

    pub fn unit(self) -> Unit {
        if matches!(self, Self::Blocks | Self::Allocations) { Unit::Count } else { Unit::Bytes }
    }
}

impl Figures {
    /// `None` if the profile does not have it.
    pub fn get(&self, column: Column) -> Option<f64> {
        self.0[column as usize]
    }

    pub(super) fn set(&mut self, column: Column, value: Option<f64>) {
        self.0[column as usize] = value;
    }
}

impl Name {
    fn of_line(SiteRow { function, source, library, .. }: SiteRow) -> Self {
        Self::Line { function, source, library }
    }

    pub(super) fn of_process(process: &Process) -> Self {
        Self::Process { pid: process.pid, name: process.name().into() }
    }
}

/// Without a time, each process is taken at its own end. A peak's time is the start of its millisecond, within which
/// the process that holds the peak may have started.
fn is_alive(process: &Process, time: Option<Duration>) -> bool {
    let has_started = |time: Duration| process.started.as_millis() <= time.as_millis();
    time.is_none_or(|time| has_started(time) && process.ended.is_none_or(|ended| ended >= time))
}

/// The reading that held at that time.
pub(super) fn rss_at(process: &Process, time: Option<Duration>) -> Option<f64> {
    let count = process.rss.partition_point(|sample| time.is_none_or(|time| sample.time <= time));
    process.rss[..count].last().filter(|_| is_alive(process, time)).map(|sample| sample.rss.total() as f64)
}

impl<'a> Parts<'a> {
    /// Each with its place in [`Amounts`].
    fn evaluations(&self) -> impl Iterator<Item = (usize, &Evaluation<'a>)> {
        let all = [Some(&self.live), self.change.as_ref(), self.allocated.as_ref()];
        all.into_iter().enumerate().filter_map(|(place, evaluation)| Some((place, evaluation?)))
    }

    fn figures(&self, [live, change, allocated]: Amounts) -> Figures {
        let rate = |value: i64| value as f64 / self.window.map_or(1.0, |window| window.as_secs_f64());
        let mut figures = Figures::default();
        figures.set(Column::Live, Some(live.bytes as f64));
        figures.set(Column::Blocks, Some(live.blocks() as f64));
        figures.set(Column::Growth, self.change.as_ref().map(|_| rate(change.bytes)));
        figures.set(Column::Allocated, self.allocated.as_ref().map(|_| rate(allocated.bytes)));
        figures.set(Column::Allocations, self.allocated.as_ref().map(|_| rate(allocated.blocks())));
        figures
    }

    pub(super) fn total(&self) -> Figures {
        let mut amounts = Amounts::default();
        for (place, evaluation) in self.evaluations() {
            amounts[place] = evaluation.total();
        }
        self.figures(amounts)
    }

    /// In the order of their names.
    pub(super) fn rows(&self, scope: &Scope<'_>, listing: &Listing) -> Vec<Row> {
        match listing {
            Listing::Sites => self.sites(None),
            Listing::Callers(site) => self.sites(Some(site)),
            Listing::Processes => self.processes(scope),
        }
    }

    /// All sites, or one with its callers.
    fn sites(&self, only: Option<&Name>) -> Vec<Row> {
        let mut root = Node::default();
        for (place, evaluation) in self.evaluations() {
            for path in evaluation.sites(only.map_or(0, |_| CALLERS), Unit::Bytes) {
                let (amount, via, name) = (path.site.amount, path.site.wrapper.clone(), Name::of_line(path.site));
                if amount == Amount::default() || only.is_some_and(|only| *only != name) {
                    continue;
                }
                let mut node = root.callers.entry(name).or_default();
                node.via = node.via.take().or(via);
                node.amounts[place] += amount;
                for caller in path.callers {
                    node = node.callers.entry(Name::of_line(caller)).or_default();
                    node.amounts[place] += amount;
                }
            }
        }
        self.rows_of(root.callers)
    }

    fn rows_of(&self, nodes: BTreeMap<Name, Node>) -> Vec<Row> {
        let row = |(name, Node { amounts, via, callers })| Row {
            name,
            via,
            is_absent: false,
            figures: self.figures(amounts),
            callers: self.rows_of(callers),
        };
        nodes.into_iter().map(row).collect()
    }

    /// One row for each pid, under the last name that it had.
    fn processes(&self, scope: &Scope<'_>) -> Vec<Row> {
        let mut amounts = BTreeMap::<u32, Amounts>::new();
        for (place, evaluation) in self.evaluations() {
            for (site, &amount) in evaluation.by_site.iter() {
                amounts.entry(scope.processes()[scope.process_of(site)].pid).or_default()[place] += amount;
            }
        }
        let mut rows = BTreeMap::<u32, Row>::new();
        for process in scope.processes().values() {
            let is_absent = !is_alive(process, self.live.time);
            if is_absent && rows.get(&process.pid).is_some_and(|before_exec| !before_exec.is_absent) {
                continue;
            }
            let mut figures = self.figures(amounts.get(&process.pid).copied().unwrap_or_default());
            figures.set(Column::Rss, rss_at(process, self.live.time));
            rows.insert(
                process.pid,
                Row { name: Name::of_process(process), via: None, is_absent, figures, callers: Vec::new() },
            );
        }
        rows.into_values().collect()
    }
}
