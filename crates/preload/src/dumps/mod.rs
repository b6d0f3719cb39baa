//! The stand-alone library: it keeps the books itself, and writes dumps as gperftools or jemalloc would.
//!
//! Unlike the recorder's state, these books pass to a forked child, as they do in those tools.

mod books;
mod files;
pub mod gperftools;
pub mod jemalloc;
mod malloc_conf;
mod mappings;
mod stacks;
mod walkers;

use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::{AtomicU32, compiler_fence};

pub use books::Block;
pub use jemalloc::sample_period;
pub use walkers::unloading;

use self::files::say;
use crate::arch::{self, CallSite};
use crate::events::Mapping;
use crate::lock::Holdable;
use crate::startup::Mode;
use crate::thread::Thread;
use crate::{loader, next, sys};

/// Runs `work` unless the thread is already inside heft, as it is when a signal handler interrupts that.
#[inline(always)]
fn guarded<R>(thread: &Thread, work: impl FnOnce() -> R) -> Option<R> {
    if thread.is_recording.replace(true) {
        return None;
    }
    compiler_fence(SeqCst);
    let result = work();
    compiler_fence(SeqCst);
    thread.is_recording.set(false);
    gperftools::attend_to_signal(thread);
    Some(result)
}

/// A variable from the environment, which a setuid program must not obey.
fn variable(name: &str) -> Option<&'static [u8]> {
    // SAFETY: the kernel always supplies this entry.
    loader::initial_environment().variable(name).filter(|_| unsafe { libc::getauxval(libc::AT_SECURE) } == 0)
}

/// Reads the environment, at the first hook.
pub fn start() -> Mode {
    let mode = match gperftools::start_from_environment() {
        Some(mode) => {
            if variable("MALLOC_CONF").is_some_and(|text| malloc_conf::mentions(text, b"prof:true"))
                && mode != Mode::Off
            {
                say(&[b"heft: HEAPPROFILE is set, so the prof options of MALLOC_CONF are ignored"]);
            }
            mode
        }
        None => jemalloc::start_from_environment(),
    };
    // Under `heft record`, the library before this one passes every call on.
    if mode != Mode::Off && next::program_has_own_free() && variable(heft_wire::VARIABLE).is_none() {
        say(&[b"heft: another malloc comes before libheft.so, so dumps lack the blocks that it serves; link or preload heft first"]);
    }
    mode
}

/// The library's constructor.
pub fn on_load() {
    // A child must find every lock free and the books whole.
    extern "C" fn before() {
        if !Thread::current().is_recording.replace(true) {
            Thread::current().is_forking.set(true);
            locks().for_each(Holdable::hold);
        }
    }
    extern "C" fn after() {
        if Thread::current().is_forking.replace(false) {
            // SAFETY: `before` took them.
            locks().for_each(|lock| unsafe { lock.release() });
            Thread::current().is_recording.set(false);
        }
    }
    extern "C" fn in_child() {
        after();
        Thread::current().sampler.reset();
    }
    gperftools::on_load();
    // SAFETY: the library is never unloaded.
    unsafe { libc::pthread_atfork(Some(before), Some(after), Some(in_child)) };
}

/// In the order in which they may be taken.
fn locks() -> impl Iterator<Item = &'static dyn Holdable> {
    let first: [&dyn Holdable; 3] = [&gperftools::FILES, &jemalloc::FILES, &mappings::RANGES];
    first.into_iter().chain(walkers::locks()).chain([&stacks::ARENA as &dyn Holdable]).chain(books::locks())
}

/// The library's destructor.
pub fn on_exit() {
    guarded(Thread::current(), || {
        gperftools::on_exit();
        jemalloc::on_exit();
    });
}

/// Numbers threads from 0, in the order in which they are first seen.
fn thread_number(thread: &Thread) -> u32 {
    static THREADS: AtomicU32 = AtomicU32::new(0);
    if thread.serial.get() == 0 {
        thread.serial.set(THREADS.fetch_add(1, Relaxed) + 1);
    }
    thread.serial.get() - 1
}

#[cold]
pub fn thread_seed() -> u64 {
    thread_number(Thread::current());
    sys::monotonic_nanoseconds() ^ (arch::thread_pointer() as u64) << 16 ^ u64::from(sys::pid())
}

#[inline(never)]
pub fn allocated(thread: &Thread, address: usize, size: usize, site: &CallSite) {
    guarded(thread, || match jemalloc::is_profiling() {
        true => jemalloc::allocated(thread, address, size, site),
        false => gperftools::allocated(thread, address, size, site),
    });
}

#[inline(never)]
pub fn freeing(thread: &Thread, address: usize) {
    guarded(thread, || books::take(address).map(count_as_freed));
}

/// Takes a block out of the table. It still counts until it is retired.
pub fn take(thread: &Thread, address: usize) -> Option<Block> {
    guarded(thread, || books::take(address))?
}

pub fn retire(thread: &Thread, block: Block) {
    guarded(thread, || count_as_freed(block));
}

pub fn put_back(thread: &Thread, address: usize, block: Block) {
    guarded(thread, || books::put_back(address, block));
}

#[inline(always)]
fn count_as_freed(block: Block) {
    books::retire(block);
    if !jemalloc::is_profiling() {
        gperftools::dump_if_due();
    }
}

pub fn mapping(change: Mapping, site: &CallSite) {
    if gperftools::records_mappings() {
        guarded(Thread::current(), || mappings::change(change, site));
    }
}
