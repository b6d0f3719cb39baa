//! The text dumps of jemalloc and gperftools, and of Go before it had its own format.

mod maps;
mod records;

use std::collections::BTreeMap;
use std::ops::Range;

use heft_model::SourceCaveat;
pub use maps::Mapping;
use rustc_hash::FxHashMap;

use crate::text::excerpt;
use crate::{Cause, caveats};

#[derive(Debug, Default)]
pub struct Dump {
    /// Written by jemalloc, and not in gperftools' format.
    pub is_jemallocs: bool,
    pub sample_period: Option<u64>,
    pub records: Vec<Record>,
    /// Each record's stack, the innermost first. Each address is moved back into its call instruction, except
    /// the first in jemalloc's dumps, which is no return address.
    pub addresses: Vec<u64>,
    pub thread_names: BTreeMap<u32, String>,
    /// Sorted by address.
    pub mappings: Vec<Mapping>,
    /// What a symbolised file says of itself.
    pub symbols: Option<Symbols>,
    /// The text of each caveat.
    pub warnings: Vec<String>,
    pub(crate) caveats: Vec<SourceCaveat>,
    /// The file, and where in it the dump itself starts.
    text: String,
    start: usize,
}

/// Objects and bytes, scaled up if they were sampled.
pub type Pair = [f64; 2];

#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    /// A range of [`Dump::addresses`].
    pub stack: Range<usize>,
    /// `None` for all threads together. Records for single threads repeat those.
    pub thread: Option<u32>,
    pub live: Pair,
    pub allocated: Pair,
    /// The live and allocated counts as written.
    pub samples: [u64; 2],
}

#[derive(Debug, Default)]
pub struct Symbols {
    pub program: String,
    /// The function, then those inlined into it.
    pub names: FxHashMap<u64, Vec<String>>,
}

/// A line that is not blank, trimmed, and its number.
type Line<'a> = (usize, &'a str);

fn problem(line: usize, problem: impl Into<String>) -> Cause {
    Cause::Line { line, problem: problem.into() }
}

fn hex(text: &str) -> Option<u64> {
    u64::from_str_radix(text.strip_prefix("0x").unwrap_or(text), 16).ok()
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

impl Dump {
    /// Whether a text starts as a dump does, or as a similar profile does, which [`Self::parse`] names in its error.
    pub(crate) fn may_be(text: &str) -> bool {
        ["%warn", "---", "heap_v2/", "heap profile:"].iter().any(|start| text.trim_start().starts_with(start))
    }

    pub fn parse(text: String) -> Result<Self, Cause> {
        let mut dump = Self::default();
        let mut lines = (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| !line.is_empty()).peekable();
        let header = loop {
            let Some((number, line)) = lines.next() else {
                return Err(match dump.symbols {
                    Some(_) => problem(text.lines().count(), "the file is cut short: it has symbols but no dump"),
                    None => heft_trace::Error::Empty.into(),
                });
            };
            match line.split_whitespace().take(2).collect::<Vec<_>>()[..] {
                ["%warn", ..] => dump.caveats.push(caveats::quoted(line["%warn".len()..].trim_start())),
                ["---", "symbol"] => dump.symbols = Some(parse_symbols(&mut lines)),
                ["---", "heap" | "growth"] => {}
                ["---", "profile"] => return Err(Cause::Unsupported("a symbolised CPU profile")),
                ["---", "heapz"] => return Err(Cause::Unsupported("a Java heap profile")),
                ["---", "contention" | "contentionz" | "contention:"] => {
                    return Err(Cause::Unsupported("a contention profile"));
                }
                _ if line.starts_with("heap_v2/") || line.starts_with("heap profile:") => break (number, line),
                _ if line.contains(['\0', '\u{fffd}']) => return Err(Cause::Unknown(String::new())),
                _ => return Err(Cause::Unknown(format!(": line {number} is {}", excerpt(line)))),
            }
        };
        dump.start = header.1.as_ptr().addr() - text.as_ptr().addr();
        let starts_maps = |line: &str| line == "MAPPED_LIBRARIES:" || line.starts_with("--- Memory map:");
        let body: Vec<Line<'_>> = std::iter::from_fn(|| lines.next_if(|(_, line)| !starts_maps(line))).collect();
        let has_maps = lines.next().is_some();
        records::parse(&mut dump, header, &body, has_maps)?;
        dump.mappings = maps::parse(lines, &mut dump.caveats);
        if dump.mappings.is_empty() && dump.symbols.is_none() {
            dump.caveats.push(caveats::no_maps(body.last().unwrap_or(&header).0));
        }
        Ok(Self { text, ..dump }.with_warnings())
    }

    fn with_warnings(self) -> Self {
        Self { warnings: self.caveats.iter().map(|caveat| caveat.text.clone()).collect(), ..self }
    }

    /// A dump with symbols needs no maps.
    pub(crate) fn with_symbols(mut self, symbols: Symbols) -> Self {
        self.caveats.retain(|caveat| caveat.id != caveats::NO_MAPS);
        Self { symbols: Some(symbols), ..self }.with_warnings()
    }

    /// The dump itself, without any symbols before it.
    pub fn text(&self) -> &str {
        &self.text[self.start..]
    }

    /// As its symbols name it, or else its first mapping.
    pub fn program(&self) -> Option<&str> {
        let first_mapped = || self.mappings.first().map(|mapping| &*mapping.path);
        self.symbols.as_ref().map(|symbols| &*symbols.program).or_else(first_mapped)
    }

    /// jemalloc writes them only with `prof_accum`.
    pub fn has_lifetime_counts(&self) -> bool {
        !self.is_jemallocs || self.records.iter().any(|record| record.samples[1] > 0)
    }
}

fn parse_symbols<'a>(lines: &mut impl Iterator<Item = Line<'a>>) -> Symbols {
    let mut symbols = Symbols::default();
    for (_, line) in lines.take_while(|(_, line)| *line != "---") {
        match line.strip_prefix("binary=") {
            Some(program) => symbols.program = program.into(),
            None => symbols.names.extend(parse_symbol(line)),
        }
    }
    symbols
}

