//! The attached library, linked for one process.
//!
//! The loader is not asked to do this: `dlopen` allocates, waits for locks, and needs a path that the process can see.

use std::fs::File;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::os::unix::fs::FileExt;

use heft_preload::ATTACHED_LIBRARY;
use heft_procfs::maps::{self, Region};
use heft_wire::attach::{ENTRY, Fixup, Meaning, SPARE_THREAD_BYTES, THREAD_BYTES};
use object::read::elf::{ElfFile64, ProgramHeader};
use object::{NativeEndian as Native, Object, ObjectSymbol, ObjectSymbolTable, RelocationFlags, RelocationTarget, elf};
use rustix::fs::{MemfdFlags, memfd_create};

use super::{Loaded, PAGE, Refusal};

/// By this name reports know the library's pages and frames as heft's.
const FILE_NAME: &str = "libheft.so";

type Library = ElfFile64<'static, Native>;

/// Addresses count from the library's base.
pub struct Image {
    /// The library as it was built, whose code is mapped from there. Then its data as it lies in memory, and the fixups.
    pub file: File,
    /// Where an earlier recording left the library, or 0.
    pub resident_at: u64,
    pub data_start: u64,
    pub data_in_file: u64,
    pub end: u64,
    pub entry: u64,
    pub fixups: u64,
    pub fixup_count: u32,
}

impl Image {
    pub fn link(pid: u32, loaded: &Loaded<'_>) -> Result<Self, Refusal> {
        let version = BuildHasherDefault::<DefaultHasher>::new().hash_one(ATTACHED_LIBRARY);
        let name = format!("heft-{version:016x}/{FILE_NAME}");
        let regions = maps::read(pid);
        let resident_at = resident_base(&regions, &name);
        let has_hooked_mmap = |region: &Region| {
            region.path.ends_with(FILE_NAME)
                && loaded.definition("mmap").is_some_and(|it| region.range.contains(&it.address))
        };
        if resident_at.is_none() && regions.iter().any(has_hooked_mmap) {
            return Err(Refusal::Taken);
        }
        let copies = regions.iter().filter(|region| is_copy(region)).count() as u64;
        let thread_storage = SPARE_THREAD_BYTES.start + copies * THREAD_BYTES;
        if resident_at.is_none() && !SPARE_THREAD_BYTES.contains(&thread_storage) {
            return Err(Refusal::TooManyVersions);
        }

        let library = Library::parse(ATTACHED_LIBRARY).map_err(|_| malformed())?;
        let fixups = fixups(&library, loaded, thread_storage)?;
        let (data_start, mut data) = data(&library).ok_or_else(malformed)?;
        let fixups_at = data_start + data.len() as u64;
        data.extend(fixups.iter().flat_map(|it| [it.place, it.meaning as u64, it.value]).flat_map(u64::to_ne_bytes));
        let data_in_file = (ATTACHED_LIBRARY.len() as u64).next_multiple_of(PAGE);
        let write = || {
            let file = File::from(memfd_create(&name, MemfdFlags::CLOEXEC)?);
            file.write_all_at(ATTACHED_LIBRARY, 0).and(file.write_all_at(&data, data_in_file)).map(|()| file)
        };
        Ok(Self {
            file: write().map_err(|cause| Refusal::System("copy heft's library", cause))?,
            resident_at: resident_at.unwrap_or(0),
            data_start,
            data_in_file,
            end: data_start + data.len() as u64,
            entry: library.dynamic_symbols().find(|it| it.name() == Ok(ENTRY)).ok_or_else(malformed)?.address(),
            fixups: fixups_at,
            fixup_count: fixups.len() as u32,
        })
    }
}

fn malformed() -> Refusal {
    Refusal::System("link heft's library", std::io::Error::other("it was built in an unexpected layout"))
}

/// Whether this is the code of some version of the attached library.
fn is_copy(region: &Region) -> bool {
    region.is_code() && region.path.ends_with(FILE_NAME) && region.path.to_string_lossy().starts_with("/memfd:")
}

/// A copy counts only once its data has been mapped too.
fn resident_base(regions: &[Region], name: &str) -> Option<u64> {
    let is_whole = |[code, data]: &&[Region; 2]| {
        is_copy(code) && code.path.to_string_lossy().ends_with(name) && data.inode == code.inode && !data.is_code()
    };
    regions.array_windows().find(is_whole).map(|[code, _]| code.range.start)
}

/// The address and the contents of the writable segments. `None` unless the others lie in the file as in memory.
fn data(library: &Library) -> Option<(u64, Vec<u8>)> {
    let loads = library.elf_program_headers().iter().filter(|segment| segment.p_type(Native) == elf::PT_LOAD);
    let (writable, code): (Vec<&elf::ProgramHeader64<Native>>, _) =
        loads.partition(|segment| segment.p_flags(Native) & elf::PF_W != 0);
    let end = |segment: &elf::ProgramHeader64<Native>| segment.p_vaddr(Native) + segment.p_memsz(Native);
    let start = writable.first()?.p_vaddr(Native) / PAGE * PAGE;
    code.iter()
        .all(|segment| segment.p_vaddr(Native) == segment.p_offset(Native) && end(segment) <= start)
        .then_some(())?;
    let mut data = vec![0; (end(writable.last()?).next_multiple_of(8) - start) as usize];
    for segment in writable {
        let bytes = segment.data(Native, ATTACHED_LIBRARY).ok()?;
        data[(segment.p_vaddr(Native) - start) as usize..][..bytes.len()].copy_from_slice(bytes);
    }
    Some((start, data))
}

/// `thread_storage` counts from the thread pointer.
fn fixups(library: &Library, loaded: &Loaded<'_>, thread_storage: u64) -> Result<Vec<Fixup>, Refusal> {
    let (symbols, relocations) =
        library.dynamic_symbol_table().zip(library.dynamic_relocations()).ok_or_else(malformed)?;
    let fixups = relocations.map(|(place, relocation)| {
        let (meaning, value) = match (relocation.flags(), relocation.target()) {
            (RelocationFlags::Elf { r_type: elf::R_X86_64_RELATIVE }, _) => (Meaning::FromBase, 0),
            (RelocationFlags::Elf { r_type: elf::R_X86_64_TPOFF64 }, _) => (Meaning::Itself, thread_storage),
            (
                RelocationFlags::Elf { r_type: elf::R_X86_64_64 | elf::R_X86_64_GLOB_DAT | elf::R_X86_64_JUMP_SLOT },
                RelocationTarget::Symbol(index),
            ) => {
                let symbol = symbols.symbol_by_index(index).map_err(|_| malformed())?;
                let name = symbol.name().unwrap_or_default();
                match loaded.definition(name) {
                    _ if !symbol.is_undefined() => (Meaning::FromBase, symbol.address()),
                    Some(found) => (if found.is_indirect { Meaning::Resolver } else { Meaning::Itself }, found.address),
                    None if symbol.is_weak() => (Meaning::Itself, 0),
                    None => return Err(Refusal::MissingSymbol(name.into())),
                }
            }
            _ => return Err(malformed()),
        };
        Ok(Fixup { place, meaning, value: value.wrapping_add_signed(relocation.addend()) })
    });
    fixups.collect()
}
