// Written by `cargo xtask client`. If it stops compiling, mend the crate and not this file.

use crate::{Exactly, any, type_of};

use heft_unwind::Section as _;
fn Section_literal<'a>() -> heft_unwind::Section<'a> { let address: u64 = any(); let bytes: &'a [u8] = any(); heft_unwind::Section { address, bytes } }
fn Section_pattern<'a>(it: &heft_unwind::Section<'a>) { match it { heft_unwind::Section { address, bytes } => { let _: Exactly<u64> = type_of(address); let _: Exactly<&'a [u8]> = type_of(bytes); } } }
fn Section_traits_0<'a>(it: heft_unwind::Section<'a>) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug { it }

use heft_unwind::Tables as _;
fn Tables_new<'a>(_0: heft_unwind::Section<'a>, _1: impl std::ops::FnOnce(u64) -> std::option::Option<heft_unwind::Section<'a>>) -> std::option::Option<heft_unwind::Tables<'a>> { <heft_unwind::Tables<'a>>::new(_0, _1) }
fn Tables_lookup<'a, 'this>(_0: &'this heft_unwind::Tables<'a>, _1: u64, _2: u64) -> heft_unwind::cfi::Lookup { <heft_unwind::Tables<'a>>::lookup(_0, _1, _2) }
fn Tables_traits_0<'a>(it: heft_unwind::Tables<'a>) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug { it }

use heft_unwind::Link as _;
fn Link(it: heft_unwind::Link) -> () { it }

use heft_unwind::without_signature as _;
fn without_signature(_0: u64) -> u64 { heft_unwind::without_signature(_0) }

use heft_unwind::RecentStacks as _;
const fn RecentStacks_CAPACITY() -> usize { <heft_unwind::RecentStacks>::CAPACITY }
fn RecentStacks_forget<'this>(_0: &'this mut heft_unwind::RecentStacks) { <heft_unwind::RecentStacks>::forget(_0) }
fn RecentStacks_find<'this>(_0: &'this mut heft_unwind::RecentStacks, _1: heft_unwind::Registers, _2: &impl heft_unwind::StackMemory) -> std::option::Option<u8> { unsafe { <heft_unwind::RecentStacks>::find(_0, _1, _2) } }
fn RecentStacks_remember<'this>(_0: &'this mut heft_unwind::RecentStacks, _1: heft_unwind::Registers, _2: &heft_unwind::Walked<'_>) -> std::option::Option<u8> { <heft_unwind::RecentStacks>::remember(_0, _1, _2) }
fn RecentStacks_traits_0(it: heft_unwind::RecentStacks) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe { it }

use heft_unwind::Rule as _;
const fn Rule_OUTERMOST() -> heft_unwind::Rule { <heft_unwind::Rule>::OUTERMOST }
const fn Rule_NO_TABLE() -> heft_unwind::Rule { <heft_unwind::Rule>::NO_TABLE }
const fn Rule_UNSUPPORTED() -> heft_unwind::Rule { <heft_unwind::Rule>::UNSUPPORTED }
fn Rule_find(_0: &heft_unwind::Tables<'_>, _1: u64) -> heft_unwind::Rule { <heft_unwind::Rule>::find(_0, _1) }
fn Rule_or_by_code(_0: heft_unwind::Rule, _1: u64, _2: impl std::ops::Fn(u64) -> std::option::Option<u32>) -> heft_unwind::Rule { <heft_unwind::Rule>::or_by_code(_0, _1, _2) }
fn Rule_traits_0(it: heft_unwind::Rule) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_unwind::TieredCache as _;
fn TieredCache_get<'this>(_0: &'this heft_unwind::TieredCache, _1: u64) -> std::option::Option<heft_unwind::Rule> { <heft_unwind::TieredCache>::get(_0, _1) }
fn TieredCache_insert<'this>(_0: &'this heft_unwind::TieredCache, _1: u64, _2: heft_unwind::Rule) { <heft_unwind::TieredCache>::insert(_0, _1, _2) }
fn TieredCache_forget<'this>(_0: &'this heft_unwind::TieredCache, _1: std::ops::Range<u64>) { <heft_unwind::TieredCache>::forget(_0, _1) }
fn TieredCache_traits_0(it: heft_unwind::TieredCache) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe { it }

use heft_unwind::Frame as _;
fn Frame_return_address<'this>(_0: &'this heft_unwind::Frame) -> u64 { <heft_unwind::Frame>::return_address(_0) }
fn Frame_traits_0(it: heft_unwind::Frame) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::default::Default { it }

