//! Python's frames, in the stacks of blocks, mappings and faults.
//!
//! The other parts work with native stacks. Just before an event is written, its site is exchanged for one that has the
//! thread's Python frames too, or those of the thread that is `waiting` for it.

mod codes;
mod native;
mod process;
mod process_memory;
mod records;
mod stacks;
mod waiting;

use std::io::Write;
use std::rc::Rc;

use heft_faults::PythonStack;
use heft_model::{FrameId, Id, Scale, Site, SiteId, StackId, python};
use heft_python::{Layout, NoMemory};
use heft_trace::Writer;
use rustc_hash::FxHashMap;

use self::native::NativeFrames;
use self::process::{PythonProcess, Tables};
use self::stacks::PythonStackId;
use self::waiting::{LastBlock, PythonCaller};
use super::code::CodeTracker;
use super::per_process::PerProcess;
use super::stacks::{StackTable, ThreadStack};
use crate::caveats::Warning;
use crate::shared::{ProcessKey, Timebase};

/// In nanoseconds. A line that waits for other threads hardly ever takes less.
const SOON: u64 = 3_000_000;

#[derive(Default)]
pub struct PythonTracker {
    processes: PerProcess<PythonProcess>,
    is_in_use: bool,
    is_sampled: bool,
    tables: Tables,
    native: NativeFrames,
    /// By the site of the native frames alone: the first Python stack that it had, and what the two make. Most never
    /// have a second, and a large hash table would miss the cache.
    first_sites: Vec<(PythonStackId, SiteId)>,
    other_sites: FxHashMap<(SiteId, PythonStackId), SiteId>,
    inferred_sites: FxHashMap<(SiteId, PythonStackId), SiteId>,
    /// By tid.
    traced: FxHashMap<u32, TracedThread>,
    warnings: Vec<Warning>,
}

/// What one of a thread's records leaves for its later ones.
#[derive(Default)]
pub struct PythonThread {
    /// The stack without frames, and then each longer prefix.
    prefixes: Vec<PythonStackId>,
    /// Those of the code object that it is announcing.
    texts: [Vec<u8>; 3],
    /// `None` if it has no Python state.
    caller: Option<Rc<PythonCaller>>,
}

/// The frames of a thread's latest fault.
struct TracedThread {
    raw: PythonStack,
    /// What they are, for as long as the process's code objects are of this generation.
    known: Option<((ProcessKey, u64), PythonStackId)>,
}

/// What a site is looked up in, and written to.
pub struct Context<'a, W> {
    pub code: &'a CodeTracker,
    pub stacks: &'a mut StackTable,
    pub writer: &'a mut Writer<W>,
    pub timebase: &'a Timebase,
}

impl PythonTracker {
    pub fn new(scale: Scale) -> Self {
        Self { is_sampled: scale != Scale::Exact, ..Self::default() }
    }

    /// Whether any process has had a Python whose frames can be read.
    #[inline(always)]
    pub fn is_in_use(&self) -> bool {
        self.is_in_use
    }

    /// Whether any has said a word of Python.
    pub fn has_heard_of_python(&self) -> bool {
        self.is_in_use || !self.warnings.is_empty()
    }

    pub fn remove_process(&mut self, key: ProcessKey) {
        self.processes.remove(key);
    }

    /// To follow the unloading of a library.
    pub fn forget_unloaded(&mut self, key: ProcessKey, code: &CodeTracker) {
        if self.processes.get(key).is_some_and(|process| !code.is_loaded(key, process.evaluator)) {
            self.remove_process(key);
        }
    }

    /// The site to write for a block or a mapping whose native frames make `native`.
    #[inline(never)]
    pub fn site(
        &mut self,
        (key, stamp): (ProcessKey, u64),
        thread: &PythonThread,
        native: SiteId,
        context: Context<'_, impl Write>,
    ) -> SiteId {
        let stack = thread.prefixes.last().copied().unwrap_or_default();
        match &thread.caller {
            _ if self.processes.get_mut(key).is_none() => native,
            Some(caller) => {
                caller.last.set((stack != PythonStackId::EMPTY).then_some(LastBlock { stamp, stack, site: native }));
                self.merged_site(native, stack, context)
            }
            None => self.inferred_site((key, stamp), native, context).unwrap_or(native),
        }
    }

