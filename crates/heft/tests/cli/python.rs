//! Python's frames. The tests that are ignored need the interpreters and packages that `.ci/pythons` installs.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;

use crate::attach::{attach, detach};
use crate::support::{Folder, Level, Table, has, skip, wait_until};

const DEBIANS: &str = "/usr/bin/python3";
const INSTALLED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../target/pythons");

fn installed(name: &str) -> Option<String> {
    let python = format!("{INSTALLED}/{name}/bin/python3");
    let exists = Path::new(&python).exists();
    if !exists {
        skip("run .ci/pythons first");
    }
    exists.then_some(python)
}

fn is_free_threaded(python: &str) -> bool {
    python.contains("t/bin/")
}

fn caveats(table: &Table) -> Vec<&str> {
    table.0["caveats"].as_array().unwrap().iter().map(|caveat| caveat["id"].as_str().unwrap()).collect()
}

#[track_caller]
fn assert_within(percent: i64, found: i64, expected: i64) {
    assert!((found - expected).abs() * 100 <= expected * percent, "{found} is not within {percent}% of {expected}");
}

fn with_library(name: &str) -> Folder {
    let folder = Folder::new();
    folder.run(&format!("gcc -O1 -g -shared -fPIC -pthread -o lib{name}.so \"$PROGRAMS/python/{name}.c\"")).succeeds();
    folder
}

/// Every block of frames.py must have exactly the frames that Python saw, each inside a frame of the evaluator.
fn check_frames(python: &str, options: &str, arguments: &str) {
    let folder = Folder::new();
    let output =
        folder.record(&format!("-q --only heap {options} {python} -B \"$PROGRAMS/python/frames.py\" {arguments}"));
    assert_eq!(output.stderr, "", "{python}");
    let folded = folder.report("--metric live --by line --format folded --top 400").stdout;
    let is_pythons = |frame: &&str| frame.contains(".py:") || frame.contains(">:");
    let mut found = BTreeMap::<Vec<&str>, Vec<(i64, Vec<&str>)>>::new();
    for (stack, bytes) in folded.lines().map(|line| line.rsplit_once(' ').unwrap()) {
        let stack = Vec::from_iter(stack.split(';'));
        let frames = stack.iter().copied().filter(is_pythons).collect();
        found.entry(frames).or_default().push((bytes.parse().unwrap(), stack));
    }
    let mut expected = BTreeMap::<Vec<String>, Vec<i64>>::new();
    for line in output.stdout.lines() {
        let (size, frames) = serde_json::from_str(line).unwrap();
        expected.entry(frames).or_default().push(size);
    }
    assert!(expected.len() > 120, "{python}: {}", output.stdout);
    for (frames, sizes) in expected {
        let same = found.get(&Vec::from_iter(frames.iter().map(String::as_str))).cloned().unwrap_or_default();
        let (bytes, wanted): (i64, i64) =
            (same.iter().map(|it| it.0).filter(|&it| it >= 300_000).sum(), sizes.iter().sum());
        assert!(
            (wanted..wanted + 100 * sizes.len() as i64).contains(&bytes),
            "{python}: {bytes} for {wanted} {frames:#?}"
        );
        // C's `qsort` stands between its caller and its callback.
        for (_, stack) in same.iter().filter(|(_, stack)| stack.iter().any(|frame| frame.contains("qsort"))) {
            let place = |name: &str| stack.iter().position(|frame| frame.contains(name)).unwrap();
            assert!(place("callbacks ") < place("qsort") && place("qsort") < place("keep "), "{python}: {stack:#?}");
        }
    }
}

fn check_pipeline(python: &str) {
    let folder = Folder::new();
    folder.record(&format!("--python-objects {python} -B \"$WORKLOADS/pipeline.py\""));
    let table = folder.table("--metric live --at peak");
    for (function, megabytes) in [("load_blobs", 60), ("load_images", 30), ("decode", 20), ("chunks", 10)] {
        assert_within(2, table.total(function), megabytes * 1_000_000);
    }
    // The sizes of a dict and of a string differ between versions.
    assert!((40_000_000..60_000_000).contains(&table.total("make_rows")), "{python}: {}", table.total("make_rows"));
    assert_within(2, folder.table("--metric allocated").total("worker_table"), 50_000_000);
    assert!(!caveats(&table).iter().any(|id| id.contains("python") || id.contains("alloc")), "{:?}", caveats(&table));
}

