//! The symbols and types of the modules, read when a scan first needs them and kept for the next scan.

use std::cell::{OnceCell, RefCell};
use std::path::PathBuf;
use std::rc::Rc;

use heft_model::{is_installed_path, is_system_path};
use heft_procfs::User;
use heft_symbols::data::{DataSymbols, Type, TypeId, Types};
use heft_symbols::{Contents, Lookup, Version, demangle};
use rustc_hash::FxHashMap;

use crate::modules::{self, Module};

/// More files than this are not kept, so that scanning a build does not hold the debug data of all its programs.
const MOST_KEPT: usize = 64;

pub struct Library {
    pub symbols: DataSymbols,
    /// A system library's would take long to read, for few blocks.
    has_types: bool,
    types: OnceCell<Option<RefCell<Types>>>,
}

#[derive(Default)]
pub struct LibraryCache(FxHashMap<(PathBuf, Version), Rc<Library>>);

/// A type, with the index of the module whose debug data has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TypeRef(pub usize, pub TypeId);

/// Those of one process.
pub struct Libraries<'a> {
    pub modules: &'a [Module],
    user: &'a User,
    lookup: &'a Lookup,
    cache: &'a mut LibraryCache,
    loaded: Vec<Option<Option<Rc<Library>>>>,
}

impl<'a> Libraries<'a> {
    pub fn new(modules: &'a [Module], user: &'a User, lookup: &'a Lookup, cache: &'a mut LibraryCache) -> Self {
        if cache.0.len() > MOST_KEPT {
            cache.0.clear();
        }
        Self { modules, user, lookup, cache, loaded: vec![None; modules.len()] }
    }

    pub fn get(&mut self, index: usize) -> Option<Rc<Library>> {
        let Module { file, path, is_program, .. } = &self.modules[index];
        let load = || {
            let text = path.to_string_lossy();
            let contents = Contents::of(file.as_ref()?.try_clone().ok()?, is_installed_path(&text)).ok()?;
            let library = self.cache.0.entry((path.clone(), contents.version)).or_insert_with(|| {
                let symbols = self.user.run(|| DataSymbols::load(&contents.image, path, self.lookup));
                let has_types = *is_program || !is_system_path(&text);
                Rc::new(Library { symbols: symbols.unwrap_or_default(), has_types, types: OnceCell::new() })
            });
            Some(library.clone())
        };
        self.loaded[index].get_or_insert_with(load).clone()
    }

    fn with_types(&mut self, index: usize, find: impl FnOnce(&mut Types) -> Option<Rc<Type>>) -> Option<Rc<Type>> {
        let library = self.get(index).filter(|library| library.has_types)?;
        let types = library.types.get_or_init(|| library.symbols.types().map(RefCell::new)).as_ref()?;
        find(&mut types.borrow_mut())
    }

    pub fn type_of(&mut self, TypeRef(index, id): TypeRef) -> Option<Rc<Type>> {
        self.with_types(index, |types| types.get(id))
    }

    /// The name and the type of the variable that starts at an address in the module's file.
    pub fn describe_variable(
        &mut self,
        index: usize,
        start: u64,
        is_thread_local: bool,
    ) -> Option<(String, Option<TypeRef>)> {
        let library = self.get(index)?;
        // Compilers number the static variables of functions, as in `cache.1`.
        let symbol = library.symbols.variable(start, is_thread_local)?.1;
        let symbol =
            symbol.rsplit_once('.').filter(|(_, end)| end.parse::<u32>().is_ok()).map_or(symbol, |(name, _)| name);
        let mut name = demangle(symbol).replace("[abi:cxx11]", "");
        // Rust's `thread_local!` puts the variable in a closure inside the constant that has its name.
        name.truncate(name.find("::{").filter(|_| name.ends_with("VAL")).unwrap_or(name.len()));
        let found = self.with_types(index, |types| types.of_variable(start, is_thread_local));
        Some((name, found.map(|found| TypeRef(index, found.id))))
    }

    /// The full name of the class whose vtable holds an address, and the module that has that.
    pub fn class_of_vtable(&mut self, address: u64) -> Option<(String, usize)> {
        let index = modules::holding(self.modules, address)?;
        let offset = address.wrapping_sub(self.modules[index].bias);
        Some((self.get(index)?.symbols.class_of_vtable(offset)?, index))
    }

    pub fn type_named(&mut self, index: usize, name: &str) -> Option<TypeRef> {
        Some(TypeRef(index, self.with_types(index, |types| types.named(name))?.id))
    }
}
