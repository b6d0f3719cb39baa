//! Reading a process's memory without changing it.
//!
//! Only pages that exist are read. Reading any other would make the kernel allocate it, read a file, or wait for a
//! `userfaultfd` handler that is stopped. `process_vm_readv` would be faster than `/proc/PID/mem`, but it pins pages,
//! and so gives a fork copies of those that it shares. Nor can it read a protected page.

use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use heft_procfs::maps::Region;
use heft_procfs::pages::{FILE, Files, GUARD, Mappings, PRESENT, PageTables, SWAPPED, Usage};
use object::Pod;

/// The entries of `pagemap` that are read in one call.
const ENTRIES_A_CALL: usize = 4096;

pub struct Memory {
    file: File,
    tables: Arc<Files>,
    pub page_bytes: u64,
}

/// Whether a mapping may have a page that the process has written.
fn may_be_written(region: &Region, usage: &Usage) -> bool {
    let name = region.path.as_os_str().as_encoded_bytes();
    // Reading a device's memory can have effects.
    let is_device = name.starts_with(b"/dev/") && !name.starts_with(b"/dev/zero") && !name.starts_with(b"/dev/shm/");
    let is_kernels = name.starts_with(b"[v") || name.starts_with(b"/sys/");
    let own = match region.is_shared {
        true if region.protection & libc::PROT_WRITE == 0 && !region.is_deleted => return false,
        true => usage.resident,
        false => usage.anonymous,
    };
    own + usage.swapped + usage.hugetlb > 0 && !is_kernels && (!is_device || !region.is_shared)
}

impl Memory {
    pub fn open(pid: u32) -> Result<(Self, Mappings), String> {
        let file =
            heft_procfs::process::open_memory(pid).map_err(|cause| format!("cannot read its memory: {cause}"))?;
        let read = PageTables::open(pid).and_then(|mut tables| tables.read());
        let (mut mappings, tables) = read.ok_or("cannot read its page tables")?;
        // `[vsyscall]` lies among the kernel's addresses.
        mappings.retain(|(region, _)| region.range.end <= i64::MAX as u64);
        Ok((Self { file, tables, page_bytes: rustix::param::page_size() as u64 }, mappings))
    }

    pub fn is_alive(&self) -> bool {
        self.tables.is_alive()
    }

    /// The runs of pages that the process may have written to in a mapping. `None` if that cannot be read.
    pub fn written_runs(&self, region: &Region, usage: &Usage) -> Option<Vec<Range<u64>>> {
        let mut runs = Vec::<Range<u64>>::new();
        if !may_be_written(region, usage) {
            return Some(runs);
        }
        let batch_bytes = ENTRIES_A_CALL as u64 * self.page_bytes;
        let is_sparse = region.range.end - region.range.start > batch_bytes + 2 * usage.resident;
        let populated = is_sparse.then(|| self.tables.populated(region.range.clone(), batch_bytes / 8)).flatten();
        let mut entries = vec![[0; 8]; ENTRIES_A_CALL];
        for part in populated.unwrap_or_else(|| vec![region.range.clone()]) {
            for start in part.clone().step_by(batch_bytes as usize) {
                let entries = &mut entries[..((part.end - start).min(batch_bytes) / self.page_bytes) as usize];
                self.tables.read_entries(start / self.page_bytes, entries)?;
                for (page, &entry) in (start..).step_by(self.page_bytes as usize).zip(&*entries) {
                    let entry = u64::from_ne_bytes(entry);
                    let exists = entry & (PRESENT | SWAPPED) != 0 && entry & GUARD == 0;
                    match runs.last_mut() {
                        _ if !exists || (entry & FILE != 0 && !region.is_shared) => {}
                        Some(last) if last.end == page => last.end += self.page_bytes,
                        _ => runs.push(page..page + self.page_bytes),
                    }
                }
            }
        }
        Some(runs)
    }

    /// Fills whole pages, with zeroes for those that cannot be read. Returns how many bytes those are.
    pub fn read_pages(&self, start: u64, words: &mut [u64]) -> u64 {
        let (bytes, page) = (object::pod::bytes_of_slice_mut(words), self.page_bytes as usize);
        let (mut done, mut unread) = (0, 0);
        while done < bytes.len() {
            done += match self.file.read_at(&mut bytes[done..], start + done as u64) {
                Ok(count @ 1..) => count,
                _ => {
                    let count = page - done % page;
                    bytes[done..][..count].fill(0);
                    unread += count as u64;
                    count
                }
            };
        }
        unread
    }

    /// For memory that is known to exist, or to be a library's.
    pub fn read<T: Pod>(&self, address: u64) -> Option<T> {
        // SAFETY: any bytes are a valid `Pod`.
        let mut value: T = unsafe { std::mem::zeroed() };
        self.file.read_exact_at(object::pod::bytes_of_mut(&mut value), address).ok().map(|()| value)
    }

    /// As [`Self::read`], for a value within one page that may not exist.
    pub fn read_if_present<T: Pod>(&self, address: u64) -> Option<T> {
        (self.entry(address)? & PRESENT != 0).then(|| self.read(address))?
    }

    fn entry(&self, address: u64) -> Option<u64> {
        let mut entry = [[0; 8]];
        self.tables.read_entries(address / self.page_bytes, &mut entry).map(|()| u64::from_ne_bytes(entry[0]))
    }

    /// Whether `MADV_GUARD_INSTALL` has made a guard of the page.
    pub fn is_guard(&self, address: u64) -> bool {
        self.entry(address).is_some_and(|entry| entry & GUARD != 0)
    }
}
