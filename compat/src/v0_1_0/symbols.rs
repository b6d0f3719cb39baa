// Written by `cargo xtask client`. If it stops compiling, mend the crate and not this file.

use crate::{Exactly, any, type_of};

use heft_symbols::Contents as _;
fn Contents_pattern(it: &heft_symbols::Contents) { match it { heft_symbols::Contents { image, version, .. } => { let _: Exactly<heft_symbols::Image> = type_of(image); let _: Exactly<heft_symbols::Version> = type_of(version); } } }
fn Contents_of(_0: std::fs::File, _1: bool) -> std::io::Result<heft_symbols::Contents> { <heft_symbols::Contents>::of(_0, _1) }
fn Contents_in_memory(_0: std::vec::Vec<u8>) -> heft_symbols::Contents { <heft_symbols::Contents>::in_memory(_0) }
fn Contents_is_unchanged<'this>(_0: &'this heft_symbols::Contents) -> bool { <heft_symbols::Contents>::is_unchanged(_0) }
fn Contents_is_held_unchanged<'this>(_0: &'this heft_symbols::Contents) -> bool { <heft_symbols::Contents>::is_held_unchanged(_0) }
fn Contents_is_of<'this>(_0: &'this heft_symbols::Contents, _1: &std::fs::File) -> bool { <heft_symbols::Contents>::is_of(_0, _1) }
fn Contents_traits_0(it: heft_symbols::Contents) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::clone::Clone { it }

use heft_symbols::Version as _;
fn Version(it: heft_symbols::Version) -> [u64; 5] { it }

use heft_symbols::demangle as _;
fn demangle(_0: &str) -> std::string::String { heft_symbols::demangle(_0) }

use heft_symbols::demangle_in_full as _;
fn demangle_in_full(_0: &str) -> std::string::String { heft_symbols::demangle_in_full(_0) }

use heft_symbols::Scope as _;
fn Scope_literal() -> heft_symbols::Scope { let name: std::option::Option<std::string::String> = any(); let file: std::option::Option<std::string::String> = any(); let line: u32 = any(); let repeated_directory: std::option::Option<std::string::String> = any(); heft_symbols::Scope { name, file, line, repeated_directory } }
fn Scope_pattern(it: &heft_symbols::Scope) { match it { heft_symbols::Scope { name, file, line, repeated_directory } => { let _: Exactly<std::option::Option<std::string::String>> = type_of(name); let _: Exactly<std::option::Option<std::string::String>> = type_of(file); let _: Exactly<u32> = type_of(line); let _: Exactly<std::option::Option<std::string::String>> = type_of(repeated_directory); } } }
fn Scope_file_as_binutils<'this>(_0: &'this heft_symbols::Scope) -> std::option::Option<std::string::String> { <heft_symbols::Scope>::file_as_binutils(_0) }
fn Scope_traits_0(it: heft_symbols::Scope) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::fmt::Debug + std::default::Default + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_symbols::Image as _;
fn Image_copy(_0: &std::fs::File) -> std::io::Result<heft_symbols::Image> { <heft_symbols::Image>::copy(_0) }
fn Image_map(_0: &std::fs::File) -> std::io::Result<heft_symbols::Image> { <heft_symbols::Image>::map(_0) }
fn Image_open(_0: &std::path::Path) -> std::option::Option<heft_symbols::Image> { <heft_symbols::Image>::open(_0) }
fn Image_open_build(_0: &std::path::Path, _1: &[u8]) -> std::option::Option<heft_symbols::Image> { <heft_symbols::Image>::open_build(_0, _1) }
fn Image_build_id<'this>(_0: &'this heft_symbols::Image) -> std::option::Option<&'this [u8]> { <heft_symbols::Image>::build_id(_0) }
fn Image_address_of<'this>(_0: &'this heft_symbols::Image, _1: u64) -> std::option::Option<u64> { <heft_symbols::Image>::address_of(_0, _1) }
fn Image_address_of_mapping<'this>(_0: &'this heft_symbols::Image, _1: u64, _2: u64) -> std::option::Option<u64> { <heft_symbols::Image>::address_of_mapping(_0, _1, _2) }
fn Image_fixed_code<'this>(_0: &'this heft_symbols::Image) -> std::option::Option<(std::ops::Range<u64>, u64)> { <heft_symbols::Image>::fixed_code(_0) }
fn Image_extent<'this>(_0: &'this heft_symbols::Image, _1: u64) -> std::option::Option<std::ops::Range<u64>> { <heft_symbols::Image>::extent(_0, _1) }
fn Image_placed_from<'this>(_0: &'this heft_symbols::Image, _1: u64) -> std::option::Option<heft_symbols::Placed> { <heft_symbols::Image>::placed_from(_0, _1) }
fn Image_unwind_sections<'this>(_0: &'this heft_symbols::Image) -> heft_symbols::UnwindSections { <heft_symbols::Image>::unwind_sections(_0) }
fn Image_follows_call<'this>(_0: &'this heft_symbols::Image, _1: u64) -> bool { <heft_symbols::Image>::follows_call(_0, _1) }
fn Image_count_strays<'this>(_0: &'this heft_symbols::Image, _1: impl std::iter::Iterator<Item = u64>) -> usize { <heft_symbols::Image>::count_strays(_0, _1) }
fn Image_traits_0(it: heft_symbols::Image) -> impl std::marker::Unpin + std::clone::Clone + std::marker::Send + std::marker::Sync + stable_deref_trait::StableDeref + stable_deref_trait::CloneStableDeref + std::ops::Deref<Target = [u8]> + std::fmt::Debug + std::convert::From<std::vec::Vec<u8>> + std::default::Default { it }

