//! `SEGM` and `SUMS` chunks: what a segment's events come to.

use heft_model::{Amount, Flow, Level, Levels, ProcessSpan, Scale, Segment, Total};

use crate::bytes::{Input, Malformed, Put, checked_id};

const FLOW_BITS: u32 = 3;

pub fn encode_segment(segment: &Segment) -> Vec<u8> {
    let put_levels = |output: &mut Vec<u8>, levels: Levels| {
        for Level { start, highest, end } in [levels.heap, levels.mapped] {
            for bytes in [start, highest, end] {
                output.signed(bytes);
            }
        }
    };
    let mut output = Vec::new();
    output.number(segment.first_tick);
    output.number(segment.last_tick);
    put_levels(&mut output, segment.levels);
    output.number(segment.processes.len() as u64);
    for span in &segment.processes {
        output.number(span.process.0.into());
        put_levels(&mut output, span.levels);
        output.number(span.ends.into());
    }
    output.extend(segment.is_snapshot.then_some(1));
    output
}

pub fn decode_segment(mut input: Input<'_>, processes: usize) -> Result<Segment, Malformed> {
    let level = |input: &mut Input<'_>| {
        Ok::<_, Malformed>(Level { start: input.signed()?, highest: input.signed()?, end: input.signed()? })
    };
    let levels = |input: &mut Input<'_>| Ok::<_, Malformed>(Levels { heap: level(input)?, mapped: level(input)? });
    let (first_tick, last_tick, overall) = (input.number()?, input.number()?, levels(&mut input)?);
    let spans = (0..input.number()?).map(|_| {
        Ok(ProcessSpan { process: input.id(processes)?, levels: levels(&mut input)?, ends: input.number()? != 0 })
    });
    let processes = spans.collect::<Result<_, Malformed>>()?;
    Ok(Segment { first_tick, last_tick, is_snapshot: input.0.first() == Some(&1), levels: overall, processes })
}

/// `totals` are in the order of their sites.
pub fn encode_totals(totals: &[Total], scale: Scale) -> Vec<u8> {
    let (mut output, mut last_site) = (Vec::new(), 0);
    for total in totals {
        output.number(u64::from(total.site.0 - last_site) << FLOW_BITS | total.flow as u64);
        output.number(total.amount.samples as u64);
        output.number(total.amount.bytes as u64);
        if scale != Scale::Exact {
            output.number(total.amount.block_parts as u64);
        }
        last_site = total.site.0;
    }
    output
}

pub fn decode_totals(mut input: Input<'_>, scale: Scale, sites: usize) -> Result<Vec<Total>, Malformed> {
    let (mut totals, mut site) = (Vec::new(), 0_u64);
    while !input.is_empty() {
        let (head, count) = (input.number()?, input.number()?);
        let flow = *Flow::ALL.get(head as usize % (1 << FLOW_BITS)).ok_or("a total is of no known kind")?;
        let mut amount = Amount::exact(input.number()?, count);
        if scale != Scale::Exact {
            amount.block_parts = input.number()? as i64;
        }
        site = site.saturating_add(head >> FLOW_BITS);
        totals.push(Total { site: checked_id(site, sites)?, flow, amount });
    }
    Ok(totals)
}
