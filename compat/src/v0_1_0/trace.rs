// Written by `cargo xtask client`. If it stops compiling, mend the crate and not this file.

use crate::{Exactly, any, type_of};

use heft_trace::amend as _;
fn amend(_0: &std::fs::File, _1: &heft_profile::Profile, _2: &[heft_profile::FrameId], _3: impl std::io::Write) -> std::result::Result<(), heft_trace::Error> { heft_trace::amend(_0, _1, _2, _3) }

use heft_trace::looks_like_recording as _;
fn looks_like_recording(_0: &[u8]) -> bool { heft_trace::looks_like_recording(_0) }

use heft_trace::compact as _;
fn compact(_0: &std::fs::File, _1: u64, _2: impl std::io::Write) -> std::result::Result<[u64; 2], heft_trace::Error> { heft_trace::compact(_0, _1, _2) }

use heft_trace::Fact as _;
fn Fact_Start_literal() -> heft_trace::Fact { let command: std::vec::Vec<std::string::String> = any(); let since_epoch: std::time::Duration = any(); let scale: heft_profile::Scale = any(); heft_trace::Fact::Start { command, since_epoch, scale } }
fn Fact_Library_literal() -> heft_trace::Fact { let path: std::string::String = any(); let build_id: std::vec::Vec<u8> = any(); heft_trace::Fact::Library { path, build_id } }
fn Fact_LibraryProblem_literal() -> heft_trace::Fact { let _0: heft_profile::LibraryId = any(); let _1: std::string::String = any(); heft_trace::Fact::LibraryProblem(_0, _1) }
fn Fact_Process_literal() -> heft_trace::Fact { let pid: u32 = any(); let started: std::time::Duration = any(); heft_trace::Fact::Process { pid, started } }
fn Fact_Command_literal() -> heft_trace::Fact { let _0: heft_profile::ProcessId = any(); let _1: std::vec::Vec<std::string::String> = any(); heft_trace::Fact::Command(_0, _1) }
fn Fact_Fork_literal() -> heft_trace::Fact { let child: heft_profile::ProcessId = any(); let parent: heft_profile::ProcessId = any(); heft_trace::Fact::Fork { child, parent } }
fn Fact_Thread_literal() -> heft_trace::Fact { let process: heft_profile::ProcessId = any(); let tid: u32 = any(); heft_trace::Fact::Thread { process, tid } }
fn Fact_ThreadName_literal() -> heft_trace::Fact { let _0: heft_profile::ThreadId = any(); let _1: std::string::String = any(); heft_trace::Fact::ThreadName(_0, _1) }
fn Fact_Warning_literal() -> heft_trace::Fact { let _0: std::string::String = any(); heft_trace::Fact::Warning(_0) }
fn Fact_Progress_literal() -> heft_trace::Fact { let time: std::time::Duration = any(); let lost: u64 = any(); heft_trace::Fact::Progress { time, lost } }
fn Fact_ProcessEnd_literal() -> heft_trace::Fact { let _0: heft_profile::ProcessId = any(); let _1: std::time::Duration = any(); heft_trace::Fact::ProcessEnd(_0, _1) }
fn Fact_Tracing_literal() -> heft_trace::Fact { let _0: heft_profile::Tracing = any(); heft_trace::Fact::Tracing(_0) }
fn Fact_NoHeap_literal() -> heft_trace::Fact { let _0: std::string::String = any(); heft_trace::Fact::NoHeap(_0) }
fn Fact_NoFaults_literal() -> heft_trace::Fact { let _0: std::string::String = any(); heft_trace::Fact::NoFaults(_0) }
fn Fact_Exiting_literal() -> heft_trace::Fact { let _0: heft_profile::ProcessId = any(); heft_trace::Fact::Exiting(_0) }
fn Fact_Attached_literal() -> heft_trace::Fact { let _0: heft_profile::ProcessId = any(); heft_trace::Fact::Attached(_0) }
fn Fact_DetailFrom_literal() -> heft_trace::Fact { let _0: std::time::Duration = any(); heft_trace::Fact::DetailFrom(_0) }
fn Fact_OutOfMemory_literal() -> heft_trace::Fact { heft_trace::Fact::OutOfMemory }
fn Fact_End_literal() -> heft_trace::Fact { let _0: heft_profile::Ending = any(); heft_trace::Fact::End(_0) }
fn Fact_pattern(it: &heft_trace::Fact) { match it { heft_trace::Fact::Start { command, since_epoch, scale } => { let _: Exactly<std::vec::Vec<std::string::String>> = type_of(command); let _: Exactly<std::time::Duration> = type_of(since_epoch); let _: Exactly<heft_profile::Scale> = type_of(scale); } heft_trace::Fact::Library { path, build_id } => { let _: Exactly<std::string::String> = type_of(path); let _: Exactly<std::vec::Vec<u8>> = type_of(build_id); } heft_trace::Fact::LibraryProblem(_0, _1) => { let _: Exactly<heft_profile::LibraryId> = type_of(_0); let _: Exactly<std::string::String> = type_of(_1); } heft_trace::Fact::Process { pid, started } => { let _: Exactly<u32> = type_of(pid); let _: Exactly<std::time::Duration> = type_of(started); } heft_trace::Fact::Command(_0, _1) => { let _: Exactly<heft_profile::ProcessId> = type_of(_0); let _: Exactly<std::vec::Vec<std::string::String>> = type_of(_1); } heft_trace::Fact::Fork { child, parent } => { let _: Exactly<heft_profile::ProcessId> = type_of(child); let _: Exactly<heft_profile::ProcessId> = type_of(parent); } heft_trace::Fact::Thread { process, tid } => { let _: Exactly<heft_profile::ProcessId> = type_of(process); let _: Exactly<u32> = type_of(tid); } heft_trace::Fact::ThreadName(_0, _1) => { let _: Exactly<heft_profile::ThreadId> = type_of(_0); let _: Exactly<std::string::String> = type_of(_1); } heft_trace::Fact::Warning(_0) => { let _: Exactly<std::string::String> = type_of(_0); } heft_trace::Fact::Progress { time, lost } => { let _: Exactly<std::time::Duration> = type_of(time); let _: Exactly<u64> = type_of(lost); } heft_trace::Fact::ProcessEnd(_0, _1) => { let _: Exactly<heft_profile::ProcessId> = type_of(_0); let _: Exactly<std::time::Duration> = type_of(_1); } heft_trace::Fact::Tracing(_0) => { let _: Exactly<heft_profile::Tracing> = type_of(_0); } heft_trace::Fact::NoHeap(_0) => { let _: Exactly<std::string::String> = type_of(_0); } heft_trace::Fact::NoFaults(_0) => { let _: Exactly<std::string::String> = type_of(_0); } heft_trace::Fact::Exiting(_0) => { let _: Exactly<heft_profile::ProcessId> = type_of(_0); } heft_trace::Fact::Attached(_0) => { let _: Exactly<heft_profile::ProcessId> = type_of(_0); } heft_trace::Fact::DetailFrom(_0) => { let _: Exactly<std::time::Duration> = type_of(_0); } heft_trace::Fact::OutOfMemory => { } heft_trace::Fact::End(_0) => { let _: Exactly<heft_profile::Ending> = type_of(_0); } } }
fn Fact_traits_0(it: heft_trace::Fact) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_trace::open as _;
fn open(_0: &std::path::Path) -> std::result::Result<heft_profile::Profile, heft_trace::Error> { heft_trace::open(_0) }

