//! `heft jeprof`, `heft pprof`, and `heft report` on dumps.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;

use crate::dumps::{PRELOAD, table};
use crate::support::{Folder, has};

/// `inlined`, a PIE, and its dump `p.0001.heap`.
fn dumped() -> Folder {
    let folder = Folder::with("inlined.c");
    folder.run(&format!("{PRELOAD} HEAPPROFILE=p ./inlined")).succeeds();
    folder
}

const TOP: &str = "Total: 1000 B\n    1000 100.0% 100.0%     1000 100.0% inner (inline)\n";

#[track_caller]
fn assert_top(folder: &Folder, command: &str) {
    let finished = folder.run(command).succeeds();
    assert!(finished.stdout.starts_with(TOP), "{command}:\n{}{}", finished.stdout, finished.stderr);
}

#[test]
fn flags_stand_anywhere_and_every_kind_of_input_reads_alike() {
    let folder = dumped();
    folder.record("./inlined");
    folder.run("heft pprof --raw inlined p.0001.heap > symbolised && ln -s \"$(command -v heft)\" jeprof").succeeds();
    assert_top(&folder, "heft pprof inlined -TEXT p.0001.heap --show_b --focus outer");
    assert_top(
        &folder,
        "mkdir -p elsewhere && mv inlined elsewhere/renamed && ./jeprof --show_bytes elsewhere/renamed p.0001.heap",
    );
    assert_top(&folder, "./jeprof --show_bytes symbolised");
    assert_top(&folder, "./jeprof --show_bytes run.heft");
    assert_eq!(table(&folder, "p.0001.heap --binary elsewhere/renamed").own("inner"), 1000);
    assert_eq!(table(&folder, "symbolised").own("inner"), 1000);
    if has("jeprof") {
        assert!(folder.run("jeprof --text --show_bytes symbolised").succeeds().stdout.starts_with(TOP));
    }
}

#[test]
fn a_recording_takes_names_from_the_program_that_is_given() {
    let folder = crate::symbols::stripped();
    folder.record("--only heap ./inlined");
    assert_top(&folder, "heft jeprof --show_bytes kept/full run.heft");
}

#[test]
fn a_dump_reads_the_same_however_it_was_saved() {
    let folder = dumped();
    for change in [
        "sed 's/$/\\r/'",
        "sed '1s/^/\\xef\\xbb\\xbf/'",
        "sed 's/$/  \\n/'",
        "head -c -1",
        "gzip",
        "iconv -t UTF-16",
        "tr '\\n' '\\r'",
    ] {
        assert_top(
            &folder,
            &format!(
                "{change} < p.0001.heap > saved && heft pprof --show_bytes inlined saved 2> notes && ! grep warning notes"
            ),
        );
    }
}

#[test]
fn a_diff_matches_frames_by_name_across_runs_and_builds() {
    let folder = dumped();
    let rebuild = "sed 's/(1000)/(2000)/; s/^int main/void pad(void) { kept = 0; }\\n&/' \"$PROGRAMS/inlined.c\" | gcc -O1 -g -x c - -o other";
    folder
        .run(&format!("{rebuild} && {PRELOAD} HEAPPROFILE=q ./other && {PRELOAD} HEAPPROFILE=again ./inlined"))
        .succeeds();
    assert_eq!(folder.run("heft pprof --text inlined --base=p.0001.heap again.0001.heap").succeeds().stdout, "");
    assert_top(&folder, "heft pprof --show_bytes --drop_negative other --base=p.0001.heap q.0001.heap");
    assert_eq!(table(&folder, "q.0001.heap --base p.0001.heap").own("inner"), 1000);
}

#[test]
fn bad_input_names_its_cause() {
    let folder = dumped();
    folder.run("head -c 100 p.0001.heap > cut; sed '/MAPPED/,$d' p.0001.heap > bare; : > empty; gzip < p.0001.heap | head -c 90 > cut.gz").succeeds();
    std::fs::write(folder.path("cpu"), [0, 3, 0, 10_000, 0_u64].map(u64::to_ne_bytes).concat().repeat(200)).unwrap();
    for (arguments, status, cause) in [
        ("inlined cpu", 1, "a CPU profile, which is not supported"),
        ("inlined cut", 1, "line 2: the dump is cut short"),
        ("inlined bare", 0, "no maps after line 2"),
        ("inlined empty", 1, "is empty"),
        ("inlined cut.gz", 1, "gzip data is damaged"),
        ("inlined missing", 1, "cannot read missing: No such file"),
        ("/bin/sh p.0001.heap", 0, "/bin/sh is the wrong binary"),
        ("inlined p.0001.heap --focus='('", 2, "not a valid regular expression"),
        ("inlined p.0001.heap --disasm=main", 1, "not supported"),
        ("inlined p.0001.heap --text --dot", 1, "only one output mode"),
        ("inlined p.0001.heap --in", 1, "ambiguous"),
        ("inlined p.0001.heap --dot --focus=nothing", 1, "No nodes to print"),
        ("127.0.0.1:1", 1, "CPU profiles are not supported"),
    ] {
        folder.run(&format!("heft pprof {arguments}")).fails(status, cause);
    }
    folder.run("heft report p.0001.heap --metric temporary").fails(2, "dumps do not say");
    for counts in ["1: 18446744073709551615", "9223372036854775808: 1"] {
        std::fs::write(folder.path("huge"), format!("heap_v2/1\n@ 0x10\n t*: {counts} [0: 0]\n")).unwrap();
        folder.run("heft report huge").fails(2, "more than 4 EiB");
    }
}

