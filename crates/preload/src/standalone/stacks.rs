//! Every stack that has allocated, and its tallies. Nothing here is ever freed, so readers take no lock.

use core::ptr::{self, null_mut};
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicPtr, AtomicU32, AtomicU64};

use heft_unwind::Frame;

use crate::lock::{Lock, Repair};
use crate::sampler::scramble;
use crate::sys;

/// The hash table never grows, so it is sized for a large program. Its untouched pages cost nothing.
const CHAINS: usize = 1 << 18;
const ARENA_STEP: usize = 256 << 10;

static CHAIN_HEADS: [AtomicPtr<Stack>; CHAINS] = [const { AtomicPtr::new(null_mut()) }; CHAINS];
static NEWEST: AtomicPtr<Stack> = AtomicPtr::new(null_mut());
/// Held to add a stack or a tally.
pub static ARENA: Lock<Arena> = Lock::new(Arena { next: 0, end: 0 });

/// A count and its bytes.
pub type Pair = [u64; 2];

pub struct Stack {
    hash: u64,
    /// The innermost first.
    pub addresses: &'static [u64],
    next_in_chain: Option<&'static Stack>,
    older: Option<&'static Stack>,
    newest_tally: AtomicPtr<Tally>,
}

/// What one owner, such as a thread, has allocated on one stack.
#[derive(Default)]
pub struct Tally {
    pub owner: AtomicU32,
    allocated: [AtomicU64; 2],
    freed: [AtomicU64; 2],
    older: Option<&'static Tally>,
}

pub struct Arena {
    next: usize,
    end: usize,
}

impl Repair for Arena {
    /// Only one of the two may have moved on to a new mapping, so the rest of this one is given up.
    fn repair(&mut self) {
        (self.next, self.end) = (0, 0);
    }
}

impl Arena {
    /// Memory for `values`, which need no more than a word's alignment.
    pub fn keep<T>(&mut self, values: impl ExactSizeIterator<Item = T>) -> Option<&'static [T]> {
        let (count, bytes) = (values.len(), (values.len() * size_of::<T>()).next_multiple_of(8));
        if self.end - self.next < bytes || self.next == 0 {
            self.next = sys::map_private(ARENA_STEP.max(bytes))?.as_ptr() as usize;
            self.end = self.next + ARENA_STEP.max(bytes);
        }
        let first = self.next as *mut T;
        self.next += bytes;
        // SAFETY: the room is fresh and is never unmapped, and every value is written.
        unsafe {
            for (index, value) in values.take(count).enumerate() {
                first.add(index).write(value);
            }
            Some(core::slice::from_raw_parts(first, count))
        }
    }
}

fn follow<T>(link: &AtomicPtr<T>) -> Option<&'static T> {
    // SAFETY: links lead only into the arena.
    unsafe { link.load(Acquire).as_ref() }
}

pub fn all() -> impl Iterator<Item = &'static Stack> {
    core::iter::successors(follow(&NEWEST), |stack| stack.older)
}

/// `frames` run from the root.
pub fn intern(frames: &[Frame]) -> Option<&'static Stack> {
    let addresses = || frames.iter().rev().map(Frame::return_address);
    let hash = scramble(
        addresses().fold(0, |hash: u64, address| (hash.rotate_left(23) ^ address).wrapping_mul(0x9e37_79b9_7f4a_7c15)),
    );
    let head = &CHAIN_HEADS[hash as usize % CHAINS];
    let find = || {
        let mut chain = core::iter::successors(follow(head), |stack| stack.next_in_chain);
        chain.find(|stack| stack.hash == hash && stack.addresses.iter().copied().eq(addresses()))
    };
    find().or_else(|| {
        ARENA.with(|arena| {
            find().or_else(|| {
                let (addresses, newest_tally) = (arena.keep(addresses())?, AtomicPtr::default());
                let stack =
                    Stack { hash, addresses, next_in_chain: follow(head), older: follow(&NEWEST), newest_tally };
                let stack = arena.keep([stack].into_iter())?.first()?;
                for link in [&NEWEST, head] {
                    link.store(ptr::from_ref(stack).cast_mut(), Release);
                }
                Some(stack)
            })
        })
    })
}

impl Stack {
    pub fn tallies(&self) -> impl Iterator<Item = &'static Tally> {
        core::iter::successors(follow(&self.newest_tally), |tally| tally.older)
    }

    pub fn tally_of(&self, owner: u32) -> Option<&'static Tally> {
        self.tallies().find(|tally| tally.owner.load(Relaxed) == owner)
    }

    pub fn add_tally(&self, owner: u32, arena: &mut Arena) -> Option<&'static Tally> {
        let tally = Tally { owner: owner.into(), older: follow(&self.newest_tally), ..Tally::default() };
        let tally = arena.keep([tally].into_iter())?.first()?;
        self.newest_tally.store(ptr::from_ref(tally).cast_mut(), Release);
        Some(tally)
    }

    /// The owner's tally, which stays the owner's for good.
    pub fn lasting_tally(&self, owner: u32) -> Option<&'static Tally> {
        self.tally_of(owner)
            .or_else(|| ARENA.with(|arena| self.tally_of(owner).or_else(|| self.add_tally(owner, arena))))
    }
}

impl Tally {
    #[inline(always)]
    pub fn count_allocated(&self, amount: Pair) {
        for (sum, part) in self.allocated.iter().zip(amount) {
            sum.fetch_add(part, Relaxed);
        }
    }

    #[inline(always)]
    pub fn count_freed(&self, amount: Pair) {
        for (sum, part) in self.freed.iter().zip(amount) {
            sum.fetch_add(part, Release);
        }
    }

    /// What is live, and what was ever allocated. Frees are read first, so that none is seen without its allocation.
    pub fn read(&self) -> [Pair; 2] {
        let freed = self.freed.each_ref().map(|sum| sum.load(Acquire));
        let allocated = self.allocated.each_ref().map(|sum| sum.load(Relaxed));
        [[0, 1].map(|part| allocated[part].saturating_sub(freed[part])), allocated]
    }

    pub fn clear(&self) {
        for sum in self.allocated.iter().chain(&self.freed) {
            sum.store(0, Relaxed);
        }
    }
}
