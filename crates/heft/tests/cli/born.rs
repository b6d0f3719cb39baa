//! `heft report --born`.

use crate::support::Folder;

/// The millisecond by which `mark` has allocated so many times.
fn time_of_mark(folder: &Folder, count: i64) -> u64 {
    let times = Vec::from_iter(0..(folder.summary()["seconds"].as_f64().unwrap() * 1e3) as u64);
    times.partition_point(|time| folder.table(&format!("--metric allocated --to {time}ms")).own_or_zero("mark") < count)
        as u64
}

#[test]
fn only_the_blocks_of_the_range_count_whenever_they_are_freed() {
    let folder = Folder::with("generations.c");
    folder.record("--only heap ./generations");
    let [first, second] = [1, 2].map(|count| time_of_mark(&folder, count));
    let ranges = [format!("..{first}ms"), format!("{first}ms..{second}ms"), format!("{second}ms..")];
    for (range, left) in ranges.iter().zip([90, 80, 60]) {
        let live = folder.table(&format!("--born {range} --blocks"));
        assert_eq!((live.own("make"), live.own_or_zero("churn")), (left, 0), "{range}");
        assert_eq!(folder.table(&format!("--born {range} --metric allocated")).own("make"), 100_000);
    }
    let middle = folder.table(&format!("--born {} --at {second}ms", ranges[1]));
    assert_eq!((middle.own("make"), middle.0["born_from_seconds"].as_f64()), (100_000, Some(first as f64 / 1e3)));
    assert_eq!(folder.table(&format!("--born {} --at {first}ms", ranges[2])).sum(), 0);
    for metric in ["allocated", "temporary", "live --at peak"] {
        let parts = ranges.iter().map(|range| folder.table(&format!("--metric {metric} --born {range}")).sum());
        assert_eq!(parts.sum::<i64>(), folder.table(&format!("--metric {metric}")).sum(), "{metric}");
    }
    // A free that was dated a millisecond off would leave a block behind, or take one too many.
    for time in (1..second).step_by(second as usize / 20 + 1) {
        assert_eq!(folder.table(&format!("--born {time}ms..")).own_or_zero("churn"), 0, "{time}");
    }
    assert!(folder.report(&format!("--born {}", ranges[1])).stdout.contains("of blocks born from"));
    folder.report("--born 1ms.. --format pprof -o born.pb.gz");
}

#[test]
fn what_has_no_births_is_refused() {
    let folder = Folder::with("long_run.c");
    folder.record("--only heap --max-size 64K ./long_run");
    let refusals = [
        ("run.heft --born 0s..", "dropped to stay within --max-size"),
        ("run.heft --born 1000h..", "past the end"),
        ("run.heft --born 2s..1s", "must end after it starts"),
        ("run.heft --born 2s", "give a range of time"),
        ("run.heft --born 1s.. --metric resident", "and not to resident"),
        ("run.heft --born 1s.. --stats", "and not to faults"),
        ("run.heft --born 1s.. --format html", "take no --born"),
        ("$PROGRAMS/../recordings/0.1.0/slow_leak.heft --born 1s..", "heft 0.1.0 did not record"),
        ("stacks.folded --born 0s..", "do not say when a block was allocated"),
    ];
    folder.run("echo 'main;parse 100' >stacks.folded").succeeds();
    for (arguments, cause) in refusals {
        folder.run(&format!("heft report {arguments}")).fails(2, cause);
    }
}
