//! Dumps as jemalloc writes them: sampled, by thread, in `heap_v2`.

use core::ffi::{CStr, c_char, c_int, c_void};
use core::ptr::{from_mut, null_mut};
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64};

use super::files::{self, Text, formatted};
use super::log::say;
use super::malloc_conf::{Options, mentions};
use super::prefix::Prefix;
use super::sampling::{self, COUNT_PARTS, inverted, lg_sample};
use super::stacks::{self, ARENA, Pair, Stack};
use super::threads::{ThreadState, guarded, thread_number};
use super::{live_blocks, walkers};
use crate::arch::CallSite;
use crate::block_table::BlockTable;
use crate::buffer::Buffer;
use crate::lock::{Lock, Repair};
use crate::mode::{self, Mode};
use crate::thread::{LibraryState, Thread};
use crate::{environment, loader, sys};

/// `prof_gdump` dumps when the live bytes pass their last peak by this much.
const PEAK_STEP: u64 = 64 << 10;

/// What `MALLOC_CONF` is called by the jemalloc that Rust programs link in.
const RUST_VARIABLE: &str = "_RJEM_MALLOC_CONF";

pub static FILES: Lock<Files> = Lock::new(Files {
    options: Options::DEFAULT,
    prefix: Prefix::EMPTY,
    sequence: 0,
    of_kind: [0; 3],
    names: BlockTable::new(),
});
/// In bytes, or 0 for none.
static INTERVAL: AtomicU64 = AtomicU64::new(0);
static BYTES_SINCE_INTERVAL: AtomicU64 = AtomicU64::new(0);
static PEAK: AtomicU64 = AtomicU64::new(0);
static IS_ON_FOR_RUST: AtomicBool = AtomicBool::new(false);
static ACCUMULATES: AtomicBool = AtomicBool::new(false);
static READS_THREAD_NAMES: AtomicBool = AtomicBool::new(false);
pub static IS_ACTIVE: AtomicBool = AtomicBool::new(false);
pub static DUMPS_AT_PEAKS: AtomicBool = AtomicBool::new(false);
pub static THREADS_START_ACTIVE: AtomicBool = AtomicBool::new(false);

pub struct Files {
    /// As they were at start-up.
    options: Options<'static>,
    prefix: Prefix,
    sequence: u64,
    of_kind: [u64; 3],
    /// By [`name_key`].
    names: BlockTable<Option<&'static CStr>>,
}

#[derive(Clone, Copy)]
pub enum Kind {
    Interval,
    Manual,
    Peak,
    Final,
}

pub fn interval() -> u64 {
    INTERVAL.load(Relaxed)
}

pub fn options() -> Options<'static> {
    guarded(Thread::current(), || FILES.with(|files| files.options)).unwrap_or(Options::DEFAULT)
}

/// A lasting copy of some bytes, with a zero after them.
fn keep(bytes: &[u8]) -> Option<&'static CStr> {
    let terminated = (0..bytes.len() + 1).map(|index| bytes.get(index).copied().unwrap_or(0));
    CStr::from_bytes_until_nul(ARENA.with(|arena| arena.keep(terminated))?).ok()
}

pub type Mallctl = unsafe extern "C" fn(*const c_char, *mut c_void, *mut usize, *mut c_void, usize) -> c_int;

/// Defining it makes the linker export a program's own.
#[allow(non_upper_case_globals)]
#[cfg_attr(shared_object, unsafe(no_mangle))]
static malloc_conf: AtomicPtr<c_char> = AtomicPtr::new(null_mut());

/// Whether a real jemalloc, before or after this library, has its own profiler on.
fn real_jemalloc_profiles() -> bool {
    [c"mallctl", c"_rjem_mallctl"].into_iter().flat_map(loader::definitions_elsewhere).any(|symbol| {
        let (mut is_on, mut size) = (false, size_of::<bool>());
        // SAFETY: the symbol is jemalloc's function, and the name is that of a bool.
        unsafe {
            let mallctl: Mallctl = core::mem::transmute(symbol.address());
            mallctl(c"opt.prof".as_ptr(), from_mut(&mut is_on).cast(), &mut size, null_mut(), 0) == 0 && is_on
        }
    })
}

