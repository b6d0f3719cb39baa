//! The one-screen summary.

use std::io::{self, Write};

use heft_analysis::{FaultSummary, PeakInRam, Summary};
use heft_model::{Amount, Ending, Unit};
use heft_query::{Metric, Section, SiteRow, ToCurrent};

use crate::{Style, names, units};

/// The columns before the name.
const FIGURES_WIDTH: usize = 21;
const SIGNALS: [&str; 16] = [
    "", "HUP", "INT", "QUIT", "ILL", "TRAP", "ABRT", "BUS", "FPE", "KILL", "USR1", "SEGV", "USR2", "PIPE", "ALRM",
    "TERM",
];

/// How a run ended, as the start of a sentence.
pub(crate) fn outcome(ending: Option<Ending>) -> String {
    match ending {
        Some(Ending::Exited { status }) => format!("Exited with status {status}"),
        Some(Ending::Killed { signal }) => match SIGNALS.get(signal as usize) {
            Some(name) => format!("Killed by SIG{name}"),
            None => format!("Killed by signal {signal}"),
        },
        Some(Ending::Stopped) => "Still running when the recording stopped".into(),
        None => "The recording is cut short".into(),
    }
}

fn held(amount: Amount) -> String {
    // Some profilers' files do not count blocks.
    if amount.block_parts == 0 && amount.bytes != 0 {
        return units::bytes(amount.bytes);
    }
    format!("{} in {}", units::bytes(amount.bytes), units::counted(amount.blocks(), "block", "blocks"))
}

fn ram_figures(PeakInRam { section, is_estimate, .. }: &PeakInRam) -> String {
    let time = section.time.map(|time| format!(", at {}", units::time(time))).unwrap_or_default();
    format!("{}{}{time}", if *is_estimate { "about " } else { "" }, units::bytes(section.total.bytes))
}

/// The total, and on a second line the commonest kinds.
fn fault_figures(faults: &FaultSummary) -> String {
    const KINDS_SHOWN: usize = 4;
    let total = faults.section.total;
    let mut text = format!("{}, taking {}", units::count(total.samples), units::nanoseconds(total.nanoseconds));
    if faults.hefts.samples != 0 {
        text += &format!(" (and {} of heft's own)", units::count(faults.hefts.samples));
    }
    for (index, (kind, amount)) in faults.kinds.iter().take(KINDS_SHOWN).enumerate() {
        text += &format!("{}{} {}", if index == 0 { "\n  " } else { ", " }, units::count(amount.samples), kind.name());
    }
    match faults.kinds.iter().skip(KINDS_SHOWN).map(|(_, amount)| amount.samples).sum() {
        0 => text,
        rest => format!("{text}, {} more", units::count(rest)),
    }
}

