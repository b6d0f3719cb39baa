//! `heft doctor` agrees with what recording then does, and each lack comes with its cure.

use crate::support::{Folder, Level, has};

fn folder(level: Level) -> Option<Folder> {
    Folder::tracing(level, "$PROGRAMS/sandboxed.c")
}

/// What is said of one item, down to the next.
fn item(answer: &str, name: &str) -> String {
    let mut lines = answer.lines().skip_while(|line| !line.get(9..).is_some_and(|rest| rest.starts_with(name)));
    let first = lines.next().unwrap_or_else(|| panic!("no {name} in:\n{answer}"));
    lines.take_while(|line| line.starts_with(' ')).fold(first.into(), |text: String, line| text + line)
}

#[track_caller]
fn assert_lacks(answer: &str, name: &str, cure: &str) {
    let item = item(answer, name);
    assert!(item.starts_with("lacking") && item.split_once("cure: ").is_some_and(|it| it.1.contains(cure)), "{answer}");
}

#[test]
fn root_is_allowed_everything_and_nothing_is_left_behind() {
    let Some(folder) = folder(Level::Ebpf).filter(|_| has("dot")) else { return };
    let finished = folder.run("mkdir empty; cd empty; HOME=$PWD TMPDIR=$PWD heft doctor && rmdir ../empty").succeeds();
    for name in ["ptrace", "perf events", "eBPF", "whole system", "Graphviz"] {
        assert!(item(&finished.stdout, name).starts_with("ok"), "{}", finished.stdout);
    }
    assert_eq!(finished.stderr, "");
}

#[test]
fn an_ordinary_user_is_told_what_needs_sudo_or_a_package() {
    let Some(folder) = folder(Level::Perf) else { return };
    let heft = if folder.as_user.is_empty() { "$(command -v heft)" } else { "./heft" };
    let answer = folder.run(&format!("{} env PATH=/nonexistent {heft} doctor", folder.as_user)).succeeds().stdout;
    assert!(item(&answer, "perf events").starts_with("ok"), "{answer}");
    assert_lacks(&answer, "eBPF", "sudo");
    assert_lacks(&answer, "Graphviz", "apt install graphviz");
    let yama = std::fs::read_to_string("/proc/sys/kernel/yama/ptrace_scope").unwrap_or("0".into());
    assert_eq!(item(&answer, "ptrace").starts_with("ok"), yama.trim() == "0", "{answer}");
}

#[test]
fn an_ignored_sigchld_changes_no_answer() {
    let folder = Folder::new();
    let [plain, ignoring] =
        ["", "env --ignore-signal=CHLD"].map(|before| folder.run(&format!("{before} heft doctor")).succeeds().stdout);
    assert_eq!(plain, ignoring);
}

#[test]
fn what_a_sandbox_forbids_is_found_by_trying_it() {
    let Some(folder) = folder(Level::Ebpf) else { return };
    let answer = folder.run("./sandboxed heft doctor").succeeds().stdout;
    assert_lacks(&answer, "perf events", "--cap-add PERFMON");
    assert_lacks(&answer, "ptrace", "SYS_PTRACE");
}

#[test]
fn the_debug_symbols_of_libc_are_missed_when_they_are_hidden() {
    let Some(folder) = folder(Level::Ebpf).filter(|_| has("unshare /usr/lib/debug/.build-id")) else { return };
    assert!(item(&folder.run("heft doctor").stdout, "debug symbols").starts_with("ok"));
    let hidden = "unshare --mount sh -c 'mount -t tmpfs none /usr/lib/debug && HOME=$PWD heft doctor'";
    assert_lacks(&folder.run(hidden).succeeds().stdout, "debug symbols", "libc6-dbg");
}