fn check_shutdown(python: &str, runs: usize) {
    let folder = with_library("spin");
    for _ in 0..runs {
        folder.record(&format!("--only heap {python} \"$PROGRAMS/python/daemons.py\""));
        assert!(folder.table("--metric allocated").total("run") > 0);
    }
}

/// The faults of fault_frames.py must have exactly the frames that Python saw.
fn check_fault_frames(python: &str) {
    let Some(folder) = Folder::tracing(Level::Ebpf, "$PROGRAMS/brief.c") else { return };
    let mut run = folder.start(&format!("heft record -o run.heft {python} -B \"$PROGRAMS/python/fault_frames.py\""));
    assert_eq!(run.line(), "ready");
    let ask = |options: &str| folder.run(&format!("heft report run.heft {options}")).stdout;
    wait_until("the mapping is recorded", || ask("--metric mapped").contains("reserve"));
    writeln!(run.child.stdin.as_mut().unwrap()).unwrap();
    let expected: Vec<Vec<String>> = serde_json::from_str(&run.line()).unwrap();
    assert_eq!(expected.len(), 6);
    let faults_under = |frames: &Vec<String>, folded: &str| -> u64 {
        let stacks = folded.lines().map(|line| line.rsplit_once(' ').unwrap());
        let names = |stack: &str| {
            let pythons = stack.split(';').filter(|frame| frame.contains("fault_frames.py:"));
            Vec::from_iter(pythons.map(|frame| frame.split(' ').next().unwrap().to_owned()))
        };
        stacks.filter(|(stack, _)| names(stack) == *frames).map(|(_, count)| count.parse::<u64>().unwrap()).sum()
    };
    wait_until(&format!("{python}'s faults are recorded with their frames"), || {
        let folded = ask("--metric faults --by line --focus ^touch$ --format folded");
        expected.iter().all(|frames| faults_under(frames, &folded) >= 64)
    });
    run.feed("\n");
    assert_eq!(run.status(), Some(0));
}

#[test]
fn frames_agree_with_pythons_own() {
    if has(DEBIANS) {
        check_frames(DEBIANS, "", "");
        check_fault_frames(DEBIANS);
    }
}

#[test]
fn small_objects_go_by_arena_unless_they_are_asked_for() {
    if !has(DEBIANS) {
        return;
    }
    check_pipeline(DEBIANS);
    let folder = Folder::new();
    folder.run("cp \"$WORKLOADS/pipeline.py\" .").succeeds();
    folder.record(&format!("{DEBIANS} -B pipeline.py"));
    let (live, mapped) = (folder.table("--metric live --at peak"), folder.table("--metric mapped --at peak"));
    assert_within(5, mapped.total("make_rows") + live.total("make_rows"), 45 << 20);
    assert!(caveats(&live).contains(&"python-arenas"), "{:?}", caveats(&live));

    let sites = folder.table("--metric live --at peak --by site");
    assert!(sites.names()[0].starts_with("load_blobs"), "{:?}", sites.names());
    let has_evaluator =
        |options: &str| folder.report(&format!("--metric live --at peak --focus decode {options}")).stdout;
    let shown = ["--by stack", "--by stack --show-interpreter", "--format folded", "--format callgrind"];
    assert_eq!(shown.map(|it| has_evaluator(it).contains("_PyEval_EvalFrameDefault")), [false, true, true, true]);
    let source = folder.report("--metric live --at peak --source ^decode$").stdout;
    assert!(source.lines().any(|line| line.contains("19.1 MiB") && line.contains("into.append(")), "{source}");
}

#[test]
fn a_native_threads_blocks_go_to_the_one_line_that_waits_for_it() {
    if !has(DEBIANS) {
        return;
    }
    let folder = with_library("pool");
    folder.record(&format!("--only heap {DEBIANS} \"$PROGRAMS/python/waits.py\""));
    let table = folder.table("--metric live --focus ^work$");
    assert_eq!([table.total("first"), table.total("second"), table.sum()], [30_000_000, 50_000_000, 120_000_000]);
    assert_eq!([table.total("[inferred]"), table.total("work_together")], [80_000_000, 40_000_000]);
    assert!(caveats(&table).contains(&"python-inferred"));

    // How many samples a look comes in time for depends on the machine's load, but none may go to another line.
    folder.record(&format!("--only heap --sample=1K {DEBIANS} \"$PROGRAMS/python/waits.py\""));
    let table = folder.table("--metric live --focus ^work$");
    assert!(table.total("first") > 0 && table.total("second") > 0);
    assert_eq!(table.total("[inferred]"), table.total("first") + table.total("second"));
}

