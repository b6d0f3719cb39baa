//! `heft explain leaks`.

use std::io::{self, Write};

use heft_analysis::{Allocated, Leak, Leaks};

use super::check::write_suppressed;
use super::layout::{callers, mention, paragraph, site_line, write_rest};
use super::scan_fields as fields;
use super::scanned::{INDENT, blocks, of_types, size, when};
use crate::{Style, json, units};

pub(super) fn headline(leaks: &Leaks) -> String {
    let (when, reachable) = (when(&leaks.scans), units::bytes(leaks.reachable.bytes));
    let total = size(leaks.total.bytes, &leaks.scans);
    match leaks.leaks[..] {
        [] if leaks.scans.base.is_some() => format!("Nothing was leaked {when}."),
        _ if leaks.scans.base.is_some() => format!("{total} in {} was leaked {when}.", blocks(leaks.total)),
        [] if leaks.suppressed.iter().any(|rule| rule.amount.samples != 0) => {
            format!("Nothing is leaked {when} but what is suppressed. {reachable} is reachable.")
        }
        [] => format!("No leak was found {when}. {reachable} is reachable."),
        _ => format!("{total} in {} is leaked {when}. {reachable} is reachable.", blocks(leaks.total)),
    }
}

pub(super) fn leak_words(leak: &Leak) -> String {
    let own = format!("{}{} ({})", blocks(leak.own), of_types(&leak.types), units::bytes(leak.own.bytes));
    match leak.cycles {
        Some(count) => format!(
            "{own} in {}: they point to each other, and nothing else does.",
            units::counted(count, "cycle", "cycles")
        ),
        None => format!("Nothing points to {own}."),
    }
}

fn write_parts(
    heading: &str,
    parts: &[Allocated],
    top: usize,
    style: Style,
    output: &mut impl Write,
) -> io::Result<()> {
    for Allocated { path, types } in parts.iter().take(top) {
        let (amount, site) = (path.site.amount, mention(&path.site));
        let text =
            format!("{heading}: {}{} ({}) from {site}", blocks(amount), of_types(types), units::bytes(amount.bytes));
        paragraph(&text, INDENT, style, output)?;
    }
    write_rest(parts.len(), top, INDENT, output)
}

/// `top` is the most entries in each list.
pub fn write_text(leaks: &Leaks, top: usize, style: Style, output: &mut impl Write) -> io::Result<()> {
    writeln!(output, "{}", headline(leaks))?;
    for leak in leaks.leaks.iter().take(top) {
        let site = &leak.path.site;
        writeln!(output, "\n{:>11}  {}", size(site.amount.bytes, &leaks.scans), site_line(site, INDENT, style))?;
        for text in callers(&leak.path).into_iter().chain([leak_words(leak)]) {
            paragraph(&text, INDENT, style, output)?;
        }
        if leak.members.len() > 1 {
            write_parts("In the cycles", &leak.members, top, style, output)?;
        }
        write_parts("Lost with them", &leak.indirect, top, style, output)?;
    }
    if leaks.leaks.len() > top {
        writeln!(output)?;
    }
    write_rest(leaks.leaks.len(), top, INDENT, output)?;
    write_suppressed(&leaks.suppressed, "the above", style, output)
}

pub fn write_json(leaks: &Leaks, top: usize, output: &mut impl Write) -> io::Result<()> {
    let leak = |leak: &Leak| fields::Leak {
        site: fields::Allocated::new(&leak.path, &leak.types),
        kind: if leak.cycles.is_some() { "cycle" } else { "lost" },
        own: leak.own.into(),
        cycles: leak.cycles,
        members: fields::Allocated::list(&leak.members, top),
        indirect: fields::Allocated::list(&leak.indirect, top),
        text: leak_words(leak),
    };
    let suppressed = leaks.suppressed.iter();
    let fields = fields::Leaks {
        scanned: fields::Scanned::new(("leaks", headline(leaks)), leaks.total, &leaks.scans, &leaks.caveats),
        reachable: leaks.reachable.into(),
        leaks: leaks.leaks.iter().take(top).map(leak).collect(),
        suppressed: suppressed
            .map(|it| fields::SuppressedLeaks { pattern: it.text.clone(), amount: it.amount.into() })
            .collect(),
    };
    json::write_line(&fields, output)
}
