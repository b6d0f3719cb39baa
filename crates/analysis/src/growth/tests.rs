//! The shapes of leaks, of caches and of health.

use std::collections::{HashMap, VecDeque};

use super::Pattern::*;
use super::Strength::*;
use super::*;
use crate::fixtures::{Program, whole};
use heft_model::{Process, ProcessId, Thread};
use heft_query::{Filters, Selection};

fn explain(program: Program) -> Growth {
    Growth::new(&whole(&program.exit())).unwrap()
}

fn gaps(growth: &Growth) -> Vec<Gap> {
    growth.caveats.gaps().cloned().collect()
}

/// Takes a step each millisecond for ten seconds.
fn simulate(step: impl FnMut(&mut Program)) -> Growth {
    let mut program = Program::new();
    program.run(10_000, step);
    explain(program)
}

fn name(path: &CallPath) -> String {
    [&path.site].into_iter().chain(&path.callers).map(|site| &*site.function).collect::<Vec<_>>().join("<")
}

#[track_caller]
fn assert_ranks(growth: &Growth, expected: &[(&str, Strength, Pattern)]) {
    let found: Vec<_> = growth.growing.iter().map(|site| (name(&site.path), site.strength, site.pattern)).collect();
    assert_eq!(Vec::from_iter(found.iter().map(|row| (&*row.0, row.1, row.2))), expected);
    assert!(growth.window.is_some());
}

/// Sessions of which one in a hundred is forgotten, beside a cache that is filling. A clean exit frees both.
fn slow_leak(mut program: Program) -> Growth {
    let (mut cache, mut index, mut sessions, mut forgotten) = (HashMap::new(), Vec::new(), VecDeque::new(), Vec::new());
    program.run(10_000, |program| {
        let (key, value) = (program.random(60_000), program.allocate("put;blob", 1000));
        match cache.insert(key, value) {
            Some(old) => program.free([old]),
            None => index.push(program.allocate("put", 48)),
        }
        sessions.push_back(program.allocate("open;blob", 300));
        let finished = if sessions.len() > 50 { sessions.pop_front() } else { None };
        if program.now % 100 == 0 { forgotten.extend(finished) } else { program.free(finished) }
    });
    program.free(forgotten.into_iter().chain(sessions).chain(index).chain(cache.into_values()));
    explain(program)
}

#[test]
fn a_slow_leak_outranks_a_filling_cache_although_the_exit_frees_both() {
    let growth = slow_leak(Program::new());
    assert_ranks(&growth, &[("blob<open", Strong, Strands), ("blob<put", Weak, Replaces), ("put", Weak, Accompanies)]);
    let leak = &growth.growing[0];
    assert!((2900..3100).contains(&leak.bytes_per_second), "{}", leak.bytes_per_second);
    assert_eq!(leak.usual_lifetime, Some(Duration::from_millis(100)));
    assert_eq!(leak.old_blocks, Some((Duration::from_secs(1), 90)));
    assert!(growth.leaves_out_teardown);
}

#[test]
fn samples_show_fast_growth_and_own_up_to_the_slow() {
    let growth = slow_leak(Program::sampled(32 << 10));
    assert_eq!((name(&growth.growing[0].path), growth.growing[0].pattern), ("blob<put".into(), Replaces));
    assert!(growth.growing.iter().all(|site| site.strength == Weak));
    assert!(matches!(gaps(&growth)[..], [Gap::SlowGrowthUnseen { bytes_per_second: 30_000..50_000 }]));
}

#[test]
fn a_plain_leak_has_its_rate_and_its_old_blocks() {
    let growth = simulate(|program| _ = program.allocate("lose", 100));
    assert_ranks(&growth, &[("lose", Strong, Keeps)]);
    assert_eq!(growth.growing[0].bytes_per_second / 100, 999);
    assert_eq!(growth.growing[0].old_blocks, Some((Duration::from_secs(5), 5000)));
}

#[test]
fn rare_late_scattered_and_mapped_leaks_are_found() {
    let growth = simulate(|program| {
        let now = program.now;
        if now % 2000 == 1000 {
            program.allocate("rare", 1 << 20);
            program.map("mapper", 1 << 16);
        }
        if now > 6000 {
            program.allocate("late", 10);
        }
        if now % 10 == 0 {
            program.allocate(&format!("caller{now};scattered"), 10);
        }
    });
    let strong = |name| (name, Strong, Keeps);
    assert_ranks(&growth, &[strong("rare"), strong("mapper"), ("late", Moderate, Keeps), strong("scattered")]);
    assert!(growth.growing[1].is_mapped && growth.growing[2].trend == Trend::Late);
}

