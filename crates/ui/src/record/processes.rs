//! The running processes that the user could pick.

use std::cmp::Reverse;
use std::fs;
use std::os::unix::fs::MetadataExt;

use serde::Serialize;
use serde_json::Value;

use crate::failure::Failure;

const MOST_COMMAND_BYTES: usize = 300;

#[derive(Serialize)]
struct Process {
    pid: u32,
    name: String,
    command: String,
    /// In bytes.
    rss: u64,
}

/// `None` for a kernel thread, for a process that has gone, and for another user's unless this is root.
fn read(pid: u32) -> Option<Process> {
    let (folder, user) = (format!("/proc/{pid}"), rustix::process::geteuid());
    let text =
        |name: &str| fs::read(format!("{folder}/{name}")).ok().map(|it| String::from_utf8_lossy(&it).into_owned());
    let is_permitted = user.is_root() || fs::metadata(&folder).ok()?.uid() == user.as_raw();
    let mut command = text("cmdline").filter(|command| is_permitted && !command.is_empty())?.replace('\0', " ");
    command.truncate(command.floor_char_boundary(MOST_COMMAND_BYTES));
    let pages: u64 = text("statm")?.split(' ').nth(1)?.parse().ok()?;
    let rss = pages * rustix::param::page_size() as u64;
    Some(Process { pid, name: text("comm")?.trim_end().into(), command: command.trim_end().into(), rss })
}

/// The largest first.
pub fn processes() -> Result<Value, Failure> {
    let entries = fs::read_dir("/proc").map_err(|cause| Failure::not_found(format!("cannot read /proc: {cause}")))?;
    let pids = entries.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    let mut processes: Vec<Process> = pids.filter_map(read).collect();
    processes.sort_by_key(|process| Reverse(process.rss));
    Ok(serde_json::to_value(processes)?)
}
