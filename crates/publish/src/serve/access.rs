//! Who may read the profile.

use std::net::IpAddr;

use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::http::header::{AUTHORIZATION, HOST};
use base64::prelude::{BASE64_STANDARD, Engine};

use super::routes::Refusal;
use crate::Secret;

/// Every request passes here first.
pub(super) async fn check(State(token): State<Option<Secret>>, request: Request) -> Result<Request, Refusal> {
    let header = |name| request.headers().get(name).map(|value| value.to_str().unwrap_or_default());
    match token {
        Some(token) if !header(AUTHORIZATION).and_then(offered_token).is_some_and(|offer| token.is(&offer)) => Err(
            Refusal::new(StatusCode::UNAUTHORIZED, "give the token as a bearer token, or as the password of any user"),
        ),
        // A web page can point a host name of its own at loopback, and then read the answers (DNS rebinding).
        None if !header(HOST).is_none_or(is_local_name) => Err(Refusal::new(
            StatusCode::FORBIDDEN,
            "without a token, ask for localhost or an IP address, and no other name",
        )),
        _ => Ok(request),
    }
}

/// pprof and jeprof cannot send a bearer token, but they pass on a password in the URL.
fn offered_token(authorization: &str) -> Option<Vec<u8>> {
    let (scheme, credentials) = authorization.split_once(' ')?;
    if scheme.eq_ignore_ascii_case("bearer") {
        return Some(credentials.trim().into());
    }
    let pair = BASE64_STANDARD.decode(credentials.trim()).ok().filter(|_| scheme.eq_ignore_ascii_case("basic"))?;
    pair.splitn(2, |&byte| byte == b':').nth(1).map(Into::into)
}

fn is_local_name(host: &str) -> bool {
    let name = host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(host, |(name, _)| name);
    name.eq_ignore_ascii_case("localhost") || name.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
}
