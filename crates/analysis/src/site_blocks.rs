//! The sizes and the lifetimes of one site's blocks.

use heft_model::{Age, Amount, Event, Flow};
use heft_query::{Caveats, Gap, Metric, QueryError, Scope, Skimmed, Weight};

const AGES: usize = Age::LIMITS.len() + 1;
/// Blocks of up to 1 byte, up to 2, up to 4, and so on.
const SIZE_CLASSES: usize = u64::BITS as usize + 1;

#[derive(Default)]
pub struct SiteBlocks {
    /// Of the blocks that were allocated in the selected time, by powers of two. Empty classes are left out.
    pub sizes: Vec<SizeClass>,
    /// Of those that were freed in it: the nanoseconds that each class but the last stays under, and its blocks.
    pub lifetimes: Vec<(Option<u64>, i64)>,
    /// The blocks that were never freed, if the selected time is the whole recording.
    pub unfreed: Option<i64>,
    pub caveats: Caveats,
}

#[derive(Clone, Copy)]
pub struct SizeClass {
    /// The smallest and the largest that were seen in it.
    pub least: u64,
    pub greatest: u64,
    pub blocks: i64,
}

impl SiteBlocks {
    /// For the site in `function` that has this file and line.
    pub fn new(scope: &Scope<'_>, function: &str, source: Option<(String, u32)>) -> Result<Self, QueryError> {
        let mut caveats = scope.caveats(Metric::Allocated);
        if scope.is_of_dumps() || scope.run().origin.is_some() {
            caveats.add_gap(Gap::OnlyDumps, Weight::Voids);
            return Ok(Self { caveats, ..Self::default() });
        }
        let (paths, ticks, scale) = (scope.call_paths(), scope.ticks()?, scope.run().scale);
        let is_wanted = paths.all.map(|path| {
            let row = paths.row(path.line, Amount::default());
            row.function == function && row.source == source
        });
        let is_wanted = paths.of_site.map(|path| path.is_some_and(|path| is_wanted[path]));
        let mut sizes = [SizeClass { least: u64::MAX, greatest: 0, blocks: 0 }; SIZE_CLASSES];
        let (mut allocated, mut ages) = (0_i64, [0_i64; AGES]);
        let see = |_, _, step: Skimmed| {
            let Some((total, age)) = step.total(scale) else { return };
            if !is_wanted[total.site] || scope.is_inherited(total.site) {
                return;
            }
            if total.flow == Flow::Allocated {
                allocated = allocated.saturating_add(total.amount.block_parts);
            } else if let Some(parts) = age.and_then(|age| ages.get_mut(usize::from(age.0))) {
                *parts = parts.saturating_add(total.amount.block_parts);
            }
            if let Skimmed::Event(Event::Allocate { size, .. }) = step {
                let class = &mut sizes[(u64::BITS - size.saturating_sub(1).leading_zeros()) as usize];
                (class.least, class.greatest) = (class.least.min(size), class.greatest.max(size));
                class.blocks = class.blocks.saturating_add(total.amount.block_parts);
            }
        };
        scope.skim(ticks.clone(), |_, _| false, see)?.qualify(&mut caveats);

        let read = sizes.iter().map(|class| i128::from(class.blocks)).sum::<i128>().max(1);
        let scaled = |class: &SizeClass| {
            let parts = i128::from(class.blocks) * i128::from(allocated) / read;
            SizeClass { blocks: Amount::whole_blocks(parts as i64), ..*class }
        };
        let lifetime = |(class, &parts)| (Age::LIMITS.get(class).copied(), Amount::whole_blocks(parts));
        let unfreed = Amount::whole_blocks(ages.iter().copied().fold(allocated, i64::saturating_sub));
        Ok(Self {
            sizes: sizes.iter().filter(|class| class.blocks > 0).map(scaled).collect(),
            lifetimes: ages.iter().enumerate().map(lifetime).collect(),
            unfreed: (ticks == (0..u64::MAX)).then_some(unfreed),
            caveats,
        })
    }
}
