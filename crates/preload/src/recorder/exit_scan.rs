//! Waiting for a scan as the process exits: once before its destructors run, for the holders, and once after them.
//!
//! The recorder is told the stack pointer and the registers that the program had when it called `exit`. What lies under
//! them is stale, and would hide the blocks that were leaked last.

use core::ffi::c_int;
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use heft_wire::record::{ExitStage, ScanKind};

use super::client::Client;
use super::process::process;
use super::sending::try_send;
use super::session::session;
use crate::arch::CallSite;
use crate::next::next_functions;
use crate::{sys, thread};

next_functions! {
    EXIT = c"exit": unsafe extern "C" fn(c_int) -> !;
    AT_THREAD_EXIT = c"__cxa_thread_atexit_impl": unsafe extern "C" fn(unsafe extern "C" fn(), usize, usize) -> c_int;
}

/// The key of the process whose call of `exit` has been seen. A fork has another.
static EXITING: AtomicU32 = AtomicU32::new(0);

fn is_wanted<C: Client>() -> bool {
    C::STARTS_WITH_PROCESS && C::is_connected() && session().region.header.scans_at_exit.load(Relaxed) != 0
}

/// When `main` returns, glibc calls `exit` past the hook. The first thing that `exit` runs is the destructors of the
/// thread's own variables, so heft registers one.
pub fn watch_main_thread<C: Client>() {
    if let Some(register) = AT_THREAD_EXIT.find().filter(|_| is_wanted::<C>()) {
        // SAFETY: the last argument is an address in this library, which is never unloaded.
        unsafe { register(enter::<C, { ExitStage::CalledByGlibc as usize }>, 0, EXITING.as_ptr().addr()) };
    }
}

/// For the library's destructor.
pub fn after_destructors<C: Client>() {
    // SAFETY: it takes no arguments.
    unsafe { enter::<C, { ExitStage::Destroyed as usize }>() }
}

/// For the hook of `_exit`.
pub fn before_immediate_exit<C: Client>() {
    // SAFETY: it takes no arguments.
    unsafe { enter::<C, { ExitStage::Immediate as usize }>() }
}

/// For the hook of `exit`. Returns the function to jump to.
pub extern "C" fn before_exit<C: Client>(registers: &[u64; 6], site: &CallSite) -> usize {
    wait_for_scan::<C>(ExitStage::Called, registers, site);
    // SAFETY: heft has started by now, and every libc has the function.
    unsafe { EXIT.get() as usize }
}

#[unsafe(naked)]
unsafe extern "C" fn enter<C: Client, const STAGE: usize>() {
    call_with_registers!(entered::<C, STAGE>)
}

extern "C" fn entered<C: Client, const STAGE: usize>(registers: &[u64; 6], site: &CallSite) -> usize {
    extern "C" fn go_back() {}
    wait_for_scan::<C>(ExitStage::ALL[STAGE], registers, site);
    go_back as *const () as usize
}

fn wait_for_scan<C: Client>(stage: ExitStage, &[r15, r14, r13, r12, rbx, rbp]: &[u64; 6], site: &CallSite) {
    if !is_wanted::<C>() {
        return;
    }
    try_send::<C>(|context| {
        // A `vfork` child's exit is not its parent's.
        if sys::pid() != process().own_pid() {
            return;
        }
        let has_begun = EXITING.swap(process().key(), Relaxed) == process().key();
        if has_begun && stage == ExitStage::CalledByGlibc {
            return;
        }
        context.send_stack(site);
        let (tid, stack_pointer) = (thread::own_tid().into(), site.depth() as u64);
        context.writer.write(ScanKind::ExitPoint, [stage as u64, tid, stack_pointer, r15, r14, r13, r12, rbx, rbp]);
        context.writer.stage(ScanKind::AwaitScan, &[], &[]);
        context.writer.request();
        context.writer.publish();
    });
}
