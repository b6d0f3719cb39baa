//! What the hooks report, and which of it is sent.

use heft_wire::record::{Kind, NewBlock};

use crate::arch::CallSite;
use crate::recorder::{Context, Dropped, session, with_context};
use crate::sampler::scramble;
use crate::startup::{self, Mode};
use crate::thread::Thread;
use crate::watch_filter;

/// Sends an event that the figures depend on, or counts it as lost.
#[inline(always)]
pub fn send(thread: &Thread, write: impl FnOnce(&mut Context)) {
    with_context(thread, write).unwrap_or_else(Dropped::count);
}

/// Sends something that is good to know, if heft is recording and it can.
pub fn mention(write: impl FnOnce(&mut Context)) {
    if startup::is_recording() {
        _ = with_context(Thread::current(), write);
    }
}

/// Whether a block that is about to be allocated is to be recorded.
#[inline(always)]
pub fn wants_block(thread: &Thread, size: usize) -> bool {
    match startup::mode() {
        Mode::Exact => true,
        Mode::Sampled => thread.sampler.takes(size, session().settings.sample_period, thread_seed),
        Mode::Off => {
            thread.sampler.skip_all();
            false
        }
        Mode::Starting => false,
    }
}

/// Differs between threads and processes, and repeats between runs with one seed.
#[cold]
fn thread_seed() -> u64 {
    use core::sync::atomic::{AtomicU32, Ordering::Relaxed};
    static THREADS: AtomicU32 = AtomicU32::new(0);
    let identity = u64::from(session().process.key()) << 32 | u64::from(THREADS.fetch_add(1, Relaxed));
    scramble(session().settings.sample_seed).wrapping_add(identity)
}

#[inline(always)]
fn is_sampling() -> bool {
    session().settings.sample_period != 0
}

/// Notes a block as one whose release is to be sent.
#[inline(always)]
fn watch(block: usize) -> bool {
    let is_watched = !is_sampling() || session().process.sampled_blocks.insert(block);
    if !is_watched {
        Dropped::NoLane.count();
    }
    is_watched
}

/// Ends the watch on a block, and says whether there was one.
#[inline(always)]
fn unwatch(block: usize) -> bool {
    !is_sampling() || session().process.sampled_blocks.remove(block)
}

/// A block that [`wants_block`] chose is about to be returned to the program.
#[inline(never)]
pub fn allocated(thread: &Thread, kind: Kind, block: usize, size: usize, site: &CallSite) {
    thread.last_block.set(block);
    send(thread, |context| {
        if watch(block) {
            let stack = context.choose_stack(site);
            context.writer.write(kind, [block as u64, NewBlock { size: size as u64, stack }.pack()]);
        }
    });
}

/// A block is about to be released.
#[inline(always)]
pub fn freeing(thread: &Thread, block: usize) {
    if startup::is_recording() && block != 0 {
        send(thread, |context| {
            if watch_filter::may_hold(block) {
                session().process.forget_library_named_by(block, &mut context.writer);
            }
            if unwatch(block) {
                context.writer.write(Kind::Free, [block as u64]);
            }
        });
    }
}

/// A block is about to be resized. Returns whether that was sent, and so must be followed by how it ended.
#[inline(always)]
pub fn resizing(thread: &Thread, block: usize) -> bool {
    let mut is_sent = false;
    if startup::is_recording() && block != 0 && (!is_sampling() || watch_filter::may_hold(block)) {
        send(thread, |context| {
            is_sent = unwatch(block);
            if is_sent {
                context.writer.write(Kind::ResizeBegin, [block as u64]);
            }
        });
    }
    is_sent
}

/// The block that was being resized has gone, and none that is recorded takes its place.
pub fn resized_away(thread: &Thread) {
    send(thread, |context| context.writer.write(Kind::ResizeEnd, [0, 0]));
}

pub fn resize_failed(thread: &Thread, block: usize) {
    send(thread, |context| {
        watch(block);
        context.writer.write(Kind::ResizeFailed, []);
    });
}
