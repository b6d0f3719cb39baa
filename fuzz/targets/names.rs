//! The name of a function: mangled, as a JIT compiler lists it, and as `--hook` takes it.
#![no_main]

libfuzzer_sys::fuzz_target!(|name: &str| {
    heft_symbols::demangle(name);
    heft_symbols::demangle_in_full(name);
    heft_symbols::demangle_imported(name);
    heft_symbols::jit_name::location(name);
    _ = name.parse::<heft_patch::Hook>();
});
