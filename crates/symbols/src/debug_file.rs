//! Finding debug data that is kept apart from its library. A file is used only if its build id or checksum matches.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use object::Object;

use crate::Image;

const SYSTEM_DIRECTORY: &str = "/usr/lib/debug";

#[derive(Clone, Copy)]
pub struct Search<'a> {
    /// The file that refers to the one sought.
    pub path: &'a Path,
    pub directories: &'a [PathBuf],
}

impl Search<'_> {
    fn directories(&self) -> impl Iterator<Item = &Path> {
        self.directories.iter().map(PathBuf::as_path).chain([Path::new(SYSTEM_DIRECTORY)])
    }

    fn own_directory(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new("/"))
    }

    fn by_build_id(&self, id: &[u8]) -> Vec<PathBuf> {
        let hex: String = id.iter().map(|byte| format!("{byte:02x}")).collect();
        let Some((folder, name)) = hex.split_at_checked(2) else { return Vec::new() };
        self.directories().map(|directory| directory.join(format!(".build-id/{folder}/{name}.debug"))).collect()
    }

    fn by_name(&self, name: &[u8]) -> Vec<PathBuf> {
        let (name, own) = (OsStr::from_bytes(name), self.own_directory());
        let mirrored = own.strip_prefix("/").unwrap_or(own);
        let elsewhere = self.directories().flat_map(|directory| [directory.join(mirrored), directory.into()]);
        [own.into(), own.join(".debug")].into_iter().chain(elsewhere).map(|directory| directory.join(name)).collect()
    }

    /// The library's separate debug file, and where it is.
    pub fn debug_file(&self, library: &Image) -> Option<(Image, PathBuf)> {
        let (build_id, link) = (library.build_id(), library.elf()?.gnu_debuglink().ok().flatten());
        let by_id = build_id.map(|id| self.by_build_id(id)).unwrap_or_default();
        let by_link = link.map(|(name, _)| self.by_name(name)).unwrap_or_default();
        by_id.into_iter().chain(by_link).filter(|path| path != self.path).find_map(|path| {
            let image = Image::open(&path)?;
            let is_match = match build_id {
                Some(id) => image.build_id() == Some(id),
                None => link.is_some_and(|(_, checksum)| crc32fast::hash(&image) == checksum),
            };
            is_match.then_some((image, path))
        })
    }

    /// The file into which `dwz` moved what several debug files have in common.
    pub fn shared_file(&self, debug_file: &Image) -> Option<Image> {
        let (name, id) = debug_file.elf()?.gnu_debugaltlink().ok()??;
        let named = self.own_directory().join(OsStr::from_bytes(name));
        let mut images = [named].into_iter().chain(self.by_build_id(id)).filter_map(|path| Image::open(&path));
        images.find(|image| image.build_id() == Some(id))
    }
}

/// MiniDebugInfo: the symbols that Fedora and Android keep, compressed, in a stripped file.
pub fn embedded_symbols(library: &Image) -> Option<Image> {
    let mut bytes = Vec::new();
    lzma_rs::xz_decompress(&mut &*library.section(".gnu_debugdata")?, &mut bytes).ok()?;
    Some(bytes.into())
}
