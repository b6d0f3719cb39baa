//! `HOLD` and `SNAP` chunks: what a process had in RAM, and when.

use std::time::Duration;

use heft_model::{Detail, Holder, Holding, Pages, Snapshot};

use crate::bytes::{Input, Malformed, Put, checked_id};

pub fn encode_holdings(holdings: &[Holding]) -> Vec<u8> {
    let mut output = Vec::new();
    for &Holding { holder, detail, site, pages } in holdings {
        let detail = match detail {
            Detail::None => 0,
            Detail::Site(other) if other == site => 1,
            Detail::Site(other) => u64::from(other.0) << 2 | 2,
            Detail::File(name) => u64::from(name.0) << 2 | 3,
        };
        let Pages { resident, shared, huge, swapped, requested } = pages;
        output.numbers(&[holder as u64, site.0.into(), detail, resident, shared, huge, swapped]);
        output.signed(requested.wrapping_sub(resident) as i64);
    }
    output
}

/// `sites` and `names` are the lengths of those tables.
pub fn decode_holdings(mut input: Input<'_>, sites: usize, names: usize) -> Result<Vec<Holding>, Malformed> {
    let mut holdings = Vec::new();
    while !input.is_empty() {
        let holder = Holder::ALL.get(input.number()? as usize).copied().unwrap_or(Holder::Unexplained);
        let (site, [detail, resident, shared, huge, swapped]) = (input.id(sites)?, input.numbers()?);
        let detail = match detail % 4 {
            0 => Detail::None,
            1 => Detail::Site(site),
            2 => Detail::Site(checked_id(detail >> 2, sites)?),
            _ => Detail::File(checked_id(detail >> 2, names)?),
        };
        let requested = resident.wrapping_add_signed(input.signed()?);
        holdings.push(Holding { holder, detail, site, pages: Pages { resident, shared, huge, swapped, requested } });
    }
    Ok(holdings)
}

pub fn encode_snapshot(snapshot: &Snapshot) -> Vec<u8> {
    let (&Snapshot { process, time, resident, is_at_exit }, mut output) = (snapshot, Vec::new());
    output.numbers(&[process.0.into(), time.as_nanos() as u64, resident, is_at_exit.into()]);
    output
}

pub fn decode_snapshot(mut input: Input<'_>, processes: usize) -> Result<Snapshot, Malformed> {
    let (process, [time, resident, is_at_exit]) = (input.id(processes)?, input.numbers()?);
    Ok(Snapshot { process, time: Duration::from_nanos(time), resident, is_at_exit: is_at_exit != 0 })
}
