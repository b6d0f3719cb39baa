//! Who holds an address: a block or a mapping of the process's own, or one that it inherited, or heft itself.

use heft_model::{Owner, file_name};
use heft_procfs::maps::Region;

use super::heap::{HeapTracker, Search};
use super::mappings::MappingTracker;
use super::processes::Process;

#[derive(Clone, Copy)]
pub struct Owners<'a> {
    pub heap: &'a HeapTracker,
    pub mappings: &'a MappingTracker,
}

impl Owners<'_> {
    pub fn find(self, process: &Process, address: u64, search: Search) -> Option<Owner> {
        let mapping = |key| self.mappings.of(key)?.own.holding(address).map(Owner::Mapping);
        let own = |key| self.heap.block_at(key, address, search).map(Owner::Block).or_else(|| mapping(key));
        process.key.and_then(own).or_else(|| {
            process.ancestors.iter().find_map(|&ancestor| {
                let block = self.heap.inherited_block_at(ancestor, address, search);
                block.map(Owner::Block).or_else(|| mapping(ancestor.key))
            })
        })
    }
}

pub fn is_hefts_library(path: &str) -> bool {
    file_name(path) == "libheft.so"
}

/// The buffer, or the library of an attach.
pub fn is_hefts_memfd(region: &Region) -> bool {
    region.path.as_os_str().as_encoded_bytes().starts_with(b"/memfd:heft-")
}

/// The library maps its private memory as `PROT_WRITE` alone. That can be read all the same, and no other code does it,
/// so it marks the memory as heft's.
pub fn is_hefts_region(region: &Region) -> bool {
    let path = region.path.to_str().unwrap_or_default();
    (path.is_empty() && region.protection == libc::PROT_WRITE) || is_hefts_memfd(region) || is_hefts_library(path)
}
