//! Functions by address, from ELF symbol tables.

use std::ffi::CStr;
use std::hash::BuildHasher;
use std::sync::OnceLock;

use object::elf::{SHN_UNDEF, STB_GLOBAL, STB_LOCAL, STB_WEAK, STT_FILE, STT_FUNC, STT_GNU_IFUNC, Sym64};
use object::read::elf::{SectionHeader, Sym};
use object::{NativeEndian, SectionIndex};
use rustc_hash::FxBuildHasher;

use crate::Image;

struct Symbol {
    start: u64,
    size: u32,
    /// An index in `SymbolTable::strings`, and an offset there.
    table: u8,
    name: u32,
    binding: u8,
    /// For a local function, the offset of its source file's name among the same strings. Otherwise 0.
    file: u32,
}

#[derive(Default)]
pub struct SymbolTable {
    /// Sorted by start.
    symbols: Vec<Symbol>,
    strings: Vec<Image>,
    /// The indices of the local functions that share their names with others, in order.
    namesakes: OnceLock<Vec<u32>>,
}

/// Whether a file's symbol names one of rustc's units of code generation. Their functions are very many, and two of one
/// name are copies of one.
fn is_rusts_unit(strings: &[u8], name: u32) -> bool {
    let name = strings.get(name as usize..).and_then(|rest| CStr::from_bytes_until_nul(rest).ok());
    name.is_some_and(|name| memchr::memmem::find(name.to_bytes(), b"-cgu.").is_some())
}

fn is_function(symbol: &Sym64<NativeEndian>) -> bool {
    matches!(symbol.st_type(), STT_FUNC | STT_GNU_IFUNC) && symbol.st_shndx(NativeEndian) != SHN_UNDEF
}

/// How many there are, and the sum of their addresses.
fn exported_functions(symbols: &[Sym64<NativeEndian>]) -> (usize, u64) {
    let exported = symbols.iter().filter(|symbol| is_function(symbol) && symbol.st_bind() != STB_LOCAL);
    exported.fold((0, 0), |(count, sum), symbol| (count + 1, sum.wrapping_add(symbol.st_value(NativeEndian))))
}

