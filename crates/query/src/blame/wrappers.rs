//! Which functions only pass a request on to the allocator.
//!
//! Two things show it. Such a function allocates in one way only, and its callers choose the size. The more its name
//! says, the less of that evidence is needed. The evidence comes from the whole profile, so that every answer agrees.

use std::ops::AddAssign;
use std::sync::Arc;

use heft_model::{Amount, Column, Flow, LocationId, Position, Profile, Role, SiteId, for_each_total, roles};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Identities;
use crate::Filters;
use crate::stacks::{Place, SiteStacks, StackFilter};

const VERBS: [&str; 7] = ["malloc", "calloc", "realloc", "zalloc", "memalign", "strdup", "strndup"];
/// Before a verb, these make a name that only a wrapper has. So do one or two letters, as in `xmalloc`.
const WRAPPER_PREFIXES: [&str; 5] = ["my_", "safe_", "checked_", "must_", "try_"];
/// The functions of allocators that are linked in.
const ALLOCATOR_PREFIXES: [&str; 4] = ["je_", "_rjem_", "mi_", "_mi_"];
/// The runtimes' ways to ask for memory and nothing else. A container's `push_back` is not one.
const RUNTIME_WRAPPERS: [&str; 7] =
    ["strdup", "strndup", "alloc", "alloc_zeroed", "realloc", "allocate", "exchange_malloc"];
/// A wrapper may try again, or take another way for a large block. A function with more such lines does other work.
const MOST_LINES: u32 = 8;
/// With no help from its name, a function needs this many callers, and as many sizes.
const CONVINCING: usize = 3;

/// What a function's name suggests.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Name {
    Plain,
    /// Such as `ngx_alloc`, and also `alloc_widget`.
    MentionsAllocation,
    /// Such as `db_malloc`, and also `test_realloc`.
    EndsInVerb,
    Wrapper,
}

/// The part of an [`Amount`] that matters here. There is one for each step of the stacks.
#[derive(Clone, Copy, Default)]
struct Requested {
    bytes: i64,
    block_parts: i64,
}

impl AddAssign for Requested {
    fn add_assign(&mut self, other: Self) {
        self.bytes = self.bytes.wrapping_add(other.bytes);
        self.block_parts = self.block_parts.wrapping_add(other.block_parts);
    }
}

/// What the stacks that allocate have to do with a step.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reach {
    None,
    Passes,
    Ends,
}

#[derive(Default)]
struct Function {
    /// Each line that allocates, and the function that it calls for that. `None` is the allocator.
    calls: Vec<(LocationId, Option<LocationId>)>,
    /// Each line that calls it, and what that line gets.
    callers: Vec<(LocationId, Requested)>,
    undecided_calls: usize,
    /// The lines that allocate, in it and in the helpers that it calls. `None` until that is known to be few.
    lines: Option<u32>,
}

fn name_of(function: &str, role: Role) -> Name {
    let path = function.rsplit("::").next().unwrap_or(function);
    let own = path.split('<').next().unwrap_or(path);
    if role <= Role::Runtime {
        let name = own.trim_start_matches("__GI_").trim_start_matches('_');
        return if RUNTIME_WRAPPERS.contains(&name) { Name::Wrapper } else { Name::Plain };
    }
    let is_allocators = ALLOCATOR_PREFIXES.iter().any(|prefix| function.starts_with(prefix) && own.contains("alloc"));
    if is_allocators || function.contains("GlobalAlloc>::") || function.contains("_je_") {
        return Name::Wrapper;
    }
    let lower = own.to_ascii_lowercase();
    match VERBS.iter().find_map(|verb| lower.strip_suffix(verb)) {
        // The last is the case of `sqlite3Malloc`.
        Some(prefix) if prefix.len() <= 2 || WRAPPER_PREFIXES.contains(&prefix) => Name::Wrapper,
        Some(prefix) if own.as_bytes()[prefix.len()].is_ascii_uppercase() => Name::Wrapper,
        Some(_) => Name::EndsInVerb,
        None if lower.contains("alloc") || lower.ends_with("dup") => Name::MentionsAllocation,
        None => Name::Plain,
    }
}

