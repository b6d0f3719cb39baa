//! Python's frames in a profile, and the interpreter's own.

use crate::{Column, Library, LibraryId, LocationId, Profile, file_name};

/// The library of all Python frames.
pub const LIBRARY: &str = "[python]";
/// A frame of that library. Those outside it are another thread's, which was waiting for those inside.
pub const INFERRED: &str = "[inferred]";
pub const EVALUATOR: &str = "_PyEval_EvalFrameDefault";

/// The directories of CPython's sources.
const SOURCES: [&str; 6] = ["Objects", "Python", "Modules", "Parser", "Include", "Programs"];

/// Whether a Python file is one of the standard library's.
pub fn is_standard_library(file: &str) -> bool {
    let is_versioned = |rest: &str| rest.starts_with('3') && !rest.contains("-packages/");
    let after = |directory: &str| file.rsplit_once(directory).is_some_and(|(_, rest)| is_versioned(rest));
    file.starts_with("<frozen ") || after("/lib/python") || after("/lib64/python")
}

/// Whether a program or a library is CPython, or one of the standard library's modules.
pub fn is_interpreter(path: &str) -> bool {
    let version = file_name(path).trim_start_matches("lib").strip_prefix("python");
    version.is_some_and(|rest| rest.is_empty() || rest.starts_with(|first: char| first.is_ascii_digit()))
        || path.contains("/lib-dynload/")
}

impl Profile {
    /// `None` if it has no Python frames.
    #[doc(hidden)]
    pub fn python_library(&self) -> Option<LibraryId> {
        self.libraries.iter().find(|(_, Library { path, .. })| path == LIBRARY).map(|(id, _)| id)
    }

    /// For each location, whether it is in the interpreter's C code.
    #[doc(hidden)]
    pub fn python_interpreter_locations(&self) -> Column<LocationId, bool> {
        let is_whole: Column<LibraryId, bool> =
            self.libraries.ids().map(|id| is_interpreter(self.real_path(id))).collect();
        // A program may have Python linked in, beside its own code.
        let mut embeds = self.libraries.map(|_| false);
        for location in self.locations.values() {
            embeds[location.library] |= &*self.names[location.function] == EVALUATOR;
        }
        self.locations.map(|location| {
            let name = || self.names[location.function].trim_start_matches('_');
            let is_in_sources = |file| self.names[file].split('/').any(|part| SOURCES.contains(&part));
            is_whole[location.library]
                || (embeds[location.library] && location.file.map_or_else(|| name().starts_with("Py"), is_in_sources))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_standard_library_is_told_from_packages_and_scripts() {
        for file in ["/usr/lib/python3.11/json/decoder.py", "/opt/lib64/python3.14t/os.py", "<frozen abc>"] {
            assert!(is_standard_library(file), "{file}");
        }
        for file in ["/v/lib/python3.11/site-packages/a.py", "/app/lib/python/jobs.py", "/app/main.py", "<string>"] {
            assert!(!is_standard_library(file), "{file}");
        }
    }
}
