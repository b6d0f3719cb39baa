//! A client of each release, which stops compiling if one of that release's public Rust items changes.
//!
//! Nothing here runs: `cargo check -p heft-compat` is the test. `cargo xtask client` writes a release's module.

// The clients are written on x86-64, and some items differ by CPU.
#![cfg(target_arch = "x86_64")]
#![allow(deprecated, nonstandard_style, unused, clippy::all, reason = "the clients are generated, and never called")]

use std::marker::PhantomData;

#[rustfmt::skip]
mod v0_1_0;

fn any<T>() -> T {
    unreachable!()
}

type Exactly<T> = PhantomData<T>;

/// Compares a field's type without the coercions that an assignment would allow.
fn type_of<T: ?Sized>(_: &T) -> Exactly<T> {
    PhantomData
}
