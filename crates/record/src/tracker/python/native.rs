//! What native frames mean to Python's: which are the evaluator's, and which belong to an extension.

use std::ops::Range;

use heft_model::{FrameId, Id, LibraryId, StackId, file_name, is_allocator_library, is_runtime_library, python};
use rustc_hash::FxHashMap;

use crate::tracker::code::CodeTracker;
use crate::tracker::stacks::StackTable;

/// A bit for each package. Those beyond the last share it.
pub type Packages = u128;

#[derive(Default)]
pub struct NativeFrames {
    /// The offsets of each interpreter's symbol for it. There is seldom more than one.
    evaluators: Vec<(LibraryId, Range<u64>)>,
    /// By frame: whether it is in a part that the compiler has split off the evaluator.
    is_split_off: Vec<bool>,
    package_names: Vec<String>,
    by_library: FxHashMap<LibraryId, Packages>,
    by_stack: FxHashMap<StackId, Packages>,
}

/// An installed package's libraries count as one. Those that all code calls count as none.
fn package_of(path: &str) -> Option<&str> {
    let name = file_name(path);
    if is_runtime_library(name) || is_allocator_library(name) || python::is_interpreter(path) {
        return None;
    }
    let installed = path.rsplit_once("-packages/").and_then(|(_, rest)| rest.split(['/', '.']).next());
    Some(installed.unwrap_or(path))
}

impl NativeFrames {
    /// `first` is a frame at its first byte.
    pub fn add_evaluator(&mut self, first: FrameId, length: u64, code: &CodeTracker) {
        if let Some((library, start)) = code.place_of(first) {
            self.evaluators.retain(|(other, _)| *other != library);
            self.evaluators.push((library, start..start.saturating_add(length)));
        }
    }

    pub fn add_split_off(&mut self, frame: FrameId) {
        self.is_split_off.resize(self.is_split_off.len().max(frame.index() + 1), false);
        self.is_split_off[frame.index()] = true;
    }

    /// An import asks this of millions of frames, so it hashes nothing.
    #[inline]
    pub fn is_evaluator(&self, frame: FrameId, code: &CodeTracker) -> bool {
        let Some((library, offset)) = code.place_of(frame) else { return false };
        let is_split_off = self.is_split_off.get(frame.index()) == Some(&true);
        self.evaluators.iter().any(|(own, symbol)| *own == library && (is_split_off || symbol.contains(&offset)))
    }

    /// Those that have frames inside a stack's innermost evaluator.
    pub fn packages(&mut self, stack: StackId, table: &StackTable, code: &CodeTracker) -> Packages {
        if let Some(&packages) = self.by_stack.get(&stack) {
            return packages;
        }
        let mut packages = 0;
        for frame in table.outwards(stack) {
            if self.is_evaluator(frame, code) {
                break;
            }
            packages |= code.place_of(frame).map_or(0, |(library, _)| self.package(library, code));
        }
        self.by_stack.insert(stack, packages);
        packages
    }

    fn package(&mut self, library: LibraryId, code: &CodeTracker) -> Packages {
        *self.by_library.entry(library).or_insert_with(|| {
            let Some(name) = code.path_of(library).and_then(package_of) else { return 0 };
            let names = &mut self.package_names;
            let number = names.iter().position(|known| known == name).unwrap_or_else(|| {
                names.push(name.into());
                names.len() - 1
            });
            1 << number.min(Packages::BITS as usize - 1)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_packages_libraries_go_together() {
        let paths = ["pyarrow/libarrow.so.27", "pyarrow/lib.cpython-311.so", "pyarrow.libs/libz.so"];
        for path in paths.map(|path| format!("/v/lib/python3.11/site-packages/{path}")) {
            assert_eq!(package_of(&path), Some("pyarrow"));
        }
        assert_eq!(["/lib/libc.so.6", "/usr/bin/python3.11", "/a.so"].map(package_of), [None, None, Some("/a.so")]);
    }
}
