//! `heft report`'s options and formats.

use crate::support::{Folder, has};

const MIB: i64 = 1 << 20;

#[test]
fn the_walkthrough_in_every_format() {
    if !has("g++") {
        return;
    }
    let folder = Folder::with("walkthrough.cpp");
    folder.record("./walkthrough").says("test2").says("walkthrough.cpp:12").says("heft report run.heft");
    let table = folder.table("--metric live");
    assert_eq!(["test2", "test1", "main"].map(|name| table.own(name)), [200 * MIB, 100 * MIB, 100 * MIB]);
    assert_eq!(table.total("main"), 400 * MIB);

    let report = |options: &str| folder.report(&format!("--metric live --focus ^main$ --hide-system {options}")).stdout;
    assert_eq!(
        report("--top 2"),
        "Live bytes at the end: 400.0 MiB

       self   self%    sum%       total  total%  function
  200.0 MiB   50.0%   50.0%   200.0 MiB   50.0%  test2
  100.0 MiB   25.0%   75.0%   400.0 MiB  100.0%  main
          … 1 more row; --top 0 shows all
"
    );
    assert_eq!(
        report("--format json --top 1 --blocks"),
        r#"{"metric":"live","unit":"count","total":400,"sampled":false,"lost":0,"complete":true,"warnings":[],"caveats":[],"rows":[{"name":"test2","self":200,"total":200}]}"#.to_owned() + "\n"
    );
    assert_eq!(
        report("--format csv --top 1"),
        "name,self,self_percent,running_percent,total,total_percent\ntest2,209715200,50.00,50.00,209715200,50.00\n"
    );
    assert_eq!(report("--format folded --prune test1"), "main 209715200\nmain;test2 209715200\n");
    assert_eq!(report("--format folded --ignore test1 --invert"), "test2;main 209715200\nmain 104857600\n");
    assert_eq!(report("--format folded --by library"), "walkthrough 419430400\n");
    assert!(report("--by line").contains("walkthrough.cpp:7"));
}

#[test]
fn time_process_and_thread_select_what_they_say() {
    let folder = Folder::with("phases.c");
    folder.record("./phases");
    let held = |options: &str| {
        let table = folder.table(&format!("--metric live {options}"));
        ["base", "spike", "late", "in_child"].map(|name| table.own_or_zero(name) / MIB)
    };
    // The children never live at once, so together they do not make a peak, but each has an end.
    assert_eq!((held("--at peak"), held("")), ([1, 8, 0, 0], [1, 0, 2, 6]));
    let peak = folder.table("--metric live --at peak").0["at_seconds"].as_f64().unwrap();
    let [before, during] = [peak - 0.1, peak + 0.1];
    assert_eq!([before, during].map(|time| held(&format!("--at {time}s"))), [[1, 0, 0, 0], [1, 8, 0, 0]]);
    assert_eq!(held(&format!("--at peak --to {before}")), [1, 0, 0, 0]);
    assert_eq!(held(&format!("--base {during}s")), [0, -8, 2, 6]);
    assert_eq!(held("--base run.heft"), [0; 4]);
    assert_eq!(held("run.heft"), [2, 0, 4, 12]);
    assert_eq!(folder.table(&format!("--metric allocated --from {before} --to {during}")).sum(), 8 * MIB);

    let temporary = folder.table("--metric temporary --blocks");
    assert!(temporary.own("churn") > 990 && temporary.own_or_zero("linger") == 0);
    assert_eq!(folder.table("--metric allocated --blocks").own("linger"), 1);

    let id_in = |name: &str| name.split(['(', ')']).nth(1).unwrap().to_owned();
    let (processes, threads) = (folder.table("--by process"), folder.table("--by thread"));
    assert_eq!(processes.names().len(), 3);
    assert_eq!(held(&format!("--at peak --pid {}", id_in(processes.names()[2]))), [0, 0, 0, 3]);
    let worker = threads.names().into_iter().find(|name| name.starts_with("worker (")).unwrap();
    assert_eq!(folder.table(&format!("--metric live --tid {}", id_in(worker))).sum(), 4096);
}

#[test]
fn names_stay_text() {
    let folder = Folder::with("inlined.c");
    let name = "=cmd;\"a\" \x1b[2J\n";
    std::fs::rename(folder.path("inlined"), folder.path(name)).unwrap();
    assert!(!folder.record("./=cmd*").stderr.contains('\x1b'));
    for options in ["", "--by process", "--by library", "--by library --format folded"] {
        assert!(!folder.report(options).stdout.contains('\x1b'), "{options}");
    }
    assert!(folder.report("--by library --format csv").stdout.contains("\n\"'=cmd;\"\"a\"\" "));
    assert_eq!(folder.table("--by library").own(name), 1000);
}

#[test]
fn a_recording_opens_from_a_pipe() {
    let folder = Folder::with("inlined.c");
    folder.record("./inlined");
    assert_eq!(folder.run("cat run.heft | heft report /dev/stdin").succeeds().stdout, folder.report("").stdout);
}
