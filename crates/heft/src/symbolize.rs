//! `heft symbolize`.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use heft_import::Lookup;
use heft_import::late_names::{self, Finding};
use heft_model::{FrameId, Profile};
use heft_query::Naming;
use heft_report::caveats::naming_advice;
use heft_report::{names, units};

use crate::lookup::LookupOptions;
use crate::terminal::{self, progress};

const EXAMPLES: &str = "Examples:
  heft symbolize run.heft --debug-dir build/
  heft symbolize run.heft --binary server.unstripped -o named.heft
  DEBUGINFOD_URLS=https://symbols.example.com heft symbolize run.heft

Only a file with the recorded build id is used. FILE is replaced at one stroke by a copy with the names added.";

/// Add names and lines to a recording of stripped binaries
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// A recording
    #[arg(value_name = "FILE")]
    file: PathBuf,
    /// Write here, and leave FILE alone
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    #[command(flatten)]
    places: LookupOptions,
}

/// A recording, with the names that have been found for it.
struct Named {
    file: File,
    /// The file as it was before it was read.
    facts: std::fs::Metadata,
    profile: Profile,
    findings: Vec<Finding>,
}

impl Named {
    fn open(path: &Path, lookup: &Lookup) -> Result<Self> {
        let cannot_read = || format!("cannot read {}", path.display());
        ensure!(path.metadata().with_context(cannot_read)?.is_file(), "{} is not a regular file", path.display());
        let file = File::open(path).with_context(cannot_read)?;
        let (facts, mut profile) = (file.metadata()?, heft_trace::open(path).with_context(cannot_read)?);
        let findings = late_names::add_names(&mut profile, lookup);
        Ok(Self { file, facts, profile, findings })
    }

    fn improved(&self) -> Vec<FrameId> {
        self.findings.iter().flat_map(|finding| finding.improved.iter().copied()).collect()
    }

    /// Nothing changes at `path` until the copy is whole, is on the disk, and has been read back.
    fn save(&self, original: &Path, path: &Path) -> Result<()> {
        let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        ensure!(path.is_file() || !path.exists(), "it is not a regular file");
        let copy = tempfile::Builder::new().prefix(".heft.").tempfile_in(path.parent().unwrap_or(&path))?;
        heft_trace::amend(&self.file, &self.profile, &self.improved(), BufWriter::new(copy.as_file()))?;
        let version = |file: &std::fs::Metadata| (file.ino(), file.len(), file.mtime(), file.mtime_nsec());
        let has_changed = version(&original.metadata()?) != version(&self.facts);
        let is_same_run = heft_trace::open(copy.path())?.run.started == self.profile.run.started;
        // A recording that has no end may well have grown.
        ensure!(is_same_run && !(has_changed && self.profile.run.ending.is_some()), "the recording changed meanwhile");
        _ = fchown(&copy, Some(self.facts.uid()), Some(self.facts.gid()));
        copy.as_file().set_permissions(self.facts.permissions())?;
        copy.as_file().sync_all()?;
        Ok(copy.persist(&path).map(drop).map_err(io::Error::from)?)
    }
}

/// For a recording that has just been made: adds what the servers have.
pub fn complete(path: &Path, lookup: &Lookup) -> Result<()> {
    let named = Named::open(path, lookup)?;
    if named.improved().is_empty() { Ok(()) } else { named.save(path, path) }
}

fn describe(profile: &Profile, finding: &Finding) -> Option<String> {
    let frames = |count: usize| units::counted(count as i64, "frame", "frames");
    let library = &profile.libraries[finding.library];
    let source = finding.source.as_ref().filter(|_| !finding.improved.is_empty());
    let gained = source.map(|source| format!("named {} from {}", frames(finding.improved.len()), source.display()));
    let left = (finding.unnamed > 0).then(|| format!("{} left without a name", frames(finding.unnamed)));
    let parts: Vec<String> = gained.into_iter().chain(left).collect();
    (!parts.is_empty()).then(|| format!("{} ({}): {}", library.path, library.identity(), parts.join("; ")))
}

pub fn run(Arguments { file, output, places }: Arguments) -> Result<()> {
    let lookup = places.insistent_lookup()?;
    progress::step("looking for names");
    let named = Named::open(&file, &lookup)?;
    let Named { profile, findings, .. } = &named;
    let path = output.as_deref().unwrap_or(&file);
    ensure!(
        profile.run.ending.is_some() || path.canonicalize().ok() != file.canonicalize().ok(),
        "{} is cut short or still being written, so it is left alone; name a copy with -o",
        file.display()
    );
    let (refusals, has_gained) = (late_names::refusals(profile, findings, &lookup), !named.improved().is_empty());
    if !has_gained && !refusals.is_empty() {
        bail!("{}", refusals.join("\n"));
    }
    if has_gained || output.is_some() {
        named.save(&file, path).with_context(|| format!("cannot write {}", path.display()))?;
    }
    progress::end();
    for refusal in &refusals {
        terminal::say(&format!("warning: {refusal}"));
    }
    let mut lines: Vec<_> = findings.iter().filter_map(|finding| describe(profile, finding)).collect();
    let name = names::shell_word(&path.to_string_lossy()).into_owned();
    lines.push(match (has_gained, &output) {
        (false, None) => format!("Found no more names; {name} is unchanged"),
        _ => format!("Wrote {name}"),
    });
    lines.iter().try_for_each(|line| writeln!(io::stdout(), "{}", names::printable(line)))?;
    let lacking = findings.iter().filter(|finding| finding.unnamed > 0 && finding.improved.is_empty());
    for way in Naming::for_libraries(lacking.map(|finding| &profile.libraries[finding.library])) {
        terminal::say(&format!("note: {}", naming_advice(way)));
    }
    Ok(())
}