impl SymbolTable {
    pub fn new<'a>(images: impl IntoIterator<Item = Option<&'a Image>>) -> Self {
        let mut table = Self::default();
        for image in images.into_iter().flatten() {
            table.add(image);
            image.drop_pages();
        }
        table.symbols.sort_unstable_by_key(|symbol| symbol.start);
        table.symbols.shrink_to_fit();
        table
    }

    fn add(&mut self, image: &Image) -> Option<()> {
        let elf = image.elf()?;
        let (full, dynamic) = (elf.elf_symbol_table(), elf.elf_dynamic_symbol_table());
        // The full table repeats the dynamic one, unless some of its symbols have been stripped.
        let is_whole = exported_functions(full.symbols()) == exported_functions(dynamic.symbols());
        for table in [full].into_iter().chain((!is_whole).then_some(dynamic)) {
            let section = Some(table.string_section()).filter(|&index| index != SectionIndex(0));
            let place = section.and_then(|index| elf.elf_section_table().section(index).ok()?.file_range(NativeEndian));
            let Some(strings) = place.and_then(|(start, size)| image.slice(start..start.checked_add(size)?)) else {
                continue;
            };
            // A file's symbol comes before those that are local to it.
            let mut file = 0;
            for symbol in table.iter() {
                let (name, size) = (symbol.st_name(NativeEndian), symbol.st_size(NativeEndian).try_into().unwrap_or(0));
                match symbol.st_type() {
                    STT_FILE => file = if is_rusts_unit(&strings, name) { 0 } else { name },
                    _ if is_function(symbol) && size > 0 => {
                        let (start, binding) = (symbol.st_value(NativeEndian), symbol.st_bind());
                        let file = if binding == STB_LOCAL { file } else { 0 };
                        self.symbols.push(Symbol { start, size, table: self.strings.len() as u8, name, binding, file });
                    }
                    _ => {}
                }
            }
            self.strings.push(strings);
        }
        Some(())
    }

    /// Without the version that `.symtab` may append, as in `memcpy@GLIBC_2.14`.
    fn name(&self, symbol: &Symbol) -> Option<&[u8]> {
        let rest = self.strings[symbol.table as usize].get(symbol.name as usize..)?;
        Some(&rest[..memchr::memchr2(0, b'@', rest)?]).filter(|name| !name.is_empty())
    }

    fn string(&self, symbol: &Symbol, offset: u32) -> Option<&[u8]> {
        let rest = self.strings[symbol.table as usize].get(offset as usize..)?;
        Some(CStr::from_bytes_until_nul(rest).ok()?.to_bytes())
    }

    /// The source file of the function that starts here, if one in another file has the same name.
    pub fn file_of_namesake(&self, start: u64) -> Option<String> {
        // The search reads the name of every local function.
        self.starting_at(start).find(|symbol| symbol.file != 0)?;
        let namesakes = self.namesakes.get_or_init(|| self.find_namesakes());
        let before = &namesakes[..namesakes.partition_point(|&index| self.symbols[index as usize].start <= start)];
        let symbol = Some(&self.symbols[*before.last()? as usize]).filter(|symbol| symbol.start == start)?;
        Some(String::from_utf8_lossy(self.string(symbol, symbol.file)?).into_owned())
    }

    fn find_namesakes(&self) -> Vec<u32> {
        let locals = (0..).zip(&self.symbols).filter(|(_, symbol)| symbol.file != 0);
        // Sorting by a hash spares comparing long names that start alike.
        let hashed = |(index, symbol)| Some((FxBuildHasher.hash_one(self.name(symbol)?), index));
        let mut locals: Vec<(u64, u32)> = locals.filter_map(hashed).collect();
        locals.sort_unstable();
        let symbol = |&(_, index): &(u64, u32)| &self.symbols[index as usize];
        let file = |local| self.string(symbol(local), symbol(local).file);
        let groups = locals.chunk_by(|one, next| one.0 == next.0 && self.name(symbol(one)) == self.name(symbol(next)));
        let namesakes = groups.filter(|all| all[1..].iter().any(|other| file(other) != file(&all[0]))).flatten();
        let mut namesakes = Vec::from_iter(namesakes.map(|&(_, index)| index));
        namesakes.sort_unstable();
        for strings in &self.strings {
            strings.drop_pages();
        }
        namesakes
    }

    fn starting_at(&self, start: u64) -> impl Iterator<Item = &Symbol> {
        let rest = &self.symbols[self.symbols.partition_point(|symbol| symbol.start < start)..];
        rest.iter().take_while(move |symbol| symbol.start == start)
    }

    /// The start of the function at `address`, if several symbols have that.
    pub fn shared_start(&self, address: u64) -> Option<u64> {
        match &self.symbols[..self.symbols.partition_point(|symbol| symbol.start <= address)] {
            [.., one, other] if one.start == other.start && address - one.start < one.size.into() => Some(one.start),
            _ => None,
        }
    }

    /// The names of those that start here, and their bindings.
    pub fn symbols_at(&self, start: u64) -> impl Iterator<Item = (&[u8], u8)> {
        self.starting_at(start).filter_map(|symbol| Some((self.name(symbol)?, symbol.binding)))
    }

    /// Of several names for one function, this picks the one that a programmer would have called: an exported one, then the
    /// one with the fewest leading underscores, then the shortest.
    pub fn symbol_at(&self, address: u64) -> Option<crate::Symbol> {
        let before = &self.symbols[..self.symbols.partition_point(|symbol| symbol.start <= address)];
        let start = before.last()?.start;
        let aliases = before.iter().rev().take_while(|symbol| symbol.start == start);
        let names = aliases.filter(|symbol| address - start < symbol.size.into()).filter_map(|symbol| {
            let name = self.name(symbol)?;
            Some((
                !matches!(symbol.binding, STB_GLOBAL | STB_WEAK),
                name.iter().take_while(|&&byte| byte == b'_').count(),
                name.len(),
                name,
                symbol.size,
            ))
        });
        let (.., name, size) = names.min()?;
        Some(crate::Symbol {
            name: String::from_utf8_lossy(name).into_owned(),
            range: start..start.saturating_add(size.into()),
        })
    }
}
