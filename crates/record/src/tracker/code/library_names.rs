//! One library's symbols on the namer's thread: read when a frame needs them, and dropped when none has for a while.

use std::path::PathBuf;
use std::time::Instant;

use heft_model::LibraryId;
use heft_procfs::User;
use heft_symbols::{Contents, Location, Lookup, Names, NamingFiles, Readable, Symbols, UnreadRules, Usage};

use crate::caveats::Warning;

/// For [`Usage::is_idle`]. It is high because a program meets new frames of libc as it exits, when someone is waiting.
const IDLE_FACTOR: u32 = 128;

pub struct LibraryNames {
    id: LibraryId,
    contents: Contents,
    path: PathBuf,
    /// Whose rights its debug files are opened with.
    user: User,
    opened: Option<Opened>,
    usage: Usage,
}

struct Opened {
    /// They outlast the symbols, since they may have been deleted by the time that those are needed again.
    files: NamingFiles,
    symbols: Option<(Symbols, Names)>,
    /// Until a frame has needed them, and that has been reported.
    unread_rules: Option<UnreadRules>,
    has_reported_lack: bool,
}

impl LibraryNames {
    pub fn new(id: LibraryId, contents: Contents, path: PathBuf, user: User) -> Self {
        Self { id, contents, path, user, opened: None, usage: Usage::default() }
    }

    pub fn is_unchanged(&self) -> bool {
        self.contents.is_unchanged()
    }

    /// Empty if nothing names the code at `offset`.
    pub fn locations(
        &mut self,
        offset: u64,
        (lookup, readable): (&Lookup, Readable),
        mut warn: impl FnMut(Warning),
    ) -> Vec<Location> {
        let Self { id, contents, path, user, opened, usage } = self;
        let open = || {
            let files = NamingFiles::of(&contents.image, path, lookup);
            Opened { unread_rules: files.unread_rules(readable), files, symbols: None, has_reported_lack: false }
        };
        let look_up = || {
            *opened = opened.take().or_else(|| user.run(open));
            let Opened { files, symbols, unread_rules, has_reported_lack } = opened.as_mut()?;
            if unread_rules.take_if(|rules| rules.are_needed_at(offset)).is_some() {
                warn(Warning::UnreadUnwindRules(path.clone()));
            }
            if symbols.is_none() {
                *symbols = user.run(|| (files.load(lookup), Names::default()));
            }
            let (symbols, names) = symbols.as_mut()?;
            let describe = || symbols.describe(offset);
            let code = if symbols.opens_files() { user.run(describe) } else { Some(describe()) };
            if !*has_reported_lack && let Some(caveat) = symbols.caveat(path) {
                *has_reported_lack = true;
                warn(Warning::DebugDataMissing(caveat.with_figure("library", id.0.into())));
            }
            Some(symbols.locations(offset, code.unwrap_or_default(), names))
        };
        usage.time(look_up).unwrap_or_default()
    }

    /// They are opened again if another frame needs them.
    pub fn close_debug_files(&mut self) {
        self.opened = None;
    }

    pub fn symbols(&self) -> Option<&Symbols> {
        Some(&self.opened.as_ref()?.symbols.as_ref()?.0)
    }

    /// Returns whether it freed anything.
    pub fn drop_idle(&mut self, now: Instant) -> bool {
        let Some(Opened { symbols: loaded, .. }) = &mut self.opened else { return false };
        let Some((symbols, _)) = loaded else { return false };
        if symbols.opens_files() {
            // Split debug data lies in a build folder, where it may not stay.
            false
        } else if self.usage.is_idle(now, IDLE_FACTOR) {
            loaded.take().is_some()
        } else {
            symbols.drop_idle_units(now)
        }
    }
}
