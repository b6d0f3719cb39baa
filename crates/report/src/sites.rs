//! A site in words: its function, what it called, and where it is.

use heft_query::SiteRow;

use crate::{Style, names};

/// The longest name after "via".
const WIDEST_VIA: usize = 44;

/// Keeps the crate or namespace, which says whose it is, and as much of the end as fits.
fn short_callee(name: &str) -> String {
    // glibc has a `memset` for each CPU, such as `__memset_avx2_unaligned_erms`.
    if name.starts_with("__mem") || name.starts_with("__str") {
        return name.split('_').nth(2).unwrap_or(name).into();
    }
    let name = names::shorten(name.trim_start_matches("__GI_").trim_end_matches("::{{closure}}"), 0);
    let Some((first, _)) = name.split_once("::").filter(|_| name.len() > WIDEST_VIA && !name.starts_with('<')) else {
        return names::elide(&name, WIDEST_VIA);
    };
    let last_two = name.rmatch_indices("::").nth(1).map(|(at, _)| at).filter(|&at| at > first.len());
    names::elide(&last_two.map_or(name.clone(), |at| format!("{first}::…{}", &name[at..])), WIDEST_VIA)
}

/// `function`, or `function via callee`.
pub(crate) fn site_name(site: &SiteRow) -> String {
    let via = site.wrapper.as_ref().map(|via| format!(" via {}", short_callee(via)));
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

#[cfg(test)]
mod tests {
    #[test]
    fn a_callee_keeps_whose_it_is_and_what_it_does() {
        let names = ["xmalloc", "__memset_avx2_erms", "std::collections::hash::map::HashMap<K,V,S>::insert"];
        assert_eq!(names.map(super::short_callee), ["xmalloc", "memset", "std::…::HashMap<…>::insert"]);
    }
}
