//! Reading the profiles that the command line names.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use heft_import::debuginfod::Debuginfod;
use heft_import::remote::{Remote, is_url};
use heft_import::{Dump, Input, Lookup, Resolver};
use heft_model::{Amount, Profile, StackId};
use heft_query::{Evaluation, Metric, Query, Weight, evaluate};
use heft_terminal::{progress, say_caveats};

use crate::frames::{self, Frame};
use crate::options::{Measure, Options};
use crate::{Tool, output, say};

/// One stack's value in one profile.
pub struct Sample {
    /// The innermost first.
    pub frames: Vec<u32>,
    pub value: f64,
    /// `None` for all threads together.
    pub thread: Option<u32>,
}

/// A profile's place on the command line.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    First,
    Further,
    Base,
}

pub struct Loaded {
    /// As it was typed, or as the profile names it.
    pub program: String,
    pub resolver: Resolver,
    pub frames: Vec<Frame>,
    /// Samples for single threads come from the first profile alone.
    pub samples: Vec<Sample>,
    pub base: Vec<Sample>,
    /// Whether the base was made from other files, so that stacks can be matched only by their names.
    pub is_base_foreign: bool,
    /// The profiles that are dumps, each with the frames of its addresses.
    pub dumps: Vec<(Dump, Vec<u32>)>,
}

fn is_executable(path: &OsStr) -> bool {
    let mut magic = [0; 4];
    Path::new(path).is_file()
        && fs::File::open(path).and_then(|mut file| file.read_exact(&mut magic)).is_ok()
        && magic == *b"\x7fELF"
}

impl Loaded {
    pub fn new(options: &Options) -> Result<Self> {
        let (program, names) = match &options.arguments[..] {
            [] => bail!("no profile was given; --help shows the usage"),
            [program] if is_executable(program) => {
                bail!("no profile was given after the program {}", program.display())
            }
            [program, names @ ..] if is_executable(program) => (Some(program), names),
            names => (None, names),
        };
        if let Some(program) = program {
            say(&format!("Using local file {}.", program.display()));
        }
        let lookup = Lookup {
            program: program.map(PathBuf::from),
            prefixes: options.library_prefixes.clone(),
            server: Debuginfod::from_environment(say)?.map(|server| Arc::new(server) as _),
            ..Lookup::default()
        };
        let (frames, samples, base, dumps) = Default::default();
        let program = program.map(|program| program.to_string_lossy().into_owned()).unwrap_or_default();
        let mut loaded = Self {
            program,
            resolver: Resolver::new(lookup.clone()),
            frames,
            samples,
            base,
            is_base_foreign: false,
            dumps,
        };

        let mut recordings = Vec::new();
        let (mut own_frames, mut own_libraries) = (0, 0);
        for (index, name) in names.iter().chain(&options.base).enumerate() {
            let role = match index {
                0 => Role::First,
                _ if index < names.len() => Role::Further,
                _ => Role::Base,
            };
            progress::step(&format!("reading {}", name.display()));
            match open(name, &lookup, options.tool)? {
                Input::Recording(profile) => recordings.push((profile, role)),
                Input::Dump(dump) => loaded.add_dump(*dump, Path::new(name), options.measure(), role),
            }
            if role != Role::Base {
                (own_frames, own_libraries) = (loaded.resolver.frames.len(), loaded.resolver.libraries.len());
            }
        }
        loaded.frames = frames::of_dumps(&loaded.resolver, own_frames, options.keeps_templates);
        let has_fileless = loaded.resolver.frames[own_frames..].iter().any(|frame| frame.library.is_none());
        loaded.is_base_foreign =
            loaded.resolver.libraries.len() > own_libraries || has_fileless || !recordings.is_empty();
        for (profile, role) in recordings {
            loaded.add_recording(&profile, options, role)?;
        }
        for warning in &loaded.resolver.warnings {
            say(&format!("warning: {warning}"));
        }
        for library in &loaded.resolver.libraries {
            if let Some(problem) = &library.problem {
                say(&format!("note: {} is shown as addresses: {problem}", library.path.display()));
            }
        }
        Ok(loaded)
    }

    fn add(&mut self, samples: impl Iterator<Item = Sample>, role: Role) {
        let samples =
            samples.filter(|sample| !sample.frames.is_empty() && (role == Role::First || sample.thread.is_none()));
        if role == Role::Base { &mut self.base } else { &mut self.samples }.extend(samples);
    }

