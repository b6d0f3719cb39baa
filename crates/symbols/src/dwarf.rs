//! Lines and inline frames, from DWARF.

use std::cell::OnceCell;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Instant;

use addr2line::{Context, FrameIter, LookupContinuation, LookupResult};
use gimli::{DwarfFileType, UnitRef};
use object::{Object, ObjectSection};

use crate::debug_file::Search;
use crate::split::{SplitFiles, recorded_path};
use crate::supplementary::Link;
use crate::units::{Reader, Units};
use crate::{Image, Lookup};

/// One function's part in a frame, with its name still mangled.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Scope {
    pub name: Option<String>,
    pub file: Option<String>,
    pub line: u32,
    /// The relative directory of compilation that binutils puts before the file a second time, in DWARF 5.
    pub repeated_directory: Option<String>,
}

impl Scope {
    pub(crate) fn tidy_file(&self) -> Option<String> {
        self.file.as_deref().map(tidy)
    }

    /// The file as `addr2line` prints it.
    pub fn file_as_binutils(&self) -> Option<String> {
        let file = self.file.as_deref()?;
        Some(self.repeated_directory.as_ref().map_or_else(|| file.into(), |directory| format!("{directory}/{file}")))
    }
}

pub struct Dwarf {
    units: Units,
    /// `None` unless some of the units are split.
    split: Option<SplitFiles>,
    /// The linker's stubs. No unit describes them, and searching every unit to learn that would be slow.
    stubs: Vec<Range<u64>>,
    /// The supplementary file, if it was not found.
    lacked_supplement: Option<PathBuf>,
    /// The first file that an address needed and that was not found.
    missing: OnceCell<PathBuf>,
}

pub fn is_in(image: &Image) -> bool {
    image.has_section(".debug_line")
}

impl Dwarf {
    /// `image` is at `path`. That is the path of the library too, or else of its debug file.
    pub fn load(image: &Image, path: &Path, library: &Path, lookup: &Lookup) -> Option<Self> {
        let elf = image.elf().filter(|_| is_in(image))?;
        let stubs = elf.sections().filter(|section| section.name().is_ok_and(|name| name.starts_with(".plt")));
        let stubs = stubs.map(|section| section.address()..section.address().saturating_add(section.size()));
        let link = Link::of(image);
        let supplement = link.as_ref().and_then(|link| Search::new(lookup, path).supplementary_file(link));
        let units = Units::new(image, supplement.as_ref());
        let mut paths = vec![library.into(), path.into()];
        paths.dedup();
        Some(Self {
            split: units.has_skeletons().then(|| SplitFiles::new(lookup, paths)),
            units,
            stubs: stubs.collect(),
            lacked_supplement: link.filter(|_| supplement.is_none()).map(|link| link.path),
            missing: OnceCell::new(),
        })
    }

    pub fn is_split(&self) -> bool {
        self.split.is_some()
    }

    pub fn missing_file(&self) -> Option<&PathBuf> {
        self.missing.get()
    }

    /// Whether [`Self::defines`] covers the code at an address.
    pub fn lists_functions_at(&self, address: u64) -> bool {
        !self.is_split() && self.lacked_supplement.is_none() && self.units.find_map(address, |_| Some(())).is_some()
    }

    pub fn defines(&self, function: &str, address: Option<u64>) -> bool {
        self.units.defines(function, address)
    }

    /// The addresses in a function at which the line changes.
    pub fn line_starts(&self, function: Range<u64>) -> Vec<u64> {
        let starts = self.units.find_map(function.start, |unit| {
            let rows = unit.find_location_range(function.start, function.end).into_iter().flatten();
            Some(rows.map(|(start, ..)| start.max(function.start)).collect())
        });
        starts.unwrap_or_default()
    }

    pub fn drop_idle_units(&mut self, now: Instant) -> bool {
        self.units.drop_idle(now)
    }

