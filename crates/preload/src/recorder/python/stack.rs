//! One thread's Python frames, sent as a change to the last ones.

use core::ops::Range;
use core::ptr::NonNull;
use core::sync::atomic::Ordering::Relaxed;

use heft_python::{Frame, RawFrame};
use heft_unwind::Frame as NativeFrame;
use heft_wire::record::PythonKind;

use super::announce;
use crate::python::library::Library;
use crate::python::memory::Checked;
use crate::python::{code_objects, evaluator, readers, thread_state};
use crate::recorder::session::session;
use crate::recorder::writer::Writer;
use crate::sys;

/// Every allocation reads all of them, so a runaway recursion must not go on for ever. Python's own limit is 1,000.
const MAX_DEPTH: usize = 2048;

/// Two stacks, each with its innermost frame first: the last that was sent, and room for the next.
type Stacks = [[RawFrame; MAX_DEPTH]; 2];

#[derive(Default)]
pub struct PythonStack {
    /// Mapped for the first frame.
    stacks: Option<&'static mut Stacks>,
    last: bool,
    depth: usize,
    is_truncated: bool,
    /// What [`code_objects::generation`] was then. `None` if the recorder may have another stack.
    generation: Option<u64>,
    state: u64,
    is_main_thread: bool,
}

impl PythonStack {
    /// Makes this the running thread's, whatever its last user was in the middle of.
    pub fn adopt(&mut self, is_main_thread: bool) {
        (self.generation, self.state, self.is_main_thread) = (None, u64::MAX, is_main_thread);
    }

    /// `native` has the thread's native frames if they have just been walked, and otherwise none.
    #[inline(never)]
    pub fn send(&mut self, library: &Library, native: &[NativeFrame], writer: &mut Writer) {
        let has_no_state = self.state == 0 && thread_state::is_place_known();
        // Threads that Python does not know are spared the count of readers, which they would all contend for.
        if has_no_state && !has_frame_in(native, &library.evaluator) && !thread_state::may_have_one() {
            return hasten_recorder();
        }
        readers::reading(self.is_main_thread, || {
            let state = thread_state::find(library).or_else(|| search_for_state(library, native, writer)).unwrap_or(0);
            if state != self.state {
                writer.write(PythonKind::State, [state]);
                self.state = state;
            }
            self.send_frames(library, native, writer);
        });
    }

    #[inline(always)]
    fn send_frames(&mut self, library: &Library, native: &[NativeFrame], writer: &mut Writer) {
        let (layout, generation) = (&library.interpreter.layout, Some(code_objects::generation()));
        let mut address =
            if self.state == 0 { 0 } else { layout.innermost_frame(self.state, &mut Checked).unwrap_or(0) };
        if address != 0 && self.stacks.is_none() {
            self.map_stacks();
        }
        let Some([one, other]) = self.stacks.as_deref_mut() else { return self.generation = generation };
        let (last, next) = if self.last { (other, one) } else { (one, other) };
        let mut depth = 0;
        for frame in next.iter_mut().take(session().settings.max_depth as usize) {
            let Some(read) = (address != 0).then(|| layout.read_frame(address, &mut Checked)).flatten() else { break };
            (*frame, address) = read;
            depth += 1;
        }
        let (next, last, is_truncated) = (&next[..depth], &last[..self.depth.min(MAX_DEPTH)], address != 0);
        let may_keep = self.generation == generation && self.is_truncated == is_truncated;
        let kept = next.iter().rev().zip(last.iter().rev()).take_while(|(next, last)| may_keep && next == last).count();
        if kept != depth || depth != last.len() || self.generation.is_none() {
            let added = next[..depth - kept].iter().rev();
            let is_known = |code: u64| code == 0 || code_objects::is_announced(code);
            let decode = |raw: &RawFrame| layout.decode(raw, &mut Checked);
            for Frame { code, .. } in added.clone().map(decode).filter(|frame| !is_known(frame.code)) {
                announce::code_object(library, code, writer);
            }
            writer.write_frames(PythonKind::Stack, kept, is_truncated, added.map(|raw| decode(raw).pack()));
            (self.last, self.depth, self.is_truncated) = (!self.last, depth, is_truncated);
        }
        self.generation = generation;
        if !native.is_empty() && !is_truncated {
            // From 3.15 every stack ends in an entry that no evaluator runs.
            let outermost = depth.saturating_sub(usize::from(layout.version.minor >= 15));
            let entries = next[..outermost].iter().filter(|raw| layout.is_entry(raw)).count();
            evaluator::find_split_parts(library, native, entries, |address| {
                writer.write(PythonKind::Evaluator, [address])
            });
        }
    }

    #[cold]
    fn map_stacks(&mut self) {
        // SAFETY: zeroes are valid frames, and the mapping lasts as long as this value.
        self.stacks = sys::map_private(size_of::<Stacks>()).map(|memory| unsafe { memory.cast().as_mut() });
    }
}

#[inline(always)]
fn has_frame_in(native: &[NativeFrame], code: &Range<u64>) -> bool {
    native.iter().any(|frame| code.contains(&frame.return_address()))
}

/// With few blocks to go by, the recorder looks for the Python line that waits for this thread. That must be soon.
#[inline(always)]
fn hasten_recorder() {
    /// In stamps: one to three milliseconds.
    const ASLEEP: u64 = 1 << 20;
    let idle = || session().now().wrapping_sub(session().region.header.read_up_to.load(Relaxed));
    if session().settings.sample_period != 0 && idle() > ASLEEP {
        session().wake_recorder();
    }
}

/// The search is slow, so it is made only for a stack that suggests that the thread has a state.
#[inline(never)]
fn search_for_state(library: &Library, native: &[NativeFrame], writer: &mut Writer) -> Option<u64> {
    let may_have_state =
        has_frame_in(native, if thread_state::is_place_known() { &library.evaluator } else { &library.code });
    if !may_have_state || !library.interpreter.is_running(&mut Checked) {
        return None;
    }
    if thread_state::search(library) {
        announce::place_of_state(writer);
    } else if has_frame_in(native, &library.evaluator) {
        announce::missing_state(library, writer);
    }
    thread_state::find(library)
}

impl Drop for PythonStack {
    fn drop(&mut self) {
        if let Some(stacks) = self.stacks.take() {
            // SAFETY: the mapping is theirs alone, and this was the only reference to them.
            unsafe { sys::unmap(NonNull::from(stacks).cast(), size_of::<Stacks>()) };
        }
    }
}
