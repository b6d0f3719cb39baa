//! What is to be recorded.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use heft_faults::Target;
use heft_procfs::Status;
use heft_procfs::process::{comm, command_line};

use crate::Error;
use crate::tracker::words;

const CGROUPS: &str = "/sys/fs/cgroup";

#[derive(Clone, Debug)]
pub enum Subject {
    /// A program to run, and its arguments. Not empty.
    Command(Vec<OsString>),
    /// Not empty.
    Processes(Vec<u32>),
    /// A directory, which may be given from the root of the cgroup file system.
    Cgroup(PathBuf),
    All,
}

impl Subject {
    /// Checks that it exists.
    pub(crate) fn target(&self) -> Result<Target, Error> {
        Ok(match self {
            Self::Command(_) => Target::Children,
            Self::All => Target::All,
            Self::Processes(pids) => {
                for &pid in pids {
                    check_process(pid).map_err(Error::NoSubject)?;
                }
                Target::Processes(pids.clone())
            }
            Self::Cgroup(path) => {
                let under_root = Path::new(CGROUPS).join(path.strip_prefix("/").unwrap_or(path));
                let found = [path.clone(), under_root].into_iter().find(|path| path.join("cgroup.procs").exists());
                let missing = || format!("{} is not a cgroup; give a directory under {CGROUPS}", path.display());
                Target::Cgroup(found.ok_or_else(|| Error::NoSubject(missing()))?)
            }
        })
    }

    /// What the recording calls it.
    pub(crate) fn words(&self) -> Vec<String> {
        let options = match self {
            Self::Command(command) => return command.iter().map(|word| word.to_string_lossy().into_owned()).collect(),
            Self::Processes(pids) => match command_line(pids[0]) {
                arguments if pids.len() == 1 && !arguments.is_empty() => return words(&arguments),
                _ => vec!["-p".into(), pids.iter().map(u32::to_string).collect::<Vec<_>>().join(",")],
            },
            Self::Cgroup(path) => vec!["--cgroup".into(), path.to_string_lossy().into_owned()],
            Self::All => vec!["--all".into()],
        };
        ["heft".into(), "record".into()].into_iter().chain(options).collect()
    }

    /// What the default name of the file starts with.
    pub(crate) fn name(&self) -> PathBuf {
        match self {
            Self::Command(command) => command[0].clone().into(),
            Self::Processes(pids) => comm(pids[0], pids[0]).unwrap_or_default().replace('/', "_").into(),
            Self::Cgroup(path) => path.file_name().unwrap_or("cgroup".as_ref()).into(),
            Self::All => "all".into(),
        }
    }
}

fn check_process(pid: u32) -> Result<(), String> {
    let status = Status::of(pid).ok_or_else(|| format!("there is no process {pid}"))?;
    match status.numbers("Tgid").next() {
        Some(leader) if leader != pid => Err(format!("{pid} is a thread of process {leader}; give -p {leader}")),
        _ if pid == std::process::id() => Err(format!("{pid} is heft itself")),
        _ if status.is_dead() => Err(format!("process {pid} has exited")),
        _ => Ok(()),
    }
}
