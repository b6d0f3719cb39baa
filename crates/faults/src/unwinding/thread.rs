//! One thread's stacks, each passed on as a change to the last.

use heft_unwind::{Code, Frame, NeedsRoom, Rule, Walker};

use super::code_map::ProcessCode;
use super::{Registers, StackCopy, cpu, general};

#[derive(Default)]
pub struct Unwinder {
    walker: Walker,
    frames: Vec<Frame>,
    sent: Sent,
    epoch: u32,
}

/// The last stack that was passed on.
#[derive(Default)]
struct Sent {
    /// Root first.
    return_addresses: Vec<u64>,
    is_truncated: bool,
}

impl Unwinder {
    /// Returns the bytes of stack that it needed, if it reached the thread's first frame by the usual rules.
    pub fn unwind(
        &mut self,
        registers: &Registers,
        copy: &StackCopy<'_>,
        max_depth: usize,
        code: &mut ProcessCode<'_>,
    ) -> Option<u64> {
        self.check_epoch(code);
        let start = heft_unwind::Registers {
            return_address: registers.ip().wrapping_add(1),
            sp: registers.sp(),
            fp: registers.fp(),
            link: registers.link(),
        };
        let mut memory = *copy;
        let walked = loop {
            // SAFETY: a copy checks every read, so it may be another than that of the last walk.
            match unsafe { self.walker.walk(&mut self.frames, start, max_depth, code, &mut memory) } {
                Ok(walked) => break walked,
                Err(NeedsRoom) => {
                    self.walker.forget();
                    self.frames.resize(self.frames.len().max(16) * 2, Frame::default());
                }
            }
        };
        let is_stuck = walked.truncated
            && walked.frames.first().is_some_and(|last| code.rule(last.return_address()) == Rule::UNSUPPORTED);
        if is_stuck || cpu::frameless_caller(registers, copy, code).is_some() {
            let (return_addresses, is_truncated) = general::walk(registers, copy, max_depth, code);
            self.replace(&return_addresses, is_truncated, code);
            return None;
        }
        let (kept, is_truncated) = (walked.kept, walked.truncated);
        let used =
            walked.frames.first().filter(|_| !is_truncated).map(|root| root.stack_pointer().wrapping_sub(start.sp));
        let return_addresses = walked.frames[kept..].iter().map(Frame::return_address);
        self.sent.change(kept, return_addresses, is_truncated, code);
        if is_truncated {
            // The next copy may reach further.
            self.walker.forget();
        }
        used
    }

    /// Passes on a stack that was found some other way. It is root first.
    pub fn replace(&mut self, return_addresses: &[u64], is_truncated: bool, code: &mut ProcessCode<'_>) {
        self.check_epoch(code);
        self.walker.forget();
        self.sent.change(0, return_addresses.iter().copied(), is_truncated, code);
    }

    fn check_epoch(&mut self, code: &ProcessCode<'_>) {
        if std::mem::replace(&mut self.epoch, code.epoch()) != code.epoch() {
            self.walker.forget();
            self.sent = Sent::default();
        }
    }
}

impl Sent {
    /// Sends only what differs, which is nothing for a loop that faults again and again.
    fn change(
        &mut self,
        mut kept: usize,
        rest: impl Iterator<Item = u64>,
        is_truncated: bool,
        code: &mut ProcessCode<'_>,
    ) {
        let (sent, mut rest) = (&mut self.return_addresses, rest.peekable());
        if std::mem::replace(&mut self.is_truncated, is_truncated) != is_truncated {
            sent.truncate(kept);
        }
        while rest.next_if(|address| sent.get(kept) == Some(address)).is_some() {
            kept += 1;
        }
        if kept != sent.len() || rest.peek().is_some() {
            sent.truncate(kept);
            sent.extend(rest);
            code.send(kept, sent[kept..].iter().copied(), is_truncated);
        }
    }
}
