// Written by `cargo xtask client`. If it stops compiling, mend the crate and not this file.

use crate::{Exactly, any, type_of};

use heft_profile::Amount as _;
fn Amount_literal() -> heft_profile::Amount { let bytes: i64 = any(); let block_parts: i64 = any(); let samples: i64 = any(); let nanoseconds: i64 = any(); heft_profile::Amount { bytes, block_parts, samples, nanoseconds } }
fn Amount_pattern(it: &heft_profile::Amount) { match it { heft_profile::Amount { bytes, block_parts, samples, nanoseconds } => { let _: Exactly<i64> = type_of(bytes); let _: Exactly<i64> = type_of(block_parts); let _: Exactly<i64> = type_of(samples); let _: Exactly<i64> = type_of(nanoseconds); } } }
const fn Amount_BLOCK() -> i64 { <heft_profile::Amount>::BLOCK }
fn Amount_exact(_0: u64, _1: u64) -> heft_profile::Amount { <heft_profile::Amount>::exact(_0, _1) }
fn Amount_blocks(_0: heft_profile::Amount) -> i64 { <heft_profile::Amount>::blocks(_0) }
fn Amount_traits_0(it: heft_profile::Amount) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::default::Default + std::cmp::PartialEq + std::cmp::Eq + std::ops::AddAssign + std::ops::Neg<Output = heft_profile::Amount> + std::iter::Sum { it }

use heft_profile::Scale as _;
fn Scale_Exact_literal() -> heft_profile::Scale { heft_profile::Scale::Exact }
fn Scale_Sampled_literal() -> heft_profile::Scale { let period: u64 = any(); heft_profile::Scale::Sampled { period } }
fn Scale_pattern(it: &heft_profile::Scale) { match it { heft_profile::Scale::Exact => { } heft_profile::Scale::Sampled { period } => { let _: Exactly<u64> = type_of(period); } } }
fn Scale_from_period(_0: u64) -> heft_profile::Scale { <heft_profile::Scale>::from_period(_0) }
fn Scale_period(_0: heft_profile::Scale) -> std::option::Option<u64> { <heft_profile::Scale>::period(_0) }
fn Scale_weigh(_0: heft_profile::Scale, _1: u64) -> heft_profile::Amount { <heft_profile::Scale>::weigh(_0, _1) }
fn Scale_traits_0(it: heft_profile::Scale) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::default::Default + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_profile::Column as _;
fn Column_filled<I: heft_profile::Id, T>(_0: usize, _1: T) -> heft_profile::Column<I, T> where T: std::clone::Clone { <heft_profile::Column<I, T>>::filled(_0, _1) }
fn Column_with_capacity<I: heft_profile::Id, T>(_0: usize) -> heft_profile::Column<I, T> { <heft_profile::Column<I, T>>::with_capacity(_0) }
fn Column_push<'this, I: heft_profile::Id, T>(_0: &'this mut heft_profile::Column<I, T>, _1: T) -> I { <heft_profile::Column<I, T>>::push(_0, _1) }
fn Column_get<'this, I: heft_profile::Id, T>(_0: &'this heft_profile::Column<I, T>, _1: I) -> std::option::Option<&'this T> { <heft_profile::Column<I, T>>::get(_0, _1) }
fn Column_len<'this, I: heft_profile::Id, T>(_0: &'this heft_profile::Column<I, T>) -> usize { <heft_profile::Column<I, T>>::len(_0) }
fn Column_is_empty<'this, I: heft_profile::Id, T>(_0: &'this heft_profile::Column<I, T>) -> bool { <heft_profile::Column<I, T>>::is_empty(_0) }
fn Column_ids<'this, I: heft_profile::Id, T>(_0: &'this heft_profile::Column<I, T>) -> impl std::iter::DoubleEndedIterator<Item = I> + use<I, T> { <heft_profile::Column<I, T>>::ids(_0) }
fn Column_values<'this, I: heft_profile::Id, T>(_0: &'this heft_profile::Column<I, T>) -> std::slice::Iter<'this, T> { <heft_profile::Column<I, T>>::values(_0) }
fn Column_iter<'this, I: heft_profile::Id, T>(_0: &'this heft_profile::Column<I, T>) -> impl std::iter::DoubleEndedIterator<Item = (I, &'this T)> { <heft_profile::Column<I, T>>::iter(_0) }
fn Column_map<'this, I: heft_profile::Id, T, U>(_0: &'this heft_profile::Column<I, T>, _1: impl std::ops::FnMut(&T) -> U) -> heft_profile::Column<I, U> { <heft_profile::Column<I, T>>::map::<U>(_0, _1) }
fn Column_traits_0<I, T>(it: heft_profile::Column<I, T>) -> impl std::default::Default + std::iter::FromIterator<T> { it }
fn Column_traits_1<I, T>(it: heft_profile::Column<I, T>) -> impl std::marker::Send where I: std::marker::Send, T: std::marker::Send { it }
fn Column_traits_2<I, T>(it: heft_profile::Column<I, T>) -> impl std::marker::Sync where I: std::marker::Sync, T: std::marker::Sync { it }
fn Column_traits_3<I, T>(it: heft_profile::Column<I, T>) -> impl std::marker::Unpin where I: std::marker::Unpin, T: std::marker::Unpin { it }
fn Column_traits_4<I, T>(it: heft_profile::Column<I, T>) -> impl std::panic::RefUnwindSafe where I: std::panic::RefUnwindSafe, T: std::panic::RefUnwindSafe { it }
fn Column_traits_5<I, T>(it: heft_profile::Column<I, T>) -> impl std::panic::UnwindSafe where I: std::panic::UnwindSafe, T: std::panic::UnwindSafe { it }
fn Column_traits_6<I: heft_profile::Id, T>(it: heft_profile::Column<I, T>) -> impl std::ops::Index<I, Output = T> + std::ops::IndexMut<I> { it }
fn Column_traits_7<I: std::clone::Clone, T: std::clone::Clone>(it: heft_profile::Column<I, T>) -> impl std::clone::Clone { it }
fn Column_traits_8<I: std::cmp::PartialEq, T: std::cmp::PartialEq>(it: heft_profile::Column<I, T>) -> impl std::cmp::PartialEq { it }
fn Column_traits_9<I: std::fmt::Debug, T: std::fmt::Debug>(it: heft_profile::Column<I, T>) -> impl std::fmt::Debug { it }

use heft_profile::FrameId as _;
fn FrameId_literal() -> heft_profile::FrameId { let _0: u32 = any(); heft_profile::FrameId(_0) }
fn FrameId_pattern(it: &heft_profile::FrameId) { match it { heft_profile::FrameId(_0) => { let _: Exactly<u32> = type_of(_0); } } }
fn FrameId_traits_0(it: heft_profile::FrameId) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::default::Default + std::cmp::PartialEq + std::cmp::Eq + std::hash::Hash + std::cmp::PartialOrd + std::cmp::Ord + heft_profile::Id { it }

use heft_profile::GroupId as _;
fn GroupId_literal() -> heft_profile::GroupId { let _0: u32 = any(); heft_profile::GroupId(_0) }
fn GroupId_pattern(it: &heft_profile::GroupId) { match it { heft_profile::GroupId(_0) => { let _: Exactly<u32> = type_of(_0); } } }
fn GroupId_traits_0(it: heft_profile::GroupId) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::default::Default + std::cmp::PartialEq + std::cmp::Eq + std::hash::Hash + std::cmp::PartialOrd + std::cmp::Ord + heft_profile::Id { it }

use heft_profile::Id as _;
fn Id_new<Own: heft_profile::Id>(_0: usize) -> Own { <Own as heft_profile::Id>::new(_0) }
fn Id_index<Own: heft_profile::Id>(_0: Own) -> usize { <Own as heft_profile::Id>::index(_0) }
fn Id(it: impl heft_profile::Id) -> impl std::marker::Copy { it }
#[derive(Clone, Copy, Debug)] struct Id_required;
impl heft_profile::Id for Id_required {
    fn new(index: usize) -> Self { unreachable!() }
    fn index(self: Self) -> usize { unreachable!() }
}
#[derive(Clone, Copy, Debug)] struct Id_all;
impl heft_profile::Id for Id_all {
    fn new(index: usize) -> Self { unreachable!() }
    fn index(self: Self) -> usize { unreachable!() }
}

use heft_profile::LibraryId as _;
fn LibraryId_literal() -> heft_profile::LibraryId { let _0: u32 = any(); heft_profile::LibraryId(_0) }
fn LibraryId_pattern(it: &heft_profile::LibraryId) { match it { heft_profile::LibraryId(_0) => { let _: Exactly<u32> = type_of(_0); } } }
const fn LibraryId_NONE() -> heft_profile::LibraryId { <heft_profile::LibraryId>::NONE }
fn LibraryId_traits_0(it: heft_profile::LibraryId) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::default::Default + std::cmp::PartialEq + std::cmp::Eq + std::hash::Hash + std::cmp::PartialOrd + std::cmp::Ord + heft_profile::Id { it }

use heft_profile::LocationId as _;
fn LocationId_literal() -> heft_profile::LocationId { let _0: u32 = any(); heft_profile::LocationId(_0) }
fn LocationId_pattern(it: &heft_profile::LocationId) { match it { heft_profile::LocationId(_0) => { let _: Exactly<u32> = type_of(_0); } } }
fn LocationId_traits_0(it: heft_profile::LocationId) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::default::Default + std::cmp::PartialEq + std::cmp::Eq + std::hash::Hash + std::cmp::PartialOrd + std::cmp::Ord + heft_profile::Id { it }

use heft_profile::MappingId as _;
fn MappingId_literal() -> heft_profile::MappingId { let _0: u32 = any(); heft_profile::MappingId(_0) }
fn MappingId_pattern(it: &heft_profile::MappingId) { match it { heft_profile::MappingId(_0) => { let _: Exactly<u32> = type_of(_0); } } }
fn MappingId_traits_0(it: heft_profile::MappingId) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::default::Default + std::cmp::PartialEq + std::cmp::Eq + std::hash::Hash + std::cmp::PartialOrd + std::cmp::Ord + heft_profile::Id { it }

use heft_profile::NameId as _;
fn NameId_literal() -> heft_profile::NameId { let _0: u32 = any(); heft_profile::NameId(_0) }
fn NameId_pattern(it: &heft_profile::NameId) { match it { heft_profile::NameId(_0) => { let _: Exactly<u32> = type_of(_0); } } }
fn NameId_traits_0(it: heft_profile::NameId) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::default::Default + std::cmp::PartialEq + std::cmp::Eq + std::hash::Hash + std::cmp::PartialOrd + std::cmp::Ord + heft_profile::Id { it }

use heft_profile::ProcessId as _;
fn ProcessId_literal() -> heft_profile::ProcessId { let _0: u32 = any(); heft_profile::ProcessId(_0) }
fn ProcessId_pattern(it: &heft_profile::ProcessId) { match it { heft_profile::ProcessId(_0) => { let _: Exactly<u32> = type_of(_0); } } }
fn ProcessId_traits_0(it: heft_profile::ProcessId) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::default::Default + std::cmp::PartialEq + std::cmp::Eq + std::hash::Hash + std::cmp::PartialOrd + std::cmp::Ord + heft_profile::Id { it }

use heft_profile::SiteId as _;
fn SiteId_literal() -> heft_profile::SiteId { let _0: u32 = any(); heft_profile::SiteId(_0) }
fn SiteId_pattern(it: &heft_profile::SiteId) { match it { heft_profile::SiteId(_0) => { let _: Exactly<u32> = type_of(_0); } } }
fn SiteId_traits_0(it: heft_profile::SiteId) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::default::Default + std::cmp::PartialEq + std::cmp::Eq + std::hash::Hash + std::cmp::PartialOrd + std::cmp::Ord + heft_profile::Id { it }

use heft_profile::StackId as _;
fn StackId_literal() -> heft_profile::StackId { let _0: u32 = any(); heft_profile::StackId(_0) }
fn StackId_pattern(it: &heft_profile::StackId) { match it { heft_profile::StackId(_0) => { let _: Exactly<u32> = type_of(_0); } } }
const fn StackId_ROOT() -> heft_profile::StackId { <heft_profile::StackId>::ROOT }
const fn StackId_TRUNCATED() -> heft_profile::StackId { <heft_profile::StackId>::TRUNCATED }
fn StackId_traits_0(it: heft_profile::StackId) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::default::Default + std::cmp::PartialEq + std::cmp::Eq + std::hash::Hash + std::cmp::PartialOrd + std::cmp::Ord + heft_profile::Id { it }

use heft_profile::ThreadId as _;
fn ThreadId_literal() -> heft_profile::ThreadId { let _0: u32 = any(); heft_profile::ThreadId(_0) }
fn ThreadId_pattern(it: &heft_profile::ThreadId) { match it { heft_profile::ThreadId(_0) => { let _: Exactly<u32> = type_of(_0); } } }
fn ThreadId_traits_0(it: heft_profile::ThreadId) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::default::Default + std::cmp::PartialEq + std::cmp::Eq + std::hash::Hash + std::cmp::PartialOrd + std::cmp::Ord + heft_profile::Id { it }

use heft_profile::Fault as _;
fn Fault_literal() -> heft_profile::Fault { let start: u64 = any(); let duration: u64 = any(); let address: u64 = any(); let group: heft_profile::GroupId = any(); let mapping: heft_profile::MappingId = any(); heft_profile::Fault { start, duration, address, group, mapping } }
fn Fault_pattern(it: &heft_profile::Fault) { match it { heft_profile::Fault { start, duration, address, group, mapping } => { let _: Exactly<u64> = type_of(start); let _: Exactly<u64> = type_of(duration); let _: Exactly<u64> = type_of(address); let _: Exactly<heft_profile::GroupId> = type_of(group); let _: Exactly<heft_profile::MappingId> = type_of(mapping); } } }
fn Fault_end<'this>(_0: &'this heft_profile::Fault) -> u64 { <heft_profile::Fault>::end(_0) }
fn Fault_traits_0(it: heft_profile::Fault) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_profile::FaultBatch as _;
fn FaultBatch_literal() -> heft_profile::FaultBatch { let first_start: u64 = any(); let last_start: u64 = any(); let last_end: u64 = any(); let count: u64 = any(); let tallies: std::option::Option<std::vec::Vec<(heft_profile::GroupId, heft_profile::Tally)>> = any(); heft_profile::FaultBatch { first_start, last_start, last_end, count, tallies } }
fn FaultBatch_pattern(it: &heft_profile::FaultBatch) { match it { heft_profile::FaultBatch { first_start, last_start, last_end, count, tallies } => { let _: Exactly<u64> = type_of(first_start); let _: Exactly<u64> = type_of(last_start); let _: Exactly<u64> = type_of(last_end); let _: Exactly<u64> = type_of(count); let _: Exactly<std::option::Option<std::vec::Vec<(heft_profile::GroupId, heft_profile::Tally)>>> = type_of(tallies); } } }
fn FaultBatch_summarise(_0: &[heft_profile::Fault]) -> heft_profile::FaultBatch { <heft_profile::FaultBatch>::summarise(_0) }
fn FaultBatch_traits_0(it: heft_profile::FaultBatch) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::fmt::Debug + std::default::Default + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_profile::FaultGroup as _;
fn FaultGroup_literal() -> heft_profile::FaultGroup { let site: heft_profile::SiteId = any(); let kind: heft_profile::FaultKind = any(); let size: u64 = any(); let file: heft_profile::NameId = any(); let owner: heft_profile::Owner = any(); heft_profile::FaultGroup { site, kind, size, file, owner } }
fn FaultGroup_pattern(it: &heft_profile::FaultGroup) { match it { heft_profile::FaultGroup { site, kind, size, file, owner } => { let _: Exactly<heft_profile::SiteId> = type_of(site); let _: Exactly<heft_profile::FaultKind> = type_of(kind); let _: Exactly<u64> = type_of(size); let _: Exactly<heft_profile::NameId> = type_of(file); let _: Exactly<heft_profile::Owner> = type_of(owner); } } }
fn FaultGroup_traits_0(it: heft_profile::FaultGroup) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + std::hash::Hash { it }

use heft_profile::FaultKind as _;
fn FaultKind_ZeroFill_literal() -> heft_profile::FaultKind { heft_profile::FaultKind::ZeroFill }
fn FaultKind_ZeroPage_literal() -> heft_profile::FaultKind { heft_profile::FaultKind::ZeroPage }
fn FaultKind_FileBackedIn_literal() -> heft_profile::FaultKind { heft_profile::FaultKind::FileBackedIn }
fn FaultKind_PageCacheHit_literal() -> heft_profile::FaultKind { heft_profile::FaultKind::PageCacheHit }
fn FaultKind_CopyOnWrite_literal() -> heft_profile::FaultKind { heft_profile::FaultKind::CopyOnWrite }
fn FaultKind_SwapFromZram_literal() -> heft_profile::FaultKind { heft_profile::FaultKind::SwapFromZram }
fn FaultKind_SwapFromDisk_literal() -> heft_profile::FaultKind { heft_profile::FaultKind::SwapFromDisk }
fn FaultKind_SwapIn_literal() -> heft_profile::FaultKind { heft_profile::FaultKind::SwapIn }
fn FaultKind_HugePage_literal() -> heft_profile::FaultKind { heft_profile::FaultKind::HugePage }
fn FaultKind_Other_literal() -> heft_profile::FaultKind { heft_profile::FaultKind::Other }
const _: () = assert!(heft_profile::FaultKind::ZeroFill as i128 == 0);
const _: () = assert!(heft_profile::FaultKind::ZeroPage as i128 == 1);
const _: () = assert!(heft_profile::FaultKind::FileBackedIn as i128 == 2);
const _: () = assert!(heft_profile::FaultKind::PageCacheHit as i128 == 3);
const _: () = assert!(heft_profile::FaultKind::CopyOnWrite as i128 == 4);
const _: () = assert!(heft_profile::FaultKind::SwapFromZram as i128 == 5);
const _: () = assert!(heft_profile::FaultKind::SwapFromDisk as i128 == 6);
const _: () = assert!(heft_profile::FaultKind::SwapIn as i128 == 7);
const _: () = assert!(heft_profile::FaultKind::HugePage as i128 == 8);
const _: () = assert!(heft_profile::FaultKind::Other as i128 == 9);
fn FaultKind_pattern(it: &heft_profile::FaultKind) { match it { heft_profile::FaultKind::ZeroFill => { } heft_profile::FaultKind::ZeroPage => { } heft_profile::FaultKind::FileBackedIn => { } heft_profile::FaultKind::PageCacheHit => { } heft_profile::FaultKind::CopyOnWrite => { } heft_profile::FaultKind::SwapFromZram => { } heft_profile::FaultKind::SwapFromDisk => { } heft_profile::FaultKind::SwapIn => { } heft_profile::FaultKind::HugePage => { } heft_profile::FaultKind::Other => { } } }
const fn FaultKind_ALL() -> [heft_profile::FaultKind; 10] { <heft_profile::FaultKind>::ALL }
fn FaultKind_name(_0: heft_profile::FaultKind) -> &'static str { <heft_profile::FaultKind>::name(_0) }
fn FaultKind_label(_0: heft_profile::FaultKind) -> &'static str { <heft_profile::FaultKind>::label(_0) }
fn FaultKind_traits_0(it: heft_profile::FaultKind) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + std::hash::Hash + std::cmp::PartialOrd + std::cmp::Ord { it }

use heft_profile::FaultSource as _;
fn FaultSource_Ebpf_literal() -> heft_profile::FaultSource { heft_profile::FaultSource::Ebpf }
fn FaultSource_Perf_literal() -> heft_profile::FaultSource { heft_profile::FaultSource::Perf }
const _: () = assert!(heft_profile::FaultSource::Ebpf as i128 == 0);
const _: () = assert!(heft_profile::FaultSource::Perf as i128 == 1);
fn FaultSource_pattern(it: &heft_profile::FaultSource) { match it { heft_profile::FaultSource::Ebpf => { } heft_profile::FaultSource::Perf => { } } }
fn FaultSource_name(_0: heft_profile::FaultSource) -> &'static str { <heft_profile::FaultSource>::name(_0) }
fn FaultSource_traits_0(it: heft_profile::FaultSource) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_profile::Mapping as _;
fn Mapping_literal() -> heft_profile::Mapping { let process: heft_profile::ProcessId = any(); let range: std::ops::Range<u64> = any(); let name: heft_profile::NameId = any(); let file_offset: std::option::Option<u64> = any(); heft_profile::Mapping { process, range, name, file_offset } }
fn Mapping_pattern(it: &heft_profile::Mapping) { match it { heft_profile::Mapping { process, range, name, file_offset } => { let _: Exactly<heft_profile::ProcessId> = type_of(process); let _: Exactly<std::ops::Range<u64>> = type_of(range); let _: Exactly<heft_profile::NameId> = type_of(name); let _: Exactly<std::option::Option<u64>> = type_of(file_offset); } } }
fn Mapping_offset_of<'this>(_0: &'this heft_profile::Mapping, _1: u64) -> std::option::Option<u64> { <heft_profile::Mapping>::offset_of(_0, _1) }
fn Mapping_traits_0(it: heft_profile::Mapping) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_profile::Owner as _;
fn Owner_Unknown_literal() -> heft_profile::Owner { heft_profile::Owner::Unknown }
fn Owner_Block_literal() -> heft_profile::Owner { let _0: heft_profile::SiteId = any(); heft_profile::Owner::Block(_0) }
fn Owner_Mapping_literal() -> heft_profile::Owner { let _0: heft_profile::SiteId = any(); heft_profile::Owner::Mapping(_0) }
fn Owner_File_literal() -> heft_profile::Owner { heft_profile::Owner::File }
fn Owner_Stack_literal() -> heft_profile::Owner { heft_profile::Owner::Stack }
fn Owner_Allocator_literal() -> heft_profile::Owner { heft_profile::Owner::Allocator }
fn Owner_Heft_literal() -> heft_profile::Owner { heft_profile::Owner::Heft }
fn Owner_Variables_literal() -> heft_profile::Owner { heft_profile::Owner::Variables }
fn Owner_pattern(it: &heft_profile::Owner) { match it { heft_profile::Owner::Unknown => { } heft_profile::Owner::Block(_0) => { let _: Exactly<heft_profile::SiteId> = type_of(_0); } heft_profile::Owner::Mapping(_0) => { let _: Exactly<heft_profile::SiteId> = type_of(_0); } heft_profile::Owner::File => { } heft_profile::Owner::Stack => { } heft_profile::Owner::Allocator => { } heft_profile::Owner::Heft => { } heft_profile::Owner::Variables => { } } }
fn Owner_site(_0: heft_profile::Owner) -> std::option::Option<heft_profile::SiteId> { <heft_profile::Owner>::site(_0) }
fn Owner_traits_0(it: heft_profile::Owner) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + std::hash::Hash { it }

use heft_profile::Tally as _;
fn Tally_literal() -> heft_profile::Tally { let count: u64 = any(); let total: u64 = any(); let least: u64 = any(); let greatest: u64 = any(); heft_profile::Tally { count, total, least, greatest } }
fn Tally_pattern(it: &heft_profile::Tally) { match it { heft_profile::Tally { count, total, least, greatest } => { let _: Exactly<u64> = type_of(count); let _: Exactly<u64> = type_of(total); let _: Exactly<u64> = type_of(least); let _: Exactly<u64> = type_of(greatest); } } }
fn Tally_of(_0: u64) -> heft_profile::Tally { <heft_profile::Tally>::of(_0) }
fn Tally_average<'this>(_0: &'this heft_profile::Tally) -> u64 { <heft_profile::Tally>::average(_0) }
fn Tally_amount<'this>(_0: &'this heft_profile::Tally, _1: u64) -> heft_profile::Amount { <heft_profile::Tally>::amount(_0, _1) }
fn Tally_traits_0(it: heft_profile::Tally) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + std::default::Default + std::ops::AddAssign { it }

