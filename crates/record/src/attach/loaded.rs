//! The objects that a running process has loaded, read from its memory, since their files may have been replaced.
//!
//! The process runs meanwhile, so any read may fail or give nonsense.

use object::NativeEndian as Native;
use object::elf::{self, FileHeader64, ProgramHeader64, Sym64};

use super::{Memory, PAGE, Refusal};

/// Bounds every walk through the process's lists.
const MAX_STEPS: u64 = 4096;
/// Marks a version that only old programs bind to.
const VERSION_HIDDEN: u16 = 0x8000;

/// A symbol of each runtime that keeps its own account of threads or calls, and what to call it.
const UNSAFE_RUNTIMES: [(&str, &str); 5] = [
    ("__asan_init", "AddressSanitizer"),
    ("__tsan_init", "ThreadSanitizer"),
    ("__msan_init", "MemorySanitizer"),
    ("_cgo_topofstack", "Go"),
    ("crosscall2", "Go"),
];

#[derive(Clone, Copy)]
pub struct Definition {
    pub address: u64,
    /// The address is that of a function which returns the real one.
    pub is_indirect: bool,
}

struct Object<'a> {
    memory: &'a Memory,
    bias: u64,
    segments: Vec<ProgramHeader64<Native>>,
    dynamic: Vec<[u64; 2]>,
}

/// Objects that were loaded at start-up, and so stay. The executable is the first.
pub struct Loaded<'a> {
    objects: Vec<Object<'a>>,
    libc: usize,
    loader: usize,
}

impl<'a> Loaded<'a> {
    pub fn read(memory: &'a Memory) -> Result<Self, Refusal> {
        if memory.auxiliary(libc::AT_PHENT) != Some(size_of::<ProgramHeader64<Native>>() as u64) {
            return Err(if memory.is_starting() { Refusal::InLoader } else { Refusal::NotGlibc });
        }
        let base = memory.auxiliary(libc::AT_BASE).filter(|&base| base != 0).ok_or(Refusal::Static)?;
        let loader = Object::library(memory, base).ok_or(Refusal::InLoader)?;
        let rendezvous = loader.symbol("_rtld_global").and(loader.symbol("_r_debug")).ok_or(Refusal::NotGlibc)?;
        let loaded = Self::from_list(memory, rendezvous.address, base).ok_or(Refusal::InLoader)?;
        match UNSAFE_RUNTIMES.iter().find(|(symbol, _)| loaded.first_definition(symbol).is_some()) {
            Some((_, runtime)) => Err(Refusal::Runtime(runtime)),
            None => Ok(loaded),
        }
    }

    /// `None` while the list is changing, as it is until start-up's objects have been relocated.
    fn from_list(memory: &'a Memory, rendezvous: u64, loader_bias: u64) -> Option<Self> {
        let [_version, mut entry, _breakpoint, state]: [u64; 4] = memory.read(rendezvous)?;
        (state as u32 == 0).then_some(())?;
        let (mut objects, mut libc, mut loader) = (Vec::new(), None, None);
        for step in 0..MAX_STEPS {
            let [bias, _name, _dynamic, next]: [u64; 4] = memory.read(entry)?;
            let object = match step {
                0 => Some(Object::new(
                    memory,
                    bias,
                    memory.auxiliary(libc::AT_PHDR)?,
                    memory.auxiliary(libc::AT_PHNUM)?,
                )?),
                _ => Object::library(memory, bias),
            };
            if let Some(object) = object {
                libc = libc.or(object.symbol("gnu_get_libc_version").map(|_| objects.len()));
                loader = loader.or((bias == loader_bias).then_some(objects.len()));
                objects.push(object);
            }
            if let Some((libc, loader)) = libc.zip(loader) {
                return Some(Self { objects, libc, loader });
            }
            entry = next;
        }
        None
    }

    fn first_definition(&self, name: &str) -> Option<Definition> {
        self.objects.iter().find_map(|object| object.symbol(name))
    }

    /// glibc's own definition, and not another library's replacement, which might lock or allocate.
    pub fn definition(&self, name: &str) -> Option<Definition> {
        // A copy relocation may have moved `environ` into the executable.
        let glibcs = if name == "environ" { &[][..] } else { &[self.libc, self.loader] };
        glibcs.iter().find_map(|&index| self.objects[index].symbol(name)).or_else(|| self.first_definition(name))
    }

    /// Whether a symbol table shares its pages with code, as gold and older linkers lay a file out.
    pub fn has_symbols_among_code(&self) -> bool {
        self.objects.iter().any(|object| object.table(elf::DT_SYMTAB).is_some_and(|table| object.is_code(table)))
    }

