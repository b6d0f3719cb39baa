//! Filling a profile's tables from another tool's file.

use heft_model::*;
use heft_symbols::{demangle_imported, start_naming};
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Default)]
pub struct Tables {
    pub profile: Profile,
    /// The profile gets them when it is finished.
    pub caveats: Vec<SourceCaveat>,
    name_ids: FxHashMap<Box<str>, NameId>,
    library_ids: FxHashMap<(String, Vec<u8>), LibraryId>,
    stack_ids: FxHashMap<(StackId, FrameId), StackId>,
    site_ids: FxHashMap<(ThreadId, StackId), SiteId>,
}

/// A function, and its file and line.
pub type Place = (NameId, Option<NameId>, u32);

impl Tables {
    /// For a file that does not tell processes or threads apart.
    pub fn of_one_thread() -> Self {
        let mut tables = Self::default();
        tables.profile.processes.push(Process::default());
        tables.profile.threads.push(Thread::default());
        tables
    }

    pub fn name(&mut self, text: &str) -> NameId {
        if let Some(&id) = self.name_ids.get(text) {
            return id;
        }
        let id = self.profile.names.push(text.into());
        self.name_ids.insert(text.into(), id);
        id
    }

    pub fn place(&mut self, location: &heft_symbols::Location) -> Place {
        (self.name(&location.function), location.file.as_deref().map(|file| self.name(file)), location.line)
    }

    pub fn library(&mut self, path: &str, build_id: Vec<u8>) -> LibraryId {
        if path.is_empty() {
            return LibraryId::NONE;
        }
        *self.library_ids.entry((path.into(), build_id)).or_insert_with_key(|(path, build_id)| {
            self.profile.libraries.push(Library { path: path.clone(), build_id: build_id.clone(), problem: None })
        })
    }

    /// `places` are the function, then those inlined into it. With none, the frame is shown as an offset.
    pub fn frame(&mut self, library: LibraryId, offset: u64, places: &[Place]) -> FrameId {
        let first = self.profile.locations.len() as u32;
        for &(function, file, line) in places {
            self.profile.locations.push(Location { function, file, line, library, is_named: true });
        }
        self.profile.frames.push(Frame { library, offset, locations: first..self.profile.locations.len() as u32 })
    }

    pub fn call(&mut self, caller: StackId, frame: FrameId) -> StackId {
        *self.stack_ids.entry((caller, frame)).or_insert_with(|| self.profile.stacks.push(Stack { caller, frame }))
    }

    /// An empty stack counts as one whose frames are missing.
    pub fn site(&mut self, thread: ThreadId, stack: StackId) -> SiteId {
        let stack = if stack == StackId::ROOT { StackId::TRUNCATED } else { stack };
        *self.site_ids.entry((thread, stack)).or_insert_with(|| self.profile.sites.push(Site { thread, stack }))
    }

    /// Makes functions' names read as they do in a recording.
    fn demangle(&mut self) {
        let Profile { names, locations, .. } = &self.profile;
        let functions = FxHashSet::from_iter(locations.values().filter(|at| at.is_named).map(|at| at.function));
        let demangle = || Vec::from_iter(functions.iter().filter_map(|&id| Some((id, demangle_imported(&names[id])?))));
        let changed = std::thread::scope(|scope| start_naming(scope, demangle)()).unwrap_or_default();
        let new_ids = FxHashMap::from_iter(changed.into_iter().map(|(id, name)| (id, self.name(&name))));
        for id in self.profile.locations.ids() {
            let function = &mut self.profile.locations[id].function;
            *function = new_ids.get(function).copied().unwrap_or(*function);
        }
    }

    pub fn finish(mut self, run: Run, history: impl History + 'static) -> Profile {
        self.demangle();
        let mut profile = Profile { run, history: Box::new(history), ..self.profile };
        for caveat in self.caveats {
            profile.add_caveat(caveat);
        }
        // Only files of faults name their processes.
        if profile.run.tracing.is_none() {
            profile.processes[ProcessId(0)].command = profile.run.command.clone();
        }
        profile.label_unnamed_frames();
        profile
    }

    /// For a file of one moment, which is placed at the end of the run.
    pub fn finish_snapshot(mut self, mut run: Run, totals: Vec<Total>) -> Profile {
        run.duration = run.duration.max(std::time::Duration::from_secs(1));
        run.ending = Some(Ending::Stopped);
        let live = totals.iter().map(Total::change).fold(0, i64::wrapping_add);
        self.profile.segments.push(Segment::snapshot(run.duration.as_millis() as u64, ProcessId(0), 0, live));
        self.finish(run, Snapshots(vec![totals]))
    }
}

/// The totals of each segment.
pub struct Snapshots(pub Vec<Vec<Total>>);

impl History for Snapshots {
    fn events(&self, _: usize) -> Result<Vec<Event>, HistoryError> {
        Ok(Vec::new())
    }

    fn totals(&self, segment: usize) -> Result<Option<Vec<Total>>, HistoryError> {
        Ok(Some(self.0[segment].clone()))
    }
}

/// The sum of a file's absolute values. While it is within the limit, no figure that is made of them can overflow.
#[derive(Default)]
pub struct Magnitude(u64);

impl Magnitude {
    pub const PROBLEM: &str = "its figures add up to more than 4 EiB";

    /// Returns whether the sum is still within the limit.
    #[must_use]
    pub fn add(&mut self, value: u64) -> bool {
        self.0 = self.0.saturating_add(value);
        self.0 < 1 << 62
    }
}
