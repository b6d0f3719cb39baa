//! Stopping every thread of a process with ptrace, for a scan.
//!
//! The tracer is a thread of heft's, since Yama lets only an ancestor trace. It ends with its job, and the kernel then
//! lets go of all that it has traced, as it does if heft dies. So nothing can leave the process stopped.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::thread;
use std::time::{Duration, Instant};

use heft_procfs::{Status, process};
use heft_scan::Thread;

use super::tracee::Tracee;
use super::{Refusal, calls};
use crate::error::GONE;
use crate::launch::without_reaping;

/// How long a thread may take to stop, or to finish a transfer.
const PATIENCE: Duration = Duration::from_secs(2);
/// About ten times what a scan takes.
const LONGEST_STOP_A_GIB: Duration = Duration::from_secs(15);
const STOP_POLL: Duration = Duration::from_micros(50);
const TRANSFER_POLL: Duration = Duration::from_millis(1);
/// A thread that has just been waiting in a transfer is likely to begin another. It must not for this many looks.
const QUIET_LOOKS: u32 = 20;
/// A function may use this much under the stack pointer.
const RED_ZONE: u64 = 128;
const IN_TRANSFER: &str = "a thread is waiting in the middle of a write, which stopping it would cut short";

/// `job` gets each thread, with the id that it has in its own pid namespace. If it takes far too long, as when it waits
/// for a file that the process itself serves, the threads run on and `give_up` is called.
pub fn while_stopped<T>(
    pid: u32,
    may_cut_transfers: bool,
    job: impl FnOnce(Vec<(u32, Thread)>) -> T,
    give_up: impl FnOnce() + Send,
) -> Result<T, String> {
    if !may_cut_transfers {
        wait_for_transfers(pid)?;
    }
    let kibibytes = Status::of(process::living_thread(pid)).and_then(|status| status.numbers("VmRSS").next());
    let limit = LONGEST_STOP_A_GIB * (1 + kibibytes.unwrap_or(0).div_ceil(1 << 20));
    let ((stopped, threads), (working, is_done)) = (channel(), channel::<()>());
    let trace = move || {
        let tracees = stop_all(pid)?;
        let threads = tracees.iter().map(|(&tid, tracee)| describe(pid, tid, tracee));
        _ = stopped.send(threads.collect::<Option<_>>().ok_or(GONE)?);
        if is_done.recv_timeout(limit) == Err(RecvTimeoutError::Timeout) {
            give_up();
            return Err(format!("reading it took more than {} s, so it was let go", limit.as_secs()));
        }
        Ok(())
    };
    thread::scope(|scope| {
        let tracer = thread::Builder::new().name("scan-tracer".into()).spawn_scoped(scope, || without_reaping(trace));
        let tracer = tracer.map_err(|cause| format!("cannot start a thread: {cause}"))?;
        let result = threads.recv().ok().and_then(|threads| catch_unwind(AssertUnwindSafe(|| job(threads))).ok());
        drop(working);
        tracer.join().unwrap_or(Ok(()))?;
        result.ok_or("heft has a bug".into())
    })
}

fn wait_for_transfers(pid: u32) -> Result<(), String> {
    let (start, mut looks_left) = (Instant::now(), 1);
    loop {
        let is_busy = process::threads(pid).into_iter().any(|tid| calls::is_in_transfer(pid, tid));
        looks_left = if is_busy { QUIET_LOOKS } else { looks_left - 1 };
        match looks_left {
            0 => return Ok(()),
            _ if start.elapsed() > PATIENCE => return Err(IN_TRANSFER.into()),
            _ => thread::sleep(TRANSFER_POLL),
        }
    }
}

/// A thread may start another until it has stopped, so the list is read again until it has no new one.
fn stop_all(pid: u32) -> Result<BTreeMap<u32, Tracee>, String> {
    let (mut stopped, start) = (BTreeMap::new(), Instant::now());
    loop {
        let mut new = process::threads(pid);
        new.retain(|tid| !stopped.contains_key(tid) && !process::has_exited(*tid));
        if new.is_empty() {
            return if stopped.is_empty() { Err(GONE.into()) } else { Ok(stopped) };
        }
        let (mut stopping, mut refusal) = (Vec::new(), None);
        for tid in new {
            match Tracee::interrupt(tid) {
                Ok(tracee) => stopping.push((tid, tracee)),
                Err(Refusal::NotPermitted) => {
                    refusal = Some(why_not_permitted(pid, tid));
                    break;
                }
                Err(_) => {}
            }
        }
        // Also after a refusal, since a thread that has been interrupted needs its system call mended.
        while !stopping.is_empty() && start.elapsed() < PATIENCE {
            for (tid, mut tracee) in stopping.extract_if(.., |(_, tracee)| tracee.has_stopped_or_ended()) {
                stopped.extend(tracee.await_stop().is_ok().then_some((tid, tracee)));
            }
            // The end of a main thread is not reported while others live.
            stopping.retain(|&(tid, _)| !process::has_exited(tid));
            thread::sleep(STOP_POLL);
        }
        if let Some(refusal) = refusal {
            return Err(refusal);
        } else if start.elapsed() >= PATIENCE {
            return Err("a thread did not stop, as if frozen or stuck in the kernel".into());
        }
    }
}

fn why_not_permitted(pid: u32, tid: u32) -> String {
    match Status::of_thread(pid, tid).and_then(|status| status.numbers("TracerPid").next()) {
        Some(tracer @ 1..) => format!("process {tracer} is tracing it"),
        _ => "heft may not trace it, as when it has changed its user, is not dumpable, or is a daemon under Yama; record \
              under sudo"
            .into(),
    }
}

fn describe(pid: u32, tid: u32, tracee: &Tracee) -> Option<(u32, Thread)> {
    let (all, mut registers) = (tracee.registers().ok()?, tracee.vector_registers());
    registers.extend([
        all.rax,
        all.rbx,
        all.rcx,
        all.rdx,
        all.rsi,
        all.rdi,
        all.rbp,
        all.rsp,
        all.fs_base,
        all.gs_base,
    ]);
    registers.extend([all.r8, all.r9, all.r10, all.r11, all.r12, all.r13, all.r14, all.r15]);
    let (name, stack_pointer) = (process::comm(pid, tid)?, all.rsp.saturating_sub(RED_ZONE));
    let own_tid = Status::of_thread(pid, tid)?.numbers("NSpid").next_back().unwrap_or(tid);
    Some((own_tid, Thread { name, stack_pointer, thread_pointer: all.fs_base, registers }))
}