/// The size of what a line gets. If its blocks differ, only the order of magnitude counts, since means differ by chance.
fn size_class(Requested { bytes, block_parts }: Requested) -> Option<i64> {
    let blocks = Amount::whole_blocks(block_parts);
    let mean = bytes.checked_div(blocks).filter(|&mean| mean > 0)?;
    Some(if mean * blocks == bytes { mean } else { 1 << mean.ilog2() })
}

/// All that each site has allocated or mapped. What a damaged file withholds is left out; measuring it gives the error.
pub(super) fn requests(profile: &Profile) -> Column<SiteId, Amount> {
    let mut by_site = profile.sites.map(|_| Amount::default());
    let all = Position::default()..Position::before_segment(profile.segments.len());
    let add = |total: heft_model::Total| {
        if matches!(total.flow, Flow::Allocated | Flow::Mapped) {
            by_site[total.site] += total.amount;
        }
    };
    for_each_total(profile, all, |_| true, add).ok();
    by_site
}

/// The calls on the stacks of `requests`, by the first location in each function.
fn call_graph(
    SiteStacks { tree: stacks, ends }: &SiteStacks,
    Identities { functions, lines }: &Identities,
    requests: &Column<SiteId, Amount>,
) -> FxHashMap<LocationId, Function> {
    let (mut totals, mut reach) = (stacks.steps.map(|_| Requested::default()), stacks.steps.map(|_| Reach::None));
    for &(site, step) in ends.iter().filter(|&&(site, _)| requests[site] != Amount::default()) {
        totals[step] += Requested { bytes: requests[site].bytes, block_parts: requests[site].block_parts };
        reach[step] = Reach::Ends;
    }
    let mut calls = FxHashMap::<(LocationId, Option<LocationId>), Requested>::default();
    for (step, &(parent, place)) in stacks.steps.iter().rev() {
        let (total, Place::Location(at), Reach::Passes | Reach::Ends) = (totals[step], place, reach[step]) else {
            continue;
        };
        totals[parent] += total;
        if stacks.is_in_allocator[step] {
            reach[parent] = Reach::Ends;
            continue;
        }
        reach[parent] = reach[parent].max(Reach::Passes);
        if reach[step] == Reach::Ends {
            calls.entry((lines[at], None)).or_default();
        }
        if let Place::Location(caller) = stacks.steps[parent].1 {
            *calls.entry((lines[caller], Some(functions[at]))).or_default() += total;
        }
    }
    let mut graph = FxHashMap::<LocationId, Function>::default();
    for ((line, callee), amount) in calls {
        let caller = graph.entry(functions[line]).or_default();
        caller.calls.push((line, callee));
        if let Some(callee) = callee {
            caller.undecided_calls += 1;
            graph.entry(callee).or_default().callers.push((line, amount));
        }
    }
    graph
}

struct Search<'a> {
    profile: &'a Profile,
    roles: &'a Column<LocationId, Role>,
    identities: &'a Identities,
    names: Column<LocationId, Name>,
    graph: FxHashMap<LocationId, Function>,
    is_wrapper: Column<LocationId, bool>,
}

