//! What heft cannot see, it says.

use crate::support::{Folder, has, is_root, wait_until};

#[test]
fn a_static_program_gets_a_warning_and_no_empty_table() {
    if !has("libc.a") {
        return;
    }
    let folder = Folder::new();
    folder.run("gcc -static -o fixed \"$PROGRAMS/inlined.c\"").succeeds();
    folder.record("./fixed").says("fixed is statically linked").says("No heap was recorded");
    folder.run("heft report run.heft --metric live --format json").fails(2, "statically linked");
    folder.record("sh -c './fixed; ./fixed; exec ./fixed'").says("fixed is statically linked").says("3 runs");
    assert_eq!(folder.table("--metric live").0["warnings"].as_array().unwrap().len(), 1);
}

#[test]
fn a_musl_program_runs_unharmed_and_gets_a_warning() {
    if !has("musl-gcc") {
        return;
    }
    let folder = Folder::with("more/spawners.c");
    folder.run("musl-gcc -O2 -w -o on_musl \"$PROGRAMS/more/spawners.c\"").succeeds();
    // It starts itself in eight ways, and the glibc program in two.
    folder.record("--only heap sh -c ./on_musl").says("on_musl uses /lib/ld-musl");
    assert_eq!(folder.table("--metric live").total("keep_block"), 4 + 8);
}

#[test]
fn a_setuid_program_gets_a_warning() {
    if is_root() {
        let folder = Folder::with("inlined.c");
        folder.run("chown 65534 inlined && chmod u+s inlined").succeeds();
        folder.record("./inlined").says("is setuid");
    }
}

#[test]
fn a_linked_in_allocator_gets_a_warning() {
    let folder = Folder::with("own_malloc.c");
    folder.run("strip own_malloc").succeeds();
    assert_eq!(folder.record("./own_malloc").says("has a malloc of its own linked in").stdout, "ok\n");
    folder.report("--metric live").says("no call to malloc was seen");
    if has("libjemalloc_pic.a") {
        folder.run("gcc -s -o app \"$PROGRAMS/inlined.c\" -l:libjemalloc_pic.a -lm").succeeds();
        folder.record("./app").says("has jemalloc linked in");
    }
}

#[test]
fn heft_does_not_take_itself_for_an_allocator() {
    let recorded = Folder::new().record("heft --version");
    assert!(!recorded.stderr.contains("linked in"), "{}", recorded.stderr);
}

#[test]
fn calls_that_bypass_the_hooks_get_a_warning() {
    if !has("libjemalloc.so") {
        return;
    }
    let folder = Folder::new();
    let source = "#include <jemalloc/jemalloc.h>\nint main() { for (int i = 0; i < 3; i++) dallocx(malloc(8), 0); }";
    folder.run(&format!("echo '{source}' | gcc -x c - -o app -ljemalloc")).succeeds();
    folder
        .record("--no-patch ./app")
        .says("calls dallocx directly")
        .says("2 blocks were freed in a way that heft does not see");

    folder.run("echo 'void entry(void) {}' | gcc -shared -x c - -o plugin.so").succeeds();
    folder.run("gcc -DFLAGS=RTLD_DEEPBIND -o loader \"$PROGRAMS/more/loader.c\" -ljemalloc").succeeds();
    folder.record("./loader ./plugin.so").says("RTLD_DEEPBIND");
    folder.run("heft check run.heft --max peak=1G").fails(2, "RTLD_DEEPBIND");
}

#[test]
fn a_program_that_is_not_seen_is_named_while_the_recording_runs_and_once_at_its_end() {
    let folder = Folder::new();
    folder.run("echo 'int main() { getchar(); }' | gcc -w -static -x c - -o waiter").succeeds();
    let mut run = folder.start("heft record --only heap -o run.heft sh -c './waiter; true'");
    let warnings = || folder.run("heft report run.heft --metric live").stderr.matches("its heap was not seen").count();
    wait_until("the running recording warns", || warnings() == 1);
    run.feed("\n");
    assert_eq!((run.status(), warnings()), (Some(0), 1));
}

#[test]
fn threads_beyond_the_buffer_are_counted_as_lost() {
    let folder = Folder::with("more/many_threads.c");
    folder.record("--buffer 1M ./many_threads").says("raise --buffer");
    let table = folder.table("--metric allocated --blocks");
    assert!(
        table.own_or_zero("keep_block") < 2000
            && table.own_or_zero("keep_block") + table.0["lost"].as_i64().unwrap() >= 2000
    );
}

#[test]
fn a_program_that_scribbles_on_the_buffer_ends_the_recording_and_not_itself() {
    let folder = Folder::with("scribbler.c");
    assert_eq!(folder.record("./scribbler").says("overwrote heft's buffer").stdout, "done\n");
}
