//! The stacks of one or two measurements, merged by name under their levels.

use std::hash::BuildHasher;
use std::sync::Arc;
use std::time::Duration;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::{Level, Side, TreeQuery, Weight};
use crate::blame::is_container;
use crate::browse::{Browse, SourceFrame};
use crate::stacks::{Place, StackFilter, StepId, Steps};
use crate::{CallTree, Caveats, Evaluation, Figure, Grouping, LabelId, NodeId, Query, QueryError, evaluate};
use heft_model::{Amount, Column, FaultKind, Id, LocationId, Profile, ThreadId};

/// Where the code of a node lies.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Home {
    #[default]
    Nowhere,
    Library {
        name: LabelId,
        is_system: bool,
    },
    Several,
}

/// The heaviest of the real stacks that end at a node. It gives the files and lines, which names alone have lost.
#[derive(Clone, Copy)]
struct HeaviestStack {
    side: usize,
    step: StepId,
    value: i64,
}

#[derive(Clone, Copy, Default)]
pub(super) struct NodeFacts {
    pub own: Weight,
    pub total: Weight,
    pub home: Home,
    /// The root's is 0.
    pub depth: u32,
    /// Nodes without weight are not linked.
    first_child: Option<NodeId>,
    next_sibling: Option<NodeId>,
    heaviest: Option<HeaviestStack>,
}

pub(super) struct LabelFacts {
    pub hash: u64,
    pub is_match: bool,
}

/// The names that a base's processes and threads go by.
type Aliases = FxHashMap<String, String>;

#[derive(Default)]
pub(super) struct Merged {
    pub tree: CallTree,
    pub facts: Column<NodeId, NodeFacts>,
    pub label_facts: Column<LabelId, LabelFacts>,
    /// What is measured, and then its base.
    pub sides: Vec<(Arc<dyn Browse>, Arc<Steps>)>,
    /// For each side, where its real stacks end, and their values.
    pub ends: Vec<Vec<(NodeId, StepId, i64)>>,
    /// The names of the functions of C++'s and Rust's containers.
    pub containers: FxHashSet<LabelId>,
    pub caveats: Caveats,
    pub time: Option<Duration>,
}

/// What one thread did at the end of one stack.
struct Share {
    thread: ThreadId,
    kind: Option<FaultKind>,
    step: StepId,
    amount: Amount,
}

impl Home {
    pub fn merge(&mut self, other: Self) {
        *self = match (*self, other) {
            (home, Self::Nowhere) | (Self::Nowhere, home) => home,
            (Self::Library { name, .. }, Self::Library { name: other, .. }) if name == other => *self,
            _ => Self::Several,
        };
    }
}

fn shares(Evaluation { profile, stacks, by_group, .. }: &Evaluation<'_>) -> Vec<Share> {
    let share = |site, kind, step, amount| Share { thread: profile.sites[site].thread, kind, step, amount };
    if by_group.is_empty() {
        return stacks.ends.iter().map(|&(site, step, amount)| share(site, None, step, amount)).collect();
    }
    let mut steps = profile.sites.map(|_| None);
    for &(site, step, _) in &stacks.ends {
        steps[site] = Some(step);
    }
    let groups = profile.fault_groups.values().zip(by_group.values()).filter(|(_, it)| it.samples != 0);
    groups
        .filter_map(|(group, &amount)| Some(share(group.site, Some(group.kind), steps[group.site]?, amount)))
        .collect()
}

/// The faults that have an owner, under the stacks of their owners, to which the filters then apply.
fn evaluate_owners(profile: &Profile, mut query: Query) -> Result<Evaluation<'_>, QueryError> {
    let filters = std::mem::take(&mut query.filters);
    let (mut evaluation, mut by_owner) = (evaluate(profile, &query)?, profile.sites.map(|_| Amount::default()));
    for (group, &amount) in profile.fault_groups.values().zip(std::mem::take(&mut evaluation.by_group).values()) {
        if let Some(site) = group.owner.site() {
            by_owner[site] += amount;
        }
    }
    evaluation.stacks = StackFilter::new(profile, &filters).apply(&by_owner);
    Ok(evaluation)
}

/// Two builds of a program often have two names. So the names that only one recording has are paired in the order in
/// which they appear, if both have as many.
fn aliases(base: &Profile, measured: &Profile) -> Aliases {
    fn names(profile: &Profile) -> [Vec<&str>; 2] {
        let processes = profile.processes.values().map(|process| process.name());
        [processes.collect(), profile.threads.ids().map(|thread| profile.thread_name(thread)).collect()]
    }
    fn only_in(names: &[&str], others: &[&str]) -> Vec<String> {
        let mut known = FxHashSet::from_iter(others);
        names.iter().filter(|&name| known.insert(name)).map(|&name| name.into()).collect()
    }
    let (before, after) = (names(base), names(measured));
    let [mut processes, threads] = [0, 1].map(|level| {
        let (gone, new) = (only_in(&before[level], &after[level]), only_in(&after[level], &before[level]));
        if gone.len() == new.len() { gone.into_iter().zip(new).collect() } else { Aliases::default() }
    });
    processes.extend(threads);
    processes
}

