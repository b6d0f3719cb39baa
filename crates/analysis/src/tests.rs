//! The analyses of a skimmed recording, against those that read all of it.

use heft_model::{Event, History, HistoryError, Profile, Scale, Total};
use heft_query::{Cause, Caveats};

use crate::fixtures::{Program, whole};
use crate::{Churn, Growth, HeapOverTime, SiteBlocks};

const MOST_EVENTS: u64 = 10_000;

/// Gives each segment totals, as a file has.
struct WithTotals(Box<dyn History>);

impl History for WithTotals {
    fn events(&self, segment: usize) -> Result<Vec<Event>, HistoryError> {
        self.0.events(segment)
    }

    fn totals(&self, segment: usize) -> Result<Option<Vec<Total>>, HistoryError> {
        Ok(Some(self.events(segment)?.into_iter().filter_map(|event| event.total(Scale::Exact)).collect()))
    }
}

/// A leak that is freed at exit, a queue, a buffer that grows, and one brief peak.
fn service() -> Profile {
    let (mut program, mut leaked, mut queue) = (Program::new(), Vec::new(), std::collections::VecDeque::new());
    program.run(10_000, |program| {
        leaked.push(program.allocate("main;leak", 100));
        queue.push_back(program.allocate("main;enqueue", 500));
        program.free((queue.len() > 50).then(|| queue.pop_front()).flatten());
        let mut text = None;
        for size in [16, 32, 64, 128] {
            program.free(text.take());
            text = Some(program.allocate("main;append", size));
        }
        let burst = (program.now == 4321).then(|| program.allocate("main;burst", 9_000_000));
        program.free(text.into_iter().chain(burst));
    });
    program.free(leaked);
    let mut profile = program.exit();
    profile.replace_history(|stored, _| Box::new(WithTotals(stored)));
    profile
}

fn is_skimmed(caveats: &Caveats) -> bool {
    caveats.iter().any(|caveat| matches!(caveat.cause, Cause::Skimmed { read, all } if read < all / 5))
}

#[test]
fn growth_and_churn_find_the_same() {
    let profile = service();
    let scopes = [whole(&profile), whole(&profile).skimming(MOST_EVENTS)];
    let [all, skimmed] = scopes.each_ref().map(|scope| Growth::new(scope).unwrap());
    let growing = |growth: &Growth| {
        Vec::from_iter(growth.growing.iter().map(|it| (it.path.site.clone(), it.strength, it.pattern)))
    };
    assert_eq!((is_skimmed(&all.caveats), is_skimmed(&skimmed.caveats)), (false, true));
    assert_eq!((growing(&skimmed), skimmed.window), (growing(&all), all.window));
    assert_eq!(all.growing[0].path.site.function, "leak");
    assert!(skimmed.growing[0].bytes_per_second.abs_diff(all.growing[0].bytes_per_second) < 2000);

    let [all, skimmed] = scopes.each_ref().map(|scope| Churn::new(scope).unwrap());
    assert!(is_skimmed(&skimmed.caveats));
    assert_eq!((skimmed.allocated, skimmed.temporary), (all.allocated, all.temporary));
    assert_eq!(all.avoidable().blocks(), 30_000);
    assert!(skimmed.avoidable().blocks().abs_diff(30_000) < 600);
}

#[test]
fn the_bands_keep_a_brief_peak_and_the_blocks_their_counts() {
    let profile = service();
    for scope in [whole(&profile), whole(&profile).skimming(MOST_EVENTS)] {
        let HeapOverTime { grid, sites, others, .. } = HeapOverTime::new(&scope, 100).unwrap();
        let bucket = (4_321_000_000 / grid.step) as usize;
        let bands = Vec::from_iter(sites.iter().map(|(path, levels)| (&*path.site.function, levels[bucket])));
        assert_eq!((bands, others[bucket]), (vec![("burst", 9_000_000), ("leak", 432_200)], 50 * 500 + 128));

        let SiteBlocks { sizes, lifetimes, unfreed, .. } = SiteBlocks::new(&scope, "enqueue", None).unwrap();
        assert_eq!(Vec::from_iter(sizes.iter().map(|it| (it.least, it.greatest, it.blocks))), [(500, 500, 10_000)]);
        assert_eq!((lifetimes[4], unfreed), ((Some(100_000_000), 9950), Some(50)));
    }
}
