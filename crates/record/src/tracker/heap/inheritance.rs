//! Which forks have a copy of which blocks, so that a block stays live after the process that allocated it has gone.
//!
//! A block is charged to one process at a time. That is the one that allocated it, for as long as that lives. Then it
//! passes to an *heir*: a fork that still has its copy. When the heir frees it or ends, it passes to the next.
//!
//! A fork copies no table. It has the blocks of each ancestor that are older than the fork, less those that it has freed.

use std::sync::Arc;

use heft_model::SiteId;
use rustc_hash::{FxHashMap, FxHashSet};

use super::blocks::Block;
use super::clock::Time;
use crate::shared::ProcessKey;

/// A process inherits from this many generations. Each is a lookup more for a free of an inherited block.
const MOST_GENERATIONS: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Holder {
    Process(ProcessKey),
    /// The child of a parent's fork with this number, which has yet to announce itself.
    Unborn(ProcessKey, u32),
}

/// Where a block comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Provenance {
    /// The process that allocated it, and the site there.
    origin: ProcessKey,
    pub site: SiteId,
    /// The serial of the origin's last fork before it freed the block, or `u64::MAX` if it never did.
    last_fork: u64,
}

/// A holder's copy of one ancestor's heap.
#[derive(Clone)]
struct View {
    origin: ProcessKey,
    /// The addresses that the holder has freed. Its forks start with the same.
    freed: Arc<FxHashSet<u64>>,
}

/// The same, as the ancestor lists it.
struct Fork {
    holder: Holder,
    /// Of the ancestor's fork from which the holder descends.
    serial: u64,
    at: Time,
    /// The blocks that the ancestor has freed after this fork and before the next. Earlier forks may have them too.
    kept: Vec<(u64, Block)>,
}

#[derive(Default)]
pub struct Inheritance {
    views: FxHashMap<Holder, Vec<View>>,
    /// By ancestor, in order of their serials. Of those with one serial, a child comes before its parent.
    forks: FxHashMap<ProcessKey, Vec<Fork>>,
    /// The sites under which heirs hold what has passed to them.
    inherited_sites: FxHashMap<SiteId, Provenance>,
    last_serial: u64,
}

impl Inheritance {
    pub fn fork(&mut self, parent: ProcessKey, child: Holder, at: Time) {
        self.remove(child);
        let inherited = self.views.get(&Holder::Process(parent)).into_iter().flatten().take(MOST_GENERATIONS - 1);
        let own = View { origin: parent, freed: Arc::default() };
        let views = Vec::from_iter([own].into_iter().chain(inherited.cloned()));
        for view in &views[1..] {
            let forks = self.forks.entry(view.origin).or_default();
            if let Some(place) = forks.iter().rposition(|fork| fork.holder == Holder::Process(parent)) {
                forks.insert(place, Fork { holder: child, kept: Vec::new(), ..forks[place] });
            }
        }
        self.last_serial += 1;
        let fork = Fork { holder: child, serial: self.last_serial, at, kept: Vec::new() };
        self.forks.entry(parent).or_default().push(fork);
        self.views.insert(child, views);
    }

    /// Returns false if no such child was expected.
    pub fn announce(&mut self, unborn: Holder, key: ProcessKey) -> bool {
        let Some(views) = self.views.remove(&unborn) else { return false };
        for view in &views {
            let mut forks = self.forks.get_mut(&view.origin).into_iter().flatten();
            if let Some(fork) = forks.rfind(|fork| fork.holder == unborn) {
                fork.holder = Holder::Process(key);
            }
        }
        self.views.insert(Holder::Process(key), views);
        true
    }

    /// The holder's copies are gone.
    pub fn remove(&mut self, holder: Holder) {
        for View { origin, .. } in self.views.remove(&holder).unwrap_or_default() {
            let Some(forks) = self.forks.get_mut(&origin) else { continue };
            let Some(place) = forks.iter().rposition(|fork| fork.holder == holder) else { continue };
            let Fork { kept, .. } = forks.remove(place);
            if let Some(Fork { at, kept: earlier, .. }) = forks[..place].last_mut() {
                earlier.extend(kept.into_iter().filter(|(_, block)| block.is_older_than(*at)));
            }
            if forks.is_empty() {
                self.forks.remove(&origin);
            }
        }
    }

