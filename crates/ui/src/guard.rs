//! Who may ask. The server starts programs, often as root, so every request passes here first.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use axum::extract::{Request, State};
use axum::http::header::{self, HeaderName};
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use rustix::rand::{GetRandomFlags, getrandom};
use subtle::ConstantTimeEq;

use crate::App;
use crate::failure::Failure;

/// The page runs only its own script, talks only to this server, and cannot be framed or give its address away.
const HEADERS: [(HeaderName, &str); 4] = [
    (
        header::CONTENT_SECURITY_POLICY,
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
         base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    ),
    (header::REFERRER_POLICY, "same-origin"),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::CACHE_CONTROL, "no-store"),
];

pub struct Guard {
    /// The first part of every path.
    token: String,
    /// A request for it is redirected to the home page, once.
    one_time_token: String,
    is_one_time_token_used: AtomicBool,
}

fn secret() -> io::Result<String> {
    let mut bytes = [0_u8; 16];
    getrandom(&mut bytes, GetRandomFlags::empty())?;
    Ok(format!("{:032x}", u128::from_ne_bytes(bytes)))
}

/// In constant time, so that timing does not tell how much of a guess was right.
fn is_same(secret: &str, guess: &str) -> bool {
    secret.as_bytes().ct_eq(guess.as_bytes()).into()
}

/// Any port will do, because one that is forwarded through SSH may have another number.
fn is_loopback(host: &str) -> bool {
    let name = host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(host, |(name, _)| name);
    ["127.0.0.1", "localhost", "[::1]"].contains(&name)
}

impl Guard {
    pub fn new() -> io::Result<Self> {
        Ok(Self { token: secret()?, one_time_token: secret()?, is_one_time_token_used: AtomicBool::new(false) })
    }

    pub fn home(&self) -> String {
        format!("/{}/", self.token)
    }

    pub fn one_time_path(&self) -> String {
        format!("/{}", self.one_time_token)
    }

    /// Returns whether the request is to be redirected to the home page.
    fn admit(&self, path: &str, headers: &HeaderMap) -> Result<bool, Failure> {
        let refuse = |reason: &str| Err(Failure::new(StatusCode::FORBIDDEN, reason));
        let host = headers.get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
        if !is_loopback(host) {
            return refuse("heft answers only under the host names 127.0.0.1 and localhost");
        }
        if headers.get_all(header::ORIGIN).iter().any(|origin| *origin != format!("http://{host}")) {
            return refuse("heft answers only its own page, and this request has another origin");
        }
        let mut parts = path.split('/').skip(1);
        let first = parts.next().unwrap_or_default();
        if is_same(&self.token, first) {
            Ok(parts.next().is_none())
        } else if is_same(&self.one_time_token, first) && !self.is_one_time_token_used.swap(true, Relaxed) {
            Ok(true)
        } else {
            refuse("the token is missing or wrong; open the address that `heft ui` printed")
        }
    }
}

pub async fn check(State(app): State<Arc<App>>, request: Request, next: Next) -> Response {
    let mut response = match app.guard.admit(request.uri().path(), request.headers()) {
        Ok(false) => next.run(request).await,
        Ok(true) => Redirect::to(&app.guard.home()).into_response(),
        Err(failure) => failure.into_response(),
    };
    response.headers_mut().extend(HEADERS.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_one_time_token_admits_once() {
        let guard = Guard::new().unwrap();
        let headers = HeaderMap::from_iter([(header::HOST, HeaderValue::from_static("localhost:8"))]);
        assert!(guard.admit(&guard.one_time_path(), &headers).unwrap());
        assert!(guard.admit(&guard.one_time_path(), &headers).is_err());
        assert!(!guard.admit(&guard.home(), &headers).unwrap());
    }
}
