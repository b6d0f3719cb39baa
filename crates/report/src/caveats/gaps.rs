//! What a recording cannot answer, and how to make one that can.

use heft_query::Gap;

use crate::units::{self, rough_time};

/// The problem and the remedy.
pub(crate) fn gap_words(gap: &Gap) -> (String, String) {
    let record_exactly = || "Record without --sample to see them.".into();
    match gap {
        Gap::NoHeap(reason) => (
            format!("The recording holds no heap: {reason}."),
            "Record a dynamically linked program with `heft record -- COMMAND`.".into(),
        ),
        Gap::NoFaults(reason) => (
            format!("Pages that fault again and again cannot be seen, as the recording holds no faults: {reason}."),
            "Record without --only heap, where faults can be traced.".into(),
        ),
        Gap::TooShort { length } => (
            format!("{} is too short to show a trend.", units::time(*length)),
            "Record some seconds of steady work. For what a short run leaves behind, use `heft report --metric live`."
                .into(),
        ),
        Gap::TooFewDumps { count, needed } => (
            format!("{} cannot show a trend.", units::counted(*count as i64, "dump", "dumps")),
            format!("Give {needed} or more from one numbered series, or use `heft record -- COMMAND`."),
        ),
        Gap::OnlyDumps => (
            "Other profilers' files do not say how long blocks live, nor who owns a page.".into(),
            "`heft record -- COMMAND` keeps them.".into(),
        ),
        Gap::SlowGrowthUnseen { bytes_per_second } => (
            format!(
                "Figures are estimates, and a site must gain about {}/s to show, or more if it holds much.",
                units::bytes(*bytes_per_second)
            ),
            "Record for longer, sample more often, or record without --sample.".into(),
        ),
        Gap::NoSnapshots { has_others: false } => (
            "The recording has no snapshots of the page tables.".into(),
            "`heft record -- COMMAND` takes them, unless --only is given.".into(),
        ),
        Gap::NoSnapshots { has_others: true } => {
            ("No selected process that was alive then has a snapshot.".into(), "Choose another --pid or --at.".into())
        }
        Gap::NoPageTables => (
            "Another profiler's file says what was asked for, and not what is in RAM.".into(),
            "Record with `heft record -- COMMAND`.".into(),
        ),
        Gap::PinsUnseen => (
            "The split between live and kept memory is an estimate, and samples cannot show which blocks pin it."
                .into(),
            record_exactly(),
        ),
        Gap::LastMomentsUnseen => (
            "What it touched between its last snapshot and its death is missing, as the recording holds no faults."
                .into(),
            "Record where faults can be traced.".into(),
        ),
        Gap::ChainsUnseen => (
            "Figures are estimates, and buffers that grow step by step cannot be followed through samples.".into(),
            record_exactly(),
        ),
        Gap::BriefProcesses { count } => (
            format!("Not judged, for living too briefly: {}.", units::counted(*count as i64, "process", "processes")),
            "Choose one with --pid.".into(),
        ),
        Gap::WentIdle { at } => (
            format!("The program hardly allocates after {}, so growth may only have paused.", rough_time(*at)),
            format!("To judge the busy stretch, add --to {}ms.", at.as_millis()),
        ),
    }
}
