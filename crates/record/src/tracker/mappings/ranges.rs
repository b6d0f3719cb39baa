//! Ranges of addresses, each with a site. Mapping or unmapping part of one splits it.

use std::collections::BTreeMap;
use std::ops::Range;

use heft_model::{Event, SiteId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Piece {
    start: u64,
    end: u64,
    site: SiteId,
}

impl Piece {
    fn mapping(self) -> Event {
        Event::Map { site: self.site, size: self.end - self.start }
    }

    pub fn unmapping(self) -> Event {
        Event::Unmap { site: self.site, size: self.end - self.start }
    }
}

/// Pieces by their start. They never overlap.
#[derive(Clone, Default)]
pub struct Ranges(BTreeMap<u64, Piece>);

impl Ranges {
    /// Makes `address` a boundary between pieces.
    fn split_at(&mut self, address: u64, emit: &mut impl FnMut(Event)) {
        let Some((_, &whole)) = self.0.range(..address).next_back().filter(|(_, piece)| piece.end > address) else {
            return;
        };
        emit(whole.unmapping());
        for part in [Piece { end: address, ..whole }, Piece { start: address, ..whole }] {
            self.0.insert(part.start, part);
            emit(part.mapping());
        }
    }

    /// Takes a range out of the table. The pieces still count until the caller emits their unmapping.
    pub fn take(&mut self, Range { start, end }: Range<u64>, mut emit: impl FnMut(Event)) -> Vec<Piece> {
        if end > start {
            self.split_at(start, &mut emit);
            self.split_at(end, &mut emit);
        }
        self.0.extract_if(start..end, |_, _| true).map(|(_, piece)| piece).collect()
    }

    pub fn iter(&self) -> impl Iterator<Item = (Range<u64>, SiteId)> {
        self.0.values().map(|piece| (piece.start..piece.end, piece.site))
    }

    pub fn holding(&self, address: u64) -> Option<SiteId> {
        self.0.range(..=address).next_back().filter(|(_, piece)| address < piece.end).map(|(_, piece)| piece.site)
    }

    /// Adds those of another, which replace what they overlap.
    pub fn extend(&mut self, other: &Self) {
        for (range, site) in other.iter() {
            self.replace(range, Some(site), |_| ());
        }
    }

    pub fn put_back(&mut self, pieces: impl Iterator<Item = Piece>) {
        self.0.extend(pieces.map(|piece| (piece.start, piece)));
    }

    /// Unmaps whatever is in a range, and gives it to `site` if there is one.
    pub fn replace(&mut self, range: Range<u64>, site: Option<SiteId>, mut emit: impl FnMut(Event)) {
        for piece in self.take(range.clone(), &mut emit) {
            emit(piece.unmapping());
        }
        if let Some(site) = site.filter(|_| !range.is_empty()) {
            let piece = Piece { start: range.start, end: range.end, site };
            self.0.insert(piece.start, piece);
            emit(piece.mapping());
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn events_add_up_to_the_owner_of_each_page(calls in prop::collection::vec((0..30_u64, 0..12_u64, prop::option::of(0..3_u32)), 0..40)) {
            let (mut mappings, mut pages, mut held) = (Ranges::default(), [None; 42], [0; 3]);
            for (start, length, site) in calls {
                pages[start as usize..][..length as usize].fill(site);
                mappings.replace(start..start + length, site.map(SiteId), |event| match event {
                    Event::Map { site, size } => held[site.0 as usize] += size,
                    Event::Unmap { site, size } => held[site.0 as usize] -= size,
                    _ => unreachable!(),
                });
                prop_assert_eq!(held, [0, 1, 2].map(|site| pages.iter().filter(|&&page| page == Some(site)).count() as u64));
            }
        }
    }
}
