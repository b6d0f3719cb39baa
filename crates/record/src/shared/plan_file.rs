//! The file from which programs read the plans for their patches.

use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::FileExt;

use heft_wire::patch::FILE_SUFFIX;
use rustix::fs::{MemfdFlags, Mode, fchmod, memfd_create};
use rustix::process::{Resource, getrlimit};

/// Room for thousands of allocators.
const MAX_BYTES: u64 = 64 << 20;

/// Programs run the code in it, so one that has dropped its privileges must not be able to write there.
pub struct PlanFile(File);

impl PlanFile {
    pub fn create(region_name: &str) -> io::Result<Self> {
        let file = memfd_create(format!("{region_name}{FILE_SUFFIX}"), MemfdFlags::CLOEXEC)?;
        fchmod(&file, Mode::RUSR)?;
        Ok(Self(file.into()))
    }

    pub fn number(&self) -> u32 {
        self.0.as_raw_fd() as u32
    }

    pub fn open_for_reading(&self) -> io::Result<OwnedFd> {
        File::open(heft_procfs::descriptors::path(&self.0)).map(Into::into)
    }

    /// After an error the file may end within a plan, and nothing more may be added.
    pub fn append(&self, bytes: &[u8]) -> io::Result<()> {
        let (end, limit) = (self.0.metadata()?.len(), getrlimit(Resource::Fsize).current.unwrap_or(u64::MAX));
        if end + bytes.len() as u64 > limit.min(MAX_BYTES) {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.0.write_all_at(bytes, end)
    }
}
