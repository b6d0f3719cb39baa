//! Folded stacks: `outer;inner value`.

use std::path::Path;

use heft_model::StoredMetric;
use heft_model::{Amount, Flow, FrameId, LibraryId, NameId, Profile, Run, StackId, ThreadId, Total};
use rustc_hash::FxHashMap;

use crate::tables::{Magnitude, Tables};
use crate::text::excerpt;
use crate::{Cause, caveats};

/// Each takes about 50 bytes of memory.
const MAX_STACKS: usize = 10_000_000;
/// A file is recognised by this many lines.
const FIRST_LINES: usize = 100;
/// How much of a bad line an error shows. The value is at its end.
const QUOTED_BYTES: usize = 40;

fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| !line.is_empty() && !line.starts_with('#'))
}

fn split(line: &str) -> Option<(&str, i64)> {
    let (stack, value) = line.rsplit_once(char::is_whitespace)?;
    let value = value.split_once('.').filter(|(_, decimals)| *decimals == "0").map_or(value, |(whole, _)| whole);
    Some((stack.trim_end(), value.parse().ok()?))
}

/// Much text ends a line with a number, so a stack must have several frames, or else at least half of the lines must be one
/// word and a number. Bad lines do not prevent it, so that [`read`] can say which they are.
pub fn is_folded(text: &str) -> bool {
    let first = Vec::from_iter(lines(text).take(FIRST_LINES).map(|(_, line)| split(line).map(|(stack, _)| stack)));
    let is_word = |stack: &&&str| !stack.contains([' ', '\t', ',']) && !stack.ends_with(':');
    let words = first.iter().flatten().filter(is_word).count();
    first.iter().flatten().any(|stack| stack.contains(';')) || (words > 0 && 2 * words >= first.len())
}

pub fn read(text: &str, path: &Path) -> Result<Profile, Cause> {
    if lines(text).all(|(_, line)| split(line).is_some_and(|(stack, _)| split(stack).is_some())) {
        return Err(Cause::Unsupported("a pair of folded profiles, with two values on each line"));
    }
    let (mut tables, mut frames) = (Tables::of_one_thread(), FxHashMap::<NameId, FrameId>::default());
    let (mut totals, mut magnitude) = (Vec::new(), Magnitude::default());
    for (number, line) in lines(text) {
        let problem = |problem: String| Cause::Line { line: number, problem };
        let end = &line[line.ceil_char_boundary(line.len().saturating_sub(QUOTED_BYTES))..];
        let expected = || problem(format!("expected a stack and a whole number, and the line ends {}", excerpt(end)));
        let (names, bytes) = split(line).ok_or_else(expected)?;
        if !magnitude.add(bytes.unsigned_abs()) {
            return Err(problem(Magnitude::PROBLEM.into()));
        }
        let mut stack = StackId::ROOT;
        for name in names.split(';').map(str::trim).filter(|name| !name.is_empty()) {
            let name = tables.name(name);
            let frame = *frames.entry(name).or_insert_with(|| tables.frame(LibraryId::NONE, 0, &[(name, None, 0)]));
            stack = tables.call(stack, frame);
            if tables.profile.stacks.len().max(totals.len()) > MAX_STACKS {
                return Err(problem("the file has more than 10 million lines or distinct calls".into()));
            }
        }
        let amount = Amount { bytes, ..Amount::default() };
        totals.push(Total { site: tables.site(ThreadId(0), stack), flow: Flow::Allocated, amount });
    }
    let reason = "folded stacks have one value, which is read as live bytes";
    tables.caveats.push(caveats::no_unit());
    tables.caveats.extend((!text.ends_with('\n')).then(|| caveats::no_last_newline(path)));
    let run = Run {
        command: vec![path.to_string_lossy().into()],
        origin: Some(format!("The folded stacks {}", path.display())),
        lacks: [StoredMetric::Allocated, StoredMetric::Temporary, StoredMetric::Mapped]
            .map(|metric| (metric, reason))
            .into(),
        ..Run::default()
    };
    Ok(tables.finish_snapshot(run, totals))
}
