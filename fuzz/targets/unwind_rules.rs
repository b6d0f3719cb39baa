//! Unwind tables, and walks by their rules. An input is `.eh_frame_hdr` and `.eh_frame`, end to end, and is the stack too.
#![no_main]

use heft_unwind::{Code, Frame, Registers, Rule, Section, StackMemory, Tables, Walker};

/// Where the tables lie. The code is somewhere below.
const ADDRESS: u64 = 0x2000;
const STACK: u64 = 0x1000;
const MAX_DEPTH: usize = 16;

struct Library<'a>(Tables<'a>);

impl Code for Library<'_> {
    fn rule(&mut self, return_address: u64) -> Rule {
        Rule::find(&self.0, return_address)
    }

    fn is_plausible(&mut self, _: u64) -> bool {
        true
    }
}

struct Stack<'a>(&'a [u8]);

impl StackMemory for Stack<'_> {
    fn knows(&self, address: u64) -> bool {
        address.checked_sub(STACK).is_some_and(|offset| offset.saturating_add(8) <= self.0.len() as u64)
    }

    unsafe fn read_known(&self, address: u64) -> u64 {
        // In a program, this would be a crash.
        assert!(self.knows(address));
        u64::from_le_bytes(*self.0[(address - STACK) as usize..].first_chunk().unwrap()) % ADDRESS
    }
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let section = Section { address: ADDRESS, bytes: input };
    let Some(tables) = Tables::new(section, |_| Some(section)) else { return };
    let (mut walker, mut frames) = (Walker::default(), [Frame::default(); 2 * MAX_DEPTH]);
    for return_address in (0x1100..0x1800).step_by(23) {
        let start = Registers { return_address, sp: STACK, fp: STACK + 32, ..Registers::default() };
        // SAFETY: the frames and the stack are always the same.
        let walk = unsafe { walker.walk(&mut frames, start, MAX_DEPTH, &mut Library(tables), &mut Stack(input)) };
        assert!(walk.unwrap().frames.len() <= MAX_DEPTH);
    }
});
