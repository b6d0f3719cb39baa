//! Whose faults are traced, by whom, and what heft says when it may not.

use std::fs;
use std::os::unix::fs::MetadataExt;

use crate::attach;
use crate::support::{Folder, Level, Running, has, is_root, send, wait_until};

/// A program that waits for a line, and heft once it is tracing that.
fn start_traced(folder: &Folder, options: &str) -> (Running, Running) {
    let program = attach::start(folder, &format!("{} ./on_demand", folder.as_user));
    let heft = attach::attach(folder, program.pid(), options);
    (program, heft)
}

#[test]
fn a_running_process_is_traced_with_its_present_and_future_threads_until_it_exits() {
    for level in [Level::Ebpf, Level::Perf] {
        let Some(folder) = Folder::tracing(level, "$PROGRAMS/faults/on_demand.c") else { continue };
        let (mut program, mut heft) = start_traced(&folder, "");
        program.feed("\n");
        assert_eq!((program.status(), heft.status()), (Some(0), Some(0)));
        let table = folder.table("--metric faults --by thread --focus '^touch$' --kind zero-fill");
        let mut rows: Vec<_> =
            table.rows().map(|row| (row["name"].as_str().unwrap().rsplit_once(' ').unwrap().0, &row["self"])).collect();
        rows.sort_by_key(|row| row.0);
        let count = &500.into();
        assert_eq!(rows, [("early", count), ("new, \"late\"", count), ("on_demand", count)], "{level:?}");
        assert!(folder.report("").stdout.starts_with("./on_demand\nEnded after"));
        assert!(folder.summary()["peak_rss"]["bytes"].as_i64().unwrap() > 500_000);
    }
}

#[test]
fn a_signal_or_the_duration_ends_the_recording_and_not_the_process() {
    let Some(folder) = Folder::tracing(Level::Any, "$PROGRAMS/faults/on_demand.c") else { return };
    for options in ["", "--duration 50ms"] {
        let (mut program, mut heft) = start_traced(&folder, options);
        if options.is_empty() {
            send(heft.pid(), libc::SIGINT);
        }
        assert_eq!((heft.status(), &folder.summary()["complete"]), (Some(0), &true.into()));
        program.feed("\n");
        assert_eq!(program.status(), Some(0));
    }
}

fn is_loaded(program: u32) -> bool {
    const PROGRAM_BY_ID: i32 = 13;
    // SAFETY: the attributes are an id and two zeroes, and a descriptor that comes back is new.
    unsafe {
        let descriptor = libc::syscall(libc::SYS_bpf, PROGRAM_BY_ID, [program, 0, 0].as_ptr(), 12);
        descriptor >= 0 && libc::close(descriptor as i32) == 0
    }
}

#[test]
fn a_killed_recorder_leaves_nothing_in_the_kernel() {
    let Some(folder) = Folder::tracing(Level::Ebpf, "$PROGRAMS/faults/on_demand.c") else { return };
    let (mut program, mut heft) = start_traced(&folder, "");
    let listed = folder.run(&format!("awk '/^prog_id/ {{ print $2 }}' /proc/{}/fdinfo/* | sort -u", heft.pid())).stdout;
    let programs: Vec<u32> = listed.lines().map(|id| id.parse().unwrap()).collect();
    assert!(programs.len() >= 4 && programs.iter().all(|&id| is_loaded(id)), "{programs:?}");
    send(heft.pid(), libc::SIGKILL);
    heft.status();
    wait_until("the programs are unloaded", || !programs.iter().any(|&id| is_loaded(id)));
    program.feed("\n");
    assert_eq!(program.status(), Some(0));
}

#[test]
fn other_namespaces_get_the_right_names() {
    let Some(folder) = Folder::tracing(Level::Ebpf, "$PROGRAMS/faults/on_demand.c").filter(|_| has("unshare")) else {
        return;
    };
    // Outside, the same path is another program.
    folder.run("mkdir inner && cp /bin/true inner/app").succeeds();
    let inside = "unshare --mount --pid --fork sh -c 'mount -t tmpfs none inner && cp on_demand inner/app && (sleep 0.5 | inner/app)'";
    for heft in ["heft", "unshare --pid --fork --mount-proc heft"] {
        for options in ["", "--only faults --fault-source perf"] {
            folder.run(&format!("{heft} record -o run.heft {options} {inside}")).succeeds();
            let threads = folder.table("--metric faults --by thread --focus '^touch$' --kind zero-fill");
            assert_eq!((threads.sum(), threads.names().len()), (1500, 3), "{heft} {options}: {}", threads.0);
            let mapping =
                folder.run("heft report run.heft --metric mapped --by thread --focus '^touch$' --top 0").stdout;
            assert!(!options.is_empty() || threads.names().iter().all(|name| mapping.contains(name)), "{mapping}");
        }
    }
}

#[test]
fn under_sudo_the_command_and_the_file_are_the_callers() {
    let Some(folder) = Folder::tracing(Level::Ebpf, "$PROGRAMS/inlined.c") else { return };
    let finished =
        folder.run("SUDO_UID=65534 SUDO_GID=65534 heft record -o run.heft sh -c './inlined; id -u; id -G; echo $USER'");
    assert!(finished.succeeds().stdout.ends_with("65534\n65534\nnobody\n"));
    assert_eq!(fs::metadata(folder.path("run.heft")).unwrap().uid(), 65534);
    assert!(folder.table("--metric allocated").total("main") > 0);
    assert_eq!(folder.table("--metric faults").0["fault_source"], "ebpf");
}

#[test]
fn where_tracing_is_forbidden_the_heap_and_rss_are_still_recorded() {
    let folder = Folder::with("sandboxed.c");
    let finished = folder.run("./sandboxed heft record -o run.heft sleep 0.1").succeeds();
    assert_eq!(finished.says("page faults are not recorded").stderr.matches("heft: note: page faults").count(), 1);
    let summary = folder.summary();
    assert!(
        summary["faults"].is_null()
            && summary["peak_rss"]["bytes"].as_i64().unwrap() > 0
            && summary["peak"].is_object()
    );
    folder.run("heft report run.heft --metric faults").fails(2, "forbids perf events");
    folder.run("./sandboxed heft record -o other.heft --only faults touch ran").fails(125, "forbids perf events");
    assert!(!folder.path("ran").exists() && !folder.path("other.heft").exists());
}

#[test]
fn bad_targets_are_refused_with_the_cause() {
    let folder = Folder::new();
    folder.run("heft record -p 4194305").fails(2, "there is no process 4194305");
    folder.run("heft record --cgroup nowhere").fails(2, "nowhere is not a cgroup");
    folder.run("heft record -p $$ true").fails(2, "cannot be used with");
    folder.run("heft record --only faults --sample true").fails(2, "--sample is for the heap");
    assert_eq!(folder.run("ls").stdout, "");

    let Some(folder) = Folder::tracing(Level::Perf, "$WORKLOADS/storm.c").filter(|_| is_root()) else { return };
    folder.try_record("-p $$").fails(125, "another user's");
    folder.try_record("--fault-source ebpf true").fails(125, "eBPF needs privilege");
    folder.record("--buffer 1G --only faults ./storm 1").says("a smaller buffer");
    folder.run(&format!("ulimit -l 0; {} record -o run.heft ./storm 1", folder.heft())).succeeds().says("Page faults");
}