impl Merged {
    pub fn new(query: &TreeQuery, measured: Side, base: Option<Side>) -> Result<Self, QueryError> {
        // Another run has other process and thread ids.
        let shows_ids = base.as_ref().is_none_or(|base| Arc::ptr_eq(&base.indexed, &measured.indexed));
        let mut merged = Self { facts: Column::filled(1, NodeFacts::default()), ..Self::default() };
        let base = base.map(|base| (aliases(base.indexed.profile(), measured.indexed.profile()), base));
        for (aliases, side) in [(Aliases::default(), measured)].into_iter().chain(base) {
            merged.add(query, side, (!shows_ids).then_some(&aliases))?;
        }
        merged.add_up(query);
        Ok(merged)
    }

    /// With `aliases`, processes and threads go by their names alone.
    fn add(&mut self, query: &TreeQuery, side: Side, aliases: Option<&Aliases>) -> Result<(), QueryError> {
        let Side { indexed, selection } = side;
        let (profile, side) = (indexed.profile(), self.sides.len());
        let (metric, grouping) = (query.metric, query.grouping);
        let asked = Query { metric, selection, grouping, filters: query.filters.clone(), ..Query::default() };
        let evaluation = match grouping {
            Grouping::Owner => evaluate_owners(profile, asked)?,
            _ => evaluate(profile, &asked)?,
        };
        let mut shares = self.place_under_levels(profile, shares(&evaluation), query, aliases);
        let Evaluation { stacks, caveats, time, .. } = evaluation;
        self.caveats.add_profile(caveats.about(Some([Figure::Total, Figure::Base][side])));
        self.time = if side == 0 { time } else { self.time };

        // With the shares of each level together, a step has to remember only one node: its node under the current level.
        shares.sort_by_key(|&(top, _)| top);
        let mut nodes: Column<StepId, Option<(NodeId, NodeId)>> = stacks.steps.map(|_| None);
        let mut names: Column<LocationId, Option<(LabelId, Home)>> = profile.locations.map(|_| None);
        let (mut unplaced, mut ends) = (Vec::new(), Vec::with_capacity(shares.len()));
        for (top, Share { step, amount, .. }) in shares {
            let mut at = step;
            nodes[StepId::ROOT] = Some((top, top));
            let mut node = loop {
                match nodes[at] {
                    Some((under, node)) if under == top => break node,
                    _ => unplaced.push(at),
                }
                at = stacks.steps[at].0;
            };
            while let Some(at) = unplaced.pop() {
                let (label, home) = match stacks.steps[at].1 {
                    place @ Place::Location(id) => *names[id].get_or_insert_with(|| {
                        let mut frame = indexed.frame_at(place);
                        frame.library = frame.library.filter(|_| !query.is_of_holders());
                        let (label, home) = self.name(frame);
                        if is_container(frame.function, stacks.roles[id]) {
                            self.containers.insert(label);
                        }
                        (label, home)
                    }),
                    marker => self.name(indexed.frame_at(marker)),
                };
                node = self.child(node, label);
                // A rebuilt program may have another file name, and then the newer one is shown.
                if side == 0 || self.facts[node].home == Home::Nowhere {
                    self.facts[node].home.merge(home);
                }
                nodes[at] = Some((top, node));
            }
            self.facts[node].add(HeaviestStack { side, step, value: query.unit.of(amount) }, amount);
            ends.push((node, step, query.unit.of(amount)));
        }
        self.ends.push(ends);
        self.sides.push((indexed, stacks.steps));
        Ok(())
    }

    /// Gives each share the node of its lowest level.
    fn place_under_levels(
        &mut self,
        profile: &Profile,
        shares: Vec<Share>,
        query: &TreeQuery,
        aliases: Option<&Aliases>,
    ) -> Vec<(NodeId, Share)> {
        let (processes, threads) = (profile.process_labels(), profile.thread_labels());
        let name = |level: Level, Share { thread, kind, .. }: &Share| match (level, aliases) {
            (Level::Process, None) => &processes[profile.threads[*thread].process],
            (Level::Process, Some(_)) => profile.processes[profile.threads[*thread].process].name(),
            (Level::Thread, None) => &threads[*thread],
            (Level::Thread, Some(_)) => profile.thread_name(*thread),
            (Level::Kind, _) => kind.map_or("Heap", FaultKind::label),
        };
        let mut tops = FxHashMap::default();
        let place = |share: Share| {
            let top = tops.entry((share.thread, share.kind)).or_insert_with(|| {
                query.levels.iter().fold(NodeId::ROOT, |parent, &level| {
                    let name = name(level, &share);
                    let label = self.tree.label(aliases.and_then(|it| it.get(name)).map_or(name, String::as_str));
                    self.child(parent, label)
                })
            });
            (*top, share)
        };
        shares.into_iter().map(place).collect()
    }

