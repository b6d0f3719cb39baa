//! Pages that the kernel zeroes again and again, because they keep being given back.

use std::cmp::Reverse;
use std::hash::Hash;
use std::ops::ControlFlow;

use rustc_hash::FxHashMap;

use super::CALLERS_SHOWN;
use heft_model::{Amount, Column, FaultGroup, FaultKind, GroupId, Owner, Tally};
use heft_query::{CallPath, CallPaths, PathId, QueryError, Scope, SiteRow};

const SMALLEST_PAGE: u64 = 4096;

/// The repeated faults of one line, in memory from one source.
#[derive(Clone)]
pub struct Refaults {
    /// Who touched the pages. Its amount leaves out each page's first fault.
    pub path: CallPath,
    /// Who allocated or mapped them, where that is known.
    pub owner: Option<SiteRow>,
    /// How many different pages they hit.
    pub pages: u64,
    pub release: Release,
}

/// How the pages are most likely given back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Release {
    /// The allocator shrinks the `brk` heap.
    HeapTrimmed,
    /// The allocator unmaps or purges them.
    AllocatorUnmaps,
    ProgramUnmaps,
    /// Threads end, and their stacks are dropped.
    ThreadEnds,
    Unknown,
}

impl Release {
    fn of(scope: &Scope<'_>, group: &FaultGroup) -> Self {
        match group.owner {
            Owner::Mapping(_) => Self::ProgramUnmaps,
            Owner::Stack => Self::ThreadEnds,
            _ if scope.name(group.file) == "[heap]" => Self::HeapTrimmed,
            Owner::Block(_) | Owner::Allocator => Self::AllocatorUnmaps,
            _ => Self::Unknown,
        }
    }
}

/// What a page is for. One that only takes over the address of a page with another use repeats nothing.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Use {
    /// With the call path that made it.
    Mapping(Option<PathId>),
    Stack,
    Hefts,
    /// The allocator's pages, whichever block is in them, and those that nothing is known of.
    Heap,
}

impl Use {
    fn of(group: &FaultGroup, owners: &CallPaths<'_>) -> Self {
        match group.owner {
            Owner::Mapping(site) => Self::Mapping(owners.of_site[site]),
            Owner::Stack => Self::Stack,
            Owner::Heft => Self::Hefts,
            _ => Self::Heap,
        }
    }
}

/// A bit for each page, in words that exist only where one is set.
struct PageSet<K>(FxHashMap<(K, u64), u64>);

impl<K: Hash + Eq> PageSet<K> {
    /// Whether the page is new.
    fn insert(&mut self, key: K, page: u64) -> bool {
        let (word, bit) = (self.0.entry((key, page / 64)).or_default(), 1 << (page % 64));
        std::mem::replace(word, *word | bit) & bit == 0
    }
}

struct Row {
    members: Vec<PathId>,
    owner: Option<PathId>,
    release: Release,
    repeats: Amount,
    pages: u64,
}

/// Also counts all selected zero-fill faults.
pub(super) fn find(scope: &Scope<'_>, paths: &CallPaths<'_>) -> Result<(Vec<Refaults>, i64), QueryError> {
    // A page's first fault counts as such whichever thread or stack took it.
    let faults = scope.faults(&[FaultKind::ZeroFill, FaultKind::HugePage])?;
    let all_paths = scope.call_paths_of_owners();
    let owners = all_paths.as_ref().unwrap_or(paths);

    let (mut rows, mut places) = (Vec::<Row>::new(), FxHashMap::default());
    let mut row_of: Column<GroupId, Option<usize>> = scope.fault_groups().map(|_| None);
    let (mut filled, mut refilled) = (PageSet(FxHashMap::default()), PageSet(FxHashMap::default()));
    let mut zero_fills = 0;
    faults.in_order(|fault| {
        let group = &scope.fault_groups()[fault.group];
        let process = scope.process_of(group.site);
        // A fault's size is that of its page, however large the machine's are.
        let start = fault.address - fault.address % if group.size.is_power_of_two() { group.size } else { 1 };
        let is_first = filled.insert((process, Use::of(group, owners)), start / SMALLEST_PAGE);
        let Some(path) = paths.of_site[group.site].filter(|_| group.owner != Owner::Heft) else {
            return ControlFlow::<()>::Continue(());
        };
        zero_fills += 1;
        if !is_first {
            let place = *row_of[fault.group].get_or_insert_with(|| {
                let (owner, release) =
                    (group.owner.site().and_then(|site| owners.of_site[site]), Release::of(scope, group));
                let key = (paths.all[path].line, owner.map(|owner| owners.all[owner].line), release);
                let place = *places.entry(key).or_insert_with(|| {
                    rows.push(Row { members: Vec::new(), owner, release, repeats: Amount::default(), pages: 0 });
                    rows.len() - 1
                });
                rows[place].members.push(path);
                place
            });
            rows[place].repeats += Tally::of(fault.duration).amount(group.size);
            rows[place].pages += u64::from(refilled.insert((process, place), start / SMALLEST_PAGE));
        }
        ControlFlow::Continue(())
    })?;
    rows.sort_by_key(|row| Reverse(row.repeats.samples));
    let rows = rows.into_iter().map(|row| Refaults {
        path: paths.describe(&row.members, CALLERS_SHOWN, row.repeats),
        owner: row.owner.map(|owner| owners.row(owners.all[owner].line, row.repeats)),
        pages: row.pages,
        release: row.release,
    });
    Ok((rows.collect(), zero_fills))
}
