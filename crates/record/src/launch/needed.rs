//! Finding the libraries that a program is linked to, without running it or its loader.

use std::env;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use heft_symbols::{Image, Loading};
use object::NativeEndian;
use object::elf::{DT_RPATH, DT_RUNPATH};
use object::read::elf::{Dyn, ElfFile64};

const SYSTEM_DIRECTORIES: [&str; 5] = ["/usr/local/lib", "/lib64", "/usr/lib64", "/lib", "/usr/lib"];

/// The files, and after them the libraries that they need. One that only the loader's cache knows of is left out.
pub fn libraries_of(mut files: Vec<PathBuf>) -> Vec<PathBuf> {
    let mut directories = Vec::from_iter(env::split_paths(&env::var_os("LD_LIBRARY_PATH").unwrap_or_default()));
    directories.push(format!("/usr/lib/{}-linux-gnu", env::consts::ARCH).into());
    directories.extend(SYSTEM_DIRECTORIES.map(PathBuf::from));
    let mut next = 0;
    while let Some(path) = files.get(next).cloned() {
        next += 1;
        let Some(image) = Image::open(&path) else { continue };
        let Loading::Glibc { needed } = Loading::of(&image) else { continue };
        directories.splice(0..0, run_paths(&image, &path).unwrap_or_default());
        for name in needed {
            let found = directories.iter().map(|directory| directory.join(&name)).find(|path| path.is_file());
            let new = found.and_then(|path| path.canonicalize().ok()).filter(|path| !files.contains(path));
            files.extend(new);
        }
    }
    files
}

fn run_paths(image: &Image, path: &Path) -> Option<Vec<PathBuf>> {
    let elf = ElfFile64::<NativeEndian>::parse(&image[..]).ok()?;
    let (entries, strings) = elf.elf_section_table().dynamic(NativeEndian, elf.data()).ok()??;
    let strings = elf.elf_section_table().strings(NativeEndian, elf.data(), strings).ok()?;
    let lists = entries.iter().filter(|entry| matches!(entry.tag32(NativeEndian), Some(DT_RPATH | DT_RUNPATH)));
    let parts = lists.filter_map(|entry| entry.string(NativeEndian, strings).ok());
    let path = path.canonicalize().ok()?;
    let expand = |part: PathBuf| match ["$ORIGIN", "${ORIGIN}"].iter().find_map(|it| part.strip_prefix(it).ok()) {
        Some(rest) => path.with_file_name(".").join(rest),
        None => part,
    };
    Some(parts.flat_map(|list| env::split_paths(OsStr::from_bytes(list))).map(expand).collect())
}
