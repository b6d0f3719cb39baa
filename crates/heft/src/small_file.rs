//! Reading a file of settings or secrets, which by mistake may be a recording or a device without end.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Result, ensure};

const LARGEST: u64 = 4 << 20;

pub fn read(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(LARGEST + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= LARGEST, "it is larger than 4 MiB");
    Ok(bytes)
}