    pub fn has_forks(&self, key: ProcessKey) -> bool {
        self.forks.contains_key(&key)
    }

    /// Whether a child that could be the process's heir has yet to announce itself. With `has_inherited`, that includes
    /// the other descendants of its ancestors.
    pub fn expects_heir(&self, key: ProcessKey, has_inherited: bool) -> bool {
        let ancestors = self.views.get(&Holder::Process(key)).filter(|_| has_inherited).into_iter().flatten();
        let origins = ancestors.map(|view| view.origin).chain([key]);
        origins.filter_map(|origin| self.forks.get(&origin)).flatten().any(|it| matches!(it.holder, Holder::Unborn(..)))
    }

    /// The process has freed an address whose block is not charged to it.
    #[inline(never)]
    pub fn free_copy(&mut self, key: ProcessKey, address: u64) {
        for view in self.views.get_mut(&Holder::Process(key)).into_iter().flatten() {
            Arc::make_mut(&mut view.freed).insert(address);
        }
    }

    /// The process has freed a block that is charged to it. Returns its provenance if it is to pass to another heir.
    #[inline(never)]
    pub fn free(&mut self, key: ProcessKey, address: u64, block: Block) -> Option<Provenance> {
        let provenance = self.inherited_sites.get(&block.site).copied();
        if provenance.is_some() {
            self.free_copy(key, address);
        } else if let Some(last) = self.forks.get_mut(&key).and_then(|forks| forks.last_mut())
            && block.is_older_than(last.at)
        {
            last.kept.push((address, block));
        }
        provenance
    }

    /// Of a block that is charged to the process.
    pub fn provenance(&self, key: ProcessKey, site: SiteId) -> Provenance {
        self.inherited_sites.get(&site).copied().unwrap_or(Provenance { origin: key, site, last_fork: u64::MAX })
    }

    /// The blocks that the process has freed, and that its forks may still have.
    pub fn take_kept(&mut self, key: ProcessKey) -> Vec<(u64, Block, Provenance)> {
        let kept = self.forks.get_mut(&key).into_iter().flatten().flat_map(|fork| {
            let provenance = |site| Provenance { origin: key, site, last_fork: fork.serial };
            Vec::from_iter(std::mem::take(&mut fork.kept).into_iter().map(|(at, it)| (at, it, provenance(it.site))))
        });
        kept.collect()
    }

    /// The processes that have a copy of a block. The latest fork comes first, and a daemon before its workers.
    pub fn heirs(&self, address: u64, block: Block, from: Provenance) -> impl Iterator<Item = ProcessKey> {
        let forks = self.forks.get(&from.origin).into_iter().flatten().rev();
        let forks = forks.take_while(move |fork| block.is_older_than(fork.at));
        forks.filter(move |fork| fork.serial <= from.last_fork).filter_map(move |fork| {
            let Holder::Process(key) = fork.holder else { return None };
            let view = self.views.get(&fork.holder)?.iter().find(|view| view.origin == from.origin)?;
            (!view.freed.contains(&address)).then_some(key)
        })
    }

    /// The processes whose heaps this one has a copy of.
    pub fn origins(&self, key: ProcessKey) -> Vec<ProcessKey> {
        self.views.get(&Holder::Process(key)).into_iter().flatten().map(|view| view.origin).collect()
    }

    /// As [`Self::take_kept`], but leaves them.
    pub fn kept(&self, key: ProcessKey) -> impl Iterator<Item = (u64, Block, Provenance)> {
        self.forks.get(&key).into_iter().flatten().flat_map(move |fork| {
            let provenance = move |site| Provenance { origin: key, site, last_fork: fork.serial };
            fork.kept.iter().map(move |&(at, block)| (at, block, provenance(block.site)))
        })
    }

    pub fn is_inherited(&self, site: SiteId) -> bool {
        self.inherited_sites.contains_key(&site)
    }

    pub fn add_site(&mut self, site: SiteId, provenance: Provenance) {
        self.inherited_sites.insert(site, provenance);
    }

    pub fn remove_site(&mut self, site: SiteId) {
        self.inherited_sites.remove(&site);
    }
}
