//! Which libraries lack names where it matters, and how to get them.

use super::Quality;
use super::stacks::{FilteredStacks, Place};
use crate::{Column, Library, LibraryId, Profile, is_system_path};

/// The bytes on stacks that pass through each library's nameless frames, and the bytes in all.
///
/// A library with lines has its debug data, and lacks names only for stubs. So only stacks that end in it count.
fn unnamed_shares(profile: &Profile, stacks: &FilteredStacks) -> (Column<LibraryId, Option<u64>>, u64) {
    let unnamed = |place: Place| match place {
        Place::Location(at) if !profile.locations[at].is_named => Some(profile.locations[at].library),
        _ => None,
    };
    let (mut totals, mut shares, mut all) = (stacks.steps.map(|_| 0_u64), profile.libraries.map(|_| None), 0_u64);
    for &(_, step, amount) in &stacks.ends {
        totals[step] = totals[step].saturating_add(amount.bytes.unsigned_abs());
        all = all.saturating_add(amount.bytes.unsigned_abs());
    }
    let (own, mut has_lines) = (totals.clone(), profile.libraries.map(|_| false));
    profile.locations.values().for_each(|location| has_lines[location.library] |= location.file.is_some());
    for (id, &(parent, place)) in stacks.steps.iter().rev() {
        totals[parent] = totals[parent].saturating_add(totals[id]);
        let Some(library) = unnamed(place) else { continue };
        let share = match has_lines[library] {
            true => own[id],
            false if unnamed(stacks.steps[parent].1) == Some(library) => 0,
            false => totals[id],
        };
        shares[library] = Some(share.saturating_add(shares[library].unwrap_or(0)));
    }
    (shares, all)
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
    /// Names the libraries whose nameless frames hold a noticeable share, or whose files were unusable.
    pub(super) fn add_missing_names(&mut self, profile: &Profile, stacks: &FilteredStacks) {
        let ((shares, all), mut curable) = (unnamed_shares(profile, stacks), Vec::new());
        for (id, library) in profile.libraries.iter() {
            let Some(share) = shares[id] else { continue };
            let note = match &library.problem {
                Some(problem) => format!("{} is shown as offsets: {problem}", library.path),
                None if share <= all / 100 => continue,
                None if id == LibraryId::NONE => "bare addresses are in code that was generated at run time; a JIT \
                    compiler names it in /tmp/perf-PID.map if asked, as by node --perf-basic-prof"
                    .into(),
                None => format!("{} lacks symbols ({}), so some frames are offsets", library.path, library.identity()),
            };
            let has_file = id != LibraryId::NONE && library.path.contains('/');
            curable
                .extend((has_file && (library.problem.is_none() || !library.build_id.is_empty())).then_some(library));
            self.add_note(note);
        }
        let advice = match profile.run.origin {
            Some(_) if !curable.is_empty() => {
                vec!["for names, install debug packages, set DEBUGINFOD_URLS or give --debug-dir"]
            }
            _ => how_to_name(curable.into_iter()),
        };
        // Advice follows all the libraries that it is for.
        self.notes.retain(|note| !advice.contains(&note.as_str()));
        self.notes.extend(advice.into_iter().map(String::from));
    }
}
