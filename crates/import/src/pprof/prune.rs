//! `drop_frames` and `keep_frames`, with which a profile asks its readers to hide the allocator. The rules are pprof's.

use heft_model::{FrameId, LocationId, Profile, SourceCaveat};
use regex::Regex;
use rustc_hash::FxHashMap;

use crate::caveats;

/// How much of a frame is dropped. Everything that the dropped function called goes too.
#[derive(Clone, Copy)]
enum Cut {
    Whole,
    /// The frame has lost an inlined function.
    Inlined,
}

#[derive(Default)]
pub struct Pruning(FxHashMap<FrameId, Cut>);

/// It must match a whole name.
fn compile(field: &str, pattern: &str) -> Result<Option<Regex>, SourceCaveat> {
    let regex = (!pattern.is_empty()).then(|| Regex::new(&format!("^({pattern})$")));
    regex.transpose().map_err(|_| caveats::frames_not_dropped(field, pattern))
}

/// A name as the patterns see it: up to its parameters.
fn without_parameters(name: &str) -> &str {
    let name = name.strip_prefix('.').unwrap_or(name);
    let is_part_of_name = |at: usize| {
        name[at..].starts_with("(anonymous namespace)")
            || (name[..at].ends_with("operator") && name[at..].starts_with("()"))
    };
    name.match_indices('(').find(|&(at, _)| !is_part_of_name(at)).map_or(name, |(at, _)| &name[..at])
}

impl Pruning {
    /// Also takes the dropped inlined functions out of the profile's frames.
    pub fn new(profile: &mut Profile, drop_frames: &str, keep_frames: &str) -> Result<Self, SourceCaveat> {
        let Some(dropped) = compile("drop_frames", drop_frames)? else { return Ok(Self::default()) };
        let kept = compile("keep_frames", keep_frames)?;
        let is_dropped = profile.names.map(|name| {
            let name = without_parameters(name);
            dropped.is_match(name) && !kept.as_ref().is_some_and(|kept| kept.is_match(name))
        });
        let mut cuts = FxHashMap::default();
        for id in (0..profile.frames.len() as u32).map(FrameId) {
            let locations = &mut profile.frames[id].locations;
            match locations.clone().find(|&at| is_dropped[profile.locations[LocationId(at)].function]) {
                Some(first) if first == locations.start => _ = cuts.insert(id, Cut::Whole),
                Some(first) => {
                    locations.end = first;
                    cuts.insert(id, Cut::Inlined);
                }
                None => {}
            }
        }
        Ok(Self(cuts))
    }

    /// What is left of a stack, which has its outermost frame first.
    pub fn apply<'a>(&self, stack: &'a [FrameId]) -> &'a [FrameId] {
        // Frames outside the first that is kept stay, or Go's `runtime\..*` would drop every stack at `runtime.main`.
        let outside = stack.iter().take_while(|frame| self.0.contains_key(frame)).count();
        let first_cut = (outside..stack.len()).find_map(|depth| Some((depth, *self.0.get(&stack[depth])?)));
        match first_cut {
            Some((depth, Cut::Whole)) => &stack[..depth],
            Some((depth, Cut::Inlined)) => &stack[..=depth],
            None => stack,
        }
    }
}
