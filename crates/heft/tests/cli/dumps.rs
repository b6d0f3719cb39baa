//! The stand-alone library, as gperftools and as jemalloc.

use crate::support::{Folder, Table, has};

pub const PRELOAD: &str = "LD_PRELOAD=$(heft lib)";
const LINK: &str = "-L\"$(dirname \"$(heft lib)\")\" -lheft -Wl,-rpath,\"$(dirname \"$(heft lib)\")\"";
const MIB: i64 = 1 << 20;

#[track_caller]
pub fn table(folder: &Folder, arguments: &str) -> Table {
    Table(
        serde_json::from_str(
            &folder.run(&format!("heft report --format json --by function {arguments}")).succeeds().stdout,
        )
        .unwrap(),
    )
}

/// With each pid as `PID`.
fn files(folder: &Folder) -> String {
    folder
        .run("ls | grep -E 'heap|partial' | grep -v heap_profiler | sed -E 's/([._])[1-9][0-9]+\\./\\1PID./' | xargs")
        .stdout
        .trim()
        .into()
}

/// A function's flat bytes, by one of the real tools.
fn real(folder: &Folder, tool: &str, arguments: &str, function: &str) -> i64 {
    let text = folder.run(&format!("{tool} --text --show_bytes {arguments}")).succeeds().stdout;
    text.lines()
        .find(|line| line.ends_with(&format!(" {function}")))
        .map_or(0, |line| line.split_whitespace().next().unwrap().parse().unwrap())
}

#[test]
fn the_walkthrough_logs_nine_lines_and_writes_eight_dumps() {
    if !has("g++ google-pprof pkg-config") {
        return;
    }
    let folder = Folder::new();
    let add_calls = r#"sed 's|^int main() {|#include <heft.h>\n& HeapProfilerStart("./test.log");|; s|return 0|HeapProfilerStop(); &|'"#;
    let build = "g++ -g -fno-pie -no-pie prog.cc -o prog $(PKG_CONFIG_PATH=opt/lib/pkgconfig pkg-config --cflags --libs heft) -Wl,-rpath,$PWD/opt/lib";
    folder
        .run(&format!("heft lib --install opt && {add_calls} \"$PROGRAMS/walkthrough.cpp\" > prog.cc && {build}"))
        .succeeds();
    let line = |n: i32| {
        format!(
            "Dumping heap profile to ./test.log.000{n}.heap ({0} MB allocated cumulatively, {0} MB currently in use)\n",
            50 * n
        )
    };
    let log = "Starting tracking the heap\n".to_owned() + &(1..=8).map(line).collect::<String>();
    assert_eq!(folder.run("HEAP_PROFILE_ALLOCATION_INTERVAL=52428800 ./prog").succeeds().stderr, log);
    assert_eq!(
        folder.run("head -1 test.log.0008.heap").stdout,
        "heap profile:    400: 419430400 [   400: 419430400] @ heapprofile\n"
    );
    assert_eq!(real(&folder, "google-pprof", "prog test.log.0008.heap", "test2"), 200 * MIB);
    assert_eq!(real(&folder, "opt/bin/pprof", "prog test.log.0008.heap", "test2"), 200 * MIB);
    // The series is one timeline.
    assert_eq!(
        ["", "--at 3s", "--base 4s", "--at peak --to 5s", "--at peak --from 2s --to 2.5s"].map(|when| table(
            &folder,
            &format!("test.log.* {when}")
        )
        .sum()
            / MIB),
        [400, 150, 200, 250, 100]
    );
    let falling = "cp test.log.0008.heap down.0001.heap && cp test.log.0001.heap down.0002.heap && touch -r . down.*";
    folder.run(falling).succeeds();
    assert_eq!(table(&folder, "down.* --at peak --from 1s").sum() / MIB, 400);
    folder.record("./prog");
    assert_eq!(folder.table("--metric live").own("test2"), 200 * MIB);
}

