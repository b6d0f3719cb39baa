//! `heft explain rss`.

use std::io::{self, Write};

use heft_analysis::{Entry, Figures, Ledger, Part};
use heft_model::{Category, Ending, KernelFigures, Pages};
use heft_query::{Moment, ToCurrent};

use super::layout::{callers, mention, paragraph, site_line, write_rest};
use super::{fields, gaps};
use crate::summary::outcome;
use crate::{Style, json, names, units};

/// The columns before a part's name.
const INDENT: usize = 35;
/// A part under this share of RSS is not worth a line.
const LEAST_PERCENT: f64 = 0.5;
/// What else the kernel counts is mentioned from this share of the whole, and from these bytes.
const KERNEL_FIGURE_PERCENT: f64 = 2.0;
const LEAST_KERNEL_FIGURE: u64 = 1 << 20;
/// What was requested is shown if less than this share of it is resident. Blocks often have a few untouched pages.
const SPARSE_PERCENT: u64 = 80;
/// Huge and shared pages are mentioned from this share of a row.
const NOTABLE_PERCENT: u64 = 1;
/// Every allocator keeps some freed memory. From this share of RSS it is worth doing something about.
const KEPT_ADVICE_PERCENT: f64 = 20.0;
/// From this share of RSS, huge pages or the program's own mappings are what makes it high.
const MOST_PERCENT: f64 = 50.0;

/// Its id, and its heading.
#[doc(hidden)]
pub fn category_names(category: Category) -> (&'static str, &'static str) {
    match category {
        Category::Blocks => ("live", "Live heap blocks"),
        Category::Kept => ("kept", "Freed, but kept by the allocator"),
        Category::Overhead => ("overhead", "The allocator's headers and rounding"),
        Category::Mappings => ("mapped", "The program's own mappings"),
        Category::SharedMemory => ("shared-memory", "Shared memory"),
        Category::Stacks => ("stacks", "Thread stacks"),
        Category::Files => ("files", "Files and code"),
        Category::Heft => ("heft", "heft's own"),
        Category::Inherited => ("inherited", "Inherited from the parent"),
        Category::Earlier => ("before-attach", "From before heft attached, or freed since"),
        Category::Touched => ("touched", "Other anonymous memory, by who touched it"),
        Category::Unexplained => ("unexplained", "Unexplained"),
    }
}

fn rest_name(category: Category) -> &'static str {
    match category {
        Category::Files => "static variables",
        Category::Kept => "not pinned by any block",
        Category::Stacks => "the main thread, and those whose start was not seen",
        _ => "not seen being mapped or touched",
    }
}

/// A part's line, of which `used` columns are taken.
pub(super) fn part_line(category: Category, part: &Part, used: usize, style: Style) -> String {
    let prefix = match category {
        Category::Kept => "pinned by ",
        Category::Stacks => "started by ",
        _ => "",
    };
    match part {
        Part::Path(path) => format!("{prefix}{}", site_line(&path.site, used + prefix.len(), style)),
        Part::File(path) => style.fit(path, used),
        Part::Rest => rest_name(category).into(),
    }
}

pub(super) fn part_name(category: Category, part: &Part) -> fields::PartName {
    match part {
        Part::Path(path) => fields::PartName::Path(path.into()),
        Part::File(path) => fields::PartName::Other { name: path.clone() },
        Part::Rest => fields::PartName::Other { name: format!("[{}]", rest_name(category)) },
    }
}

fn bytes(value: u64) -> String {
    units::bytes(value as i64)
}

pub(super) fn headline(ledger: &Ledger) -> String {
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
    let (figure, about) =
        (if ledger.is_of_pss() { "PSS" } else { "RSS" }, if ledger.is_estimate { "about " } else { "" });
    format!("{figure} of {whose} {when}: {about}{}", bytes(ledger.leading_total()))
}

