//! Programs that break other profilers. Each must give its exit status and exactly its bytes, run after run.

use std::collections::HashMap;

use crate::support::{Folder, PROGRAMS, has};

/// Runs every other case of a table, so that two tests share its work.
fn run_cases(directory: &str, half: usize, runs: usize) {
    let table = std::fs::read_to_string(format!("{PROGRAMS}/{directory}/cases.tsv")).unwrap();
    let mut lines = table.lines().map(|line| line.split('\t'));
    let columns = lines.next().unwrap();
    for line in lines.skip(half).step_by(2) {
        let case: HashMap<&str, &str> = columns.clone().zip(line).collect();
        let [name, needs, build, variable, options, arguments] =
            ["name", "needs", "build", "variable", "options", "arguments"]
                .map(|column| *case.get(column).unwrap_or(&""));
        let implied = [("g++", "g++"), ("-ljemalloc", "libjemalloc.so")]
            .map(|(sign, need)| if build.contains(sign) { need } else { "" });
        if !has(&format!("{needs} {}", implied.join(" "))) {
            continue;
        }
        let folder = Folder::new();
        folder.run(&format!("cp -r \"$PROGRAMS\"/* . && cd {directory} && {build}")).succeeds();
        for run in 1..=runs {
            // Loading eBPF takes ten times as long as most of these programs.
            let sources = if run == 1 { "" } else { "--only heap" };
            let record = format!(
                "cd {directory} && env {variable} timeout -s KILL 120 heft record -q -o ../run.heft {sources} {options} -- ./{name} {arguments}"
            );
            let finished = folder.run(&record);
            assert_eq!(finished.status.to_string(), case["exit_status"], "{name}, run {run}: {}", finished.stderr);
            let mut remarks = finished.stderr.lines().filter(|line| line.contains("heft:"));
            assert!(remarks.all(|line| line.contains(" faults ")), "{name}, run {run}: {}", finished.stderr);
            let table = folder.table(&format!("--metric {}", case["metric"]));
            assert_eq!(table.total(case["function"]).to_string(), case["bytes"], "{name}, run {run}");
            let may_be_cut = matches!(name, "nothing_to_unwind_by" | "wild_frame_pointer");
            assert!(may_be_cut || table.truncated() == 0, "{name}, run {run}: a stack is cut short");
        }
    }
}

#[test]
fn awkward_programs() {
    for half in 0..2 {
        run_cases("awkward", half, 2);
    }
}

#[test]
fn more_programs_first_half() {
    run_cases("more", 0, 2);
}

#[test]
fn more_programs_second_half() {
    run_cases("more", 1, 2);
}

#[test]
#[ignore = "slow"]
fn twenty_runs_of_the_first_half() {
    for directory in ["awkward", "more"] {
        run_cases(directory, 0, 20);
    }
}

#[test]
#[ignore = "slow"]
fn twenty_runs_of_the_second_half() {
    for directory in ["awkward", "more"] {
        run_cases(directory, 1, 20);
    }
}

#[test]
fn max_depth_keeps_the_innermost_frames() {
    let folder = Folder::with("more/frames.c");
    folder.record("--max-depth 2 ./frames");
    assert_eq!(folder.report("--format folded").stdout, "[truncated];large;keep_block 3000000\n");
    folder.record("--max-depth 0 ./frames");
    assert_eq!(folder.report("--format folded").stdout, "[truncated] 3000000\n");
}

#[test]
fn a_recursion_beyond_the_limit_keeps_every_block_and_its_innermost_frames() {
    let folder = Folder::with("harm/recursion.c");
    folder.record("--only heap -- ./recursion");
    let live = folder.table("--metric live");
    assert_eq!(live.own("descend"), 60_000 * (8 + 16));
    // The default limit is 8,192 frames, and a few of those are the thread's start.
    let whole_levels = (live.own("descend") - live.truncated()) / (8 + 16);
    assert!((8186..8192).contains(&whole_levels), "{}", live.0);
}

#[test]
fn a_child_of_pidfd_spawn_is_followed_or_the_function_stays_missing() {
    let folder = Folder::with("harm/launcher.c");
    folder.run("gcc -O2 -g -w -o recursion \"$PROGRAMS/harm/recursion.c\" -pthread").succeeds();
    // It stands in where glibc is older than 2.39.
    folder.run("gcc -O2 -w -shared -fPIC -o newer.so \"$PROGRAMS/harm/pidfd_spawn.c\"").succeeds();
    folder.run("echo 'int main() {}' | gcc -static -x c -o static -").succeeds();
    for route in ["pidfd_spawn", "pidfd_spawnp"] {
        let alone = folder.run(&format!("./launcher {route} /bin/true")).succeeds().stdout;
        assert_eq!(folder.record(&format!("--only heap -- ./launcher {route} /bin/true")).stdout, alone);
        let newer = if alone == "missing\n" { "LD_PRELOAD=$PWD/newer.so" } else { "" };
        let record = format!("{newer} heft record -o run.heft --only heap --max-depth 8 -- ./launcher {route}");
        folder.run(&format!("{record} ./recursion A=b")).succeeds();
        assert_eq!(folder.table("--metric live").own("descend"), 60_000 * (8 + 16), "{route}");
        folder.run(&format!("{record} ./static")).succeeds().says("static is statically linked");
    }
}
