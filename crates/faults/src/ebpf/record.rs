//! The layouts of `bpf/faults.c`, and what x86-64's page table entries say.

use zerocopy::{FromBytes, Immutable, KnownLayout};

use crate::event::{Fault, FaultStack, Place};
use crate::kind::{Outcome, Page, Signs};
use crate::unwinding::{Registers, StackCopy};

const IN_KERNEL_MODE: u8 = 1;
const STACK_IS_SPARSE: u8 = 2;
const STACK_WAS_DROPPED: u8 = 4;
const PYTHON_IS_TRUNCATED: u8 = 8;
const STACK_PAGES: usize = 64;
/// The most bytes of a copied stack, which are those of a sparse one.
pub const LARGEST_COPY: usize = STACK_PAGES * (size_of::<u32>() + (1 << PAGE_SHIFT));

const PRESENT: u64 = 1;
const WRITABLE: u64 = 2;
/// In an entry that is not present.
const NO_ACCESS: u64 = 0x100;
/// Not an ordinary page of memory. In an anonymous mapping, that is the zero page.
const SPECIAL: u64 = 0x200;
/// The processor may set these even in an empty entry.
const ACCESSED_OR_DIRTY: u64 = 0x60;
const FRAME: u64 = 0x000f_ffff_ffff_f000;
const SWAP_DEVICE_SHIFT: u32 = 59;
/// Higher numbers stand for migrating pages and other markers.
const SWAP_DEVICES: u8 = 23;
const PAGE_SHIFT: u8 = 12;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct State {
    _paging: [u64; 2],
    pub lost: u64,
    _settings: [u64; 4],
}

// SAFETY: it is plain integers, with no padding.
unsafe impl aya::Pod for State {}

#[derive(FromBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Record {
    start: u64,
    pub end: u64,
    address: u64,
    entry_before: u64,
    entry_after: u64,
    pub pid: u32,
    tid: u32,
    pages: u32,
    outcome: u8,
    page_shift: u8,
    flags: u8,
    pub python_frames: u8,
    pub repeated: u32,
    pub cpu: u32,
    registers: [u64; Registers::PTRACE_WORDS],
}

fn page(entry: u64) -> Page {
    let device = (entry >> SWAP_DEVICE_SHIFT) as u8;
    match entry {
        _ if entry & !ACCESSED_OR_DIRTY == 0 => Page::Absent,
        _ if entry & (PRESENT | NO_ACCESS) == 0 && device < SWAP_DEVICES => Page::Swapped(device),
        _ if entry & PRESENT == 0 => Page::Inaccessible,
        _ if entry & WRITABLE != 0 => Page::Writable,
        _ if entry & SPECIAL != 0 => Page::Zero,
        _ => Page::ReadOnly,
    }
}

impl Record {
    /// With its stack and its Python frames, in whole pages.
    pub const MAX_BYTES: usize = (STACK_PAGES + 2) << PAGE_SHIFT;

    /// The record, and the stack that follows it.
    pub fn parse(bytes: &[u8]) -> Option<(&Self, &[u8])> {
        Self::ref_from_prefix(bytes).ok()
    }

    pub fn place(&self) -> Place {
        Place { time: self.end, pid: self.pid, tid: self.tid }
    }

    pub fn start_place(&self) -> Place {
        Place { time: self.start, ..self.place() }
    }

    /// It ended in a signal, and so with no event.
    pub fn has_failed(&self) -> bool {
        self.outcome() == Outcome::Failed
    }

    fn outcome(&self) -> Outcome {
        [Outcome::Minor, Outcome::Major].get(usize::from(self.outcome)).copied().unwrap_or(Outcome::Failed)
    }

    pub fn is_in_kernel_mode(&self) -> bool {
        self.flags & IN_KERNEL_MODE != 0
    }

    pub fn is_python_truncated(&self) -> bool {
        self.flags & PYTHON_IS_TRUNCATED != 0
    }

    pub fn registers(&self) -> Registers {
        Registers::from_ptrace(&self.registers)
    }

    /// `None` if the ring had no room for it.
    pub fn stack_copy<'a>(&self, registers: &Registers, bytes: &'a [u8]) -> Option<StackCopy<'a>> {
        match <[u32; STACK_PAGES]>::ref_from_prefix(bytes) {
            _ if self.flags & STACK_WAS_DROPPED != 0 => None,
            Ok((numbers, pages)) if self.flags & STACK_IS_SPARSE != 0 => {
                Some(StackCopy::sparse(registers, numbers, pages))
            }
            _ => Some(StackCopy::whole(registers, bytes)),
        }
    }

    pub fn fault(&self, stack: FaultStack, sp: u64) -> Fault {
        let outcome = self.outcome();
        let has_moved = (self.entry_before ^ self.entry_after) & FRAME != 0;
        let signs = Signs {
            outcome,
            before: page(self.entry_before),
            after: page(self.entry_after),
            is_new_huge_page: self.pages > 0 && self.page_shift > PAGE_SHIFT && has_moved,
            size: if outcome == Outcome::Failed { 0 } else { u64::from(self.pages) << self.page_shift },
        };
        Fault {
            start: self.start,
            duration: self.end.saturating_sub(self.start),
            address: self.address,
            signs,
            stack,
            sp,
        }
    }
}
