//! The mappings that faults hit, and the plot of one of them.

use std::io::Write;

use heft_model::MappingId;
use heft_query::browse;
use heft_report::csv::cell;
use serde::{Deserialize, Serialize};

use super::caveats::CaveatList;
use super::scope::{Kind, Scope};
use crate::App;
use crate::failure::Failure;

/// At three pixels a cell, these fill a large screen.
const MAX_COLUMNS: usize = 800;
const MAX_ROWS: usize = 400;

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct AreasQuestion {
    scope: Scope,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct PlotQuestion {
    scope: Scope,
    area: u32,
    /// In hexadecimal, as `areas` gave them.
    lowest: String,
    highest: String,
    columns: usize,
    rows: usize,
}

/// Mappings of one process that have one name and overlap, as those of a growing heap do.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Area {
    id: u32,
    name: String,
    process: String,
    count: u64,
    /// The time in faults.
    total: u64,
    lowest: String,
    highest: String,
    bytes: u64,
}

/// A column, a row from the lowest addresses up, its number of faults and their most frequent kind.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct PlotCell(usize, usize, u64, Kind);

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Plot {
    from: u64,
    to: u64,
    lowest: String,
    bytes: u64,
    columns: usize,
    rows: usize,
    /// Empty ones are left out.
    cells: Vec<PlotCell>,
    /// They hold for `areas` too, which is a list and so has no field for them.
    caveats: CaveatList,
}

fn parse_address(text: &str) -> Result<u64, Failure> {
    let address = u64::from_str_radix(text.trim_start_matches("0x"), 16);
    address.map_err(|_| Failure::bad_input(format!("{text:?} is not an address")))
}

pub fn areas(app: &App, AreasQuestion { scope }: AreasQuestion) -> Result<Vec<Area>, Failure> {
    let indexed = app.recordings.get(scope.recording)?;
    let (profile, processes) = (&indexed.profile, indexed.profile.process_labels());
    let row = |area: browse::Area| {
        let mapping = &profile.mappings[area.mapping];
        Area {
            id: area.mapping.0,
            name: profile.names[mapping.name].to_string(),
            process: processes[mapping.process].clone(),
            count: area.count,
            total: area.nanoseconds,
            lowest: format!("{:#x}", area.pages().start()),
            highest: format!("{:#x}", area.pages().end()),
            bytes: area.bytes(),
        }
    };
    let mut faults = scope.faults(profile)?;
    faults.narrow_to_detail();
    Ok(indexed.areas(&faults)?.into_iter().map(row).collect())
}

pub fn plot(app: &App, question: PlotQuestion) -> Result<Plot, Failure> {
    let indexed = app.recordings.get(question.scope.recording)?;
    let lowest = parse_address(&question.lowest)?;
    let highest = parse_address(&question.highest)?.max(lowest);
    let most = [question.columns.min(MAX_COLUMNS), question.rows.min(MAX_ROWS)];
    let (mut faults, times) = (question.scope.faults(&indexed.profile)?, question.scope.times(&indexed.profile));
    faults.narrow_to_detail();
    let plot = indexed.plot(&faults, MappingId(question.area), times.clone(), lowest..=highest, most)?;
    Ok(Plot {
        from: times.start,
        to: times.end,
        lowest: format!("{lowest:#x}"),
        bytes: plot.bytes,
        columns: plot.columns,
        rows: plot.rows,
        cells: plot.cells.iter().map(|cell| PlotCell(cell.column, cell.row, cell.count, Kind(cell.kind))).collect(),
        caveats: (&faults.caveats()).into(),
    })
}

pub fn write_csv(app: &App, question: AreasQuestion, output: &mut impl Write) -> Result<(), Failure> {
    let areas = areas(app, question)?;
    writeln!(output, "mapping,process,lowest,highest,count,total_ns")?;
    for Area { name, process, lowest, highest, count, total, .. } in &areas {
        writeln!(output, "{},{},{lowest},{highest},{count},{total}", cell(name), cell(process))?;
    }
    Ok(())
}
