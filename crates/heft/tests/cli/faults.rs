//! Page faults: their kinds, their counts and their stacks, from both sources.

use serde_json::Value;

use crate::support::{Folder, Level, Table, has, has_huge_pages, wait_until};

/// The faults of one kind under each function, and no others.
#[track_caller]
fn assert_kinds(folder: &Folder, expected: &[(&str, &str, i64)]) {
    for &(function, kind, count) in expected {
        let table = folder.table(&format!("--by kind --focus '^{function}$'"));
        // A function's own code, and the library's that it calls, may have to be brought in too.
        let is_right = (count..=count + 1).contains(&table.own_or_zero(kind)) && table.sum() <= count + 2;
        assert!(is_right, "{function} should have {count} {kind}: {}", table.0);
    }
}

fn events(folder: &Folder, options: &str) -> Vec<Value> {
    folder.table(&format!("--events {options}")).0["events"].as_array().unwrap().clone()
}

#[test]
fn ebpf_tells_every_kind() {
    let Some(folder) = Folder::tracing(Level::Ebpf, "$WORKLOADS/fault_kinds.c") else { return };
    folder.record("./fault_kinds").says("Page faults: ").says("Peak RSS: ");
    assert_kinds(
        &folder,
        &[
            ("fill_anonymous", "zero-fill", 1000),
            ("read_untouched", "zero-page", 1000),
            ("write_after_fork", "copy-on-write", 1000),
            ("read_cold_file", "file-backed-in", 1000),
            ("read_cached_file", "page-cache-hit", 1000),
            ("write_private_file", "copy-on-write", 1000),
            ("read_into_fresh", "zero-fill", 1000),
        ],
    );
    if has_huge_pages() {
        assert_kinds(&folder, &[("fill_huge", "huge-page", 8)]);
        assert!(events(&folder, "--kind huge-page").iter().all(|event| event["size"] == 2 << 20));
    }
    let (table, cached) = (folder.table("--metric faults"), events(&folder, "--focus read_cached_file"));
    assert_eq!((table.truncated(), &table.0["lost"], &table.0["fault_source"]), (0, &0.into(), &"ebpf".into()));
    for (index, event) in cached.iter().enumerate() {
        assert_eq!(event["offset"], index << 16, "{event}");
    }
    assert_eq!(folder.table("--by file --kind file-backed-in --focus read_cold").names().len(), 1);
    assert!(table.own("[heft]") > 0, "heft's own faults are not the program's");
    assert_eq!(folder.summary()["faults"]["count"], table.sum() - table.own("[heft]"));
}

#[test]
fn a_faults_size_is_what_the_page_table_gained() {
    let Some(folder) = Folder::tracing(Level::Ebpf, "$PROGRAMS/faults/fault_around.c") else { return };
    let run = folder.record("./fault_around");
    let mapped = Vec::from_iter(run.stdout.lines().map(|line| line.parse::<u64>().unwrap()));
    let faults = events(&folder, "--focus '^touch$'");
    assert_eq!(Vec::from_iter(faults.iter().map(|fault| fault["size"].as_u64().unwrap())), mapped);
    assert!((1..=16).all(|pages| mapped.contains(&(pages << 12))), "{mapped:?}");
}

#[test]
fn an_ordinary_user_gets_what_perf_events_can_tell() {
    let Some(folder) = Folder::tracing(Level::Perf, "$WORKLOADS/fault_kinds.c") else { return };
    folder.record("./fault_kinds").says("zero-page reads as zero-fill").says("inside system calls are not seen");
    assert_kinds(
        &folder,
        &[
            ("fill_anonymous", "zero-fill", 1000),
            ("read_untouched", "zero-fill", 1000),
            ("write_after_fork", "copy-on-write", 1000),
            ("read_cold_file", "file-backed-in", 1000),
            ("read_cached_file", "page-cache-hit", 1000),
            ("write_private_file", "page-cache-hit", 1000),
            ("read_into_fresh", "zero-fill", 0),
        ],
    );
    if has_huge_pages() {
        assert_kinds(&folder, &[("fill_huge", "huge-page", 8)]);
    }
    let table = folder.table("--metric faults");
    assert_eq!((&table.0["lost"], &table.0["fault_source"]), (&0.into(), &"perf".into()));
    let (cut, counted) = (table.truncated(), table.0["lost_callers"].as_i64().unwrap());
    assert!(
        (cut..=cut + table.own_or_zero("[heft]")).contains(&counted),
        "{cut} stacks are cut, and {counted} counted"
    );
}

