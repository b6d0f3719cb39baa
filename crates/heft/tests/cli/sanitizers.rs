//! Programs that are built with a sanitizer behave as they do alone.

use crate::dumps::PRELOAD;
use crate::support::{Folder, has, skip};

/// With some kernels' address randomisation, an older sanitizer now and then fails to start even alone.
const STEADY: &str = "setarch -R";

fn built_with(compiler: &str, sanitizer: &str) -> Option<Folder> {
    let folder = has(compiler).then(Folder::new)?;
    let flags = "-O1 -g -w -pthread -fno-omit-frame-pointer";
    let build = format!("{compiler} {flags} -fsanitize={sanitizer} -o sanitized $PROGRAMS/harm/sanitized.c");
    if folder.run(&build).status != 0 {
        skip(&format!("{compiler} has no runtime for -fsanitize={sanitizer}"));
        return None;
    }
    Some(folder)
}

/// The status, the output, the sanitizer's verdicts, and whether its report reaches the caller of the leak.
fn outcome(folder: &Folder, command: &str) -> (i32, String, Vec<String>, bool) {
    let finished = folder.run(&format!("{STEADY} env {command}"));
    let verdicts = finished.stderr.lines().filter(|line| line.starts_with("SUMMARY: "));
    // The rest of the line has addresses.
    let kinds = verdicts.map(|line| line.split(' ').take(4).collect::<Vec<_>>().join(" ")).collect();
    (finished.status, finished.stdout, kinds, finished.stderr.contains("calls_leaking"))
}

fn behaves_as_alone(compiler: &str, sanitizer: &str, mistakes: &[&str]) {
    let Some(folder) = built_with(compiler, sanitizer) else { return };
    for mistake in mistakes.iter().chain([&""]) {
        let alone = outcome(&folder, &format!("./sanitized {mistake}"));
        assert_eq!((alone.0 == 0, &*alone.1), (mistake.is_empty(), "children 0 0\n"), "{mistake}");
        assert_eq!((alone.2.is_empty(), alone.3), (mistake.is_empty(), *mistake == "leak"), "{mistake}");
        for wrapper in [
            &format!("{PRELOAD} HEAPPROFILE=dump"),
            "heft record -q --only heap --sample=4K -o run.heft -- sh -c '\"$@\"; exit $?' sh",
            "heft record -q --only heap -o run.heft --",
        ] {
            assert_eq!(outcome(&folder, &format!("{wrapper} ./sanitized {mistake}")), alone, "{wrapper} {mistake}");
        }
    }
    if compiler == "gcc" {
        // Its runtime is a shared library, which heft's hooks come before. `work` runs ten times.
        assert_eq!(folder.table("--metric allocated").total("work"), 10 * 3000 * (100 + 200 + 5));
    } else {
        folder.run("heft check run.heft --max live=1G").fails(2, "Sanitizer's allocator linked in");
    }
}

#[test]
fn gccs_address_sanitizer() {
    behaves_as_alone("gcc", "address", &["overflow", "leak"]);
}

#[test]
#[ignore = "slow"]
fn gccs_thread_and_leak_sanitizers() {
    behaves_as_alone("gcc", "thread", &["race"]);
    behaves_as_alone("gcc", "leak", &["leak"]);
}

#[test]
#[ignore = "slow"]
fn clangs_sanitizers() {
    behaves_as_alone("clang", "address", &["overflow", "leak"]);
    behaves_as_alone("clang", "thread", &["race"]);
    behaves_as_alone("clang", "memory", &["uninitialised"]);
}

#[test]
fn a_child_with_address_sanitizer_is_recorded_however_it_is_started() {
    if !has("libasan.so") {
        return;
    }
    let folder = Folder::with("harm/launcher.c");
    let source = "void *malloc(unsigned long), *kept; int main() { kept = malloc(1234); }";
    folder.run(&format!("echo '{source}' | gcc -g -fsanitize=address -x c -o child -")).succeeds();
    let routes = "execve execv execvp execvpe execl execlp execle fexecve execveat syscall vfork posix_spawn \
                  posix_spawnp system popen";
    let script =
        format!("for route in {routes}; do ./launcher $route ./child ASAN_OPTIONS=detect_leaks=0 || exit; done");
    folder.record(&format!("--only heap -- {STEADY} sh -c '{script}'"));
    assert_eq!(folder.table("--metric allocated").own("main") / 1234, routes.split(' ').count() as i64);
}
