//! What the page opens on. Each lead links to its stacks, its time and its source.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use heft_analysis::{Highlight, Lead, Overview, Part, Trail};
use heft_model::Unit;

use super::timeline::place;
use crate::analysis::fields::PartName;
use crate::analysis::highlights::{LeadWords, words};
use crate::markup::escape;
use crate::source::Excerpt;
use crate::{caveats, names, sites, units};

const NAME_ROOM: usize = 70;

/// Where a source file may be now.
pub type Places<'a> = &'a dyn Fn(&Path) -> Vec<PathBuf>;

pub(super) fn write(overview: &Overview, places: Places<'_>, output: &mut impl Write) -> io::Result<()> {
    let said = [caveats::warnings(&overview.caveats), caveats::notes(&overview.caveats)].concat();
    for (highlight, trails) in overview.highlights.iter().zip(&overview.trails) {
        let words = words(highlight);
        write!(output, r#"<section class="highlight" id="{}">"#, highlight.topic.name())?;
        writeln!(output, "<h2>{} <span>{}</span></h2>", words.title, escape(&words.headline))?;
        write_caveats(highlight, true, &said, output)?;
        for ((lead, words), trail) in highlight.leads.iter().zip(&words.leads).zip(trails) {
            write_lead(overview, lead, words, trail, output)?;
            write_source(overview, lead, trail, places, output)?;
        }
        write_caveats(highlight, false, &said, output)?;
        writeln!(output, "</section>")?;
    }
    Ok(())
}

/// Those that void it, or the others, unless they are `said` elsewhere on the page.
fn write_caveats(highlight: &Highlight, voids: bool, said: &[String], output: &mut impl Write) -> io::Result<()> {
    let class = if voids { "warning" } else { "hint" };
    let all = caveats::all(&highlight.caveats);
    let mut new = all.iter().filter(|caveat| caveat.voids == voids && !said.contains(&caveat.text));
    new.try_for_each(|caveat| writeln!(output, r#"<p class="{class}">{}</p>"#, escape(&caveat.text)))
}

fn write_lead(
    overview: &Overview,
    lead: &Lead,
    words: &LeadWords,
    trail: &Trail,
    output: &mut impl Write,
) -> io::Result<()> {
    let (name, source) = match (&lead.part, &words.name) {
        (Part::Path(path), _) => {
            let caller =
                path.callers.first().map(|caller| format!(" from {}", names::shorten(&caller.function, NAME_ROOM)));
            (sites::site_name(&path.site), sites::source(&path.site) + &caller.unwrap_or_default())
        }
        (_, PartName::Other { name }) => (name.clone(), String::new()),
        _ => Default::default(),
    };
    let (name, source) = (escape(&names::shorten(&name, NAME_ROOM)), escape(&source));
    write!(
        output,
        r#"<p class="lead"><b>{}</b><span title="{}">"#,
        words.figure,
        escape(words.text.as_deref().unwrap_or(""))
    )?;
    write!(output, "{name} <small>{source}</small></span><small>{}</small>", escape(&words.remark))?;
    if let (Some(table), Part::Path(path)) = (trail.table, &lead.part) {
        let function = escape(&path.site.function);
        write!(output, r##"<a href="#stacks-{table}" data-table="{table}" data-function="{function}">Stacks</a>"##)?;
    }
    if let Some((from, to)) = lead.times.filter(|_| !overview.tracks.is_empty()) {
        let [from, to] = [from, to].map(|time| 100.0 * place(time.as_nanos() as u64, &overview.times));
        write!(output, r##"<a href="#timeline" data-from="{from:.2}" data-to="{to:.2}">Timeline</a>"##)?;
    }
    writeln!(output, "</p>")
}

fn write_source(
    overview: &Overview,
    lead: &Lead,
    trail: &Trail,
    places: Places<'_>,
    output: &mut impl Write,
) -> io::Result<()> {
    let Some(listing) = &trail.listing else { return Ok(()) };
    let excerpt = Excerpt::of(listing, places, overview.summary.run.started);
    let unit: Unit = lead.evidence.unit;
    write!(output, r#"<details class="source"><summary>Source</summary>"#)?;
    excerpt.problem.iter().try_for_each(|problem| write!(output, r#"<p class="hint">{}</p>"#, escape(problem)))?;
    write!(output, "<pre>")?;
    for line in &excerpt.lines {
        let figure = if line.total == 0 { String::new() } else { units::value(line.total, unit) };
        let (number, text) = (line.number, escape(line.text.as_deref().unwrap_or_default()));
        writeln!(output, "<b>{figure:>11}</b> {number:>6}  {text}")?;
    }
    writeln!(output, "</pre></details>")
}
