//! Keeping the bytes of a file that a running program has mapped.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use crate::Image;
use crate::image::bytes_of;

/// A file up to this size is copied, so that it keeps its names even if it is overwritten in place. The program
/// waits for that, so larger files are only mapped.
const MAX_COPY: u64 = 1 << 20;

/// A file's device, inode, size and time of change.
pub type Version = [u64; 5];

fn version_of(file: &File) -> io::Result<Version> {
    file.metadata().map(|file| [file.dev(), file.ino(), file.len(), file.mtime() as u64, file.mtime_nsec() as u64])
}

/// The fault tracer and the recorder both open each file, and one copy serves them.
fn shared_copy(file: &File, version: Version) -> io::Result<Image> {
    static COPIES: Mutex<BTreeMap<Version, Weak<Vec<u8>>>> = Mutex::new(BTreeMap::new());
    let bytes = Arc::new(bytes_of(file)?);
    let mut copies = COPIES.lock().unwrap_or_else(PoisonError::into_inner);
    // A deleted file's inode is soon reused, and times of change are coarse, so the bytes are compared too.
    if let Some(copy) = copies.get(&version).and_then(Weak::upgrade).filter(|copy| *copy == bytes) {
        return Ok(Image::owning(copy));
    }
    copies.retain(|_, copy| copy.strong_count() > 0);
    copies.insert(version, Arc::downgrade(&bytes));
    Ok(Image::owning(bytes))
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
    /// An installed file is mapped whatever its size, because package managers replace files and never write into them.
    pub fn of(file: File, is_installed: bool) -> io::Result<Self> {
        let version = version_of(&file)?;
        if is_installed || file.metadata()?.len() > MAX_COPY {
            Ok(Self { image: Image::map(&file)?, version, viewed: Some(Arc::new(file)) })
        } else {
            Ok(Self { image: shared_copy(&file, version)?, version, viewed: None })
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
