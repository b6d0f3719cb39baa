//! Machine code that can be put anywhere near its library.

pub const MAX_MOVED: usize = 64;
pub const MAX_FIXUPS: usize = 4;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(u32)]
pub enum FixupKind {
    #[default]
    None,
    /// x86-64's 32-bit distance.
    Relative32,
    /// The distance in arm64's `b`.
    Branch26,
    Absolute64,
}

/// A field of the code that refers to the library.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Fixup {
    /// As the file numbers it.
    pub target: u64,
    pub kind: FixupKind,
    /// Where the field is in the code.
    pub at: u16,
    /// Where in the code a distance counts from.
    pub origin: u16,
}

/// It does what a function's first instructions did, and jumps to the rest.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct MovedCode {
    pub bytes: [u8; MAX_MOVED],
    pub fixups: [Fixup; MAX_FIXUPS],
}

/// The low bits of an arm64 `b` that goes so many bytes, or `None` if that is beyond its reach.
pub fn branch_offset(distance: i64) -> Option<u32> {
    const REACH: i64 = 128 << 20;
    (-REACH..REACH).contains(&distance).then_some((distance >> 2) as u32 & 0x03ff_ffff)
}

impl MovedCode {
    /// The bytes to put at `address`, for a library loaded with this bias. `None` if the library is out of reach.
    pub fn placed_at(&self, address: u64, bias: u64) -> Option<[u8; MAX_MOVED]> {
        let mut bytes = self.bytes;
        for fixup in &self.fixups {
            let (field, target) = (bytes.get_mut(fixup.at.into()..)?, fixup.target.wrapping_add(bias));
            let distance = target.wrapping_sub(address.wrapping_add(fixup.origin.into())) as i64;
            match fixup.kind {
                FixupKind::None => {}
                FixupKind::Relative32 => *field.first_chunk_mut()? = i32::try_from(distance).ok()?.to_le_bytes(),
                FixupKind::Branch26 => {
                    let word = field.first_chunk_mut()?;
                    *word = (u32::from_le_bytes(*word) | branch_offset(distance)?).to_le_bytes();
                }
                FixupKind::Absolute64 => *field.first_chunk_mut()? = target.to_le_bytes(),
            }
        }
        Some(bytes)
    }
}
