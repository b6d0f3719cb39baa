//! The one-screen summary.

use std::io::{self, Write};

use heft_profile::query::{Metric, Section, SiteRow, Summary, Unit};
use heft_profile::{Amount, Ending};

use crate::{Style, names, units};

/// The columns before the name.
const FIGURES_WIDTH: usize = 21;
const SIGNALS: [&str; 16] = [
    "", "HUP", "INT", "QUIT", "ILL", "TRAP", "ABRT", "BUS", "FPE", "KILL", "USR1", "SEGV", "USR2", "PIPE", "ALRM",
    "TERM",
];

/// How a run ended, to follow its command in a sentence.
fn outcome(ending: Option<Ending>) -> String {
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
    format!("{} in {}", units::bytes(amount.bytes), units::counted(amount.blocks(), "block", "blocks"))
}

/// `top` is the most sites in each section.
pub fn write(summary: &Summary, top: usize, style: Style, output: &mut impl Write) -> io::Result<()> {
    let run = &summary.run;
    let command = run.command.iter().map(|word| names::shell_word(word)).collect::<Vec<_>>().join(" ");
    writeln!(output, "{}", style.bold(&names::elide(&command, style.width.unwrap_or(200))))?;
    let outcome = format!("{} after {}", outcome(run.ending), units::time(run.duration));
    let processes = units::counted(summary.processes as i64, "process", "processes");
    match &run.origin {
        Some(origin) => writeln!(output, "{}", names::printable(origin))?,
        None if summary.processes == 0 => return writeln!(output, "{outcome}. No heap was recorded."),
        None => {
            writeln!(output, "{outcome}; {processes}, {}", units::counted(summary.threads as i64, "thread", "threads"))?
        }
    }
    if let Some(period) = run.scale.period() {
        writeln!(output, "Heap figures are estimates: sampled every {}", units::bytes(period as i64))?;
    }

    let at = |section: &Section| section.time.map(|time| format!(", at {}", units::time(time))).unwrap_or_default();
    let Summary { peak, end, allocated, mapped, .. } = summary;
    let has = |metric: Metric| !run.lacks.iter().any(|lack| lack.0 == metric);
    let mut sections = vec![
        ("Peak heap", held(peak.total) + &at(peak), peak, Unit::Bytes, top),
        ("Live at the end", held(end.total) + &at(end), end, Unit::Bytes, top),
    ];
    // The highest of some dumps may well be the last, or the only one.
    if run.origin.is_some() && peak.total == end.total {
        sections.remove(0);
    }
    if has(Metric::Allocated) {
        let temporary =
            has(Metric::Temporary).then(|| format!(", {:.0}% of them temporary", summary.temporary_percent()));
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
    let shown = || sections.iter().flat_map(|&(_, _, section, _, top)| section.sites.iter().take(top));
    let source_width = shown().map(|site| source(site).chars().count()).max().unwrap_or(0);
    let name = |site: &SiteRow| {
        let via =
            site.wrapper.as_ref().map(|wrapper| format!(" via {}", names::shorten(wrapper, 0))).unwrap_or_default();
        style.fit(&format!("{}{via}", site.function), FIGURES_WIDTH + source_width + 2)
    };
    let name_width = shown().map(|site| name(site).chars().count()).max().unwrap_or(0);
    for (heading, figures, section, unit, top) in &sections {
        writeln!(output, "\n{} {figures}", style.bold(&format!("{heading}:")))?;
        for site in section.sites.iter().take(*top) {
            let value = if *unit == Unit::Bytes { site.amount.bytes } else { site.amount.blocks() };
            let (figure, share) = (units::value(value, *unit), section.percent(site, *unit));
            let line =
                format!("{figure:>11} {share:>6.1}%  {:name_width$}  {}", name(site), style.faint(&source(site)));
            writeln!(output, "{}", line.trim_end())?;
        }
    }
    Ok(())
}

/// The file and line, or failing that the library.
fn source(site: &SiteRow) -> String {
    let text = match (&site.source, &site.library) {
        (Some((file, 0)), _) => names::short_path(file).into(),
        (Some((file, line)), _) => format!("{}:{line}", names::short_path(file)),
        (None, Some(library)) if !site.function.starts_with(&format!("{library}+")) => library.clone(),
        _ => String::new(),
    };
    names::printable(&text).into_owned()
}
