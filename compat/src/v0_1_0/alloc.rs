// Written by `cargo xtask client`. If it stops compiling, mend the crate and not this file.

use crate::{Exactly, any, type_of};

use heft_alloc::Profiled as _;
fn Profiled_literal<A>() -> heft_alloc::Profiled<A> { let _0: A = any(); heft_alloc::Profiled(_0) }
fn Profiled_pattern<A>(it: &heft_alloc::Profiled<A>) { match it { heft_alloc::Profiled(_0) => { let _: Exactly<A> = type_of(_0); } } }
fn Profiled_traits_0<A>(it: heft_alloc::Profiled<A>) -> impl std::marker::Send where A: std::marker::Send { it }
fn Profiled_traits_1<A>(it: heft_alloc::Profiled<A>) -> impl std::marker::Sync where A: std::marker::Sync { it }
fn Profiled_traits_2<A>(it: heft_alloc::Profiled<A>) -> impl std::marker::Unpin where A: std::marker::Unpin { it }
fn Profiled_traits_3<A>(it: heft_alloc::Profiled<A>) -> impl std::panic::RefUnwindSafe where A: std::panic::RefUnwindSafe { it }
fn Profiled_traits_4<A>(it: heft_alloc::Profiled<A>) -> impl std::panic::UnwindSafe where A: std::panic::UnwindSafe { it }
fn Profiled_traits_5<A: std::alloc::GlobalAlloc>(it: heft_alloc::Profiled<A>) -> impl std::alloc::GlobalAlloc { it }
fn Profiled_traits_6<A: std::clone::Clone>(it: heft_alloc::Profiled<A>) -> impl std::clone::Clone { it }
fn Profiled_traits_7<A: std::default::Default>(it: heft_alloc::Profiled<A>) -> impl std::default::Default { it }
fn Profiled_traits_8<A: std::fmt::Debug>(it: heft_alloc::Profiled<A>) -> impl std::fmt::Debug { it }
fn Profiled_traits_9<A: std::marker::Copy>(it: heft_alloc::Profiled<A>) -> impl std::marker::Copy { it }
