//! A query's answer as rows.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::time::Duration;

use heft_model::{Amount, Profile, Unit};

use crate::stacks::StackFilter;
use crate::{
    CallPath, CallTree, Caveats, Cost, Evaluation, Figure, Graph, GraphLimits, Grouping, LabelId, NodeId, Query,
    QueryError, evaluate, percent,
};

/// A graph leaves out nodes under one part in this many of the whole, as pprof does.
const NODE_DIVISOR: i64 = 200;
/// The same for edges. Thinner ones make a graph hard to follow.
const EDGE_DIVISOR: i64 = 100;
const MOST_EDGES_PER_NODE: usize = 5;
const UNKNOWN_TYPE: &str = "[unknown type]";

#[derive(Clone)]
pub struct Table {
    pub query: Query,
    pub tree: CallTree,
    pub total: i64,
    /// What percentages are of: the total, or for a difference the sum of all growth and shrinkage.
    pub whole: i64,
    pub is_difference: bool,
    /// When a level was measured, unless at each process's own end or in several profiles.
    pub time: Option<Duration>,
    pub caveats: Caveats,
}

crate::is_current!(Table);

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
    /// Answers for the sum of `profiles`, less the sum of `bases`.
    pub fn run(&self, profiles: &[&Profile], bases: &[&Profile]) -> Result<Table, QueryError> {
        let (mut tree, mut caveats) = (CallTree::default(), Caveats::default());
        let (mut time, mut is_difference) = (None, !bases.is_empty());
        let (all, is_by_site, mut sites) = ([profiles, bases].concat(), self.grouping == Grouping::Site, Vec::new());
        let filters = if is_by_site { self.filters.for_comparing(&all) } else { self.filters.clone() };
        let of_measured = Self { filters, ..self.clone() };
        let of_base = Self { selection: self.selection.for_base(), ..of_measured.clone() };
        let measured = profiles.iter().map(|profile| (profile, &of_measured, 1, Figure::Total));
        for (profile, query, sign, figure) in
            measured.chain(bases.iter().map(|base| (base, &of_base, -1, Figure::Base)))
        {
            let evaluation = evaluate(profile, query)?;
            if self.grouping.needs_faults() {
                self.add_groups(&mut tree, &evaluation, sign);
            } else if self.grouping == Grouping::Type {
                for row in evaluation.scan_rows() {
                    let node = tree.top_node(row.type_name.map_or(UNKNOWN_TYPE, |name| &profile.names[name]));
                    tree.add_to(node, self.unit.of(row.amount).wrapping_mul(sign));
                }
            } else if is_by_site {
                sites.push((evaluation.sites(self.callers, self.unit), sign));
            } else {
                tree.add(profile, &evaluation.stacks, self.grouping, self.unit, sign);
            }
            is_difference |= evaluation.is_change;
            time = time.or(evaluation.time.filter(|_| sign > 0 && profiles.len() == 1));
            caveats.add_profile(evaluation.caveats.about(Some(figure)));
        }
        tree.add_sites(&sites, self.unit);
        caveats.merge(self.filters.unmatched(&all));
        let mut table = Table { query: self.clone(), tree, total: 0, whole: 0, is_difference, time, caveats };
        table.total = table.round(table.tree.nodes.values().fold(0, |sum, node| sum.wrapping_add(node.own)));
        table.whole = table.total;
        if is_difference {
            table.whole = table.rows().iter().fold(0, |sum, row| sum.saturating_add(row.own.saturating_abs()));
        }
        Ok(table)
    }

    /// Unlike a query whose grouping is by line, this can be of touchers.
    pub(crate) fn run_by_line(&self, profile: &Profile) -> Result<Table, QueryError> {
        let (evaluation, mut tree) = (evaluate(profile, self)?, CallTree::default());
        tree.add(profile, &evaluation.stacks, Grouping::Line, self.unit, 1);
        let (query, total) = (Self { grouping: Grouping::Line, ..self.clone() }, self.unit.figure(evaluation.total()));
        let Evaluation { time, is_change, caveats, .. } = evaluation;
        Ok(Table { query, tree, total, whole: total, is_difference: is_change, time, caveats })
    }

    /// Adds the faults whose stacks have passed the filters, by their kind, their file or their owner.
    fn add_groups(&self, tree: &mut CallTree, evaluation: &Evaluation<'_>, sign: i64) {
        let Evaluation { profile, stacks, by_group, .. } = evaluation;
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
            tree.add(
                profile,
                &StackFilter::new(profile, &filters).apply(&by_owner),
                Grouping::Function,
                self.unit,
                sign,
            );
        }
    }
}

/// `heft-profile`'s table borrows names through these.
#[doc(hidden)]
impl Row {
    pub fn frames<'a>(&self, tree: &'a CallTree, is_inverted: bool) -> Vec<&'a str> {
        match self.key {
            Key::Label(label) => vec![&tree.labels[label]],
            Key::Stack(node) => {
                let mut names: Vec<&str> = tree.names_from(node).collect();
                if !is_inverted {
                    names.reverse();
                }
                names
            }
        }
    }

    pub fn name<'a>(&self, tree: &'a CallTree, is_inverted: bool) -> Cow<'a, str> {
        match self.key {
            Key::Label(label) => Cow::Borrowed(&tree.labels[label]),
            Key::Stack(_) => self.frames(tree, is_inverted).join(";").into(),
        }
    }
}

impl Table {
    fn round(&self, value: i64) -> i64 {
        self.query.unit.round(value)
    }

    /// Every row that is not all zero, the greatest own value first.
    pub fn rows(&self) -> Vec<Row> {
        let sums = match self.query.grouping {
            Grouping::Stack | Grouping::Site => return self.stacks(),
            Grouping::Function if self.query.charges_users_of_containers => self.tree.by_user_of_containers(),
            Grouping::Holder => self.tree.by_outermost(),
            _ => self.tree.by_label(),
        };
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
        row.frames(&self.tree, self.query.invert)
    }

    pub fn name(&self, row: &Row) -> Cow<'_, str> {
        match self.site(row) {
            Some(_) => row.frames(&self.tree, true).join(" ← ").into(),
            None => row.name(&self.tree, self.query.invert),
        }
    }

    /// For a table by site. Where several profiles have the site, this is the first one's.
    pub fn site(&self, row: &Row) -> Option<&CallPath> {
        if let Key::Stack(node) = row.key { self.tree.sites.get(&node) } else { None }
    }

    /// The call graph of at most `top` names.
    pub fn graph(&self, top: usize) -> Graph {
        let whole =
            self.whole.saturating_abs().saturating_mul(if self.query.unit == Unit::Count { Amount::BLOCK } else { 1 });
        let limits = GraphLimits {
            nodes: top,
            least_node: whole / NODE_DIVISOR,
            least_edge: whole / EDGE_DIVISOR,
            degree: MOST_EDGES_PER_NODE,
        };
        let mut graph = Graph::bridged(&self.tree, limits);
        for node in &mut graph.nodes {
            (node.own, node.total) = (self.round(node.own), self.round(node.total));
        }
        for edge in &mut graph.edges {
            edge.value = self.round(edge.value);
        }
        graph
    }

    /// For a table by line: what each line allocates itself, and through each of its calls.
    pub fn costs(&self) -> Vec<Cost<'_>> {
        self.tree.costs_in(self.query.unit)
    }

    /// A value as a percentage of [`Self::whole`].
    pub fn percent(&self, value: i64) -> f64 {
        percent(value, self.whole)
    }
}
