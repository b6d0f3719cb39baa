//! Recording the heap of a process that was started without heft, and doing it no harm.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::ledger::{Ledger, MIB};
use crate::support::{AS_NOBODY, Folder, Level, Running, has, is_root, send, wait_until};

/// Returns once the program has said that it is ready.
pub fn start(folder: &Folder, command: &str) -> Running {
    let mut program = folder.start(command);
    assert_eq!(program.line(), "ready");
    program
}

/// Returns once heft is recording into `run.heft`.
pub fn attach(folder: &Folder, pid: i32, options: &str) -> Running {
    _ = fs::remove_file(folder.path("run.heft"));
    let mut heft = folder.start(&format!("{} record -q -o run.heft {options} -p {pid} 2> heft.log", folder.heft()));
    wait_until("heft attaches", || {
        let has_ended = heft.child.try_wait().unwrap().is_some();
        let has_begun = fs::metadata(folder.path("run.heft")).is_ok_and(|file| file.len() > 0);
        assert!(has_begun || !has_ended, "{}", fs::read_to_string(folder.path("heft.log")).unwrap());
        has_begun
    });
    heft
}

pub fn detach(mut heft: Running) {
    send(heft.pid(), libc::SIGINT);
    assert_eq!(heft.status(), Some(0));
}

fn ask(program: &mut Running, request: &str) -> String {
    writeln!(program.child.stdin.as_mut().unwrap(), "{request}").unwrap();
    program.line()
}

#[track_caller]
fn tell(program: &mut Running, requests: &str) {
    for request in requests.split(' ') {
        assert_eq!(ask(program, request), "ok", "{request}");
    }
}

fn with_plugin(source: &str) -> Folder {
    let folder = Folder::with(source);
    folder.run("gcc -O2 -g -shared -fPIC -o plugin.so \"$PROGRAMS/attach/plugin.c\"").succeeds();
    folder
}

/// How many descriptors it has, and how many mappings that are heft's.
fn holdings(pid: i32) -> (usize, usize) {
    let maps = fs::read_to_string(format!("/proc/{pid}/maps")).unwrap();
    let hefts = maps.lines().filter(|line| line.contains(" -w-") || line.contains("memfd:"));
    (fs::read_dir(format!("/proc/{pid}/fd")).unwrap().count(), hefts.count())
}

/// The library's code, its data, and a page each of diversions and of counts.
const MAPPINGS_THAT_STAY: usize = 4;

#[test]
fn blocks_threads_forks_and_later_libraries_are_recorded_exactly() {
    let folder = with_plugin("attach/obedient.c");
    for allocator in ["", "libjemalloc.so.2"].into_iter().filter(|allocator| has(allocator)) {
        let mut program = start(&folder, &format!("env LD_PRELOAD={allocator} ./obedient"));
        let heft = attach(&folder, program.pid(), "--only heap");
        tell(&mut program, "allocate free-old allocate thread thread fork plugin plugin map");
        detach(heft);
        let live = folder.table("--metric live");
        let figures = ["before", "during", "in_thread", "in_child", "in_plugin"].map(|name| live.own_or_zero(name));
        assert_eq!(figures, [0, 2000, 600, 700, 1800], "{allocator}: {}", live.0);
        assert_eq!(folder.table("--metric live --by thread --focus in_thread").names().len(), 2);
        assert_eq!(folder.table("--metric mapped").own("main"), 8192);
        assert!(folder.report("").stdout.starts_with("./obedient"));
    }
}

#[test]
fn a_countdown_from_an_earlier_recording_hides_no_block() {
    let folder = Folder::with("attach/obedient.c");
    let mut program = start(&folder, "./obedient");
    for (sampling, most_error) in [("--sample=16K", 10_000_000), ("--sample=1G", i64::MAX), ("", 0)] {
        let heft = attach(&folder, program.pid(), &format!("--only heap {sampling}"));
        tell(&mut program, "many");
        detach(heft);
        let error = (folder.table("--metric allocated").own_or_zero("many") - 100_000_000).abs();
        assert!(error <= most_error && folder.table("--metric live").own_or_zero("many") == 0, "{sampling}: {error}");
    }
}

#[test]
fn a_fork_that_inherits_half_a_dlclose_survives_the_end_of_the_recording() {
    let folder = with_plugin("attach/obedient.c");
    for request in ["half-unload", "half-unload-and-replace"] {
        let mut program = start(&folder, "./obedient");
        let heft = attach(&folder, program.pid(), "--only heap");
        tell(&mut program, request);
        detach(heft);
        tell(&mut program, "many allocate");
        assert_eq!(holdings(program.pid()).1, MAPPINGS_THAT_STAY, "{request}");
    }
}

