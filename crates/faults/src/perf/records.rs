//! The layout that all perf records share.
//!
//! A sample starts with its thread and its time. Any other record ends with them, and then with an id if it is in a
//! ring of samples; only losses are reported there.

use perf_event_open_sys::bindings as perf;

use crate::event::Place;

const HEADER: usize = 8;

/// The unread part of a record. Past its end there are zeroes.
pub struct Fields<'a>(pub &'a [u8]);

impl<'a> Fields<'a> {
    /// A record's type, its flags and its body.
    pub fn of(record: &'a [u8]) -> (u32, u32, Self) {
        let mut fields = Self(record);
        (fields.small(), fields.small() & 0xffff, fields)
    }

    fn array<const N: usize>(&mut self) -> [u8; N] {
        let (bytes, rest) = self.0.split_first_chunk().unwrap_or((&[0; N], &[]));
        self.0 = rest;
        *bytes
    }

    pub fn word(&mut self) -> u64 {
        u64::from_ne_bytes(self.array())
    }

    pub fn small(&mut self) -> u32 {
        u32::from_ne_bytes(self.array())
    }

    pub fn bytes(&mut self, length: u64) -> &'a [u8] {
        self.0.split_off(..length as usize).unwrap_or_default()
    }

    /// Up to a zero.
    pub fn text(self) -> &'a [u8] {
        self.0.split(|&byte| byte == 0).next().unwrap_or_default()
    }

    pub fn place(&mut self) -> Place {
        Place { pid: self.small(), tid: self.small(), time: self.word() }
    }
}

pub fn length(header: &[u8]) -> usize {
    usize::from(u16::from_ne_bytes([header[6], header[7]])).max(HEADER)
}

pub fn time(record: &[u8]) -> u64 {
    let at = match Fields::of(record).0 {
        perf::PERF_RECORD_SAMPLE => HEADER + 8,
        // The lost records are older than all that follows, so this one is taken at once.
        perf::PERF_RECORD_LOST => return 0,
        _ => record.len() - 8,
    };
    Fields(record.get(at..).unwrap_or_default()).word()
}
