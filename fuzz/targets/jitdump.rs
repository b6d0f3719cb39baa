//! A JIT compiler's dump, with the names in it.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    _ = heft_symbols::jitdump::read(input, |piece| {
        _ = [piece.range.start, piece.range.end].map(|at| piece.location(at))
    });
});
