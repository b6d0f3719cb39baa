//! The table of functions that Go's runtime needs for its own stack traces, and that stripping therefore leaves.
//!
//! This reads the layouts of Go 1.18 and later.

use std::ffi::CStr;
use std::ops::Range;

use gimli::{EndianSlice, NativeEndian, Reader};
use heft_unwind::Rule;
use object::{Object, ObjectSection};

use crate::image::Elf;
use crate::{Image, Symbol};

const SECTIONS: [&str; 2] = [".gopclntab", ".data.rel.ro.gopclntab"];
/// Each version's magic number, and where a function's flags are in its entry.
const VERSIONS: [(u32, usize); 2] = [(0xffff_fff0, 37), (0xffff_fff1, 41)];

// Offsets in the header.
const INSTRUCTION_UNIT: usize = 6;
const FUNCTION_COUNT: usize = 8;
const TEXT_START: usize = 24;
const NAMES: usize = 32;
const VALUE_TABLES: usize = 56;
const FUNCTIONS: usize = 64;
/// In `runtime.moduledata`.
const MODULE_TEXT_START: usize = 176;
// Offsets in a function's entry.
const NAME: usize = 4;
const STACK_DEPTHS: usize = 16;

/// Its flags: it is the first on a stack, and it switches between stacks.
const IS_TOP_FRAME: u8 = 1;
const WRITES_STACK_POINTER: u8 = 2;

pub struct GoTable {
    bytes: Image,
    flags_at: usize,
    text_start: u64,
    count: usize,
    /// Where the index of functions starts. It has the offsets of their code and of their entries, and then the end.
    functions: usize,
}

struct Function {
    code: Range<u64>,
    entry: usize,
}

/// The table, and its address. In a position-independent program, a C linker may have merged it into other data.
fn find(image: &Image, elf: &Elf<'_>) -> Option<(Image, u64)> {
    let whole = |name| Some((image.section(name)?, elf.section_by_name(name)?.address()));
    SECTIONS.into_iter().find_map(whole).or_else(|| {
        let (data, address) = elf.section_by_name(".go.buildinfo").and_then(|_| whole(".data.rel.ro"))?;
        let is_header = |&[a, b, c, d, rest @ ..]: &[u8; 8]| {
            matches!(rest, [0, 0, 1 | 4, 8]) && VERSIONS.iter().any(|(magic, _)| magic.to_ne_bytes() == [a, b, c, d])
        };
        let start = 8 * data.as_chunks().0.iter().position(is_header)? as u64;
        Some((data.slice(start..data.len() as u64)?, address.checked_add(start)?))
    })
}

/// The pointer at an address, which in a position-independent program may be left to the loader. `None` if it is null.
fn pointer_at(image: &Image, elf: &Elf<'_>, address: u64) -> Option<u64> {
    let stored = Some(u64::from_ne_bytes(*image.placed_from(address)?.bytes.first_chunk()?)).filter(|&word| word != 0);
    stored.or_else(|| elf.dynamic_relocations()?.find(|&(at, _)| at == address).map(|(_, it)| it.addend() as u64))
}

impl GoTable {
    pub fn of(image: &Image) -> Option<Self> {
        let elf = image.elf()?;
        let (bytes, address) = find(image, &elf)?;
        let mut table = Self { bytes, flags_at: 0, text_start: 0, count: 0, functions: 0 };
        table.flags_at = VERSIONS.into_iter().find(|&(magic, _)| table.small(0) == Some(magic))?.1;
        (table.count, table.functions) = (table.word(FUNCTION_COUNT)?, table.word(FUNCTIONS)?);
        table.index(table.count)?;
        // From Go 1.26 the header leaves the address out, and the description of the module has a section of its own.
        let pointer = |start: u64, field: usize| pointer_at(image, &elf, start.checked_add(field as u64)?);
        let of_module = || pointer(elf.section_by_name(".go.module")?.address(), MODULE_TEXT_START);
        table.text_start = pointer(address, TEXT_START).or_else(of_module)?;
        Some(table)
    }

    fn small(&self, at: usize) -> Option<u32> {
        Some(u32::from_ne_bytes(*self.bytes.get(at..)?.first_chunk()?))
    }

    fn word(&self, at: usize) -> Option<usize> {
        Some(usize::from_ne_bytes(*self.bytes.get(at..)?.first_chunk()?))
    }

    fn index(&self, number: usize) -> Option<[u32; 2]> {
        let at = self.functions.checked_add(number.checked_mul(8)?)?;
        Some([self.small(at)?, self.small(at + 4).unwrap_or(0)])
    }

    fn function_at(&self, address: u64) -> Option<Function> {
        let offset = u32::try_from(address.checked_sub(self.text_start)?).ok()?;
        let (index, _) = self.bytes.get(self.functions..)?.as_chunks::<8>();
        let starts_by_then = |&[a, b, c, d, ..]: &[u8; 8]| u32::from_ne_bytes([a, b, c, d]) <= offset;
        let next = index.get(..self.count)?.partition_point(starts_by_then);
        let ([start, entry], [end, _]) = (self.index(next.checked_sub(1)?)?, self.index(next)?);
        let [start, end] = [start, end].map(|offset| self.text_start.saturating_add(offset.into()));
        (address < end).then_some(Function { code: start..end, entry: self.functions + entry as usize })
    }

    /// What one of a function's fields points to, in the table whose offset is at `table` in the header.
    fn pointed_to(&self, function: &Function, field: usize, table: usize) -> Option<&[u8]> {
        self.bytes.get(self.word(table)?.checked_add(self.small(function.entry + field)? as usize)?..)
    }

    pub fn symbol_at(&self, address: u64) -> Option<Symbol> {
        let function = self.function_at(address)?;
        let name = CStr::from_bytes_until_nul(self.pointed_to(&function, NAME, NAMES)?).ok()?;
        Some(Symbol { name: name.to_string_lossy().into_owned(), range: function.code })
    }

    /// `None` where the frame pointer leads to the caller, as it does in every function that has a frame.
    pub fn rule(&self, return_address: u64) -> Option<Rule> {
        let address = return_address.wrapping_sub(1);
        let function = self.function_at(address)?;
        match *self.bytes.get(function.entry + self.flags_at)? {
            flags if flags & IS_TOP_FRAME != 0 => Some(Rule::OUTERMOST),
            flags if flags & WRITES_STACK_POINTER != 0 => None,
            _ => (self.stack_depth(&function, address)? == 0).then_some(Rule::FRAMELESS),
        }
    }

    /// How far the stack pointer has moved since the function's start. The table has changes of that and of the address.
    fn stack_depth(&self, function: &Function, address: u64) -> Option<i64> {
        let mut changes = EndianSlice::new(self.pointed_to(function, STACK_DEPTHS, VALUE_TABLES)?, NativeEndian);
        let (mut depth, mut end, unit) = (-1_i64, function.code.start, u64::from(*self.bytes.get(INSTRUCTION_UNIT)?));
        while end <= address {
            let zigzag = changes.read_uleb128().ok().filter(|&change| change != 0 || end == function.code.start)?;
            depth = depth.wrapping_add((zigzag >> 1) as i64 ^ -((zigzag & 1) as i64));
            end = end.saturating_add(changes.read_uleb128().ok()?.saturating_mul(unit));
        }
        Some(depth)
    }
}
