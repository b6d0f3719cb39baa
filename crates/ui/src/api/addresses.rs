//! The mappings that faults hit, and the plot of one of them.

use std::io::Write;

use heft_profile::MappingId;
use heft_profile::query::browse::Area;
use heft_report::csv::cell;
use serde::Deserialize;
use serde_json::{Value, json};

use super::scope::Scope;
use crate::App;
use crate::failure::Failure;

const MOST_COLUMNS: usize = 800;
const MOST_ROWS: usize = 400;

#[derive(Deserialize)]
pub struct AreasQuestion {
    scope: Scope,
}

#[derive(Deserialize)]
pub struct PlotQuestion {
    scope: Scope,
    area: u32,
    /// In hexadecimal, as `areas` gave them.
    lowest: String,
    highest: String,
    columns: usize,
    rows: usize,
}

fn parse_address(text: &str) -> Result<u64, Failure> {
    let address = u64::from_str_radix(text.trim_start_matches("0x"), 16);
    address.map_err(|_| Failure::bad_input(format!("{text:?} is not an address")))
}

/// Each area, with its name and its process's.
fn named_areas(app: &App, scope: &Scope) -> Result<Vec<(String, String, Area)>, Failure> {
    let indexed = app.shelf.get(scope.recording)?;
    let (profile, processes) = (&indexed.profile, indexed.profile.process_labels());
    let named = |area: Area| {
        let mapping = &profile.mappings[area.mapping];
        (profile.names[mapping.name].to_string(), processes[mapping.process].clone(), area)
    };
    let mut faults = scope.faults(profile)?;
    faults.narrow_to_detail();
    Ok(indexed.areas(&faults)?.into_iter().map(named).collect())
}

pub fn areas(app: &App, AreasQuestion { scope }: AreasQuestion) -> Result<Value, Failure> {
    let row = |(name, process, area): (String, String, Area)| {
        json!({
            "id": area.mapping.0, "name": name, "process": process, "count": area.count, "total": area.nanoseconds,
            "lowest": format!("{:#x}", area.pages().start()), "highest": format!("{:#x}", area.pages().end()),
            "bytes": area.bytes(),
        })
    };
    Ok(named_areas(app, &scope)?.into_iter().map(row).collect())
}

pub fn plot(app: &App, question: PlotQuestion) -> Result<Value, Failure> {
    let indexed = app.shelf.get(question.scope.recording)?;
    let lowest = parse_address(&question.lowest)?;
    let highest = parse_address(&question.highest)?.max(lowest);
    let page = indexed.page_size();
    let pages = (highest - lowest) / page + 1;
    let size = [question.columns.clamp(1, MOST_COLUMNS), question.rows.clamp(1, MOST_ROWS).min(pages as usize)];
    let (mut faults, times) = (question.scope.faults(&indexed.profile)?, question.scope.times(&indexed.profile));
    faults.narrow_to_detail();
    let cells = faults.plot(MappingId(question.area), times.clone(), lowest..=highest, size)?;
    let cells: Value = cells.iter().map(|it| json!([it.column, it.row, it.count, it.kind.name()])).collect();
    Ok(json!({
        "from": times.start, "to": times.end, "lowest": format!("{lowest:#x}"), "bytes": pages.saturating_mul(page),
        "columns": size[0], "rows": size[1], "cells": cells,
    }))
}

pub fn write_csv(app: &App, AreasQuestion { scope }: AreasQuestion, output: &mut impl Write) -> Result<(), Failure> {
    let areas = named_areas(app, &scope)?;
    writeln!(output, "mapping,process,lowest,highest,count,total_ns")?;
    for (name, process, area) in &areas {
        let (name, process, pages) = (cell(name), cell(process), area.pages());
        let Area { count, nanoseconds, .. } = area;
        writeln!(output, "{name},{process},{:#x},{:#x},{count},{nanoseconds}", pages.start(), pages.end())?;
    }
    Ok(())
}
