//! `HOLD`, `PAGE` and `SNAP` chunks: what a process had in RAM, and when.

use std::time::Duration;

use heft_model::{
    Category, Detail, KernelFigures, PageRow, Pages, Rss, SharablePages, Snapshot, SnapshotFacts, SnapshotPages,
    SnapshotSource,
};

use crate::bytes::{Input, Malformed, Put, checked_id};

/// Runs are stored in units of the smallest page that Linux has.
const RUN_UNIT: u64 = 4096;

pub fn encode_holdings(rows: &[PageRow]) -> Vec<u8> {
    let mut output = Vec::new();
    for &PageRow { category, detail, site, pages, .. } in rows {
        let detail = match detail {
            Detail::None => 0,
            Detail::Site(other) if other == site => 1,
            Detail::Site(other) => u64::from(other.0) << 2 | 2,
            Detail::File(name) => u64::from(name.0) << 2 | 3,
        };
        let Pages { resident, shared, huge, swapped, requested } = pages;
        output.numbers(&[category as u64, site.0.into(), detail, resident, shared, huge, swapped]);
        output.signed(requested.wrapping_sub(resident) as i64);
    }
    output
}

/// `sites` and `names` are the lengths of those tables.
pub fn decode_holdings(mut input: Input<'_>, sites: usize, names: usize) -> Result<Vec<PageRow>, Malformed> {
    let mut rows = Vec::new();
    while !input.is_empty() {
        let category = Category::ALL.get(input.number()? as usize).copied().unwrap_or(Category::Unexplained);
        let (site, [detail, resident, shared, huge, swapped]) = (input.id(sites)?, input.numbers()?);
        let detail = match detail % 4 {
            0 => Detail::None,
            1 => Detail::Site(site),
            2 => Detail::Site(checked_id(detail >> 2, sites)?),
            _ => Detail::File(checked_id(detail >> 2, names)?),
        };
        let requested = resident.wrapping_add_signed(input.signed()?);
        rows.push(PageRow::new(category, detail, site, Pages { resident, shared, huge, swapped, requested }));
    }
    Ok(rows)
}

/// What `HOLD` has no room for.
pub fn encode_pages(pages: &SnapshotPages) -> Vec<u8> {
    let (mut output, place) = (Vec::new(), |row: &PageRow| row.sharable.map_or(0, |index| u64::from(index) + 1));
    output.number(pages.sharable.len() as u64);
    for SharablePages { object, runs, proportional } in &pages.sharable {
        output.numbers(&[*object, *proportional, runs.len() as u64]);
        let mut last_end = 0;
        for run in runs {
            output.signed((run.start / RUN_UNIT).wrapping_sub(last_end) as i64);
            output.number((run.end - run.start) / RUN_UNIT);
            last_end = run.end / RUN_UNIT;
        }
    }
    for row in &pages.rows {
        output.numbers(&[place(row), row.threads.into()]);
    }
    let mut last_site = 0;
    for row in &pages.by_toucher {
        output.signed(i64::from(row.site.0) - std::mem::replace(&mut last_site, row.site.0.into()));
        output.numbers(&[place(row), row.pages.resident / RUN_UNIT]);
    }
    output
}

/// `rows` are those of the `HOLD` chunk.
pub fn decode_pages(mut input: Input<'_>, mut rows: Vec<PageRow>, sites: usize) -> Result<SnapshotPages, Malformed> {
    let mut sharable = Vec::new();
    for _ in 0..input.number()? {
        let ([object, proportional, count], mut runs, mut end) = (input.numbers()?, Vec::new(), 0_u64);
        for _ in 0..count {
            let start = end.wrapping_add_signed(input.signed()?);
            end = start.saturating_add(input.number()?);
            runs.push(start.saturating_mul(RUN_UNIT)..end.saturating_mul(RUN_UNIT));
        }
        sharable.push(SharablePages { object, runs, proportional });
    }
    let place = |input: &mut Input<'_>| match input.small()?.checked_sub(1) {
        Some(index) if index as usize >= sharable.len() => Err("a row names pages that the snapshot does not have"),
        place => Ok(place),
    };
    for row in &mut rows {
        (row.sharable, row.threads) = (place(&mut input)?, input.small()?);
    }
    let (mut by_toucher, mut number) = (Vec::new(), 0_u64);
    while !input.is_empty() {
        number = number.wrapping_add_signed(input.signed()?);
        let (site, sharable) = (checked_id(number, sites)?, place(&mut input)?);
        let pages = Pages { resident: input.number()?.saturating_mul(RUN_UNIT), ..Pages::default() };
        by_toucher.push(PageRow { sharable, ..PageRow::new(Category::Touched, Detail::Site(site), site, pages) });
    }
    Ok(SnapshotPages { rows, by_toucher, sharable })
}

pub fn encode_snapshot(snapshot: &Snapshot, facts: Option<&SnapshotFacts>) -> Vec<u8> {
    let (&Snapshot { process, time, resident, is_at_exit }, mut output) = (snapshot, Vec::new());
    output.numbers(&[process.0.into(), time.as_nanos() as u64, resident, is_at_exit.into()]);
    if let Some(&SnapshotFacts { source, rss, hefts, unused, proportional, kernel }) = facts {
        output.numbers(&[source as u64, rss.anonymous, rss.file, rss.shared, hefts, unused, proportional]);
        output.numbers(&[kernel.lazily_freed, kernel.locked, kernel.hugetlb, kernel.page_tables]);
    }
    output
}

pub fn decode_snapshot(mut input: Input<'_>, processes: usize) -> Result<(Snapshot, Option<SnapshotFacts>), Malformed> {
    let (process, [time, resident, is_at_exit]) = (input.id(processes)?, input.numbers()?);
    let snapshot = Snapshot { process, time: Duration::from_nanos(time), resident, is_at_exit: is_at_exit != 0 };
    if input.is_empty() {
        return Ok((snapshot, None));
    }
    let [source, anonymous, file, shared, hefts, unused, proportional] = input.numbers()?;
    let [lazily_freed, locked, hugetlb, page_tables] = input.numbers()?;
    let facts = SnapshotFacts {
        source: SnapshotSource::ALL.get(source as usize).copied().unwrap_or(SnapshotSource::Model),
        rss: Rss { anonymous, file, shared, ..Rss::default() },
        hefts,
        unused,
        proportional,
        kernel: KernelFigures { lazily_freed, locked, hugetlb, page_tables },
    };
    Ok((snapshot, Some(facts)))
}
