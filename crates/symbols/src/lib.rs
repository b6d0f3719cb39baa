//! Addresses to functions, lines and inline frames. An address outside every symbol gets no name.

mod contents;
#[doc(hidden)]
pub mod data;
mod debug_file;
mod debug_frame;
mod demangle;
mod dwarf;
mod folded;
mod go_table;
mod image;
mod inflate;
#[doc(hidden)]
pub mod jit_name;
#[doc(hidden)]
pub mod jitdump;
mod layout;
mod linkage;
mod lookup;
mod naming_files;
pub mod perf_map;
mod split;
mod supplementary;
mod symbol_table;
mod units;
mod usage;

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

pub use contents::{Contents, Version};
#[doc(hidden)]
pub use debug_frame::{DebugFrame, Readable, UnreadRules};
#[doc(hidden)]
pub use demangle::demangle_imported;
pub use demangle::{demangle, demangle_in_full};
pub use dwarf::Scope;
#[doc(hidden)]
pub use go_table::GoTable;
use heft_model::SourceCaveat;
pub use image::Image;
pub use layout::{Placed, UnwindSections};
#[doc(hidden)]
pub use linkage::weak_allocator_calls;
pub use linkage::{Loading, own_allocator, unhooked_allocator_calls};
pub use lookup::{Artefact, Lookup, Server, hex};
pub use naming_files::NamingFiles;
use rustc_hash::FxHashMap;
#[doc(hidden)]
pub use usage::Usage;

use crate::dwarf::Dwarf;
use crate::folded::Folding;
use crate::symbol_table::SymbolTable;

/// The stack of a thread that names frames. Demangling recurses deeply.
pub const NAMING_STACK_BYTES: usize = 32 << 20;
/// Why a library has no names, if a parser failed on it.
pub const UNREADABLE: &str = "its debug data could not be read";

/// The id of [`Symbols::caveat`].
#[doc(hidden)]
pub const DEBUG_DATA_MISSING: &str = "debug-data-missing";

/// Runs `name` on a thread with a large stack. The returned function waits for it, and gives `None` if it panicked, so a
/// bug in a parser costs only one library's names.
pub fn start_naming<'scope, T: Send + 'scope>(
    scope: &'scope std::thread::Scope<'scope, '_>,
    name: impl FnOnce() -> T + Send + 'scope,
) -> impl FnOnce() -> Option<T> {
    let thread = std::thread::Builder::new().stack_size(NAMING_STACK_BYTES).spawn_scoped(scope, name);
    || thread.ok()?.join().ok()
}

/// One function's part in a frame.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    pub function: Arc<str>,
    pub file: Option<String>,
    /// 0 if unknown.
    pub line: u32,
}

/// What is at an address, with names still mangled.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Code {
    pub symbol: Option<Symbol>,
    /// From the debug data: the function, then those inlined there.
    pub scopes: Vec<Scope>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symbol {
    pub name: String,
    pub range: Range<u64>,
}

/// Demangles each name once.
#[derive(Default)]
pub struct Names(FxHashMap<String, Arc<str>>);

impl Names {
    /// The function, then those inlined into it. Empty if nothing names the code.
    pub fn locations(&mut self, Code { symbol, mut scopes }: Code) -> Vec<Location> {
        // The symbol's name is better: debug data may have an internal alias, and omits the namespace of a local function.
        if let Some(symbol) = symbol {
            scopes.resize_with(scopes.len().max(1), Scope::default);
            scopes[0].name = Some(symbol.name);
        }
        let located = scopes.into_iter().filter_map(|scope| {
            let file = scope.tidy_file();
            let function = self.0.entry(scope.name?).or_insert_with_key(|name| demangle(name).into()).clone();
            Some(Location { function, file, line: scope.line })
        });
        let mut locations: Vec<_> = located.collect();
        locations.truncate(locations.iter().position(is_hefts_wrapper).unwrap_or(usize::MAX).max(1));
        locations
    }
}

/// Whether it is code that `heft.h` or the crate `heft-alloc` inline into a program. It is hidden, as heft's other frames are.
fn is_hefts_wrapper(location: &Location) -> bool {
    &*location.function == "heft_allocated" || location.function.trim_start_matches('<').starts_with("heft_alloc::")
}

/// Everything that is known of one library's code.
pub struct Symbols {
    table: SymbolTable,
    go_table: Option<GoTable>,
    dwarf: Option<Dwarf>,
    folding: Folding,
    /// The library's file, and its debug file.
    files: [Option<Image>; 2],
}

