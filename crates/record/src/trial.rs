//! Finding out what this machine allows, by trying it on a child. No file is written.

use std::io::Read;
use std::process::{Command, Stdio};

use heft_faults::{Queue, Target, Tracer, What};
use heft_model::FaultSource;

use crate::attach::attach;
use crate::shared::{SharedMemory, Timebase};

/// Any stack shows that stacks can be taken, so small ones do.
const TRIAL_DEPTH: u32 = 64;
const TRIAL_STACK_BYTES: u32 = 4096;

/// A program that writes a byte once it runs, and ends with its stdin.
pub struct Trial(pub Command);

/// Each error gives the cause, and then the cure.
impl Trial {
    pub fn trace_faults(&mut self, source: FaultSource) -> Result<(), String> {
        let settings = heft_faults::Settings {
            source: Some(source),
            buffer_bytes: None,
            max_depth: TRIAL_DEPTH,
            stack_bytes: TRIAL_STACK_BYTES,
            is_prompt: true,
        };
        let tracer = Tracer::open(&Target::Children, settings).map_err(|refusal| refusal.to_string())?;
        self.while_running(|_| Ok(()))?;
        let mut queue = Queue::default();
        tracer.stop(&mut queue);
        let has_fault = queue.events.iter().any(|event| matches!(event.what, What::Fault(_)));
        has_fault.then_some(()).ok_or("the kernel accepts the events, but reports no fault; record on another".into())
    }

    /// It forks, so the caller must have no other threads.
    pub fn attach(&mut self) -> Result<(), String> {
        let clock = Timebase::start().clock;
        let settings = heft_wire::Settings { clock, sample_period: 0, sample_seed: 0, max_depth: 0 };
        self.while_running(|pid| {
            let memory = SharedMemory::create(heft_wire::MIN_BYTES, settings);
            let memory = memory.map_err(|cause| format!("cannot make the shared buffer: {cause}"))?;
            attach(pid, &memory, false).map_err(|refusal| format!("heft's own child was refused: {refusal}"))
        })
    }

    /// Judged by privileges and settings, because a trial would trace other people's processes.
    pub fn may_trace_whole_system() -> Result<(), String> {
        heft_faults::may_trace_whole_system().map_err(|refusal| refusal.to_string())
    }

    fn while_running(&mut self, attempt: impl FnOnce(u32) -> Result<(), String>) -> Result<(), String> {
        let failed = |cause| format!("cannot start a process to try it on: {cause}");
        let mut child = self.0.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().map_err(failed)?;
        let has_started = child.stdout.as_mut().map_or(Ok(()), |stdout| stdout.read_exact(&mut [0]));
        let outcome = has_started.map_err(failed).and_then(|()| attempt(child.id()));
        let status = child.wait().map_err(failed)?;
        outcome.and(status.success().then_some(()).ok_or(format!("the process that it was tried on failed: {status}")))
    }
}
