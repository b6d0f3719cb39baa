//! The web app's server. It carries the app, answers its questions from `heft-query` and `heft-analysis`, and runs
//! `heft record` for it. No figure is computed here.

mod api;
mod download;
mod failure;
mod guard;
mod open_recordings;
mod record;
mod routes;
mod upload;

use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub use heft_import::Lookup;

use crate::guard::Guard;
use crate::open_recordings::OpenRecordings;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    File(#[from] heft_import::Error),
    #[error("cannot listen on port {port}: {cause}")]
    Listen { port: u16, cause: io::Error },
    #[error("cannot serve the web app: {0}")]
    Serve(#[from] io::Error),
}

/// All that requests share.
struct App {
    guard: Guard,
    recordings: Arc<OpenRecordings>,
    trees: api::TreeCache,
    uploads: upload::Uploads,
    recorder: record::Recorder,
}

/// It listens on loopback only.
pub struct Server {
    listener: TcpListener,
    origin: String,
    app: Arc<App>,
}

impl Server {
    /// Opens `files`, and takes `port`, or any free one for 0.
    pub fn new(files: &[PathBuf], lookup: Lookup, port: u16) -> Result<Self, Error> {
        let recordings = Arc::new(OpenRecordings::new(lookup));
        recordings.open(files)?;
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(|cause| Error::Listen { port, cause })?;
        let origin = format!("http://{}", listener.local_addr()?);
        let (trees, uploads, recorder) = Default::default();
        Ok(Self { listener, origin, app: Arc::new(App { guard: Guard::new()?, recordings, trees, uploads, recorder }) })
    }

    /// Whoever has this can run programs as this user.
    pub fn url(&self) -> String {
        format!("{}{}", self.origin, self.app.guard.home())
    }

    /// Leads to [`Self::url`], once. It is for a browser's command line, which other users can read.
    pub fn url_for_one_visit(&self) -> String {
        format!("{}{}", self.origin, self.app.guard.one_time_path())
    }

    /// Serves until the process ends.
    pub fn run(self) -> Result<(), Error> {
        self.listener.set_nonblocking(true)?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        Ok(runtime.block_on(routes::serve(self.listener, self.app))?)
    }
}

/// A request that panicked must not take the others with it.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