fn read_options() -> Options<'static> {
    let symbol = loader::first_objects().filter_map(|map| map.symbol(c"malloc_conf")).find_map(|symbol| {
        // SAFETY: by jemalloc's convention the symbol is a string, or null.
        unsafe { (*(symbol.address() as *const *const c_char)).as_ref().map(|text| CStr::from_ptr(text).to_bytes()) }
    });
    // This library's own definition must not hide a later one from a real jemalloc.
    if let Some(text) = symbol {
        _ = malloc_conf.compare_exchange(null_mut(), text.as_ptr().cast_mut().cast(), Relaxed, Relaxed);
    }
    let mut link = [0; 1024];
    let sources = [
        symbol,
        sys::read_link(c"/etc/malloc.conf", &mut link),
        environment::get(RUST_VARIABLE),
        environment::get("MALLOC_CONF"),
    ];
    let mut options = Options::DEFAULT;
    // Each is copied, since programs that set their title overwrite the environment.
    for text in sources.into_iter().flatten().filter(|text| mentions(text, b"prof")).filter_map(keep) {
        options.apply(text.to_bytes(), |mistake, pair| say(&[b"<jemalloc>: ", mistake.as_bytes(), pair]));
    }
    if options.leak_error && !options.at_exit {
        say(&[b"<jemalloc>: prof_leak_error is set w/o prof_final."]);
    }
    options.leak |= options.leak_error;
    options.prof |= options.leak;
    options
}

pub(super) fn start_from_environment() -> Mode {
    let mut options = read_options();
    IS_ON_FOR_RUST.store(environment::get(RUST_VARIABLE).is_some_and(|text| mentions(text, b"prof:true")), Relaxed);
    if options.prof && real_jemalloc_profiles() {
        say(&[b"heft: jemalloc is profiling by itself, so heft stands aside"]);
        return Mode::Off;
    }
    if options.prof
        && IS_ON_FOR_RUST.load(Relaxed)
        && !loader::first_objects().any(|map| map.bindings().any(|(name, _)| name == c"heft_hook_serve"))
    {
        say(&[b"heft: dumps will lack the blocks of a jemalloc that is linked into this program; wrap it in heft_alloc::Profiled"]);
    }
    // `opt.prof_prefix` hands it out as a C string.
    options.prefix = if options.prof { keep(options.prefix).unwrap_or_default() } else { c"jeprof" }.to_bytes();
    FILES.with(|files| files.options = options);
    if !options.prof {
        return Mode::Off;
    }
    FILES.with(|files| files.prefix = Prefix::inherited(options.prefix));
    INTERVAL.store(u32::try_from(options.lg_interval).map_or(0, |lg| 1 << lg), Relaxed);
    for (switch, value) in [
        (&ACCUMULATES, options.accum),
        (&sampling::UNBIASES, options.unbias),
        (&READS_THREAD_NAMES, options.sys_thread_name),
        (&IS_ACTIVE, options.active),
        (&DUMPS_AT_PEAKS, options.gdump),
        (&THREADS_START_ACTIVE, options.thread_active_init),
        (&sampling::IS_JEMALLOC_STYLE, true),
    ] {
        switch.store(value, Relaxed);
    }
    clear(options.lg_sample)
}

/// # Safety
/// No other thread may be using the environment.
pub(super) unsafe fn on_load() {
    // SAFETY: the caller vouches for that.
    guarded(Thread::current(), || FILES.with(|files| unsafe { files.prefix.pass_on() }));
}

fn clear(lg_sample: u32) -> Mode {
    live_blocks::clear(lg_sample != 0, || sampling::LG_SAMPLE.store(lg_sample, Relaxed));
    PEAK.store(0, Relaxed);
    if lg_sample == 0 { Mode::Exact } else { Mode::Sampled }
}

/// `prof.reset`.
pub fn reset(lg_sample: u32) {
    let thread = Thread::current();
    guarded(thread, || FILES.with(|_| mode::set(clear(lg_sample))));
    thread.sampler.reset();
}

/// `prof.prefix`.
pub fn set_prefix(prefix: &[u8]) {
    guarded(Thread::current(), || FILES.with(|files| files.prefix = Prefix::new(prefix)));
}

/// `thread.prof.active`. A thread takes its first value when heft first meets it.
pub fn thread_switch(thread: &Thread, new: Option<bool>) -> bool {
    let old = ThreadState::of(thread)
        .is_sampling
        .get()
        .map_or_else(|| THREADS_START_ACTIVE.load(Relaxed), |state| state.get() == 2);
    ThreadState::of(thread).is_sampling.set(core::num::NonZeroU8::new(1 + u8::from(new.unwrap_or(old))));
    old
}