#[test]
fn the_api_starts_stops_and_dumps() {
    let folder = Folder::new();
    let finished = folder
        .run(&format!("gcc -O2 -g -pthread -o app \"$PROGRAMS/heap_profiler.c\" {LINK} && ./app > text"))
        .succeeds();
    finished.says("api.0001.heap ((null))").says("api.0002.heap (by hand)");
    assert_eq!((files(&folder), table(&folder, "api.0001.heap").sum()), ("api.0001.heap api.0002.heap".into(), 1000));
    for file in ["api.0002.heap", "text"] {
        assert_eq!(["first", "second", "in_thread"].map(|name| table(&folder, file).own_or_zero(name)), [0, 2000, 500]);
    }
}

#[test]
fn each_trigger_gives_its_reason_and_children_get_their_own_files() {
    let folder = Folder::with("phases.c");
    let run = |variables: &str| folder.run(&format!("{PRELOAD} HEAPPROFILE=p {variables}")).succeeds();
    folder.run("touch p.0007.heap p.mine.heap").succeeds();
    run("HEAP_PROFILE_INUSE_INTERVAL=4194304 ./phases")
        .says("p.0001.heap (9 MB currently in use)")
        .says("p.0002.heap (Exiting, 3 MB in use)");
    assert_eq!(files(&folder), "p.0001.heap p.0002.heap p.mine.heap");
    run("HEAP_PROFILE_DEALLOCATION_INTERVAL=4194304 ./phases").says("(8 MB freed cumulatively, 1 MB currently in use)");
    run("HEAP_PROFILE_ALLOCATION_INTERVAL=3000000 ./phases");
    assert_eq!(files(&folder), "p.0001.heap p.0002.heap p.mine.heap p_PID.0001.heap p_PID.0001.heap");
    run("HEAP_PROFILE_TIME_INTERVAL=1 sh -c './phases; ./phases; x=$(echo); kill -0 $$'")
        .says(" sec since the last dump)")
        .says("to p_");
    run("HEAPPROFILESIGNAL=12 sh -c 'kill -12 $$'")
        .says("Using signal 12 as heap profiling switch\nStarting")
        .says("(signal)");
    run("HEAPPROFILESIGNAL=99 HEAP_PROFILE_INUSE_INTERVAL=1M /bin/true").says("is ignored").says("is read as 1");
    assert_eq!(run("PERFTOOLS_VERBOSE=-1 /bin/true").stderr, "");
}

#[test]
fn awkward_programs_give_their_bytes_in_both_kinds_of_dump() {
    for (source, function, bytes) in [
        ("awkward/entry_points.c", "keep_each_kind", 511_009),
        ("awkward/new_forms.cpp", "keep_each_new", 261_120),
        ("awkward/short_threads.c", "thread_work", 256_000),
        ("awkward/altstack_signal.c", "raise_signals", 102_400),
        ("awkward/fork_threads.c", "keep_block", 65_536),
        ("more/hand_over.c", "work", 4000),
        ("more/failures.c", "keep_blocks", 4000),
    ] {
        if source.ends_with(".cpp") && !has("g++") {
            continue;
        }
        let (folder, name) = (Folder::with(source), source.split(['/', '.']).nth(1).unwrap());
        folder
            .run(&format!(
                "{PRELOAD} HEAP_PROFILE_INUSE_INTERVAL=0 HEAP_PROFILE_ALLOCATION_INTERVAL=0 HEAPPROFILE=p ./{name}"
            ))
            .succeeds();
        let options = "MALLOC_CONF=prof:true,prof_final:true,lg_prof_sample:0";
        folder.run(&format!("{PRELOAD} {options} ./{name} & wait $! && mv jeprof.$!.0.f.heap final")).succeeds();
        for file in ["p.0001.heap", "final"] {
            assert!(
                (table(&folder, file).total(function) - bytes).abs() <= i64::from(file == "final"),
                "{name} {file}"
            );
        }
    }
}

