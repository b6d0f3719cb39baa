//! The questions that the page asks, by name. `web/src/api/` has the same shapes in TypeScript.

mod addresses;
mod events;
mod explain;
mod overview;
mod scope;
mod source;
mod statistics;
mod timeline;
mod tree;
mod tree_csv;
mod tree_question;

use std::io::Write;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::{Value, from_slice};
pub use tree_question::KeptTrees;

use crate::failure::Failure;
use crate::{App, record, upload};

pub fn answer(app: &Arc<App>, name: &str, question: &[u8]) -> Result<Value, Failure> {
    match name {
        "overview" => Ok(overview::overview(app)),
        "catch-up" => {
            if app.shelf.catch_up() {
                app.trees.forget();
            }
            Ok(overview::overview(app))
        }
        "lanes" => timeline::lanes(app, parse(question)?),
        "tracks" => timeline::tracks(app, parse(question)?),
        "probe" => timeline::probe(app, parse(question)?),
        "statistics" => statistics::statistics(app, parse(question)?),
        "events" => events::page(app, parse(question)?),
        "event" => events::details(app, parse(question)?),
        "areas" => addresses::areas(app, parse(question)?),
        "plot" => addresses::plot(app, parse(question)?),
        "tree" => tree::page(app, parse(question)?),
        "heaviest-stack" => tree::heaviest_stack(app, parse(question)?),
        "source" => source::excerpts(app, parse(question)?),
        "flame" => tree::flame(app, parse(question)?),
        "functions" => tree::functions(app, parse(question)?),
        "rss" => explain::rss(app, parse(question)?),
        "growth" => explain::growth(app, parse(question)?),
        "churn" => explain::churn(app, parse(question)?),
        "owners" => explain::owners(app, parse(question)?),
        "open-upload" => upload::open(app, parse(question)?),
        "record-defaults" => Ok(record::defaults()),
        "record-preview" => Ok(record::preview(&parse(question)?)),
        "record-start" => record::start(app, &parse(question)?),
        "record-status" => Ok(app.recorder.status()),
        "record-stop" => Ok(app.recorder.stop()),
        "processes" => record::processes(),
        _ => Err(Failure::not_found(format!("heft has no answer named {name:?}"))),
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
    Ok(from_slice(question)?)
}
