//! Making the region, and closing it.

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, SeqCst};
use std::time::Duration;

use heft_wire::{Header, MIN_BYTES, Region, Settings, TOKEN_LENGTH};
use rustix::fs::{self, FallocateFlags, MemfdFlags, Mode, SealFlags};
use rustix::mm::{MapFlags, ProtFlags, mmap};
use rustix::process::{Resource, getrlimit};
use rustix::rand::{GetRandomFlags, getrandom};
use rustix::thread::futex;

use super::fd_server::FdServer;
use super::plan_file::PlanFile;

/// The name is also that of an abstract socket, so no two recorders on a machine may share it.
const NAME_DIGITS: usize = 16;

pub struct SharedMemory {
    pub region: Region<'static>,
    /// The memfd's name, as a process's maps show it.
    pub name: String,
    /// The value of `HEFT_RECORDER`.
    pub address: String,
    pub plans: Arc<PlanFile>,
    file: Arc<OwnedFd>,
    bytes: usize,
    _fd_server: FdServer,
}

fn random_hex(digits: usize) -> io::Result<String> {
    let mut bytes = vec![0_u8; digits / 2];
    getrandom(&mut bytes[..], GetRandomFlags::empty())?;
    Ok(bytes.iter().map(|byte| format!("{byte:02x}")).collect())
}

impl SharedMemory {
    pub fn create(bytes: usize, settings: Settings) -> io::Result<Self> {
        // The limit on file size applies to a memfd too.
        let bytes = bytes.min(getrlimit(Resource::Fsize).current.map_or(usize::MAX, |limit| limit as usize));
        if bytes < MIN_BYTES {
            return Err(io::Error::other("the limit on file size (ulimit -f) is under 64 KiB"));
        }
        let (name, token) = (format!("heft-{}", random_hex(NAME_DIGITS)?), random_hex(TOKEN_LENGTH)?);
        let file = Arc::new(fs::memfd_create(&name, MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING)?);
        fs::fchmod(&file, Mode::RUSR | Mode::WUSR)?;
        fs::ftruncate(&file, bytes as u64)?;
        // Without the seals, one program could truncate the memory and the others would get SIGBUS.
        fs::fcntl_add_seals(&file, SealFlags::SHRINK | SealFlags::GROW | SealFlags::SEAL)?;
        // SAFETY: the mapping is new, and is never unmapped.
        let region = unsafe {
            let base =
                mmap(std::ptr::null_mut(), bytes, ProtFlags::READ | ProtFlags::WRITE, MapFlags::SHARED, &file, 0)?;
            Region::new(base.cast(), bytes).ok_or_else(|| io::Error::other("the buffer is too large"))?
        };
        region.header.initialise(settings);
        region.make_room_for_rules();
        super::publish_wall_clock_lead(region.header);
        let address = format!("{name},{token},{}", heft_procfs::descriptors::path_for_others(&file));
        let plans = Arc::new(PlanFile::create(&name)?);
        let server = FdServer::open(&name, token, file.clone(), plans.clone(), &region.header.recorder)?;
        Ok(Self { region, name, address, plans, file, bytes, _fd_server: server })
    }

    pub fn descriptor(&self) -> BorrowedFd<'_> {
        self.file.as_fd()
    }

    /// Read before a round. [`Self::sleep`] then returns at once if a program asked for a wake-up during the round.
    pub fn doorbell(&self) -> u32 {
        self.region.header.doorbell.load(Acquire)
    }

    pub fn sleep(&self, doorbell: u32, limit: Duration) {
        _ = futex::wait(&self.region.header.doorbell, futex::Flags::empty(), doorbell, limit.try_into().ok().as_ref());
    }

    /// Tells programs to run on unprofiled.
    pub fn close(&self) {
        self.region.header.close();
        wake_starved(self.region, Wake::All);
    }
}

/// Ends the recorder's [`SharedMemory::sleep`], from another of its threads.
pub fn wake_recorder(header: &Header) {
    header.doorbell.fetch_add(1, SeqCst);
    _ = futex::wake(&header.doorbell, futex::Flags::empty(), 1);
}

/// How many of the threads that keep running out of chunks are woken.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wake {
    One,
    All,
}

/// Wakes threads that wait for a chunk. Those that wait for the first time in a while are all woken.
pub(super) fn wake_starved(region: Region<'_>, how_many: Wake) {
    let wake = |word: &AtomicU32, count: i32| futex::wake(word, futex::Flags::empty(), count as u32).unwrap_or(0);
    let Header { starved, starved_again, .. } = region.header;
    if starved.swap(0, SeqCst) != 0 {
        wake(starved, i32::MAX);
    }
    // After waking just one thread, the futex stays set, since others may still wait on it.
    let is_done = || how_many == Wake::One && wake(starved_again, 1) == 1;
    if starved_again.load(SeqCst) != 0 && !is_done() {
        starved_again.store(0, SeqCst);
        wake(starved_again, i32::MAX);
    }
}

impl Drop for SharedMemory {
    fn drop(&mut self) {
        self.close();
        // Programs that run on keep their mapping, but need not keep its pages.
        let chunk_bytes = size_of_val(self.region.words) as u64;
        let punch = FallocateFlags::PUNCH_HOLE | FallocateFlags::KEEP_SIZE;
        _ = fs::fallocate(&self.file, punch, self.bytes as u64 - chunk_bytes, chunk_bytes);
    }
}
