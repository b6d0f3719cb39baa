//! The library that the recorder maps into a running process, unknown to the loader.
//!
//! Attaching runs on a thread that was stopped at any instruction, perhaps inside `malloc`. So it allocates nothing and
//! waits for no lock. The library stays for good, since the program may have copied a hook's address, and serves every
//! later recording. Whichever thread finds that the recorder has gone undoes the rest.

mod diversion;
mod fast_paths;
mod find_object;
mod operator_new;
mod session_guard;
mod thread_state;

use core::ffi::c_int;
use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use heft_wire::attach::{Answer, Fixup, Meaning, Request, THREAD_BYTES};

use self::session_guard::SessionGuard;
use self::thread_state::ThreadState;
use crate::backend::Backend;
use crate::hooks::exports::{export, export_core_hooks};
use crate::loader::{self, LoaderLock};
use crate::mode::{self, GENERATION, Mode};
use crate::recorder::{self, Client, export_recorder_hooks};
use crate::sys::Descriptor;
use crate::thread::{self, Departure, LibraryState, Thread};
use crate::{arch, hooks, next, sampler, watch_filter};

const _: () = assert!(size_of::<Thread>() as u64 <= THREAD_BYTES);

static IS_LINKED: AtomicBool = AtomicBool::new(false);
static IS_PREPARED: AtomicBool = AtomicBool::new(false);
static IS_DIVERTED: AtomicBool = AtomicBool::new(false);
static HAS_SESSION: AtomicBool = AtomicBool::new(false);

pub struct Attached;

export_core_hooks!(Attached);
export_recorder_hooks!(Attached);
export! {
    _dl_find_object(address: usize, result: *mut loader::Found) -> c_int => find_object::find_object;
}

impl Client for Attached {
    type SessionGuard = SessionGuard;

    const STARTS_WITH_PROCESS: bool = false;

    /// Only [`heft_attach`] starts a recording.
    #[inline(always)]
    fn connect() -> Mode {
        Mode::Off
    }

    #[inline(always)]
    fn enter_session(thread: &Thread) -> Option<SessionGuard> {
        SessionGuard::new(thread)
    }

    #[inline(always)]
    fn is_thread_stale(thread: &Thread) -> bool {
        !thread_state::is_current(thread)
    }

    #[inline(always)]
    fn update_thread(thread: &Thread) {
        thread_state::notice_new_thread(thread);
        thread_state::notice_new_recording(thread);
    }

    #[inline(always)]
    fn may_have_guard(thread: &Thread) -> bool {
        thread_state::notice_new_thread(thread);
        ThreadState::of(thread).session_entry.get() != 0
    }

    fn abandon_guard(thread: &Thread, departure: Departure) {
        session_guard::leave(thread, departure);
    }

    fn allocating_while_off(_: &Thread) {
        try_to_detach();
    }

    /// Attaching has redirected the allocator's symbols already.
    fn see_deep_bound_calls() -> bool {
        loader::is_allocator_glibcs()
    }
}

/// # Safety
/// `base` must be where this library is mapped, `request` the recorder's, and `region` a descriptor or -1.
#[allow(dead_code)]
#[cfg_attr(shared_object, unsafe(no_mangle))]
unsafe extern "C" fn heft_attach(request: &Request, base: usize, region: c_int) -> Answer {
    if !IS_LINKED.load(Acquire) {
        // SAFETY: the caller vouches for both.
        unsafe { link(request, base) };
        // Threads must not take another copy's numbers for this one's.
        GENERATION.store(sampler::scramble(base as u64) as u32, Relaxed);
        IS_LINKED.store(true, Release);
    }
    attach(request, region).err().unwrap_or(Answer::Attached)
}

/// Until this is done, no other library can be called and no pointer in a static is valid.
#[inline(always)]
unsafe fn link(request: &Request, base: usize) {
    for index in 0..request.fixup_count as usize {
        // SAFETY: the recorder made the fixups from this library's relocations and the process's symbol tables.
        unsafe {
            let fixup = &*((base + request.fixups as usize) as *const Fixup).add(index);
            let word = match fixup.meaning {
                Meaning::Itself => fixup.value as usize,
                Meaning::FromBase => base + fixup.value as usize,
                Meaning::Resolver => core::mem::transmute::<u64, extern "C" fn() -> usize>(fixup.value)(),
            };
            ((base + fixup.place as usize) as *mut usize).write_volatile(word);
        }
    }
}

#[inline(never)]
fn attach(request: &Request, region: c_int) -> Result<(), Answer> {
    let lock = LoaderLock::find().ok_or(Answer::UnknownGlibc)?.try_hold().ok_or(Answer::Busy)?;
    if !IS_PREPARED.load(Relaxed) {
        prepare(&lock)?;
    }
    if Attached::is_recording() {
        if !recorder::session().region.header.is_closed() {
            return Err(Answer::Taken);
        }
        mode::stop();
    }
    if !end_session(&lock) {
        return Err(Answer::Busy);
    }
    let memory = Descriptor::borrowed(region).ok_or(Answer::NoMemory)?;
    let mode = recorder::open(&memory, request.pid, request.variable).ok_or(Answer::NoMemory)?;
    HAS_SESSION.store(true, Relaxed);
    fast_paths::prepare::<Attached>(mode);
    // Every free is diverted before any block is recorded.
    IS_DIVERTED.store(true, Relaxed);
    if !diversion::divert(&lock, mode) {
        detach(&lock);
        return Err(Answer::Sealed);
    }
    recorder::python_hooks::prepare::<Attached>();
    GENERATION.fetch_add(1, Release);
    mode::set(mode);
    recorder::announce_process::<Attached>();
    Ok(())
}

fn slots() -> impl Iterator<Item = &'static next::Slot> {
    hooks::slots().chain(recorder::SLOTS.iter().copied().flatten().chain(find_object::SLOTS).copied())
}

fn prepare(lock: &LoaderLock) -> Result<(), Answer> {
    loader::note_heft_is_unlisted();
    next::resolve(slots());
    if arch::cached_tid() != thread::own_tid() || !Thread::current().is_untouched() {
        return Err(Answer::UnknownGlibc);
    }
    mode::set(Mode::Off);
    session_guard::prepare().and_then(|()| diversion::prepare::<Attached>(lock, slots())).ok_or(Answer::NoMemory)?;
    IS_PREPARED.store(true, Relaxed);
    Ok(())
}

/// Gives back a stopped recording's memory. Returns false while a thread is still using it.
fn end_session(_: &LoaderLock) -> bool {
    let is_empty = session_guard::are_all_dropped();
    // The flag falls first, so that a child that is forked meanwhile unmaps nothing twice.
    if is_empty && HAS_SESSION.swap(false, Relaxed) {
        // SAFETY: no thread is in the session, none can enter, and the next generation forgets the contexts.
        unsafe { recorder::close() };
        watch_filter::clear();
        fast_paths::finish();
    }
    is_empty
}

fn detach(lock: &LoaderLock) {
    if end_session(lock) {
        // The hooks only pass calls on from now on, so leaving them in place does no harm.
        if lock.is_list_consistent() {
            diversion::restore(lock);
        }
        IS_DIVERTED.store(false, Relaxed);
    }
}

/// For a hook that finds the recording over. If another thread is in the way, a later call does the work.
#[cold]
fn try_to_detach() {
    if IS_DIVERTED.load(Relaxed)
        && session_guard::are_all_dropped()
        && let Some(lock) = LoaderLock::find().and_then(|word| word.try_hold())
        && !Attached::is_recording()
    {
        detach(&lock);
    }
}
