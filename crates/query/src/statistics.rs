//! The count and the durations of faults, as a tree of kinds, processes and threads.

use std::cmp::Reverse;

use heft_model::{Column, FaultKind, GroupId, ProcessId, Profile, Tally, ThreadId};
use rustc_hash::FxHashMap;

use crate::{QueryError, SelectedFaults, ToCurrent};

/// Which level the tree starts with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Nesting {
    /// Kind, process, thread.
    #[default]
    Kind,
    /// Process, thread, kind.
    Thread,
}

impl Nesting {
    pub fn name(self) -> &'static str {
        match self {
            Self::Kind => "kind",
            Self::Thread => "thread",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Subject {
    All,
    Kind(FaultKind),
    Process(ProcessId),
    Thread(ThreadId),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Statistics {
    pub subject: Subject,
    pub name: String,
    pub tally: Tally,
    /// The least duration that 99% of the faults do not exceed, if it was asked for.
    pub p99: Option<u64>,
    /// The longest total first.
    pub children: Vec<Statistics>,
}

/// The faults of one kind on one thread.
struct Leaf {
    path: [Subject; 3],
    tally: Tally,
    durations: Vec<u64>,
}

struct Labels {
    processes: Column<ProcessId, String>,
    threads: Column<ThreadId, String>,
}

impl Statistics {
    /// A percentile costs a reading of every fault, and eight bytes for each.
    pub fn new<'a>(
        faults: &impl ToCurrent<SelectedFaults<'a>>,
        nesting: Nesting,
        wants_p99: bool,
    ) -> Result<Self, QueryError> {
        let faults = faults.to_current();
        let profile = faults.profile;
        let (mut leaves, mut places) = (Vec::<Leaf>::new(), FxHashMap::default());
        let mut leaf_of: Column<GroupId, usize> = profile.fault_groups.map(|_| 0);
        for (group, &tally) in faults.tallies()?.iter().filter(|(_, tally)| tally.count > 0) {
            let path = path_of(profile, group, nesting);
            leaf_of[group] = *places.entry(path).or_insert_with(|| {
                leaves.push(Leaf { path, tally: Tally::default(), durations: Vec::new() });
                leaves.len() - 1
            });
            leaves[leaf_of[group]].tally += tally;
        }
        if wants_p99 {
            for batch in faults.batches() {
                for fault in profile.history.faults(batch)?.iter().filter(|fault| faults.contains(fault)) {
                    if let Some(leaf) = leaves.get_mut(leaf_of[fault.group]) {
                        leaf.durations.push(fault.duration);
                    }
                }
            }
            for leaf in &mut leaves {
                leaf.durations.sort_unstable();
            }
        }
        leaves.sort_unstable_by_key(|leaf| leaf.path);
        let labels = Labels { processes: profile.process_labels(), threads: profile.thread_labels() };
        Ok(Self::of(Subject::All, &leaves, 0, &labels))
    }

    fn of(subject: Subject, leaves: &[Leaf], depth: usize, labels: &Labels) -> Self {
        let mut tally = Tally::default();
        for leaf in leaves {
            tally += leaf.tally;
        }
        let runs = leaves.chunk_by(|a, b| a.path.get(depth) == b.path.get(depth));
        let mut children: Vec<Self> =
            runs.filter_map(|run| Some(Self::of(*run[0].path.get(depth)?, run, depth + 1, labels))).collect();
        children.sort_by_key(|child| Reverse(child.tally.total));
        let name = match subject {
            Subject::All => "all".into(),
            Subject::Kind(kind) => kind.name().into(),
            Subject::Process(process) => labels.processes[process].clone(),
            Subject::Thread(thread) => labels.threads[thread].clone(),
        };
        Self { subject, name, tally, p99: p99(leaves), children }
    }
}

fn path_of(profile: &Profile, group: GroupId, nesting: Nesting) -> [Subject; 3] {
    let group = &profile.fault_groups[group];
    let (kind, process) = (Subject::Kind(group.kind), Subject::Process(profile.process_of(group.site)));
    let thread = Subject::Thread(profile.sites[group.site].thread);
    match nesting {
        Nesting::Kind => [kind, process, thread],
        Nesting::Thread => [process, thread, kind],
    }
}

/// Each leaf's durations are sorted, so only their ends can hold the longest hundredth of all.
fn p99(leaves: &[Leaf]) -> Option<u64> {
    let longer = leaves.iter().map(|leaf| leaf.durations.len()).sum::<usize>() / 100;
    let mut longest: Vec<u64> =
        leaves.iter().flat_map(|leaf| leaf.durations.iter().rev().take(longer + 1)).copied().collect();
    (!longest.is_empty()).then(|| *longest.select_nth_unstable_by_key(longer, |&duration| Reverse(duration)).1)
}
