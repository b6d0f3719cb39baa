//! Events, as records for the recorder.

use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use heft_wire::record::{Kind, NewBlock, PagesKind};
use heft_wire::{BlindSpot, Clock};

use super::announce;
use super::client::Client;
use super::context::Context;
use super::page_hooks::expect_usable_size;
use super::process::process;
use super::sending::{self, Dropped, send, try_send};
use super::session::session;
use crate::arch::{CallSite, untagged};
use crate::backend::{Backend, Mapping};
use crate::block_table::{BlockTable, shard_of};
use crate::mode::{self, Mode};
use crate::python::{library, readers};
use crate::sampler::scramble;
use crate::thread::{Departure, Thread};
use crate::unwinding::Unloading;
use crate::{seccomp, sys, watch_filter};

/// Differs between threads and processes, and repeats between runs with one seed.
#[cold]
fn thread_seed<C: Client>() -> u64 {
    static THREADS: AtomicU32 = AtomicU32::new(0);
    // An attached process may lose its session at any moment.
    let process = if C::STARTS_WITH_PROCESS { process().key() } else { sys::pid() };
    let identity = u64::from(process) << 32 | u64::from(THREADS.fetch_add(1, Relaxed));
    scramble(session().settings.sample_seed).wrapping_add(identity)
}

/// Locks the table that a sampled block belongs in.
fn with_samples<C: Client, R>(block: usize, work: impl FnOnce(&mut BlockTable<u64>) -> R) -> R {
    let shards = &process().sampled_blocks;
    let locked = || shards[shard_of(block, shards.len())].with(work);
    // An older unwinder cannot find the attached library, so a thread that ended in there would keep the lock.
    if C::STARTS_WITH_PROCESS { locked() } else { sys::without_signals(locked) }
}

/// Tells the recorder, if there is one, that the figures lack something.
fn report<C: Client>(blind_spot: BlindSpot) {
    if C::is_connected()
        && let Some(_guard) = C::enter_session(Thread::current())
    {
        session().region.header.report(blind_spot);
    }
}

/// Enters a block in the table of samples. Returns false if there was no memory for that.
#[inline(never)]
fn add_sample<C: Client>(block: usize, weight: u64) -> bool {
    // The filter comes first: if the thread is stopped in between, a count too many only costs time.
    watch_filter::add(block);
    let inserted = with_samples::<C, _>(block, |blocks| blocks.insert(block, weight));
    if matches!(inserted, Ok(None)) {
        process().peaks.add_sample(weight);
    } else {
        watch_filter::remove(block);
    }
    inserted.is_ok()
}

/// Waits while the recorder reads the page tables, if it wants to.
fn request_reading(context: &mut Context, fall: [u64; 2]) {
    context.writer.stage(PagesKind::Releasing, &fall, &[]);
    context.writer.request();
    context.writer.publish();
}

/// Returns false if the block is no sample. `kept` is its new size, or 0.
#[inline(never)]
fn remove_sample<C: Client>(context: &mut Context, block: usize, kept: usize) -> bool {
    let Some(weight) = with_samples::<C, _>(block, |blocks| blocks.remove(block)) else { return false };
    watch_filter::remove(block);
    process().peaks.remove_sample(weight, kept as u64, |fall| request_reading(context, fall));
    true
}

/// Notes a block as one whose release is to be sent. Returns false if there was no memory for that.
#[inline(always)]
fn watch<C: Client>(context: &mut Context, block: usize, size: usize) -> bool {
    #[cold]
    fn weigh<C: Client>(context: &mut Context, block: usize, size: usize) {
        if !process().has_had_samples.load(Relaxed) {
            process().has_had_samples.store(true, Relaxed);
        }
        add_sample::<C>(block, context.countdown.restart(size, &process().peaks));
    }
    let period = session().settings.sample_period;
    if period == 0 {
        if context.countdown.takes(size) {
            weigh::<C>(context, block, size);
        }
        return true;
    }
    watch_sample::<C>(block, period.max(size as u64))
}

#[inline(never)]
fn watch_sample<C: Client>(block: usize, weight: u64) -> bool {
    expect_usable_size::<C>();
    let is_added = add_sample::<C>(block, weight);
    if !is_added {
        Dropped::NoBuffer.count::<C>();
    }
    is_added
}

/// Ends the watch on a block, and says whether there was one.
#[inline(always)]
fn unwatch<C: Client>(context: &mut Context, block: usize, kept: usize) -> bool {
    if session().settings.sample_period != 0 {
        // A fork starts with empty tables and its parent's filter, so the block may be a sample that it inherited.
        return remove_sample::<C>(context, block, kept) || process().is_fork();
    }
    if process().has_had_samples.load(Relaxed) && watch_filter::may_hold(block) {
        remove_sample::<C>(context, block, kept);
    }
    true
}

#[inline(always)]
fn send_block<C: Client>(thread: &Thread, kind: Kind, block: usize, size: usize, site: &CallSite) {
    send::<C>(
        thread,
        #[inline(always)]
        |context| {
            if watch::<C>(context, block, size) {
                let stack = context.choose_stack(site);
                context.writer.write_frequent(kind, [untagged(block), NewBlock { size: size as u64, stack }.pack()]);
            }
        },
    );
}

impl<C: Client> Backend for C {
    /// The recorder remembers the block.
    type Resizing = ();

    #[inline(always)]
    fn start() -> Mode {
        C::connect()
    }

