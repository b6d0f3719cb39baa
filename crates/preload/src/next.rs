//! The functions that the program would have called without heft.

use core::ffi::{CStr, c_int, c_void};
use core::marker::PhantomData;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};

use crate::loader::{LinkMap, Symbol};
use crate::{IS_ATTACHED, hooks};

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
        // SAFETY: the caller vouches that the address is set, and it never changes again. A plain load folds into the call.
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
        $(static $next: $crate::next::Next<$signature> = $crate::next::Next::new($name);)*
        pub(crate) static SLOTS: &[&$crate::next::Slot] = &[$($next.slot()),*];
    };
}
pub(crate) use next_functions;

pub type FindObject = unsafe extern "C" fn(usize, *mut c_void) -> c_int;

static FIND_OBJECT: Next<FindObject> = Next::new(c"_dl_find_object");
/// Before glibc 2.34, only a program with libpthread has this.
pub static THREAD_CLOCK: Next<unsafe extern "C" fn(libc::pthread_t, *mut libc::clockid_t) -> c_int> =
    Next::new(c"pthread_getcpuclockid");
static IS_RESOLVED: AtomicBool = AtomicBool::new(false);
/// How many objects were loaded at start-up.
static FIRST_OBJECTS: AtomicUsize = AtomicUsize::new(0);
/// The start and end of the code of each allocator other than glibc's.
static ALLOCATORS: [[AtomicU64; 2]; 4] = [const { [const { AtomicU64::new(0) }; 2] }; 4];

static OWN_CODE: [AtomicU64; 2] = [const { AtomicU64::new(0) }; 2];

pub fn find_object() -> Option<FindObject> {
    FIND_OBJECT.find()
}

/// The objects that were loaded at start-up.
pub fn first_objects() -> impl Iterator<Item = &'static LinkMap> {
    // SAFETY: the count keeps to those objects.
    unsafe { LinkMap::all() }.take(FIRST_OBJECTS.load(Relaxed))
}

/// The objects that come after this library. The attached one acts as if it came straight after the executable.
fn after_heft() -> impl Iterator<Item = &'static LinkMap> {
    first_objects().skip_while(|map| !IS_ATTACHED && !map.is_heft()).skip(1)
}

fn count_first_objects() -> usize {
    // SAFETY: only start-up's objects are loaded so far, or else the search ends at one of them.
    let all = || unsafe { LinkMap::all() };
    if !IS_ATTACHED {
        return all().count();
    }
    // Later nothing marks where they end. Those up to glibc are among them, and so is any allocator that is in use.
    all().position(is_glibc).max(all().position(LinkMap::is_loader)).map_or(0, |last| last + 1)
}

pub fn heft() -> Option<&'static LinkMap> {
    if IS_ATTACHED { Some(LinkMap::own()) } else { first_objects().find(|map| map.is_heft()) }
}

/// The definition that heft's own hides.
pub fn definition(name: &CStr) -> Option<Symbol> {
    after_heft().find_map(|map| map.symbol(name))
}

/// The definitions in every other object, before this library or after it.
pub fn definitions_elsewhere(name: &CStr) -> impl Iterator<Item = Symbol> {
    first_objects().filter(|map| !map.is_heft()).filter_map(move |map| map.symbol(name))
}

pub fn is_defined_elsewhere(name: &CStr) -> bool {
    definitions_elsewhere(name).next().is_some()
}

/// Whether a return address is in some `operator new`, or in the hook that called it.
pub fn is_operator_new(address: u64) -> bool {
    let is_in_form =
        |form: &&Slot| (address as usize - 1).wrapping_sub(form.address.load(Relaxed)) < form.size.load(Relaxed);
    is_own_code(address) || is_allocators_code(address) || hooks::cpp::NEW_SLOTS.iter().any(is_in_form)
}

pub fn is_glibc(map: &'static LinkMap) -> bool {
    map.symbol(c"gnu_get_libc_version").is_some()
}

fn is_allocator(map: &'static LinkMap) -> bool {
    map.symbol(c"malloc").is_some() && !is_glibc(map)
}

/// Whether a call came from an allocator's library.
pub fn is_allocators_code(address: u64) -> bool {
    ALLOCATORS.iter().any(|code| holds(code, address))
}

pub fn is_own_code(address: u64) -> bool {
    holds(&OWN_CODE, address)
}

fn holds([start, end]: &[AtomicU64; 2], address: u64) -> bool {
    (start.load(Relaxed)..end.load(Relaxed)).contains(&address)
}

pub fn is_allocator_glibcs() -> bool {
    definition(c"malloc").is_some_and(|malloc| is_glibc(malloc.owner))
}

/// Finds every next function. It neither allocates nor locks, and does no harm if two threads run it at once.
///
/// The first call comes before any `dlopen` adds an object, since that allocates first, and has a hook of its own.
pub fn resolve() {
    if IS_RESOLVED.load(Acquire) {
        return;
    }
    FIRST_OBJECTS.store(count_first_objects(), Relaxed);
    for slot in hooks::slots().chain([FIND_OBJECT.slot(), THREAD_CLOCK.slot()]) {
        if let Some(symbol) = definition(slot.name) {
            slot.is_allocators_own.store(is_allocator(symbol.owner), Relaxed);
            slot.size.store(symbol.size(), Relaxed);
            slot.address.store(symbol.address(), Relaxed);
        }
    }
    let allocators = after_heft().filter(|map| is_allocator(map)).filter_map(LinkMap::object);
    for ([start, end], allocator) in
        [&OWN_CODE].into_iter().zip(heft().and_then(LinkMap::object)).chain(ALLOCATORS.iter().zip(allocators))
    {
        start.store(allocator.code().start, Relaxed);
        end.store(allocator.code().end, Relaxed);
    }
    IS_RESOLVED.store(true, Release);
}

/// Withdraws the hooks that have nothing to forward to.
///
/// A C program has no `operator new`. C++ libraries that it loads later must each bind to their own, as they would
/// without heft; those call `malloc`, and are seen there. Before glibc 2.34, libdl and libpthread may come late too.
pub fn hide_unneeded_hooks() {
    // Linking to heft lets a program use them with no other library.
    let is_linked = |slot: &Slot| crate::IS_STANDALONE && first_objects().any(|map| map.calls(slot.name));
    let optional = [hooks::cpp::NEW_SLOTS, hooks::cpp::DELETE_SLOTS, hooks::libraries::SLOTS, hooks::lifecycle::SLOTS];
    let optional = optional.into_iter().flatten();
    let unneeded = optional.filter(|slot| slot.address.load(Relaxed) == 0 && !is_linked(slot));
    Symbol::hide_all(unneeded.filter_map(|slot| heft()?.symbol(slot.name)));
}

/// Whether something before heft defines `free`, so that the loader's calls to it may not be seen.
pub fn program_has_own_free() -> bool {
    let first = first_objects().find_map(|map| map.symbol(c"free"));
    let is_seen = |owner: &LinkMap| owner.is_heft() || after_heft().any(|map| core::ptr::eq(map, owner));
    first.is_some_and(|first| !is_seen(first.owner))
}
