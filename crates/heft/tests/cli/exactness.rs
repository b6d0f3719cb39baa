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
    (0..2).for_each(|half| run_cases("awkward", half, 2));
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
    ["awkward", "more"].into_iter().for_each(|directory| run_cases(directory, 0, 20));
}

#[test]
#[ignore = "slow"]
fn twenty_runs_of_the_second_half() {
    ["awkward", "more"].into_iter().for_each(|directory| run_cases(directory, 1, 20));
}

#[test]
fn max_depth_keeps_the_innermost_frames() {
    let folder = Folder::with("more/frames.c");
    folder.record("--max-depth 2 ./frames");
    assert_eq!(folder.report("--format folded").stdout, "[truncated];large;keep_block 3000000\n");
    folder.record("--max-depth 0 ./frames");
    assert_eq!(folder.report("--format folded").stdout, "[truncated] 3000000\n");
}
