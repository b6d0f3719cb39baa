// Written by `cargo xtask client`. If it stops compiling, mend the crate and not this file.

use crate::{Exactly, any, type_of};

use heft_record::Error as _;
fn Error_CannotRun_literal() -> heft_record::Error { let program: std::string::String = any(); let cause: std::io::Error = any(); heft_record::Error::CannotRun { program, cause } }
fn Error_DidNotStart_literal() -> heft_record::Error { let program: std::string::String = any(); heft_record::Error::DidNotStart { program } }
fn Error_Output_literal() -> heft_record::Error { let path: std::path::PathBuf = any(); let cause: std::io::Error = any(); heft_record::Error::Output { path, cause } }
fn Error_NoCache_literal() -> heft_record::Error { let _0: std::string::String = any(); heft_record::Error::NoCache(_0) }
fn Error_NoSubject_literal() -> heft_record::Error { let _0: std::string::String = any(); heft_record::Error::NoSubject(_0) }
fn Error_Faults_literal() -> heft_record::Error { let _0: heft_faults::Refusal = any(); heft_record::Error::Faults(_0) }
fn Error_CannotAttach_literal() -> heft_record::Error { let _0: std::string::String = any(); heft_record::Error::CannotAttach(_0) }
fn Error_System_literal() -> heft_record::Error { let action: &'static str = any(); let cause: std::io::Error = any(); heft_record::Error::System { action, cause } }
fn Error_pattern(it: &heft_record::Error) { match it { heft_record::Error::CannotRun { program, cause } => { let _: Exactly<std::string::String> = type_of(program); let _: Exactly<std::io::Error> = type_of(cause); } heft_record::Error::DidNotStart { program } => { let _: Exactly<std::string::String> = type_of(program); } heft_record::Error::Output { path, cause } => { let _: Exactly<std::path::PathBuf> = type_of(path); let _: Exactly<std::io::Error> = type_of(cause); } heft_record::Error::NoCache(_0) => { let _: Exactly<std::string::String> = type_of(_0); } heft_record::Error::NoSubject(_0) => { let _: Exactly<std::string::String> = type_of(_0); } heft_record::Error::Faults(_0) => { let _: Exactly<heft_faults::Refusal> = type_of(_0); } heft_record::Error::CannotAttach(_0) => { let _: Exactly<std::string::String> = type_of(_0); } heft_record::Error::System { action, cause } => { let _: Exactly<&'static str> = type_of(action); let _: Exactly<std::io::Error> = type_of(cause); } } }
fn Error_exit_status<'this>(_0: &'this heft_record::Error) -> u8 { <heft_record::Error>::exit_status(_0) }
fn Error_traits_0(it: heft_record::Error) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::fmt::Debug + std::error::Error + std::fmt::Display { it }

use heft_record::MAX_STACK_SAMPLE as _;
const _: () = assert!(heft_record::MAX_STACK_SAMPLE == heft_faults::MAX_STACK_SAMPLE);

use heft_record::MAX_BUFFER as _;
const _: () = assert!(heft_record::MAX_BUFFER == heft_wire::MAX_BYTES);

use heft_record::MIN_BUFFER as _;
const _: () = assert!(heft_record::MIN_BUFFER == heft_wire::MIN_BYTES);

use heft_record::Caller as _;
fn Caller_literal() -> heft_record::Caller { let uid: u32 = any(); let gid: u32 = any(); heft_record::Caller { uid, gid } }
fn Caller_pattern(it: &heft_record::Caller) { match it { heft_record::Caller { uid, gid } => { let _: Exactly<u32> = type_of(uid); let _: Exactly<u32> = type_of(gid); } } }
fn Caller_of_sudo() -> std::option::Option<heft_record::Caller> { <heft_record::Caller>::of_sudo() }
fn Caller_user(_0: heft_record::Caller) -> heft_faults::User { <heft_record::Caller>::user(_0) }
fn Caller_take_over(_0: heft_record::Caller, _1: &mut std::process::Command) { <heft_record::Caller>::take_over(_0, _1) }
fn Caller_traits_0(it: heft_record::Caller) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug { it }

use heft_record::cached_library as _;
fn cached_library(_0: &[u8]) -> std::result::Result<std::path::PathBuf, heft_record::Error> { heft_record::cached_library(_0) }

use heft_record::Recording as _;
fn Recording_start(_0: heft_record::Options) -> std::result::Result<heft_record::Recording, heft_record::Error> { <heft_record::Recording>::start(_0) }
fn Recording_notes<'this>(_0: &'this heft_record::Recording) -> &'this [std::string::String] { <heft_record::Recording>::notes(_0) }
fn Recording_path<'this>(_0: &'this heft_record::Recording) -> &'this std::path::Path { <heft_record::Recording>::path(_0) }
fn Recording_record<'this>(_0: &'this mut heft_record::Recording, _1: &mut impl heft_record::Observer) -> std::result::Result<(), heft_record::Error> { <heft_record::Recording>::record(_0, _1) }
fn Recording_is_running<'this>(_0: &'this heft_record::Recording) -> bool { <heft_record::Recording>::is_running(_0) }
fn Recording_wait(_0: heft_record::Recording) -> std::result::Result<heft_profile::Ending, heft_record::Error> { <heft_record::Recording>::wait(_0) }
fn Recording_traits_0(it: heft_record::Recording) -> impl std::marker::Unpin { it }