impl Search<'_> {
    /// A line that calls several allocators through a pointer counts once.
    fn count_lines(&self, function: LocationId) -> Option<u32> {
        let mut by_line = FxHashMap::<LocationId, u32>::default();
        for &(line, callee) in &self.graph[&function].calls {
            let helper = callee.filter(|&callee| !self.is_wrapper[callee]);
            let count = helper.map_or(Some(1), |helper| self.graph[&helper].lines)?;
            by_line.entry(line).and_modify(|most| *most = count.max(*most)).or_insert(count);
        }
        Some(by_line.values().sum()).filter(|&count| count <= MOST_LINES && self.roles[function] > Role::Runtime)
    }

    fn is_shown_by_callers(&self, id: LocationId, lines: u32) -> bool {
        let Function { calls, callers, .. } = &self.graph[&id];
        let sizes = FxHashSet::from_iter(callers.iter().filter_map(|&(_, amount)| size_class(amount))).len();
        let name_at = |at: LocationId| &*self.profile.names[self.profile.locations[at].function];
        match self.names[id] {
            Name::Wrapper => true,
            // `main` says nothing that the function does not.
            Name::EndsInVerb => !matches!(callers[..], [(only, _)] if name_at(only) == "main"),
            Name::MentionsAllocation => sizes > 1,
            Name::Plain => {
                // A helper with a name of its own may be where the work is done.
                let says_nothing = |callee: LocationId| {
                    self.is_wrapper[callee]
                        || self.names[callee] > Name::Plain
                        || !self.profile.locations[callee].is_named
                };
                let functions = FxHashSet::from_iter(callers.iter().map(|&(line, _)| self.identities.functions[line]));
                lines == 1
                    && sizes.min(functions.len()) >= CONVINCING
                    && calls.iter().all(|&(_, callee)| callee.is_none_or(says_nothing))
            }
        }
    }

    /// Decides on callees before their callers. A function that allocates by recursion is never reached, and no wrapper.
    fn run(&mut self) {
        let is_ready = |(&id, function): (&LocationId, &Function)| {
            (function.undecided_calls == 0 || self.is_wrapper[id]).then_some(id)
        };
        let mut ready = Vec::from_iter(self.graph.iter().filter_map(is_ready));
        while let Some(id) = ready.pop() {
            if !self.is_wrapper[id] {
                // Its callers cannot be wrappers either, so they stay undecided.
                let Some(lines) = self.count_lines(id) else { continue };
                self.is_wrapper[id] = self.is_shown_by_callers(id, lines);
                self.graph.entry(id).or_default().lines = Some(lines);
            }
            for (line, _) in std::mem::take(&mut self.graph.entry(id).or_default().callers) {
                let caller = self.identities.functions[line];
                let undecided = &mut self.graph.entry(caller).or_default().undecided_calls;
                *undecided -= 1;
                ready.extend((*undecided == 0 && !self.is_wrapper[caller]).then_some(caller));
            }
        }
    }
}

/// For the first location in each function, whether that is a wrapper.
///
/// `whole` has the stacks of every site under the default filters, if the caller has those at hand.
pub(super) fn find(
    profile: &Profile,
    roles: &Arc<Column<LocationId, Role>>,
    whole: Option<&SiteStacks>,
    identities: &Identities,
    requests: &Column<SiteId, Amount>,
) -> Column<LocationId, bool> {
    let name = |(id, location): (LocationId, &heft_model::Location)| match identities.functions[id] == id {
        true if location.is_named => name_of(&profile.names[location.function], roles[id]),
        _ => Name::Plain,
    };
    let names: Column<LocationId, Name> = profile.locations.iter().map(name).collect();
    let graph = match whole {
        Some(whole) => call_graph(whole, identities, requests),
        None => {
            let filter = StackFilter::with_roles(profile, &Filters::default(), roles.clone());
            call_graph(&filter.apply_to(|site| requests[site] != Amount::default()), identities, requests)
        }
    };
    // Of a function that is only on the stacks of faults, nothing is known but its name.
    let is_named_so = |(id, &name): (LocationId, &Name)| {
        name == Name::Wrapper || (name == Name::EndsInVerb && !graph.contains_key(&id))
    };
    let is_wrapper = names.iter().map(is_named_so).collect();
    let mut search = Search { profile, roles, identities, names, graph, is_wrapper };
    search.run();
    search.is_wrapper
}

/// For comparing profiles, in one of which a wrapper may have too few callers to show as one.
pub(crate) fn wrapper_names(profile: &Profile) -> impl Iterator<Item = String> {
    let is_wrapper = find(profile, &roles(profile).into(), None, &Identities::new(profile), &requests(profile));
    let wrappers = profile.locations.iter().filter(move |&(id, location)| is_wrapper[id] && location.is_named);
    wrappers.map(|(_, location)| profile.names[location.function].to_string())
}
