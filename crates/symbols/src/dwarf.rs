//! Lines and inline frames, from DWARF.

use gimli::{EndianReader, NativeEndian, SectionId};
use object::{Object, ObjectSection};

use crate::Image;

type Reader = EndianReader<NativeEndian, Image>;

/// One function's part in a frame, with its name still mangled.
#[derive(Default)]
pub struct Scope {
    pub name: Option<Vec<u8>>,
    pub file: Option<String>,
    pub line: u32,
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

    /// The outermost first. Damaged data gives nothing, never a part.
    pub fn scopes(&self, address: u64) -> Vec<Scope> {
        let read = || -> Result<Vec<Scope>, gimli::Error> {
            let (mut frames, mut scopes) = (self.0.find_frames(address).skip_all_loads()?, Vec::new());
            while let Some(frame) = frames.next()? {
                let location = frame.location.as_ref();
                scopes.push(Scope {
                    name: frame.function.map(|function| function.name.bytes().to_vec()),
                    file: location.and_then(|location| location.file).map(tidy),
                    line: location.and_then(|location| location.line).unwrap_or(0),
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
