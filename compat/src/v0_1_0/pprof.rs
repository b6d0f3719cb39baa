// Written by `cargo xtask client`. If it stops compiling, mend the crate and not this file.

use crate::{Exactly, any, type_of};

use heft_pprof::DecodeError as _;
fn DecodeError(it: heft_pprof::DecodeError) -> prost::DecodeError { it }

use heft_pprof::Message as _;

use heft_pprof::Profile as _;
fn Profile_literal() -> heft_pprof::Profile { let sample_types: std::vec::Vec<heft_pprof::ValueType> = any(); let samples: std::vec::Vec<heft_pprof::Sample> = any(); let mappings: std::vec::Vec<heft_pprof::Mapping> = any(); let locations: std::vec::Vec<heft_pprof::Location> = any(); let functions: std::vec::Vec<heft_pprof::Function> = any(); let strings: std::vec::Vec<std::vec::Vec<u8>> = any(); let time_nanos: i64 = any(); let duration_nanos: i64 = any(); let period_type: std::option::Option<heft_pprof::ValueType> = any(); let period: i64 = any(); let comments: std::vec::Vec<i64> = any(); let default_sample_type: i64 = any(); heft_pprof::Profile { sample_types, samples, mappings, locations, functions, strings, time_nanos, duration_nanos, period_type, period, comments, default_sample_type } }
fn Profile_pattern(it: &heft_pprof::Profile) { match it { heft_pprof::Profile { sample_types, samples, mappings, locations, functions, strings, time_nanos, duration_nanos, period_type, period, comments, default_sample_type } => { let _: Exactly<std::vec::Vec<heft_pprof::ValueType>> = type_of(sample_types); let _: Exactly<std::vec::Vec<heft_pprof::Sample>> = type_of(samples); let _: Exactly<std::vec::Vec<heft_pprof::Mapping>> = type_of(mappings); let _: Exactly<std::vec::Vec<heft_pprof::Location>> = type_of(locations); let _: Exactly<std::vec::Vec<heft_pprof::Function>> = type_of(functions); let _: Exactly<std::vec::Vec<std::vec::Vec<u8>>> = type_of(strings); let _: Exactly<i64> = type_of(time_nanos); let _: Exactly<i64> = type_of(duration_nanos); let _: Exactly<std::option::Option<heft_pprof::ValueType>> = type_of(period_type); let _: Exactly<i64> = type_of(period); let _: Exactly<std::vec::Vec<i64>> = type_of(comments); let _: Exactly<i64> = type_of(default_sample_type); } } }
fn Profile_traits_0(it: heft_pprof::Profile) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::cmp::PartialEq + prost::Message + std::default::Default + std::fmt::Debug { it }

use heft_pprof::ValueType as _;
fn ValueType_literal() -> heft_pprof::ValueType { let name: i64 = any(); let unit: i64 = any(); heft_pprof::ValueType { name, unit } }
fn ValueType_pattern(it: &heft_pprof::ValueType) { match it { heft_pprof::ValueType { name, unit } => { let _: Exactly<i64> = type_of(name); let _: Exactly<i64> = type_of(unit); } } }
fn ValueType_traits_0(it: heft_pprof::ValueType) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::cmp::PartialEq + prost::Message + std::default::Default + std::fmt::Debug { it }

use heft_pprof::Sample as _;
fn Sample_literal() -> heft_pprof::Sample { let location_ids: std::vec::Vec<u64> = any(); let values: std::vec::Vec<i64> = any(); heft_pprof::Sample { location_ids, values } }
fn Sample_pattern(it: &heft_pprof::Sample) { match it { heft_pprof::Sample { location_ids, values } => { let _: Exactly<std::vec::Vec<u64>> = type_of(location_ids); let _: Exactly<std::vec::Vec<i64>> = type_of(values); } } }
fn Sample_traits_0(it: heft_pprof::Sample) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::cmp::PartialEq + prost::Message + std::default::Default + std::fmt::Debug { it }

