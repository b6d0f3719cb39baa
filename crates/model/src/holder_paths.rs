//! Entering scans in a profile. Each path from a root becomes a stack, so every tree, filter and format works on it.

use rustc_hash::FxHashMap;

use crate::type_names::allocated_type;
use crate::{
    Amount, Column, Fate, Findings, Frame, FrameId, HolderId, HolderLabel, LibraryId, Location, LocationId, NameId,
    Profile, Role, Scan, ScanFacts, ScanRow, Site, SiteId, Stack, StackId, roles,
};

/// A function with one of these in its name says less about a block than its caller does.
const ALLOCATING_WORDS: [&str; 3] = ["alloc", "strdup", "strndup"];
/// The search for a step with the same name goes no further up, so that a damaged file cannot make it slow.
const MOST_STEPS: usize = 256;

struct Linker<'a> {
    profile: &'a mut Profile,
    roles: Column<LocationId, Role>,
    names: FxHashMap<String, NameId>,
    frames: FxHashMap<NameId, FrameId>,
    stacks: FxHashMap<(StackId, FrameId), StackId>,
    sites: FxHashMap<Site, SiteId>,
    /// By the stack that allocated a block: its type, if the frames show one.
    types: FxHashMap<StackId, Option<NameId>>,
}

impl Profile {
    /// To be called once every frame has its locations. It adds rows after those that the events refer to.
    pub fn add_scans(&mut self, scans: Vec<(ScanFacts, Findings)>) {
        if scans.is_empty() {
            return;
        }
        let (names, frames, stacks, sites, types) = Default::default();
        let mut linker = Linker { roles: roles(self), profile: self, names, frames, stacks, sites, types };
        let scans = Vec::from_iter(scans.into_iter().map(|(facts, found)| Scan { facts, rows: linker.link(&found) }));
        self.supplement_mut().scans.extend(scans);
    }

    /// Each process's are in order of time. Some may have failed.
    pub fn scans(&self) -> &[Scan] {
        self.history.supplement().map_or(&[], |supplement| &supplement.scans)
    }

    pub fn has_scans(&self) -> bool {
        self.scans().iter().any(|scan| scan.facts.failure.is_none())
    }
}

impl Linker<'_> {
    fn link(&mut self, findings: &Findings) -> Vec<ScanRow> {
        let names = findings.names.map(|name| self.name(name));
        let mut stacks = Column::<HolderId, StackId>::with_capacity(findings.steps.len());
        for step in findings.steps.values() {
            let name = match step.label {
                HolderLabel::Name(name) => names[name],
                HolderLabel::Block(site) => self.type_of(site).unwrap_or_else(|| self.origin("from", site)),
                HolderLabel::Mapping(site) => self.origin("mapped by", site),
            };
            stacks.push(self.extend(step.parent.map_or(StackId::ROOT, |parent| stacks[parent]), name));
        }
        let rows = findings.rows.iter().map(|row| ScanRow {
            fate: match row.fate {
                Fate::Held { path, is_shared } => Fate::Held { path: self.site(row.site, stacks[path]), is_shared },
                Fate::Leaked { leader, role, is_of_cycle } => Fate::Leaked { leader, role, is_of_cycle },
            },
            site: row.site,
            type_name: row.type_name.map(|name| names[name]).or_else(|| self.type_of(row.site)),
            amount: Amount::exact(row.bytes, row.blocks),
        });
        rows.collect()
    }

    fn name(&mut self, text: &str) -> NameId {
        *self.names.entry(text.into()).or_insert_with(|| self.profile.names.push(text.into()))
    }

    fn functions(&self, site: SiteId) -> impl Iterator<Item = (&str, Role)> + Clone {
        let profile = &*self.profile;
        let locations = profile.locations_outwards(profile.sites[site].stack).take(MOST_STEPS);
        locations.map(|at| (&*profile.names[profile.locations[at].function], self.roles[at]))
    }

    fn type_of(&mut self, site: SiteId) -> Option<NameId> {
        let stack = self.profile.sites[site].stack;
        if let Some(&known) = self.types.get(&stack) {
            return known;
        }
        let runtimes = self.functions(site).take_while(|&(_, role)| role <= Role::Runtime);
        let name = allocated_type(runtimes.map(|(function, _)| function)).map(|name| self.name(&name));
        *self.types.entry(stack).or_insert(name)
    }

    /// `[VERB function]`, with the nearest function that says something about the memory.
    fn origin(&mut self, verb: &str, site: SiteId) -> NameId {
        let says_little = |name: &str| ALLOCATING_WORDS.iter().any(|word| name.to_lowercase().contains(word));
        let mut seen = self.functions(site).filter(|&(_, role)| role > Role::Allocator);
        let telling = seen.clone().find(|&(name, role)| role > Role::Runtime && !says_little(name) && name != "_start");
        let label = format!("[{verb} {}]", telling.or_else(|| seen.next()).map_or("unknown code", |(name, _)| name));
        drop(seen);
        self.name(&label)
    }

    /// A name that is on the path already leads back there, so that a list or a tree is one step.
    fn extend(&mut self, caller: StackId, name: NameId) -> StackId {
        let Profile { frames, locations, stacks, .. } = &mut *self.profile;
        let frame = *self.frames.entry(name).or_insert_with(|| {
            let library = LibraryId::NONE;
            let at = locations.push(Location { function: name, file: None, line: 0, library, is_named: true });
            frames.push(Frame { library, offset: 0, locations: at.0..at.0 + 1 })
        });
        let path = std::iter::successors(Some(caller), |&stack| Some(stacks[stack].caller));
        let mut path = path.take_while(|&stack| stack != StackId::ROOT).take(MOST_STEPS);
        let earlier = path.find(|&stack| stacks[stack].frame == frame);
        earlier.unwrap_or_else(|| {
            *self.stacks.entry((caller, frame)).or_insert_with(|| stacks.push(Stack { caller, frame }))
        })
    }

    /// The path is on the thread that allocated the block, so that threads and processes can be selected as usual.
    fn site(&mut self, allocating: SiteId, stack: StackId) -> SiteId {
        let site = Site { thread: self.profile.sites[allocating].thread, stack };
        *self.sites.entry(site).or_insert_with(|| self.profile.sites.push(site))
    }
}
