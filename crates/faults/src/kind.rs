//! From what was seen of a fault to its kind.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use heft_model::FaultKind;
use heft_procfs::maps::{Region, as_seen_by};
use rustix::fs::statfs;

/// What a source saw of a fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Signs {
    pub(crate) outcome: Outcome,
    pub(crate) before: Page,
    pub(crate) after: Page,
    /// It ended with a huge page that was not there before.
    pub(crate) is_new_huge_page: bool,
    /// The bytes that it mapped.
    pub size: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Outcome {
    Minor,
    Major,
    /// It ended in a signal.
    Failed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Page {
    Absent,
    /// On the swap device of this number.
    Swapped(u8),
    /// Present, but made to fault, as NUMA balancing does.
    Inaccessible,
    /// The kernel's one page of zeroes.
    Zero,
    ReadOnly,
    Writable,
    /// All that perf can say of the last three.
    Present,
}

/// What holds a mapping's contents.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Backing {
    Anonymous,
    PrivateFile,
    SharedFile,
    /// A file whose only home is RAM and swap.
    SharedMemory,
    /// The vDSO and its data.
    Kernel,
}

impl Backing {
    /// For a process that sees the same mounts as heft.
    pub fn of(region: &Region) -> Self {
        Self::in_process(region, std::process::id())
    }

    #[doc(hidden)]
    pub fn in_process(region: &Region, pid: u32) -> Self {
        let name = region.path.as_os_str().as_bytes();
        let starts_with_any = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix.as_bytes()));
        match (region.is_file(), region.is_shared) {
            // `[vdso]`, `[vvar]` and `[vsyscall]`.
            _ if starts_with_any(&["[v", "[uprobes"]) => Self::Kernel,
            _ if starts_with_any(&["/anon_hugepage"]) => Self::Anonymous,
            // The kernel's names for shared memory that is in no directory.
            (true, true) if starts_with_any(&["/dev/zero", "/SYSV", "/memfd:"]) => Self::SharedMemory,
            (true, true) if is_in_memory(&region.path, pid) => Self::SharedMemory,
            (true, true) => Self::SharedFile,
            (true, false) if name != b"/dev/zero" => Self::PrivateFile,
            (false, true) => Self::SharedMemory,
            (_, false) => Self::Anonymous,
        }
    }
}

/// Whether a file's home is a file system in RAM. Its path does not tell: `/run` is on disk in most containers, and
/// `/tmp` is in RAM on many machines.
fn is_in_memory(path: &Path, pid: u32) -> bool {
    const RAMFS_MAGIC: u32 = 0x8584_58f6;
    const IN_MEMORY: [u32; 3] = [libc::TMPFS_MAGIC as u32, libc::HUGETLBFS_MAGIC as u32, RAMFS_MAGIC];
    // The file may have been deleted, and the process may have gone.
    let places = [as_seen_by(pid, path), path.into()];
    let file_system = places.iter().flat_map(|place| place.ancestors().take(2)).find_map(|place| statfs(place).ok());
    file_system.map_or_else(|| path.starts_with("/dev/shm"), |found| IN_MEMORY.contains(&(found.f_type as u32)))
}

impl Signs {
    /// Whether the page is known to have ended up writable.
    pub fn is_write(&self) -> bool {
        self.after == Page::Writable
    }

    /// `swap` gives the kind for a swap device's number, if that is known.
    pub fn kind(&self, backing: Backing, swap: impl FnOnce(Option<u8>) -> FaultKind) -> FaultKind {
        use Backing::{Anonymous, Kernel, PrivateFile, SharedFile, SharedMemory};
        use Outcome::{Failed, Major, Minor};
        use Page::{Absent, Present, ReadOnly, Swapped, Writable, Zero};
        match (self.outcome, backing, self.before, self.after) {
            (Failed, ..) | (_, Kernel, ..) => FaultKind::Other,
            (Major, _, Swapped(device), _) => swap(Some(device)),
            (Major, Anonymous | SharedMemory, ..) => swap(None),
            (Major, ..) => FaultKind::FileBackedIn,
            (Minor, Anonymous, Absent | Zero | ReadOnly, _) if self.is_new_huge_page => FaultKind::HugePage,
            (Minor, Anonymous, Absent, Zero) => FaultKind::ZeroPage,
            (Minor, Anonymous, Absent, _) | (Minor, Anonymous, Zero, Writable) => FaultKind::ZeroFill,
            (Minor, Anonymous | PrivateFile, Absent | Zero | ReadOnly, Writable)
            | (Minor, Anonymous | PrivateFile, Present, _) => FaultKind::CopyOnWrite,
            (Minor, PrivateFile | SharedFile | SharedMemory, Absent, _) => FaultKind::PageCacheHit,
            (Minor, ..) => FaultKind::Other,
        }
    }
}

/// The swap devices, in the order of their numbers: whether each is zram.
#[derive(Debug, Default)]
pub struct Swaps(Vec<bool>);

impl Swaps {
    pub fn read() -> Self {
        Self::of(heft_procfs::system::swap_devices().iter().map(String::as_str))
    }

    fn of<'a>(names: impl Iterator<Item = &'a str>) -> Self {
        let is_zram = |name: &str| name.rsplit_once("/zram").is_some_and(|(_, number)| number.parse::<u32>().is_ok());
        Self(names.map(is_zram).collect())
    }

    pub fn kind(&self, device: Option<u8>) -> FaultKind {
        let only_sort = self.0.first().filter(|&first| self.0.iter().all(|other| other == first));
        match only_sort.or_else(|| self.0.get(usize::from(device?))) {
            Some(true) => FaultKind::SwapFromZram,
            Some(false) => FaultKind::SwapFromDisk,
            None => FaultKind::SwapIn,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_device_tells_the_kind_of_swap_only_where_it_must() {
        let swaps = |names: &str| Swaps::of(names.split_whitespace());
        let both = swaps("/dev/zram0 /zram-backup");
        assert_eq!(
            [Some(0), Some(1), Some(2), None].map(|device| both.kind(device)),
            [FaultKind::SwapFromZram, FaultKind::SwapFromDisk, FaultKind::SwapIn, FaultKind::SwapIn]
        );
        assert_eq!(swaps("/dev/zram3").kind(None), FaultKind::SwapFromZram);
        assert_eq!(swaps("").kind(None), FaultKind::SwapIn);
    }

    #[test]
    fn rare_signs_are_not_mistaken_for_common_kinds() {
        let kind = |backing, before, after| {
            let signs = Signs { outcome: Outcome::Minor, before, after, is_new_huge_page: false, size: 4096 };
            signs.kind(backing, |_| FaultKind::SwapIn)
        };
        assert_eq!(kind(Backing::Anonymous, Page::Zero, Page::Writable), FaultKind::ZeroFill);
        assert_eq!(kind(Backing::SharedFile, Page::ReadOnly, Page::Writable), FaultKind::Other);
        assert_eq!(kind(Backing::Anonymous, Page::Inaccessible, Page::Writable), FaultKind::Other);
        assert_eq!(kind(Backing::Anonymous, Page::Swapped(0), Page::Writable), FaultKind::Other);
        assert_eq!(kind(Backing::PrivateFile, Page::ReadOnly, Page::ReadOnly), FaultKind::Other);
    }
}
