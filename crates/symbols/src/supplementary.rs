//! The link to a supplementary file, into which `dwz` has moved what several debug files have in common.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use gimli::{EndianSlice, NativeEndian, Reader};
use object::Object;

use crate::Image;

pub struct Link {
    /// It may be relative to the debug file.
    pub path: PathBuf,
    /// A build id, or the checksum that DWARF 5 has in its place.
    pub id: Vec<u8>,
}

impl Link {
    pub fn of(debug_file: &Image) -> Option<Self> {
        match debug_file.elf()?.gnu_debugaltlink() {
            Ok(Some((name, id))) => Some(Self { path: OsStr::from_bytes(name).into(), id: id.into() }),
            _ => read_debug_sup(debug_file, false),
        }
    }

    pub fn leads_to(&self, file: &Image) -> bool {
        file.build_id() == Some(&self.id) || read_debug_sup(file, true).is_some_and(|own| own.id == self.id)
    }
}

/// Both files have this section. It holds a version, whether this is the supplementary file, a path and a checksum.
fn read_debug_sup(image: &Image, is_supplementary: bool) -> Option<Link> {
    let section = image.section(".debug_sup")?;
    let mut fields = EndianSlice::new(&section, NativeEndian);
    (fields.read_u16().ok()? == 5 && fields.read_u8().ok()? == u8::from(is_supplementary)).then_some(())?;
    let path = OsStr::from_bytes(fields.read_null_terminated_slice().ok()?.slice()).into();
    let length = fields.read_uleb128().ok()?.try_into().ok()?;
    Some(Link { path, id: fields.split(length).ok()?.to_vec() })
}
