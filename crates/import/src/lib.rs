//! Other profilers' files. Each is known by its content, whatever it is called.

pub mod dump;
pub mod remote;
mod resolve;
mod series;
mod text;

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

pub use dump::Dump;
use heft_profile::Profile;
pub use resolve::{Frame, Lookup, Resolver};

pub enum Input {
    Recording(Box<Profile>),
    Dump(Box<Dump>),
}

#[derive(Debug, thiserror::Error)]
pub enum Cause {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Recording(#[from] heft_trace::Error),
    #[error("its gzip data is damaged or cut short ({0})")]
    Gzip(io::Error),
    #[error("it is larger than 2 GiB")]
    TooLarge,
    #[error("it is not a heft recording, nor a heap dump of jemalloc or gperftools{0}")]
    Unknown(String),
    #[error("it is {0}, which is not supported")]
    Unsupported(&'static str),
    #[error("line {line}: {problem}")]
    Line { line: usize, problem: String },
}

#[derive(Debug, thiserror::Error)]
#[error("cannot read {}: {cause}", .path.display())]
pub struct Error {
    pub path: PathBuf,
    pub cause: Cause,
}

pub fn open(path: &Path) -> Result<Input, Error> {
    let open = || {
        let (mut file, mut start) = (File::open(path)?, Vec::new());
        (&mut file).take(16).read_to_end(&mut start)?;
        if heft_trace::looks_like_recording(&start) && file.metadata()?.is_file() {
            return Ok(Input::Recording(heft_trace::open(path)?.into()));
        }
        read(text::unpack(&start, file)?)
    };
    open().map_err(|cause| Error { path: path.into(), cause })
}

fn read(bytes: Vec<u8>) -> Result<Input, Cause> {
    if heft_trace::looks_like_recording(&bytes) {
        return Ok(Input::Recording(heft_trace::read(bytes)?.into()));
    }
    Ok(Input::Dump(Dump::parse(text::decode(bytes))?.into()))
}

/// One profile for each recording, and one for each numbered series of dumps.
pub fn open_profiles(paths: &[PathBuf], lookup: &Lookup) -> Result<Vec<Profile>, Error> {
    let (mut profiles, mut dumps) = (Vec::new(), Vec::new());
    for path in paths {
        match open(path)? {
            Input::Recording(profile) => profiles.push(*profile),
            Input::Dump(dump) => dumps.push((path.as_path(), *dump)),
        }
    }
    profiles.extend(series::group(dumps).iter().map(|series| series.to_profile(lookup)));
    Ok(profiles)
}
