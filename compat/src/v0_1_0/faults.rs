// Written by `cargo xtask client`. If it stops compiling, mend the crate and not this file.

use crate::{Exactly, any, type_of};

use heft_faults::Event as _;
fn Event_literal() -> heft_faults::Event { let time: u64 = any(); let pid: u32 = any(); let tid: u32 = any(); let what: heft_faults::What = any(); heft_faults::Event { time, pid, tid, what } }
fn Event_pattern(it: &heft_faults::Event) { match it { heft_faults::Event { time, pid, tid, what } => { let _: Exactly<u64> = type_of(time); let _: Exactly<u32> = type_of(pid); let _: Exactly<u32> = type_of(tid); let _: Exactly<heft_faults::What> = type_of(what); } } }
fn Event_traits_0(it: heft_faults::Event) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin { it }

use heft_faults::Fault as _;
fn Fault_literal() -> heft_faults::Fault { let start: u64 = any(); let duration: u64 = any(); let address: u64 = any(); let signs: heft_faults::Signs = any(); let stack: heft_faults::FaultStack = any(); let sp: u64 = any(); heft_faults::Fault { start, duration, address, signs, stack, sp } }
fn Fault_pattern(it: &heft_faults::Fault) { match it { heft_faults::Fault { start, duration, address, signs, stack, sp } => { let _: Exactly<u64> = type_of(start); let _: Exactly<u64> = type_of(duration); let _: Exactly<u64> = type_of(address); let _: Exactly<heft_faults::Signs> = type_of(signs); let _: Exactly<heft_faults::FaultStack> = type_of(stack); let _: Exactly<u64> = type_of(sp); } } }
fn Fault_traits_0(it: heft_faults::Fault) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug { it }

use heft_faults::FaultStack as _;
fn FaultStack_Current_literal() -> heft_faults::FaultStack { heft_faults::FaultStack::Current }
fn FaultStack_Unknown_literal() -> heft_faults::FaultStack { heft_faults::FaultStack::Unknown }
fn FaultStack_Exec_literal() -> heft_faults::FaultStack { heft_faults::FaultStack::Exec }
const _: () = assert!(heft_faults::FaultStack::Current as i128 == 0);
const _: () = assert!(heft_faults::FaultStack::Unknown as i128 == 1);
const _: () = assert!(heft_faults::FaultStack::Exec as i128 == 2);
fn FaultStack_pattern(it: &heft_faults::FaultStack) { match it { heft_faults::FaultStack::Current => { } heft_faults::FaultStack::Unknown => { } heft_faults::FaultStack::Exec => { } } }
fn FaultStack_traits_0(it: heft_faults::FaultStack) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_faults::Queue as _;
fn Queue_literal() -> heft_faults::Queue { let events: std::collections::VecDeque<heft_faults::Event> = any(); let frames: std::collections::VecDeque<u32> = any(); heft_faults::Queue { events, frames } }
fn Queue_pattern(it: &heft_faults::Queue) { match it { heft_faults::Queue { events, frames } => { let _: Exactly<std::collections::VecDeque<heft_faults::Event>> = type_of(events); let _: Exactly<std::collections::VecDeque<u32>> = type_of(frames); } } }
fn Queue_traits_0(it: heft_faults::Queue) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::default::Default { it }

