//! Finding the rows that were open again, in a tree that other options have shaped.

use rustc_hash::FxHashSet;

use super::{BranchId, Tree};

impl Tree {
    /// A branch's id in a tree without levels and system frames, which is the same whether they are shown or not. `None`
    /// for such a branch itself, and for one that has not been unfolded.
    pub fn lasting_id(&self, id: BranchId) -> Option<BranchId> {
        self.own_lasting_id((*self.places.get(&id)?)?)
    }

    fn own_lasting_id(&self, place: usize) -> Option<BranchId> {
        let branch = &self.branches[place];
        Some(branch.lasting_id).filter(|&id| id != self.branches[branch.parent].lasting_id)
    }

    /// The branches that have these lasting ids, and the levels and system frames between them.
    pub fn branches_with(&mut self, lasting_ids: &[BranchId]) -> FxHashSet<BranchId> {
        let (wanted, mut found) = (FxHashSet::from_iter(lasting_ids), FxHashSet::default());
        let mut waiting = Vec::from_iter((!wanted.is_empty()).then_some(0));
        while let Some(place) = waiting.pop() {
            match self.own_lasting_id(place) {
                Some(id) if !wanted.contains(&id) => continue,
                Some(_) => {
                    let mut at = place;
                    while at != 0 && found.insert(self.branches[at].id) {
                        at = self.branches[at].parent;
                    }
                }
                None => {}
            }
            waiting.extend(self.children(place));
        }
        found
    }

    /// The last of these that is a branch of this tree, or else the root.
    pub fn last_present(&mut self, ids: &[BranchId]) -> BranchId {
        ids.iter().rev().copied().find(|&id| !self.path_to(id).is_empty()).unwrap_or(BranchId::ROOT)
    }
}
