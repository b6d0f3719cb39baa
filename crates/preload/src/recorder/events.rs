//! Events, as records for the recorder.

use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use heft_wire::record::{Kind, NewBlock};

use super::{Context, Dropped, session, with_context};
use crate::arch::{CallSite, untagged};
use crate::block_table::shard_of;
use crate::events::Mapping;
use crate::sampler::scramble;
use crate::thread::Thread;
use crate::unwinding::Unloading;
use crate::{IS_ATTACHED, IS_STANDALONE, startup, sys, watch_filter};

/// Sends an event that the figures depend on, or counts it as lost.
#[inline(always)]
fn send(thread: &Thread, write: impl FnOnce(&mut Context)) {
    with_context(thread, write).unwrap_or_else(Dropped::count);
}

/// Starts heft if need be, and says whether it has a recorder.
pub fn is_connected() -> bool {
    startup::is_recording() && !IS_STANDALONE
}

/// Sends something that is good to know, if there is a recorder and it can.
pub fn mention(write: impl FnOnce(&mut Context)) {
    if is_connected() {
        _ = with_context(Thread::current(), write);
    }
}

/// Differs between threads and processes, and repeats between runs with one seed.
#[cold]
pub fn thread_seed() -> u64 {
    static THREADS: AtomicU32 = AtomicU32::new(0);
    // An attached process may lose its session at any moment.
    let process = if IS_ATTACHED { sys::pid() } else { session().process.key() };
    let identity = u64::from(process) << 32 | u64::from(THREADS.fetch_add(1, Relaxed));
    scramble(session().settings.sample_seed).wrapping_add(identity)
}

/// Notes a block as one whose release is to be sent. Returns false if there was no memory for that.
#[inline(always)]
fn watch(block: usize) -> bool {
    #[inline(never)]
    fn add_sample(block: usize) -> bool {
        let shards = &session().process.sampled_blocks;
        let inserted = shards[shard_of(block, shards.len())].with(|blocks| blocks.insert(block, ()));
        match inserted {
            Ok(None) => watch_filter::add(block),
            Ok(Some(())) => {}
            Err(_) => Dropped::NoLane.count(),
        }
        inserted.is_ok()
    }
    session().settings.sample_period == 0 || add_sample(block)
}

/// Ends the watch on a block, and says whether there was one.
#[inline(always)]
fn unwatch(block: usize) -> bool {
    #[inline(never)]
    fn remove_sample(block: usize) -> bool {
        let shards = &session().process.sampled_blocks;
        let removed = shards[shard_of(block, shards.len())].with(|blocks| blocks.remove(block));
        removed.map(|()| watch_filter::remove(block)).is_some()
    }
    session().settings.sample_period == 0 || remove_sample(block)
}

#[inline(always)]
pub fn allocated(thread: &Thread, kind: Kind, block: usize, size: usize, site: &CallSite) {
    send(
        thread,
        #[inline(always)]
        |context| {
            if watch(block) {
                let stack = context.choose_stack(site);
                context.writer.write(kind, [untagged(block), NewBlock { size: size as u64, stack }.pack()]);
            }
        },
    );
}

#[inline(always)]
pub fn freeing(thread: &Thread, block: usize) {
    send(
        thread,
        #[inline(always)]
        |context| {
            if unwatch(block) {
                context.writer.write(Kind::Free, [untagged(block)]);
            }
        },
    );
}

/// Returns whether it was sent.
#[inline(always)]
pub fn resizing(thread: &Thread, block: usize) -> bool {
    let mut is_sent = false;
    send(thread, |context| {
        is_sent = unwatch(block);
        if is_sent {
            context.writer.write(Kind::ResizeBegin, [untagged(block)]);
        }
    });
    is_sent
}

pub fn resized_away(thread: &Thread) {
    send(thread, |context| context.writer.write(Kind::ResizeEnd, [0, 0]));
}

pub fn resize_failed(thread: &Thread, block: usize) {
    send(thread, |context| {
        watch(block);
        context.writer.write(Kind::ResizeFailed, []);
    });
}

pub fn unloading(how: Unloading) {
    mention(|context| {
        session().process.code.forget_unloaded(how, |start| context.writer.write(Kind::LibraryUnloaded, [start]))
    });
}

pub fn mapping(change: Mapping, site: &CallSite) {
    send(Thread::current(), |context| {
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
