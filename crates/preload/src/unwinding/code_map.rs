//! The libraries that the recorder has been told of, and the unwind rules for their code.

use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicU64, AtomicUsize};

use heft_unwind::{Code, Rule};
use heft_wire::record::Kind;

use super::process::Process;
use super::writer::Writer;
use crate::loader::Object;
use crate::{sys, watch_filter};

/// Libraries beyond this many are announced each time they are met.
const MAX_LIBRARIES: usize = 8192;
const MAX_BUILD_ID: usize = 64;
const FREE: usize = 0;
const CHANGING: usize = 1;

/// Valid as all zeroes. It has no lock, because a collector may stop a thread anywhere and then call `mmap`.
#[repr(C)]
pub(super) struct Libraries {
    used: AtomicUsize,
    entries: [Entry; MAX_LIBRARIES],
}

struct Entry {
    /// [`Object::name`], which identifies the library while it is loaded.
    name: AtomicUsize,
    start: AtomicU64,
    end: AtomicU64,
}

impl Libraries {
    fn entries(&self) -> &[Entry] {
        &self.entries[..self.used.load(Acquire).min(MAX_LIBRARIES)]
    }

    fn holds(&self, object: &Object) -> bool {
        self.entries().iter().any(|entry| entry.name.load(Acquire) == object.name as usize)
    }

    pub fn add(&self, object: &Object) {
        let claim = |entry: &Entry| entry.name.compare_exchange(FREE, CHANGING, Acquire, Relaxed).is_ok();
        let Some(index) = self.entries.iter().position(claim) else { return };
        let entry = &self.entries[index];
        entry.start.store(object.code().start, Relaxed);
        entry.end.store(object.code().end, Relaxed);
        watch_filter::add(object.name as usize);
        entry.name.store(object.name as usize, Release);
        self.used.fetch_max(index + 1, Release);
    }
}

pub(super) fn describe(object: &Object, writer: &mut Writer) {
    let (code, build_id) = (object.code(), object.build_id().filter(|id| id.len() <= MAX_BUILD_ID));
    let texts = [build_id.unwrap_or_default(), object.path().to_bytes()];
    writer.write_with_text(Kind::LibraryLoaded, &[code.start, code.end, object.bias], &texts);
}

impl Process {
    /// The loader frees a library's name after unmapping it, and before anything else can be loaded in its place.
    pub fn forget_library_named_by(&self, freed_block: usize, writer: &mut Writer) {
        self.forget_libraries(writer, |name, _| name == freed_block);
    }

    /// For programs whose `free` is not heft's.
    pub fn forget_closed_libraries(&self, writer: &mut Writer) {
        self.forget_libraries(writer, |name, start| Object::name_at(start) != Some(name));
    }

    fn forget_libraries(&self, writer: &mut Writer, is_gone: impl Fn(usize, u64) -> bool) {
        for entry in self.libraries.entries() {
            let name = entry.name.load(Acquire);
            let code = entry.start.load(Relaxed)..entry.end.load(Relaxed);
            if name > CHANGING
                && !code.is_empty()
                && is_gone(name, code.start)
                && entry.name.compare_exchange(name, CHANGING, AcqRel, Relaxed).is_ok()
            {
                writer.write(Kind::LibraryUnloaded, [code.start]);
                self.rules.forget(code);
                self.begin_epoch();
                watch_filter::remove(name);
                entry.name.store(FREE, Release);
            }
        }
    }
}

/// The running process's code. Meeting a library for the first time announces it.
pub(super) struct LiveCode<'a> {
    pub process: &'a Process,
    pub writer: &'a mut Writer,
}

impl LiveCode<'_> {
    #[cold]
    fn find_rule(&mut self, return_address: u64) -> Rule {
        // Generated code is not cached: a library may be loaded there later.
        let Some(object) = Object::containing(return_address.wrapping_sub(1)) else { return Rule::NO_TABLE };
        if !self.process.libraries.holds(&object) {
            describe(&object, self.writer);
            self.writer.wait_for_recorder();
            self.process.libraries.add(&object);
        }
        let rule = object.unwind_tables().map_or(Rule::NO_TABLE, |tables| Rule::find(&tables, return_address));
        // The loader's entry point, which runs the libraries' constructors, may have no table.
        let rule = if rule == Rule::NO_TABLE && object.is_loader() { Rule::OUTERMOST } else { rule };
        self.process.rules.insert(return_address, rule);
        rule
    }
}

impl Code for LiveCode<'_> {
    #[inline(always)]
    fn rule(&mut self, return_address: u64) -> Rule {
        self.process.rules.get(return_address).unwrap_or_else(|| self.find_rule(return_address))
    }

    fn is_plausible(&mut self, return_address: u64) -> bool {
        self.process.rules.get(return_address).is_some()
            || match Object::containing(return_address) {
                Some(object) => object.code().contains(&return_address),
                None => return_address >= 4096 && sys::is_readable(return_address - 8),
            }
    }
}
