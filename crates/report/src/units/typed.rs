//! Sizes, counts and times as people type them. `web/src/typed.ts` does the same for the browser.

use std::time::Duration;

use parse_size::{ByteSuffix, Config};

/// Every value is below this, so that the sum or difference of two fits an `i64`.
const LIMIT: u64 = 1 << 62;
/// What may stand between groups of three digits. The last three are the spaces that typesetters use there.
const GROUP_MARKS: [char; 6] = [',', '\'', ' ', '\u{a0}', '\u{2009}', '\u{202f}'];

/// Each unit's nanoseconds and names. humantime would do, but it refuses `.5s`, `1.5ns` and `0.001h`, reads `1 5s`
/// as 15 s, and takes `1M` for a month.
const TIME_UNITS: [(f64, &[&str]); 7] = [
    (1.0, &["ns", "nsec"]),
    (1e3, &["us", "\u{b5}s", "\u{3bc}s", "usec"]),
    (1e6, &["ms", "msec"]),
    (1e9, &["s", "sec", "secs", "second", "seconds"]),
    (60e9, &["m", "min", "mins", "minute", "minutes"]),
    (3600e9, &["h", "hr", "hrs", "hour", "hours"]),
    (86_400e9, &["d", "day", "days"]),
];

enum Mistake {
    /// As in `1,5`, which may be 1.5, 15 or a list.
    Comma,
    /// As in `1.500` of something that has no fractions, where the point may mark thousands.
    Point,
    Other,
}

impl Mistake {
    fn message(self, expected: &str) -> String {
        match self {
            Self::Comma => "the comma is ambiguous: write a fraction as 1.5, and thousands as 1,500 or 1500".into(),
            Self::Point => "the point is ambiguous: write thousands as 1,500 or 1500".into(),
            Self::Other => format!("expected {expected}"),
        }
    }
}

fn is_digits(text: &str, length: impl std::ops::RangeBounds<usize>) -> bool {
    length.contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether these are the groups of a number such as `1,000,000`.
fn are_thousands<'a>(mut groups: impl Iterator<Item = &'a str>) -> bool {
    groups.next().is_some_and(|first| is_digits(first, 1..=3) && !first.starts_with('0'))
        && groups.all(|group| is_digits(group, 3..=3))
}

/// The number that `text` starts with, and the rest.
fn split_number(text: &str) -> Result<(f64, &str), Mistake> {
    let end = text.find(|c: char| !c.is_ascii_digit() && !"._".contains(c) && !GROUP_MARKS.contains(&c));
    let (mantissa, rest) = text.split_at(end.unwrap_or(text.len()));
    let mantissa = mantissa.trim().replace('_', "");
    let (whole, fraction) = mantissa.split_at(mantissa.find('.').unwrap_or(mantissa.len()));
    if fraction.contains(GROUP_MARKS) || (whole.contains(GROUP_MARKS) && !are_thousands(whole.split(GROUP_MARKS))) {
        return Err(if mantissa.contains(',') { Mistake::Comma } else { Mistake::Other });
    }
    let exponent_end = rest.strip_prefix(['e', 'E']).map_or(0, |power| {
        let digits = power.strip_prefix(['+', '-']).unwrap_or(power);
        rest.len() - digits.trim_start_matches(|c: char| c.is_ascii_digit()).len()
    });
    let (exponent, rest) = rest.split_at(exponent_end);
    let number = format!("{}{fraction}{exponent}", whole.replace(GROUP_MARKS, "")).parse().ok();
    Ok((number.filter(|&number| number < LIMIT as f64).ok_or(Mistake::Other)?, rest.trim_start()))
}

/// A number and an optional prefix, rounded to a whole number.
fn whole_number(text: &str, prefixes: Config) -> Result<u64, Mistake> {
    let text = text.trim();
    if text.contains('.') && are_thousands(text.split('.')) {
        return Err(Mistake::Point);
    }
    let (number, unit) = split_number(text)?;
    if !unit.chars().all(|c| "KMGTIB".contains(c.to_ascii_uppercase())) || unit.starts_with(['i', 'I']) {
        return Err(Mistake::Other);
    }
    prefixes.parse_size(format!("{number}{unit}")).ok().filter(|&value| value < LIMIT).ok_or(Mistake::Other)
}

/// Reads `4096`, `512K`, `512Mi`, `1.5GiB`, `1,000,000` and the like. Every prefix is a power of 1024.
pub fn parse_bytes(text: &str) -> Result<u64, String> {
    whole_number(text, Config::new().with_binary()).map_err(|it| it.message("a size such as 4096, 512K or 1.5G"))
}

/// Reads `5000`, `1,000,000`, `1e6`, `20k` and the like. `k`, `M`, `G` and `T` are powers of 1000.
#[doc(hidden)]
pub fn parse_count(text: &str) -> Result<u64, String> {
    let prefixes = Config::new().with_decimal().with_byte_suffix(ByteSuffix::Deny);
    whole_number(text, prefixes).map_err(|it| it.message("a count such as 5000, 1e6 or 20k"))
}

/// Reads a number without a sign or a unit.
#[doc(hidden)]
pub fn parse_number(text: &str) -> Result<f64, String> {
    let alone = |(number, rest): (f64, &str)| if rest.is_empty() { Ok(number) } else { Err(Mistake::Other) };
    split_number(text).and_then(alone).map_err(|it| it.message("a number such as 5 or 2.5"))
}

/// Reads `200ms`, `1.5s`, `1m30s`, `2 hours` and the like. A bare number is seconds.
pub fn parse_time(text: &str) -> Result<Duration, String> {
    let nanoseconds = nanoseconds(text).map_err(|it| it.message("a time such as 200ms, 1.5s or 1m30s"))?;
    Ok(Duration::from_nanos(nanoseconds.round() as u64))
}

fn nanoseconds(mut text: &str) -> Result<f64, Mistake> {
    if let (seconds, "") = split_number(text)? {
        return Some(seconds * 1e9).filter(|&time| time < LIMIT as f64).ok_or(Mistake::Other);
    }
    let (mut sum, mut last_unit) = (0.0, f64::INFINITY);
    while !text.trim().is_empty() {
        let (number, rest) = split_number(text)?;
        let (name, rest) = rest.split_at(rest.find(|c: char| !c.is_alphabetic()).unwrap_or(rest.len()));
        // Each unit must be smaller than the one before, so a slip such as `1m30m` is refused.
        let unit = TIME_UNITS.iter().find(|(unit, names)| *unit < last_unit && names.contains(&name));
        last_unit = unit.ok_or(Mistake::Other)?.0;
        (sum, text) = (sum + number * last_unit, rest);
    }
    if sum < LIMIT as f64 { Ok(sum) } else { Err(Mistake::Other) }
}
