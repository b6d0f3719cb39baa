//! A listing's figures beside the text of their lines.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use heft_query::Listing;
use serde::Serialize;

const CONTEXT_LINES: u32 = 4;
const MAX_FILE_BYTES: u64 = 32 << 20;
const MAX_LINE_CHARACTERS: usize = 400;
const TAB_STOP: usize = 4;

#[derive(Serialize)]
pub struct Excerpt<'a> {
    pub function: &'a str,
    /// As it was recorded.
    pub file: Option<&'a str>,
    /// The file that was read.
    pub path: Option<String>,
    #[serde(rename = "self")]
    pub own: i64,
    pub total: i64,
    /// Why there is no text, or why it may not be the text that was compiled.
    pub problem: Option<String>,
    pub lines: Vec<Line>,
}

#[derive(Serialize)]
pub struct Line {
    #[serde(rename = "line")]
    pub number: u32,
    #[serde(rename = "self")]
    pub own: i64,
    pub total: i64,
    pub text: Option<String>,
}

/// A recording may name anything, so only a regular file of text is read.
fn read(path: &Path) -> io::Result<(String, SystemTime)> {
    let facts = path.metadata()?;
    // Files under `/proc` report a length of 0, and reading some of them blocks forever.
    if !facts.is_file() || !(1..=MAX_FILE_BYTES).contains(&facts.len()) {
        return Err(io::Error::other("it is empty, larger than 32 MiB, or not a regular file"));
    }
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_FILE_BYTES).read_to_end(&mut bytes)?;
    if bytes.contains(&0) {
        return Err(io::Error::other("it is not text"));
    }
    Ok((String::from_utf8_lossy(&bytes).into_owned(), facts.modified()?))
}

fn tidy(line: &str) -> String {
    let mut text = String::new();
    for (index, part) in line.trim_start_matches('\u{feff}').trim_end().split('\t').enumerate() {
        let padding = if index == 0 { 0 } else { TAB_STOP - text.chars().count() % TAB_STOP };
        text.extend(std::iter::repeat_n(' ', padding).chain(part.chars()));
        if let Some((end, _)) = text.char_indices().nth(MAX_LINE_CHARACTERS) {
            return format!("{}…", &text[..end]);
        }
    }
    text
}

impl<'a> Excerpt<'a> {
    /// `places` says where a file may be now. `recorded` counts from the Unix epoch, and is zero if unknown.
    pub fn of(listing: &'a Listing, places: impl Fn(&Path) -> Vec<PathBuf>, recorded: Duration) -> Self {
        let &Listing { own, total, ref lines, .. } = listing;
        let file = listing.file.as_deref();
        let found = file.and_then(|file| places(Path::new(file)).into_iter().find(|path| path.exists()));
        let source = match &found {
            Some(path) => read(path).map_err(|cause| format!("the source cannot be read: {cause}")),
            None if file.is_some() => Err("the source file is missing; --source-dir says where it is".into()),
            None => Err("it has no line numbers; build it with -g, or add its debug symbols".to_string()),
        };
        let texts: Vec<&str> = source.iter().flat_map(|(text, _)| text.lines()).collect();
        let problem = match &source {
            Err(problem) => Some(problem.clone()),
            Ok(_) if lines.keys().any(|&number| number as usize > texts.len()) => {
                Some("the source file is shorter than the one that was compiled, so its lines do not match".into())
            }
            Ok((_, modified)) => {
                let is_newer = modified.duration_since(UNIX_EPOCH).is_ok_and(|time| time > recorded);
                (is_newer && !recorded.is_zero())
                    .then(|| "the source file is newer than the recording, so its lines may have moved".into())
            }
        };
        let around = |&number: &u32| number.saturating_sub(CONTEXT_LINES)..=number.saturating_add(CONTEXT_LINES);
        let text_of = |number: u32| texts.get((number as usize).checked_sub(1)?);
        let context = lines.keys().filter(|&&number| number > 0).flat_map(around);
        let numbers =
            BTreeSet::from_iter(context.filter(|&number| text_of(number).is_some()).chain(lines.keys().copied()));
        let lines = numbers.into_iter().map(|number| {
            let [own, total] = lines.get(&number).copied().unwrap_or_default();
            Line { number, own, total, text: text_of(number).map(|text| tidy(text)) }
        });
        let path = found.filter(|_| source.is_ok()).map(|path| path.to_string_lossy().into_owned());
        Self { function: &listing.function, file, path, own, total, problem, lines: lines.collect() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tabs_are_expanded_and_long_lines_cut() {
        assert_eq!(tidy("\tif\t(x) \r"), "    if  (x)");
        assert_eq!(tidy(&"é".repeat(1000)), format!("{}…", "é".repeat(MAX_LINE_CHARACTERS)));
    }
}
