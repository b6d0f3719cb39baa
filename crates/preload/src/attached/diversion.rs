//! Leading a running program's calls to the hooks, and back.
//!
//! Each word that the loader has bound is swapped, and so is the definition's symbol, which serves lazy binding and
//! libraries that are loaded later. Every single swap leaves a program that works.

use core::ffi::CStr;
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::{fast_paths, operator_new};
use crate::backend::Backend;
use crate::buffer::Buffer;
use crate::hooks::{self, cpp};
use crate::loader::{self, LinkMap, LoaderLock};
use crate::mode::Mode;
use crate::next::Slot;
use crate::sys;

/// Hooks that forward to a function of another name.
const ALIASES: [&CStr; 6] = [c"mmap64", c"execv", c"execvp", c"execl", c"execlp", c"execle"];
/// The loader keeps its own pointers to these, with no relocation.
const USED_BY_LOADER: [&CStr; 4] = [c"malloc", c"calloc", c"realloc", c"free"];

#[derive(Clone, Copy)]
struct Diversion {
    name: &'static CStr,
    /// 0 for a weak reference that nothing defines.
    original: usize,
    hook: usize,
}

/// Set once. Afterwards the symbol tables may no longer give the originals.
static mut DIVERSIONS: &[Diversion] = &[];

/// A runtime's own forms of these call `malloc` and `free`, and are seen there.
fn is_needed(slot: &Slot) -> bool {
    let is_cpp = cpp::NEW_SLOTS.iter().chain(cpp::DELETE_SLOTS).any(|form| form.name == slot.name);
    slot.is_allocators_own() || !(is_cpp || [c"strdup", c"strndup", c"reallocarray"].contains(&slot.name))
}

pub(super) fn prepare<B: Backend>(_: &LoaderLock, slots: impl Iterator<Item = &'static Slot>) -> Option<()> {
    let exported = |name: &CStr| Some(loader::heft()?.symbol(name)?.address());
    let hook = |name: &CStr| operator_new::hook::<B>(name).or(fast_paths::hook::<B>(name)).or_else(|| exported(name));
    let mut diversions = Buffer::new();
    for name in slots.filter(|slot| is_needed(slot)).map(|slot| slot.name).chain(ALIASES) {
        if let (Some(definition), Some(hook)) = (loader::definition(name).filter(|it| !it.is_indirect()), hook(name)) {
            diversions.push(Diversion { name, original: definition.address(), hook });
        }
    }
    for name in hooks::custom::NAMES {
        diversions.push(Diversion { name, original: 0, hook: hook(name)? });
    }
    // SAFETY: the loader's lock guards it.
    diversions.is_whole().then(|| unsafe { DIVERSIONS = diversions.leak() })
}

/// Returns false if some call could not be diverted.
pub(super) fn divert(lock: &LoaderLock, mode: Mode) -> bool {
    // Some programs ask the size of every block, and that would cost more than sampling does.
    let is_left = |diversion: &Diversion| mode == Mode::Sampled && diversion.name == c"malloc_usable_size";
    swap_all(lock, &|it| [it.original, if is_left(it) { it.original } else { it.hook }])
}

pub(super) fn restore(lock: &LoaderLock) {
    swap_all(lock, &|diversion| [diversion.hook, diversion.original]);
}

fn swap_all(lock: &LoaderLock, direction: &dyn Fn(&Diversion) -> [usize; 2]) -> bool {
    // SAFETY: the loader's lock guards it.
    let diversions = unsafe { DIVERSIONS };
    let mut is_whole = true;
    for diversion in diversions.iter().filter(|diversion| diversion.original != 0) {
        is_whole &= loader::definition(diversion.name).is_none_or(|symbol| symbol.redirect(direction(diversion)[1]));
    }
    for map in lock.objects() {
        for (name, place) in map.bindings() {
            if let Some(diversion) = diversions.iter().find(|diversion| diversion.name == name) {
                is_whole &= swap(map, place, direction(diversion));
            }
        }
        if let Some(loader) = map.object().filter(|object| object.is_loader()) {
            for diversion in diversions.iter().filter(|diversion| USED_BY_LOADER.contains(&diversion.name)) {
                // SAFETY: the loader's own data is mapped.
                let holds = |place: &u64| unsafe { *(*place as *const usize) } == direction(diversion)[0];
                for place in loader.relocated_constants().step_by(size_of::<usize>()).filter(holds) {
                    is_whole &= swap(map, place, direction(diversion));
                }
            }
        }
    }
    is_whole
}

/// Leaves alone a word that the program has pointed elsewhere, or that has yet to be bound.
fn swap(map: &LinkMap, place: u64, [from, to]: [usize; 2]) -> bool {
    let is_data =
        map.object().and_then(|object| object.protection_at(place)).is_some_and(|it| it & libc::PROT_EXEC == 0);
    if !is_data || !place.is_multiple_of(size_of::<usize>() as u64) || !sys::is_readable(place) {
        return true;
    }
    // SAFETY: the word is aligned and mapped, and the loader's lock keeps it so. A hook stands in for its original.
    // A read-only page gains a right, and loses it again.
    unsafe {
        let word = AtomicUsize::from_ptr(place as *mut usize);
        if word.load(Relaxed) != from {
            return true;
        }
        let is_protected = !sys::is_writable(place);
        if is_protected && !sys::protect_page(place as usize, libc::PROT_READ | libc::PROT_WRITE) {
            return false;
        }
        _ = word.compare_exchange(from, to, Relaxed, Relaxed);
        if is_protected {
            sys::protect_page(place as usize, libc::PROT_READ);
        }
    }
    true
}
