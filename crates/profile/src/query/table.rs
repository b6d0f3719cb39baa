//! A query's answer as rows.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::time::Duration;

use super::measure::measure;
use super::stacks::{FilteredStacks, Sieve};
use super::{CallTree, Cost, Graph, GraphLimits, Grouping, LabelId, Metric, NodeId, Quality, Query, QueryError, Unit};
use crate::{Amount, Column, GroupId, Profile, SiteId};

pub struct Table {
    pub query: Query,
    pub tree: CallTree,
    pub total: i64,
    /// What percentages are of: the total, or for a difference the sum of all growth and shrinkage.
    pub whole: i64,
    pub is_difference: bool,
    /// When a level was measured, unless at each process's own end or in several profiles.
    pub time: Option<Duration>,
    pub quality: Quality,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Key {
    Label(LabelId),
    Stack(NodeId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Row {
    key: Key,
    /// Of the stacks whose innermost frame this is.
    pub own: i64,
    /// Of the stacks that this is on.
    pub total: i64,
}

impl Query {
    pub(super) fn check(&self, profile: &Profile) -> Result<(), QueryError> {
        if let Some(reason) = profile.run.why_no_heap.as_ref().filter(|_| !self.metric.is_of_faults()) {
            return Err(QueryError::NoHeap(reason.clone()));
        }
        if (self.metric, self.unit) == (Metric::Resident, Unit::Count) {
            return Err(QueryError::Lacks {
                metric: self.metric,
                reason: "it is measured in bytes, and not in blocks",
            });
        }
        profile
            .run
            .why_lacking(self.metric)
            .map_or(Ok(()), |reason| Err(QueryError::Lacks { metric: self.metric, reason }))
    }

    /// The first stage alone, for callers with stack filters and names of their own.
    pub fn by_site(&self, profile: &Profile) -> Result<(Column<SiteId, Amount>, Quality), QueryError> {
        self.check(profile)?;
        let mut quality = Quality::default();
        quality.add_metric(profile, self.metric);
        Ok((measure(profile, self.metric, &self.selection)?.by_site, quality))
    }

    /// Answers for the sum of `profiles`, less the sum of `bases`.
    pub fn run(&self, profiles: &[&Profile], bases: &[&Profile]) -> Result<Table, QueryError> {
        let (mut tree, mut quality) = (CallTree::default(), Quality::default());
        let (mut time, mut is_difference) = (None, !bases.is_empty());
        let base_selection = self.selection.for_base();
        let parts = profiles.iter().map(|profile| (profile, &self.selection, 1));
        for (profile, selection, sign) in parts.chain(bases.iter().map(|base| (base, &base_selection, -1))) {
            quality.add_metric(profile, self.metric);
            self.check(profile)?;
            let measurement = measure(profile, self.metric, selection)?;
            let stacks = Sieve::new(profile, &self.filters).apply(&measurement.by_site);
            if self.grouping.needs_faults() {
                self.add_groups(&mut tree, profile, &measurement.by_group, &stacks, sign);
            } else {
                tree.add(profile, &stacks, self.grouping, self.unit, sign);
            }
            if matches!(self.metric, Metric::Live | Metric::Allocated | Metric::Temporary) {
                quality.add_samples(
                    profile,
                    if sign > 0 { "this estimate" } else { "the base" },
                    stacks.ends.iter().map(|end| end.2.samples.abs()).sum(),
                );
            }
            if self.grouping == Grouping::Owner {
                quality.add_ownership(profile);
            }
            if matches!(self.grouping, Grouping::Function | Grouping::Line | Grouping::Stack) {
                quality.add_missing_names(profile, &stacks);
            }
            quality.add_caveats(measurement.caveats);
            is_difference |= measurement.is_change;
            time = time.or(measurement.time.filter(|_| sign > 0 && profiles.len() == 1));
        }
        let mut table = Table { query: self.clone(), tree, total: 0, whole: 0, is_difference, time, quality };
        table.total = table.round(table.tree.nodes.values().fold(0, |sum, node| sum.wrapping_add(node.own)));
        table.whole = table.total;
        if is_difference {
            table.whole = table.rows().iter().fold(0, |sum, row| sum.saturating_add(row.own.saturating_abs()));
        }
        Ok(table)
    }

    /// Adds the faults whose stacks have passed the filters, by their kind, their file or their owner.
    fn add_groups(
        &self,
        tree: &mut CallTree,
        profile: &Profile,
        by_group: &Column<GroupId, Amount>,
        stacks: &FilteredStacks,
        sign: i64,
    ) {
        let is_kept = stacks.kept_sites(profile);
        let mut by_owner = profile.sites.map(|_| Amount::default());
        let groups = by_group.iter().map(|(id, &amount)| (&profile.fault_groups[id], amount));
        for (group, amount) in groups.filter(|(group, amount)| is_kept[group.site] && amount.samples != 0) {
            let name = match (self.grouping, group.owner.site()) {
                (Grouping::Kind, _) => group.kind.name(),
                (Grouping::File, _) => &profile.names[group.file],
                (_, None) => profile.owner_name(group),
                (_, Some(site)) => {
                    by_owner[site] += amount;
                    continue;
                }
            };
            let node = tree.top_node(name);
            tree.add_to(node, self.unit.of(amount).wrapping_mul(sign));
        }
        if self.grouping == Grouping::Owner {
            let filters = self.filters.keeping_all_stacks();
            tree.add(profile, &Sieve::new(profile, &filters).apply(&by_owner), Grouping::Function, self.unit, sign);
        }
    }
}

impl Table {
    fn round(&self, value: i64) -> i64 {
        self.query.unit.round(value)
    }

    /// Every row that is not all zero, the greatest own value first.
    pub fn rows(&self) -> Vec<Row> {
        if self.query.grouping == Grouping::Stack {
            return self.stacks();
        }
        let sums = self.tree.by_label();
        let mut rows: Vec<(LabelId, i64, i64)> =
            sums.iter().map(|(label, &(own, total))| (label, self.round(own), self.round(total))).collect();
        rows.retain(|&(_, own, total)| (own, total) != (0, 0));
        rows.sort_by_key(|&(label, own, total)| {
            (Reverse([own, total].map(i64::unsigned_abs)), &self.tree.labels[label])
        });
        rows.into_iter().map(|(label, own, total)| Row { key: Key::Label(label), own, total }).collect()
    }

    /// One row for each whole stack, with its frames named as the grouping names them.
    pub fn stacks(&self) -> Vec<Row> {
        let rows = self.tree.nodes.iter().map(|(id, node)| (id, self.round(node.own))).filter(|&(_, own)| own != 0);
        let mut rows: Vec<Row> = rows.map(|(id, own)| Row { key: Key::Stack(id), own, total: own }).collect();
        rows.sort_by_key(|row| Reverse(row.own.unsigned_abs()));
        rows
    }

    /// A row's one name, or a stack's frames from the root, or towards it if the query inverts.
    pub fn frames(&self, row: &Row) -> Vec<&str> {
        match row.key {
            Key::Label(label) => vec![&self.tree.labels[label]],
            Key::Stack(node) => {
                let mut names: Vec<&str> = self.tree.names_from(node).collect();
                if !self.query.invert {
                    names.reverse();
                }
                names
            }
        }
    }

    pub fn name(&self, row: &Row) -> Cow<'_, str> {
        match row.key {
            Key::Label(label) => Cow::Borrowed(&self.tree.labels[label]),
            Key::Stack(_) => self.frames(row).join(";").into(),
        }
    }

    /// The call graph of at most `top` names.
    pub fn graph(&self, top: usize) -> Graph {
        let whole =
            self.whole.saturating_abs().saturating_mul(if self.query.unit == Unit::Count { Amount::BLOCK } else { 1 });
        let limits = GraphLimits { nodes: top, least_node: whole / 200, least_edge: whole / 100, degree: 5 };
        let mut graph = Graph::bridged(&self.tree, limits);
        graph.nodes.iter_mut().for_each(|node| (node.own, node.total) = (self.round(node.own), self.round(node.total)));
        graph.edges.iter_mut().for_each(|edge| edge.value = self.round(edge.value));
        graph
    }

    /// For a table by line: what each line allocates itself, and through each of its calls.
    pub fn costs(&self) -> Vec<Cost<'_>> {
        self.tree.costs().into_iter().map(|cost| Cost { value: self.round(cost.value), ..cost }).collect()
    }

    /// A value as a percentage of [`Self::whole`].
    pub fn percent(&self, value: i64) -> f64 {
        super::percent(value, self.whole)
    }
}
