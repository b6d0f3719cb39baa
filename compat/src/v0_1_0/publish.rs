// Written by `cargo xtask client`. If it stops compiling, mend the crate and not this file.

use crate::{Exactly, any, type_of};

use heft_publish::Destination as _;
fn Destination_pattern(it: &heft_publish::Destination) { match it { heft_publish::Destination { url, exposes_secret, .. } => { let _: Exactly<std::string::String> = type_of(url); let _: Exactly<bool> = type_of(exposes_secret); } } }
fn Destination_new(_0: heft_publish::PushOptions) -> std::result::Result<heft_publish::Destination, heft_publish::DestinationError> { <heft_publish::Destination>::new(_0) }
fn Destination_traits_0(it: heft_publish::Destination) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin { it }

use heft_publish::DestinationError as _;
fn DestinationError_Url_literal() -> heft_publish::DestinationError { heft_publish::DestinationError::Url }
fn DestinationError_NoPassword_literal() -> heft_publish::DestinationError { heft_publish::DestinationError::NoPassword }
fn DestinationError_Label_literal() -> heft_publish::DestinationError { let _0: std::string::String = any(); let _1: &'static str = any(); heft_publish::DestinationError::Label(_0, _1) }
fn DestinationError_Tenant_literal() -> heft_publish::DestinationError { heft_publish::DestinationError::Tenant }
fn DestinationError_Authorities_literal() -> heft_publish::DestinationError { heft_publish::DestinationError::Authorities }
fn DestinationError_pattern(it: &heft_publish::DestinationError) { match it { heft_publish::DestinationError::Url => { } heft_publish::DestinationError::NoPassword => { } heft_publish::DestinationError::Label(_0, _1) => { let _: Exactly<std::string::String> = type_of(_0); let _: Exactly<&'static str> = type_of(_1); } heft_publish::DestinationError::Tenant => { } heft_publish::DestinationError::Authorities => { } } }
fn DestinationError_traits_0(it: heft_publish::DestinationError) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::fmt::Debug + std::error::Error + std::fmt::Display { it }

use heft_publish::PushOptions as _;
fn PushOptions_literal() -> heft_publish::PushOptions { let url: std::string::String = any(); let secret: std::option::Option<heft_publish::Secret> = any(); let tenant: std::option::Option<std::string::String> = any(); let labels: std::vec::Vec<std::string::String> = any(); let authorities: std::option::Option<std::vec::Vec<u8>> = any(); heft_publish::PushOptions { url, secret, tenant, labels, authorities } }
fn PushOptions_pattern(it: &heft_publish::PushOptions) { match it { heft_publish::PushOptions { url, secret, tenant, labels, authorities } => { let _: Exactly<std::string::String> = type_of(url); let _: Exactly<std::option::Option<heft_publish::Secret>> = type_of(secret); let _: Exactly<std::option::Option<std::string::String>> = type_of(tenant); let _: Exactly<std::vec::Vec<std::string::String>> = type_of(labels); let _: Exactly<std::option::Option<std::vec::Vec<u8>>> = type_of(authorities); } } }
fn PushOptions_traits_0(it: heft_publish::PushOptions) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::default::Default { it }

use heft_publish::Pusher as _;
fn Pusher_start(_0: heft_publish::Destination, _1: heft_publish::Source, _2: std::time::Duration, _3: heft_publish::Say) -> std::io::Result<heft_publish::Pusher> { <heft_publish::Pusher>::start(_0, _1, _2, _3) }
fn Pusher_finish(_0: heft_publish::Pusher) { <heft_publish::Pusher>::finish(_0) }
fn Pusher_traits_0(it: heft_publish::Pusher) -> impl std::marker::Send + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe { it }

use heft_publish::Secret as _;
fn Secret_new(_0: &str) -> std::result::Result<heft_publish::Secret, &'static str> { <heft_publish::Secret>::new(_0) }
fn Secret_traits_0(it: heft_publish::Secret) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone { it }

use heft_publish::Endpoint as _;
fn Endpoint_pattern(it: &heft_publish::Endpoint) { match it { heft_publish::Endpoint { address, .. } => { let _: Exactly<std::net::SocketAddr> = type_of(address); } } }
fn Endpoint_bind(_0: std::net::SocketAddr, _1: std::option::Option<heft_publish::Secret>) -> std::result::Result<heft_publish::Endpoint, heft_publish::ListenError> { <heft_publish::Endpoint>::bind(_0, _1) }
fn Endpoint_serve(_0: heft_publish::Endpoint, _1: heft_publish::Source) -> std::io::Result<heft_publish::Server> { <heft_publish::Endpoint>::serve(_0, _1) }
fn Endpoint_traits_0(it: heft_publish::Endpoint) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe { it }

use heft_publish::ListenError as _;
fn ListenError_NeedsToken_literal() -> heft_publish::ListenError { let _0: std::net::SocketAddr = any(); heft_publish::ListenError::NeedsToken(_0) }
fn ListenError_Bind_literal() -> heft_publish::ListenError { let _0: std::net::SocketAddr = any(); let _1: std::io::Error = any(); heft_publish::ListenError::Bind(_0, _1) }
fn ListenError_pattern(it: &heft_publish::ListenError) { match it { heft_publish::ListenError::NeedsToken(_0) => { let _: Exactly<std::net::SocketAddr> = type_of(_0); } heft_publish::ListenError::Bind(_0, _1) => { let _: Exactly<std::net::SocketAddr> = type_of(_0); let _: Exactly<std::io::Error> = type_of(_1); } } }
fn ListenError_traits_0(it: heft_publish::ListenError) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::fmt::Debug + std::error::Error + std::fmt::Display { it }

use heft_publish::Server as _;
fn Server_traits_0(it: heft_publish::Server) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin { it }

use heft_publish::parse_address as _;
fn parse_address(_0: &str) -> std::result::Result<std::net::SocketAddr, &'static str> { heft_publish::parse_address(_0) }

use heft_publish::Source as _;
fn Source_literal() -> heft_publish::Source { let path: std::path::PathBuf = any(); let not_before: std::time::SystemTime = any(); heft_publish::Source { path, not_before } }
fn Source_pattern(it: &heft_publish::Source) { match it { heft_publish::Source { path, not_before } => { let _: Exactly<std::path::PathBuf> = type_of(path); let _: Exactly<std::time::SystemTime> = type_of(not_before); } } }
fn Source_traits_0(it: heft_publish::Source) -> impl std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + std::clone::Clone { it }

use heft_publish::Say as _;
fn Say(it: heft_publish::Say) -> fn(&str) { it }