    fn name(&mut self, SourceFrame { function, library, is_system, .. }: SourceFrame<'_>) -> (LabelId, Home) {
        let home = library.map_or(Home::Nowhere, |name| Home::Library { name: self.tree.label(name), is_system });
        (self.tree.label(function), home)
    }

    fn child(&mut self, parent: NodeId, label: LabelId) -> NodeId {
        let child = self.tree.child(parent, label);
        if child.index() == self.facts.len() {
            self.facts.push(NodeFacts { depth: self.facts[parent].depth + 1, ..NodeFacts::default() });
        }
        child
    }

    /// Whether each node is a frame whose label passes the test, or lies under one.
    fn is_under(&self, levels: usize, test: impl Fn(LabelId) -> bool) -> Column<NodeId, bool> {
        let mut is_under = self.tree.nodes.map(|_| false);
        for (id, node) in self.tree.nodes.iter().skip(1) {
            is_under[id] = is_under[node.parent] || (self.facts[id].depth as usize > levels && test(node.label));
        }
        is_under
    }

    /// Drops the stacks without the keyword or the path, and sums and links the rest.
    fn add_up(&mut self, TreeQuery { keyword, path, levels, .. }: &TreeQuery) {
        let keyword = &keyword.to_lowercase();
        self.label_facts = self.tree.labels.map(|label| LabelFacts {
            hash: FxBuildHasher.hash_one(label),
            is_match: match keyword.is_empty() {
                true => path.first().is_some_and(|name| **label == **name),
                false => label.to_lowercase().contains(keyword),
            },
        });
        let matches = (!keyword.is_empty()).then(|| self.is_under(levels.len(), |it| self.label_facts[it].is_match));
        let passes = path.iter().map(|name| self.is_under(levels.len(), |it| *self.tree.labels[it] == **name));
        let tests = Vec::from_iter(passes.chain(matches));
        for (id, node) in self.tree.nodes.iter().rev().take(self.facts.len() - 1) {
            let facts = &mut self.facts[id];
            facts.own.magnitude = facts.own.after.wrapping_sub(facts.own.before).saturating_abs();
            facts.own = if tests.iter().all(|passes| passes[id]) { facts.own } else { Weight::default() };
            facts.total += facts.own;
            let total = facts.total;
            if total != Weight::default() {
                self.facts[node.parent].total += total;
                self.facts[id].next_sibling = self.facts[node.parent].first_child.replace(id);
            }
        }
    }

    pub fn children(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(self.facts[node].first_child, |&child| self.facts[child].next_sibling)
    }

    /// `top` and all below it, each node before its children.
    pub fn descendants(&self, top: NodeId) -> impl Iterator<Item = NodeId> {
        let mut waiting = vec![top];
        std::iter::from_fn(move || waiting.pop().inspect(|&node| waiting.extend(self.children(node))))
    }

    /// `node` and its ancestors, without the root.
    pub fn ancestry(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        let parents = std::iter::successors(Some(node), |&node| Some(self.tree.nodes[node].parent));
        parents.take_while(|&node| node != NodeId::ROOT)
    }

    /// The frames of the heaviest real stack that ends at `node`, from the innermost out.
    pub fn heaviest_frames(&self, node: NodeId) -> Vec<SourceFrame<'_>> {
        let Some(HeaviestStack { side, step, .. }) = self.facts[node].heaviest else { return Vec::new() };
        let (indexed, steps) = &self.sides[side];
        let path = std::iter::successors(Some(step), |&step| Some(steps[step].0));
        path.take_while(|&step| step != StepId::ROOT).map(|step| indexed.frame_at(steps[step].1)).collect()
    }
}

impl NodeFacts {
    fn add(&mut self, stack: HeaviestStack, amount: Amount) {
        self.own += match stack.side {
            0 => Weight { after: stack.value, count_parts: amount.block_parts, ..Weight::default() },
            _ => Weight { before: stack.value, ..Weight::default() },
        };
        if self.heaviest.is_none_or(|best| best.side == stack.side && best.value < stack.value) {
            self.heaviest = Some(stack);
        }
    }
}
