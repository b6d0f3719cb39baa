//! `FALT` and `BTCH` chunks: a batch of page faults, and what they come to.

use heft_model::{Fault, FaultBatch, GroupId, Profile, Tally};

use crate::bytes::{Input, Malformed, Put, checked_id};

/// A query reads up to this many faults at each edge of its range.
pub const BATCH_LENGTH: usize = 1 << 15;

/// `faults` are sorted by their start.
pub fn encode(faults: &[Fault]) -> Vec<u8> {
    let mut columns: [Vec<u8>; 5] = Default::default();
    let [starts, durations, addresses, groups, mappings] = &mut columns;
    let (mut end, mut address, mut group, mut mapping) = (0, 0, 0, 0);
    for fault in faults {
        starts.signed(fault.start.wrapping_sub(end) as i64);
        durations.number(fault.duration);
        addresses.signed(fault.address.wrapping_sub(address) as i64);
        groups.signed(i64::from(fault.group.0) - group);
        mappings.signed(i64::from(fault.mapping.0) - mapping);
        (end, address) = (fault.start.wrapping_add(fault.duration), fault.address);
        (group, mapping) = (fault.group.0.into(), fault.mapping.0.into());
    }
    let mut content = Vec::new();
    for column in &columns {
        content.bytes(column);
    }
    content
}

/// `group_count` and `mapping_count` are the lengths of those tables.
pub fn decode(mut input: Input<'_>, group_count: usize, mapping_count: usize) -> Result<Vec<Fault>, Malformed> {
    let columns = [input.bytes()?, input.bytes()?, input.bytes()?, input.bytes()?, input.bytes()?];
    let [mut starts, mut durations, mut addresses, mut groups, mut mappings] = columns.map(Input);
    let mut faults = Vec::with_capacity(mappings.0.len().min(BATCH_LENGTH));
    let (mut end, mut address, mut group, mut mapping) = (0_u64, 0_u64, 0_u64, 0_u64);
    while !starts.is_empty() {
        let (start, duration) = (end.wrapping_add_signed(starts.signed()?), durations.number()?);
        end = start.wrapping_add(duration);
        address = address.wrapping_add_signed(addresses.signed()?);
        group = group.wrapping_add_signed(groups.signed()?);
        mapping = mapping.wrapping_add_signed(mappings.signed()?);
        let (group, mapping) = (checked_id(group, group_count)?, checked_id(mapping, mapping_count)?);
        faults.push(Fault { start, duration, address, group, mapping });
    }
    Ok(faults)
}

pub fn encode_batch(batch: &FaultBatch) -> Vec<u8> {
    let mut output = Vec::new();
    output.numbers(&[batch.first_start, batch.last_start, batch.last_end, batch.count]);
    let tallies = batch.tallies.as_deref().unwrap_or_default();
    output.number(tallies.len() as u64);
    let mut last = GroupId(0);
    for &(group, Tally { count, total, least, greatest }) in tallies {
        output.numbers(&[(group.0 - last.0).into(), count, total, least, greatest]);
        last = group;
    }
    output
}

pub fn decode_batch(mut input: Input<'_>, profile: &Profile) -> Result<FaultBatch, Malformed> {
    let [first_start, last_start, last_end, count, length] = input.numbers()?;
    let mut group = 0_u64;
    let tallies = (0..length).map(|_| {
        let [step, count, total, least, greatest] = input.numbers()?;
        group = group.saturating_add(step);
        Ok((checked_id(group, profile.fault_groups.len())?, Tally { count, total, least, greatest }))
    });
    let tallies = Some(tallies.collect::<Result<Vec<_>, Malformed>>()?).filter(|tallies| !tallies.is_empty());
    Ok(FaultBatch { first_start, last_start, last_end, count, tallies })
}