/// `0xADDRESS outer--inlined`
pub(crate) fn parse_symbol(line: &str) -> Option<(u64, Vec<String>)> {
    let (address, names) = line.split_once(char::is_whitespace)?;
    let (mut split, mut rest) = (Vec::new(), names.trim());
    // The separator is also the name of an operator.
    let is_operator = |before: &str| before.strip_suffix("operator").is_some_and(|it| !it.ends_with(is_in_word));
    while let Some((at, _)) = rest.match_indices("--").find(|&(at, _)| !is_operator(&rest[..at])) {
        split.push(rest[..at].into());
        rest = &rest[at + 2..];
    }
    split.push(rest.into());
    Some((hex(address)?, split))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn live(text: &str) -> Vec<Pair> {
        Dump::parse(text.into()).unwrap().records.iter().map(|record| record.live.map(f64::round)).collect()
    }

    #[test]
    fn each_type_is_scaled_in_its_own_way() {
        let with = |kind: &str| {
            live(&format!("heap profile: 2: 200 [2: 200] @ {kind}\n2: 200 [2: 200] @ 0x10\n0: 0 [1: 8] @ 0x20"))[0]
        };
        assert_eq!(["heapprofile", "growthz"].map(with), [[2.0, 200.0]; 2]);
        assert_eq!(["heap_v2/1000", "heapz_v2/1000"].map(with), [[21.0, 2102.0]; 2]);
        assert_eq!(["heap/1000", "heap/100", "heap"].map(with), [[10.0, 1000.0], [2.0, 200.0], [2621.0, 262_144.0]]);
        assert_eq!(
            live("heap_v2/1000\n t*: 2: 200 [0: 0]\n@ 0x10\n t*: 2: 200 [0: 0]\n t3: 1: 0 [0: 0]"),
            [[21.0, 2102.0], [1.0, 0.0]]
        );
    }

    #[test]
    fn the_fragmentation_records_of_newer_jemallocs_change_no_figure() {
        let text = "heap_v2/1\n t*: 3: 240 [0: 0]\n@ 0x10\n t*: 2: 200 [0: 0]\n t0: 2: 200 [0: 0]\n  f: 5100 100 112 6 0 0\n  \
            f: 900 100 112 6 0 0\n@ 0x20\n t*: 1: 40 [0: 0]\n  f: 70 40 48 3 0 0\nfrag_util: 0 6 112 28672 256 1 1 2 0\n\n\
            MAPPED_LIBRARIES:\n10-30: /bin/x";
        assert_eq!(live(text), [[2.0, 200.0], [2.0, 200.0], [1.0, 40.0]]);
    }

    #[test]
    fn symbols_take_away_only_the_caveat_about_maps() {
        let dump = Dump::parse("%warn MAPPED_LIBRARIES is late\nheap_v2/1".into()).unwrap();
        assert_eq!(dump.warnings.len(), 2);
        assert_eq!(dump.with_symbols(Symbols::default()).warnings, ["MAPPED_LIBRARIES is late"]);
    }

    #[test]
    fn variables_in_paths_are_expanded_once() {
        let maps = "a=/$b$b\nb=/lib\n10-20: $b/x\n20-30: $a/$bb";
        let dump = Dump::parse(format!("heap_v2/1\nMAPPED_LIBRARIES:\n{maps}")).unwrap();
        assert_eq!(Vec::from_iter(dump.mappings.iter().map(|mapping| &mapping.path)), ["/lib/x", "/$b$b/$bb"]);
    }

    #[test]
    fn only_the_operator_keeps_its_dashes() {
        let (_, names) = parse_symbol("0x10 parse_operator--Cursor::operator----step").unwrap();
        assert_eq!(names, ["parse_operator", "Cursor::operator--", "step"]);
    }

    #[test]
    fn a_fault_is_given_with_its_line() {
        for (text, message) in [
            ("heap_v2/1\n\n@ 0x10\n  t*: 1: 8 [0", "line 4: the dump is cut short"),
            ("heap_v2/1\n@ 0x10\n t*: 1: 8 [0: 0]\n@ 0x10 0x2", "line 4: the dump is cut short"),
            (
                "heap_v2/1\n@ 0x10 what\n t*: 1: 8 [0: 0]\nMAPPED_LIBRARIES:",
                "line 2: expected an address, and found \"what\"",
            ),
            ("heap_v2/none", "line 1: the sampling period"),
            ("heap profile: 9: 90 [9: 90] @ heapprofile\n1: 10 [1: 10] @ 0x10", "line 2: the dump is cut short"),
            ("\n\nhello", "line 3 is \"hello\""),
        ] {
            let error = Dump::parse(text.into()).unwrap_err().to_string();
            assert!(error.contains(message), "{error}");
        }
    }
}
