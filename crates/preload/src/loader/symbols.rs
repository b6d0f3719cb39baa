//! Dynamic symbols, looked up as the loader does it.

use core::ffi::{CStr, c_char};
use core::ops::Range;

use libc::Elf64_Sym;

use super::link_map::LinkMap;
use crate::arch;

const DT_PLTRELSZ: u64 = 2;
const DT_HASH: u64 = 4;
const DT_STRTAB: u64 = 5;
const DT_SYMTAB: u64 = 6;
const DT_RELA: u64 = 7;
const DT_RELASZ: u64 = 8;
const DT_JMPREL: u64 = 23;
const DT_GNU_HASH: u64 = 0x6fff_fef5;
const DT_VERSYM: u64 = 0x6fff_fff0;
const DT_RELACOUNT: u64 = 0x6fff_fff9;
const STT_GNU_IFUNC: u8 = 10;
/// Marks a version that only old programs bind to.
const VERSION_HIDDEN: u16 = 0x8000;

/// A definition in an object's dynamic symbol table.
#[derive(Clone, Copy)]
pub struct Symbol {
    pub owner: &'static LinkMap,
    pub(super) entry: *mut Elf64_Sym,
}

impl LinkMap {
    pub fn is_loader(&'static self) -> bool {
        self.symbol(c"_rtld_global").is_some()
    }

    pub fn is_glibc(&'static self) -> bool {
        self.symbol(c"gnu_get_libc_version").is_some()
    }

    fn dynamic_value(&self, tag: u64) -> Option<u64> {
        // SAFETY: the dynamic section ends with a tag of zero.
        let mut entries = (0..).map(|index| unsafe { *self.dynamic.add(index) }).take_while(|entry| entry[0] != 0);
        Some(entries.find(|entry| entry[0] == tag)?[1])
    }

    fn table<T>(&self, tag: u64) -> Option<*const T> {
        let address = self.dynamic_value(tag)?;
        // The loader adds the bias itself, unless the section is read-only.
        Some(if address < self.bias { address + self.bias } else { address } as *const T)
    }

    /// The name and place of each symbol that a table of relocations binds, after the first `skipped`.
    fn bound_by(&self, [table, size]: [u64; 2], skipped: usize) -> impl Iterator<Item = (&CStr, u64)> {
        let count = self.dynamic_value(size).unwrap_or(0) as usize / size_of::<[u64; 3]>();
        // SAFETY: the object's own table, with its own size.
        let relocations =
            self.table::<[u64; 3]>(table).map(|first| unsafe { core::slice::from_raw_parts(first, count) });
        let tables = self.table::<Elf64_Sym>(DT_SYMTAB).zip(self.table::<c_char>(DT_STRTAB));
        // A relocation's second word has its symbol in the high half, and its kind in the low.
        relocations.unwrap_or_default().iter().skip(skipped).filter_map(move |&[offset, what, _]| {
            let (symbols, strings) = tables.filter(|_| arch::BINDING_RELOCATIONS.contains(&(what as u32)))?;
            // SAFETY: the loader has followed the same indices.
            let name = unsafe { CStr::from_ptr(strings.add((*symbols.add((what >> 32) as usize)).st_name as usize)) };
            Some((name, self.bias.wrapping_add(offset)))
        })
    }

    /// Whether this object calls `name` through its PLT, which the loader may have yet to bind.
    pub fn calls(&self, name: &CStr) -> bool {
        self.bound_by([DT_JMPREL, DT_PLTRELSZ], 0).any(|(called, _)| called == name)
    }

    /// Every word in which the loader keeps a symbol's address for this object, and the symbol's name.
    pub fn bindings(&self) -> impl Iterator<Item = (&CStr, u64)> {
        let relative = self.dynamic_value(DT_RELACOUNT).unwrap_or(0) as usize;
        self.bound_by([DT_RELA, DT_RELASZ], relative).chain(self.bound_by([DT_JMPREL, DT_PLTRELSZ], 0))
    }

