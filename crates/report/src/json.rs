//! JSON, for scripts. Fields are added over time, and never removed or changed.

use std::borrow::Cow;
use std::io::{self, Write};

use heft_analysis::{FaultSummary, Summary};
use heft_model::{Amount, Ending, FaultSource};
use heft_query::{Caveats, Grouping, Metric, Row, Section, SiteRow, Table, ToCurrent};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use crate::analysis::fields::{CallPath, Site};
use crate::caveats::{self, Worded};
use crate::source::Excerpt;

/// The fields that every answer has, which say how far to trust it.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct CaveatFields {
    sampled: bool,
    lost: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    lost_callers: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    fault_source: Option<&'static str>,
    complete: bool,
    warnings: Vec<String>,
    pub caveats: Vec<Worded>,
}

impl From<&Caveats> for CaveatFields {
    fn from(caveats: &Caveats) -> Self {
        Self {
            sampled: caveats.sample_period().is_some(),
            lost: caveats.lost(),
            lost_callers: caveats.fault_source.map(|_| caveats.lost_callers),
            fault_source: caveats.fault_source.map(FaultSource::name),
            complete: !caveats.is_cut_short(),
            warnings: caveats::warnings(caveats),
            caveats: caveats::all(caveats),
        }
    }
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "Table"))]
pub(crate) struct TableFields<'a> {
    metric: &'a str,
    #[cfg_attr(test, ts(type = r#""bytes" | "count" | "nanoseconds""#))]
    unit: &'a str,
    total: i64,
    #[serde(flatten)]
    caveats: CaveatFields,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    at_seconds: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    born_from_seconds: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    born_to_seconds: Option<f64>,
    #[cfg_attr(test, ts(as = "Vec<RowFields<'static>>"))]
    rows: Rows<'a>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "Row"))]
struct RowFields<'a> {
    name: Cow<'a, str>,
    #[serde(rename = "self")]
    own: i64,
    total: i64,
    /// Names may hold a semicolon themselves, so a stack's name cannot be split.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    frames: Option<Vec<&'a str>>,
    /// Only in a table by site.
    #[serde(flatten)]
    #[cfg_attr(test, ts(skip))]
    site: Option<SiteFields>,
}

/// The parts of a site's name, and what it called.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct SiteFields {
    function: String,
    file: Option<String>,
    line: Option<u32>,
    library: Option<String>,
    via: Option<String>,
    callers: Vec<Site>,
}

impl From<&heft_query::CallPath> for SiteFields {
    fn from(path: &heft_query::CallPath) -> Self {
        let CallPath { site: Site { name, file, line, library, via }, callers } = path.into();
        Self { function: name, file, line, library, via, callers }
    }
}

/// Names each row only as it is written, since all the stacks of a large profile may not fit in memory as text.
struct Rows<'a>(&'a Table, &'a [Row]);

impl Serialize for Rows<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(table, rows) = *self;
        serializer.collect_seq(rows.iter().map(|row| RowFields {
            name: table.name(row),
            own: row.own,
            total: row.total,
            frames: (table.query.grouping == Grouping::Stack).then(|| table.frames(row)),
            site: table.site(row).map(SiteFields::from),
        }))
    }
}

pub fn write_source(
    table: &impl ToCurrent<Table>,
    functions: &[Excerpt<'_>],
    output: &mut impl Write,
) -> io::Result<()> {
    let table = &*table.to_current();
    let mut fields = serde_json::to_value(CaveatFields::from(&table.caveats))?;
    fields["metric"] = table.query.metric.name().into();
    fields["unit"] = table.query.unit.name().into();
    fields["total"] = table.total.into();
    fields["functions"] = serde_json::to_value(functions)?;
    write_line(&fields, output)
}

pub(crate) fn write_line(value: &impl Serialize, output: &mut impl Write) -> io::Result<()> {
    serde_json::to_writer(&mut *output, value)?;
    writeln!(output)
}

/// An object's fields, followed by those that say how far to trust it.
pub(crate) fn write_with_caveats(
    fields: &impl Serialize,
    caveats: impl Into<CaveatFields>,
    output: &mut impl Write,
) -> io::Result<()> {
    #[derive(Serialize)]
    struct Both<'a, T> {
        #[serde(flatten)]
        fields: &'a T,
        #[serde(flatten)]
        caveats: CaveatFields,
    }
    write_line(&Both { fields, caveats: caveats.into() }, output)
}

/// A site's name, file, line, library and wrapper. The caller adds its figures.
pub(crate) fn site_fields(site: &SiteRow) -> Value {
    json!(Site::from(site))
}

pub(crate) fn amount_fields(amount: Amount) -> Value {
    json!({ "bytes": amount.bytes, "blocks": amount.blocks() })
}

