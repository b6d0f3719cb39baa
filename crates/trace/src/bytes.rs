//! Numbers and text inside a chunk.

/// Why a chunk whose checksum is right still cannot be read.
pub type Malformed = &'static str;

pub trait Put {
    /// LEB128.
    fn number(&mut self, value: u64);

    fn numbers(&mut self, values: &[u64]) {
        for &value in values {
            self.number(value);
        }
    }

    /// Zigzag, so that small values of either sign are short.
    fn signed(&mut self, value: i64) {
        self.number((value << 1 ^ value >> 63) as u64);
    }

    /// A length, then the bytes.
    fn bytes(&mut self, bytes: &[u8]);

    fn texts(&mut self, texts: &[String]) {
        self.number(texts.len() as u64);
        for text in texts {
            self.bytes(text.as_bytes());
        }
    }
}

impl Put for Vec<u8> {
    #[inline(always)]
    fn number(&mut self, mut value: u64) {
        while value >= 0x80 {
            self.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.push(value as u8);
    }

    fn bytes(&mut self, bytes: &[u8]) {
        self.number(bytes.len() as u64);
        self.extend_from_slice(bytes);
    }
}

/// The unread part of a chunk.
pub struct Input<'a>(pub &'a [u8]);

impl<'a> Input<'a> {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline(always)]
    pub fn number(&mut self) -> Result<u64, Malformed> {
        let mut value = 0;
        for (index, &byte) in self.0.iter().take(10).enumerate() {
            value |= u64::from(byte & 0x7f) << (7 * index);
            if byte < 0x80 {
                self.0 = &self.0[index + 1..];
                return Ok(value);
            }
        }
        Err("a number does not end")
    }

    pub fn numbers<const N: usize>(&mut self) -> Result<[u64; N], Malformed> {
        let mut numbers = [0; N];
        for number in &mut numbers {
            *number = self.number()?;
        }
        Ok(numbers)
    }

    pub fn small(&mut self) -> Result<u32, Malformed> {
        self.number()?.try_into().map_err(|_| "a number is too large")
    }

    #[inline]
    pub fn signed(&mut self) -> Result<i64, Malformed> {
        self.number().map(|value| (value >> 1) as i64 ^ -((value & 1) as i64))
    }

    /// An id in a table of `length` rows.
    #[inline]
    pub fn id<I: heft_model::Id>(&mut self, length: usize) -> Result<I, Malformed> {
        checked_id(self.number()?, length)
    }

    pub fn bytes(&mut self) -> Result<&'a [u8], Malformed> {
        let length = self.number()?;
        self.0.split_off(..length as usize).ok_or("a text runs past the end of its chunk")
    }

    pub fn text(&mut self) -> Result<String, Malformed> {
        Ok(String::from_utf8_lossy(self.bytes()?).into_owned())
    }

    pub fn texts(&mut self) -> Result<Vec<String>, Malformed> {
        (0..self.number()?).map(|_| self.text()).collect()
    }
}

#[inline(always)]
pub fn checked_id<I: heft_model::Id>(index: u64, length: usize) -> Result<I, Malformed> {
    if index < length as u64 { Ok(I::new(index as usize)) } else { Err("it refers to something that is not defined") }
}