use heft_record::Subject as _;
fn Subject_Command_literal() -> heft_record::Subject { let _0: std::vec::Vec<std::ffi::OsString> = any(); heft_record::Subject::Command(_0) }
fn Subject_Processes_literal() -> heft_record::Subject { let _0: std::vec::Vec<u32> = any(); heft_record::Subject::Processes(_0) }
fn Subject_Cgroup_literal() -> heft_record::Subject { let _0: std::path::PathBuf = any(); heft_record::Subject::Cgroup(_0) }
fn Subject_All_literal() -> heft_record::Subject { heft_record::Subject::All }
fn Subject_pattern(it: &heft_record::Subject) { match it { heft_record::Subject::Command(_0) => { let _: Exactly<std::vec::Vec<std::ffi::OsString>> = type_of(_0); } heft_record::Subject::Processes(_0) => { let _: Exactly<std::vec::Vec<u32>> = type_of(_0); } heft_record::Subject::Cgroup(_0) => { let _: Exactly<std::path::PathBuf> = type_of(_0); } heft_record::Subject::All => { } } }
fn Subject_traits_0(it: heft_record::Subject) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::fmt::Debug { it }

use heft_record::Trial as _;
fn Trial_literal() -> heft_record::Trial { let _0: std::process::Command = any(); heft_record::Trial(_0) }
fn Trial_pattern(it: &heft_record::Trial) { match it { heft_record::Trial(_0) => { let _: Exactly<std::process::Command> = type_of(_0); } } }
fn Trial_trace_faults<'this>(_0: &'this mut heft_record::Trial, _1: heft_profile::FaultSource) -> std::result::Result<(), std::string::String> { <heft_record::Trial>::trace_faults(_0, _1) }
fn Trial_attach<'this>(_0: &'this mut heft_record::Trial) -> std::result::Result<(), std::string::String> { <heft_record::Trial>::attach(_0) }
fn Trial_may_trace_whole_system() -> std::result::Result<(), std::string::String> { <heft_record::Trial>::may_trace_whole_system() }
fn Trial_traits_0(it: heft_record::Trial) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin { it }

use heft_record::Options as _;
fn Options_literal() -> heft_record::Options { let subject: heft_record::Subject = any(); let records_heap: bool = any(); let needs_heap: bool = any(); let ignores_seccomp: bool = any(); let faults: std::option::Option<heft_record::FaultOptions> = any(); let output: std::option::Option<std::path::PathBuf> = any(); let sample_period: std::option::Option<u64> = any(); let sample_seed: std::option::Option<u64> = any(); let duration: std::option::Option<std::time::Duration> = any(); let buffer_bytes: std::option::Option<usize> = any(); let max_depth: u32 = any(); let max_file_bytes: std::option::Option<u64> = any(); let lookup: heft_symbols::Lookup = any(); heft_record::Options { subject, records_heap, needs_heap, ignores_seccomp, faults, output, sample_period, sample_seed, duration, buffer_bytes, max_depth, max_file_bytes, lookup } }
fn Options_pattern(it: &heft_record::Options) { match it { heft_record::Options { subject, records_heap, needs_heap, ignores_seccomp, faults, output, sample_period, sample_seed, duration, buffer_bytes, max_depth, max_file_bytes, lookup } => { let _: Exactly<heft_record::Subject> = type_of(subject); let _: Exactly<bool> = type_of(records_heap); let _: Exactly<bool> = type_of(needs_heap); let _: Exactly<bool> = type_of(ignores_seccomp); let _: Exactly<std::option::Option<heft_record::FaultOptions>> = type_of(faults); let _: Exactly<std::option::Option<std::path::PathBuf>> = type_of(output); let _: Exactly<std::option::Option<u64>> = type_of(sample_period); let _: Exactly<std::option::Option<u64>> = type_of(sample_seed); let _: Exactly<std::option::Option<std::time::Duration>> = type_of(duration); let _: Exactly<std::option::Option<usize>> = type_of(buffer_bytes); let _: Exactly<u32> = type_of(max_depth); let _: Exactly<std::option::Option<u64>> = type_of(max_file_bytes); let _: Exactly<heft_symbols::Lookup> = type_of(lookup); } } }
fn Options_traits_0(it: heft_record::Options) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::clone::Clone + std::fmt::Debug { it }

