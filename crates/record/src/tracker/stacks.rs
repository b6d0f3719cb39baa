//! Frames to stacks, and stacks to sites.

use std::io::Write;

use heft_model::{FrameId, Id, LibraryId, Site, SiteId, Stack, StackId, ThreadId};
use heft_trace::{SourceLine, Writer};
use rustc_hash::FxHashMap;

use super::row_index::RowIndex;

/// A stack's first few callees are in a list, and any more in a hash table. Few stacks have more, and those that are
/// being extended are mostly new and so in the cache, while a large hash table never is.
const LISTED_CALLEES: usize = 4;
/// Ends a list. No callee has this id.
const NO_CALLEE: StackId = StackId::ROOT;

/// The prefix tree of all stacks.
#[derive(Default)]
pub struct StackTable {
    /// By stack.
    nodes: Vec<Node>,
    other_callees: FxHashMap<u64, StackId>,
    markers: FxHashMap<&'static str, FrameId>,
}

#[derive(Clone, Copy)]
struct Node {
    row: Stack,
    first_callee: StackId,
    /// The next in its caller's list.
    next_callee: StackId,
}

impl StackTable {
    /// A stack of one made-up frame, such as `[heft]`, for what no function of the program did.
    pub fn marker(&mut self, word: &'static str, writer: &mut Writer<impl Write>) -> StackId {
        self.marked(StackId::ROOT, word, writer)
    }

    /// A stack with such a frame inside it.
    pub fn marked(&mut self, stack: StackId, word: &'static str, writer: &mut Writer<impl Write>) -> StackId {
        let frame = *self.markers.entry(word).or_insert_with(|| {
            let frame = writer.add_frame(LibraryId::NONE, 0);
            writer.name_frame(frame, &[SourceLine { function: word, file: None, line: 0 }]);
            frame
        });
        self.extend(stack, frame, writer)
    }

    /// `None` for the two roots.
    pub fn row(&self, stack: StackId) -> Option<Stack> {
        (stack != StackId::ROOT && stack != StackId::TRUNCATED).then(|| self.nodes[stack.index()].row)
    }

    /// A stack's frames, the innermost first.
    pub fn outwards(&self, stack: StackId) -> impl Iterator<Item = FrameId> {
        std::iter::successors(self.row(stack), |row| self.row(row.caller)).map(|row| row.frame)
    }

    pub fn prefixes(&self, stack: StackId) -> impl Iterator<Item = Prefix> {
        let ids = std::iter::successors(Some(stack), |&id| Some(self.row(id)?.caller));
        ids.map(|id| self.row(id).map_or(Prefix::Root(id), |row| Prefix::InTable(id, row.frame)))
    }

    #[inline(always)]
    pub fn extend(&mut self, caller: StackId, frame: FrameId, writer: &mut Writer<impl Write>) -> StackId {
        let first = self.nodes.get(caller.index()).map_or(NO_CALLEE, |node| node.first_callee);
        let (mut callee, mut listed) = (first, 0);
        while callee != NO_CALLEE {
            let node = &self.nodes[callee.index()];
            if node.row.frame == frame {
                return callee;
            }
            (callee, listed) = (node.next_callee, listed + 1);
        }
        let mut add = |next_callee: StackId| {
            let (row, first_callee) = (Stack { caller, frame }, NO_CALLEE);
            let stack = writer.add_stack(row);
            self.nodes.resize(stack.index() + 1, Node { row, first_callee, next_callee });
            stack
        };
        if listed == LISTED_CALLEES {
            let key = u64::from(caller.0) << 32 | u64::from(frame.0);
            return *self.other_callees.entry(key).or_insert_with(|| add(NO_CALLEE));
        }
        let stack = add(first);
        self.nodes[caller.index()].first_callee = stack;
        stack
    }
}

/// Two independent hashes of a stack's frames. That any two of a billion stacks share both has odds of about 1 in 10²⁰.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Fingerprint(u64, u64);

/// A stack or one of its callers, as a walk from the inside out meets it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Prefix {
    /// One of the two roots, which ends the walk.
    Root(StackId),
    /// With its innermost frame.
    InTable(StackId, FrameId),
    /// The same, for one that need not be in the table.
    OfThread(Fingerprint, FrameId),
}

impl Fingerprint {
    fn of_root(root: StackId) -> Self {
        Self(0x243f_6a88_85a3_08d3, 0x1319_8a2e_0370_7344).with(root.0)
    }

    #[inline(always)]
    fn with(self, number: u32) -> Self {
        let mix = |state: u64, factor: u64| {
            let product = u128::from(state ^ u64::from(number)) * u128::from(factor);
            product as u64 ^ (product >> 64) as u64
        };
        Self(mix(self.0, 0x9e37_79b9_7f4a_7c15), mix(self.1, 0xd1b5_4a32_d192_ed03))
    }
}

/// A thread's last stack, which comes as a change to the one before.
///
/// Each step down the tree of stacks is likely to miss the cache. So a stack that has come before is looked up by its
/// fingerprint, in one step.
pub struct ThreadStack {
    /// The root, whose frame means nothing, and then each longer prefix.
    prefixes: Vec<(FrameId, Fingerprint)>,
    /// Their ids, as far as those have been looked up.
    ids: Vec<StackId>,
    /// That of the whole stack, once an event has needed it.
    site: Option<SiteId>,
    sites: KnownSites,
    /// The same for [`Self::site_with`].
    site_with: Option<(u32, SiteId)>,
    sites_with: KnownSites,
}