use heft_profile::Tracing as _;
fn Tracing_literal() -> heft_profile::Tracing { let source: heft_profile::FaultSource = any(); let sees_kernel_mode: bool = any(); let lost: u64 = any(); let lost_callers: u64 = any(); heft_profile::Tracing { source, sees_kernel_mode, lost, lost_callers } }
fn Tracing_pattern(it: &heft_profile::Tracing) { match it { heft_profile::Tracing { source, sees_kernel_mode, lost, lost_callers } => { let _: Exactly<heft_profile::FaultSource> = type_of(source); let _: Exactly<bool> = type_of(sees_kernel_mode); let _: Exactly<u64> = type_of(lost); let _: Exactly<u64> = type_of(lost_callers); } } }
fn Tracing_traits_0(it: heft_profile::Tracing) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_profile::Age as _;
fn Age_literal() -> heft_profile::Age { let _0: u8 = any(); heft_profile::Age(_0) }
fn Age_pattern(it: &heft_profile::Age) { match it { heft_profile::Age(_0) => { let _: Exactly<u8> = type_of(_0); } } }
const fn Age_LIMITS() -> [u64; 7] { <heft_profile::Age>::LIMITS }
fn Age_traits_0(it: heft_profile::Age) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_profile::BlockEvent as _;
fn BlockEvent_literal() -> heft_profile::BlockEvent { let site: heft_profile::SiteId = any(); let size: u64 = any(); let is_free: bool = any(); let age: heft_profile::Age = any(); heft_profile::BlockEvent { site, size, is_free, age } }
fn BlockEvent_pattern(it: &heft_profile::BlockEvent) { match it { heft_profile::BlockEvent { site, size, is_free, age } => { let _: Exactly<heft_profile::SiteId> = type_of(site); let _: Exactly<u64> = type_of(size); let _: Exactly<bool> = type_of(is_free); let _: Exactly<heft_profile::Age> = type_of(age); } } }
fn BlockEvent_flow<'this>(_0: &'this heft_profile::BlockEvent) -> heft_profile::Flow { <heft_profile::BlockEvent>::flow(_0) }
fn BlockEvent_traits_0(it: heft_profile::BlockEvent) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_profile::Event as _;
fn Event_Allocate_literal() -> heft_profile::Event { let site: heft_profile::SiteId = any(); let size: u64 = any(); heft_profile::Event::Allocate { site, size } }
fn Event_Free_literal() -> heft_profile::Event { let site: heft_profile::SiteId = any(); let size: u64 = any(); let age: heft_profile::Age = any(); heft_profile::Event::Free { site, size, age } }
fn Event_Map_literal() -> heft_profile::Event { let site: heft_profile::SiteId = any(); let size: u64 = any(); heft_profile::Event::Map { site, size } }
fn Event_Unmap_literal() -> heft_profile::Event { let site: heft_profile::SiteId = any(); let size: u64 = any(); heft_profile::Event::Unmap { site, size } }
fn Event_Tick_literal() -> heft_profile::Event { let _0: u64 = any(); heft_profile::Event::Tick(_0) }
fn Event_ProcessEnd_literal() -> heft_profile::Event { let _0: heft_profile::ProcessId = any(); heft_profile::Event::ProcessEnd(_0) }
fn Event_pattern(it: &heft_profile::Event) { match it { heft_profile::Event::Allocate { site, size } => { let _: Exactly<heft_profile::SiteId> = type_of(site); let _: Exactly<u64> = type_of(size); } heft_profile::Event::Free { site, size, age } => { let _: Exactly<heft_profile::SiteId> = type_of(site); let _: Exactly<u64> = type_of(size); let _: Exactly<heft_profile::Age> = type_of(age); } heft_profile::Event::Map { site, size } => { let _: Exactly<heft_profile::SiteId> = type_of(site); let _: Exactly<u64> = type_of(size); } heft_profile::Event::Unmap { site, size } => { let _: Exactly<heft_profile::SiteId> = type_of(site); let _: Exactly<u64> = type_of(size); } heft_profile::Event::Tick(_0) => { let _: Exactly<u64> = type_of(_0); } heft_profile::Event::ProcessEnd(_0) => { let _: Exactly<heft_profile::ProcessId> = type_of(_0); } } }
fn Event_total(_0: heft_profile::Event, _1: heft_profile::Scale) -> std::option::Option<heft_profile::Total> { <heft_profile::Event>::total(_0, _1) }
fn Event_traits_0(it: heft_profile::Event) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_profile::Flow as _;
fn Flow_Allocated_literal() -> heft_profile::Flow { heft_profile::Flow::Allocated }
fn Flow_FreedYoung_literal() -> heft_profile::Flow { heft_profile::Flow::FreedYoung }
fn Flow_FreedOld_literal() -> heft_profile::Flow { heft_profile::Flow::FreedOld }
fn Flow_Mapped_literal() -> heft_profile::Flow { heft_profile::Flow::Mapped }
fn Flow_Unmapped_literal() -> heft_profile::Flow { heft_profile::Flow::Unmapped }
const _: () = assert!(heft_profile::Flow::Allocated as i128 == 0);
const _: () = assert!(heft_profile::Flow::FreedYoung as i128 == 1);
const _: () = assert!(heft_profile::Flow::FreedOld as i128 == 2);
const _: () = assert!(heft_profile::Flow::Mapped as i128 == 3);
const _: () = assert!(heft_profile::Flow::Unmapped as i128 == 4);
fn Flow_pattern(it: &heft_profile::Flow) { match it { heft_profile::Flow::Allocated => { } heft_profile::Flow::FreedYoung => { } heft_profile::Flow::FreedOld => { } heft_profile::Flow::Mapped => { } heft_profile::Flow::Unmapped => { } } }
const fn Flow_ALL() -> [heft_profile::Flow; 5] { <heft_profile::Flow>::ALL }
fn Flow_is_heap(_0: heft_profile::Flow) -> bool { <heft_profile::Flow>::is_heap(_0) }
fn Flow_adds(_0: heft_profile::Flow) -> bool { <heft_profile::Flow>::adds(_0) }
fn Flow_traits_0(it: heft_profile::Flow) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_profile::History as _;
fn History_events<'this, Own: heft_profile::History>(_0: &'this Own, _1: usize) -> std::result::Result<std::vec::Vec<heft_profile::Event>, heft_profile::HistoryError> { <Own as heft_profile::History>::events(_0, _1) }
fn History_event_runs<'this, Own: heft_profile::History>(_0: &'this Own, _1: usize, _2: usize, _3: &mut dyn std::ops::FnMut(&[heft_profile::Event])) -> std::result::Result<(), heft_profile::HistoryError> { <Own as heft_profile::History>::event_runs(_0, _1, _2, _3) }
fn History_totals<'this, Own: heft_profile::History>(_0: &'this Own, _1: usize) -> std::result::Result<std::option::Option<std::vec::Vec<heft_profile::Total>>, heft_profile::HistoryError> { <Own as heft_profile::History>::totals(_0, _1) }
fn History_faults<'this, Own: heft_profile::History>(_0: &'this Own, _1: usize) -> std::result::Result<std::sync::Arc<std::vec::Vec<heft_profile::Fault>>, heft_profile::HistoryError> { <Own as heft_profile::History>::faults(_0, _1) }
fn History_holdings<'this, Own: heft_profile::History>(_0: &'this Own, _1: usize) -> std::result::Result<std::vec::Vec<heft_profile::Holding>, heft_profile::HistoryError> { <Own as heft_profile::History>::holdings(_0, _1) }
fn History(it: impl heft_profile::History) -> impl std::marker::Send + std::marker::Sync { it }
fn History_object(it: &dyn heft_profile::History) {}
#[derive(Clone, Copy, Debug)] struct History_required;
impl heft_profile::History for History_required {
    fn events(self: &Self, segment: usize) -> std::result::Result<std::vec::Vec<heft_profile::Event>, heft_profile::HistoryError> { unreachable!() }
    fn totals(self: &Self, segment: usize) -> std::result::Result<std::option::Option<std::vec::Vec<heft_profile::Total>>, heft_profile::HistoryError> { unreachable!() }
}
#[derive(Clone, Copy, Debug)] struct History_all;
impl heft_profile::History for History_all {
    fn events(self: &Self, segment: usize) -> std::result::Result<std::vec::Vec<heft_profile::Event>, heft_profile::HistoryError> { unreachable!() }
    fn event_runs(self: &Self, segment: usize, _count: usize, visit: &mut dyn std::ops::FnMut(&[heft_profile::Event])) -> std::result::Result<(), heft_profile::HistoryError> { unreachable!() }
    fn totals(self: &Self, segment: usize) -> std::result::Result<std::option::Option<std::vec::Vec<heft_profile::Total>>, heft_profile::HistoryError> { unreachable!() }
    fn faults(self: &Self, _batch: usize) -> std::result::Result<std::sync::Arc<std::vec::Vec<heft_profile::Fault>>, heft_profile::HistoryError> { unreachable!() }
    fn holdings(self: &Self, _snapshot: usize) -> std::result::Result<std::vec::Vec<heft_profile::Holding>, heft_profile::HistoryError> { unreachable!() }
}

use heft_profile::HistoryError as _;
fn HistoryError_literal() -> heft_profile::HistoryError { let _0: std::string::String = any(); heft_profile::HistoryError(_0) }
fn HistoryError_pattern(it: &heft_profile::HistoryError) { match it { heft_profile::HistoryError(_0) => { let _: Exactly<std::string::String> = type_of(_0); } } }
fn HistoryError_traits_0(it: heft_profile::HistoryError) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::fmt::Debug + std::error::Error + std::fmt::Display { it }
fn HistoryError_traits_1(it: heft_profile::query::QueryError) -> impl std::convert::From<heft_profile::HistoryError> { it }

use heft_profile::Level as _;
fn Level_literal() -> heft_profile::Level { let start: i64 = any(); let highest: i64 = any(); let end: i64 = any(); heft_profile::Level { start, highest, end } }
fn Level_pattern(it: &heft_profile::Level) { match it { heft_profile::Level { start, highest, end } => { let _: Exactly<i64> = type_of(start); let _: Exactly<i64> = type_of(highest); let _: Exactly<i64> = type_of(end); } } }
fn Level_traits_0(it: heft_profile::Level) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::default::Default + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_profile::Levels as _;
fn Levels_literal() -> heft_profile::Levels { let heap: heft_profile::Level = any(); let mapped: heft_profile::Level = any(); heft_profile::Levels { heap, mapped } }
fn Levels_pattern(it: &heft_profile::Levels) { match it { heft_profile::Levels { heap, mapped } => { let _: Exactly<heft_profile::Level> = type_of(heap); let _: Exactly<heft_profile::Level> = type_of(mapped); } } }
fn Levels_traits_0(it: heft_profile::Levels) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::default::Default + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_profile::ProcessSpan as _;
fn ProcessSpan_literal() -> heft_profile::ProcessSpan { let process: heft_profile::ProcessId = any(); let levels: heft_profile::Levels = any(); let ends: bool = any(); heft_profile::ProcessSpan { process, levels, ends } }
fn ProcessSpan_pattern(it: &heft_profile::ProcessSpan) { match it { heft_profile::ProcessSpan { process, levels, ends } => { let _: Exactly<heft_profile::ProcessId> = type_of(process); let _: Exactly<heft_profile::Levels> = type_of(levels); let _: Exactly<bool> = type_of(ends); } } }
fn ProcessSpan_traits_0(it: heft_profile::ProcessSpan) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_profile::Segment as _;
fn Segment_literal() -> heft_profile::Segment { let first_tick: u64 = any(); let last_tick: u64 = any(); let is_snapshot: bool = any(); let levels: heft_profile::Levels = any(); let processes: std::vec::Vec<heft_profile::ProcessSpan> = any(); heft_profile::Segment { first_tick, last_tick, is_snapshot, levels, processes } }
fn Segment_pattern(it: &heft_profile::Segment) { match it { heft_profile::Segment { first_tick, last_tick, is_snapshot, levels, processes } => { let _: Exactly<u64> = type_of(first_tick); let _: Exactly<u64> = type_of(last_tick); let _: Exactly<bool> = type_of(is_snapshot); let _: Exactly<heft_profile::Levels> = type_of(levels); let _: Exactly<std::vec::Vec<heft_profile::ProcessSpan>> = type_of(processes); } } }
fn Segment_snapshot(_0: u64, _1: heft_profile::ProcessId, _2: i64, _3: i64) -> heft_profile::Segment { <heft_profile::Segment>::snapshot(_0, _1, _2, _3) }
fn Segment_traits_0(it: heft_profile::Segment) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::fmt::Debug + std::default::Default + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_profile::Total as _;
fn Total_literal() -> heft_profile::Total { let site: heft_profile::SiteId = any(); let flow: heft_profile::Flow = any(); let amount: heft_profile::Amount = any(); heft_profile::Total { site, flow, amount } }
fn Total_pattern(it: &heft_profile::Total) { match it { heft_profile::Total { site, flow, amount } => { let _: Exactly<heft_profile::SiteId> = type_of(site); let _: Exactly<heft_profile::Flow> = type_of(flow); let _: Exactly<heft_profile::Amount> = type_of(amount); } } }
fn Total_change<'this>(_0: &'this heft_profile::Total) -> i64 { <heft_profile::Total>::change(_0) }
fn Total_traits_0(it: heft_profile::Total) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_profile::Ending as _;
fn Ending_Exited_literal() -> heft_profile::Ending { let status: i32 = any(); heft_profile::Ending::Exited { status } }
fn Ending_Killed_literal() -> heft_profile::Ending { let signal: i32 = any(); heft_profile::Ending::Killed { signal } }
fn Ending_Stopped_literal() -> heft_profile::Ending { heft_profile::Ending::Stopped }
fn Ending_pattern(it: &heft_profile::Ending) { match it { heft_profile::Ending::Exited { status } => { let _: Exactly<i32> = type_of(status); } heft_profile::Ending::Killed { signal } => { let _: Exactly<i32> = type_of(signal); } heft_profile::Ending::Stopped => { } } }
fn Ending_traits_0(it: heft_profile::Ending) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_profile::Frame as _;
fn Frame_literal() -> heft_profile::Frame { let library: heft_profile::LibraryId = any(); let offset: u64 = any(); let locations: std::ops::Range<u32> = any(); heft_profile::Frame { library, offset, locations } }
fn Frame_pattern(it: &heft_profile::Frame) { match it { heft_profile::Frame { library, offset, locations } => { let _: Exactly<heft_profile::LibraryId> = type_of(library); let _: Exactly<u64> = type_of(offset); let _: Exactly<std::ops::Range<u32>> = type_of(locations); } } }
fn Frame_traits_0(it: heft_profile::Frame) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::fmt::Debug + std::default::Default + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_profile::Library as _;
fn Library_literal() -> heft_profile::Library { let path: std::string::String = any(); let build_id: std::vec::Vec<u8> = any(); let problem: std::option::Option<std::string::String> = any(); heft_profile::Library { path, build_id, problem } }
fn Library_pattern(it: &heft_profile::Library) { match it { heft_profile::Library { path, build_id, problem } => { let _: Exactly<std::string::String> = type_of(path); let _: Exactly<std::vec::Vec<u8>> = type_of(build_id); let _: Exactly<std::option::Option<std::string::String>> = type_of(problem); } } }
fn Library_name<'this>(_0: &'this heft_profile::Library) -> &'this str { <heft_profile::Library>::name(_0) }
fn Library_identity<'this>(_0: &'this heft_profile::Library) -> std::string::String { <heft_profile::Library>::identity(_0) }
fn Library_traits_0(it: heft_profile::Library) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::fmt::Debug + std::default::Default + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_profile::Location as _;
fn Location_literal() -> heft_profile::Location { let function: heft_profile::NameId = any(); let file: std::option::Option<heft_profile::NameId> = any(); let line: u32 = any(); let library: heft_profile::LibraryId = any(); let is_named: bool = any(); heft_profile::Location { function, file, line, library, is_named } }
fn Location_pattern(it: &heft_profile::Location) { match it { heft_profile::Location { function, file, line, library, is_named } => { let _: Exactly<heft_profile::NameId> = type_of(function); let _: Exactly<std::option::Option<heft_profile::NameId>> = type_of(file); let _: Exactly<u32> = type_of(line); let _: Exactly<heft_profile::LibraryId> = type_of(library); let _: Exactly<bool> = type_of(is_named); } } }
fn Location_traits_0(it: heft_profile::Location) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_profile::Process as _;
fn Process_literal() -> heft_profile::Process { let pid: u32 = any(); let parent: std::option::Option<heft_profile::ProcessId> = any(); let command: std::vec::Vec<std::string::String> = any(); let started: std::time::Duration = any(); let ended: std::option::Option<std::time::Duration> = any(); let rss: std::vec::Vec<heft_profile::RssSample> = any(); let has_last_rss: bool = any(); let was_attached: bool = any(); heft_profile::Process { pid, parent, command, started, ended, rss, has_last_rss, was_attached } }
fn Process_pattern(it: &heft_profile::Process) { match it { heft_profile::Process { pid, parent, command, started, ended, rss, has_last_rss, was_attached } => { let _: Exactly<u32> = type_of(pid); let _: Exactly<std::option::Option<heft_profile::ProcessId>> = type_of(parent); let _: Exactly<std::vec::Vec<std::string::String>> = type_of(command); let _: Exactly<std::time::Duration> = type_of(started); let _: Exactly<std::option::Option<std::time::Duration>> = type_of(ended); let _: Exactly<std::vec::Vec<heft_profile::RssSample>> = type_of(rss); let _: Exactly<bool> = type_of(has_last_rss); let _: Exactly<bool> = type_of(was_attached); } } }
fn Process_peak_rss<'this>(_0: &'this heft_profile::Process) -> std::option::Option<u64> { <heft_profile::Process>::peak_rss(_0) }
fn Process_name<'this>(_0: &'this heft_profile::Process) -> &'this str { <heft_profile::Process>::name(_0) }
fn Process_traits_0(it: heft_profile::Process) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::fmt::Debug + std::default::Default + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_profile::Profile as _;
fn Profile_literal() -> heft_profile::Profile { let run: heft_profile::Run = any(); let names: heft_profile::Column<heft_profile::NameId, std::boxed::Box<str>> = any(); let libraries: heft_profile::Column<heft_profile::LibraryId, heft_profile::Library> = any(); let locations: heft_profile::Column<heft_profile::LocationId, heft_profile::Location> = any(); let frames: heft_profile::Column<heft_profile::FrameId, heft_profile::Frame> = any(); let stacks: heft_profile::Column<heft_profile::StackId, heft_profile::Stack> = any(); let processes: heft_profile::Column<heft_profile::ProcessId, heft_profile::Process> = any(); let threads: heft_profile::Column<heft_profile::ThreadId, heft_profile::Thread> = any(); let sites: heft_profile::Column<heft_profile::SiteId, heft_profile::Site> = any(); let segments: std::vec::Vec<heft_profile::Segment> = any(); let mappings: heft_profile::Column<heft_profile::MappingId, heft_profile::Mapping> = any(); let fault_groups: heft_profile::Column<heft_profile::GroupId, heft_profile::FaultGroup> = any(); let fault_batches: std::vec::Vec<heft_profile::FaultBatch> = any(); let snapshots: std::vec::Vec<heft_profile::Snapshot> = any(); let history: std::boxed::Box<dyn heft_profile::History> = any(); heft_profile::Profile { run, names, libraries, locations, frames, stacks, processes, threads, sites, segments, mappings, fault_groups, fault_batches, snapshots, history } }
fn Profile_pattern(it: &heft_profile::Profile) { match it { heft_profile::Profile { run, names, libraries, locations, frames, stacks, processes, threads, sites, segments, mappings, fault_groups, fault_batches, snapshots, history } => { let _: Exactly<heft_profile::Run> = type_of(run); let _: Exactly<heft_profile::Column<heft_profile::NameId, std::boxed::Box<str>>> = type_of(names); let _: Exactly<heft_profile::Column<heft_profile::LibraryId, heft_profile::Library>> = type_of(libraries); let _: Exactly<heft_profile::Column<heft_profile::LocationId, heft_profile::Location>> = type_of(locations); let _: Exactly<heft_profile::Column<heft_profile::FrameId, heft_profile::Frame>> = type_of(frames); let _: Exactly<heft_profile::Column<heft_profile::StackId, heft_profile::Stack>> = type_of(stacks); let _: Exactly<heft_profile::Column<heft_profile::ProcessId, heft_profile::Process>> = type_of(processes); let _: Exactly<heft_profile::Column<heft_profile::ThreadId, heft_profile::Thread>> = type_of(threads); let _: Exactly<heft_profile::Column<heft_profile::SiteId, heft_profile::Site>> = type_of(sites); let _: Exactly<std::vec::Vec<heft_profile::Segment>> = type_of(segments); let _: Exactly<heft_profile::Column<heft_profile::MappingId, heft_profile::Mapping>> = type_of(mappings); let _: Exactly<heft_profile::Column<heft_profile::GroupId, heft_profile::FaultGroup>> = type_of(fault_groups); let _: Exactly<std::vec::Vec<heft_profile::FaultBatch>> = type_of(fault_batches); let _: Exactly<std::vec::Vec<heft_profile::Snapshot>> = type_of(snapshots); let _: Exactly<std::boxed::Box<dyn heft_profile::History>> = type_of(history); } } }
fn Profile_process_of<'this>(_0: &'this heft_profile::Profile, _1: heft_profile::SiteId) -> heft_profile::ProcessId { <heft_profile::Profile>::process_of(_0, _1) }
fn Profile_is_of_dumps<'this>(_0: &'this heft_profile::Profile) -> bool { <heft_profile::Profile>::is_of_dumps(_0) }
fn Profile_process_labels<'this>(_0: &'this heft_profile::Profile) -> heft_profile::Column<heft_profile::ProcessId, std::string::String> { <heft_profile::Profile>::process_labels(_0) }
fn Profile_thread_name<'this>(_0: &'this heft_profile::Profile, _1: heft_profile::ThreadId) -> &'this str { <heft_profile::Profile>::thread_name(_0, _1) }
fn Profile_owner_name<'this>(_0: &'this heft_profile::Profile, _1: &heft_profile::FaultGroup) -> &'this str { <heft_profile::Profile>::owner_name(_0, _1) }
fn Profile_label_unnamed_frames<'this>(_0: &'this mut heft_profile::Profile) { <heft_profile::Profile>::label_unnamed_frames(_0) }
fn Profile_traits_0(it: heft_profile::Profile) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::default::Default { it }