/// `thread.prof.name`. Returns the name before.
pub fn thread_name(new: Option<&[u8]>) -> &'static CStr {
    guarded(Thread::current(), || rename(Thread::current(), new)).unwrap_or_default()
}

/// The table expects addresses: never 0, and some way apart.
fn name_key(thread: u32) -> usize {
    (thread as usize + 1) * 64
}

fn rename(thread: &Thread, new: Option<&[u8]>) -> &'static CStr {
    let key = name_key(thread_number(thread));
    FILES.with(|files| {
        let old = files.names.get(key).flatten().unwrap_or_default();
        if let Some(new) = new.filter(|&new| new != old.to_bytes()) {
            _ = files.names.insert(key, keep(new));
        }
        old
    })
}

pub(super) fn allocated(thread: &Thread, address: usize, size: usize, site: &CallSite) {
    if !IS_ACTIVE.load(Relaxed) {
        return;
    }
    if thread_switch(thread, None) {
        record(thread, address, size, site);
        let (allocated, freed) = live_blocks::totals();
        let live = (allocated - freed) / PEAK_STEP;
        if PEAK.load(Relaxed) < live && PEAK.fetch_max(live, Relaxed) < live && DUMPS_AT_PEAKS.load(Relaxed) {
            dump_from_malloc(Kind::Peak);
        }
    }
    if let interval @ 1.. = interval() {
        let bytes = if lg_sample() == 0 { size as u64 } else { thread.sampler.bytes_in_last_gap() };
        let add = |sum: u64| Some(sum.wrapping_add(bytes) % interval);
        if BYTES_SINCE_INTERVAL
            .fetch_update(Relaxed, Relaxed, add)
            .is_ok_and(|sum| sum.saturating_add(bytes) >= interval)
        {
            dump_from_malloc(Kind::Interval);
        }
    }
}

/// A timer must not jump out of the dump, which would leak its descriptor and its memory.
#[cold]
fn dump_from_malloc(kind: Kind) {
    sys::without_signals(|| FILES.with(|files| files.dump(kind)));
}

fn record(thread: &Thread, address: usize, size: usize, site: &CallSite) {
    if READS_THREAD_NAMES.load(Relaxed) {
        let mut name = sys::thread_name();
        for byte in name.iter_mut().filter(|byte| byte.is_ascii_control() && **byte != 0) {
            *byte = b'?';
        }
        rename(thread, CStr::from_bytes_until_nul(&name).ok().map(CStr::to_bytes));
    }
    let (Some(stack), owner) = (walkers::stack_at(thread, site), thread_number(thread)) else { return };
    ARENA.with(|arena| {
        // A tally with nothing to show passes to another thread, so that threads which come and go cost no memory.
        let spare = || stack.tallies().find(|tally| !ACCUMULATES.load(Relaxed) && tally.read()[0] == [0, 0]);
        if let Some(tally) = stack.tally_of(owner).or_else(spare).or_else(|| stack.add_tally(owner, arena)) {
            tally.owner.store(owner, Relaxed);
            live_blocks::add(address, size, tally);
        }
    });
}

/// `prof.dump`. Returns whether the file was written.
pub fn dump(path: Option<&[u8]>) -> bool {
    let dump = |files: &mut Files| match path {
        Some(path) => save(path, &files.profile().0),
        None => files.dump(Kind::Manual),
    };
    guarded(Thread::current(), || FILES.with(dump)) == Some(true)
}

fn save(path: &[u8], profile: &Text) -> bool {
    let is_saved = files::save(path, profile);
    if !is_saved {
        say(&[b"<jemalloc>: failed to open \"", path, b"\""]);
    }
    is_saved
}

pub(super) fn on_exit() {
    let options = FILES.with(|files| files.options);
    if !sampling::is_jemalloc_style() || !options.at_exit {
        return;
    }
    FILES.with(|files| files.dump(Kind::Final));
    if let (true, Leak { live: [count_parts, bytes @ (1..)], stacks }) =
        (options.leak, FILES.with(|files| files.profile().1))
    {
        let objects = (count_parts as f64 / COUNT_PARTS + 0.5) as u64;
        let [bytes_s, objects_s, stacks_s] = [bytes, objects, stacks].map(|number| if number == 1 { "" } else { "s" });
        let figures = formatted(format_args!(
            "~{bytes} byte{bytes_s}, ~{objects} object{objects_s}, >= {stacks} context{stacks_s}"
        ));
        say(&[b"<jemalloc>: Leak approximation summary: ", &figures]);
        say(&[b"<jemalloc>: Run jeprof on dump output for leak detail"]);
        if options.leak_error {
            say(&[b"<jemalloc>: Exiting with error code because memory leaks were detected"]);
            // SAFETY: the process is exiting already, and its output must not be lost.
            unsafe {
                libc::fflush(null_mut());
                libc::_exit(1);
            }
        }
    }
}