impl Symbols {
    /// `path` is where the library was found.
    pub fn load(image: &Image, path: &Path, lookup: &Lookup) -> Self {
        NamingFiles::of(image, path, lookup).load(lookup)
    }

    /// `address` is as the file numbers it.
    pub fn describe(&self, address: u64) -> Code {
        let scopes = self.dwarf.as_ref().map(|dwarf| dwarf.scopes(address)).unwrap_or_default();
        Code { symbol: self.table.symbol_at(address).or_else(|| self.go_table.as_ref()?.symbol_at(address)), scopes }
    }

    /// As [`Names::locations`] for the `code` at `address`, with a mark on a function that shares its code with others.
    #[doc(hidden)]
    pub fn locations(&self, address: u64, code: Code, names: &mut Names) -> Vec<Location> {
        let start = code.symbol.as_ref().map(|symbol| symbol.range.start);
        let mut locations = names.locations(code);
        if let Some(function) = locations.first_mut() {
            // Without debug data, only the symbol table tells two static functions of one name apart.
            if let Some(start) = start.filter(|_| self.dwarf.is_none()) {
                function.file = self.table.file_of_namesake(start);
            }
            self.folding.mark(address, function, &self.table, self.dwarf.as_ref());
        }
        locations
    }

    /// Takes what has been read of its files out of heft's RSS.
    #[doc(hidden)]
    pub fn drop_pages(&self) {
        for file in self.files.iter().flatten() {
            file.drop_pages();
        }
    }

    /// Frees the parsed debug data that no address has needed lately, and returns whether there was any.
    #[doc(hidden)]
    pub fn drop_idle_units(&mut self, now: Instant) -> bool {
        self.dwarf.as_mut().is_some_and(|dwarf| dwarf.drop_idle_units(now))
    }

    /// Whether [`Self::describe`] opens files, which a privileged caller must then do with the user's rights.
    #[doc(hidden)]
    pub fn opens_files(&self) -> bool {
        self.dwarf.as_ref().is_some_and(Dwarf::is_split)
    }

    /// Says so, if an address that has been described needed a part of the debug data that was not found.
    #[doc(hidden)]
    pub fn caveat(&self, library: &Path) -> Option<SourceCaveat> {
        let missing = self.dwarf.as_ref()?.missing_file()?;
        let problem = format!(
            "{} lacks a part of its debug data, such as {}, which is missing or of another build: that code has no \
             lines, and its inlined functions are charged to their callers",
            library.display(),
            missing.display()
        );
        let remedy = "give --debug-dir DIR, where DIR has its .dwo, .dwp or dwz files";
        Some(SourceCaveat::new("debug-data-missing", problem).with_remedy(remedy))
    }

    /// The lines of `file`, as binutils names it, that a function's code belongs to. Inlined code belongs to its call.
    pub fn own_lines(&self, function: Range<u64>, file: &str) -> Vec<u32> {
        let Some(dwarf) = &self.dwarf else { return Vec::new() };
        let scopes =
            dwarf.line_starts(function).into_iter().filter_map(|address| dwarf.scopes(address).into_iter().next());
        scopes.filter(|scope| scope.file_as_binutils().as_deref() == Some(file)).map(|scope| scope.line).collect()
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use object::{Object, ObjectSymbol};

    use super::*;

    #[test]
    fn an_idle_unit_is_dropped_and_says_the_same_when_it_is_needed_again() {
        let (path, folder) = (Path::new("library.so"), tempfile::tempdir().unwrap());
        std::fs::write(folder.path().join("one.c"), "\nint one(void) { return 1; }").unwrap();
        let mut compiler = std::process::Command::new("cc");
        assert!(
            compiler.args(["-g", "-shared", "one.c", "-o"]).arg(path).current_dir(&folder).status().unwrap().success()
        );
        let image = Image::open(&folder.path().join(path)).unwrap();
        let address = image.elf().unwrap().symbol_by_name("one").unwrap().address();

        let (mut symbols, start) = (Symbols::load(&image, path, &Lookup::default()), Instant::now());
        let (first, later) = (symbols.describe(address), Instant::now() + Duration::from_secs(3600));
        assert_eq!(first.scopes[0].line, 2);
        assert_eq!([start, later, later].map(|now| symbols.drop_idle_units(now)), [false, true, false]);
        assert_eq!(symbols.describe(address), first);
    }
}
