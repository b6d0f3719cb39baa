//! Limits at their edges, and the recordings that must not pass.

use super::Bound::*;
use super::Outcome::*;
use super::*;
use crate::fixtures::{Program, whole};
use heft_model::{
    Event, Flow, History, HistoryError, Owner, ProcessId, Profile, Rss, RssSample, Segment, SiteId, SourceCaveat, Total,
};
use regex::Regex;

/// Keeps 1000 bytes in `load` and `size` in `parse`, and takes a fault in each and one in heft.
fn run_with(size: u64) -> Profile {
    let mut program = Program::new();
    program.allocate("main;load", 1000);
    program.allocate("main;parse;copy", size);
    for (path, owner) in [("main;load", Owner::Unknown), ("main;parse", Owner::Unknown), ("main;parse", Owner::Heft)] {
        program.zero_fill(path, 0, owner);
    }
    let rss = Rss { anonymous: 10, highest: size * 2, ..Rss::default() };
    program.profile.processes[ProcessId(0)].rss.push(RssSample { rss, ..RssSample::default() });
    program.exit()
}

fn judge(profile: &Profile, base: Option<&Profile>, quantity: Quantity, function: &str, bound: Bound) -> Finding {
    let function = (!function.is_empty()).then(|| Regex::new(function).unwrap());
    let budget = Budget { limits: vec![Limit { quantity, function, bound }], suppressions: Vec::new() };
    Check::new(&whole(profile), base.map(whole).as_ref(), &budget, &[]).unwrap().findings.remove(0)
}

#[test]
fn a_limit_may_be_reached_and_not_exceeded() {
    let (profile, base) = (run_with(1100), run_with(1000));
    for (quantity, function, reached, exceeded) in [
        (Quantity::Peak, "", Absolute(2100), Absolute(2099)),
        (Quantity::Peak, "", PercentIncrease(5.0), PercentIncrease(4.99)),
        (Quantity::Live, "parse", Increase(100), Increase(99)),
        (Quantity::Allocated, "load", Absolute(1000), Increase(-1)),
        (Quantity::Allocations, "", Increase(0), Absolute(1)),
        (Quantity::Rss, "", Absolute(2200), PercentIncrease(9.0)),
        (Quantity::Faults, "", Absolute(2), Absolute(1)),
        (Quantity::Faults, "parse", Absolute(1), Absolute(0)),
    ] {
        let outcomes = [reached, exceeded].map(|bound| judge(&profile, Some(&base), quantity, function, bound).outcome);
        assert_eq!(outcomes, [Within, Over], "{quantity:?} {function}");
    }
    let sites = judge(&profile, Some(&base), Quantity::Peak, "", Increase(0)).sites;
    assert_eq!(Vec::from_iter(sites.iter().map(|change| (&*change.site.function, change.increase()))), [("copy", 100)]);
}

#[test]
fn damage_on_either_side_never_passes() {
    let damages: [fn(&mut Profile); 4] = [
        |profile| profile.run.ending = None,
        |profile| profile.run.lost = 1,
        |profile| profile.run.tracing.as_mut().unwrap().lost = 1,
        |profile| profile.run.tracing = None,
    ];
    for damage in damages {
        let (whole, mut damaged) = (run_with(1), run_with(1));
        damage(&mut damaged);
        for (profile, base) in [(&whole, &damaged), (&damaged, &whole)] {
            assert_eq!(judge(profile, Some(base), Quantity::Faults, "", Increase(9)).outcome, Refused);
        }
    }
}

#[test]
fn an_unseen_heap_passes_no_limit_on_the_heap_unless_it_is_allowed() {
    let (seen, mut unseen) = (run_with(1), run_with(1));
    unseen.add_caveat(SourceCaveat::new("unseen", "a heap was not seen").voiding_heap());
    let outcome = |profile, base: Option<&Profile>, quantity, bound, allowed: &str| {
        let budget = Budget { limits: vec![Limit { quantity, function: None, bound }], suppressions: Vec::new() };
        let check = Check::new(&whole(profile), base.map(whole).as_ref(), &budget, &[allowed.into()]).unwrap();
        (check.outcome(), check.caveats.voiding().count())
    };
    assert_eq!(outcome(&unseen, None, Quantity::Peak, Absolute(5000), "other"), (Refused, 1));
    assert_eq!(outcome(&unseen, None, Quantity::Peak, Absolute(5000), "unseen"), (Within, 0));
    assert_eq!(outcome(&unseen, None, Quantity::Peak, Absolute(5), ""), (Over, 1));
    assert_eq!(outcome(&unseen, None, Quantity::Rss, Absolute(5000), ""), (Within, 0));
    assert_eq!(outcome(&seen, Some(&unseen), Quantity::Peak, Increase(-1), ""), (Refused, 1));
    assert_eq!(outcome(&seen, Some(&unseen), Quantity::Peak, Absolute(5000), ""), (Within, 0));
    assert_eq!(outcome(&seen, None, Quantity::Peak, Increase(5), "no-base"), (Refused, 0));
}

#[test]
fn what_cannot_be_judged_says_why() {
    let profile = run_with(1);
    let doubts = |function, bound| judge(&profile, None, Quantity::Peak, function, bound).doubts;
    assert_eq!(doubts("", Increase(5)), [Doubt::NoBase]);
    assert_eq!(doubts("prase", Absolute(5)), [Doubt::NoSuchFunction("prase".into())]);
    assert_eq!(doubts("allocates_nothing", Absolute(0)), []);
}

#[test]
fn a_figure_that_the_profile_lacks_is_not_taken_for_zero() {
    for (metric, quantities) in [
        (Metric::Live, [Quantity::Peak, Quantity::Live]),
        (Metric::Allocated, [Quantity::Allocations, Quantity::Allocated]),
    ] {
        let mut profile = Program::new().exit();
        profile.run.lacks.push((metric.stored(), "no such sample type"));
        assert_eq!(quantities.map(|quantity| judge(&profile, None, quantity, "", Absolute(5)).outcome), [Refused; 2]);
    }
}

#[test]
fn a_unit_that_the_profile_lacks_is_not_taken_for_zero() {
    struct Snapshot(Amount);
    impl History for Snapshot {
        fn events(&self, _: usize) -> Result<Vec<Event>, HistoryError> {
            Ok(Vec::new())
        }

        fn totals(&self, _: usize) -> Result<Option<Vec<Total>>, HistoryError> {
            Ok(Some(vec![Total { site: SiteId(0), flow: Flow::Allocated, amount: self.0 }]))
        }
    }
    for (bytes, block_parts, outcomes) in [(9, 0, [Refused, Over]), (0, 9 * Amount::BLOCK, [Over, Refused])] {
        let mut profile = run_with(1);
        profile.run.origin = Some("A pprof profile".into());
        profile.segments = vec![Segment::snapshot(1, ProcessId(0), 0, bytes)];
        profile.history = Box::new(Snapshot(Amount { bytes, block_parts, ..Amount::default() }));
        let outcome = |quantity| judge(&profile, None, quantity, "", Absolute(5)).outcome;
        assert_eq!([Quantity::Allocations, Quantity::Allocated].map(outcome), outcomes);
    }
}

#[test]
fn an_estimate_decides_only_when_it_is_clear_of_the_limit() {
    let mut program = Program::sampled(10_000);
    program.run(1000, |program| _ = program.allocate("load", 1000));
    let profile = program.exit();
    let outcome = |limit| judge(&profile, None, Quantity::Peak, "", Absolute(limit)).outcome;
    assert_eq!([500_000, 1_000_000, 2_000_000].map(outcome), [Over, Refused, Within]);
}
