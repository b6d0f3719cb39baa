//! `heft explain rss`.

use std::io::{self, Write};

use heft_analysis::{Entry, Ledger, Part};
use heft_model::{Ending, Holder, Pages};
use heft_query::{Moment, ToCurrent};

use super::layout::{callers, mention, paragraph, site_line};
use super::{fields, gaps};
use crate::summary::outcome;
use crate::{Style, json, names, units};

/// The columns before a part's name.
const INDENT: usize = 35;
/// A part under this share of RSS is not worth a line.
const LEAST_PERCENT: f64 = 0.5;
/// If the snapshot is within this share of the kernel's peak, the difference is not worth a sentence.
const NEAR_PEAK_PERCENT: f64 = 3.0;
/// What was requested is shown if less than this share of it is resident. Blocks often have a few untouched pages.
const SPARSE_PERCENT: u64 = 80;
/// Huge and shared pages are mentioned from this share of a row.
const NOTABLE_PERCENT: u64 = 1;
/// Every allocator keeps some freed memory. From this share of RSS it is worth doing something about.
const KEPT_ADVICE_PERCENT: f64 = 20.0;
/// From this share of RSS, the size of huge pages may be what makes RSS high.
const HUGE_ADVICE_PERCENT: f64 = 50.0;

/// Its id, and its heading.
fn holder_names(holder: Holder) -> (&'static str, &'static str) {
    match holder {
        Holder::Blocks => ("live", "Live heap blocks"),
        Holder::Kept => ("kept", "Freed, but kept by the allocator"),
        Holder::Overhead => ("overhead", "The allocator's headers and rounding"),
        Holder::Mappings => ("mapped", "The program's own mappings"),
        Holder::Stacks => ("stacks", "Thread stacks"),
        Holder::Files => ("files", "Files and code"),
        Holder::Heft => ("heft", "heft's own"),
        Holder::Inherited => ("inherited", "Inherited from the parent"),
        Holder::Earlier => ("before-attach", "From before heft attached, or freed since"),
        Holder::Unexplained => ("unexplained", "Unexplained"),
    }
}

fn rest_name(holder: Holder) -> &'static str {
    if holder == Holder::Files { "static variables" } else { "not pinned by any block" }
}

fn bytes(value: u64) -> String {
    units::bytes(value as i64)
}

fn headline(ledger: &Ledger) -> String {
    let whose = match &ledger.processes[..] {
        [] => return "This recording cannot say what is in RAM.".into(),
        [only] => names::printable(only).into_owned(),
        several => format!("{} processes", several.len()),
    };
    let time = ledger.time.map(units::time);
    let when = match (ledger.at, time) {
        (Moment::Peak, Some(time)) => format!("at the peak ({time})"),
        (Moment::End, Some(time)) => format!("at the end ({time})"),
        (_, Some(time)) => format!("at {time}"),
        (_, None) => "at their ends".into(),
    };
    format!("RSS of {whose} {when}: {}{}", if ledger.is_estimate { "about " } else { "" }, bytes(ledger.total.resident))
}

/// How it died, and how good the snapshot is.
fn provenance(ledger: &Ledger) -> Vec<String> {
    let mut sentences = Vec::new();
    if let Some(Ending::Killed { .. }) = ledger.ending {
        let cause = if ledger.was_out_of_memory { ", just as the kernel's OOM killer struck" } else { "" };
        sentences.push(format!("{}{cause}.", outcome(ledger.ending)));
    }
    let age = units::time(ledger.age);
    if ledger.is_estimate {
        sentences.push(format!("This is an estimate: the last snapshot, {age} earlier, and the page faults since."));
    } else if ledger.age.as_millis() > 0 {
        sentences.push(format!("The snapshot is {age} old."));
    } else if !ledger.entries.is_empty() {
        sentences.push("The snapshot was taken at that moment.".into());
    }
    let is_missed = |&peak: &u64| ledger.at == Moment::Peak && ledger.percent(peak) > 100.0 + NEAR_PEAK_PERCENT;
    sentences.extend(
        ledger.peak_rss.filter(is_missed).map(|peak| format!("Between snapshots, RSS reached {}.", bytes(peak))),
    );
    sentences
}

/// What is special about some pages, in brackets.
fn remarks(pages: &Pages) -> String {
    let is_sparse = pages.requested / 100 * SPARSE_PERCENT > pages.resident;
    let is_notable = |part: u64| part > 0 && part >= pages.resident / 100 * NOTABLE_PERCENT;
    let remarks = [
        is_sparse.then(|| format!("of {} requested", bytes(pages.requested))),
        is_notable(pages.huge).then(|| format!("{} in huge pages", bytes(pages.huge))),
        is_notable(pages.shared).then(|| format!("{} shared", bytes(pages.shared))),
        (pages.swapped > 0).then(|| format!("{} more in swap", bytes(pages.swapped))),
    ];
    let remarks: Vec<String> = remarks.into_iter().flatten().collect();
    if remarks.is_empty() { String::new() } else { format!("  ({})", remarks.join("; ")) }
}

