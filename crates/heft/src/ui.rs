//! `heft ui`.

use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, thread};

use anyhow::{Context, Result};
use clap::Args;
use heft_record::Caller;
use heft_ui::{Lookup, Server};

use crate::lookup::{LookupOptions, begin_reading, parse_directory};
use crate::terminal;

const EXAMPLES: &str = "Examples:
  heft ui                        record from the browser
  heft ui run.heft
  heft ui old.heft new.heft      compare them
  heft ui --port 8400 --no-open  on a server, for: ssh -L 8400:127.0.0.1:8400 HOST

The address holds a secret token. Whoever has it can run programs as you.";

/// Record, and explore recordings, in a browser
#[derive(Args, Default)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Recordings, or other profilers' files. A numbered series of dumps is one timeline
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Listen on this port of 127.0.0.1 [default: any free one]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Only print the address
    #[arg(long)]
    no_open: bool,

    #[command(flatten)]
    places: LookupOptions,
    /// Look here first for source files
    #[arg(long, value_name = "DIR", value_parser = parse_directory, help_heading = "Names")]
    source_dir: Vec<PathBuf>,
}

/// Serves one file, in a browser.
pub fn open(file: &Path) -> Result<()> {
    run(Arguments { files: vec![file.into()], ..Arguments::default() })
}

pub fn run(Arguments { files, port, no_open, places, source_dir }: Arguments) -> Result<()> {
    let lookup = Lookup { source_directories: source_dir, ..places.lookup()? };
    begin_reading(&files);
    let server = Server::new(&files, lookup, port.unwrap_or(0))?;
    terminal::progress::end();
    writeln!(io::stdout(), "{}", server.url()).context("cannot print the address")?;
    terminal::say("serving the web app; Ctrl-C stops it");
    if !no_open {
        let url = server.url_for_one_visit();
        thread::spawn(move || open_browser(&url));
    }
    Ok(server.run()?)
}

fn open_browser(url: &str) {
    let program = env::var_os("BROWSER").filter(|name| !name.is_empty()).unwrap_or("xdg-open".into());
    let mut browser = Command::new(program);
    // In a group of its own, the browser outlives the Ctrl-C that stops the server.
    browser.arg(url).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0);
    // The browser is that of whoever ran sudo, and must not run as root.
    if let Some(caller) = Caller::of_sudo() {
        caller.take_over(browser.env("XDG_RUNTIME_DIR", format!("/run/user/{}", caller.uid)).env_remove("HOME"));
    }
    if !browser.status().is_ok_and(|status| status.success()) {
        terminal::say("cannot start a browser; open the address above in yours");
    }
}
