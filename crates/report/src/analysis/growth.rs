//! `heft explain growth`.

use std::io::{self, Write};

use heft_analysis::{Growing, Growth, Part, Pattern, ResidentGrowth, Settled, Strength, Trend};
use heft_query::ToCurrent;

use super::layout::{callers, mention, paragraph, share, short_name, site_line, write_rest};
use super::rss::{category_names, part_line, part_name};
use super::{fields, gaps};
use crate::units::rough_time;
use crate::{Style, json, names, units};

const INDENT: usize = 4;
/// The columns before the name of a part of the ledger.
const PART_INDENT: usize = 18;
const SETTLED_SHOWN: usize = 3;
/// A start within the first part in this many of the window is only the time to load the program, and is shown as 0.
const STARTUP_DIVISOR: u128 = 50;

/// Its id, and its heading.
pub(super) fn strength_names(strength: Strength) -> (&'static str, &'static str) {
    match strength {
        Strength::Strong => ("strong", "Strong evidence of a leak"),
        Strength::Moderate => ("moderate", "Some evidence of a leak"),
        Strength::Weak => ("weak", "Growing, with little evidence of a leak"),
    }
}

fn pattern_name(pattern: Pattern) -> &'static str {
    match pattern {
        Pattern::Strands => "strands",
        Pattern::Keeps => "keeps",
        Pattern::Outpaces => "outpaces",
        Pattern::Enlarges => "enlarges",
        Pattern::AgesUnknown => "ages-unknown",
        Pattern::Replaces => "replaces",
        Pattern::Accompanies => "accompanies",
    }
}

/// Its id, and its words.
fn trend_names(trend: Trend) -> (&'static str, &'static str) {
    match trend {
        Trend::Steady => ("steady", "steadily"),
        Trend::Slowing => ("slowing", "and is slowing"),
        Trend::Uneven => ("uneven", "in fits and starts"),
        Trend::Late => ("late", "after being level"),
    }
}

pub(super) fn headline(growth: &Growth) -> String {
    let Some((start, end)) = growth.window else { return "This recording cannot say what is growing.".into() };
    let subject = match growth.growing.len() {
        0 if !growth.resident.is_empty() => {
            let rate = growth.resident.iter().map(|entry| entry.bytes_per_second).fold(0, u64::saturating_add);
            format!("RSS is growing by {}/s", units::bytes(rate as i64))
        }
        0 if growth.caveats.voiding().next().is_some() => "No growth shows in the part that was seen".into(),
        0 if growth.caveats.sample_period().is_some() => "As far as the samples show, nothing is growing".into(),
        0 => "Nothing is growing".into(),
        count => units::counted(count as i64, "site is growing", "sites are growing"),
    };
    let teardown = if growth.leaves_out_teardown { ", leaving out the frees at exit" } else { "" };
    let start = if start.as_millis() < end.as_millis() / STARTUP_DIVISOR { Default::default() } else { start };
    format!("{subject}, judged from {} to {}{teardown}.", rough_time(start), rough_time(end))
}

fn noun(site: &Growing) -> (&'static str, &'static str) {
    if site.is_mapped { ("mapping", "mappings") } else { ("block", "blocks") }
}

fn figures(site: &Growing) -> String {
    let ((one, many), held) = (noun(site), site.path.site.amount);
    let whose = site.process.as_ref().map(|name| format!(", in {}", names::printable(name))).unwrap_or_default();
    format!(
        "Gains {}/s {}, and holds {} in {}{whose}.",
        units::bytes(site.bytes_per_second),
        trend_names(site.trend).1,
        units::bytes(held.bytes),
        units::counted(held.blocks(), one, many),
    )
}

