// Written by `cargo xtask client`. If it stops compiling, mend the crate and not this file.

use crate::{Exactly, any, type_of};

use heft_terminal::say as _;
fn say(_0: &str) { heft_terminal::say(_0) }

use heft_terminal::say_unsigned as _;
fn say_unsigned(_0: &str) { heft_terminal::say_unsigned(_0) }

use heft_terminal::say_quality as _;
fn say_quality(_0: &heft_profile::query::Quality) { heft_terminal::say_quality(_0) }

use heft_terminal::allows_colour as _;
fn allows_colour() -> bool { heft_terminal::allows_colour() }

use heft_terminal::is_capable as _;
fn is_capable(_0: &impl std::io::IsTerminal) -> bool { heft_terminal::is_capable(_0) }

use heft_terminal::is_in_background as _;
fn is_in_background() -> bool { heft_terminal::is_in_background() }

use heft_terminal::style_for as _;
fn style_for(_0: impl std::os::fd::AsFd + std::io::IsTerminal) -> heft_report::Style { heft_terminal::style_for(_0) }

use heft_terminal::is_closed_pipe as _;
fn is_closed_pipe(_0: &anyhow::Error) -> bool { heft_terminal::is_closed_pipe(_0) }

use heft_terminal::progress::step as _;
fn progress_step(_0: &str) { heft_terminal::progress::step(_0) }

use heft_terminal::progress::reach as _;
fn progress_reach(_0: u64, _1: u64) { heft_terminal::progress::reach(_0, _1) }

use heft_terminal::progress::write_to_stdout as _;
fn progress_write_to_stdout() { heft_terminal::progress::write_to_stdout() }

use heft_terminal::progress::end as _;
fn progress_end() { heft_terminal::progress::end() }
