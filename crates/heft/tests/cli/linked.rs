//! Allocators that are linked into a program or a library, which heft patches.

use serde_json::Value;

use crate::attach::{attach, start};
use crate::support::{AS_NOBODY, Folder, Table, has, is_root, send, skip};

const JEMALLOC: &str = "-l:libjemalloc_pic.a -lm";
const TCMALLOC: &str = "-l:libtcmalloc_minimal.a -lstdc++ -lm";
/// Debian has no archive of it, so the shared one is called by its own names.
const MIMALLOC: &str = "-Dmalloc=mi_malloc -Dcalloc=mi_calloc -Drealloc=mi_realloc -Dfree=mi_free -lmimalloc";

/// The flags for each allocator.
pub fn allocators() -> impl Iterator<Item = &'static str> {
    let are_there = has("libjemalloc_pic.a libtcmalloc_minimal.a libmimalloc.so");
    [JEMALLOC, TCMALLOC, MIMALLOC].into_iter().filter(move |_| are_there)
}

/// Builds one of the programs, and checks by one run that its allocator gets patched.
pub fn build_patched(source: &str, allocator: &str, arguments: &str) -> Folder {
    let (folder, name) = (Folder::new(), std::path::Path::new(source).file_stem().unwrap().display());
    folder.run(&format!("gcc -O2 -g -w -pthread -o {name} \"$PROGRAMS/{source}\" {allocator}")).succeeds();
    folder.record(&format!("--only heap ./{name} {arguments}")).says("Allocators patched: ");
    folder
}

pub fn linked_in() -> Option<Folder> {
    has("libjemalloc_pic.a").then(|| {
        let folder = Folder::new();
        folder.run(&format!("gcc -O2 -g -pthread -o linked_in \"$WORKLOADS/linked_in.c\" {JEMALLOC}")).succeeds();
        folder
    })
}

/// The ids of the caveats that are more than notes, and whether each voids the answer.
pub fn warnings(table: &Table) -> Vec<(&str, bool)> {
    let weighty = table.0["caveats"].as_array().unwrap().iter().filter(|caveat| caveat["weight"] != "note");
    weighty.map(|caveat| (caveat["id"].as_str().unwrap(), caveat["voids"] == true)).collect()
}

#[track_caller]
fn check_linked_in(folder: &Folder) {
    let live = folder.table("--metric live");
    let found = ["keep_rows", "keep_aligned", "grow_text", "pool_refill", "churn"].map(|it| live.own_or_zero(it));
    assert_eq!((found, warnings(&live)), ([6_400_000, 4_096_000, 1_000_000, 8_388_608, 0], vec![]));
    assert_eq!(folder.table("--metric allocated").own("churn"), 32_000_000);
    assert_eq!(folder.table("--metric mapped --at peak").sum(), 0);
}

#[test]
fn jemalloc_in_the_executable_is_recorded_exactly_or_sampled() {
    let Some(folder) = linked_in() else { return };
    folder.record("--only heap ./linked_in").says("Allocators patched: jemalloc in linked_in");
    check_linked_in(&folder);
    assert_eq!(folder.summary()["patched"][0]["name"], "jemalloc");

    folder.record("--only heap --sample=4K --seed 1 ./linked_in");
    let (live, allocated) = (folder.table("--metric live"), folder.table("--metric allocated"));
    assert!((5_700_000..7_100_000).contains(&live.own("keep_rows")) && live.own_or_zero("churn") == 0, "{}", live.0);
    assert!((30_000_000..34_000_000).contains(&allocated.own("churn")), "{}", allocated.0);
    assert_eq!(folder.table("--metric mapped --at peak").sum(), 0);
}

#[test]
fn an_allocator_that_is_left_alone_voids_the_heap_and_says_why() {
    let Some(folder) = linked_in() else { return };
    folder.record("--only heap --no-patch ./linked_in").says("leave out --no-patch");
    assert!(warnings(&folder.table("--metric live")).contains(&("linked-allocator", true)));
    assert_eq!(folder.summary()["patched"], Value::Array(Vec::new()));

    folder
        .run(&format!("gcc -O2 -g -pthread -o hidden \"$WORKLOADS/linked_in.c\" {JEMALLOC} -Wl,--exclude-libs=ALL"))
        .succeeds();
    folder.run("mkdir debug && objcopy --only-keep-debug hidden debug/hidden.debug && strip hidden").succeeds();
    folder.record("--only heap ./hidden").says("its entries have no symbols");
    assert!(warnings(&folder.table("--metric live")).contains(&("linked-allocator", true)));
    folder.record("--only heap --debug-dir debug ./hidden");
    check_linked_in(&folder);
}

