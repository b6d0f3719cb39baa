//! The command line.

mod allocator;
mod check;
mod doctor;
mod explain;
mod generate;
mod inherited;
mod library;
mod lookup;
mod options;
mod out_of_memory;
mod publish;
mod record;
#[cfg(test)]
mod reference;
mod report;
mod scan;
mod small_file;
mod status_line;
mod symbolize;
mod top;
mod ui;
mod watched_history;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use clap::{Args, ColorChoice, CommandFactory, Parser, Subcommand};
use heft_classic::Tool;
use heft_terminal as terminal;

#[global_allocator]
static ALLOCATOR: allocator::Allocator = allocator::Allocator;

/// A usage or input error.
const BAD_INPUT: u8 = 2;

const EXAMPLES: &str = "Examples:
  heft record -o run.heft -- ./program arguments    record, and print a summary
  heft explain rss run.heft                         or growth, churn, leaks or holders
  heft ui run.heft                                  explore it in a browser
  heft doctor                                       what this machine allows
  heft help record                                  a command's options and examples";

const PPROF_EXAMPLES: &str = "Examples:
  heft pprof --text ./server out/server.0001.heap
  heft pprof --help    its flags, which are those of heft jeprof";

/// A memory profiler for native Linux programs
#[derive(Parser)]
#[command(version, after_help = EXAMPLES)]
#[command(color = if terminal::allows_colour() { ColorChoice::Auto } else { ColorChoice::Never })]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Record(record::Arguments),
    Scan(scan::Arguments),
    Report(Box<report::Arguments>),
    Explain(explain::Arguments),
    Check(check::Arguments),
    Ui(ui::Arguments),
    Top(top::Arguments),
    Symbolize(symbolize::Arguments),
    /// Read heap dumps with jeprof's command line
    #[command(after_help = heft_classic::help(Tool::Jeprof))]
    Jeprof(ClassicArguments),
    /// Read heap dumps with the command line of gperftools' pprof
    #[command(alias = "google-pprof", after_help = PPROF_EXAMPLES)]
    Pprof(ClassicArguments),
    Lib(library::Arguments),
    Doctor(doctor::Arguments),
    Completions(generate::Completions),
    Man(generate::ManPages),
}

// The classic tools have their own rules for flags.
#[derive(Args)]
#[command(disable_help_flag = true)]
struct ClassicArguments {
    /// As for the original tool
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<OsString>,
}

/// heft may have been started with SIGCHLD ignored, and then no child could be waited for.
fn keep_statuses_of_children() {
    // SAFETY: no handler is installed.
    unsafe { libc::signal(libc::SIGCHLD, libc::SIG_DFL) };
}

fn main() -> ExitCode {
    out_of_memory::prepare();
    let mut words = std::env::args_os();
    let linked_tool = words.next().and_then(|path| Tool::named(Path::new(&path).file_name()?.to_str()?));
    let words: Vec<OsString> = words.collect();
    if let Some(status) = out_of_memory::wait_if_asked(&words) {
        return status.into();
    }
    if let Some(tool) = linked_tool {
        keep_statuses_of_children();
        return heft_classic::run(tool, words).into();
    }
    let command = Arguments::parse().command;
    // The recorder sees to that itself, since its command must start as heft did.
    if !matches!(command, Command::Record(_)) {
        keep_statuses_of_children();
    }
    let result = match command {
        Command::Jeprof(classic) => return heft_classic::run(Tool::Jeprof, classic.arguments).into(),
        Command::Pprof(classic) => return heft_classic::run(Tool::Pprof, classic.arguments).into(),
        Command::Lib(arguments) => library::run(arguments).map(|()| ExitCode::SUCCESS),
        Command::Record(arguments) => return record::run(arguments).into(),
        Command::Report(arguments) => report::run(*arguments).map(|()| ExitCode::SUCCESS),
        Command::Scan(arguments) => scan::run(arguments),
        Command::Explain(arguments) => explain::run(arguments),
        Command::Check(arguments) => check::run(arguments),
        Command::Symbolize(arguments) => symbolize::run(arguments).map(|()| ExitCode::SUCCESS),
        Command::Ui(arguments) => ui::run(arguments).map(|()| ExitCode::SUCCESS),
        Command::Top(arguments) => top::run(arguments),
        Command::Doctor(arguments) => doctor::run(arguments).map(|()| ExitCode::SUCCESS),
        Command::Completions(script) => script.print(Arguments::command()).map(|()| ExitCode::SUCCESS),
        Command::Man(pages) => pages.write(Arguments::command()).map(|()| ExitCode::SUCCESS),
    };
    terminal::progress::end();
    match result {
        Ok(status) => status,
        Err(error) if terminal::is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            terminal::say(&format!("{error:#}"));
            BAD_INPUT.into()
        }
    }
}