use heft_profile::Run as _;
fn Run_literal() -> heft_profile::Run { let command: std::vec::Vec<std::string::String> = any(); let started: std::time::Duration = any(); let duration: std::time::Duration = any(); let scale: heft_profile::Scale = any(); let ending: std::option::Option<heft_profile::Ending> = any(); let lost: u64 = any(); let warnings: std::vec::Vec<std::string::String> = any(); let origin: std::option::Option<std::string::String> = any(); let lacks: std::vec::Vec<(heft_profile::query::Metric, &'static str)> = any(); let why_no_heap: std::option::Option<std::string::String> = any(); let tracing: std::option::Option<heft_profile::Tracing> = any(); let why_no_faults: std::option::Option<std::string::String> = any(); let detail_from: std::time::Duration = any(); let was_out_of_memory: bool = any(); heft_profile::Run { command, started, duration, scale, ending, lost, warnings, origin, lacks, why_no_heap, tracing, why_no_faults, detail_from, was_out_of_memory } }
fn Run_pattern(it: &heft_profile::Run) { match it { heft_profile::Run { command, started, duration, scale, ending, lost, warnings, origin, lacks, why_no_heap, tracing, why_no_faults, detail_from, was_out_of_memory } => { let _: Exactly<std::vec::Vec<std::string::String>> = type_of(command); let _: Exactly<std::time::Duration> = type_of(started); let _: Exactly<std::time::Duration> = type_of(duration); let _: Exactly<heft_profile::Scale> = type_of(scale); let _: Exactly<std::option::Option<heft_profile::Ending>> = type_of(ending); let _: Exactly<u64> = type_of(lost); let _: Exactly<std::vec::Vec<std::string::String>> = type_of(warnings); let _: Exactly<std::option::Option<std::string::String>> = type_of(origin); let _: Exactly<std::vec::Vec<(heft_profile::query::Metric, &'static str)>> = type_of(lacks); let _: Exactly<std::option::Option<std::string::String>> = type_of(why_no_heap); let _: Exactly<std::option::Option<heft_profile::Tracing>> = type_of(tracing); let _: Exactly<std::option::Option<std::string::String>> = type_of(why_no_faults); let _: Exactly<std::time::Duration> = type_of(detail_from); let _: Exactly<bool> = type_of(was_out_of_memory); } } }
fn Run_holds<'this>(_0: &'this heft_profile::Run, _1: heft_profile::query::Metric) -> bool { <heft_profile::Run>::holds(_0, _1) }
fn Run_traits_0(it: heft_profile::Run) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::fmt::Debug + std::default::Default + std::cmp::PartialEq { it }

use heft_profile::Site as _;
fn Site_literal() -> heft_profile::Site { let thread: heft_profile::ThreadId = any(); let stack: heft_profile::StackId = any(); heft_profile::Site { thread, stack } }
fn Site_pattern(it: &heft_profile::Site) { match it { heft_profile::Site { thread, stack } => { let _: Exactly<heft_profile::ThreadId> = type_of(thread); let _: Exactly<heft_profile::StackId> = type_of(stack); } } }
fn Site_traits_0(it: heft_profile::Site) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_profile::Stack as _;
fn Stack_literal() -> heft_profile::Stack { let caller: heft_profile::StackId = any(); let frame: heft_profile::FrameId = any(); heft_profile::Stack { caller, frame } }
fn Stack_pattern(it: &heft_profile::Stack) { match it { heft_profile::Stack { caller, frame } => { let _: Exactly<heft_profile::StackId> = type_of(caller); let _: Exactly<heft_profile::FrameId> = type_of(frame); } } }
fn Stack_traits_0(it: heft_profile::Stack) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::default::Default + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_profile::Thread as _;
fn Thread_literal() -> heft_profile::Thread { let process: heft_profile::ProcessId = any(); let tid: u32 = any(); let name: std::string::String = any(); heft_profile::Thread { process, tid, name } }
fn Thread_pattern(it: &heft_profile::Thread) { match it { heft_profile::Thread { process, tid, name } => { let _: Exactly<heft_profile::ProcessId> = type_of(process); let _: Exactly<u32> = type_of(tid); let _: Exactly<std::string::String> = type_of(name); } } }
fn Thread_traits_0(it: heft_profile::Thread) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::fmt::Debug + std::default::Default + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_profile::file_name as _;
fn file_name(_0: &str) -> &str { heft_profile::file_name(_0) }

use heft_profile::Query as _;
fn Query_literal() -> heft_profile::Query { let metric: heft_profile::query::Metric = any(); let unit: heft_profile::query::Unit = any(); let selection: heft_profile::query::Selection = any(); let filters: heft_profile::query::Filters = any(); let grouping: heft_profile::query::Grouping = any(); let invert: bool = any(); heft_profile::Query { metric, unit, selection, filters, grouping, invert } }
fn Query_pattern(it: &heft_profile::Query) { match it { heft_profile::Query { metric, unit, selection, filters, grouping, invert } => { let _: Exactly<heft_profile::query::Metric> = type_of(metric); let _: Exactly<heft_profile::query::Unit> = type_of(unit); let _: Exactly<heft_profile::query::Selection> = type_of(selection); let _: Exactly<heft_profile::query::Filters> = type_of(filters); let _: Exactly<heft_profile::query::Grouping> = type_of(grouping); let _: Exactly<bool> = type_of(invert); } } }
fn Query_overview<'this>(_0: &'this heft_profile::Query, _1: &heft_profile::query::browse::IndexedProfile, _2: bool) -> std::result::Result<heft_profile::query::export::Overview, heft_profile::query::QueryError> { <heft_profile::Query>::overview(_0, _1, _2) }
fn Query_samples<'this>(_0: &'this heft_profile::Query, _1: &[&heft_profile::Profile], _2: &[&heft_profile::Profile]) -> std::result::Result<heft_profile::query::export::Samples, heft_profile::query::QueryError> { <heft_profile::Query>::samples(_0, _1, _2) }
fn Query_trace<'this, 'a>(_0: &'this heft_profile::Query, _1: &'a heft_profile::query::browse::IndexedProfile) -> std::result::Result<heft_profile::query::export::Trace<'a>, heft_profile::query::QueryError> { <heft_profile::Query>::trace(_0, _1) }
fn Query_faults<'this, 'a>(_0: &'this heft_profile::Query, _1: &'a heft_profile::Profile) -> std::result::Result<heft_profile::query::SelectedFaults<'a>, heft_profile::query::QueryError> { <heft_profile::Query>::faults(_0, _1) }
fn Query_by_site<'this>(_0: &'this heft_profile::Query, _1: &heft_profile::Profile) -> std::result::Result<(heft_profile::Column<heft_profile::SiteId, heft_profile::Amount>, heft_profile::query::Quality), heft_profile::query::QueryError> { <heft_profile::Query>::by_site(_0, _1) }
fn Query_run<'this>(_0: &'this heft_profile::Query, _1: &[&heft_profile::Profile], _2: &[&heft_profile::Profile]) -> std::result::Result<heft_profile::query::Table, heft_profile::query::QueryError> { <heft_profile::Query>::run(_0, _1, _2) }
fn Query_traits_0(it: heft_profile::Query) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::fmt::Debug + std::default::Default { it }

use heft_profile::is_allocator_entry as _;
fn is_allocator_entry(_0: &str) -> bool { heft_profile::is_allocator_entry(_0) }

use heft_profile::is_allocator_library as _;
fn is_allocator_library(_0: &str) -> bool { heft_profile::is_allocator_library(_0) }

use heft_profile::is_system_path as _;
fn is_system_path(_0: &str) -> bool { heft_profile::is_system_path(_0) }

use heft_profile::Detail as _;
fn Detail_None_literal() -> heft_profile::Detail { heft_profile::Detail::None }
fn Detail_Site_literal() -> heft_profile::Detail { let _0: heft_profile::SiteId = any(); heft_profile::Detail::Site(_0) }
fn Detail_File_literal() -> heft_profile::Detail { let _0: heft_profile::NameId = any(); heft_profile::Detail::File(_0) }
fn Detail_pattern(it: &heft_profile::Detail) { match it { heft_profile::Detail::None => { } heft_profile::Detail::Site(_0) => { let _: Exactly<heft_profile::SiteId> = type_of(_0); } heft_profile::Detail::File(_0) => { let _: Exactly<heft_profile::NameId> = type_of(_0); } } }
fn Detail_traits_0(it: heft_profile::Detail) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + std::hash::Hash + std::cmp::PartialOrd + std::cmp::Ord { it }

use heft_profile::Holder as _;
fn Holder_Blocks_literal() -> heft_profile::Holder { heft_profile::Holder::Blocks }
fn Holder_Kept_literal() -> heft_profile::Holder { heft_profile::Holder::Kept }
fn Holder_Overhead_literal() -> heft_profile::Holder { heft_profile::Holder::Overhead }
fn Holder_Mappings_literal() -> heft_profile::Holder { heft_profile::Holder::Mappings }
fn Holder_Stacks_literal() -> heft_profile::Holder { heft_profile::Holder::Stacks }
fn Holder_Files_literal() -> heft_profile::Holder { heft_profile::Holder::Files }
fn Holder_Heft_literal() -> heft_profile::Holder { heft_profile::Holder::Heft }
fn Holder_Inherited_literal() -> heft_profile::Holder { heft_profile::Holder::Inherited }
fn Holder_Earlier_literal() -> heft_profile::Holder { heft_profile::Holder::Earlier }
fn Holder_Unexplained_literal() -> heft_profile::Holder { heft_profile::Holder::Unexplained }
const _: () = assert!(heft_profile::Holder::Blocks as i128 == 0);
const _: () = assert!(heft_profile::Holder::Kept as i128 == 1);
const _: () = assert!(heft_profile::Holder::Overhead as i128 == 2);
const _: () = assert!(heft_profile::Holder::Mappings as i128 == 3);
const _: () = assert!(heft_profile::Holder::Stacks as i128 == 4);
const _: () = assert!(heft_profile::Holder::Files as i128 == 5);
const _: () = assert!(heft_profile::Holder::Heft as i128 == 6);
const _: () = assert!(heft_profile::Holder::Inherited as i128 == 7);
const _: () = assert!(heft_profile::Holder::Earlier as i128 == 8);
const _: () = assert!(heft_profile::Holder::Unexplained as i128 == 9);
fn Holder_pattern(it: &heft_profile::Holder) { match it { heft_profile::Holder::Blocks => { } heft_profile::Holder::Kept => { } heft_profile::Holder::Overhead => { } heft_profile::Holder::Mappings => { } heft_profile::Holder::Stacks => { } heft_profile::Holder::Files => { } heft_profile::Holder::Heft => { } heft_profile::Holder::Inherited => { } heft_profile::Holder::Earlier => { } heft_profile::Holder::Unexplained => { } } }
const fn Holder_ALL() -> [heft_profile::Holder; 10] { <heft_profile::Holder>::ALL }
fn Holder_marker(_0: heft_profile::Holder) -> std::option::Option<&'static str> { <heft_profile::Holder>::marker(_0) }
fn Holder_traits_0(it: heft_profile::Holder) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + std::hash::Hash + std::cmp::PartialOrd + std::cmp::Ord { it }

use heft_profile::Holding as _;
fn Holding_literal() -> heft_profile::Holding { let holder: heft_profile::Holder = any(); let detail: heft_profile::Detail = any(); let site: heft_profile::SiteId = any(); let pages: heft_profile::Pages = any(); heft_profile::Holding { holder, detail, site, pages } }
fn Holding_pattern(it: &heft_profile::Holding) { match it { heft_profile::Holding { holder, detail, site, pages } => { let _: Exactly<heft_profile::Holder> = type_of(holder); let _: Exactly<heft_profile::Detail> = type_of(detail); let _: Exactly<heft_profile::SiteId> = type_of(site); let _: Exactly<heft_profile::Pages> = type_of(pages); } } }
fn Holding_traits_0(it: heft_profile::Holding) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_profile::Pages as _;
fn Pages_literal() -> heft_profile::Pages { let resident: u64 = any(); let shared: u64 = any(); let huge: u64 = any(); let swapped: u64 = any(); let requested: u64 = any(); heft_profile::Pages { resident, shared, huge, swapped, requested } }
fn Pages_pattern(it: &heft_profile::Pages) { match it { heft_profile::Pages { resident, shared, huge, swapped, requested } => { let _: Exactly<u64> = type_of(resident); let _: Exactly<u64> = type_of(shared); let _: Exactly<u64> = type_of(huge); let _: Exactly<u64> = type_of(swapped); let _: Exactly<u64> = type_of(requested); } } }
fn Pages_traits_0(it: heft_profile::Pages) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::default::Default + std::cmp::PartialEq + std::cmp::Eq + std::ops::AddAssign { it }

use heft_profile::Rss as _;
fn Rss_literal() -> heft_profile::Rss { let anonymous: u64 = any(); let file: u64 = any(); let shared: u64 = any(); let swap: u64 = any(); let highest: u64 = any(); heft_profile::Rss { anonymous, file, shared, swap, highest } }
fn Rss_pattern(it: &heft_profile::Rss) { match it { heft_profile::Rss { anonymous, file, shared, swap, highest } => { let _: Exactly<u64> = type_of(anonymous); let _: Exactly<u64> = type_of(file); let _: Exactly<u64> = type_of(shared); let _: Exactly<u64> = type_of(swap); let _: Exactly<u64> = type_of(highest); } } }
fn Rss_total<'this>(_0: &'this heft_profile::Rss) -> u64 { <heft_profile::Rss>::total(_0) }
fn Rss_traits_0(it: heft_profile::Rss) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::default::Default + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_profile::RssSample as _;
fn RssSample_literal() -> heft_profile::RssSample { let time: std::time::Duration = any(); let rss: heft_profile::Rss = any(); heft_profile::RssSample { time, rss } }
fn RssSample_pattern(it: &heft_profile::RssSample) { match it { heft_profile::RssSample { time, rss } => { let _: Exactly<std::time::Duration> = type_of(time); let _: Exactly<heft_profile::Rss> = type_of(rss); } } }
fn RssSample_traits_0(it: heft_profile::RssSample) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::default::Default + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_profile::Snapshot as _;
fn Snapshot_literal() -> heft_profile::Snapshot { let process: heft_profile::ProcessId = any(); let time: std::time::Duration = any(); let resident: u64 = any(); let is_at_exit: bool = any(); heft_profile::Snapshot { process, time, resident, is_at_exit } }
fn Snapshot_pattern(it: &heft_profile::Snapshot) { match it { heft_profile::Snapshot { process, time, resident, is_at_exit } => { let _: Exactly<heft_profile::ProcessId> = type_of(process); let _: Exactly<std::time::Duration> = type_of(time); let _: Exactly<u64> = type_of(resident); let _: Exactly<bool> = type_of(is_at_exit); } } }
fn Snapshot_traits_0(it: heft_profile::Snapshot) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_profile::SegmentBuilder as _;
fn SegmentBuilder_new(_0: heft_profile::Scale) -> heft_profile::SegmentBuilder { <heft_profile::SegmentBuilder>::new(_0) }
fn SegmentBuilder_live_bytes<'this>(_0: &'this heft_profile::SegmentBuilder) -> i64 { <heft_profile::SegmentBuilder>::live_bytes(_0) }
fn SegmentBuilder_push<'this>(_0: &'this mut heft_profile::SegmentBuilder, _1: heft_profile::ProcessId, _2: heft_profile::Event) { <heft_profile::SegmentBuilder>::push(_0, _1, _2) }
fn SegmentBuilder_extend<'this>(_0: &'this mut heft_profile::SegmentBuilder, _1: heft_profile::ProcessId, _2: &[heft_profile::BlockEvent]) { <heft_profile::SegmentBuilder>::extend(_0, _1, _2) }
fn SegmentBuilder_total_count<'this>(_0: &'this heft_profile::SegmentBuilder) -> usize { <heft_profile::SegmentBuilder>::total_count(_0) }
fn SegmentBuilder_totals<'this>(_0: &'this heft_profile::SegmentBuilder) -> std::vec::Vec<heft_profile::Total> { <heft_profile::SegmentBuilder>::totals(_0) }
fn SegmentBuilder_finish<'this>(_0: &'this mut heft_profile::SegmentBuilder) -> heft_profile::Segment { <heft_profile::SegmentBuilder>::finish(_0) }
fn SegmentBuilder_traits_0(it: heft_profile::SegmentBuilder) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe { it }

