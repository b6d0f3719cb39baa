//! `heft scan`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, anyhow};
use clap::Args;
use heft_record::{ScanReply, request_scan};
use heft_report::{names, units};

use crate::{BAD_INPUT, terminal};

const EXAMPLES: &str = "Examples:
  heft record -o server.heft -- ./server &
  heft scan server.heft                 returns when the scan is in the file
  heft explain holders server.heft

Each process stands still while its memory is read. Exits 2 if one of them could not be scanned.";

/// Have a running recording scan its processes now, for leaks and holders
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The recording that `heft record` is writing
    file: PathBuf,
    /// Only these processes
    #[arg(long, value_name = "N", value_delimiter = ',')]
    pid: Vec<u32>,
}

pub fn run(Arguments { file, pid }: Arguments) -> Result<ExitCode> {
    let replies = request_scan(&file, &pid).map_err(|cause| anyhow!("cannot scan {}: {cause}", file.display()))?;
    let missing = pid.iter().filter(|&&pid| replies.iter().all(|reply| reply.pid != pid));
    let missing =
        Vec::from_iter(missing.map(|&pid| ScanReply { pid, outcome: Err("it is not being recorded".into()) }));
    for ScanReply { pid, outcome } in replies.iter().chain(&missing) {
        terminal::say(&match *outcome {
            Ok((time, stopped)) => {
                format!(
                    "scanned process {pid} at {}; it stood still for {}",
                    units::time(time),
                    units::nanoseconds(stopped.as_nanos() as i64)
                )
            }
            Err(ref cause) => format!("cannot scan process {pid}: {cause}"),
        });
    }
    if replies.iter().any(|reply| reply.outcome.is_ok()) {
        terminal::say(&format!("next:{}", next_steps(&names::shell_word(&file.to_string_lossy()))));
    }
    let are_all_scanned = replies.iter().chain(&missing).all(|reply| reply.outcome.is_ok());
    Ok(if are_all_scanned { ExitCode::SUCCESS } else { BAD_INPUT.into() })
}

/// The commands that read a scan, each on a line of its own.
pub fn next_steps(file: &str) -> String {
    format!("\n  heft explain leaks {file}\n  heft explain holders {file}")
}
