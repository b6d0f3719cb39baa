//! Sizes, counts and times, written and read.

use std::time::Duration;

use heft_profile::query::Unit;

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

fn split_number(text: &str) -> Option<(f64, &str)> {
    let text = text.trim();
    let (number, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len()));
    Some((number.parse().ok()?, unit.trim_start()))
}

/// Reads `4096`, `512K`, `1.5GiB` and the like. Every prefix is a power of 1024.
pub fn parse_bytes(text: &str) -> Result<u64, String> {
    let parse = || {
        let (number, unit) = split_number(text)?;
        let unit = unit.to_ascii_uppercase();
        let prefix =
            unit.strip_suffix("IB").filter(|rest| !rest.is_empty()).or(unit.strip_suffix('B')).unwrap_or(&unit);
        let power = ["", "K", "M", "G", "T"].iter().position(|&known| known == prefix)?;
        Some(number * 1024_f64.powi(power as i32)).filter(|&bytes| bytes < 2_f64.powi(62))
    };
    parse().map(|bytes| bytes.round() as u64).ok_or("expected a size such as 4096, 512K or 1.5G".into())
}

/// Reads `200ms`, `1.5s`, `10m` and the like. A bare number is seconds.
pub fn parse_time(text: &str) -> Result<Duration, String> {
    let parse = || {
        let (number, unit) = split_number(text)?;
        let nanoseconds = match unit {
            "ns" => 1.0,
            "us" | "µs" => 1e3,
            "ms" => 1e6,
            "" | "s" => 1e9,
            "m" | "min" => 60e9,
            "h" => 3600e9,
            "d" => 86_400e9,
            _ => return None,
        };
        Some(number * nanoseconds).filter(|&time| time < 2_f64.powi(62))
    };
    parse()
        .map(|time| Duration::from_nanos(time.round() as u64))
        .ok_or("expected a time such as 200ms, 1.5s or 10m".into())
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

    #[test]
    fn sizes_and_times_are_read_in_their_usual_spellings() {
        assert_eq!(
            ["512", "512K", "512 kB", "0.5MiB"].map(|text| parse_bytes(text).unwrap()),
            [512, 1 << 19, 1 << 19, 1 << 19]
        );
        assert_eq!(["1.1", "1.1s", "1100 ms"].map(|text| parse_time(text).unwrap()), [Duration::from_millis(1100); 3]);
        for bad in ["", "K", "-1", "1e400", "3 parsecs", "1.2.3", "99999999999999999999999"] {
            assert!(parse_bytes(bad).is_err() && parse_time(bad).is_err(), "{bad}");
        }
    }
}
