//! What a recorder that is root believes of the pids in shared memory, and whose rights it acts with.

use std::sync::{Arc, OnceLock};

use heft_procfs::{Status, User, maps};

use crate::launch::Caller;

#[derive(Clone)]
pub struct Trust {
    is_root: bool,
    /// The region's name, as a process's maps show it.
    region: String,
    /// Whom the command runs as under sudo. Every file is then opened as that user, even for a setuid child.
    caller: Option<User>,
    /// The pid of the command, which all clones learn together.
    command: Arc<OnceLock<u32>>,
}

impl Trust {
    pub fn new(region: String, has_command: bool) -> Self {
        let caller = Caller::of_sudo().filter(|_| has_command).map(Caller::user);
        Self { is_root: rustix::process::geteuid().is_root(), region, caller, command: Arc::default() }
    }

    pub fn set_command(&self, pid: u32) {
        _ = self.command.set(pid);
    }

    pub fn is_command(&self, pid: u32) -> bool {
        self.command.get() == Some(&pid)
    }

    /// Whether to believe a pid that came from shared memory. Otherwise a program could name any process, and have root
    /// read that one's maps and files for it.
    pub fn believes(&self, pid: u32, is_recorded: impl Fn(u32) -> bool) -> bool {
        let has_recorded_parent =
            |status: &Status| status.numbers("PPid").next().is_some_and(|parent| parent != 0 && is_recorded(parent));
        !self.is_root
            || self.is_command(pid)
            || is_recorded(pid)
            || Status::of(pid).is_none_or(|status| status.is_dead() || has_recorded_parent(&status))
            || self.has_region(pid) == Some(true)
    }

    /// Whether a process has the recording's memory mapped. `None` if its maps cannot be read.
    pub fn has_region(&self, pid: u32) -> Option<bool> {
        let maps = Some(maps::read(pid)).filter(|maps| !maps.is_empty())?;
        Some(maps.iter().any(|mapping| mapping.path.to_string_lossy().ends_with(&self.region)))
    }

    /// Whose rights a process has now. `last` is the answer so far, which stands once the process has gone.
    pub fn user_of(&self, pid: u32, last: &mut Option<User>) -> User {
        if self.is_root && self.caller.is_none() {
            *last = User::of(pid).or(last.take());
        }
        self.caller.clone().or_else(|| last.clone()).unwrap_or(User::NOBODY)
    }
}
