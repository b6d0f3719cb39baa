//! Query results as text, JSON, CSV, graphs, a page and other tools' formats. No figure is computed here.
//!
//! A writer takes `&impl ToCurrent<Answer>`, which is the answer itself or its released shape from `heft-profile`.

#[doc(hidden)]
pub mod activity;
pub mod analysis;
pub mod callgrind;
#[doc(hidden)]
pub mod caveats;
pub mod checklist;
pub mod csv;
pub mod drawing;
pub mod events;
pub mod flamegraph;
pub mod folded;
pub mod graphviz;
pub mod html;
pub mod json;
mod markup;
pub mod names;
pub mod pprof;
#[cfg(test)]
mod shared_cases;
mod sites;
pub mod source;
pub mod statistics;
pub mod summary;
mod svg;
pub mod text;
pub mod trace;
#[cfg(test)]
mod typescript;
pub mod units;

#[deprecated(note = "use `analysis`")]
pub mod evidence {
    pub use crate::analysis::{check, churn, growth, rss};
}

/// How text is to be laid out.
#[derive(Clone, Copy, Debug, Default)]
pub struct Style {
    /// The terminal's columns. Without one, no name is cut to fit.
    pub width: Option<usize>,
    pub colour: bool,
}

impl Style {
    fn paint(self, code: &str, text: &str) -> String {
        if self.colour { format!("\x1b[{code}m{text}\x1b[0m") } else { text.into() }
    }

    fn bold(self, text: &str) -> String {
        self.paint("1", text)
    }

    fn faint(self, text: &str) -> String {
        self.paint("2", text)
    }

    /// A name, for a line of which `used` columns are taken.
    fn fit(self, name: &str, used: usize) -> String {
        const UNBOUNDED_WIDTH: usize = 140;
        const LEAST_ROOM: usize = 24;
        let room = self.width.unwrap_or(UNBOUNDED_WIDTH).saturating_sub(used).max(LEAST_ROOM);
        let name = names::shorten(&names::printable(name), room);
        if self.width.is_some() { names::elide(&name, room) } else { name }
    }
}
