//! Names for a recording's frames, from files that were not at hand while it was made.

use std::path::{Path, PathBuf};

use heft_model::{FrameId, LibraryId, Location, LocationId, Profile, SourceCaveat, is_allocator_library};
use heft_symbols::{DEBUG_DATA_MISSING, Image, Lookup, Names, NamingFiles, start_naming};
use rustc_hash::FxHashMap;

use crate::caveats;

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

/// The library for which the recorder lacked a part of the debug data, if that is what the caveat says.
fn lacking_library(caveat: &SourceCaveat) -> Option<LibraryId> {
    let (_, id) = caveat.figures.iter().find(|(name, _)| caveat.id == DEBUG_DATA_MISSING && name == "library")?;
    Some(LibraryId(*id as u32))
}

/// The libraries that may gain names or lines, and their frames. One with any line has had its debug data read already,
/// unless that failed or a part was missing.
fn candidates(profile: &Profile) -> Vec<(LibraryId, Vec<FrameId>)> {
    let mut by_library = profile.libraries.map(|_| Vec::new());
    for (id, frame) in profile.frames.iter() {
        by_library[frame.library].push(id);
    }
    let lacking = Vec::from_iter(profile.source_caveats().filter_map(|caveat| lacking_library(&caveat)));
    let is_candidate = |id: LibraryId, frames: &[FrameId]| {
        let library = &profile.libraries[id];
        let is_shown = id != LibraryId::NONE && !is_allocator_library(library.name()) && library.path.contains('/');
        let has_lines = frames.iter().any(|&frame| outermost(profile, frame).file.is_some());
        is_shown && !frames.is_empty() && (!has_lines || library.problem.is_some() || lacking.contains(&id))
    };
    let found = by_library.iter().filter(|(id, frames)| is_candidate(*id, frames));
    found.map(|(id, frames)| (id, frames.clone())).collect()
}

type Described = Vec<(FrameId, Vec<heft_symbols::Location>)>;

/// Also returns a caveat if a part of the debug data is missing. `None` if there was nothing that could be read.
fn describe(
    profile: &Profile,
    frames: &[FrameId],
    files: &NamingFiles,
    lookup: &Lookup,
) -> Option<(Described, Option<SourceCaveat>)> {
    let is_named = |frame| outermost(profile, frame).is_named;
    let may_gain = |frame| if files.has_lines() { outermost(profile, frame).file.is_none() } else { !is_named(frame) };
    let frames: Vec<FrameId> = frames.iter().copied().filter(|&frame| may_gain(frame)).collect();
    files.path()?;
    let Some(&first) = frames.first() else { return Some((Vec::new(), None)) };
    let read = || {
        let (symbols, mut names) = (files.load(lookup), Names::default());
        let mut locations = |offset| symbols.locations(offset, symbols.describe(offset), &mut names);
        let found = frames.iter().map(|&frame| (frame, locations(profile.frames[frame].offset)));
        let gained =
            found.filter(|(frame, found)| found.first().is_some_and(|at| at.file.is_some() || !is_named(*frame)));
        (gained.collect(), symbols.caveat(profile.libraries[profile.frames[first].library].path.as_ref()))
    };
    std::thread::scope(|scope| start_naming(scope, read)())
}

/// Only a file with the recorded build id is used.
pub fn add_names(profile: &mut Profile, lookup: &Lookup) -> Vec<Finding> {
    let (mut findings, mut name_ids) = (Vec::new(), FxHashMap::default());
    for (library, frames) in candidates(profile) {
        let (path, build_id) = (profile.real_path(library), &profile.libraries[library].build_id);
        let files = (!build_id.is_empty()).then(|| NamingFiles::find(Path::new(path), build_id, lookup));
        let read = files.as_ref().and_then(|files| describe(profile, &frames, files, lookup));
        if read.is_some() && files.as_ref().is_some_and(NamingFiles::has_lines) {
            // What is missing now replaces what was missing then.
            profile.remove_caveats(|caveat| lacking_library(caveat) == Some(library));
        }
        let (described, caveat) = read.unwrap_or_default();
        if let Some(caveat) = caveat {
            profile.add_caveat(caveat.with_figure("library", library.0.into()));
        }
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
    refused_files(profile, findings, lookup).into_iter().map(|caveat| caveat.text).collect()
}

pub(crate) fn refused_files(profile: &Profile, findings: &[Finding], lookup: &Lookup) -> Vec<SourceCaveat> {
    let is_recorded = |image: Image| {
        image.build_id().is_some_and(|id| profile.libraries.values().any(|library| library.build_id == id))
    };
    let unrelated = lookup.program.as_ref().filter(|program| !Image::open(program).is_some_and(is_recorded));
    let others = findings.iter().flat_map(|finding| {
        let library = profile.libraries[finding.library].name();
        let paths = finding.mismatches.iter().filter(|&path| Some(path) != unrelated);
        paths.map(move |path| caveats::other_build(path, Some(library)))
    });
    unrelated.map(|path| caveats::other_build(path, None)).into_iter().chain(others).collect()
}
