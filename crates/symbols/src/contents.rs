//! Keeping the bytes of a file that a running program has mapped.

use std::fs::File;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::sync::Arc;

use crate::Image;

/// A file up to this size is copied, so that it keeps its names even if it is overwritten in place. The program
/// waits for that, so larger files are only mapped.
const MAX_COPY: u64 = 1 << 20;

/// A file's device, inode, size and time of change.
pub type Version = [u64; 5];

fn version_of(file: &File) -> io::Result<Version> {
    file.metadata().map(|file| [file.dev(), file.ino(), file.len(), file.mtime() as u64, file.mtime_nsec() as u64])
}

/// A library's bytes.
#[derive(Clone)]
pub struct Contents {
    pub image: Image,
    pub version: Version,
    /// The file, if the image is a view of it.
    viewed: Option<Arc<File>>,
}

impl Contents {
    /// A system's file is mapped whatever its size, because package managers replace files and never write into them.
    pub fn of(file: File, is_systems: bool) -> io::Result<Self> {
        let version = version_of(&file)?;
        if is_systems || file.metadata()?.len() > MAX_COPY {
            Ok(Self { image: Image::map(&file)?, version, viewed: Some(Arc::new(file)) })
        } else {
            Ok(Self { image: Image::copy(&file)?, version, viewed: None })
        }
    }

    /// For code that is in no file.
    pub fn in_memory(bytes: Vec<u8>) -> Self {
        Self { image: bytes.into(), version: Version::default(), viewed: None }
    }

    /// Whether the image still is what the file held.
    pub fn is_unchanged(&self) -> bool {
        self.viewed.as_ref().is_none_or(|file| self.is_of(file))
    }

    /// Whether the file is unchanged and still held open. While it is open, no other file can reuse its inode number.
    pub fn is_held_unchanged(&self) -> bool {
        self.viewed.is_some() && self.is_unchanged()
    }

    pub fn is_of(&self, file: &File) -> bool {
        version_of(file).is_ok_and(|version| version == self.version)
    }
}