use heft_unwind::NeedsRoom as _;
fn NeedsRoom_literal() -> heft_unwind::NeedsRoom { heft_unwind::NeedsRoom }
fn NeedsRoom_pattern(it: &heft_unwind::NeedsRoom) { match it { heft_unwind::NeedsRoom => { } } }
fn NeedsRoom_traits_0(it: heft_unwind::NeedsRoom) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_unwind::Walked as _;
fn Walked_pattern<'a>(it: &heft_unwind::Walked<'a>) { match it { heft_unwind::Walked { frames, kept, truncated, .. } => { let _: Exactly<&'a [heft_unwind::Frame]> = type_of(frames); let _: Exactly<usize> = type_of(kept); let _: Exactly<bool> = type_of(truncated); } } }
fn Walked_traits_0<'a>(it: heft_unwind::Walked<'a>) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug { it }

use heft_unwind::Walker as _;
fn Walker_forget<'this>(_0: &'this mut heft_unwind::Walker) { <heft_unwind::Walker>::forget(_0) }
fn Walker_walk<'this, 'a>(_0: &'this mut heft_unwind::Walker, _1: &'a mut [heft_unwind::Frame], _2: heft_unwind::Registers, _3: usize, _4: &mut impl heft_unwind::Code, _5: &mut impl heft_unwind::StackMemory) -> std::result::Result<heft_unwind::Walked<'a>, heft_unwind::NeedsRoom> { unsafe { <heft_unwind::Walker>::walk(_0, _1, _2, _3, _4, _5) } }
fn Walker_traits_0(it: heft_unwind::Walker) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::fmt::Debug + std::default::Default { it }

use heft_unwind::Registers as _;
fn Registers_literal() -> heft_unwind::Registers { let return_address: u64 = any(); let sp: u64 = any(); let fp: u64 = any(); let link: heft_unwind::Link = any(); heft_unwind::Registers { return_address, sp, fp, link } }
fn Registers_pattern(it: &heft_unwind::Registers) { match it { heft_unwind::Registers { return_address, sp, fp, link } => { let _: Exactly<u64> = type_of(return_address); let _: Exactly<u64> = type_of(sp); let _: Exactly<u64> = type_of(fp); let _: Exactly<heft_unwind::Link> = type_of(link); } } }
fn Registers_new(_0: u64, _1: u64, _2: u64) -> heft_unwind::Registers { <heft_unwind::Registers>::new(_0, _1, _2) }
fn Registers_traits_0(it: heft_unwind::Registers) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::default::Default + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_unwind::StackMemory as _;
fn StackMemory_knows<'this, Own: heft_unwind::StackMemory>(_0: &'this Own, _1: u64) -> bool { <Own as heft_unwind::StackMemory>::knows(_0, _1) }
fn StackMemory_read_known<'this, Own: heft_unwind::StackMemory>(_0: &'this Own, _1: u64) -> u64 { unsafe { <Own as heft_unwind::StackMemory>::read_known(_0, _1) } }
fn StackMemory_read_unknown<'this, Own: heft_unwind::StackMemory>(_0: &'this mut Own, _1: u64) -> std::option::Option<u64> { <Own as heft_unwind::StackMemory>::read_unknown(_0, _1) }
fn StackMemory_read<'this, Own: heft_unwind::StackMemory>(_0: &'this mut Own, _1: u64) -> std::option::Option<u64> { <Own as heft_unwind::StackMemory>::read(_0, _1) }
fn StackMemory_object(it: &dyn heft_unwind::StackMemory) {}
#[derive(Clone, Copy, Debug)] struct StackMemory_required;
impl heft_unwind::StackMemory for StackMemory_required {
    fn knows(self: &Self, address: u64) -> bool { unreachable!() }
    unsafe fn read_known(self: &Self, address: u64) -> u64 { unreachable!() }
}
#[derive(Clone, Copy, Debug)] struct StackMemory_all;
impl heft_unwind::StackMemory for StackMemory_all {
    fn knows(self: &Self, address: u64) -> bool { unreachable!() }
    unsafe fn read_known(self: &Self, address: u64) -> u64 { unreachable!() }
    fn read_unknown(self: &mut Self, _address: u64) -> std::option::Option<u64> { unreachable!() }
    fn read(self: &mut Self, address: u64) -> std::option::Option<u64> { unreachable!() }
}

use heft_unwind::Code as _;
fn Code_rule<'this, Own: heft_unwind::Code>(_0: &'this mut Own, _1: u64) -> heft_unwind::Rule { <Own as heft_unwind::Code>::rule(_0, _1) }
fn Code_is_plausible<'this, Own: heft_unwind::Code>(_0: &'this mut Own, _1: u64) -> bool { <Own as heft_unwind::Code>::is_plausible(_0, _1) }
fn Code_object(it: &dyn heft_unwind::Code) {}
#[derive(Clone, Copy, Debug)] struct Code_required;
impl heft_unwind::Code for Code_required {
    fn rule(self: &mut Self, return_address: u64) -> heft_unwind::Rule { unreachable!() }
    fn is_plausible(self: &mut Self, return_address: u64) -> bool { unreachable!() }
}
#[derive(Clone, Copy, Debug)] struct Code_all;
impl heft_unwind::Code for Code_all {
    fn rule(self: &mut Self, return_address: u64) -> heft_unwind::Rule { unreachable!() }
    fn is_plausible(self: &mut Self, return_address: u64) -> bool { unreachable!() }
}

