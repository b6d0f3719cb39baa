//! JSON, for scripts. Fields are added over time, and never removed or changed.

use std::borrow::Cow;
use std::io::{self, Write};

use heft_profile::query::{FaultSummary, Grouping, Metric, Quality, Row, Section, SiteRow, Summary, Table};
use heft_profile::{Amount, Ending, FaultSource};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use crate::source::Excerpt;

#[derive(Serialize)]
struct QualityFields<'a> {
    sampled: bool,
    lost: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    lost_callers: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fault_source: Option<&'static str>,
    complete: bool,
    warnings: &'a [String],
}

impl<'a> From<&'a Quality> for QualityFields<'a> {
    fn from(quality: &'a Quality) -> Self {
        Self {
            sampled: quality.sample_period.is_some(),
            lost: quality.lost,
            lost_callers: quality.fault_source.map(|_| quality.lost_callers),
            fault_source: quality.fault_source.map(FaultSource::name),
            complete: !quality.is_cut_short,
            warnings: &quality.warnings,
        }
    }
}

#[derive(Serialize)]
struct TableFields<'a> {
    metric: &'a str,
    unit: &'a str,
    total: i64,
    #[serde(flatten)]
    quality: QualityFields<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    at_seconds: Option<f64>,
    rows: Rows<'a>,
}

#[derive(Serialize)]
struct RowFields<'a> {
    name: Cow<'a, str>,
    #[serde(rename = "self")]
    own: i64,
    total: i64,
    /// Names may hold a semicolon themselves, so a stack's name cannot be split.
    #[serde(skip_serializing_if = "Option::is_none")]
    frames: Option<Vec<&'a str>>,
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
        }))
    }
}

pub fn write_source(table: &Table, functions: &[Excerpt<'_>], output: &mut impl Write) -> io::Result<()> {
    let mut fields = serde_json::to_value(QualityFields::from(&table.quality))?;
    fields["metric"] = table.query.metric.name().into();
    fields["unit"] = table.query.unit.name().into();
    fields["total"] = table.total.into();
    fields["functions"] = serde_json::to_value(functions)?;
    write_line(&fields, output)
}

fn write_line(value: &impl Serialize, output: &mut impl Write) -> io::Result<()> {
    serde_json::to_writer(&mut *output, value)?;
    writeln!(output)
}

/// An object's fields, followed by those that say how far to trust it.
pub(crate) fn write_with_quality(
    fields: &impl Serialize,
    quality: &Quality,
    output: &mut impl Write,
) -> io::Result<()> {
    #[derive(Serialize)]
    struct Both<'a, T> {
        #[serde(flatten)]
        fields: &'a T,
        #[serde(flatten)]
        quality: QualityFields<'a>,
    }
    write_line(&Both { fields, quality: quality.into() }, output)
}

/// Who a site is. The caller adds its figures.
pub(crate) fn site_fields(site: &SiteRow) -> Value {
    let (file, line) = site.source.clone().unzip();
    json!({ "name": site.function, "file": file, "line": line, "library": site.library, "via": site.wrapper })
}

pub fn write_table(table: &Table, top: usize, output: &mut impl Write) -> io::Result<()> {
    let rows = table.rows();
    let fields = TableFields {
        metric: table.query.metric.name(),
        unit: table.query.unit.name(),
        total: table.total,
        quality: (&table.quality).into(),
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
    quality: QualityFields<'a>,
    peak: Value,
    end: Value,
    allocated: Value,
    temporary: Value,
    mapped: Value,
    faults: Option<Value>,
    peak_rss: Option<Value>,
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

pub fn write_summary(summary: &Summary, top: usize, output: &mut impl Write) -> io::Result<()> {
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
    let (exit_status, signal) = match summary.run.ending {
        Some(Ending::Exited { status }) => (Some(status), None),
        Some(Ending::Killed { signal }) => (None, Some(signal)),
        _ => (None, None),
    };
    let if_held = |metric: Metric, value: Value| {
        if summary.run.holds(metric) { value } else { Value::Null }
    };
    let fields = SummaryFields {
        command: &summary.run.command,
        seconds: summary.run.duration.as_secs_f64(),
        exit_status,
        signal,
        processes: summary.processes,
        threads: summary.threads,
        quality: (&summary.quality).into(),
        peak: if_held(Metric::Live, section(&summary.peak)),
        end: if_held(Metric::Live, section(&summary.end)),
        allocated: if_held(Metric::Allocated, section(&summary.allocated)),
        temporary: if_held(
            Metric::Temporary,
            json!({ "bytes": summary.temporary.bytes, "blocks": summary.temporary.blocks() }),
        ),
        mapped: if_held(Metric::Mapped, section(&summary.mapped)),
        faults: summary.faults.as_ref().map(|faults| fault_fields(faults, top)),
        peak_rss: summary.peak_rss.as_ref().map(
            |(process, bytes)| json!({ "bytes": bytes, "process": process, "at_least": summary.may_rss_be_higher }),
        ),
    };
    write_line(&fields, output)
}