use heft_profile::query::SelectedFaults as _;
fn query_SelectedFaults_pattern<'a>(it: &heft_profile::query::SelectedFaults<'a>) { match it { heft_profile::query::SelectedFaults { profile, range, .. } => { let _: Exactly<&'a heft_profile::Profile> = type_of(profile); let _: Exactly<std::ops::Range<u64>> = type_of(range); } } }
fn query_SelectedFaults_plot<'this>(_0: &'this heft_profile::query::SelectedFaults<'_>, _1: heft_profile::MappingId, _2: std::ops::Range<u64>, _3: std::ops::RangeInclusive<u64>, _4: [usize; 2]) -> std::result::Result<std::vec::Vec<heft_profile::query::browse::PlotCell>, heft_profile::query::QueryError> { <heft_profile::query::SelectedFaults<'_>>::plot(_0, _1, _2, _3, _4) }
fn query_SelectedFaults_narrow_to_detail<'this>(_0: &'this mut heft_profile::query::SelectedFaults<'_>) { <heft_profile::query::SelectedFaults<'_>>::narrow_to_detail(_0) }
fn query_SelectedFaults_narrow_to<'this>(_0: &'this mut heft_profile::query::SelectedFaults<'_>, _1: heft_profile::query::Subject) { <heft_profile::query::SelectedFaults<'_>>::narrow_to(_0, _1) }
fn query_SelectedFaults_quality<'a, 'this>(_0: &'this heft_profile::query::SelectedFaults<'a>) -> heft_profile::query::Quality { <heft_profile::query::SelectedFaults<'a>>::quality(_0) }
fn query_SelectedFaults_contains<'a, 'this>(_0: &'this heft_profile::query::SelectedFaults<'a>, _1: &heft_profile::Fault) -> bool { <heft_profile::query::SelectedFaults<'a>>::contains(_0, _1) }
fn query_SelectedFaults_batches<'a, 'this>(_0: &'this heft_profile::query::SelectedFaults<'a>) -> impl std::iter::DoubleEndedIterator<Item = usize> { <heft_profile::query::SelectedFaults<'a>>::batches(_0) }
fn query_SelectedFaults_tallies<'a, 'this>(_0: &'this heft_profile::query::SelectedFaults<'a>) -> std::result::Result<heft_profile::Column<heft_profile::GroupId, heft_profile::Tally>, heft_profile::query::QueryError> { <heft_profile::query::SelectedFaults<'a>>::tallies(_0) }
fn query_SelectedFaults_in_order<'a, 'this, B>(_0: &'this heft_profile::query::SelectedFaults<'a>, _1: impl std::ops::FnMut(&heft_profile::Fault) -> std::ops::ControlFlow<B>) -> std::result::Result<std::option::Option<B>, heft_profile::query::QueryError> { <heft_profile::query::SelectedFaults<'a>>::in_order::<B>(_0, _1) }
fn query_SelectedFaults_traits_0<'a>(it: heft_profile::query::SelectedFaults<'a>) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin { it }

use heft_profile::query::Edge as _;
fn query_Edge_literal() -> heft_profile::query::Edge { let caller: usize = any(); let callee: usize = any(); let value: i64 = any(); let is_indirect: bool = any(); heft_profile::query::Edge { caller, callee, value, is_indirect } }
fn query_Edge_pattern(it: &heft_profile::query::Edge) { match it { heft_profile::query::Edge { caller, callee, value, is_indirect } => { let _: Exactly<usize> = type_of(caller); let _: Exactly<usize> = type_of(callee); let _: Exactly<i64> = type_of(value); let _: Exactly<bool> = type_of(is_indirect); } } }
fn query_Edge_traits_0(it: heft_profile::query::Edge) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe { it }

use heft_profile::query::Graph as _;
fn query_Graph_literal() -> heft_profile::query::Graph { let nodes: std::vec::Vec<heft_profile::query::GraphNode> = any(); let edges: std::vec::Vec<heft_profile::query::Edge> = any(); let hidden: usize = any(); heft_profile::query::Graph { nodes, edges, hidden } }
fn query_Graph_pattern(it: &heft_profile::query::Graph) { match it { heft_profile::query::Graph { nodes, edges, hidden } => { let _: Exactly<std::vec::Vec<heft_profile::query::GraphNode>> = type_of(nodes); let _: Exactly<std::vec::Vec<heft_profile::query::Edge>> = type_of(edges); let _: Exactly<usize> = type_of(hidden); } } }
fn query_Graph_classic(_0: &heft_profile::query::CallTree, _1: heft_profile::query::GraphLimits) -> heft_profile::query::Graph { <heft_profile::query::Graph>::classic(_0, _1) }
fn query_Graph_traits_0(it: heft_profile::query::Graph) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe { it }

use heft_profile::query::GraphLimits as _;
fn query_GraphLimits_literal() -> heft_profile::query::GraphLimits { let nodes: usize = any(); let least_node: i64 = any(); let least_edge: i64 = any(); let degree: usize = any(); heft_profile::query::GraphLimits { nodes, least_node, least_edge, degree } }
fn query_GraphLimits_pattern(it: &heft_profile::query::GraphLimits) { match it { heft_profile::query::GraphLimits { nodes, least_node, least_edge, degree } => { let _: Exactly<usize> = type_of(nodes); let _: Exactly<i64> = type_of(least_node); let _: Exactly<i64> = type_of(least_edge); let _: Exactly<usize> = type_of(degree); } } }
fn query_GraphLimits_traits_0(it: heft_profile::query::GraphLimits) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy { it }

use heft_profile::query::GraphNode as _;
fn query_GraphNode_literal() -> heft_profile::query::GraphNode { let name: std::string::String = any(); let own: i64 = any(); let total: i64 = any(); heft_profile::query::GraphNode { name, own, total } }
fn query_GraphNode_pattern(it: &heft_profile::query::GraphNode) { match it { heft_profile::query::GraphNode { name, own, total } => { let _: Exactly<std::string::String> = type_of(name); let _: Exactly<i64> = type_of(own); let _: Exactly<i64> = type_of(total); } } }
fn query_GraphNode_traits_0(it: heft_profile::query::GraphNode) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe { it }

use heft_profile::query::Listing as _;
fn query_Listing_literal() -> heft_profile::query::Listing { let function: std::string::String = any(); let file: std::option::Option<std::string::String> = any(); let own: i64 = any(); let total: i64 = any(); let lines: std::collections::BTreeMap<u32, [i64; 2]> = any(); heft_profile::query::Listing { function, file, own, total, lines } }
fn query_Listing_pattern(it: &heft_profile::query::Listing) { match it { heft_profile::query::Listing { function, file, own, total, lines } => { let _: Exactly<std::string::String> = type_of(function); let _: Exactly<std::option::Option<std::string::String>> = type_of(file); let _: Exactly<i64> = type_of(own); let _: Exactly<i64> = type_of(total); let _: Exactly<std::collections::BTreeMap<u32, [i64; 2]>> = type_of(lines); } } }
fn query_Listing_traits_0(it: heft_profile::query::Listing) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::fmt::Debug + std::default::Default + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_profile::query::how_to_name as _;
fn query_how_to_name<'a>(_0: impl std::iter::Iterator<Item = &'a heft_profile::Library>) -> std::vec::Vec<&'static str> { heft_profile::query::how_to_name(_0) }

use heft_profile::query::Quality as _;
fn query_Quality_literal() -> heft_profile::query::Quality { let sample_period: std::option::Option<u64> = any(); let lost: u64 = any(); let lost_callers: u64 = any(); let fault_source: std::option::Option<heft_profile::FaultSource> = any(); let is_cut_short: bool = any(); let warnings: std::vec::Vec<std::string::String> = any(); let notes: std::vec::Vec<std::string::String> = any(); heft_profile::query::Quality { sample_period, lost, lost_callers, fault_source, is_cut_short, warnings, notes } }
fn query_Quality_pattern(it: &heft_profile::query::Quality) { match it { heft_profile::query::Quality { sample_period, lost, lost_callers, fault_source, is_cut_short, warnings, notes } => { let _: Exactly<std::option::Option<u64>> = type_of(sample_period); let _: Exactly<u64> = type_of(lost); let _: Exactly<u64> = type_of(lost_callers); let _: Exactly<std::option::Option<heft_profile::FaultSource>> = type_of(fault_source); let _: Exactly<bool> = type_of(is_cut_short); let _: Exactly<std::vec::Vec<std::string::String>> = type_of(warnings); let _: Exactly<std::vec::Vec<std::string::String>> = type_of(notes); } } }
fn query_Quality_of_recording(_0: &heft_profile::Profile) -> heft_profile::query::Quality { <heft_profile::query::Quality>::of_recording(_0) }
fn query_Quality_excuse_missing_end<'this>(_0: &'this mut heft_profile::query::Quality) { <heft_profile::query::Quality>::excuse_missing_end(_0) }
fn query_Quality_traits_0(it: heft_profile::query::Quality) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::fmt::Debug + std::default::Default + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_profile::query::Nesting as _;
fn query_Nesting_Kind_literal() -> heft_profile::query::Nesting { heft_profile::query::Nesting::Kind }
fn query_Nesting_Thread_literal() -> heft_profile::query::Nesting { heft_profile::query::Nesting::Thread }
const _: () = assert!(heft_profile::query::Nesting::Kind as i128 == 0);
const _: () = assert!(heft_profile::query::Nesting::Thread as i128 == 1);
fn query_Nesting_pattern(it: &heft_profile::query::Nesting) { match it { heft_profile::query::Nesting::Kind => { } heft_profile::query::Nesting::Thread => { } } }
fn query_Nesting_name(_0: heft_profile::query::Nesting) -> &'static str { <heft_profile::query::Nesting>::name(_0) }
fn query_Nesting_traits_0(it: heft_profile::query::Nesting) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::default::Default + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_profile::query::Statistics as _;
fn query_Statistics_literal() -> heft_profile::query::Statistics { let subject: heft_profile::query::Subject = any(); let name: std::string::String = any(); let tally: heft_profile::Tally = any(); let p99: std::option::Option<u64> = any(); let children: std::vec::Vec<heft_profile::query::Statistics> = any(); heft_profile::query::Statistics { subject, name, tally, p99, children } }
fn query_Statistics_pattern(it: &heft_profile::query::Statistics) { match it { heft_profile::query::Statistics { subject, name, tally, p99, children } => { let _: Exactly<heft_profile::query::Subject> = type_of(subject); let _: Exactly<std::string::String> = type_of(name); let _: Exactly<heft_profile::Tally> = type_of(tally); let _: Exactly<std::option::Option<u64>> = type_of(p99); let _: Exactly<std::vec::Vec<heft_profile::query::Statistics>> = type_of(children); } } }
fn query_Statistics_new(_0: &heft_profile::query::SelectedFaults<'_>, _1: heft_profile::query::Nesting, _2: bool) -> std::result::Result<heft_profile::query::Statistics, heft_profile::query::QueryError> { <heft_profile::query::Statistics>::new(_0, _1, _2) }
fn query_Statistics_traits_0(it: heft_profile::query::Statistics) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_profile::query::Subject as _;
fn query_Subject_All_literal() -> heft_profile::query::Subject { heft_profile::query::Subject::All }
fn query_Subject_Kind_literal() -> heft_profile::query::Subject { let _0: heft_profile::FaultKind = any(); heft_profile::query::Subject::Kind(_0) }
fn query_Subject_Process_literal() -> heft_profile::query::Subject { let _0: heft_profile::ProcessId = any(); heft_profile::query::Subject::Process(_0) }
fn query_Subject_Thread_literal() -> heft_profile::query::Subject { let _0: heft_profile::ThreadId = any(); heft_profile::query::Subject::Thread(_0) }
fn query_Subject_pattern(it: &heft_profile::query::Subject) { match it { heft_profile::query::Subject::All => { } heft_profile::query::Subject::Kind(_0) => { let _: Exactly<heft_profile::FaultKind> = type_of(_0); } heft_profile::query::Subject::Process(_0) => { let _: Exactly<heft_profile::ProcessId> = type_of(_0); } heft_profile::query::Subject::Thread(_0) => { let _: Exactly<heft_profile::ThreadId> = type_of(_0); } } }
fn query_Subject_traits_0(it: heft_profile::query::Subject) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + std::hash::Hash + std::cmp::PartialOrd + std::cmp::Ord { it }

use heft_profile::query::FaultSummary as _;
fn query_FaultSummary_literal() -> heft_profile::query::FaultSummary { let section: heft_profile::query::Section = any(); let kinds: std::vec::Vec<(heft_profile::FaultKind, heft_profile::Amount)> = any(); let hefts: heft_profile::Amount = any(); heft_profile::query::FaultSummary { section, kinds, hefts } }
fn query_FaultSummary_pattern(it: &heft_profile::query::FaultSummary) { match it { heft_profile::query::FaultSummary { section, kinds, hefts } => { let _: Exactly<heft_profile::query::Section> = type_of(section); let _: Exactly<std::vec::Vec<(heft_profile::FaultKind, heft_profile::Amount)>> = type_of(kinds); let _: Exactly<heft_profile::Amount> = type_of(hefts); } } }
fn query_FaultSummary_traits_0(it: heft_profile::query::FaultSummary) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe { it }

use heft_profile::query::Section as _;
fn query_Section_literal() -> heft_profile::query::Section { let total: heft_profile::Amount = any(); let time: std::option::Option<std::time::Duration> = any(); let sites: std::vec::Vec<heft_profile::query::SiteRow> = any(); heft_profile::query::Section { total, time, sites } }
fn query_Section_pattern(it: &heft_profile::query::Section) { match it { heft_profile::query::Section { total, time, sites } => { let _: Exactly<heft_profile::Amount> = type_of(total); let _: Exactly<std::option::Option<std::time::Duration>> = type_of(time); let _: Exactly<std::vec::Vec<heft_profile::query::SiteRow>> = type_of(sites); } } }
fn query_Section_percent<'this>(_0: &'this heft_profile::query::Section, _1: &heft_profile::query::SiteRow, _2: heft_profile::query::Unit) -> f64 { <heft_profile::query::Section>::percent(_0, _1, _2) }
fn query_Section_traits_0(it: heft_profile::query::Section) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe { it }

use heft_profile::query::SiteRow as _;
fn query_SiteRow_literal() -> heft_profile::query::SiteRow { let function: std::string::String = any(); let source: std::option::Option<(std::string::String, u32)> = any(); let library: std::option::Option<std::string::String> = any(); let wrapper: std::option::Option<std::string::String> = any(); let amount: heft_profile::Amount = any(); heft_profile::query::SiteRow { function, source, library, wrapper, amount } }
fn query_SiteRow_pattern(it: &heft_profile::query::SiteRow) { match it { heft_profile::query::SiteRow { function, source, library, wrapper, amount } => { let _: Exactly<std::string::String> = type_of(function); let _: Exactly<std::option::Option<(std::string::String, u32)>> = type_of(source); let _: Exactly<std::option::Option<std::string::String>> = type_of(library); let _: Exactly<std::option::Option<std::string::String>> = type_of(wrapper); let _: Exactly<heft_profile::Amount> = type_of(amount); } } }
fn query_SiteRow_traits_0(it: heft_profile::query::SiteRow) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_profile::query::Summary as _;
fn query_Summary_literal() -> heft_profile::query::Summary { let run: heft_profile::Run = any(); let processes: usize = any(); let threads: usize = any(); let have_all_ended: bool = any(); let peak: heft_profile::query::Section = any(); let end: heft_profile::query::Section = any(); let allocated: heft_profile::query::Section = any(); let temporary: heft_profile::Amount = any(); let mapped: heft_profile::query::Section = any(); let faults: std::option::Option<heft_profile::query::FaultSummary> = any(); let peak_rss: std::option::Option<(std::string::String, u64)> = any(); let may_rss_be_higher: bool = any(); let quality: heft_profile::query::Quality = any(); heft_profile::query::Summary { run, processes, threads, have_all_ended, peak, end, allocated, temporary, mapped, faults, peak_rss, may_rss_be_higher, quality } }
fn query_Summary_pattern(it: &heft_profile::query::Summary) { match it { heft_profile::query::Summary { run, processes, threads, have_all_ended, peak, end, allocated, temporary, mapped, faults, peak_rss, may_rss_be_higher, quality } => { let _: Exactly<heft_profile::Run> = type_of(run); let _: Exactly<usize> = type_of(processes); let _: Exactly<usize> = type_of(threads); let _: Exactly<bool> = type_of(have_all_ended); let _: Exactly<heft_profile::query::Section> = type_of(peak); let _: Exactly<heft_profile::query::Section> = type_of(end); let _: Exactly<heft_profile::query::Section> = type_of(allocated); let _: Exactly<heft_profile::Amount> = type_of(temporary); let _: Exactly<heft_profile::query::Section> = type_of(mapped); let _: Exactly<std::option::Option<heft_profile::query::FaultSummary>> = type_of(faults); let _: Exactly<std::option::Option<(std::string::String, u64)>> = type_of(peak_rss); let _: Exactly<bool> = type_of(may_rss_be_higher); let _: Exactly<heft_profile::query::Quality> = type_of(quality); } } }
fn query_Summary_temporary_percent<'this>(_0: &'this heft_profile::query::Summary) -> f64 { <heft_profile::query::Summary>::temporary_percent(_0) }
fn query_Summary_new(_0: &heft_profile::Profile, _1: &heft_profile::query::Selection, _2: &heft_profile::query::Filters) -> std::result::Result<heft_profile::query::Summary, heft_profile::query::QueryError> { <heft_profile::query::Summary>::new(_0, _1, _2) }
fn query_Summary_traits_0(it: heft_profile::query::Summary) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe { it }

use heft_profile::query::Row as _;
fn query_Row_pattern(it: &heft_profile::query::Row) { match it { heft_profile::query::Row { own, total, .. } => { let _: Exactly<i64> = type_of(own); let _: Exactly<i64> = type_of(total); } } }
fn query_Row_traits_0(it: heft_profile::query::Row) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_profile::query::Table as _;
fn query_Table_literal() -> heft_profile::query::Table { let query: heft_profile::Query = any(); let tree: heft_profile::query::CallTree = any(); let total: i64 = any(); let whole: i64 = any(); let is_difference: bool = any(); let time: std::option::Option<std::time::Duration> = any(); let quality: heft_profile::query::Quality = any(); heft_profile::query::Table { query, tree, total, whole, is_difference, time, quality } }
fn query_Table_pattern(it: &heft_profile::query::Table) { match it { heft_profile::query::Table { query, tree, total, whole, is_difference, time, quality } => { let _: Exactly<heft_profile::Query> = type_of(query); let _: Exactly<heft_profile::query::CallTree> = type_of(tree); let _: Exactly<i64> = type_of(total); let _: Exactly<i64> = type_of(whole); let _: Exactly<bool> = type_of(is_difference); let _: Exactly<std::option::Option<std::time::Duration>> = type_of(time); let _: Exactly<heft_profile::query::Quality> = type_of(quality); } } }
fn query_Table_flame<'this>(_0: &'this heft_profile::query::Table, _1: f64) -> heft_profile::query::export::Flame { <heft_profile::query::Table>::flame(_0, _1) }
fn query_Table_listings<'this>(_0: &'this heft_profile::query::Table, _1: &regex::Regex) -> std::vec::Vec<heft_profile::query::Listing> { <heft_profile::query::Table>::listings(_0, _1) }
fn query_Table_rows<'this>(_0: &'this heft_profile::query::Table) -> std::vec::Vec<heft_profile::query::Row> { <heft_profile::query::Table>::rows(_0) }
fn query_Table_stacks<'this>(_0: &'this heft_profile::query::Table) -> std::vec::Vec<heft_profile::query::Row> { <heft_profile::query::Table>::stacks(_0) }
fn query_Table_frames<'this>(_0: &'this heft_profile::query::Table, _1: &heft_profile::query::Row) -> std::vec::Vec<&'this str> { <heft_profile::query::Table>::frames(_0, _1) }
fn query_Table_name<'this>(_0: &'this heft_profile::query::Table, _1: &heft_profile::query::Row) -> std::borrow::Cow<'this, str> { <heft_profile::query::Table>::name(_0, _1) }
fn query_Table_graph<'this>(_0: &'this heft_profile::query::Table, _1: usize) -> heft_profile::query::Graph { <heft_profile::query::Table>::graph(_0, _1) }
fn query_Table_costs<'this>(_0: &'this heft_profile::query::Table) -> std::vec::Vec<heft_profile::query::Cost<'this>> { <heft_profile::query::Table>::costs(_0) }
fn query_Table_percent<'this>(_0: &'this heft_profile::query::Table, _1: i64) -> f64 { <heft_profile::query::Table>::percent(_0, _1) }
fn query_Table_traits_0(it: heft_profile::query::Table) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe { it }

use heft_profile::query::CallTree as _;
fn query_CallTree_label<'this>(_0: &'this mut heft_profile::query::CallTree, _1: &str) -> heft_profile::query::LabelId { <heft_profile::query::CallTree>::label(_0, _1) }
fn query_CallTree_child<'this>(_0: &'this mut heft_profile::query::CallTree, _1: heft_profile::query::NodeId, _2: heft_profile::query::LabelId) -> heft_profile::query::NodeId { <heft_profile::query::CallTree>::child(_0, _1, _2) }
fn query_CallTree_label_source<'this>(_0: &'this mut heft_profile::query::CallTree, _1: heft_profile::query::Source) -> heft_profile::query::LabelId { <heft_profile::query::CallTree>::label_source(_0, _1) }
fn query_CallTree_add_to<'this>(_0: &'this mut heft_profile::query::CallTree, _1: heft_profile::query::NodeId, _2: i64) { <heft_profile::query::CallTree>::add_to(_0, _1, _2) }
fn query_CallTree_names<'this>(_0: &'this heft_profile::query::CallTree) -> std::vec::Vec<heft_profile::query::NameSums<'this>> { <heft_profile::query::CallTree>::names(_0) }
fn query_CallTree_costs<'this>(_0: &'this heft_profile::query::CallTree) -> std::vec::Vec<heft_profile::query::Cost<'this>> { <heft_profile::query::CallTree>::costs(_0) }
fn query_CallTree_traits_0(it: heft_profile::query::CallTree) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::fmt::Debug + std::default::Default { it }

use heft_profile::query::Cost as _;
fn query_Cost_literal<'a>() -> heft_profile::query::Cost<'a> { let source: std::borrow::Cow<'a, heft_profile::query::Source> = any(); let callee: std::option::Option<std::borrow::Cow<'a, heft_profile::query::Source>> = any(); let value: i64 = any(); heft_profile::query::Cost { source, callee, value } }
fn query_Cost_pattern<'a>(it: &heft_profile::query::Cost<'a>) { match it { heft_profile::query::Cost { source, callee, value } => { let _: Exactly<std::borrow::Cow<'a, heft_profile::query::Source>> = type_of(source); let _: Exactly<std::option::Option<std::borrow::Cow<'a, heft_profile::query::Source>>> = type_of(callee); let _: Exactly<i64> = type_of(value); } } }
fn query_Cost_traits_0<'a>(it: heft_profile::query::Cost<'a>) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::cmp::PartialEq + std::cmp::Eq + std::cmp::PartialOrd + std::cmp::Ord { it }

use heft_profile::query::LabelId as _;
fn query_LabelId_literal() -> heft_profile::query::LabelId { let _0: u32 = any(); heft_profile::query::LabelId(_0) }
fn query_LabelId_pattern(it: &heft_profile::query::LabelId) { match it { heft_profile::query::LabelId(_0) => { let _: Exactly<u32> = type_of(_0); } } }
fn query_LabelId_traits_0(it: heft_profile::query::LabelId) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::default::Default + std::cmp::PartialEq + std::cmp::Eq + std::hash::Hash + std::cmp::PartialOrd + std::cmp::Ord + heft_profile::Id { it }

