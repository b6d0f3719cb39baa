//! Limits as users write them.

use anyhow::{Context, Result, bail, ensure};
use heft_profile::query::Unit;
use heft_profile::query::evidence::{Bound, Limit, Quantity};
use heft_report::units;
use regex::Regex;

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
    let magnitude = text[usize::from(sign.is_some())..].trim_start().replace('_', "");
    if let Some(percent) = magnitude.strip_suffix('%') {
        let percent = parse_number(percent).with_context(|| format!("`{text}` is not a percentage such as +5%"))?;
        let Some(sign) = sign else { bail!("a percentage is a change from the base, and needs a sign: +{text}") };
        return Ok(Bound::PercentIncrease(percent * sign as f64));
    }
    let amount = match unit {
        Unit::Bytes => (parse_number(&magnitude).or_else(|| Some(units::parse_bytes(&magnitude).ok()? as f64)))
            .with_context(|| format!("`{text}` is not a size such as 4096, 200M or +1.5G")),
        _ => parse_count(&magnitude).with_context(|| format!("`{text}` is not a count such as 5000, 1e6 or +20k")),
    };
    let amount = amount?.round() as i64;
    Ok(sign.map_or(Bound::Absolute(amount), |sign| Bound::Increase(sign * amount)))
}

/// Without a sign, and no `inf` or `NaN`.
fn parse_number(text: &str) -> Option<f64> {
    text.trim().parse().ok().filter(|&number| number < 2_f64.powi(62) && !text.starts_with(['+', '-']))
}

/// Its prefixes are powers of 1000.
fn parse_count(text: &str) -> Option<f64> {
    let prefixes = [(['k', 'K'], 1e3), (['m', 'M'], 1e6), (['g', 'G'], 1e9)];
    let prefixed = prefixes.into_iter().find_map(|(prefix, factor)| Some((text.strip_suffix(prefix)?, factor)));
    let (number, factor) = prefixed.unwrap_or((text, 1.0));
    Some(parse_number(number)? * factor)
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
