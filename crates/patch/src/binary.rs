//! The functions and the code of an executable or a library.

use std::ops::Range;

use heft_symbols::Image;
use object::elf::{EM_AARCH64, EM_X86_64, PF_X, PT_LOAD, SHN_UNDEF, STT_FUNC, STT_GNU_IFUNC, Sym64};
use object::read::elf::{ElfFile64, FileHeader, ProgramHeader, SectionHeader, Sym};
use object::{NativeEndian, Object, ObjectSection, RelocationTarget};

use crate::relocate::Cpu;

/// A compiler adds these to the name of a function that it leaves whole.
const RENAMINGS: [&str; 3] = ["lto_priv", "llvm", "localalias"];
/// ClickHouse's releases keep a hash of their code in one of these, and its server stops if the loaded code differs.
const HASH_SECTIONS: [&str; 2] = [".clickhouse.hash", ".note.ClickHouse.hash"];

pub struct Binary<'a> {
    pub cpu: Cpu,
    image: &'a Image,
    /// The address and the bytes of each segment of code.
    segments: Vec<(u64, &'a [u8])>,
    /// The dynamic symbols come first.
    tables: Vec<Table<'a>>,
    elf: ElfFile64<'a, NativeEndian>,
}

struct Table<'a> {
    symbols: &'a [Sym64<NativeEndian>],
    strings: &'a [u8],
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Function<'a> {
    pub name: &'a str,
    pub range: Range<u64>,
    pub is_indirect: bool,
    stem_length: usize,
}

impl<'a> Function<'a> {
    /// Its name in the source, without what the compiler or a symbol version adds.
    pub fn stem(&self) -> &'a str {
        &self.name[..self.stem_length]
    }

    /// Whether it is the function itself, and not a part of it or a copy with other arguments, such as `free.part.0`.
    pub fn is_whole(&self) -> bool {
        let mut suffixes = self.name.split('@').next().unwrap_or_default().split('.').skip(1);
        suffixes.all(|suffix| RENAMINGS.contains(&suffix) || suffix.parse::<u64>().is_ok())
    }

    /// Whether it holds the rarely run branches of a function, which jump back into that.
    pub fn is_cold_part(&self) -> bool {
        self.name.split('.').skip(1).any(|suffix| suffix == "cold")
    }
}

impl<'a> Table<'a> {
    /// The name, and the strings after it. Finding the end of every name would cost more than all else.
    fn text_from(&self, symbol: &Sym64<NativeEndian>) -> &'a [u8] {
        self.strings.get(symbol.st_name(NativeEndian) as usize..).unwrap_or_default()
    }

    fn name(&self, symbol: &Sym64<NativeEndian>) -> &'a [u8] {
        let text = self.text_from(symbol);
        &text[..memchr::memchr(0, text).unwrap_or(0)]
    }

    fn function_symbols(&self) -> impl Iterator<Item = &'a Sym64<NativeEndian>> {
        let is_function = |symbol: &&Sym64<NativeEndian>| {
            matches!(symbol.st_type(), STT_FUNC | STT_GNU_IFUNC) && symbol.st_shndx(NativeEndian) != SHN_UNDEF
        };
        self.symbols.iter().filter(is_function)
    }

    fn function(&self, symbol: &Sym64<NativeEndian>) -> Option<Function<'a>> {
        let (start, name) = (symbol.st_value(NativeEndian), self.name(symbol));
        Some(Function {
            name: str::from_utf8(name).ok()?,
            stem_length: memchr::memchr2(b'.', b'@', name).unwrap_or(name.len()),
            range: start..start.checked_add(symbol.st_size(NativeEndian))?,
            is_indirect: symbol.st_type() == STT_GNU_IFUNC,
        })
    }
}

fn tables<'a>(elf: &ElfFile64<'a, NativeEndian>) -> [Table<'a>; 2] {
    [elf.elf_dynamic_symbol_table(), elf.elf_symbol_table()].map(|table| {
        let section = elf.elf_section_table().section(table.string_section()).ok();
        let strings = section.and_then(|section| section.data(NativeEndian, elf.data()).ok());
        Table { symbols: table.symbols(), strings: strings.unwrap_or_default() }
    })
}

impl<'a> Binary<'a> {
    /// `None` unless it is an ELF file for one of the two CPUs.
    pub fn parse(image: &'a Image) -> Option<Self> {
        let bytes: &[u8] = image;
        let elf = ElfFile64::<NativeEndian>::parse(bytes).ok()?;
        let cpu = match elf.elf_header().e_machine(NativeEndian) {
            EM_X86_64 => Cpu::X86_64,
            EM_AARCH64 => Cpu::Aarch64,
            _ => return None,
        };
        let code = elf.elf_program_headers().iter().filter_map(|segment| {
            let is_code = segment.p_type(NativeEndian) == PT_LOAD && segment.p_flags(NativeEndian) & PF_X != 0;
            let (start, bytes) = (segment.p_vaddr(NativeEndian), segment.data(NativeEndian, bytes).ok()?);
            (is_code && start.checked_add(bytes.len() as u64).is_some()).then_some((start, bytes))
        });
        Some(Self { cpu, image, segments: code.collect(), tables: tables(&elf).into(), elf })
    }