#[test]
fn a_process_of_another_user_gets_its_plans_and_cannot_change_them() {
    let Some(folder) = linked_in().filter(|_| is_root()) else { return };
    folder.run("chmod 755 .").succeeds();
    folder.record(&format!("--only heap {AS_NOBODY} ./linked_in"));
    check_linked_in(&folder);
    let modes = "for file in /proc/$PPID/fd/*; do case $(readlink $file) in *-plans*) stat -Lc %a $file; esac; done";
    assert_eq!(folder.record(&format!("--only heap sh -c '{modes}'")).stdout, "400\n");
}

#[test]
fn exceptions_signals_and_forks_pass_through_operator_new() {
    for allocator in allocators().filter(|&allocator| allocator != MIMALLOC) {
        let folder = build_patched("linked/objects.cpp", &format!("{allocator} -lstdc++"), "");
        let live = folder.table("--metric live");
        let found = ["keep_objects", "keep_aligned", "after_throw", "in_child", "churn"].map(|it| live.own_or_zero(it));
        assert_eq!((found, warnings(&live)), ([24_000, 2560, 700, 900, 0], vec![]), "{allocator}");
        assert_eq!(folder.table("--metric allocated").total("churn"), 400_000, "{allocator}");
        assert_eq!(folder.table("--metric mapped --at peak").sum(), 0, "{allocator}");
    }
}

fn with_plugin(flags: &str) -> Folder {
    let folder = Folder::with("linked/host.c");
    let sources = "\"$PROGRAMS/linked/plugin.c\" \"$PROGRAMS/linked/toy_jemalloc.c\"";
    folder.run(&format!("gcc -O2 -g -shared -fPIC {flags} -o plugin.so {sources}")).succeeds();
    folder
}

#[test]
fn a_plugins_allocator_is_patched_before_its_constructors_at_every_load() {
    for flags in ["-fvisibility=hidden", "-fcf-protection -Wl,--build-id=none"] {
        let folder = with_plugin(flags);
        folder.record("--only heap ./host").says("jemalloc in plugin.so");
        let allocated = folder.table("--metric allocated");
        let found = ["plugin_start", "plugin_work"].map(|name| allocated.own(name));
        assert_eq!((found, warnings(&allocated)), ([100_000, 200_000], vec![]), "{flags}");
        assert_eq!(folder.table("--metric mapped --at peak").sum(), 0);
    }
}

#[test]
fn an_inlined_entry_is_found_however_it_calls_the_slow_path() {
    for flags in ["-fvisibility=hidden", "", "-fcf-protection -Wl,-z,ibtplt", "-fno-plt"] {
        let folder = with_plugin(&format!("-DINLINED {flags}"));
        assert_eq!(folder.record("--only heap ./host").says("an entry is inlined into plugin_").stdout, "done\n");
        let allocated = folder.table("--metric allocated");
        assert_eq!((allocated.own_or_zero("plugin_work"), warnings(&allocated)), (0, vec![("linked-allocator", true)]));
    }
}

#[test]
fn a_library_that_runs_without_calling_heft_gets_a_caveat() {
    let folder = with_plugin("-nostartfiles");
    folder.record("--only heap ./host").says("its code ran before heft learnt of it");
    assert_eq!(warnings(&folder.table("--metric live")), [("linked-allocator", true)]);
}

