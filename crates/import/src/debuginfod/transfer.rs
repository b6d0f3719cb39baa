//! One download, within its limits. A thread of its own reads the socket, so that this one can always give up.

use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::sync::LazyLock;
use std::sync::mpsc::{RecvTimeoutError, SyncSender, sync_channel};
use std::time::{Duration, Instant};

use crate::remote;

/// A server must send this much in each period of the timeout, as for elfutils.
const LEAST_BYTES: u64 = 100 << 10;
/// How often the limits are checked while nothing arrives.
const TICK: Duration = Duration::from_millis(100);
/// A quick download prints no progress.
const FIRST_REPORT: Duration = Duration::from_secs(1);
const REPORT_INTERVAL: Duration = Duration::from_secs(4);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// Made at the first download, because most commands need none, and the certificate authorities take time to read.
static AGENT: LazyLock<ureq::Agent> = LazyLock::new(|| {
    let config = ureq::Agent::config_builder()
        .tls_config(remote::tls(remote::system_roots()))
        .user_agent(concat!("heft/", env!("CARGO_PKG_VERSION")))
        .timeout_connect(Some(CONNECT_TIMEOUT));
    config.build().into()
});

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("the server does not have it")]
    Absent,
    #[error("the server answered with status {0}")]
    Status(u16),
    #[error("{0}")]
    Network(ureq::Error),
    #[error("the server sent less than 100 KiB in {} s (DEBUGINFOD_TIMEOUT)", .0.as_secs())]
    Stalled(Duration),
    #[error("it takes longer than {} s (DEBUGINFOD_MAXTIME)", .0.as_secs())]
    TooSlow(Duration),
    #[error("it is larger than {0} bytes (DEBUGINFOD_MAXSIZE)")]
    TooLarge(u64),
    #[error("the server sent a file that is damaged or has another build id")]
    OtherBuild,
    #[error("cannot write to {}: {}", .0.display(), .1)]
    Cache(PathBuf, io::Error),
    #[error(transparent)]
    Local(#[from] io::Error),
}

impl From<ureq::Error> for Failure {
    fn from(error: ureq::Error) -> Self {
        match error {
            ureq::Error::StatusCode(404) => Self::Absent,
            ureq::Error::StatusCode(status) => Self::Status(status),
            error => Self::Network(error),
        }
    }
}

impl Failure {
    /// Whether the next download from the same server would fail too.
    pub fn is_lasting(&self) -> bool {
        matches!(self, Self::Network(_) | Self::Stalled(_) | Self::Cache(..) | Self::Status(401 | 403))
    }
}

#[derive(Clone, Copy, Default)]
pub struct Progress {
    pub bytes: u64,
    pub total: Option<u64>,
}

#[derive(Clone)]
pub struct Client {
    pub headers: Vec<(String, String)>,
    pub timeout: Option<Duration>,
    pub max_time: Option<Duration>,
    pub max_bytes: Option<u64>,
}

/// The whole length if it is known, and the next bytes, or none at the end.
type Piece = Result<(Option<u64>, Vec<u8>), ureq::Error>;

impl Client {
    /// Ends early if the receiver has given up.
    fn read(&self, url: &str, pieces: &SyncSender<Piece>) -> Result<(), ureq::Error> {
        let request = self.headers.iter().fold(AGENT.get(url), |request, (name, value)| request.header(name, value));
        let body = request.call()?.into_body();
        let (total, mut reader, mut buffer) = (body.content_length(), body.into_reader(), vec![0; 64 << 10]);
        loop {
            let length = reader.read(&mut buffer)?;
            if pieces.send(Ok((total, buffer[..length].into()))).is_err() || length == 0 {
                return Ok(());
            }
        }
    }

    /// Returns the size.
    pub fn get(&self, url: String, output: &mut impl Write, tell: impl Fn(Progress)) -> Result<u64, Failure> {
        let ((sender, pieces), client) = (sync_channel(16), self.clone());
        std::thread::Builder::new()
            .spawn(move || _ = client.read(&url, &sender).map_err(|error| sender.send(Err(error))))?;
        let (start, mut progress, mut next_report) = (Instant::now(), Progress::default(), FIRST_REPORT);
        let (mut period_start, mut bytes_before) = (start, 0);
        loop {
            match pieces.recv_timeout(TICK) {
                Ok(piece) => {
                    let (total, bytes) = piece?;
                    if bytes.is_empty() {
                        return Ok(progress.bytes);
                    }
                    progress = Progress { bytes: progress.bytes + bytes.len() as u64, total };
                    if let Some(limit) = self.max_bytes.filter(|&limit| progress.bytes.max(total.unwrap_or(0)) > limit)
                    {
                        return Err(Failure::TooLarge(limit));
                    }
                    output.write_all(&bytes)?;
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Err(io::Error::other("the download broke off").into()),
            }
            if progress.bytes >= bytes_before + LEAST_BYTES {
                (period_start, bytes_before) = (Instant::now(), progress.bytes);
            }
            if let Some(limit) = self.timeout.filter(|&limit| period_start.elapsed() > limit) {
                return Err(Failure::Stalled(limit));
            } else if let Some(limit) = self.max_time.filter(|&limit| start.elapsed() > limit) {
                return Err(Failure::TooSlow(limit));
            } else if start.elapsed() > next_report {
                next_report = start.elapsed() + REPORT_INTERVAL;
                tell(progress);
            }
        }
    }
}
