//! The state of one process, which the kernel wipes in a forked child.
//!
//! So a child starts afresh, with no lock held and no lane of its parent's, even if its fork ran no handlers.

use core::ptr::NonNull;
use core::sync::atomic::Ordering::{AcqRel, Relaxed};
use core::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};

use heft_wire::Region;
use heft_wire::record::{Kind, MAX_TEXT};

use super::context::{Context, Contexts};
use super::session;
use super::sole_writer::SoleWriter;
use crate::block_table::BlockTable;
use crate::lock::Lock;
use crate::unwinding::CodeMap;
use crate::{IS_ATTACHED, loader, next, sys};

/// In stamps: one to three milliseconds. A fork that ends sooner has little in RAM that its parent has not.
const BRIEF_FORK: u64 = 1 << 20;
/// After this many processes, any that ends within 16 to 50 milliseconds counts as brief too.
const CROWD: u32 = 100;
const BRIEF_IN_CROWD: u64 = 1 << 24;

/// Valid as all zeroes.
#[repr(C)]
pub struct Process {
    /// The recorder's key for this process, or 0 until a thread begins to announce it.
    key: AtomicU32,
    /// The pid in the recorder's namespace.
    pid: AtomicU32,
    own_pid: AtomicU32,
    started_at: AtomicU64,
    is_fork: AtomicBool,
    pub(super) sole_writer: SoleWriter,
    pub(super) sampled_blocks: [Lock<BlockTable<()>>; 16],
    /// Its epoch is 0 until the process has been announced.
    pub(super) code: CodeMap,
    pub(super) contexts: Contexts,
}

// These survive a fork.
static LAST_KEY: AtomicU32 = AtomicU32::new(0);
static IS_IN_OTHER_NAMESPACE: AtomicBool = AtomicBool::new(false);

impl Process {
    pub(super) fn map() -> Option<&'static Self> {
        // SAFETY: the memory is heft's own, and zeroes are valid, now and after a fork.
        sys::map_wiped_on_fork(size_of::<Self>()).map(|memory| unsafe { memory.cast().as_ref() })
    }

    /// # Safety
    /// Neither this nor any of its contexts may be used again.
    pub(super) unsafe fn unmap(process: NonNull<Self>) {
        LAST_KEY.store(0, Relaxed);
        // SAFETY: the caller vouches that this is the last use.
        unsafe {
            process.as_ref().sampled_blocks.iter().for_each(|shard| shard.with(|blocks| *blocks = BlockTable::new()));
            process.as_ref().contexts.unmap();
            sys::unmap(process.cast(), size_of::<Self>());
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

    /// Whether its exit is not worth a wait for the recorder's last look at its memory. The wait is as long as the
    /// recorder's backlog, which neither a server that forks for each request nor a build can afford.
    pub fn is_fleeting(&self) -> bool {
        let life = session().now().wrapping_sub(self.started_at.load(Relaxed));
        (self.is_fork.load(Relaxed) && life < BRIEF_FORK) || (self.is_in_crowd() && life < BRIEF_IN_CROWD)
    }

    pub fn is_in_crowd(&self) -> bool {
        self.key() > CROWD
    }

    /// Whether the pids that this process sees mean something to the recorder.
    pub fn shares_pids_with_recorder(&self) -> bool {
        !IS_IN_OTHER_NAMESPACE.load(Relaxed)
    }

    /// Returns the parent's key, or 0 after an exec, to the one thread that must then call [`Self::announce`] and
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
        } else if IS_IN_OTHER_NAMESPACE.load(Relaxed) || sys::parent_pid() == 0 {
            session().ask_for_pid().unwrap_or(0)
        } else {
            own_pid
        };
        IS_IN_OTHER_NAMESPACE.store(pid != own_pid, Relaxed);
        self.pid.store(pid, Relaxed);
        self.own_pid.store(own_pid, Relaxed);
        self.started_at.store(session().now(), Relaxed);
        self.is_fork.store(parent != 0, Relaxed);
        Some(parent)
    }

    pub(super) fn announce(&self, parent: u32, context: &mut Context) {
        // A running program may have done anything to its arguments, and must not be held up.
        let is_starting = parent == 0 && !IS_ATTACHED;
        let arguments = if is_starting { argument_bytes() } else { &[] };
        context.writer.write_with_text(Kind::ProcessStart, &[parent.into()], &[arguments]);
        let (header, mut may_run_on) = (session().region.header, self.is_in_crowd() && is_recorder_keeping_up());
        for object in next::first_objects().filter_map(|map| map.object()) {
            may_run_on = may_run_on
                && header.held_libraries.contains(object.path().to_bytes(), object.build_id().unwrap_or_default());
            context.writer.describe(&object);
            self.code.add(&object);
        }
        // A forked child runs the same files as its parent, which the recorder already holds.
        if is_starting && !may_run_on {
            context.writer.wait_for_recorder();
        }
    }
}

/// Processes wait for one that does not, which keeps them from using up the lanes and the buffers of faults.
fn is_recorder_keeping_up() -> bool {
    let Region { header, lanes, .. } = session().region;
    let lag = session().now().wrapping_sub(header.read_up_to.load(Relaxed));
    lag < BRIEF_IN_CROWD && (header.lanes_used.load(Relaxed) as usize) < lanes.len() / 2
}

/// The arguments, which the kernel lays end to end.
fn argument_bytes() -> &'static [u8] {
    let mut arguments = loader::initial_arguments().iter().map(|argument| argument.to_bytes_with_nul().as_ptr_range());
    let Some(mut all) = arguments.next() else { return &[] };
    for argument in arguments {
        if argument.start == all.end {
            all.end = argument.end;
        }
    }
    // SAFETY: the range is made of whole arguments with no gap between them.
    unsafe { core::slice::from_raw_parts(all.start, all.end.offset_from_unsigned(all.start).min(MAX_TEXT)) }
}
