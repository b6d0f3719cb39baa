//! A process's memory, read as each version of CPython. The input is that memory, from address 0 on.
#![no_main]

use heft_python::{Interpreter, Layout, Memory, NEWEST, OLDEST, Version, line_ranges};

struct Input<'a>(&'a [u8]);

impl Memory for Input<'_> {
    fn bytes(&mut self, address: u64, length: usize) -> Option<&[u8]> {
        self.0.get(usize::try_from(address).ok()?..)?.get(..length)
    }
}

fn read(version: Version, memory: &mut Input<'_>) -> Option<()> {
    let (layout, interpreter) = (Layout::of(version)?, Interpreter::new(version, 0, 64, memory)?);
    interpreter.for_each_state(memory, |state, memory| {
        let innermost = layout.innermost_frame(state, memory).and_then(|address| layout.read_frame(address, memory));
        _ = innermost.and_then(|(raw, _)| interpreter.read_code(layout.decode(&raw, memory).code, memory));
    });
    Some(())
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    for minor in OLDEST..=NEWEST {
        let mut last = 0;
        line_ranges(minor, input, 1, |position, _| assert!(std::mem::replace(&mut last, position) <= position));
        for is_free_threaded in [false, true] {
            read(Version { minor, is_free_threaded }, &mut Input(input));
        }
    }
});
