//! What a thread needs in order to record: a thread buffer, and memory for walking its stack.

use core::ptr::NonNull;

use heft_unwind::{Frame, Walked};
use heft_wire::BlindSpot;
use heft_wire::record::StackChoice;

use super::announce;
use super::peaks::Countdown;
use super::process::process;
use super::python::PythonStack;
use super::session::session;
use super::writer::Writer;
use crate::arch::CallSite;
use crate::python::library;
use crate::unwinding::Unwinder;
use crate::{sys, thread};

/// A context and its first frames share a mapping of this size.
const CONTEXT_BYTES: usize = 16 << 10;

pub struct Context {
    pub writer: Writer,
    pub process_key: u32,
    pub unwinder: Unwinder,
    pub countdown: Countdown,
    /// The depth of the stack that the recorder has for this thread.
    sent_depth: usize,
    python: PythonStack,
    scratch: &'static mut [usize],
}

impl Context {
    pub fn new() -> Option<NonNull<Self>> {
        // The memory comes first, since a thread buffer cannot be given back.
        let context = sys::map_private(CONTEXT_BYTES)?.cast::<Self>();
        let Some(writer) = Writer::open() else {
            // SAFETY: nothing else knows of the mapping.
            unsafe { sys::unmap(context.cast(), CONTEXT_BYTES) };
            return None;
        };
        let frame_count = (CONTEXT_BYTES - size_of::<Self>()) / size_of::<Frame>();
        // SAFETY: the frames follow the context in its own mapping, and zeroes are valid frames.
        unsafe {
            let frames = core::slice::from_raw_parts_mut(context.add(1).cast().as_ptr(), frame_count);
            let (unwinder, process_key) = (Unwinder::new(frames), process().key());
            context.write(Self {
                writer,
                process_key,
                unwinder,
                countdown: Countdown::new(),
                sent_depth: 0,
                python: PythonStack::default(),
                scratch: &mut [],
            });
        }
        Some(context)
    }

    /// # Safety
    /// The context must not be used again.
    pub unsafe fn unmap(context: NonNull<Self>) {
        // SAFETY: it starts a mapping of this size, and the caller vouches for the rest.
        unsafe {
            context.drop_in_place();
            sys::unmap(context.cast(), CONTEXT_BYTES);
        }
    }

    /// Makes this the running thread's, whatever its last user was in the middle of.
    pub fn reset(&mut self) {
        self.writer.drop_unpublished();
        self.unwinder.adopt();
        self.python.adopt(thread::is_main_thread());
    }

    /// Makes the stack at `site` known to the recorder, for a block that follows.
    #[inline(always)]
    pub fn choose_stack(&mut self, site: &CallSite) -> StackChoice {
        let Some(number) = self.unwinder.recall(site) else { return self.walk(site, true) };
        // Different Python frames can run on the same native ones.
        if let Some(library) = library::current() {
            self.python.send(library, &[], &mut self.writer);
        }
        StackChoice::Recalled(number)
    }

    /// Makes the stack at `site` the thread's last.
    pub fn send_stack(&mut self, site: &CallSite) {
        self.walk(site, false);
    }

    #[inline(never)]
    fn walk(&mut self, site: &CallSite, may_remember: bool) -> StackChoice {
        let finish = |writer: &mut Writer, walk: &Walked<'_>, number: Option<u8>| {
            let depth = walk.frames.len();
            if walk.kept != depth || depth != self.sent_depth || depth == 0 {
                writer.write_stack(walk);
                self.sent_depth = depth;
                if walk.truncated && sys::was_probe_refused() {
                    session().region.header.report(BlindSpot::SeccompCutStacks);
                }
            }
            number.map_or(StackChoice::Last, StackChoice::Remembered)
        };
        let request = (site, session().settings.max_depth as usize, may_remember);
        let choice = self.unwinder.walk(request, &process().code, &mut self.writer, announce::new_library, finish);
        if let Some(library) = library::current() {
            self.python.send(library, self.unwinder.last_frames(self.sent_depth), &mut self.writer);
        }
        choice
    }

    /// Memory that lasts until this thread asks again. A `vfork` child that mapped its own would leak it in the parent.
    pub fn scratch(&mut self, words: usize) -> Option<*mut usize> {
        if self.scratch.len() < words {
            let words = words.next_power_of_two().max(512);
            let memory = sys::map_private(words * size_of::<usize>())?;
            // SAFETY: the mapping has that many words, and is never unmapped.
            let larger = unsafe { core::slice::from_raw_parts_mut(memory.cast().as_ptr(), words) };
            sys::without_signals(|| self.scratch = larger);
        }
        Some(self.scratch.as_mut_ptr())
    }
}
