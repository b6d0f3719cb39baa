//! Which call tree the page means. Trees are cached, since the page asks for rows and stacks separately.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use heft_model::Unit;
use heft_query::browse::{Level, Side, Tree, TreeQuery};
use heft_query::{Filters, Grouping, Metric, Moment, Selection};
use regex::Regex;
use serde::{Deserialize, Serialize};

use super::scope::{Scope, one_of};
use crate::failure::Failure;
use crate::{App, lock};

/// The main panel's tree, the side panel's, and one to go back to.
const CACHED_TREES: usize = 3;
/// More callers than any finding has.
const MAX_PATH: usize = 16;

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
pub enum When {
    #[default]
    End,
    Peak,
    #[serde(untagged)]
    Time(u64),
}

/// Whose stacks a tree has, if not those that its metric usually has.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
pub enum Whose {
    /// For pages in RAM: those whose faults brought them in.
    Toucher,
    /// For faults: those that allocated or mapped the memory.
    Owner,
    /// For `retained`: those that allocated the blocks, and not the paths to them.
    Allocator,
}

#[derive(Clone, Default, PartialEq, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(default)]
pub struct SideQuestion {
    scope: Scope,
    /// When `live` and the other levels are measured. Any other metric is counted up to then.
    at: When,
}

#[derive(Clone, Default, PartialEq, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(default, rename_all = "camelCase")]
pub struct TreeQuestion {
    measured: SideQuestion,
    base: Option<SideQuestion>,
    metric: String,
    blocks: bool,
    whose: Option<Whose>,
    by_process: bool,
    by_kind: bool,
    by_thread: bool,
    invert: bool,
    hide_system: bool,
    /// Keeps the Python interpreter's own frames.
    show_interpreter: bool,
    cut_symbols: Vec<String>,
    cut_libraries: Vec<String>,
    /// A library's frames are not cut where they only start a program or a thread.
    spares_starters: bool,
    /// Keeps only the stacks with one of these functions.
    through_symbols: Vec<String>,
    keyword: String,
    /// Keeps only the stacks with all of these functions.
    path: Vec<String>,
    least_count: Option<i64>,
    greatest_count: Option<i64>,
}

/// Empty until the first request for it has built it, which the others wait for.
type Slot = Arc<Mutex<Option<Tree>>>;

/// The one that was used last comes last.
#[derive(Default)]
pub struct TreeCache(Mutex<Vec<(TreeQuestion, Slot)>>);

impl SideQuestion {
    fn side(&self, app: &App, metric: Metric) -> Result<Side, Failure> {
        let mut selection = self.scope.selection();
        match (self.at, metric.is_level()) {
            (When::Peak, true) => selection.at = Moment::Peak,
            (When::Peak, false) => return Err(Failure::bad_input(format!("{} has no peak", metric.name()))),
            // With a start, a level would be the change since then.
            (When::End, true) => selection.from = None,
            (When::End, false) => {}
            (When::Time(time), true) => {
                selection = Selection { at: Moment::Time(Duration::from_nanos(time)), from: None, ..selection };
            }
            (When::Time(time), false) => selection.to = Some(Duration::from_nanos(time)),
        }
        Ok(Side { indexed: app.recordings.get(self.scope.recording)?, selection })
    }
}

fn exactly(names: &[String]) -> Result<Vec<Regex>, Failure> {
    let patterns = names.iter().map(|name| Regex::new(&format!("^{}$", regex::escape(name))));
    patterns
        .collect::<Result<_, _>>()
        .map_err(|cause| Failure::bad_input(format!("cannot filter by that name: {cause}")))
}

impl TreeQuestion {
    pub fn build(&self, app: &App) -> Result<Tree, Failure> {
        let metric = one_of(&Metric::ALL, Metric::name, &self.metric).map_err(Failure::bad_input)?;
        let grouping = match self.whose {
            Some(Whose::Toucher) if metric.is_of_pages() => Grouping::Toucher,
            Some(Whose::Owner) if metric.is_of_faults() => Grouping::Owner,
            Some(Whose::Allocator) if metric == Metric::Retained => Grouping::Site,
            _ => Grouping::Function,
        };
        let by_kind = self.by_kind && metric.is_of_faults() && grouping != Grouping::Owner;
        let levels = [(self.by_process, Level::Process), (by_kind, Level::Kind), (self.by_thread, Level::Thread)];
        let (prune, prune_library) = (exactly(&self.cut_symbols)?, exactly(&self.cut_libraries)?);
        let focus = exactly(&self.through_symbols)?;
        let has_blocks = !metric.is_of_faults() && !metric.is_of_pages();
        let query = TreeQuery {
            metric,
            unit: if self.blocks && has_blocks { Unit::Count } else { metric.unit() },
            filters: Filters {
                focus,
                prune,
                prune_library,
                hide_system: self.hide_system,
                shows_interpreter: self.show_interpreter,
                spares_starters: self.spares_starters,
                ..Filters::default()
            },
            grouping,
            levels: levels.into_iter().filter_map(|(is_shown, level)| is_shown.then_some(level)).collect(),
            invert: self.invert,
            keyword: self.keyword.clone(),
            path: self.path.iter().take(MAX_PATH).cloned().collect(),
            counts: self.least_count.unwrap_or(i64::MIN)..=self.greatest_count.unwrap_or(i64::MAX),
        };
        let base = self.base.as_ref().map(|base| base.side(app, metric)).transpose()?;
        Ok(Tree::new(query, self.measured.side(app, metric)?, base)?)
    }

    pub fn with_tree<T>(&self, app: &App, look: impl FnOnce(&mut Tree) -> T) -> Result<T, Failure> {
        let slot = app.trees.slot_for(self);
        let mut slot = lock(&slot);
        let tree = slot.take().map_or_else(|| self.build(app), Ok)?;
        Ok(look(slot.insert(tree)))
    }
}

impl TreeCache {
    pub fn clear(&self) {
        lock(&self.0).clear();
    }

    fn slot_for(&self, question: &TreeQuestion) -> Slot {
        let mut trees = lock(&self.0);
        let place = trees.iter().position(|(kept, _)| kept == question);
        let slot = place.map(|place| trees.remove(place).1).unwrap_or_default();
        trees.push((question.clone(), slot.clone()));
        if trees.len() > CACHED_TREES {
            // Freeing a large tree takes longer than some answers do.
            let oldest = trees.remove(0);
            _ = std::thread::Builder::new().spawn(move || drop(oldest));
        }
        slot
    }
}
