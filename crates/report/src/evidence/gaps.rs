//! What a recording cannot answer, and how to make one that can.

use std::io::{self, Write};

use heft_profile::query::evidence::Gap;
use serde_json::{Value, json};

use super::layout::{paragraph, rough_time};
use crate::{Style, names, units};

/// Its id, the problem and the remedy.
fn words(gap: &Gap) -> (&'static str, String, String) {
    let record_exactly = || "Record without --sample to see them.".into();
    match gap {
        Gap::NoHeap(reason) => (
            "no-heap",
            format!("The recording holds no heap: {reason}."),
            "Record a dynamically linked program with `heft record -- COMMAND`.".into(),
        ),
        Gap::NoFaults(reason) => (
            "no-faults",
            format!("Pages that fault again and again cannot be seen, as the recording holds no faults: {reason}."),
            "Record without --only heap, where faults can be traced.".into(),
        ),
        Gap::TooShort { length } => (
            "too-short",
            format!("{} is too short to show a trend.", units::time(*length)),
            "Record some seconds of steady work. For what a short run leaves behind, use `heft report --metric live`."
                .into(),
        ),
        Gap::TooFewDumps { count, needed } => (
            "too-few-dumps",
            format!("{} cannot show a trend.", units::counted(*count as i64, "dump", "dumps")),
            format!("Give {needed} or more from one numbered series, or use `heft record -- COMMAND`."),
        ),
        Gap::OnlyDumps => (
            "only-dumps",
            "Other profilers' files do not say how long blocks live, nor who owns a page.".into(),
            "`heft record -- COMMAND` keeps them.".into(),
        ),
        Gap::SlowGrowthUnseen { bytes_per_second } => (
            "slow-growth-unseen",
            format!(
                "Figures are estimates, and a site must gain about {}/s to show, or more if it holds much.",
                units::bytes(*bytes_per_second)
            ),
            "Record for longer, sample more often, or record without --sample.".into(),
        ),
        Gap::NoSnapshots { has_others: false } => (
            "no-snapshots",
            "The recording has no snapshots of the page tables.".into(),
            "`heft record -- COMMAND` takes them, unless --only is given.".into(),
        ),
        Gap::NoSnapshots { has_others: true } => (
            "no-snapshots-then",
            "No selected process that was alive then has a snapshot.".into(),
            "Choose another --pid or --at.".into(),
        ),
        Gap::NoPageTables => (
            "no-page-tables",
            "Another profiler's file says what was asked for, and not what is in RAM.".into(),
            "Record with `heft record -- COMMAND`.".into(),
        ),
        Gap::PinsUnseen => (
            "pins-unseen",
            "The split between live and kept memory is an estimate, and samples cannot show which blocks pin it."
                .into(),
            record_exactly(),
        ),
        Gap::LastMomentsUnseen => (
            "last-moments-unseen",
            "What it touched between its last snapshot and its death is missing, as the recording holds no faults."
                .into(),
            "Record where faults can be traced.".into(),
        ),
        Gap::ChainsUnseen => (
            "chains-unseen",
            "Figures are estimates, and buffers that grow step by step cannot be followed through samples.".into(),
            record_exactly(),
        ),
        Gap::BriefProcesses { count } => (
            "brief-processes",
            format!("Not judged, for living too briefly: {}.", units::counted(*count as i64, "process", "processes")),
            "Choose one with --pid.".into(),
        ),
        Gap::WentIdle { at } => (
            "went-idle",
            format!("The program hardly allocates after {}, so growth may only have paused.", rough_time(*at)),
            format!("To judge the busy stretch, add --to {}ms.", at.as_millis()),
        ),
    }
}

pub(super) fn write(gaps: &[Gap], style: Style, output: &mut impl Write) -> io::Result<()> {
    for (index, (_, problem, remedy)) in gaps.iter().map(words).enumerate() {
        output.write_all(if index == 0 { b"\n" } else { b"" })?;
        paragraph(&format!("{} {remedy}", names::printable(&problem)), 0, style, output)?;
    }
    Ok(())
}

pub(super) fn fields(gaps: &[Gap]) -> Value {
    gaps.iter()
        .map(words)
        .map(|(id, problem, remedy)| json!({ "id": id, "problem": problem, "remedy": remedy }))
        .collect()
}