use heft_faults::What as _;
fn What_Fault_literal() -> heft_faults::What { let _0: heft_faults::Fault = any(); heft_faults::What::Fault(_0) }
fn What_Stack_literal() -> heft_faults::What { let kept: u32 = any(); let added: u32 = any(); let is_truncated: bool = any(); heft_faults::What::Stack { kept, added, is_truncated } }
fn What_Started_literal() -> heft_faults::What { let parent_pid: u32 = any(); let parent_tid: u32 = any(); heft_faults::What::Started { parent_pid, parent_tid } }
fn What_Exec_literal() -> heft_faults::What { let _0: std::string::String = any(); heft_faults::What::Exec(_0) }
fn What_Named_literal() -> heft_faults::What { let _0: std::string::String = any(); heft_faults::What::Named(_0) }
fn What_Mapped_literal() -> heft_faults::What { let _0: std::boxed::Box<heft_faults::maps::Region> = any(); heft_faults::What::Mapped(_0) }
fn What_Loaded_literal() -> heft_faults::What { let range: std::ops::Range<u64> = any(); let file: u32 = any(); heft_faults::What::Loaded { range, file } }
fn What_ThreadEnded_literal() -> heft_faults::What { heft_faults::What::ThreadEnded }
fn What_ProcessEnded_literal() -> heft_faults::What { heft_faults::What::ProcessEnded }
fn What_CodeFile_literal() -> heft_faults::What { let number: u32 = any(); let path: std::path::PathBuf = any(); let contents: std::result::Result<std::boxed::Box<heft_symbols::Contents>, &'static str> = any(); heft_faults::What::CodeFile { number, path, contents } }
fn What_CodeFileReleased_literal() -> heft_faults::What { let _0: u32 = any(); heft_faults::What::CodeFileReleased(_0) }
fn What_Frame_literal() -> heft_faults::What { let file: std::option::Option<u32> = any(); let address: u64 = any(); heft_faults::What::Frame { file, address } }
fn What_pattern(it: &heft_faults::What) { match it { heft_faults::What::Fault(_0) => { let _: Exactly<heft_faults::Fault> = type_of(_0); } heft_faults::What::Stack { kept, added, is_truncated } => { let _: Exactly<u32> = type_of(kept); let _: Exactly<u32> = type_of(added); let _: Exactly<bool> = type_of(is_truncated); } heft_faults::What::Started { parent_pid, parent_tid } => { let _: Exactly<u32> = type_of(parent_pid); let _: Exactly<u32> = type_of(parent_tid); } heft_faults::What::Exec(_0) => { let _: Exactly<std::string::String> = type_of(_0); } heft_faults::What::Named(_0) => { let _: Exactly<std::string::String> = type_of(_0); } heft_faults::What::Mapped(_0) => { let _: Exactly<std::boxed::Box<heft_faults::maps::Region>> = type_of(_0); } heft_faults::What::Loaded { range, file } => { let _: Exactly<std::ops::Range<u64>> = type_of(range); let _: Exactly<u32> = type_of(file); } heft_faults::What::ThreadEnded => { } heft_faults::What::ProcessEnded => { } heft_faults::What::CodeFile { number, path, contents } => { let _: Exactly<u32> = type_of(number); let _: Exactly<std::path::PathBuf> = type_of(path); let _: Exactly<std::result::Result<std::boxed::Box<heft_symbols::Contents>, &'static str>> = type_of(contents); } heft_faults::What::CodeFileReleased(_0) => { let _: Exactly<u32> = type_of(_0); } heft_faults::What::Frame { file, address } => { let _: Exactly<std::option::Option<u32>> = type_of(file); let _: Exactly<u64> = type_of(address); } } }
fn What_traits_0(it: heft_faults::What) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin { it }

use heft_faults::Backing as _;
fn Backing_Anonymous_literal() -> heft_faults::Backing { heft_faults::Backing::Anonymous }
fn Backing_PrivateFile_literal() -> heft_faults::Backing { heft_faults::Backing::PrivateFile }
fn Backing_SharedFile_literal() -> heft_faults::Backing { heft_faults::Backing::SharedFile }
fn Backing_SharedMemory_literal() -> heft_faults::Backing { heft_faults::Backing::SharedMemory }
fn Backing_Kernel_literal() -> heft_faults::Backing { heft_faults::Backing::Kernel }
const _: () = assert!(heft_faults::Backing::Anonymous as i128 == 0);
const _: () = assert!(heft_faults::Backing::PrivateFile as i128 == 1);
const _: () = assert!(heft_faults::Backing::SharedFile as i128 == 2);
const _: () = assert!(heft_faults::Backing::SharedMemory as i128 == 3);
const _: () = assert!(heft_faults::Backing::Kernel as i128 == 4);
fn Backing_pattern(it: &heft_faults::Backing) { match it { heft_faults::Backing::Anonymous => { } heft_faults::Backing::PrivateFile => { } heft_faults::Backing::SharedFile => { } heft_faults::Backing::SharedMemory => { } heft_faults::Backing::Kernel => { } } }
fn Backing_of(_0: &heft_faults::maps::Region) -> heft_faults::Backing { <heft_faults::Backing>::of(_0) }
fn Backing_traits_0(it: heft_faults::Backing) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_faults::Signs as _;
fn Signs_pattern(it: &heft_faults::Signs) { match it { heft_faults::Signs { size, .. } => { let _: Exactly<u64> = type_of(size); } } }
fn Signs_is_write<'this>(_0: &'this heft_faults::Signs) -> bool { <heft_faults::Signs>::is_write(_0) }
fn Signs_kind<'this>(_0: &'this heft_faults::Signs, _1: heft_faults::Backing, _2: impl std::ops::FnOnce(std::option::Option<u8>) -> heft_profile::FaultKind) -> heft_profile::FaultKind { <heft_faults::Signs>::kind(_0, _1, _2) }
fn Signs_traits_0(it: heft_faults::Signs) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_faults::Swaps as _;
fn Swaps_read() -> heft_faults::Swaps { <heft_faults::Swaps>::read() }
fn Swaps_kind<'this>(_0: &'this heft_faults::Swaps, _1: std::option::Option<u8>) -> heft_profile::FaultKind { <heft_faults::Swaps>::kind(_0, _1) }
fn Swaps_traits_0(it: heft_faults::Swaps) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::fmt::Debug + std::default::Default { it }

use heft_faults::Refusal as _;
fn Refusal_traits_0(it: heft_faults::Refusal) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + std::error::Error + std::fmt::Display { it }

use heft_faults::may_trace_whole_system as _;
fn may_trace_whole_system() -> std::result::Result<(), heft_faults::Refusal> { heft_faults::may_trace_whole_system() }

use heft_faults::Status as _;
fn Status_of(_0: impl std::fmt::Display) -> std::option::Option<heft_faults::Status> { <heft_faults::Status>::of(_0) }
fn Status_field<'this>(_0: &'this heft_faults::Status, _1: &str) -> &'this str { <heft_faults::Status>::field(_0, _1) }
fn Status_numbers<'this>(_0: &'this heft_faults::Status, _1: &str) -> impl std::iter::DoubleEndedIterator<Item = u32> { <heft_faults::Status>::numbers(_0, _1) }
fn Status_is_dead<'this>(_0: &'this heft_faults::Status) -> bool { <heft_faults::Status>::is_dead(_0) }
fn Status_traits_0(it: heft_faults::Status) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe { it }

