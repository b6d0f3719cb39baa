//! The processes that already run under those that heft attaches to.

use heft_procfs::{Status, process};
use rustc_hash::{FxHashMap, FxHashSet};

fn parent(pid: u32) -> Option<u32> {
    Status::of(pid).filter(|status| !status.is_dead())?.numbers("PPid").next()
}

/// Parents come first. It leaves out `pids`, heft, what heft has started, and what lies between, such as `sudo`.
pub fn of(pids: &[u32]) -> Vec<u32> {
    let mut children = FxHashMap::<u32, Vec<u32>>::default();
    for pid in process::all().unwrap_or_default().into_iter().filter(|&pid| pid != std::process::id()) {
        children.entry(parent(pid).unwrap_or(0)).or_default().push(pid);
    }
    let (mut found, mut seen, mut next) = (pids.to_vec(), FxHashSet::from_iter(pids.iter().copied()), 0);
    while let Some(pid) = found.get(next) {
        found.extend(children.remove(pid).into_iter().flatten().filter(|&child| seen.insert(child)));
        next += 1;
    }
    let above_heft = Vec::from_iter(std::iter::successors(parent(std::process::id()), |&pid| parent(pid)));
    found.split_off(pids.len()).into_iter().filter(|pid| !above_heft.contains(pid)).collect()
}
