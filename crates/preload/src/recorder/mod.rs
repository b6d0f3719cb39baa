//! This side of the connection to the recorder.

mod context;
mod events;
mod process;
mod session;
mod sole_writer;
mod writer;

use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::compiler_fence;

pub use context::Context;
pub use events::*;
pub use session::{Session, close, connect, open, session};

use crate::IS_ATTACHED;
use crate::attached::Visit;
use crate::thread::Thread;

/// Why an event could not be sent.
pub enum Dropped {
    /// A signal handler interrupted the thread while it was sending another.
    Interrupted,
    NoLane,
    /// The recorder has left a process that it attached to.
    Detached,
}

/// Only the attached library ever unmaps a session.
#[inline(always)]
fn visit(thread: &Thread) -> Result<Option<Visit>, Dropped> {
    IS_ATTACHED.then(|| Visit::begin(thread).ok_or(Dropped::Detached)).transpose()
}

/// Lends the thread's context to `send`. The caller has seen that heft is recording.
#[inline(always)]
pub fn with_context<R>(thread: &Thread, send: impl FnOnce(&mut Context) -> R) -> Result<R, Dropped> {
    let _visit = visit(thread)?;
    if thread.is_recording.replace(true) {
        return Err(Dropped::Interrupted);
    }
    compiler_fence(SeqCst);
    let context = match thread.context.get() {
        Some(context) if thread.epoch.get() == session().process.code.epoch() => Some(context),
        _ => context::refresh(thread),
    };
    // Not `map`, whose closure would cost a call for each event.
    let result = match context {
        // SAFETY: the context is this thread's, and the flag keeps its signal handlers out.
        Some(mut context) => Ok(send(unsafe { context.as_mut() })),
        None => Err(Dropped::NoLane),
    };
    compiler_fence(SeqCst);
    thread.is_recording.set(false);
    result
}

impl Dropped {
    /// Lets the recording say that its figures lack an event.
    #[cold]
    pub fn count(self) {
        let Ok(_visit) = visit(Thread::current()) else { return };
        let header = session().region.header;
        let count = match self {
            Self::Interrupted => &header.lost_in_handlers,
            Self::NoLane => &header.lost_without_lane,
            Self::Detached => return,
        };
        count.fetch_add(1, Relaxed);
    }
}

/// Makes a new process known without waiting for its first event.
pub fn announce_process() {
    _ = with_context(Thread::current(), |_| ());
}
