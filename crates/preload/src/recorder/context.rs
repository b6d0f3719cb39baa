//! What a thread needs in order to record: a lane, and memory for walking its stack.
//!
//! Nothing runs when a thread ends, because it goes on freeing after its last destructor. A new thread takes over the
//! context of one that has ended instead.

use core::ptr::NonNull;
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicPtr, AtomicU64, AtomicUsize};

use heft_unwind::{Frame, Walked};
use heft_wire::record::{Kind, StackChoice};

use super::session;
use super::writer::Writer;
use crate::arch::{self, CallSite};
use crate::loader::Object;
use crate::sys;
use crate::thread::Thread;
use crate::unwinding::Unwinder;

const MAX_THREADS: usize = 1 << 16;
/// A context and its first frames share a mapping of this size.
const CONTEXT_BYTES: usize = 16 << 10;
/// How many other threads a new one checks for having ended, before it makes a context of its own.
const PROBES: usize = 4;
/// Thread ids fit in this many bits.
const TID_BITS: u32 = 22;

pub struct Context {
    pub writer: Writer,
    process_key: u32,
    unwinder: Unwinder,
    /// The depth of the stack that the recorder has for this lane.
    sent_depth: usize,
    scratch: &'static mut [usize],
}

impl Context {
    fn new() -> Option<NonNull<Self>> {
        let writer = Writer::open()?;
        let context = sys::map_private(CONTEXT_BYTES)?.cast::<Self>();
        let frame_count = (CONTEXT_BYTES - size_of::<Self>()) / size_of::<Frame>();
        // SAFETY: the frames follow the context in its own mapping, and zeroes are valid frames.
        unsafe {
            let frames = core::slice::from_raw_parts_mut(context.add(1).cast().as_ptr(), frame_count);
            let (unwinder, process_key) = (Unwinder::new(frames), session().process.key());
            context.write(Self { writer, process_key, unwinder, sent_depth: 0, scratch: &mut [] });
        }
        Some(context)
    }

    /// Makes the stack at `site` known to the recorder, for a block that follows.
    #[inline(always)]
    pub fn choose_stack(&mut self, site: &CallSite) -> StackChoice {
        self.unwinder.recall(site).map_or_else(|| self.walk(site, true), StackChoice::Recalled)
    }

    /// Makes the stack at `site` the lane's last.
    pub fn send_stack(&mut self, site: &CallSite) {
        self.walk(site, false);
    }

    #[inline(never)]
    fn walk(&mut self, site: &CallSite, may_remember: bool) -> StackChoice {
        let announce = |writer: &mut Writer, object: &Object| {
            writer.describe(object);
            writer.wait_for_recorder();
        };
        let finish = |writer: &mut Writer, walk: &Walked<'_>, number: Option<u8>| {
            let depth = walk.frames.len();
            if walk.kept != depth || depth != self.sent_depth || depth == 0 {
                writer.write_stack(walk);
                self.sent_depth = depth;
            }
            number.map_or(StackChoice::Last, StackChoice::Remembered)
        };
        let request = (site, session().settings.max_depth as usize, may_remember);
        self.unwinder.walk(request, &session().process.code, &mut self.writer, announce, finish)
    }

    /// Memory that lasts until this thread asks again. A `vfork` child that mapped its own would leak it in the parent.
    pub fn scratch(&mut self, words: usize) -> Option<*mut usize> {
        if self.scratch.len() < words {
            let words = words.next_power_of_two().max(512);
            let memory = sys::map_private(words * size_of::<usize>())?;
            // SAFETY: the mapping has that many words, and is never unmapped.
            self.scratch = unsafe { core::slice::from_raw_parts_mut(memory.cast().as_ptr(), words) };
        }
        Some(self.scratch.as_mut_ptr())
    }
}

/// Brings a thread up to date: it is new, its process is, or a library has been unloaded.
#[cold]
pub(super) fn refresh(thread: &Thread) -> Option<NonNull<Context>> {
    let process = session().process;
    let parent = process.identify();
    // SAFETY: contexts last as long as the session, and this one is this thread's, or its copy in a forked child.
    let own = thread.context.get().filter(|context| unsafe { context.as_ref() }.process_key == process.key());
    let context = own.or_else(|| acquire(parent.is_some_and(|parent| parent != 0 || !crate::IS_ATTACHED)));
    thread.context.set(context);
    if let Some(mut context) = context {
        // SAFETY: the context is this thread's alone.
        let context = unsafe { context.as_mut() };
        context.unwinder.forget();
        if let Some(parent) = parent {
            process.announce(parent, context);
        }
    }
    if parent.is_some() {
        process.code.begin_epoch();
    }
    // Never 0, which is what a forked child will find.
    thread.epoch.set(process.code.epoch());
    context
}

