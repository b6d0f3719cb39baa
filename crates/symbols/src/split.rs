//! Split DWARF. The library keeps a skeleton of each unit, with its lines, and its functions lie in a `.dwo` file, or with
//! all other units in a `.dwp` package. A unit is used only if it has the skeleton's id, which changes with every build.

use std::cell::OnceCell;
use std::convert::Infallible;
use std::ffi::OsStr;
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use addr2line::{LookupContinuation, LookupResult, SplitDwarfLoad};
use gimli::{DwarfPackage, NativeEndian, SectionId};

use crate::debug_file::Search;
use crate::units::{Reader, headers};
use crate::{Image, Lookup};

/// The others describe variables, types and macros.
const NEEDED: [SectionId; 4] =
    [SectionId::DebugAbbrev, SectionId::DebugRngLists, SectionId::DebugStr, SectionId::DebugStrOffsets];

/// A `.dwo` file is read into memory. That of a single source file is far smaller than this.
const MAX_DWO_BYTES: u64 = 1 << 30;

pub struct SplitFiles {
    lookup: Lookup,
    /// Those of the library and of its debug file, beside which the files may be.
    paths: Vec<PathBuf>,
    packages: OnceCell<Vec<DwarfPackage<Reader>>>,
}

fn reader(bytes: Option<Image>) -> Reader {
    Reader::new(bytes.unwrap_or_default(), NativeEndian)
}

/// The path that the compiler gave a `.dwo` file.
pub fn recorded_path(directory: Option<&Reader>, name: Option<&Reader>) -> PathBuf {
    [directory, name].into_iter().flatten().map(|part| OsStr::from_bytes(part.bytes())).collect()
}

impl SplitFiles {
    pub fn new(lookup: &Lookup, paths: Vec<PathBuf>) -> Self {
        Self { lookup: lookup.clone(), paths, packages: OnceCell::new() }
    }

    /// Gives a query of addr2line's the split units that it asks for.
    pub fn complete<L: LookupContinuation<Buf = Reader>>(&self, mut query: LookupResult<L>) -> L::Output {
        loop {
            match query {
                LookupResult::Output(output) => return output,
                LookupResult::Load { load, continuation } => {
                    query = continuation.resume(self.unit(&load).map(Arc::new))
                }
            }
        }
    }

    fn searches(&self) -> impl Iterator<Item = Search<'_>> {
        self.paths.iter().map(|path| Search::new(&self.lookup, path))
    }

    fn unit(&self, wanted: &SplitDwarfLoad<Reader>) -> Option<gimli::Dwarf<Reader>> {
        let packages = self.packages.get_or_init(|| {
            let mut places: Vec<_> = self.searches().flat_map(|search| search.package_places()).collect();
            places.sort();
            places.dedup();
            places.iter().filter_map(|place| open_package(place)).collect()
        });
        packages.iter().find_map(|package| package.find_cu(wanted.dwo_id, &wanted.parent).ok()?).or_else(|| {
            let recorded = recorded_path(wanted.comp_dir.as_ref(), wanted.path.as_ref());
            let mut places = self.searches().flat_map(|search| search.split_unit_places(&recorded));
            places.find_map(|place| unit_in_file(&place, wanted))
        })
    }
}

fn needed_section(image: &Image, id: SectionId) -> Option<Image> {
    image.section(id.dwo_name().filter(|_| NEEDED.contains(&id))?)
}

fn open_package(path: &Path) -> Option<DwarfPackage<Reader>> {
    let image = Image::open(path)?;
    // The index has a slice of every section for each unit, so none may be left out.
    let load = |id: SectionId| Ok::<_, gimli::Error>(reader(id.dwo_name().and_then(|name| image.section(name))));
    DwarfPackage::load(load, reader(None)).ok()
}

fn unit_in_file(path: &Path, wanted: &SplitDwarfLoad<Reader>) -> Option<gimli::Dwarf<Reader>> {
    // A rebuild may cut the file while heft runs, and reading a mapping of it would then be fatal.
    let file = path.is_file().then(|| File::open(path).ok())??;
    let image = file.metadata().is_ok_and(|file| file.len() <= MAX_DWO_BYTES).then(|| Image::copy(&file).ok())??;
    let Ok(mut dwarf) = gimli::Dwarf::load(|id| Ok::<_, Infallible>(reader(needed_section(&image, id))));
    dwarf.make_dwo(&wanted.parent);
    // addr2line takes the first unit, but with -fdebug-types-section those of types come first, or in sections of their own.
    for section in image.sections(".debug_info.dwo") {
        dwarf.debug_info = reader(Some(section.clone())).into();
        let is_wanted = |header: &gimli::UnitHeader<Reader>| {
            dwarf.unit(header.clone()).is_ok_and(|unit| unit.dwo_id == Some(wanted.dwo_id))
        };
        if let Some((offset, _)) = headers(&dwarf).find(|(_, header)| is_wanted(header)) {
            dwarf.debug_info = reader(section.slice(offset as u64..section.len() as u64)).into();
            return Some(dwarf);
        }
    }
    None
}
