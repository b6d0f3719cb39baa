//! The running processes that the user could pick.

use std::cmp::Reverse;

use heft_procfs::{process, rss};
use serde::Serialize;

use crate::App;
use crate::failure::Failure;

/// A command line is cut to this length, which is more than the list's column can show.
const MAX_COMMAND_BYTES: usize = 300;

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct RunningProcess {
    pid: u32,
    name: String,
    command: String,
    /// In bytes.
    rss: u64,
}

/// `None` for a kernel thread, for a process that has gone, and for another user's unless this is root.
fn read(pid: u32) -> Option<RunningProcess> {
    let user = rustix::process::geteuid();
    let is_permitted = user.is_root() || process::owner(pid)? == user.as_raw();
    let arguments = is_permitted.then(|| process::command_line(pid)).filter(|arguments| !arguments.is_empty())?;
    let mut command = String::from_utf8_lossy(&arguments).replace('\0', " ");
    command.truncate(command.floor_char_boundary(MAX_COMMAND_BYTES));
    let rss = rss::Reader::default().read(pid)?.resident();
    Some(RunningProcess { pid, name: process::comm(pid, pid)?, command: command.trim_end().into(), rss })
}

/// The largest first.
pub fn processes(_: &App) -> Result<Vec<RunningProcess>, Failure> {
    let pids = process::all().map_err(|cause| Failure::not_found(format!("cannot list the processes: {cause}")))?;
    let mut processes: Vec<RunningProcess> = pids.into_iter().filter_map(read).collect();
    processes.sort_by_key(|process| Reverse(process.rss));
    Ok(processes)
}
