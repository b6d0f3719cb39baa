// Written by `cargo xtask client`. If it stops compiling, mend the crate and not this file.

use crate::{Exactly, any, type_of};

use heft_wire::Address as _;
fn Address_literal<'a>() -> heft_wire::Address<'a> { let name: &'a [u8] = any(); let token: &'a [u8] = any(); let path: &'a [u8] = any(); heft_wire::Address { name, token, path } }
fn Address_pattern<'a>(it: &heft_wire::Address<'a>) { match it { heft_wire::Address { name, token, path } => { let _: Exactly<&'a [u8]> = type_of(name); let _: Exactly<&'a [u8]> = type_of(token); let _: Exactly<&'a [u8]> = type_of(path); } } }
fn Address_parse<'a>(_0: &'a [u8]) -> std::option::Option<heft_wire::Address<'a>> { <heft_wire::Address<'a>>::parse(_0) }
fn Address_traits_0<'a>(it: heft_wire::Address<'a>) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_wire::TOKEN_LENGTH as _;
const _: usize = heft_wire::TOKEN_LENGTH;

use heft_wire::VARIABLE as _;
const _: &str = heft_wire::VARIABLE;

use heft_wire::Clock as _;
fn Clock_Counter_literal() -> heft_wire::Clock { let origin: u64 = any(); heft_wire::Clock::Counter { origin } }
fn Clock_Monotonic_literal() -> heft_wire::Clock { let origin: u64 = any(); heft_wire::Clock::Monotonic { origin } }
fn Clock_pattern(it: &heft_wire::Clock) { match it { heft_wire::Clock::Counter { origin } => { let _: Exactly<u64> = type_of(origin); } heft_wire::Clock::Monotonic { origin } => { let _: Exactly<u64> = type_of(origin); } } }
fn Clock_now(_0: heft_wire::Clock, _1: impl std::ops::FnOnce() -> u64) -> u64 { <heft_wire::Clock>::now(_0, _1) }
fn Clock_roughly_now(_0: heft_wire::Clock, _1: impl std::ops::FnOnce() -> u64) -> u64 { <heft_wire::Clock>::roughly_now(_0, _1) }
fn Clock_traits_0(it: heft_wire::Clock) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_wire::HeldLibraries as _;
fn HeldLibraries_contains<'this>(_0: &'this heft_wire::HeldLibraries, _1: &[u8], _2: &[u8]) -> bool { <heft_wire::HeldLibraries>::contains(_0, _1, _2) }
fn HeldLibraries_insert<'this>(_0: &'this heft_wire::HeldLibraries, _1: &[u8], _2: &[u8]) { <heft_wire::HeldLibraries>::insert(_0, _1, _2) }
fn HeldLibraries_clear<'this>(_0: &'this heft_wire::HeldLibraries) { <heft_wire::HeldLibraries>::clear(_0) }
fn HeldLibraries_traits_0(it: heft_wire::HeldLibraries) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe { it }

use heft_wire::CHUNK_WORDS as _;
const _: usize = heft_wire::CHUNK_WORDS;

use heft_wire::Header as _;
fn Header_pattern(it: &heft_wire::Header) { match it { heft_wire::Header { recorder, lanes_used, last_process, forks_pending, lost_in_handlers, lost_without_lane, doorbell, starved, starved_again, read_up_to, held_libraries, .. } => { let _: Exactly<std::sync::atomic::AtomicU32> = type_of(recorder); let _: Exactly<std::sync::atomic::AtomicU32> = type_of(lanes_used); let _: Exactly<std::sync::atomic::AtomicU32> = type_of(last_process); let _: Exactly<std::sync::atomic::AtomicU32> = type_of(forks_pending); let _: Exactly<std::sync::atomic::AtomicU64> = type_of(lost_in_handlers); let _: Exactly<std::sync::atomic::AtomicU64> = type_of(lost_without_lane); let _: Exactly<_> = type_of(doorbell); let _: Exactly<_> = type_of(starved); let _: Exactly<std::sync::atomic::AtomicU32> = type_of(starved_again); let _: Exactly<_> = type_of(read_up_to); let _: Exactly<heft_wire::HeldLibraries> = type_of(held_libraries); } } }
fn Header_initialise<'this>(_0: &'this heft_wire::Header, _1: heft_wire::Settings) { <heft_wire::Header>::initialise(_0, _1) }
fn Header_settings<'this>(_0: &'this heft_wire::Header) -> heft_wire::Settings { <heft_wire::Header>::settings(_0) }
fn Header_is_closed<'this>(_0: &'this heft_wire::Header) -> bool { <heft_wire::Header>::is_closed(_0) }
fn Header_close<'this>(_0: &'this heft_wire::Header) { <heft_wire::Header>::close(_0) }
fn Header_traits_0(it: heft_wire::Header) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe { it }