#[test]
fn rare_kinds_and_faults_that_fail() {
    for level in [Level::Ebpf, Level::Perf] {
        let Some(folder) = Folder::tracing(level, "$PROGRAMS/faults/rare_kinds.c") else { continue };
        assert_eq!(folder.try_record("--only faults ./rare_kinds").status, 128 + libc::SIGSEGV);
        assert_kinds(
            &folder,
            &[
                ("write_after_read", if level == Level::Ebpf { "zero-fill" } else { "copy-on-write" }, 50),
                ("write_shared", "page-cache-hit", 50),
                ("write_moved", "zero-fill", 50),
                ("write_forbidden", "other", 50),
                ("crash", "other", 1),
            ],
        );
    }
}

/// A page of shared memory that has to be read can only come from swap.
#[test]
fn a_file_under_run_is_not_taken_for_shared_memory_if_it_is_on_a_disk() {
    let Some(folder) = Folder::tracing(Level::Ebpf, "$PROGRAMS/faults/cold_shared_file.c") else { return };
    if !has("unshare mount") {
        return;
    }
    // As in a container, the program's mounts are not heft's.
    for place in ["/run", "/dev/shm"] {
        let command = format!("unshare --mount sh -c 'mount --bind . {place} && exec ./cold_shared_file {place}/data'");
        folder.run("rm -f run.heft").succeeds();
        let mut heft = folder.start(&format!("heft record --only faults -o run.heft {command}"));
        wait_until("the fault is written", || {
            folder.run("heft report run.heft --metric faults --format folded").stdout.contains("read_cold")
        });
        heft.feed("");
        assert_eq!(heft.status(), Some(0));
        assert_kinds(&folder, &[("read_cold", "file-backed-in", 1)]);
    }
}

#[test]
fn recorded_and_lost_add_up_to_the_kernels_count() {
    for level in [Level::Ebpf, Level::Perf] {
        let Some(folder) = Folder::tracing(level, "$PROGRAMS/faults/migrating.c") else { continue };
        for buffer in ["", "--buffer 64K"] {
            let counted: i64 =
                folder.record(&format!("--only faults {buffer} ./migrating")).stdout.trim().parse().unwrap();
            let table = folder.table("--metric faults");
            let lost = table.0["lost"].as_i64().unwrap();
            let start = &events(&folder, "--focus start_counting")[0]["start"];
            let recorded = folder.table(&format!("--metric faults --from {start}ns")).sum();
            assert_eq!(recorded + lost, counted, "{level:?} {buffer}: {lost} were lost");
            assert!(table.own("touch_pages") <= 128_000 && table.own("touch_pages") + lost >= 128_000);
            assert_eq!(table.0["warnings"].to_string().contains("faults were lost"), lost > 0);
            assert!(lost > 0 || folder.table("--metric faults --by thread --focus touch_pages").names().len() == 64);
        }
    }
}

#[test]
fn only_the_right_guess_finds_the_page_tables_whatever_lies_in_memory() {
    let folder = Folder::with("faults/guesses.c");
    // These look like no entry, a table, huge pages, and the way back to the root table.
    for litter in ["0", "1", "0x81", "0x40000081", "0xffffffffffffffff", "0x140000001"] {
        assert_eq!(folder.run(&format!("./guesses {litter}")).stdout, "5 GiB, 4 levels\n", "{litter}");
    }
}

#[test]
fn stacks_are_whole_past_large_buffers_and_signal_frames_even_in_a_static_program() {
    let Some(folder) = Folder::tracing(Level::Ebpf, "$PROGRAMS/faults/hard_stacks.c") else { return };
    // Stack probes touch every page, and of buffers that are touched only one may be large.
    for flags in ["-Wl,-z,lazy", "-fuse-ld=lld", "-fstack-clash-protection -DOUTER_BUFFER=9000", "-static"] {
        if !has(if flags == "-static" { "libc.a" } else { "ld.lld" }) {
            continue;
        }
        folder
            .run(&format!("gcc -O2 -g -pthread {flags} -o hard_stacks \"$PROGRAMS/faults/hard_stacks.c\""))
            .succeeds();
        folder.record("--only faults ./hard_stacks");
        let table = folder.table("--metric faults --focus touch_inlined");
        let totals =
            ["untouched_buffers", "touched_buffer", "in_handler", "in_thread", "main"].map(|name| table.total(name));
        assert_eq!((totals, table.own("touch_inlined")), ([10, 10, 10, 10, 30], 40), "{flags}");
        let cut = folder.report("--metric faults --format folded").stdout;
        assert!(!cut.contains("[truncated]"), "{flags}: {cut}");
    }
    folder.record("--only faults --max-depth 0 ./hard_stacks");
    assert_eq!(folder.table("--metric faults").names(), ["[truncated]"]);
    folder.record("--only faults --max-depth 1 ./hard_stacks");
    assert_eq!(
        folder.report("--metric faults --focus touch_inlined --format folded").stdout,
        "[truncated];touch;touch_inlined 40\n"
    );
}

