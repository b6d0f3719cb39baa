//! Bad input gets a message that names the cause, and nothing is lost.

use std::fs;

use crate::support::Folder;

#[test]
fn a_run_that_fails_to_start_keeps_the_old_file_and_leaves_no_other() {
    let folder = Folder::new();
    let prepare = "echo old > run.heft && echo > plain && echo 'int f;' | gcc -shared -x c - -o libgone.so &&
        gcc \"$PROGRAMS/inlined.c\" -o needy -Wl,--no-as-needed -L. -lgone && rm libgone.so";
    folder.run(prepare).succeeds();
    for output in ["-o run.heft", "-o new.heft", ""] {
        folder.run(&format!("heft record {output} -- ./missing")).fails(127, "cannot run ./missing: No such file");
        folder.run(&format!("heft record {output} -- ./plain")).fails(126, "Permission denied");
        folder.run(&format!("heft record {output} -- ./needy")).fails(127, "did not start");
    }
    assert_eq!(folder.run("cat run.heft; ls -A").stdout, "old\nneedy\nplain\nrun.heft\n");
}

#[test]
fn an_unwritable_output_stops_the_run_before_it_starts() {
    let folder = Folder::new();
    folder.run("heft record -o no/such/run.heft touch ran").fails(125, "cannot write no/such/run.heft: No such file");
    folder.run("heft record -o . touch ran").fails(125, "Is a directory");
    assert!(!folder.path("ran").exists());
}

#[test]
fn a_full_disk_is_reported_and_the_command_runs_on() {
    let folder = Folder::with_workload("gcc -O2", "churn.c");
    for (script, cause) in
        [("heft record -o /dev/full", "No space left"), ("ulimit -f 2048; heft record -o run.heft", "File too large")]
    {
        let finished = folder.run(&format!("{script} ./churn 4000000"));
        assert_eq!(finished.stdout, "4000000 pairs\n");
        finished.fails(125, cause);
    }
    assert!(folder.report("").says("cut short").stdout.contains("Peak heap"));
    folder.run("heft report run.heft -o /dev/full").fails(2, "No space left");
}

#[test]
fn wrong_options_are_usage_errors() {
    let folder = Folder::with("inlined.c");
    folder.record("./inlined");
    for (arguments, cause) in [
        ("record", "<COMMAND|"),
        ("record --sample=0 true", "period must be"),
        ("record --sample 1M -- true", "--sample=1M"),
        ("record --duration soon true", "expected a time"),
        ("record --buffer 1 true", "from 64K"),
        ("report run.heft --metric size", "possible values"),
        ("report run.heft --metric peak", "give --metric live --at peak"),
        ("report run.heft --focus '('", "unclosed group"),
        ("report run.heft --at 1h", "past the end"),
        ("report run.heft --metric allocated --at peak", "--from and --to"),
        ("report run.heft --from 2ms --to 1ms", "ends before it starts"),
        ("report run.heft --pid 1", "has no pid 1"),
        ("report run.heft --base missing.heft", "cannot read missing.heft: No such file"),
        ("report run.heft -o ./run.heft", "would overwrite it"),
    ] {
        folder.run(&format!("heft {arguments}")).fails(2, cause);
    }
    folder.report("");
}

#[test]
fn a_file_that_is_not_a_whole_recording_names_its_fault() {
    let folder = Folder::with("inlined.c");
    folder.record("./inlined");
    let whole = fs::read(folder.path("run.heft")).unwrap();
    let changed = |at: usize| [&whole[..at], &[whole[at] ^ 0x40], &whole[at + 1..]].concat();
    for (bytes, cause) in [
        (Vec::new(), "is empty"),
        (b"hello".to_vec(), "not a heft recording"),
        (whole[..15].to_vec(), "cut short"),
        (changed(8), "format version 65"),
        (changed(whole.len() / 2), "checksum"),
        ([&whole[..5], &whole[6..]].concat(), "copied as text"),
    ] {
        fs::write(folder.path("bad.heft"), bytes).unwrap();
        folder.run("heft report bad.heft").fails(2, cause);
    }
    folder.run("heft report .").fails(2, "Is a directory");
    fs::write(folder.path("run.heft"), &whole[..whole.len() - 1]).unwrap();
    folder.report("").says("cut short");
    let table = folder.table("--metric live");
    assert_eq!((table.own("inner"), &table.0["complete"]), (1000, &false.into()));
}
