//! Generated programs whose leaks are known, to measure how often the answer is right.

mod fixtures;
mod tests;

pub(super) use tests::bounded;
