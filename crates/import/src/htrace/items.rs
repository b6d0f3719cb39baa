//! The layout of a `.htrace` file: sections, of which one holds the eBPF tracer's items. All is little-endian.

use std::borrow::Cow;

const CONTAINER: &[u8] = b"OHOSPROF";
const TRACER: &[u8] = b"EBPFFILE";
const HEADER: usize = 1024;

pub fn is_htrace(start: &[u8]) -> bool {
    start.starts_with(CONTAINER) || start.starts_with(TRACER)
}

/// Part of the file.
#[derive(Clone, Copy)]
pub(super) struct Bytes<'a>(pub &'a [u8]);

impl<'a> Bytes<'a> {
    pub fn part(self, at: u64, length: u64) -> Option<Self> {
        self.0.get(usize::try_from(at).ok()?..usize::try_from(at.checked_add(length)?).ok()?).map(Self)
    }

    pub fn number(self, at: u64, length: u64) -> Option<u64> {
        Some(self.part(at, length)?.0.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte)))
    }

    /// It ends at a NUL, or after at most `length` bytes.
    pub fn text(self, at: u64, length: u64) -> Option<Cow<'a, str>> {
        let rest = self.0.get(usize::try_from(at).ok()?..)?;
        let field = &rest[..rest.len().min(length.min(4096) as usize)];
        field.split(|&byte| byte == 0).next().map(String::from_utf8_lossy)
    }
}

#[derive(Default)]
pub(super) struct Items<'a> {
    /// Each one's tag and body.
    pub all: Vec<(u32, Bytes<'a>)>,
    pub command: Cow<'a, str>,
    pub is_cut_short: bool,
}

impl<'a> Items<'a> {
    pub fn of(mut file: &'a [u8]) -> Result<Self, &'static str> {
        let mut items = Self::default();
        if file.starts_with(TRACER) {
            items.add_payload(file)?;
            return Ok(items);
        }
        while !file.is_empty() && !items.is_cut_short {
            if file.len() < HEADER {
                items.is_cut_short = true;
                break;
            }
            let length =
                Bytes(file).number(8, 8).filter(|&length| length >= HEADER as u64 && file.starts_with(CONTAINER));
            let length = usize::try_from(length.ok_or("a section has no valid header")?).unwrap_or(usize::MAX);
            items.is_cut_short = length > file.len();
            let (section, rest) = file.split_at(length.min(file.len()));
            if section[HEADER..].starts_with(TRACER) {
                items.add_payload(&section[HEADER..])?;
            }
            file = rest;
        }
        Ok(items)
    }

    fn add_payload(&mut self, payload: &'a [u8]) -> Result<(), &'static str> {
        let payload = Bytes(payload);
        if payload.number(8, 4).is_some_and(|size| size != HEADER as u64) || payload.number(12, 4) > Some(0) {
            return Err("the tracer's header is of an unknown version");
        }
        self.command = payload.text(24, 1000).unwrap_or_default();
        let mut at = HEADER as u64;
        while at != payload.0.len() as u64 {
            let item = || Some((payload.number(at, 4)? as u32, payload.part(at + 8, payload.number(at + 4, 4)?)?));
            let Some((tag, body)) = item() else {
                self.is_cut_short = true;
                break;
            };
            // A tracer that was killed leaves zeroes, which read as empty items.
            self.all.extend((!body.0.is_empty()).then_some((tag, body)));
            at += 8 + body.0.len() as u64;
        }
        Ok(())
    }
}
