// Written by `cargo xtask client`. If it stops compiling, mend the crate and not this file.

use crate::{Exactly, any, type_of};

use heft_import::Dump as _;
fn Dump_pattern(it: &heft_import::Dump) { match it { heft_import::Dump { is_jemallocs, sample_period, records, addresses, thread_names, mappings, symbols, warnings, .. } => { let _: Exactly<bool> = type_of(is_jemallocs); let _: Exactly<std::option::Option<u64>> = type_of(sample_period); let _: Exactly<std::vec::Vec<heft_import::dump::Record>> = type_of(records); let _: Exactly<std::vec::Vec<u64>> = type_of(addresses); let _: Exactly<std::collections::BTreeMap<u32, std::string::String>> = type_of(thread_names); let _: Exactly<std::vec::Vec<heft_import::dump::Mapping>> = type_of(mappings); let _: Exactly<std::option::Option<heft_import::dump::Symbols>> = type_of(symbols); let _: Exactly<std::vec::Vec<std::string::String>> = type_of(warnings); } } }
fn Dump_parse(_0: std::string::String) -> std::result::Result<heft_import::Dump, heft_import::Cause> { <heft_import::Dump>::parse(_0) }
fn Dump_text<'this>(_0: &'this heft_import::Dump) -> &'this str { <heft_import::Dump>::text(_0) }
fn Dump_program<'this>(_0: &'this heft_import::Dump) -> std::option::Option<&'this str> { <heft_import::Dump>::program(_0) }
fn Dump_has_lifetime_counts<'this>(_0: &'this heft_import::Dump) -> bool { <heft_import::Dump>::has_lifetime_counts(_0) }
fn Dump_traits_0(it: heft_import::Dump) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::fmt::Debug + std::default::Default { it }

use heft_import::Lookup as _;
fn Lookup(it: heft_import::Lookup) -> heft_symbols::Lookup { it }

use heft_import::Frame as _;
fn Frame_literal() -> heft_import::Frame { let address: u64 = any(); let library: std::option::Option<usize> = any(); let offset: u64 = any(); let code: heft_symbols::Code = any(); heft_import::Frame { address, library, offset, code } }
fn Frame_pattern(it: &heft_import::Frame) { match it { heft_import::Frame { address, library, offset, code } => { let _: Exactly<u64> = type_of(address); let _: Exactly<std::option::Option<usize>> = type_of(library); let _: Exactly<u64> = type_of(offset); let _: Exactly<heft_symbols::Code> = type_of(code); } } }
fn Frame_traits_0(it: heft_import::Frame) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::fmt::Debug + std::default::Default { it }

use heft_import::Resolver as _;
fn Resolver_pattern(it: &heft_import::Resolver) { match it { heft_import::Resolver { libraries, frames, warnings, .. } => { let _: Exactly<std::vec::Vec<_>> = type_of(libraries); let _: Exactly<std::vec::Vec<heft_import::Frame>> = type_of(frames); let _: Exactly<std::vec::Vec<std::string::String>> = type_of(warnings); } } }
fn Resolver_new(_0: heft_symbols::Lookup) -> heft_import::Resolver { <heft_import::Resolver>::new(_0) }
fn Resolver_resolve<'this>(_0: &'this mut heft_import::Resolver, _1: &heft_import::Dump, _2: &std::path::Path) -> std::vec::Vec<u32> { <heft_import::Resolver>::resolve(_0, _1, _2) }
fn Resolver_traits_0(it: heft_import::Resolver) -> impl std::marker::Send + std::marker::Unpin + std::default::Default { it }

use heft_import::Input as _;
fn Input_Recording_literal() -> heft_import::Input { let _0: std::boxed::Box<heft_profile::Profile> = any(); heft_import::Input::Recording(_0) }
fn Input_Dump_literal() -> heft_import::Input { let _0: std::boxed::Box<heft_import::Dump> = any(); heft_import::Input::Dump(_0) }
fn Input_pattern(it: &heft_import::Input) { match it { heft_import::Input::Recording(_0) => { let _: Exactly<std::boxed::Box<heft_profile::Profile>> = type_of(_0); } heft_import::Input::Dump(_0) => { let _: Exactly<std::boxed::Box<heft_import::Dump>> = type_of(_0); } } }
fn Input_traits_0(it: heft_import::Input) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin { it }

