//! Lines and inline frames, from DWARF.

use gimli::{EndianReader, NativeEndian, SectionId};
use object::{Object, ObjectSection};

use crate::Image;

type Reader = EndianReader<NativeEndian, Image>;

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

pub struct Dwarf(addr2line::Context<Reader>);

pub fn is_in(image: &Image) -> bool {
    let lines = |elf: crate::image::Elf<'_>| elf.section_by_name(".debug_line")?.file_range();
    image.elf().and_then(lines).is_some()
}

fn sections(image: &Image) -> gimli::Dwarf<Reader> {
    let Ok(sections) = gimli::Dwarf::load(|id| {
        // These describe variables and macros, and are large.
        let is_needed = !matches!(
            id,
            SectionId::DebugLoc
                | SectionId::DebugLocLists
                | SectionId::DebugMacro
                | SectionId::DebugMacinfo
                | SectionId::DebugTypes
        );
        let bytes = is_needed.then(|| image.section(id.name())).flatten().unwrap_or_else(|| Vec::new().into());
        Ok::<_, std::convert::Infallible>(Reader::new(bytes, NativeEndian))
    });
    sections
}

impl Dwarf {
    pub fn load(image: &Image, shared: Option<&Image>) -> Option<Self> {
        let mut dwarf = is_in(image).then(|| sections(image))?;
        if let Some(shared) = shared {
            dwarf.set_sup(sections(shared));
        }
        addr2line::Context::from_dwarf(dwarf).ok().map(Self)
    }

    /// The addresses in a range at which the line changes.
    pub fn line_starts(&self, range: std::ops::Range<u64>) -> Vec<u64> {
        self.0
            .find_location_range(range.start, range.end)
            .into_iter()
            .flatten()
            .map(|(start, ..)| start.max(range.start))
            .collect()
    }

    /// The outermost first. Damaged data gives nothing, never a part.
    pub fn scopes(&self, address: u64) -> Vec<Scope> {
        let unit = self.0.find_dwarf_and_unit(address).skip_all_loads().filter(|unit| unit.header.version() >= 5);
        let directory = unit.and_then(|unit| String::from_utf8(unit.comp_dir.as_ref()?.bytes().to_vec()).ok());
        let directory = directory.filter(|directory| !directory.starts_with('/'));
        let read = || -> Result<Vec<Scope>, gimli::Error> {
            let (mut frames, mut scopes) = (self.0.find_frames(address).skip_all_loads()?, Vec::new());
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
        };
        read().unwrap_or_default()
    }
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
