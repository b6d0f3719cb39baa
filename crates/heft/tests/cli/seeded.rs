//! Random programs that keep their own books, which heft's figures must equal.

use std::collections::BTreeMap;

use crate::linked;
use crate::support::{Folder, has};

fn check_books(folder: Folder, seeds: impl Iterator<Item = u64>) {
    for seed in seeds {
        let options = ["--only heap", "--only heap --buffer 256K", ""][seed as usize % 3];
        let books = folder.record(&format!("-q {options} ./bookkeeper {seed}")).stdout;
        let lines: Vec<Vec<&str>> = books.lines().map(|line| line.split(' ').collect()).collect();
        let pids: Vec<&str> = lines.iter().filter(|line| line[1] == "site_0").map(|line| line[0]).collect();
        // The whole recording, then the first process, which ends last, and one fork.
        for pid in [None, pids.last(), pids.first().filter(|_| pids.len() > 1)] {
            let selection = pid.map(|pid| format!("--pid {pid}")).unwrap_or_default();
            let metrics = ["allocated", "allocated --blocks", "live", "live --blocks", "mapped"];
            for (column, metric) in (2..).zip(metrics) {
                let table = folder.table(&format!("--metric {metric} {selection}"));
                assert_eq!((&table.0["lost"], &table.0["complete"]), (&0.into(), &true.into()), "seed {seed}");
                for site in (0..8).map(|site| format!("site_{site}")) {
                    let own = lines.iter().filter(|line| line[1] == site && pid.is_none_or(|pid| line[0] == *pid));
                    let expected: i64 = own.map(|line| line[column].parse::<i64>().unwrap()).sum();
                    assert_eq!(table.total_or_zero(&site), expected, "seed {seed}: {metric} of {site} {selection}");
                }
            }
        }
        for line in lines.iter().filter(|line| line[1] == "peak") {
            let table = folder.table(&format!("--metric live --at peak --focus ^site_ --pid {}", line[0]));
            assert_eq!(table.sum().to_string(), line[2], "seed {seed}: the peak");
        }
    }
}

#[test]
fn figures_equal_the_books_of_random_programs() {
    check_books(Folder::with("seeded/bookkeeper.c"), 0..3);
}

#[test]
#[ignore = "slow"]
fn figures_equal_the_books_of_many_random_programs() {
    check_books(Folder::with("seeded/bookkeeper.c"), 3..60);
}

#[test]
#[ignore = "slow"]
fn figures_equal_the_books_over_each_patched_allocator() {
    for (first, allocator) in (60..).step_by(6).zip(linked::allocators()) {
        check_books(linked::build_patched("seeded/bookkeeper.c", allocator, "1"), first..first + 6);
    }
}

#[test]
fn stacks_are_those_that_libunwind_finds() {
    if !has("libunwind.so") {
        return;
    }
    let folder = Folder::new();
    for (seed, flags) in ["-O0", "-O2", "-O2 -fno-omit-frame-pointer", "-Os -fstack-protector-all"].iter().enumerate() {
        // Stripped, so that heft gives offsets as well.
        let linking = "-s -pie -Wl,--export-dynamic-symbol=keep -lunwind -pthread";
        folder.run(&format!("gcc {flags} -w -fPIE -o shapes \"$PROGRAMS/seeded/shapes.c\" {linking}")).succeeds();
        let mut expected = BTreeMap::<String, u64>::new();
        for line in folder.record(&format!("-q --only heap ./shapes {seed}")).stdout.lines() {
            *expected.entry(line.trim().into()).or_default() += 1;
        }
        let mut found = BTreeMap::<String, u64>::new();
        for line in folder.report("--metric live --format folded").stdout.lines() {
            let Some((callers, bytes)) = line.split_once(";keep ") else { continue };
            assert!(!callers.contains("[truncated]"), "{flags}: {line}");
            let offsets: Vec<_> = callers.rsplit(';').filter_map(|frame| frame.strip_prefix("shapes+")).collect();
            *found.entry(offsets.join(" ")).or_default() += bytes.parse::<u64>().unwrap();
        }
        assert!(expected.len() > 500, "{flags}: only {} stacks", expected.len());
        let difference = expected.iter().zip(&found).find(|(expected, found)| expected != found);
        assert_eq!((difference, found.len()), (None, expected.len()), "{flags}");
    }
}