use heft_wire::Lane as _;
fn Lane_literal() -> heft_wire::Lane { let state: std::sync::atomic::AtomicU32 = any(); let process: std::sync::atomic::AtomicU32 = any(); let pid: std::sync::atomic::AtomicU32 = any(); let first_chunk: std::sync::atomic::AtomicU32 = any(); let cursor: std::sync::atomic::AtomicU32 = any(); let answers: std::sync::atomic::AtomicU32 = any(); heft_wire::Lane { state, process, pid, first_chunk, cursor, answers } }
fn Lane_pattern(it: &heft_wire::Lane) { match it { heft_wire::Lane { state, process, pid, first_chunk, cursor, answers } => { let _: Exactly<std::sync::atomic::AtomicU32> = type_of(state); let _: Exactly<std::sync::atomic::AtomicU32> = type_of(process); let _: Exactly<std::sync::atomic::AtomicU32> = type_of(pid); let _: Exactly<std::sync::atomic::AtomicU32> = type_of(first_chunk); let _: Exactly<std::sync::atomic::AtomicU32> = type_of(cursor); let _: Exactly<std::sync::atomic::AtomicU32> = type_of(answers); } } }
fn Lane_traits_0(it: heft_wire::Lane) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe { it }

use heft_wire::LaneState as _;
fn LaneState_Free_literal() -> heft_wire::LaneState { heft_wire::LaneState::Free }
fn LaneState_Claimed_literal() -> heft_wire::LaneState { heft_wire::LaneState::Claimed }
fn LaneState_Open_literal() -> heft_wire::LaneState { heft_wire::LaneState::Open }
const _: () = assert!(heft_wire::LaneState::Free as i128 == 0);
const _: () = assert!(heft_wire::LaneState::Claimed as i128 == 1);
const _: () = assert!(heft_wire::LaneState::Open as i128 == 2);
fn LaneState_pattern(it: &heft_wire::LaneState) { match it { heft_wire::LaneState::Free => { } heft_wire::LaneState::Claimed => { } heft_wire::LaneState::Open => { } } }
fn LaneState_traits_0(it: heft_wire::LaneState) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe { it }

use heft_wire::MAX_BYTES as _;
const _: usize = heft_wire::MAX_BYTES;

use heft_wire::MIN_BYTES as _;
const _: usize = heft_wire::MIN_BYTES;

