//! Which libraries lack names where it matters, and how to get them.

use rustc_hash::FxHashMap;

use super::Quality;
use super::stacks::{End, FilteredStacks, Place, StepId};
use crate::{Column, Library, LibraryId, Profile, is_system_path};
use heft_model::ids;

ids!(SetId);

/// For each stack of a tree, the libraries in which it has nameless frames.
pub(super) struct Nameless<'a> {
    profile: &'a Profile,
    stacks: &'a FilteredStacks,
    /// A library with lines has its debug data, and lacks names only for stubs.
    has_lines: Column<LibraryId, bool>,
    /// The first is empty.
    sets: Column<SetId, Vec<LibraryId>>,
    of_step: Column<StepId, SetId>,
}

fn nameless_in(profile: &Profile, place: Place) -> Option<LibraryId> {
    let Place::Location(at) = place else { return None };
    Some(profile.locations[at].library).filter(|_| !profile.locations[at].is_named)
}

impl<'a> Nameless<'a> {
    /// A stack in more libraries than this says nothing of the rest, so that the sets stay small.
    const MAX_SET: usize = 32;

    pub fn new(profile: &'a Profile, stacks: &'a FilteredStacks) -> Self {
        let mut has_lines = profile.libraries.map(|_| false);
        profile.locations.values().for_each(|location| has_lines[location.library] |= location.file.is_some());
        let (mut sets, mut of_step) = (Column::filled(1, Vec::new()), stacks.steps.map(|_| SetId(0)));
        let mut extended = FxHashMap::default();
        for (id, &(parent, place)) in stacks.steps.iter() {
            let set: SetId = of_step[parent];
            of_step[id] = match nameless_in(profile, place) {
                Some(library) if !sets[set].contains(&library) && sets[set].len() < Self::MAX_SET => {
                    *extended.entry((set, library)).or_insert_with(|| sets.push([&sets[set][..], &[library]].concat()))
                }
                _ => set,
            };
        }
        Self { profile, stacks, has_lines, sets, of_step }
    }

    /// The bytes on stacks that pass through each library's nameless frames, or that end in its stubs.
    fn shares(&self, ends: &[End]) -> Column<LibraryId, Option<u64>> {
        let add = |sum: &mut Option<u64>, bytes: u64| *sum = Some(sum.unwrap_or(0).saturating_add(bytes));
        let (mut by_set, mut shares) = (self.sets.map(|_| None), self.profile.libraries.map(|_| None));
        for &(_, step, amount) in ends {
            add(&mut by_set[self.of_step[step]], amount.bytes.unsigned_abs());
            if let Some(library) = nameless_in(self.profile, self.stacks.steps[step].1).filter(|&it| self.has_lines[it])
            {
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

    /// Names the libraries whose nameless frames hold a noticeable share, or whose files were unusable.
    pub fn add_notes(&self, ends: &[End], quality: &mut Quality) {
        let all = ends.iter().fold(0, |all: u64, (.., amount)| all.saturating_add(amount.bytes.unsigned_abs()));
        let (shares, mut curable) = (self.shares(ends), Vec::new());
        for (id, library) in self.profile.libraries.iter() {
            let Some(share) = shares[id] else { continue };
            let note = match &library.problem {
                Some(problem) => format!("{} is shown as offsets: {problem}", library.path),
                None if share <= all / 100 => continue,
                None if id == LibraryId::NONE => "bare addresses are in code that was generated at run time; a JIT \
                    compiler names it in /tmp/perf-PID.map if asked, as by node --perf-basic-prof"
                    .into(),
                None if self.has_lines[id] => {
                    quality.add_note(format!("{} has stubs that no symbol covers, shown as offsets", library.path));
                    continue;
                }
                None => format!("{} lacks symbols ({}), so some frames are offsets", library.path, library.identity()),
            };
            let has_file = id != LibraryId::NONE && library.path.contains('/');
            curable
                .extend((has_file && (library.problem.is_none() || !library.build_id.is_empty())).then_some(library));
            quality.add_note(note);
        }
        let advice = match self.profile.run.origin {
            Some(_) if !curable.is_empty() => {
                vec!["for names, install debug packages, set DEBUGINFOD_URLS or give --debug-dir"]
            }
            _ => how_to_name(curable.into_iter()),
        };
        // Advice follows all the libraries that it is for.
        quality.notes.retain(|note| !advice.contains(&note.as_str()));
        quality.notes.extend(advice.into_iter().map(String::from));
    }
}

/// One sentence for each sort of library among these.
pub fn how_to_name<'a>(libraries: impl Iterator<Item = &'a Library>) -> Vec<&'static str> {
    let advice = libraries.map(|library| match &library.path {
        _ if library.build_id.is_empty() => {
            "a file without a build id cannot be named later: record it unstripped, or link it with -Wl,--build-id"
        }
        path if is_system_path(path)
            || ["/usr/bin/", "/usr/sbin/", "/usr/libexec/"].iter().any(|at| path.starts_with(at)) =>
        {
            "to name the system's code, set DEBUGINFOD_URLS or install its debug packages (-dbgsym, -debuginfo)"
        }
        _ => "to name your own code: heft symbolize FILE --debug-dir DIR, where DIR has the unstripped or debug files",
    });
    let mut advice: Vec<_> = advice.collect();
    advice.sort_unstable();
    advice.dedup();
    advice
}

impl Quality {
    pub(super) fn add_missing_names(&mut self, profile: &Profile, stacks: &FilteredStacks) {
        Nameless::new(profile, stacks).add_notes(&stacks.ends, self);
    }
}