#[test]
fn faults_have_python_frames_with_ebpf_and_otherwise_say_so() {
    for level in [Level::Ebpf, Level::Perf] {
        let Some(folder) = Folder::tracing(level, "$PROGRAMS/brief.c").filter(|_| has(DEBIANS)) else { continue };
        folder.run("cp \"$PROGRAMS/python/touch.py\" .").succeeds();
        let mut run = folder.start(&format!("{} record -o run.heft {DEBIANS} touch.py", folder.heft()));
        assert_eq!(run.line(), "ready");
        // The tracer can read Python's frames only once the recorder has got this far, and their names only while they exist.
        let ask = |options: &str| folder.run(&format!("heft report run.heft {options}")).stdout;
        wait_until("the mapping is recorded", || ask("--metric mapped").contains("reserve"));
        writeln!(run.child.stdin.as_mut().unwrap()).unwrap();
        wait_until("the faults are recorded", || ask("--metric faults --by owner").contains("reserve"));
        run.feed("\n");
        assert_eq!(run.status(), Some(0));
        let table = folder.table("--metric resident --at peak --by toucher");
        assert_eq!(caveats(&table).contains(&"faults-without-python"), level == Level::Perf);
        if level == Level::Ebpf {
            assert_within(2, table.own("fill_most"), 40 << 20);
            assert_within(2, table.own("fill_rest"), 20 << 20);
        }
        assert_within(2, folder.table("--metric resident --at peak").total("reserve"), 60 << 20);
    }
}

fn check_attaching(python: &str) {
    let folder = Folder::new();
    let mut program = folder.start(&format!("{python} \"$PROGRAMS/python/served.py\""));
    assert_eq!(program.line(), "ready");
    for options in ["", "--sample"] {
        let heft = attach(&folder, program.pid(), &format!("--only heap {options}"));
        writeln!(program.child.stdin.as_mut().unwrap()).unwrap();
        assert_eq!(program.line(), "done");
        detach(heft);
        let table = folder.table("--metric live");
        if is_free_threaded(python) {
            assert!(caveats(&table).contains(&"linked-allocator"), "{python}");
            continue;
        }
        assert_within(2, table.total("on_main"), 3_000_000);
        assert_within(2, table.total("on_worker"), 5_000_000);
    }
    program.feed("\n");
    assert_eq!(program.status(), Some(0));
}

#[test]
#[cfg(target_arch = "x86_64")]
fn a_running_python_can_be_attached_to_twice() {
    if has(DEBIANS) && crate::support::is_root() {
        check_attaching(DEBIANS);
    }
}

#[test]
fn an_unknown_python_gives_native_stacks_and_a_caveat() {
    let folder = Folder::new();
    for (flags, reason) in [("-rdynamic", "this is Python 3.99"), ("", "does not export")] {
        folder.run(&format!("gcc -g {flags} -o pretender \"$PROGRAMS/python/pretender.c\"")).succeeds();
        folder.record("--only heap ./pretender").says(reason);
        let table = folder.table("--metric live");
        assert_eq!((table.own("_PyEval_EvalFrameDefault"), caveats(&table)), (1_000_000, vec!["no-python-frames"]));
    }
    folder.record("--only heap --no-python ./pretender");
    assert_eq!(caveats(&folder.table("--metric live")), [""; 0]);
}

fn check_embedding(python: &str) {
    let folder = Folder::with("python/embed.c");
    let ask = "import sysconfig as s; print(s.get_config_var('LIBDIR') + '/libpython' + s.get_config_var('LDVERSION'))";
    let library = folder.run(&format!("{python} -c \"{ask}\"")).succeeds().stdout;
    // Not every build has one.
    if python != DEBIANS && !Path::new(&format!("{}.so.1.0", library.trim())).exists() {
        return;
    }
    let home = Path::new(python).ancestors().nth(2).unwrap().display();
    let command = format!("--only heap env PYTHONHOME={home} ./embed {}.so.1.0", library.trim());
    folder.record(&command);
    let table = folder.table("--metric allocated");
    // A second start resets the allocators that heft has wrapped, and only through those are that Python's blocks seen.
    for number in (0..4).step_by(if is_free_threaded(python) { 2 } else { 1 }) {
        assert_within(1, table.total(&format!("run_{number}")), 3_000_000);
    }
    assert_eq!(table.own("after_unloading"), 10_000_000, "{python}");
}

