//! Functions that share one copy of their code, because the linker or the compiler found them identical.
//!
//! They are symbols with one address, and so are the aliases of a single function, which need no mark.

use std::cell::RefCell;
use std::sync::Arc;

use heft_model::is_allocator_entry;
use memchr::memmem;
use object::elf::{STB_LOCAL, STB_WEAK};
use rustc_hash::FxHashMap;

use crate::demangle::{demangle, is_mangled};
use crate::dwarf::Dwarf;
use crate::symbol_table::SymbolTable;
use crate::{Image, Location};

/// Allocators give one function several of these names.
const ALLOCATOR_ENTRIES: [&str; 3] = ["operator new", "operator delete", "__rustc::"];

pub struct Folding {
    linker_can_fold: bool,
    /// By the start of their code, sorted.
    groups: RefCell<FxHashMap<u64, Arc<[String]>>>,
}

impl Folding {
    pub fn of<'a>(images: impl IntoIterator<Item = Option<&'a Image>>) -> Self {
        let linker_can_fold = images.into_iter().flatten().any(is_from_folding_linker);
        Self { linker_can_fold, groups: RefCell::default() }
    }

    /// `function` is the outermost location at `address`.
    pub fn mark(&self, address: u64, function: &mut Location, table: &SymbolTable, dwarf: Option<&Dwarf>) {
        let Some(start) = table.shared_start(address) else { return };
        let group = self.groups.borrow_mut().entry(start).or_insert_with(|| self.group(start, table, dwarf)).clone();
        let mut others = group.iter().filter(|name| **name != *function.function);
        let Some(other) = others.next().filter(|_| group.len() > 1) else { return };
        function.function = match others.count() {
            0 => format!("{} [folded with {other}]", function.function),
            more => format!("{} [folded with {other} and {more} more]", function.function),
        }
        .into();
    }

    /// The different functions that start here.
    fn group(&self, start: u64, table: &SymbolTable, dwarf: Option<&Dwarf>) -> Arc<[String]> {
        let symbols = table.symbols_at(start).map(|(name, binding)| (String::from_utf8_lossy(name), binding));
        let (mangled, plain): (Vec<_>, Vec<_>) = symbols.partition(|(name, _)| is_mangled(name));
        // Names that the compiler mangled come from different definitions, unless they demangle alike, as the two
        // forms of a constructor do.
        let names = Vec::from_iter(mangled.iter().map(|(name, _)| demangle(name)));
        let is_allocators = |name: &String| ALLOCATOR_ENTRIES.iter().any(|entry| name.starts_with(entry));
        if names.iter().any(is_allocators) || plain.iter().any(|(name, _)| is_allocator_entry(name)) {
            return Arc::default();
        }
        let strong = plain.iter().filter(|&&(_, binding)| binding != STB_WEAK);
        let mut strong = sorted(strong.map(|(name, _)| demangle(name)).collect());
        let is_unrelated = |name: &String| !plain.iter().any(|(other, _)| is_internal_name_of(name, other));
        // GCC folds too, but only the static functions of one file.
        let are_static = plain.iter().all(|&(_, binding)| binding == STB_LOCAL);
        if strong.len() + names.len() < 2 || !(self.linker_can_fold || are_static) {
            return sorted(names).into();
        }
        match dwarf.filter(|dwarf| dwarf.lists_functions_at(start)) {
            // This may take a pass over all the debug data, so it is the last resort.
            Some(dwarf) => strong.retain(|name| dwarf.defines(name, (!self.linker_can_fold).then_some(start))),
            None => strong.retain(is_unrelated),
        }
        sorted([names, strong].concat()).into()
    }
}

fn sorted(mut names: Vec<String>) -> Vec<String> {
    names.sort_unstable();
    names.dedup();
    names
}

/// As `__libc_malloc` is of `malloc`, `je_malloc` too, and `fopen64` of `fopen`.
fn is_internal_name_of(name: &str, public: &str) -> bool {
    let stem = name.strip_suffix("64").unwrap_or(name);
    name != public && (stem == public || stem.strip_suffix(public).is_some_and(|prefix| prefix.ends_with('_')))
}

/// GNU ld cannot fold, and leaves no mark.
fn is_from_folding_linker(image: &Image) -> bool {
    let comment = image.section(".comment").unwrap_or_default();
    ["Linker: ", "mold "].iter().any(|mark| memmem::find(&comment, mark.as_bytes()).is_some())
        || image.has_section(".note.gnu.gold-version")
}
