//! The files that name one library's code: its own, and a separate debug file.

use std::path::{Path, PathBuf};

use crate::debug_file::{self, Search};
use crate::dwarf::{self, Dwarf};
use crate::folded::Folding;
use crate::symbol_table::SymbolTable;
use crate::{GoTable, Image, Lookup, Readable, Symbols, UnreadRules};

pub struct NamingFiles {
    library: Option<(Image, PathBuf)>,
    separate: Option<(Image, PathBuf)>,
    /// Files that are named as its debug file would be, but belong to another build.
    pub mismatches: Vec<PathBuf>,
}

impl NamingFiles {
    /// For a library that is at hand, at `path`.
    pub fn of(image: &Image, path: &Path, lookup: &Lookup) -> Self {
        Self::around(Some((image.clone(), path.into())), image.build_id(), path, lookup)
    }

    /// For a library that once was at `path`.
    pub fn find(path: &Path, build_id: &[u8], lookup: &Lookup) -> Self {
        Self::around(lookup.library(path, build_id), Some(build_id), path, lookup)
    }

    fn around(library: Option<(Image, PathBuf)>, build_id: Option<&[u8]>, path: &Path, lookup: &Lookup) -> Self {
        let image = library.as_ref().map(|(image, _)| image);
        let mut search = Search::new(lookup, library.as_ref().map_or(path, |(_, path)| path));
        let separate = if image.is_some_and(dwarf::is_in) { None } else { search.debug_file(image, build_id) };
        Self { mismatches: search.mismatches, library, separate }
    }

    fn best(&self) -> Option<&(Image, PathBuf)> {
        self.separate.as_ref().or(self.library.as_ref())
    }

    /// That of the debug file, or else of the library.
    pub fn path(&self) -> Option<&Path> {
        self.best().map(|(_, path)| &**path)
    }

    pub fn has_lines(&self) -> bool {
        self.best().is_some_and(|(image, _)| dwarf::is_in(image))
    }

    #[doc(hidden)]
    pub fn unread_rules(&self, readable: Readable) -> Option<UnreadRules> {
        UnreadRules::find(&self.library.as_ref()?.0, self.separate.as_ref().map(|(image, _)| image), readable)
    }

    /// The file that has the symbols which were stripped from the library.
    #[doc(hidden)]
    pub fn other_symbols(self) -> Option<Image> {
        self.separate.map(|(image, _)| image).or_else(|| debug_file::embedded_symbols(&self.library?.0))
    }

    pub fn load(&self, lookup: &Lookup) -> Symbols {
        let [library, separate] = [&self.library, &self.separate].map(|file| file.as_ref().map(|(image, _)| image));
        let embedded = library.filter(|_| separate.is_none()).and_then(debug_file::embedded_symbols);
        let dwarf = self.best().and_then(|(image, path)| {
            Dwarf::load(image, path, self.library.as_ref().map_or(path, |(_, library)| library), lookup)
        });
        Symbols {
            table: SymbolTable::new([library, separate, embedded.as_ref()]),
            go_table: library.and_then(GoTable::of),
            dwarf,
            folding: Folding::of([library, separate]),
            files: [library.cloned(), separate.cloned()],
        }
    }
}