use heft_record::FaultOptions as _;
fn FaultOptions_literal() -> heft_record::FaultOptions { let source: std::option::Option<heft_profile::FaultSource> = any(); let stack_bytes: u32 = any(); heft_record::FaultOptions { source, stack_bytes } }
fn FaultOptions_pattern(it: &heft_record::FaultOptions) { match it { heft_record::FaultOptions { source, stack_bytes } => { let _: Exactly<std::option::Option<heft_profile::FaultSource>> = type_of(source); let _: Exactly<u32> = type_of(stack_bytes); } } }
fn FaultOptions_traits_0(it: heft_record::FaultOptions) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug { it }

use heft_record::Progress as _;
fn Progress_literal() -> heft_record::Progress { let elapsed: std::time::Duration = any(); let live_bytes: std::option::Option<i64> = any(); let faults: std::option::Option<u64> = any(); let file_bytes: u64 = any(); heft_record::Progress { elapsed, live_bytes, faults, file_bytes } }
fn Progress_pattern(it: &heft_record::Progress) { match it { heft_record::Progress { elapsed, live_bytes, faults, file_bytes } => { let _: Exactly<std::time::Duration> = type_of(elapsed); let _: Exactly<std::option::Option<i64>> = type_of(live_bytes); let _: Exactly<std::option::Option<u64>> = type_of(faults); let _: Exactly<u64> = type_of(file_bytes); } } }
fn Progress_traits_0(it: heft_record::Progress) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug { it }

use heft_record::Observer as _;
fn Observer_progress<'this, Own: heft_record::Observer>(_0: &'this mut Own, _1: heft_record::Progress) { <Own as heft_record::Observer>::progress(_0, _1) }
fn Observer_outlived_by<'this, Own: heft_record::Observer>(_0: &'this mut Own, _1: usize) { <Own as heft_record::Observer>::outlived_by(_0, _1) }
fn Observer_suspending<'this, Own: heft_record::Observer>(_0: &'this mut Own) { <Own as heft_record::Observer>::suspending(_0) }
fn Observer_object(it: &dyn heft_record::Observer) {}
#[derive(Clone, Copy, Debug)] struct Observer_required;
impl heft_record::Observer for Observer_required {
    fn progress(self: &mut Self, progress: heft_record::Progress) { unreachable!() }
    fn outlived_by(self: &mut Self, processes: usize) { unreachable!() }
    fn suspending(self: &mut Self) { unreachable!() }
}
#[derive(Clone, Copy, Debug)] struct Observer_all;
impl heft_record::Observer for Observer_all {
    fn progress(self: &mut Self, progress: heft_record::Progress) { unreachable!() }
    fn outlived_by(self: &mut Self, processes: usize) { unreachable!() }
    fn suspending(self: &mut Self) { unreachable!() }
}

use heft_record::replay::LANES as _;
const _: usize = heft_record::replay::LANES;

use heft_record::replay::FIRST_LANE_INDEX as _;
const _: usize = heft_record::replay::FIRST_LANE_INDEX;

use heft_record::replay::Step as _;
fn replay_Step_Append_literal() -> heft_record::replay::Step { let lane: usize = any(); let word: u64 = any(); heft_record::replay::Step::Append { lane, word } }
fn replay_Step_Overwrite_literal() -> heft_record::replay::Step { let index: usize = any(); let value: u32 = any(); heft_record::replay::Step::Overwrite { index, value } }
fn replay_Step_Round_literal() -> heft_record::replay::Step { heft_record::replay::Step::Round }
fn replay_Step_pattern(it: &heft_record::replay::Step) { match it { heft_record::replay::Step::Append { lane, word } => { let _: Exactly<usize> = type_of(lane); let _: Exactly<u64> = type_of(word); } heft_record::replay::Step::Overwrite { index, value } => { let _: Exactly<usize> = type_of(index); let _: Exactly<u32> = type_of(value); } heft_record::replay::Step::Round => { } } }
fn replay_Step_traits_0(it: heft_record::replay::Step) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug { it }

use heft_record::replay::replay as _;
fn replay_replay(_0: impl std::iter::Iterator<Item = heft_record::replay::Step>, _1: &std::path::Path) -> std::io::Result<()> { heft_record::replay::replay(_0, _1) }
