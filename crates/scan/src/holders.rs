//! The walk from the roots, which charges each block to the best path that reaches it.
//!
//! Dominators would be exact in a graph of real references. In this one a single stale word or back pointer lifts a
//! whole subtree out of its owner. So pointers are graded, and all that the better ones reach is taken first.

use std::collections::VecDeque;

use heft_model::HolderId;

use crate::graph::{Graph, Index, Target};
use crate::layouts::Grade;
use crate::paths::{LinkId, Paths, StateId};
use crate::prefetch::prefetch_at;

/// A block's rank is that of the best pointer to it so far, which is one more than its grade, or one of these.
const TAKEN: u8 = 0;
const UNREACHED: u8 = u8::MAX;
/// How many blocks ahead each stage of loading is begun.
const LOOKAHEAD: usize = 6;

pub struct Walk<'a> {
    graph: &'a Graph,
    ranks: Vec<u8>,
    states: Vec<StateId>,
    /// By grade. A block may still be in the queue of a worse grade when it is taken.
    queues: [VecDeque<Index>; Grade::COUNT],
    /// Each pointer from a root, other than the stale and the borrowed.
    root_pointers: Vec<(HolderId, Index)>,
}

/// What became of each block.
pub struct Holdings {
    ranks: Vec<u8>,
    states: Vec<StateId>,
    is_shared: Vec<bool>,
}

impl Holdings {
    pub fn is_reached(&self, block: Index) -> bool {
        self.ranks[block as usize] != UNREACHED
    }

    /// With whether a second root reaches it.
    pub fn state_of(&self, block: Index) -> Option<(StateId, bool)> {
        self.is_reached(block).then(|| (self.states[block as usize], self.is_shared[block as usize]))
    }
}

impl<'a> Walk<'a> {
    pub fn new(graph: &'a Graph) -> Self {
        let (count, (queues, root_pointers)) = (graph.blocks.len(), Default::default());
        Self { graph, ranks: vec![UNREACHED; count], states: vec![StateId(0); count], queues, root_pointers }
    }

    /// A pointer at an offset in a root. It counts for no more than `best`.
    pub fn add_root(&mut self, paths: &mut Paths<'_>, root: StateId, offset: u64, target: Target, best: Grade) {
        if best < Grade::Local && !target.is_past_end {
            self.root_pointers.push((paths.states[root].root, target.block));
        }
        self.offer(paths, root, Some(offset), target, best);
    }

    /// `offset` is `None` for a word in the spare room of a vector.
    #[inline(always)]
    fn offer(&mut self, paths: &mut Paths<'_>, from: StateId, offset: Option<u64>, target: Target, best: Grade) {
        let index = target.block as usize;
        if self.ranks[index] <= best as u8 + 1 {
            return;
        }
        let link = offset.map_or(LinkId::NO_POINTER, |offset| paths.link(from, offset));
        let grade = paths.grade(link, target).max(best);
        if grade as u8 + 1 < self.ranks[index] {
            self.ranks[index] = grade as u8 + 1;
            self.states[index] = paths.follow(self.graph, from, link, target);
            self.queues[grade as usize].push_back(target.block);
        }
    }

    /// A deque's iterator looks like an empty vector.
    #[inline]
    fn length_in_use(&self, paths: &Paths<'_>, block: Index) -> u64 {
        match self.graph.length_in_use(block) {
            length if length < u64::MAX && paths.is_of_deque(self.states[block as usize]) => u64::MAX,
            length => length,
        }
    }

    /// Starts to load what the blocks that come next will need, each stage from what the one before has loaded.
    #[inline]
    fn prefetch(&self, queue: &VecDeque<Index>) {
        let (graph, ahead) = (self.graph, |stage: usize| queue.get(stage * LOOKAHEAD).copied());
        if let Some(block) = ahead(3) {
            prefetch_at(&graph.first_words, block as usize);
            prefetch_at(&self.states, block as usize);
            prefetch_at(&self.ranks, block as usize);
        }
        if let Some(block) = ahead(2) {
            prefetch_at(&graph.words, graph.words_of(block).start);
        }
        for word in ahead(1).into_iter().flat_map(|block| graph.words_of(block).take(LOOKAHEAD)) {
            let Some(target) = graph.target_of(word).map(|target| target as usize) else { continue };
            prefetch_at(&self.ranks, target);
            prefetch_at(&self.states, target);
            prefetch_at(&graph.blocks, target);
            prefetch_at(&graph.heads, target);
        }
    }

    pub fn finish(mut self, paths: &mut Paths<'_>) -> Holdings {
        while let Some((grade, block)) =
            self.queues.iter_mut().enumerate().find_map(|(grade, it)| Some((grade, it.pop_front()?)))
        {
            self.prefetch(&self.queues[grade]);
            if std::mem::replace(&mut self.ranks[block as usize], TAKEN) != TAKEN {
                let length = self.length_in_use(paths, block);
                for (offset, target) in self.graph.pointers(block) {
                    let offset = (offset < length).then_some(offset);
                    self.offer(paths, self.states[block as usize], offset, target, Grade::Owning);
                }
            }
        }
        self.queues = Default::default();
        let is_shared = self.find_shared(paths);
        Holdings { ranks: self.ranks, states: self.states, is_shared }
    }

    /// All that is reached from a pointer which crosses from one root's blocks to another's.
    fn find_shared(&self, paths: &Paths<'_>) -> Vec<bool> {
        let (mut is_shared, mut pending) = (vec![false; self.ranks.len()], Vec::new());
        let root_of = |block: Index| paths.states[self.states[block as usize]].root;
        let targets = |block| {
            let length = self.length_in_use(paths, block);
            self.graph.pointers(block).filter(move |&(at, it)| at < length && !it.is_past_end).map(|(_, it)| it.block)
        };
        let reached = (0..self.ranks.len() as Index).filter(|&block| self.ranks[block as usize] != UNREACHED);
        let pointers = reached.flat_map(|block| targets(block).map(move |target| (root_of(block), target)));
        for (_, crossing) in
            pointers.chain(self.root_pointers.iter().copied()).filter(|&(root, to)| root != root_of(to))
        {
            pending.push(crossing);
            while let Some(block) = pending.pop() {
                if !std::mem::replace(&mut is_shared[block as usize], true) {
                    pending.extend(targets(block).filter(|&target| !is_shared[target as usize]));
                }
            }
        }
        is_shared
    }
}
