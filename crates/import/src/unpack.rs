//! Reading a stream that may be compressed, within limits.

use std::cell::Cell;
use std::io::{self, Read};
use std::rc::Rc;

use crate::Cause;

const MAX_BYTES: u64 = 2 << 30;
/// Beyond [`FREE_BYTES`], data may be this many times its compressed size. The limit stops a small file from filling memory.
const MAX_EXPANSION: u64 = 200;
const FREE_BYTES: u64 = 64 << 20;
/// A stream's format is recognised by this much, so that `/dev/zero` is refused before 2 GiB of it are read.
const START_BYTES: u64 = 4096;

pub struct Unpacked<'a> {
    pub start: Vec<u8>,
    rest: Box<dyn Read + 'a>,
    compression: Option<&'static str>,
    consumed: Rc<Cell<u64>>,
}

/// Passes on the length of each piece that is read.
pub struct Counted<R, F>(pub R, pub F);

impl<R: Read, F: Fn(u64)> Read for Counted<R, F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&length| self.1(length as u64))
    }
}

impl<'a> Unpacked<'a> {
    pub fn new(mut stream: impl Read + 'a) -> Result<Self, Cause> {
        let (mut magic, consumed) = (Vec::new(), Rc::new(Cell::new(0_u64)));
        (&mut stream).take(4).read_to_end(&mut magic)?;
        let counter = consumed.clone();
        let whole = Counted(io::Cursor::new(magic.clone()).chain(stream), move |length: u64| {
            counter.update(|sum| sum + length)
        });
        let (compression, rest): (_, Box<dyn Read>) = match magic[..] {
            [0x1f, 0x8b, ..] => (Some("gzip"), Box::new(flate2::read::MultiGzDecoder::new(whole))),
            [0x28, 0xb5, 0x2f, 0xfd] => (Some("zstd"), Box::new(zstd::Decoder::new(whole)?)),
            _ => (None, Box::new(whole)),
        };
        let mut unpacked = Self { start: Vec::new(), rest, compression, consumed };
        unpacked.read_more(START_BYTES)?;
        Ok(unpacked)
    }

    fn read_more(&mut self, length: u64) -> Result<usize, Cause> {
        (&mut self.rest).take(length).read_to_end(&mut self.start).map_err(|error| match self.compression {
            Some(name) => Cause::Compression(name, error),
            None => error.into(),
        })
    }

    /// For a reader with limits of its own.
    pub fn into_stream(self) -> impl io::BufRead + 'a {
        io::BufReader::with_capacity(1 << 16, io::Cursor::new(self.start).chain(self.rest))
    }

    pub fn into_bytes(mut self) -> Result<Vec<u8>, Cause> {
        if self.start.len() as u64 == START_BYTES && crate::text::decode(self.start.clone()).starts_with('\0') {
            return Err(Cause::Unknown(String::new()));
        }
        while self.read_more(1 << 20)? > 0 {
            let length = self.start.len() as u64;
            if length > MAX_BYTES {
                return Err(Cause::TooLarge("2 GiB"));
            } else if length > FREE_BYTES + MAX_EXPANSION * self.consumed.get() {
                return Err(Cause::TooLarge("200 times its compressed size; unpack it first, if that is right"));
            }
        }
        Ok(self.start)
    }
}