use heft_symbols::Placed as _;
fn Placed_literal() -> heft_symbols::Placed { let address: u64 = any(); let bytes: heft_symbols::Image = any(); heft_symbols::Placed { address, bytes } }
fn Placed_pattern(it: &heft_symbols::Placed) { match it { heft_symbols::Placed { address, bytes } => { let _: Exactly<u64> = type_of(address); let _: Exactly<heft_symbols::Image> = type_of(bytes); } } }
fn Placed_traits_0(it: heft_symbols::Placed) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin { it }

use heft_symbols::UnwindSections as _;
fn UnwindSections_literal() -> heft_symbols::UnwindSections { let index: std::option::Option<heft_symbols::Placed> = any(); let entries: std::option::Option<heft_symbols::Placed> = any(); let entry_point: u64 = any(); heft_symbols::UnwindSections { index, entries, entry_point } }
fn UnwindSections_pattern(it: &heft_symbols::UnwindSections) { match it { heft_symbols::UnwindSections { index, entries, entry_point } => { let _: Exactly<std::option::Option<heft_symbols::Placed>> = type_of(index); let _: Exactly<std::option::Option<heft_symbols::Placed>> = type_of(entries); let _: Exactly<u64> = type_of(entry_point); } } }
fn UnwindSections_traits_0(it: heft_symbols::UnwindSections) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin { it }

use heft_symbols::Loading as _;
fn Loading_Glibc_literal() -> heft_symbols::Loading { let needed: std::vec::Vec<std::string::String> = any(); heft_symbols::Loading::Glibc { needed } }
fn Loading_OtherLoader_literal() -> heft_symbols::Loading { let _0: std::string::String = any(); heft_symbols::Loading::OtherLoader(_0) }
fn Loading_Static_literal() -> heft_symbols::Loading { heft_symbols::Loading::Static }
fn Loading_OtherMachine_literal() -> heft_symbols::Loading { heft_symbols::Loading::OtherMachine }
fn Loading_Script_literal() -> heft_symbols::Loading { let _0: std::string::String = any(); heft_symbols::Loading::Script(_0) }
fn Loading_Unknown_literal() -> heft_symbols::Loading { heft_symbols::Loading::Unknown }
fn Loading_pattern(it: &heft_symbols::Loading) { match it { heft_symbols::Loading::Glibc { needed } => { let _: Exactly<std::vec::Vec<std::string::String>> = type_of(needed); } heft_symbols::Loading::OtherLoader(_0) => { let _: Exactly<std::string::String> = type_of(_0); } heft_symbols::Loading::Static => { } heft_symbols::Loading::OtherMachine => { } heft_symbols::Loading::Script(_0) => { let _: Exactly<std::string::String> = type_of(_0); } heft_symbols::Loading::Unknown => { } } }
fn Loading_of(_0: &heft_symbols::Image) -> heft_symbols::Loading { <heft_symbols::Loading>::of(_0) }
fn Loading_traits_0(it: heft_symbols::Loading) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_symbols::own_allocator as _;
fn own_allocator(_0: &heft_symbols::Image) -> std::option::Option<&'static str> { heft_symbols::own_allocator(_0) }

