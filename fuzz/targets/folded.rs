//! Folded stacks. Files are known by their content, so the seeds choose the parser.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| heft_fuzz::report_on(input));
