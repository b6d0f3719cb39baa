//! What a library's data is: its variables and vtables by address, and their types.

mod index;
mod types;

use std::ops::Range;
use std::path::Path;

use object::{Object, ObjectSymbol, SymbolKind};

pub use self::types::{Member, Record, Type, TypeId, TypeKind, Types};
use crate::{Image, Lookup, NamingFiles, demangle};

const VTABLE_PREFIX: &str = "_ZTV";

/// Symbols in order of address, with their names still mangled.
#[derive(Default)]
struct SymbolList(Vec<(Range<u64>, Box<str>)>);

impl SymbolList {
    fn new(images: &[Image], kind: SymbolKind) -> Self {
        let mut symbols = Vec::new();
        for elf in images.iter().filter_map(Image::elf) {
            let all = elf.symbols().chain(elf.dynamic_symbols());
            for symbol in all.filter(|symbol| symbol.kind() == kind && !symbol.is_undefined() && symbol.size() > 0) {
                let name = symbol.name().unwrap_or_default().split('@').next().unwrap_or_default();
                symbols.push((symbol.address()..symbol.address().saturating_add(symbol.size()), Box::from(name)));
            }
        }
        // Of several names for one variable, the shortest is as a rule the public one.
        symbols.sort_unstable_by(|a: &(Range<u64>, Box<str>), b| {
            (a.0.start, a.1.len(), &a.1).cmp(&(b.0.start, b.1.len(), &b.1))
        });
        symbols.dedup_by_key(|symbol| symbol.0.start);
        Self(symbols)
    }

    fn at(&self, address: u64) -> Option<(u64, &str)> {
        let (range, name) = self.0[..self.0.partition_point(|(range, _)| range.start <= address)].last()?;
        (range.contains(&address) && !name.is_empty()).then_some((range.start, name))
    }
}

/// Addresses are as the file numbers them, and those of thread-local variables count from the start of their segment.
#[derive(Default)]
pub struct DataSymbols {
    objects: SymbolList,
    thread_locals: SymbolList,
    /// The file that has the debug data, if there is any.
    debug_data: Option<Image>,
}

impl DataSymbols {
    pub fn load(image: &Image, path: &Path, lookup: &Lookup) -> Self {
        let images =
            Vec::from_iter([image.clone()].into_iter().chain(NamingFiles::of(image, path, lookup).other_symbols()));
        Self {
            objects: SymbolList::new(&images, SymbolKind::Data),
            thread_locals: SymbolList::new(&images, SymbolKind::Tls),
            debug_data: images.into_iter().find(|image| image.has_section(".debug_info")),
        }
    }

    /// The start of the variable at an address, and its mangled name.
    pub fn variable(&self, address: u64, is_thread_local: bool) -> Option<(u64, &str)> {
        if is_thread_local { self.thread_locals.at(address) } else { self.objects.at(address) }
    }

    /// The class whose vtable holds an address.
    pub fn class_of_vtable(&self, address: u64) -> Option<String> {
        let name = demangle(self.objects.at(address).filter(|(_, name)| name.starts_with(VTABLE_PREFIX))?.1);
        let braced = || name.strip_prefix("{vtable(")?.strip_suffix(")}");
        name.strip_prefix("vtable for ").or_else(braced).map(Into::into)
    }

    /// This reads all of the debug data once.
    pub fn types(&self) -> Option<Types> {
        self.debug_data.as_ref().map(Types::new)
    }
}
