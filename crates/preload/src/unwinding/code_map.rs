//! The libraries that have been met on a stack, and the unwind rules for their code.

use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicPtr, AtomicU32, AtomicU64, AtomicUsize};

use heft_unwind::{Code, RecentRules, Rule, SharedRules, TieredCache};

use super::debug_frame::DebugFrame;
use crate::loader::Object;
use crate::{sys, watch_filter};

/// Libraries beyond this many count as new each time they are met.
const MAX_LIBRARIES: usize = 8192;
const FREE: usize = 0;
const CHANGING: usize = 1;

/// Outlives a map that a fork wipes, so that the child's epochs differ from its parent's.
static LAST_EPOCH: AtomicU32 = AtomicU32::new(0);

/// Valid as all zeroes. It has no lock: a garbage collector may stop a thread while that holds it, and then call
/// `mmap`, whose hook would wait for ever.
#[repr(C)]
pub struct CodeMap {
    /// Changes when threads must forget their stacks, as when a library is unloaded.
    epoch: AtomicU32,
    used: AtomicUsize,
    /// How many of the used entries are free again. While none is, a new library need not search for one.
    vacancies: AtomicUsize,
    /// The start and length of the rules that it shares with other processes, if it does.
    shared_rules: (AtomicPtr<AtomicU64>, AtomicUsize),
    libraries: [Library; MAX_LIBRARIES],
    rules: TieredCache,
}

struct Library {
    /// [`Object::name`], which identifies the library while it is loaded.
    name: AtomicUsize,
    start: AtomicU64,
    end: AtomicU64,
    debug_frame: DebugFrame,
}

/// How heft learns that a library has gone.
#[derive(Clone, Copy)]
pub enum Unloading {
    /// The loader frees a library's name after unmapping it, and before anything else can be loaded in its place.
    Freeing(usize),
    /// `dlclose` has returned, in a program whose `free` is not heft's.
    Closed,
}

impl CodeMap {
    #[inline(always)]
    pub fn epoch(&self) -> u32 {
        self.epoch.load(Acquire)
    }

    pub fn begin_epoch(&self) {
        self.epoch.store(LAST_EPOCH.fetch_add(1, Relaxed) + 1, Release);
    }

    /// To be called before the first epoch.
    #[allow(dead_code)]
    pub fn share_rules(&self, words: &'static [AtomicU64]) {
        self.shared_rules.0.store(words.as_ptr().cast_mut(), Relaxed);
        self.shared_rules.1.store(words.len(), Release);
    }

    fn rule_from_tables(&self, object: &Object, return_address: u64) -> Rule {
        let find = || object.unwind_tables().map_or(Rule::NO_TABLE, |tables| Rule::find(&tables, return_address));
        let length = self.shared_rules.1.load(Acquire);
        let Some(build_id) = (length > 0).then(|| object.build_id()).flatten() else { return find() };
        // SAFETY: the two parts are those of one slice, which lasts as long as the map.
        let words = unsafe { core::slice::from_raw_parts(self.shared_rules.0.load(Relaxed), length) };
        // Some builds give every file the same id.
        let place = return_address.wrapping_sub(object.bias) ^ (object.code().end - object.code().start) << 32;
        SharedRules(words).get_or_find(build_id, place, find)
    }

    fn libraries(&self) -> &[Library] {
        &self.libraries[..self.used.load(Acquire).min(MAX_LIBRARIES)]
    }

    fn contains(&self, object: &Object) -> bool {
        // The filter rules out nearly every new library, and a new return address is likeliest in the newest.
        let name = object.name as usize;
        watch_filter::may_hold(name) && self.libraries().iter().rev().any(|library| library.name.load(Acquire) == name)
    }

    pub fn add(&self, object: &Object) {
        let claim = |library: &Library| library.name.compare_exchange(FREE, CHANGING, Acquire, Relaxed).is_ok();
        let has_vacancy = self.vacancies.fetch_update(Relaxed, Relaxed, |count| count.checked_sub(1)).is_ok();
        let first = if has_vacancy { 0 } else { self.libraries().len() };
        let Some(index) = self.libraries.iter().skip(first).position(claim).map(|index| first + index) else { return };
        let library = &self.libraries[index];
        library.start.store(object.code().start, Relaxed);
        library.end.store(object.code().end, Relaxed);
        watch_filter::add_library_name(object.name as usize);
        library.name.store(object.name as usize, Release);
        self.used.fetch_max(index + 1, Release);
    }

