//! The samples that a report shows: added up, less the base, filtered, and labelled.

use fancy_regex::Regex;
use heft_query::{CallTree, LabelId, NodeId};
use rustc_hash::FxHashMap;

use crate::frames::{Frame, Scope};
use crate::load::Loaded;
use crate::options::{Granularity, Options};
use crate::{Tool, names};

pub struct View<'a> {
    pub loaded: &'a Loaded,
    pub options: &'a Options,
    pub thread: Option<u32>,
    /// From before the filters.
    pub total: f64,
    /// Each distinct stack, the innermost frame first.
    pub stacks: Vec<(Vec<u32>, f64)>,
    /// The call tree counts in whole numbers, and this many of them make a byte or an object.
    scale: f64,
}

pub fn is_match(pattern: &Regex, text: &str) -> bool {
    pattern.is_match(text).unwrap_or(false)
}

/// Adds up the stacks that have one key, keeping the first of each.
fn merge<K: Eq + std::hash::Hash>(
    stacks: impl Iterator<Item = (Vec<u32>, f64)>,
    key: impl Fn(&[u32]) -> K,
) -> Vec<(Vec<u32>, f64)> {
    let (mut merged, mut places) = (Vec::new(), FxHashMap::default());
    for (frames, value) in stacks {
        let place = *places.entry(key(&frames)).or_insert_with(|| {
            merged.push((frames, 0.0));
            merged.len() - 1
        });
        merged[place].1 += value;
    }
    merged
}

impl<'a> View<'a> {
    pub fn new(loaded: &'a Loaded, options: &'a Options, thread: Option<u32>) -> Self {
        let own = loaded
            .samples
            .iter()
            .filter(|sample| sample.thread == thread)
            .map(|sample| (sample.frames.clone(), sample.value));
        let base = loaded.base.iter().filter(|_| thread.is_none()).map(|sample| (sample.frames.clone(), -sample.value));
        let mut stacks = if loaded.is_base_foreign && options.drops_negative {
            let names = |frames: &[u32]| -> Vec<&str> {
                frames
                    .iter()
                    .flat_map(|&frame| &loaded.frames[frame as usize].scopes)
                    .map(|scope| &*scope.short)
                    .collect()
            };
            merge(own.chain(base), names)
        } else {
            merge(own.chain(base), <[u32]>::to_vec)
        };
        for (_, value) in stacks.iter_mut().filter(|stack| options.drops_negative && stack.1 < 0.0) {
            *value = 0.0;
        }
        let (total, size) =
            stacks.iter().fold((0.0, 1.0), |(total, size), stack| (total + stack.1, size + stack.1.abs()));
        // Recursion can count a stack hundreds of times in an edge, so room is left for that.
        let scale = 2_f64.powi((54 - size.log2().ceil() as i32).min(30));
        let mut view = Self { loaded, options, thread, total, stacks, scale };
        view.drop_frames();
        if let Some(pattern) = &options.focus {
            view.keep_stacks(pattern, true);
        }
        if let Some(pattern) = &options.ignore {
            view.keep_stacks(pattern, false);
        }
        view
    }

    fn drop_frames(&mut self) {
        let Options { tool, retain, exclude, .. } = self.options;
        let frames = &self.loaded.frames;
        let mut verdicts = FxHashMap::default();
        let verdicts: Vec<[bool; 2]> = frames
            .iter()
            .map(|frame| {
                let name = frame.scopes[0].short.as_str();
                *verdicts.entry(name).or_insert_with(|| {
                    let is_kept = retain.iter().all(|pattern| is_match(pattern, name))
                        && !exclude.iter().any(|pattern| is_match(pattern, name));
                    [names::is_allocator(name, *tool), is_kept]
                })
            })
            .collect();
        for (stack, _) in &mut self.stacks {
            let in_library = stack.iter().take_while(|&&frame| frames[frame as usize].is_in_allocator).count();
            let entry = stack.iter().rposition(|&frame| verdicts[frame as usize][0]).filter(|_| *tool == Tool::Jeprof);
            stack.drain(..in_library.max(entry.map_or(0, |entry| entry + 1)));
            stack.retain(|&frame| verdicts[frame as usize] == [false, true]);
        }
        self.stacks.retain(|(stack, _)| !stack.is_empty());
    }

    /// Keeps the stacks that have a matching frame, or those that have none.
    pub fn keep_stacks(&mut self, pattern: &Regex, keeps_matches: bool) {
        let matches = |frame: &Frame| {
            let mut texts = frame
                .scopes
                .iter()
                .flat_map(|scope| [scope.short.clone(), self.place(scope)])
                .chain([format!("{:016x}", frame.address)]);
            texts.any(|text| is_match(pattern, &text))
        };
        let matches: Vec<bool> = self.loaded.frames.iter().map(matches).collect();
        self.stacks.retain(|(stack, _)| stack.iter().any(|&frame| matches[frame as usize]) == keeps_matches);
    }

    /// The sum after the filters.
    pub fn shown(&self) -> f64 {
        self.value(self.stacks.iter().map(|stack| self.whole(stack.1)).sum())
    }

    pub fn whole(&self, value: f64) -> i64 {
        (value * self.scale).round() as i64
    }

    pub fn value(&self, whole: i64) -> f64 {
        whole as f64 / self.scale
    }

    /// `FILE:LINE`
    fn place(&self, scope: &Scope) -> String {
        match &scope.source {
            Some((file, line)) => format!("{file}:{line}"),
            None => if self.options.tool == Tool::Jeprof { "??:?" } else { "??:0" }.into(),
        }
    }

    /// A frame's names at the chosen granularity, the outermost first.
    fn labels(&self, frame: &Frame) -> Vec<String> {
        let label = |(depth, scope): (usize, &Scope)| {
            let name = format!("{}{}{}", scope.short, scope.suffix, if depth > 0 { " (inline)" } else { "" });
            match (self.options.granularity(), &scope.source) {
                (Granularity::Addresses, _) => format!("{:016x} {name} {}", frame.address, self.place(scope)),
                (Granularity::Files, Some((file, _))) => file.clone(),
                (Granularity::Lines | Granularity::Files, _) if !name.starts_with("0x") => {
                    format!("{name} {}", self.place(scope))
                }
                _ => name,
            }
        };
        frame.scopes.iter().enumerate().map(label).collect()
    }

    pub fn tree(&self) -> CallTree {
        self.tree_by(|tree, frame| self.labels(frame).iter().map(|name| tree.label(name)).collect())
    }

    /// `label` gives a frame's labels, the outermost first.
    pub fn tree_by(&self, label: impl Fn(&mut CallTree, &Frame) -> Vec<LabelId>) -> CallTree {
        let (mut tree, mut labels) = (CallTree::default(), vec![None; self.loaded.frames.len()]);
        for (stack, value) in &self.stacks {
            let mut node = NodeId::ROOT;
            for &frame in stack.iter().rev() {
                let labels: &Vec<LabelId> =
                    labels[frame as usize].get_or_insert_with(|| label(&mut tree, &self.loaded.frames[frame as usize]));
                node = labels.iter().fold(node, |node, &label| tree.child(node, label));
            }
            tree.add_to(node, self.whole(*value));
        }
        tree
    }
}