/// `top` is the most sites in each section.
pub fn write(summary: &impl ToCurrent<Summary>, top: usize, style: Style, output: &mut impl Write) -> io::Result<()> {
    let summary = &*summary.to_current();
    let run = &summary.run;
    let command = names::shell_line(&run.command);
    writeln!(output, "{}", style.bold(&names::elide(&command, style.width.unwrap_or(200))))?;
    let has_ended = run.ending == Some(Ending::Stopped) && summary.have_all_ended && summary.processes > 0;
    let outcome = if has_ended { "Ended".into() } else { outcome(run.ending) };
    let cause = if run.was_out_of_memory { ", just as the OOM killer struck" } else { "" };
    let outcome = format!("{outcome} after {}{cause}", units::time(run.duration));
    let processes = units::counted(summary.processes as i64, "process", "processes");
    match &run.origin {
        Some(origin) => writeln!(output, "{}", names::printable(origin))?,
        None if summary.processes == 0 => return writeln!(output, "{outcome}. No heap was recorded."),
        None => {
            let threads = units::counted(summary.threads as i64, "thread", "threads");
            let heap = if Metric::Live.is_held_by(run) { "" } else { ". No heap was recorded." };
            writeln!(output, "{outcome}; {processes}, {threads}{heap}")?
        }
    }
    if let Some(in_ram) = summary.in_ram.as_ref().filter(|_| summary.processes > 1) {
        let processes = units::counted(in_ram.processes as i64, "process", "processes");
        writeln!(output, "Peak in RAM: {}, in {processes}, with each page counted once (PSS)", ram_figures(in_ram))?;
    }
    if let Some((process, bytes)) = &summary.peak_rss {
        let whose = if summary.processes > 1 { format!(", in {}", names::printable(process)) } else { String::new() };
        let bound = if summary.may_rss_be_higher { "at least " } else { "" };
        writeln!(output, "Peak RSS: {bound}{}{whose}", units::bytes(*bytes as i64))?;
    }
    if let Some(period) = run.scale.period() {
        writeln!(output, "Heap figures are estimates: sampled every {}", units::bytes(period as i64))?;
    }

    let at = |section: &Section| section.time.map(|time| format!(", at {}", units::time(time))).unwrap_or_default();
    let Summary { peak, end, allocated, mapped, .. } = summary;
    let mut sections = vec![
        ("Peak heap", held(peak.total) + &at(peak), peak, Unit::Bytes, top),
        ("Live at the end", held(end.total) + &at(end), end, Unit::Bytes, top),
    ];
    // For dumps the peak is often the last one, and then it is shown only once.
    if !Metric::Live.is_held_by(run) {
        sections.clear();
    } else if run.origin.is_some() && peak.total == end.total {
        sections.remove(0);
    }
    if Metric::Allocated.is_held_by(run) {
        let temporary = Metric::Temporary
            .is_held_by(run)
            .then(|| format!(", {:.0}% of them temporary", summary.temporary_percent()));
        sections.push((
            "Allocated",
            held(allocated.total) + &temporary.unwrap_or_default(),
            allocated,
            Unit::Count,
            top,
        ));
    }
    if mapped.total.bytes != 0 {
        sections.push((
            "Peak mapped",
            units::bytes(mapped.total.bytes) + &at(mapped),
            mapped,
            Unit::Bytes,
            top.div_ceil(2),
        ));
    }
    if let Some(in_ram) = summary.in_ram.as_ref().filter(|in_ram| !in_ram.section.sites.is_empty()) {
        sections.push((
            "In RAM at the peak, by who touched it",
            ram_figures(in_ram),
            &in_ram.section,
            Unit::Bytes,
            top,
        ));
    }
    if let Some(faults) = &summary.faults {
        sections.push(("Page faults", fault_figures(faults), &faults.section, Unit::Count, top));
    }
    let shown = || sections.iter().flat_map(|&(_, _, section, _, top)| section.sites.iter().take(top));
    let source_width = shown().map(|site| source(site).chars().count()).max().unwrap_or(0);
    let name = |site: &SiteRow| style.fit(&site_name(site), FIGURES_WIDTH + source_width + 2);
    let name_width = shown().map(|site| name(site).chars().count()).max().unwrap_or(0);
    for (heading, figures, section, unit, top) in &sections {
        writeln!(output, "\n{} {figures}", style.bold(&format!("{heading}:")))?;
        for site in section.sites.iter().take(*top) {
            let (figure, share) = (units::value(unit.figure(site.amount), *unit), section.percent(site, *unit));
            let line =
                format!("{figure:>11} {share:>6.1}%  {:name_width$}  {}", name(site), style.faint(&source(site)));
            writeln!(output, "{}", line.trim_end())?;
        }
    }
    Ok(())
}

/// `function`, or `function via wrapper`.
pub(crate) fn site_name(site: &SiteRow) -> String {
    let via = site.wrapper.as_ref().map(|wrapper| format!(" via {}", names::shorten(wrapper, 0)));
    format!("{}{}", site.function, via.unwrap_or_default())
}

/// The file and line, or failing that the library.
pub(crate) fn source(site: &SiteRow) -> String {
    let text = match (&site.source, &site.library) {
        (Some((file, 0)), _) => names::short_path(file).into(),
        (Some((file, line)), _) => format!("{}:{line}", names::short_path(file)),
        (None, Some(library)) if !site.function.starts_with(&format!("{library}+")) => library.clone(),
        _ => String::new(),
    };
    names::printable(&text).into_owned()
}
