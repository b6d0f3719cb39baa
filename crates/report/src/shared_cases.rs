//! The browser has its own code for units and shortened names. `web/tests/logic.test.ts` runs this same table on it.

use std::fmt::Debug;

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{names, units};

fn cases<Case: DeserializeOwned>(name: &str) -> Vec<Case> {
    let table: Value = serde_json::from_str(include_str!("shared_cases.json")).unwrap();
    serde_json::from_value(table[name].clone()).unwrap()
}

/// A case gives the value, or a word of the error.
fn check_parser<T: Into<Value> + Debug>(name: &str, parse: impl Fn(&str) -> Result<T, String>) {
    for (text, expected) in cases::<(String, Value)>(name) {
        match parse(&text) {
            Ok(value) => assert_eq!(value.into(), expected, "{name}({text:?})"),
            Err(error) => assert!(expected.as_str().is_some_and(|it| error.contains(it)), "{name}({text:?}): {error}"),
        }
    }
}

#[test]
fn figures_are_written_as_in_the_browser() {
    let writers =
        [("bytes", units::bytes as fn(i64) -> String), ("count", units::count), ("duration", units::nanoseconds)];
    for (name, write) in writers {
        for (value, expected) in cases::<(i64, String)>(name) {
            assert_eq!(write(value), expected, "{name}({value})");
        }
    }
}

#[test]
fn names_are_shortened_as_in_the_browser() {
    for (name, room, expected) in cases::<(String, usize, String)>("shortName") {
        assert_eq!(names::shorten(&name, room), expected);
    }
}

#[test]
fn typed_values_are_read_as_in_the_browser() {
    check_parser("parseTime", |text| units::parse_time(text).map(|time| time.as_nanos() as u64));
    check_parser("parseCount", units::parse_count);
    check_parser("parseBytes", units::parse_bytes);
}
