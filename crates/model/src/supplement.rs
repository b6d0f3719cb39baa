//! Where a profile keeps tables that its released shape has no field for.
//!
//! Other programs build and take apart [`Profile`] and [`crate::Run`] field by field, so neither can gain one. A trait
//! can gain a provided method, so the new tables are reached through the profile's [`History`].

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::{
    Event, Fault, History, HistoryError, Holding, LibraryId, Profile, Scan, SnapshotFacts, SnapshotPages, SourceCaveat,
    Total,
};

#[derive(Default)]
pub struct Supplement {
    /// By their index in [`crate::Run::warnings`].
    pub(crate) caveats: BTreeMap<usize, SourceCaveat>,
    /// Those of them that the recorder will replace, unless it has died.
    pub(crate) provisional: Vec<SourceCaveat>,
    /// By their index in [`Profile::snapshots`].
    snapshot_facts: BTreeMap<usize, SnapshotFacts>,
    /// Those of the programs that are called by a link.
    real_paths: BTreeMap<LibraryId, String>,
    patched: Vec<Patched>,
    pub(crate) scans: Vec<Scan>,
}

/// An allocator that is linked into a file, or the functions of a pool, whose calls were recorded by patching them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Patched {
    pub name: String,
    pub path: String,
}

struct SupplementedHistory {
    history: Box<dyn History>,
    supplement: Supplement,
}

impl Profile {
    pub(crate) fn supplement_mut(&mut self) -> &mut Supplement {
        if self.history.supplement().is_none() {
            let history = self.take_history();
            self.history = Box::new(SupplementedHistory { history, supplement: Supplement::default() });
        }
        self.history.supplement_mut().expect("the history has just been given a supplement")
    }

    #[doc(hidden)]
    pub fn add_patched(&mut self, patched: Patched) {
        self.supplement_mut().patched.push(patched);
    }

    #[doc(hidden)]
    pub fn patched(&self) -> &[Patched] {
        self.history.supplement().map_or(&[], |supplement| &supplement.patched)
    }

    #[doc(hidden)]
    pub fn snapshot_facts(&self, snapshot: usize) -> Option<&SnapshotFacts> {
        self.history.supplement()?.snapshot_facts.get(&snapshot)
    }

    #[doc(hidden)]
    pub fn set_snapshot_facts(&mut self, snapshot: usize, facts: SnapshotFacts) {
        self.supplement_mut().snapshot_facts.insert(snapshot, facts);
    }

    /// Makes `link` the program's path, so that every answer calls it by the name that it was started under.
    #[doc(hidden)]
    pub fn call_by_link(&mut self, program: LibraryId, link: String) {
        let path = std::mem::replace(&mut self.libraries[program].path, link);
        self.supplement_mut().real_paths.entry(program).or_insert(path);
    }

    /// Does the same for the programs' mappings, once all the names have been read.
    #[doc(hidden)]
    pub fn call_mappings_by_links(&mut self) {
        let Some(supplement) = self.history.supplement() else { return };
        let links = supplement.real_paths.iter().map(|(&program, real)| (&**real, &*self.libraries[program].path));
        let links = BTreeMap::from_iter(links);
        for id in self.names.ids() {
            if let Some(&link) = links.get(&*self.names[id]) {
                self.names[id] = link.into();
            }
        }
    }

    /// Where the file itself was.
    #[doc(hidden)]
    pub fn real_path(&self, library: LibraryId) -> &str {
        let real = self.history.supplement().and_then(|supplement| supplement.real_paths.get(&library));
        real.unwrap_or(&self.libraries[library].path)
    }

    /// Gives the profile the history that `make` makes of its present one, and keeps the supplement.
    #[doc(hidden)]
    pub fn replace_history(&mut self, make: impl FnOnce(Box<dyn History>, &Self) -> Box<dyn History>) {
        let supplement = self.history.supplement_mut().map(std::mem::take);
        let history = self.take_history();
        self.history = make(history, self);
        if let Some(supplement) = supplement {
            *self.supplement_mut() = supplement;
        }
    }

    fn take_history(&mut self) -> Box<dyn History> {
        std::mem::replace(&mut self.history, Box::new(Vec::new()))
    }
}

impl History for SupplementedHistory {
    fn events(&self, segment: usize) -> Result<Vec<Event>, HistoryError> {
        self.history.events(segment)
    }

    fn event_runs(&self, segment: usize, count: usize, visit: &mut dyn FnMut(&[Event])) -> Result<(), HistoryError> {
        self.history.event_runs(segment, count, visit)
    }

    fn lifetimes(&self, segment: usize) -> Result<Vec<u32>, HistoryError> {
        self.history.lifetimes(segment)
    }

    fn totals(&self, segment: usize) -> Result<Option<Vec<Total>>, HistoryError> {
        self.history.totals(segment)
    }

    fn faults(&self, batch: usize) -> Result<Arc<Vec<Fault>>, HistoryError> {
        self.history.faults(batch)
    }

    fn pages(&self, snapshot: usize) -> Result<SnapshotPages, HistoryError> {
        self.history.pages(snapshot)
    }

    fn holdings(&self, snapshot: usize) -> Result<Vec<Holding>, HistoryError> {
        self.history.holdings(snapshot)
    }

    fn supplement(&self) -> Option<&Supplement> {
        Some(&self.supplement)
    }

    fn supplement_mut(&mut self) -> Option<&mut Supplement> {
        Some(&mut self.supplement)
    }
}
