//! Other profilers' files. Each is known by its content, whatever it is called.

mod caveats;
pub mod debuginfod;
pub mod dump;
mod folded;
mod foreign;
mod heaptrack;
mod htrace;
pub mod late_names;
mod pprof;
pub mod remote;
mod resolve;
mod series;
mod tables;
mod text;
mod unpack;

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

pub use dump::Dump;
use heft_model::Profile;
pub use heft_symbols::Lookup;
pub use resolve::{Frame, Resolver};
#[doc(hidden)]
pub use text::decode as decode_text;
use unpack::{Counted, Unpacked};

pub enum Input {
    /// heft's own, or another tool's file that has its names in it.
    Recording(Box<Profile>),
    Dump(Box<Dump>),
}

#[derive(Debug, thiserror::Error)]
pub enum Cause {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Recording(#[from] heft_trace::Error),
    #[error("its {0} data is damaged or cut short ({1})")]
    Compression(&'static str, io::Error),
    #[error("it is larger than {0}")]
    TooLarge(&'static str),
    #[error("it is not a heft recording, a heap dump, folded stacks, or a file of pprof, heaptrack or SmartPerf{0}")]
    Unknown(String),
    #[error("it is not a profile that heft reads: it seems to be {0}")]
    Seems(&'static str),
    #[error("it is {0}, which is not supported")]
    Unsupported(&'static str),
    #[error("it is a pprof profile, but not of a heap: it has {0}")]
    NotOfHeap(String),
    #[error("it is a SmartPerf trace that holds no page-fault data")]
    NoFaults,
    #[error("it is a damaged {format}: {problem}")]
    Damaged { format: &'static str, problem: String },
    #[error("line {line}: {problem}")]
    Line { line: usize, problem: String },
}

#[derive(Debug, thiserror::Error)]
#[error("cannot read {}: {cause}", .path.display())]
pub struct Error {
    pub path: PathBuf,
    pub cause: Cause,
}

/// A recording is taken as it is.
pub fn open(path: &Path) -> Result<Input, Error> {
    open_file(path, &Lookup::default(), &|_| {})
}

/// A recording also gets the names that can be found for it now.
pub fn open_with(path: &Path, lookup: &Lookup) -> Result<Input, Error> {
    open_watched(path, lookup, &|_| {})
}

fn open_watched(path: &Path, lookup: &Lookup, on_read: &dyn Fn(u64)) -> Result<Input, Error> {
    let mut input = open_file(path, lookup, on_read)?;
    if let Input::Recording(profile) = &mut input
        && profile.run.origin.is_none()
    {
        let findings = late_names::add_names(profile, lookup);
        for caveat in late_names::refused_files(profile, &findings, lookup) {
            profile.add_caveat(caveat);
        }
    }
    Ok(input)
}

fn open_file(path: &Path, lookup: &Lookup, on_read: &dyn Fn(u64)) -> Result<Input, Error> {
    let open = || {
        let (mut file, mut start) = (File::open(path)?, Vec::new());
        (&mut file).take(16).read_to_end(&mut start)?;
        if heft_trace::looks_like_recording(&start) && file.metadata()?.is_file() {
            return Ok(Input::Recording(heft_trace::open_watched(path, on_read)?.into()));
        }
        read(Unpacked::new(start.chain(Counted(file, on_read)))?, path, lookup)
    };
    open().map_err(|cause| Error { path: path.into(), cause })
}

/// Formats with a signature are tried first. Folded stacks have none, so they come last.
fn read(stream: Unpacked<'_>, path: &Path, lookup: &Lookup) -> Result<Input, Cause> {
    let profile = if heft_trace::looks_like_recording(&stream.start) {
        heft_trace::read(stream.into_bytes()?)?
    } else if heaptrack::is_heaptracks(&stream.start) {
        heaptrack::read(stream.into_stream(), path)?
    } else if htrace::is_htrace(&stream.start) {
        htrace::read(&stream.into_bytes()?)?
    } else if foreign::is_cpu_profile(&stream.start) {
        return Err(Cause::Unsupported("a CPU profile"));
    } else if let Some(sort) = foreign::by_signature(&stream.start) {
        return Err(Cause::Seems(sort));
    } else {
        let bytes = stream.into_bytes()?;
        match pprof::Outline::of(&bytes) {
            outline if outline.is_pprof() => pprof::read(&bytes, &outline, path, lookup)?,
            outline if outline.is_perfettos() => return Err(Cause::Seems("a Perfetto trace")),
            _ => return read_text(text::decode(bytes), path),
        }
    };
    Ok(Input::Recording(profile.into()))
}

fn read_text(text: String, path: &Path) -> Result<Input, Cause> {
    match foreign::by_text(&text) {
        Some(sort) => Err(Cause::Seems(sort)),
        None if !Dump::may_be(&text) && folded::is_folded(&text) => {
            Ok(Input::Recording(folded::read(&text, path)?.into()))
        }
        None => Ok(Input::Dump(Dump::parse(text)?.into())),
    }
}

/// One profile for each numbered series of dumps, and one for each other file. `on_read` gets the length of each
/// piece that has been read.
pub fn open_profiles(paths: &[PathBuf], lookup: &Lookup, on_read: &dyn Fn(u64)) -> Result<Vec<Profile>, Error> {
    let (mut profiles, mut dumps) = (Vec::new(), Vec::new());
    for path in paths {
        match open_watched(path, lookup, on_read)? {
            Input::Recording(profile) => profiles.push(*profile),
            Input::Dump(dump) => {
                series::check_magnitude(&dump).map_err(|cause| Error { path: path.clone(), cause })?;
                dumps.push((path.as_path(), *dump));
            }
        }
    }
    profiles.extend(series::group(dumps).iter().map(|series| series.to_profile(lookup)));
    Ok(profiles)
}
