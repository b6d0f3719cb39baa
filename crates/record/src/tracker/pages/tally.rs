//! A ledger's rows while their pages are being added up. An import in Python can leave a million.

use std::hash::BuildHasher;

use heft_model::{Category, Pages};
use rustc_hash::FxBuildHasher;

use super::ledger::{Item, Key};
use crate::tracker::row_index::RowIndex;

/// With the number of threads, for stacks.
pub type Row = (Key, Pages, u32);

const RECENT_SITES: usize = 256;

pub struct Tally {
    pub rows: Vec<Row>,
    index: RowIndex,
    /// By the low bits of a site, a place to try first.
    recent: [u32; RECENT_SITES],
}

impl Default for Tally {
    fn default() -> Self {
        Self { rows: Vec::new(), index: RowIndex::default(), recent: [0; RECENT_SITES] }
    }
}

impl Tally {
    #[inline(always)]
    pub fn row(&mut self, key: Key) -> &mut Row {
        let hint = if let Item::Site(site) = key.item { site.0 as usize % RECENT_SITES } else { 0 };
        if self.rows.get(self.recent[hint] as usize).is_none_or(|row| row.0 != key) {
            self.recent[hint] = self.place(key);
        }
        &mut self.rows[self.recent[hint] as usize]
    }

    fn place(&mut self, key: Key) -> u32 {
        let place = self.index.place(FxBuildHasher.hash_one(key) as u32, |place| self.rows[place].0 == key);
        if place == self.rows.len() {
            self.rows.push((key, Pages::default(), 0));
        }
        place as u32
    }

    /// In order, without the items that have no pages in any of their rows. The unexplained row is always there.
    pub fn finish(mut self) -> Vec<Row> {
        let unexplained = self.row(Key::new(Category::Unexplained, Item::None)).0;
        let (mut rows, item) = (self.rows, |key: Key| (key.category, key.item));
        rows.sort_unstable_by_key(|&(key, ..)| key);
        let is_shown = |&(key, pages, _): &Row| pages.resident + pages.swapped > 0 || key == unexplained;
        let items = rows.chunk_by(|one, next| item(one.0) == item(next.0));
        let verdicts = items.flat_map(|rows| std::iter::repeat_n(rows.iter().any(is_shown), rows.len()));
        let mut verdicts = Vec::from_iter(verdicts).into_iter();
        rows.retain(|_| verdicts.next() == Some(true));
        rows
    }
}
