//! Lines and inline frames, from DWARF.

use std::ops::Range;

use addr2line::Context;
use object::{Object, ObjectSection};

use crate::Image;
use crate::units::{Reader, Units};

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
    /// The linker's stubs. No unit describes them, which only a look at every unit would show.
    stubs: Vec<Range<u64>>,
}

pub fn is_in(image: &Image) -> bool {
    let lines = |elf: crate::image::Elf<'_>| elf.section_by_name(".debug_line")?.file_range();
    image.elf().and_then(lines).is_some()
}

impl Dwarf {
    pub fn load(image: &Image, shared: Option<&Image>) -> Option<Self> {
        let elf = image.elf().filter(|_| is_in(image))?;
        let stubs = elf.sections().filter(|section| section.name().is_ok_and(|name| name.starts_with(".plt")));
        let stubs = stubs.map(|section| section.address()..section.address().saturating_add(section.size()));
        Some(Self { units: Units::new(image, shared), stubs: stubs.collect() })
    }

    /// The addresses in a function at which the line changes.
    pub fn line_starts(&self, function: Range<u64>) -> Vec<u64> {
        let Some(unit) = self.units.at(function.start).next() else { return Vec::new() };
        let rows = unit.find_location_range(function.start, function.end).into_iter().flatten();
        rows.map(|(start, ..)| start.max(function.start)).collect()
    }

    /// The outermost first. Damaged data gives nothing, never a part.
    pub fn scopes(&self, address: u64) -> Vec<Scope> {
        if self.stubs.iter().any(|stubs| stubs.contains(&address)) {
            return Vec::new();
        }
        let mut answers = self.units.at(address).map(|unit| scopes_in(unit, address));
        answers.find(|answer| !answer.as_ref().is_ok_and(Vec::is_empty)).and_then(Result::ok).unwrap_or_default()
    }
}

fn scopes_in(context: &Context<Reader>, address: u64) -> gimli::Result<Vec<Scope>> {
    let unit = context.find_dwarf_and_unit(address).skip_all_loads().filter(|unit| unit.header.version() >= 5);
    let directory = unit.and_then(|unit| String::from_utf8(unit.comp_dir.as_ref()?.bytes().to_vec()).ok());
    let directory = directory.filter(|directory| !directory.starts_with('/'));
    let (mut frames, mut scopes) = (context.find_frames(address).skip_all_loads()?, Vec::new());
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
    fn paths_lose_their_detours() {
        assert_eq!(tidy("/usr/bin/../lib/gcc/./12/../../../include//c++/new"), "/usr/include/c++/new");
        assert_eq!(tidy("./elf/../../sysdeps/start.S"), "../sysdeps/start.S");
    }
}
