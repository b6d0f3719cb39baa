//! Which libraries lack names where it matters, and how to get them.

use heft_model::{Column, Library, LibraryId, Profile, ids, is_system_path};
use rustc_hash::FxHashMap;

use super::{Cause, Caveats, Naming};
use crate::blame::Blame;
use crate::stacks::{End, Place, StepId, Steps};

/// A stack through more libraries than this is not counted for the rest, so that the sets stay small.
const MAX_LIBRARIES_PER_STACK: usize = 32;
/// A library whose unnamed frames hold no more than this share of the answer is not worth a note.
const LEAST_PERCENT: u64 = 1;

ids!(SetId);

/// For each stack of a tree, the libraries in which it has nameless frames.
pub(crate) struct MissingNames<'a> {
    profile: &'a Profile,
    /// A library that has line numbers has its debug data, so any frames without names are stubs, such as PLT entries.
    has_lines: Column<LibraryId, bool>,
    /// The distinct sets of libraries. The first is empty.
    sets: Column<SetId, Vec<LibraryId>>,
    of_step: Column<StepId, SetId>,
}

fn nameless_in(profile: &Profile, place: Place) -> Option<LibraryId> {
    let Place::Location(at) = place else { return None };
    Some(profile.locations[at].library).filter(|_| !profile.locations[at].is_named)
}

fn add(sum: &mut Option<u64>, bytes: u64) {
    *sum = Some(sum.unwrap_or(0).saturating_add(bytes));
}

impl<'a> MissingNames<'a> {
    pub fn new(profile: &'a Profile, steps: &Steps) -> Self {
        let mut has_lines = profile.libraries.map(|_| false);
        for location in profile.locations.values() {
            has_lines[location.library] |= location.file.is_some();
        }
        let (mut sets, mut of_step) = (Column::filled(1, Vec::new()), steps.map(|_| SetId(0)));
        let mut extended = FxHashMap::default();
        for (id, &(parent, place)) in steps.iter() {
            let set: SetId = of_step[parent];
            of_step[id] = match nameless_in(profile, place) {
                Some(library) if !sets[set].contains(&library) && sets[set].len() < MAX_LIBRARIES_PER_STACK => {
                    *extended.entry((set, library)).or_insert_with(|| sets.push([&sets[set][..], &[library]].concat()))
                }
                _ => set,
            };
        }
        Self { profile, has_lines, sets, of_step }
    }

    /// The bytes on stacks that pass through each library's nameless frames, or that end in its stubs.
    fn shares<'e>(&self, steps: &Steps, ends: impl Iterator<Item = &'e End>) -> Column<LibraryId, Option<u64>> {
        let (mut by_set, mut shares) = (self.sets.map(|_| None), self.profile.libraries.map(|_| None));
        for &(_, step, amount) in ends {
            add(&mut by_set[self.of_step[step]], amount.bytes.unsigned_abs());
            if let Some(library) = nameless_in(self.profile, steps[step].1).filter(|&it| self.has_lines[it]) {
                add(&mut shares[library], amount.bytes.unsigned_abs());
            }
        }
        for (set, bytes) in by_set.iter().filter_map(|(set, bytes)| Some((set, (*bytes)?))) {
            for &library in &self.sets[set] {
                add(&mut shares[library], if self.has_lines[library] { 0 } else { bytes });
            }
        }
        shares
    }

    /// Names the libraries whose nameless frames hold a noticeable share of `ends`, or whose files were unusable.
    pub fn caveats<'e>(&self, steps: &Steps, ends: impl Iterator<Item = &'e End> + Clone) -> Caveats {
        self.caveats_for(&self.shares(steps, ends.clone()), ends)
    }

    /// The same for an answer that shows only sites. Nameless generated code counts wherever it is on a stack, since
    /// it may hide the user's script.
    pub fn caveats_of_sites<'e>(
        &self,
        blame: &Blame,
        steps: &Steps,
        ends: impl Iterator<Item = &'e End> + Clone,
    ) -> Caveats {
        let mut shares = self.profile.libraries.map(|_| None);
        for &(_, step, amount) in ends.clone() {
            if let Some(library) = nameless_in(self.profile, steps[blame.site_step(step)].1) {
                add(&mut shares[library], amount.bytes.unsigned_abs());
            }
        }
        shares[LibraryId::NONE] = self.shares(steps, ends.clone())[LibraryId::NONE];
        self.caveats_for(&shares, ends)
    }

    fn caveats_for<'e>(&self, shares: &Column<LibraryId, Option<u64>>, ends: impl Iterator<Item = &'e End>) -> Caveats {
        let all = ends.fold(0, |all: u64, (.., amount)| all.saturating_add(amount.bytes.unsigned_abs()));
        let (mut caveats, mut curable) = (Caveats::default(), Vec::new());
        for (id, library) in self.profile.libraries.iter() {
            let Some(share) = shares[id] else { continue };
            let path = || library.path.clone();
            let cause = match &library.problem {
                Some(problem) => Cause::UnusableLibrary { path: path(), problem: problem.clone() },
                None if share <= all / 100 * LEAST_PERCENT => continue,
                None if id == LibraryId::NONE => Cause::UnnamedGeneratedCode,
                None if self.has_lines[id] => Cause::UnnamedStubs { path: path() },
                None => Cause::NoSymbols { library: library.clone() },
            };
            let has_file = id != LibraryId::NONE && library.path.contains('/');
            let would_gain = match cause {
                Cause::UnusableLibrary { .. } => !library.build_id.is_empty(),
                _ => matches!(cause, Cause::NoSymbols { .. }),
            };
            curable.extend((has_file && would_gain).then_some(library));
            caveats.note(cause);
        }
        let ways = match self.profile.run.origin {
            Some(_) if !curable.is_empty() => vec![Naming::WhileImporting],
            _ => Naming::for_libraries(curable.into_iter()),
        };
        for way in ways {
            caveats.note(Cause::HowToName(way));
        }
        caveats
    }
}

impl Naming {
    /// One for each sort of library among these.
    pub fn for_libraries<'a>(libraries: impl Iterator<Item = &'a Library>) -> Vec<Self> {
        let is_system_program =
            |path: &str| ["/usr/bin/", "/usr/sbin/", "/usr/libexec/"].iter().any(|start| path.starts_with(start));
        let ways = libraries.map(|library| match &library.path {
            _ if library.build_id.is_empty() => Self::RecordAgain,
            path if is_system_path(path) || is_system_program(path) => Self::SystemPackages,
            _ => Self::OwnDebugFiles,
        });
        let mut ways: Vec<_> = ways.collect();
        ways.sort_unstable();
        ways.dedup();
        ways
    }
}
