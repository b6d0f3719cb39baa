//! Other tools' formats, written and read.

use std::fs;

use heft_pprof::Message;
use serde_json::Value;

use crate::publish::Pprof;
use crate::support::{Folder, Level, has};

/// Names that would be markup, and values in each form that is read.
const FOLDED: &str = "main;<script>alert(\"&\")</script> 300\nmain;load;read it 500.0\n# a comment\nmain;load 200\n";

fn recorded(source: &str, options: &str) -> Folder {
    let folder = Folder::with(source);
    folder.record(&format!("--only heap {options}"));
    folder
}

/// A folder whose `run.heft` has other contents, since only they count.
fn holding(contents: impl AsRef<[u8]>) -> Folder {
    let folder = Folder::new();
    fs::write(folder.path("run.heft"), contents).unwrap();
    folder
}

fn pprof(folder: &Folder, options: &str) -> Pprof {
    folder.report(&format!("--format pprof -o out.pb.gz {options}"));
    Pprof::parse(&fs::read(folder.path("out.pb.gz")).unwrap())
}

#[test]
fn pprof_keeps_inline_frames_and_build_ids_and_reads_back() {
    let folder = recorded("inlined.c", "./inlined");
    let profile = pprof(&folder, "--metric allocated --blocks");
    assert_eq!(profile.types()[..4], ["alloc_objects", "alloc_space", "inuse_objects", "inuse_space"]);
    assert_eq!(profile.text(profile.0.default_sample_type), "alloc_objects");
    assert_eq!([profile.own("inuse_space", "inner"), profile.own("alloc_objects", "inner")], [1000, 1]);
    let lines = |location: &heft_pprof::Location| location.lines.iter().map(|line| line.line).eq([7, 11]);
    assert!(profile.0.locations.iter().any(lines));
    let program = profile.0.mappings[0];
    assert!(profile.text(program.file).ends_with("/inlined") && profile.text(program.build_id).len() == 40);
    assert_eq!(pprof(&folder, "--prune inner").own("inuse_space", "outer"), 1000);
    assert!(pprof(&folder, "--base run.heft").0.samples.is_empty());

    let tables = || {
        ["live --by line", "allocated --blocks --by stack"]
            .map(|it| folder.table(&format!("--metric {it}")).0["rows"].clone())
    };
    let before = tables();
    folder.report("--format pprof -o out.pb.gz");
    folder.run("mv out.pb.gz run.heft").succeeds();
    assert_eq!(tables(), before);
    folder.run("heft check run.heft --max peak=999").fails(1, "");
}

#[test]
fn a_pprof_profile_without_names_gets_them_only_from_the_same_build() {
    let folder = recorded("inlined.c", "./inlined");
    let mut bare = pprof(&folder, "").0;
    for location in &mut bare.locations {
        location.lines.clear();
    }
    fs::write(folder.path("run.heft"), bare.encode_to_vec()).unwrap();
    assert_eq!(folder.table("--metric live").own("inner"), 1000);
    folder.run("mv inlined moved && gcc -O1 -g -o inlined \"$PROGRAMS/inlined.c\"").succeeds();
    assert!(folder.report("--metric live").says("no file with its build id").stdout.contains("inlined+0x"));
    assert_eq!(folder.table("--metric live --binary moved").own("inner"), 1000);
}

#[test]
fn damaged_and_foreign_pprof_profiles_are_refused() {
    let folder = recorded("inlined.c", "./inlined");
    let whole = pprof(&folder, "").0;
    type Damage = fn(&mut heft_pprof::Profile);
    let damages: [(Damage, _); 6] = [
        (|it| it.samples[0].location_ids[0] = 99, "no location 99"),
        (|it| it.locations[0].lines[0].function_id = 99, "no function 99"),
        (|it| it.functions[0].name = -1, "no string -1"),
        (|it| it.samples[0].values.clear(), "one value for each"),
        (|it| it.samples[0].values[1] = i64::MIN, "more than 4 EiB"),
        (|it| it.sample_types.iter_mut().for_each(|kind| kind.name = kind.unit), "not of a heap: it has count (count)"),
    ];
    for (damage, cause) in damages {
        let mut profile = whole.clone();
        damage(&mut profile);
        fs::write(folder.path("bad"), profile.encode_to_vec()).unwrap();
        folder.run("heft report bad").fails(2, cause);
    }
}