use heft_pprof::Mapping as _;
fn Mapping_literal() -> heft_pprof::Mapping { let id: u64 = any(); let memory_start: u64 = any(); let memory_limit: u64 = any(); let file_offset: u64 = any(); let file: i64 = any(); let build_id: i64 = any(); let has_functions: bool = any(); let has_files: bool = any(); let has_lines: bool = any(); let has_inline_frames: bool = any(); heft_pprof::Mapping { id, memory_start, memory_limit, file_offset, file, build_id, has_functions, has_files, has_lines, has_inline_frames } }
fn Mapping_pattern(it: &heft_pprof::Mapping) { match it { heft_pprof::Mapping { id, memory_start, memory_limit, file_offset, file, build_id, has_functions, has_files, has_lines, has_inline_frames } => { let _: Exactly<u64> = type_of(id); let _: Exactly<u64> = type_of(memory_start); let _: Exactly<u64> = type_of(memory_limit); let _: Exactly<u64> = type_of(file_offset); let _: Exactly<i64> = type_of(file); let _: Exactly<i64> = type_of(build_id); let _: Exactly<bool> = type_of(has_functions); let _: Exactly<bool> = type_of(has_files); let _: Exactly<bool> = type_of(has_lines); let _: Exactly<bool> = type_of(has_inline_frames); } } }
fn Mapping_traits_0(it: heft_pprof::Mapping) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::cmp::PartialEq + prost::Message + std::default::Default + std::fmt::Debug { it }

use heft_pprof::Location as _;
fn Location_literal() -> heft_pprof::Location { let id: u64 = any(); let mapping_id: u64 = any(); let address: u64 = any(); let lines: std::vec::Vec<heft_pprof::Line> = any(); heft_pprof::Location { id, mapping_id, address, lines } }
fn Location_pattern(it: &heft_pprof::Location) { match it { heft_pprof::Location { id, mapping_id, address, lines } => { let _: Exactly<u64> = type_of(id); let _: Exactly<u64> = type_of(mapping_id); let _: Exactly<u64> = type_of(address); let _: Exactly<std::vec::Vec<heft_pprof::Line>> = type_of(lines); } } }
fn Location_traits_0(it: heft_pprof::Location) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::cmp::PartialEq + prost::Message + std::default::Default + std::fmt::Debug { it }

use heft_pprof::Line as _;
fn Line_literal() -> heft_pprof::Line { let function_id: u64 = any(); let line: i64 = any(); heft_pprof::Line { function_id, line } }
fn Line_pattern(it: &heft_pprof::Line) { match it { heft_pprof::Line { function_id, line } => { let _: Exactly<u64> = type_of(function_id); let _: Exactly<i64> = type_of(line); } } }
fn Line_traits_0(it: heft_pprof::Line) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::cmp::PartialEq + prost::Message + std::default::Default + std::fmt::Debug { it }

use heft_pprof::Function as _;
fn Function_literal() -> heft_pprof::Function { let id: u64 = any(); let name: i64 = any(); let system_name: i64 = any(); let file: i64 = any(); heft_pprof::Function { id, name, system_name, file } }
fn Function_pattern(it: &heft_pprof::Function) { match it { heft_pprof::Function { id, name, system_name, file } => { let _: Exactly<u64> = type_of(id); let _: Exactly<i64> = type_of(name); let _: Exactly<i64> = type_of(system_name); let _: Exactly<i64> = type_of(file); } } }
fn Function_traits_0(it: heft_pprof::Function) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::cmp::PartialEq + prost::Message + std::default::Default + std::fmt::Debug { it }

use heft_pprof::sample_types as _;
fn sample_types(_0: heft_profile::query::Metric) -> std::vec::Vec<(std::string::String, heft_profile::query::Unit)> { heft_pprof::sample_types(_0) }