use heft_faults::Target as _;
fn Target_Children_literal() -> heft_faults::Target { heft_faults::Target::Children }
fn Target_Processes_literal() -> heft_faults::Target { let _0: std::vec::Vec<u32> = any(); heft_faults::Target::Processes(_0) }
fn Target_Cgroup_literal() -> heft_faults::Target { let _0: std::path::PathBuf = any(); heft_faults::Target::Cgroup(_0) }
fn Target_All_literal() -> heft_faults::Target { heft_faults::Target::All }
fn Target_pattern(it: &heft_faults::Target) { match it { heft_faults::Target::Children => { } heft_faults::Target::Processes(_0) => { let _: Exactly<std::vec::Vec<u32>> = type_of(_0); } heft_faults::Target::Cgroup(_0) => { let _: Exactly<std::path::PathBuf> = type_of(_0); } heft_faults::Target::All => { } } }
fn Target_running<'this>(_0: &'this heft_faults::Target) -> std::vec::Vec<u32> { <heft_faults::Target>::running(_0) }
fn Target_traits_0(it: heft_faults::Target) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_faults::comm as _;
fn comm(_0: u32, _1: u32) -> std::option::Option<std::string::String> { heft_faults::comm(_0, _1) }

use heft_faults::Settings as _;
fn Settings_literal() -> heft_faults::Settings { let source: std::option::Option<heft_profile::FaultSource> = any(); let buffer_bytes: std::option::Option<usize> = any(); let max_depth: u32 = any(); let stack_bytes: u32 = any(); let is_prompt: bool = any(); heft_faults::Settings { source, buffer_bytes, max_depth, stack_bytes, is_prompt } }
fn Settings_pattern(it: &heft_faults::Settings) { match it { heft_faults::Settings { source, buffer_bytes, max_depth, stack_bytes, is_prompt } => { let _: Exactly<std::option::Option<heft_profile::FaultSource>> = type_of(source); let _: Exactly<std::option::Option<usize>> = type_of(buffer_bytes); let _: Exactly<u32> = type_of(max_depth); let _: Exactly<u32> = type_of(stack_bytes); let _: Exactly<bool> = type_of(is_prompt); } } }
fn Settings_traits_0(it: heft_faults::Settings) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug { it }

use heft_faults::Tracer as _;
fn Tracer_pattern(it: &heft_faults::Tracer) { match it { heft_faults::Tracer { reduced_buffer, why_not_ebpf, .. } => { let _: Exactly<std::option::Option<usize>> = type_of(reduced_buffer); let _: Exactly<std::option::Option<heft_faults::Refusal>> = type_of(why_not_ebpf); } } }
fn Tracer_open(_0: &heft_faults::Target, _1: heft_faults::Settings) -> std::result::Result<heft_faults::Tracer, heft_faults::Refusal> { <heft_faults::Tracer>::open(_0, _1) }
fn Tracer_begin<'this>(_0: &'this heft_faults::Tracer) { <heft_faults::Tracer>::begin(_0) }
fn Tracer_collect<'this>(_0: &'this heft_faults::Tracer, _1: &mut heft_faults::Queue) { <heft_faults::Tracer>::collect(_0, _1) }
fn Tracer_tracing<'this>(_0: &'this heft_faults::Tracer) -> heft_profile::Tracing { <heft_faults::Tracer>::tracing(_0) }
fn Tracer_lost_records<'this>(_0: &'this heft_faults::Tracer) -> u64 { <heft_faults::Tracer>::lost_records(_0) }
fn Tracer_stop<'this>(_0: &'this heft_faults::Tracer, _1: &mut heft_faults::Queue) -> heft_profile::Tracing { <heft_faults::Tracer>::stop(_0, _1) }
fn Tracer_traits_0(it: heft_faults::Tracer) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin { it }