use heft_symbols::unhooked_allocator_calls as _;
fn unhooked_allocator_calls(_0: &heft_symbols::Image) -> std::vec::Vec<&'static str> { heft_symbols::unhooked_allocator_calls(_0) }

use heft_symbols::Artefact as _;
fn Artefact_Executable_literal() -> heft_symbols::Artefact { heft_symbols::Artefact::Executable }
fn Artefact_DebugFile_literal() -> heft_symbols::Artefact { heft_symbols::Artefact::DebugFile }
const _: () = assert!(heft_symbols::Artefact::Executable as i128 == 0);
const _: () = assert!(heft_symbols::Artefact::DebugFile as i128 == 1);
fn Artefact_pattern(it: &heft_symbols::Artefact) { match it { heft_symbols::Artefact::Executable => { } heft_symbols::Artefact::DebugFile => { } } }
fn Artefact_traits_0(it: heft_symbols::Artefact) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_symbols::Lookup as _;
fn Lookup_literal() -> heft_symbols::Lookup { let program: std::option::Option<std::path::PathBuf> = any(); let prefixes: std::vec::Vec<std::path::PathBuf> = any(); let debug_directories: std::vec::Vec<std::path::PathBuf> = any(); let source_directories: std::vec::Vec<std::path::PathBuf> = any(); let server: std::option::Option<std::sync::Arc<dyn heft_symbols::Server>> = any(); heft_symbols::Lookup { program, prefixes, debug_directories, source_directories, server } }
fn Lookup_pattern(it: &heft_symbols::Lookup) { match it { heft_symbols::Lookup { program, prefixes, debug_directories, source_directories, server } => { let _: Exactly<std::option::Option<std::path::PathBuf>> = type_of(program); let _: Exactly<std::vec::Vec<std::path::PathBuf>> = type_of(prefixes); let _: Exactly<std::vec::Vec<std::path::PathBuf>> = type_of(debug_directories); let _: Exactly<std::vec::Vec<std::path::PathBuf>> = type_of(source_directories); let _: Exactly<std::option::Option<std::sync::Arc<dyn heft_symbols::Server>>> = type_of(server); } } }
fn Lookup_moved<'this>(_0: &'this heft_symbols::Lookup, _1: &std::path::Path) -> std::vec::Vec<std::path::PathBuf> { <heft_symbols::Lookup>::moved(_0, _1) }
fn Lookup_sources<'this>(_0: &'this heft_symbols::Lookup, _1: &std::path::Path) -> std::vec::Vec<std::path::PathBuf> { <heft_symbols::Lookup>::sources(_0, _1) }
fn Lookup_library<'this>(_0: &'this heft_symbols::Lookup, _1: &std::path::Path, _2: &[u8]) -> std::option::Option<(heft_symbols::Image, std::path::PathBuf)> { <heft_symbols::Lookup>::library(_0, _1, _2) }
fn Lookup_download<'this>(_0: &'this heft_symbols::Lookup, _1: &[u8], _2: heft_symbols::Artefact, _3: &std::path::Path) -> std::option::Option<(heft_symbols::Image, std::path::PathBuf)> { <heft_symbols::Lookup>::download(_0, _1, _2, _3) }
fn Lookup_traits_0(it: heft_symbols::Lookup) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::clone::Clone + std::fmt::Debug + std::default::Default { it }

