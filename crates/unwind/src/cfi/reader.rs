//! Numbers and encoded pointers, read with bounds checks.

/// Bytes of a library, and the address at which they lie.
#[derive(Clone, Copy, Debug)]
pub struct Section<'a> {
    pub address: u64,
    pub bytes: &'a [u8],
}

/// `DW_EH_PE_pcrel`: the value counts from its own address.
const RELATIVE_TO_ITSELF: u8 = 0x10;

impl<'a> Section<'a> {
    /// The part from `address` on.
    pub(super) fn from(&self, address: u64) -> Option<Self> {
        let offset = usize::try_from(address.checked_sub(self.address)?).ok()?;
        Some(Self { address, bytes: self.bytes.get(offset..)? })
    }

    pub(super) fn take(&mut self, length: u64) -> Option<Self> {
        let (taken, rest) = self.bytes.split_at_checked(usize::try_from(length).ok()?)?;
        let part = Self { address: self.address, bytes: taken };
        *self = Self { address: self.address.wrapping_add(length), bytes: rest };
        Some(part)
    }

    /// A run of bytes that starts with its own length.
    pub(super) fn block(&mut self) -> Option<Self> {
        let length = self.unsigned()?;
        self.take(length)
    }

    pub(super) fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.take(N as u64)?.bytes.try_into().ok()
    }

    pub(super) fn byte(&mut self) -> Option<u8> {
        self.array().map(u8::from_ne_bytes)
    }

    pub(super) fn u32(&mut self) -> Option<u32> {
        self.array().map(u32::from_ne_bytes)
    }

    /// A LEB128 number's bits, and how many there were.
    fn leb128(&mut self) -> Option<(u64, u32)> {
        let mut value = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.byte()?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some((value, shift + 7));
            }
        }
        None
    }

    pub(super) fn unsigned(&mut self) -> Option<u64> {
        Some(self.leb128()?.0)
    }

    pub(super) fn signed(&mut self) -> Option<i64> {
        let (value, bits) = self.leb128()?;
        let unused = 64_u32.saturating_sub(bits);
        Some((value << unused) as i64 >> unused)
    }

    /// A number in the format that the low half of a `DW_EH_PE` encoding names.
    pub(super) fn number(&mut self, encoding: u8) -> Option<u64> {
        Some(match encoding & 0x0f {
            0x0 | 0x4 | 0xc => u64::from_ne_bytes(self.array()?),
            0x1 => self.unsigned()?,
            0x2 => u16::from_ne_bytes(self.array()?).into(),
            0x3 => self.u32()?.into(),
            0x9 => self.signed()? as u64,
            0xa => i16::from_ne_bytes(self.array()?) as u64,
            0xb => self.u32()? as i32 as u64,
            _ => return None,
        })
    }

    pub(super) fn pointer(&mut self, encoding: u8) -> Option<u64> {
        let base = match encoding & 0xf0 {
            0 => 0,
            RELATIVE_TO_ITSELF => self.address,
            _ => return None,
        };
        Some(base.wrapping_add(self.number(encoding)?))
    }
}