use heft_trace::open_watched as _;
fn open_watched(_0: &std::path::Path, _1: &dyn std::ops::Fn(u64)) -> std::result::Result<heft_profile::Profile, heft_trace::Error> { heft_trace::open_watched(_0, _1) }

use heft_trace::read as _;
fn read(_0: std::vec::Vec<u8>) -> std::result::Result<heft_profile::Profile, heft_trace::Error> { heft_trace::read(_0) }

use heft_trace::SourceLine as _;
fn SourceLine_literal<'a>() -> heft_trace::SourceLine<'a> { let function: &'a str = any(); let file: std::option::Option<&'a str> = any(); let line: u32 = any(); heft_trace::SourceLine { function, file, line } }
fn SourceLine_pattern<'a>(it: &heft_trace::SourceLine<'a>) { match it { heft_trace::SourceLine { function, file, line } => { let _: Exactly<&'a str> = type_of(function); let _: Exactly<std::option::Option<&'a str>> = type_of(file); let _: Exactly<u32> = type_of(line); } } }
fn SourceLine_traits_0<'a>(it: heft_trace::SourceLine<'a>) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_trace::Writer as _;
fn Writer_new<W: std::io::Write>(_0: W, _1: std::vec::Vec<std::string::String>, _2: heft_profile::Scale) -> std::io::Result<heft_trace::Writer<W>> { <heft_trace::Writer<W>>::new(_0, _1, _2) }
fn Writer_add_fact<'this, W: std::io::Write>(_0: &'this mut heft_trace::Writer<W>, _1: &heft_trace::Fact) { <heft_trace::Writer<W>>::add_fact(_0, _1) }
fn Writer_add_library<'this, W: std::io::Write>(_0: &'this mut heft_trace::Writer<W>, _1: std::string::String, _2: std::vec::Vec<u8>) -> heft_profile::LibraryId { <heft_trace::Writer<W>>::add_library(_0, _1, _2) }
fn Writer_add_process<'this, W: std::io::Write>(_0: &'this mut heft_trace::Writer<W>, _1: u32, _2: std::time::Duration) -> heft_profile::ProcessId { <heft_trace::Writer<W>>::add_process(_0, _1, _2) }
fn Writer_add_thread<'this, W: std::io::Write>(_0: &'this mut heft_trace::Writer<W>, _1: heft_profile::ProcessId, _2: u32) -> heft_profile::ThreadId { <heft_trace::Writer<W>>::add_thread(_0, _1, _2) }
fn Writer_add_frame<'this, W: std::io::Write>(_0: &'this mut heft_trace::Writer<W>, _1: heft_profile::LibraryId, _2: u64) -> heft_profile::FrameId { <heft_trace::Writer<W>>::add_frame(_0, _1, _2) }
fn Writer_name_frame<'this, W: std::io::Write>(_0: &'this mut heft_trace::Writer<W>, _1: heft_profile::FrameId, _2: &[heft_trace::SourceLine<'_>]) { <heft_trace::Writer<W>>::name_frame(_0, _1, _2) }
fn Writer_add_stack<'this, W: std::io::Write>(_0: &'this mut heft_trace::Writer<W>, _1: heft_profile::Stack) -> heft_profile::StackId { <heft_trace::Writer<W>>::add_stack(_0, _1) }
fn Writer_add_site<'this, W: std::io::Write>(_0: &'this mut heft_trace::Writer<W>, _1: heft_profile::Site) -> heft_profile::SiteId { <heft_trace::Writer<W>>::add_site(_0, _1) }
fn Writer_add_name<'this, W: std::io::Write>(_0: &'this mut heft_trace::Writer<W>, _1: &str) -> heft_profile::NameId { <heft_trace::Writer<W>>::add_name(_0, _1) }
fn Writer_add_mapping<'this, W: std::io::Write>(_0: &'this mut heft_trace::Writer<W>, _1: &heft_profile::Mapping) -> heft_profile::MappingId { <heft_trace::Writer<W>>::add_mapping(_0, _1) }
fn Writer_extend_mapping<'this, W: std::io::Write>(_0: &'this mut heft_trace::Writer<W>, _1: heft_profile::MappingId, _2: std::ops::Range<u64>) { <heft_trace::Writer<W>>::extend_mapping(_0, _1, _2) }
fn Writer_add_fault_group<'this, W: std::io::Write>(_0: &'this mut heft_trace::Writer<W>, _1: &heft_profile::FaultGroup) -> heft_profile::GroupId { <heft_trace::Writer<W>>::add_fault_group(_0, _1) }
fn Writer_add_fault<'this, W: std::io::Write>(_0: &'this mut heft_trace::Writer<W>, _1: heft_profile::Fault) { <heft_trace::Writer<W>>::add_fault(_0, _1) }
fn Writer_add_rss<'this, W: std::io::Write>(_0: &'this mut heft_trace::Writer<W>, _1: heft_profile::ProcessId, _2: &heft_profile::RssSample) { <heft_trace::Writer<W>>::add_rss(_0, _1, _2) }
fn Writer_add_snapshot<'this, W: std::io::Write>(_0: &'this mut heft_trace::Writer<W>, _1: heft_profile::Snapshot, _2: &[heft_profile::Holding]) { <heft_trace::Writer<W>>::add_snapshot(_0, _1, _2) }
fn Writer_add_event<'this, W: std::io::Write>(_0: &'this mut heft_trace::Writer<W>, _1: heft_profile::ProcessId, _2: heft_profile::Event) { <heft_trace::Writer<W>>::add_event(_0, _1, _2) }
fn Writer_add_block_events<'this, W: std::io::Write>(_0: &'this mut heft_trace::Writer<W>, _1: heft_profile::ProcessId, _2: &[heft_profile::BlockEvent]) { <heft_trace::Writer<W>>::add_block_events(_0, _1, _2) }
fn Writer_advance<'this, W: std::io::Write>(_0: &'this mut heft_trace::Writer<W>, _1: u64) { <heft_trace::Writer<W>>::advance(_0, _1) }
fn Writer_is_full<'this, W: std::io::Write>(_0: &'this heft_trace::Writer<W>) -> bool { <heft_trace::Writer<W>>::is_full(_0) }
fn Writer_pace_for<'this, W: std::io::Write>(_0: &'this mut heft_trace::Writer<W>, _1: u64) { <heft_trace::Writer<W>>::pace_for(_0, _1) }
fn Writer_set_written_bytes<'this, W: std::io::Write>(_0: &'this mut heft_trace::Writer<W>, _1: u64) { <heft_trace::Writer<W>>::set_written_bytes(_0, _1) }
fn Writer_flush<'this, W: std::io::Write>(_0: &'this mut heft_trace::Writer<W>, _1: std::time::Duration, _2: u64) -> std::io::Result<()> { <heft_trace::Writer<W>>::flush(_0, _1, _2) }
fn Writer_finish<'this, W: std::io::Write>(_0: &'this mut heft_trace::Writer<W>, _1: std::time::Duration, _2: u64, _3: heft_profile::Ending) -> std::io::Result<()> { <heft_trace::Writer<W>>::finish(_0, _1, _2, _3) }
fn Writer_live_bytes<'this, W: std::io::Write>(_0: &'this heft_trace::Writer<W>) -> i64 { <heft_trace::Writer<W>>::live_bytes(_0) }
fn Writer_fault_count<'this, W: std::io::Write>(_0: &'this heft_trace::Writer<W>) -> u64 { <heft_trace::Writer<W>>::fault_count(_0) }
fn Writer_written_bytes<'this, W: std::io::Write>(_0: &'this heft_trace::Writer<W>) -> u64 { <heft_trace::Writer<W>>::written_bytes(_0) }
fn Writer_output<'this, W: std::io::Write>(_0: &'this mut heft_trace::Writer<W>) -> &'this mut W { <heft_trace::Writer<W>>::output(_0) }
fn Writer_traits_0<W>(it: heft_trace::Writer<W>) -> impl std::marker::Send where W: std::marker::Send { it }
fn Writer_traits_1<W>(it: heft_trace::Writer<W>) -> impl std::marker::Sync where W: std::marker::Sync { it }
fn Writer_traits_2<W>(it: heft_trace::Writer<W>) -> impl std::marker::Unpin where W: std::marker::Unpin { it }
fn Writer_traits_3<W>(it: heft_trace::Writer<W>) -> impl std::panic::RefUnwindSafe where W: std::panic::RefUnwindSafe { it }
fn Writer_traits_4<W>(it: heft_trace::Writer<W>) -> impl std::panic::UnwindSafe where W: std::panic::UnwindSafe { it }

