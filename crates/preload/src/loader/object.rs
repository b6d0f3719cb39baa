//! Loaded objects: the executable and its libraries.

use core::ffi::{CStr, c_char, c_int, c_void};
use core::ops::Range;
use core::ptr::from_mut;
use core::slice;
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use heft_unwind::{Section, Tables};
use libc::{Elf64_Ehdr, Elf64_Phdr};

use super::link_map::{LinkMap, is_heft_unlisted, is_hefts_code, rendezvous};

const NT_GNU_BUILD_ID: u32 = 3;

type FindObject = unsafe extern "C" fn(usize, *mut c_void) -> c_int;
type Callback = unsafe extern "C" fn(*mut libc::dl_phdr_info, usize, *mut c_void) -> c_int;
type Iterate = unsafe extern "C" fn(Callback, *mut c_void) -> c_int;

/// The address of `_dl_find_object`, or 0 before glibc 2.35.
static FIND_OBJECT: AtomicUsize = AtomicUsize::new(0);
/// The address of libc's `dl_iterate_phdr`.
static ITERATE: AtomicUsize = AtomicUsize::new(0);

pub(super) fn find_objects_with(find_object: usize, iterate: usize) {
    FIND_OBJECT.store(find_object, Relaxed);
    ITERATE.store(iterate, Relaxed);
}

fn find_object() -> Option<FindObject> {
    // SAFETY: it is 0 or the address of that function.
    unsafe { core::mem::transmute(FIND_OBJECT.load(Relaxed)) }
}

/// glibc's `struct dl_find_object`.
#[repr(C)]
pub struct Found {
    flags: u64,
    start: usize,
    end: usize,
    link_map: *const LinkMap,
    unwind_header: u64,
    reserved: [u64; 7],
}

impl Found {
    /// What glibc would say of an object, if it had loaded it.
    pub fn describing(map: &'static LinkMap) -> Option<Self> {
        let object = map.object()?;
        let (start, end) = (object.bias as usize, object.of_kind(libc::PT_LOAD).last()?.0.end as usize);
        Some(Self { flags: 0, start, end, link_map: map, unwind_header: object.unwind_header()?, reserved: [0; 7] })
    }
}

impl LinkMap {
    pub fn object(&self) -> Option<Object> {
        // Attaching must not wait for the lock that older versions of glibc take to find an object.
        let by_header = (is_heft_unlisted() && (self.is_heft() || find_object().is_none()))
            .then(|| Object::of(self, self.dynamic as u64, 0));
        by_header.flatten().or_else(|| Object::containing(self.dynamic as u64))
    }
}

/// An object that stays loaded while this value is in use.
#[derive(Clone, Copy)]
pub struct Object {
    /// The loader's copy of the path. The loader frees it after unmapping the object, which is how heft finds out.
    pub name: *const c_char,
    pub bias: u64,
    segments: &'static [Elf64_Phdr],
}

impl Object {
    pub fn containing(address: u64) -> Option<Self> {
        if is_heft_unlisted() && is_hefts_code(address) {
            return LinkMap::own().object();
        }
        match find_object() {
            Some(find) => Self::find_without_lock(find, address),
            None => Self::find_by_iterating(address),
        }
    }

    /// The name of the object at `address`, without touching the object, which another thread may be unloading.
    pub fn name_at(address: u64) -> Option<usize> {
        Self::find_by_iterating(address).map(|object| object.name as usize)
    }

    fn find_without_lock(find: FindObject, address: u64) -> Option<Self> {
        // SAFETY: zeroes are valid, and `Found` is glibc's structure.
        let (map, start) = unsafe {
            let mut found: Found = core::mem::zeroed();
            if find(address as usize, from_mut(&mut found).cast()) != 0 {
                return None;
            }
            (found.link_map.as_ref()?, found.start)
        };
        Self::of(map, address, start)
    }

