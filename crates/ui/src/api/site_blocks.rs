//! The sizes and the lifetimes of one site's blocks.

use serde::{Deserialize, Serialize};

use super::caveats::CaveatList;
use super::explain::ExplainQuestion;
use crate::App;
use crate::failure::Failure;

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct SiteQuestion {
    selection: ExplainQuestion,
    function: String,
    /// The file and the line.
    source: Option<(String, u32)>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct SiteBlocks {
    /// The least and the greatest size in each class, and the blocks that were allocated.
    sizes: Vec<(u64, u64, i64)>,
    /// The time that each class but the last stays under, and the blocks that were freed.
    lifetimes: Vec<(Option<u64>, i64)>,
    /// `null` unless the whole recording is selected.
    unfreed: Option<i64>,
    caveats: CaveatList,
}

pub fn site_blocks(
    app: &App,
    SiteQuestion { selection: asked, function, source }: SiteQuestion,
) -> Result<SiteBlocks, Failure> {
    let heft_analysis::SiteBlocks { sizes, lifetimes, unfreed, caveats } =
        asked
            .analyse(app, &asked.scope.selection(), |scope| heft_analysis::SiteBlocks::new(scope, &function, source))?;
    let sizes = sizes.iter().map(|class| (class.least, class.greatest, class.blocks)).collect();
    Ok(SiteBlocks { sizes, lifetimes, unfreed, caveats: (&caveats).into() })
}
