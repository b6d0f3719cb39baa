//! Opening files with a program's rights, when heft has root's.

use std::fs::File;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::Path;

use rustix::process::{getegid, geteuid, getgroups, parent_process_death_signal, set_parent_process_death_signal};

use crate::{Status, descriptors};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct User {
    pub uid: u32,
    pub gid: u32,
    pub groups: Vec<u32>,
}

impl User {
    pub const NOBODY: Self = Self { uid: 65534, gid: 65534, groups: Vec::new() };

    pub fn own() -> Self {
        let groups = getgroups().unwrap_or_default().into_iter().map(|group| group.as_raw()).collect();
        Self { uid: geteuid().as_raw(), gid: getegid().as_raw(), groups }
    }

    /// Whose rights a process opens files with. `None` if it has gone.
    pub fn of(pid: u32) -> Option<Self> {
        let status = Status::of(pid)?;
        let (uid, gid) = (status.numbers("Uid").next_back()?, status.numbers("Gid").next_back()?);
        Some(Self { uid, gid, groups: status.numbers("Groups").collect() })
    }

    /// Does a job with this user's rights to files. Unless heft is root it has no more than those anyway.
    ///
    /// `None` if the rights cannot be taken on.
    pub fn run<T>(&self, job: impl FnOnce() -> T) -> Option<T> {
        /// Restores the rights even if the job panics.
        struct Own(User, Option<rustix::process::Signal>);

        impl Drop for Own {
            fn drop(&mut self) {
                self.0.assume();
                // The kernel clears this whenever the rights change.
                _ = set_parent_process_death_signal(self.1);
            }
        }

        if self.uid == 0 || !geteuid().is_root() {
            return Some(job());
        }
        let _own = Own(Self::own(), parent_process_death_signal().ok().flatten());
        self.assume().then(job)
    }

    /// For this thread alone, which is why glibc's `setgroups` will not do.
    fn assume(&self) -> bool {
        // SAFETY: the list is as long as it is said to be. No user has the id -1, so setting that only reads the id.
        unsafe {
            libc::setfsuid(self.uid);
            libc::setfsgid(self.gid);
            libc::syscall(libc::SYS_setgroups, self.groups.len(), self.groups.as_ptr()) == 0
                && libc::setfsuid(u32::MAX) as u32 == self.uid
        }
    }

    /// Opens a regular file. Whatever else is there is left alone, so this never blocks and wakes no device.
    pub fn open(&self, path: &Path) -> Option<File> {
        self.run(|| read_from(&locate(path)?))?
    }

    /// Opens a file that the kernel says is mapped. The directories on the way may have been closed to the user since.
    pub fn open_mapped(&self, path: &Path, inode: u64) -> Option<File> {
        let place = locate(path).filter(|place| place.metadata().is_ok_and(|file| file.ino() == inode))?;
        self.run(|| read_from(&place))?
    }
}

/// A handle on a regular file, which gives no right to read it.
fn locate(path: &Path) -> Option<File> {
    let place = File::options().read(true).custom_flags(libc::O_PATH).open(path).ok()?;
    place.metadata().ok()?.is_file().then_some(place)
}

fn read_from(place: &File) -> Option<File> {
    // A lease would otherwise hold the call up.
    File::options().read(true).custom_flags(libc::O_NONBLOCK).open(descriptors::path(place)).ok()
}