#[test]
fn statistics_and_events_agree_with_the_tables() {
    let Some(folder) = Folder::tracing(Level::Any, "$WORKLOADS/fault_kinds.c") else { return };
    folder.record("--only faults ./fault_kinds");
    let all = events(&folder, "");
    let figure = |event: &Value, name: &str| event[name].as_i64().unwrap();
    assert!(all.is_sorted_by_key(|event| figure(event, "start")));
    let of_kind = all.iter().filter(|event| event["kind"] == "copy-on-write");
    let mut durations: Vec<i64> = of_kind.map(|event| figure(event, "duration")).collect();
    durations.sort_unstable();
    let (count, total) = (durations.len(), durations.iter().sum::<i64>());

    let tree = folder.table("--stats").0;
    let row = tree["children"].as_array().unwrap().iter().find(|row| row["name"] == "copy-on-write").unwrap();
    assert_eq!(
        ["count", "total", "min", "p99", "max"].map(|name| figure(row, name)),
        [count as i64, total, durations[0], durations[(count * 99).div_ceil(100) - 1], durations[count - 1]]
    );
    assert_eq!(folder.table("--metric fault-time --by kind").own("copy-on-write"), total);
    let by_thread = folder.table("--stats thread --kind copy-on-write").0;
    assert_eq!((&by_thread["p99"], &by_thread["children"][0]["level"]), (&row["p99"], &"process".into()));

    let middle = figure(&all[all.len() / 2], "start");
    let before = all.iter().filter(|event| figure(event, "start") < middle).count() as i64;
    assert_eq!(folder.table(&format!("--metric faults --to {middle}ns")).sum(), before);
    assert_eq!(folder.table(&format!("--metric faults --from {middle}ns")).sum(), all.len() as i64 - before);
    assert_eq!(folder.report("--events --format csv").stdout.lines().count(), all.len() + 1);
    folder.run("heft report run.heft --metric live").fails(2, "--only faults");
    folder.run("heft report run.heft --metric live --by kind").fails(2, "--by kind applies to faults");
    folder.record("--only heap ./fault_kinds");
    folder.run("heft report run.heft --stats").fails(2, "--only heap");
}

#[test]
fn faults_belong_to_whoever_held_their_address_then() {
    for level in [Level::Ebpf, Level::Perf] {
        let Some(folder) = Folder::tracing(level, "$PROGRAMS/faults/owners.c") else { continue };
        folder.record("./owners");
        let table = folder.table("--metric faults --by owner");
        for (owner, count) in
            [("first_user", 300), ("second_user", 700), ("table", 400), ("small", 500), ("freed_after_fork", 150)]
        {
            assert!((count - 2..=count + 3).contains(&table.own(owner)), "{level:?}: {owner} in {}", table.0);
        }
        let touched = folder.table("--metric faults --by owner --focus '^touch$'");
        assert_eq!(touched.own("[static variables]"), 200, "{level:?}");
        assert!((98..=100).contains(&touched.own("[thread stacks]")), "{level:?}: {}", touched.0);
    }
}

#[test]
fn a_stack_that_perf_cuts_short_gets_the_callers_of_the_last_allocation_and_says_so() {
    let Some(folder) = Folder::tracing(Level::Perf, "$PROGRAMS/faults/deep_callers.c") else { return };
    folder.record("--stack-sample 1K ./deep_callers");
    folder.report("--metric faults --focus '^touch$'").says("[inferred callers]");
    let table = folder.table("--metric faults --focus '^touch$' --prune 'mmap|getpagesize|_dl_' --by stack");
    let figure = |root: &str, end: &str| {
        let stacks = table.names().into_iter().filter(|stack| stack.starts_with(root) && stack.ends_with(end));
        stacks.map(|stack| table.own(stack)).sum::<i64>()
    };
    let found = [
        figure("[inferred callers];_start", ";main;first;large;step;work;touch"),
        figure("[inferred callers];_start", ";main;second;large;step;work;touch"),
        figure("[truncated]", ";other;touch"),
    ];
    // The first call also faults code in.
    assert!((100..110).contains(&found[0]) && found[1..] == [200, 50], "{}", table.0);
}

