//! `heft check`.

use std::collections::BTreeSet;
use std::io::{self, Write};

use heft_analysis::{Bound, Change, Check, Doubt, Finding, Limit, Outcome, Quantity, Recording, Suppressed};
use heft_query::{Cause, ToCurrent, Weight};
use serde_json::{Map, Value, json};

use super::layout::{paragraph, site_line, site_with, write_rest};
use crate::caveats::Worded;
use crate::json::CaveatFields;
use crate::summary::held;
use crate::{Style, json, names, units};

/// The columns before a limit's name.
const INDENT: usize = 9;

/// Its id, its label and its colour.
fn outcome_names(outcome: Outcome) -> (&'static str, &'static str, &'static str) {
    match outcome {
        Outcome::Within => ("within", "ok", "32"),
        Outcome::Refused => ("refused", "REFUSED", "1;33"),
        Outcome::Over => ("over", "OVER", "1;31"),
    }
}

fn signed(text: String) -> String {
    if text.starts_with('-') { text } else { format!("+{text}") }
}

/// In full, so that a small excess is not rounded away.
fn exact(value: i64, quantity: Quantity) -> String {
    match quantity {
        Quantity::Allocations => units::counted(value, "block", "blocks"),
        Quantity::Faults => units::counted(value, "fault", "faults"),
        _ => units::counted(value, "byte", "bytes"),
    }
}

fn subject(limit: &Limit) -> String {
    let function = limit.function.as_ref().map(|pattern| format!(":{pattern}")).unwrap_or_default();
    format!("{}{function}", limit.quantity.name())
}

fn bound(limit: &Limit) -> String {
    match limit.bound {
        Bound::Absolute(most) => units::value(most, limit.quantity.unit()),
        Bound::Increase(more) => signed(units::value(more, limit.quantity.unit())),
        Bound::PercentIncrease(more) => format!("{more:+}%"),
    }
}

fn figures(finding: &Finding) -> String {
    let (quantity, limit) = (finding.limit.quantity, bound(&finding.limit));
    let Some(value) = finding.value else { return format!("is unknown; the limit is {limit}") };
    let change = match finding.change() {
        Some((0, _)) => ", as in the base".into(),
        Some((change, Some(percent))) => format!(", {} ({percent:+.1}%) on the base", signed(exact(change, quantity))),
        Some((change, None)) => format!(", {} on the base", signed(exact(change, quantity))),
        None => String::new(),
    };
    let excess = finding.excess().filter(|_| finding.outcome == Outcome::Over && !finding.limit.bound.needs_base());
    let excess = excess.map(|excess| format!(", exceeded by {}", exact(excess, quantity))).unwrap_or_default();
    format!("is {}{change}; the limit is {limit}{excess}", units::value(value, quantity.unit()))
}

/// The problem and the remedy.
fn doubt_parts(doubt: &Doubt) -> (String, &'static str) {
    let name = |which: &Recording| if *which == Recording::Base { "The base" } else { "The recording" };
    match doubt {
        Doubt::CutShort(which) => (
            format!("{} is cut short or still being written.", name(which)),
            "Let heft record finish, and check again.",
        ),
        Doubt::Lost(which, count) => {
            let lost = units::counted(*count as i64, "event", "events");
            (format!("{} lost {lost}.", name(which)), "Record again with a larger --buffer.")
        }
        Doubt::Lacks(which, quantity, reason) => {
            let remedy = match quantity {
                Quantity::Faults => "Use `heft record` without --only heap.",
                Quantity::Rss => "Use `heft record` on a run that lasts over 10 ms.",
                Quantity::Leaked => "Use `heft record --scan`.",
                Quantity::Pss => "Use `heft record` without --only.",
                _ => "Record a dynamically linked program with `heft record -- COMMAND`.",
            };
            (format!("{} holds no `{}`: {reason}.", name(which), quantity.name()), remedy)
        }
        Doubt::NoBase => ("The limit is relative, and there is no base.".into(), "Add --base FILE."),
        Doubt::NoSuchFunction(pattern) => (
            format!("No function on a recorded stack matches `{pattern}`."),
            "Check the name and the program's symbols, or give a limit of 0 if it should allocate nothing.",
        ),
        Doubt::WithinSamplingError(quantity, error) => (
            format!(
                "The estimate may be off by {}, which is too much to judge it.",
                units::value(*error, quantity.unit())
            ),
            "Record without --sample.",
        ),
        Doubt::TracedDifferently => {
            ("Only one of the recordings saw faults inside system calls.".into(), "Record both with the same rights.")
        }
    }
}