/// The sites of the stacks that a thread has been on.
#[derive(Default)]
struct KnownSites {
    /// In the order in which they first came.
    all: Vec<(Fingerprint, SiteId)>,
    index: RowIndex,
    /// The place after the last one found. A program that repeats its work repeats that order, and a lookup among
    /// millions of stacks would miss the cache.
    next: usize,
}

impl KnownSites {
    #[inline(always)]
    fn get_or_add(&mut self, fingerprint: Fingerprint, add: impl FnOnce() -> SiteId) -> SiteId {
        let Self { all, index, next } = self;
        if all.get(*next).is_none_or(|known| known.0 != fingerprint) {
            *next = index.place(fingerprint.0 as u32, |place| all[place].0 == fingerprint);
            if *next == all.len() {
                all.push((fingerprint, add()));
            }
        }
        *next += 1;
        all[*next - 1].1
    }
}

impl Default for ThreadStack {
    fn default() -> Self {
        let (prefixes, ids, sites, sites_with) = Default::default();
        let mut stack = Self { prefixes, ids, site: None, sites, site_with: None, sites_with };
        stack.restart(StackId::TRUNCATED);
        stack
    }
}

impl ThreadStack {
    /// Starts again from one of the two roots.
    pub fn restart(&mut self, root: StackId) {
        self.prefixes.clear();
        self.prefixes.push((FrameId(0), Fingerprint::of_root(root)));
        self.ids.clear();
        self.ids.push(root);
        (self.site, self.site_with) = (None, None);
    }

    pub fn root(&self) -> StackId {
        self.ids[0]
    }

    pub fn is_truncated(&self) -> bool {
        self.root() == StackId::TRUNCATED
    }

    /// The outermost first.
    pub fn frames(&self) -> impl Iterator<Item = FrameId> {
        self.prefixes[1..].iter().map(|&(frame, _)| frame)
    }

    pub fn depth(&self) -> usize {
        self.prefixes.len() - 1
    }

    /// Keeps some frames from the root, at most [`Self::depth`], and adds others.
    #[inline(always)]
    pub fn change(&mut self, kept: usize, added: impl Iterator<Item = FrameId>) {
        let (_, mut fingerprint) = self.prefixes[kept];
        self.prefixes.truncate(kept + 1);
        self.ids.truncate(kept + 1);
        (self.site, self.site_with) = (None, None);
        self.prefixes.extend(added.map(|frame| {
            fingerprint = fingerprint.with(frame.0);
            (frame, fingerprint)
        }));
    }

    /// For a stack that passes to another thread's id.
    pub fn forget_sites(&mut self) {
        (self.site, self.site_with, self.sites, self.sites_with) = Default::default();
    }

    /// `thread` stays the same until [`Self::forget_sites`].
    #[inline(always)]
    pub fn site(&mut self, thread: ThreadId, table: &mut StackTable, writer: &mut Writer<impl Write>) -> SiteId {
        self.site.unwrap_or_else(|| self.find_site(thread, table, writer))
    }

    /// The site of this stack together with something else, which has a number. `add` makes it, the first time, of the
    /// stack's prefixes. The stack alone is not entered in the table.
    pub fn site_with(&mut self, number: u32, add: impl FnOnce(&mut dyn Iterator<Item = Prefix>) -> SiteId) -> SiteId {
        let Self { prefixes, ids, site_with, sites_with, .. } = self;
        site_with.take_if(|(last, _)| *last != number);
        let find = || {
            let site = sites_with.get_or_add(prefixes[prefixes.len() - 1].1.with(number), || {
                let own = prefixes[1..].iter().rev().map(|&(frame, fingerprint)| Prefix::OfThread(fingerprint, frame));
                add(&mut own.chain([Prefix::Root(ids[0])]))
            });
            (number, site)
        };
        site_with.get_or_insert_with(find).1
    }

    #[inline(never)]
    fn find_site(&mut self, thread: ThreadId, table: &mut StackTable, writer: &mut Writer<impl Write>) -> SiteId {
        let Self { prefixes, ids, site, sites, .. } = self;
        *site.insert(sites.get_or_add(prefixes[prefixes.len() - 1].1, || {
            let mut stack = ids[ids.len() - 1];
            for &(frame, _) in &prefixes[ids.len()..] {
                stack = table.extend(stack, frame, writer);
                ids.push(stack);
            }
            writer.add_site(Site { thread, stack })
        }))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn a_stack_has_one_id_however_many_callees_its_caller_has() {
        let (mut table, mut writer) = (StackTable::default(), crate::tracker::testing::writer());
        let rows = [StackId::TRUNCATED, StackId::ROOT, StackId(3)].into_iter();
        let rows = Vec::from_iter(rows.flat_map(|caller| (0..10).map(move |n| Stack { caller, frame: FrameId(n) })));
        let mut extend = |row: &Stack| table.extend(row.caller, row.frame, &mut writer);
        let [first, again] = [(); 2].map(|()| Vec::from_iter(rows.iter().map(&mut extend)));
        assert_eq!(first, again);
        assert_eq!(Vec::from_iter(first.iter().filter_map(|&stack| table.row(stack))), rows);
    }

    #[test]
    fn either_half_of_a_fingerprint_tells_similar_stacks_apart() {
        let mut level = [StackId::ROOT, StackId::TRUNCATED].map(Fingerprint::of_root).to_vec();
        let mut all = level.clone();
        for _ in 0..9 {
            level = level.iter().flat_map(|caller| [0, 1, 2, 1 << 31].map(|frame| caller.with(frame))).collect();
            all.extend(&level);
        }
        let halves: HashSet<u64> = all.iter().flat_map(|&Fingerprint(one, other)| [one, other]).collect();
        assert_eq!(halves.len(), 2 * all.len());
    }
}
