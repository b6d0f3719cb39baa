//! Whole programs, and how many of them are judged rightly.
//!
//! They run on a simulated clock, so a seed always gives the same events. `GROWTH_SEED` and `GROWTH_PROGRAMS`
//! pick other programs.

use std::f64::consts::TAU;
use std::time::Duration;

use heft_model::checkpoints::Checkpoints;
use heft_model::{Event, History, HistoryError, Profile, Total};
use heft_query::SiteRow;

use super::fixtures::{HEALTHY, Kind, LEAKS, Part};
use crate::Growth;
use crate::fixtures::{Program, whole};

/// The rules were tuned on lower seeds only.
const FIRST_SEED: u64 = 9_000_000;
const STEPS: u64 = 2000;
const LEAK: &str = "leak";

fn setting(name: &str, usual: u64) -> u64 {
    std::env::var(name).map_or(usual, |number| number.parse().unwrap())
}

/// How many programs leak, and how many do not.
fn programs() -> u64 {
    setting("GROWTH_PROGRAMS", 1000)
}

/// Up to eight healthy parts. A leak may have a trickle beside it, and a cache that is still filling.
fn choose_parts(program: &mut Program, leak: Option<Kind>) -> Vec<Part> {
    let mut kinds =
        Vec::from_iter((0..3 + program.random(6)).map(|_| HEALTHY[program.random(HEALTHY.len() as u64) as usize]));
    kinds.extend((leak.is_some() && program.chance(0.3)).then_some(Kind::FillingCache));
    let name = |(index, kind)| (kind, format!("{kind:?}{index}"));
    let mut parts =
        Vec::from_iter(kinds.into_iter().enumerate().map(name).map(|(kind, name)| Part::new(kind, name, program)));
    if let Some(kind) = leak {
        let mut leak = Part::new(kind, LEAK.into(), program);
        // A buffer has to reach a size that is worth reporting.
        if matches!(kind, Kind::Doubling | Kind::Appended) {
            leak.size = leak.size.max(1e6 / leak.requests);
        }
        let mut trickle = Part::new(Kind::Forgotten, "trickle".into(), program);
        trickle.requests = program.between(40.0, 200.0);
        trickle.size = leak.lost_bytes() / trickle.requests / program.scale(100.0, 100_000.0);
        parts.extend((trickle.size >= 1.0).then_some(trickle));
        parts.push(leak);
    }
    parts
}

/// It runs for between 4 s and 3 hours, under a load that swings by up to 40%. Half of all programs free everything at exit.
fn generate(seed: u64, leak: Option<Kind>) -> Profile {
    let mut program = Program::seeded(seed);
    let mut parts = choose_parts(&mut program, leak);
    let step = program.scale(2.0, 5400.0) as u64;
    let (swing, cycles, phase) = (program.between(0.0, 0.4), program.scale(2.0, 30.0), program.between(0.0, TAU));
    for now in (0..STEPS).map(|index| index as f64 / STEPS as f64) {
        let load = 1.0 + swing * (phase + TAU * cycles * now).sin();
        for part in &mut parts {
            part.until_request -= load * part.requests / STEPS as f64;
            while part.until_request < 0.0 {
                part.until_request += program.exponential(1.0);
                part.serve(&mut program, now);
            }
            part.tick(&mut program, now);
        }
        program.wait(step);
    }
    if program.chance(0.5) {
        for part in parts {
            part.tear_down(&mut program);
        }
    }
    program.exit()
}

struct Bounded {
    checkpoints: Vec<Vec<Total>>,
    events: Vec<Vec<Event>>,
}

impl History for Bounded {
    fn events(&self, segment: usize) -> Result<Vec<Event>, HistoryError> {
        Ok(segment.checked_sub(self.checkpoints.len()).map_or(Vec::new(), |index| self.events[index].clone()))
    }

    fn totals(&self, segment: usize) -> Result<Option<Vec<Total>>, HistoryError> {
        Ok(self.checkpoints.get(segment).cloned())
    }
}

/// As `--max-size` leaves it, with the last tenth or so of its events, and its checkpoints thinned so many times.
pub fn bounded(mut profile: Profile, thinnings: usize) -> Profile {
    let count = profile.segments.len() * 9 / 10;
    let mut checkpoints = Checkpoints::new(&profile, count).unwrap();
    for _ in 0..thinnings {
        checkpoints.thin(&profile);
    }
    let events = (count..profile.segments.len()).map(|index| profile.history.events(index).unwrap()).collect();
    let (segments, checkpoints): (Vec<_>, _) = checkpoints.all.into_iter().map(|it| (it.segment, it.totals)).unzip();
    profile.run.detail_from = Duration::from_millis(segments[segments.len() - 1].last_tick + 1);
    profile.segments.splice(..count, segments);
    Profile { history: Box::new(Bounded { checkpoints, events }), ..profile }
}

/// For the whole recordings and for the bounded ones, how many answers are wrong.
fn count_wrong(leak: impl Fn(u64) -> Option<Kind>, is_right: impl Fn(&Growth) -> bool) -> [u64; 2] {
    let first = setting("GROWTH_SEED", FIRST_SEED);
    let mut wrong = [0; 2];
    for seed in first..first + programs() {
        let explain = |profile: &Profile| Growth::new(&whole(profile)).unwrap();
        let profile = generate(seed, leak(seed));
        for (index, growth) in [explain(&profile), explain(&bounded(profile, 0))].iter().enumerate() {
            if growth.window.is_none() || !is_right(growth) {
                wrong[index] += 1;
                let rows = growth.growing.iter().take(2);
                let rows = rows.map(|it| {
                    (&it.path.site.function, it.strength, it.pattern, it.trend, it.bytes_per_second, &it.levels)
                });
                println!("seed {seed}, {}, {:?}: {:?}", ["whole", "bounded"][index], leak(seed), Vec::from_iter(rows));
            }
        }
    }
    println!("wrong of {}: {} whole, {} bounded", programs(), wrong[0], wrong[1]);
    wrong
}

#[test]
fn the_leak_comes_first_in_95_of_100_programs() {
    // A function with many callers may be taken for a wrapper, and is then named after "via".
    let names_leak = |site: &SiteRow| site.function == LEAK || site.wrapper.as_deref() == Some(LEAK);
    let is_first = |growth: &Growth| growth.growing.first().is_some_and(|first| names_leak(&first.path.site));
    let wrong = count_wrong(|seed| Some(LEAKS[seed as usize % LEAKS.len()]), is_first);
    assert!(wrong.iter().all(|wrong| wrong * 100 <= programs() * 5), "{wrong:?}");
}

#[test]
fn at_most_2_of_100_healthy_programs_are_said_to_grow() {
    let wrong = count_wrong(|_| None, |growth| growth.growing.is_empty());
    assert!(wrong.iter().all(|wrong| wrong * 100 <= programs() * 2), "{wrong:?}");
}
