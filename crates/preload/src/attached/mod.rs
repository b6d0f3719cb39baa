//! The build that the recorder maps into a running process, unknown to the loader.
//!
//! Attaching runs on a thread that was stopped at any instruction, perhaps inside `malloc`. So it allocates nothing and
//! waits for no lock. The library stays for good, since the program may have copied a hook's address, and serves every
//! later recording. Whichever thread finds that the recorder has gone undoes the rest.

mod diversion;
mod operator_new;
mod visit;

use core::ffi::c_int;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicBool, AtomicU32};

use heft_wire::attach::{Answer, Fixup, Meaning, Request, THREAD_BYTES};
pub use visit::Visit;

use crate::loader::LoaderLock;
use crate::startup::{self, Mode};
use crate::sys::{self, Descriptor};
use crate::thread::Thread;
use crate::{arch, next, recorder, sampler, watch_filter};

const _: () = assert!(size_of::<Thread>() as u64 <= THREAD_BYTES);

static IS_LINKED: AtomicBool = AtomicBool::new(false);
static IS_PREPARED: AtomicBool = AtomicBool::new(false);
static IS_DIVERTED: AtomicBool = AtomicBool::new(false);
static HAS_SESSION: AtomicBool = AtomicBool::new(false);
/// Changes when a recording starts or stops.
static GENERATION: AtomicU32 = AtomicU32::new(0);

/// # Safety
/// `base` must be where this library is mapped, `request` the recorder's, and `region` a descriptor or -1.
#[cfg_attr(attached, unsafe(no_mangle))]
pub unsafe extern "C" fn heft_attach(request: &Request, base: usize, region: c_int) -> Answer {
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
    if startup::is_recording() {
        if !recorder::session().region.header.is_closed() {
            return Err(Answer::Taken);
        }
        startup::stop();
    }
    if !end_session(&lock) {
        return Err(Answer::Busy);
    }
    let memory = Descriptor::borrowed(region).ok_or(Answer::NoMemory)?;
    let session = recorder::open(&memory, request.pid, request.variable).ok_or(Answer::NoMemory)?;
    HAS_SESSION.store(true, Relaxed);
    // Every free is diverted before any block is recorded.
    IS_DIVERTED.store(true, Relaxed);
    if !diversion::divert(&lock) {
        detach(&lock);
        return Err(Answer::Sealed);
    }
    next_generation();
    startup::set(Mode::of(session));
    recorder::announce_process();
    Ok(())
}

fn prepare(lock: &LoaderLock) -> Result<(), Answer> {
    // SAFETY: the thread is the running one.
    if arch::cached_tid() != unsafe { sys::tid_of(libc::pthread_self()) } || !Thread::current().is_untouched() {
        return Err(Answer::UnknownGlibc);
    }
    startup::set(Mode::Off);
    next::resolve();
    visit::prepare().and_then(|()| diversion::prepare(lock)).ok_or(Answer::NoMemory)?;
    IS_PREPARED.store(true, Relaxed);
    Ok(())
}

/// Gives back a stopped recording's memory. Returns false while a thread is still using it.
fn end_session(_: &LoaderLock) -> bool {
    let is_empty = visit::are_all_over();
    // The flag falls first, so that a child that is forked meanwhile unmaps nothing twice.
    if is_empty && HAS_SESSION.swap(false, Relaxed) {
        // SAFETY: no thread is in the session, none can enter, and the next generation forgets the contexts.
        unsafe { recorder::close() };
        watch_filter::clear();
    }
    is_empty
}

fn detach(lock: &LoaderLock) {
    if end_session(lock) {
        diversion::restore(lock);
        IS_DIVERTED.store(false, Relaxed);
    }
}

/// For a hook that finds the recording over. If another thread is in the way, a later call does the work.
#[cold]
pub fn try_to_detach() {
    if IS_DIVERTED.load(Relaxed)
        && visit::are_all_over()
        && let Some(lock) = LoaderLock::find().and_then(|word| word.try_hold())
        && !startup::is_recording()
    {
        detach(&lock);
    }
}

pub fn next_generation() {
    GENERATION.fetch_add(1, Release);
}

/// Whether the thread's countdown and context belong to this recording.
#[inline(always)]
pub fn is_current(thread: &Thread) -> bool {
    thread.generation.get() == GENERATION.load(Acquire)
}

#[inline(always)]
pub fn bring_up_to_date(thread: &Thread) {
    let generation = GENERATION.load(Acquire);
    if thread.generation.get() != generation {
        thread.sampler.reset();
        thread.context.set(None);
        // A signal handler must not find the old context under the new number.
        core::sync::atomic::compiler_fence(Release);
        thread.generation.set(generation);
    }
}