#[test]
fn the_prompt_answers_and_survives_mistakes() {
    let script = "printf 'top1\\nwhat\\nlist (\\nhelp\\ntop -outer\\nlist outer\\nquit\\ntop\\n' | heft jeprof --interactive --show_bytes inlined p.0001.heap";
    let finished = dumped()
        .run(script)
        .succeeds()
        .says("Welcome to jeprof!")
        .says("(jeprof) Unknown command: try 'help'.")
        .says("not a valid");
    assert!(
        finished.stdout.starts_with(&format!("{TOP}Total: 1000 B\nAfter ignoring 'outer': 0 B of 1000 (0.0%)\n")),
        "{}",
        finished.stdout
    );
    assert!(
        finished.stdout.contains("  1000   1000   11:     inner();\n")
            && finished.stdout.matches("Total: ").count() == 3
    );
}

#[test]
fn a_remote_profile_is_fetched_named_and_kept() {
    let (folder, server) = (Folder::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let address = server.local_addr().unwrap();
    let requests = std::thread::spawn(move || {
        let answers = [
            "num_symbols: 2\n",
            "./server\0--flag",
            "heap_v2/1\n@ 0x10 0x21\n t*: 1: 1000 [0: 0]\n",
            "0x10\t_Z5outerv--inner\n0x20 main\n",
        ];
        answers.map(|answer| {
            let mut stream = BufReader::new(server.accept().unwrap().0);
            let head: Vec<String> =
                (&mut stream).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
            let length =
                head.iter().find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
            let mut body = String::new();
            (&mut stream).take(length.unwrap_or(0)).read_to_string(&mut body).unwrap();
            write!(
                stream.get_mut(),
                "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{answer}",
                answer.len()
            )
            .unwrap();
            head[0].replace("HTTP/1.1", &body)
        })
    });
    assert_top(
        &folder,
        &format!("NO_PROXY=127.0.0.1 JEPROF_TMPDIR=kept heft jeprof --show_bytes {address}/app/pprof/heap"),
    );
    assert_eq!(
        requests.join().unwrap().concat(),
        "GET /app/pprof/symbol GET /app/pprof/cmdline GET /app/pprof/heap POST /app/pprof/symbol 0x0000000000000010+0x0000000000000020"
    );
    assert_top(&folder, "heft jeprof --show_bytes kept/server.*.127.0.0.1.pprof.heap");
}

#[test]
fn graphviz_is_waited_for_despite_an_ignored_sigchld() {
    if !has("dot") {
        return;
    }
    let folder = dumped();
    folder.run("ln -s \"$(command -v heft)\" jeprof").succeeds();
    for command in ["heft report --format pdf", "heft pprof --pdf inlined", "./jeprof --pdf inlined"] {
        let finished = folder.run(&format!("env --ignore-signal=CHLD {command} p.0001.heap")).succeeds();
        assert!(finished.stdout.starts_with("%PDF"), "{command}");
    }
}

#[test]
fn graphs_are_drawn_by_graphviz_and_svg_without_it() {
    let folder = dumped();
    std::fs::write(folder.path("odd"), "--- symbol\n0x10 a\"<b\\N&amp;\n---\nheap_v2/1\n@ 0x10\n t*: 1: 1000 [0: 0]\n")
        .unwrap();
    for (svg, pdf, status) in
        [("report odd --format svg", "report odd --format pdf", 2), ("jeprof --svg odd", "jeprof --pdf odd", 1)]
    {
        let without =
            |arguments: &str| folder.run(&format!("heft=$(command -v heft); PATH=/nowhere \"$heft\" {arguments}"));
        assert!(without(svg).succeeds().stdout.contains("a&quot;&lt;b\\N&amp;amp;"));
        without(pdf).fails(status, "apt install graphviz");
        if has("dot") {
            assert!(folder.run(&format!("heft {svg}")).succeeds().stdout.contains("&lt;b\\N&amp;amp;"));
            assert!(folder.run(&format!("heft {pdf}")).succeeds().stdout.starts_with("%PDF"));
        }
    }
    for command in ["pprof --dot inlined p.0001.heap", "report p.0001.heap --format dot"].iter().filter(|_| has("dot"))
    {
        assert_eq!(folder.run(&format!("heft {command} 2> notes | dot -Tpng | head -c 4 | tail -c 3")).stdout, "PNG");
    }
    let difference = folder.run("heft report odd --base p.0001.heap --hide-system --format dot").succeeds().stdout;
    assert!(difference.contains("+1000 B (50.0%)") && difference.contains("inner\\n-1000 B (-50.0%)"), "{difference}");
    assert!(folder.run("heft report p.0001.heap --format callgrind").stdout.contains("calls=1000 7\n11 1000\n"));
}
