//! What lies on each resident page, while a ledger is being made.

use heft_model::SiteId;

/// What an allocator may add to a block: a header of this size, and one part in `ROUNDING_PARTS` to reach the next size
/// class. A page with no more left than that is full.
pub const HEADER: u64 = 24;
pub const ROUNDING_PARTS: u64 = 4;

/// What lies on one page. It is kept to eight bytes.
#[derive(Clone, Copy, Default)]
pub struct Use {
    /// The bytes that have been given to someone. The greatest value stands for a whole page of 64 KiB.
    pub taken: u16,
    pub blocks: u8,
    /// Where in the page its lowest block is, in 256ths, and that block's site. A heap shrinks from the top, so that
    /// block keeps the free pages under it.
    pub lowest_at: u8,
    pub lowest_site: SiteId,
}

/// Entries that are never written take no RAM, so a page inside a large block or a mapping costs only a bit.
pub struct Uses {
    entries: Box<[Use]>,
    covered: Vec<u64>,
}

impl Use {
    pub fn left(self, page: u64) -> u64 {
        if self.taken == u16::MAX { 0 } else { page - u64::from(self.taken) }
    }

    pub fn is_full(self, page: u64) -> bool {
        self.left(page) <= u64::from(self.blocks) * HEADER + u64::from(self.taken) / ROUNDING_PARTS
    }
}

impl Uses {
    pub fn new(page_count: usize) -> Self {
        // SAFETY: a `Use` holds only integers.
        let entries = unsafe { Box::new_zeroed_slice(page_count).assume_init() };
        Self { entries, covered: vec![0; page_count.div_ceil(64)] }
    }

    #[inline]
    pub fn get(&self, index: usize) -> Use {
        let is_covered = self.covered[index / 64] >> (index % 64) & 1 != 0;
        if is_covered { Use { taken: u16::MAX, ..Use::default() } } else { self.entries[index] }
    }

    #[inline]
    pub fn set(&mut self, index: usize, on_page: Use) {
        self.entries[index] = on_page;
    }

    /// Marks a page as wholly taken.
    #[inline]
    pub fn cover(&mut self, index: usize) {
        self.covered[index / 64] |= 1 << (index % 64);
    }
}