#[test]
fn however_heft_ends_the_process_is_put_back_and_can_be_attached_again() {
    let folder = Folder::with("attach/obedient.c");
    let mut program = start(&folder, "./obedient");
    let (descriptors, _) = holdings(program.pid());
    for (signal, sampling) in [(libc::SIGKILL, ""), (libc::SIGTERM, "--sample=16K"), (libc::SIGINT, "")] {
        let mut heft = attach(&folder, program.pid(), &format!("--only heap {sampling}"));
        assert_eq!(ask(&mut program, "direct?"), "diverted");
        tell(&mut program, "many");
        send(-heft.pid(), signal);
        if heft.status() == Some(0) {
            let error = (folder.table("--metric allocated").own("many") - 100_000_000).abs();
            assert!(error <= if sampling.is_empty() { 0 } else { 10_000_000 }, "{error}");
            assert_eq!(folder.table("--metric live").own_or_zero("many"), 0);
        } else {
            assert_eq!(signal, libc::SIGKILL);
        }
        tell(&mut program, "many direct?");
        assert_eq!(holdings(program.pid()), (descriptors, MAPPINGS_THAT_STAY));
    }
}

fn start_waiter(folder: &Folder, way: &str) -> Running {
    let program = start(folder, &format!("./waiter {way}"));
    await_wait(&program, way);
    program
}

fn await_wait(program: &Running, way: &str) {
    let status = || fs::read_to_string(format!("/proc/{}/status", program.pid())).unwrap();
    wait_until("it waits", || way == "spin" || ["\nState:\tS", "\nState:\tZ"].iter().any(|it| status().contains(it)));
}

#[track_caller]
fn end_waiter(mut program: Running, way: &str) {
    await_wait(&program, way);
    send(program.pid(), libc::SIGUSR1);
    assert_eq!(program.status(), Some(0), "{way}");
}

#[test]
fn a_thread_notices_nothing_whatever_it_was_doing() {
    let folder = Folder::with("attach/waiter.c");
    for way in ["read", "timed-read", "epoll", "sleep", "futex", "ppoll", "sigwait", "spin"] {
        let program = start_waiter(&folder, way);
        // The second time, a call may be one that has been restarted.
        for _ in 0..2 {
            folder.record(&format!("-q --only heap --duration 1ms -p {}", program.pid()));
        }
        end_waiter(program, way);
    }
}

#[test]
fn a_tracer_that_is_killed_at_any_step_leaves_the_thread_whole() {
    if !has("strace") {
        return;
    }
    let folder = Folder::with("attach/waiter.c");
    let program = start_waiter(&folder, "ppoll");
    let (descriptors, _) = holdings(program.pid());
    let attaches_despite = |step: &usize| {
        let strace = format!("strace -f -o /dev/null -e trace=ptrace -e inject=ptrace:signal=KILL:when={step}");
        let finished = folder.run(&format!("{strace} heft record -q --only heap --duration 1ms -p {}", program.pid()));
        await_wait(&program, "ppoll");
        assert_eq!(holdings(program.pid()).0, descriptors, "step {step}");
        assert!(finished.status == 0 || finished.stderr.contains("did not respond"), "{}", finished.stderr);
        finished.status == 0
    };
    assert!((1..40).find(attaches_despite) > Some(12));
    end_waiter(program, "ppoll");
}

/// strace fails the write as a kernel with `CONFIG_PROC_MEM_NO_FORCE` does.
#[test]
fn code_is_written_by_ptrace_where_proc_mem_refuses() {
    if !has("strace") {
        return;
    }
    let folder = Folder::with("attach/waiter.c");
    let program = start_waiter(&folder, "read");
    let pid = program.pid();
    let strace = format!("strace -f -o calls -P /proc/{pid}/mem -e trace=pwrite64 -e inject=pwrite64:error=EIO");
    folder.run(&format!("{strace} heft record -q --only heap --duration 1ms -p {pid}")).succeeds();
    folder.run("grep INJECTED calls").succeeds();
    end_waiter(program, "read");
}

#[test]
fn a_signal_that_comes_while_the_thread_runs_hefts_code_interrupts_its_call() {
    if !has("strace") {
        return;
    }
    let folder = Folder::with("attach/waiter.c");
    for way in ["read", "sleep", "epoll"] {
        let mut program = start_waiter(&folder, way);
        let strace = "strace -f -o /dev/null -e trace=pidfd_getfd -e inject=pidfd_getfd:signal=STOP";
        let _heft = folder.start(&format!("{strace} heft record --only heap -p {}", program.pid()));
        let mut tracer = 0;
        wait_until("the thread has its sockets", || {
            let status = fs::read_to_string(format!("/proc/{}/status", program.pid())).unwrap();
            tracer = status.lines().find_map(|line| line.strip_prefix("TracerPid:")?.trim().parse().ok()).unwrap();
            tracer != 0 && status.contains("\nSigBlk:\tffff")
        });
        send(program.pid(), libc::SIGUSR1);
        send(tracer, libc::SIGKILL);
        assert_eq!(program.status(), Some(0), "{way}");
    }
}

