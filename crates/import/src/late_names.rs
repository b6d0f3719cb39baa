//! Names for a recording's frames, from files that were not at hand while it was made.

use std::path::{Path, PathBuf};

use heft_profile::{FrameId, Library, LibraryId, Location, LocationId, Profile, is_allocator_library};
use heft_symbols::{Image, Lookup, Names, NamingFiles, start_naming};
use rustc_hash::FxHashMap;

/// What was found for a library that had no lines.
pub struct Finding {
    pub library: LibraryId,
    /// The file that was read.
    pub source: Option<PathBuf>,
    /// Those that have gained a name or a line.
    pub improved: Vec<FrameId>,
    /// How many are still offsets.
    pub unnamed: usize,
    /// Files with the library's name, and another build's contents.
    pub mismatches: Vec<PathBuf>,
}

fn outermost(profile: &Profile, frame: FrameId) -> &Location {
    &profile.locations[LocationId(profile.frames[frame].locations.start)]
}

/// A library with any line has had its debug data read already, unless that went wrong.
fn wanting(profile: &Profile) -> Vec<(LibraryId, Vec<FrameId>)> {
    let mut by_library = profile.libraries.map(|_| Vec::new());
    profile.frames.iter().for_each(|(id, frame)| by_library[frame.library].push(id));
    let is_wanting = |id: LibraryId, frames: &[FrameId]| {
        let library = &profile.libraries[id];
        let is_shown = id != LibraryId::NONE && !is_allocator_library(library.name()) && library.path.contains('/');
        let has_lines = frames.iter().any(|&frame| outermost(profile, frame).file.is_some());
        is_shown && !frames.is_empty() && (!has_lines || library.problem.is_some())
    };
    by_library.iter().filter(|(id, frames)| is_wanting(*id, frames)).map(|(id, frames)| (id, frames.clone())).collect()
}

type Described = Vec<(FrameId, Vec<heft_symbols::Location>)>;

fn describe(profile: &Profile, frames: &[FrameId], files: &NamingFiles, lookup: &Lookup) -> Described {
    let is_named = |frame| outermost(profile, frame).is_named;
    let may_gain = |frame| if files.has_lines() { outermost(profile, frame).file.is_none() } else { !is_named(frame) };
    let frames: Vec<FrameId> = frames.iter().copied().filter(|&frame| may_gain(frame)).collect();
    if files.path().is_none() || frames.is_empty() {
        return Vec::new();
    }
    let read = || {
        let (symbols, mut names) = (files.load(lookup), Names::default());
        let found =
            frames.iter().map(|&frame| (frame, names.locations(symbols.describe(profile.frames[frame].offset))));
        found.filter(|(frame, found)| found.first().is_some_and(|at| at.file.is_some() || !is_named(*frame))).collect()
    };
    std::thread::scope(|scope| start_naming(scope, read)()).unwrap_or_default()
}

/// Only a file with the recorded build id is believed.
pub fn add_names(profile: &mut Profile, lookup: &Lookup) -> Vec<Finding> {
    let (mut findings, mut name_ids) = (Vec::new(), FxHashMap::default());
    for (library, frames) in wanting(profile) {
        let Library { path, build_id, .. } = &profile.libraries[library];
        let files = (!build_id.is_empty()).then(|| NamingFiles::find(Path::new(path), build_id, lookup));
        let described = files.as_ref().map(|files| describe(profile, &frames, files, lookup)).unwrap_or_default();
        for (frame, locations) in &described {
            let first = profile.locations.len() as u32;
            for at in locations {
                let mut name =
                    |text: &str| *name_ids.entry(String::from(text)).or_insert_with(|| profile.names.push(text.into()));
                let (function, file) = (name(&at.function), at.file.as_deref().map(name));
                profile.locations.push(Location { function, file, line: at.line, library, is_named: true });
            }
            profile.frames[*frame].locations = first..profile.locations.len() as u32;
        }
        findings.push(Finding {
            library,
            source: files.as_ref().and_then(NamingFiles::path).map(Into::into),
            improved: described.into_iter().map(|(frame, _)| frame).collect(),
            unnamed: frames.iter().filter(|&&frame| !outermost(profile, frame).is_named).count(),
            mismatches: files.filter(|files| !files.has_lines()).map(|files| files.mismatches).unwrap_or_default(),
        });
    }
    findings
}

/// A sentence for each file that was offered for names, and is of another build.
pub fn refusals(profile: &Profile, findings: &[Finding], lookup: &Lookup) -> Vec<String> {
    let is_recorded = |image: Image| {
        image.build_id().is_some_and(|id| profile.libraries.values().any(|library| library.build_id == id))
    };
    let stranger = lookup.program.as_ref().filter(|program| !Image::open(program).is_some_and(is_recorded));
    let others = findings.iter().flat_map(|finding| {
        let library = profile.libraries[finding.library].name();
        let paths = finding.mismatches.iter().filter(|&path| Some(path) != stranger);
        paths.map(move |path| format!("{} was not used: its build id is not that of {library}", path.display()))
    });
    let stranger =
        stranger.map(|path| format!("{} was not used: nothing in the recording has its build id", path.display()));
    stranger.into_iter().chain(others).collect()
}
