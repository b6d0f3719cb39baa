//! x86-64.

mod rule;

pub use rule::Rule;
