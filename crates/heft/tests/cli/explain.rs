//! `heft explain`.
