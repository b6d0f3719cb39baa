//! The manual's examples work, when each page's are typed in order into a new folder that has `workloads/`.
//!
//! | In a shell block | Meaning |
//! | --- | --- |
//! | A first line of `# Not run by CI: REASON` | The block is left out. |
//! | `# exits N` at the end of a line | That status is expected, and not 0. |
//! | A line that starts with `cargo` | It needs the checkout, so a script in `.ci` must run it. |
//!
//! If output is shown next, the first source line that it names must be in the real output.

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

use crate::support::{Folder, has, is_root};

const REPOSITORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
const LEFT_OUT: &str = "# Not run by CI: ";
/// These reach beyond the namespaces that a page runs in.
const FORBIDDEN: &str = r"\b(sudo|sysctl|systemctl|apt|dnf)\b|--all\b|--cgroup|/proc/sys";

/// A page sees no process but its own, and no network but its own loopback. Whatever it leaves running is killed.
const CONFINED: &str = "timeout -s KILL 300 unshare --pid --fork --kill-child --mount-proc --net \
                        env HOME=$PWD BROWSER=$PWD/browser NO_PROXY='*' no_proxy='*' bash page.sh 2>&1";
const PRELUDE: &str = r#"set -euo pipefail
ip link set lo up
# A reader would not type the next command before the last had started.
await_job() {
    until ! [ /proc/$!/exe -ef /proc/$$/exe ] && grep -q '^State:.S' /proc/$!/status; do kill -0 $!; sleep 0.01; done
}
"#;
/// It ends `heft ui`, with a signal that says whether the app was served.
const BROWSER: &str = "#!/bin/sh\nif curl -fsSL \"$1\" | grep -q app.js; then kill $PPID; else kill -KILL $PPID; fi\n";
const SERVED: &str = "143";

struct Example {
    commands: String,
    shown_output: Option<String>,
}

fn pages() -> Vec<PathBuf> {
    let files = [".", "docs"].into_iter().flat_map(|folder| fs::read_dir(Path::new(REPOSITORY).join(folder)).unwrap());
    let paths = files.map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "md")).collect()
}

fn examples(page: &str) -> Vec<Example> {
    let block = Regex::new(r"(?ms)^ *```(?:sh|bash|shell|console)\n(.*?)^ *```\n(?:\n```\n(.*?)^```\n)?").unwrap();
    let examples = block.captures_iter(page).map(|found| Example {
        commands: found[1].replace("\\\n", ""),
        shown_output: found.get(2).map(|output| output.as_str().into()),
    });
    examples.filter(|example| !example.commands.starts_with(LEFT_OUT)).collect()
}

fn is_in_ci(command: &str) -> bool {
    let scripts = fs::read_dir(Path::new(REPOSITORY).join(".ci")).unwrap();
    scripts.filter_map(|entry| fs::read_to_string(entry.unwrap().path()).ok()).any(|script| script.contains(command))
}

/// A line of an example, as the page's script has it.
fn scripted(line: &str) -> Result<String, String> {
    let (command, comment) = line.split_once(" # ").map_or((line, ""), |(command, comment)| (command.trim(), comment));
    let status = comment.rsplit_once("exits ").map(|(_, status)| status);
    Ok(match status.or(command.starts_with("heft ui").then_some(SERVED)) {
        _ if Regex::new(FORBIDDEN).unwrap().is_match(command) => {
            return Err(format!("`{command}` must be in a block that starts with `{LEFT_OUT}REASON`"));
        }
        _ if command.starts_with("cargo ") && is_in_ci(command) => String::new(),
        _ if command.starts_with("cargo ") => return Err(format!("no script in .ci runs `{command}`")),
        Some(expected) => format!("status=0; {command} || status=$?; test $status = {expected}\n"),
        None if command.ends_with('&') => format!("{command} await_job\n"),
        // The shell overlooks a failure on the left of `&&`.
        None if command.contains(" && ") => format!("{command} || false\n"),
        None => format!("{command}\n"),
    })
}