    fn rule_from_file(&self, object: &Object, return_address: u64) -> Rule {
        let library = self.libraries().iter().find(|library| library.name.load(Acquire) == object.name as usize);
        library.map_or(Rule::NO_TABLE, |library| library.debug_frame.rule(object, return_address))
    }

    /// Shows `report` the start of each library that has gone.
    #[inline(never)]
    pub fn forget_unloaded(&self, unloading: Unloading, mut report: impl FnMut(u64)) {
        for library in self.libraries() {
            let name = library.name.load(Acquire);
            let code = library.start.load(Relaxed)..library.end.load(Relaxed);
            let is_gone = || match unloading {
                Unloading::Freeing(block) => name == block,
                Unloading::Closed => Object::name_at(code.start) != Some(name),
            };
            if name > CHANGING
                && !code.is_empty()
                && is_gone()
                && library.name.compare_exchange(name, CHANGING, AcqRel, Relaxed).is_ok()
            {
                report(code.start);
                self.rules.forget(code);
                // SAFETY: the library has gone.
                unsafe { library.debug_frame.forget() };
                self.begin_epoch();
                watch_filter::remove(name);
                library.name.store(FREE, Release);
                self.vacancies.fetch_add(1, Relaxed);
            }
        }
    }
}

/// Code need not be readable. `N` is less than a page.
fn code_at<const N: usize>(address: u64) -> Option<[u8; N]> {
    let [first, last] = [address, address.checked_add(N as u64 - 1)?].map(|byte| byte & !7);
    let is_readable = first != 0 && sys::is_readable(first) && (last == first || sys::is_readable(last));
    // SAFETY: its first and last words have just been shown to be readable, and no page lies between theirs.
    is_readable.then(|| unsafe { (address as *const [u8; N]).read() })
}

fn instruction_at(address: u64) -> Option<u32> {
    code_at(address).map(u32::from_ne_bytes)
}

/// The running process's code. A library that is met for the first time is shown to `announce`.
pub(super) struct LiveCode<'a, F> {
    pub map: &'a CodeMap,
    pub recent: Option<&'a mut RecentRules>,
    pub announce: F,
}

impl<F: FnMut(&Object)> LiveCode<'_, F> {
    #[cold]
    fn find_rule(&mut self, return_address: u64) -> Rule {
        // Generated code is not cached: a library may be loaded there later.
        let Some(object) = Object::containing(return_address.wrapping_sub(1)) else {
            return Rule::NO_TABLE.or_by_code(return_address, instruction_at);
        };
        if !self.map.contains(&object) {
            (self.announce)(&object);
            self.map.add(&object);
        }
        let rule = self.map.rule_from_tables(&object, return_address).or_by_code(return_address, instruction_at);
        // The loader's entry point, which runs the libraries' constructors, may have no table.
        let rule = match rule {
            Rule::NO_TABLE if object.is_loader() => Rule::OUTERMOST,
            Rule::NO_TABLE => self.map.rule_from_file(&object, return_address).or_of_go(return_address, code_at),
            rule => rule,
        };
        self.map.rules.insert(return_address, rule);
        rule
    }
}

impl<F: FnMut(&Object)> Code for LiveCode<'_, F> {
    #[inline(always)]
    fn rule(&mut self, return_address: u64) -> Rule {
        let shared = || self.map.rules.get(return_address);
        let cached = match &mut self.recent {
            Some(recent) => recent.get_or_find(return_address, shared),
            None => shared(),
        };
        cached.unwrap_or_else(|| self.find_rule(return_address))
    }

    fn is_plausible(&mut self, return_address: u64) -> bool {
        self.map.rules.get(return_address).is_some()
            || match Object::containing(return_address) {
                Some(object) => object.code().contains(&return_address),
                None => return_address >= 4096 && sys::is_readable(return_address - 8),
            }
    }
}
