//! The loader's list of objects, found as debuggers find it, and which loader it is.
//!
//! A recorded command may start a musl program, whose loader obeys `LD_PRELOAD` too and stops at any missing symbol.
//! So the injected library refers to glibc's own only weakly, and under musl passes every call on.

use core::ffi::{c_char, c_int};
use core::sync::atomic::{AtomicBool, AtomicI32, Ordering::Relaxed};

use libc::Elf64_Ehdr;

static IS_HEFT_UNLISTED: AtomicBool = AtomicBool::new(false);

/// The public start of the loader's `struct link_map`.
#[repr(C)]
pub struct LinkMap {
    pub(super) bias: u64,
    pub(super) name: *const c_char,
    pub(super) dynamic: *const [u64; 2],
    pub(super) next: *const LinkMap,
}

#[repr(C)]
pub struct Rendezvous {
    version: c_int,
    pub first: *const LinkMap,
    /// A function of the loader's.
    pub breakpoint: u64,
    /// 0 unless objects are being added to the list or taken off it.
    pub(super) state: AtomicI32,
}

unsafe extern "C" {
    static _r_debug: Rendezvous;
}

#[cfg(loads_under_musl)]
core::arch::global_asm!(".weak _r_debug", ".weak __libc_stack_end", ".weak _dl_debug_addr");

/// Null under musl. The compiler would take it that no static is, and read it ahead of any check.
fn glibcs() -> *const Rendezvous {
    core::hint::black_box(&raw const _r_debug)
}

pub fn is_glibcs() -> bool {
    !glibcs().is_null()
}

pub fn rendezvous() -> &'static Rendezvous {
    #[cfg(loads_under_musl)]
    if !is_glibcs() {
        unsafe extern "C" {
            static _dl_debug_addr: &'static Rendezvous;
        }
        // SAFETY: musl's loader has this instead, and fills it in before any other code runs. The read is volatile so
        // that it is not made under glibc too.
        return unsafe { (&raw const _dl_debug_addr).read_volatile() };
    }
    // SAFETY: glibc's loader sets these fields before any other code runs.
    unsafe { &*glibcs() }
}

/// Says that this library was mapped without the loader, which does not know of it.
pub fn note_heft_is_unlisted() {
    IS_HEFT_UNLISTED.store(true, Relaxed);
}

pub fn is_heft_unlisted() -> bool {
    IS_HEFT_UNLISTED.load(Relaxed)
}

/// Whether an address is in this library's code, which lies between its header and its dynamic section.
pub fn is_hefts_code(address: u64) -> bool {
    ((&raw const __ehdr_start) as u64..(&raw const _DYNAMIC) as u64).contains(&address)
}

unsafe extern "C" {
    static _DYNAMIC: [u64; 2];
    static __ehdr_start: Elf64_Ehdr;
}

/// What the loader would know of this library.
#[repr(C)]
struct OwnMap(*const Elf64_Ehdr, *const c_char, *const [u64; 2], usize);

// SAFETY: it never changes.
unsafe impl Sync for OwnMap {}

static OWN_MAP: OwnMap = OwnMap(&raw const __ehdr_start, c"libheft.so".as_ptr(), &raw const _DYNAMIC, 0);

impl LinkMap {
    /// The loaded objects, in the order in which symbols are looked up.
    ///
    /// # Safety
    /// Only those that were loaded at start-up may be visited, since they alone are never unloaded.
    pub unsafe fn all() -> impl Iterator<Item = &'static Self> {
        // SAFETY: the caller keeps to entries that stay.
        unsafe { core::iter::successors(rendezvous().first.as_ref(), |map| map.next.as_ref()) }
    }

    /// For when this library is not among them.
    pub fn own() -> &'static Self {
        // SAFETY: the layouts agree, and a library's bias is the address of its header.
        unsafe { &*(&raw const OWN_MAP).cast() }
    }

    pub fn is_heft(&self) -> bool {
        self.dynamic == &raw const _DYNAMIC
    }
}