    /// As [`Self::site`], for a thread whose native frames have no site yet. It spares the file their stack, which for an
    /// import is as large as the merged one. `None` if the thread has no Python frames.
    #[inline(never)]
    pub fn site_of_thread(
        &mut self,
        (key, stamp): (ProcessKey, u64),
        thread: &PythonThread,
        native: &mut ThreadStack,
        Context { code, stacks, writer, .. }: Context<'_, impl Write>,
    ) -> Option<SiteId> {
        let caller = thread.caller.as_ref().filter(|_| self.processes.get_mut(key).is_some())?;
        let python = thread.prefixes.last().copied().filter(|&stack| stack != PythonStackId::EMPTY)?;
        let site = native.site_with(python.0, |prefixes| {
            let merged = self.tables.stacks.merge(prefixes, python, |frame| self.native.is_evaluator(frame, code));
            let stack = self.tables.stacks.enter(merged, stacks, writer);
            writer.add_site(Site { thread: caller.thread, stack })
        });
        caller.last.set(Some(LastBlock { stamp, stack: python, site }));
        Some(site)
    }

    pub fn is_python_frame(&self, frame: FrameId) -> bool {
        self.tables.lines.contains(frame)
    }

    /// These are the thread's frames, for its faults from now on.
    pub fn change_traced_stack(&mut self, raw: PythonStack) {
        self.traced.insert(raw.tid, TracedThread { raw, known: None });
    }

    pub fn remove_traced_thread(&mut self, tid: u32) {
        self.traced.remove(&tid);
    }

    /// As [`Self::site`], for a fault.
    #[inline(never)]
    pub fn site_of_fault(
        &mut self,
        (key, stamp): (ProcessKey, u64),
        tid: u32,
        native: SiteId,
        context: Context<'_, impl Write>,
    ) -> Option<SiteId> {
        let process = self.processes.get_mut(key)?;
        let Some(TracedThread { raw, known }) = self.traced.get_mut(&tid).filter(|it| !it.raw.frames.is_empty()) else {
            let is_worker = !process.waiting.is_caller(context.writer.site(native).0.thread);
            return is_worker.then(|| self.inferred_site((key, stamp), native, context))?;
        };
        let (layout, generation) = (Layout::of(process.version)?, (key, process.codes.generation));
        known.take_if(|(then, _)| *then != generation);
        let (_, stack) = *known.get_or_insert_with(|| {
            let frames = raw.frames.iter().map(|&frame| layout.decode(&layout.masked(frame), &mut NoMemory));
            (generation, process.stack_of(frames, raw.is_truncated, &mut self.tables, context.writer))
        });
        Some(self.merged_site(native, stack, context))
    }

    #[inline(always)]
    fn merged_site(&mut self, native: SiteId, python: PythonStackId, context: Context<'_, impl Write>) -> SiteId {
        let Context { code, stacks, writer, .. } = context;
        if python == PythonStackId::EMPTY {
            return native;
        }
        let mut merge = || {
            let (site, _) = writer.site(native);
            let is_evaluator = |frame| self.native.is_evaluator(frame, code);
            let merged = self.tables.stacks.merge(stacks.prefixes(site.stack), python, is_evaluator);
            let stack = self.tables.stacks.enter(merged, stacks, writer);
            writer.add_site(Site { stack, ..site })
        };
        if self.first_sites.len() <= native.index() {
            self.first_sites.resize(native.index() + 1, (PythonStackId::EMPTY, native));
        }
        let first = &mut self.first_sites[native.index()];
        if first.0 == PythonStackId::EMPTY {
            *first = (python, merge());
        }
        if first.0 == python { first.1 } else { *self.other_sites.entry((native, python)).or_insert_with(merge) }
    }

    /// `None` unless one Python line alone can be waiting for the thread.
    fn inferred_site(
        &mut self,
        (key, stamp): (ProcessKey, u64),
        native: SiteId,
        Context { code, stacks, writer, timebase }: Context<'_, impl Write>,
    ) -> Option<SiteId> {
        let (process, (site, _)) = (self.processes.get_mut(key)?, writer.site(native));
        let packages = Some(self.native.packages(site.stack, stacks, code)).filter(|&packages| packages != 0)?;
        if !process.waiting.advance(stamp) {
            process.look(timebase.now(), self.is_sampled, &mut self.tables, writer);
        }
        let is_related = |site| self.native.packages(writer.site(site).0.stack, stacks, code) & packages != 0;
        let python = match self.is_sampled {
            true => process.waiting.by_looks(stamp, timebase.stamps_in(SOON))?,
            false => process.waiting.by_last_blocks(is_related)?,
        };
        Some(*self.inferred_sites.entry((native, python)).or_insert_with(|| {
            let marker = self.tables.lines.marker(python::INFERRED, writer);
            let frames = stacks.outwards(site.stack).chain([marker]).chain(self.tables.stacks.outwards(python));
            let frames = Vec::from_iter(frames).into_iter().rev();
            let stack = frames.fold(StackId::ROOT, |stack, frame| stacks.extend(stack, frame, writer));
            writer.add_site(Site { stack, ..site })
        }))
    }
}
