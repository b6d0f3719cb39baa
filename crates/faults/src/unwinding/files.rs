//! The files that hold the traced processes' code, each opened once.

use std::fs::{self, File, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use heft_model::is_installed_path;
use heft_procfs::User;
use heft_procfs::maps::{self, Region};
use heft_symbols::{Contents, Image};
use heft_unwind::Rule;
use rustc_hash::{FxHashMap, FxHashSet};

use super::tables::UnwindTables;
use crate::event::{Place, Queue, What};
use crate::monotonic;

/// Files that no process uses are let go once there are this many more than at the last look.
const MAX_IDLE: usize = 64;
const VDSO: &str = "[vdso]";

pub struct CodeFile {
    contents: Option<Contents>,
    tables: Option<UnwindTables>,
    /// By return address, as the file numbers it.
    rules: FxHashMap<u64, Rule>,
    blocks_unmount: bool,
}

#[derive(Default)]
pub struct CodeFiles {
    files: FxHashMap<u32, CodeFile>,
    /// The latest file of each path and inode.
    numbers: FxHashMap<(PathBuf, u64), u32>,
    /// By file, or for generated code by pid, and by address.
    frames: FxHashMap<(Option<u32>, u32, u64), u32>,
    file_count: u32,
    frame_count: u32,
    kept_at_last_look: usize,
}

impl CodeFile {
    pub fn image(&self) -> Option<&Image> {
        self.contents.as_ref().filter(|contents| contents.is_unchanged()).map(|contents| &contents.image)
    }

    pub fn tables(&mut self) -> Option<&UnwindTables> {
        let image =
            self.contents.as_ref().filter(|contents| contents.is_unchanged()).map(|contents| &contents.image)?;
        Some(self.tables.get_or_insert_with(|| UnwindTables::of(image)))
    }

    pub fn rule(&mut self, return_address: u64) -> Rule {
        if let Some(&rule) = self.rules.get(&return_address) {
            return rule;
        }
        let rule = self.tables().map_or(Rule::NO_TABLE, |tables| tables.rule(return_address));
        let instruction_at =
            |address| self.image()?.placed_from(address)?.bytes.first_chunk().copied().map(u32::from_ne_bytes);
        let rule = rule.or_by_code(return_address, instruction_at);
        self.rules.insert(return_address, rule);
        rule
    }
}

impl CodeFiles {
    pub fn get(&self, number: u32) -> Option<&CodeFile> {
        self.files.get(&number)
    }

    pub fn get_mut(&mut self, number: u32) -> Option<&mut CodeFile> {
        self.files.get_mut(&number)
    }

    /// The number of a region's file, unless the code was generated at run time.
    pub fn find(&mut self, at: Place, region: &Region, queue: &mut Queue) -> Option<u32> {
        let is_vdso = region.path == Path::new(VDSO);
        if !region.is_file() && !is_vdso {
            return None;
        }
        let key = (region.path.clone(), region.inode);
        let known = self.numbers.get(&key).map(|&number| (number, self.files[&number].contents.as_ref()));
        if let Some((number, Some(contents))) = known
            && (is_vdso || contents.is_held_unchanged())
        {
            return Some(number);
        }
        let file = if is_vdso { Err("it could not be read") } else { open(at, region) };
        match (known, &file) {
            (Some((number, Some(contents))), Ok(file)) if contents.is_of(file) => return Some(number),
            (Some((number, None)), Err(_)) => return Some(number),
            _ => {}
        }
        let device = |file: std::io::Result<Metadata>| file.ok().map(|file| file.dev());
        let is_on_other_device = file.as_ref().is_ok_and(|file| device(file.metadata()) != device(fs::metadata("/")));
        let is_installed = is_installed_path(&region.path.to_string_lossy());
        let is_64_bit = region.range.start > u32::MAX.into();
        let contents = match file {
            Ok(file) => Contents::of(file, is_installed).map_err(|_| "its file could not be read"),
            Err(problem) => own_vdso().filter(|_| is_vdso && is_64_bit).ok_or(problem),
        };
        let number = self.file_count;
        self.file_count += 1;
        let blocks_unmount = is_on_other_device && contents.is_ok();
        let file =
            CodeFile { contents: contents.clone().ok(), tables: None, rules: FxHashMap::default(), blocks_unmount };
        self.files.insert(number, file);
        self.numbers.insert(key, number);
        let path = if is_vdso { "linux-vdso.so.1".into() } else { region.path.clone() };
        queue.push(at, What::CodeFile { number, path, contents: contents.map(Box::new) });
        Some(number)
    }

    /// `address` is inside the instruction, as the file numbers it.
    pub fn frame(&mut self, file: Option<u32>, address: u64, at: Place, queue: &mut Queue) -> u32 {
        *self.frames.entry((file, file.map_or(at.pid, |_| 0), address)).or_insert_with(|| {
            queue.push(at, What::Frame { file, address });
            self.frame_count += 1;
            self.frame_count - 1
        })
    }

    /// The files on another file system than the root. Holding one, or the debug files beside it, keeps that from being
    /// unmounted.
    pub fn blocking_unmount(&self) -> FxHashSet<u32> {
        self.files.iter().filter(|(_, file)| file.blocks_unmount).map(|(&number, _)| number).collect()
    }

    pub fn release_idle(&mut self, in_use: impl Iterator<Item = u32>, queue: &mut Queue) {
        if self.files.len() > self.kept_at_last_look + MAX_IDLE {
            let in_use: FxHashSet<u32> = in_use.collect();
            self.release(|number| !in_use.contains(&number), queue);
            self.kept_at_last_look = self.files.len();
        }
    }

    pub fn release(&mut self, is_released: impl Fn(u32) -> bool, queue: &mut Queue) {
        for (number, _) in self.files.extract_if(|&number, _| is_released(number)) {
            queue.push(Place { time: 0, pid: 0, tid: 0 }, What::CodeFileReleased(number));
        }
        self.numbers.retain(|_, number| !is_released(*number));
        self.frames.retain(|(file, ..), _| !file.is_some_and(&is_released));
    }
}

/// The file that was mapped, and not a later one at its path. A new file often gets the inode of one that was just
/// deleted, so it must also be older than the mapping.
fn open(at: Place, region: &Region) -> Result<File, &'static str> {
    let now = SystemTime::now();
    let mapped = if at.time == 0 { now } else { now - Duration::from_nanos(monotonic().saturating_sub(at.time)) };
    // What a process that has gone had mapped, its user could read or run.
    let user = User::of(at.pid).unwrap_or_else(User::own);
    let is_older = |modified: SystemTime| modified <= mapped || modified > SystemTime::now();
    let is_that = |file: Metadata| file.ino() == region.inode && file.modified().is_ok_and(is_older);
    region.open(at.pid, &user).find(|file| file.metadata().is_ok_and(is_that)).ok_or_else(|| {
        let was_replaced = region.path.metadata().is_ok_and(|file| !is_that(file));
        if was_replaced { "its file was replaced" } else { "its file was gone, or could not be read" }
    })
}

/// Every 64-bit process has the same.
fn own_vdso() -> Option<Contents> {
    let range = maps::read(std::process::id()).into_iter().find(|region| region.path == Path::new(VDSO))?.range;
    // SAFETY: the kernel maps the vDSO readable, for the life of the process.
    let bytes = unsafe { std::slice::from_raw_parts(range.start as *const u8, (range.end - range.start) as usize) };
    Some(Contents::in_memory(bytes.to_vec()))
}
