//! The one-screen summary.

use std::io::{self, Write};

use heft_analysis::{FaultSummary, PeakInRam, Summary};
use heft_model::{Amount, Ending, Patched, Unit};
use heft_query::{Metric, Section, SiteRow, ToCurrent};

use crate::sites::{site_name, source};
use crate::{Style, names, units};

const LEAST_FIGURE_WIDTH: usize = 11;
/// The columns between a figure and its name.
const SHARE_WIDTH: usize = 10;
/// A longer name does not push the sources of all other rows to the right.
const WIDEST_ALIGNED: usize = 72;
const SIGNALS: [&str; 16] = [
    "", "HUP", "INT", "QUIT", "ILL", "TRAP", "ABRT", "BUS", "FPE", "KILL", "USR1", "SEGV", "USR2", "PIPE", "ALRM",
    "TERM",
];

/// How a run ended, as the start of a sentence.
#[doc(hidden)]
pub fn outcome(ending: Option<Ending>) -> String {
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

pub(crate) fn held(amount: Amount) -> String {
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
    if !summary.patched.is_empty() {
        let shown = |it: &Patched| format!("{} in {}", it.name, heft_model::file_name(&it.path));
        let all = Vec::from_iter(summary.patched.iter().map(shown)).join("; ");
        writeln!(output, "Allocators patched: {}", names::printable(&all))?;
    }
    if let Some(period) = run.scale.period() {
        writeln!(output, "Heap figures are estimates: sampled every {}", units::bytes(period as i64))?;
    }

    let at = |section: &Section| section.time.map(|time| format!(", at {}", units::time(time))).unwrap_or_default();
    let Summary { peak, end, allocated, mapped, .. } = summary;
    let mut sections = vec![
        ("Peak heap", held(peak.total) + &at(peak), peak, Ranking::Bytes, top),
        ("Live at the end", held(end.total) + &at(end), end, Ranking::Bytes, top),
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
            Ranking::Blocks,
            top,
        ));
    }
    if mapped.total.bytes != 0 {
        sections.push((
            "Peak mapped",
            units::bytes(mapped.total.bytes) + &at(mapped),
            mapped,
            Ranking::Bytes,
            top.div_ceil(2),
        ));
    }
    if let Some(in_ram) = summary.in_ram.as_ref().filter(|in_ram| !in_ram.section.sites.is_empty()) {
        sections.push((
            "In RAM at the peak, by who touched it",
            ram_figures(in_ram),
            &in_ram.section,
            Ranking::Bytes,
            top,
        ));
    }
    if let Some(faults) = &summary.faults {
        sections.push(("Page faults", fault_figures(faults), &faults.section, Ranking::Faults, top));
    }
    write_sections(&sections, style, output)
}

/// A heading, the figures after it, the sites, what they are ranked by, and the most of them to show.
type Part<'a> = (&'static str, String, &'a Section, Ranking, usize);

#[derive(Clone, Copy)]
enum Ranking {
    Bytes,
    Blocks,
    Faults,
}

impl Ranking {
    fn unit(self) -> Unit {
        if matches!(self, Self::Bytes) { Unit::Bytes } else { Unit::Count }
    }

    fn figure(self, amount: Amount) -> String {
        match (self, self.unit().figure(amount)) {
            (Self::Bytes, bytes) => units::bytes(bytes),
            (Self::Blocks, count) => units::counted(count, "block ", "blocks"),
            (Self::Faults, count) => units::counted(count, "fault ", "faults"),
        }
    }
}

/// The runtimes' own blocks are shown however many sites come before them, unless they are too few to matter.
fn shown_sites<'a>(&(_, _, section, ranking, top): &Part<'a>) -> impl Iterator<Item = &'a SiteRow> + use<'a> {
    let matters = move |site: &&SiteRow| section.sites.len() > top && section.percent(site, ranking.unit()) >= 1.0;
    section.sites.iter().take(top).chain(section.runtimes_own().filter(matters))
}

fn write_sections(parts: &[Part<'_>], style: Style, output: &mut impl Write) -> io::Result<()> {
    let widest = |text: &dyn Fn(&Part<'_>, &SiteRow) -> String| {
        let widths = parts.iter().flat_map(|part| shown_sites(part).map(|site| text(part, site).chars().count()));
        widths.max().unwrap_or(0)
    };
    let figure_width = (2 + widest(&|part, site| part.3.figure(site.amount))).max(LEAST_FIGURE_WIDTH);
    let used = figure_width + SHARE_WIDTH + widest(&|_, site| source(site)) + 2;
    let name = |site: &SiteRow| style.fit(&site_name(site), used);
    let name_width = widest(&|_, site| name(site)).min(WIDEST_ALIGNED);
    for part @ (heading, figures, section, ranking, _) in parts {
        writeln!(output, "\n{} {figures}", style.bold(&format!("{heading}:")))?;
        for site in shown_sites(part) {
            let (figure, share) = (ranking.figure(site.amount), section.percent(site, ranking.unit()));
            let (name, source) = (name(site), style.faint(&source(site)));
            writeln!(
                output,
                "{}",
                format!("{figure:>figure_width$} {share:>6.1}%  {name:name_width$}  {source}").trim_end()
            )?;
        }
    }
    Ok(())
}
