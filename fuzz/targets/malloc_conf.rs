//! `MALLOC_CONF`, as the library reads it inside a program.
#![no_main]

#[path = "../../crates/preload/src/standalone/malloc_conf.rs"]
mod malloc_conf;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut options = malloc_conf::Options::DEFAULT;
    options.apply(input, |_, pair| assert!(pair.is_empty() || malloc_conf::mentions(input, pair)));
    // These are used as shifts.
    assert!(options.lg_sample < 64 && (-1..64).contains(&options.lg_interval));
});
