//! Where one process's code lies.

use std::collections::BTreeMap;
use std::ops::Range;

use heft_unwind::{Code, Rule};

use super::CodeFiles;
use super::files::CodeFile;
use crate::event::{Place, Queue, What};
use crate::maps::Region;

#[derive(Clone, Copy, PartialEq, Eq)]
struct Loaded {
    end: u64,
    /// `None` for code that was generated at run time.
    file: Option<u32>,
    /// An address, less what the file calls it.
    bias: u64,
}

#[derive(Clone, Default)]
pub struct CodeMap {
    /// By start. They never overlap.
    loaded: BTreeMap<u64, Loaded>,
    /// Changes whenever code goes.
    epoch: u32,
    /// The first file that was loaded, which cannot be unloaded.
    program: Option<u32>,
}

impl CodeMap {
    pub fn remove(&mut self, range: Range<u64>) {
        while let Some((&start, &old)) =
            self.loaded.range(..range.end).next_back().filter(|(_, old)| old.end > range.start)
        {
            self.loaded.remove(&start);
            self.epoch += 1;
            self.loaded.extend((start < range.start).then_some((start, Loaded { end: range.start, ..old })));
            self.loaded.extend((old.end > range.end).then_some((range.end, old)));
        }
    }

    /// Returns the event that says where the whole file lies, if it is one that could be read.
    pub fn add(&mut self, region: &Region, file: Option<u32>, files: &CodeFiles) -> Option<What> {
        let range = Some(&region.range).filter(|range| !range.is_empty())?;
        let image = file.and_then(|number| files.get(number)?.image());
        let address = image.and_then(|image| image.address_of_mapping(region.offset, range.end - range.start));
        let bias = file.map_or(0, |_| range.start.wrapping_sub(address.unwrap_or(region.offset)));
        self.loaded.insert(range.start, Loaded { end: range.end, file, bias });
        self.program = self.program.or(file);
        Some(What::Loaded { range: address.and(image)?.extent(bias)?, file: file? })
    }

    fn find(&self, address: u64) -> Option<Loaded> {
        self.loaded.range(..=address).next_back().map(|(_, &loaded)| loaded).filter(|loaded| address < loaded.end)
    }

    /// Whether an anonymous mapping here is a copy of a file's code, as a program makes to put that in huge pages.
    ///
    /// The kernel does not report an unloading, after which anything may be mapped at a library's addresses. So for a
    /// library the mapping must take the place of its code exactly.
    pub fn is_copy_of_code(&self, range: &Range<u64>) -> bool {
        let Some((&start, loaded)) = self.loaded.range(..=range.start).next_back() else { return false };
        loaded.file.is_some()
            && range.end <= loaded.end
            && (loaded.file == self.program || *range == (start..loaded.end))
    }

    pub fn holds(&self, address: u64) -> bool {
        self.find(address).is_some()
    }

    pub fn files(&self) -> impl Iterator<Item = u32> {
        self.loaded.values().filter_map(|loaded| loaded.file)
    }

    /// Where the code of some files lies.
    pub fn ranges_of(&self, is_wanted: impl Fn(u32) -> bool) -> Vec<Range<u64>> {
        let wanted = self.loaded.iter().filter(|(_, loaded)| loaded.file.is_some_and(&is_wanted));
        wanted.map(|(&start, loaded)| start..loaded.end).collect()
    }

    pub fn with<'a>(&'a self, files: &'a mut CodeFiles, queue: &'a mut Queue, at: Place) -> ProcessCode<'a> {
        ProcessCode { map: self, files, queue, at }
    }
}

/// A process's code, for one stack of one thread.
pub struct ProcessCode<'a> {
    map: &'a CodeMap,
    files: &'a mut CodeFiles,
    queue: &'a mut Queue,
    at: Place,
}

impl ProcessCode<'_> {
    pub(super) fn epoch(&self) -> u32 {
        self.map.epoch
    }

    /// The file that holds the instruction before `return_address`, and what that file calls the return address.
    pub(super) fn locate(&mut self, return_address: u64) -> Option<(&mut CodeFile, u64)> {
        let loaded = self.map.find(return_address.wrapping_sub(1))?;
        Some((self.files.get_mut(loaded.file?)?, return_address.wrapping_sub(loaded.bias)))
    }

    /// Passes on a change to the thread's stack.
    pub(super) fn send(&mut self, kept: usize, return_addresses: impl Iterator<Item = u64>, is_truncated: bool) {
        let before = self.queue.frames.len();
        for address in return_addresses.map(|address| address.wrapping_sub(1)) {
            let (file, bias) = self.map.find(address).map_or((None, 0), |loaded| (loaded.file, loaded.bias));
            let frame = self.files.frame(file, address.wrapping_sub(bias), self.at, self.queue);
            self.queue.frames.push_back(frame);
        }
        let added = (self.queue.frames.len() - before) as u32;
        self.queue.push(self.at, What::Stack { kept: kept as u32, added, is_truncated });
    }
}

impl Code for ProcessCode<'_> {
    fn rule(&mut self, return_address: u64) -> Rule {
        self.locate(return_address).map_or(Rule::NO_TABLE, |(file, address)| file.rule(address))
    }

    fn is_plausible(&mut self, return_address: u64) -> bool {
        self.map.holds(return_address)
    }
}
