//! Grouping the blocks that no root reaches under those whose loss caused that.
//!
//! A leak is a strongly connected component that nothing points into: one block, or a cycle. The components are found
//! by Pearce's form of Tarjan's algorithm, which needs one number for each block and works on the graph as it is.

use heft_model::LeakRole;

use crate::graph::{Graph, Index};

const UNSEEN: u32 = 0;
/// The number of a block that a root reaches, or that has been reported.
const DONE: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Leaked {
    pub block: Index,
    pub leader: Index,
    pub role: LeakRole,
    pub is_of_cycle: bool,
}

/// A block that the search is inside.
struct Visit {
    block: Index,
    next_word: u32,
    /// It has no way back to a block that was visited before it.
    is_first: bool,
}

struct Components<'a> {
    graph: &'a Graph,
    /// The lowest visit that a block leads back to, and once its component is whole, that component's number. Visits
    /// count up and components down, so the two never meet.
    numbers: Vec<u32>,
    next_visit: u32,
    next_component: u32,
    visits: Vec<Visit>,
    unfinished: Vec<Index>,
    /// The members of each component lie together, after those of all that it points to.
    order: Vec<Index>,
}

impl Components<'_> {
    fn enter(&mut self, block: Index) {
        self.numbers[block as usize] = self.next_visit;
        self.next_visit += 1;
        self.visits.push(Visit { block, next_word: self.graph.words_of(block).start as u32, is_first: true });
    }

    fn search(&mut self, start: Index) {
        self.enter(start);
        while let Some(visit) = self.visits.last_mut() {
            if visit.next_word as usize == self.graph.words_of(visit.block).end {
                let Visit { block, is_first, .. } = *visit;
                self.visits.pop();
                self.leave(block, is_first);
                continue;
            }
            match self.graph.target_of(visit.next_word as usize).map(|it| (it, self.numbers[it as usize])) {
                // The same word is looked at again on the way back.
                Some((target, UNSEEN)) => self.enter(target),
                Some((_, number)) if number < self.numbers[visit.block as usize] => {
                    (self.numbers[visit.block as usize], visit.is_first) = (number, false);
                    visit.next_word += 1;
                }
                _ => visit.next_word += 1,
            }
        }
    }

    fn leave(&mut self, block: Index, is_first: bool) {
        self.unfinished.push(block);
        if is_first {
            let own = self.numbers[block as usize];
            while let Some(member) = self.unfinished.pop_if(|&mut member| self.numbers[member as usize] >= own) {
                self.numbers[member as usize] = self.next_component;
                self.order.push(member);
                self.next_visit -= 1;
            }
            self.next_component -= 1;
        }
    }
}

/// Reports each block that is not reached, once.
pub fn find(graph: &Graph, is_reached: impl Fn(Index) -> bool, mut report: impl FnMut(Leaked)) {
    let count = graph.blocks.len() as Index;
    let numbers = (0..count).map(|block| if is_reached(block) { DONE } else { UNSEEN }).collect();
    let (visits, unfinished, order) = Default::default();
    let mut components =
        Components { graph, numbers, next_visit: 1, next_component: DONE - 1, visits, unfinished, order };
    for block in 0..count {
        if components.numbers[block as usize] == UNSEEN {
            components.search(block);
        }
    }
    let Components { mut numbers, order, .. } = components;
    let (mut rest, mut pending) = (&order[..], Vec::new());
    while let Some(&last) = rest.last() {
        let number = numbers[last as usize];
        let length = rest.iter().rev().take_while(|&&block| numbers[block as usize] == number).count();
        let members;
        (rest, members) = rest.split_at(rest.len() - length);
        if number == DONE {
            continue;
        }
        // Sites are numbered as they first allocate, so all cycles of one kind choose the same.
        let by_site = |&block: &Index| graph.blocks[block as usize].site().map_or(u32::MAX, |site| site.0);
        let (leader, is_of_cycle) = (members.iter().copied().min_by_key(by_site).unwrap_or(last), length > 1);
        pending.push(leader);
        while let Some(block) = pending.pop() {
            let role = match std::mem::replace(&mut numbers[block as usize], DONE) {
                DONE => continue,
                own if own != number => LeakRole::Indirect,
                _ if !is_of_cycle => LeakRole::Direct,
                _ if block == leader => LeakRole::CycleLeader,
                _ => LeakRole::CycleMember,
            };
            report(Leaked { block, leader, role, is_of_cycle });
            pending.extend(graph.pointers(block).map(|(_, it)| it.block).filter(|&it| numbers[it as usize] != DONE));
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const COUNT: usize = 12;

    proptest! {
        #[test]
        fn each_role_is_what_the_transitive_closure_says(edges in prop::collection::vec((0..COUNT as u32, 0..COUNT as u32), 0..24)) {
            let mut reaches = [[false; COUNT]; COUNT];
            for (from, to) in edges.iter().copied().chain((0..COUNT as u32).map(|it| (it, it))) {
                reaches[from as usize][to as usize] = true;
            }
            for via in 0..COUNT {
                for (from, to) in (0..COUNT * COUNT).map(|pair| (pair / COUNT, pair % COUNT)) {
                    reaches[from][to] |= reaches[from][via] && reaches[via][to];
                }
            }
            let mut found = Vec::new();
            find(&Graph::with_edges(COUNT as u32, &edges), |block| reaches[0][block as usize], |it| found.push(it));
            found.sort_by_key(|leaked| leaked.block);
            let unreached = Vec::from_iter((0..COUNT).filter(|&block| !reaches[0][block]));
            prop_assert_eq!(Vec::from_iter(found.iter().map(|it| it.block as usize)), unreached);
            for Leaked { block, leader, role, is_of_cycle } in found {
                let sources = |block: Index| Vec::from_iter((0..COUNT).filter(|&other| reaches[other][block as usize]));
                let expected = match sources(block) {
                    all if all.iter().any(|&other| !reaches[block as usize][other]) => LeakRole::Indirect,
                    all if all.len() == 1 => LeakRole::Direct,
                    all if all[0] == block as usize => LeakRole::CycleLeader,
                    _ => LeakRole::CycleMember,
                };
                prop_assert_eq!((role, is_of_cycle), (expected, sources(leader).len() > 1));
                prop_assert!(reaches[leader as usize][block as usize]);
                prop_assert!(sources(leader).iter().all(|&other| reaches[leader as usize][other]));
            }
        }
    }
}
