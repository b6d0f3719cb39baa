//! A hash index over rows that its user keeps in a list, for tables that may have millions.

use hashbrown::HashTable;

/// Each row's hash and place. Growing the index then reads no row, which would miss the cache.
#[derive(Default)]
pub struct RowIndex(HashTable<(u32, u32)>);

/// The table takes a bucket from the lowest bits, and a tag from the highest.
fn widened(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl RowIndex {
    /// The place of the row that has this hash and for which `is_it` holds. If there is none, the result is the number
    /// of rows so far, and the caller must append that row.
    #[inline(always)]
    pub fn place(&mut self, hash: u32, is_it: impl Fn(usize) -> bool) -> usize {
        let count = self.0.len() as u32;
        let matches = |&(other, place): &(u32, u32)| other == hash && is_it(place as usize);
        self.0.entry(widened(hash), matches, |&(hash, _)| widened(hash)).or_insert((hash, count)).get().1 as usize
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_with_one_hash_keep_their_own_places() {
        let (mut index, rows) = (RowIndex::default(), ["a", "b", "c"]);
        let places = ["a", "b", "a", "c", "b"].map(|row| index.place(7, |place| rows[place] == row));
        assert_eq!(places, [0, 1, 0, 2, 1]);
    }
}
