//! What the hooks report. It goes to the recorder, or in the stand-alone build into dumps.

use heft_wire::record::Kind;

use crate::arch::CallSite;
use crate::startup::{self, Mode};
use crate::thread::Thread;
use crate::unwinding::Unloading;
use crate::{IS_ATTACHED, IS_STANDALONE, attached, dumps, recorder, watch_filter};

/// A block that is being resized.
#[derive(Clone, Copy)]
pub enum Resizing {
    Sent,
    Taken(dumps::Block),
}

/// Whether a block that is about to be allocated is to be recorded.
#[inline(always)]
pub fn wants_block(thread: &Thread, size: usize) -> bool {
    if IS_ATTACHED {
        attached::bring_up_to_date(thread);
    }
    match startup::mode() {
        Mode::Exact => true,
        Mode::Sampled if IS_STANDALONE => thread.sampler.takes(size, dumps::sample_period(), dumps::thread_seed),
        Mode::Sampled => thread.sampler.takes(size, recorder::session().settings.sample_period, recorder::thread_seed),
        Mode::Off if IS_ATTACHED => {
            attached::try_to_detach();
            false
        }
        Mode::Off => {
            thread.sampler.skip_all();
            false
        }
        Mode::Starting => false,
    }
}

/// A block that [`wants_block`] chose is about to be returned to the program.
#[inline(always)]
pub fn allocated(thread: &Thread, block: usize, size: usize, site: &CallSite) {
    thread.last_block.set(block);
    if IS_STANDALONE {
        dumps::allocated(thread, block, size, site)
    } else {
        recorder::allocated(thread, Kind::Allocate, block, size, site)
    }
}

/// A block is about to be released.
#[inline(always)]
pub fn freeing(thread: &Thread, block: usize) {
    let is_recording = startup::is_recording();
    if watch_filter::may_be_library_name(block) {
        unloading(Unloading::Freeing(block));
    }
    if block != 0 && is_recording {
        if IS_STANDALONE { dumps::freeing(thread, block) } else { recorder::freeing(thread, block) }
    }
}

#[cold]
pub fn unloading(how: Unloading) {
    if IS_STANDALONE { dumps::unloading(how) } else { recorder::unloading(how) }
}

/// A block is about to be resized. If it is one that was recorded, [`resized`] or [`resize_failed`] must follow.
#[inline(always)]
pub fn resizing(thread: &Thread, block: usize) -> Option<Resizing> {
    let may_be_recorded = match startup::mode() {
        Mode::Exact => block != 0,
        Mode::Sampled => block != 0 && watch_filter::may_hold(block),
        Mode::Off | Mode::Starting => false,
    };
    match may_be_recorded {
        true if IS_STANDALONE => dumps::take(thread, block).map(Resizing::Taken),
        true => recorder::resizing(thread, block).then_some(Resizing::Sent),
        false => None,
    }
}

/// The old block has gone. `new` is the address and size of one to record in its place.
#[inline(always)]
pub fn resized(thread: &Thread, old: Resizing, new: Option<(usize, usize)>, site: &CallSite) {
    match (old, new) {
        (Resizing::Sent, Some((block, size))) => recorder::allocated(thread, Kind::ResizeEnd, block, size, site),
        (Resizing::Sent, None) => recorder::resized_away(thread),
        (Resizing::Taken(old), _) => {
            dumps::retire(thread, old);
            new.into_iter().for_each(|(block, size)| dumps::allocated(thread, block, size, site));
        }
    }
}

#[inline(always)]
pub fn resize_failed(thread: &Thread, old: Resizing, block: usize) {
    match old {
        Resizing::Sent => recorder::resize_failed(thread, block),
        Resizing::Taken(old) => dumps::put_back(thread, block, old),
    }
}

/// A change to the program's own mappings. Each range is a start and a length, in whole pages.
#[derive(Clone, Copy)]
pub enum Mapping {
    Map([u64; 2]),
    Unmap([u64; 2]),
    RemapBegin([u64; 2]),
    RemapEnd { old: [u64; 2], new: [u64; 2], old_stays: bool },
    RemapFailed,
}

pub fn mapping(change: Mapping, site: &CallSite) {
    if IS_STANDALONE { dumps::mapping(change, site) } else { recorder::mapping(change, site) }
}

/// The recorder counts this range as the allocator's, when it explains RSS.
pub fn allocator_mapped(range: [u64; 2]) {
    if !IS_STANDALONE {
        recorder::mention(|context| context.writer.write(Kind::AllocatorMap, range));
    }
}
