//! Who may read the profile.

use std::net::IpAddr;

use base64::prelude::{BASE64_STANDARD, Engine};
use hyper::header::{AUTHORIZATION, HOST};
use hyper::{HeaderMap, StatusCode};

use super::routes::Refusal;
use crate::Secret;

pub(super) fn check(token: Option<&Secret>, headers: &HeaderMap) -> Result<(), Refusal> {
    let header = |name| headers.get(name).map(|value| value.to_str().unwrap_or_default());
    match token {
        Some(token) if !header(AUTHORIZATION).and_then(offered_token).is_some_and(|offer| token.is(&offer)) => {
            Err((StatusCode::UNAUTHORIZED, "give the token as a bearer token, or as the password of any user".into()))
        }
        // A web page can point a name of its own at loopback, and then read the answers.
        None if !header(HOST).is_none_or(is_local_name) => Err((
            StatusCode::FORBIDDEN,
            "without a token, ask for localhost or an IP address, and no other name".into(),
        )),
        _ => Ok(()),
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
