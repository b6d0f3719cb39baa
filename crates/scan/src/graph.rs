//! The blocks, and the pointers in each.
//!
//! There may be hundreds of millions of both, so a block takes 24 bytes here and a pointer 8.

use heft_model::SiteId;
use rustc_hash::FxHashMap;

use crate::prefetch::prefetch_at;

/// The bits above these are a tag, as in NaN-boxing and in lock-free lists.
pub const ADDRESS_BITS: u32 = 48;
pub const ADDRESS_MASK: u64 = (1 << ADDRESS_BITS) - 1;
/// Addresses are looked up by zones of 256 KiB, and within a zone by cells of 1 KiB.
pub const ZONE_BITS: u32 = 18;
const CELL_BITS: u32 = 10;
const CELLS: usize = 1 << (ZONE_BITS - CELL_BITS);
/// A tag in the low bits may point past the end of a smaller block.
const LEAST_EXTENT: u64 = 8;

/// How many words ahead each stage of a look-up is begun.
const LOOKAHEAD: usize = 12;

const NO_SITE: u32 = u32::MAX;
const NO_TARGET: u32 = u32::MAX;

/// A block's place in [`Graph::blocks`].
pub type Index = u32;

#[derive(Clone, Copy, Debug)]
pub struct Block {
    /// The address, above the size's upper 16 bits.
    place: u64,
    low_size: u32,
    site: u32,
}

impl Block {
    /// A block without a site is charged to another process. Its pointers are followed, and it is not counted.
    #[inline]
    pub fn new(start: u64, size: u64, site: Option<SiteId>) -> Self {
        Self {
            place: start << 16 | (size >> 32) & 0xffff,
            low_size: size as u32,
            site: site.map_or(NO_SITE, |it| it.0),
        }
    }

    #[inline]
    pub(crate) fn start(self) -> u64 {
        self.place >> 16
    }

    #[inline]
    pub(crate) fn size(self) -> u64 {
        (self.place & 0xffff) << 32 | u64::from(self.low_size)
    }

    #[inline]
    pub(crate) fn end(self) -> u64 {
        self.start() + self.size()
    }

    #[inline]
    pub(crate) fn site(self) -> Option<SiteId> {
        (self.site != NO_SITE).then_some(SiteId(self.site))
    }
}

/// Where a pointer leads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    pub block: Index,
    /// How far into the block, up to [`Self::FAR`].
    pub offset: u16,
    pub is_tagged: bool,
    /// It points just past the block.
    pub is_past_end: bool,
}

impl Target {
    pub const FAR: u16 = 0x7fff;
}

/// A word of a block. The low 15 bits are its distance in words from the last one, and the next says that it has a tag.
/// Above those is the address, and after [`Graph::resolve`] the rest of a [`Target`].
#[derive(Clone, Copy)]
pub struct Word(u64);

impl Word {
    pub const FURTHEST: u64 = 0x7fff;
    const TAGGED: u64 = 1 << 15;
    /// Points nowhere, and bridges a greater distance.
    pub const FILLER: Self = Self(Self::FURTHEST);

    #[inline]
    pub fn new(value: u64, distance: u64) -> Self {
        Self(value << 16 | if value > ADDRESS_MASK { Self::TAGGED } else { 0 } | distance)
    }

    #[inline]
    fn target(self) -> Option<Target> {
        let (block, offset) = ((self.0 >> 32) as Index, (self.0 >> 16) as u16);
        let (is_tagged, is_past_end) = (self.0 & Self::TAGGED != 0, offset > Target::FAR);
        (block != NO_TARGET).then_some(Target { block, offset: offset & Target::FAR, is_tagged, is_past_end })
    }
}

#[derive(Default)]
pub struct Graph {
    /// In order of address.
    pub blocks: Vec<Block>,
    /// Where each block's words start, and then their end.
    pub first_words: Vec<u32>,
    pub words: Vec<Word>,
    /// For each block, the number of its first word among those that may point to a vtable, or 0.
    pub heads: Vec<u32>,
    /// For each block that seems to be a vector with room to spare, how much of it is in use.
    pub lengths: FxHashMap<Index, u64>,
}

/// Finds the block at an address.
pub struct Directory {
    /// For each zone in which a block starts, where its cells start.
    zones: FxHashMap<u64, usize>,
    /// For each cell, and for the end of each zone, how many blocks start before it.
    cells: Vec<Index>,
}

impl Directory {
    fn new(blocks: &[Block]) -> Self {
        let (mut directory, mut index) = (Self { zones: FxHashMap::default(), cells: Vec::new() }, 0);
        while let Some(zone) = blocks.get(index).map(|block| block.start() >> ZONE_BITS) {
            directory.zones.insert(zone, directory.cells.len());
            for cell in 0..=CELLS as u64 {
                let start = (zone << ZONE_BITS) + (cell << CELL_BITS);
                index += blocks[index..].iter().take_while(|block| block.start() < start).count();
                directory.cells.push(index as Index);
            }
        }
        directory
    }

    #[inline]
    fn cell_of(&self, address: u64) -> Option<usize> {
        Some(self.zones.get(&(address >> ZONE_BITS))? + (address >> CELL_BITS) as usize % CELLS)
    }

    #[inline]
    fn blocks_in(&self, cell: usize) -> (usize, usize) {
        (self.cells[cell] as usize, self.cells[cell + 1] as usize)
    }

