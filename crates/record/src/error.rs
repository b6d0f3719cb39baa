use std::io;
use std::path::PathBuf;

/// Why a process was not scanned.
pub(crate) const GONE: &str = "it had ended, or gone on to another program";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot run {program}: {cause}")]
    CannotRun { program: String, cause: io::Error },
    #[error("{program} did not start, so nothing was recorded")]
    DidNotStart { program: String },
    #[error("cannot write {}: {cause}", .path.display())]
    Output { path: PathBuf, cause: io::Error },
    #[error("found nowhere to put libheft.so; set XDG_CACHE_HOME to a writable directory that allows execution{0}")]
    NoCache(String),
    #[error("{0}")]
    NoSubject(String),
    #[error("cannot trace page faults: {0}")]
    Faults(heft_faults::Refusal),
    #[error("{0}")]
    CannotAttach(String),
    #[error("cannot {action}: {cause}")]
    System { action: &'static str, cause: io::Error },
}

impl Error {
    /// The status that a shell would give.
    pub fn exit_status(&self) -> u8 {
        match self {
            Self::CannotRun { cause, .. } if cause.kind() == io::ErrorKind::NotFound => 127,
            Self::DidNotStart { .. } => 127,
            Self::CannotRun { .. } => 126,
            Self::NoSubject(_) => 2,
            _ => 125,
        }
    }
}

/// For `map_err`.
pub(crate) fn failed_to<E: Into<io::Error>>(action: &'static str) -> impl FnOnce(E) -> Error {
    move |cause| Error::System { action, cause: cause.into() }
}
