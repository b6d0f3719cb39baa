//! What each path answers.

use std::sync::Arc;
use std::time::Duration;

use heft_profile::query::Metric;
use heft_profile::query::export::Samples;
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::{Bytes, Incoming};
use hyper::header::{ALLOW, CACHE_CONTROL, CONTENT_TYPE, HeaderValue, WWW_AUTHENTICATE, X_CONTENT_TYPE_OPTIONS};
use hyper::{Method, Request, Response, StatusCode};
use tokio::sync::Mutex;
use tokio::time::{sleep, timeout};

use super::access;
use super::jeprof::AddressBook;
use crate::source::{Error, Reading, to_pprof};
use crate::{Secret, Source};

pub(super) const MAX_SECONDS: u64 = 3600;
/// Room for 200,000 addresses.
const MAX_BODY_BYTES: usize = 4 << 20;
const BODY_TIME: Duration = Duration::from_secs(30);
/// How often, and how many times, to look for what the recorder has yet to flush.
const POLL: (Duration, u32) = (Duration::from_millis(250), 120);

const TEXT: &str = "text/plain; charset=utf-8";
const INDEX: &str = "heft serves the heap of a running program.

/debug/pprof/heap      what is live, for go tool pprof, Pyroscope and Parca
/debug/pprof/allocs    the same profile, showing what was allocated
/pprof/heap            for jeprof, which also uses /pprof/symbol and /pprof/cmdline

Add ?seconds=N for the change over the next N seconds.
";

pub(super) type Refusal = (StatusCode, String);

pub(super) struct Routes {
    token: Option<Secret>,
    /// One request reads the file at a time, which bounds memory and processor time.
    state: Arc<Mutex<State>>,
}

struct State {
    source: Source,
    addresses: AddressBook,
}

impl Routes {
    pub fn new(source: Source, token: Option<Secret>) -> Self {
        Self { token, state: Arc::new(Mutex::new(State { source, addresses: AddressBook::default() })) }
    }

    pub async fn answer(&self, request: Request<Incoming>) -> Response<Full<Bytes>> {
        let (status, kind, body) = match self.route(request).await {
            Ok((kind, body)) => (StatusCode::OK, kind, body),
            Err((status, reason)) => (status, TEXT, format!("{reason}\n").into()),
        };
        let mut response = Response::new(Full::from(body));
        *response.status_mut() = status;
        let mut set = |name, value| _ = response.headers_mut().insert(name, HeaderValue::from_static(value));
        set(CONTENT_TYPE, kind);
        set(X_CONTENT_TYPE_OPTIONS, "nosniff");
        set(CACHE_CONTROL, "no-store");
        match status {
            StatusCode::OK => return response,
            StatusCode::UNAUTHORIZED => set(WWW_AUTHENTICATE, "Basic realm=\"heft\""),
            StatusCode::METHOD_NOT_ALLOWED => set(ALLOW, "GET, HEAD"),
            _ => {}
        }
        // With this, `go tool pprof` shows the reason.
        response.headers_mut().insert("x-go-pprof", HeaderValue::from_static("1"));
        response
    }

    async fn route(&self, request: Request<Incoming>) -> Result<(&'static str, Vec<u8>), Refusal> {
        let (head, body) = request.into_parts();
        access::check(self.token.as_ref(), &head.headers)?;
        let (path, query) = (head.uri.path(), head.uri.query().unwrap_or_default());
        let text = match path {
            "/pprof/symbol" if head.method == Method::POST => {
                let addresses = read_body(body).await?;
                self.with_state(move |state| state.addresses.names(&String::from_utf8_lossy(&addresses))).await?
            }
            _ if head.method != Method::GET && head.method != Method::HEAD => {
                return Err((StatusCode::METHOD_NOT_ALLOWED, "these routes only read".into()));
            }
            "/debug/pprof/heap" | "/debug/pprof/allocs" => {
                let shown = if path.ends_with("heap") { Metric::Live } else { Metric::Allocated };
                let samples = self.heap(query).await?;
                return Ok(("application/octet-stream", self.with_state(move |_| to_pprof(&samples, shown)).await?));
            }
            "/pprof/heap" => {
                if seconds(query)?.is_some() {
                    return Err((StatusCode::BAD_REQUEST, "a dump cannot hold a change; use jeprof's --base".into()));
                }
                let samples = self.heap("").await?;
                self.with_state(move |state| state.addresses.dump(&samples)).await?
            }
            // Clients only check that it is not zero.
            "/pprof/symbol" => "num_symbols: 1\n".into(),
            // The arguments are left out, since they may hold secrets.
            "/pprof/cmdline" => self.read(Duration::ZERO, |reading| Ok(format!("{}\n", reading.program()))).await?,
            "/" | "/debug/pprof" | "/debug/pprof/" => INDEX.into(),
            _ => return Err((StatusCode::NOT_FOUND, "heft serves /debug/pprof/{heap,allocs} and /pprof/heap".into())),
        };
        Ok((TEXT, text.into()))
    }

    async fn heap(&self, query: &str) -> Result<Samples, Refusal> {
        let Some(length) = seconds(query)? else {
            return self.read(Duration::ZERO, |reading| reading.heap([None; 2], reading.time)).await;
        };
        let from = self.read(Duration::ZERO, |reading| Ok(reading.time)).await?;
        sleep(length).await;
        self.read(from + length, move |reading| reading.heap([Some(from); 2], from + length)).await
    }

    /// Waits until the file reaches a time, and then asks it.
    async fn read<T: Send + 'static>(
        &self,
        time: Duration,
        ask: impl Fn(&Reading) -> Result<T, Error> + Copy + Send + 'static,
    ) -> Result<T, Refusal> {
        let attempt = move |state: &mut State| match state.source.read()? {
            reading if reading.time < time => Err(Error::NotYet),
            reading => ask(&reading),
        };
        for _ in 0..POLL.1 {
            match self.with_state(attempt).await? {
                Err(Error::NotYet) => sleep(POLL.0).await,
                answer => return answer.map_err(|error| (StatusCode::INTERNAL_SERVER_ERROR, error.to_string())),
            }
        }
        Err((StatusCode::SERVICE_UNAVAILABLE, Error::NotYet.to_string()))
    }

    async fn with_state<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut State) -> T + Send + 'static,
    ) -> Result<T, Refusal> {
        let mut state = self.state.clone().lock_owned().await;
        let done = tokio::task::spawn_blocking(move || work(&mut state)).await;
        done.map_err(|error| (StatusCode::INTERNAL_SERVER_ERROR, error.to_string()))
    }
}

fn seconds(query: &str) -> Result<Option<Duration>, Refusal> {
    let Some((_, text)) = form_urlencoded::parse(query.as_bytes()).find(|(name, _)| name == "seconds") else {
        return Ok(None);
    };
    match text.parse() {
        Ok(seconds @ 1..=MAX_SECONDS) => Ok(Some(Duration::from_secs(seconds))),
        _ => Err((StatusCode::BAD_REQUEST, format!("seconds must be a whole number from 1 to {MAX_SECONDS}"))),
    }
}

async fn read_body(body: Incoming) -> Result<Bytes, Refusal> {
    match timeout(BODY_TIME, Limited::new(body, MAX_BODY_BYTES).collect()).await {
        Ok(Ok(body)) => Ok(body.to_bytes()),
        Ok(Err(_)) => Err((StatusCode::PAYLOAD_TOO_LARGE, "the request is cut short, or larger than 4 MiB".into())),
        Err(_) => Err((StatusCode::REQUEST_TIMEOUT, "the request did not arrive in time".into())),
    }
}
