//! Events, as records for the recorder.

use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use heft_wire::record::{Kind, NewBlock};

use super::announce;
use super::client::Client;
use super::process::process;
use super::sending::{Dropped, send, try_send};
use super::session::session;
use crate::arch::{CallSite, untagged};
use crate::backend::{Backend, Mapping};
use crate::block_table::shard_of;
use crate::mode::Mode;
use crate::sampler::scramble;
use crate::thread::Thread;
use crate::unwinding::Unloading;
use crate::{sys, watch_filter};

/// Differs between threads and processes, and repeats between runs with one seed.
#[cold]
fn thread_seed<C: Client>() -> u64 {
    static THREADS: AtomicU32 = AtomicU32::new(0);
    // An attached process may lose its session at any moment.
    let process = if C::STARTS_WITH_PROCESS { process().key() } else { sys::pid() };
    let identity = u64::from(process) << 32 | u64::from(THREADS.fetch_add(1, Relaxed));
    scramble(session().settings.sample_seed).wrapping_add(identity)
}

/// Notes a block as one whose release is to be sent. Returns false if there was no memory for that.
#[inline(always)]
fn watch<C: Client>(block: usize) -> bool {
    #[inline(never)]
    fn add_sample<C: Client>(block: usize) -> bool {
        let shards = &process().sampled_blocks;
        let inserted = shards[shard_of(block, shards.len())].with(|blocks| blocks.insert(block, ()));
        match inserted {
            Ok(None) => watch_filter::add(block),
            Ok(Some(())) => {}
            Err(_) => Dropped::NoBuffer.count::<C>(),
        }
        inserted.is_ok()
    }
    session().settings.sample_period == 0 || add_sample::<C>(block)
}

/// Ends the watch on a block, and says whether there was one.
#[inline(always)]
fn unwatch(block: usize) -> bool {
    #[inline(never)]
    fn remove_sample(block: usize) -> bool {
        let shards = &process().sampled_blocks;
        let removed = shards[shard_of(block, shards.len())].with(|blocks| blocks.remove(block));
        removed.map(|()| watch_filter::remove(block)).is_some()
    }
    session().settings.sample_period == 0 || remove_sample(block)
}

#[inline(always)]
fn send_block<C: Client>(thread: &Thread, kind: Kind, block: usize, size: usize, site: &CallSite) {
    send::<C>(
        thread,
        #[inline(always)]
        |context| {
            if watch::<C>(block) {
                let stack = context.choose_stack(site);
                context.writer.write(kind, [untagged(block), NewBlock { size: size as u64, stack }.pack()]);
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
                if unwatch(block) {
                    context.writer.write(Kind::Free, [untagged(block)]);
                }
            },
        );
    }

    #[inline(always)]
    fn resizing(thread: &Thread, block: usize) -> Option<()> {
        let mut is_sent = false;
        send::<C>(thread, |context| {
            is_sent = unwatch(block);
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
            watch::<C>(block);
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

    fn opening_library(path: &[u8]) {
        try_send::<C>(|context| announce::opening_library(path, &mut context.writer));
    }

    fn opening_deep_bound_library() {
        if !C::see_deep_bound_calls() {
            try_send::<C>(|context| context.writer.write(Kind::DeepBindUnseen, []));
        }
    }

    #[cold]
    fn unloading(how: Unloading) {
        try_send::<C>(|context| {
            process().code.forget_unloaded(how, |start| context.writer.write(Kind::LibraryUnloaded, [start]));
        });
    }
}
