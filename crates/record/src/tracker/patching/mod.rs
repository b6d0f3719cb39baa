//! Which allocators have been patched, and the caveats for those that have not.
//!
//! `planner` runs on the thread that answers requests. Each process then reports what became of each plan. Apart from
//! that, the namer finds allocators by other signs than their symbols, and any of those without a plan gets a caveat too.

mod planner;

use std::collections::BTreeSet;
use std::io::Write;
use std::path::Path;
use std::time::Duration;

use heft_trace::Writer;
use heft_wire::patch::{ALL_PLANS, Outcome, Purpose};
use rustc_hash::FxHashSet;

pub use self::planner::Planner;
use self::planner::{Planned, SharedCatalogue};
use crate::caveats::{Unpatched, Warning};

/// A process asks for a library's plans just after it has announced the library.
const TIME_TO_ASK: Duration = Duration::from_secs(2);

pub struct PatchTracker {
    /// Or why nothing is patched.
    catalogue: Result<SharedCatalogue, Unpatched>,
    unused_hooks: BTreeSet<String>,
    outcomes: FxHashSet<(u32, Outcome)>,
    applied: Vec<Planned>,
    /// The namer's warnings, with the times at which they came.
    doubts: Vec<(Duration, Warning)>,
    written: Vec<Warning>,
}

impl PatchTracker {
    pub fn new(planner: Result<&Planner, Unpatched>) -> Self {
        let hooks = planner.iter().flat_map(|planner| planner.hooks());
        let unused_hooks = hooks.map(|hook| hook.name.clone()).collect();
        let (outcomes, applied, doubts, written) = Default::default();
        let catalogue = planner.map(|planner| planner.catalogue.clone());
        Self { catalogue, unused_hooks, outcomes, applied, doubts, written }
    }

    pub fn note_outcome(&mut self, library: u64, number: u32, outcome: Outcome, writer: &mut Writer<impl Write>) {
        let Ok(catalogue) = &self.catalogue else { return };
        let plans: Vec<(u32, Planned)> = catalogue.with(|catalogue| {
            let all = (0..).zip(&catalogue.plans);
            let named = all.filter(|&(own, plan)| plan.library == library && [own, ALL_PLANS].contains(&number));
            named.filter(|&(own, _)| self.outcomes.insert((own, outcome))).map(|(own, it)| (own, it.clone())).collect()
        });
        for (_, plan) in plans {
            for name in &plan.names {
                self.unused_hooks.remove(name);
            }
            let (path, names) = (plan.path.clone(), plan.names.join(", "));
            let why = plan.refusal.clone().map_or(Unpatched::Failed(outcome), Unpatched::Refused);
            match plan.purpose {
                _ if outcome == Outcome::Applied => self.add_applied(plan, writer),
                Purpose::Allocator => self.write(Warning::LinkedAllocator { path, allocator: names, why }, writer),
                Purpose::Pool => self.write(Warning::HooksNotApplied { path, functions: names, why }, writer),
                Purpose::Importer | Purpose::Nothing => {}
            }
        }
    }

    fn add_applied(&mut self, plan: Planned, writer: &mut Writer<impl Write>) {
        let is_known = self.applied.iter().any(|known| (&known.path, &known.names) == (&plan.path, &plan.names));
        if !is_known {
            if plan.purpose != Purpose::Importer {
                writer.add_patched(&plan.names.join(", "), &plan.path.to_string_lossy());
            }
            self.applied.push(plan);
        }
    }

    pub fn write(&mut self, warning: Warning, writer: &mut Writer<impl Write>) {
        if !self.written.contains(&warning) {
            warning.write(writer);
            self.written.push(warning);
        }
    }

    /// Takes the namer's warnings of allocators, and writes those that no patch has made untrue.
    pub fn review(&mut self, new: Vec<Warning>, now: Duration, is_last: bool, writer: &mut Writer<impl Write>) {
        self.doubts.extend(new.into_iter().map(|warning| (now, warning)));
        let is_planning = self.catalogue.as_ref().is_ok_and(|catalogue| catalogue.with(|it| it.is_planning));
        let waits = |since: Duration| self.catalogue.is_ok() && !is_last && (is_planning || now < since + TIME_TO_ASK);
        let due = Vec::from_iter(self.doubts.extract_if(.., |(since, _)| !waits(*since)));
        for (_, mut warning) in due {
            let is_applied = |path: &Path, is_wanted: &dyn Fn(&Planned) -> bool| {
                self.applied.iter().any(|plan| plan.path == path && is_wanted(plan))
            };
            let is_settled = match (&mut warning, &self.catalogue) {
                (Warning::LinkedAllocator { why, .. }, Err(reason)) if *why != Unpatched::Unsupported => {
                    *why = reason.clone();
                    false
                }
                (Warning::LinkedAllocator { path, .. }, Ok(catalogue)) => {
                    let is_planned = |plan: &Planned| plan.path == *path && plan.purpose == Purpose::Allocator;
                    catalogue.with(|catalogue| catalogue.plans.iter().any(is_planned))
                        || is_applied(path, &|plan| plan.names.iter().any(|name| name == "malloc"))
                }
                (Warning::DirectAllocatorCalls { path, .. }, _) => {
                    is_applied(path, &|plan| plan.purpose == Purpose::Importer)
                }
                _ => false,
            };
            if !is_settled {
                self.write(warning, writer);
            }
        }
        if is_last && !self.unused_hooks.is_empty() {
            let unused = std::mem::take(&mut self.unused_hooks);
            self.write(Warning::HooksUnused(Vec::from_iter(unused).join(", ")), writer);
        }
    }

    pub fn has_patched_allocator(&self) -> bool {
        self.applied.iter().any(|plan| plan.purpose == Purpose::Allocator)
    }
}