use heft_unwind::cfi::Lookup as _;
fn cfi_Lookup_Row_literal() -> heft_unwind::cfi::Lookup { let _0: heft_unwind::cfi::Row = any(); heft_unwind::cfi::Lookup::Row(_0) }
fn cfi_Lookup_SignalTrampoline_literal() -> heft_unwind::cfi::Lookup { heft_unwind::cfi::Lookup::SignalTrampoline }
fn cfi_Lookup_NotCovered_literal() -> heft_unwind::cfi::Lookup { heft_unwind::cfi::Lookup::NotCovered }
fn cfi_Lookup_Unreadable_literal() -> heft_unwind::cfi::Lookup { heft_unwind::cfi::Lookup::Unreadable }
fn cfi_Lookup_pattern(it: &heft_unwind::cfi::Lookup) { match it { heft_unwind::cfi::Lookup::Row(_0) => { let _: Exactly<heft_unwind::cfi::Row> = type_of(_0); } heft_unwind::cfi::Lookup::SignalTrampoline => { } heft_unwind::cfi::Lookup::NotCovered => { } heft_unwind::cfi::Lookup::Unreadable => { } } }
fn cfi_Lookup_traits_0(it: heft_unwind::cfi::Lookup) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_unwind::cfi::Tables as _;
fn cfi_Tables<'a>(it: heft_unwind::cfi::Tables<'a>) -> heft_unwind::Tables<'a> { it }

use heft_unwind::cfi::Section as _;
fn cfi_Section<'a>(it: heft_unwind::cfi::Section<'a>) -> heft_unwind::Section<'a> { it }

use heft_unwind::cfi::Cfa as _;
fn cfi_Cfa_Offset_literal() -> heft_unwind::cfi::Cfa { let register: u8 = any(); let offset: i32 = any(); heft_unwind::cfi::Cfa::Offset { register, offset } }
fn cfi_Cfa_Stored_literal() -> heft_unwind::cfi::Cfa { let register: u8 = any(); let offset: i32 = any(); heft_unwind::cfi::Cfa::Stored { register, offset } }
fn cfi_Cfa_Other_literal() -> heft_unwind::cfi::Cfa { heft_unwind::cfi::Cfa::Other }
fn cfi_Cfa_pattern(it: &heft_unwind::cfi::Cfa) { match it { heft_unwind::cfi::Cfa::Offset { register, offset } => { let _: Exactly<u8> = type_of(register); let _: Exactly<i32> = type_of(offset); } heft_unwind::cfi::Cfa::Stored { register, offset } => { let _: Exactly<u8> = type_of(register); let _: Exactly<i32> = type_of(offset); } heft_unwind::cfi::Cfa::Other => { } } }
fn cfi_Cfa_traits_0(it: heft_unwind::cfi::Cfa) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_unwind::cfi::Row as _;
fn cfi_Row_literal() -> heft_unwind::cfi::Row { let cfa: heft_unwind::cfi::Cfa = any(); let fp: heft_unwind::cfi::Saved = any(); let return_address: heft_unwind::cfi::Saved = any(); heft_unwind::cfi::Row { cfa, fp, return_address } }
fn cfi_Row_pattern(it: &heft_unwind::cfi::Row) { match it { heft_unwind::cfi::Row { cfa, fp, return_address } => { let _: Exactly<heft_unwind::cfi::Cfa> = type_of(cfa); let _: Exactly<heft_unwind::cfi::Saved> = type_of(fp); let _: Exactly<heft_unwind::cfi::Saved> = type_of(return_address); } } }
fn cfi_Row_traits_0(it: heft_unwind::cfi::Row) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_unwind::cfi::Saved as _;
fn cfi_Saved_Unchanged_literal() -> heft_unwind::cfi::Saved { heft_unwind::cfi::Saved::Unchanged }
fn cfi_Saved_Undefined_literal() -> heft_unwind::cfi::Saved { heft_unwind::cfi::Saved::Undefined }
fn cfi_Saved_AtCfa_literal() -> heft_unwind::cfi::Saved { let _0: i32 = any(); heft_unwind::cfi::Saved::AtCfa(_0) }
fn cfi_Saved_AtRegister_literal() -> heft_unwind::cfi::Saved { let register: u8 = any(); let offset: i32 = any(); heft_unwind::cfi::Saved::AtRegister { register, offset } }
fn cfi_Saved_Other_literal() -> heft_unwind::cfi::Saved { heft_unwind::cfi::Saved::Other }
fn cfi_Saved_pattern(it: &heft_unwind::cfi::Saved) { match it { heft_unwind::cfi::Saved::Unchanged => { } heft_unwind::cfi::Saved::Undefined => { } heft_unwind::cfi::Saved::AtCfa(_0) => { let _: Exactly<i32> = type_of(_0); } heft_unwind::cfi::Saved::AtRegister { register, offset } => { let _: Exactly<u8> = type_of(register); let _: Exactly<i32> = type_of(offset); } heft_unwind::cfi::Saved::Other => { } } }
fn cfi_Saved_traits_0(it: heft_unwind::cfi::Saved) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq { it }
