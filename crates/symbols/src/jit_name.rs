//! The names that JIT compilers give their code, taken apart into a function, a file and a line.

use heft_model::file_name;
use percent_encoding::percent_decode_str;

use crate::Location;

/// What V8 writes before a function, in its releases old and new.
const V8_TAGS: [&str; 6] = ["JS", "Eval", "Script", "LazyCompile", "Function", "InterpretedFunction"];
/// Interpreted, baseline and two kinds of optimised code. An `o` marks code that replaces a running loop.
const V8_TIERS: [&str; 6] = ["~", "^", "+", "*", "o+", "o*"];

/// A name of no known form is the function's, whole.
pub fn location(name: &str) -> Location {
    of_v8(name).or_else(|| of_python(name)).unwrap_or_else(|| Location { function: name.into(), file: None, line: 0 })
}

pub fn is_of_v8(name: &str) -> bool {
    name.split_once(':').is_some_and(|(tag, _)| V8_TAGS.contains(&tag))
}

/// `JS:*grow /srv/app.js:12:3`. The tier is dropped, so that a function stays one as it is compiled again.
fn of_v8(name: &str) -> Option<Location> {
    let (_, rest) = name.split_once(':').filter(|_| is_of_v8(name))?;
    let after_tier = V8_TIERS.iter().find_map(|tier| rest.strip_prefix(tier));
    let rest = after_tier.map_or(rest, |rest| rest.strip_prefix('\'').unwrap_or(rest));
    let (rest, line) = without_position(rest)?;
    // Both a function, such as `get size`, and a path may have spaces.
    let starts = [" /", " file://", " node:"].into_iter().filter_map(|start| rest.find(start));
    let space = starts.min().or_else(|| rest.rfind(' '))?;
    let (function, script) = (&rest[..space], &rest[space + 1..]);
    let file = script.strip_prefix("file://").map_or(script.into(), |url| percent_decode_str(url).decode_utf8_lossy());
    // Tables go by name, and would add all nameless functions together.
    let function = if function.is_empty() { format!("anonymous@{}:{line}", file_name(&file)) } else { function.into() };
    Some(Location { function: function.into(), file: (!file.is_empty()).then(|| file.into()), line })
}

/// Takes `:LINE` or `:LINE:COLUMN` off the end, and gives the line.
fn without_position(text: &str) -> Option<(&str, u32)> {
    fn without_number(text: &str) -> Option<(&str, u32)> {
        let (rest, number) = text.rsplit_once(':')?;
        Some((rest, number.parse().ok()?))
    }
    let (rest, last) = without_number(text)?;
    without_number(rest).or(Some((rest, last)))
}

/// `py::Cache.fill:/srv/app.py`, from `python -X perf`.
fn of_python(name: &str) -> Option<Location> {
    let (function, file) = name.strip_prefix("py::")?.split_once(':')?;
    Some(Location { function: function.into(), file: Some(file.into()), line: 0 })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_gives_its_function_file_and_line() {
        for (name, function, file, line) in [
            ("JS:~grow /srv/app.js:12:3", "grow", Some("/srv/app.js"), 12),
            ("JS:*'grow /srv/app.js:12:3", "grow", Some("/srv/app.js"), 12),
            ("LazyCompile:*grow app.js:12", "grow", Some("app.js"), 12),
            ("JS:^get size /my srv/app.js:7:1", "get size", Some("/my srv/app.js"), 7),
            ("JS:+open file:///my%20srv/app.mjs:1:9", "open", Some("/my srv/app.mjs"), 1),
            ("JS:~alloc node:buffer:389:30", "alloc", Some("node:buffer"), 389),
            ("Eval:~ /srv/app.js:1:1", "anonymous@app.js:1", Some("/srv/app.js"), 1),
            ("JS:~made :3:1", "made", None, 3),
            ("py::Cache.fill:/srv/app.py", "Cache.fill", Some("/srv/app.py"), 0),
            ("JS:wasm-function[3]-3-liftoff", "JS:wasm-function[3]-3-liftoff", None, 0),
            ("RegExp:a :1", "RegExp:a :1", None, 0),
        ] {
            assert_eq!(location(name), Location { function: function.into(), file: file.map(Into::into), line });
        }
    }
}