fn doubt_words(doubt: &Doubt) -> String {
    let (problem, remedy) = doubt_parts(doubt);
    format!("{problem} {remedy}")
}

/// For a limit that a caveat voids. The caveat's own sentence comes before the answer.
fn write_voided(check: &Check, style: Style, output: &mut impl Write) -> io::Result<()> {
    let ids = BTreeSet::from_iter(check.caveats.voiding().map(|caveat| names::printable(caveat.cause.id())));
    let is_of_heap =
        check.caveats.voiding().any(|caveat| matches!(caveat.cause, Cause::Source(_) | Cause::MemoryUnseen { .. }));
    let is_of_scan = |cause: &Cause| {
        matches!(cause, Cause::NotScanned { .. } | Cause::ScanHadUnknownBlocks | Cause::ScanUnread { .. })
    };
    let is_of_heap = is_of_heap || check.caveats.voiding().any(|caveat| is_of_scan(&caveat.cause));
    let part = if is_of_heap { "Part of the heap" } else { "The peak" };
    paragraph(&format!("{part} was not seen, so the true figure may be higher."), INDENT, style, output)?;
    writeln!(output, "{:INDENT$}To accept that, add --allow {}", "", Vec::from_iter(ids).join(","))
}

fn write_sites(finding: &Finding, top: usize, style: Style, output: &mut impl Write) -> io::Result<()> {
    let (quantity, Some(first)) = (finding.limit.quantity, finding.sites.first()) else { return Ok(()) };
    let heading = if first.base.is_some() { "Grew most" } else { "Largest" };
    writeln!(
        output,
        "{:INDENT$}{heading}{}:",
        "",
        if quantity == Quantity::Rss { ", at the heap's peak" } else { "" }
    )?;
    let figure = |change: &Change| match change.base {
        Some(_) => signed(exact(change.increase(), quantity)),
        None => exact(change.value, quantity),
    };
    let width = INDENT + 2 + figure(first).chars().count();
    // Two runs always differ by a fault here and a byte there.
    let top = if top == usize::MAX { top } else { top.min(finding.notable_sites()) };
    for change in finding.sites.iter().take(top) {
        let new = if change.base == Some(0) { "  (new)" } else { "" };
        writeln!(output, "{:>width$}  {}{new}", figure(change), site_line(&change.site, width + 9, style))?;
    }
    write_rest(finding.sites.len(), top, INDENT + 2, output)
}

fn verdict(check: &Check) -> String {
    let outcome = check.outcome();
    let count = check.findings.iter().filter(|finding| finding.outcome == outcome).count();
    let limits = units::counted(check.findings.len() as i64, "limit", "limits");
    let basis = if check.caveats.sample_period().is_some() { ", by estimates from samples" } else { "" };
    match outcome {
        Outcome::Within => format!("Within budget: {limits} kept{basis}."),
        Outcome::Refused => format!("Not passed: {count} of {limits} cannot be judged."),
        Outcome::Over => format!("Over budget: {count} of {limits} exceeded{basis}."),
    }
}

