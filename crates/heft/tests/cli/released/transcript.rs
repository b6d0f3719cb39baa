//! Shell commands, each followed by what the released heft printed for it and by any status but 0.
//!
//! A command starts with `$ `, or with `~ ` if only the keys of its JSON are promised. JSON may gain keys, and `"*"`
//! stands for any value. To add a command, write its line and run the test with `RELEASED_HEFT` set to the release's
//! binary, which writes the answers anew.
//!
//! Where a wrong result has been corrected, `corrected/` has the command again with today's answer, and its README says
//! why. Run the test with `CORRECT` set to write those anew, and read what has changed.

use std::path::{Path, PathBuf};
use std::{env, fs};

use serde_json::Value;

use super::RELEASE;
use crate::support::{Folder, Running};

const ANY: &str = "*";

/// These keys hold sentences, which may be reworded. A list of them may grow.
const WORDING: &[&str] =
    &["warnings", "notes", "doubts", "problem", "remedy", "headline", "text", "label", "whyNoFaults", "whyNoHeap"];

pub struct Transcript {
    path: PathBuf,
    /// It has a copy of the recordings.
    pub folder: Folder,
    released_heft: Option<PathBuf>,
}

impl Transcript {
    pub fn open(name: &str) -> Self {
        let (path, folder) = (Path::new(RELEASE).join(name).with_extension("txt"), Folder::new());
        folder.run(&format!("cp {RELEASE}/*.heft {RELEASE}/service.c .")).succeeds();
        Self { path, folder, released_heft: env::var_os("RELEASED_HEFT").map(PathBuf::from) }
    }

    /// A shell assignment that chooses which heft runs.
    fn search_path(&self) -> String {
        let directory = self.released_heft.as_deref().and_then(Path::parent);
        directory.map_or("PATH=$PATH".into(), |directory| format!("PATH={}:$PATH", directory.display()))
    }

    pub fn start(&self, command: &str) -> Running {
        self.folder.start(&format!("env {} {command}", self.search_path()))
    }

    /// `helpers` is shell code that runs before each command.
    pub fn check(&self, helpers: &str) {
        let text = fs::read_to_string(&self.path).unwrap();
        let corrected_path = Path::new(RELEASE).join("corrected").join(self.path.file_name().unwrap());
        let corrected = fs::read_to_string(&corrected_path).unwrap_or_default();
        let corrections = steps(&corrected);
        let (mut rewritten, mut corrected_anew, mut failures) = (String::new(), String::new(), Vec::new());
        for (command, released) in steps(&text) {
            let (answer, errors) = self.answer(helpers, command);
            let found = Vec::from_iter(answer.lines());
            let expected =
                corrections.iter().find(|(corrected, _)| *corrected == command).map_or(&released, |it| &it.1);
            if let Err(difference) = compare_lines(expected, &found).and_then(|()| compare_keys(&released, &found)) {
                failures.push(format!("{command}\n{difference}\n{errors}"));
            }
            rewritten += &format!("{command}\n{answer}");
            if compare_lines(&released, &found).is_err() {
                corrected_anew += &format!("{command}\n{answer}");
            }
        }
        if self.released_heft.is_some() {
            fs::write(&self.path, rewritten).unwrap();
        } else if env::var_os("CORRECT").is_some() && !corrected_anew.is_empty() {
            fs::write(corrected_path, corrected_anew).unwrap();
        } else {
            assert!(failures.is_empty(), "in {}:\n\n{}", self.path.display(), failures.join("\n"));
        }
    }

    /// Returns the answer as a transcript has it, and stderr.
    fn answer(&self, helpers: &str, command: &str) -> (String, String) {
        let finished = self.folder.run(&format!("{}\n{helpers}\n{}", self.search_path(), &command[2..]));
        let mut answer = match serde_json::from_str::<Value>(&finished.stdout) {
            Ok(mut json) if json.is_object() || json.is_array() => {
                if command.starts_with('~') {
                    blank(&mut json, true)
                } else {
                    blank_wording(&mut json)
                }
                format!("{json}\n")
            }
            _ => finished.stdout.lines().map(|line| format!("{}\n", line.trim_end())).collect(),
        };
        if finished.status != 0 {
            answer += &format!("(status {})\n", finished.status);
        }
        (answer, finished.stderr)
    }
}

