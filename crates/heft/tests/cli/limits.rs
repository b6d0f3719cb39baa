//! Low resource limits: heft works with less, or names the limit, and the command is never left without its parent.

use crate::support::{Folder, has, send};

#[test]
fn under_any_limit_on_memory_heft_works_or_names_it() {
    let folder = Folder::with("service.c");
    let mut recorded = 0;
    for (option, mebibytes) in
        [48, 64, 80, 96, 128, 160, 256].map(|size| ('v', size)).into_iter().chain([('d', 8), ('d', 40)])
    {
        let limit = format!("ulimit -{option} {}", mebibytes << 10);
        // Under some limits the loader cannot even map heft.
        if folder.run(&format!("{limit}; heft --version")).status != 0 {
            continue;
        }
        let finished = folder.run(&format!("{limit}; heft record -o run.heft ./service"));
        assert!(!finished.stderr.contains("panicked"), "{limit}: {}", finished.stderr);
        if finished.status == 0 {
            assert!(finished.stdout.ends_with("done\n"), "{limit}");
            assert!(folder.table("--metric live").sum() >= 12345, "{limit}");
            recorded += 1;
        } else {
            finished.fails(125, &format!("ulimit -{option}"));
        }
    }
    assert!(recorded > 0);
}

#[test]
fn soft_limits_are_the_commands_and_not_hefts() {
    let folder = Folder::with("service.c");
    let limits = "ulimit -Sv 100000; ulimit -Sd 4000; ulimit -Sn 12; ulimit -St 5";
    let probe = "sh -c 'cat /proc/self/limits; exec ./service >/dev/null'";
    let [bare, recorded] = ["", "heft record -o run.heft"].map(|heft| folder.run(&format!("{limits}; {heft} {probe}")));
    assert_eq!(bare.stdout, recorded.succeeds().stdout);
    assert_eq!(folder.table("--metric live").own("keep_state"), 12345);
}

#[test]
fn a_recorder_that_runs_out_of_memory_still_stands_in_for_the_command() {
    if !has("prlimit") {
        return;
    }
    let folder = Folder::with("wrapper/hoarder.c");
    let mut heft = folder.start("sh -c 'ulimit -v 4000000; exec heft record --only heap -o run.heft ./hoarder 2>log'");
    assert_eq!(heft.line(), "ready");
    // Room for heft to start again, but not to grow.
    let size = heft_procfs::Status::of(heft.pid()).unwrap().numbers("VmSize").next().unwrap();
    folder.run(&format!("prlimit --pid {} --as={}", heft.pid(), u64::from(size) << 10)).succeeds();
    heft.feed("");
    assert_eq!(heft.line(), "full");
    send(heft.pid(), libc::SIGUSR1);
    assert_eq!((&*heft.line(), heft.status()), ("signalled", Some(125)));
    let log = folder.run("cat log").stdout;
    assert!(log.contains("out of memory") && log.contains("ulimit -v"), "{log}");
    folder.report("").says("cut short");
}

#[test]
fn too_few_descriptors_are_named() {
    let folder = Folder::new();
    for limit in [5, 8] {
        folder.run(&format!("ulimit -n {limit}; heft record --only heap -o run.heft true")).fails(125, "ulimit -n");
    }
}