    /// `start` is that of the mapping which holds `address`, or 0 if it is not known.
    fn of(map: &LinkMap, address: u64, start: usize) -> Option<Self> {
        // SAFETY: the kernel describes the executable, and a library's first segment starts with its ELF header. Where
        // segments have gaps between them glibc gives the one that holds the address, and the bias is the start.
        let (first, count) = unsafe {
            if core::ptr::eq(map, rendezvous().first) {
                (libc::getauxval(libc::AT_PHDR), libc::getauxval(libc::AT_PHNUM))
            } else {
                let is_header =
                    |&at: &u64| at != 0 && crate::sys::is_readable(at) && *(at as *const [u8; 4]) == *b"\x7fELF";
                let at = if start != 0 && start as u64 == map.bias {
                    map.bias
                } else {
                    [start as u64, map.bias].into_iter().find(is_header)?
                };
                let header = &*(at as *const Elf64_Ehdr);
                // Tools such as patchelf may move the table out of the first page.
                if header.e_phoff + u64::from(header.e_phnum) * size_of::<Elf64_Phdr>() as u64
                    > crate::sys::SMALLEST_PAGE as u64
                {
                    return Self::find_by_iterating(address);
                }
                (at + header.e_phoff, header.e_phnum.into())
            }
        };
        // SAFETY: the table has just been shown to be mapped.
        let segments = unsafe { slice::from_raw_parts(first as *const Elf64_Phdr, count as usize) };
        Some(Self { name: map.name, bias: map.bias, segments })
    }

