//! Frames to stacks, and stacks to sites.

use std::io::Write;
use std::num::NonZeroU32;

use heft_model::{FrameId, Id, LibraryId, Site, SiteId, Stack, StackId, ThreadId};
use heft_trace::{SourceLine, Writer};
use rustc_hash::FxHashMap;

/// The prefix tree of all stacks.
#[derive(Default)]
pub struct StackTable {
    /// By stack: the first frame that it was seen to call, and the stack that makes. Most never call a second.
    first_callees: Vec<Option<(FrameId, NonZeroU32)>>,
    other_callees: FxHashMap<u64, StackId>,
    /// By stack.
    rows: Vec<Stack>,
    markers: FxHashMap<&'static str, FrameId>,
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
        (stack != StackId::ROOT && stack != StackId::TRUNCATED).then(|| self.rows[stack.index()])
    }

    /// A stack's frames, the innermost first.
    pub fn outwards(&self, stack: StackId) -> impl Iterator<Item = FrameId> {
        std::iter::successors(self.row(stack), |row| self.row(row.caller)).map(|row| row.frame)
    }

    #[inline(always)]
    pub fn extend(&mut self, caller: StackId, frame: FrameId, writer: &mut Writer<impl Write>) -> StackId {
        let mut add = || {
            let stack = writer.add_stack(Stack { caller, frame });
            self.rows.resize(stack.index() + 1, Stack { caller, frame });
            stack
        };
        match self.first_callees.get(caller.index()) {
            Some(&Some((first, stack))) if first == frame => StackId(stack.get()),
            Some(Some(_)) => {
                *self.other_callees.entry(u64::from(caller.0) << 32 | u64::from(frame.0)).or_insert_with(add)
            }
            _ => {
                let stack = add();
                self.first_callees.resize(self.first_callees.len().max(caller.index() + 1), None);
                self.first_callees[caller.index()] = NonZeroU32::new(stack.0).map(|stack| (frame, stack));
                stack
            }
        }
    }
}

/// Two independent hashes of a stack's frames. That any two of a billion stacks share both has odds of about 1 in 10²⁰.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Fingerprint(u64, u64);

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
    sites: FxHashMap<Fingerprint, SiteId>,
}

impl Default for ThreadStack {
    fn default() -> Self {
        let mut stack = Self { prefixes: Vec::new(), ids: Vec::new(), site: None, sites: FxHashMap::default() };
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
        self.site = None;
    }

    pub fn is_truncated(&self) -> bool {
        self.ids[0] == StackId::TRUNCATED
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
        self.site = None;
        self.prefixes.extend(added.map(|frame| {
            fingerprint = fingerprint.with(frame.0);
            (frame, fingerprint)
        }));
    }

    /// For a stack that passes to another thread's id.
    pub fn forget_sites(&mut self) {
        self.site = None;
        self.sites.clear();
    }

    /// `thread` stays the same until [`Self::forget_sites`].
    #[inline(always)]
    pub fn site(&mut self, thread: ThreadId, table: &mut StackTable, writer: &mut Writer<impl Write>) -> SiteId {
        self.site.unwrap_or_else(|| self.find_site(thread, table, writer))
    }

    #[inline(never)]
    fn find_site(&mut self, thread: ThreadId, table: &mut StackTable, writer: &mut Writer<impl Write>) -> SiteId {
        let Self { prefixes, ids, site, sites } = self;
        *site.insert(*sites.entry(prefixes[prefixes.len() - 1].1).or_insert_with(|| {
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
