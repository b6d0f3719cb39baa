//! `heft web`.
