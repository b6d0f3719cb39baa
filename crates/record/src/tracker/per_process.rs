//! A part's state for each process.

use rustc_hash::FxHashMap;

use crate::shared::ProcessKey;

/// A map that remembers its last hit, since records come in long runs from one process.
pub struct PerProcess<T> {
    entries: Vec<(ProcessKey, T)>,
    indexes: FxHashMap<ProcessKey, usize>,
    last: usize,
}

impl<T> Default for PerProcess<T> {
    fn default() -> Self {
        Self { entries: Vec::new(), indexes: FxHashMap::default(), last: 0 }
    }
}

impl<T> PerProcess<T> {
    pub fn insert(&mut self, key: ProcessKey, value: T) {
        self.remove(key);
        self.indexes.insert(key, self.entries.len());
        self.entries.push((key, value));
    }

    pub fn remove(&mut self, key: ProcessKey) -> Option<T> {
        let index = self.indexes.remove(&key)?;
        let (_, value) = self.entries.swap_remove(index);
        if let Some(&(moved, _)) = self.entries.get(index) {
            self.indexes.insert(moved, index);
        }
        Some(value)
    }

    #[inline]
    pub fn get(&self, key: ProcessKey) -> Option<&T> {
        Some(&self.entries[*self.indexes.get(&key)?].1)
    }

    #[inline(always)]
    pub fn get_mut(&mut self, key: ProcessKey) -> Option<&mut T> {
        if self.entries.get(self.last).is_none_or(|entry| entry.0 != key) {
            self.last = *self.indexes.get(&key)?;
        }
        Some(&mut self.entries[self.last].1)
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = (ProcessKey, &mut T)> {
        self.entries.iter_mut().map(|(key, value)| (*key, value))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_removal_leaves_the_others_under_their_keys() {
        let mut map = PerProcess::default();
        for number in 1..=3 {
            map.insert(ProcessKey(number), number * 10);
        }
        assert_eq!(map.get_mut(ProcessKey(1)), Some(&mut 10));
        assert_eq!(map.remove(ProcessKey(1)), Some(10));
        assert_eq!([1, 2, 3].map(|number| map.get_mut(ProcessKey(number)).copied()), [None, Some(20), Some(30)]);
    }
}