use heft_import::Cause as _;
fn Cause_Io_literal() -> heft_import::Cause { let _0: std::io::Error = any(); heft_import::Cause::Io(_0) }
fn Cause_Recording_literal() -> heft_import::Cause { let _0: heft_trace::Error = any(); heft_import::Cause::Recording(_0) }
fn Cause_Compression_literal() -> heft_import::Cause { let _0: &'static str = any(); let _1: std::io::Error = any(); heft_import::Cause::Compression(_0, _1) }
fn Cause_TooLarge_literal() -> heft_import::Cause { let _0: &'static str = any(); heft_import::Cause::TooLarge(_0) }
fn Cause_Unknown_literal() -> heft_import::Cause { let _0: std::string::String = any(); heft_import::Cause::Unknown(_0) }
fn Cause_Seems_literal() -> heft_import::Cause { let _0: &'static str = any(); heft_import::Cause::Seems(_0) }
fn Cause_Unsupported_literal() -> heft_import::Cause { let _0: &'static str = any(); heft_import::Cause::Unsupported(_0) }
fn Cause_NotOfHeap_literal() -> heft_import::Cause { let _0: std::string::String = any(); heft_import::Cause::NotOfHeap(_0) }
fn Cause_NoFaults_literal() -> heft_import::Cause { heft_import::Cause::NoFaults }
fn Cause_Damaged_literal() -> heft_import::Cause { let format: &'static str = any(); let problem: std::string::String = any(); heft_import::Cause::Damaged { format, problem } }
fn Cause_Line_literal() -> heft_import::Cause { let line: usize = any(); let problem: std::string::String = any(); heft_import::Cause::Line { line, problem } }
fn Cause_pattern(it: &heft_import::Cause) { match it { heft_import::Cause::Io(_0) => { let _: Exactly<std::io::Error> = type_of(_0); } heft_import::Cause::Recording(_0) => { let _: Exactly<heft_trace::Error> = type_of(_0); } heft_import::Cause::Compression(_0, _1) => { let _: Exactly<&'static str> = type_of(_0); let _: Exactly<std::io::Error> = type_of(_1); } heft_import::Cause::TooLarge(_0) => { let _: Exactly<&'static str> = type_of(_0); } heft_import::Cause::Unknown(_0) => { let _: Exactly<std::string::String> = type_of(_0); } heft_import::Cause::Seems(_0) => { let _: Exactly<&'static str> = type_of(_0); } heft_import::Cause::Unsupported(_0) => { let _: Exactly<&'static str> = type_of(_0); } heft_import::Cause::NotOfHeap(_0) => { let _: Exactly<std::string::String> = type_of(_0); } heft_import::Cause::NoFaults => { } heft_import::Cause::Damaged { format, problem } => { let _: Exactly<&'static str> = type_of(format); let _: Exactly<std::string::String> = type_of(problem); } heft_import::Cause::Line { line, problem } => { let _: Exactly<usize> = type_of(line); let _: Exactly<std::string::String> = type_of(problem); } } }
fn Cause_traits_0(it: heft_import::Cause) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::fmt::Debug + std::error::Error + std::fmt::Display + std::convert::From<std::io::Error> + std::convert::From<heft_trace::Error> { it }

use heft_import::Error as _;
fn Error_literal() -> heft_import::Error { let path: std::path::PathBuf = any(); let cause: heft_import::Cause = any(); heft_import::Error { path, cause } }
fn Error_pattern(it: &heft_import::Error) { match it { heft_import::Error { path, cause } => { let _: Exactly<std::path::PathBuf> = type_of(path); let _: Exactly<heft_import::Cause> = type_of(cause); } } }
fn Error_traits_0(it: heft_import::Error) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::fmt::Debug + std::error::Error + std::fmt::Display { it }

use heft_import::open as _;
fn open(_0: &std::path::Path) -> std::result::Result<heft_import::Input, heft_import::Error> { heft_import::open(_0) }

use heft_import::open_with as _;
fn open_with(_0: &std::path::Path, _1: &heft_symbols::Lookup) -> std::result::Result<heft_import::Input, heft_import::Error> { heft_import::open_with(_0, _1) }

use heft_import::open_profiles as _;
fn open_profiles(_0: &[std::path::PathBuf], _1: &heft_symbols::Lookup, _2: &dyn std::ops::Fn(u64)) -> std::result::Result<std::vec::Vec<heft_profile::Profile>, heft_import::Error> { heft_import::open_profiles(_0, _1, _2) }

use heft_import::debuginfod::Error as _;
fn debuginfod_Error_NotANumber_literal() -> heft_import::debuginfod::Error { let _0: &'static str = any(); let _1: std::string::String = any(); heft_import::debuginfod::Error::NotANumber(_0, _1) }
fn debuginfod_Error_Headers_literal() -> heft_import::debuginfod::Error { let _0: std::io::Error = any(); heft_import::debuginfod::Error::Headers(_0) }
fn debuginfod_Error_NoCache_literal() -> heft_import::debuginfod::Error { heft_import::debuginfod::Error::NoCache }
fn debuginfod_Error_pattern(it: &heft_import::debuginfod::Error) { match it { heft_import::debuginfod::Error::NotANumber(_0, _1) => { let _: Exactly<&'static str> = type_of(_0); let _: Exactly<std::string::String> = type_of(_1); } heft_import::debuginfod::Error::Headers(_0) => { let _: Exactly<std::io::Error> = type_of(_0); } heft_import::debuginfod::Error::NoCache => { } } }
fn debuginfod_Error_traits_0(it: heft_import::debuginfod::Error) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::fmt::Debug + std::error::Error + std::fmt::Display { it }

use heft_import::debuginfod::Debuginfod as _;
fn debuginfod_Debuginfod_pattern(it: &heft_import::debuginfod::Debuginfod) { match it { heft_import::debuginfod::Debuginfod { ignores_misses, .. } => { let _: Exactly<bool> = type_of(ignores_misses); } } }
fn debuginfod_Debuginfod_from_environment(_0: fn(&str)) -> std::result::Result<std::option::Option<heft_import::debuginfod::Debuginfod>, heft_import::debuginfod::Error> { <heft_import::debuginfod::Debuginfod>::from_environment(_0) }
fn debuginfod_Debuginfod_traits_0(it: heft_import::debuginfod::Debuginfod) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::fmt::Debug + heft_symbols::Server { it }

use heft_import::dump::Mapping as _;
fn dump_Mapping_literal() -> heft_import::dump::Mapping { let range: std::ops::Range<u64> = any(); let file_offset: u64 = any(); let path: std::string::String = any(); heft_import::dump::Mapping { range, file_offset, path } }
fn dump_Mapping_pattern(it: &heft_import::dump::Mapping) { match it { heft_import::dump::Mapping { range, file_offset, path } => { let _: Exactly<std::ops::Range<u64>> = type_of(range); let _: Exactly<u64> = type_of(file_offset); let _: Exactly<std::string::String> = type_of(path); } } }
fn dump_Mapping_traits_0(it: heft_import::dump::Mapping) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_import::dump::Dump as _;
fn dump_Dump(it: heft_import::dump::Dump) -> heft_import::Dump { it }

use heft_import::dump::Pair as _;
fn dump_Pair(it: heft_import::dump::Pair) -> [f64; 2] { it }

use heft_import::dump::Record as _;
fn dump_Record_literal() -> heft_import::dump::Record { let stack: std::ops::Range<usize> = any(); let thread: std::option::Option<u32> = any(); let live: heft_import::dump::Pair = any(); let allocated: heft_import::dump::Pair = any(); let samples: [u64; 2] = any(); heft_import::dump::Record { stack, thread, live, allocated, samples } }
fn dump_Record_pattern(it: &heft_import::dump::Record) { match it { heft_import::dump::Record { stack, thread, live, allocated, samples } => { let _: Exactly<std::ops::Range<usize>> = type_of(stack); let _: Exactly<std::option::Option<u32>> = type_of(thread); let _: Exactly<heft_import::dump::Pair> = type_of(live); let _: Exactly<heft_import::dump::Pair> = type_of(allocated); let _: Exactly<[u64; 2]> = type_of(samples); } } }
fn dump_Record_traits_0(it: heft_import::dump::Record) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq { it }

use heft_import::dump::Symbols as _;
fn dump_Symbols_literal() -> heft_import::dump::Symbols { let program: std::string::String = any(); let names: rustc_hash::FxHashMap<u64, std::vec::Vec<std::string::String>> = any(); heft_import::dump::Symbols { program, names } }
fn dump_Symbols_pattern(it: &heft_import::dump::Symbols) { match it { heft_import::dump::Symbols { program, names } => { let _: Exactly<std::string::String> = type_of(program); let _: Exactly<rustc_hash::FxHashMap<u64, std::vec::Vec<std::string::String>>> = type_of(names); } } }
fn dump_Symbols_traits_0(it: heft_import::dump::Symbols) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::fmt::Debug + std::default::Default { it }

use heft_import::late_names::Finding as _;
fn late_names_Finding_literal() -> heft_import::late_names::Finding { let library: heft_profile::LibraryId = any(); let source: std::option::Option<std::path::PathBuf> = any(); let improved: std::vec::Vec<heft_profile::FrameId> = any(); let unnamed: usize = any(); let mismatches: std::vec::Vec<std::path::PathBuf> = any(); heft_import::late_names::Finding { library, source, improved, unnamed, mismatches } }
fn late_names_Finding_pattern(it: &heft_import::late_names::Finding) { match it { heft_import::late_names::Finding { library, source, improved, unnamed, mismatches } => { let _: Exactly<heft_profile::LibraryId> = type_of(library); let _: Exactly<std::option::Option<std::path::PathBuf>> = type_of(source); let _: Exactly<std::vec::Vec<heft_profile::FrameId>> = type_of(improved); let _: Exactly<usize> = type_of(unnamed); let _: Exactly<std::vec::Vec<std::path::PathBuf>> = type_of(mismatches); } } }
fn late_names_Finding_traits_0(it: heft_import::late_names::Finding) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe { it }

use heft_import::late_names::add_names as _;
fn late_names_add_names(_0: &mut heft_profile::Profile, _1: &heft_symbols::Lookup) -> std::vec::Vec<heft_import::late_names::Finding> { heft_import::late_names::add_names(_0, _1) }

use heft_import::late_names::refusals as _;
fn late_names_refusals(_0: &heft_profile::Profile, _1: &[heft_import::late_names::Finding], _2: &heft_symbols::Lookup) -> std::vec::Vec<std::string::String> { heft_import::late_names::refusals(_0, _1, _2) }

use heft_import::remote::Error as _;
fn remote_Error_NotHeap_literal() -> heft_import::remote::Error { let _0: std::string::String = any(); heft_import::remote::Error::NotHeap(_0) }
fn remote_Error_Fetch_literal() -> heft_import::remote::Error { let url: std::string::String = any(); let cause: ureq::Error = any(); heft_import::remote::Error::Fetch { url, cause } }
fn remote_Error_Answer_literal() -> heft_import::remote::Error { let url: std::string::String = any(); let cause: heft_import::Cause = any(); heft_import::remote::Error::Answer { url, cause } }
fn remote_Error_NoSymbols_literal() -> heft_import::remote::Error { let _0: std::string::String = any(); heft_import::remote::Error::NoSymbols(_0) }
fn remote_Error_pattern(it: &heft_import::remote::Error) { match it { heft_import::remote::Error::NotHeap(_0) => { let _: Exactly<std::string::String> = type_of(_0); } heft_import::remote::Error::Fetch { url, cause } => { let _: Exactly<std::string::String> = type_of(url); let _: Exactly<ureq::Error> = type_of(cause); } heft_import::remote::Error::Answer { url, cause } => { let _: Exactly<std::string::String> = type_of(url); let _: Exactly<heft_import::Cause> = type_of(cause); } heft_import::remote::Error::NoSymbols(_0) => { let _: Exactly<std::string::String> = type_of(_0); } } }
fn remote_Error_traits_0(it: heft_import::remote::Error) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::fmt::Debug + std::error::Error + std::fmt::Display { it }

use heft_import::remote::Remote as _;
fn remote_Remote_pattern(it: &heft_import::remote::Remote) { match it { heft_import::remote::Remote { url, host, .. } => { let _: Exactly<std::string::String> = type_of(url); let _: Exactly<std::string::String> = type_of(host); } } }
fn remote_Remote_new(_0: &str) -> std::result::Result<heft_import::remote::Remote, heft_import::remote::Error> { <heft_import::remote::Remote>::new(_0) }
fn remote_Remote_dump<'this>(_0: &'this heft_import::remote::Remote) -> std::result::Result<heft_import::Dump, heft_import::remote::Error> { <heft_import::remote::Remote>::dump(_0) }
fn remote_Remote_symbolised_dump<'this>(_0: &'this heft_import::remote::Remote) -> std::result::Result<heft_import::Dump, heft_import::remote::Error> { <heft_import::remote::Remote>::symbolised_dump(_0) }
fn remote_Remote_traits_0(it: heft_import::remote::Remote) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin { it }

use heft_import::remote::is_url as _;
fn remote_is_url(_0: &str) -> bool { heft_import::remote::is_url(_0) }

use heft_import::remote::tls as _;
fn remote_tls(_0: ureq::tls::RootCerts) -> ureq::tls::TlsConfig { heft_import::remote::tls(_0) }