    /// For glibc before 2.35. This holds a lock of the loader's for a moment.
    fn find_by_iterating(address: u64) -> Option<Self> {
        unsafe extern "C" fn visit(info: *mut libc::dl_phdr_info, _: usize, search: *mut c_void) -> c_int {
            // SAFETY: the loader describes a loaded object, and passes `search` through.
            let (info, (address, found)) = unsafe { (&*info, &mut *search.cast::<(u64, Option<Object>)>()) };
            // SAFETY: as above.
            let segments = unsafe { slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into()) };
            let object = Object { name: info.dlpi_name, bias: info.dlpi_addr, segments };
            *found = object.segment_at(*address).map(|_| object);
            found.is_some().into()
        }
        let mut search = (address, None::<Self>);
        // SAFETY: the address is 0 or that function's, and `visit` reads `search` as this type.
        unsafe {
            core::mem::transmute::<usize, Option<Iterate>>(ITERATE.load(Relaxed))?(visit, from_mut(&mut search).cast())
        };
        search.1
    }

    fn of_kind(&self, kind: u32) -> impl Iterator<Item = (Range<u64>, &'static Elf64_Phdr)> {
        self.segments.iter().filter(move |segment| segment.p_type == kind).map(|segment| {
            let start = self.bias.wrapping_add(segment.p_vaddr);
            (start..start + segment.p_memsz, segment)
        })
    }

    fn segment_at(&self, address: u64) -> Option<(Range<u64>, &'static Elf64_Phdr)> {
        self.of_kind(libc::PT_LOAD).find(|(range, _)| range.contains(&address))
    }

    pub fn segment_range(&self, address: u64) -> Option<Range<u64>> {
        Some(self.segment_at(address)?.0)
    }

    /// Its lowest address.
    pub fn start(&self) -> u64 {
        self.of_kind(libc::PT_LOAD).next().map_or(self.bias, |(range, _)| range.start)
    }

    /// The readable bytes from `address` to the end of its segment.
    pub fn bytes_from(&self, address: u64) -> Option<Section<'static>> {
        let (range, _) = self.segment_at(address).filter(|(_, segment)| segment.p_flags & libc::PF_R != 0)?;
        // SAFETY: the loader mapped the whole segment.
        Some(Section { address, bytes: unsafe { slice::from_raw_parts(address as _, (range.end - address) as usize) } })
    }

    /// The addresses of a plain function or a variable that it exports.
    pub fn extent_of(&self, name: &CStr) -> Option<Range<u64>> {
        let dynamic = self.of_kind(libc::PT_DYNAMIC).next()?.0.start as _;
        LinkMap { bias: self.bias, name: self.name, dynamic, next: core::ptr::null() }.extent_of(name)
    }

    /// The bytes of its thread-local variables.
    pub fn thread_local_bytes(&self) -> u64 {
        self.of_kind(libc::PT_TLS).next().map_or(0, |(_, segment)| segment.p_memsz)
    }

    pub fn is_loader(&self) -> bool {
        self.code().contains(&rendezvous().breakpoint)
    }

    /// From the first to the last byte of code.
    pub fn code(&self) -> Range<u64> {
        let code = self.of_kind(libc::PT_LOAD).filter(|(_, segment)| segment.p_flags & libc::PF_X != 0);
        code.map(|(range, _)| range).reduce(|all, range| all.start..range.end).unwrap_or_default()
    }

    /// The whole words that the loader made read-only once it had relocated them.
    pub fn relocated_constants(&self) -> Range<u64> {
        let range = self.of_kind(libc::PT_GNU_RELRO).next().map(|(range, _)| range).unwrap_or_default();
        range.start.next_multiple_of(8)..range.end & !7
    }

    /// The protection that the loader gave the page at `address`.
    pub fn protection_at(&self, address: u64) -> Option<c_int> {
        let flags = self.segment_at(address)?.1.p_flags;
        let rights = [(libc::PF_R, libc::PROT_READ), (libc::PF_W, libc::PROT_WRITE), (libc::PF_X, libc::PROT_EXEC)];
        Some(rights.iter().filter(|(flag, _)| flags & flag != 0).map(|(_, right)| right).sum())
    }

    pub fn path(&self) -> &CStr {
        // SAFETY: the loader's names end in a zero, as does the kernel's for the executable, which the loader lacks.
        unsafe { CStr::from_ptr(if *self.name == 0 { libc::getauxval(libc::AT_EXECFN) as _ } else { self.name }) }
    }

    /// The address of `.eh_frame_hdr`.
    fn unwind_header(&self) -> Option<u64> {
        Some(self.of_kind(libc::PT_GNU_EH_FRAME).next()?.0.start)
    }

    /// A path that opens its file, unless that has been replaced or the working directory has changed. The vDSO has none.
    pub fn file(&self) -> Option<&CStr> {
        // SAFETY: the loader's names end in a zero.
        let name = unsafe { CStr::from_ptr(self.name) };
        if name.is_empty() { Some(c"/proc/self/exe") } else { name.to_bytes().contains(&b'/').then_some(name) }
    }

    /// What is mapped of the first `length` bytes of its file.
    pub fn start_of_file(&self, length: usize) -> Option<&'static [u8]> {
        let (range, segment) = self.of_kind(libc::PT_LOAD).find(|(_, segment)| segment.p_offset == 0)?;
        self.bytes_from(range.start)?.bytes.get(..length.min(segment.p_filesz as usize))
    }

    pub fn unwind_tables(&self) -> Option<Tables<'static>> {
        Tables::new(self.bytes_from(self.unwind_header()?)?, |entries| self.bytes_from(entries))
    }

    pub fn build_id(&self) -> Option<&'static [u8]> {
        self.of_kind(libc::PT_NOTE).find_map(|(range, segment)| {
            let mut notes = self.bytes_from(range.start)?.bytes.get(..segment.p_memsz as usize)?;
            let alignment = if segment.p_align == 8 { 8 } else { 4 };
            loop {
                let field = |at: usize| Some(u32::from_ne_bytes(*notes.get(at..)?.first_chunk()?));
                let (name_size, size, kind) = (field(0)? as usize, field(4)? as usize, field(8)?);
                let start = (12 + name_size).next_multiple_of(alignment);
                if kind == NT_GNU_BUILD_ID && notes.get(12..12 + name_size)? == b"GNU\0" {
                    return notes.get(start..start + size);
                }
                notes = notes.get((start + size).next_multiple_of(alignment)..)?;
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_ways_of_finding_an_object_agree() {
        // SAFETY: the name ends in a zero.
        let address = |name: &CStr| unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) } as usize;
        find_objects_with(address(c"_dl_find_object"), address(c"dl_iterate_phdr"));
        let describe = |object: Object| (object.name, object.bias, object.code(), object.build_id());
        // SAFETY: the test loads no library.
        for map in unsafe { LinkMap::all() } {
            let (found, iterated) = (map.object().unwrap(), Object::find_by_iterating(map.dynamic as u64).unwrap());
            assert_eq!(describe(found), describe(iterated));
            assert!(found.unwind_tables().is_some() && !found.code().is_empty(), "{:?}", found.path());
        }
        assert!(Object::containing(8).is_none() && Object::find_by_iterating(8).is_none());
    }
}