pub(super) fn evidence(site: &Growing) -> String {
    let (many, freed) = (noun(site).1, site.freed_percent().map(share).unwrap_or_default());
    let frees = if site.is_mapped { "Unmaps" } else { "Frees" };
    let pattern = match (site.pattern, site.allocated_and_freed) {
        (Pattern::Strands, _) => {
            let lifetime = rough_time(site.usual_lifetime.unwrap_or_default());
            format!("Frees {freed} of its blocks, within {lifetime}; the rest pile up.")
        }
        (Pattern::Keeps, Some((_, 0))) => format!("{frees} none of its {many}: a leak, unless they have a cap."),
        (Pattern::Keeps, _) => format!("{frees} only {freed} of its {many}."),
        (Pattern::Outpaces, _) => format!("Frees {freed} of its blocks, old ones too, and still falls behind."),
        (Pattern::Enlarges, _) => "Keeps outgrowing a buffer: look at what is added to it.".into(),
        (Pattern::AgesUnknown, Some(_)) => format!("{frees} {freed} of its {many}, at ages that are not recorded."),
        (Pattern::AgesUnknown, None) => "The dumps say whether it frees any only with prof_accum:true.".into(),
        (Pattern::Replaces, _) => format!("Frees old blocks too ({freed} so far), as a cache does while it fills."),
        (Pattern::Accompanies, _) => {
            let companion = site.companion.as_ref().map(mention).unwrap_or_default();
            format!("Grows along with {companion}, which frees old blocks, as the index of a cache does.")
        }
    };
    match site.old_blocks.filter(|_| site.strength != Strength::Weak && site.pattern != Pattern::Enlarges) {
        Some((age, count)) => format!("{pattern} {} or more are over {} old.", units::count(count), rough_time(age)),
        None => pattern,
    }
}

fn settling(site: &Settled) -> String {
    let whose = site.process.as_ref().map(|name| format!(" in {}", names::printable(name))).unwrap_or_default();
    match &site.takes_over_from {
        Some(other) => format!("gains what {} loses{whose}", mention(other)),
        None => format!("level since {}{whose}", rough_time(site.since.unwrap_or_default())),
    }
}

fn resident_figures(entry: &ResidentGrowth) -> String {
    let [rate, bytes] = [entry.bytes_per_second, entry.bytes].map(|bytes| units::bytes(bytes as i64));
    let toucher = entry.toucher.as_ref().map(|path| format!(" The new pages are touched by {}.", mention(&path.site)));
    format!("Gains {rate}/s in RAM, and has {bytes} there.{}", toucher.unwrap_or_default())
}

fn write_resident(entries: &[ResidentGrowth], top: usize, style: Style, output: &mut impl Write) -> io::Result<()> {
    if !entries.is_empty() {
        writeln!(output, "\n{}", style.bold("Growing in RAM, with no more blocks or mappings to account for it:"))?;
    }
    for entry in entries {
        writeln!(output, "{:INDENT$}{}", "", style.bold(category_names(entry.category).1))?;
        paragraph(&resident_figures(entry), INDENT, style, output)?;
        for (part, gained) in entry.parts.iter().take(top) {
            let (gained, name) = (units::bytes(*gained as i64), part_line(entry.category, part, PART_INDENT, style));
            writeln!(output, "{:>width$}  {name}", format!("+{gained}"), width = PART_INDENT - 2)?;
            if let Part::Path(path) = part {
                callers(path)
                    .into_iter()
                    .try_for_each(|callers| paragraph(&callers, PART_INDENT + 2, style, output))?;
            }
        }
    }
    Ok(())
}

/// `top` is the most sites.
pub fn write_text(
    growth: &impl ToCurrent<Growth>,
    top: usize,
    style: Style,
    output: &mut impl Write,
) -> io::Result<()> {
    let growth = &*growth.to_current();
    paragraph(&headline(growth), 0, style, output)?;
    let mut heading = None;
    for (index, site) in growth.growing.iter().take(top).enumerate() {
        if heading.replace(site.strength) != Some(site.strength) {
            writeln!(output, "\n{}", style.bold(&format!("{}:", strength_names(site.strength).1)))?;
        }
        writeln!(output, "{:>2}. {}", index + 1, site_line(&site.path.site, INDENT, style))?;
        for text in callers(&site.path).into_iter().chain([figures(site), evidence(site)]) {
            paragraph(&text, INDENT, style, output)?;
        }
    }
    write_rest(growth.growing.len(), top, INDENT, output)?;
    write_resident(&growth.resident, top, style, output)?;
    if !growth.settled.is_empty() {
        writeln!(output, "\n{}", style.bold("Grew, but adds nothing now:"))?;
    }
    let shown = if top == usize::MAX { top } else { top.min(SETTLED_SHOWN) };
    for site in growth.settled.iter().take(shown) {
        let caller = site.path.callers.first().map(|caller| format!(" ← {}", short_name(&caller.function)));
        let (size, name) = (units::bytes(site.path.site.amount.bytes), mention(&site.path.site));
        writeln!(output, "{size:>11}  {name}{}: {}", caller.unwrap_or_default(), settling(site))?;
    }
    write_rest(growth.settled.len(), shown, INDENT, output)?;
    gaps::write(&growth.caveats, style, output)
}