    fn add_dump(&mut self, dump: Dump, path: &Path, measure: Measure, role: Role) {
        for warning in &dump.warnings {
            say(&format!("warning: {}: {warning}", path.display()));
        }
        if let Some(period) = dump.sample_period.filter(|_| !dump.is_jemallocs) {
            say(&format!("Adjusting heap profiles for 1-in-{period} sampling rate"));
        }
        if measure.is_lifetime && !dump.has_lifetime_counts() {
            say(&format!(
                "note: {} has no lifetime counts; jemalloc keeps them only with prof_accum:true",
                path.display()
            ));
        }
        if self.program.is_empty() {
            self.program = dump.program().unwrap_or_default().into();
        }
        let frames = self.resolver.resolve(&dump, path.parent().unwrap_or(Path::new("")));
        let samples = dump.records.iter().map(|record| {
            let value =
                if measure.is_lifetime { record.allocated } else { record.live }[usize::from(!measure.is_objects)];
            Sample { frames: frames[record.stack.clone()].into(), value, thread: record.thread }
        });
        self.add(samples, role);
        if role != Role::Base {
            self.dumps.push((dump, frames));
        }
    }

    fn add_recording(&mut self, profile: &Profile, options: &Options, role: Role) -> Result<()> {
        let (measure, first) = (options.measure(), self.frames.len() as u32);
        let metric = if measure.is_lifetime { Metric::Allocated } else { Metric::Live };
        let Evaluation { by_site: amounts, caveats, .. } = evaluate(profile, &Query { metric, ..Query::default() })?;
        // As in the two tools, all messages come before the report.
        say_caveats(&caveats.for_bare_figures(), &[Weight::Voids, Weight::Warning, Weight::Note], say);
        if self.program.is_empty() {
            self.program = profile.run.command.first().cloned().unwrap_or_default();
        }
        self.frames.extend(frames::of_recording(profile, options.keeps_templates));
        let samples = amounts.iter().filter(|(_, amount)| **amount != Amount::default()).flat_map(|(site, amount)| {
            let site = profile.sites[site];
            let stacks = std::iter::successors(Some(site.stack), |&stack| Some(profile.stacks[stack].caller));
            let frames = stacks
                .take_while(|&stack| stack > StackId::TRUNCATED)
                .map(|stack| first + profile.stacks[stack].frame.0);
            let frames: Vec<u32> = frames.collect();
            let value =
                if measure.is_objects { amount.block_parts as f64 / Amount::BLOCK as f64 } else { amount.bytes as f64 };
            [None, Some(site.thread.0)].map(|thread| Sample { frames: frames.clone(), value, thread })
        });
        self.add(samples, role);
        Ok(())
    }

    pub fn threads(&self) -> BTreeSet<u32> {
        self.samples.iter().filter_map(|sample| sample.thread).collect()
    }
}

fn open(name: &OsStr, lookup: &Lookup, tool: Tool) -> Result<Input> {
    let Some(url) = name.to_str().filter(|name| is_url(name) && !Path::new(name).exists()) else {
        let input = heft_import::open_with(Path::new(name), lookup)?;
        say(&format!("Using local file {}.", name.display()));
        return Ok(input);
    };
    let remote = Remote::new(url)?;
    say(&format!("Fetching {}", remote.url));
    let dump = if lookup.program.is_some() { remote.dump() } else { remote.symbolised_dump() }?;
    match keep_copy(&dump, &remote.host, tool) {
        Ok(path) => say(&format!("Wrote profile to {}", path.display())),
        Err(error) => say(&format!("warning: {error:#}")),
    }
    Ok(Input::Dump(dump.into()))
}

/// Saves a fetched dump, since the running program's heap will have changed by the next fetch.
fn keep_copy(dump: &Dump, host: &str, tool: Tool) -> Result<PathBuf> {
    let chosen = env::var_os(format!("{}_TMPDIR", tool.name().to_uppercase())).map(PathBuf::from);
    let directory =
        chosen.or_else(|| Some(env::home_dir()?.join(tool.name()))).context("there is no home to keep a copy in")?;
    let program = dump
        .symbols
        .as_ref()
        .and_then(|symbols| Path::new(&symbols.program).file_name())
        .unwrap_or(OsStr::new("profile"));
    let seconds = SystemTime::now().duration_since(UNIX_EPOCH)?.as_secs();
    let names = (seconds..).map(|stamp| directory.join(format!("{}.{stamp}.{host}.pprof.heap", program.display())));
    let path = names.into_iter().find(|path| !path.exists()).unwrap_or_default();
    let mut text = Vec::new();
    match &dump.symbols {
        Some(symbols) => output::raw::write_symbolised(
            &symbols.program,
            symbols.names.iter().map(|(&at, names)| (at, names.join("--"))),
            dump,
            &mut text,
        )?,
        None => text.extend(dump.text().bytes()),
    }
    let written = fs::create_dir_all(&directory).and_then(|()| fs::write(&path, text));
    ensure!(written.is_ok(), "cannot keep a copy in {}", path.display());
    Ok(path)
}
