//! Cutting a profile down to what Pyroscope takes, without changing its totals.
//!
//! The stacks are merged into a call tree. Its nodes, and the innermost frames, are ranked by weight, and as many are
//! kept as fit. A stack that loses frames becomes its kept callers, then `[omitted]`, then its innermost frame if
//! that is kept. So no sample is dropped, and the heaviest callers and allocating lines keep their own figures too.

use std::hash::Hash;

use heft_pprof::{Function, Line, Location, Message, Profile, Sample};
use rustc_hash::FxHashMap;

use super::limits::{MAX_DEPTH, MAX_PROFILE_BYTES, MAX_SAMPLES, MAX_STRING_BYTES};

const OMITTED: &str = "[omitted]";
const ROOT: usize = 0;
/// The search for how much fits ends within one part in this many, since each step builds a profile.
const PRECISION: usize = 32;

pub fn fits(profile: &Profile) -> bool {
    profile.samples.len() <= MAX_SAMPLES
        && profile.samples.iter().all(|sample| sample.location_ids.len() <= MAX_DEPTH)
        && profile.strings.iter().all(|text| text.len() <= MAX_STRING_BYTES)
        && profile.encoded_len() <= MAX_PROFILE_BYTES
}

/// The ids in `profile` must be places in its tables, counted from 1, as they are in all that heft writes.
pub fn cut_to_fit(mut profile: Profile) -> Profile {
    let omitted = add_marker(&mut profile);
    for text in &mut profile.strings {
        shorten_string(text);
    }
    let mut samples = std::mem::take(&mut profile.samples);
    for sample in &mut samples {
        shorten_stack(&mut sample.location_ids, omitted);
    }
    let tree = RankedTree::new(samples, omitted);
    let keeping = |kept| tree.samples(kept).map(|samples| with_used_tables(&profile, samples)).filter(fits);
    if let Some(whole) = keeping(tree.ranks) {
        return whole;
    }
    let mut best = with_used_tables(&profile, tree.samples(0).expect("one sample is left"));
    let (mut fitting, mut too_many) = (0, tree.ranks);
    while too_many - fitting > 1 + fitting / PRECISION {
        let kept = fitting.midpoint(too_many);
        match keeping(kept) {
            Some(cut) => (best, fitting) = (cut, kept),
            None => too_many = kept,
        }
    }
    best
}

/// Returns the location that stands for omitted frames.
fn add_marker(profile: &mut Profile) -> u64 {
    let (function_id, id) = (profile.functions.len() as u64 + 1, profile.locations.len() as u64 + 1);
    profile.functions.push(Function { id: function_id, name: profile.strings.len() as i64, ..Function::default() });
    profile.strings.push(OMITTED.into());
    profile.locations.push(Location { id, lines: vec![Line { function_id, line: 0 }], ..Location::default() });
    id
}

fn shorten_string(bytes: &mut Vec<u8>) {
    if bytes.len() > MAX_STRING_BYTES {
        let text = String::from_utf8_lossy(bytes);
        *bytes = format!("{}…", &text[..text.floor_char_boundary(MAX_STRING_BYTES - "…".len())]).into();
    }
}

/// The middle goes, since a stack this deep is a recursion.
fn shorten_stack(stack: &mut Vec<u64>, omitted: u64) {
    if stack.len() > MAX_DEPTH {
        stack.splice(MAX_DEPTH / 2 - 1..stack.len() - MAX_DEPTH / 2, [omitted]);
    }
}

#[derive(Clone, Copy)]
struct Node {
    parent: usize,
    location: u64,
    rank: usize,
}

struct RankedTree {
    /// A parent comes before its children, here and in rank.
    nodes: Vec<Node>,
    /// The rank of each location that is some stack's innermost.
    leaf_ranks: FxHashMap<u64, usize>,
    /// How many nodes and leaves have a rank.
    ranks: usize,
    /// Each sample's innermost node, and its values.
    ends: Vec<(usize, Vec<i64>)>,
    omitted: u64,
}

