//! What the targets share: a file in memory, and asking a profile everything that the commands would.

use std::fs::File;
use std::io::sink;
use std::os::fd::AsRawFd;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::LazyLock;

use heft_analysis::{Churn, Growth, Holders, Leaks, Ledger, Overview, Summary};
use heft_model::Profile;
use heft_query::browse::IndexedProfile;
use heft_query::{Filters, Grouping, Metric, Moment, Nesting, Query, Scope, Selection, Statistics};
use heft_report::analysis::{churn, growth, holders, leaks, rss};
use heft_report::{Style, events, flamegraph, html, pprof, statistics, summary, text, trace};
use rustix::fs::{MemfdFlags, memfd_create};

const ROWS: usize = 10;

static FILE: LazyLock<File> = LazyLock::new(|| memfd_create("input", MemfdFlags::CLOEXEC).unwrap().into());

/// The path of the one scratch file, which now holds these bytes.
pub fn file_of(bytes: &[u8]) -> PathBuf {
    FILE.set_len(0).and_then(|()| FILE.write_all_at(bytes, 0)).unwrap();
    format!("/proc/self/fd/{}", FILE.as_raw_fd()).into()
}

/// Reads a file as `heft report` does. It may be refused, but must not cause a panic, a hang or a great use of memory.
pub fn report_on(bytes: &[u8]) {
    for profile in heft_import::open_profiles(&[file_of(bytes)], &Default::default(), &|_| {}).unwrap_or_default() {
        // Each input gets one sort of question, which keeps a run short.
        ask(profile, bytes.iter().fold(0, |sum: usize, &byte| sum + usize::from(byte)));
    }
}

fn ask(profile: Profile, mut dice: usize) {
    let mut roll = |sides: usize| {
        let side = dice % sides;
        dice /= sides;
        side
    };
    let (question, metric) = (roll(11), Metric::ALL[roll(Metric::ALL.len())]);
    let at = [Moment::End, Moment::Peak, Moment::Time(profile.run.duration / 2)][roll(3)];
    let selection = Selection { at: if metric.is_level() { at } else { Moment::End }, ..Selection::default() };
    let grouping =
        Some(Grouping::ALL[roll(Grouping::ALL.len())]).filter(|by| metric.is_of_faults() || !by.needs_faults());
    let query =
        Query { metric, unit: metric.unit(), selection, grouping: grouping.unwrap_or_default(), ..Query::default() };
    let (style, output) = (Style::default(), &mut sink());
    let scope = Scope::new(&profile, &Selection { at, ..Selection::default() }, &Filters::default()).unwrap();
    _ = match question {
        0 => Summary::new(&scope).map(|answer| summary::write(&answer, ROWS, style, output)),
        1 => query
            .run(&[&profile], &[])
            .map(|table| text::write(&table, ROWS, style, output).and_then(|()| flamegraph::write(&table, output))),
        2 => query.samples(&[&profile], &[]).map(|samples| pprof::write(&samples, metric, query.unit, output)),
        3 => Ledger::new(&scope).map(|answer| rss::write_text(&answer, ROWS, style, output)),
        4 => Growth::new(&scope).map(|answer| growth::write_text(&answer, ROWS, style, output)),
        5 => Churn::new(&scope).map(|answer| churn::write_text(&answer, ROWS, style, output)),
        6 => Query { metric: Metric::Faults, ..Query::default() }.faults(&profile).and_then(|faults| {
            _ = events::write_text(&faults, ROWS, style, output);
            Statistics::new(&faults, Nesting::Kind, true).map(|tree| statistics::write_text(&tree, ROWS, style, output))
        }),
        7 => Overview::new(&IndexedProfile::new(profile), &query, false)
            .map(|overview| html::write(&overview, ROWS, output)),
        8 => Leaks::new(&scope, &[]).map(|answer| leaks::write_text(&answer, ROWS, style, output)),
        9 => Holders::new(&scope).map(|answer| holders::write_text(&answer, ROWS, style, output)),
        _ => query.trace(&IndexedProfile::new(profile)).map(|events| trace::write(&events, output)),
    };
}
