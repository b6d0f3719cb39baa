//! `SCAN` chunks: what one scan of a process found.

use std::time::Duration;

use heft_model::{Fate, Findings, FoundBlocks, HolderLabel, HolderStep, LeakRole, Occasion, ScanFacts};

use crate::bytes::{Input, Malformed, Put, checked_id};

const HELD: u64 = 0;
const SHARED: u64 = 1;
/// The code of a leaked row is this, plus twice its role, plus 1 if its leak is a cycle.
const FIRST_LEAKED: u64 = 2;

pub fn encode(facts: &ScanFacts, findings: &Findings) -> Vec<u8> {
    let (mut output, optional) = (Vec::new(), |index: Option<u32>| index.map_or(0, |index| u64::from(index) + 1));
    let &ScanFacts { process, time, occasion, stopped, has_unknown_blocks, unread_bytes, ref failure } = facts;
    output.numbers(&[process.0.into(), time.as_nanos() as u64, occasion as u64, stopped.as_nanos() as u64]);
    output.numbers(&[has_unknown_blocks.into(), unread_bytes]);
    output.texts(failure.as_slice());
    output.texts(findings.names.values().as_slice());
    output.number(findings.steps.len() as u64);
    for step in findings.steps.values() {
        let (kind, id) = match step.label {
            HolderLabel::Name(name) => (0, name.0),
            HolderLabel::Block(site) => (1, site.0),
            HolderLabel::Mapping(site) => (2, site.0),
        };
        output.numbers(&[optional(step.parent.map(|parent| parent.0)), kind, id.into()]);
    }
    output.number(findings.rows.len() as u64);
    for row in &findings.rows {
        let (code, id) = match row.fate {
            Fate::Held { path, is_shared } => (if is_shared { SHARED } else { HELD }, path.0),
            Fate::Leaked { leader, role, is_of_cycle } => {
                (FIRST_LEAKED + 2 * role as u64 + u64::from(is_of_cycle), leader.0)
            }
        };
        let type_name = optional(row.type_name.map(|name| name.0));
        output.numbers(&[code, id.into(), row.site.0.into(), type_name, row.bytes, row.blocks]);
    }
    output
}

/// `processes` and `sites` are the lengths of those tables. What follows the rows is skipped.
pub fn decode(mut input: Input<'_>, processes: usize, sites: usize) -> Result<(ScanFacts, Findings), Malformed> {
    let (process, [time, occasion, stopped, has_unknown_blocks, unread_bytes]) =
        (input.id(processes)?, input.numbers()?);
    let facts = ScanFacts {
        process,
        time: Duration::from_nanos(time),
        occasion: Occasion::ALL.get(occasion as usize).copied().unwrap_or_default(),
        stopped: Duration::from_nanos(stopped),
        has_unknown_blocks: has_unknown_blocks != 0,
        unread_bytes,
        failure: input.texts()?.pop(),
    };
    let mut findings = Findings { names: input.texts()?.into_iter().collect(), ..Findings::default() };
    let Findings { names, steps, rows } = &mut findings;
    for _ in 0..input.number()? {
        let [parent, kind, id] = input.numbers()?;
        let label = match kind {
            0 => HolderLabel::Name(checked_id(id, names.len())?),
            1 => HolderLabel::Block(checked_id(id, sites)?),
            2 => HolderLabel::Mapping(checked_id(id, sites)?),
            _ => return Err("a scan has a step of an unknown kind"),
        };
        let parent = parent.checked_sub(1).map(|parent| checked_id(parent, steps.len())).transpose()?;
        steps.push(HolderStep { parent, label });
    }
    for _ in 0..input.number()? {
        let [code, id, site, type_name, bytes, blocks] = input.numbers()?;
        let fate = match code.checked_sub(FIRST_LEAKED) {
            None => Fate::Held { path: checked_id(id, steps.len())?, is_shared: code == SHARED },
            Some(code) => Fate::Leaked {
                leader: checked_id(id, sites)?,
                role: *LeakRole::ALL.get(code as usize / 2).ok_or("a scan has a row of an unknown kind")?,
                is_of_cycle: code % 2 == 1,
            },
        };
        let type_name = type_name.checked_sub(1).map(|name| checked_id(name, names.len())).transpose()?;
        rows.push(FoundBlocks { fate, site: checked_id(site, sites)?, type_name, bytes, blocks });
    }
    Ok((facts, findings))
}

#[cfg(test)]
mod tests {
    use heft_model::{HolderId, ProcessId, ScanNameId, SiteId};

    use super::*;

    #[test]
    fn a_scan_comes_back_as_it_was_written_and_its_ids_are_checked() {
        let facts = ScanFacts {
            process: ProcessId(1),
            time: Duration::from_millis(7),
            occasion: Occasion::Exited,
            unread_bytes: 4096,
            ..ScanFacts::default()
        };
        let labels = [HolderLabel::Name(ScanNameId(0)), HolderLabel::Block(SiteId(2)), HolderLabel::Mapping(SiteId(0))];
        let leaked = LeakRole::ALL.map(|role| Fate::Leaked { leader: SiteId(1), role, is_of_cycle: role as u8 > 0 });
        let fates = leaked.into_iter().chain([Fate::Held { path: HolderId(1), is_shared: true }]);
        let row = |fate| FoundBlocks { fate, site: SiteId(2), type_name: Some(ScanNameId(0)), bytes: 9, blocks: 3 };
        let parents = [None, Some(HolderId(0)), None];
        let findings = Findings {
            names: ["g_cache".into()].into_iter().collect(),
            steps: parents.into_iter().zip(labels).map(|(parent, label)| HolderStep { parent, label }).collect(),
            rows: fates.map(row).collect(),
        };
        let bytes = encode(&facts, &findings);
        assert_eq!(decode(Input(&bytes), 2, 3), Ok((facts, findings)));
        assert!(decode(Input(&bytes), 1, 3).is_err() && decode(Input(&bytes), 2, 2).is_err());
        assert!((0..bytes.len()).all(|length| decode(Input(&bytes[..length]), 2, 3).is_err()));
    }
}