impl RankedTree {
    fn new(samples: Vec<Sample>, omitted: u64) -> Self {
        let columns = samples.first().map_or(0, |sample| sample.values.len());
        let totals: Vec<f64> =
            (0..columns).map(|column| samples.iter().map(|it| it.values[column].unsigned_abs() as f64).sum()).collect();
        let (mut nodes, mut children) = (vec![Node { parent: ROOT, location: 0, rank: 0 }], FxHashMap::default());
        let (mut weights, mut leaf_weights, mut ends) = (vec![0.0], FxHashMap::<u64, f64>::default(), Vec::new());
        for Sample { location_ids, values } in samples {
            // Shares of each column, so that what is live counts as much as the far larger sum of what was allocated.
            let shares = values.iter().zip(&totals).map(|(value, total)| value.unsigned_abs() as f64 / total.max(1.0));
            let (weight, mut node) = (shares.sum::<f64>(), ROOT);
            for &location in location_ids.iter().rev() {
                node = *children.entry((node, location)).or_insert_with(|| {
                    nodes.push(Node { parent: node, location, rank: 0 });
                    weights.push(0.0);
                    nodes.len() - 1
                });
                weights[node] += weight;
            }
            *leaf_weights.entry(nodes[node].location).or_default() += weight;
            ends.push((node, values));
        }

        enum Part {
            Leaf(u64),
            Node(usize),
        }
        let leaves = leaf_weights.into_iter().map(|(location, weight)| (Part::Leaf(location), weight));
        let mut parts: Vec<_> = leaves.chain((1..nodes.len()).map(|node| (Part::Node(node), weights[node]))).collect();
        // The sort is stable, so a parent stays before a child of the same weight.
        parts.sort_by(|(_, a), (_, b)| b.total_cmp(a));
        let (ranks, mut leaf_ranks) = (parts.len(), FxHashMap::default());
        for (rank, (part, _)) in parts.into_iter().enumerate() {
            match part {
                Part::Leaf(location) => _ = leaf_ranks.insert(location, rank),
                Part::Node(node) => nodes[node].rank = rank,
            }
        }
        Self { nodes, leaf_ranks, ranks, ends, omitted }
    }

    /// The samples if only the first `kept` ranks are kept, or `None` if they are too many.
    fn samples(&self, kept: usize) -> Option<Vec<Sample>> {
        let mut nearest_kept = vec![ROOT; self.nodes.len()];
        for (id, node) in self.nodes.iter().enumerate().skip(1) {
            nearest_kept[id] = if node.rank < kept { id } else { nearest_kept[node.parent] };
        }
        let (mut stacks, mut samples) = (Renumbering::default(), Vec::<Sample>::new());
        for &(end, ref values) in &self.ends {
            let (Node { parent, location, .. }, callers) = (self.nodes[end], nearest_kept[end]);
            // The frames inside `callers`, the innermost first.
            let inner = if end == ROOT {
                [None, Some(self.omitted)]
            } else if callers == end {
                [None, None]
            } else if self.leaf_ranks[&location] < kept {
                [Some(location), (callers != parent).then_some(self.omitted)]
            } else {
                [None, Some(self.omitted)]
            };
            let index = stacks.number((callers, inner));
            if index == MAX_SAMPLES {
                return None;
            } else if index == samples.len() {
                let location_ids = inner.into_iter().flatten().chain(self.stack(callers)).collect();
                samples.push(Sample { location_ids, values: vec![0; values.len()] });
            }
            for (sum, value) in samples[index].values.iter_mut().zip(values) {
                *sum = sum.saturating_add(*value);
            }
        }
        Some(samples)
    }

    /// The innermost location first.
    fn stack(&self, node: usize) -> impl Iterator<Item = u64> {
        let path = std::iter::successors(Some(node), |&node| Some(self.nodes[node].parent));
        path.take_while(|&node| node != ROOT).map(|node| self.nodes[node].location)
    }
}

/// Numbers things from 0, in the order in which they are first met.
struct Renumbering<T> {
    numbers: FxHashMap<T, usize>,
    met: Vec<T>,
}

impl<T> Default for Renumbering<T> {
    fn default() -> Self {
        Self { numbers: FxHashMap::default(), met: Vec::new() }
    }
}

impl<T: Copy + Eq + Hash> Renumbering<T> {
    fn number(&mut self, thing: T) -> usize {
        *self.numbers.entry(thing).or_insert_with(|| {
            self.met.push(thing);
            self.met.len() - 1
        })
    }
}

