//! A library's `.debug_frame`, which the loader does not map. It is copied from the file when a frame has no other rule.

use core::ptr::{NonNull, null_mut};
use core::slice;
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::{AcqRel, Acquire};

use heft_unwind::cfi::debug_frame::{self, IndexEntry};
use heft_unwind::{Rule, Tables};
use libc::{Elf64_Ehdr, Elf64_Shdr};

use crate::loader::{self, Object};
use crate::sys::{self, Descriptor};

/// The program waits while the section is read. That of a million functions is about this large.
const MAX_BYTES: u64 = 64 << 20;
/// The start of a file has its headers and its build id.
const IDENTIFYING_BYTES: usize = 4096;
const SHT_PROGBITS: u32 = 1;
const SHF_COMPRESSED: u64 = 0x800;
/// No entry of a function is smaller: a length, a reference and two addresses.
const SMALLEST_ENTRY: usize = 24;

/// The file has been tried, and gave nothing.
const ABSENT: *mut Sizes = NonNull::dangling().as_ptr();

/// Null until the file has been tried. Otherwise [`ABSENT`], or a mapping with [`Sizes`], the section and its index.
pub struct DebugFrame(AtomicPtr<Sizes>);

#[derive(Clone, Copy)]
struct Sizes {
    mapping: usize,
    section: usize,
    functions: usize,
}

impl DebugFrame {
    #[cold]
    #[inline(never)]
    pub fn rule(&self, object: &Object, return_address: u64) -> Rule {
        if self.0.load(Acquire).is_null() {
            let copy = copy_of(object).unwrap_or(ABSENT);
            if self.0.compare_exchange(null_mut(), copy, AcqRel, Acquire).is_err() {
                // SAFETY: another thread came first, and none has seen this copy.
                unsafe { release(copy) };
            }
        }
        let copy = self.0.load(Acquire);
        if copy.is_null() || copy == ABSENT {
            return Rule::NO_TABLE;
        }
        // SAFETY: `copy_of` laid it out so. It stays until the library is unloaded, and this thread has a frame there.
        let tables = unsafe {
            let (Sizes { section, functions, .. }, start) = (*copy, copy.add(1).cast::<u8>());
            let index = slice::from_raw_parts(start.add(section).cast(), functions);
            Tables::of_debug_frame(slice::from_raw_parts(start, section), index)
        };
        Rule::find(&tables, return_address.wrapping_sub(object.bias))
    }

    /// # Safety
    /// The library must have been unloaded.
    pub unsafe fn forget(&self) {
        // SAFETY: no thread has a frame in the library, so none looks for its rules.
        unsafe { release(self.0.swap(null_mut(), AcqRel)) };
    }
}

/// # Safety
/// Nothing may use the copy afterwards.
unsafe fn release(copy: *mut Sizes) {
    if let Some(copy) = NonNull::new(copy).filter(|_| copy != ABSENT) {
        // SAFETY: the mapping starts with its own size.
        unsafe { sys::unmap(copy.cast(), copy.as_ref().mapping) };
    }
}

fn copy_of(object: &Object) -> Option<*mut Sizes> {
    // Before it attaches, heft does not check that the process's sandbox lets it open files.
    if loader::is_heft_unlisted() {
        return None;
    }
    let file = Descriptor::open(object.file()?, libc::O_RDONLY)?;
    let section = find_section(&file, object.start_of_file(IDENTIFYING_BYTES)?)?;
    let length = section.sh_size as usize;
    let room = length + length / SMALLEST_ENTRY * size_of::<IndexEntry>();
    let mut sizes = Sizes { mapping: size_of::<Sizes>() + room, section: length, functions: 0 };
    let copy = sys::map_private(sizes.mapping)?.cast::<Sizes>();
    // SAFETY: the mapping is new, and has this much room after the sizes.
    let (bytes, index) = unsafe { slice::from_raw_parts_mut(copy.add(1).cast().as_ptr(), room) }.split_at_mut(length);
    let index = index.as_chunks_mut().0;
    if file.read_at(section.sh_offset, bytes) {
        for (place, entry) in index.iter_mut().zip(debug_frame::index_entries(bytes)) {
            *place = entry;
            sizes.functions += 1;
        }
    }
    debug_frame::sort(&mut index[..sizes.functions]);
    // SAFETY: the mapping starts with room for them.
    unsafe { copy.write(sizes) };
    Some(copy.as_ptr())
}

/// Whether the file holds `expected` at `offset`. It is read in pieces, since the program may have little stack left.
fn holds(file: &Descriptor, offset: u64, expected: &[u8]) -> bool {
    let mut buffer = [0; 512];
    (offset..).step_by(buffer.len()).zip(expected.chunks(buffer.len())).all(|(offset, piece)| {
        let buffer = &mut buffer[..piece.len()];
        file.read_at(offset, buffer) && buffer == piece
    })
}

/// # Safety
/// Any bytes must be a valid `T`.
unsafe fn read<T>(file: &Descriptor, offset: u64) -> Option<T> {
    // SAFETY: the caller vouches for `T`, and the slice is the value's own bytes.
    unsafe {
        let mut value: T = core::mem::zeroed();
        file.read_at(offset, slice::from_raw_parts_mut((&raw mut value).cast(), size_of::<T>())).then_some(value)
    }
}

/// The path may lead to another build by now. `loaded` is the start of the one that runs.
fn find_section(file: &Descriptor, loaded: &[u8]) -> Option<Elf64_Shdr> {
    // SAFETY: it is made of numbers.
    let header: Elf64_Ehdr = unsafe { read(file, 0) }?;
    let section = |number: u16| {
        let offset = header.e_shoff.checked_add(u64::from(number) * size_of::<Elf64_Shdr>() as u64)?;
        // SAFETY: as above.
        unsafe { read::<Elf64_Shdr>(file, offset) }
    };
    let names = section(header.e_shstrndx)?.sh_offset;
    let mut found = None;
    for number in 0..header.e_shnum {
        let Some(section) = section(number).filter(|section| section.sh_type == SHT_PROGBITS) else { continue };
        let mut name = [0; 16];
        // The last name of a file may be closer to its end than this, so a short read is no failure.
        _ = file.read_at(names.checked_add(section.sh_name.into())?, &mut name);
        let is_named = |wanted: &str| name.split(|&byte| byte == 0).next() == Some(wanted.as_bytes());
        if is_named(debug_frame::GO_SECTION) {
            return None;
        } else if is_named(debug_frame::NAME) {
            found = Some(section);
        }
    }
    let is_usable = |section: &Elf64_Shdr| section.sh_flags & SHF_COMPRESSED == 0 && section.sh_size <= MAX_BYTES;
    found.filter(|section| is_usable(section) && holds(file, 0, loaded))
}