/// The file is searched in parts of a few MiB.
#[test]
fn a_file_with_the_messages_of_two_allocators_is_named_the_same_in_either_order() {
    let (folder, messages) = (Folder::new(), ["mimalloc: error", "<jemalloc>: Error"]);
    for [first, last] in [messages, [messages[1], messages[0]]] {
        let source = format!(r#"const char texts[][9 << 20] = {{"{first}", "{last}"}}; int main() {{}}"#);
        folder.run(&format!("echo '{source}' | gcc -x c - -o app")).succeeds();
        folder.record("--only heap ./app").says("jemalloc");
    }
}

#[test]
fn code_that_checks_its_own_hash_is_left_alone() {
    let folder = with_plugin("");
    folder.run("echo 1234 > hash && objcopy --add-section .clickhouse.hash=hash plugin.so").succeeds();
    folder.record("--only heap ./host").says("it checks its own code");
    assert_eq!(folder.table("--metric allocated").own_or_zero("plugin_work"), 0);
}

#[test]
fn a_running_process_is_left_alone_with_a_caveat() {
    if !has("libjemalloc_pic.a") {
        return;
    }
    let folder = Folder::new();
    let source = r#"int main() { puts("ready"), fflush(0), free(malloc(getchar())); }"#;
    folder
        .run(&format!("echo '{source}' | gcc -include stdio.h -include stdlib.h -x c - -o app {JEMALLOC}"))
        .succeeds();
    let mut running = start(&folder, "./app");
    let mut heft = attach(&folder, running.pid(), "--only heap");
    // The program outlasts the recording, since heft finds its file through `/proc`.
    send(heft.pid(), libc::SIGINT);
    assert_eq!(heft.status(), Some(0));
    running.feed("\n");
    assert_eq!(running.status(), Some(0));
    folder.report("--metric live").says("a running process cannot be patched safely");
}

#[test]
fn a_missed_free_voids_the_heap() {
    let folder = with_plugin("-DSIDE_DOOR");
    folder.record("--only heap ./host").says("freed past heft's patches");
    assert_eq!(warnings(&folder.table("--metric live")), [("missed-frees", true)]);
    assert_eq!(folder.run("heft check run.heft --max live=1G").status, 2);
}

#[test]
fn a_process_that_may_not_change_its_code_runs_untouched() {
    let folder = with_plugin("");
    if folder.run("./host confined").status == 77 {
        return skip("the kernel lacks PR_SET_MDWE");
    }
    assert_eq!(folder.record("--only heap ./host confined").says("may not change its code").stdout, "done\n");
    assert_eq!(warnings(&folder.table("--metric live")), [("linked-allocator", true)]);
}

#[test]
fn a_shared_allocators_own_names_are_seen_once() {
    if !has("libjemalloc.so libmimalloc.so libtcmalloc_minimal.so") {
        return;
    }
    let folder = Folder::new();
    let uses = [
        ("-ljemalloc", "mallocx(100, 0)", "dallocx"),
        ("-lmimalloc", "mi_zalloc_aligned(100, 64)", "mi_free"),
        ("-ltcmalloc_minimal", "tc_calloc(10, 10)", "tc_free"),
    ];
    for (library, allocation, free) in uses {
        let (name, site) = (allocation.split('(').next().unwrap(), "__attribute__((noipa)) void");
        let source = format!(
            "void *malloc(), free(), *{name}(), {free}();
            {site} own() {{ for (int i = 0; i < 200000; i++) free({allocation}); }}
            {site} standard() {{ for (int i = 0; i < 200000; i++) {free}(malloc(100), 0); }}
            int main() {{ own(), standard(); }}"
        );
        folder.run(&format!("echo '{source}' | gcc -w -fno-builtin -x c - -o app {library}")).succeeds();
        for (options, range) in [("", 20_000_000..20_000_001), ("--sample=4K --seed 1", 18_500_000..21_500_000)] {
            let recorded = folder.record(&format!("--only heap {options} ./app")).says("Allocators patched");
            assert!(!recorded.stderr.contains("directly"), "{}", recorded.stderr);
            let (allocated, live) = (folder.table("--metric allocated"), folder.table("--metric live"));
            for site in ["own", "standard"] {
                assert!(range.contains(&allocated.own(site)), "{library} {options}: {}", allocated.0);
                assert_eq!(live.own_or_zero(site), 0, "{library} {options}");
            }
        }
    }
    let source = "void *mi_heap_new(), mi_heap_destroy(); int main() { mi_heap_destroy(mi_heap_new()); }";
    folder.run(&format!("echo '{source}' | gcc -w -x c - -o app -lmimalloc")).succeeds();
    folder.record("--only heap ./app").says("mi_heap_destroy freed blocks");
}

#[test]
#[ignore = "it builds two allocators from crates.io"]
fn rusts_allocator_crates_are_recorded_under_link_time_optimisation() {
    if !has("cargo make") {
        return;
    }
    let folder = Folder::new();
    let manifest = r#"
        package = { name = "global", edition = "2024" }
        bin = [{ name = "global", path = "global.rs" }]
        profile.release = { lto = "fat", codegen-units = 1, debug = "line-tables-only" }
        [dependencies]
        tikv-jemallocator = { version = "=0.6.0", optional = true }
        mimalloc = { version = "=0.1.48", optional = true }
        [workspace]"#;
    std::fs::write(folder.path("Cargo.toml"), manifest).unwrap();
    folder.run("cp \"$PROGRAMS/linked/global.rs\" .").succeeds();
    for allocator in ["tikv-jemallocator", "mimalloc"] {
        folder.run(&format!("cargo build --release --target-dir target --features {allocator}")).succeeds();
        folder.record("--only heap target/release/global").says("Allocators patched");
        let live = folder.table("--metric live");
        let sites = ["keep", "keep_aligned", "keep_zeroed", "grow", "churn"];
        let found = sites.map(|site| live.total_or_zero(&format!("global::{site}")));
        assert_eq!((found, warnings(&live)), ([64_000, 40_960, 5000, 1 << 20, 0], vec![]), "{allocator}");
        assert_eq!(folder.table("--metric allocated").total("global::churn"), 100_000_000, "{allocator}");
        assert_eq!(folder.table("--metric mapped --at peak --focus ^global::").sum(), 0, "{allocator}");
        folder.record("--only heap --sample=16K target/release/global");
        let estimate = folder.table("--metric allocated").total("global::churn");
        assert!((92_000_000..108_000_000).contains(&estimate), "{allocator}: {estimate}");
    }
}
