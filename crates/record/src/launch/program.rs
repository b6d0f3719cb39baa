//! What a program's file says about whether heft can see into it.

use std::env;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use heft_symbols::{Image, Loading};

/// The kernel follows no longer a chain of interpreters.
const MAX_INTERPRETERS: usize = 4;

/// The file that the kernel ends up running, and how.
fn resolve(program: &Path) -> (PathBuf, Loading) {
    let search = env::var_os("PATH").filter(|_| program.parent() == Some(Path::new(""))).unwrap_or_default();
    let is_executable = |path: &PathBuf| path.metadata().is_ok_and(|file| file.is_file() && file.mode() & 0o111 != 0);
    let mut path =
        env::split_paths(&search).map(|folder| folder.join(program)).find(is_executable).unwrap_or(program.into());
    for _ in 0..=MAX_INTERPRETERS {
        match Image::open(&path).as_ref().map_or(Loading::Unknown, Loading::of) {
            Loading::Script(interpreter) => path = interpreter.into(),
            loading => return (path, loading),
        }
    }
    (path, Loading::Unknown)
}

/// For a script, that is its interpreter.
pub fn program_file(program: &Path) -> PathBuf {
    resolve(program).0
}

pub fn loading(program: &Path) -> Loading {
    resolve(program).1
}

/// Why a program that was run never connected, to follow its name in a sentence.
pub fn why_unseen(program: &Path) -> String {
    let (path, loading) = resolve(program);
    let is_privileged = path.metadata().is_ok_and(|file| file.mode() & (libc::S_ISUID | libc::S_ISGID) != 0)
        || rustix::fs::getxattr(&path, "security.capability", &mut [0_u8; 64]).is_ok();
    match loading {
        Loading::Static => "is statically linked, so no library can be loaded into it".into(),
        Loading::OtherLoader(loader) => format!("uses {loader} and not glibc"),
        Loading::OtherMachine => "is built for another architecture".into(),
        _ if is_privileged => "is setuid, setgid or has capabilities, so the loader ignores LD_PRELOAD".into(),
        _ => "never connected: it is static, ended while it was being loaded, or is in a sandbox".into(),
    }
}