#[test]
fn another_user_in_other_namespaces_with_no_files_is_attached_to() {
    if !(is_root() && has("unshare setpriv")) {
        return;
    }
    let folder = Folder::with("attach/obedient.c");
    let inside = format!(
        "mount -t tmpfs none /mnt && cp obedient /mnt && mount -t tmpfs none /proc && cd /mnt \
         && exec {AS_NOBODY} ./obedient"
    );
    let mut outer = start(&folder, &format!("unshare --mount --net --pid --fork sh -c '{inside}'"));
    let child = fs::read_to_string(format!("/proc/{0}/task/{0}/children", outer.pid())).unwrap();
    let heft = attach(&folder, child.trim().parse().unwrap(), "");
    tell(&mut outer, "allocate thread");
    detach(heft);
    let live = folder.table("--metric live");
    assert_eq!((live.own("during"), live.own("in_thread")), (1000, 300));
}

#[test]
fn what_cannot_be_attached_to_is_refused_with_the_cause() {
    let folder = Folder::with("attach/obedient.c");
    let try_heap = |program: &Running, options: &str| {
        folder.run(&format!("heft record -o other.heft --duration 1ms {options} -p {}", program.pid()))
    };
    let mut program = start(&folder, "./obedient");
    let heft = attach(&folder, program.pid(), "--only heap");
    try_heap(&program, "--sample").fails(125, "another heft is recording its heap");
    assert!(!folder.path("other.heft").exists());
    detach(heft);

    send(program.pid(), libc::SIGSTOP);
    wait_until("it stops", || fs::read_to_string(format!("/proc/{}/stat", program.pid())).unwrap().contains(") T"));
    try_heap(&program, "--only heap").fails(125, "it is stopped");
    send(program.pid(), libc::SIGCONT);
    tell(&mut program, "allocate forbid-reboot");
    try_heap(&program, "--only heap --ignore-seccomp").succeeds();
    if !is_root() {
        return;
    }
    tell(&mut program, "forbid-code");
    try_heap(&program, "--only heap").succeeds();
    let allocator = "void *__libc_malloc(long); void *malloc(long size) { return __libc_malloc(size); }";
    folder.run(&format!("echo '{allocator}' | gcc -w -shared -fPIC -z noseparate-code -o old.so -xc -")).succeeds();
    let mut with_old_layout = start(&folder, "env LD_PRELOAD=./old.so ./obedient");
    tell(&mut with_old_layout, "forbid-code");
    try_heap(&with_old_layout, "--only heap").fails(125, "its seccomp filter forbids mprotect of code");
    tell(&mut with_old_layout, "allocate");
    tell(&mut program, "forbid-socketpair");
    try_heap(&program, "--only heap").fails(125, "its seccomp filter forbids socketpair");
    tell(&mut program, "many direct?");

    folder.run("gcc -w -static -o static \"$PROGRAMS/attach/waiter.c\"").succeeds();
    let finished = try_heap(&start(&folder, "./static read"), "").succeeds();
    assert_eq!(finished.says("it is statically linked").stderr.matches("heft: note: the heap").count(), 1);
    folder.run("heft report other.heft --metric faults").succeeds();
    folder.run("heft report other.heft --metric live").fails(2, "statically linked");
}

/// Attaches and detaches, in every way in turn.
fn attach_repeatedly(folder: &Folder, pid: i32, rounds: usize) {
    for round in 0..rounds {
        let options = ["--only heap", "--only heap --sample=4K", "--only heap --buffer 256K"][round % 3];
        let mut heft = attach(folder, pid, options);
        std::thread::sleep(std::time::Duration::from_millis(round as u64 % 7 * 5));
        // Most are killed, which also spares the time for naming frames.
        if round % 20 == 0 {
            detach(heft);
        } else {
            send(-heft.pid(), libc::SIGKILL);
            heft.status();
        }
    }
    wait_until("heft's memory is gone", || holdings(pid).1 == MAPPINGS_THAT_STAY);
}

