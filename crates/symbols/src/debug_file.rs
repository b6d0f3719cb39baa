//! Finding debug data that is kept apart from its library. A file is used only if its build id or checksum matches.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use object::Object;

use crate::inflate::inflate_xz;
use crate::lookup::under;
use crate::supplementary::Link;
use crate::{Artefact, Image, Lookup, dwarf, hex};

const SYSTEM_DIRECTORY: &str = "usr/lib/debug";
/// How many of a directory's files are opened to see their build ids. A limit keeps a huge directory from stalling a report.
const MAX_LISTED: usize = 4096;

pub struct Search<'a> {
    lookup: &'a Lookup,
    /// The file that refers to the one sought.
    path: &'a Path,
    /// Files with the right name and another build's contents.
    pub mismatches: Vec<PathBuf>,
}

impl<'a> Search<'a> {
    pub fn new(lookup: &'a Lookup, path: &'a Path) -> Self {
        Self { lookup, path, mismatches: Vec::new() }
    }

    fn roots(&self) -> impl Iterator<Item = &Path> {
        self.lookup.prefixes.iter().map(PathBuf::as_path).chain([Path::new("/")])
    }

    fn directories(&self) -> Vec<PathBuf> {
        let of_systems = self.roots().map(|root| root.join(SYSTEM_DIRECTORY));
        self.lookup.debug_directories.iter().cloned().chain(of_systems).collect()
    }

    fn own_directory(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new("/"))
    }

    fn by_build_id(&self, id: &[u8]) -> Vec<PathBuf> {
        let hex = hex(id);
        let Some((folder, name)) = hex.split_at_checked(2) else { return Vec::new() };
        let layouts = [format!(".build-id/{folder}/{name}.debug"), format!("{hex}/debuginfo")];
        self.directories().iter().flat_map(|directory| layouts.iter().map(|layout| directory.join(layout))).collect()
    }

    fn by_name(&self, name: &OsStr) -> Vec<PathBuf> {
        let own = self.own_directory();
        let mirrored = self.roots().find_map(|root| own.strip_prefix(root).ok()).unwrap_or(own);
        let elsewhere = self.directories().into_iter().flat_map(|directory| [directory.join(mirrored), directory]);
        [own.into(), own.join(".debug")].into_iter().chain(elsewhere).map(|directory| directory.join(name)).collect()
    }

    /// Where a debug file, or a copy that was not stripped, would be by its build id or its name.
    fn named_places(&self, build_id: Option<&[u8]>, link: Option<&OsStr>) -> Vec<PathBuf> {
        let mut places = build_id.map(|id| self.by_build_id(id)).unwrap_or_default();
        let name = self.path.file_name().unwrap_or_default();
        let suffixed = Path::new(name).with_added_extension("debug");
        places.extend(link.into_iter().chain([suffixed.as_ref(), name]).flat_map(|name| self.by_name(name)));
        places.extend(self.lookup.moved(self.path));
        places
    }

    /// Files that may be the one sought, whatever they are called.
    fn other_places(&self) -> impl Iterator<Item = PathBuf> + use<'a> {
        let listings = self.lookup.debug_directories.iter().flat_map(std::fs::read_dir);
        let listed = listings.flat_map(|entries| entries.flatten().take(MAX_LISTED)).map(|entry| entry.path());
        self.lookup.program.iter().cloned().chain(listed)
    }

    /// The best debug file for a library, preferably one with lines, and where it is. The library itself need not be at hand.
    pub fn debug_file(&mut self, library: Option<&Image>, build_id: Option<&[u8]>) -> Option<(Image, PathBuf)> {
        let link = library.and_then(|library| library.elf()?.gnu_debuglink().ok()?);
        let is_match = |image: &Image| match build_id {
            Some(id) => image.build_id() == Some(id),
            None => link.is_some_and(|(_, checksum)| crc32fast::hash(image) == checksum),
        };
        let named = self.named_places(build_id, link.map(|(name, _)| OsStr::from_bytes(name)));
        let unnamed = build_id.map(|_| self.other_places()).into_iter().flatten();
        let mut without_lines = None;
        for (is_named, path) in named.into_iter().map(|path| (true, path)).chain(unnamed.map(|path| (false, path))) {
            // The library may be a copy in memory, made so that its file can be overwritten or unmounted.
            let image = library.filter(|_| path == self.path).cloned().or_else(|| Image::open(&path));
            let Some(image) = image.filter(Image::has_symbols) else { continue };
            match is_match(&image) {
                true if dwarf::is_in(&image) => return Some((image, path)),
                true => without_lines = without_lines.or(Some((image, path))),
                false if is_named && path != self.path && !self.mismatches.contains(&path) => {
                    self.mismatches.push(path)
                }
                false => {}
            }
        }
        build_id.and_then(|id| self.lookup.download(id, Artefact::DebugFile, self.path)).or(without_lines)
    }

    pub fn supplementary_file(&self, link: &Link) -> Option<Image> {
        let named = self.own_directory().join(&link.path);
        let in_system = named.strip_prefix(Path::new("/").join(SYSTEM_DIRECTORY)).ok();
        let moved = self.directories().into_iter().filter_map(|directory| Some(directory.join(in_system?)));
        let by_name = self.by_name(named.file_name().unwrap_or_default());
        let places = [named.clone()].into_iter().chain(moved).chain(self.by_build_id(&link.id)).chain(by_name);
        let download = || Some(self.lookup.download(&link.id, Artefact::DebugFile, &named)?.0);
        places.filter_map(|path| Image::open(&path)).find(|file| link.leads_to(file)).or_else(download)
    }

    /// Where the library's `.dwp` package may be.
    pub fn package_places(&self) -> Vec<PathBuf> {
        let name = Path::new(self.path.file_name().unwrap_or_default()).with_added_extension("dwp");
        let mut places = self.by_name(name.as_os_str());
        places.extend(self.lookup.moved(&self.path.with_added_extension("dwp")));
        places.extend(self.lookup.program.iter().map(|program| program.with_added_extension("dwp")));
        places
    }

    /// Where a `.dwo` file may be that the compiler wrote to `recorded`. The build tree may have moved with the library in it.
    pub fn split_unit_places(&self, recorded: &Path) -> Vec<PathBuf> {
        let above = self.own_directory().ancestors().map(PathBuf::from);
        let roots = Vec::from_iter(above.chain(self.directories()).chain(self.lookup.prefixes.iter().cloned()));
        [recorded.into()].into_iter().chain(under(&roots, recorded)).collect()
    }
}

/// MiniDebugInfo: the symbols that Fedora and Android keep, compressed, in a stripped file.
pub fn embedded_symbols(library: &Image) -> Option<Image> {
    inflate_xz(&library.section(".gnu_debugdata")?)
}