fn growing_fields(site: &Growing) -> fields::Growing {
    let ((allocated, freed), (old_age, old_blocks)) = (site.allocated_and_freed.unzip(), site.old_blocks.unzip());
    fields::Growing {
        path: (&site.path).into(),
        process: site.process.clone(),
        memory: if site.is_mapped { "mapped" } else { "heap" },
        evidence: strength_names(site.strength).0,
        pattern: pattern_name(site.pattern),
        trend: trend_names(site.trend).0,
        bytes_per_second: site.bytes_per_second,
        bytes: site.path.site.amount.bytes,
        blocks: site.path.site.amount.blocks(),
        gained_bytes: site.gained.bytes,
        gained_blocks: site.gained.blocks(),
        since_seconds: site.since.as_secs_f64(),
        allocated_blocks: allocated,
        freed_blocks: freed,
        freed_within_seconds: site.usual_lifetime.map(|time| time.as_secs_f64()),
        old_blocks,
        older_than_seconds: old_age.map(|time| time.as_secs_f64()),
        companion: site.companion.as_ref().map(Into::into),
        levels: site.levels.clone(),
        text: format!("{} {}", figures(site), evidence(site)),
    }
}

fn settled_fields(site: &Settled) -> fields::Settled {
    fields::Settled {
        path: (&site.path).into(),
        process: site.process.clone(),
        bytes: site.path.site.amount.bytes,
        blocks: site.path.site.amount.blocks(),
        since_seconds: site.since.map(|time| time.as_secs_f64()),
        takes_over_from: site.takes_over_from.as_ref().map(Into::into),
        text: settling(site),
    }
}

fn resident_fields(entry: &ResidentGrowth, top: usize) -> fields::ResidentGrowth {
    let (name, label) = category_names(entry.category);
    let part = |(part, gained): &(Part, u64)| fields::GrowingPart {
        name: part_name(entry.category, part),
        gained_bytes: *gained,
    };
    fields::ResidentGrowth {
        name,
        label,
        bytes_per_second: entry.bytes_per_second,
        gained_bytes: entry.gained,
        bytes: entry.bytes,
        since_seconds: entry.since.as_secs_f64(),
        sites: entry.parts.iter().take(top).map(part).collect(),
        toucher: entry.toucher.as_ref().map(Into::into),
        text: resident_figures(entry),
    }
}

pub fn write_json(growth: &impl ToCurrent<Growth>, top: usize, output: &mut impl Write) -> io::Result<()> {
    let growth = &*growth.to_current();
    let (from, to) = growth.window.map(|(from, to)| (from.as_secs_f64(), to.as_secs_f64())).unzip();
    let fields = fields::Growth {
        question: "growth",
        answered: growth.window.is_some(),
        text: headline(growth),
        from_seconds: from,
        to_seconds: to,
        teardown_left_out: growth.leaves_out_teardown,
        growing: growth.growing.iter().take(top).map(growing_fields).collect(),
        settled: growth.settled.iter().take(top).map(settled_fields).collect(),
        resident: growth.resident.iter().map(|entry| resident_fields(entry, top)).collect(),
        gaps: gaps::fields(&growth.caveats),
        caveats: (&growth.caveats).into(),
    };
    json::write_line(&fields, output)
}