    /// Starts to load what the words that come next will need.
    #[inline]
    fn prefetch(&self, blocks: &[Block], next: &[Word]) {
        let cell = |ahead: usize| self.cell_of(next.get(ahead)?.0 >> 16);
        if let Some(cell) = cell(2 * LOOKAHEAD) {
            prefetch_at(&self.cells, cell);
        }
        if let Some((first, end)) = cell(LOOKAHEAD).map(|cell| self.blocks_in(cell)) {
            for quarter in 0..4 {
                prefetch_at(blocks, first + (end - first) * (2 * quarter + 1) / 8);
            }
        }
    }

    #[inline]
    pub fn find(&self, blocks: &[Block], value: u64) -> Option<Target> {
        let address = value & ADDRESS_MASK;
        let (first, end) = self.cell_of(address).map_or((0, blocks.len()), |cell| self.blocks_in(cell));
        let index = (first + blocks[first..end].partition_point(|block| block.start() <= address)).checked_sub(1)?;
        let (offset, extent) = (address - blocks[index].start(), blocks[index].size().max(LEAST_EXTENT));
        (offset <= extent).then(|| Target {
            block: index as Index,
            offset: offset.min(Target::FAR.into()) as u16,
            is_tagged: value != address,
            is_past_end: offset == extent,
        })
    }
}

impl Graph {
    /// Turns each word's address into its target.
    pub fn resolve(&mut self) -> Directory {
        let directory = Directory::new(&self.blocks);
        for index in 0..self.words.len() {
            directory.prefetch(&self.blocks, &self.words[index..]);
            let found = directory.find(&self.blocks, self.words[index].0 >> 16);
            if let (Some(target), [_, Word(end), Word(room), ..]) = (found, &self.words[index..])
                && (*end as u16, *room as u16) == (1, 1)
            {
                self.note_vector(target, [end >> 16, room >> 16]);
            }
            let Word(word) = &mut self.words[index];
            let (block, offset) = match found {
                Some(target) => (target.block, target.offset | u16::from(target.is_past_end) << 15),
                None => (NO_TARGET, 0),
            };
            *word = u64::from(block) << 32 | u64::from(offset) << 16 | *word & 0xffff;
        }
        directory
    }

    /// A C++ vector is three words in a row: its start, the end of its elements, and the end of its block.
    #[inline]
    pub fn note_vector(&mut self, start: Target, [end, room]: [u64; 2]) {
        let block = self.blocks[start.block as usize];
        if start.offset == 0 && room == block.end() && (block.start()..room).contains(&end) {
            let length = self.lengths.entry(start.block).or_default();
            *length = (end - block.start()).max(*length);
        }
    }

    /// For a block that is known to hold no pointers.
    pub fn forget_words(&mut self, block: Index) {
        let words = self.words_of(block);
        self.words[words].fill(Word(u64::from(NO_TARGET) << 32));
    }

    /// The offset from which a block's words are likely to be left over from an earlier use.
    #[inline]
    pub fn length_in_use(&self, block: Index) -> u64 {
        let may_be_vector = !self.lengths.is_empty() && !self.words_of(block).is_empty();
        may_be_vector.then(|| self.lengths.get(&block).copied()).flatten().unwrap_or(u64::MAX)
    }

    #[inline]
    pub fn words_of(&self, block: Index) -> std::ops::Range<usize> {
        self.first_words[block as usize] as usize..self.first_words[block as usize + 1] as usize
    }

    /// The block that one of the resolved words leads to.
    #[inline]
    pub fn target_of(&self, word: usize) -> Option<Index> {
        self.words[word].target().map(|target| target.block)
    }

    /// Each pointer of a block, with its offset there.
    #[inline]
    pub fn pointers(&self, block: Index) -> impl Iterator<Item = (u64, Target)> {
        let mut offset = 0;
        self.words[self.words_of(block)].iter().filter_map(move |word| {
            offset += (word.0 & Word::FURTHEST) * 8;
            Some((offset, word.target()?))
        })
    }

    /// A graph of blocks of 16 bytes with these edges, in which each block's site is its index.
    #[cfg(test)]
    pub fn with_edges(count: u32, edges: &[(u32, u32)]) -> Self {
        let (mut graph, address) = (Self::default(), |index: u32| 4096 + 32 * u64::from(index));
        for index in 0..count {
            graph.blocks.push(Block::new(address(index), 16, Some(SiteId(index))));
            graph.first_words.push(graph.words.len() as u32);
            graph.words.extend(edges.iter().filter(|edge| edge.0 == index).map(|edge| Word::new(address(edge.1), 0)));
        }
        graph.first_words.push(graph.words.len() as u32);
        graph.resolve();
        graph
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn an_address_leads_to_the_block_that_holds_it(
            layout in prop::collection::vec((0..3_u64, prop_oneof![0..40_u64, 0..900_000_u64]), 1..40),
        ) {
            let (mut blocks, mut next) = (Vec::new(), (1 << 40) - 2000);
            for (gap, size) in layout {
                blocks.push(Block::new(next + gap * 8, size, None));
                next += gap * 8 + size.max(1).next_multiple_of(8);
            }
            let directory = Directory::new(&blocks);
            let near = |block: &Block| [block.start() - 1, block.start(), block.start() + 7, block.end(), block.end() + 1];
            for address in blocks.iter().flat_map(near) {
                let expected = blocks.iter().rposition(|it| (it.start()..=it.end().max(it.start() + 8)).contains(&address));
                let found = directory.find(&blocks, 0xfff8 << 48 | address);
                prop_assert_eq!(found.map(|target| target.block as usize), expected);
            }
        }
    }
}
