//! A process's live heap blocks, by address.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};

use heft_profile::SiteId;

/// Ages are kept in units of this many stamps, which lets 48 bits last for weeks.
const TIME_SHIFT: u32 = 4;

/// Sixteen bytes, since there may be hundreds of millions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Block {
    pub site: SiteId,
    size_low: u32,
    /// 48 bits of the time of its allocation, above 16 more of its size.
    birth_and_size: u64,
}

impl Block {
    #[inline(always)]
    pub fn new(size: u64, site: SiteId, now: u64) -> Self {
        Self { site, size_low: size as u32, birth_and_size: now >> TIME_SHIFT << 16 | size >> 32 & 0xffff }
    }

    #[inline(always)]
    pub fn size(self) -> u64 {
        (self.birth_and_size & 0xffff) << 32 | u64::from(self.size_low)
    }

    /// In stamps. A wait that is counted late can put `now` before the birth, which gives 0.
    #[inline(always)]
    pub fn age(self, now: u64) -> u64 {
        let elapsed = (now >> TIME_SHIFT << 16).wrapping_sub(self.birth_and_size & !0xffff) as i64;
        (elapsed.max(0) as u64) >> 16 << TIME_SHIFT
    }
}

/// Keeps the blocks of one page near each other in the table, so that the recorder shares the program's locality.
#[derive(Default)]
struct AddressHasher(u64);

impl Hasher for AddressHasher {
    fn write(&mut self, _: &[u8]) {
        unreachable!("addresses are hashed whole")
    }

    #[inline(always)]
    fn write_u64(&mut self, address: u64) {
        const SCATTER: u64 = 0x9e37_79b9_7f4a_7c15;
        // The table takes its slot from the low bits, and the tag that tells neighbours apart from the top seven.
        let slot = ((address >> 11).wrapping_mul(SCATTER) >> 28) + (address >> 4 & 0x7f);
        self.0 = address.wrapping_mul(SCATTER) & 0x7f << 57 | slot;
    }

    #[inline(always)]
    fn finish(&self) -> u64 {
        self.0
    }
}

#[derive(Default)]
pub struct Blocks(HashMap<u64, Block, BuildHasherDefault<AddressHasher>>);

impl Blocks {
    /// Returns the block that was at this address, whose release was then not seen.
    #[inline(always)]
    pub fn insert(&mut self, address: u64, block: Block) -> Option<Block> {
        self.0.insert(address, block)
    }

    #[inline(always)]
    pub fn remove(&mut self, address: u64) -> Option<Block> {
        self.0.remove(&address)
    }

    /// Gives memory back after a peak has passed.
    pub fn shrink(&mut self) {
        if self.0.capacity() > (1 << 20).max(8 * self.0.len()) {
            self.0.shrink_to(2 * self.0.len());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_keeps_a_huge_size_and_its_age() {
        let block = Block::new((1 << 47) + 5, SiteId(7), 1 << 40);
        assert_eq!((block.size(), block.age((1 << 40) + 1600), block.age(1 << 39)), ((1 << 47) + 5, 1600, 0));
        assert_eq!(size_of::<Block>(), 16);
    }
}
