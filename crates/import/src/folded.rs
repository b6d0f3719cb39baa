//! Folded stacks: `outer;inner value`.

use std::path::Path;

use heft_profile::query::Metric;
use heft_profile::{Amount, Flow, FrameId, LibraryId, NameId, Profile, Run, StackId, ThreadId, Total};
use rustc_hash::FxHashMap;

use crate::Cause;
use crate::tables::{Magnitude, Tables};
use crate::text::excerpt;

/// Each takes about 50 bytes of memory.
const MAX_STACKS: usize = 10_000_000;

fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| !line.is_empty() && !line.starts_with('#'))
}

fn split(line: &str) -> Option<(&str, i64)> {
    let (stack, value) = line.rsplit_once(char::is_whitespace)?;
    let value = value.split_once('.').filter(|(_, decimals)| *decimals == "0").map_or(value, |(whole, _)| whole);
    Some((stack.trim_end(), value.parse().ok()?))
}

/// Much text ends a line with a number, so one stack must have several frames, unless every line is one word and a number.
pub fn is_folded(text: &str) -> bool {
    let starts = || lines(text).take(100).map(|(_, line)| split(line).map(|(stack, _)| stack));
    let is_word = |stack: &str| !stack.contains([' ', '\t', ',']) && !stack.ends_with(':');
    starts().flatten().any(|stack| stack.contains(';'))
        || (starts().next().is_some() && starts().all(|stack| stack.is_some_and(is_word)))
}

pub fn read(text: &str, path: &Path) -> Result<Profile, Cause> {
    if lines(text).all(|(_, line)| split(line).is_some_and(|(stack, _)| split(stack).is_some())) {
        return Err(Cause::Unsupported("a pair of folded profiles, with two values on each line"));
    }
    let (mut tables, mut frames) = (Tables::of_one_thread(), FxHashMap::<NameId, FrameId>::default());
    let (mut totals, mut magnitude) = (Vec::new(), Magnitude::default());
    for (number, line) in lines(text) {
        let problem = |problem: String| Cause::Line { line: number, problem };
        let end = &line[line.ceil_char_boundary(line.len().saturating_sub(40))..];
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
    let mut warnings = vec!["folded stacks have no unit: values are read as live bytes, and blocks show as 0".into()];
    if !text.ends_with('\n') {
        warnings.push(format!("{} does not end with a newline, so it may be cut short", path.display()));
    }
    let run = Run {
        command: vec![path.to_string_lossy().into()],
        origin: Some(format!("The folded stacks {}", path.display())),
        lacks: [Metric::Allocated, Metric::Temporary, Metric::Mapped].map(|metric| (metric, reason)).into(),
        warnings,
        ..Run::default()
    };
    Ok(tables.finish_snapshot(run, totals))
}