/// A profile of these samples, with only the locations, functions and strings of `whole` that it refers to.
fn with_used_tables(whole: &Profile, mut samples: Vec<Sample>) -> Profile {
    let (mut location_ids, mut function_ids) = (Renumbering::default(), Renumbering::default());
    for id in samples.iter_mut().flat_map(|sample| &mut sample.location_ids) {
        *id = location_ids.number(*id) as u64 + 1;
    }
    let location = |(id, &old): (u64, &u64)| Location { id, ..whole.locations[old as usize - 1].clone() };
    let mut locations: Vec<_> = (1..).zip(&location_ids.met).map(location).collect();
    for line in locations.iter_mut().flat_map(|location| &mut location.lines) {
        line.function_id = function_ids.number(line.function_id) as u64 + 1;
    }
    let function = |(id, &old): (u64, &u64)| Function { id, ..whole.functions[old as usize - 1] };
    let mut cut = Profile {
        samples,
        locations,
        functions: (1..).zip(&function_ids.met).map(function).collect(),
        strings: Vec::new(),
        sample_types: whole.sample_types.clone(),
        mappings: whole.mappings.clone(),
        comments: whole.comments.clone(),
        ..*whole
    };
    let types = cut.sample_types.iter_mut().chain(&mut cut.period_type).flat_map(|it| [&mut it.name, &mut it.unit]);
    let mappings = cut.mappings.iter_mut().flat_map(|it| [&mut it.file, &mut it.build_id]);
    let functions = cut.functions.iter_mut().flat_map(|it| [&mut it.name, &mut it.system_name, &mut it.file]);
    let mut string_ids = Renumbering::default();
    // The empty string must stay first.
    string_ids.number(0);
    for id in types.chain(mappings).chain(functions).chain(&mut cut.comments).chain([&mut cut.default_sample_type]) {
        *id = string_ids.number(*id) as i64;
    }
    cut.strings = string_ids.met.iter().map(|&old| whole.strings[old as usize].clone()).collect();
    cut
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Location N is in a function named by `name(N)`. Stacks are given from the outermost frame in.
    fn profile(stacks: impl IntoIterator<Item = (Vec<u64>, [i64; 2])>, name: impl Fn(u64) -> String) -> Profile {
        let mut profile = Profile { strings: vec![Vec::new()], ..Profile::default() };
        for (stack, values) in stacks {
            profile.samples.push(Sample { location_ids: stack.into_iter().rev().collect(), values: values.into() });
        }
        for id in 1..=*profile.samples.iter().flat_map(|sample| &sample.location_ids).max().unwrap() {
            profile.strings.push(name(id).into());
            profile.functions.push(Function { id, name: id as i64, ..Function::default() });
            profile.locations.push(Location {
                id,
                lines: vec![Line { function_id: id, line: 1 }],
                ..Location::default()
            });
        }
        profile
    }

    /// The sums over the stacks, as `outer;inner`, that pass `filter`.
    fn sums(profile: &Profile, filter: impl Fn(&str) -> bool) -> [i64; 2] {
        let name = |&id: &u64| {
            let function = profile.functions[profile.locations[id as usize - 1].lines[0].function_id as usize - 1];
            str::from_utf8(&profile.strings[function.name as usize]).unwrap()
        };
        let passes = |it: &&Sample| filter(&it.location_ids.iter().rev().map(name).collect::<Vec<_>>().join(";"));
        profile.samples.iter().filter(passes).fold([0, 0], |sum, it| [sum[0] + it.values[0], sum[1] + it.values[1]])
    }

    #[test]
    fn light_stacks_merge_and_totals_stay() {
        let light = (0..17_000).map(|index| (vec![1, 2 + index % 2, 10 + index, 4 + index % 3], [1000, 0]));
        let cut = cut_to_fit(profile(light.chain([(vec![1, 7, 8], [1, 5])]), |id| format!("f{id}")));
        assert!(fits(&cut) && cut.samples.len() > 15_000, "{}", cut.samples.len());
        assert_eq!(sums(&cut, |_| true), [17_000_001, 5]);
        assert_eq!(sums(&cut, |stack| stack.starts_with("f1;f2;")), [8_500_000, 0]);
        assert_eq!(sums(&cut, |stack| stack.ends_with(";f4")), [5_667_000, 0]);
        assert!(sums(&cut, |stack| stack == "f1;f2;[omitted];f4")[0] > 0);
        // It is the lightest in the first column, but all of the second.
        assert_eq!(sums(&cut, |stack| stack == "f1;f7;f8"), [1, 5]);
    }

    #[test]
    fn names_that_are_left_out_make_room() {
        let stacks = (2..=100).map(|id| (vec![1, id], [id as i64, 1]));
        let cut = cut_to_fit(profile(stacks, |id| format!("{id}:{}", "é".repeat(40_000))));
        assert!(fits(&cut) && cut.encoded_len() > MAX_PROFILE_BYTES * 9 / 10);
        assert_eq!(sums(&cut, |_| true), [5049, 99]);
        assert_eq!(sums(&cut, |stack| stack.contains(";100:") && stack.ends_with("é…")), [100, 1]);
    }

    #[test]
    fn a_deep_stack_keeps_both_ends() {
        let deep = [vec![1], vec![2; 5000], vec![3]].concat();
        let cut = cut_to_fit(profile([(deep, [7, 8]), (Vec::new(), [1, 1])], |id| format!("f{id}")));
        assert_eq!((cut.samples[0].location_ids.len(), sums(&cut, |_| true)), (MAX_DEPTH, [8, 9]));
        assert_eq!(sums(&cut, |it| it.starts_with("f1;") && it.contains(OMITTED) && it.ends_with(";f3")), [7, 8]);
    }
}
