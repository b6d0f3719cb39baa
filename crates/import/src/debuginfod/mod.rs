//! Fetching files by build id from the servers in `DEBUGINFOD_URLS`.

mod cache;
mod transfer;

use std::env;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use heft_model::file_name;
use heft_symbols::{Artefact, Image, Server, hex};

use self::cache::Cache;
use self::transfer::{Client, Failure, Progress};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0} must be a whole number, and is {1:?}")]
    NotANumber(&'static str, String),
    #[error("cannot read DEBUGINFOD_HEADERS_FILE: {0}")]
    Headers(std::io::Error),
    #[error("debuginfod has no cache: set DEBUGINFOD_CACHE_PATH or HOME")]
    NoCache,
}

struct Host {
    url: String,
    /// It is then asked no more, so that a dead server costs one wait and not one for each library.
    has_failed: AtomicBool,
}

impl Host {
    /// Without a password.
    fn name(&self) -> &str {
        self.url.rsplit('@').next().unwrap_or_default()
    }
}

pub struct Debuginfod {
    hosts: Vec<Host>,
    client: Client,
    cache: Cache,
    say: fn(&str),
    /// Asks again for what the servers lacked a moment ago.
    pub ignores_misses: bool,
}

impl std::fmt::Debug for Debuginfod {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_list().entries(self.hosts.iter().map(Host::name)).finish()
    }
}

/// The inner `None` is for zero or less, which means no limit.
fn limit(variable: &'static str) -> Result<Option<Option<u64>>, Error> {
    let Some(text) = env::var(variable).ok().filter(|text| !text.is_empty()) else { return Ok(None) };
    let number: i64 = text.trim().parse().map_err(|_| Error::NotANumber(variable, text))?;
    Ok(Some(u64::try_from(number).ok().filter(|&number| number > 0)))
}

fn headers() -> Result<Vec<(String, String)>, Error> {
    let Some(path) = env::var_os("DEBUGINFOD_HEADERS_FILE").filter(|path| !path.is_empty()) else {
        return Ok(Vec::new());
    };
    let text = std::fs::read_to_string(path).map_err(Error::Headers)?;
    let pairs = text.lines().filter_map(|line| line.split_once(':'));
    Ok(pairs.map(|(name, value)| (name.trim().into(), value.trim().into())).collect())
}

fn size(bytes: u64) -> String {
    let kilobytes = bytes as f64 / 1024.0;
    if kilobytes < 1024.0 { format!("{kilobytes:.1} KiB") } else { format!("{:.1} MiB", kilobytes / 1024.0) }
}

impl Debuginfod {
    /// `None` if no server is named. `say` is told of downloads, their progress and their failures.
    pub fn from_environment(say: fn(&str)) -> Result<Option<Self>, Error> {
        let urls = env::var("DEBUGINFOD_URLS").unwrap_or_default();
        // A word such as `ima:enforcing` is a policy on signatures.
        let urls = urls.split_whitespace().filter(|word| !word.starts_with("ima:"));
        let host = |url: &str| {
            let url = format!("{}{}", if url.contains("://") { "" } else { "http://" }, url.trim_end_matches('/'));
            Host { url, has_failed: false.into() }
        };
        let hosts: Vec<Host> = urls.map(host).collect();
        if hosts.is_empty() {
            return Ok(None);
        }
        let client = Client {
            headers: headers()?,
            timeout: limit("DEBUGINFOD_TIMEOUT")?.map_or(Some(DEFAULT_TIMEOUT), |limit| limit.map(Duration::from_secs)),
            max_time: limit("DEBUGINFOD_MAXTIME")?.flatten().map(Duration::from_secs),
            max_bytes: limit("DEBUGINFOD_MAXSIZE")?.flatten(),
        };
        Ok(Some(Self {
            hosts,
            client,
            cache: Cache::from_environment().ok_or(Error::NoCache)?,
            say,
            ignores_misses: false,
        }))
    }

    /// A file enters the cache only once it is whole, and has the right build id.
    fn download(&self, host: &Host, route: &str, build_id: &[u8], what: &str) -> Result<(), Failure> {
        let mut partial = self.cache.start(route)?;
        let tell = |Progress { bytes, total }| {
            let (from, of) = (host.name(), total.map(|total| format!(" of {}", size(total))).unwrap_or_default());
            (self.say)(&match bytes {
                0 => format!("waiting for {what} from {from}"),
                _ => format!("downloading {what} from {from}: {}{of}", size(bytes)),
            })
        };
        let bytes = self.client.get(format!("{}/buildid/{route}", host.url), &mut partial, tell)?;
        Image::open_build(partial.path(), build_id).ok_or(Failure::OtherBuild)?;
        self.cache.keep(partial, route)?;
        (self.say)(&format!("downloaded {what} from {} ({})", host.name(), size(bytes)));
        Ok(())
    }
}

impl Server for Debuginfod {
    fn fetch(&self, build_id: &[u8], artefact: Artefact, library: &Path) -> Option<PathBuf> {
        let (leaf, noun) = match artefact {
            Artefact::Executable => ("executable", "the code"),
            Artefact::DebugFile => ("debuginfo", "the debug data"),
        };
        let route = format!("{}/{leaf}", hex(build_id));
        let path = self.cache.path(&route);
        if Image::open_build(&path, build_id).is_some() {
            return Some(path);
        } else if build_id.is_empty() || (!self.ignores_misses && self.cache.has_recent_miss(&route)) {
            return None;
        }
        let (what, mut misses) = (format!("{noun} of {}", file_name(&library.to_string_lossy())), 0);
        for host in self.hosts.iter().filter(|host| !host.has_failed.load(Relaxed)) {
            match self.download(host, &route, build_id, &what) {
                Ok(()) => return Some(path),
                Err(Failure::Absent) => misses += 1,
                Err(failure) => {
                    let is_repeated = failure.is_lasting() && host.has_failed.swap(true, Relaxed);
                    if !is_repeated {
                        (self.say)(&format!("warning: cannot get {what} from {}: {failure}", host.name()));
                    }
                }
            }
        }
        if misses == self.hosts.len() {
            self.cache.note_miss(&route);
        }
        None
    }
}