use heft_symbols::Server as _;
fn Server_fetch<'this, Own: heft_symbols::Server>(_0: &'this Own, _1: &[u8], _2: heft_symbols::Artefact, _3: &std::path::Path) -> std::option::Option<std::path::PathBuf> { <Own as heft_symbols::Server>::fetch(_0, _1, _2, _3) }
fn Server(it: impl heft_symbols::Server) -> impl std::fmt::Debug + std::marker::Send + std::marker::Sync { it }
fn Server_object(it: &dyn heft_symbols::Server) {}
#[derive(Clone, Copy, Debug)] struct Server_required;
impl heft_symbols::Server for Server_required {
    fn fetch(self: &Self, build_id: &[u8], artefact: heft_symbols::Artefact, library: &std::path::Path) -> std::option::Option<std::path::PathBuf> { unreachable!() }
}
#[derive(Clone, Copy, Debug)] struct Server_all;
impl heft_symbols::Server for Server_all {
    fn fetch(self: &Self, build_id: &[u8], artefact: heft_symbols::Artefact, library: &std::path::Path) -> std::option::Option<std::path::PathBuf> { unreachable!() }
}

use heft_symbols::hex as _;
fn hex(_0: &[u8]) -> std::string::String { heft_symbols::hex(_0) }

use heft_symbols::NamingFiles as _;
fn NamingFiles_pattern(it: &heft_symbols::NamingFiles) { match it { heft_symbols::NamingFiles { mismatches, .. } => { let _: Exactly<std::vec::Vec<std::path::PathBuf>> = type_of(mismatches); } } }
fn NamingFiles_of(_0: &heft_symbols::Image, _1: &std::path::Path, _2: &heft_symbols::Lookup) -> heft_symbols::NamingFiles { <heft_symbols::NamingFiles>::of(_0, _1, _2) }
fn NamingFiles_find(_0: &std::path::Path, _1: &[u8], _2: &heft_symbols::Lookup) -> heft_symbols::NamingFiles { <heft_symbols::NamingFiles>::find(_0, _1, _2) }
fn NamingFiles_path<'this>(_0: &'this heft_symbols::NamingFiles) -> std::option::Option<&'this std::path::Path> { <heft_symbols::NamingFiles>::path(_0) }
fn NamingFiles_has_lines<'this>(_0: &'this heft_symbols::NamingFiles) -> bool { <heft_symbols::NamingFiles>::has_lines(_0) }
fn NamingFiles_load<'this>(_0: &'this heft_symbols::NamingFiles, _1: &heft_symbols::Lookup) -> heft_symbols::Symbols { <heft_symbols::NamingFiles>::load(_0, _1) }
fn NamingFiles_traits_0(it: heft_symbols::NamingFiles) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin { it }

use heft_symbols::NAMING_STACK_BYTES as _;
const _: usize = heft_symbols::NAMING_STACK_BYTES;

use heft_symbols::UNREADABLE as _;
const _: &str = heft_symbols::UNREADABLE;

use heft_symbols::start_naming as _;
fn start_naming<'scope, T: std::marker::Send + 'scope>(_0: &'scope std::thread::Scope<'scope, '_>, _1: impl std::ops::FnOnce() -> T + std::marker::Send + 'scope) -> impl std::ops::FnOnce() -> std::option::Option<T> { heft_symbols::start_naming::<T>(_0, _1) }

