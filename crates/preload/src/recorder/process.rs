//! The state of one process, which the kernel wipes in a forked child.
//!
//! So a child starts afresh, with no lock held and no thread buffer of its parent's, even if its fork ran no handlers.

use core::ptr::{from_ref, null_mut};
use core::sync::atomic::Ordering::{AcqRel, Relaxed};
use core::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, AtomicU64};

use super::peaks::PeakWatch;
use super::session::session;
use super::sole_writer::SoleWriter;
use crate::block_table::BlockTable;
use crate::lock::Lock;
use crate::unwinding::CodeMap;
use crate::{seccomp, sys};

/// In stamps: one to three milliseconds. A fork that ends sooner has little in RAM that its parent has not.
const BRIEF_FORK: u64 = 1 << 20;
/// A recording with more is of something like a build, where a wait in each process would add up.
const MANY_PROCESSES: u32 = 100;
/// In stamps: 16 to 50 milliseconds. In such a recording, any process that ends sooner counts as brief too.
pub(super) const BRIEF_AMONG_MANY: u64 = 1 << 24;

/// Valid as all zeroes.
#[repr(C)]
pub struct Process {
    /// The recorder's key for this process, or 0 until a thread begins to announce it.
    key: AtomicU32,
    /// The pid in the recorder's namespace.
    pid: AtomicU32,
    own_pid: AtomicU32,
    started_at: AtomicU64,
    libraries_changed_at: AtomicU64,
    is_fork: AtomicBool,
    has_vfork_children: AtomicBool,
    /// Until it has, a free need not look in `sampled_blocks`.
    pub(super) has_had_samples: AtomicBool,
    pub(super) sole_writer: SoleWriter,
    pub(super) peaks: PeakWatch,
    /// With the bytes that each stands for. When all blocks are recorded, these are the ones that `peaks` weighs.
    pub(super) sampled_blocks: [Lock<BlockTable<u64>>; 16],
    /// Its epoch is 0 until the process has been announced.
    pub(super) code: CodeMap,
}

// These survive a fork.
static LAST_KEY: AtomicU32 = AtomicU32::new(0);
/// The number of the latest fork, by which the recorder knows its child.
pub(super) static FORKS: AtomicU32 = AtomicU32::new(0);
static LAST_PID: AtomicU32 = AtomicU32::new(0);
static IS_IN_OTHER_NAMESPACE: AtomicBool = AtomicBool::new(false);

static PROCESS: AtomicPtr<Process> = AtomicPtr::new(null_mut());

/// Only for callers that have seen that heft is recording.
#[inline(always)]
pub fn process() -> &'static Process {
    // SAFETY: it is installed before the mode is set, and stays while heft is recording. Unlike an atomic load, a plain
    // one can serve several uses.
    unsafe { &*PROCESS.as_ptr().read() }
}

/// # Safety
/// heft must not be recording.
pub unsafe fn install(process: &'static Process) {
    PROCESS.store(from_ref(process).cast_mut(), Relaxed);
}

impl Process {
    /// Gives back the memory that it points to, once a recording is over.
    pub(super) fn release(&self) {
        LAST_KEY.store(0, Relaxed);
        for shard in &self.sampled_blocks {
            shard.with(|blocks| *blocks = BlockTable::new());
        }
    }

    pub fn key(&self) -> u32 {
        self.key.load(Relaxed)
    }

    pub(super) fn pid(&self) -> u32 {
        self.pid.load(Relaxed)
    }

    /// The pid that the process sees itself. A `vfork` child shares this memory, and sees another.
    pub fn own_pid(&self) -> u32 {
        self.own_pid.load(Relaxed)
    }

    /// For a caller that is about to `exec`: its pid if it is a `vfork` child, or else 0. `None` if it may not ask.
    pub(super) fn vfork_child(&self) -> Option<u32> {
        let pid = sys::try_pid()?;
        self.has_vfork_children.fetch_or(pid != self.own_pid(), Relaxed);
        Some(if pid == self.own_pid() { 0 } else { pid })
    }

    pub(super) fn has_vfork_children(&self) -> bool {
        self.has_vfork_children.load(Relaxed)
    }

    pub(super) fn is_fork(&self) -> bool {
        self.is_fork.load(Relaxed)
    }

    /// Whether its exit is not worth a wait for the recorder's last look at its memory. A server that forks for
    /// each request, or a build, would be slowed by so many waits.
    pub fn is_brief(&self) -> bool {
        let life = session().now().wrapping_sub(self.started_at.load(Relaxed));
        (self.is_fork.load(Relaxed) && life < BRIEF_FORK) || (self.is_one_of_many() && life < BRIEF_AMONG_MANY)
    }

    /// The stamp for a stack. The recorder then reads it after the records of its libraries, whichever thread wrote those.
    #[inline(always)]
    pub(super) fn libraries_changed_at(&self) -> u64 {
        self.libraries_changed_at.load(Relaxed)
    }

    /// To follow the record of a library's loading or unloading, before other threads can learn of that.
    pub(super) fn note_library_change(&self) {
        self.libraries_changed_at.fetch_max(session().now() + 1, AcqRel);
    }

    pub fn is_one_of_many(&self) -> bool {
        self.key() > MANY_PROCESSES
    }

    /// Whether the pids that this process sees mean something to the recorder.
    pub fn shares_pids_with_recorder(&self) -> bool {
        !IS_IN_OTHER_NAMESPACE.load(Relaxed)
    }

    pub(super) fn is_unannounced_fork(&self) -> bool {
        self.key() == 0 && LAST_KEY.load(Relaxed) != 0
    }

    /// Whether this is the child of a fork that ran no handlers, under a seccomp filter that forbids `getpid`.
    pub(super) fn cannot_be_identified(&self) -> bool {
        self.key() == 0 && seccomp::is_confined() && sys::try_pid().is_none() && sys::pid() == LAST_PID.load(Relaxed)
    }

    /// Returns the parent's key, or 0 after an exec, to the one thread that must then announce the process and
    /// begin an epoch. Other threads wait for that, and get `None`.
    pub(super) fn identify(&self) -> Option<u32> {
        if self.code.epoch() != 0 {
            return None;
        }
        let key = session().region.header.last_process.fetch_add(1, Relaxed) + 1;
        if self.key.compare_exchange(0, key, AcqRel, Relaxed).is_err() {
            while self.code.epoch() == 0 {
                sys::yield_now();
            }
            return None;
        }
        let (parent, own_pid) = (LAST_KEY.swap(key, Relaxed), sys::pid());
        let pid = if parent == 0 {
            session().first_pid
        } else if IS_IN_OTHER_NAMESPACE.load(Relaxed) || sys::parent_pid().map_or(own_pid == 1, |pid| pid == 0) {
            // A parent outside the pid namespace has the pid 0, and the first process inside it has 1.
            session().ask_for_pid().unwrap_or(0)
        } else {
            own_pid
        };
        IS_IN_OTHER_NAMESPACE.store(pid != own_pid, Relaxed);
        self.pid.store(pid, Relaxed);
        self.own_pid.store(own_pid, Relaxed);
        LAST_PID.store(own_pid, Relaxed);
        session().follow_time_namespace();
        self.started_at.store(session().now(), Relaxed);
        self.is_fork.store(parent != 0, Relaxed);
        Some(parent)
    }
}
