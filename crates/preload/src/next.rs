//! The functions that the program would have called without heft.

use core::ffi::{CStr, c_int};
use core::marker::PhantomData;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};

use crate::loader::{self, LinkMap};
use crate::{patched_libraries, sys};

/// A function of the next library in line. `F` is its pointer type.
#[repr(transparent)]
pub struct Next<F>(Slot, PhantomData<F>);

/// A [`Next`] of any type.
pub struct Slot {
    pub name: &'static CStr,
    address: AtomicUsize,
    size: AtomicUsize,
    /// The library that defines it is an allocator, which need not pass through `malloc` to serve it.
    is_allocators_own: AtomicBool,
}

impl Slot {
    /// 0 before start-up, and if no library defines the function.
    pub fn address(&self) -> usize {
        self.address.load(Relaxed)
    }

    pub fn is_defined(&self) -> bool {
        self.address() != 0
    }

    /// Whether a return address lies in the function.
    pub fn is_returned_to_by(&self, address: u64) -> bool {
        (address as usize - 1).wrapping_sub(self.address.load(Relaxed)) < self.size.load(Relaxed)
    }

    #[inline(always)]
    pub fn is_allocators_own(&self) -> bool {
        self.is_allocators_own.load(Relaxed)
    }
}

impl<F: Copy> Next<F> {
    pub const fn new(name: &'static CStr) -> Self {
        Self(
            Slot {
                name,
                address: AtomicUsize::new(0),
                size: AtomicUsize::new(0),
                is_allocators_own: AtomicBool::new(false),
            },
            PhantomData,
        )
    }

    pub const fn slot(&self) -> &Slot {
        &self.0
    }

    /// For start-up, while there is only one thread. Returns the address that it had.
    pub fn replace(&self, address: usize) -> usize {
        self.0.address.swap(address, Relaxed)
    }

    /// `None` before start-up, and if no library defines the function.
    #[inline(always)]
    pub fn find(&self) -> Option<F> {
        let address = self.0.address.load(Relaxed);
        // SAFETY: `F` is the pointer type of the function with this name.
        (address != 0).then(|| unsafe { core::mem::transmute_copy(&address) })
    }

    /// # Safety
    /// [`resolve`] must have run, and every glibc must define the function.
    #[inline(always)]
    pub unsafe fn get(&self) -> F {
        // SAFETY: the caller vouches that the address is set, and only start-up changes it. A plain load folds into the call.
        unsafe { self.0.address.as_ptr().cast::<F>().read() }
    }

    #[inline(always)]
    pub fn is_allocators_own(&self) -> bool {
        self.0.is_allocators_own()
    }
}

/// Declares a static [`Next`] for each function, and `SLOTS`, the list of them all.
macro_rules! next_functions {
    ($($next:ident = $name:literal: $signature:ty;)*) => {
        $(pub static $next: $crate::next::Next<$signature> = $crate::next::Next::new($name);)*
        pub const SLOTS: &[&$crate::next::Slot] = &[$($next.slot()),*];
    };
}
pub(crate) use next_functions;

/// Before glibc 2.34, only a program with libpthread has this.
pub static THREAD_CLOCK: Next<unsafe extern "C" fn(libc::pthread_t, *mut libc::clockid_t) -> c_int> =
    Next::new(c"pthread_getcpuclockid");
static MAY_NEST: AtomicBool = AtomicBool::new(false);
static IS_RESOLVED: AtomicBool = AtomicBool::new(false);
/// The start and end of the code of each allocator other than glibc's.
static ALLOCATORS: [[AtomicU64; 2]; 4] = [const { [const { AtomicU64::new(0) }; 2] }; 4];

fn is_allocator(map: &'static LinkMap) -> bool {
    map.symbol(c"malloc").is_some() && !map.is_glibc()
}

/// Whether a call came from an allocator's library, or from where one that is linked in maps its memory.
pub fn is_allocators_code(address: u64) -> bool {
    ALLOCATORS.iter().any(|[start, end]| (start.load(Relaxed)..end.load(Relaxed)).contains(&address))
        || patched_libraries::is_mapper(address)
}

/// Whether the allocator may call a hook while it serves another. glibc's does not, so there a call that seems nested
/// comes from a signal handler, or follows a jump out of `malloc` that heft did not see.
#[inline(always)]
pub fn allocator_may_nest() -> bool {
    MAY_NEST.load(Relaxed)
}

#[inline(always)]
pub fn note_allocator_may_nest() {
    if !allocator_may_nest() {
        MAY_NEST.store(true, Relaxed);
    }
}

/// Finds the next functions. It neither allocates nor locks, and does no harm if two threads run it at once.
///
/// The first call comes before any `dlopen` adds an object, since that allocates first, and has a hook of its own.
pub fn resolve(slots: impl Iterator<Item = &'static Slot>) {
    if IS_RESOLVED.load(Acquire) {
        return;
    }
    loader::note_first_objects();
    // SAFETY: it is that function, which every libc has.
    unsafe { sys::read_clock_with(loader::in_libc(c"clock_gettime").map_or(0, |symbol| symbol.address())) };
    let thread_clock = THREAD_CLOCK.slot();
    thread_clock.address.store(loader::in_libc(thread_clock.name).map_or(0, |symbol| symbol.address()), Relaxed);
    for slot in slots {
        if let Some(symbol) = loader::definition(slot.name) {
            slot.is_allocators_own.store(is_allocator(symbol.owner), Relaxed);
            slot.size.store(symbol.size(), Relaxed);
            slot.address.store(symbol.address(), Relaxed);
        }
    }
    let allocators = loader::after_heft().filter(|map| is_allocator(map)).filter_map(LinkMap::object);
    for ([start, end], allocator) in ALLOCATORS.iter().zip(allocators) {
        start.store(allocator.code().start, Relaxed);
        end.store(allocator.code().end, Relaxed);
    }
    // Before glibc 2.34, a program's `__malloc_hook` runs inside `malloc`, and calls it again.
    if !loader::is_allocator_glibcs() || loader::in_libc(c"__malloc_hook").is_some() {
        note_allocator_may_nest();
    }
    IS_RESOLVED.store(true, Release);
}