    /// This object's own definition of `name`, in its default version.
    pub fn symbol(&'static self, name: &CStr) -> Option<Symbol> {
        Some(Symbol { owner: self, entry: self.entry(name)? })
    }

    /// The addresses of a plain function or a variable that this object exports.
    pub fn extent_of(&self, name: &CStr) -> Option<Range<u64>> {
        // SAFETY: the entry is in a loaded table.
        let entry = unsafe { &*self.entry(name)? };
        let start = self.bias.wrapping_add(entry.st_value);
        Some(start..start.wrapping_add(entry.st_size))
    }

    fn entry(&self, name: &CStr) -> Option<*mut Elf64_Sym> {
        let (symbols, strings) = (self.table::<Elf64_Sym>(DT_SYMTAB)?, self.table::<c_char>(DT_STRTAB)?);
        let versions = self.table::<u16>(DT_VERSYM);
        // SAFETY: the indices come from the object's own hash table, which the loader relies on in the same way.
        let is_match = |index: usize| unsafe {
            let symbol = &*symbols.add(index);
            symbol.st_shndx != 0
                && CStr::from_ptr(strings.add(symbol.st_name as usize)) == name
                && versions.is_none_or(|versions| *versions.add(index) & VERSION_HIDDEN == 0)
        };
        // SAFETY: as above.
        unsafe {
            let index = match self.table(DT_GNU_HASH) {
                Some(table) => search_gnu_table(table, name, is_match),
                // This older table gives the number of symbols. It is too rare to be worth hashing for.
                None => (0..*self.table::<u32>(DT_HASH)?.add(1) as usize).find(|&index| is_match(index)),
            }?;
            Some(symbols.add(index).cast_mut())
        }
    }
}

/// # Safety
/// `table` must be a well-formed `DT_GNU_HASH` table.
unsafe fn search_gnu_table(table: *const u32, name: &CStr, is_match: impl Fn(usize) -> bool) -> Option<usize> {
    let hash = name.to_bytes().iter().fold(5381_u32, |hash, &byte| hash.wrapping_mul(33).wrapping_add(byte.into()));
    // SAFETY: the table holds four counts, a Bloom filter of 64-bit words, the buckets and then the chains.
    unsafe {
        let [bucket_count, first_hashed, filter_words, _] = table.cast::<[u32; 4]>().read().map(|count| count as usize);
        let buckets = table.add(4 + 2 * filter_words);
        let mut index = *buckets.add((hash as usize).checked_rem(bucket_count)?) as usize;
        if index == 0 {
            return None;
        }
        loop {
            let link = *buckets.add(bucket_count + index.checked_sub(first_hashed)?);
            if link | 1 == hash | 1 && is_match(index) {
                return Some(index);
            }
            if link & 1 != 0 {
                return None;
            }
            index += 1;
        }
    }
}

impl Symbol {
    /// The function's address.
    pub fn address(self) -> usize {
        // SAFETY: the entry is in a loaded table. An indirect function's value is a resolver, made to be called.
        unsafe {
            let address = self.owner.bias.wrapping_add((*self.entry).st_value) as usize;
            match (*self.entry).st_info & 0xf {
                STT_GNU_IFUNC => arch::resolve_indirect(address),
                _ => address,
            }
        }
    }

    pub fn is_indirect(self) -> bool {
        // SAFETY: the entry is in a loaded table.
        unsafe { (*self.entry).st_info & 0xf == STT_GNU_IFUNC }
    }

    pub fn size(self) -> usize {
        // SAFETY: the entry is in a loaded table.
        unsafe { (*self.entry).st_size as usize }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lookups_agree_with_dlsym() {
        // Plain, versioned twice, indirect, and missing.
        for name in [c"malloc", c"posix_spawn", c"strlen", c"no_such_function"] {
            // SAFETY: the test loads no library, and the name ends in a zero.
            let (ours, theirs) = unsafe {
                (LinkMap::all().find_map(|map| map.symbol(name)), libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()))
            };
            assert_eq!(ours.map_or(0, Symbol::address), theirs as usize, "{name:?}");
        }
    }
}
