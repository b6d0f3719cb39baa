//! The program and the libraries that a process has loaded, by their headers in its memory.

use std::fs::File;
use std::ops::Range;
use std::path::PathBuf;

use heft_model::{file_name, is_allocator_library};
use heft_procfs::User;
use heft_procfs::maps::Region;
use object::NativeEndian as Endian;
use object::elf::{ELFMAG, FileHeader64, PF_W, PT_LOAD, PT_TLS, ProgramHeader64};
use rustc_hash::FxHashSet;

use crate::memory::Memory;

/// No linker writes more program headers.
const MOST_SEGMENTS: u16 = 64;

pub struct Module {
    pub path: PathBuf,
    /// What the loader added to the addresses in the file.
    pub bias: u64,
    pub range: Range<u64>,
    /// Its writable segments, with the zeroed parts that are in no file.
    pub variables: Vec<Range<u64>>,
    /// The size of its thread-local variables, rounded up to their alignment.
    pub thread_local_bytes: u64,
    pub is_program: bool,
    /// It is opened while the process is stopped, since the file may go afterwards.
    pub file: Option<File>,
}

impl Module {
    pub fn name(&self) -> &str {
        file_name(self.path.to_str().unwrap_or("[unknown]"))
    }

    pub fn is_glibc(&self) -> bool {
        self.name().starts_with("libc.so") || self.name().starts_with("libc-2.")
    }

    pub fn is_hefts(&self) -> bool {
        self.name().starts_with("libheft") || self.name().starts_with("memfd:heft-")
    }

    pub fn is_allocator(&self) -> bool {
        is_allocator_library(self.name())
    }

    fn at(memory: &Memory, first: &Region) -> Option<Self> {
        let header: FileHeader64<Endian> = memory.read(first.range.start)?;
        (header.e_ident.magic == ELFMAG).then_some(())?;
        let table = first.range.start.checked_add(header.e_phoff.get(Endian))?;
        let places = (0..header.e_phnum.get(Endian).min(MOST_SEGMENTS))
            .map(|index| table.saturating_add(u64::from(index) * size_of::<ProgramHeader64<Endian>>() as u64));
        let segments: Vec<ProgramHeader64<Endian>> =
            places.map(|at| first.range.contains(&at).then(|| memory.read(at))?).collect::<Option<_>>()?;
        let of_kind = |kind| segments.iter().filter(move |segment| segment.p_type.get(Endian) == kind);
        let bias =
            first.range.start.wrapping_sub(of_kind(PT_LOAD).next()?.p_vaddr.get(Endian) & !(memory.page_bytes - 1));
        let range = |segment: &ProgramHeader64<Endian>| {
            let start = bias.wrapping_add(segment.p_vaddr.get(Endian));
            start..start.saturating_add(segment.p_memsz.get(Endian))
        };
        let thread_local = of_kind(PT_TLS)
            .find_map(|it| it.p_memsz.get(Endian).checked_next_multiple_of(it.p_align.get(Endian).max(1)));
        Some(Self {
            path: first.path.clone(),
            bias,
            range: first.range.start..range(of_kind(PT_LOAD).next_back()?).end,
            variables: of_kind(PT_LOAD).filter(|it| it.p_flags.get(Endian) & PF_W != 0).map(range).collect(),
            thread_local_bytes: thread_local.unwrap_or(0),
            is_program: false,
            file: None,
        })
    }
}

/// In order of address.
pub fn find(pid: u32, user: &User, memory: &Memory, regions: &[Region]) -> Vec<Module> {
    let with_code = FxHashSet::from_iter(regions.iter().filter(|region| region.is_code()).map(|region| region.inode));
    let is_start = |it: &&Region| it.is_file() && it.offset == 0 && !it.is_shared && with_code.contains(&it.inode);
    let (mut modules, program) = (Vec::<Module>::new(), heft_procfs::process::executable(pid));
    for region in regions.iter().filter(is_start) {
        // Several segments may start in a file's first page.
        let is_known = modules.last().is_some_and(|last| last.range.contains(&region.range.start));
        // A program may also map its own file in order to read it.
        let is_loaded = |module: &Module| {
            let rest = &regions[regions.partition_point(|other| other.range.start < module.range.start)..];
            let mut own = rest.iter().take_while(|other| other.range.start < module.range.end);
            own.any(|other| other.is_code() && other.inode == region.inode)
        };
        if let Some(module) = Module::at(memory, region).filter(|module| !is_known && is_loaded(module)) {
            let file = region.open(pid, user).next().filter(|file| heft_procfs::descriptors::can_keep(file));
            modules.push(Module { is_program: program.as_ref() == Some(&region.path), file, ..module });
        }
    }
    modules
}

/// The index of the module that holds an address.
pub fn holding(modules: &[Module], address: u64) -> Option<usize> {
    let index = modules.partition_point(|module| module.range.start <= address).checked_sub(1)?;
    modules[index].range.contains(&address).then_some(index)
}
