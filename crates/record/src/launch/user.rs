//! The user who ran heft through sudo. The command is theirs, and so is the recording.

use std::env;
use std::ffi::{CStr, OsStr, OsString};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::process::Command;

use heft_procfs::User;

/// The kernel's `NGROUPS_MAX`.
const MAX_GROUPS: usize = 65_536;

#[derive(Clone, Copy, Debug)]
pub struct Caller {
    pub uid: u32,
    pub gid: u32,
}

impl Caller {
    /// `None` unless heft is root on another user's behalf.
    pub fn of_sudo() -> Option<Self> {
        let number = |name: &str| env::var(name).ok()?.parse::<u32>().ok().filter(|&id| id != u32::MAX);
        let uid = number("SUDO_UID").filter(|&uid| uid != 0 && rustix::process::geteuid().is_root())?;
        Some(Self { uid, gid: number("SUDO_GID").unwrap_or(uid) })
    }

    /// Their name, home and groups, if the system knows them.
    fn account(self) -> Option<(OsString, OsString, Vec<u32>)> {
        let (mut groups, mut count) = (vec![0; MAX_GROUPS], MAX_GROUPS as i32);
        // SAFETY: no other thread looks users up, the entry's strings end in zeroes, and `count` is the list's length.
        unsafe {
            let entry = libc::getpwuid(self.uid).as_ref()?;
            let [name, home] = [entry.pw_name, entry.pw_dir].map(|text| CStr::from_ptr(text).to_owned());
            libc::getgrouplist(name.as_ptr(), self.gid, groups.as_mut_ptr(), &mut count);
            groups.truncate(count as usize);
            let [name, home] = [name, home].map(|text| OsStr::from_bytes(text.as_bytes()).into());
            Some((name, home, groups))
        }
    }

    pub fn user(self) -> User {
        let groups = self.account().map_or_else(|| vec![self.gid], |(.., groups)| groups);
        User { uid: self.uid, gid: self.gid, groups }
    }

    /// Has a command run as it would have without sudo.
    pub fn take_over(self, command: &mut Command) {
        let groups = self.user().groups;
        if let Some((name, home, _)) = self.account() {
            command.env("USER", &name).env("LOGNAME", name).env("HOME", home);
        }
        for name in ["SUDO_UID", "SUDO_GID", "SUDO_USER", "SUDO_HOME", "SUDO_COMMAND"] {
            command.env_remove(name);
        }
        let change_user = move || {
            // SAFETY: the list is as long as it is said to be.
            let has_changed = unsafe {
                libc::setgroups(groups.len(), groups.as_ptr()) == 0
                    && libc::setgid(self.gid) == 0
                    && libc::setuid(self.uid) == 0
            };
            if has_changed { Ok(()) } else { Err(io::Error::last_os_error()) }
        };
        // SAFETY: those calls are safe after a fork.
        unsafe { command.pre_exec(change_user) };
    }
}
