//! `heft check`.