use heft_profile::query::NameSums as _;
fn query_NameSums_literal<'a>() -> heft_profile::query::NameSums<'a> { let name: &'a str = any(); let own: i64 = any(); let total: i64 = any(); heft_profile::query::NameSums { name, own, total } }
fn query_NameSums_pattern<'a>(it: &heft_profile::query::NameSums<'a>) { match it { heft_profile::query::NameSums { name, own, total } => { let _: Exactly<&'a str> = type_of(name); let _: Exactly<i64> = type_of(own); let _: Exactly<i64> = type_of(total); } } }
fn query_NameSums_traits_0<'a>(it: heft_profile::query::NameSums<'a>) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe { it }

use heft_profile::query::NodeId as _;
fn query_NodeId_literal() -> heft_profile::query::NodeId { let _0: u32 = any(); heft_profile::query::NodeId(_0) }
fn query_NodeId_pattern(it: &heft_profile::query::NodeId) { match it { heft_profile::query::NodeId(_0) => { let _: Exactly<u32> = type_of(_0); } } }
const fn query_NodeId_ROOT() -> heft_profile::query::NodeId { <heft_profile::query::NodeId>::ROOT }
fn query_NodeId_traits_0(it: heft_profile::query::NodeId) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::default::Default + std::cmp::PartialEq + std::cmp::Eq + std::hash::Hash + std::cmp::PartialOrd + std::cmp::Ord + heft_profile::Id { it }

use heft_profile::query::Source as _;
fn query_Source_literal() -> heft_profile::query::Source { let file: std::option::Option<std::string::String> = any(); let line: u32 = any(); let function: std::string::String = any(); heft_profile::query::Source { file, line, function } }
fn query_Source_pattern(it: &heft_profile::query::Source) { match it { heft_profile::query::Source { file, line, function } => { let _: Exactly<std::option::Option<std::string::String>> = type_of(file); let _: Exactly<u32> = type_of(line); let _: Exactly<std::string::String> = type_of(function); } } }
fn query_Source_traits_0(it: heft_profile::query::Source) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + std::cmp::PartialOrd + std::cmp::Ord { it }

use heft_profile::query::Query as _;
fn query_Query(it: heft_profile::query::Query) -> heft_profile::Query { it }

use heft_profile::query::Metric as _;
fn query_Metric_Live_literal() -> heft_profile::query::Metric { heft_profile::query::Metric::Live }
fn query_Metric_Allocated_literal() -> heft_profile::query::Metric { heft_profile::query::Metric::Allocated }
fn query_Metric_Temporary_literal() -> heft_profile::query::Metric { heft_profile::query::Metric::Temporary }
fn query_Metric_Mapped_literal() -> heft_profile::query::Metric { heft_profile::query::Metric::Mapped }
fn query_Metric_Resident_literal() -> heft_profile::query::Metric { heft_profile::query::Metric::Resident }
fn query_Metric_Faults_literal() -> heft_profile::query::Metric { heft_profile::query::Metric::Faults }
fn query_Metric_FaultTime_literal() -> heft_profile::query::Metric { heft_profile::query::Metric::FaultTime }
const _: () = assert!(heft_profile::query::Metric::Live as i128 == 0);
const _: () = assert!(heft_profile::query::Metric::Allocated as i128 == 1);
const _: () = assert!(heft_profile::query::Metric::Temporary as i128 == 2);
const _: () = assert!(heft_profile::query::Metric::Mapped as i128 == 3);
const _: () = assert!(heft_profile::query::Metric::Resident as i128 == 4);
const _: () = assert!(heft_profile::query::Metric::Faults as i128 == 5);
const _: () = assert!(heft_profile::query::Metric::FaultTime as i128 == 6);
fn query_Metric_pattern(it: &heft_profile::query::Metric) { match it { heft_profile::query::Metric::Live => { } heft_profile::query::Metric::Allocated => { } heft_profile::query::Metric::Temporary => { } heft_profile::query::Metric::Mapped => { } heft_profile::query::Metric::Resident => { } heft_profile::query::Metric::Faults => { } heft_profile::query::Metric::FaultTime => { } } }
const fn query_Metric_ALL() -> [heft_profile::query::Metric; 7] { <heft_profile::query::Metric>::ALL }
fn query_Metric_name(_0: heft_profile::query::Metric) -> &'static str { <heft_profile::query::Metric>::name(_0) }
fn query_Metric_is_of_faults(_0: heft_profile::query::Metric) -> bool { <heft_profile::query::Metric>::is_of_faults(_0) }
fn query_Metric_unit(_0: heft_profile::query::Metric) -> heft_profile::query::Unit { <heft_profile::query::Metric>::unit(_0) }
fn query_Metric_is_level(_0: heft_profile::query::Metric) -> bool { <heft_profile::query::Metric>::is_level(_0) }
fn query_Metric_traits_0(it: heft_profile::query::Metric) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::default::Default + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_profile::query::Unit as _;
fn query_Unit_Bytes_literal() -> heft_profile::query::Unit { heft_profile::query::Unit::Bytes }
fn query_Unit_Count_literal() -> heft_profile::query::Unit { heft_profile::query::Unit::Count }
fn query_Unit_Nanoseconds_literal() -> heft_profile::query::Unit { heft_profile::query::Unit::Nanoseconds }
const _: () = assert!(heft_profile::query::Unit::Bytes as i128 == 0);
const _: () = assert!(heft_profile::query::Unit::Count as i128 == 1);
const _: () = assert!(heft_profile::query::Unit::Nanoseconds as i128 == 2);
fn query_Unit_pattern(it: &heft_profile::query::Unit) { match it { heft_profile::query::Unit::Bytes => { } heft_profile::query::Unit::Count => { } heft_profile::query::Unit::Nanoseconds => { } } }
fn query_Unit_figure(_0: heft_profile::query::Unit, _1: heft_profile::Amount) -> i64 { <heft_profile::query::Unit>::figure(_0, _1) }
fn query_Unit_name(_0: heft_profile::query::Unit) -> &'static str { <heft_profile::query::Unit>::name(_0) }
fn query_Unit_traits_0(it: heft_profile::query::Unit) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::default::Default + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_profile::query::Moment as _;
fn query_Moment_End_literal() -> heft_profile::query::Moment { heft_profile::query::Moment::End }
fn query_Moment_Peak_literal() -> heft_profile::query::Moment { heft_profile::query::Moment::Peak }
fn query_Moment_Time_literal() -> heft_profile::query::Moment { let _0: std::time::Duration = any(); heft_profile::query::Moment::Time(_0) }
fn query_Moment_pattern(it: &heft_profile::query::Moment) { match it { heft_profile::query::Moment::End => { } heft_profile::query::Moment::Peak => { } heft_profile::query::Moment::Time(_0) => { let _: Exactly<std::time::Duration> = type_of(_0); } } }
fn query_Moment_traits_0(it: heft_profile::query::Moment) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::default::Default + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_profile::query::Selection as _;
fn query_Selection_literal() -> heft_profile::query::Selection { let at: heft_profile::query::Moment = any(); let from: std::option::Option<std::time::Duration> = any(); let to: std::option::Option<std::time::Duration> = any(); let base: std::option::Option<std::time::Duration> = any(); let pids: std::vec::Vec<u32> = any(); let tids: std::vec::Vec<u32> = any(); let kinds: std::vec::Vec<heft_profile::FaultKind> = any(); heft_profile::query::Selection { at, from, to, base, pids, tids, kinds } }
fn query_Selection_pattern(it: &heft_profile::query::Selection) { match it { heft_profile::query::Selection { at, from, to, base, pids, tids, kinds } => { let _: Exactly<heft_profile::query::Moment> = type_of(at); let _: Exactly<std::option::Option<std::time::Duration>> = type_of(from); let _: Exactly<std::option::Option<std::time::Duration>> = type_of(to); let _: Exactly<std::option::Option<std::time::Duration>> = type_of(base); let _: Exactly<std::vec::Vec<u32>> = type_of(pids); let _: Exactly<std::vec::Vec<u32>> = type_of(tids); let _: Exactly<std::vec::Vec<heft_profile::FaultKind>> = type_of(kinds); } } }
fn query_Selection_traits_0(it: heft_profile::query::Selection) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::fmt::Debug + std::default::Default { it }

use heft_profile::query::Filters as _;
fn query_Filters_literal() -> heft_profile::query::Filters { let focus: std::vec::Vec<regex::Regex> = any(); let ignore: std::vec::Vec<regex::Regex> = any(); let prune: std::vec::Vec<regex::Regex> = any(); let prune_library: std::vec::Vec<regex::Regex> = any(); let hide_system: bool = any(); heft_profile::query::Filters { focus, ignore, prune, prune_library, hide_system } }
fn query_Filters_pattern(it: &heft_profile::query::Filters) { match it { heft_profile::query::Filters { focus, ignore, prune, prune_library, hide_system } => { let _: Exactly<std::vec::Vec<regex::Regex>> = type_of(focus); let _: Exactly<std::vec::Vec<regex::Regex>> = type_of(ignore); let _: Exactly<std::vec::Vec<regex::Regex>> = type_of(prune); let _: Exactly<std::vec::Vec<regex::Regex>> = type_of(prune_library); let _: Exactly<bool> = type_of(hide_system); } } }
fn query_Filters_traits_0(it: heft_profile::query::Filters) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::fmt::Debug + std::default::Default { it }

use heft_profile::query::Grouping as _;
fn query_Grouping_Function_literal() -> heft_profile::query::Grouping { heft_profile::query::Grouping::Function }
fn query_Grouping_Line_literal() -> heft_profile::query::Grouping { heft_profile::query::Grouping::Line }
fn query_Grouping_Library_literal() -> heft_profile::query::Grouping { heft_profile::query::Grouping::Library }
fn query_Grouping_Stack_literal() -> heft_profile::query::Grouping { heft_profile::query::Grouping::Stack }
fn query_Grouping_Process_literal() -> heft_profile::query::Grouping { heft_profile::query::Grouping::Process }
fn query_Grouping_Thread_literal() -> heft_profile::query::Grouping { heft_profile::query::Grouping::Thread }
fn query_Grouping_Kind_literal() -> heft_profile::query::Grouping { heft_profile::query::Grouping::Kind }
fn query_Grouping_File_literal() -> heft_profile::query::Grouping { heft_profile::query::Grouping::File }
fn query_Grouping_Owner_literal() -> heft_profile::query::Grouping { heft_profile::query::Grouping::Owner }
const _: () = assert!(heft_profile::query::Grouping::Function as i128 == 0);
const _: () = assert!(heft_profile::query::Grouping::Line as i128 == 1);
const _: () = assert!(heft_profile::query::Grouping::Library as i128 == 2);
const _: () = assert!(heft_profile::query::Grouping::Stack as i128 == 3);
const _: () = assert!(heft_profile::query::Grouping::Process as i128 == 4);
const _: () = assert!(heft_profile::query::Grouping::Thread as i128 == 5);
const _: () = assert!(heft_profile::query::Grouping::Kind as i128 == 6);
const _: () = assert!(heft_profile::query::Grouping::File as i128 == 7);
const _: () = assert!(heft_profile::query::Grouping::Owner as i128 == 8);
fn query_Grouping_pattern(it: &heft_profile::query::Grouping) { match it { heft_profile::query::Grouping::Function => { } heft_profile::query::Grouping::Line => { } heft_profile::query::Grouping::Library => { } heft_profile::query::Grouping::Stack => { } heft_profile::query::Grouping::Process => { } heft_profile::query::Grouping::Thread => { } heft_profile::query::Grouping::Kind => { } heft_profile::query::Grouping::File => { } heft_profile::query::Grouping::Owner => { } } }
const fn query_Grouping_ALL() -> [heft_profile::query::Grouping; 9] { <heft_profile::query::Grouping>::ALL }
fn query_Grouping_needs_faults(_0: heft_profile::query::Grouping) -> bool { <heft_profile::query::Grouping>::needs_faults(_0) }
fn query_Grouping_name(_0: heft_profile::query::Grouping) -> &'static str { <heft_profile::query::Grouping>::name(_0) }
fn query_Grouping_traits_0(it: heft_profile::query::Grouping) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::default::Default + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_profile::query::QueryError as _;
fn query_QueryError_NoSuchId_literal() -> heft_profile::query::QueryError { let what: &'static str = any(); let id: u32 = any(); let known: std::vec::Vec<u32> = any(); heft_profile::query::QueryError::NoSuchId { what, id, known } }
fn query_QueryError_PastTheEnd_literal() -> heft_profile::query::QueryError { let time: std::time::Duration = any(); let duration: std::time::Duration = any(); heft_profile::query::QueryError::PastTheEnd { time, duration } }
fn query_QueryError_BackwardRange_literal() -> heft_profile::query::QueryError { heft_profile::query::QueryError::BackwardRange }
fn query_QueryError_Lacks_literal() -> heft_profile::query::QueryError { let metric: heft_profile::query::Metric = any(); let reason: &'static str = any(); heft_profile::query::QueryError::Lacks { metric, reason } }
fn query_QueryError_NoHeap_literal() -> heft_profile::query::QueryError { let _0: std::string::String = any(); heft_profile::query::QueryError::NoHeap(_0) }
fn query_QueryError_NoFaults_literal() -> heft_profile::query::QueryError { let _0: std::string::String = any(); heft_profile::query::QueryError::NoFaults(_0) }
fn query_QueryError_NoSnapshots_literal() -> heft_profile::query::QueryError { heft_profile::query::QueryError::NoSnapshots }
fn query_QueryError_Dropped_literal() -> heft_profile::query::QueryError { let _0: std::time::Duration = any(); heft_profile::query::QueryError::Dropped(_0) }
fn query_QueryError_History_literal() -> heft_profile::query::QueryError { let _0: heft_profile::HistoryError = any(); heft_profile::query::QueryError::History(_0) }
fn query_QueryError_pattern(it: &heft_profile::query::QueryError) { match it { heft_profile::query::QueryError::NoSuchId { what, id, known } => { let _: Exactly<&'static str> = type_of(what); let _: Exactly<u32> = type_of(id); let _: Exactly<std::vec::Vec<u32>> = type_of(known); } heft_profile::query::QueryError::PastTheEnd { time, duration } => { let _: Exactly<std::time::Duration> = type_of(time); let _: Exactly<std::time::Duration> = type_of(duration); } heft_profile::query::QueryError::BackwardRange => { } heft_profile::query::QueryError::Lacks { metric, reason } => { let _: Exactly<heft_profile::query::Metric> = type_of(metric); let _: Exactly<&'static str> = type_of(reason); } heft_profile::query::QueryError::NoHeap(_0) => { let _: Exactly<std::string::String> = type_of(_0); } heft_profile::query::QueryError::NoFaults(_0) => { let _: Exactly<std::string::String> = type_of(_0); } heft_profile::query::QueryError::NoSnapshots => { } heft_profile::query::QueryError::Dropped(_0) => { let _: Exactly<std::time::Duration> = type_of(_0); } heft_profile::query::QueryError::History(_0) => { let _: Exactly<heft_profile::HistoryError> = type_of(_0); } } }
fn query_QueryError_traits_0(it: heft_profile::query::QueryError) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::fmt::Debug + std::error::Error + std::fmt::Display + std::convert::From<heft_profile::HistoryError> { it }

use heft_profile::query::browse::Area as _;
fn query_browse_Area_pattern(it: &heft_profile::query::browse::Area) { match it { heft_profile::query::browse::Area { mapping, count, nanoseconds, .. } => { let _: Exactly<heft_profile::MappingId> = type_of(mapping); let _: Exactly<u64> = type_of(count); let _: Exactly<u64> = type_of(nanoseconds); } } }
fn query_browse_Area_pages<'this>(_0: &'this heft_profile::query::browse::Area) -> std::ops::RangeInclusive<u64> { <heft_profile::query::browse::Area>::pages(_0) }
fn query_browse_Area_bytes<'this>(_0: &'this heft_profile::query::browse::Area) -> u64 { <heft_profile::query::browse::Area>::bytes(_0) }
fn query_browse_Area_traits_0(it: heft_profile::query::browse::Area) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_profile::query::browse::PlotCell as _;
fn query_browse_PlotCell_literal() -> heft_profile::query::browse::PlotCell { let column: usize = any(); let row: usize = any(); let count: u64 = any(); let kind: heft_profile::FaultKind = any(); heft_profile::query::browse::PlotCell { column, row, count, kind } }
fn query_browse_PlotCell_pattern(it: &heft_profile::query::browse::PlotCell) { match it { heft_profile::query::browse::PlotCell { column, row, count, kind } => { let _: Exactly<usize> = type_of(column); let _: Exactly<usize> = type_of(row); let _: Exactly<u64> = type_of(count); let _: Exactly<heft_profile::FaultKind> = type_of(kind); } } }
fn query_browse_PlotCell_traits_0(it: heft_profile::query::browse::PlotCell) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_profile::query::browse::EventId as _;
fn query_browse_EventId_literal() -> heft_profile::query::browse::EventId { let _0: u64 = any(); heft_profile::query::browse::EventId(_0) }
fn query_browse_EventId_pattern(it: &heft_profile::query::browse::EventId) { match it { heft_profile::query::browse::EventId(_0) => { let _: Exactly<u64> = type_of(_0); } } }
fn query_browse_EventId_traits_0(it: heft_profile::query::browse::EventId) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + std::cmp::PartialOrd + std::cmp::Ord { it }

use heft_profile::query::browse::EventKey as _;
fn query_browse_EventKey_Start_literal() -> heft_profile::query::browse::EventKey { heft_profile::query::browse::EventKey::Start }
fn query_browse_EventKey_Duration_literal() -> heft_profile::query::browse::EventKey { heft_profile::query::browse::EventKey::Duration }
fn query_browse_EventKey_Thread_literal() -> heft_profile::query::browse::EventKey { heft_profile::query::browse::EventKey::Thread }
fn query_browse_EventKey_Kind_literal() -> heft_profile::query::browse::EventKey { heft_profile::query::browse::EventKey::Kind }
fn query_browse_EventKey_Address_literal() -> heft_profile::query::browse::EventKey { heft_profile::query::browse::EventKey::Address }
fn query_browse_EventKey_Size_literal() -> heft_profile::query::browse::EventKey { heft_profile::query::browse::EventKey::Size }
const _: () = assert!(heft_profile::query::browse::EventKey::Start as i128 == 0);
const _: () = assert!(heft_profile::query::browse::EventKey::Duration as i128 == 1);
const _: () = assert!(heft_profile::query::browse::EventKey::Thread as i128 == 2);
const _: () = assert!(heft_profile::query::browse::EventKey::Kind as i128 == 3);
const _: () = assert!(heft_profile::query::browse::EventKey::Address as i128 == 4);
const _: () = assert!(heft_profile::query::browse::EventKey::Size as i128 == 5);
fn query_browse_EventKey_pattern(it: &heft_profile::query::browse::EventKey) { match it { heft_profile::query::browse::EventKey::Start => { } heft_profile::query::browse::EventKey::Duration => { } heft_profile::query::browse::EventKey::Thread => { } heft_profile::query::browse::EventKey::Kind => { } heft_profile::query::browse::EventKey::Address => { } heft_profile::query::browse::EventKey::Size => { } } }
fn query_browse_EventKey_traits_0(it: heft_profile::query::browse::EventKey) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::default::Default + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_profile::query::browse::EventOrder as _;
fn query_browse_EventOrder_literal() -> heft_profile::query::browse::EventOrder { let key: heft_profile::query::browse::EventKey = any(); let is_descending: bool = any(); heft_profile::query::browse::EventOrder { key, is_descending } }
fn query_browse_EventOrder_pattern(it: &heft_profile::query::browse::EventOrder) { match it { heft_profile::query::browse::EventOrder { key, is_descending } => { let _: Exactly<heft_profile::query::browse::EventKey> = type_of(key); let _: Exactly<bool> = type_of(is_descending); } } }
fn query_browse_EventOrder_traits_0(it: heft_profile::query::browse::EventOrder) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::default::Default + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_profile::query::browse::EventPage as _;
fn query_browse_EventPage_literal() -> heft_profile::query::browse::EventPage { let count: usize = any(); let faults: std::vec::Vec<(heft_profile::query::browse::EventId, heft_profile::Fault)> = any(); heft_profile::query::browse::EventPage { count, faults } }
fn query_browse_EventPage_pattern(it: &heft_profile::query::browse::EventPage) { match it { heft_profile::query::browse::EventPage { count, faults } => { let _: Exactly<usize> = type_of(count); let _: Exactly<std::vec::Vec<(heft_profile::query::browse::EventId, heft_profile::Fault)>> = type_of(faults); } } }
fn query_browse_EventPage_traits_0(it: heft_profile::query::browse::EventPage) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe { it }

use heft_profile::query::browse::SourceFrame as _;
fn query_browse_SourceFrame_literal<'a>() -> heft_profile::query::browse::SourceFrame<'a> { let function: &'a str = any(); let library: std::option::Option<&'a str> = any(); let source: std::option::Option<(&'a str, u32)> = any(); let is_system: bool = any(); heft_profile::query::browse::SourceFrame { function, library, source, is_system } }
fn query_browse_SourceFrame_pattern<'a>(it: &heft_profile::query::browse::SourceFrame<'a>) { match it { heft_profile::query::browse::SourceFrame { function, library, source, is_system } => { let _: Exactly<&'a str> = type_of(function); let _: Exactly<std::option::Option<&'a str>> = type_of(library); let _: Exactly<std::option::Option<(&'a str, u32)>> = type_of(source); let _: Exactly<bool> = type_of(is_system); } } }
fn query_browse_SourceFrame_traits_0<'a>(it: heft_profile::query::browse::SourceFrame<'a>) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::default::Default + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_profile::query::browse::Family as _;
fn query_browse_Family_Faults_literal() -> heft_profile::query::browse::Family { heft_profile::query::browse::Family::Faults }
fn query_browse_Family_Heap_literal() -> heft_profile::query::browse::Family { heft_profile::query::browse::Family::Heap }
fn query_browse_Family_Rss_literal() -> heft_profile::query::browse::Family { heft_profile::query::browse::Family::Rss }
fn query_browse_Family_AllocationRate_literal() -> heft_profile::query::browse::Family { heft_profile::query::browse::Family::AllocationRate }
const _: () = assert!(heft_profile::query::browse::Family::Faults as i128 == 0);
const _: () = assert!(heft_profile::query::browse::Family::Heap as i128 == 1);
const _: () = assert!(heft_profile::query::browse::Family::Rss as i128 == 2);
const _: () = assert!(heft_profile::query::browse::Family::AllocationRate as i128 == 3);
fn query_browse_Family_pattern(it: &heft_profile::query::browse::Family) { match it { heft_profile::query::browse::Family::Faults => { } heft_profile::query::browse::Family::Heap => { } heft_profile::query::browse::Family::Rss => { } heft_profile::query::browse::Family::AllocationRate => { } } }
fn query_browse_Family_traits_0(it: heft_profile::query::browse::Family) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_profile::query::browse::FaultCounts as _;
fn query_browse_FaultCounts(it: heft_profile::query::browse::FaultCounts) -> std::vec::Vec<(heft_profile::FaultKind, std::vec::Vec<u32>)> { it }

use heft_profile::query::browse::Grid as _;
fn query_browse_Grid_literal() -> heft_profile::query::browse::Grid { let start: u64 = any(); let step: u64 = any(); let count: usize = any(); heft_profile::query::browse::Grid { start, step, count } }
fn query_browse_Grid_pattern(it: &heft_profile::query::browse::Grid) { match it { heft_profile::query::browse::Grid { start, step, count } => { let _: Exactly<u64> = type_of(start); let _: Exactly<u64> = type_of(step); let _: Exactly<usize> = type_of(count); } } }
fn query_browse_Grid_covering(_0: &std::ops::Range<u64>, _1: usize) -> heft_profile::query::browse::Grid { <heft_profile::query::browse::Grid>::covering(_0, _1) }
fn query_browse_Grid_around(_0: u64, _1: u64) -> heft_profile::query::browse::Grid { <heft_profile::query::browse::Grid>::around(_0, _1) }
fn query_browse_Grid_times(_0: heft_profile::query::browse::Grid) -> std::ops::Range<u64> { <heft_profile::query::browse::Grid>::times(_0) }
fn query_browse_Grid_traits_0(it: heft_profile::query::browse::Grid) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_profile::query::browse::HeapTrack as _;
fn query_browse_HeapTrack_literal() -> heft_profile::query::browse::HeapTrack { let highest: std::vec::Vec<i64> = any(); let bytes_per_second: std::vec::Vec<i64> = any(); let allocations: std::vec::Vec<i64> = any(); heft_profile::query::browse::HeapTrack { highest, bytes_per_second, allocations } }
fn query_browse_HeapTrack_pattern(it: &heft_profile::query::browse::HeapTrack) { match it { heft_profile::query::browse::HeapTrack { highest, bytes_per_second, allocations } => { let _: Exactly<std::vec::Vec<i64>> = type_of(highest); let _: Exactly<std::vec::Vec<i64>> = type_of(bytes_per_second); let _: Exactly<std::vec::Vec<i64>> = type_of(allocations); } } }
fn query_browse_HeapTrack_traits_0(it: heft_profile::query::browse::HeapTrack) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::fmt::Debug + std::default::Default + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_profile::query::browse::Lane as _;
fn query_browse_Lane_All_literal() -> heft_profile::query::browse::Lane { heft_profile::query::browse::Lane::All }
fn query_browse_Lane_Process_literal() -> heft_profile::query::browse::Lane { let pid: u32 = any(); heft_profile::query::browse::Lane::Process { pid } }
fn query_browse_Lane_Thread_literal() -> heft_profile::query::browse::Lane { let pid: u32 = any(); let tid: u32 = any(); heft_profile::query::browse::Lane::Thread { pid, tid } }
fn query_browse_Lane_pattern(it: &heft_profile::query::browse::Lane) { match it { heft_profile::query::browse::Lane::All => { } heft_profile::query::browse::Lane::Process { pid } => { let _: Exactly<u32> = type_of(pid); } heft_profile::query::browse::Lane::Thread { pid, tid } => { let _: Exactly<u32> = type_of(pid); let _: Exactly<u32> = type_of(tid); } } }
fn query_browse_Lane_traits_0(it: heft_profile::query::browse::Lane) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + std::hash::Hash + std::cmp::PartialOrd + std::cmp::Ord { it }

use heft_profile::query::browse::LaneHeading as _;
fn query_browse_LaneHeading_literal() -> heft_profile::query::browse::LaneHeading { let lane: heft_profile::query::browse::Lane = any(); let name: std::string::String = any(); let figure: i64 = any(); let peak_time: std::option::Option<u64> = any(); let children: std::vec::Vec<heft_profile::query::browse::LaneHeading> = any(); heft_profile::query::browse::LaneHeading { lane, name, figure, peak_time, children } }
fn query_browse_LaneHeading_pattern(it: &heft_profile::query::browse::LaneHeading) { match it { heft_profile::query::browse::LaneHeading { lane, name, figure, peak_time, children } => { let _: Exactly<heft_profile::query::browse::Lane> = type_of(lane); let _: Exactly<std::string::String> = type_of(name); let _: Exactly<i64> = type_of(figure); let _: Exactly<std::option::Option<u64>> = type_of(peak_time); let _: Exactly<std::vec::Vec<heft_profile::query::browse::LaneHeading>> = type_of(children); } } }
fn query_browse_LaneHeading_traits_0(it: heft_profile::query::browse::LaneHeading) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_profile::query::browse::Span as _;
fn query_browse_Span_literal() -> heft_profile::query::browse::Span { let id: heft_profile::query::browse::EventId = any(); let fault: heft_profile::Fault = any(); heft_profile::query::browse::Span { id, fault } }
fn query_browse_Span_pattern(it: &heft_profile::query::browse::Span) { match it { heft_profile::query::browse::Span { id, fault } => { let _: Exactly<heft_profile::query::browse::EventId> = type_of(id); let _: Exactly<heft_profile::Fault> = type_of(fault); } } }
fn query_browse_Span_traits_0(it: heft_profile::query::browse::Span) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_profile::query::browse::BranchId as _;
fn query_browse_BranchId_literal() -> heft_profile::query::browse::BranchId { let _0: u64 = any(); heft_profile::query::browse::BranchId(_0) }
fn query_browse_BranchId_pattern(it: &heft_profile::query::browse::BranchId) { match it { heft_profile::query::browse::BranchId(_0) => { let _: Exactly<u64> = type_of(_0); } } }
const fn query_browse_BranchId_ROOT() -> heft_profile::query::browse::BranchId { <heft_profile::query::browse::BranchId>::ROOT }
fn query_browse_BranchId_traits_0(it: heft_profile::query::browse::BranchId) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::default::Default + std::cmp::PartialEq + std::cmp::Eq + std::hash::Hash { it }

use heft_profile::query::browse::Figures as _;
fn query_browse_Figures_literal() -> heft_profile::query::browse::Figures { let value: i64 = any(); let before: i64 = any(); let after: i64 = any(); let count: i64 = any(); let percent: std::option::Option<f64> = any(); heft_profile::query::browse::Figures { value, before, after, count, percent } }
fn query_browse_Figures_pattern(it: &heft_profile::query::browse::Figures) { match it { heft_profile::query::browse::Figures { value, before, after, count, percent } => { let _: Exactly<i64> = type_of(value); let _: Exactly<i64> = type_of(before); let _: Exactly<i64> = type_of(after); let _: Exactly<i64> = type_of(count); let _: Exactly<std::option::Option<f64>> = type_of(percent); } } }
fn query_browse_Figures_traits_0(it: heft_profile::query::browse::Figures) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::default::Default + std::cmp::PartialEq { it }

use heft_profile::query::browse::Flame as _;
fn query_browse_Flame_literal() -> heft_profile::query::browse::Flame { let path_length: usize = any(); let frames: std::vec::Vec<heft_profile::query::browse::FlameFrame> = any(); heft_profile::query::browse::Flame { path_length, frames } }
fn query_browse_Flame_pattern(it: &heft_profile::query::browse::Flame) { match it { heft_profile::query::browse::Flame { path_length, frames } => { let _: Exactly<usize> = type_of(path_length); let _: Exactly<std::vec::Vec<heft_profile::query::browse::FlameFrame>> = type_of(frames); } } }
fn query_browse_Flame_traits_0(it: heft_profile::query::browse::Flame) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe { it }

use heft_profile::query::browse::FlameFrame as _;
fn query_browse_FlameFrame_literal() -> heft_profile::query::browse::FlameFrame { let id: heft_profile::query::browse::BranchId = any(); let depth: usize = any(); let left: f64 = any(); let width: f64 = any(); let growth: f64 = any(); let line: heft_profile::query::browse::Line = any(); heft_profile::query::browse::FlameFrame { id, depth, left, width, growth, line } }
fn query_browse_FlameFrame_pattern(it: &heft_profile::query::browse::FlameFrame) { match it { heft_profile::query::browse::FlameFrame { id, depth, left, width, growth, line } => { let _: Exactly<heft_profile::query::browse::BranchId> = type_of(id); let _: Exactly<usize> = type_of(depth); let _: Exactly<f64> = type_of(left); let _: Exactly<f64> = type_of(width); let _: Exactly<f64> = type_of(growth); let _: Exactly<heft_profile::query::browse::Line> = type_of(line); } } }
fn query_browse_FlameFrame_traits_0(it: heft_profile::query::browse::FlameFrame) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq { it }

use heft_profile::query::browse::FunctionKey as _;
fn query_browse_FunctionKey_Name_literal() -> heft_profile::query::browse::FunctionKey { heft_profile::query::browse::FunctionKey::Name }
fn query_browse_FunctionKey_Library_literal() -> heft_profile::query::browse::FunctionKey { heft_profile::query::browse::FunctionKey::Library }
fn query_browse_FunctionKey_Own_literal() -> heft_profile::query::browse::FunctionKey { heft_profile::query::browse::FunctionKey::Own }
fn query_browse_FunctionKey_Total_literal() -> heft_profile::query::browse::FunctionKey { heft_profile::query::browse::FunctionKey::Total }
fn query_browse_FunctionKey_Count_literal() -> heft_profile::query::browse::FunctionKey { heft_profile::query::browse::FunctionKey::Count }
const _: () = assert!(heft_profile::query::browse::FunctionKey::Name as i128 == 0);
const _: () = assert!(heft_profile::query::browse::FunctionKey::Library as i128 == 1);
const _: () = assert!(heft_profile::query::browse::FunctionKey::Own as i128 == 2);
const _: () = assert!(heft_profile::query::browse::FunctionKey::Total as i128 == 3);
const _: () = assert!(heft_profile::query::browse::FunctionKey::Count as i128 == 4);
fn query_browse_FunctionKey_pattern(it: &heft_profile::query::browse::FunctionKey) { match it { heft_profile::query::browse::FunctionKey::Name => { } heft_profile::query::browse::FunctionKey::Library => { } heft_profile::query::browse::FunctionKey::Own => { } heft_profile::query::browse::FunctionKey::Total => { } heft_profile::query::browse::FunctionKey::Count => { } } }
fn query_browse_FunctionKey_traits_0(it: heft_profile::query::browse::FunctionKey) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::default::Default + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_profile::query::browse::Level as _;
fn query_browse_Level_Process_literal() -> heft_profile::query::browse::Level { heft_profile::query::browse::Level::Process }
fn query_browse_Level_Kind_literal() -> heft_profile::query::browse::Level { heft_profile::query::browse::Level::Kind }
fn query_browse_Level_Thread_literal() -> heft_profile::query::browse::Level { heft_profile::query::browse::Level::Thread }
const _: () = assert!(heft_profile::query::browse::Level::Process as i128 == 0);
const _: () = assert!(heft_profile::query::browse::Level::Kind as i128 == 1);
const _: () = assert!(heft_profile::query::browse::Level::Thread as i128 == 2);
fn query_browse_Level_pattern(it: &heft_profile::query::browse::Level) { match it { heft_profile::query::browse::Level::Process => { } heft_profile::query::browse::Level::Kind => { } heft_profile::query::browse::Level::Thread => { } } }
fn query_browse_Level_traits_0(it: heft_profile::query::browse::Level) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + std::cmp::PartialOrd + std::cmp::Ord { it }

use heft_profile::query::browse::Line as _;
fn query_browse_Line_literal() -> heft_profile::query::browse::Line { let name: std::sync::Arc<str> = any(); let library: std::option::Option<std::sync::Arc<str>> = any(); let level: std::option::Option<heft_profile::query::browse::Level> = any(); let is_system: bool = any(); let is_match: bool = any(); let own: heft_profile::query::browse::Figures = any(); let total: heft_profile::query::browse::Figures = any(); heft_profile::query::browse::Line { name, library, level, is_system, is_match, own, total } }
fn query_browse_Line_pattern(it: &heft_profile::query::browse::Line) { match it { heft_profile::query::browse::Line { name, library, level, is_system, is_match, own, total } => { let _: Exactly<std::sync::Arc<str>> = type_of(name); let _: Exactly<std::option::Option<std::sync::Arc<str>>> = type_of(library); let _: Exactly<std::option::Option<heft_profile::query::browse::Level>> = type_of(level); let _: Exactly<bool> = type_of(is_system); let _: Exactly<bool> = type_of(is_match); let _: Exactly<heft_profile::query::browse::Figures> = type_of(own); let _: Exactly<heft_profile::query::browse::Figures> = type_of(total); } } }
fn query_browse_Line_traits_0(it: heft_profile::query::browse::Line) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq { it }

use heft_profile::query::browse::Opening as _;
fn query_browse_Opening_literal() -> heft_profile::query::browse::Opening { let selected: heft_profile::query::browse::BranchId = any(); let choices: rustc_hash::FxHashMap<heft_profile::query::browse::BranchId, bool> = any(); heft_profile::query::browse::Opening { selected, choices } }
fn query_browse_Opening_pattern(it: &heft_profile::query::browse::Opening) { match it { heft_profile::query::browse::Opening { selected, choices } => { let _: Exactly<heft_profile::query::browse::BranchId> = type_of(selected); let _: Exactly<rustc_hash::FxHashMap<heft_profile::query::browse::BranchId, bool>> = type_of(choices); } } }
fn query_browse_Opening_traits_0(it: heft_profile::query::browse::Opening) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::fmt::Debug + std::default::Default { it }

use heft_profile::query::browse::Side as _;
fn query_browse_Side_literal() -> heft_profile::query::browse::Side { let indexed: std::sync::Arc<heft_profile::query::browse::IndexedProfile> = any(); let selection: heft_profile::query::Selection = any(); heft_profile::query::browse::Side { indexed, selection } }
fn query_browse_Side_pattern(it: &heft_profile::query::browse::Side) { match it { heft_profile::query::browse::Side { indexed, selection } => { let _: Exactly<std::sync::Arc<heft_profile::query::browse::IndexedProfile>> = type_of(indexed); let _: Exactly<heft_profile::query::Selection> = type_of(selection); } } }
fn query_browse_Side_traits_0(it: heft_profile::query::browse::Side) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin { it }

use heft_profile::query::browse::StackLine as _;
fn query_browse_StackLine_literal() -> heft_profile::query::browse::StackLine { let id: heft_profile::query::browse::BranchId = any(); let line: heft_profile::query::browse::Line = any(); let source: std::option::Option<(std::string::String, u32)> = any(); heft_profile::query::browse::StackLine { id, line, source } }
fn query_browse_StackLine_pattern(it: &heft_profile::query::browse::StackLine) { match it { heft_profile::query::browse::StackLine { id, line, source } => { let _: Exactly<heft_profile::query::browse::BranchId> = type_of(id); let _: Exactly<heft_profile::query::browse::Line> = type_of(line); let _: Exactly<std::option::Option<(std::string::String, u32)>> = type_of(source); } } }
fn query_browse_StackLine_traits_0(it: heft_profile::query::browse::StackLine) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq { it }

use heft_profile::query::browse::Tree as _;
fn query_browse_Tree_flame<'this>(_0: &'this mut heft_profile::query::browse::Tree, _1: heft_profile::query::browse::BranchId, _2: f64) -> heft_profile::query::browse::Flame { <heft_profile::query::browse::Tree>::flame(_0, _1, _2) }
fn query_browse_Tree_functions<'this>(_0: &'this heft_profile::query::browse::Tree, _1: heft_profile::query::browse::FunctionKey, _2: bool) -> std::vec::Vec<heft_profile::query::browse::Line> { <heft_profile::query::browse::Tree>::functions(_0, _1, _2) }
fn query_browse_Tree_page<'this>(_0: &'this mut heft_profile::query::browse::Tree, _1: &heft_profile::query::browse::Opening, _2: std::ops::Range<usize>) -> heft_profile::query::browse::TreePage { <heft_profile::query::browse::Tree>::page(_0, _1, _2) }
fn query_browse_Tree_each_row<'this, E>(_0: &'this mut heft_profile::query::browse::Tree, _1: impl std::ops::FnMut(heft_profile::query::browse::TreeRow) -> std::result::Result<(), E>) -> std::result::Result<(), E> { <heft_profile::query::browse::Tree>::each_row::<E>(_0, _1) }
fn query_browse_Tree_heaviest_stack<'this>(_0: &'this mut heft_profile::query::browse::Tree, _1: heft_profile::query::browse::BranchId) -> std::vec::Vec<heft_profile::query::browse::StackLine> { <heft_profile::query::browse::Tree>::heaviest_stack(_0, _1) }
fn query_browse_Tree_profile<'this>(_0: &'this heft_profile::query::browse::Tree) -> &'this heft_profile::Profile { <heft_profile::query::browse::Tree>::profile(_0) }
fn query_browse_Tree_has_foreign_base<'this>(_0: &'this heft_profile::query::browse::Tree) -> bool { <heft_profile::query::browse::Tree>::has_foreign_base(_0) }
fn query_browse_Tree_listings<'this>(_0: &'this heft_profile::query::browse::Tree, _1: &str) -> std::vec::Vec<heft_profile::query::Listing> { <heft_profile::query::browse::Tree>::listings(_0, _1) }
fn query_browse_Tree_new(_0: heft_profile::query::browse::TreeQuery, _1: heft_profile::query::browse::Side, _2: std::option::Option<heft_profile::query::browse::Side>) -> std::result::Result<heft_profile::query::browse::Tree, heft_profile::query::QueryError> { <heft_profile::query::browse::Tree>::new(_0, _1, _2) }
fn query_browse_Tree_unit<'this>(_0: &'this heft_profile::query::browse::Tree) -> heft_profile::query::Unit { <heft_profile::query::browse::Tree>::unit(_0) }
fn query_browse_Tree_is_comparison<'this>(_0: &'this heft_profile::query::browse::Tree) -> bool { <heft_profile::query::browse::Tree>::is_comparison(_0) }
fn query_browse_Tree_quality<'this>(_0: &'this heft_profile::query::browse::Tree) -> &'this heft_profile::query::Quality { <heft_profile::query::browse::Tree>::quality(_0) }
fn query_browse_Tree_time<'this>(_0: &'this heft_profile::query::browse::Tree) -> std::option::Option<std::time::Duration> { <heft_profile::query::browse::Tree>::time(_0) }
fn query_browse_Tree_total<'this>(_0: &'this heft_profile::query::browse::Tree) -> heft_profile::query::browse::Figures { <heft_profile::query::browse::Tree>::total(_0) }
fn query_browse_Tree_traits_0(it: heft_profile::query::browse::Tree) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin { it }

