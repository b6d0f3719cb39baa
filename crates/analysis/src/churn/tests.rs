//! Chains and repeated faults, and what only looks like them.

use super::*;
use crate::fixtures::{Program, whole};
use heft_model::{Owner, ThreadId};

fn explain(program: Program) -> Churn {
    Churn::new(&whole(&program.exit())).unwrap()
}

/// Each line's function, buffers, allocations to save, and whether it uses `realloc`.
fn chains(churn: &Churn) -> Vec<(&str, u64, i64, bool)> {
    let rows = churn.chains.iter().flatten();
    rows.map(|row| (&*row.path.site.function, row.buffers, row.path.site.amount.blocks(), row.is_realloc)).collect()
}

#[test]
fn chains_are_followed_through_one_another_and_through_other_threads() {
    let mut program = Program::new();
    program.run(10, |program| {
        let mut texts = [16, 16].map(|size| Some(program.allocate("main;append_realloc", size)));
        let mut vector = Some(program.allocate("push", 16));
        for size in [32, 64, 128] {
            for text in &mut texts {
                program.free(text.take());
                *text = Some(program.allocate("main;append_realloc", size));
            }
            let old = vector.replace(program.allocate("push", size));
            program.thread = ThreadId(1);
            program.allocate("elsewhere", 8);
            program.thread = ThreadId(0);
            program.free(old);
        }
        program.free(texts.into_iter().flatten());
    });
    let churn = explain(program);
    assert_eq!(chains(&churn), [("append_realloc", 20, 60, true), ("push", 10, 30, false)]);
    assert_eq!(churn.avoidable().bytes, 30 * (16 + 32 + 64));
}

#[test]
fn blocks_of_unrelated_sizes_are_no_chain() {
    let (mut program, mut value) = (Program::new(), None);
    program.run(2000, |program| {
        for _ in 0..10 {
            let size = program.random(1000);
            let block = program.allocate("scratch", size);
            program.free([block]);
        }
        let size = program.random(1000);
        let old = value.replace(program.allocate("set", size));
        program.free(old);
        let pair = [10, 20].map(|size| program.allocate("pair", size));
        program.free(pair);
    });
    let churn = explain(program);
    assert_eq!(chains(&churn), []);
    let rows = churn.short_lived.unwrap();
    let counts: Vec<_> = rows.iter().map(|row| (&*row.path.site.function, row.path.site.amount.blocks())).collect();
    assert_eq!(counts, [("scratch", 20_000), ("pair", 4000)]);
    assert_eq!((rows[1].sizes, rows[1].usual_lifetime()), (Sizes { least: 10, greatest: 20 }, 10_000));
}

#[test]
fn samples_estimate_short_lives_and_give_no_chains() {
    let mut program = Program::sampled(10_000);
    program.run(10_000, |program| {
        let block = program.allocate("scratch", 1000);
        program.free([block]);
    });
    let churn = explain(program);
    assert!((9000..11_000).contains(&churn.temporary.blocks()));
    assert!(churn.chains.is_none() && churn.caveats.gaps().any(|gap| *gap == Gap::ChainsUnseen));
}

#[test]
fn only_the_programs_repeated_faults_count() {
    let mut program = Program::new();
    let buffer = Owner::Block(program.site("reserve"));
    for round in 0..5 {
        for page in 0..100 {
            program.zero_fill("fill", page, buffer);
        }
        program.zero_fill("advance", 1000 + round, Owner::Unknown);
        program.zero_fill("hook", 2000, Owner::Heft);
    }
    let churn = explain(program);
    let [row] = churn.refaults.as_deref().unwrap() else { panic!("not one row") };
    assert_eq!((&*row.path.site.function, &*row.owner.as_ref().unwrap().function), ("fill", "reserve"));
    assert_eq!((row.path.site.amount.samples, row.pages, row.release), (400, 100, Release::AllocatorUnmaps));
    assert_eq!((churn.zero_fills, churn.refaulted().nanoseconds), (505, 200_000));
}

#[test]
fn a_new_use_of_an_old_address_is_no_repeat() {
    let mut program = Program::new();
    let [scratch, table] = ["main;scratch", "main;table"].map(|path| Owner::Mapping(program.site(path)));
    for (path, owner) in [("fill", scratch), ("fill", scratch), ("recurse", Owner::Stack), ("look_up", table)] {
        program.zero_fill(path, 7, owner);
    }
    let rows = explain(program).refaults.unwrap();
    assert_eq!(
        Vec::from_iter(rows.iter().map(|row| (&*row.path.site.function, row.path.site.amount.samples))),
        [("fill", 1)]
    );
}