fn try_page(page: &str) -> Result<(), String> {
    let examples = examples(page);
    let lines = examples.iter().flat_map(|example| example.commands.lines());
    let script: String = lines.map(scripted).collect::<Result<_, _>>()?;
    let folder = Folder::on_disk();
    fs::write(folder.path("page.sh"), format!("{PRELUDE}trap 'echo \"FAILED: $BASH_COMMAND\"' ERR\n{script}")).unwrap();
    fs::write(folder.path("browser"), BROWSER).unwrap();
    let finished = folder.run(&format!("chmod +x browser && cp -r \"$WORKLOADS\" . && {CONFINED}"));
    if finished.status != 0 {
        return Err(format!("it exits {}:\n{}{}", finished.status, finished.stdout, finished.stderr));
    }
    print!("{}", finished.stdout);
    let source_line = Regex::new(r"\w+\.(c|cpp|rs):\d+").unwrap();
    let mut sites = examples.iter().filter_map(|example| source_line.find(example.shown_output.as_ref()?));
    match sites.find(|site| !finished.stdout.contains(site.as_str())) {
        Some(site) => Err(format!("it shows {}, which is not in the output:\n{}", site.as_str(), finished.stdout)),
        None => Ok(()),
    }
}

fn can_confine() -> bool {
    is_root() && has("unshare ip")
}

/// `PAGE=leaks` tries one page, and `--nocapture` shows what a reader would see.
#[test]
#[ignore = "slow"]
fn every_example_works() {
    if !can_confine() || !has("c++ curl dot go heaptrack rustc") {
        return;
    }
    let chosen = std::env::var_os("PAGE");
    let pages =
        Vec::from_iter(pages().into_iter().filter(|path| chosen.is_none() || path.file_stem() == chosen.as_deref()));
    assert!(!pages.is_empty());
    let failure = |path: &PathBuf| {
        let problem = try_page(&fs::read_to_string(path).unwrap()).err()?;
        Some(format!("{}: {problem}", path.file_name()?.display()))
    };
    let failures = Vec::from_iter(pages.iter().filter_map(failure));
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

#[test]
fn an_example_that_does_not_work_is_caught_unless_it_is_marked() {
    if !can_confine() {
        return;
    }
    let page = |commands: &str| try_page(&format!("Text.\n\n```sh\n{commands}\n```\n"));
    for (commands, problem) in [
        ("heft report --no-such-option\ntrue", "exits 2"),
        ("false && true\ntrue", "exits 1"),
        ("false | true", "exits 1"),
        ("true    # exits 1", "exits 1"),
        ("echo sysctl", LEFT_OUT),
        ("cargo frobnicate", "no script"),
        ("echo a.c:1\n```\n\n```\nmain  a.c:2", "a.c:2"),
    ] {
        assert!(page(commands).is_err_and(|found| found.contains(problem)), "{commands}");
    }
    for commands in ["false    # exits 1", "# Not run by CI: it fails.\nfalse", "test $$ = 1"] {
        assert_eq!(page(commands), Ok(()));
    }
}

#[test]
fn every_link_leads_somewhere() {
    let link = Regex::new(r"\]\(([^:#)]*)(?:#([^)]+))?\)").unwrap();
    let anchor = |title: &str| title.to_lowercase().replace(|c: char| !c.is_alphanumeric() && !" -_".contains(c), "");
    for page in pages() {
        for found in link.captures_iter(&fs::read_to_string(&page).unwrap()) {
            let target = if found[1].is_empty() { page.clone() } else { page.with_file_name(&found[1]) };
            let has_heading = |wanted: &str| {
                let text = fs::read_to_string(&target).unwrap();
                let mut titles = text.lines().filter_map(|line| line.strip_prefix('#'));
                titles.any(|title| anchor(title).trim().replace(' ', "-") == wanted)
            };
            let leads_somewhere = target.exists() && found.get(2).is_none_or(|wanted| has_heading(wanted.as_str()));
            assert!(leads_somewhere, "{} has the link {}", page.display(), &found[0]);
        }
    }
}
