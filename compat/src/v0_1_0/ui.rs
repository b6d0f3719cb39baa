// Written by `cargo xtask client`. If it stops compiling, mend the crate and not this file.

use crate::{Exactly, any, type_of};

use heft_ui::Lookup as _;
fn Lookup(it: heft_ui::Lookup) -> heft_symbols::Lookup { it }

use heft_ui::Error as _;
fn Error_File_literal() -> heft_ui::Error { let _0: heft_import::Error = any(); heft_ui::Error::File(_0) }
fn Error_Listen_literal() -> heft_ui::Error { let port: u16 = any(); let cause: std::io::Error = any(); heft_ui::Error::Listen { port, cause } }
fn Error_Serve_literal() -> heft_ui::Error { let _0: std::io::Error = any(); heft_ui::Error::Serve(_0) }
fn Error_pattern(it: &heft_ui::Error) { match it { heft_ui::Error::File(_0) => { let _: Exactly<heft_import::Error> = type_of(_0); } heft_ui::Error::Listen { port, cause } => { let _: Exactly<u16> = type_of(port); let _: Exactly<std::io::Error> = type_of(cause); } heft_ui::Error::Serve(_0) => { let _: Exactly<std::io::Error> = type_of(_0); } } }
fn Error_traits_0(it: heft_ui::Error) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::fmt::Debug + std::error::Error + std::fmt::Display + std::convert::From<heft_import::Error> + std::convert::From<std::io::Error> { it }

use heft_ui::Server as _;
fn Server_new(_0: &[std::path::PathBuf], _1: heft_symbols::Lookup, _2: u16) -> std::result::Result<heft_ui::Server, heft_ui::Error> { <heft_ui::Server>::new(_0, _1, _2) }
fn Server_url<'this>(_0: &'this heft_ui::Server) -> std::string::String { <heft_ui::Server>::url(_0) }
fn Server_url_for_one_visit<'this>(_0: &'this heft_ui::Server) -> std::string::String { <heft_ui::Server>::url_for_one_visit(_0) }
fn Server_run(_0: heft_ui::Server) -> std::result::Result<(), heft_ui::Error> { <heft_ui::Server>::run(_0) }
fn Server_traits_0(it: heft_ui::Server) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin { it }
