//! What each path answers.

use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, to_bytes};
use axum::extract::{RawQuery, State};
use axum::http::header::{ALLOW, CACHE_CONTROL, WWW_AUTHENTICATE, X_CONTENT_TYPE_OPTIONS};
use axum::http::{HeaderValue, Method, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Router, middleware};
use heft_query::Metric;
use heft_query::export::Samples;
use tokio::sync::Mutex;
use tokio::time::{sleep, timeout};

use super::access;
use super::jeprof::AddressSpace;
use crate::source::{Error, Reading, to_pprof};
use crate::{Secret, Source};

/// The longest `?seconds=`. A request keeps one of the few connections for that long.
pub(super) const MAX_SECONDS: u64 = 3600;
/// Room for 200,000 addresses.
const MAX_BODY_BYTES: usize = 4 << 20;
/// Enough for the largest body over a slow link.
const BODY_TIME: Duration = Duration::from_secs(30);
/// How often to look for what the recorder has yet to flush, which it does every second.
const POLL_INTERVAL: Duration = Duration::from_millis(250);
/// Half a minute, after which the recorder is taken to be stuck.
const MAX_POLLS: u32 = 120;

const INDEX: &str = "heft serves the heap of a running program.

/debug/pprof/heap      what is live, for go tool pprof, Pyroscope and Parca
/debug/pprof/allocs    the same profile, showing what was allocated
/pprof/heap            for jeprof, which also uses /pprof/symbol and /pprof/cmdline

Add ?seconds=N for the change over the next N seconds.
";

/// Why a request got no answer.
pub(super) struct Refusal {
    status: StatusCode,
    reason: String,
}

/// One request uses it at a time, which bounds memory and processor time.
struct Heap {
    source: Source,
    addresses: AddressSpace,
}

#[derive(Clone)]
struct SharedHeap(Arc<Mutex<Heap>>);

pub(super) fn router(source: Source, token: Option<Secret>) -> Router {
    let heap = SharedHeap(Arc::new(Mutex::new(Heap { source, addresses: AddressSpace::default() })));
    Router::new()
        .route("/debug/pprof/heap", get(|heap, query| pprof(heap, query, Metric::Live)))
        .route("/debug/pprof/allocs", get(|heap, query| pprof(heap, query, Metric::Allocated)))
        .route("/pprof/heap", get(dump))
        // Clients only check that the number is not zero.
        .route("/pprof/symbol", get("num_symbols: 1\n").post(symbols))
        .route("/pprof/cmdline", get(program))
        .route("/", get(INDEX))
        .route("/debug/pprof", get(INDEX))
        .route("/debug/pprof/", get(INDEX))
        .method_not_allowed_fallback(no_route)
        .fallback(no_route)
        .layer(middleware::map_request_with_state(token, access::check))
        .layer(middleware::map_response(async |response: Response| {
            ([(X_CONTENT_TYPE_OPTIONS, "nosniff"), (CACHE_CONTROL, "no-store")], response)
        }))
        .with_state(heap)
}

async fn no_route(method: Method) -> Refusal {
    if method == Method::GET || method == Method::HEAD {
        Refusal::new(StatusCode::NOT_FOUND, "heft serves /debug/pprof/{heap,allocs} and /pprof/heap")
    } else {
        Refusal::new(StatusCode::METHOD_NOT_ALLOWED, "these routes only read")
    }
}

async fn pprof(State(heap): State<SharedHeap>, query: RawQuery, shown: Metric) -> Result<Vec<u8>, Refusal> {
    let samples = match seconds(query)? {
        Some(length) => heap.change_over(length).await?,
        None => heap.now().await?,
    };
    heap.with(move |_| to_pprof(&samples, shown)).await
}

async fn dump(State(heap): State<SharedHeap>, query: RawQuery) -> Result<String, Refusal> {
    if seconds(query)?.is_some() {
        return Err(Refusal::new(StatusCode::BAD_REQUEST, "a dump cannot hold a change; use jeprof's --base"));
    }
    let samples = heap.now().await?;
    heap.with(move |heap| heap.addresses.dump(&samples)).await
}

async fn symbols(State(heap): State<SharedHeap>, body: Body) -> Result<String, Refusal> {
    let addresses = timeout(BODY_TIME, to_bytes(body, MAX_BODY_BYTES))
        .await
        .map_err(|_| Refusal::new(StatusCode::REQUEST_TIMEOUT, "the request did not arrive in time"))?
        .map_err(|_| Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, "the request is cut short, or larger than 4 MiB"))?;
    heap.with(move |heap| heap.addresses.names(&String::from_utf8_lossy(&addresses))).await
}

/// The arguments are left out, since they may hold secrets.
async fn program(State(heap): State<SharedHeap>) -> Result<String, Refusal> {
    heap.read(Duration::ZERO, |reading| Ok(format!("{}\n", reading.program()))).await
}

fn seconds(RawQuery(query): RawQuery) -> Result<Option<Duration>, Refusal> {
    let query = query.unwrap_or_default();
    let Some((_, text)) = form_urlencoded::parse(query.as_bytes()).find(|(name, _)| name == "seconds") else {
        return Ok(None);
    };
    match text.parse() {
        Ok(seconds @ 1..=MAX_SECONDS) => Ok(Some(Duration::from_secs(seconds))),
        _ => Err(Refusal::new(
            StatusCode::BAD_REQUEST,
            format!("seconds must be a whole number from 1 to {MAX_SECONDS}"),
        )),
    }
}

impl SharedHeap {
    async fn now(&self) -> Result<Samples, Refusal> {
        self.read(Duration::ZERO, |reading| reading.heap([None; 2], reading.time)).await
    }

    async fn change_over(&self, length: Duration) -> Result<Samples, Refusal> {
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
        let attempt = move |heap: &mut Heap| match heap.source.read()? {
            reading if reading.time < time => Err(Error::NotYet),
            reading => ask(&reading),
        };
        for _ in 0..MAX_POLLS {
            match self.with(attempt).await? {
                Err(Error::NotYet) => sleep(POLL_INTERVAL).await,
                answer => return answer.map_err(|error| Refusal::new(StatusCode::INTERNAL_SERVER_ERROR, error)),
            }
        }
        Err(Refusal::new(StatusCode::SERVICE_UNAVAILABLE, Error::NotYet))
    }

    async fn with<T: Send + 'static>(&self, work: impl FnOnce(&mut Heap) -> T + Send + 'static) -> Result<T, Refusal> {
        let mut heap = self.0.clone().lock_owned().await;
        let done = tokio::task::spawn_blocking(move || work(&mut heap)).await;
        done.map_err(|error| Refusal::new(StatusCode::INTERNAL_SERVER_ERROR, error))
    }
}

impl Refusal {
    pub fn new(status: StatusCode, reason: impl ToString) -> Self {
        Self { status, reason: reason.to_string() }
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        // With this header, `go tool pprof` shows the reason.
        let mut response = (self.status, [("x-go-pprof", "1")], format!("{}\n", self.reason)).into_response();
        let mut set = |name, value| _ = response.headers_mut().insert(name, HeaderValue::from_static(value));
        match self.status {
            StatusCode::UNAUTHORIZED => set(WWW_AUTHENTICATE, "Basic realm=\"heft\""),
            StatusCode::METHOD_NOT_ALLOWED => set(ALLOW, "GET, HEAD"),
            _ => {}
        }
        response
    }
}