    pub(crate) fn checks_its_code(&self) -> bool {
        HASH_SECTIONS.iter().any(|name| self.elf.section_by_name(name).is_some())
    }

    pub(crate) fn is_go(&self) -> bool {
        self.elf.section_by_name(".go.buildinfo").is_some()
    }

    pub fn is_stripped(&self) -> bool {
        self.tables[1..].iter().all(|table| table.symbols.is_empty())
    }

    /// Whether it imports `madvise`, as every allocator that heft knows does.
    pub fn may_give_pages_back(&self) -> bool {
        self.imports().any(|name| name == b"madvise")
    }

    /// Leaves only the dynamic symbols, which the loader has read anyway.
    pub fn forget_local_symbols(&mut self) {
        self.tables.truncate(1);
    }

    /// Adds the symbols of its debug file.
    pub fn add_symbols(&mut self, debug_file: &'a [u8]) {
        if let Ok(elf) = ElfFile64::<NativeEndian>::parse(debug_file) {
            let [_, all] = tables(&elf);
            self.tables.push(all);
        }
    }

    pub fn functions(&self, has_wanted_name: impl Fn(&[u8]) -> bool) -> Vec<Function<'a>> {
        self.select(|table, symbol| has_wanted_name(table.name(symbol)))
    }

    /// For a test of a name's first bytes. What it is given goes on past the end of the name.
    pub(crate) fn functions_starting(&self, has_wanted_start: impl Fn(&[u8]) -> bool) -> Vec<Function<'a>> {
        self.select(|table, symbol| has_wanted_start(table.text_from(symbol)))
    }

    /// The functions that hold any of these addresses, which are in order.
    pub(crate) fn functions_holding(&self, addresses: &[u64]) -> Vec<Function<'a>> {
        self.select(|_, symbol| {
            let start = symbol.st_value(NativeEndian);
            let next = addresses.get(addresses.partition_point(|&address| address < start));
            next.is_some_and(|address| address - start < symbol.st_size(NativeEndian))
        })
    }

    fn select(&self, is_wanted: impl Fn(&Table<'a>, &Sym64<NativeEndian>) -> bool) -> Vec<Function<'a>> {
        let mut found = Vec::new();
        for table in &self.tables {
            let symbols = table.function_symbols().filter(|symbol| is_wanted(table, symbol));
            found.extend(symbols.filter_map(|symbol| table.function(symbol)));
        }
        found
    }

    pub fn has_python(&self) -> bool {
        self.exports("_PyEval_EvalFrameDefault")
    }

    pub fn exports(&self, function: &str) -> bool {
        self.tables[0].function_symbols().any(|symbol| self.tables[0].name(symbol) == function.as_bytes())
    }

    /// The names that it takes from other files.
    pub(crate) fn imports(&self) -> impl Iterator<Item = &'a [u8]> {
        let undefined = self.tables[0].symbols.iter().filter(|symbol| symbol.st_shndx(NativeEndian) == SHN_UNDEF);
        undefined.map(|symbol| self.tables[0].name(symbol))
    }

    /// The words in which the loader puts the address of one of these functions, each with that address.
    pub(crate) fn slots_of(&self, functions: &[u64]) -> Vec<(u64, u64)> {
        let address =
            |symbol: &Sym64<NativeEndian>| Some(symbol.st_value(NativeEndian)).filter(|it| functions.contains(it));
        let symbols = self.tables[0].symbols;
        if !symbols.iter().any(|symbol| address(symbol).is_some()) {
            return Vec::new();
        }
        let slots = self.elf.dynamic_relocations().into_iter().flatten().filter_map(|(slot, relocation)| {
            let RelocationTarget::Symbol(index) = relocation.target() else { return None };
            Some((slot, address(symbols.get(index.0)?)?))
        });
        slots.collect()
    }

    /// Whether an address is among the stubs through which it calls exported functions, its own too.
    pub(crate) fn is_in_plt(&self, address: u64) -> bool {
        let mut stubs = self.elf.sections().filter(|section| section.name().is_ok_and(|name| name.starts_with(".plt")));
        stubs.any(|section| address.wrapping_sub(section.address()) < section.size())
    }

    /// All of its code in parts, each with its address, as [`Image::windows`] cuts it.
    pub(crate) fn code_windows(&self, longest: usize) -> impl Iterator<Item = (u64, &'a [u8])> {
        self.segments.iter().flat_map(move |&(start, code)| {
            self.image.windows(code, longest).map(move |(offset, part)| (start + offset as u64, part))
        })
    }

    /// From an address to the end of its segment.
    pub fn code_from(&self, address: u64) -> &'a [u8] {
        let rest = |&(start, bytes): &(u64, &'a [u8])| bytes.get(address.checked_sub(start)? as usize..);
        self.segments.iter().filter_map(rest).find(|rest| !rest.is_empty()).unwrap_or_default()
    }

    pub fn code(&self, range: &Range<u64>) -> &'a [u8] {
        self.code_from(range.start).get(..(range.end - range.start) as usize).unwrap_or_default()
    }
}
