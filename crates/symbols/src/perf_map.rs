//! `/tmp/perf-PID.map`, in which a JIT compiler lists its code: a start, a size and a name on each line.

use std::collections::BTreeMap;
use std::io::{BufRead, Read};
use std::ops::Range;

/// A longer line is skipped.
const MAX_LINE: u64 = 4096;

/// What a map has said of an address.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Listed {
    #[default]
    Never,
    As(String),
    /// The JIT compiler reused the address. A map has no times, so heft cannot tell which name applied.
    AsSeveral,
}

fn parse(line: &[u8]) -> Option<(Range<u64>, &[u8])> {
    // A line without its end is still being written.
    let mut fields = line.strip_suffix(b"\n")?.splitn(3, |&byte| byte == b' ');
    let mut number = || u64::from_str_radix(str::from_utf8(fields.next()?).ok()?.trim_start_matches("0x"), 16).ok();
    let (start, size) = (number()?, number()?);
    let name = Some(fields.next()?.trim_ascii()).filter(|name| !name.is_empty())?;
    Some((start..start.checked_add(size)?, name))
}

/// Shows `visit` each line's addresses and name, and where in the map the line ends.
#[doc(hidden)]
pub fn for_each(mut map: impl BufRead, mut visit: impl FnMut(Range<u64>, &[u8], u64)) {
    let (mut line, mut end) = (Vec::new(), 0);
    while (&mut map).take(MAX_LINE).read_until(b'\n', &mut line).is_ok_and(|length| length > 0) {
        end += line.len() as u64;
        if let Some((range, name)) = parse(&line) {
            visit(range, name, end);
        } else if line.last() != Some(&b'\n') {
            let is_too_long = line.len() == MAX_LINE as usize;
            let Some(Ok(skipped)) = is_too_long.then(|| map.skip_until(b'\n')) else { break };
            end += skipped as u64;
        }
        line.clear();
    }
}

/// Adds what `map` says of these addresses, and returns those whose entry changed.
pub fn read(map: impl BufRead, addresses: &mut BTreeMap<u64, Listed>) -> Vec<u64> {
    let mut changed = Vec::new();
    for_each(map, |range, name, _| {
        for (&address, listed) in addresses.range_mut(range) {
            let name = String::from_utf8_lossy(name);
            *listed = match listed {
                Listed::Never => Listed::As(name.into()),
                Listed::As(known) if *known != name => Listed::AsSeveral,
                _ => continue,
            };
            changed.push(address);
        }
    });
    changed.sort_unstable();
    changed.dedup();
    changed
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_address_with_one_whole_name_gets_it() {
        let long = format!("70 10 {}80 10 tail\n", "x".repeat(MAX_LINE as usize - 6));
        let map = format!(
            "10 10 JS:*f a.js:1\n0x20 0x10 old\n28 4 new\n10 8 JS:*f a.js:1\nnonsense\nffffffffffffffff 9 far\n{long}40 10 unfini"
        );
        let mut addresses = BTreeMap::from([0x10, 0x20, 0x28, 0x30, 0x40, 0x70, 0x80].map(|at| (at, Listed::Never)));
        assert_eq!(read(map.as_bytes(), &mut addresses), [0x10, 0x20, 0x28]);
        let named = |name: &str| Listed::As(name.into());
        assert_eq!(
            Vec::from_iter(addresses.values().take(3)),
            [&named("JS:*f a.js:1"), &named("old"), &Listed::AsSeveral]
        );
        assert_eq!(read(map.as_bytes(), &mut addresses), []);
    }
}
