//! `heft explain holders`.

use std::io::{self, Write};

use heft_analysis::{HeldPath, Holder, Holders};

use super::layout::{mention, paragraph, share, short_name, write_rest};
use super::scan_fields as fields;
use super::scanned::{INDENT, blocks, size, when};
use crate::{Style, json, units};

/// The columns before a path.
const PATH_INDENT: usize = 2 * INDENT - 2;
/// Text names this many sites for a path, unless all are asked for.
const SITES_SHOWN: usize = 2;

pub(super) fn headline(holders: &Holders) -> String {
    let (total, when) = (size(holders.total.bytes, &holders.scans), when(&holders.scans));
    match holders.leaked.samples {
        _ if holders.scans.base.is_some() => format!("What is reachable changed by {total} {when}."),
        0 => format!("{total} in {} is reachable {when}.", blocks(holders.total)),
        _ => {
            let leaked = units::bytes(holders.leaked.bytes);
            format!("{total} in {} is reachable {when}. {leaked} more is leaked.", blocks(holders.total))
        }
    }
}

pub(super) fn holder_words(holders: &Holders, holder: &Holder) -> String {
    let share = holders.percent(holder).map(|percent| format!("{}, ", share(percent))).unwrap_or_default();
    match holder.alone.bytes {
        alone if alone == holder.amount.bytes || holders.scans.base.is_some() => {
            format!("{share}{}", blocks(holder.amount))
        }
        0 => format!("{share}{}, all of which other roots reach too", blocks(holder.amount)),
        alone => format!("{share}{}; it alone reaches {}", blocks(holder.amount), units::bytes(alone)),
    }
}

pub(super) fn sites_words(path: &HeldPath, most: usize) -> String {
    let (mut names, mut rest) = (Vec::new(), false);
    for name in path.sites.iter().map(|site| mention(&site.path.site)) {
        match names.contains(&name) {
            false if names.len() < most => names.push(name),
            is_known => rest |= !is_known,
        }
    }
    format!("{} from {}{}", blocks(path.amount), names.join(", "), if rest { " and others" } else { "" })
}

/// `top` is the most holders, and the most paths of each.
pub fn write_text(holders: &Holders, top: usize, style: Style, output: &mut impl Write) -> io::Result<()> {
    writeln!(output, "{}", headline(holders))?;
    for holder in holders.holders.iter().take(top) {
        let (name, words) = (style.bold(&short_name(&holder.name)), style.faint(&holder_words(holders, holder)));
        writeln!(output, "\n{:>11}  {name}  {words}", size(holder.amount.bytes, &holders.scans))?;
        for path in holder.paths.iter().take(top) {
            let steps = Vec::from_iter(path.steps.iter().map(|step| short_name(step))).join(" → ");
            writeln!(output, "{:>1$}  {steps}", size(path.amount.bytes, &holders.scans), PATH_INDENT - 2)?;
            paragraph(
                &sites_words(path, if top == usize::MAX { top } else { SITES_SHOWN }),
                PATH_INDENT,
                style,
                output,
            )?;
        }
        write_rest(holder.paths.len(), top, PATH_INDENT, output)?;
    }
    if holders.holders.len() > top {
        writeln!(output)?;
    }
    write_rest(holders.holders.len(), top, INDENT, output)
}

pub fn write_json(holders: &Holders, top: usize, output: &mut impl Write) -> io::Result<()> {
    let path = |path: &HeldPath| fields::HeldPath {
        steps: path.steps.clone(),
        amount: path.amount.into(),
        sites: fields::Allocated::list(&path.sites, top),
    };
    let holder = |holder: &Holder| fields::Holder {
        name: holder.name.clone(),
        amount: holder.amount.into(),
        percent: holders.percent(holder),
        alone: holder.alone.into(),
        paths: holder.paths.iter().take(top).map(path).collect(),
    };
    let fields = fields::Holders {
        scanned: fields::Scanned::new(("holders", headline(holders)), holders.total, &holders.scans, &holders.caveats),
        leaked: holders.leaked.into(),
        holders: holders.holders.iter().take(top).map(holder).collect(),
    };
    json::write_line(&fields, output)
}
