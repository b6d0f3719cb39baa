//! The options that say where binaries and debug files are.

use std::cell::{Cell, OnceCell};
use std::fs::File;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, anyhow};
use clap::Args;
use heft_import::Lookup;
use heft_import::debuginfod::Debuginfod;
use heft_model::Profile;

use crate::terminal::{self, progress};
use crate::watched_history;

#[derive(Args, Default)]
#[command(next_help_heading = "Names")]
pub struct LookupOptions {
    /// The program, if it has moved, or a copy of it with symbols
    #[arg(long, value_name = "PATH", value_parser = parse_file)]
    binary: Option<PathBuf>,
    /// Look under here first for libraries, and for usr/lib/debug
    #[arg(long, value_name = "DIR", value_parser = parse_directory)]
    sysroot: Vec<PathBuf>,
    /// Also look here for debug files, and for binaries that were not stripped
    #[arg(long, value_name = "DIR", value_parser = parse_directory)]
    debug_dir: Vec<PathBuf>,
    /// It remembers which servers have failed.
    #[arg(skip)]
    made: OnceCell<Lookup>,
}

fn parse_file(text: &str) -> Result<PathBuf, String> {
    File::open(text).map(|_| text.into()).map_err(|cause| format!("cannot read {text}: {cause}"))
}

pub fn parse_directory(text: &str) -> Result<PathBuf, String> {
    match std::fs::metadata(text) {
        Ok(found) if found.is_dir() => Ok(text.into()),
        Ok(_) => Err("it is not a directory".into()),
        Err(cause) => Err(cause.to_string()),
    }
}

pub fn begin_reading(paths: &[PathBuf]) {
    match paths {
        [] => {}
        [path] => progress::step(&format!("reading {}", path.display())),
        _ => progress::step(&format!("reading {} files", paths.len())),
    }
}

impl LookupOptions {
    /// For a command that opens the binaries itself.
    pub fn of_directories(sysroot: Vec<PathBuf>, debug_dir: Vec<PathBuf>) -> Self {
        Self { sysroot, debug_dir, ..Self::default() }
    }

    fn lookup_with(&self, ignores_misses: bool) -> Result<Lookup> {
        let mut server = Debuginfod::from_environment(terminal::say)?;
        if let Some(server) = &mut server {
            server.ignores_misses = ignores_misses;
        }
        Ok(Lookup {
            program: self.binary.clone(),
            prefixes: self.sysroot.clone(),
            debug_directories: self.debug_dir.clone(),
            source_directories: Vec::new(),
            server: server.map(|server| Arc::new(server) as _),
        })
    }

    pub fn lookup(&self) -> Result<Lookup> {
        let lookup = self.made.get().cloned().map_or_else(|| self.lookup_with(false), Ok)?;
        Ok(self.made.get_or_init(|| lookup).clone())
    }

    /// It asks the servers again for what they lacked a moment ago.
    pub fn insistent_lookup(&self) -> Result<Lookup> {
        self.lookup_with(true)
    }

    pub fn open_all(&self, paths: &[PathBuf]) -> Result<Vec<Profile>> {
        let length = paths.iter().filter_map(|path| Some(path.metadata().ok()?.len())).sum();
        let read = Cell::new(0);
        let on_read = |bytes| {
            read.update(|sum| sum + bytes);
            progress::reach(read.get(), length);
        };
        begin_reading(paths);
        let mut profiles = heft_import::open_profiles(paths, &self.lookup()?, &on_read)?;
        for profile in &mut profiles {
            watched_history::watch(profile);
        }
        progress::step("adding up");
        Ok(profiles)
    }

    /// One recording, or one numbered series of dumps.
    pub fn open(&self, paths: &[PathBuf]) -> Result<Profile> {
        let [profile] = <[Profile; 1]>::try_from(self.open_all(paths)?).map_err(|profiles| {
            anyhow!(
                "these files are {} separate runs; give one recording, or one numbered series of dumps",
                profiles.len()
            )
        })?;
        Ok(profile)
    }
}
