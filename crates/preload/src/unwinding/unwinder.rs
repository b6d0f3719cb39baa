//! One thread's walker, with its last stack and its cache of recent ones.

use core::ptr::NonNull;

use heft_unwind::{Frame, NeedsRoom, RecentRules, RecentStacks, Walked, Walker};

use super::code_map::{CodeMap, LiveCode};
use super::stack::LiveStack;
use crate::arch::{self, CallSite};
use crate::loader::{self, Object};
use crate::{sys, thread};

/// Only a busy thread is worth the memory for its recent stacks.
const WALKS_BEFORE_REMEMBERING: u64 = 1024;

pub struct Unwinder {
    stack: LiveStack,
    walker: Walker,
    frames: &'static mut [Frame],
    /// The frames have a mapping to themselves.
    has_grown: bool,
    walks: u64,
    recent: Option<&'static mut Recent>,
}

/// Valid as all zeroes.
struct Recent {
    stacks: RecentStacks,
    rules: RecentRules,
}

impl Unwinder {
    /// `frames` is room to start with.
    pub fn new(frames: &'static mut [Frame]) -> Self {
        Self {
            stack: LiveStack::default(),
            walker: Walker::default(),
            frames,
            has_grown: false,
            walks: 0,
            recent: None,
        }
    }

    /// Makes this the running thread's unwinder.
    pub fn adopt(&mut self) {
        self.forget();
        self.stack = if thread::is_main_thread() {
            LiveStack::main(loader::main_stack_top())
        } else {
            LiveStack::new(arch::thread_pointer())
        };
    }

    pub fn forget(&mut self) {
        self.walker.forget();
        if let Some(recent) = &mut self.recent {
            recent.stacks.forget();
            recent.rules.forget();
        }
    }

    /// The frames of the last walk, which had this many.
    pub fn last_frames(&self, depth: usize) -> &[Frame] {
        self.frames.get(..depth).unwrap_or_default()
    }

    /// The number that an earlier walk gave the stack at `site`.
    #[inline(always)]
    pub fn recall(&mut self, site: &CallSite) -> Option<u8> {
        // SAFETY: they are forgotten whenever the stack is replaced.
        unsafe { self.recent.as_mut()?.stacks.find(site.registers(), &self.stack) }
    }

    /// Walks from `site`, and shows `finish` the stack, with the number that it may be recalled by if `may_remember`.
    ///
    /// Both `announce`, which is shown each library that is new to `code`, and `finish` are lent `state`.
    #[inline(always)]
    pub fn walk<S, R>(
        &mut self,
        (site, mut max_depth, may_remember): (&CallSite, usize, bool),
        code: &CodeMap,
        state: &mut S,
        announce: impl Fn(&mut S, &Object),
        finish: impl FnOnce(&mut S, &Walked<'_>, Option<u8>) -> R,
    ) -> R {
        let registers = site.registers();
        self.stack.begin(registers.sp);
        self.walks += 1;
        if self.walks == WALKS_BEFORE_REMEMBERING {
            // SAFETY: zeroes are valid, and the mapping lasts as long as the unwinder.
            self.recent = sys::map_private(size_of::<Recent>()).map(|memory| unsafe { memory.cast().as_mut() });
        }
        loop {
            let recent = self.recent.as_mut().map(|recent| &mut recent.rules);
            let code = &mut LiveCode { map: code, recent, announce: |object: &Object| announce(state, object) };
            // SAFETY: the walker is made to forget whenever the frames or the stack are replaced.
            match unsafe { self.walker.walk(self.frames, registers, max_depth, code, &mut self.stack) } {
                Ok(walk) => {
                    let recent = self.recent.as_mut().filter(|_| may_remember);
                    return finish(state, &walk, recent.and_then(|recent| recent.stacks.remember(registers, &walk)));
                }
                Err(NeedsRoom) => max_depth = sys::without_signals(|| self.make_room(max_depth)),
            }
        }
    }

    /// Returns the depth to try next, which is lower if there is no more memory.
    #[cold]
    fn make_room(&mut self, max_depth: usize) -> usize {
        self.walker.forget();
        let count = (self.frames.len() * 8).max(256);
        let Some(memory) = sys::map_private(count * size_of::<Frame>()) else { return self.frames.len() };
        // SAFETY: zeroes are valid frames, and the mapping lasts until it is replaced in turn.
        self.replace_frames(unsafe { core::slice::from_raw_parts_mut(memory.cast().as_ptr(), count) });
        max_depth
    }

    fn replace_frames(&mut self, frames: &'static mut [Frame]) {
        let old = core::mem::replace(&mut self.frames, frames);
        if core::mem::replace(&mut self.has_grown, true) {
            let bytes = size_of_val(old);
            // SAFETY: the mapping is the old frames' own, and this was the only reference to them.
            unsafe { sys::unmap(NonNull::from(old).cast(), bytes) };
        }
    }
}

impl Drop for Unwinder {
    fn drop(&mut self) {
        self.replace_frames(&mut []);
        if let Some(recent) = self.recent.take() {
            // SAFETY: the mapping is theirs alone, and this was the only reference to them.
            unsafe { sys::unmap(NonNull::from(recent).cast(), size_of::<Recent>()) };
        }
    }
}
