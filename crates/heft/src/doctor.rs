//! `heft doctor`.

use std::env;
use std::io::{self, Write};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use clap::Args;
use heft_model::FaultSource;
use heft_procfs::maps;
use heft_record::Trial;
use heft_report::checklist::{self, Item};
use heft_report::graphviz;
use heft_symbols::{Image, Lookup, NamingFiles};

use crate::terminal;

const EXAMPLES: &str = "Examples:
  heft doctor         as the user who will record
  sudo heft doctor    what privilege would add

It traces only a child of its own, and changes nothing. It exits 0 whatever is lacking: recording the heap of a \
command needs none of these.";

/// Say what this machine allows, and how to cure each lack
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Be the child that the trials are made on
    #[arg(long, alias = "patient", hide = true)]
    trial_child: bool,
}

pub fn run(arguments: Arguments) -> Result<()> {
    if arguments.trial_child {
        writeln!(io::stdout())?;
        return Ok(io::copy(&mut io::stdin(), &mut io::sink()).map(drop)?);
    }
    let mut child = Command::new(env::current_exe().context("cannot find heft's own file")?);
    child.args(["doctor", "--trial-child"]);
    let mut trial = Trial(child);
    let items = [
        ("ptrace", "the heap of a running process (-p)", trial.attach()),
        ("perf events", "page faults", trial.trace_faults(FaultSource::Perf)),
        ("eBPF", "page faults at less cost, with whole stacks and every kind", trial.trace_faults(FaultSource::Ebpf)),
        ("whole system", "page faults of a machine or a container (--all, --cgroup)", Trial::may_trace_whole_system()),
        ("debug symbols", "names and lines inside the C library", read_lines_of_libc()),
        ("Graphviz", "call graphs as PDF and PNG", graphviz::try_dot().map_err(|cause| cause.to_string())),
    ];
    let items = items.map(|(name, purpose, outcome)| Item { name, purpose, lack: outcome.err() });
    checklist::write(&items, terminal::style_for(io::stdout()), &mut io::stdout()).context("cannot write the answer")
}

fn read_lines_of_libc() -> Result<(), String> {
    let regions = maps::read(std::process::id());
    let paths = regions.iter().map(|region| region.path.as_path());
    let is_libc = |path: &&Path| ["/libc.so", "/libc-2."].iter().any(|name| path.to_string_lossy().contains(name));
    let (path, image) = paths
        .filter(is_libc)
        .find_map(|path| Some((path, Image::open(path)?)))
        .ok_or("heft cannot find its own C library; mount /proc")?;
    NamingFiles::of(&image, path, &Lookup::default()).has_lines().then_some(()).ok_or(format!(
        "{} has none here; install them with `sudo apt install libc6-dbg` or `sudo dnf debuginfo-install glibc`",
        path.display()
    ))
}
