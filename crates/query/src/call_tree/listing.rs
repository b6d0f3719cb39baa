//! A function's figures, line by line.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use heft_model::Unit;
use regex::Regex;

use crate::{CallTree, LabelId, NodeId, Table};

/// The part of a function that lies in one file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Listing {
    pub function: String,
    /// `None` for code without line numbers.
    pub file: Option<String>,
    pub own: i64,
    /// It counts a stack once, so under recursion it is less than the sum of the lines.
    pub total: i64,
    /// By number: the line's own value and its total. Line 0 is code that the compiler gave no line.
    pub lines: BTreeMap<u32, [i64; 2]>,
}

impl CallTree {
    /// For a tree by line. The heaviest comes first.
    pub(crate) fn listings(&self, is_wanted: impl Fn(&str) -> bool, unit: Unit) -> Vec<Listing> {
        let (mut by_function, mut listings) = (Self::default(), BTreeMap::new());
        let (sums, mut labels) = (self.by_label(), self.labels.map(|_| LabelId(0)));
        for (id, &(own, total)) in sums.iter().skip(1) {
            let source = self.source_of(id);
            labels[id] = by_function.label(&format!("{}\0{:?}", source.function, source.file));
            if (own, total) != (0, 0) && is_wanted(&source.function) {
                let (function, file) = (source.function.clone(), source.file.clone());
                let listing = listings.entry(labels[id].0).or_insert(Listing { function, file, ..Listing::default() });
                listing
                    .lines
                    .extend(source.file.is_some().then(|| (source.line, [own, total].map(|value| unit.round(value)))));
            }
        }
        let mut nodes = self.nodes.map(|_| NodeId::ROOT);
        for (id, node) in self.nodes.iter().skip(1) {
            nodes[id] = by_function.child(nodes[node.parent], labels[node.label]);
            by_function.add_to(nodes[id], node.own);
        }
        let sums = by_function.by_label();
        let summed = listings.into_iter().map(|(label, listing)| {
            let (own, total) = sums[LabelId(label)];
            Listing { own: unit.round(own), total: unit.round(total), ..listing }
        });
        let mut listings: Vec<Listing> = summed.collect();
        listings.sort_by_key(|listing| Reverse([listing.total, listing.own].map(i64::unsigned_abs)));
        listings
    }
}

impl Table {
    /// For a table by line: the parts of one function.
    pub fn listings_of(&self, function: &str) -> Vec<Listing> {
        self.tree.listings(|name| name == function, self.query.unit)
    }

    /// For a table by line: the functions that match.
    pub fn listings(&self, pattern: &Regex) -> Vec<Listing> {
        self.tree.listings(|function| pattern.is_match(function), self.query.unit)
    }
}