/// What to do about the greatest entry, where that is not plain.
fn advice(ledger: &Ledger) -> Option<String> {
    let entry = ledger
        .entries
        .iter()
        .find(|entry| entry.holder == Holder::Kept && ledger.percent(entry.pages.resident) >= KEPT_ADVICE_PERCENT);
    let kept = entry.and_then(|entry| entry.parts.first()).map(|(part, _)| match part {
        Part::Path(path) => format!(
            "The allocator cannot give back what lies around the surviving blocks of {}. Allocate long-lived blocks apart \
             from short-lived ones, or with glibc call malloc_trim.",
            mention(&path.site)
        ),
        _ => "The allocator keeps freed memory for reuse. Ask it to give that back, with glibc by malloc_trim.".into(),
    });
    kept.or_else(|| {
        (ledger.percent(ledger.total.huge) >= HUGE_ADVICE_PERCENT).then(|| {
            "Most of it is in huge pages, each of which is resident as a whole once one byte is touched.".into()
        })
    })
}

fn write_entry(ledger: &Ledger, entry: &Entry, top: usize, style: Style, output: &mut impl Write) -> io::Result<()> {
    let (resident, heading) = (entry.pages.resident, style.bold(holder_names(entry.holder).1));
    let own_remarks = remarks(&Pages { requested: 0, ..entry.pages });
    writeln!(
        output,
        "{:>11} {:>6.1}%  {heading}{}",
        bytes(resident),
        ledger.percent(resident),
        style.faint(&own_remarks)
    )?;
    let is_worth =
        |pages: &Pages| top == usize::MAX || ledger.percent(pages.resident.max(pages.swapped)) >= LEAST_PERCENT;
    let is_telling = |pages: &Pages| is_worth(pages) || ledger.percent(pages.requested) >= 100.0;
    for (part, pages) in entry.parts.iter().filter(|(_, pages)| is_telling(pages)).take(top) {
        let name = match part {
            Part::Path(path) if entry.holder == Holder::Kept => {
                format!("pinned by {}", site_line(&path.site, INDENT + 10, style))
            }
            Part::Path(path) => site_line(&path.site, INDENT, style),
            Part::File(path) => style.fit(path, INDENT),
            Part::Rest => rest_name(entry.holder).into(),
        };
        writeln!(
            output,
            "{:>width$}  {name}{}",
            bytes(pages.resident),
            style.faint(&remarks(pages)),
            width = INDENT - 2
        )?;
        if let Part::Path(path) = part {
            callers(path).into_iter().try_for_each(|callers| paragraph(&callers, INDENT + 2, style, output))?;
        }
    }
    Ok(())
}

pub fn write_text(
    ledger: &impl ToCurrent<Ledger>,
    top: usize,
    style: Style,
    output: &mut impl Write,
) -> io::Result<()> {
    let ledger = &*ledger.to_current();
    let remarks = remarks(&ledger.total);
    writeln!(output, "{}{}", style.bold(&headline(ledger)), style.faint(&remarks))?;
    if !ledger.entries.is_empty() {
        paragraph(&provenance(ledger).join(" "), 0, style, output)?;
        writeln!(output)?;
    }
    ledger.entries.iter().try_for_each(|entry| write_entry(ledger, entry, top, style, output))?;
    advice(ledger)
        .into_iter()
        .try_for_each(|advice| writeln!(output).and_then(|()| paragraph(&advice, 0, style, output)))?;
    gaps::write(&ledger.caveats, style, output)
}

pub fn write_json(ledger: &impl ToCurrent<Ledger>, top: usize, output: &mut impl Write) -> io::Result<()> {
    let ledger = &*ledger.to_current();
    let entry_fields = |entry: &Entry| {
        let part_fields = |(part, pages): &(Part, Pages)| fields::LedgerPart {
            name: match part {
                Part::Path(path) => fields::PartName::Path(path.into()),
                Part::File(path) => fields::PartName::Other { name: path.clone() },
                Part::Rest => fields::PartName::Other { name: format!("[{}]", rest_name(entry.holder)) },
            },
            pages: pages.into(),
            requested: entry.holder.marker().is_none().then_some(pages.requested),
        };
        let (name, label) = holder_names(entry.holder);
        let sites = entry.parts.iter().take(top).map(part_fields).collect();
        let percent = ledger.percent(entry.pages.resident);
        fields::LedgerEntry { name, label, pages: (&entry.pages).into(), percent, sites }
    };
    let signal = if let Some(Ending::Killed { signal }) = ledger.ending { Some(signal) } else { None };
    let Pages { resident, shared, huge, swapped, .. } = ledger.total;
    let fields = fields::Ledger {
        question: "rss",
        answered: !ledger.entries.is_empty(),
        headline: headline(ledger),
        text: provenance(ledger).into_iter().chain(advice(ledger)).collect::<Vec<_>>(),
        rss: resident,
        shared,
        huge,
        swapped,
        peak_rss: ledger.peak_rss,
        at_seconds: ledger.time.map(|time| time.as_secs_f64()),
        age_seconds: ledger.age.as_secs_f64(),
        estimate: ledger.is_estimate,
        signal,
        out_of_memory: ledger.was_out_of_memory,
        processes: ledger.processes.clone(),
        ledger: ledger.entries.iter().map(entry_fields).collect(),
        gaps: gaps::fields(&ledger.caveats),
        caveats: (&ledger.caveats).into(),
    };
    json::write_line(&fields, output)
}
