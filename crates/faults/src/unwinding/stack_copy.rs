//! The part of a stack that the kernel copied.

use heft_unwind::StackMemory;

use super::Registers;

/// The unit in which the eBPF programs copy.
const PAGE: u64 = 4096;
/// No return address or frame pointer is this, so a slot that was not copied never seems unchanged.
const ABSENT: u64 = u64::MAX;

#[derive(Clone, Copy)]
pub struct StackCopy<'a> {
    sp: u64,
    fp: u64,
    bytes: &'a [u8],
    /// If only some pages were copied: their numbers, counted from the stack pointer's.
    pages: Option<&'a [u32]>,
}

impl<'a> StackCopy<'a> {
    /// `bytes` start at the stack pointer.
    pub fn whole(registers: &Registers, bytes: &'a [u8]) -> Self {
        Self { sp: registers.sp(), fp: registers.fp(), bytes, pages: None }
    }

    pub fn sparse(registers: &Registers, numbers: &'a [u32], bytes: &'a [u8]) -> Self {
        Self {
            pages: Some(numbers.get(..bytes.len() / PAGE as usize).unwrap_or_default()),
            ..Self::whole(registers, bytes)
        }
    }

    /// Tables go on saying where a register was saved after it has been popped.
    pub fn is_popped(&self, address: u64) -> bool {
        (self.sp.wrapping_sub(Registers::RED_ZONE)..self.sp).contains(&address)
    }

    #[inline]
    pub fn word(&self, address: u64) -> Option<u64> {
        let at = match self.pages {
            None => address.checked_sub(self.sp)?,
            Some(pages) => {
                let number = (address / PAGE).checked_sub(self.sp / PAGE)?.try_into().ok()?;
                pages.binary_search(&number).ok()? as u64 * PAGE + address % PAGE
            }
        };
        self.bytes.get(at as usize..)?.first_chunk().copied().map(u64::from_ne_bytes)
    }
}

impl StackMemory for StackCopy<'_> {
    fn knows(&self, _: u64) -> bool {
        true
    }

    #[inline]
    unsafe fn read_known(&self, address: u64) -> u64 {
        self.word(address).unwrap_or(ABSENT)
    }

    /// The one-word rules read only return addresses and the frame pointer, and only the latter can have been popped.
    #[inline]
    fn read(&mut self, address: u64) -> Option<u64> {
        self.word(address).or_else(|| self.is_popped(address).then_some(self.fp))
    }
}