    #[inline(always)]
    fn is_countdown_stale(thread: &Thread) -> bool {
        C::is_thread_stale(thread)
    }

    #[inline(always)]
    fn wants_block(thread: &Thread, size: usize) -> bool {
        C::update_thread(thread);
        match Self::mode() {
            Mode::Exact => true,
            Mode::Sampled => thread.sampler.takes(size, session().settings.sample_period, thread_seed::<C>),
            Mode::Off => {
                C::allocating_while_off(thread);
                false
            }
            Mode::Starting => false,
        }
    }

    #[inline(always)]
    fn allocated(thread: &Thread, block: usize, size: usize, site: &CallSite) {
        send_block::<C>(thread, Kind::Allocate, block, size, site);
    }

    #[inline(always)]
    fn freeing(thread: &Thread, block: usize) {
        send::<C>(
            thread,
            #[inline(always)]
            |context| {
                if unwatch::<C>(context, block, 0) {
                    context.writer.write_frequent(Kind::Free, [untagged(block)]);
                }
            },
        );
    }

    #[inline(always)]
    fn resizing(thread: &Thread, block: usize, size: usize) -> Option<()> {
        let mut is_sent = false;
        send::<C>(thread, |context| {
            is_sent = unwatch::<C>(context, block, size);
            if is_sent {
                context.writer.write(Kind::ResizeBegin, [untagged(block)]);
            }
        });
        is_sent.then_some(())
    }

    #[inline(always)]
    fn resized(thread: &Thread, (): (), new: Option<(usize, usize)>, site: &CallSite) {
        match new {
            Some((block, size)) => send_block::<C>(thread, Kind::ResizeEnd, block, size, site),
            None => send::<C>(thread, |context| context.writer.write(Kind::ResizeEnd, [0, 0])),
        }
    }

    #[cold]
    fn resize_failed(thread: &Thread, (): (), block: usize) {
        send::<C>(thread, |context| {
            watch::<C>(context, block, 0);
            context.writer.write(Kind::ResizeFailed, []);
        });
    }

    fn mapping(change: Mapping, site: &CallSite) {
        send::<C>(Thread::current(), |context| {
            if matches!(change, Mapping::Map(_) | Mapping::RemapEnd { .. }) {
                context.send_stack(site);
            }
            match change {
                Mapping::Map(range) => context.writer.write(Kind::Map, range),
                Mapping::Unmap(range) => context.writer.write(Kind::Unmap, range),
                Mapping::RemapBegin(range) => context.writer.write(Kind::RemapBegin, range),
                Mapping::RemapEnd { new: [start, length], old_stays, .. } => {
                    context.writer.write(Kind::RemapEnd, [start, length, old_stays.into()]);
                }
                Mapping::RemapFailed => context.writer.write(Kind::RemapFailed, []),
            }
        });
    }

    /// The recorder counts the range as the allocator's, when it explains RSS.
    fn allocator_mapped(range: [u64; 2]) {
        try_send::<C>(|context| context.writer.write(Kind::AllocatorMap, range));
    }

    fn shared_mapping(range: [u64; 2], site: &CallSite) {
        try_send::<C>(|context| {
            if session().region.header.takes_snapshots() {
                context.send_stack(site);
                context.writer.write(PagesKind::SharedMap, range);
            }
        });
    }

    fn releasing(bytes: u64, range: Option<[u64; 2]>) {
        try_send::<C>(|context| {
            if session().region.header.takes_snapshots() {
                process().peaks.before_fall(bytes, |fall| request_reading(context, fall));
                if let Some(range) = range {
                    context.writer.write(PagesKind::Discard, range);
                }
            }
        });
    }

    fn unmapping(range: [u64; 2]) {
        if let Some(library) = library::current() {
            readers::before_unmapping(library, range);
        }
    }

    fn opening_library(path: &[u8]) {
        try_send::<C>(|context| announce::opening_library(path, &mut context.writer));
    }

    fn opening_deep_bound_library() {
        if !C::see_deep_bound_calls() {
            try_send::<C>(|context| context.writer.write(Kind::DeepBindUnseen, []));
        }
    }

    fn thread_named(tid: u32, name: &[u8]) {
        try_send::<C>(|context| context.writer.write_with_text(Kind::ThreadName, &[tid.into()], &[name]));
    }

    fn recover(thread: &Thread) {
        sending::recover(thread);
    }

    #[inline(always)]
    fn may_be_in_session(thread: &Thread) -> bool {
        C::may_have_guard(thread)
    }

    fn leave_session(thread: &Thread, departure: Departure) {
        C::abandon_guard(thread, departure);
    }

    /// The thread gets its context while it can still map memory.
    fn before_seccomp_filter() {
        try_send::<C>(|_| ());
    }

    fn after_seccomp_filter() {
        if C::STARTS_WITH_PROCESS && seccomp::may_hide_children() {
            report::<C>(BlindSpot::SeccompHidesChildren);
        }
    }

    fn reads_libc_clock() -> bool {
        C::is_connected() && matches!(session().settings.clock, Clock::Monotonic { .. })
    }

    /// Events cannot be put in order without their stamps.
    fn clock_forbidden() {
        report::<C>(BlindSpot::ClockForbidden);
        mode::stop();
    }

    #[cold]
    fn unloading(how: Unloading) {
        try_send::<C>(|context| {
            process().code.forget_unloaded(how, |start| announce::unloaded_library(&mut context.writer, start));
        });
    }
}