/// What it counts, how the program died, and how good the snapshot is.
fn provenance(ledger: &Ledger) -> Vec<String> {
    let mut sentences = Vec::new();
    if ledger.is_of_pss() {
        sentences.push(format!("Each page counts once; their RSS adds up to {}.", bytes(ledger.total.resident)));
    }
    if let Some(Ending::Killed { .. }) = ledger.ending {
        let cause = if ledger.was_out_of_memory { ", just as the kernel's OOM killer struck" } else { "" };
        sentences.push(format!("{}{cause}.", outcome(ledger.ending)));
    }
    let (age, is_old) = (units::time(ledger.age), ledger.age.as_millis() > 0);
    sentences.extend(match (ledger.is_estimate, is_old) {
        _ if ledger.entries.is_empty() => None,
        (true, true) => {
            Some(format!("This is an estimate: a snapshot {age} away, and what is known of the time between."))
        }
        (true, false) => Some("This is an estimate: the last reading, and the faults and releases since.".into()),
        (false, true) if ledger.processes.len() > 1 => Some(format!("The snapshots are within {age} of that moment.")),
        (false, true) => Some(format!("The snapshot is from {age} away.")),
        (false, false) => Some("The snapshot was taken at that moment.".into()),
    });
    sentences
}

/// What is special about an entry or a part, in brackets.
fn remarks(ledger: &Ledger, figures: &Figures) -> String {
    let (pages, has_sharing) = (&figures.pages, ledger.is_of_pss());
    let is_sparse = pages.requested / 100 * SPARSE_PERCENT > pages.resident;
    let is_notable = |part: u64| part > 0 && part >= pages.resident / 100 * NOTABLE_PERCENT;
    let huge =
        (u128::from(pages.huge) * u128::from(ledger.leading(figures)) / u128::from(pages.resident.max(1))) as u64;
    let remarks = [
        (figures.threads > 0).then(|| units::counted(figures.threads.into(), "thread", "threads")),
        is_sparse.then(|| format!("of {} requested", bytes(pages.requested))),
        is_notable(huge).then(|| format!("{} in huge pages", bytes(huge))),
        (!has_sharing && is_notable(pages.shared)).then(|| format!("{} shared", bytes(pages.shared))),
        (has_sharing && is_notable(pages.resident.saturating_sub(figures.pss)))
            .then(|| format!("{} in RSS", bytes(pages.resident))),
        (pages.swapped > 0).then(|| format!("{} more in swap", bytes(pages.swapped))),
    ];
    let remarks: Vec<String> = remarks.into_iter().flatten().collect();
    if remarks.is_empty() { String::new() } else { format!("  ({})", remarks.join("; ")) }
}

/// What to do about the greatest entry, where that is not plain.
fn advice(ledger: &Ledger) -> Option<String> {
    let is_large = |entry: &&Entry| ledger.leading_percent(ledger.leading(&entry.figures)) >= KEPT_ADVICE_PERCENT;
    let entry = ledger.entries.iter().filter(is_large).find(|entry| entry.category == Category::Kept);
    let kept = entry.and_then(|entry| entry.parts.first()).map(|(part, _)| match part {
        Part::Path(path) => format!(
            "The allocator cannot give back what lies around the surviving blocks of {}. Allocate long-lived blocks apart \
             from short-lived ones, or with glibc call malloc_trim.",
            mention(&path.site)
        ),
        _ => "The allocator keeps freed memory for reuse. Ask it to give that back, with glibc by malloc_trim.".into(),
    });
    let is_most = |entry: &Entry| ledger.leading_percent(ledger.leading(&entry.figures)) >= MOST_PERCENT;
    let is_mapped = ledger.entries.iter().any(|entry| entry.category == Category::Mappings && is_most(entry));
    let others = [
        (ledger.percent(ledger.total.huge) >= MOST_PERCENT)
            .then_some("Most of it is in huge pages, each of which is resident as a whole once one byte is touched."),
        (is_mapped && ledger.has_touchers)
            .then_some("To see who filled the program's own mappings, use heft report --by toucher --at peak."),
    ];
    kept.or_else(|| others.into_iter().flatten().map(String::from).reduce(|first, second| first + " " + &second))
}

/// The advice, and what else the kernel tells apart.
fn closing(ledger: &Ledger) -> Vec<String> {
    let KernelFigures { lazily_freed, locked, hugetlb, page_tables } = ledger.kernel.unwrap_or_default();
    let figures = [
        (lazily_freed, "of it has been given back with MADV_FREE, and leaves RSS only when the kernel needs it."),
        (locked, "of it is locked, and cannot be swapped out."),
        (hugetlb, "more is in hugetlbfs pages, which RSS leaves out."),
        (page_tables, "more is in page tables, which RSS leaves out."),
    ];
    let is_notable =
        |figure: u64| figure >= LEAST_KERNEL_FIGURE && ledger.leading_percent(figure) >= KERNEL_FIGURE_PERCENT;
    let figures = figures.into_iter().filter(|&(figure, _)| is_notable(figure));
    advice(ledger).into_iter().chain(figures.map(|(figure, words)| format!("{} {words}", bytes(figure)))).collect()
}