#[test]
fn mappings_are_dumped_and_logged_on_request() {
    let folder = Folder::with("awkward/mmap_regions.c");
    let variables = "HEAP_PROFILE_ONLY_MMAP=true HEAP_PROFILE_MMAP_LOG=1 HEAPPROFILE=p";
    folder
        .run(&format!("{PRELOAD} {variables} ./mmap_regions"))
        .succeeds()
        .says("mmap(start=0x0, len=262144, prot=0x3, flags=0x22, fd=-1, offset=0x0) = 0x");
    let table = table(&folder, "p.0001.heap");
    assert_eq!((table.own("keep_mappings"), table.sum()), (2_752_512, 2_752_512));
}

#[test]
fn a_mapping_that_is_copied_counts_only_if_the_original_does() {
    let folder = Folder::with("copied_mappings.c");
    folder.run(&format!("{PRELOAD} HEAP_PROFILE_ONLY_MMAP=true HEAPPROFILE=p ./copied_mappings")).succeeds();
    folder.record("--only heap ./copied_mappings");
    for table in [table(&folder, "p.0001.heap"), folder.table("--metric mapped")] {
        assert_eq!([table.total("of_memory"), table.total_or_zero("of_file")], [2 * 65536, 0], "{}", table.0);
    }
}

#[test]
fn the_real_jeprof_gets_the_right_figures() {
    if !has("jeprof libmimalloc.so") {
        return;
    }
    let folder = Folder::with("sizes.c");
    let options =
        "prof:true,prof_prefix:out,prof_accum:true,lg_prof_sample:12,lg_prof_interval:26,prof_final:true,narenas:1";
    assert_eq!(
        folder.run(&format!("LD_PRELOAD=$(heft lib):libmimalloc.so MALLOC_CONF={options} ./sizes")).succeeds().stderr,
        ""
    );
    assert_eq!(
        files(&folder),
        "out.PID.0.i0.heap out.PID.1.i1.heap out.PID.2.i2.heap out.PID.3.i3.heap out.PID.4.f.heap"
    );
    for function in ["tiny", "near", "huge", "mixed"] {
        let bytes = real(&folder, "jeprof", "--alloc_space sizes out.*.f.heap", function);
        // Six standard errors.
        assert!((bytes - 64 * MIB).abs() < 3 * MIB, "{function}: {bytes}");
        assert_eq!(real(&folder, "heft jeprof", "--alloc_space sizes out.*.f.heap", function), bytes);
    }
}

#[test]
fn mallctl_controls_the_profiler() {
    let folder = Folder::new();
    let build = format!("gcc -O2 -g -o app \"$PROGRAMS/prof_control.c\" {LINK}");
    folder
        .run(&format!("{build} && MALLOC_CONF=prof_prefix:first ./app"))
        .succeeds()
        .says("<jemalloc>: failed to open \"no/such.heap\"");
    assert_eq!(files(&folder), "first.PID.0.m0.heap manual.heap second.PID.1.m1.heap");
    assert_eq!(folder.run("heft report manual.heap --by thread --format folded").stdout, "main thread (0) 3145728\n");
}

#[test]
fn leaks_peaks_and_mistakes_are_reported() {
    let folder = Folder::with("inlined.c");
    let run = |options: &str| folder.run(&format!("{PRELOAD} MALLOC_CONF={options} ./inlined"));
    run("prof_leak_error:true,prof_final:true,lg_prof_sample:0")
        .says("~1000 bytes, ~1 object, >= 1 context\n")
        .fails(1, "Exiting with error code");
    assert_eq!(table(&folder, "jeprof.*.f.heap").own("inner"), 1000);
    run("prof:true,lg_prof_sample:lots").succeeds().says("<jemalloc>: Invalid conf value: lg_prof_sample:lots");
    folder
        .run("rm *.heap; L=$(heft lib); (ulimit -f 1; LD_PRELOAD=$L HEAPPROFILE=big ./inlined) 2>&1 | cat >&2")
        .says("Failed dumping");
    assert_eq!((run("narenas:2,").succeeds().stderr, files(&folder)), (String::new(), String::new()));

    let folder = Folder::with("phases.c");
    folder.run(&format!("{PRELOAD} MALLOC_CONF=prof:true,prof_gdump:true,lg_prof_sample:10 ./phases")).succeeds();
    assert_eq!(files(&folder), "jeprof.PID.0.u0.heap jeprof.PID.1.u1.heap");
}

