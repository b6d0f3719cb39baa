//! `--hook`: the program's own pools and arenas.

use crate::linked::{linked_in, warnings};
use crate::support::Folder;

const CUTS: &str = "--hook 'cut(arena, size)' --hook 'cut_twice(arena, size)' --hook 'regrow(block, size)' \
                    --hook 'cut_oddly(size)' --hook 'give(block)'";

fn pool() -> Folder {
    let folder = Folder::new();
    folder.run("g++ -O2 -g -o pool \"$PROGRAMS/linked/pool.cpp\"").succeeds();
    folder
}

#[test]
fn pieces_are_taken_off_their_blocks_and_totals_do_not_change() {
    let Some(folder) = linked_in() else { return };
    let totals = || ["--metric live", "--metric live --at peak"].map(|options| folder.table(options).sum());
    folder.record("--only heap ./linked_in");
    let [end, _] = totals();
    folder.record("--only heap --hook 'pool_get(arena, size)' --hook 'pool_reset(arena)' ./linked_in");
    let live = folder.table("--metric live");
    let found = ["parse_query", "old_query", "pool_refill"].map(|name| live.own_or_zero(name));
    assert_eq!((found, warnings(&live)), ([480_000, 0, 8_388_608 - 480_000], vec![]));
    // At the peak the other thread may hold one block.
    assert!(totals() == [end, end] || totals() == [end, end + 32], "{:?}, and {end} without hooks", totals());
    let [blocks, allocated] = ["--metric live --blocks", "--metric allocated"].map(|options| folder.table(options));
    assert_eq!(["parse_query", "pool_refill"].map(|name| blocks.own(name)), [10_000, 2]);
    assert_eq!(["old_query", "pool_refill"].map(|name| allocated.own(name)), [960_000, 8_388_608]);
    assert_eq!(folder.table("--metric live --born 0..1h").own("pool_refill"), 8_388_608 - 480_000);
    // What is taken off a block and given back must not pass for blocks that come and go.
    assert_eq!(folder.table("--metric temporary --blocks").own_or_zero("pool_refill"), 0);
    let churn = folder.run("heft explain churn run.heft").succeeds().stdout;
    assert!(churn.contains("churn") && !churn.contains("pool_refill"), "{churn}");
}

#[test]
fn hooks_keep_registers_and_arguments_and_survive_jumps_and_exceptions() {
    let folder = pool();
    folder.record(&format!("--only heap {CUTS} --hook 'empty(arena)' ./pool"));
    let (live, allocated) = (folder.table("--metric live"), folder.table("--metric allocated"));
    let kept = ["keep_nested", "keep_regrown", "keep_oddly", "after_throw", "after_jump"].map(|name| live.own(name));
    assert_eq!((kept, warnings(&live)), ([3000, 5000, 64, 100, 200], vec![]));
    let gone = ["freed_singly", "emptied", "lost_with_chunk"].map(|name| [allocated.own(name), live.own_or_zero(name)]);
    assert_eq!(gone, [[300, 0], [50_000, 0], [700, 0]]);
    assert_eq!(live.own("refill"), 2 * 65_536 - kept.iter().sum::<i64>());
}

#[test]
fn a_reset_that_is_not_hooked_voids_the_heap() {
    let folder = pool();
    folder.record(&format!("--only heap {CUTS} ./pool")).says("a pool reused 99 pieces");
    assert_eq!(warnings(&folder.table("--metric live")), [("missed-frees", true)]);
}

#[test]
fn a_mistake_is_refused_before_the_program_starts() {
    let folder = pool();
    let spin = r#"asm(".globl spin; .type spin, @function; spin: dec %rdi; jnz spin; ret; .size spin, . - spin");"#;
    folder.run(&format!("echo '{spin} int main() {{}}' | gcc -x c - -o spinner")).succeeds();
    for (arguments, problem) in [
        ("--hook 'cut_twise(arena, size)' ./pool", "the nearest names are cut_twice"),
        ("--hook 'cut(arena, bytes)' ./pool", "and not `bytes`"),
        ("--hook cut ./pool", "NAME(ARGUMENTS)"),
        ("--hook 'cut(size)' --hook 'cut(block)' ./pool", "names cut twice"),
        ("--hook 'cut(arena, size)' --sample ./pool", "cannot be used with"),
        ("--hook 'cut(arena, size)' --only faults ./pool", "--only faults leaves out"),
        ("--hook 'cut(arena, size)' sh -c ./pool", "give --hook-in FILE"),
        ("--hook 'cut(arena, size)' --hook-in nothing ./pool", "nothing is not a program or a library"),
        ("--hook 'spin(size)' ./spinner", "spin jumps back into its first bytes"),
    ] {
        folder.try_record(arguments).fails(2, problem);
        assert!(!folder.path("run.heft").exists(), "{arguments}");
    }
    let hook = "--only heap --hook 'cut_twice(arena, size)' --hook-in pool";
    folder.record(&format!("{hook} true")).says("--hook had no effect on cut_twice");
    folder.record(&format!("{hook} sh -c ./pool"));
    assert_eq!(folder.table("--metric live").own("keep_nested"), 3000);
}
