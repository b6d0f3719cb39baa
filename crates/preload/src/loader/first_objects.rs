//! The objects that were loaded at start-up. They are never unloaded, so they can be searched without a lock.

use core::ffi::CStr;
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::link_map::{LinkMap, is_heft_unlisted};
use super::object;
use super::symbols::Symbol;

static COUNT: AtomicUsize = AtomicUsize::new(0);

/// Must come before the other functions here, and before any `dlopen` that a preloaded library could miss.
pub fn note_first_objects() {
    // SAFETY: only start-up's objects are loaded so far, or else the search ends at one of them.
    let all = || unsafe { LinkMap::all() };
    let count = if is_heft_unlisted() {
        // In a running process nothing marks where they end. Those up to glibc are among them, and so is any allocator
        // that is in use.
        all().position(LinkMap::is_glibc).max(all().position(LinkMap::is_loader)).map_or(0, |last| last + 1)
    } else {
        all().count()
    };
    COUNT.store(count, Relaxed);
    let address = |name| in_libc(name).map_or(0, Symbol::address);
    object::find_objects_with(address(c"_dl_find_object"), address(c"dl_iterate_phdr"));
}

/// For heft's own calls: the C library's or the loader's definition, and not that of a sanitizer or of another hook.
pub fn in_libc(name: &CStr) -> Option<Symbol> {
    // Otherwise it is in the loader, in libpthread or in musl, and whatever overrides those comes earlier in the list.
    definitions_elsewhere(name).find(|symbol| symbol.owner.is_glibc()).or_else(|| definitions_elsewhere(name).last())
}

pub fn first_objects() -> impl Iterator<Item = &'static LinkMap> {
    // SAFETY: the count keeps to those objects.
    unsafe { LinkMap::all() }.take(COUNT.load(Relaxed))
}

pub fn is_first(object: &object::Object) -> bool {
    first_objects().any(|map| map.name == object.name)
}

/// The objects that come after this library. An unlisted one acts as if it came straight after the executable.
pub fn after_heft() -> impl Iterator<Item = &'static LinkMap> {
    first_objects().skip_while(|map| !is_heft_unlisted() && !map.is_heft()).skip(1)
}

pub fn heft() -> Option<&'static LinkMap> {
    if is_heft_unlisted() { Some(LinkMap::own()) } else { first_objects().find(|map| map.is_heft()) }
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

pub fn is_allocator_glibcs() -> bool {
    definition(c"malloc").is_some_and(|malloc| malloc.owner.is_glibc())
}

/// Whether something before heft defines `free`, so that the loader's calls to it may not be seen.
pub fn program_has_own_free() -> bool {
    let first = first_objects().find_map(|map| map.symbol(c"free"));
    let is_seen = |owner: &LinkMap| owner.is_heft() || after_heft().any(|map| core::ptr::eq(map, owner));
    first.is_some_and(|first| !is_seen(first.owner))
}