#[test]
fn it_stands_aside_for_a_real_profiler_and_passes_other_names_on() {
    if !has("libjemalloc.so libtcmalloc.so") {
        return;
    }
    let folder = Folder::new();
    folder
        .run(&format!(
            "gcc -O2 -g -o app \"$PROGRAMS/awkward/own_jemalloc.c\" -ljemalloc && {PRELOAD} HEAPPROFILE=p ./app"
        ))
        .succeeds();
    assert_eq!(table(&folder, "p.0001.heap").own("keep_blocks"), 131_072);
    folder
        .run(&format!("rm *.heap; {PRELOAD} MALLOC_CONF=prof:true,prof_final:true ./app"))
        .succeeds()
        .says("heft stands aside");
    assert_eq!(files(&folder), "jeprof.PID.0.f.heap");
    let finished = folder
        .run("LD_PRELOAD=$(heft lib):libtcmalloc.so HEAPPROFILE=p /bin/true")
        .succeeds()
        .says("heft stands aside");
    assert_eq!(finished.stderr.matches("Dumping").count(), 1);
}

#[test]
fn installing_honours_destdir_and_leaves_taken_names_alone() {
    let folder = Folder::new();
    folder
        .run("mkdir -p stage/usr/bin && echo mine > stage/usr/bin/pprof && DESTDIR=$PWD/stage heft lib --install /usr")
        .succeeds()
        .says("left alone");
    let listing = folder.run("cd stage/usr; cat bin/pprof; bin/jeprof --version | cut -d' ' -f1; head -1 lib/pkgconfig/heft.pc; ls include/* lib/*.so");
    assert_eq!(listing.stdout, "mine\njeprof\nprefix=/usr\ninclude/heft.h\nlib/libheft.so\n");
}

#[test]
fn a_daemon_keeps_its_data_and_gets_its_dumps_where_it_started() {
    let folder = Folder::with("harm/daemon.c");
    folder.run("mkdir out data").succeeds();
    for (style, dumps) in [
        ("HEAPPROFILE=out/dump", "dump.0001.heap dump.0002.heap dump_PID.0001.heap"),
        ("MALLOC_CONF=prof:true,prof_final:true,prof_prefix:out/dump", "dump.PID.0.f.heap dump.PID.0.f.heap"),
    ] {
        folder.run(&format!("rm -f out/* data/*; {PRELOAD} {style} ./daemon /bin/true")).succeeds();
        assert_eq!(folder.run("cat data/*").stdout, "record\n", "{style}");
        let listing = folder.run("LC_ALL=C ls out | sed -E 's/([._])[1-9][0-9]+\\./\\1PID./' | xargs").stdout;
        assert_eq!(listing.trim(), dumps);
    }
}

#[test]
fn the_log_brings_no_sigpipe() {
    let folder = Folder::with("awkward/entry_points.c");
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut shell =
        folder.shell(&format!("{PRELOAD} HEAPPROFILE=dump ./entry_points > /dev/null && ls dump.0001.heap"));
    assert!(shell.stderr(writer).output().unwrap().status.success());
}

#[test]
fn the_variable_of_rusts_jemalloc_is_read_before_malloc_conf() {
    let folder = Folder::with("harm/daemon.c");
    let rust = "_RJEM_MALLOC_CONF=prof:true,prof_final:true,prof_prefix:rust";
    folder.run(&format!("mkdir data && {PRELOAD} {rust} ./daemon")).succeeds().says("heft_alloc::Profiled");
    assert_eq!(table(&folder, "rust.*.f.heap").own("main"), 110 * MIB);
    folder.run(&format!("{PRELOAD} {rust} MALLOC_CONF=prof_prefix:plain ./daemon && ls plain.*.f.heap")).succeeds();
}
