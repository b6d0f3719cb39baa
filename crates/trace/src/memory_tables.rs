//! The rows of `MAPS`, `GRUP` and `RSSM` chunks: mappings, groups of faults, and samples of RSS.

use std::ops::Range;
use std::time::Duration;

use heft_model::{FaultGroup, FaultKind, Mapping, MappingId, Owner, ProcessId, Profile, Rss, RssSample};

use crate::bytes::{Input, Malformed, Put, checked_id};

const OWNER_BITS: u32 = 4;
const KIB: u64 = 1024;

pub fn encode_mapping(mapping: &Mapping, output: &mut Vec<u8>) {
    let Mapping { process, ref range, name, file_offset } = *mapping;
    let offset = file_offset.map_or(0, |offset| offset.saturating_add(1));
    output.numbers(&[0, range.start, range.end.saturating_sub(range.start), process.0.into(), name.0.into(), offset]);
}

pub fn encode_extension(mapping: MappingId, range: Range<u64>, output: &mut Vec<u8>) {
    output.numbers(&[u64::from(mapping.0) + 1, range.start, range.end.saturating_sub(range.start)]);
}

pub fn decode_mapping(input: &mut Input<'_>, profile: &mut Profile) -> Result<(), Malformed> {
    let [extended, start, length] = input.numbers()?;
    let range = start..start.saturating_add(length);
    if let Some(extended) = extended.checked_sub(1) {
        let id: MappingId = checked_id(extended, profile.mappings.len())?;
        let mapping = &mut profile.mappings[id];
        (mapping.file_offset, mapping.range) = (mapping.offset_of(start), range);
    } else {
        let (process, name) = (input.id(profile.processes.len())?, input.id(profile.names.len())?);
        profile.mappings.push(Mapping { process, range, name, file_offset: input.number()?.checked_sub(1) });
    }
    Ok(())
}

pub fn encode_owner(owner: Owner) -> u64 {
    let code = match owner {
        Owner::Unknown => 0,
        Owner::Block(_) => 1,
        Owner::Mapping(_) => 2,
        Owner::File => 3,
        Owner::Stack => 4,
        Owner::Allocator => 5,
        Owner::Heft => 6,
        Owner::Variables => 7,
    };
    owner.site().map_or(0, |site| u64::from(site.0) << OWNER_BITS) | code
}

pub fn decode_owner(number: u64, sites: usize) -> Result<Owner, Malformed> {
    Ok(match number % (1 << OWNER_BITS) {
        1 => Owner::Block(checked_id(number >> OWNER_BITS, sites)?),
        2 => Owner::Mapping(checked_id(number >> OWNER_BITS, sites)?),
        3 => Owner::File,
        4 => Owner::Stack,
        5 => Owner::Allocator,
        6 => Owner::Heft,
        7 => Owner::Variables,
        _ => Owner::Unknown,
    })
}

pub fn encode_group(group: &FaultGroup, output: &mut Vec<u8>) {
    let FaultGroup { site, kind, size, file, owner } = *group;
    output.numbers(&[site.0.into(), kind as u64, size, file.0.into(), encode_owner(owner)]);
}

pub fn decode_group(input: &mut Input<'_>, profile: &mut Profile) -> Result<(), Malformed> {
    profile.fault_groups.push(FaultGroup {
        site: input.id(profile.sites.len())?,
        kind: FaultKind::ALL.get(input.number()? as usize).copied().unwrap_or(FaultKind::Other),
        size: input.number()?,
        file: input.id(profile.names.len())?,
        owner: decode_owner(input.number()?, profile.sites.len())?,
    });
    Ok(())
}

pub fn encode_rss(process: ProcessId, sample: &RssSample, output: &mut Vec<u8>) {
    let Rss { anonymous, file, shared, swap, highest } = sample.rss;
    output.numbers(&[process.0.into(), sample.time.as_micros() as u64]);
    output.numbers(&[anonymous, file, shared, swap, highest].map(|bytes| bytes / KIB));
}

pub fn decode_rss(input: &mut Input<'_>, profile: &mut Profile) -> Result<(), Malformed> {
    let (process, time): (ProcessId, _) = (input.id(profile.processes.len())?, Duration::from_micros(input.number()?));
    let [anonymous, file, shared, swap, highest] = input.numbers()?.map(|kib: u64| kib.saturating_mul(KIB));
    profile.processes[process].rss.push(RssSample { time, rss: Rss { anonymous, file, shared, swap, highest } });
    Ok(())
}