fn acquire(is_first_thread: bool) -> Option<NonNull<Context>> {
    let process = session().process;
    // SAFETY: the thread is the running one. glibc's copy of its id is out of date only after a raw fork.
    let tid = if is_first_thread { process.own_pid() } else { unsafe { sys::tid_of(libc::pthread_self()) } };
    let control_block = arch::thread_pointer();
    let mut context = process.contexts.acquire((control_block as u64 >> 6) << TID_BITS | u64::from(tid))?;
    // SAFETY: the context has just become this thread's.
    let own = unsafe { context.as_mut() };
    own.unwinder.adopt();
    own.writer.write(Kind::ThreadStart, [tid.into()]);
    // The recorder looks up what it calls this thread, which it can do only while the thread lives. A process that is
    // being attached to must not wait, since the recorder is not reading yet.
    if !is_first_thread && !process.shares_pids_with_recorder() && !crate::IS_ATTACHED {
        own.writer.wait_for_recorder();
    }
    Some(context)
}

/// All of a process's contexts. Valid as all zeroes.
#[repr(C)]
pub(super) struct Contexts {
    count: AtomicUsize,
    next_probe: AtomicUsize,
    entries: [Entry; MAX_THREADS],
}

struct Entry {
    /// The address of the owner's control block and its thread id, in one word so that they change together.
    owner: AtomicU64,
    context: AtomicPtr<Context>,
}

impl Entry {
    fn take_if(&self, owner: u64, has_ended: impl FnOnce(u64) -> bool) -> Option<NonNull<Context>> {
        let last = self.owner.load(Acquire);
        let is_taken =
            last != 0 && has_ended(last) && self.owner.compare_exchange(last, owner, AcqRel, Relaxed).is_ok();
        NonNull::new(self.context.load(Relaxed)).filter(|_| is_taken)
    }
}

impl Contexts {
    /// # Safety
    /// No context may be used again.
    pub(super) unsafe fn unmap(&self) {
        let entries = &self.entries[..self.count.load(Relaxed).min(MAX_THREADS)];
        for context in entries.iter().filter_map(|entry| NonNull::new(entry.context.load(Relaxed))) {
            // SAFETY: each starts a mapping of this size, and the caller vouches for the rest.
            unsafe {
                context.drop_in_place();
                sys::unmap(context.cast(), CONTEXT_BYTES);
            }
        }
    }

    fn acquire(&self, owner: u64) -> Option<NonNull<Context>> {
        let entries = &self.entries[..self.count.load(Relaxed).min(MAX_THREADS)];
        // glibc reuses stacks, and two living threads cannot share a control block.
        let same_block = entries.iter().find_map(|entry| entry.take_if(owner, |last| (last ^ owner) >> TID_BITS == 0));
        same_block
            .or_else(|| self.take_from_ended(entries, PROBES, owner))
            .or_else(|| self.create(owner))
            .or_else(|| self.take_from_ended(entries, entries.len(), owner))
    }

    fn take_from_ended(&self, entries: &[Entry], probes: usize, owner: u64) -> Option<NonNull<Context>> {
        // A child that shares this memory may be in another pid namespace, where the ids mean nothing.
        let pid = Some(session().process.own_pid()).filter(|&pid| !entries.is_empty() && pid == sys::pid())?;
        (0..probes.min(entries.len())).find_map(|_| {
            let entry = &entries[self.next_probe.fetch_add(1, Relaxed) % entries.len()];
            entry.take_if(owner, |last| sys::thread_has_ended(pid, last as u32 & ((1 << TID_BITS) - 1)))
        })
    }

    fn create(&self, owner: u64) -> Option<NonNull<Context>> {
        let context = Context::new()?;
        if let Some(entry) = self.entries.get(self.count.fetch_add(1, Relaxed)) {
            entry.context.store(context.as_ptr(), Relaxed);
            entry.owner.store(owner, Release);
        }
        Some(context)
    }
}
