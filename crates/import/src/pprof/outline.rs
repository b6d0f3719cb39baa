//! Recognising a pprof profile. The format has no magic number, so the outermost fields of the message are counted.

/// A damaged file with more samples and locations than this, in a row, is unlikely to be anything else.
const CONVINCING_ENTRIES: usize = 8;
/// Fewer packets than this could be chance.
const CONVINCING_PACKETS: usize = 3;
const MAX_VARINT_BYTES: usize = 10;

#[derive(Default)]
pub struct Outline {
    /// By the field's number.
    counts: [usize; 16],
    is_whole: bool,
}

fn varint(bytes: &mut &[u8]) -> Option<u64> {
    let digits = bytes.split_off(..=bytes.iter().take(MAX_VARINT_BYTES).position(|&byte| byte < 0x80)?)?;
    Some(digits.iter().rev().fold(0, |value, &byte| value << 7 | u64::from(byte & 0x7f)))
}

impl Outline {
    pub fn of(mut bytes: &[u8]) -> Self {
        let mut outline = Self::default();
        let mut next_field = || {
            let (key, value) = (varint(&mut bytes)?, varint(&mut bytes)?);
            // The field's number, and whether it is bytes with a length (2) or a number (0).
            match (key >> 3, key & 7) {
                (1..=6 | 11 | 13, 2) => _ = bytes.split_off(..usize::try_from(value).ok()?)?,
                (7..=10 | 12..=15, 0) => {}
                _ => return None,
            }
            Some((key as usize >> 3, bytes.is_empty()))
        };
        while let Some((field, is_last)) = next_field() {
            outline.counts[field] += 1;
            outline.is_whole = is_last;
        }
        outline
    }

    pub fn entries(&self) -> usize {
        self.counts.iter().sum()
    }

    /// A profile has sample types and strings. One that is cut short may have lost its strings.
    pub fn is_pprof(&self) -> bool {
        let [_, types, samples, _, locations, _, strings, ..] = self.counts;
        types > 0 && if self.is_whole { strings > 0 } else { samples + locations > CONVINCING_ENTRIES }
    }

    /// A trace of Perfetto's is a list of packets, all in field 1.
    pub fn is_perfettos(&self) -> bool {
        self.is_whole && self.counts[1] >= CONVINCING_PACKETS && self.counts[1] == self.entries()
    }
}