pub fn write_table(table: &impl ToCurrent<Table>, top: usize, output: &mut impl Write) -> io::Result<()> {
    let table = &*table.to_current();
    let rows = table.rows();
    let fields = TableFields {
        metric: table.query.metric.name(),
        unit: table.query.unit.name(),
        total: table.total,
        caveats: (&table.caveats).into(),
        born_from_seconds: table.query.selection.born.map(|born| born.from.as_secs_f64()),
        born_to_seconds: table.query.selection.born.and_then(|born| born.to).map(|to| to.as_secs_f64()),
        at_seconds: table.time.map(|time| time.as_secs_f64()),
        rows: Rows(table, &rows[..top.min(rows.len())]),
    };
    write_line(&fields, output)
}

#[derive(Serialize)]
struct SummaryFields<'a> {
    command: &'a [String],
    seconds: f64,
    exit_status: Option<i32>,
    signal: Option<i32>,
    processes: usize,
    threads: usize,
    #[serde(flatten)]
    caveats: CaveatFields,
    peak: Value,
    end: Value,
    allocated: Value,
    temporary: Value,
    mapped: Value,
    faults: Option<Value>,
    peak_rss: Option<Value>,
    peak_pss: Option<Value>,
    patched: Value,
}

fn fault_fields(faults: &FaultSummary, top: usize) -> Value {
    let with = |mut fields: Value, amount: Amount| {
        (fields["count"], fields["nanoseconds"]) = (amount.samples.into(), amount.nanoseconds.into());
        fields
    };
    let kinds = faults.kinds.iter().map(|&(kind, amount)| with(json!({ "name": kind.name() }), amount));
    let sites = faults.section.sites.iter().take(top).map(|site| with(site_fields(site), site.amount));
    let (kinds, sites): (Value, Value) = (kinds.collect(), sites.collect());
    with(json!({ "kinds": kinds, "sites": sites, "hefts_own": faults.hefts.samples }), faults.section.total)
}

pub fn write_summary(summary: &impl ToCurrent<Summary>, top: usize, output: &mut impl Write) -> io::Result<()> {
    let summary = &*summary.to_current();
    let section = |section: &Section| {
        let sites = section.sites.iter().take(top).map(|site| {
            let mut fields = site_fields(site);
            (fields["bytes"], fields["blocks"]) = (site.amount.bytes.into(), site.amount.blocks().into());
            fields
        });
        json!({
            "bytes": section.total.bytes, "blocks": section.total.blocks(),
            "at_seconds": section.time.map(|time| time.as_secs_f64()), "sites": sites.collect::<Value>(),
        })
    };
    let live = |live: &Section| {
        let mut fields = section(live);
        fields["runtime"] = amount_fields(live.runtimes_own().map(|site| site.amount).unwrap_or_default());
        fields
    };
    let (exit_status, signal) = match summary.run.ending {
        Some(Ending::Exited { status }) => (Some(status), None),
        Some(Ending::Killed { signal }) => (None, Some(signal)),
        _ => (None, None),
    };
    let if_held = |metric: Metric, value: Value| {
        if metric.is_held_by(&summary.run) { value } else { Value::Null }
    };
    let fields = SummaryFields {
        command: &summary.run.command,
        seconds: summary.run.duration.as_secs_f64(),
        exit_status,
        signal,
        processes: summary.processes,
        threads: summary.threads,
        caveats: (&summary.caveats).into(),
        peak: if_held(Metric::Live, live(&summary.peak)),
        end: if_held(Metric::Live, live(&summary.end)),
        allocated: if_held(Metric::Allocated, section(&summary.allocated)),
        temporary: if_held(Metric::Temporary, amount_fields(summary.temporary)),
        mapped: if_held(Metric::Mapped, section(&summary.mapped)),
        faults: summary.faults.as_ref().map(|faults| fault_fields(faults, top)),
        patched: summary.patched.iter().map(|it| json!({ "name": it.name, "path": it.path })).collect(),
        peak_pss: summary.in_ram.as_ref().map(|in_ram| {
            let Section { total, time, sites } = &in_ram.section;
            let sites = sites.iter().take(top).map(|site| {
                let mut fields = site_fields(site);
                fields["bytes"] = site.amount.bytes.into();
                fields
            });
            json!({
                "bytes": total.bytes, "at_seconds": time.map(|time| time.as_secs_f64()), "processes": in_ram.processes,
                "estimate": in_ram.is_estimate, "sites": sites.collect::<Value>(),
            })
        }),
        peak_rss: summary.peak_rss.as_ref().map(
            |(process, bytes)| json!({ "bytes": bytes, "process": process, "at_least": summary.may_rss_be_higher }),
        ),
    };
    write_line(&fields, output)
}
