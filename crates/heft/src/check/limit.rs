//! Limits as users write them.

use anyhow::{Context, Result, anyhow, bail, ensure};
use heft_analysis::{Bound, Limit, Quantity};
use heft_model::Unit;
use heft_report::units;
use regex::Regex;

use super::text_file;

/// `NAME=LIMIT` or `NAME:FUNCTION=LIMIT`. A function may have both `:` and `=` in its name.
pub fn parse_option(text: &str) -> Result<Limit, String> {
    let (subject, bound) = text.rsplit_once('=').ok_or("expected NAME=LIMIT, such as peak=200M or peak=+5%")?;
    let (name, function) = subject.split_once(':').map_or((subject, None), |(name, function)| (name, Some(function)));
    parse(name, function, bound).map_err(|error| format!("{error:#}"))
}

pub fn parse(name: &str, function: Option<&str>, bound: &str) -> Result<Limit> {
    let quantity = parse_quantity(name.trim())?;
    ensure!(quantity != Quantity::Rss || function.is_none(), "rss is of a whole process, and not of a function");
    let function = function.map(parse_pattern).transpose()?;
    Ok(Limit { quantity, function, bound: parse_bound(bound.trim(), quantity.unit())? })
}

pub fn parse_pattern(text: &str) -> Result<Regex> {
    ensure!(!text.trim().is_empty(), "the pattern for a function is empty");
    text_file::check_decoded(text)?;
    Regex::new(text).with_context(|| format!("`{text}` is not a regular expression"))
}

fn parse_quantity(name: &str) -> Result<Quantity> {
    let usual_name = match name {
        "end" => "live",
        "peak-rss" | "peak_rss" => "rss",
        _ => name,
    };
    let quantity = Quantity::ALL.into_iter().find(|quantity| quantity.name() == usual_name);
    quantity.with_context(|| format!("`{name}` is not one of {}", Quantity::ALL.map(Quantity::name).join(", ")))
}

fn parse_bound(text: &str, unit: Unit) -> Result<Bound> {
    ensure!(!text.is_empty(), "the limit is empty");
    let sign = [('+', 1), ('-', -1)].into_iter().find_map(|(mark, sign)| text.starts_with(mark).then_some(sign));
    let magnitude = text[usize::from(sign.is_some())..].trim_start();
    let unreadable = |what: &str, cause| anyhow!("`{text}` is not a {what}: {cause}");
    if let Some(percent) = magnitude.strip_suffix('%') {
        let percent = units::parse_number(percent).map_err(|cause| unreadable("percentage", cause))?;
        let Some(sign) = sign else { bail!("a percentage is a change from the base, and needs a sign: +{text}") };
        return Ok(Bound::PercentIncrease(percent * sign as f64));
    }
    let amount = match unit {
        Unit::Bytes => units::parse_bytes(magnitude).map_err(|cause| unreadable("size", cause))?,
        _ => units::parse_count(magnitude).map_err(|cause| unreadable("count", cause))?,
    } as i64;
    Ok(sign.map_or(Bound::Absolute(amount), |sign| Bound::Increase(sign * amount)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn limits_are_read_in_their_usual_spellings() {
        for (text, bound) in [
            ("peak=200M", Bound::Absolute(200 << 20)),
            ("peak = 1e6", Bound::Absolute(1_000_000)),
            ("live=+1.5 KiB", Bound::Increase(1536)),
            ("rss=-10%", Bound::PercentIncrease(-10.0)),
            ("allocations=1_000", Bound::Absolute(1000)),
            ("allocations=1,000,000", Bound::Absolute(1_000_000)),
            ("peak=+512Mi", Bound::Increase(512 << 20)),
            ("faults=+2M", Bound::Increase(2_000_000)),
            ("allocations=+0", Bound::Increase(0)),
        ] {
            assert_eq!(parse_option(text).unwrap().bound, bound, "{text}");
        }
        assert_eq!(parse_option("peak:Row::operator==1K").unwrap().function.unwrap().as_str(), "Row::operator=");
    }

    #[test]
    fn a_bad_limit_names_its_fault() {
        for (text, cause) in [
            ("peak", "expected NAME=LIMIT"),
            ("pique=1", "not one of peak, live"),
            ("peak=5%", "needs a sign"),
            ("peak=+x%", "not a percentage"),
            ("peak=+1,5%", "comma is ambiguous"),
            ("peak=", "is empty"),
            ("peak=+-1", "not a size"),
            ("peak=NaN", "not a size"),
            ("peak=1e400", "not a size"),
            ("faults=1MiB", "not a count"),
            ("faults=é", "not a count"),
            ("peak:(=1", "not a regular expression"),
            ("peak:=1", "is empty"),
            ("rss:main=1G", "whole process"),
        ] {
            assert!(parse_option(text).unwrap_err().contains(cause), "{text}");
        }
    }
}
