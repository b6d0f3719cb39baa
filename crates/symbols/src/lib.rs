//! Addresses to functions, lines and inline frames. An address outside every symbol gets no name.

mod debug_file;
mod demangle;
mod dwarf;
mod image;
mod linkage;
mod symbol_table;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use demangle::demangle;
pub use image::Image;
pub use linkage::{Loading, own_allocator, unhooked_allocator_calls};
use rustc_hash::FxHashMap;

use crate::dwarf::Dwarf;
use crate::symbol_table::SymbolTable;

/// One function's part in a frame.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    pub function: Arc<str>,
    pub file: Option<String>,
    /// 0 if unknown.
    pub line: u32,
}

/// Everything that is known of one library's code.
pub struct Symbols {
    table: SymbolTable,
    dwarf: Option<Dwarf>,
    demangled: FxHashMap<Box<[u8]>, Arc<str>>,
}

impl Symbols {
    /// `path` is where the library was found. Separate debug files are sought beside it, in `debug_directories` and in
    /// the system's own.
    pub fn load(image: &Image, path: &Path, debug_directories: &[PathBuf]) -> Self {
        let search = debug_file::Search { path, directories: debug_directories };
        let separate = if dwarf::is_in(image) { None } else { search.debug_file(image) };
        let (debug_image, debug_path) = separate.as_ref().map_or((image, path), |(image, path)| (image, path));
        let embedded = if separate.is_some() { None } else { debug_file::embedded_symbols(image) };
        let table = SymbolTable::new([Some(image), separate.as_ref().map(|(image, _)| image), embedded.as_ref()]);
        let shared = debug_file::Search { path: debug_path, ..search }.shared_file(debug_image);
        Self { table, dwarf: Dwarf::load(debug_image, shared.as_ref()), demangled: FxHashMap::default() }
    }

    /// The function at `address`, as the file numbers it, then those inlined there. Empty if nothing covers it.
    pub fn lookup(&mut self, address: u64) -> Vec<Location> {
        let mut scopes = self.dwarf.as_ref().map(|dwarf| dwarf.scopes(address)).unwrap_or_default();
        // The symbol has the public name, and the namespace that debug data omits for a local function.
        if let Some(symbol) = self.table.name_at(address) {
            if scopes.is_empty() {
                scopes.push(dwarf::Scope::default());
            }
            scopes[0].name = Some(symbol.to_vec());
        }
        let mut readable = |name: Vec<u8>| {
            let entry = self.demangled.entry(name.into());
            entry.or_insert_with_key(|name| demangle(&String::from_utf8_lossy(name)).into()).clone()
        };
        let named = scopes.into_iter().filter_map(|scope| Some((scope.name?, scope.file, scope.line)));
        named.map(|(name, file, line)| Location { function: readable(name), file, line }).collect()
    }
}
