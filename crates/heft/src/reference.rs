//! Tests that keep `docs/reference.md` true. Its commands are written from the definitions of `--help`.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use clap::{Arg, Command, CommandFactory};
use regex::Regex;

const UPDATE: &str = "UPDATE_REFERENCE=1 cargo test -p heft --bin heft reference";

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

fn heft() -> Command {
    let mut heft = crate::Arguments::command().disable_help_subcommand(true);
    heft.build();
    heft
}

fn row(argument: &Arg) -> String {
    let short = argument.get_short().map(|short| format!("-{short}, ")).unwrap_or_default();
    let mut meaning = Vec::from_iter(argument.get_help().map(ToString::to_string));
    if argument.get_action().takes_values() {
        let shown = argument.get_possible_values().into_iter().filter(|it| !it.is_hide_set());
        let choices = Vec::from_iter(shown.map(|it| format!("`{}`", it.get_name())));
        meaning.extend((!choices.is_empty()).then(|| format!("One of {}", choices.join(", "))));
        meaning
            .extend(argument.get_default_values().iter().map(|value| format!("The default is `{}`", value.display())));
    }
    let [name, meaning] = [format!("{short}{argument}"), meaning.join(". ")].map(|cell| cell.replace('|', r"\|"));
    format!("| `{name}` | {meaning} |\n")
}

fn section(command: &Command) -> String {
    let (name, about) = (command.get_name(), command.get_about().unwrap());
    let usage = command.clone().render_usage().to_string();
    let mut text = format!("\n## heft {name}\n\n{about}.\n\n`{}`\n\n", usage.trim_start_matches("Usage: "));
    let shown = command.get_arguments().filter(|argument| !argument.is_hide_set() && argument.get_id() != "help");
    let rows: String = shown.map(row).collect();
    if !rows.is_empty() {
        writeln!(text, "| Argument | Meaning |\n| --- | --- |\n{rows}").unwrap();
    }
    text + &format!("```text\n{}\n```\n", command.get_after_help().unwrap().to_string().trim_end())
}

fn sources_under(directory: &Path) -> String {
    let paths = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    paths.map(|path| if path.is_dir() { sources_under(&path) } else { fs::read_to_string(path).unwrap() }).collect()
}

#[test]
fn it_lists_the_commands_as_they_are() {
    let (path, mark) = (in_repository("docs/reference.md"), format!("<!-- The rest is written by: {UPDATE} -->\n"));
    let page = fs::read_to_string(&path).unwrap();
    let commands: String = heft().get_subcommands().map(section).collect();
    let current = format!("{}{mark}{commands}", page.split_once(&mark).unwrap().0);
    if std::env::var_os("UPDATE_REFERENCE").is_some() {
        // By renaming, because the next test may be reading it.
        fs::write(path.with_extension("new"), current)
            .and_then(|()| fs::rename(path.with_extension("new"), path))
            .unwrap();
    } else {
        assert!(page == current, "docs/reference.md is stale; run `{UPDATE}`");
    }
}

#[test]
fn it_names_every_variable_that_is_read() {
    let pages = ["docs/reference.md", "docs/dumps.md"].map(|page| fs::read_to_string(in_repository(page)).unwrap());
    let crates = fs::read_dir(in_repository("crates")).unwrap();
    let sources: String = crates.map(|entry| sources_under(&entry.unwrap().path().join("src"))).collect();
    let reading = Regex::new(r#"\b(?:var|var_os|variable)\("([A-Z_]+)"|[^!]."(HEFT_[A-Z_]+)""#).unwrap();
    let lines = sources.lines().filter(|line| line.contains("var") || line.contains("HEFT_"));
    let names =
        Vec::from_iter(lines.flat_map(|line| reading.captures_iter(line)).map(|found| found.extract::<1>().1[0]));
    assert!(names.contains(&"NO_COLOR") && names.contains(&"HEFT_CLOCK"), "the search finds only {names:?}");
    for name in names.into_iter().filter(|name| *name != "UPDATE_REFERENCE") {
        assert!(pages.concat().contains(&format!("`{name}`")), "docs/reference.md does not list the variable {name}");
    }
}

#[test]
fn every_command_has_examples_and_their_options_exist() {
    let (heft, option) = (heft(), Regex::new(r" --([a-z-]+)").unwrap());
    for command in heft.get_subcommands() {
        let (name, help) = (command.get_name(), command.get_after_help().map(ToString::to_string).unwrap_or_default());
        let examples =
            Vec::from_iter(help.lines().filter_map(|line| Some(line.split_once(&format!("heft {name}"))?.1)));
        assert!(!examples.is_empty(), "`heft {name} --help` shows no example");
        // The classic tools parse their own flags.
        for example in examples.iter().filter(|_| !command.is_disable_help_flag_set()) {
            for given in option.captures_iter(example.split(" -- ").next().unwrap()) {
                let is_known = command.get_arguments().any(|argument| argument.get_long() == Some(&given[1]));
                assert!(is_known, "heft {name} has no option{}", &given[0]);
            }
        }
    }
}
