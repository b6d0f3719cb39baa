//! What a recorder that is root believes of the pids in shared memory, and whose rights it acts with.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use heft_procfs::{Status, User, maps, process};

use crate::launch::Caller;

/// The kernel gives a new program its environment well within this time, even on a busy machine.
const EXEC_MILLISECONDS: u32 = 200;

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
            || self.is_told_of_region(pid)
    }

    /// An orphan that has just made an exec has no recorded parent, and has yet to map the region again.
    fn is_told_of_region(&self, pid: u32) -> bool {
        let start = format!("{}={},", heft_wire::VARIABLE, self.region);
        for _ in 0..EXEC_MILLISECONDS {
            match process::environment(pid) {
                Ok(all) if all.is_empty() && !process::has_exited(pid) => std::thread::sleep(Duration::from_millis(1)),
                Ok(all) if !all.is_empty() => {
                    return all.split(|&byte| byte == 0).any(|it| it.starts_with(start.as_bytes()));
                }
                _ => break,
            }
        }
        // One that is exiting has lost its memory, and so has nothing to be read.
        process::has_exited(process::living_thread(pid))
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

#[cfg(test)]
mod tests {
    use std::process::{Command, Stdio};

    use super::*;

    #[test]
    fn a_stranger_is_believed_only_if_it_was_given_this_recordings_address() {
        let trust = Trust { is_root: true, ..Trust::new("heft-1".into(), false) };
        let is_believed = |address: &str| {
            let mut cat = Command::new("cat").env(heft_wire::VARIABLE, address).stdin(Stdio::piped()).spawn().unwrap();
            let is_believed = trust.believes(cat.id(), |_| false);
            cat.wait().unwrap();
            is_believed
        };
        assert_eq!(["heft-1,token,path", "heft-12,token,path"].map(is_believed), [true, false]);
    }
}
