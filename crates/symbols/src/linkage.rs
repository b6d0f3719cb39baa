//! What a program's file says of how it is loaded and how it allocates.

use memchr::memmem;
use object::elf::{DT_NEEDED, PT_INTERP};
use object::read::elf::{Dyn, ProgramHeader};
use object::{NativeEndian, Object, ObjectSection, ObjectSymbol};

use crate::Image;
use crate::image::Elf;
use crate::layout::OWN_ARCHITECTURE;

/// How the kernel and the loader start a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Loading {
    /// By glibc's loader, with these libraries.
    Glibc {
        needed: Vec<String>,
    },
    /// By this other loader.
    OtherLoader(String),
    Static,
    OtherMachine,
    /// By this interpreter.
    Script(String),
    Unknown,
}

impl Loading {
    pub fn of(image: &Image) -> Self {
        if let Some(line) = image.strip_prefix(b"#!") {
            let interpreter = line.trim_ascii_start().split(u8::is_ascii_whitespace).next().unwrap_or_default();
            return Self::Script(String::from_utf8_lossy(interpreter).into_owned());
        }
        let elf = match image.elf() {
            Some(elf) if elf.architecture() == OWN_ARCHITECTURE => elf,
            Some(_) => return Self::OtherMachine,
            None if image.starts_with(b"\x7fELF\x01") => return Self::OtherMachine,
            None => return Self::Unknown,
        };
        let segment = elf.elf_program_headers().iter().find(|segment| segment.p_type(NativeEndian) == PT_INTERP);
        match segment.and_then(|segment| segment.interpreter(NativeEndian, elf.data()).ok()?) {
            Some(loader) if memmem::find(loader, b"ld-musl").is_some() => {
                Self::OtherLoader(String::from_utf8_lossy(loader).into_owned())
            }
            Some(_) => Self::Glibc { needed: needed_libraries(&elf).unwrap_or_default() },
            // The loader can itself be run as a program.
            None if elf.dynamic_symbols().any(|symbol| symbol.name() == Ok("_rtld_global")) => {
                Self::Glibc { needed: Vec::new() }
            }
            None => Self::Static,
        }
    }
}

fn needed_libraries(elf: &Elf<'_>) -> Option<Vec<String>> {
    let (entries, strings) = elf.elf_section_table().dynamic(NativeEndian, elf.data()).ok()??;
    let strings = elf.elf_section_table().strings(NativeEndian, elf.data(), strings).ok()?;
    let needed = entries.iter().filter(|entry| entry.tag32(NativeEndian) == Some(DT_NEEDED));
    let names = needed.filter_map(|entry| entry.string(NativeEndian, strings).ok());
    Some(names.map(|name| String::from_utf8_lossy(name).into_owned()).collect())
}

/// The allocator that is linked into an executable, and so takes requests that never reach a shared `malloc`.
pub fn own_allocator(executable: &Image) -> Option<&'static str> {
    /// A message of each allocator's, which survives stripping. The name is filled in at run time, or else heft's own
    /// binary would hold the text, and be taken for that allocator.
    const MESSAGES: [(&str, &str); 3] =
        [("jemalloc", "<NAME>: Error"), ("mimalloc", "NAME: error"), ("tcmalloc", "NAME: large alloc")];
    let elf = executable.elf()?;
    if elf.section_by_name(".go.buildinfo").is_some() {
        return Some("the Go runtime's allocator");
    }
    // clang links these into the executable, and exports them for the libraries that it loads.
    let sanitizer = elf.dynamic_symbols().filter(ObjectSymbol::is_definition).find_map(|symbol| match symbol.name() {
        Ok("__asan_init") => Some("AddressSanitizer's allocator"),
        Ok("__tsan_init") => Some("ThreadSanitizer's allocator"),
        Ok("__msan_init") => Some("MemorySanitizer's allocator"),
        _ => None,
    });
    if sanitizer.is_some() {
        return sanitizer;
    }
    let text = elf.section_by_name(".rodata").and_then(|section| section.data().ok()).unwrap_or_default();
    let messages = MESSAGES.map(|(name, message)| (name, message.replace("NAME", name)));
    let longest = messages.iter().map(|(_, message)| message.len()).max()?;
    let first_in = |(_, text)| messages.iter().position(|(_, it)| memmem::find(text, it.as_bytes()).is_some());
    let by_message = executable.windows(text, longest).filter_map(first_in).min().map(|index| messages[index].0);
    let defined = elf.dynamic_symbols().chain(elf.symbols()).filter(ObjectSymbol::is_definition);
    by_message.or_else(|| {
        defined.filter_map(|symbol| symbol.name_bytes().ok()).find_map(|name| match name {
            b"_rjem_malloc" | b"je_malloc" => Some("jemalloc"),
            b"mi_malloc" => Some("mimalloc"),
            b"tc_malloc" => Some("tcmalloc"),
            b"malloc" => Some("a malloc of its own"),
            _ => None,
        })
    })
}

/// The allocators' own functions that heft does not hook.
const UNHOOKED: [&str; 10] = [
    "mallocx",
    "rallocx",
    "dallocx",
    "sdallocx",
    "mi_malloc",
    "mi_zalloc",
    "mi_malloc_aligned",
    "mi_free",
    "tc_malloc",
    "tc_free",
];

/// The allocators' own functions, such as `mallocx`, that a file imports and heft does not hook.
pub fn unhooked_allocator_calls(image: &Image) -> Vec<&'static str> {
    unhooked(image, |is_undefined, is_weak| is_undefined && !is_weak)
}

/// Those that it imports weakly, and so calls only if one of the process's `libraries` has them.
pub fn weak_allocator_calls(image: &Image, libraries: impl FnOnce() -> Vec<Image>) -> Vec<&'static str> {
    let mut calls = unhooked(image, |is_undefined, is_weak| is_undefined && is_weak);
    let libraries = if calls.is_empty() { Vec::new() } else { libraries() };
    let defined = Vec::from_iter(libraries.iter().flat_map(|it| unhooked(it, |is_undefined, _| !is_undefined)));
    calls.retain(|call| defined.contains(call));
    calls
}

fn unhooked(image: &Image, is_wanted: impl Fn(bool, bool) -> bool) -> Vec<&'static str> {
    let Some(elf) = image.elf() else { return Vec::new() };
    let symbols = elf.dynamic_symbols().filter(|symbol| is_wanted(symbol.is_undefined(), symbol.is_weak()));
    symbols.filter_map(|symbol| UNHOOKED.into_iter().find(|&name| symbol.name_bytes() == Ok(name.as_bytes()))).collect()
}