use heft_profile::query::browse::TreePage as _;
fn query_browse_TreePage_literal() -> heft_profile::query::browse::TreePage { let count: usize = any(); let rows: std::vec::Vec<heft_profile::query::browse::TreeRow> = any(); let selected: std::option::Option<(heft_profile::query::browse::Line, std::option::Option<usize>)> = any(); heft_profile::query::browse::TreePage { count, rows, selected } }
fn query_browse_TreePage_pattern(it: &heft_profile::query::browse::TreePage) { match it { heft_profile::query::browse::TreePage { count, rows, selected } => { let _: Exactly<usize> = type_of(count); let _: Exactly<std::vec::Vec<heft_profile::query::browse::TreeRow>> = type_of(rows); let _: Exactly<std::option::Option<(heft_profile::query::browse::Line, std::option::Option<usize>)>> = type_of(selected); } } }
fn query_browse_TreePage_traits_0(it: heft_profile::query::browse::TreePage) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe { it }

use heft_profile::query::browse::TreeQuery as _;
fn query_browse_TreeQuery_literal() -> heft_profile::query::browse::TreeQuery { let metric: heft_profile::query::Metric = any(); let unit: heft_profile::query::Unit = any(); let filters: heft_profile::query::Filters = any(); let levels: std::vec::Vec<heft_profile::query::browse::Level> = any(); let invert: bool = any(); let keyword: std::string::String = any(); let counts: std::ops::RangeInclusive<i64> = any(); heft_profile::query::browse::TreeQuery { metric, unit, filters, levels, invert, keyword, counts } }
fn query_browse_TreeQuery_pattern(it: &heft_profile::query::browse::TreeQuery) { match it { heft_profile::query::browse::TreeQuery { metric, unit, filters, levels, invert, keyword, counts } => { let _: Exactly<heft_profile::query::Metric> = type_of(metric); let _: Exactly<heft_profile::query::Unit> = type_of(unit); let _: Exactly<heft_profile::query::Filters> = type_of(filters); let _: Exactly<std::vec::Vec<heft_profile::query::browse::Level>> = type_of(levels); let _: Exactly<bool> = type_of(invert); let _: Exactly<std::string::String> = type_of(keyword); let _: Exactly<std::ops::RangeInclusive<i64>> = type_of(counts); } } }
fn query_browse_TreeQuery_traits_0(it: heft_profile::query::browse::TreeQuery) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::fmt::Debug { it }

use heft_profile::query::browse::TreeRow as _;
fn query_browse_TreeRow_literal() -> heft_profile::query::browse::TreeRow { let id: heft_profile::query::browse::BranchId = any(); let parent: heft_profile::query::browse::BranchId = any(); let depth: usize = any(); let is_open: std::option::Option<bool> = any(); let is_context: bool = any(); let line: heft_profile::query::browse::Line = any(); heft_profile::query::browse::TreeRow { id, parent, depth, is_open, is_context, line } }
fn query_browse_TreeRow_pattern(it: &heft_profile::query::browse::TreeRow) { match it { heft_profile::query::browse::TreeRow { id, parent, depth, is_open, is_context, line } => { let _: Exactly<heft_profile::query::browse::BranchId> = type_of(id); let _: Exactly<heft_profile::query::browse::BranchId> = type_of(parent); let _: Exactly<usize> = type_of(depth); let _: Exactly<std::option::Option<bool>> = type_of(is_open); let _: Exactly<bool> = type_of(is_context); let _: Exactly<heft_profile::query::browse::Line> = type_of(line); } } }
fn query_browse_TreeRow_traits_0(it: heft_profile::query::browse::TreeRow) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq { it }

use heft_profile::query::browse::IndexedProfile as _;
fn query_browse_IndexedProfile_pattern(it: &heft_profile::query::browse::IndexedProfile) { match it { heft_profile::query::browse::IndexedProfile { profile, .. } => { let _: Exactly<heft_profile::Profile> = type_of(profile); } } }
fn query_browse_IndexedProfile_page_size<'this>(_0: &'this heft_profile::query::browse::IndexedProfile) -> u64 { <heft_profile::query::browse::IndexedProfile>::page_size(_0) }
fn query_browse_IndexedProfile_areas<'this>(_0: &'this heft_profile::query::browse::IndexedProfile, _1: &heft_profile::query::SelectedFaults<'_>) -> std::result::Result<std::vec::Vec<heft_profile::query::browse::Area>, heft_profile::query::QueryError> { <heft_profile::query::browse::IndexedProfile>::areas(_0, _1) }
fn query_browse_IndexedProfile_event<'this>(_0: &'this heft_profile::query::browse::IndexedProfile, _1: heft_profile::query::browse::EventId) -> std::result::Result<std::option::Option<heft_profile::Fault>, heft_profile::query::QueryError> { <heft_profile::query::browse::IndexedProfile>::event(_0, _1) }
fn query_browse_IndexedProfile_events<'this>(_0: &'this heft_profile::query::browse::IndexedProfile, _1: &heft_profile::query::SelectedFaults<'_>, _2: heft_profile::query::browse::EventOrder, _3: std::ops::Range<usize>) -> std::result::Result<heft_profile::query::browse::EventPage, heft_profile::query::QueryError> { <heft_profile::query::browse::IndexedProfile>::events(_0, _1, _2, _3) }
fn query_browse_IndexedProfile_stack_of<'this>(_0: &'this heft_profile::query::browse::IndexedProfile, _1: heft_profile::SiteId) -> std::vec::Vec<heft_profile::query::browse::SourceFrame<'this>> { <heft_profile::query::browse::IndexedProfile>::stack_of(_0, _1) }
fn query_browse_IndexedProfile_fault_counts<'this>(_0: &'this heft_profile::query::browse::IndexedProfile, _1: &[heft_profile::query::browse::Lane], _2: &[heft_profile::FaultKind], _3: heft_profile::query::browse::Grid) -> std::result::Result<std::vec::Vec<heft_profile::query::browse::FaultCounts>, heft_profile::query::QueryError> { <heft_profile::query::browse::IndexedProfile>::fault_counts(_0, _1, _2, _3) }
fn query_browse_IndexedProfile_fault_spans<'this>(_0: &'this heft_profile::query::browse::IndexedProfile, _1: heft_profile::query::browse::Lane, _2: &[heft_profile::FaultKind], _3: std::ops::Range<u64>, _4: usize) -> std::result::Result<std::option::Option<std::vec::Vec<heft_profile::query::browse::Span>>, heft_profile::query::QueryError> { <heft_profile::query::browse::IndexedProfile>::fault_spans(_0, _1, _2, _3, _4) }
fn query_browse_IndexedProfile_heap_tracks<'this>(_0: &'this heft_profile::query::browse::IndexedProfile, _1: &[heft_profile::query::browse::Lane], _2: heft_profile::query::browse::Grid) -> std::result::Result<(heft_profile::query::browse::Grid, std::vec::Vec<heft_profile::query::browse::HeapTrack>), heft_profile::query::QueryError> { <heft_profile::query::browse::IndexedProfile>::heap_tracks(_0, _1, _2) }
fn query_browse_IndexedProfile_rss_track<'this>(_0: &'this heft_profile::query::browse::IndexedProfile, _1: heft_profile::query::browse::Lane, _2: heft_profile::query::browse::Grid) -> std::vec::Vec<heft_profile::Rss> { <heft_profile::query::browse::IndexedProfile>::rss_track(_0, _1, _2) }
fn query_browse_IndexedProfile_lanes<'this>(_0: &'this heft_profile::query::browse::IndexedProfile, _1: heft_profile::query::browse::Family, _2: &[heft_profile::FaultKind]) -> std::result::Result<heft_profile::query::browse::LaneHeading, heft_profile::query::QueryError> { <heft_profile::query::browse::IndexedProfile>::lanes(_0, _1, _2) }
fn query_browse_IndexedProfile_new(_0: heft_profile::Profile) -> heft_profile::query::browse::IndexedProfile { <heft_profile::query::browse::IndexedProfile>::new(_0) }
fn query_browse_IndexedProfile_quality<'this>(_0: &'this heft_profile::query::browse::IndexedProfile) -> heft_profile::query::Quality { <heft_profile::query::browse::IndexedProfile>::quality(_0) }
fn query_browse_IndexedProfile_traits_0(it: heft_profile::query::browse::IndexedProfile) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin { it }

use heft_profile::query::checkpoints::Checkpoint as _;
fn query_checkpoints_Checkpoint(it: heft_profile::query::checkpoints::Checkpoint) -> (heft_profile::Segment, std::vec::Vec<heft_profile::Total>) { it }

use heft_profile::query::checkpoints::fold_segments as _;
fn query_checkpoints_fold_segments(_0: &heft_profile::Profile, _1: usize) -> std::result::Result<std::vec::Vec<heft_profile::query::checkpoints::Checkpoint>, heft_profile::query::QueryError> { heft_profile::query::checkpoints::fold_segments(_0, _1) }

use heft_profile::query::checkpoints::fold_batches as _;
fn query_checkpoints_fold_batches(_0: &heft_profile::Profile, _1: usize) -> std::result::Result<std::option::Option<heft_profile::FaultBatch>, heft_profile::query::QueryError> { heft_profile::query::checkpoints::fold_batches(_0, _1) }

use heft_profile::query::evidence::Bound as _;
fn query_evidence_Bound_Absolute_literal() -> heft_profile::query::evidence::Bound { let _0: i64 = any(); heft_profile::query::evidence::Bound::Absolute(_0) }
fn query_evidence_Bound_Increase_literal() -> heft_profile::query::evidence::Bound { let _0: i64 = any(); heft_profile::query::evidence::Bound::Increase(_0) }
fn query_evidence_Bound_PercentIncrease_literal() -> heft_profile::query::evidence::Bound { let _0: f64 = any(); heft_profile::query::evidence::Bound::PercentIncrease(_0) }
fn query_evidence_Bound_pattern(it: &heft_profile::query::evidence::Bound) { match it { heft_profile::query::evidence::Bound::Absolute(_0) => { let _: Exactly<i64> = type_of(_0); } heft_profile::query::evidence::Bound::Increase(_0) => { let _: Exactly<i64> = type_of(_0); } heft_profile::query::evidence::Bound::PercentIncrease(_0) => { let _: Exactly<f64> = type_of(_0); } } }
fn query_evidence_Bound_needs_base(_0: heft_profile::query::evidence::Bound) -> bool { <heft_profile::query::evidence::Bound>::needs_base(_0) }
fn query_evidence_Bound_traits_0(it: heft_profile::query::evidence::Bound) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq { it }

use heft_profile::query::evidence::Budget as _;
fn query_evidence_Budget_literal() -> heft_profile::query::evidence::Budget { let limits: std::vec::Vec<heft_profile::query::evidence::Limit> = any(); let suppressions: std::vec::Vec<heft_profile::query::evidence::Suppression> = any(); heft_profile::query::evidence::Budget { limits, suppressions } }
fn query_evidence_Budget_pattern(it: &heft_profile::query::evidence::Budget) { match it { heft_profile::query::evidence::Budget { limits, suppressions } => { let _: Exactly<std::vec::Vec<heft_profile::query::evidence::Limit>> = type_of(limits); let _: Exactly<std::vec::Vec<heft_profile::query::evidence::Suppression>> = type_of(suppressions); } } }
fn query_evidence_Budget_traits_0(it: heft_profile::query::evidence::Budget) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::fmt::Debug + std::default::Default { it }

use heft_profile::query::evidence::Change as _;
fn query_evidence_Change_literal() -> heft_profile::query::evidence::Change { let site: heft_profile::query::SiteRow = any(); let value: i64 = any(); let base: std::option::Option<i64> = any(); heft_profile::query::evidence::Change { site, value, base } }
fn query_evidence_Change_pattern(it: &heft_profile::query::evidence::Change) { match it { heft_profile::query::evidence::Change { site, value, base } => { let _: Exactly<heft_profile::query::SiteRow> = type_of(site); let _: Exactly<i64> = type_of(value); let _: Exactly<std::option::Option<i64>> = type_of(base); } } }
fn query_evidence_Change_increase<'this>(_0: &'this heft_profile::query::evidence::Change) -> i64 { <heft_profile::query::evidence::Change>::increase(_0) }
fn query_evidence_Change_traits_0(it: heft_profile::query::evidence::Change) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe { it }

use heft_profile::query::evidence::Check as _;
fn query_evidence_Check_literal() -> heft_profile::query::evidence::Check { let findings: std::vec::Vec<heft_profile::query::evidence::Finding> = any(); let suppressed: std::vec::Vec<heft_profile::query::evidence::Suppressed> = any(); let quality: heft_profile::query::Quality = any(); heft_profile::query::evidence::Check { findings, suppressed, quality } }
fn query_evidence_Check_pattern(it: &heft_profile::query::evidence::Check) { match it { heft_profile::query::evidence::Check { findings, suppressed, quality } => { let _: Exactly<std::vec::Vec<heft_profile::query::evidence::Finding>> = type_of(findings); let _: Exactly<std::vec::Vec<heft_profile::query::evidence::Suppressed>> = type_of(suppressed); let _: Exactly<heft_profile::query::Quality> = type_of(quality); } } }
fn query_evidence_Check_new(_0: &heft_profile::Profile, _1: std::option::Option<&heft_profile::Profile>, _2: &heft_profile::query::evidence::Budget, _3: &heft_profile::query::Selection, _4: &heft_profile::query::Filters) -> std::result::Result<heft_profile::query::evidence::Check, heft_profile::query::QueryError> { <heft_profile::query::evidence::Check>::new(_0, _1, _2, _3, _4) }
fn query_evidence_Check_outcome<'this>(_0: &'this heft_profile::query::evidence::Check) -> heft_profile::query::evidence::Outcome { <heft_profile::query::evidence::Check>::outcome(_0) }
fn query_evidence_Check_traits_0(it: heft_profile::query::evidence::Check) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe { it }

use heft_profile::query::evidence::Doubt as _;
fn query_evidence_Doubt_CutShort_literal() -> heft_profile::query::evidence::Doubt { let _0: heft_profile::query::evidence::Recording = any(); heft_profile::query::evidence::Doubt::CutShort(_0) }
fn query_evidence_Doubt_Lost_literal() -> heft_profile::query::evidence::Doubt { let _0: heft_profile::query::evidence::Recording = any(); let _1: u64 = any(); heft_profile::query::evidence::Doubt::Lost(_0, _1) }
fn query_evidence_Doubt_Lacks_literal() -> heft_profile::query::evidence::Doubt { let _0: heft_profile::query::evidence::Recording = any(); let _1: heft_profile::query::evidence::Quantity = any(); let _2: std::string::String = any(); heft_profile::query::evidence::Doubt::Lacks(_0, _1, _2) }
fn query_evidence_Doubt_NoBase_literal() -> heft_profile::query::evidence::Doubt { heft_profile::query::evidence::Doubt::NoBase }
fn query_evidence_Doubt_NoSuchFunction_literal() -> heft_profile::query::evidence::Doubt { let _0: std::string::String = any(); heft_profile::query::evidence::Doubt::NoSuchFunction(_0) }
fn query_evidence_Doubt_WithinSamplingError_literal() -> heft_profile::query::evidence::Doubt { let _0: heft_profile::query::evidence::Quantity = any(); let _1: i64 = any(); heft_profile::query::evidence::Doubt::WithinSamplingError(_0, _1) }
fn query_evidence_Doubt_TracedDifferently_literal() -> heft_profile::query::evidence::Doubt { heft_profile::query::evidence::Doubt::TracedDifferently }
fn query_evidence_Doubt_pattern(it: &heft_profile::query::evidence::Doubt) { match it { heft_profile::query::evidence::Doubt::CutShort(_0) => { let _: Exactly<heft_profile::query::evidence::Recording> = type_of(_0); } heft_profile::query::evidence::Doubt::Lost(_0, _1) => { let _: Exactly<heft_profile::query::evidence::Recording> = type_of(_0); let _: Exactly<u64> = type_of(_1); } heft_profile::query::evidence::Doubt::Lacks(_0, _1, _2) => { let _: Exactly<heft_profile::query::evidence::Recording> = type_of(_0); let _: Exactly<heft_profile::query::evidence::Quantity> = type_of(_1); let _: Exactly<std::string::String> = type_of(_2); } heft_profile::query::evidence::Doubt::NoBase => { } heft_profile::query::evidence::Doubt::NoSuchFunction(_0) => { let _: Exactly<std::string::String> = type_of(_0); } heft_profile::query::evidence::Doubt::WithinSamplingError(_0, _1) => { let _: Exactly<heft_profile::query::evidence::Quantity> = type_of(_0); let _: Exactly<i64> = type_of(_1); } heft_profile::query::evidence::Doubt::TracedDifferently => { } } }
fn query_evidence_Doubt_traits_0(it: heft_profile::query::evidence::Doubt) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_profile::query::evidence::Finding as _;
fn query_evidence_Finding_literal() -> heft_profile::query::evidence::Finding { let limit: heft_profile::query::evidence::Limit = any(); let outcome: heft_profile::query::evidence::Outcome = any(); let value: std::option::Option<i64> = any(); let base: std::option::Option<i64> = any(); let allowed: std::option::Option<i64> = any(); let doubts: std::vec::Vec<heft_profile::query::evidence::Doubt> = any(); let sites: std::vec::Vec<heft_profile::query::evidence::Change> = any(); heft_profile::query::evidence::Finding { limit, outcome, value, base, allowed, doubts, sites } }
fn query_evidence_Finding_pattern(it: &heft_profile::query::evidence::Finding) { match it { heft_profile::query::evidence::Finding { limit, outcome, value, base, allowed, doubts, sites } => { let _: Exactly<heft_profile::query::evidence::Limit> = type_of(limit); let _: Exactly<heft_profile::query::evidence::Outcome> = type_of(outcome); let _: Exactly<std::option::Option<i64>> = type_of(value); let _: Exactly<std::option::Option<i64>> = type_of(base); let _: Exactly<std::option::Option<i64>> = type_of(allowed); let _: Exactly<std::vec::Vec<heft_profile::query::evidence::Doubt>> = type_of(doubts); let _: Exactly<std::vec::Vec<heft_profile::query::evidence::Change>> = type_of(sites); } } }
fn query_evidence_Finding_change<'this>(_0: &'this heft_profile::query::evidence::Finding) -> std::option::Option<(i64, std::option::Option<f64>)> { <heft_profile::query::evidence::Finding>::change(_0) }
fn query_evidence_Finding_notable_sites<'this>(_0: &'this heft_profile::query::evidence::Finding) -> usize { <heft_profile::query::evidence::Finding>::notable_sites(_0) }
fn query_evidence_Finding_excess<'this>(_0: &'this heft_profile::query::evidence::Finding) -> std::option::Option<i64> { <heft_profile::query::evidence::Finding>::excess(_0) }
fn query_evidence_Finding_traits_0(it: heft_profile::query::evidence::Finding) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe { it }

