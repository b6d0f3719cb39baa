//! Giving a hook its thread's context, so that it can send an event.

use core::ptr::NonNull;
use core::sync::atomic::Ordering::Relaxed;

use heft_wire::BlindSpot;
use heft_wire::record::Kind;

use super::client::Client;
use super::context::Context;
use super::process::process;
use super::session::session;
use super::{announce, context_pool};
use crate::lock::Holdable;
use crate::thread::{self, Thread};
use crate::{mode, sys};

/// Why an event could not be sent.
pub enum Dropped {
    /// A signal handler interrupted the thread while it was sending another.
    Interrupted,
    /// There was no free thread buffer, or no memory.
    NoBuffer,
    /// The recorder has left a process that it attached to.
    Detached,
}

impl Dropped {
    /// Lets the recording say that its figures lack an event.
    #[cold]
    pub fn count<C: Client>(self) {
        let Some(_guard) = C::enter_session(Thread::current()) else { return };
        let header = session().region.header;
        let count = match self {
            Self::Interrupted => &header.lost_in_handlers,
            Self::NoBuffer if process().cannot_be_identified() => return,
            Self::NoBuffer if sys::was_mapping_refused() => return header.report(BlindSpot::SeccompLostEvents),
            Self::NoBuffer => &header.lost_without_lane,
            Self::Detached => return,
        };
        count.fetch_add(1, Relaxed);
    }
}

/// Lends the thread's context to `send`. The caller has seen that heft is recording.
#[inline(always)]
pub fn with_context<C: Client, R>(thread: &Thread, send: impl FnOnce(&mut Context) -> R) -> Result<R, Dropped> {
    let _guard = C::enter_session(thread).ok_or(Dropped::Detached)?;
    if !thread.enter_heft() {
        return Err(Dropped::Interrupted);
    }
    let context = match thread.context.get() {
        Some(context) if thread.epoch.get() == process().code.epoch() => Some(context.cast()),
        _ => refresh::<C>(thread),
    };
    // Not `map`, whose closure would cost a call for each event.
    let result = match context {
        // SAFETY: the context is this thread's, and the flag keeps its signal handlers out.
        Some(mut context) => Ok(send(unsafe { context.as_mut() })),
        None => Err(Dropped::NoBuffer),
    };
    thread.leave_heft();
    result
}

/// For a thread that was taken out of [`with_context`], and so still has its guard.
pub fn recover(thread: &Thread) {
    for shard in &process().sampled_blocks {
        // SAFETY: the thread is leaving the code that took it.
        unsafe { shard.recover() };
    }
    if let Some(mut context) = own_context(thread) {
        // SAFETY: the context is this thread's, and the code that had borrowed it will not run on.
        unsafe { context.as_mut() }.reset();
    }
}

/// The thread's context, unless that is a copy of one in the process that it was forked from.
fn own_context(thread: &Thread) -> Option<NonNull<Context>> {
    // SAFETY: contexts last as long as the session.
    thread
        .context
        .get()
        .map(NonNull::cast::<Context>)
        .filter(|it| unsafe { it.as_ref() }.process_key == process().key())
}

/// Sends an event that the figures depend on, or counts it as lost.
#[inline(always)]
pub fn send<C: Client>(thread: &Thread, write: impl FnOnce(&mut Context)) {
    with_context::<C, _>(thread, write).unwrap_or_else(Dropped::count::<C>);
}

/// Sends an event that no figure depends on, if there is a recorder and the thread can.
pub fn try_send<C: Client>(write: impl FnOnce(&mut Context)) {
    if C::is_connected() {
        _ = with_context::<C, _>(Thread::current(), write);
    }
}

/// Makes a new process known without waiting for its first event.
pub fn announce_process<C: Client>() {
    _ = with_context::<C, _>(Thread::current(), |_| ());
}

/// Brings a thread up to date: it is new, its process is, or a library has been unloaded.
#[cold]
fn refresh<C: Client>(thread: &Thread) -> Option<NonNull<Context>> {
    // A fork inherits signal handlers. If one jumped out of its announcement, all its threads would wait for ever.
    if process().is_unannounced_fork() {
        sys::without_signals(|| bring_up_to_date::<C>(thread))
    } else {
        bring_up_to_date::<C>(thread)
    }
}

#[inline(never)]
fn bring_up_to_date<C: Client>(thread: &Thread) -> Option<NonNull<Context>> {
    let process = process();
    if process.cannot_be_identified() {
        session().region.header.report(BlindSpot::SeccompLostEvents);
        mode::stop();
        return None;
    }
    let parent = process.identify();
    // The thread that attaching stops can be any of them.
    let is_first_thread = parent.is_some_and(|parent| parent != 0 || C::STARTS_WITH_PROCESS);
    let context = own_context(thread).or_else(|| acquire::<C>(is_first_thread));
    thread.context.set(context.map(NonNull::cast));
    if let Some(mut context) = context {
        // SAFETY: the context is this thread's alone.
        let context = unsafe { context.as_mut() };
        context.unwinder.forget();
        if let Some(parent) = parent {
            announce::new_process::<C>(parent, &mut context.writer);
        }
    }
    if parent.is_some() {
        process.code.begin_epoch();
    }
    // Never 0, which is what a forked child will find.
    thread.epoch.set(process.code.epoch());
    context
}

fn acquire<C: Client>(is_first_thread: bool) -> Option<NonNull<Context>> {
    // glibc's copy of the thread's id is out of date after a raw fork.
    let tid = if is_first_thread { process().own_pid() } else { thread::own_tid() };
    let mut context = context_pool::pool().acquire(tid)?;
    // SAFETY: the context has just become this thread's.
    let own = unsafe { context.as_mut() };
    own.reset();
    own.writer.stage(Kind::ThreadStart, &[tid.into()], &[]);
    // In another pid namespace the recorder looks up its own id for this thread, which it can do only while the thread
    // lives. A process that is being attached to must not wait, since the recorder is not reading yet.
    if !is_first_thread && !process().shares_pids_with_recorder() && C::STARTS_WITH_PROCESS {
        own.writer.request();
    }
    own.writer.publish();
    Some(context)
}