#[test]
fn a_leak_shows_beneath_the_batches_of_its_own_site() {
    let mut batch = Vec::new();
    let growth = simulate(|program| {
        batch.push(program.allocate("work", 100));
        if batch.len() == 900 {
            program.free(batch.drain(..).skip(10));
        }
    });
    assert_ranks(&growth, &[("work", Strong, Strands)]);
}

#[test]
fn a_backlog_and_a_doubling_buffer_are_some_evidence() {
    let (mut queue, mut buffer) = (VecDeque::new(), None);
    let growth = simulate(|program| {
        queue.push_back(program.allocate("enqueue", 100));
        if program.now % 4 != 0 {
            program.free(queue.pop_front());
        }
        if program.now.is_power_of_two() {
            program.free(buffer.take());
            buffer = Some(program.allocate("append", program.now * 16));
        }
    });
    assert_ranks(&growth, &[("enqueue", Moderate, Outpaces), ("append", Moderate, Enlarges)]);
}

/// A vector that gains 1 KB a millisecond through a stretch of the run. Copying it takes a quarter as long as filling it did.
fn vector(filling: std::ops::Range<u64>) -> Growth {
    let (mut capacity, mut blocks) = (0, VecDeque::new());
    simulate(|program| {
        if filling.contains(&program.now) && (program.now - filling.start) * 1000 >= capacity {
            capacity = (capacity * 2).max(4000);
            blocks.push_back((program.now, program.allocate("push", capacity)));
        }
        if blocks.get(1).is_some_and(|&(since, _)| program.now == since + capacity / 16_000) {
            program.free(blocks.pop_front().map(|old| old.1));
        }
    })
}

#[test]
fn a_doubling_buffer_is_found_whenever_it_starts_unless_it_has_stopped() {
    for start in [0, 3000, 6000, 8000] {
        let growth = vector(start..10_000);
        assert_ranks(&growth, &[("push", Moderate, Enlarges)]);
        assert_eq!(growth.growing[0].bytes_per_second, 1_000_000);
    }
    for stretch in [0..4000, 6000..7000] {
        assert_ranks(&vector(stretch), &[]);
    }
}

#[test]
fn a_fast_leak_that_starts_late_outranks_a_steady_trickle() {
    for start in [7000, 8500] {
        let growth = simulate(|program| {
            program.allocate(if program.now < start { "load" } else { "handle" }, 10_000);
            program.allocate("count", 2);
        });
        assert_ranks(&growth, &[("handle", Moderate, Keeps), ("count", Strong, Keeps)]);
    }
}

#[test]
fn checkpoints_give_the_same_answer_or_none() {
    let profile = |is_leaking: bool| {
        let mut program = Program::new();
        program.run(10_000, |program| {
            let block = program.allocate("serve", 100);
            program.free((!is_leaking || program.now % 100 != 0).then_some(block));
        });
        program.exit()
    };
    let bounded =
        |is_leaking, thinnings| Growth::new(&whole(&seeded::bounded(profile(is_leaking), thinnings))).unwrap();
    for thinnings in [0, 2] {
        let growth = bounded(true, thinnings);
        assert_ranks(&growth, &[("serve", Strong, Strands)]);
        assert!((950..1050).contains(&growth.growing[0].bytes_per_second));
        assert_ranks(&bounded(false, thinnings), &[]);
    }
    let too_few = bounded(true, 7);
    assert_eq!((too_few.window, too_few.caveats.voiding().next().unwrap().cause.id()), (None, "trend-dropped"));
}

#[test]
fn a_cache_that_is_nearly_full_is_weak_evidence_and_so_is_its_index() {
    let mut cache = HashMap::new();
    let growth = simulate(|program| {
        let (key, value) = (program.random(4000), program.allocate("put;blob", 1000));
        match cache.insert(key, value) {
            Some(old) => program.free([old]),
            None => _ = program.allocate("link", 48),
        }
    });
    assert_ranks(&growth, &[("blob<put", Weak, Replaces), ("link", Weak, Accompanies)]);
    assert_eq!(growth.growing[0].trend, Trend::Slowing);
}

