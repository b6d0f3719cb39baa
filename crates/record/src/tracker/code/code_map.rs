//! Where the libraries lie in one process.

use std::collections::BTreeMap;
use std::io::Write;
use std::rc::Rc;

use heft_model::FrameId;
use heft_trace::Writer;
use rustc_hash::FxHashMap;

use super::libraries::{Libraries, Library};
use crate::shared::Announcement;

struct Loaded {
    end: u64,
    bias: u64,
    library: Rc<Library>,
    /// Its return addresses that are in the cache of frames.
    cached: Vec<u64>,
}

pub struct CodeMap {
    pid: u32,
    /// By the start of their code.
    loaded: BTreeMap<u64, Loaded>,
    /// By return address.
    frames: FxHashMap<u64, FrameId>,
}

impl CodeMap {
    pub fn new(pid: u32) -> Self {
        Self { pid, loaded: BTreeMap::new(), frames: FxHashMap::default() }
    }

    /// Unloads whatever was in its place.
    pub fn load(&mut self, Announcement { code, bias, .. }: &Announcement, library: Rc<Library>) {
        if code.is_empty() {
            return;
        }
        while let Some((&start, _)) = self.loaded.range(..code.end).next_back().filter(|(_, old)| old.end > code.start)
        {
            self.unload(start);
        }
        self.loaded.insert(code.start, Loaded { end: code.end, bias: *bias, library, cached: Vec::new() });
    }

    pub fn holds(&self, address: u64) -> bool {
        self.loaded.range(..=address).next_back().is_some_and(|(_, loaded)| address < loaded.end)
    }

    pub fn unload(&mut self, start: u64) {
        for address in self.loaded.remove(&start).into_iter().flat_map(|old| old.cached) {
            self.frames.remove(&address);
        }
    }

    #[inline(always)]
    pub fn frame(
        &mut self,
        return_address: u64,
        libraries: &mut Libraries,
        writer: &mut Writer<impl Write>,
    ) -> FrameId {
        match self.frames.get(&return_address) {
            Some(&frame) => frame,
            None => self.add_frame(return_address, libraries, writer),
        }
    }

    #[cold]
    fn add_frame(
        &mut self,
        return_address: u64,
        libraries: &mut Libraries,
        writer: &mut Writer<impl Write>,
    ) -> FrameId {
        // One byte back is inside the call. The return address itself may be on another line, or in another function.
        let address = return_address.wrapping_sub(1);
        let frame = match self.loaded.range_mut(..=address).next_back().filter(|(_, loaded)| address < loaded.end) {
            Some((_, loaded)) => {
                loaded.cached.push(return_address);
                libraries.frame(&loaded.library, address.wrapping_sub(loaded.bias), writer)
            }
            None => libraries.generated.add(self.pid, address, writer),
        };
        self.frames.insert(return_address, frame);
        frame
    }
}