/// `top` is the most sites for each limit that is exceeded.
pub fn write_text(check: &impl ToCurrent<Check>, top: usize, style: Style, output: &mut impl Write) -> io::Result<()> {
    let check = &*check.to_current();
    let mut told = Vec::new();
    for finding in &check.findings {
        let (_, label, colour) = outcome_names(finding.outcome);
        let (label, subject) = (style.paint(colour, &format!("{label:INDENT$}")), subject(&finding.limit));
        writeln!(output, "{label}{} {}", style.bold(&names::printable(&subject)), figures(finding))?;
        for doubt in &finding.doubts {
            if !told.contains(&doubt) {
                told.push(doubt);
                paragraph(&names::printable(&doubt_words(doubt)), INDENT, style, output)?;
            }
        }
        if finding.outcome == Outcome::Refused && finding.doubts.is_empty() {
            write_voided(check, style, output)?;
        }
        if finding.outcome == Outcome::Over {
            write_sites(finding, top, style, output)?;
        }
    }
    let mut quantities = check.findings.iter().map(|finding| finding.limit.quantity);
    let figure =
        quantities.rfind(|it| matches!(it, Quantity::Live | Quantity::Leaked)).unwrap_or(Quantity::Live).name();
    if check.runtimes_own.samples != 0 {
        let kept = held(check.runtimes_own);
        writeln!(output, "\nLeft out of {figure}: {kept} that libc, the loader and the runtimes keep for themselves.")?;
    }
    write_suppressed(&check.suppressed, figure, style, output)?;
    writeln!(output, "\n{}", verdict(check))
}

/// `figure` names what they are left out of.
pub(super) fn write_suppressed(
    rules: &[Suppressed],
    figure: &str,
    style: Style,
    output: &mut impl Write,
) -> io::Result<()> {
    if !rules.is_empty() {
        writeln!(output, "\n{}", style.bold(&format!("Suppressed, and left out of {figure}:")))?;
    }
    for rule in rules {
        let amount = if rule.amount.samples == 0 { "unused".into() } else { units::bytes(rule.amount.bytes) };
        writeln!(output, "{amount:>11}  {}", names::printable(&rule.text))?;
    }
    Ok(())
}

fn finding_fields(finding: &Finding, top: usize) -> Value {
    let site = |change: &Change| {
        let increase = change.base.map(|_| change.increase());
        site_with(&change.site, json!({ "value": change.value, "base": change.base, "change": increase }))
    };
    json!({
        "name": finding.limit.quantity.name(),
        "function": finding.limit.function.as_ref().map(|pattern| pattern.as_str()),
        "unit": finding.limit.quantity.unit().name(),
        "limit": bound(&finding.limit),
        "outcome": outcome_names(finding.outcome).0,
        "value": finding.value,
        "base": finding.base,
        "change": finding.change().map(|(change, _)| change),
        "allowed": finding.allowed,
        "doubts": finding.doubts.iter().map(doubt_words).collect::<Value>(),
        "sites": finding.sites.iter().take(top).map(site).collect::<Value>(),
    })
}

pub fn write_json(check: &impl ToCurrent<Check>, top: usize, output: &mut impl Write) -> io::Result<()> {
    let check = &*check.to_current();
    let suppressed = check.suppressed.iter();
    let suppressed = suppressed
        .map(|rule| json!({ "pattern": rule.text, "bytes": rule.amount.bytes, "blocks": rule.amount.blocks() }));
    let fields = json!({
        "passed": check.outcome() == Outcome::Within,
        "outcome": outcome_names(check.outcome()).0,
        "text": verdict(check),
        "limits": check.findings.iter().map(|finding| finding_fields(finding, top)).collect::<Value>(),
        "suppressed": suppressed.collect::<Value>(),
        "runtime": json::amount_fields(check.runtimes_own),
    });
    json::write_with_caveats(&fields, caveat_fields(check), output)
}

/// A doubt voids its limit, so it is listed as a caveat too, in place of a milder one with the same id.
fn caveat_fields(check: &Check) -> CaveatFields {
    let mut doubts: Vec<Worded> = Vec::new();
    for doubt in check.findings.iter().flat_map(|finding| &finding.doubts) {
        let (id, text, figures) = (doubt.id().into(), doubt_words(doubt), Map::new());
        let remedy = Some(doubt_parts(doubt).1.into());
        let worded = Worded { id, voids: true, text, remedy, figures, weight: Weight::Voids, is_in_answer: true };
        doubts.extend((!doubts.contains(&worded)).then_some(worded));
    }
    let mut fields = CaveatFields::from(&check.caveats);
    fields.caveats.retain(|caveat| doubts.iter().all(|doubt| doubt.id != caveat.id));
    fields.caveats.splice(..0, doubts);
    fields
}
