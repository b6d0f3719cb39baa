//! The interactive prompt.

use std::io::{self, BufRead, IsTerminal, Write};

use anyhow::{Context, Result};
use rustyline::config::{Behavior, Config};
use rustyline::error::ReadlineError;

use crate::load::Loaded;
use crate::options::{Mode, Options, pattern};
use crate::output::{self, text};
use crate::view::View;
use crate::{is_closed_pipe, say};

const DEFAULT_ROWS: usize = 10;
const HELP: &str = "Commands:
  top[N] [--cum] [-IGNORE]     the first N rows (10); `text` is the same
  list REGEX [-IGNORE]         the source of matching functions, with each line's figures
  web [FOCUS] [-IGNORE]        the call graph in a browser; also `gv` and `evince`
  callgrind [FILE]             write a file for KCachegrind
  help
  quit                         or Ctrl-D
IGNORE and FOCUS are regular expressions that drop and keep whole stacks.";

pub fn run(loaded: &Loaded, options: &Options, output: &mut impl Write) -> Result<()> {
    let prompt = format!("({}) ", options.tool.name());
    say(&format!("Welcome to {}!  For help, type 'help'.", options.tool.name()));
    let config = Config::builder().auto_add_history(true).behavior(Behavior::PreferTerm).build();
    let mut editor = io::stdin().is_terminal().then(|| rustyline::DefaultEditor::with_config(config)).transpose()?;
    loop {
        let line = match editor.as_mut().map(|editor| editor.readline(&prompt)) {
            Some(Ok(line)) => line,
            Some(Err(ReadlineError::Interrupted)) => continue,
            Some(Err(ReadlineError::Eof)) => return Ok(()),
            Some(Err(error)) => return Err(error.into()),
            None => {
                _ = write!(io::stderr(), "{prompt}");
                let Some(line) = io::stdin().lock().split(b'\n').next() else { return Ok(()) };
                String::from_utf8_lossy(&line?).into_owned()
            }
        };
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            [] => {}
            ["quit" | "exit" | "q", ..] => return Ok(()),
            [command, ref words @ ..] => match obey(command, words, loaded, options, output) {
                Err(error) if !is_closed_pipe(&error) => say(&format!("{error:#}")),
                obeyed => obeyed?,
            },
        }
        output.flush()?;
    }
}

fn obey(command: &str, words: &[&str], loaded: &Loaded, options: &Options, output: &mut impl Write) -> Result<()> {
    let bare = words.iter().copied().find(|word| !word.starts_with('-'));
    let name = command.trim_end_matches(|c: char| c.is_ascii_digit());
    let mode = match name {
        "top" | "text" => Mode::Text,
        "list" => Mode::List(pattern(bare.context("list needs a regular expression")?)?),
        "web" => Mode::Viewer("svg", "xdg-open"),
        "gv" => Mode::Viewer("ps", "gv"),
        "evince" => Mode::Viewer("pdf", "evince"),
        "callgrind" => Mode::Callgrind,
        "help" => return Ok(writeln!(io::stderr(), "{HELP}")?),
        "disasm" | "weblist" => anyhow::bail!("{name} is not supported: heft has no disassembly"),
        _ => anyhow::bail!("Unknown command: try 'help'."),
    };
    let mut options = options.clone();
    options.by_cum |= words.contains(&"--cum");
    let mut view = View::new(loaded, &options, None);
    text::write_total(&view, output)?;
    let ignored: Vec<&str> =
        words.iter().filter(|word| !word.starts_with("--")).filter_map(|word| word.strip_prefix('-')).collect();
    let focus = bare.filter(|_| matches!(mode, Mode::Viewer(..))).map(|focus| ("focusing on", focus.to_owned(), true));
    for (verb, text, keeps) in
        focus.into_iter().chain((!ignored.is_empty()).then(|| ("ignoring", ignored.join("|"), false)))
    {
        view.keep_stacks(&pattern(&text)?, keeps);
        let ([shown, total], unit) = ([view.shown(), view.total].map(|value| options.figure(value)), options.unit());
        writeln!(
            output,
            "After {verb} '{text}': {shown} {unit} of {total} ({:.1}%)",
            100.0 * view.shown() / view.total
        )?;
    }
    match mode {
        Mode::Text => text::write_rows(
            &view,
            command[name.len()..].parse().ok().or(bare.and_then(|word| word.parse().ok())).unwrap_or(DEFAULT_ROWS),
            output,
        ),
        Mode::Callgrind => {
            let (path, mut text) = (bare.unwrap_or("callgrind.out.heft"), Vec::new());
            output::write(&mode, &view, &mut text)?;
            say(&format!("Writing callgrind file to '{path}'."));
            std::fs::write(path, text).with_context(|| format!("cannot write {path}"))
        }
        _ => output::write(&mode, &view, output),
    }
}