fn write_entry(ledger: &Ledger, entry: &Entry, top: usize, style: Style, output: &mut impl Write) -> io::Result<()> {
    let (figure, heading) = (ledger.leading(&entry.figures), style.bold(category_names(entry.category).1));
    let own_remarks =
        remarks(ledger, &Figures { pages: Pages { requested: 0, ..entry.figures.pages }, ..entry.figures });
    let share = ledger.leading_percent(figure);
    writeln!(output, "{:>11} {share:>6.1}%  {heading}{}", bytes(figure), style.faint(&own_remarks))?;
    let is_worth = |figures: &Figures| {
        let share = ledger.leading_percent(ledger.leading(figures).max(figures.pages.swapped));
        top == usize::MAX || share >= LEAST_PERCENT || ledger.percent(figures.pages.requested) >= 100.0
    };
    let mut parts = entry.parts.iter().filter(|(_, figures)| is_worth(figures));
    for (part, figures) in parts.by_ref().take(top) {
        let (name, remarks) = (part_line(entry.category, part, INDENT, style), remarks(ledger, figures));
        writeln!(
            output,
            "{:>width$}  {name}{}",
            bytes(ledger.leading(figures)),
            style.faint(&remarks),
            width = INDENT - 2
        )?;
        if let Part::Path(path) = part {
            callers(path).into_iter().try_for_each(|callers| paragraph(&callers, INDENT + 2, style, output))?;
        }
    }
    if parts.next().is_some() {
        write_rest(entry.parts.len(), top, INDENT, output)?;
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
    // With several processes, the next line gives the sum of their RSS.
    let pages =
        if ledger.is_of_pss() { Pages { swapped: ledger.total.swapped, ..Pages::default() } } else { ledger.total };
    let remarks = remarks(ledger, &Figures { pages, ..Figures::default() });
    writeln!(output, "{}{}", style.bold(&headline(ledger)), style.faint(&remarks))?;
    if !ledger.entries.is_empty() {
        paragraph(&provenance(ledger).join(" "), 0, style, output)?;
        writeln!(output)?;
    }
    ledger.entries.iter().try_for_each(|entry| write_entry(ledger, entry, top, style, output))?;
    let closing = closing(ledger);
    if !closing.is_empty() {
        writeln!(output)?;
        paragraph(&closing.join(" "), 0, style, output)?;
    }
    gaps::write(&ledger.caveats, style, output)
}

pub fn write_json(ledger: &impl ToCurrent<Ledger>, top: usize, output: &mut impl Write) -> io::Result<()> {
    let ledger = &*ledger.to_current();
    let entry_fields = |&Entry { category, ref figures, ref parts }: &Entry| {
        let pages_fields =
            |&Figures { pages: Pages { resident, shared, huge, swapped, .. }, pss, threads }: &Figures| {
                let (pss, threads) =
                    (ledger.pss.map(|_| pss), ledger.pss.and((category == Category::Stacks).then_some(threads)));
                fields::Pages { bytes: resident, pss, shared, huge, swapped, threads }
            };
        let part_fields = |(part, figures): &(Part, Figures)| fields::LedgerPart {
            name: part_name(category, part),
            pages: pages_fields(figures),
            requested: Some(figures.pages.requested).filter(|&bytes| category.has_requests() || bytes > 0),
        };
        let ((name, label), percent) = (category_names(category), ledger.percent(figures.pages.resident));
        let sites = parts.iter().take(top).map(part_fields).collect();
        fields::LedgerEntry { name, label, pages: pages_fields(figures), percent, sites }
    };
    let signal = if let Some(Ending::Killed { signal }) = ledger.ending { Some(signal) } else { None };
    let Pages { resident, shared, huge, swapped, .. } = ledger.total;
    let fields = fields::Ledger {
        question: "rss",
        answered: !ledger.entries.is_empty(),
        headline: headline(ledger),
        text: provenance(ledger).into_iter().chain(closing(ledger)).collect::<Vec<_>>(),
        rss: resident,
        pss: ledger.pss,
        shared,
        huge,
        swapped,
        lazily_freed: ledger.kernel.map(|kernel| kernel.lazily_freed),
        locked: ledger.kernel.map(|kernel| kernel.locked),
        hugetlb: ledger.kernel.map(|kernel| kernel.hugetlb),
        page_tables: ledger.kernel.map(|kernel| kernel.page_tables),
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