struct Leak {
    live: Pair,
    stacks: u64,
}

/// A thread's live and lifetime pairs on a stack.
type Entry = (&'static Stack, u32, [Pair; 2]);

fn sum(entries: &[Entry]) -> [Pair; 2] {
    [0, 1]
        .map(|pair| [0, 1].map(|part| entries.iter().fold(0, |sum: u64, entry| sum.wrapping_add(entry.2[pair][part]))))
}

/// `None` is all threads together.
fn write_counts(text: &mut Text, thread: Option<u32>, entries: &[Entry]) {
    let [[live, live_bytes], [all, all_bytes]] = sum(entries).map(inverted);
    match thread {
        Some(thread) => write!(text, "  t{thread}"),
        None => text.extend(b"  t*"),
    }
    write!(text, ": {live}: {live_bytes} [{all}: {all_bytes}]");
}

impl Repair for Files {
    fn repair(&mut self) {
        self.names.repair();
    }
}

impl Files {
    fn dump(&mut self, kind: Kind) -> bool {
        if self.prefix.given.is_empty() {
            return false;
        }
        let mut path = self.prefix.path();
        write!(path, ".{}.{}.{}", sys::pid(), self.sequence, ['i', 'm', 'u', 'f'][kind as usize]);
        self.sequence += 1;
        if let Some(number) = self.of_kind.get_mut(kind as usize) {
            write!(path, "{number}");
            *number += 1;
        }
        path.extend(b".heap");
        // A jemalloc that is linked in exports nothing to ask it by, and if it can profile, it picks the same names.
        if IS_ON_FOR_RUST.load(Relaxed) && files::exists(&path) {
            say(&[b"heft: jemalloc has written ", &path, b" by itself, so heft leaves it alone"]);
            return true;
        }
        save(&path, &self.profile().0)
    }

    fn profile(&self) -> (Text, Leak) {
        let mut entries: Buffer<Entry> = Buffer::new();
        for stack in stacks::all().filter(|stack| !stack.addresses.is_empty()) {
            for tally in stack.tallies() {
                let [live, all] = tally.read();
                let pairs = [live, if ACCUMULATES.load(Relaxed) { all } else { [0, 0] }];
                if pairs != [[0, 0]; 2] {
                    entries.push((stack, tally.owner.load(Relaxed), pairs));
                }
            }
        }
        let (mut body, mut stacks) = (Text::new(), 0);
        for of_stack in entries.chunk_by_mut(|a, b| core::ptr::eq(a.0, b.0)) {
            stacks += u64::from(sum(of_stack)[0][0] > 0);
            body.push(b'@');
            // Readers step back into the call from every address but the first, which they take for the allocator's own.
            for (index, address) in of_stack[0].0.addresses.iter().enumerate() {
                files::write_address(&mut body, address - u64::from(index == 0), 1);
            }
            of_stack.sort_unstable_by_key(|entry| entry.1);
            for (thread, entries) in
                [(None, &*of_stack)].into_iter().chain(of_stack.chunks(1).map(|one| (Some(one[0].1), one)))
            {
                body.push(b'\n');
                write_counts(&mut body, thread, entries);
            }
            body.push(b'\n');
        }

        let mut text = formatted(format_args!("heap_v2/{}\n", sampling::period()));
        write_counts(&mut text, None, &entries);
        entries.sort_unstable_by_key(|entry| entry.1);
        for of_thread in entries.chunk_by(|a, b| a.1 == b.1) {
            text.push(b'\n');
            write_counts(&mut text, Some(of_thread[0].1), of_thread);
            if let Some(name) = self.names.get(name_key(of_thread[0].1)).flatten().filter(|name| !name.is_empty()) {
                text.push(b' ');
                text.extend(name.to_bytes());
            }
        }
        text.extend_with(&[b"\n", &body, b"\nMAPPED_LIBRARIES:\n", &files::maps()]);
        text.depends_on(&entries);
        text.depends_on(&body);
        (text, Leak { live: sum(&entries)[0], stacks })
    }
}
