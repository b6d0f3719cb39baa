// Written by `cargo xtask client`. If it stops compiling, mend the crate and not this file.

use crate::{Exactly, any, type_of};

use heft_classic::help as _;
fn help(_0: heft_classic::Tool) -> std::string::String { heft_classic::help(_0) }

use heft_classic::Tool as _;
fn Tool_Jeprof_literal() -> heft_classic::Tool { heft_classic::Tool::Jeprof }
fn Tool_Pprof_literal() -> heft_classic::Tool { heft_classic::Tool::Pprof }
const _: () = assert!(heft_classic::Tool::Jeprof as i128 == 0);
const _: () = assert!(heft_classic::Tool::Pprof as i128 == 1);
fn Tool_pattern(it: &heft_classic::Tool) { match it { heft_classic::Tool::Jeprof => { } heft_classic::Tool::Pprof => { } } }
fn Tool_named(_0: &str) -> std::option::Option<heft_classic::Tool> { <heft_classic::Tool>::named(_0) }
fn Tool_traits_0(it: heft_classic::Tool) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_classic::run as _;
fn run(_0: heft_classic::Tool, _1: std::vec::Vec<std::ffi::OsString>) -> u8 { heft_classic::run(_0, _1) }
