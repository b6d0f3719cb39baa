//! A site in words: its function, what it called, and where it is.

use heft_query::SiteRow;

use crate::{Style, names};

/// The longest name after "via".
const WIDEST_VIA: usize = 48;

/// `function`, or `function via callee`.
pub(crate) fn site_name(site: &SiteRow) -> String {
    let via = site.wrapper.as_ref().map(|via| format!(" via {}", names::elide(&names::shorten(via, 0), WIDEST_VIA)));
    format!("{}{}", site.function, via.unwrap_or_default())
}

/// The file and line, or failing that the library.
pub(crate) fn source(site: &SiteRow) -> String {
    let text = match (&site.source, &site.library) {
        (Some((file, 0)), _) => names::short_path(file).into(),
        (Some((file, line)), _) => format!("{}:{line}", names::short_path(file)),
        (None, Some(library)) if library.starts_with('[') => String::new(),
        (None, Some(library)) if !site.function.starts_with(&format!("{library}+")) => library.clone(),
        _ => String::new(),
    };
    names::printable(&text).into_owned()
}

/// `function via callee  file:line`, for a line of which `used` columns are taken.
pub(crate) fn site_line(site: &SiteRow, used: usize, style: Style) -> String {
    let source = source(site);
    let name = style.fit(&site_name(site), used + source.chars().count() + 2);
    if source.is_empty() { style.bold(&name) } else { format!("{}  {}", style.bold(&name), style.faint(&source)) }
}