#[test]
fn folded_stacks_are_read_however_they_were_saved() {
    let folder = holding(format!("\u{feff}{}", FOLDED.replace('\n', "\r\n")));
    folder.run("gzip < run.heft > packed && mv packed run.heft").succeeds();
    let table = folder.table("--metric live");
    assert_eq!([table.sum(), table.total("load"), table.own("read it")], [1000, 700, 500]);
    folder.report("--format folded -o again").says("have no unit");
    assert_eq!(folder.table("--base again").rows().count(), 0);
    for (text, cause) in [
        ("a;b 1\na;c 1.5\n", "line 2: expected a stack and a whole number"),
        ("main 100\nparse 200\nrender 3x0\nsave 400\n", "line 3: expected a stack and a whole number"),
        ("# made by hand\n\nmain 100\r\nparse\r\nsave 400\r\n", "line 4: expected a stack and a whole number"),
        ("a;b 1 2\na;c 3 4\n", "two values"),
        ("a;b 9223372036854775807\n", "more than 4 EiB"),
        ("Chapter one has 5\n", "not a heft recording"),
    ] {
        holding(text).run("heft report run.heft").fails(2, cause);
    }
}

#[test]
fn a_flame_graph_shares_its_width_by_value_and_keeps_names_as_text() {
    let folder = holding(FOLDED);
    let boxes = |options: &str| -> Vec<String> {
        let graph = folder.report(&format!("--format flamegraph {options}")).stdout;
        let pattern =
            regex::Regex::new(r#"<svg x="(\d+)\S+ y="(\d+)" width="(\d+)[^>]*><title>(.*?)&#10;(\S+)"#).unwrap();
        pattern.captures_iter(&graph).map(|found| found.extract::<5>().1.join(" ")).collect()
    };
    let script = "70 40 30 &lt;script&gt;alert(&quot;&amp;&quot;)&lt;/script&gt; 300";
    assert_eq!(
        boxes(""),
        ["0 0 100 all 1000", "0 20 100 main 1000", "0 40 70 load 700", "0 60 50 read it 500", script]
    );
    assert_eq!(boxes("--invert --focus load")[1..4], ["0 20 71 read it 500", "0 40 71 load 500", "0 60 71 main 500"]);
    fs::write(folder.path("base"), "main;load;read it 500\nmain;load 1100\n").unwrap();
    assert_eq!(boxes("--base base")[1..3], ["0 20 100 main -600", "0 40 75 load -900"]);
    fs::write(folder.path("run.heft"), format!("{}leaf 1\n", "again;".repeat(100_000))).unwrap();
    assert_eq!(boxes("").last().unwrap(), "0 5020 100 [deeper frames] 1");
}

#[test]
fn a_trace_has_every_fault_and_the_page_every_part() {
    let Some(folder) = Folder::tracing(Level::Any, "$PROGRAMS/inlined.c") else { return };
    folder.record("./inlined");
    let trace: Value = serde_json::from_str(&folder.report("--format trace").stdout).unwrap();
    let events =
        |phase: &'static str| trace["traceEvents"].as_array().unwrap().iter().filter(move |it| it["ph"] == phase);
    assert_eq!(events("X").count() as i64, folder.table("--metric faults").sum());
    let time: i64 = events("X").map(|fault| (fault["dur"].as_f64().unwrap() * 1000.0).round() as i64).sum();
    assert_eq!(time, folder.table("--metric fault-time").sum());
    assert_eq!(events("C").filter_map(|counter| counter["args"]["live"].as_i64()).max(), Some(1000));
    assert!(events("M").any(|name| name["args"]["name"] == "inlined"));

    let page = folder.report("--format html").stdout;
    for part in [
        "<b>Live at the end:</b> 1000 B",
        "<b>Heap</b><span>up to 1000 B",
        "<b>Page faults</b>",
        "<title>inner&#10;1000 B",
        ">inner</span>",
    ] {
        assert!(page.contains(part), "{part}");
    }
    assert_eq!(page.matches("<details").count(), page.matches("</details>").count());
    folder.run("heft report run.heft run.heft --format html").fails(2, "one recording");
    holding(FOLDED).run("heft report run.heft --format trace").fails(2, "change over time");
}

#[test]
fn heaptracks_lines_give_frames_times_and_temporary_blocks() {
    let text = "v 10400 3\nX ./app -v\nI 1000 10\ns 4 /app\ns 4 main\ns 3 a.c\ns 5 inner\ni 1000 1 4 3 7 2 3 b\ni 2000 1\n\
        t 1 0\nt 2 1\na 64 1\na a 2\n+ 0\n+ 1\n- 1\nc a\nR 2\n+ 0\n+ 1\n- 0\nc 14\n\n# strings: 4\n# ips: 2\n";
    let folder = holding(text);
    let stacks = folder.report("--format folded --by line").says("no lifetimes").stdout;
    assert_eq!(stacks, "main a.c:11;inner a.c:7 100\nmain a.c:11;inner a.c:7;app@0x2000 10\n");
    let sums = ["live --at peak", "live --at 5ms", "allocated", "temporary"];
    assert_eq!(sums.map(|metric| folder.table(&format!("--metric {metric}")).sum()), [210, 100, 220, 10]);
    holding(&text[..text.len() - 25]).report("").says("cut short");
    // A script in the command line, with lines that look like heaptrack's own.
    let scripted = holding(text.replace("-v\n", "-c import os\nx = 1\n\n+ 0\nprint(x)\n"));
    assert_eq!(scripted.table("--metric allocated").sum(), 220);
    assert!(scripted.summary()["command"].to_string().contains("print(x)"));
    for (from, to, cause) in
        [("+ 1", "+ 9", "line 15"), ("t 2 1", "t 2 2", "line 11"), ("0 3", "0 4", "version"), ("X", "x", "raw")]
    {
        holding(text.replacen(from, to, 1)).run("heft report run.heft").fails(2, cause);
    }
}

/// Numbers, each with its width in bytes.
fn packed(fields: &[(u64, usize)]) -> Vec<u8> {
    fields.iter().flat_map(|&(value, width)| value.to_le_bytes().into_iter().chain([0; 1024]).take(width)).collect()
}

#[test]
fn smartperfs_faults_are_named_by_the_tables_that_follow_them() {
    let word = |text: &[u8; 8]| u64::from_le_bytes(*text);
    let item = |tag, body: Vec<u8>| [packed(&[(tag, 4), (body.len() as u64, 4)]), body].concat();
    let fault = |start, end, operation, leaf| {
        let head = [(7, 4), (7, 12), (start, 8), (end, 24), (0x5800, 8), (2, 4), (2, 2), (operation, 2)];
        item(3, packed(&[&head[..], &[(word(b"demo\0\0\0\0"), 16), (leaf, 8), (0x5120, 8)]].concat()))
    };
    let path = (word(b"/lib.so\0"), 8);
    let tables =
        [(0x1000, 8), (0, 4), (16, 4), (48, 4), (8, 4), (24, 4), (word(b"outer\0\0\0"), 8), (word(b"_Z4leafv"), 8)];
    let symbols = [(0, 4), (2, 4), (0x1100, 8), (0x20, 8), (8, 4), (2, 4), (0x1200, 8), (0x10, 8), path];
    let file = [
        packed(&[(word(b"EBPFFILE"), 8), (1024, 1016)]),
        fault(5000, 5300, 7, 0x5210),
        fault(1000, 1500, 1, 0x5200),
        fault(9000, 8000, 1, 0x5200),
        item(0, packed(&[(0x5000, 8), (0x6000, 8), (0, 4), (7, 4), (8, 4), path])),
        item(1, packed(&[&tables[..], &symbols].concat())),
    ]
    .concat();
    let folder = holding(&file);
    let stacks = folder.report("--metric fault-time --format folded").says("1 faults end before they start").stdout;
    assert_eq!(stacks, "outer;leaf 500\nouter;lib.so+0x1210 300\n");
    assert_eq!([folder.table("--by kind").own("copy-on-write"), folder.table("--by file").own("/lib.so")], [1, 2]);
    assert_eq!(folder.table("--by process").names(), ["demo (7)"]);
    holding(&file[..1200]).report("").says("cut short");
    holding(&file[..1024]).run("heft report run.heft").fails(2, "no page-fault data");
}

#[test]
fn a_file_of_another_sort_is_told_what_it_seems_to_be() {
    let folder = holding(FOLDED);
    folder.run("for to in json csv flamegraph html callgrind; do heft report run.heft --format $to --metric live -o $to; done").succeeds();
    folder
        .run("printf PERFILE2 > perf; printf 'desc: (none)\\ncmd: a\\n' > massif; tar czf tar perf; cp /bin/sh elf")
        .succeeds();
    for (file, sort) in [
        ("json", "a JSON report of heft's"),
        ("csv", "a CSV report"),
        ("flamegraph", "an SVG picture"),
        ("html", "a web page"),
        ("callgrind", "a callgrind file"),
        ("perf", "a recording of perf"),
        ("massif", "the output of Valgrind's massif"),
        ("tar", "a tar archive"),
        ("elf", "a program"),
    ] {
        folder.run(&format!("heft report {file}")).fails(2, &format!("it seems to be {sort}"));
    }
}

#[test]
#[ignore = "slow"]
fn no_report_recurses_over_a_stack() {
    let folder = holding(format!("{}leaf 5\n", "a;b;".repeat(100_000)));
    for options in
        ["", "--by stack --invert", "--format flamegraph", "--format html", "--format dot", "--format pprof -o out"]
    {
        folder.report(options);
    }
    assert_eq!(folder.table("--metric live").total("b"), 5);
}

#[test]
#[ignore = "slow"]
fn a_file_that_expands_without_end_is_refused_early() {
    let folder = Folder::new();
    folder
        .run("head -c 10000000 /dev/zero | tr '\\0' a | gzip > part; for i in $(seq 300); do cat part; done > all")
        .succeeds();
    folder.run("ulimit -v 1000000; heft report all").fails(2, "200 times its compressed size");
    folder.run("(echo v 10400 3 | gzip; cat all) | heft report /dev/stdin").fails(2, "1 MiB in a line");
}

#[test]
#[ignore = "needs Go"]
fn gos_pprof_reads_a_recording_and_a_dump_of_jemallocs() {
    if !has("go libjemalloc.so") {
        return;
    }
    let folder = recorded("inlined.c", "./inlined");
    let dump = "MALLOC_CONF=prof:true,prof_final:true,lg_prof_sample:0 LD_PRELOAD=libjemalloc.so.2 ./inlined";
    folder.run(dump).succeeds();
    for (file, bytes) in [("run.heft", "1000B"), ("jeprof.*.f.heap", "1024B")] {
        let show = format!("heft report {file} --format pprof -o out && go tool pprof -top -lines -unit B out");
        let report = folder.run(&show).succeeds().stdout;
        let row = report.lines().find(|line| line.ends_with("inlined.c:7 (inline)")).expect(&report);
        assert!(row.trim_start().starts_with(bytes) && report.contains("Build ID: "), "{report}");
    }
}

#[test]
#[ignore = "slow"]
fn heaptracks_totals_are_those_of_heaptrack_print() {
    if !has("heaptrack heaptrack_print") {
        return;
    }
    let folder = Folder::with("service.c");
    folder.run("echo x | heaptrack -o out ./service && mv out.* theirs.zst && cp theirs.zst run.heft").succeeds();
    let (theirs, ours) =
        (folder.run("heaptrack_print --disable-builtin-suppressions theirs.zst").stdout, folder.summary());
    let kilobytes = |section: &str| format!("{:.2}K", ours[section]["bytes"].as_f64().unwrap() / 1000.0);
    for line in [
        format!("\ncalls to allocation functions: {} (", ours["allocated"]["blocks"]),
        // heaptrack_print also takes the file's first block, libstdc++'s pool, for temporary when it is freed at exit.
        format!("\ntemporary memory allocations: {} (", ours["temporary"]["blocks"].as_i64().unwrap() + 1),
        format!("\npeak heap memory consumption: {}", kilobytes("peak")),
        format!("\ntotal memory leaked: {}", kilobytes("end")),
    ] {
        assert!(theirs.contains(&line), "{line} in {theirs}");
    }
    assert_eq!(folder.table("--metric allocated --blocks").own("serve"), 200_000);
}

#[test]
#[ignore = "slow"]
fn heaptracks_file_of_a_command_with_newlines_is_read() {
    if !has("heaptrack") {
        return;
    }
    let folder = Folder::with("inlined.c");
    folder.run("heaptrack -o out ./inlined 'first\nprint(1)\n\nelse' && mv out.* run.heft").succeeds();
    assert_eq!(folder.table("--metric allocated").total("main"), 1000);
}

#[test]
#[ignore = "needs Chromium"]
fn the_page_zooms_and_searches_in_a_browser() {
    if !has("chromium") {
        return;
    }
    let folder = holding(FOLDED);
    let user = "<script>search.value = 'LOAD'; search.oninput();
        document.querySelectorAll('.flame svg')[2].dispatchEvent(new Event('click'))</script>";
    fs::write(folder.path("page.html"), folder.report("--format html").stdout + user).unwrap();
    let sandbox = if rustix::process::geteuid().is_root() { "--no-sandbox" } else { "" };
    let flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
        --disable-component-update --disable-sync --user-data-dir=profile";
    let page = folder.run(&format!("chromium {flags} {sandbox} --dump-dom page.html")).succeeds().stdout;
    for part in ["<output>70.0% matches", r#"y="60" width="71.4"#, r#"class="outside""#] {
        assert!(page.contains(part), "{part} in {page}");
    }
    assert!(!page.contains("<script>alert"));
}
