//! Setting up all that a recording needs in a process, and taking it down again.

use core::ptr::{NonNull, from_ref};

use heft_wire::attach::MAX_VARIABLE;

use super::context_pool::{self, ContextPool};
use super::process::{self, Process};
use super::session::{self, Session};
use crate::mode::Mode;
use crate::sys::{self, Descriptor};

/// One mapping, which the kernel wipes in a forked child. Valid as all zeroes.
#[repr(C)]
struct PerProcess {
    process: Process,
    contexts: ContextPool,
}

/// Runs once, at start-up. Without a recorder to be found it returns [`Mode::Off`], and says nothing.
pub fn connect() -> Mode {
    let connect = || {
        let variable = session::variable_from_environment()?;
        let (first_pid, memory) = session::reach(&variable)?;
        open(&memory, first_pid, variable)
    };
    connect().unwrap_or(Mode::Off)
}

/// Maps the region, and returns the mode that the recorder asks for. heft must not be recording.
pub fn open(memory: &Descriptor, first_pid: u32, variable: [u8; MAX_VARIABLE]) -> Option<Mode> {
    let session = Session::map(memory, first_pid, variable)?;
    let Some(state) = sys::map_wiped_on_fork(size_of::<PerProcess>()) else {
        // SAFETY: nothing else knows of the session.
        unsafe { session.unmap() };
        return None;
    };
    let mode = if session.settings.sample_period == 0 { Mode::Exact } else { Mode::Sampled };
    // SAFETY: zeroes are valid, now and after a fork. No thread reads the three until the mode has been set.
    unsafe {
        let state: &'static PerProcess = state.cast().as_ref();
        session::install(session);
        process::install(&state.process);
        context_pool::install(&state.contexts);
    }
    Some(mode)
}

/// # Safety
/// The session must be open, and nothing but its settings may be used again.
pub unsafe fn close() {
    // SAFETY: the caller vouches that this is the last use. The process starts the mapping that `open` made.
    unsafe {
        process::process().release();
        context_pool::pool().unmap();
        sys::unmap(NonNull::new_unchecked(from_ref(process::process()).cast_mut().cast()), size_of::<PerProcess>());
        session::session().unmap();
    }
}
