//! The two `ioctl`s that spare reading a whole file of `/proc`. Their structures are in `<linux/fs.h>`.

use std::fs::File;
use std::ops::Range;
use std::os::fd::AsRawFd;

use crate::maps::Region;

/// `_IOWR('f', number, T)`.
const fn request<T>(number: u32) -> libc::Ioctl {
    (3 << 30 | (size_of::<T>() as u32) << 16 | (b'f' as u32) << 8 | number) as libc::Ioctl
}

/// `struct pm_scan_arg`.
#[derive(Default)]
#[repr(C)]
struct Scan {
    size: u64,
    flags: u64,
    start: u64,
    end: u64,
    walk_end: u64,
    vec: u64,
    vec_len: u64,
    max_pages: u64,
    category_inverted: u64,
    category_mask: u64,
    category_anyof_mask: u64,
    return_mask: u64,
}

const PAGEMAP_SCAN: libc::Ioctl = request::<Scan>(16);
const PAGE_IS_PRESENT: u64 = 1 << 3;
const PAGE_IS_SWAPPED: u64 = 1 << 4;
const PAGE_IS_PFNZERO: u64 = 1 << 5;
/// The answer to one call takes 6 KiB of stack.
const RUNS_A_CALL: usize = 256;

/// The parts of a range that have pages in RAM or in swap, other than the zero page. Parts that are at most `gap` bytes
/// apart are joined. `None` before Linux 6.7.
pub fn populated(pagemap: &File, range: Range<u64>, gap: u64) -> Option<Vec<Range<u64>>> {
    // Each is a `struct page_region`: start, end and categories.
    let mut runs = [[0_u64; 3]; RUNS_A_CALL];
    let (mut found, mut start) = (Vec::<Range<u64>>::new(), range.start);
    while start < range.end {
        let mut scan = Scan {
            size: size_of::<Scan>() as u64,
            start,
            end: range.end,
            vec: runs.as_mut_ptr() as u64,
            vec_len: RUNS_A_CALL as u64,
            category_inverted: PAGE_IS_PFNZERO,
            category_mask: PAGE_IS_PFNZERO,
            category_anyof_mask: PAGE_IS_PRESENT | PAGE_IS_SWAPPED,
            ..Scan::default()
        };
        // SAFETY: the kernel writes only to `scan`, and to as many runs as there is room for.
        let count = usize::try_from(unsafe { libc::ioctl(pagemap.as_raw_fd(), PAGEMAP_SCAN, &mut scan) }).ok()?;
        for &[start, end, _] in runs.get(..count)? {
            match found.last_mut().filter(|last| start <= last.end + gap) {
                Some(last) => last.end = last.end.max(end),
                None => found.push(start..end),
            }
        }
        // The walk stops early only when the runs have filled the array.
        start = if count < RUNS_A_CALL { range.end } else { runs[count - 1][1] };
    }
    Some(found)
}

/// `struct procmap_query`.
#[derive(Default)]
#[repr(C)]
struct Query {
    size: u64,
    query_flags: u64,
    query_addr: u64,
    vma_start: u64,
    vma_end: u64,
    vma_flags: u64,
    vma_page_size: u64,
    vma_offset: u64,
    inode: u64,
    device: [u32; 2],
    vma_name_size: u32,
    build_id_size: u32,
    vma_name_addr: u64,
    build_id_addr: u64,
}

const PROCMAP_QUERY: libc::Ioctl = request::<Query>(17);
/// The lowest bits of `vma_flags` are the same as `PROT_READ`, `PROT_WRITE` and `PROT_EXEC`.
const PROTECTION_BITS: u64 = 7;
const VMA_SHARED: u64 = 8;

/// `None` if nothing is mapped there, and before Linux 6.11.
pub fn mapping_at(maps: &File, address: u64) -> Option<Region> {
    let mut name = [0_u8; libc::PATH_MAX as usize];
    let mut query = Query {
        size: size_of::<Query>() as u64,
        query_addr: address,
        vma_name_size: name.len() as u32,
        vma_name_addr: name.as_mut_ptr() as u64,
        ..Query::default()
    };
    // SAFETY: the kernel writes only to `query`, and to as much of the name as there is room for.
    if unsafe { libc::ioctl(maps.as_raw_fd(), PROCMAP_QUERY, &mut query) } != 0 {
        return None;
    }
    let region = Region {
        range: query.vma_start..query.vma_end,
        protection: (query.vma_flags & PROTECTION_BITS) as i32,
        is_shared: query.vma_flags & VMA_SHARED != 0,
        offset: query.vma_offset,
        inode: query.inode,
        ..Region::default()
    };
    // The size counts the zero that ends the name.
    Some(region.named(name.get(..query.vma_name_size.saturating_sub(1) as usize)?))
}

#[cfg(test)]
mod tests {
    use crate::maps;

    #[test]
    fn a_query_gives_what_the_list_of_mappings_has() {
        let (pid, address) = (std::process::id(), a_query_gives_what_the_list_of_mappings_has as *const () as u64);
        if crate::system::kernel_version() < [6, 11] {
            return eprintln!("skipped: Linux has PROCMAP_QUERY from 6.11");
        }
        let listed = maps::read(pid).into_iter().find(|region| region.range.contains(&address)).unwrap();
        assert_eq!(maps::query(pid, address), Some(listed));
    }
}