/// `HEFT_TEST_PYTHONS` names other interpreters to try instead.
#[test]
#[ignore = "needs .ci/pythons"]
fn every_supported_python_is_read() {
    let others = std::env::var("HEFT_TEST_PYTHONS").unwrap_or_default();
    let usual = ["3.9", "3.12", "3.14t", "3.15"].into_iter().filter(|_| others.is_empty()).filter_map(installed);
    for python in usual.chain(others.split_whitespace().map(String::from)) {
        check_frames(&python, "", "");
        check_fault_frames(&python);
        check_pipeline(&python);
        check_shutdown(&python, 2);
        check_attaching(&python);
        check_embedding(&python);
    }
}

#[test]
#[ignore = "needs .ci/pythons"]
fn greenlets_shutting_down_and_embedding_do_no_harm() {
    if let Some(python) = installed("packages") {
        check_frames(&python, "", "greenlets");
        check_frames(&python, "--sample=16K", "");
        check_shutdown(DEBIANS, 5);
        check_embedding(DEBIANS);
    }
}

#[test]
#[ignore = "needs .ci/pythons"]
fn queries_are_charged_to_the_lines_that_wait_for_them() {
    let Some(python) = installed("packages") else { return };
    let folder = Folder::new();
    for library in ["polars", "duckdb", "pyarrow"] {
        let output = folder.record(&format!("--only heap {python} -B \"$WORKLOADS/queries.py\" {library}")).stdout;
        let (table, [small, large]) = (folder.table("--metric live"), serde_json::from_str(&output).unwrap());
        assert_within(5, table.total("small"), small);
        assert_within(5, table.total("large"), large);
        assert!(table.total("[inferred]") > 100_000_000, "{library}");
    }
}

#[test]
#[ignore = "needs .ci/pythons"]
fn peak_bytes_agree_with_memrays() {
    let Some(python) = installed("packages") else { return };
    let folder = Folder::new();
    // With every object a block of its own, neither tool's figures depend on who happens to need a new arena.
    let run = |tool: &str| folder.run(&format!("PYTHONMALLOC=malloc {tool} \"$WORKLOADS/pipeline.py\"")).succeeds();
    run(&format!("{python} -B -m memray run -q -o memray.bin"));
    run(&format!("heft record --only heap -o run.heft {python} -B"));
    let table = folder.table("--metric live --at peak");
    for function in ["load_blobs", "load_images", "decode", "chunks", "make_rows"] {
        let sum = format!(
            "import memray; records = memray.FileReader('memray.bin').get_high_watermark_allocation_records(); \
             print(sum(r.size for r in records if any(frame[0] == '{function}' for frame in r.stack_trace())))"
        );
        let theirs = folder.run(&format!("{python} -c \"{sum}\"")).succeeds().stdout.trim().parse().unwrap();
        assert_within(2, table.total(function), theirs);
    }
}

#[test]
#[ignore = "slow, and needs .ci/pythons"]
fn cpythons_own_tests_give_the_same_results() {
    const MODULES: &str = "test_code test_frame test_generators test_coroutines test_contextlib test_exceptions test_gc \
        test_sys_settrace test_sys_setprofile test_traceback test_threading_local test_thread test_finalization \
        test_funcattrs test_dis test_marshal test_weakset test_dict test_bytes test_json test_mmap test_atexit";
    let Some(_) = installed("packages") else { return };
    let folder = Folder::new();
    let results = |heft: &str| {
        let output = folder.run(&format!("{heft} {DEBIANS} -B -m test -v {MODULES}")).stdout;
        let outcomes = ["ok", "FAIL", "ERROR"].map(|word| output.lines().filter(|line| line.ends_with(word)).count());
        (outcomes, output.lines().last().map(String::from))
    };
    let alone = results("");
    assert!(alone.0[0] > 1500, "{alone:?}");
    assert_eq!(results("heft record -q --only heap --python-objects -o run.heft"), alone);
}
