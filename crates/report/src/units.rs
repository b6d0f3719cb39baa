//! Sizes, counts and times, written and read.

mod typed;

use std::time::Duration;

use heft_model::Unit;

pub use self::typed::{parse_bytes, parse_count, parse_number, parse_time};

const PREFIXES: [&str; 6] = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];

pub fn bytes(value: i64) -> String {
    let mut scaled = value as f64;
    let mut prefixes = PREFIXES.iter();
    let mut prefix = None;
    while scaled.abs() >= 1023.95 {
        (scaled, prefix) = (scaled / 1024.0, prefixes.next());
    }
    prefix.map_or_else(|| format!("{value} B"), |prefix| format!("{scaled:.1} {prefix}B"))
}

/// With commas between thousands.
pub fn count(value: i64) -> String {
    let digits = value.unsigned_abs().to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    format!("{}{}", if value < 0 { "-" } else { "" }, groups.join(","))
}

/// A count and its noun.
pub fn counted(value: i64, one: &str, many: &str) -> String {
    format!("{} {}", count(value), if value == 1 { one } else { many })
}

pub fn value(value: i64, unit: Unit) -> String {
    match unit {
        Unit::Bytes => bytes(value),
        Unit::Count => count(value),
        Unit::Nanoseconds => nanoseconds(value),
    }
}

/// A duration, to three figures.
pub fn nanoseconds(value: i64) -> String {
    let (scaled, unit) = match value.unsigned_abs() {
        0..1000 => return format!("{value} ns"),
        1000..999_500 => (value as f64 / 1e3, "µs"),
        999_500..999_500_000 => (value as f64 / 1e6, "ms"),
        _ => (value as f64 / 1e9, "s"),
    };
    let decimals = usize::from(scaled.abs() < 9.995) + usize::from(scaled.abs() < 99.95);
    format!("{scaled:.decimals$} {unit}")
}

pub fn time(time: Duration) -> String {
    match time.as_secs() {
        0 => format!("{} ms", time.as_millis()),
        1..120 => format!("{:.3} s", time.as_secs_f64()),
        seconds @ 120..3600 => format!("{} min {} s", seconds / 60, seconds % 60),
        seconds => format!("{} h {} min", seconds / 3600, seconds / 60 % 60),
    }
}

/// A round or a rough time, such as `100 ms` or `7.5 s`.
pub(crate) fn rough_time(time: Duration) -> String {
    match time.as_micros() {
        0 => "0 s".into(),
        microseconds @ 1..1000 => format!("{microseconds} µs"),
        1_000_000..120_000_000 => format!("{} s", (time.as_millis() as f64 / 100.0).round() / 10.0),
        _ => self::time(time),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_are_written_for_people() {
        assert_eq!(
            [0, 1023, 1024, 1_048_575, -3 << 29, i64::MIN].map(bytes),
            ["0 B", "1023 B", "1.0 KiB", "1.0 MiB", "-1.5 GiB", "-8.0 EiB"]
        );
        assert_eq!([0, 999, -1000, 5_000_004].map(count), ["0", "999", "-1,000", "5,000,004"]);
        assert_eq!(
            [999, 1480, 99_949, 999_500, -12_300_000_000].map(nanoseconds),
            ["999 ns", "1.48 µs", "99.9 µs", "1.00 ms", "-12.3 s"]
        );
        assert_eq!([7, 1500, 125_000].map(|ms| time(Duration::from_millis(ms))), ["7 ms", "1.500 s", "2 min 5 s"]);
    }
}
