//! `--list`: the source of matching functions, with each line's figures.

use std::collections::BTreeMap;
use std::io::Write;

use anyhow::Result;
use fancy_regex::Regex;
use heft_report::names::printable;

use crate::frames::Frame;
use crate::say;
use crate::view::{View, is_match};

const CONTEXT_LINES: u32 = 5;

struct Routine<'a> {
    /// One of its frames.
    frame: &'a Frame,
    /// Flat and cumulative, in all and by line.
    total: [f64; 2],
    lines: BTreeMap<u32, [f64; 2]>,
}

pub fn write(view: &View<'_>, pattern: &Regex, output: &mut impl Write) -> Result<()> {
    let frames = &view.loaded.frames;
    let matches: Vec<bool> =
        frames.iter().map(|frame| frame.is_named && is_match(pattern, &frame.scopes[0].full)).collect();
    let mut routines = BTreeMap::<_, Routine<'_>>::new();
    for (stack, value) in view.stacks.iter().filter(|stack| stack.1 != 0.0) {
        let (mut seen_routines, mut seen_lines) = (Vec::new(), Vec::new());
        for (depth, frame) in stack.iter().enumerate().filter(|(_, frame)| matches[**frame as usize]) {
            let frame = &frames[*frame as usize];
            let (file, line) = frame.scopes[0].source.as_ref().map_or(("", 0), |(file, line)| (file, *line));
            let key = (&frame.scopes[0].full, file);
            let routine =
                routines.entry(key).or_insert_with(|| Routine { frame, total: [0.0; 2], lines: BTreeMap::new() });
            let add = |sums: &mut [f64; 2]| *sums = [sums[0] + if depth == 0 { *value } else { 0.0 }, sums[1] + value];
            // Recursion counts once.
            if !seen_routines.contains(&key) {
                add(&mut routine.total);
                seen_routines.push(key);
            }
            if !seen_lines.contains(&(key, line)) {
                add(routine.lines.entry(line).or_default());
                seen_lines.push((key, line));
            }
        }
    }
    if routines.is_empty() {
        say(&format!("No function in the profile matches {}", pattern.as_str()));
    }
    routines.iter().try_for_each(|(&(_, file), routine)| write_routine(view, routine, file, output))
}

/// A function's first and last lines, from its code if that is at hand.
fn extent(view: &View<'_>, routine: &Routine<'_>, file: &str) -> (u32, u32) {
    let from_code = routine.frame.routine.as_ref().and_then(|(library, range)| {
        Some(view.loaded.resolver.libraries[*library].symbols()?.own_lines(range.clone(), file))
    });
    let lines = || from_code.iter().flatten().chain(routine.lines.keys()).copied().filter(|&line| line > 0);
    (lines().min().unwrap_or(1), lines().max().unwrap_or(1))
}

fn write_routine(view: &View<'_>, routine: &Routine<'_>, file: &str, output: &mut impl Write) -> Result<()> {
    let (name, options) = (printable(&routine.frame.scopes[0].short), view.options);
    if file.is_empty() {
        say(&format!("{name} has no line numbers; build it with -g"));
        return Ok(());
    }
    let [flat, cum] = routine.total.map(|value| options.figure(value));
    writeln!(output, "ROUTINE ====================== {name} in {}", printable(&file.replace("/./", "/")))?;
    writeln!(output, "{flat:>6} {cum:>6} Total {} (flat / cumulative)", options.unit())?;
    let (first, last) = extent(view, routine, file);
    let source = std::path::Path::new(file).is_file().then(|| std::fs::read(file).ok()).flatten();
    let source = source.map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    let lines: Vec<(u32, &str)> = match &source {
        Some(source) => (1..).zip(source.trim_start_matches('\u{feff}').lines()).collect(),
        None => {
            say(&format!("cannot read {file}, so only its figures are shown"));
            routine.lines.keys().map(|&line| (line, "")).collect()
        }
    };
    for (number, text) in lines.into_iter().filter(|(number, _)| {
        (first.saturating_sub(CONTEXT_LINES)..=last.saturating_add(CONTEXT_LINES)).contains(number)
    }) {
        let figures = routine.lines.get(&number).copied().unwrap_or_default();
        let [flat, cum] = figures.map(|value| if value == 0.0 { ".".into() } else { options.figure(value) });
        let [before, after] = [first, last].map(|edge| if number == edge { "---\n" } else { "" });
        let text = text.split('\t').map(printable).collect::<Vec<_>>().join("\t");
        write!(output, "{before}{flat:>6} {cum:>6} {number:4}: {text}\n{after}")?;
    }
    Ok(())
}
