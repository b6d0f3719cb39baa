//! The questions that the page asks, by name.
//!
//! The types of each question and answer are those of its function here. `typescript` writes them out for the page.
//! Times are in nanoseconds. Addresses are hexadecimal text, because a JavaScript number cannot hold them all.

// Figures come from `heft-query` and `heft-analysis`, so that they are those of the terminal.
#![deny(clippy::arithmetic_side_effects, clippy::float_arithmetic)]

mod addresses;
mod caveats;
mod events;
mod explain;
mod highlights;
mod over_time;
mod overview;
mod scope;
mod site_blocks;
mod source;
mod statistics;
mod timeline;
mod tree;
mod tree_csv;
mod tree_question;
#[cfg(test)]
mod typescript;

use std::io::Write;

use serde::Serialize;
use serde::de::DeserializeOwned;
pub use tree_question::TreeCache;
#[cfg(test)]
use ts_rs::TS as Typed;

use crate::failure::Failure;
use crate::{App, record, upload};

/// Stands in for `ts_rs::TS`, which only the tests build.
#[cfg(not(test))]
trait Typed {}
#[cfg(not(test))]
impl<T> Typed for T {}

type Handler = dyn Fn(&App, &[u8]) -> Result<Vec<u8>, Failure>;

struct Route {
    name: &'static str,
    /// From JSON to JSON.
    handler: Box<Handler>,
    #[cfg(test)]
    declare: fn(&mut typescript::Declarations, &str),
}

fn routes() -> Vec<Route> {
    vec![
        Route::without_question("overview", overview::overview),
        Route::without_question("catch-up", overview::after_reloading),
        Route::new("close", overview::close),
        Route::new("highlight", highlights::highlight),
        Route::new("heap-over-time", over_time::heap),
        Route::new("ledger-over-time", over_time::ledger),
        Route::new("site-blocks", site_blocks::site_blocks),
        Route::new("lanes", timeline::lanes),
        Route::new("tracks", timeline::tracks),
        Route::new("probe", timeline::probe),
        Route::new("statistics", statistics::statistics),
        Route::new("events", events::page),
        Route::new("event", events::details),
        Route::new("event-row", events::row),
        Route::new("areas", addresses::areas),
        Route::new("plot", addresses::plot),
        Route::new("tree", tree::page),
        Route::new("heaviest-stack", tree::heaviest_stack),
        Route::new("source", source::excerpts),
        Route::new("flame", tree::flame),
        Route::new("functions", tree::functions),
        Route::new("neighbours", tree::neighbours),
        Route::new("sites", explain::sites),
        Route::new("rss", explain::rss),
        Route::new("growth", explain::growth),
        Route::new("churn", explain::churn),
        Route::new("owners", explain::owners),
        Route::new("open-upload", upload::open),
        Route::without_question("record-defaults", record::defaults),
        Route::new("record-preview", record::preview),
        Route::new("record-start", record::start),
        Route::without_question("record-status", record::status),
        Route::without_question("record-stop", record::stop),
        Route::new("scan", record::scan),
        Route::without_question("processes", record::processes),
    ]
}

impl Route {
    fn new<Question, Answer>(name: &'static str, answer: fn(&App, Question) -> Result<Answer, Failure>) -> Self
    where
        Question: DeserializeOwned + Typed + 'static,
        Answer: Serialize + Typed + 'static,
    {
        Self {
            name,
            handler: Box::new(move |app, question| Ok(serde_json::to_vec(&answer(app, parse(question)?)?)?)),
            #[cfg(test)]
            declare: typescript::Declarations::add_route::<Question, Answer>,
        }
    }

    /// The request's body is ignored.
    fn without_question<Answer>(name: &'static str, answer: fn(&App) -> Result<Answer, Failure>) -> Self
    where
        Answer: Serialize + Typed + 'static,
    {
        Self {
            name,
            handler: Box::new(move |app, _| Ok(serde_json::to_vec(&answer(app)?)?)),
            #[cfg(test)]
            declare: typescript::Declarations::add_route::<typescript::NoQuestion, Answer>,
        }
    }
}

/// The question and the answer are JSON.
pub fn answer(app: &App, name: &str, question: &[u8]) -> Result<Vec<u8>, Failure> {
    match routes().iter().find(|route| route.name == name) {
        Some(route) => (route.handler)(app, question),
        None => Err(Failure::not_found(format!("heft has no answer named {name:?}"))),
    }
}

pub fn write_csv(app: &App, name: &str, question: &[u8], output: &mut impl Write) -> Result<(), Failure> {
    match name {
        "statistics" => statistics::write_csv(app, parse(question)?, output),
        "events" => events::write_csv(app, parse(question)?, output),
        "areas" => addresses::write_csv(app, parse(question)?, output),
        "tree" => tree_csv::write_tree(app, parse(question)?, output),
        "functions" => tree_csv::write_functions(app, parse(question)?, output),
        _ => Err(Failure::not_found(format!("heft has no table named {name:?}"))),
    }?;
    Ok(output.flush()?)
}

fn parse<T: DeserializeOwned>(question: &[u8]) -> Result<T, Failure> {
    Ok(serde_json::from_slice(question)?)
}
