//! Return addresses to frames.

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;
use std::time::Duration;

use heft_profile::FrameId;
use heft_trace::Writer;
use rustc_hash::FxHashMap;

use super::Trust;
use super::files::Files;
use super::libraries::{Libraries, Library};
use crate::output::Output;

struct Loaded {
    end: u64,
    bias: u64,
    library: Rc<Library>,
}

/// One process's code.
#[derive(Default)]
pub struct Code {
    pub files: Files,
    /// By start.
    loaded: BTreeMap<u64, Loaded>,
    /// By return address.
    frames: FxHashMap<u64, FrameId>,
}

impl Code {
    pub fn load(&mut self, range: Range<u64>, bias: u64, library: Rc<Library>) {
        if range.is_empty() {
            return;
        }
        let before_end = self.loaded.range(..range.end).rev();
        let overlapping: Vec<u64> =
            before_end.take_while(|(_, old)| old.end > range.start).map(|(&at, _)| at).collect();
        overlapping.into_iter().for_each(|start| self.unload(start));
        self.loaded.insert(range.start, Loaded { end: range.end, bias, library });
    }

    pub fn unload(&mut self, start: u64) {
        if let Some(old) = self.loaded.remove(&start) {
            self.frames.retain(|address, _| !(start..=old.end).contains(address));
        }
    }

    /// Opens the libraries that have been loaded but have not allocated yet, in case they are deleted first.
    pub fn hold_new_files(&mut self, pid: u32, now: Duration, trust: &Trust) {
        let is_announced = |range: &Range<u64>| {
            self.loaded.range(..range.end).next_back().is_some_and(|(_, last)| last.end > range.start)
        };
        self.files.hold_new(pid, now, trust, is_announced);
    }

    #[inline(always)]
    pub fn frame(
        &mut self,
        return_address: u64,
        pid: u32,
        libraries: &mut Libraries,
        writer: &mut Writer<Output>,
    ) -> FrameId {
        match self.frames.get(&return_address) {
            Some(&frame) => frame,
            None => self.add_frame(return_address, pid, libraries, writer),
        }
    }

    #[cold]
    fn add_frame(
        &mut self,
        return_address: u64,
        pid: u32,
        libraries: &mut Libraries,
        writer: &mut Writer<Output>,
    ) -> FrameId {
        // The call is what matters, and what follows it may be another line or another function.
        let address = return_address.wrapping_sub(1);
        let frame = match self.loaded.range(..=address).next_back().filter(|(_, loaded)| address < loaded.end) {
            Some((_, loaded)) => libraries.frame(&loaded.library, address.wrapping_sub(loaded.bias), writer),
            None => libraries.generated_frame(pid, address, writer),
        };
        self.frames.insert(return_address, frame);
        frame
    }
}
