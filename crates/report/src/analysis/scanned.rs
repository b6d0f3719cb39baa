//! The words that `heft explain leaks` and `heft explain holders` share.

use std::time::Duration;

use heft_analysis::Scans;
use heft_model::{Amount, Occasion, ScanFacts};

use super::layout::short_name;
use crate::units;

/// The columns before a name.
pub(super) const INDENT: usize = 13;
/// More types than this in one sentence say nothing.
const TYPES_SHOWN: usize = 3;

/// A size, with a `+` in a change.
pub(super) fn size(bytes: i64, scans: &Scans) -> String {
    format!("{}{}", if scans.base.is_some() && bytes > 0 { "+" } else { "" }, units::bytes(bytes))
}

pub(super) fn blocks(amount: Amount) -> String {
    units::counted(amount.blocks(), "block", "blocks")
}

/// ` of A, B`, or nothing.
pub(super) fn of_types(types: &[String]) -> String {
    let shown = Vec::from_iter(types.iter().take(TYPES_SHOWN).map(|name| short_name(name))).join(", ");
    match types.len() {
        0 => shown,
        1..=TYPES_SHOWN => format!(" of {shown}"),
        _ => format!(" of {shown} and other types"),
    }
}

fn latest(scans: &[(u32, ScanFacts)]) -> Option<Duration> {
    scans.iter().map(|(_, scan)| scan.time).max()
}

/// Such as `at exit`, or `from 1.00 s to 2.00 s in 4 processes`.
pub(super) fn when(scans: &Scans) -> String {
    let is_running = scans.measured.iter().any(|(_, scan)| scan.occasion == Occasion::Running);
    let end = latest(&scans.measured).filter(|_| is_running).map_or("exit".into(), units::time);
    let time = match &scans.base {
        Some(base) => format!("from {} to {end}", latest(base).map_or("the start".into(), units::time)),
        None => format!("at {end}"),
    };
    match scans.measured.len() {
        1 => time,
        count => format!("{time}, in {} processes", units::count(count as i64)),
    }
}