/// Each command, and the lines of its answer.
fn steps(text: &str) -> Vec<(&str, Vec<&str>)> {
    let is_command = |line: &str| line.starts_with("$ ") || line.starts_with("~ ");
    let lines = Vec::from_iter(text.lines());
    assert!(lines.first().is_none_or(|line| is_command(line)), "a transcript must start with a command");
    lines.chunk_by(|_, next| !is_command(next)).map(|step| (step[0], step[1..].to_vec())).collect()
}

/// A correction may change values, and never takes a key away.
fn compare_keys(released: &[&str], found: &[&str]) -> Result<(), String> {
    fn compare(old: &Value, new: &Value) -> Result<(), String> {
        match (old, new) {
            (Value::Object(old), Value::Object(new)) => {
                old.iter().try_for_each(|(key, old)| compare(old, new.get(key).ok_or(format!("{key} is gone"))?))
            }
            (Value::Array(old), Value::Array(new)) => old.iter().zip(new).try_for_each(|(old, new)| compare(old, new)),
            _ => Ok(()),
        }
    }
    let parse = |line: &&str| serde_json::from_str(line).unwrap_or(Value::Null);
    released.iter().map(parse).zip(found.iter().map(parse)).try_for_each(|(old, new)| compare(&old, &new))
}

/// Leaves only the keys. With `shortens_lists`, a list's first item stands for all.
fn blank(json: &mut Value, shortens_lists: bool) {
    let children: Vec<&mut Value> = match json {
        Value::Object(object) => object.values_mut().collect(),
        Value::Array(items) => {
            items.truncate(if shortens_lists { 1 } else { items.len() });
            items.iter_mut().collect()
        }
        Value::Null if !shortens_lists => return,
        _ => return *json = ANY.into(),
    };
    for child in children {
        blank(child, shortens_lists);
    }
}

fn blank_wording(json: &mut Value) {
    for item in json.as_array_mut().into_iter().flatten() {
        blank_wording(item);
    }
    for (key, value) in json.as_object_mut().into_iter().flatten() {
        if WORDING.contains(&key.as_str()) { blank(value, false) } else { blank_wording(value) }
    }
}

fn compare_lines(expected: &[&str], found: &[&str]) -> Result<(), String> {
    for place in 0..expected.len().max(found.len()) {
        let lines = [expected, found].map(|lines| lines.get(place).copied());
        match lines.map(|line| serde_json::from_str::<Value>(line?).ok()) {
            [Some(expected), Some(found)] => compare_json("", &expected, &found)?,
            _ if lines[0] == lines[1] => {}
            _ => return Err(format!("line {} was {:?}, and is {:?}", place + 1, lines[0], lines[1])),
        }
    }
    Ok(())
}

fn compare_json(path: &str, expected: &Value, found: &Value) -> Result<(), String> {
    let may_grow = WORDING.iter().any(|key| path.ends_with(&format!(".{key}")));
    match (expected, found) {
        (Value::Object(expected), Value::Object(found)) => expected.iter().try_for_each(|(key, value)| {
            compare_json(&format!("{path}.{key}"), value, found.get(key).ok_or(format!("{path}.{key} is gone"))?)
        }),
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() || may_grow && old.len() < new.len() => {
            let mut pairs = old.iter().zip(new).enumerate();
            pairs.try_for_each(|(place, (old, new))| compare_json(&format!("{path}[{place}]"), old, new))
        }
        _ if expected == found => Ok(()),
        _ => Err(format!("{path} was {expected}, and is {found}")),
    }
}

#[test]
fn json_may_only_gain_keys_and_warnings() {
    let old = r#"{"rows":[{"self":1}],"warnings":["*"]}"#;
    for (new, is_allowed) in [
        (r#"{"rows":[{"self":1,"more":2}],"warnings":["*","*"],"caveats":[]}"#, true),
        (r#"{"rows":[{"self":2}],"warnings":["*"]}"#, false),
        (r#"{"rows":[{"own":1}],"warnings":["*"]}"#, false),
        (r#"{"rows":[{"self":1},{"self":1}],"warnings":["*"]}"#, false),
        (r#"{"rows":[{"self":1}],"warnings":[]}"#, false),
        ("(status 2)", false),
    ] {
        assert_eq!(compare_lines(&[old], &[new]).is_ok(), is_allowed, "{new}");
    }
}
