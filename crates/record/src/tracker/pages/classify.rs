//! What a mapping's pages are, where no block and no mapping of the program's says otherwise.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;

use heft_faults::Backing;
use heft_model::{Category, SharablePages};
use heft_procfs::maps::Region;

use super::page_tables::Area;
use super::reading::ThreadStacks;
use crate::tracker::faults::is_stack;
use crate::tracker::owners::{is_hefts_library, is_hefts_memfd, is_hefts_region};

/// glibc gives back most of an ended thread's stack. A guarded mapping with more than this, and no thread, is no stack.
const ENDED_STACK: u64 = 256 << 10;
const GENERATED_CODE: &str = "[generated code]";

/// The category, and the name that tells it from others in that. `None` for anonymous memory, which may be a heap.
pub fn plain_category<'a>(area: &'a Area, threads: &ThreadStacks) -> Option<(Category, Option<&'a Path>)> {
    let (region, name) = (&area.region, area.region.path.as_os_str().as_encoded_bytes());
    // A library's variables go on in anonymous memory. Those of the library that attaching brings are all in its file,
    // and the kernel puts that right under the program's own mappings.
    let has_variables =
        |below: &&Region| below.is_file() && below.protection & libc::PROT_WRITE != 0 && !below.is_shared;
    let follows_variables = area.below.as_ref().filter(has_variables).filter(|below| !is_hefts_memfd(below));
    Some(match area.backing {
        _ if is_hefts_region(region) => (Category::Heft, None),
        // Those are the kernel's names, and mean no file to the user.
        Backing::SharedMemory if name.is_empty() || name == b"/dev/zero" => (Category::SharedMemory, None),
        Backing::SharedMemory if name.starts_with(b"/SYSV") => (Category::SharedMemory, Some("[System V]".as_ref())),
        Backing::SharedMemory => (Category::SharedMemory, Some(&region.path)),
        Backing::Anonymous if is_main_heap(area) => return None,
        Backing::Anonymous if holds_stacks(area, threads) => (Category::Stacks, None),
        Backing::Anonymous if region.is_code() => (Category::Files, Some(GENERATED_CODE.as_ref())),
        Backing::Anonymous if is_hefts_library(&follows_variables?.path.to_string_lossy()) => (Category::Heft, None),
        Backing::Anonymous => (Category::Files, None),
        _ => (Category::Files, Some(&region.path)),
    })
}

pub fn is_main_heap(area: &Area) -> bool {
    area.region.path == Path::new("[heap]")
}

pub fn is_main_stack(area: &Area) -> bool {
    area.region.path == Path::new("[stack]")
}

/// The name that the program has given to anonymous memory with `PR_SET_VMA_ANON_NAME`.
pub fn given_name(area: &Area) -> Option<&Path> {
    Some(&*area.region.path).filter(|path| path.as_os_str().as_encoded_bytes().starts_with(b"[anon:"))
}

/// The tops of the living threads' stacks in an area.
pub fn stack_tops<'a>(area: &Area, threads: &'a ThreadStacks) -> &'a [u64] {
    let index = |address: u64| threads.tops.partition_point(|&top| top < address);
    &threads.tops[index(area.region.range.start)..index(area.region.range.end)]
}

fn holds_stacks(area: &Area, threads: &ThreadStacks) -> bool {
    let may_be_stack = !threads.are_all_known || area.usage.resident <= ENDED_STACK;
    is_main_stack(area)
        || area.is_marked_as_stack
        || (!area.is_arena && !stack_tops(area, threads).is_empty())
        || (may_be_stack && is_stack(&area.region, area.below.as_ref()))
}

/// Names the file or shared memory that an area maps, alike in every process. The file's own name stands in for its
/// device, which the kernel's reports of mappings number differently under overlay file systems.
pub fn object_of(area: &Area) -> u64 {
    let hash =
        BuildHasherDefault::<DefaultHasher>::default().hash_one((area.region.inode, area.region.path.file_name()));
    hash.max(SharablePages::FORKED + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_living_threads_stack_may_start_where_an_arena_would() {
        let region = Region { range: 1 << 30..(1 << 30) + (8 << 20), ..Region::default() };
        let threads = ThreadStacks { tops: vec![region.range.end - 1], are_all_known: true };
        let stack = Area::new(region, Backing::Anonymous, None);
        assert!(holds_stacks(&stack, &threads) && !holds_stacks(&Area { is_arena: true, ..stack }, &threads));
    }
}
