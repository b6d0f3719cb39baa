//! `heft lib`.

use std::fs::{self, Permissions};
use std::io::{Write, stdout};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;

use crate::terminal;

const EXAMPLES: &str = "Examples:
  LD_PRELOAD=$(heft lib) HEAPPROFILE=out/server ./server
  LD_PRELOAD=$(heft lib) MALLOC_CONF=prof:true,lg_prof_interval:30 ./server
  sudo heft lib --install /usr/local";

/// Print the path of libheft.so, which writes the dumps of gperftools and jemalloc
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Install it with heft.h, heft.pc, and the links jeprof and pprof, under $DESTDIR if that is set
    #[arg(long, value_name = "PREFIX")]
    install: Option<PathBuf>,
}

fn print_path(path: &Path) -> Result<()> {
    Ok(stdout().write_all(&[path.as_os_str().as_bytes(), b"\n"].concat())?)
}

pub fn run(arguments: Arguments) -> Result<()> {
    match arguments.install {
        Some(prefix) => install(&path::absolute(prefix)?)?.iter().try_for_each(|path| print_path(path)),
        None => print_path(&heft_record::cached_library(heft_preload::STANDALONE_LIBRARY)?),
    }
}

fn package_description(prefix: &Path) -> String {
    let escape = |c: char| if " \t\\\"'#".contains(c) { format!("\\{c}") } else { c.into() };
    format!(
        "prefix={}
libdir=${{prefix}}/lib
includedir=${{prefix}}/include

Name: heft
Description: A heap profiler with the interfaces of gperftools and jemalloc
Version: {}
Cflags: -I${{includedir}}
Libs: -L${{libdir}} -Wl,--push-state,--no-as-needed,-lheft,--pop-state
",
        prefix.to_string_lossy().chars().map(escape).collect::<String>(),
        env!("CARGO_PKG_VERSION")
    )
}

/// By renaming, since running programs may have the old library mapped.
fn replace(path: &Path, contents: &[u8], mode: u32) -> std::io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let mut partial = tempfile::NamedTempFile::with_prefix_in(".heft.", folder)?;
    partial.write_all(contents)?;
    partial.as_file().set_permissions(Permissions::from_mode(mode))?;
    Ok(partial.persist(path).map(drop)?)
}

/// Returns the paths, to be printed afterwards: a reader that leaves early must not cut the work short.
fn install(prefix: &Path) -> Result<Vec<PathBuf>> {
    let mut installed = Vec::new();
    let mut root = std::env::var_os("DESTDIR").unwrap_or_default();
    root.push(prefix);
    let (root, description) = (PathBuf::from(root), package_description(prefix));
    for (name, contents, mode) in [
        ("lib/libheft.so", heft_preload::STANDALONE_LIBRARY, 0o755),
        ("include/heft.h", heft_preload::HEADER.as_bytes(), 0o644),
        ("lib/pkgconfig/heft.pc", description.as_bytes(), 0o644),
    ] {
        let path = root.join(name);
        replace(&path, contents, mode).with_context(|| format!("cannot write {}", path.display()))?;
        installed.push(path);
    }
    let programs = root.join("bin");
    let target = if programs.join("heft").exists() { "heft".into() } else { std::env::current_exe()? };
    for link in ["jeprof", "pprof"].map(|name| programs.join(name)) {
        if link.symlink_metadata().is_err() {
            fs::create_dir_all(&programs)
                .and_then(|()| symlink(&target, &link))
                .with_context(|| format!("cannot make {}", link.display()))?;
        } else if link.read_link().ok().as_ref() != Some(&target) {
            terminal::say(&format!("{} exists, and is left alone", link.display()));
            continue;
        }
        installed.push(link);
    }
    Ok(installed)
}