#[test]
fn perf_copies_little_of_shallow_stacks_until_one_is_deep() {
    // Only root is sure of rings that lose no stack.
    let Some(folder) = Folder::tracing(Level::Ebpf, "$PROGRAMS/faults/shallow_then_deep.c") else { return };
    let mut heft = folder.start("heft record -q --only faults --fault-source perf -o run.heft ./shallow_then_deep");
    assert_eq!(heft.line(), "deep");
    let cut = "--metric faults --focus '^deep$' --by stack";
    wait_until("the deep stack is in the file", || folder.table(cut).sum() > 0);
    heft.feed("\n");
    assert_eq!(heft.status(), Some(0));
    let table = folder.table(cut);
    let stacks = |root: &str| {
        let names = table.names().into_iter().filter(|stack| stack.starts_with(root) && stack.ends_with("deep;touch"));
        names.map(|stack| table.own(stack)).sum::<i64>()
    };
    assert_eq!([stacks("["), stacks("_start")], [1, 100], "{}", table.0);
}

#[track_caller]
fn assert_nearly_whole(table: &Table, percent: i64) {
    let cut = table.truncated();
    assert!(table.sum() > 10_000 && cut * 100 <= table.sum() * (100 - percent), "{cut} of {} are cut", table.sum());
}

#[test]
#[ignore = "slow"]
fn a_cold_start_of_clang_shows_which_files_it_waited_for() {
    let Some(folder) = Folder::tracing(Level::Ebpf, "$WORKLOADS/storm.c").filter(|_| has("clang++")) else { return };
    let copy = "mkdir bin lib && real=$(realpath \"$(command -v clang++)\") && cp \"$real\" bin/clang++ && \
                ln -s \"${real%/*}/../lib/clang\" lib/clang && cp $(ldd \"$real\" | awk '/clang|LLVM/ { print $3 }') lib && \
                for file in bin/clang++ lib/lib*; do dd of=$file oflag=nocache conv=notrunc,fdatasync count=0; done";
    folder.run(copy).succeeds();
    folder.record("env LD_LIBRARY_PATH=lib bin/clang++ -std=c++17 -O1 -c \"$WORKLOADS/templates.cpp\" -o /dev/null");
    assert_nearly_whole(&folder.table("--metric faults"), 99);
    let by_file = folder.table("--metric fault-time --kind file-backed-in --by file");
    assert!(by_file.names()[0].starts_with(folder.path("lib/lib").to_str().unwrap()), "{}", by_file.0);
    let by_function = folder.table("--metric faults --kind file-backed-in");
    assert!(by_function.names().iter().any(|name| name.starts_with("clang::")), "{}", by_function.0);
}

#[test]
#[ignore = "slow"]
fn redis_copies_as_many_pages_during_a_save_as_it_says() {
    let folder = Folder::tracing(Level::Ebpf, "$WORKLOADS/storm.c");
    let Some(folder) = folder.filter(|_| has("redis-server redis-benchmark redis-cli")) else { return };
    let options =
        "--port 0 --unixsocket redis.sock --save '' --logfile log --enable-debug-command yes --rdb-key-save-delay 30";
    let mut heft = folder.start(&format!("heft record --only faults -o run.heft redis-server {options}"));
    let ask = |words: &str| folder.run(&format!("redis-cli -s redis.sock {words}")).stdout;
    let figure =
        |name: &str| -> i64 { ask("info all").lines().find_map(|line| line.strip_prefix(name)?.parse().ok()).unwrap() };
    wait_until("redis listens", || ask("ping") == "PONG\n");
    let write = "redis-benchmark -s redis.sock -q -P 50 -n 100000 -r 50000 -d 1000 -t set";
    folder.run(write).succeeds();
    ask("bgsave");
    folder.run(write).succeeds();
    assert_eq!(figure("rdb_bgsave_in_progress:"), 1, "the save must outlast the writes");
    wait_until("the save ends", || figure("rdb_bgsave_in_progress:") == 0);
    let (copied, pid) = (figure("rdb_last_cow_size:"), figure("process_id:"));
    ask("shutdown nosave");
    assert_eq!(heft.status(), Some(0));
    // Outside the event loop, the loader's relocations copy pages too.
    let table = folder.table(&format!("--metric faults --kind copy-on-write --pid {pid} --focus '^aeMain$'"));
    let share = (table.sum() * 4096) as f64 / copied as f64;
    assert!(
        (0.8..1.25).contains(&share) && table.total("readQueryFromClient") * 100 > table.sum() * 90,
        "{share}: {}",
        table.0
    );
}