use heft_profile::query::evidence::Limit as _;
fn query_evidence_Limit_literal() -> heft_profile::query::evidence::Limit { let quantity: heft_profile::query::evidence::Quantity = any(); let function: std::option::Option<regex::Regex> = any(); let bound: heft_profile::query::evidence::Bound = any(); heft_profile::query::evidence::Limit { quantity, function, bound } }
fn query_evidence_Limit_pattern(it: &heft_profile::query::evidence::Limit) { match it { heft_profile::query::evidence::Limit { quantity, function, bound } => { let _: Exactly<heft_profile::query::evidence::Quantity> = type_of(quantity); let _: Exactly<std::option::Option<regex::Regex>> = type_of(function); let _: Exactly<heft_profile::query::evidence::Bound> = type_of(bound); } } }
fn query_evidence_Limit_traits_0(it: heft_profile::query::evidence::Limit) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::fmt::Debug { it }

use heft_profile::query::evidence::Outcome as _;
fn query_evidence_Outcome_Within_literal() -> heft_profile::query::evidence::Outcome { heft_profile::query::evidence::Outcome::Within }
fn query_evidence_Outcome_Refused_literal() -> heft_profile::query::evidence::Outcome { heft_profile::query::evidence::Outcome::Refused }
fn query_evidence_Outcome_Over_literal() -> heft_profile::query::evidence::Outcome { heft_profile::query::evidence::Outcome::Over }
const _: () = assert!(heft_profile::query::evidence::Outcome::Within as i128 == 0);
const _: () = assert!(heft_profile::query::evidence::Outcome::Refused as i128 == 1);
const _: () = assert!(heft_profile::query::evidence::Outcome::Over as i128 == 2);
fn query_evidence_Outcome_pattern(it: &heft_profile::query::evidence::Outcome) { match it { heft_profile::query::evidence::Outcome::Within => { } heft_profile::query::evidence::Outcome::Refused => { } heft_profile::query::evidence::Outcome::Over => { } } }
fn query_evidence_Outcome_traits_0(it: heft_profile::query::evidence::Outcome) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + std::cmp::PartialOrd + std::cmp::Ord { it }

use heft_profile::query::evidence::Quantity as _;
fn query_evidence_Quantity_Peak_literal() -> heft_profile::query::evidence::Quantity { heft_profile::query::evidence::Quantity::Peak }
fn query_evidence_Quantity_Live_literal() -> heft_profile::query::evidence::Quantity { heft_profile::query::evidence::Quantity::Live }
fn query_evidence_Quantity_Allocations_literal() -> heft_profile::query::evidence::Quantity { heft_profile::query::evidence::Quantity::Allocations }
fn query_evidence_Quantity_Allocated_literal() -> heft_profile::query::evidence::Quantity { heft_profile::query::evidence::Quantity::Allocated }
fn query_evidence_Quantity_Rss_literal() -> heft_profile::query::evidence::Quantity { heft_profile::query::evidence::Quantity::Rss }
fn query_evidence_Quantity_Faults_literal() -> heft_profile::query::evidence::Quantity { heft_profile::query::evidence::Quantity::Faults }
const _: () = assert!(heft_profile::query::evidence::Quantity::Peak as i128 == 0);
const _: () = assert!(heft_profile::query::evidence::Quantity::Live as i128 == 1);
const _: () = assert!(heft_profile::query::evidence::Quantity::Allocations as i128 == 2);
const _: () = assert!(heft_profile::query::evidence::Quantity::Allocated as i128 == 3);
const _: () = assert!(heft_profile::query::evidence::Quantity::Rss as i128 == 4);
const _: () = assert!(heft_profile::query::evidence::Quantity::Faults as i128 == 5);
fn query_evidence_Quantity_pattern(it: &heft_profile::query::evidence::Quantity) { match it { heft_profile::query::evidence::Quantity::Peak => { } heft_profile::query::evidence::Quantity::Live => { } heft_profile::query::evidence::Quantity::Allocations => { } heft_profile::query::evidence::Quantity::Allocated => { } heft_profile::query::evidence::Quantity::Rss => { } heft_profile::query::evidence::Quantity::Faults => { } } }
const fn query_evidence_Quantity_ALL() -> [heft_profile::query::evidence::Quantity; 6] { <heft_profile::query::evidence::Quantity>::ALL }
fn query_evidence_Quantity_name(_0: heft_profile::query::evidence::Quantity) -> &'static str { <heft_profile::query::evidence::Quantity>::name(_0) }
fn query_evidence_Quantity_unit(_0: heft_profile::query::evidence::Quantity) -> heft_profile::query::Unit { <heft_profile::query::evidence::Quantity>::unit(_0) }
fn query_evidence_Quantity_traits_0(it: heft_profile::query::evidence::Quantity) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_profile::query::evidence::Recording as _;
fn query_evidence_Recording_Checked_literal() -> heft_profile::query::evidence::Recording { heft_profile::query::evidence::Recording::Checked }
fn query_evidence_Recording_Base_literal() -> heft_profile::query::evidence::Recording { heft_profile::query::evidence::Recording::Base }
const _: () = assert!(heft_profile::query::evidence::Recording::Checked as i128 == 0);
const _: () = assert!(heft_profile::query::evidence::Recording::Base as i128 == 1);
fn query_evidence_Recording_pattern(it: &heft_profile::query::evidence::Recording) { match it { heft_profile::query::evidence::Recording::Checked => { } heft_profile::query::evidence::Recording::Base => { } } }
fn query_evidence_Recording_traits_0(it: heft_profile::query::evidence::Recording) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_profile::query::evidence::Suppressed as _;
fn query_evidence_Suppressed_literal() -> heft_profile::query::evidence::Suppressed { let text: std::string::String = any(); let amount: heft_profile::Amount = any(); heft_profile::query::evidence::Suppressed { text, amount } }
fn query_evidence_Suppressed_pattern(it: &heft_profile::query::evidence::Suppressed) { match it { heft_profile::query::evidence::Suppressed { text, amount } => { let _: Exactly<std::string::String> = type_of(text); let _: Exactly<heft_profile::Amount> = type_of(amount); } } }
fn query_evidence_Suppressed_traits_0(it: heft_profile::query::evidence::Suppressed) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe { it }

use heft_profile::query::evidence::Suppression as _;
fn query_evidence_Suppression_literal() -> heft_profile::query::evidence::Suppression { let text: std::string::String = any(); let pattern: regex::Regex = any(); let matches_paths: bool = any(); heft_profile::query::evidence::Suppression { text, pattern, matches_paths } }
fn query_evidence_Suppression_pattern(it: &heft_profile::query::evidence::Suppression) { match it { heft_profile::query::evidence::Suppression { text, pattern, matches_paths } => { let _: Exactly<std::string::String> = type_of(text); let _: Exactly<regex::Regex> = type_of(pattern); let _: Exactly<bool> = type_of(matches_paths); } } }
fn query_evidence_Suppression_traits_0(it: heft_profile::query::evidence::Suppression) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::fmt::Debug { it }

use heft_profile::query::evidence::Chains as _;
fn query_evidence_Chains_literal() -> heft_profile::query::evidence::Chains { let path: heft_profile::query::evidence::CallPath = any(); let buffers: u64 = any(); let most_steps: u64 = any(); let is_realloc: bool = any(); let first_sizes: heft_profile::query::evidence::Sizes = any(); let last_sizes: heft_profile::query::evidence::Sizes = any(); let mean_last_size: u64 = any(); heft_profile::query::evidence::Chains { path, buffers, most_steps, is_realloc, first_sizes, last_sizes, mean_last_size } }
fn query_evidence_Chains_pattern(it: &heft_profile::query::evidence::Chains) { match it { heft_profile::query::evidence::Chains { path, buffers, most_steps, is_realloc, first_sizes, last_sizes, mean_last_size } => { let _: Exactly<heft_profile::query::evidence::CallPath> = type_of(path); let _: Exactly<u64> = type_of(buffers); let _: Exactly<u64> = type_of(most_steps); let _: Exactly<bool> = type_of(is_realloc); let _: Exactly<heft_profile::query::evidence::Sizes> = type_of(first_sizes); let _: Exactly<heft_profile::query::evidence::Sizes> = type_of(last_sizes); let _: Exactly<u64> = type_of(mean_last_size); } } }
fn query_evidence_Chains_traits_0(it: heft_profile::query::evidence::Chains) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe { it }

use heft_profile::query::evidence::Churn as _;
fn query_evidence_Churn_literal() -> heft_profile::query::evidence::Churn { let allocated: heft_profile::Amount = any(); let temporary: heft_profile::Amount = any(); let short_lived: std::option::Option<std::vec::Vec<heft_profile::query::evidence::ShortLived>> = any(); let chains: std::option::Option<std::vec::Vec<heft_profile::query::evidence::Chains>> = any(); let refaults: std::option::Option<std::vec::Vec<heft_profile::query::evidence::Refaults>> = any(); let zero_fills: i64 = any(); let gaps: std::vec::Vec<heft_profile::query::evidence::Gap> = any(); let quality: heft_profile::query::Quality = any(); heft_profile::query::evidence::Churn { allocated, temporary, short_lived, chains, refaults, zero_fills, gaps, quality } }
fn query_evidence_Churn_pattern(it: &heft_profile::query::evidence::Churn) { match it { heft_profile::query::evidence::Churn { allocated, temporary, short_lived, chains, refaults, zero_fills, gaps, quality } => { let _: Exactly<heft_profile::Amount> = type_of(allocated); let _: Exactly<heft_profile::Amount> = type_of(temporary); let _: Exactly<std::option::Option<std::vec::Vec<heft_profile::query::evidence::ShortLived>>> = type_of(short_lived); let _: Exactly<std::option::Option<std::vec::Vec<heft_profile::query::evidence::Chains>>> = type_of(chains); let _: Exactly<std::option::Option<std::vec::Vec<heft_profile::query::evidence::Refaults>>> = type_of(refaults); let _: Exactly<i64> = type_of(zero_fills); let _: Exactly<std::vec::Vec<heft_profile::query::evidence::Gap>> = type_of(gaps); let _: Exactly<heft_profile::query::Quality> = type_of(quality); } } }
fn query_evidence_Churn_new(_0: &heft_profile::Profile, _1: &heft_profile::query::Selection, _2: &heft_profile::query::Filters) -> std::result::Result<heft_profile::query::evidence::Churn, heft_profile::query::QueryError> { <heft_profile::query::evidence::Churn>::new(_0, _1, _2) }
fn query_evidence_Churn_is_answered<'this>(_0: &'this heft_profile::query::evidence::Churn) -> bool { <heft_profile::query::evidence::Churn>::is_answered(_0) }
fn query_evidence_Churn_temporary_percent<'this>(_0: &'this heft_profile::query::evidence::Churn) -> f64 { <heft_profile::query::evidence::Churn>::temporary_percent(_0) }
fn query_evidence_Churn_avoidable<'this>(_0: &'this heft_profile::query::evidence::Churn) -> heft_profile::Amount { <heft_profile::query::evidence::Churn>::avoidable(_0) }
fn query_evidence_Churn_refaulted<'this>(_0: &'this heft_profile::query::evidence::Churn) -> heft_profile::Amount { <heft_profile::query::evidence::Churn>::refaulted(_0) }
fn query_evidence_Churn_traits_0(it: heft_profile::query::evidence::Churn) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::default::Default { it }

use heft_profile::query::evidence::Refaults as _;
fn query_evidence_Refaults_literal() -> heft_profile::query::evidence::Refaults { let path: heft_profile::query::evidence::CallPath = any(); let owner: std::option::Option<heft_profile::query::SiteRow> = any(); let pages: u64 = any(); let release: heft_profile::query::evidence::Release = any(); heft_profile::query::evidence::Refaults { path, owner, pages, release } }
fn query_evidence_Refaults_pattern(it: &heft_profile::query::evidence::Refaults) { match it { heft_profile::query::evidence::Refaults { path, owner, pages, release } => { let _: Exactly<heft_profile::query::evidence::CallPath> = type_of(path); let _: Exactly<std::option::Option<heft_profile::query::SiteRow>> = type_of(owner); let _: Exactly<u64> = type_of(pages); let _: Exactly<heft_profile::query::evidence::Release> = type_of(release); } } }
fn query_evidence_Refaults_traits_0(it: heft_profile::query::evidence::Refaults) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe { it }

use heft_profile::query::evidence::Release as _;
fn query_evidence_Release_HeapTrimmed_literal() -> heft_profile::query::evidence::Release { heft_profile::query::evidence::Release::HeapTrimmed }
fn query_evidence_Release_AllocatorUnmaps_literal() -> heft_profile::query::evidence::Release { heft_profile::query::evidence::Release::AllocatorUnmaps }
fn query_evidence_Release_ProgramUnmaps_literal() -> heft_profile::query::evidence::Release { heft_profile::query::evidence::Release::ProgramUnmaps }
fn query_evidence_Release_ThreadEnds_literal() -> heft_profile::query::evidence::Release { heft_profile::query::evidence::Release::ThreadEnds }
fn query_evidence_Release_Unknown_literal() -> heft_profile::query::evidence::Release { heft_profile::query::evidence::Release::Unknown }
const _: () = assert!(heft_profile::query::evidence::Release::HeapTrimmed as i128 == 0);
const _: () = assert!(heft_profile::query::evidence::Release::AllocatorUnmaps as i128 == 1);
const _: () = assert!(heft_profile::query::evidence::Release::ProgramUnmaps as i128 == 2);
const _: () = assert!(heft_profile::query::evidence::Release::ThreadEnds as i128 == 3);
const _: () = assert!(heft_profile::query::evidence::Release::Unknown as i128 == 4);
fn query_evidence_Release_pattern(it: &heft_profile::query::evidence::Release) { match it { heft_profile::query::evidence::Release::HeapTrimmed => { } heft_profile::query::evidence::Release::AllocatorUnmaps => { } heft_profile::query::evidence::Release::ProgramUnmaps => { } heft_profile::query::evidence::Release::ThreadEnds => { } heft_profile::query::evidence::Release::Unknown => { } } }
fn query_evidence_Release_traits_0(it: heft_profile::query::evidence::Release) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + std::hash::Hash + std::cmp::PartialOrd + std::cmp::Ord { it }

use heft_profile::query::evidence::ShortLived as _;
fn query_evidence_ShortLived_literal() -> heft_profile::query::evidence::ShortLived { let path: heft_profile::query::evidence::CallPath = any(); let allocated: heft_profile::Amount = any(); let sizes: heft_profile::query::evidence::Sizes = any(); let lifetimes: [(u64, i64); 3] = any(); heft_profile::query::evidence::ShortLived { path, allocated, sizes, lifetimes } }
fn query_evidence_ShortLived_pattern(it: &heft_profile::query::evidence::ShortLived) { match it { heft_profile::query::evidence::ShortLived { path, allocated, sizes, lifetimes } => { let _: Exactly<heft_profile::query::evidence::CallPath> = type_of(path); let _: Exactly<heft_profile::Amount> = type_of(allocated); let _: Exactly<heft_profile::query::evidence::Sizes> = type_of(sizes); let _: Exactly<[(u64, i64); 3]> = type_of(lifetimes); } } }
fn query_evidence_ShortLived_usual_lifetime<'this>(_0: &'this heft_profile::query::evidence::ShortLived) -> u64 { <heft_profile::query::evidence::ShortLived>::usual_lifetime(_0) }
fn query_evidence_ShortLived_traits_0(it: heft_profile::query::evidence::ShortLived) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe { it }

use heft_profile::query::evidence::Sizes as _;
fn query_evidence_Sizes_literal() -> heft_profile::query::evidence::Sizes { let least: u64 = any(); let greatest: u64 = any(); heft_profile::query::evidence::Sizes { least, greatest } }
fn query_evidence_Sizes_pattern(it: &heft_profile::query::evidence::Sizes) { match it { heft_profile::query::evidence::Sizes { least, greatest } => { let _: Exactly<u64> = type_of(least); let _: Exactly<u64> = type_of(greatest); } } }
fn query_evidence_Sizes_traits_0(it: heft_profile::query::evidence::Sizes) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + std::default::Default { it }

use heft_profile::query::evidence::Growing as _;
fn query_evidence_Growing_literal() -> heft_profile::query::evidence::Growing { let path: heft_profile::query::evidence::CallPath = any(); let process: std::option::Option<std::string::String> = any(); let is_mapped: bool = any(); let strength: heft_profile::query::evidence::Strength = any(); let pattern: heft_profile::query::evidence::Pattern = any(); let trend: heft_profile::query::evidence::Trend = any(); let bytes_per_second: i64 = any(); let gained: heft_profile::Amount = any(); let since: std::time::Duration = any(); let allocated_and_freed: std::option::Option<(i64, i64)> = any(); let usual_lifetime: std::option::Option<std::time::Duration> = any(); let old_blocks: std::option::Option<(std::time::Duration, i64)> = any(); let companion: std::option::Option<heft_profile::query::SiteRow> = any(); let levels: std::vec::Vec<i64> = any(); heft_profile::query::evidence::Growing { path, process, is_mapped, strength, pattern, trend, bytes_per_second, gained, since, allocated_and_freed, usual_lifetime, old_blocks, companion, levels } }
fn query_evidence_Growing_pattern(it: &heft_profile::query::evidence::Growing) { match it { heft_profile::query::evidence::Growing { path, process, is_mapped, strength, pattern, trend, bytes_per_second, gained, since, allocated_and_freed, usual_lifetime, old_blocks, companion, levels } => { let _: Exactly<heft_profile::query::evidence::CallPath> = type_of(path); let _: Exactly<std::option::Option<std::string::String>> = type_of(process); let _: Exactly<bool> = type_of(is_mapped); let _: Exactly<heft_profile::query::evidence::Strength> = type_of(strength); let _: Exactly<heft_profile::query::evidence::Pattern> = type_of(pattern); let _: Exactly<heft_profile::query::evidence::Trend> = type_of(trend); let _: Exactly<i64> = type_of(bytes_per_second); let _: Exactly<heft_profile::Amount> = type_of(gained); let _: Exactly<std::time::Duration> = type_of(since); let _: Exactly<std::option::Option<(i64, i64)>> = type_of(allocated_and_freed); let _: Exactly<std::option::Option<std::time::Duration>> = type_of(usual_lifetime); let _: Exactly<std::option::Option<(std::time::Duration, i64)>> = type_of(old_blocks); let _: Exactly<std::option::Option<heft_profile::query::SiteRow>> = type_of(companion); let _: Exactly<std::vec::Vec<i64>> = type_of(levels); } } }
fn query_evidence_Growing_freed_percent<'this>(_0: &'this heft_profile::query::evidence::Growing) -> std::option::Option<f64> { <heft_profile::query::evidence::Growing>::freed_percent(_0) }
fn query_evidence_Growing_traits_0(it: heft_profile::query::evidence::Growing) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe { it }

use heft_profile::query::evidence::Growth as _;
fn query_evidence_Growth_literal() -> heft_profile::query::evidence::Growth { let window: std::option::Option<(std::time::Duration, std::time::Duration)> = any(); let leaves_out_teardown: bool = any(); let growing: std::vec::Vec<heft_profile::query::evidence::Growing> = any(); let settled: std::vec::Vec<heft_profile::query::evidence::Settled> = any(); let gaps: std::vec::Vec<heft_profile::query::evidence::Gap> = any(); let quality: heft_profile::query::Quality = any(); heft_profile::query::evidence::Growth { window, leaves_out_teardown, growing, settled, gaps, quality } }
fn query_evidence_Growth_pattern(it: &heft_profile::query::evidence::Growth) { match it { heft_profile::query::evidence::Growth { window, leaves_out_teardown, growing, settled, gaps, quality } => { let _: Exactly<std::option::Option<(std::time::Duration, std::time::Duration)>> = type_of(window); let _: Exactly<bool> = type_of(leaves_out_teardown); let _: Exactly<std::vec::Vec<heft_profile::query::evidence::Growing>> = type_of(growing); let _: Exactly<std::vec::Vec<heft_profile::query::evidence::Settled>> = type_of(settled); let _: Exactly<std::vec::Vec<heft_profile::query::evidence::Gap>> = type_of(gaps); let _: Exactly<heft_profile::query::Quality> = type_of(quality); } } }
fn query_evidence_Growth_new(_0: &heft_profile::Profile, _1: &heft_profile::query::Selection, _2: &heft_profile::query::Filters) -> std::result::Result<heft_profile::query::evidence::Growth, heft_profile::query::QueryError> { <heft_profile::query::evidence::Growth>::new(_0, _1, _2) }
fn query_evidence_Growth_traits_0(it: heft_profile::query::evidence::Growth) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::default::Default { it }

use heft_profile::query::evidence::Pattern as _;
fn query_evidence_Pattern_Strands_literal() -> heft_profile::query::evidence::Pattern { heft_profile::query::evidence::Pattern::Strands }
fn query_evidence_Pattern_Keeps_literal() -> heft_profile::query::evidence::Pattern { heft_profile::query::evidence::Pattern::Keeps }
fn query_evidence_Pattern_Outpaces_literal() -> heft_profile::query::evidence::Pattern { heft_profile::query::evidence::Pattern::Outpaces }
fn query_evidence_Pattern_Enlarges_literal() -> heft_profile::query::evidence::Pattern { heft_profile::query::evidence::Pattern::Enlarges }
fn query_evidence_Pattern_AgesUnknown_literal() -> heft_profile::query::evidence::Pattern { heft_profile::query::evidence::Pattern::AgesUnknown }
fn query_evidence_Pattern_Replaces_literal() -> heft_profile::query::evidence::Pattern { heft_profile::query::evidence::Pattern::Replaces }
fn query_evidence_Pattern_Accompanies_literal() -> heft_profile::query::evidence::Pattern { heft_profile::query::evidence::Pattern::Accompanies }
const _: () = assert!(heft_profile::query::evidence::Pattern::Strands as i128 == 0);
const _: () = assert!(heft_profile::query::evidence::Pattern::Keeps as i128 == 1);
const _: () = assert!(heft_profile::query::evidence::Pattern::Outpaces as i128 == 2);
const _: () = assert!(heft_profile::query::evidence::Pattern::Enlarges as i128 == 3);
const _: () = assert!(heft_profile::query::evidence::Pattern::AgesUnknown as i128 == 4);
const _: () = assert!(heft_profile::query::evidence::Pattern::Replaces as i128 == 5);
const _: () = assert!(heft_profile::query::evidence::Pattern::Accompanies as i128 == 6);
fn query_evidence_Pattern_pattern(it: &heft_profile::query::evidence::Pattern) { match it { heft_profile::query::evidence::Pattern::Strands => { } heft_profile::query::evidence::Pattern::Keeps => { } heft_profile::query::evidence::Pattern::Outpaces => { } heft_profile::query::evidence::Pattern::Enlarges => { } heft_profile::query::evidence::Pattern::AgesUnknown => { } heft_profile::query::evidence::Pattern::Replaces => { } heft_profile::query::evidence::Pattern::Accompanies => { } } }
fn query_evidence_Pattern_traits_0(it: heft_profile::query::evidence::Pattern) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + std::hash::Hash + std::cmp::PartialOrd + std::cmp::Ord { it }