use heft_faults::User as _;
fn User_literal() -> heft_faults::User { let uid: u32 = any(); let gid: u32 = any(); let groups: std::vec::Vec<u32> = any(); heft_faults::User { uid, gid, groups } }
fn User_pattern(it: &heft_faults::User) { match it { heft_faults::User { uid, gid, groups } => { let _: Exactly<u32> = type_of(uid); let _: Exactly<u32> = type_of(gid); let _: Exactly<std::vec::Vec<u32>> = type_of(groups); } } }
const fn User_NOBODY() -> heft_faults::User { <heft_faults::User>::NOBODY }
fn User_own() -> heft_faults::User { <heft_faults::User>::own() }
fn User_of(_0: u32) -> std::option::Option<heft_faults::User> { <heft_faults::User>::of(_0) }
fn User_run<'this, T>(_0: &'this heft_faults::User, _1: impl std::ops::FnOnce() -> T) -> std::option::Option<T> { <heft_faults::User>::run::<T>(_0, _1) }
fn User_open<'this>(_0: &'this heft_faults::User, _1: &std::path::Path) -> std::option::Option<std::fs::File> { <heft_faults::User>::open(_0, _1) }
fn User_open_mapped<'this>(_0: &'this heft_faults::User, _1: &std::path::Path, _2: u64) -> std::option::Option<std::fs::File> { <heft_faults::User>::open_mapped(_0, _1, _2) }
fn User_traits_0(it: heft_faults::User) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_faults::MAX_STACK_SAMPLE as _;
const _: u32 = heft_faults::MAX_STACK_SAMPLE;

use heft_faults::monotonic as _;
fn monotonic() -> u64 { heft_faults::monotonic() }

use heft_faults::maps::Region as _;
fn maps_Region_literal() -> heft_faults::maps::Region { let range: std::ops::Range<u64> = any(); let protection: i32 = any(); let is_shared: bool = any(); let offset: u64 = any(); let inode: u64 = any(); let path: std::path::PathBuf = any(); let is_deleted: bool = any(); heft_faults::maps::Region { range, protection, is_shared, offset, inode, path, is_deleted } }
fn maps_Region_pattern(it: &heft_faults::maps::Region) { match it { heft_faults::maps::Region { range, protection, is_shared, offset, inode, path, is_deleted } => { let _: Exactly<std::ops::Range<u64>> = type_of(range); let _: Exactly<i32> = type_of(protection); let _: Exactly<bool> = type_of(is_shared); let _: Exactly<u64> = type_of(offset); let _: Exactly<u64> = type_of(inode); let _: Exactly<std::path::PathBuf> = type_of(path); let _: Exactly<bool> = type_of(is_deleted); } } }
fn maps_Region_is_file<'this>(_0: &'this heft_faults::maps::Region) -> bool { <heft_faults::maps::Region>::is_file(_0) }
fn maps_Region_is_code<'this>(_0: &'this heft_faults::maps::Region) -> bool { <heft_faults::maps::Region>::is_code(_0) }
fn maps_Region_clipped<'this>(_0: &'this heft_faults::maps::Region, _1: std::ops::Range<u64>) -> heft_faults::maps::Region { <heft_faults::maps::Region>::clipped(_0, _1) }
fn maps_Region_open<'this>(_0: &'this heft_faults::maps::Region, _1: u32, _2: &heft_faults::User) -> impl std::iter::Iterator<Item = std::fs::File> + use<> { <heft_faults::maps::Region>::open(_0, _1, _2) }
fn maps_Region_places<'this>(_0: &'this heft_faults::maps::Region, _1: u32) -> std::vec::Vec<std::path::PathBuf> { <heft_faults::maps::Region>::places(_0, _1) }
fn maps_Region_traits_0(it: heft_faults::maps::Region) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::fmt::Debug + std::default::Default + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_faults::maps::as_seen_by as _;
fn maps_as_seen_by(_0: u32, _1: &std::path::Path) -> std::path::PathBuf { heft_faults::maps::as_seen_by(_0, _1) }

use heft_faults::maps::read as _;
fn maps_read(_0: u32) -> std::vec::Vec<heft_faults::maps::Region> { heft_faults::maps::read(_0) }

use heft_faults::maps::parse as _;
fn maps_parse(_0: &[u8]) -> std::option::Option<heft_faults::maps::Region> { heft_faults::maps::parse(_0) }