fn busy_threads_survive(rounds: usize) {
    let folder = with_plugin("attach/busy.cpp");
    for allocator in ["", "libjemalloc.so.2"].into_iter().filter(|allocator| has(allocator)) {
        let mut program = start(&folder, &format!("env LD_PRELOAD={allocator} ./busy"));
        attach_repeatedly(&folder, program.pid(), if allocator.is_empty() { rounds } else { rounds.div_ceil(4) });
        let heft = attach(&folder, program.pid(), "--only heap");
        let is_seen = || folder.run("heft report run.heft --metric allocated").stdout.contains("fill_map");
        wait_until("its blocks are recorded", is_seen);
        send(program.pid(), libc::SIGUSR1);
        assert_eq!(program.status(), Some(0), "{allocator}");
        drop(heft);
    }
}

#[test]
fn threads_inside_the_allocator_and_the_loader_survive() {
    busy_threads_survive(3);
}

#[test]
#[ignore = "slow"]
fn a_threaded_program_survives_200_rounds() {
    busy_threads_survive(200);
}

#[test]
#[ignore = "slow"]
fn redis_answers_rightly_through_200_rounds() {
    if !has("redis-server") {
        return;
    }
    let folder = Folder::new();
    let server = folder.start("redis-server --port 0 --unixsocket redis.sock --save '' --logfile redis.log");
    wait_until("redis listens", || UnixStream::connect(folder.path("redis.sock")).is_ok());
    let is_over = AtomicBool::new(false);
    let client = || {
        let mut socket = UnixStream::connect(folder.path("redis.sock")).unwrap();
        let mut replies = BufReader::new(socket.try_clone().unwrap()).lines().map(Result::unwrap);
        let counts = (1..).take_while(|_| !is_over.load(Relaxed));
        let exchange = |count: usize| {
            let (key, value) = (count % 1000, count.to_string().repeat(1 + count % 50));
            socket.write_all(format!("SET {key} {value}\r\nGET {key}\r\nINCR count\r\n").as_bytes()).unwrap();
            let expected = ["+OK".into(), format!("${}", value.len()), value, format!(":{count}")];
            assert_eq!(replies.by_ref().take(4).collect::<Vec<_>>(), expected);
        };
        counts.map(exchange).count()
    };
    std::thread::scope(|scope| {
        let client = scope.spawn(client);
        let rounds = scope.spawn(|| attach_repeatedly(&folder, server.pid(), 200)).join();
        is_over.store(true, Relaxed);
        assert!(client.join().unwrap() > 1000 && rounds.is_ok());
    });
}

#[test]
#[ignore = "slow"]
fn the_leak_of_a_running_service_is_found() {
    let folder = Folder::with_workload("g++ -O2", "slow_leak.cpp");
    let service = folder.start("./slow_leak 600");
    wait_until("it runs", || fs::read_link(format!("/proc/{}/exe", service.pid())).unwrap().ends_with("slow_leak"));
    // A program that is kept off the CPU for long really does stop growing, so such a run is made again.
    let is_found = |_| {
        folder.record(&format!("--only heap --duration 4s -p {}", service.pid()));
        let text = folder.run("heft explain growth run.heft").succeeds().stdout;
        text.split(" 2. ").next().unwrap().contains("from Sessions::open (slow_leak.cpp:24)")
    };
    assert!((0..4).any(is_found), "{}", folder.run("heft explain growth run.heft").stdout);
}

#[test]
fn children_that_already_run_are_taken_in_or_said_to_be_left_out() {
    let folder = Folder::with("attach/family.c");
    let record = |options: &str| {
        let mut family = start(&folder, "./family");
        let mut heft = attach(&folder, family.pid(), options);
        family.feed("");
        assert_eq!((family.status(), heft.status()), (Some(0), Some(0)));
        folder.run("heft check run.heft --max allocated=1M")
    };
    record("").fails(2, "2 child processes that were already running were not followed");
    assert_eq!(record("--children").status, 1);
    assert_eq!(folder.table("--metric allocated").own("serve"), 2_000_000);
}

#[test]
fn memory_next_to_the_attached_library_is_not_counted_as_hefts() {
    let Some(folder) = Folder::tracing(Level::Any, "$PROGRAMS/attach/gapped.c") else { return };
    let mut program = start(&folder, "./gapped");
    let heft = attach(&folder, program.pid(), "");
    tell(&mut program, "allocate");
    wait_until("there is a snapshot", || folder.run("heft explain rss run.heft").status == 0);
    detach(heft);
    let ledger = Ledger::of(&folder, "");
    ledger.assert_about(&ledger.entry("before-attach")["bytes"], 31.0);
    assert!(ledger.entry("heft")["bytes"].as_f64().unwrap() < 2.0 * MIB, "{}", ledger.0);
}
