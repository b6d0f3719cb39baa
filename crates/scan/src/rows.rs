//! Adding up blocks, and keeping only the steps and names that the sums use.

use heft_model::{Column, Fate, Findings, FoundBlocks, HolderId, HolderLabel, HolderStep, ScanNameId, SiteId};
use rustc_hash::FxHashMap;

/// With more rows than this, blocks are told apart by their roots and not by their paths, so that the scan fits a chunk.
pub const MOST_ROWS: usize = 1 << 20;

type Key = (Fate<HolderId>, SiteId, Option<ScanNameId>);

#[derive(Default)]
pub struct Rows {
    places: FxHashMap<Key, usize>,
    rows: Vec<FoundBlocks>,
    /// Neighbours are often of one row.
    last: usize,
}

impl Rows {
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    #[inline]
    pub fn add(&mut self, key @ (fate, site, type_name): Key, bytes: u64) {
        if self.rows.get(self.last).is_none_or(|row| (row.fate, row.site, row.type_name) != key) {
            self.last = *self.places.entry(key).or_insert_with(|| {
                self.rows.push(FoundBlocks { fate, site, type_name, bytes: 0, blocks: 0 });
                self.rows.len() - 1
            });
        }
        self.rows[self.last].bytes += bytes;
        self.rows[self.last].blocks += 1;
    }

    pub fn finish(mut self, names: &Column<ScanNameId, String>, steps: &Column<HolderId, HolderStep>) -> Findings {
        let mut is_used = steps.map(|_| false);
        for row in &self.rows {
            if let Fate::Held { path, .. } = row.fate {
                is_used[path] = true;
            }
        }
        for (id, step) in steps.iter().rev() {
            if let Some(parent) = step.parent {
                is_used[parent] |= is_used[id];
            }
        }
        let (mut kept, mut new_names, mut new_steps) =
            (Findings::default(), names.map(|_| None), steps.map(|_| HolderId(0)));
        let mut rename = |name| *new_names[name].get_or_insert_with(|| kept.names.push(names[name].clone()));
        for (id, &HolderStep { parent, label }) in steps.iter().filter(|&(id, _)| is_used[id]) {
            let label = if let HolderLabel::Name(name) = label { HolderLabel::Name(rename(name)) } else { label };
            new_steps[id] = kept.steps.push(HolderStep { parent: parent.map(|parent| new_steps[parent]), label });
        }
        for row in &mut self.rows {
            row.type_name = row.type_name.map(&mut rename);
            if let Fate::Held { path, .. } = &mut row.fate {
                *path = new_steps[*path];
            }
        }
        self.rows.sort_unstable_by_key(|row| (row.fate, row.site));
        Findings { rows: self.rows, ..kept }
    }
}