use heft_wire::Region as _;
fn Region_literal<'a>() -> heft_wire::Region<'a> { let header: &'a heft_wire::Header = any(); let lanes: &'a [heft_wire::Lane] = any(); let words: &'a [std::sync::atomic::AtomicU64] = any(); heft_wire::Region { header, lanes, words } }
fn Region_pattern<'a>(it: &heft_wire::Region<'a>) { match it { heft_wire::Region { header, lanes, words } => { let _: Exactly<&'a heft_wire::Header> = type_of(header); let _: Exactly<&'a [heft_wire::Lane]> = type_of(lanes); let _: Exactly<&'a [std::sync::atomic::AtomicU64]> = type_of(words); } } }
fn Region_new<'a>(_0: *mut u8, _1: usize) -> std::option::Option<heft_wire::Region<'a>> { unsafe { <heft_wire::Region<'a>>::new(_0, _1) } }
fn Region_chunk_count<'a, 'this>(_0: &'this heft_wire::Region<'a>) -> usize { <heft_wire::Region<'a>>::chunk_count(_0) }
fn Region_take_chunk<'a, 'this>(_0: &'this heft_wire::Region<'a>) -> std::option::Option<u32> { <heft_wire::Region<'a>>::take_chunk(_0) }
fn Region_return_chunks<'a, 'this>(_0: &'this heft_wire::Region<'a>, _1: &[u32]) -> bool { <heft_wire::Region<'a>>::return_chunks(_0, _1) }
fn Region_claim_lane<'a, 'this>(_0: &'this heft_wire::Region<'a>) -> std::option::Option<&'a heft_wire::Lane> { <heft_wire::Region<'a>>::claim_lane(_0) }
fn Region_traits_0<'a>(it: heft_wire::Region<'a>) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy { it }

use heft_wire::Settings as _;
fn Settings_literal() -> heft_wire::Settings { let clock: heft_wire::Clock = any(); let sample_period: u64 = any(); let sample_seed: u64 = any(); let max_depth: u32 = any(); heft_wire::Settings { clock, sample_period, sample_seed, max_depth } }
fn Settings_pattern(it: &heft_wire::Settings) { match it { heft_wire::Settings { clock, sample_period, sample_seed, max_depth } => { let _: Exactly<heft_wire::Clock> = type_of(clock); let _: Exactly<u64> = type_of(sample_period); let _: Exactly<u64> = type_of(sample_seed); let _: Exactly<u32> = type_of(max_depth); } } }
fn Settings_traits_0(it: heft_wire::Settings) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_wire::attach::ENTRY as _;
const _: &str = heft_wire::attach::ENTRY;

use heft_wire::attach::SPARE_THREAD_BYTES as _;
const _: std::ops::Range<u64> = heft_wire::attach::SPARE_THREAD_BYTES;

use heft_wire::attach::THREAD_BYTES as _;
const _: u64 = heft_wire::attach::THREAD_BYTES;

use heft_wire::attach::MAX_VARIABLE as _;
const _: usize = heft_wire::attach::MAX_VARIABLE;

use heft_wire::attach::Request as _;
fn attach_Request_literal() -> heft_wire::attach::Request { let fixups: u64 = any(); let fixup_count: u32 = any(); let pid: u32 = any(); let variable: [u8; 128] = any(); heft_wire::attach::Request { fixups, fixup_count, pid, variable } }
fn attach_Request_pattern(it: &heft_wire::attach::Request) { match it { heft_wire::attach::Request { fixups, fixup_count, pid, variable } => { let _: Exactly<u64> = type_of(fixups); let _: Exactly<u32> = type_of(fixup_count); let _: Exactly<u32> = type_of(pid); let _: Exactly<[u8; 128]> = type_of(variable); } } }
fn attach_Request_traits_0(it: heft_wire::attach::Request) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy { it }

use heft_wire::attach::Fixup as _;
fn attach_Fixup_literal() -> heft_wire::attach::Fixup { let place: u64 = any(); let meaning: heft_wire::attach::Meaning = any(); let value: u64 = any(); heft_wire::attach::Fixup { place, meaning, value } }
fn attach_Fixup_pattern(it: &heft_wire::attach::Fixup) { match it { heft_wire::attach::Fixup { place, meaning, value } => { let _: Exactly<u64> = type_of(place); let _: Exactly<heft_wire::attach::Meaning> = type_of(meaning); let _: Exactly<u64> = type_of(value); } } }
fn attach_Fixup_traits_0(it: heft_wire::attach::Fixup) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy { it }

use heft_wire::attach::Meaning as _;
fn attach_Meaning_Itself_literal() -> heft_wire::attach::Meaning { heft_wire::attach::Meaning::Itself }
fn attach_Meaning_FromBase_literal() -> heft_wire::attach::Meaning { heft_wire::attach::Meaning::FromBase }
fn attach_Meaning_Resolver_literal() -> heft_wire::attach::Meaning { heft_wire::attach::Meaning::Resolver }
const _: () = assert!(heft_wire::attach::Meaning::Itself as i128 == 0);
const _: () = assert!(heft_wire::attach::Meaning::FromBase as i128 == 1);
const _: () = assert!(heft_wire::attach::Meaning::Resolver as i128 == 2);
fn attach_Meaning_pattern(it: &heft_wire::attach::Meaning) { match it { heft_wire::attach::Meaning::Itself => { } heft_wire::attach::Meaning::FromBase => { } heft_wire::attach::Meaning::Resolver => { } } }
fn attach_Meaning_traits_0(it: heft_wire::attach::Meaning) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_wire::attach::Answer as _;
fn attach_Answer_Attached_literal() -> heft_wire::attach::Answer { heft_wire::attach::Answer::Attached }
fn attach_Answer_Busy_literal() -> heft_wire::attach::Answer { heft_wire::attach::Answer::Busy }
fn attach_Answer_Taken_literal() -> heft_wire::attach::Answer { heft_wire::attach::Answer::Taken }
fn attach_Answer_UnknownGlibc_literal() -> heft_wire::attach::Answer { heft_wire::attach::Answer::UnknownGlibc }
fn attach_Answer_NoMemory_literal() -> heft_wire::attach::Answer { heft_wire::attach::Answer::NoMemory }
fn attach_Answer_Sealed_literal() -> heft_wire::attach::Answer { heft_wire::attach::Answer::Sealed }
const _: () = assert!(heft_wire::attach::Answer::Attached as i128 == 1);
const _: () = assert!(heft_wire::attach::Answer::Busy as i128 == 2);
const _: () = assert!(heft_wire::attach::Answer::Taken as i128 == 3);
const _: () = assert!(heft_wire::attach::Answer::UnknownGlibc as i128 == 4);
const _: () = assert!(heft_wire::attach::Answer::NoMemory as i128 == 5);
const _: () = assert!(heft_wire::attach::Answer::Sealed as i128 == 6);
fn attach_Answer_pattern(it: &heft_wire::attach::Answer) { match it { heft_wire::attach::Answer::Attached => { } heft_wire::attach::Answer::Busy => { } heft_wire::attach::Answer::Taken => { } heft_wire::attach::Answer::UnknownGlibc => { } heft_wire::attach::Answer::NoMemory => { } heft_wire::attach::Answer::Sealed => { } } }
fn attach_Answer_from_byte(_0: u8) -> std::option::Option<heft_wire::attach::Answer> { <heft_wire::attach::Answer>::from_byte(_0) }
fn attach_Answer_traits_0(it: heft_wire::attach::Answer) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_wire::record::MAX_TEXT as _;
const _: usize = heft_wire::record::MAX_TEXT;

use heft_wire::record::MAX_FRAMES as _;
const _: usize = heft_wire::record::MAX_FRAMES;

use heft_wire::record::LINK_WORDS as _;
const _: usize = heft_wire::record::LINK_WORDS;

use heft_wire::record::Kind as _;
fn record_Kind_NextChunk_literal() -> heft_wire::record::Kind { heft_wire::record::Kind::NextChunk }
fn record_Kind_Stack_literal() -> heft_wire::record::Kind { heft_wire::record::Kind::Stack }
fn record_Kind_Allocate_literal() -> heft_wire::record::Kind { heft_wire::record::Kind::Allocate }
fn record_Kind_Free_literal() -> heft_wire::record::Kind { heft_wire::record::Kind::Free }
fn record_Kind_ResizeBegin_literal() -> heft_wire::record::Kind { heft_wire::record::Kind::ResizeBegin }
fn record_Kind_ResizeEnd_literal() -> heft_wire::record::Kind { heft_wire::record::Kind::ResizeEnd }
fn record_Kind_ResizeFailed_literal() -> heft_wire::record::Kind { heft_wire::record::Kind::ResizeFailed }
fn record_Kind_Map_literal() -> heft_wire::record::Kind { heft_wire::record::Kind::Map }
fn record_Kind_Unmap_literal() -> heft_wire::record::Kind { heft_wire::record::Kind::Unmap }
fn record_Kind_RemapBegin_literal() -> heft_wire::record::Kind { heft_wire::record::Kind::RemapBegin }
fn record_Kind_RemapEnd_literal() -> heft_wire::record::Kind { heft_wire::record::Kind::RemapEnd }
fn record_Kind_RemapFailed_literal() -> heft_wire::record::Kind { heft_wire::record::Kind::RemapFailed }
fn record_Kind_ProcessStart_literal() -> heft_wire::record::Kind { heft_wire::record::Kind::ProcessStart }
fn record_Kind_ThreadStart_literal() -> heft_wire::record::Kind { heft_wire::record::Kind::ThreadStart }
fn record_Kind_ThreadName_literal() -> heft_wire::record::Kind { heft_wire::record::Kind::ThreadName }
fn record_Kind_LibraryLoaded_literal() -> heft_wire::record::Kind { heft_wire::record::Kind::LibraryLoaded }
fn record_Kind_LibraryUnloaded_literal() -> heft_wire::record::Kind { heft_wire::record::Kind::LibraryUnloaded }
fn record_Kind_LibraryOpening_literal() -> heft_wire::record::Kind { heft_wire::record::Kind::LibraryOpening }
fn record_Kind_Exec_literal() -> heft_wire::record::Kind { heft_wire::record::Kind::Exec }
fn record_Kind_ExecFailed_literal() -> heft_wire::record::Kind { heft_wire::record::Kind::ExecFailed }
fn record_Kind_Exiting_literal() -> heft_wire::record::Kind { heft_wire::record::Kind::Exiting }
fn record_Kind_Waited_literal() -> heft_wire::record::Kind { heft_wire::record::Kind::Waited }
fn record_Kind_DeepBindUnseen_literal() -> heft_wire::record::Kind { heft_wire::record::Kind::DeepBindUnseen }
fn record_Kind_Question_literal() -> heft_wire::record::Kind { heft_wire::record::Kind::Question }
fn record_Kind_AllocatorMap_literal() -> heft_wire::record::Kind { heft_wire::record::Kind::AllocatorMap }
const _: () = assert!(heft_wire::record::Kind::NextChunk as i128 == 1);
const _: () = assert!(heft_wire::record::Kind::Stack as i128 == 2);
const _: () = assert!(heft_wire::record::Kind::Allocate as i128 == 3);
const _: () = assert!(heft_wire::record::Kind::Free as i128 == 4);
const _: () = assert!(heft_wire::record::Kind::ResizeBegin as i128 == 5);
const _: () = assert!(heft_wire::record::Kind::ResizeEnd as i128 == 6);
const _: () = assert!(heft_wire::record::Kind::ResizeFailed as i128 == 7);
const _: () = assert!(heft_wire::record::Kind::Map as i128 == 8);
const _: () = assert!(heft_wire::record::Kind::Unmap as i128 == 9);
const _: () = assert!(heft_wire::record::Kind::RemapBegin as i128 == 10);
const _: () = assert!(heft_wire::record::Kind::RemapEnd as i128 == 11);
const _: () = assert!(heft_wire::record::Kind::RemapFailed as i128 == 12);
const _: () = assert!(heft_wire::record::Kind::ProcessStart as i128 == 13);
const _: () = assert!(heft_wire::record::Kind::ThreadStart as i128 == 14);
const _: () = assert!(heft_wire::record::Kind::ThreadName as i128 == 15);
const _: () = assert!(heft_wire::record::Kind::LibraryLoaded as i128 == 16);
const _: () = assert!(heft_wire::record::Kind::LibraryUnloaded as i128 == 17);
const _: () = assert!(heft_wire::record::Kind::LibraryOpening as i128 == 18);
const _: () = assert!(heft_wire::record::Kind::Exec as i128 == 19);
const _: () = assert!(heft_wire::record::Kind::ExecFailed as i128 == 20);
const _: () = assert!(heft_wire::record::Kind::Exiting as i128 == 21);
const _: () = assert!(heft_wire::record::Kind::Waited as i128 == 22);
const _: () = assert!(heft_wire::record::Kind::DeepBindUnseen as i128 == 23);
const _: () = assert!(heft_wire::record::Kind::Question as i128 == 24);
const _: () = assert!(heft_wire::record::Kind::AllocatorMap as i128 == 25);
fn record_Kind_pattern(it: &heft_wire::record::Kind) { match it { heft_wire::record::Kind::NextChunk => { } heft_wire::record::Kind::Stack => { } heft_wire::record::Kind::Allocate => { } heft_wire::record::Kind::Free => { } heft_wire::record::Kind::ResizeBegin => { } heft_wire::record::Kind::ResizeEnd => { } heft_wire::record::Kind::ResizeFailed => { } heft_wire::record::Kind::Map => { } heft_wire::record::Kind::Unmap => { } heft_wire::record::Kind::RemapBegin => { } heft_wire::record::Kind::RemapEnd => { } heft_wire::record::Kind::RemapFailed => { } heft_wire::record::Kind::ProcessStart => { } heft_wire::record::Kind::ThreadStart => { } heft_wire::record::Kind::ThreadName => { } heft_wire::record::Kind::LibraryLoaded => { } heft_wire::record::Kind::LibraryUnloaded => { } heft_wire::record::Kind::LibraryOpening => { } heft_wire::record::Kind::Exec => { } heft_wire::record::Kind::ExecFailed => { } heft_wire::record::Kind::Exiting => { } heft_wire::record::Kind::Waited => { } heft_wire::record::Kind::DeepBindUnseen => { } heft_wire::record::Kind::Question => { } heft_wire::record::Kind::AllocatorMap => { } } }
fn record_Kind_of(_0: u64) -> std::option::Option<heft_wire::record::Kind> { <heft_wire::record::Kind>::of(_0) }
fn record_Kind_traits_0(it: heft_wire::record::Kind) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_wire::record::head as _;
const fn record_head(_0: heft_wire::record::Kind, _1: u64) -> u64 { heft_wire::record::head(_0, _1) }

use heft_wire::record::stamp_of as _;
const fn record_stamp_of(_0: u64) -> u64 { heft_wire::record::stamp_of(_0) }

use heft_wire::record::text_words as _;
const fn record_text_words(_0: usize) -> usize { heft_wire::record::text_words(_0) }

use heft_wire::record::StackChange as _;
fn record_StackChange_literal() -> heft_wire::record::StackChange { let kept: u32 = any(); let added: u16 = any(); let truncated: bool = any(); heft_wire::record::StackChange { kept, added, truncated } }
fn record_StackChange_pattern(it: &heft_wire::record::StackChange) { match it { heft_wire::record::StackChange { kept, added, truncated } => { let _: Exactly<u32> = type_of(kept); let _: Exactly<u16> = type_of(added); let _: Exactly<bool> = type_of(truncated); } } }
const fn record_StackChange_pack(_0: heft_wire::record::StackChange) -> u64 { <heft_wire::record::StackChange>::pack(_0) }
const fn record_StackChange_unpack(_0: u64) -> heft_wire::record::StackChange { <heft_wire::record::StackChange>::unpack(_0) }
fn record_StackChange_traits_0(it: heft_wire::record::StackChange) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_wire::record::StackChoice as _;
fn record_StackChoice_Last_literal() -> heft_wire::record::StackChoice { heft_wire::record::StackChoice::Last }
fn record_StackChoice_Remembered_literal() -> heft_wire::record::StackChoice { let _0: u8 = any(); heft_wire::record::StackChoice::Remembered(_0) }
fn record_StackChoice_Recalled_literal() -> heft_wire::record::StackChoice { let _0: u8 = any(); heft_wire::record::StackChoice::Recalled(_0) }
fn record_StackChoice_pattern(it: &heft_wire::record::StackChoice) { match it { heft_wire::record::StackChoice::Last => { } heft_wire::record::StackChoice::Remembered(_0) => { let _: Exactly<u8> = type_of(_0); } heft_wire::record::StackChoice::Recalled(_0) => { let _: Exactly<u8> = type_of(_0); } } }
fn record_StackChoice_traits_0(it: heft_wire::record::StackChoice) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_wire::record::NewBlock as _;
fn record_NewBlock_literal() -> heft_wire::record::NewBlock { let size: u64 = any(); let stack: heft_wire::record::StackChoice = any(); heft_wire::record::NewBlock { size, stack } }
fn record_NewBlock_pattern(it: &heft_wire::record::NewBlock) { match it { heft_wire::record::NewBlock { size, stack } => { let _: Exactly<u64> = type_of(size); let _: Exactly<heft_wire::record::StackChoice> = type_of(stack); } } }
const fn record_NewBlock_pack(_0: heft_wire::record::NewBlock) -> u64 { <heft_wire::record::NewBlock>::pack(_0) }
const fn record_NewBlock_unpack(_0: u64) -> heft_wire::record::NewBlock { <heft_wire::record::NewBlock>::unpack(_0) }
fn record_NewBlock_traits_0(it: heft_wire::record::NewBlock) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq { it }