use heft_symbols::Location as _;
fn Location_literal() -> heft_symbols::Location { let function: std::sync::Arc<str> = any(); let file: std::option::Option<std::string::String> = any(); let line: u32 = any(); heft_symbols::Location { function, file, line } }
fn Location_pattern(it: &heft_symbols::Location) { match it { heft_symbols::Location { function, file, line } => { let _: Exactly<std::sync::Arc<str>> = type_of(function); let _: Exactly<std::option::Option<std::string::String>> = type_of(file); let _: Exactly<u32> = type_of(line); } } }
fn Location_traits_0(it: heft_symbols::Location) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_symbols::Code as _;
fn Code_literal() -> heft_symbols::Code { let symbol: std::option::Option<heft_symbols::Symbol> = any(); let scopes: std::vec::Vec<heft_symbols::Scope> = any(); heft_symbols::Code { symbol, scopes } }
fn Code_pattern(it: &heft_symbols::Code) { match it { heft_symbols::Code { symbol, scopes } => { let _: Exactly<std::option::Option<heft_symbols::Symbol>> = type_of(symbol); let _: Exactly<std::vec::Vec<heft_symbols::Scope>> = type_of(scopes); } } }
fn Code_traits_0(it: heft_symbols::Code) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::fmt::Debug + std::default::Default + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_symbols::Symbol as _;
fn Symbol_literal() -> heft_symbols::Symbol { let name: std::string::String = any(); let range: std::ops::Range<u64> = any(); heft_symbols::Symbol { name, range } }
fn Symbol_pattern(it: &heft_symbols::Symbol) { match it { heft_symbols::Symbol { name, range } => { let _: Exactly<std::string::String> = type_of(name); let _: Exactly<std::ops::Range<u64>> = type_of(range); } } }
fn Symbol_traits_0(it: heft_symbols::Symbol) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_symbols::Names as _;
fn Names_locations<'this>(_0: &'this mut heft_symbols::Names, _1: heft_symbols::Code) -> std::vec::Vec<heft_symbols::Location> { <heft_symbols::Names>::locations(_0, _1) }
fn Names_traits_0(it: heft_symbols::Names) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::default::Default { it }

use heft_symbols::Symbols as _;
fn Symbols_load(_0: &heft_symbols::Image, _1: &std::path::Path, _2: &heft_symbols::Lookup) -> heft_symbols::Symbols { <heft_symbols::Symbols>::load(_0, _1, _2) }
fn Symbols_describe<'this>(_0: &'this heft_symbols::Symbols, _1: u64) -> heft_symbols::Code { <heft_symbols::Symbols>::describe(_0, _1) }
fn Symbols_own_lines<'this>(_0: &'this heft_symbols::Symbols, _1: std::ops::Range<u64>, _2: &str) -> std::vec::Vec<u32> { <heft_symbols::Symbols>::own_lines(_0, _1, _2) }
fn Symbols_traits_0(it: heft_symbols::Symbols) -> impl std::marker::Send + std::marker::Unpin { it }

use heft_symbols::perf_map::Listed as _;
fn perf_map_Listed_Never_literal() -> heft_symbols::perf_map::Listed { heft_symbols::perf_map::Listed::Never }
fn perf_map_Listed_As_literal() -> heft_symbols::perf_map::Listed { let _0: std::string::String = any(); heft_symbols::perf_map::Listed::As(_0) }
fn perf_map_Listed_AsSeveral_literal() -> heft_symbols::perf_map::Listed { heft_symbols::perf_map::Listed::AsSeveral }
fn perf_map_Listed_pattern(it: &heft_symbols::perf_map::Listed) { match it { heft_symbols::perf_map::Listed::Never => { } heft_symbols::perf_map::Listed::As(_0) => { let _: Exactly<std::string::String> = type_of(_0); } heft_symbols::perf_map::Listed::AsSeveral => { } } }
fn perf_map_Listed_traits_0(it: heft_symbols::perf_map::Listed) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone + std::fmt::Debug + std::default::Default + std::cmp::PartialEq + std::cmp::Eq { it }

use heft_symbols::perf_map::read as _;
fn perf_map_read(_0: impl std::io::BufRead, _1: &mut std::collections::BTreeMap<u64, heft_symbols::perf_map::Listed>) -> std::vec::Vec<u64> { heft_symbols::perf_map::read(_0, _1) }