#[test]
fn caches_that_have_filled_are_level() {
    for capacity in [2000, 5000, 8500] {
        let mut cache = VecDeque::new();
        let growth = simulate(|program| {
            cache.push_back(program.allocate("put", 1000));
            program.free(cache.drain(..cache.len().saturating_sub(capacity)));
        });
        assert_ranks(&growth, &[]);
        assert!(growth.settled[0].since.unwrap().as_millis().abs_diff(capacity as u128) <= 625);
        assert_eq!(gaps(&growth), []);
    }
}

#[test]
fn a_cache_that_is_loaded_in_one_place_and_renewed_in_another_is_level() {
    let mut program = Program::new();
    let mut cache: VecDeque<_> = (0..20_000).map(|_| program.allocate("load", 100)).collect();
    program.run(10_000, |program| {
        program.free(cache.pop_front());
        cache.push_back(program.allocate("renew", 100));
    });
    let growth = explain(program);
    assert_ranks(&growth, &[]);
    assert_eq!(growth.settled[0].takes_over_from.as_ref().unwrap().function, "load");
}

#[test]
fn sawteeth_and_noise_are_not_growth() {
    for mut program in [Program::new(), Program::sampled(16 << 10)] {
        let periods = [7, 300, 700, 1100, 1700, 2300, 3100, 4100];
        let mut batches = periods.map(|period| (period, format!("batch{period}"), Vec::new()));
        let mut pools: Vec<_> = (0..40).map(|pool| (format!("pool{pool}"), HashMap::new())).collect();
        program.run(10_000, |program| {
            for (period, name, batch) in &mut batches {
                batch.push(program.allocate(name, 1000));
                program.free(batch.drain(..if batch.len() == *period { *period } else { 0 }));
            }
            for (name, pool) in &mut pools {
                let (slot, size) = (program.random(100), program.random(20_000));
                match pool.remove(&slot) {
                    Some(block) => program.free([block]),
                    None => _ = pool.insert(slot, program.allocate(name, size)),
                }
            }
        });
        assert_ranks(&explain(program), &[]);
    }
}

#[test]
fn a_leak_that_ran_out_of_work_shows_in_the_busy_stretch() {
    let mut program = Program::new();
    program.run(5000, |program| _ = program.allocate("lose", 100));
    program.run(5000, |_| {});
    let profile = program.exit();
    let until = |to| {
        let selection = Selection { to, ..Selection::default() };
        Growth::new(&Scope::new(&profile, &selection, &Filters::default()).unwrap()).unwrap()
    };
    let [Gap::WentIdle { at }] = gaps(&until(None))[..] else { panic!("the lull is not mentioned") };
    assert_ranks(&until(Some(at)), &[("lose", Strong, Keeps)]);
}

#[test]
fn what_a_daemon_is_left_is_no_growth_in_it_or_in_its_parent() {
    let mut program = Program::new();
    program.run(3000, |program| _ = program.allocate("load", 100));
    let started = Duration::from_secs(3);
    program.profile.processes[ProcessId(0)].ended = Some(started);
    let process = program.profile.processes.push(Process { parent: Some(ProcessId(0)), started, ..Process::default() });
    let (tid, name) = (Thread::INHERITED_TID, Thread::INHERITED_NAME.into());
    program.thread = program.profile.threads.push(Thread { process, tid, name });
    // Blocks pass on one by one when a sibling frees them.
    program.run(7000, |program| _ = program.allocate("load", 100));
    assert_ranks(&explain(program), &[]);
}

#[test]
fn brief_runs_and_brief_processes_are_not_judged() {
    let mut program = Program::new();
    program.run(100, |program| _ = program.allocate("lose", 100));
    let growth = explain(program);
    assert_eq!(
        (growth.window, &gaps(&growth)[..]),
        (None, &[Gap::TooShort { length: Duration::from_millis(100) }][..])
    );

    let mut program = Program::new();
    let helper = Process { pid: 9, ended: Some(Duration::from_secs(1)), ..Process::default() };
    let process = program.profile.processes.push(helper);
    program.thread = program.profile.threads.push(Thread { process, ..Thread::default() });
    program.run(1000, |program| _ = program.allocate("lose", 100));
    program.run(9000, |_| {});
    let growth = explain(program);
    assert_ranks(&growth, &[]);
    assert_eq!(gaps(&growth), [Gap::BriefProcesses { count: 1 }]);
}