use heft_trace::VERSION as _;
const _: u32 = heft_trace::VERSION;

use heft_trace::Error as _;
fn Error_Io_literal() -> heft_trace::Error { let _0: std::io::Error = any(); heft_trace::Error::Io(_0) }
fn Error_Empty_literal() -> heft_trace::Error { heft_trace::Error::Empty }
fn Error_NotARecording_literal() -> heft_trace::Error { heft_trace::Error::NotARecording }
fn Error_CopiedAsText_literal() -> heft_trace::Error { heft_trace::Error::CopiedAsText }
fn Error_CutAtStart_literal() -> heft_trace::Error { let _0: u64 = any(); heft_trace::Error::CutAtStart(_0) }
fn Error_NewerVersion_literal() -> heft_trace::Error { let _0: u32 = any(); heft_trace::Error::NewerVersion(_0) }
fn Error_Damaged_literal() -> heft_trace::Error { let offset: u64 = any(); let cause: &'static str = any(); heft_trace::Error::Damaged { offset, cause } }
fn Error_pattern(it: &heft_trace::Error) { match it { heft_trace::Error::Io(_0) => { let _: Exactly<std::io::Error> = type_of(_0); } heft_trace::Error::Empty => { } heft_trace::Error::NotARecording => { } heft_trace::Error::CopiedAsText => { } heft_trace::Error::CutAtStart(_0) => { let _: Exactly<u64> = type_of(_0); } heft_trace::Error::NewerVersion(_0) => { let _: Exactly<u32> = type_of(_0); } heft_trace::Error::Damaged { offset, cause } => { let _: Exactly<u64> = type_of(offset); let _: Exactly<&'static str> = type_of(cause); } } }
fn Error_traits_0(it: heft_trace::Error) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::fmt::Debug + std::error::Error + std::fmt::Display + std::convert::From<std::io::Error> { it }