use heft_profile::query::evidence::Settled as _;
fn query_evidence_Settled_literal() -> heft_profile::query::evidence::Settled { let path: heft_profile::query::evidence::CallPath = any(); let process: std::option::Option<std::string::String> = any(); let since: std::option::Option<std::time::Duration> = any(); let takes_over_from: std::option::Option<heft_profile::query::SiteRow> = any(); heft_profile::query::evidence::Settled { path, process, since, takes_over_from } }
fn query_evidence_Settled_pattern(it: &heft_profile::query::evidence::Settled) { match it { heft_profile::query::evidence::Settled { path, process, since, takes_over_from } => { let _: Exactly<heft_profile::query::evidence::CallPath> = type_of(path); let _: Exactly<std::option::Option<std::string::String>> = type_of(process); let _: Exactly<std::option::Option<std::time::Duration>> = type_of(since); let _: Exactly<std::option::Option<heft_profile::query::SiteRow>> = type_of(takes_over_from); } } }
fn query_evidence_Settled_traits_0(it: heft_profile::query::evidence::Settled) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe { it }

use heft_profile::query::evidence::Strength as _;
fn query_evidence_Strength_Strong_literal() -> heft_profile::query::evidence::Strength { heft_profile::query::evidence::Strength::Strong }
fn query_evidence_Strength_Moderate_literal() -> heft_profile::query::evidence::Strength { heft_profile::query::evidence::Strength::Moderate }
fn query_evidence_Strength_Weak_literal() -> heft_profile::query::evidence::Strength { heft_profile::query::evidence::Strength::Weak }
const _: () = assert!(heft_profile::query::evidence::Strength::Strong as i128 == 0);
const _: () = assert!(heft_profile::query::evidence::Strength::Moderate as i128 == 1);
const _: () = assert!(heft_profile::query::evidence::Strength::Weak as i128 == 2);
fn query_evidence_Strength_pattern(it: &heft_profile::query::evidence::Strength) { match it { heft_profile::query::evidence::Strength::Strong => { } heft_profile::query::evidence::Strength::Moderate => { } heft_profile::query::evidence::Strength::Weak => { } } }
fn query_evidence_Strength_traits_0(it: heft_profile::query::evidence::Strength) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + std::cmp::PartialOrd + std::cmp::Ord { it }

use heft_profile::query::evidence::Trend as _;
fn query_evidence_Trend_Steady_literal() -> heft_profile::query::evidence::Trend { heft_profile::query::evidence::Trend::Steady }
fn query_evidence_Trend_Slowing_literal() -> heft_profile::query::evidence::Trend { heft_profile::query::evidence::Trend::Slowing }
fn query_evidence_Trend_Uneven_literal() -> heft_profile::query::evidence::Trend { heft_profile::query::evidence::Trend::Uneven }
fn query_evidence_Trend_Late_literal() -> heft_profile::query::evidence::Trend { heft_profile::query::evidence::Trend::Late }
const _: () = assert!(heft_profile::query::evidence::Trend::Steady as i128 == 0);
const _: () = assert!(heft_profile::query::evidence::Trend::Slowing as i128 == 1);
const _: () = assert!(heft_profile::query::evidence::Trend::Uneven as i128 == 2);
const _: () = assert!(heft_profile::query::evidence::Trend::Late as i128 == 3);
fn query_evidence_Trend_pattern(it: &heft_profile::query::evidence::Trend) { match it { heft_profile::query::evidence::Trend::Steady => { } heft_profile::query::evidence::Trend::Slowing => { } heft_profile::query::evidence::Trend::Uneven => { } heft_profile::query::evidence::Trend::Late => { } } }
fn query_evidence_Trend_traits_0(it: heft_profile::query::evidence::Trend) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + std::hash::Hash { it }

use heft_profile::query::evidence::Entry as _;
fn query_evidence_Entry_literal() -> heft_profile::query::evidence::Entry { let holder: heft_profile::Holder = any(); let pages: heft_profile::Pages = any(); let parts: std::vec::Vec<(heft_profile::query::evidence::Part, heft_profile::Pages)> = any(); heft_profile::query::evidence::Entry { holder, pages, parts } }
fn query_evidence_Entry_pattern(it: &heft_profile::query::evidence::Entry) { match it { heft_profile::query::evidence::Entry { holder, pages, parts } => { let _: Exactly<heft_profile::Holder> = type_of(holder); let _: Exactly<heft_profile::Pages> = type_of(pages); let _: Exactly<std::vec::Vec<(heft_profile::query::evidence::Part, heft_profile::Pages)>> = type_of(parts); } } }
fn query_evidence_Entry_traits_0(it: heft_profile::query::evidence::Entry) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe { it }

use heft_profile::query::evidence::Ledger as _;
fn query_evidence_Ledger_literal() -> heft_profile::query::evidence::Ledger { let at: heft_profile::query::Moment = any(); let time: std::option::Option<std::time::Duration> = any(); let age: std::time::Duration = any(); let is_estimate: bool = any(); let processes: std::vec::Vec<std::string::String> = any(); let total: heft_profile::Pages = any(); let peak_rss: std::option::Option<u64> = any(); let ending: std::option::Option<heft_profile::Ending> = any(); let was_out_of_memory: bool = any(); let entries: std::vec::Vec<heft_profile::query::evidence::Entry> = any(); let gaps: std::vec::Vec<heft_profile::query::evidence::Gap> = any(); let quality: heft_profile::query::Quality = any(); heft_profile::query::evidence::Ledger { at, time, age, is_estimate, processes, total, peak_rss, ending, was_out_of_memory, entries, gaps, quality } }
fn query_evidence_Ledger_pattern(it: &heft_profile::query::evidence::Ledger) { match it { heft_profile::query::evidence::Ledger { at, time, age, is_estimate, processes, total, peak_rss, ending, was_out_of_memory, entries, gaps, quality } => { let _: Exactly<heft_profile::query::Moment> = type_of(at); let _: Exactly<std::option::Option<std::time::Duration>> = type_of(time); let _: Exactly<std::time::Duration> = type_of(age); let _: Exactly<bool> = type_of(is_estimate); let _: Exactly<std::vec::Vec<std::string::String>> = type_of(processes); let _: Exactly<heft_profile::Pages> = type_of(total); let _: Exactly<std::option::Option<u64>> = type_of(peak_rss); let _: Exactly<std::option::Option<heft_profile::Ending>> = type_of(ending); let _: Exactly<bool> = type_of(was_out_of_memory); let _: Exactly<std::vec::Vec<heft_profile::query::evidence::Entry>> = type_of(entries); let _: Exactly<std::vec::Vec<heft_profile::query::evidence::Gap>> = type_of(gaps); let _: Exactly<heft_profile::query::Quality> = type_of(quality); } } }
fn query_evidence_Ledger_new(_0: &heft_profile::Profile, _1: &heft_profile::query::Selection, _2: &heft_profile::query::Filters) -> std::result::Result<heft_profile::query::evidence::Ledger, heft_profile::query::QueryError> { <heft_profile::query::evidence::Ledger>::new(_0, _1, _2) }
fn query_evidence_Ledger_percent<'this>(_0: &'this heft_profile::query::evidence::Ledger, _1: u64) -> f64 { <heft_profile::query::evidence::Ledger>::percent(_0, _1) }
fn query_evidence_Ledger_traits_0(it: heft_profile::query::evidence::Ledger) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::default::Default { it }

use heft_profile::query::evidence::Part as _;
fn query_evidence_Part_Path_literal() -> heft_profile::query::evidence::Part { let _0: heft_profile::query::evidence::CallPath = any(); heft_profile::query::evidence::Part::Path(_0) }
fn query_evidence_Part_File_literal() -> heft_profile::query::evidence::Part { let _0: std::string::String = any(); heft_profile::query::evidence::Part::File(_0) }
fn query_evidence_Part_Rest_literal() -> heft_profile::query::evidence::Part { heft_profile::query::evidence::Part::Rest }
fn query_evidence_Part_pattern(it: &heft_profile::query::evidence::Part) { match it { heft_profile::query::evidence::Part::Path(_0) => { let _: Exactly<heft_profile::query::evidence::CallPath> = type_of(_0); } heft_profile::query::evidence::Part::File(_0) => { let _: Exactly<std::string::String> = type_of(_0); } heft_profile::query::evidence::Part::Rest => { } } }
fn query_evidence_Part_traits_0(it: heft_profile::query::evidence::Part) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe { it }

use heft_profile::query::evidence::CallPath as _;
fn query_evidence_CallPath_literal() -> heft_profile::query::evidence::CallPath { let site: heft_profile::query::SiteRow = any(); let callers: std::vec::Vec<heft_profile::query::SiteRow> = any(); heft_profile::query::evidence::CallPath { site, callers } }
fn query_evidence_CallPath_pattern(it: &heft_profile::query::evidence::CallPath) { match it { heft_profile::query::evidence::CallPath { site, callers } => { let _: Exactly<heft_profile::query::SiteRow> = type_of(site); let _: Exactly<std::vec::Vec<heft_profile::query::SiteRow>> = type_of(callers); } } }
fn query_evidence_CallPath_traits_0(it: heft_profile::query::evidence::CallPath) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_profile::query::evidence::Gap as _;
fn query_evidence_Gap_NoHeap_literal() -> heft_profile::query::evidence::Gap { let _0: std::string::String = any(); heft_profile::query::evidence::Gap::NoHeap(_0) }
fn query_evidence_Gap_NoFaults_literal() -> heft_profile::query::evidence::Gap { let _0: std::string::String = any(); heft_profile::query::evidence::Gap::NoFaults(_0) }
fn query_evidence_Gap_TooShort_literal() -> heft_profile::query::evidence::Gap { let length: std::time::Duration = any(); heft_profile::query::evidence::Gap::TooShort { length } }
fn query_evidence_Gap_TooFewDumps_literal() -> heft_profile::query::evidence::Gap { let count: usize = any(); let needed: usize = any(); heft_profile::query::evidence::Gap::TooFewDumps { count, needed } }
fn query_evidence_Gap_OnlyDumps_literal() -> heft_profile::query::evidence::Gap { heft_profile::query::evidence::Gap::OnlyDumps }
fn query_evidence_Gap_SlowGrowthUnseen_literal() -> heft_profile::query::evidence::Gap { let bytes_per_second: i64 = any(); heft_profile::query::evidence::Gap::SlowGrowthUnseen { bytes_per_second } }
fn query_evidence_Gap_NoSnapshots_literal() -> heft_profile::query::evidence::Gap { let has_others: bool = any(); heft_profile::query::evidence::Gap::NoSnapshots { has_others } }
fn query_evidence_Gap_NoPageTables_literal() -> heft_profile::query::evidence::Gap { heft_profile::query::evidence::Gap::NoPageTables }
fn query_evidence_Gap_PinsUnseen_literal() -> heft_profile::query::evidence::Gap { heft_profile::query::evidence::Gap::PinsUnseen }
fn query_evidence_Gap_LastMomentsUnseen_literal() -> heft_profile::query::evidence::Gap { heft_profile::query::evidence::Gap::LastMomentsUnseen }
fn query_evidence_Gap_ChainsUnseen_literal() -> heft_profile::query::evidence::Gap { heft_profile::query::evidence::Gap::ChainsUnseen }
fn query_evidence_Gap_BriefProcesses_literal() -> heft_profile::query::evidence::Gap { let count: usize = any(); heft_profile::query::evidence::Gap::BriefProcesses { count } }
fn query_evidence_Gap_WentIdle_literal() -> heft_profile::query::evidence::Gap { let at: std::time::Duration = any(); heft_profile::query::evidence::Gap::WentIdle { at } }
fn query_evidence_Gap_pattern(it: &heft_profile::query::evidence::Gap) { match it { heft_profile::query::evidence::Gap::NoHeap(_0) => { let _: Exactly<std::string::String> = type_of(_0); } heft_profile::query::evidence::Gap::NoFaults(_0) => { let _: Exactly<std::string::String> = type_of(_0); } heft_profile::query::evidence::Gap::TooShort { length } => { let _: Exactly<std::time::Duration> = type_of(length); } heft_profile::query::evidence::Gap::TooFewDumps { count, needed } => { let _: Exactly<usize> = type_of(count); let _: Exactly<usize> = type_of(needed); } heft_profile::query::evidence::Gap::OnlyDumps => { } heft_profile::query::evidence::Gap::SlowGrowthUnseen { bytes_per_second } => { let _: Exactly<i64> = type_of(bytes_per_second); } heft_profile::query::evidence::Gap::NoSnapshots { has_others } => { let _: Exactly<bool> = type_of(has_others); } heft_profile::query::evidence::Gap::NoPageTables => { } heft_profile::query::evidence::Gap::PinsUnseen => { } heft_profile::query::evidence::Gap::LastMomentsUnseen => { } heft_profile::query::evidence::Gap::ChainsUnseen => { } heft_profile::query::evidence::Gap::BriefProcesses { count } => { let _: Exactly<usize> = type_of(count); } heft_profile::query::evidence::Gap::WentIdle { at } => { let _: Exactly<std::time::Duration> = type_of(at); } } }
fn query_evidence_Gap_traits_0(it: heft_profile::query::evidence::Gap) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_profile::query::export::Flame as _;
fn query_export_Flame_literal() -> heft_profile::query::export::Flame { let _0: std::vec::Vec<heft_profile::query::export::FlameBox> = any(); heft_profile::query::export::Flame(_0) }
fn query_export_Flame_pattern(it: &heft_profile::query::export::Flame) { match it { heft_profile::query::export::Flame(_0) => { let _: Exactly<std::vec::Vec<heft_profile::query::export::FlameBox>> = type_of(_0); } } }
fn query_export_Flame_traits_0(it: heft_profile::query::export::Flame) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe { it }

use heft_profile::query::export::FlameBox as _;
fn query_export_FlameBox_literal() -> heft_profile::query::export::FlameBox { let name: std::string::String = any(); let depth: usize = any(); let start: f64 = any(); let width: f64 = any(); let own: i64 = any(); let total: i64 = any(); let trend: f64 = any(); heft_profile::query::export::FlameBox { name, depth, start, width, own, total, trend } }
fn query_export_FlameBox_pattern(it: &heft_profile::query::export::FlameBox) { match it { heft_profile::query::export::FlameBox { name, depth, start, width, own, total, trend } => { let _: Exactly<std::string::String> = type_of(name); let _: Exactly<usize> = type_of(depth); let _: Exactly<f64> = type_of(start); let _: Exactly<f64> = type_of(width); let _: Exactly<i64> = type_of(own); let _: Exactly<i64> = type_of(total); let _: Exactly<f64> = type_of(trend); } } }
fn query_export_FlameBox_traits_0(it: heft_profile::query::export::FlameBox) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::fmt::Debug + std::cmp::PartialEq { it }

use heft_profile::query::export::Overview as _;
fn query_export_Overview_literal() -> heft_profile::query::export::Overview { let summary: heft_profile::query::Summary = any(); let times: std::ops::Range<u64> = any(); let tracks: std::vec::Vec<heft_profile::query::export::Track> = any(); let tables: std::vec::Vec<heft_profile::query::Table> = any(); let quality: heft_profile::query::Quality = any(); heft_profile::query::export::Overview { summary, times, tracks, tables, quality } }
fn query_export_Overview_pattern(it: &heft_profile::query::export::Overview) { match it { heft_profile::query::export::Overview { summary, times, tracks, tables, quality } => { let _: Exactly<heft_profile::query::Summary> = type_of(summary); let _: Exactly<std::ops::Range<u64>> = type_of(times); let _: Exactly<std::vec::Vec<heft_profile::query::export::Track>> = type_of(tracks); let _: Exactly<std::vec::Vec<heft_profile::query::Table>> = type_of(tables); let _: Exactly<heft_profile::query::Quality> = type_of(quality); } } }
fn query_export_Overview_traits_0(it: heft_profile::query::export::Overview) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe { it }

use heft_profile::query::export::Line as _;
fn query_export_Line_literal() -> heft_profile::query::export::Line { let function: std::string::String = any(); let file: std::option::Option<std::string::String> = any(); let line: u32 = any(); heft_profile::query::export::Line { function, file, line } }
fn query_export_Line_pattern(it: &heft_profile::query::export::Line) { match it { heft_profile::query::export::Line { function, file, line } => { let _: Exactly<std::string::String> = type_of(function); let _: Exactly<std::option::Option<std::string::String>> = type_of(file); let _: Exactly<u32> = type_of(line); } } }
fn query_export_Line_traits_0(it: heft_profile::query::export::Line) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + std::hash::Hash { it }

use heft_profile::query::export::SampleFrame as _;
fn query_export_SampleFrame_literal() -> heft_profile::query::export::SampleFrame { let library: heft_profile::LibraryId = any(); let offset: u64 = any(); let lines: std::vec::Vec<heft_profile::query::export::Line> = any(); heft_profile::query::export::SampleFrame { library, offset, lines } }
fn query_export_SampleFrame_pattern(it: &heft_profile::query::export::SampleFrame) { match it { heft_profile::query::export::SampleFrame { library, offset, lines } => { let _: Exactly<heft_profile::LibraryId> = type_of(library); let _: Exactly<u64> = type_of(offset); let _: Exactly<std::vec::Vec<heft_profile::query::export::Line>> = type_of(lines); } } }
fn query_export_SampleFrame_traits_0(it: heft_profile::query::export::SampleFrame) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + std::hash::Hash { it }

use heft_profile::query::export::Samples as _;
fn query_export_Samples_pattern(it: &heft_profile::query::export::Samples) { match it { heft_profile::query::export::Samples { metrics, libraries, frames, program, started, duration, quality, .. } => { let _: Exactly<std::vec::Vec<heft_profile::query::Metric>> = type_of(metrics); let _: Exactly<heft_profile::Column<heft_profile::LibraryId, heft_profile::Library>> = type_of(libraries); let _: Exactly<heft_profile::Column<heft_profile::FrameId, heft_profile::query::export::SampleFrame>> = type_of(frames); let _: Exactly<std::string::String> = type_of(program); let _: Exactly<std::time::Duration> = type_of(started); let _: Exactly<std::time::Duration> = type_of(duration); let _: Exactly<heft_profile::query::Quality> = type_of(quality); } } }
fn query_export_Samples_new(_0: std::vec::Vec<heft_profile::query::Metric>, _1: &heft_profile::Profile, _2: &heft_profile::query::Selection) -> heft_profile::query::export::Samples { <heft_profile::query::export::Samples>::new(_0, _1, _2) }
fn query_export_Samples_add<'this>(_0: &'this mut heft_profile::query::export::Samples, _1: &heft_profile::Profile, _2: &heft_profile::Query, _3: bool) -> std::result::Result<(), heft_profile::query::QueryError> { <heft_profile::query::export::Samples>::add(_0, _1, _2, _3) }
fn query_export_Samples_rows<'this>(_0: &'this heft_profile::query::export::Samples) -> impl std::iter::Iterator<Item = (impl std::iter::Iterator<Item = heft_profile::FrameId>, &'this [heft_profile::Amount])> { <heft_profile::query::export::Samples>::rows(_0) }
fn query_export_Samples_traits_0(it: heft_profile::query::export::Samples) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe { it }

use heft_profile::query::export::Gauge as _;
fn query_export_Gauge_Heap_literal() -> heft_profile::query::export::Gauge { heft_profile::query::export::Gauge::Heap }
fn query_export_Gauge_AllocationRate_literal() -> heft_profile::query::export::Gauge { heft_profile::query::export::Gauge::AllocationRate }
fn query_export_Gauge_Rss_literal() -> heft_profile::query::export::Gauge { heft_profile::query::export::Gauge::Rss }
fn query_export_Gauge_Faults_literal() -> heft_profile::query::export::Gauge { heft_profile::query::export::Gauge::Faults }
const _: () = assert!(heft_profile::query::export::Gauge::Heap as i128 == 0);
const _: () = assert!(heft_profile::query::export::Gauge::AllocationRate as i128 == 1);
const _: () = assert!(heft_profile::query::export::Gauge::Rss as i128 == 2);
const _: () = assert!(heft_profile::query::export::Gauge::Faults as i128 == 3);
fn query_export_Gauge_pattern(it: &heft_profile::query::export::Gauge) { match it { heft_profile::query::export::Gauge::Heap => { } heft_profile::query::export::Gauge::AllocationRate => { } heft_profile::query::export::Gauge::Rss => { } heft_profile::query::export::Gauge::Faults => { } } }
fn query_export_Gauge_traits_0(it: heft_profile::query::export::Gauge) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_profile::query::export::Trace as _;
fn query_export_Trace_literal<'a>() -> heft_profile::query::export::Trace<'a> { let profile: &'a heft_profile::Profile = any(); let faults: std::option::Option<heft_profile::query::SelectedFaults<'a>> = any(); let functions: heft_profile::Column<heft_profile::SiteId, &'a str> = any(); let processes: std::collections::BTreeMap<u32, (&'a str, std::vec::Vec<heft_profile::query::export::Track>)> = any(); let quality: heft_profile::query::Quality = any(); heft_profile::query::export::Trace { profile, faults, functions, processes, quality } }
fn query_export_Trace_pattern<'a>(it: &heft_profile::query::export::Trace<'a>) { match it { heft_profile::query::export::Trace { profile, faults, functions, processes, quality } => { let _: Exactly<&'a heft_profile::Profile> = type_of(profile); let _: Exactly<std::option::Option<heft_profile::query::SelectedFaults<'a>>> = type_of(faults); let _: Exactly<heft_profile::Column<heft_profile::SiteId, &'a str>> = type_of(functions); let _: Exactly<std::collections::BTreeMap<u32, (&'a str, std::vec::Vec<heft_profile::query::export::Track>)>> = type_of(processes); let _: Exactly<heft_profile::query::Quality> = type_of(quality); } } }
fn query_export_Trace_traits_0<'a>(it: heft_profile::query::export::Trace<'a>) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin { it }

use heft_profile::query::export::Track as _;
fn query_export_Track_literal() -> heft_profile::query::export::Track { let gauge: heft_profile::query::export::Gauge = any(); let lane: heft_profile::query::browse::Lane = any(); let grid: heft_profile::query::browse::Grid = any(); let layers: std::vec::Vec<(&'static str, std::vec::Vec<i64>)> = any(); heft_profile::query::export::Track { gauge, lane, grid, layers } }
fn query_export_Track_pattern(it: &heft_profile::query::export::Track) { match it { heft_profile::query::export::Track { gauge, lane, grid, layers } => { let _: Exactly<heft_profile::query::export::Gauge> = type_of(gauge); let _: Exactly<heft_profile::query::browse::Lane> = type_of(lane); let _: Exactly<heft_profile::query::browse::Grid> = type_of(grid); let _: Exactly<std::vec::Vec<(&'static str, std::vec::Vec<i64>)>> = type_of(layers); } } }
fn query_export_Track_stacked<'this>(_0: &'this heft_profile::query::export::Track, _1: usize) -> impl std::iter::Iterator<Item = i64> { <heft_profile::query::export::Track>::stacked(_0, _1) }
fn query_export_Track_highest<'this>(_0: &'this heft_profile::query::export::Track) -> i64 { <heft_profile::query::export::Track>::highest(_0) }
fn query_export_Track_traits_0(it: heft_profile::query::export::Track) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe { it }