    /// Executable bytes that nothing uses: those between the end of a segment and the end of its page.
    pub fn spare_code(&self, bytes: usize) -> Option<u64> {
        let glibcs = [self.loader, self.libc].map(|index| &self.objects[index]);
        let files =
            self.objects.iter().filter(|object| Some(object.bias) != object.memory.auxiliary(libc::AT_SYSINFO_EHDR));
        glibcs.into_iter().chain(files).find_map(|object| object.spare_code(bytes as u64))
    }
}

impl<'a> Object<'a> {
    fn library(memory: &'a Memory, bias: u64) -> Option<Self> {
        let header = memory.read::<FileHeader64<Native>>(bias).filter(|header| header.e_ident.magic == elf::ELFMAG)?;
        Self::new(memory, bias, bias.wrapping_add(header.e_phoff.get(Native)), header.e_phnum.get(Native).into())
    }

    fn new(memory: &'a Memory, bias: u64, table: u64, count: u64) -> Option<Self> {
        let segments: Vec<ProgramHeader64<Native>> =
            (0..count.min(MAX_STEPS)).map(|index| memory.element(table, index)).collect::<Option<_>>()?;
        let section = segments.iter().find(|segment| segment.p_type.get(Native) == elf::PT_DYNAMIC)?;
        let section = bias.wrapping_add(section.p_vaddr.get(Native));
        let entries = (0..MAX_STEPS).map_while(|index| memory.element::<[u64; 2]>(section, index));
        Some(Self { memory, bias, segments, dynamic: entries.take_while(|entry| entry[0] != 0).collect() })
    }

    fn table(&self, tag: u32) -> Option<u64> {
        let address = self.dynamic.iter().find(|entry| entry[0] == u64::from(tag))?[1];
        // The loader adds the bias in place, once it has got that far.
        Some(if address < self.bias { address.wrapping_add(self.bias) } else { address })
    }

    /// The symbols that share a bucket of the GNU hash table with `name`.
    fn candidates(&self, name: &str) -> Option<impl Iterator<Item = u64>> {
        let table = self.table(elf::DT_GNU_HASH)?;
        let [buckets, first_hashed, filter_words, _] = self.memory.read::<[u32; 4]>(table)?.map(u64::from);
        let word = move |index: u64| self.memory.element::<u32>(table, 4 + 2 * filter_words + index).map(u64::from);
        let first = word(u64::from(elf::gnu_hash(name.as_bytes())).checked_rem(buckets)?).filter(|&first| first != 0);
        let next =
            move |&index: &u64| (word(buckets + index.checked_sub(first_hashed)?)? & 1 == 0).then_some(index + 1);
        Some(std::iter::successors(first, next).take(MAX_STEPS as usize))
    }

    fn symbol(&self, name: &str) -> Option<Definition> {
        let (symbols, strings) = (self.table(elf::DT_SYMTAB)?, self.table(elf::DT_STRTAB)?);
        self.candidates(name)?.find_map(|index| {
            let symbol: Sym64<Native> = self.memory.element(symbols, index)?;
            let found = self.memory.bytes(strings.wrapping_add(symbol.st_name.get(Native).into()), name.len() + 1)?;
            let version = self.table(elf::DT_VERSYM).and_then(|versions| self.memory.element::<u16>(versions, index));
            let is_match = found.strip_suffix(&[0]) == Some(name.as_bytes())
                && symbol.st_shndx.get(Native) != elf::SHN_UNDEF
                && version.is_none_or(|version| version & VERSION_HIDDEN == 0);
            is_match.then(|| Definition {
                address: self.bias.wrapping_add(symbol.st_value.get(Native)),
                is_indirect: symbol.st_type() == elf::STT_GNU_IFUNC,
            })
        })
    }

    fn is_code(&self, address: u64) -> bool {
        let is_vdso = Some(self.bias) == self.memory.auxiliary(libc::AT_SYSINFO_EHDR);
        let mut code = self.segments.iter().filter(|segment| !is_vdso && segment.p_flags.get(Native) & elf::PF_X != 0);
        code.any(|it| address.wrapping_sub(self.bias).wrapping_sub(it.p_vaddr.get(Native)) < it.p_memsz.get(Native))
    }

    fn spare_code(&self, bytes: u64) -> Option<u64> {
        let loads = || self.segments.iter().filter(|segment| segment.p_type.get(Native) == elf::PT_LOAD);
        loads().filter(|segment| segment.p_flags.get(Native) == elf::PF_R | elf::PF_X).find_map(|code| {
            let end = code.p_vaddr.get(Native).checked_add(code.p_memsz.get(Native))?;
            let page_end = end.checked_next_multiple_of(PAGE)?;
            let is_shared = loads().any(|other| (end..page_end).contains(&other.p_vaddr.get(Native)));
            (page_end - end >= bytes && !is_shared).then(|| self.bias.wrapping_add(page_end - bytes))
        })
    }
}
