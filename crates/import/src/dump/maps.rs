//! The list of mappings at the end of a dump.

use std::ops::Range;

use heft_model::SourceCaveat;
use rustc_hash::FxHashMap;

use super::{Line, hex, is_in_word};
use crate::caveats;

/// Linux's `PATH_MAX`.
const MAX_PATH: usize = 4096;

/// A file's code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mapping {
    pub range: Range<u64>,
    pub file_offset: u64,
    pub path: String,
}

pub(super) fn parse<'a>(lines: impl Iterator<Item = Line<'a>>, found: &mut Vec<SourceCaveat>) -> Vec<Mapping> {
    let (mut mappings, mut variables, mut first_bad_line) = (Vec::new(), FxHashMap::default(), None);
    for (number, line) in lines {
        match (parse_line(line), line.split_once('=')) {
            (Some(mapping), _) => {
                mappings.extend(mapping.map(|mapping| Mapping { path: expand(&mapping.path, &variables), ..mapping }));
            }
            (None, Some((name, value))) => _ = variables.insert(name.trim(), value.trim()),
            (None, None) => _ = first_bad_line.get_or_insert((number, line)),
        }
    }
    found.extend(first_bad_line.map(|(number, line)| caveats::bad_mapping(number, line)));
    mappings.sort_by_key(|mapping| mapping.range.start);
    mappings
}

/// Replaces each `$NAME`. Values are not expanded in their turn, or a few lines could fill all memory.
fn expand(path: &str, variables: &FxHashMap<&str, &str>) -> String {
    let mut pieces = path.split('$');
    let mut expanded = String::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        let (name, rest) = piece.split_at(piece.find(|c| !is_in_word(c)).unwrap_or(piece.len()));
        match variables.get(name).filter(|value| expanded.len() + value.len() <= MAX_PATH) {
            Some(value) => expanded.extend([value, rest]),
            None => expanded.extend(["$", piece]),
        }
    }
    expanded
}

fn split_word(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}

/// A line of `/proc/PID/maps`, or the shorter `START-END: PATH`. The inner `None` is a mapping of no file's code.
fn parse_line(line: &str) -> Option<Option<Mapping>> {
    let (range, mut rest) = split_word(line);
    let (start, end) = range.trim_end_matches(':').split_once('-')?;
    let (mut is_code, mut file_offset) = (true, 0);
    if !range.ends_with(':') {
        let [rights, offset, _device, inode] = [(); 4].map(|()| {
            let word;
            (word, rest) = split_word(rest);
            word
        });
        inode.parse::<u64>().ok()?;
        (is_code, file_offset) = (rights.contains('x'), hex(offset)?);
    }
    let (range, path) = (hex(start)?..hex(end)?, rest.strip_suffix(" (deleted)").unwrap_or(rest));
    Some((is_code && !path.is_empty()).then(|| Mapping { range, file_offset, path: path.into() }))
}