    /// The outermost first. If any part is damaged or missing there are none, since a line might go to the wrong function.
    pub fn scopes(&self, address: u64) -> Vec<Scope> {
        if self.stubs.iter().any(|stubs| stubs.contains(&address)) {
            return Vec::new();
        }
        let answer = self.units.find_map(address, |context| {
            Some(self.scopes_in(context, address)).filter(|answer| !answer.as_ref().is_ok_and(Vec::is_empty))
        });
        let scopes = answer.and_then(Result::ok).unwrap_or_default();
        match &self.lacked_supplement {
            Some(path) if scopes.is_empty() || scopes[1..].iter().any(|scope| scope.name.is_none()) => {
                self.missing.get_or_init(|| path.clone());
                Vec::new()
            }
            _ => scopes,
        }
    }

    fn complete<L: LookupContinuation<Buf = Reader>>(&self, query: LookupResult<L>) -> L::Output {
        match &self.split {
            Some(files) => files.complete(query),
            None => query.skip_all_loads(),
        }
    }

    fn scopes_in(&self, context: &Context<Reader>, address: u64) -> gimli::Result<Vec<Scope>> {
        let unit = self.complete(context.find_dwarf_and_unit(address));
        if let Some(path) = unit.map(lacked_split_file).transpose()?.flatten() {
            self.missing.get_or_init(|| path);
            return Ok(Vec::new());
        }
        let unit = unit.filter(|unit| unit.header.version() >= 5);
        let directory = unit.and_then(|unit| String::from_utf8(unit.comp_dir.as_ref()?.bytes().to_vec()).ok());
        let frames = self.complete(context.find_frames(address))?;
        read_scopes(frames, directory.filter(|directory| !directory.starts_with('/')))
    }
}

/// The `.dwo` file of a unit that is still a bare skeleton. With `-fsplit-dwarf-inlining`, which is Rust's default, a
/// skeleton lists the inlined functions itself.
fn lacked_split_file(unit: UnitRef<'_, Reader>) -> gimli::Result<Option<PathBuf>> {
    if unit.dwo_id.is_none() || unit.dwarf.file_type == DwarfFileType::Dwo {
        return Ok(None);
    }
    let lists_functions = unit.entries_raw(None)?.read_abbreviation()?.is_some_and(|root| root.has_children());
    let name = unit.dwo_name()?.map(|name| unit.attr_string(name)).transpose()?;
    Ok((!lists_functions).then(|| recorded_path(unit.comp_dir.as_ref(), name.as_ref())))
}

/// `directory` is that of the compilation, if binutils would repeat it.
fn read_scopes(mut frames: FrameIter<'_, Reader>, directory: Option<String>) -> gimli::Result<Vec<Scope>> {
    let mut scopes = Vec::new();
    while let Some(frame) = frames.next()? {
        let location = frame.location.as_ref();
        let file = location.and_then(|location| location.file);
        let is_in = |directory: &&String| {
            file.and_then(|file| file.rsplit_once('/')).is_some_and(|(of_file, _)| of_file == *directory)
        };
        scopes.push(Scope {
            name: frame.function.map(|function| String::from_utf8_lossy(function.name.bytes()).into_owned()),
            file: file.map(Into::into),
            line: location.and_then(|location| location.line).unwrap_or(0),
            repeated_directory: directory.as_ref().filter(is_in).cloned(),
        });
    }
    scopes.reverse();
    Ok(scopes)
}

/// Takes `.` and `..` out of a path that may not exist here.
fn tidy(path: &str) -> String {
    let mut parts: Vec<&str> = Vec::new();
    for (index, part) in path.split('/').enumerate() {
        match part {
            "" if index > 0 => {}
            "." => {}
            ".." if parts.last().is_some_and(|last| !matches!(*last, "" | "..")) => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

#[cfg(test)]
mod tests {
    use super::tidy;

    #[test]
    fn dots_are_taken_out_of_paths() {
        assert_eq!(tidy("/usr/bin/../lib/gcc/./12/../../../include//c++/new"), "/usr/include/c++/new");
        assert_eq!(tidy("./elf/../../sysdeps/start.S"), "../sysdeps/start.S");
    }
}
