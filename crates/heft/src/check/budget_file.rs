//! Limits and suppressions in TOML.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use heft_analysis::{Budget, Limit};
use serde::Deserialize;
use toml::{Spanned, Value};

use super::{limit, suppressions, text_file};

type Limits = BTreeMap<String, Spanned<Value>>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct BudgetFile {
    suppress: Vec<Spanned<String>>,
    max: Limits,
    /// By the pattern for a function.
    function: BTreeMap<String, Limits>,
}

/// Adds a file's limits, in its order, and its suppressions.
pub fn read(path: &Path, budget: &mut Budget) -> Result<()> {
    let added = text_file::read(path).and_then(|text| add(&text, budget));
    added.with_context(|| format!("cannot read {}", path.display()))
}

fn add(text: &str, budget: &mut Budget) -> Result<()> {
    let line = |offset: usize| format!("line {}", 1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count());
    let file: BudgetFile = toml::from_str(text).map_err(|error: toml::de::Error| {
        let offset = error.span().map_or(0, |span| span.start);
        anyhow!("{}: {}", line(offset), advice_on_quotes(text, offset).as_deref().unwrap_or(error.message()))
    })?;
    let tables = file.function.iter().map(|(function, limits)| (Some(&**function), limits)).chain([(None, &file.max)]);
    let mut entries: Vec<_> =
        tables.flat_map(|(function, limits)| limits.iter().map(move |(name, value)| (value, name, function))).collect();
    entries.sort_by_key(|(value, ..)| value.span().start);
    for (value, name, function) in entries {
        let limits = parse_limits(name, function, value.get_ref(), &text[value.span()]);
        budget.limits.extend(limits.with_context(|| line(value.span().start))?);
    }
    for pattern in &file.suppress {
        let suppression = suppressions::of_function(pattern.get_ref()).map_err(anyhow::Error::msg);
        budget.suppressions.push(suppression.with_context(|| line(pattern.span().start))?);
    }
    Ok(())
}

/// TOML's own message is of no help if the line at `offset` has a limit such as `200M` or `1,000` without quotes.
fn advice_on_quotes(text: &str, offset: usize) -> Option<String> {
    let start = text.get(..offset)?.rfind('\n').map_or(0, |newline| newline + 1);
    let (name, bound) = text[start..].split(['\n', '#']).next()?.split_once('=')?;
    let (name, bound) = (name.trim(), bound.trim());
    let is_bare = bound.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c));
    (is_bare && offset > start + text[start..].find('=')?)
        .then(|| format!("put the limit in quotes: {name} = \"{bound}\""))
}

/// One limit, or a list of them.
fn parse_limits(name: &str, function: Option<&str>, value: &Value, written: &str) -> Result<Vec<Limit>> {
    let parse = |bound: &Value| match bound {
        Value::String(text) => limit::parse(name, function, text),
        // TOML drops the sign of a number, which would turn a relative limit into an absolute one.
        Value::Integer(_) | Value::Float(_) if has_signed_number(written) => {
            bail!("put a limit that has a sign in quotes, such as \"+100\"")
        }
        Value::Integer(number) => limit::parse(name, function, &number.to_string()),
        // As it is written, since `1.000` may be meant as a thousand.
        Value::Float(_) if !value.is_array() => limit::parse(name, function, written),
        Value::Float(number) => limit::parse(name, function, &number.to_string()),
        _ => bail!("`{name}` must be a number, a string such as \"200M\" or \"+5%\", or a list of those"),
    };
    match value {
        Value::Array(bounds) if !bounds.is_empty() => bounds.iter().map(parse).collect(),
        bound => Ok(vec![parse(bound)?]),
    }
}

fn has_signed_number(written: &str) -> bool {
    written.split(['[', ',', '\n']).any(|item| item.trim_start().starts_with(['+', '-']))
}

#[cfg(test)]
mod tests {
    use heft_analysis::Bound;

    use super::*;

    fn parse(text: &str) -> Result<Budget, String> {
        let mut budget = Budget::default();
        add(text, &mut budget).map(|()| budget).map_err(|error| format!("{error:#}"))
    }

    #[test]
    fn limits_keep_the_order_of_the_file() {
        let budget =
            parse("suppress = ['a']\n[max]\npeak = ['+5%', 7]\nlive = 1e3\n[function.'A::b']\nfaults = 0").unwrap();
        let bounds: Vec<_> = budget.limits.iter().map(|limit| limit.bound).collect();
        assert_eq!(
            bounds,
            [Bound::PercentIncrease(5.0), Bound::Absolute(7), Bound::Absolute(1000), Bound::Absolute(0)]
        );
        assert_eq!(budget.limits[3].function.as_ref().unwrap().as_str(), "A::b");
        assert_eq!(budget.suppressions.len(), 1);
    }

    #[test]
    fn a_mistake_is_reported_with_its_line() {
        for (text, cause) in [
            ("\n[maks]", "line 2: unknown field `maks`"),
            ("[max]\npeek = 1", "line 2: `peek` is not one of"),
            ("[max]\npeak = 200M # ours", "line 2: put the limit in quotes: peak = \"200M\""),
            ("[max]\nfaults = 1,000", "line 2: put the limit in quotes"),
            ("[max]\nfaults = 1\nfaults = 2", "line 3: duplicate key"),
            ("[max]\nfaults = 1.000", "line 2: `1.000` is not a count: the point is ambiguous"),
            ("[max]\n\nallocations = +100", "line 3: put a limit that has a sign in quotes"),
            ("[max]\npeak = true", "line 2: `peak` must be a number"),
            ("[max]\npeak = []", "line 2: `peak` must be a number"),
            ("[max]\npeak = nan", "line 2: `nan` is not a size"),
            ("suppress = [\n'(']", "line 2: `(` is not a regular expression"),
        ] {
            let error = parse(text).unwrap_err();
            assert!(error.starts_with(cause), "{text}: {error}");
        }
    }
}
