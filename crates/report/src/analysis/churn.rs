//! `heft explain churn`.

use std::io::{self, Write};
use std::time::Duration;

use heft_analysis::{Chains, Churn, Refaults, Release, ShortLived, Sizes};
use heft_query::{CallPath, ToCurrent};

use super::layout::{callers, mention, paragraph, share, site_line, write_rest};
use super::{fields, gaps};
use crate::units::rough_time;
use crate::{Style, json, units};

/// The columns before a name.
const INDENT: usize = 13;
/// Text leaves out sites with fewer events than this, unless all are asked for.
const WORTH_SHOWING: i64 = 100;

fn sizes(Sizes { least, greatest }: Sizes) -> String {
    let [least, greatest] = [least, greatest].map(|size| units::bytes(size as i64));
    if least == greatest { least } else { format!("{least} to {greatest}") }
}

pub(super) fn short_lived_words(site: &ShortLived) -> String {
    let lifetime = rough_time(Duration::from_nanos(site.usual_lifetime()));
    let bytes = units::bytes(site.path.site.amount.bytes);
    format!("{} each, {bytes} in all; most live under {lifetime}.", sizes(site.sizes))
}

pub(super) fn chain_words(site: &Chains) -> String {
    let Sizes { least, greatest } = site.last_sizes;
    let (first, largest) = (units::bytes(site.first_sizes.least as i64), units::bytes(greatest as i64));
    let (last, advice) = match least == greatest {
        true => (largest.clone(), format!("Reserve {largest}.")),
        false => {
            (format!("{} on average", units::bytes(site.mean_last_size as i64)), format!("The largest is {largest}."))
        }
    };
    let steps = format!("{}{}", if least == greatest { "" } else { "up to " }, units::count(site.most_steps as i64));
    let (kind, copied) = (if site.is_realloc { "reallocs" } else { "copies" }, site.path.site.amount.bytes);
    let buffers = units::counted(site.buffers as i64, "buffer grows", "buffers grow");
    format!("{buffers} from {first} to {last} in {steps} {kind}, moving up to {}. {advice}", units::bytes(copied))
}

/// Its id, and what to do about it.
fn release_words(release: Release) -> (&'static str, &'static str) {
    match release {
        Release::HeapTrimmed => (
            "heap-trimmed",
            "The allocator keeps shrinking the heap: reuse the memory, or raise glibc's MALLOC_TRIM_THRESHOLD_ and \
             MALLOC_MMAP_THRESHOLD_.",
        ),
        Release::AllocatorUnmaps => (
            "allocator-unmaps",
            "The allocator keeps giving them back: reuse the memory, or raise glibc's MALLOC_MMAP_THRESHOLD_ and \
             MALLOC_TRIM_THRESHOLD_, or jemalloc's dirty_decay_ms.",
        ),
        Release::ProgramUnmaps => ("program-unmaps", "The program unmaps or discards them itself: keep the mapping."),
        Release::ThreadEnds => ("thread-ends", "They are the stacks of threads that come and go: keep a pool."),
        Release::Unknown => ("unknown", "They are unmapped or discarded in between: reuse the memory."),
    }
}

pub(super) fn refault_words(site: &Refaults) -> String {
    let (amount, pages) = (site.path.site.amount, units::counted(site.pages as i64, "page", "pages"));
    let owner = site.owner.as_ref().map(|owner| format!(" allocated by {}", mention(owner))).unwrap_or_default();
    let (time, advice) = (units::nanoseconds(amount.nanoseconds), release_words(site.release).1);
    format!("On {pages}{owner}, taking {time}. {advice}")
}

struct Sections<'a, W> {
    top: usize,
    style: Style,
    output: &'a mut W,
}

impl<W: Write> Sections<'_, W> {
    fn write<T>(
        &mut self,
        (heading, figures): (&str, String),
        sites: &[T],
        path_of: fn(&T) -> &CallPath,
        words: fn(&T) -> String,
    ) -> io::Result<()> {
        let Self { top, style, ref mut output } = *self;
        let count = |site: &T| path_of(site).site.amount.blocks();
        let sites = &sites[..sites.partition_point(|site| top == usize::MAX || count(site) >= WORTH_SHOWING)];
        let figures = if sites.is_empty() { "none to speak of" } else { &figures };
        writeln!(output, "\n{} {figures}", style.bold(&format!("{heading}:")))?;
        for site in sites.iter().take(top) {
            writeln!(output, "{:>11}  {}", units::count(count(site)), site_line(&path_of(site).site, INDENT, style))?;
            let callers = callers(path_of(site)).filter(|_| path_of(site).callers[0].function != "main");
            callers.into_iter().chain([words(site)]).try_for_each(|text| paragraph(&text, INDENT, style, output))?;
        }
        write_rest(sites.len(), top, INDENT, output)
    }
}

fn headline(churn: &Churn) -> String {
    match (&churn.short_lived, &churn.refaults) {
        (None, None) => "This recording cannot say what is wasted.".into(),
        (None, Some(_)) => "Only page faults were recorded.".into(),
        (Some(_), _) => {
            let allocations = units::counted(churn.allocated.blocks(), "allocation", "allocations");
            format!("{allocations}, of {} in all.", units::bytes(churn.allocated.bytes))
        }
    }
}

/// `top` is the most sites in each section.
pub fn write_text(churn: &impl ToCurrent<Churn>, top: usize, style: Style, output: &mut impl Write) -> io::Result<()> {
    let churn = &*churn.to_current();
    writeln!(output, "{}", headline(churn))?;
    let mut sections = Sections { top, style, output };
    if let Some(sites) = &churn.short_lived {
        let (count, share) = (units::count(churn.temporary.blocks()), share(churn.temporary_percent()));
        let figures = format!("{count} ({share}) are freed within 1 ms");
        sections.write(("Short-lived blocks", figures), sites, |site| &site.path, short_lived_words)?;
    }
    if let Some(sites) = &churn.chains {
        let figures = format!("reserving would save {} allocations", units::count(churn.avoidable().blocks()));
        sections.write(("Buffers that grow step by step", figures), sites, |site| &site.path, chain_words)?;
    }
    if let Some(sites) = &churn.refaults {
        let [repeats, all] = [churn.refaulted().samples, churn.zero_fills].map(units::count);
        let time = units::nanoseconds(churn.refaulted().nanoseconds);
        let figures = format!("{repeats} of {all} zero-fill faults are repeats, taking {time}");
        sections.write(("Pages that fault again and again", figures), sites, |site| &site.path, refault_words)?;
    }
    gaps::write(&churn.caveats, style, output)
}

fn short_lived_fields(site: &ShortLived) -> fields::ShortLived {
    let lifetimes = site.lifetimes.map(|(under_nanoseconds, blocks)| fields::Lifetime { under_nanoseconds, blocks });
    fields::ShortLived {
        path: (&site.path).into(),
        blocks: site.path.site.amount.blocks(),
        bytes: site.path.site.amount.bytes,
        allocations: site.allocated.blocks(),
        least_size: site.sizes.least,
        greatest_size: site.sizes.greatest,
        lifetimes: lifetimes.into(),
        text: short_lived_words(site),
    }
}

fn chain_fields(site: &Chains) -> fields::Chains {
    fields::Chains {
        path: (&site.path).into(),
        kind: if site.is_realloc { "realloc" } else { "copy" },
        buffers: site.buffers,
        avoidable_allocations: site.path.site.amount.blocks(),
        moved_bytes: site.path.site.amount.bytes,
        most_steps: site.most_steps,
        least_first_size: site.first_sizes.least,
        mean_last_size: site.mean_last_size,
        greatest_last_size: site.last_sizes.greatest,
        text: chain_words(site),
    }
}

fn refault_fields(site: &Refaults) -> fields::Refaults {
    fields::Refaults {
        path: (&site.path).into(),
        faults: site.path.site.amount.samples,
        nanoseconds: site.path.site.amount.nanoseconds,
        pages: site.pages,
        owner: site.owner.as_ref().map(Into::into),
        cause: release_words(site.release).0,
        text: refault_words(site),
    }
}

pub fn write_json(churn: &impl ToCurrent<Churn>, top: usize, output: &mut impl Write) -> io::Result<()> {
    let churn = &*churn.to_current();
    fn list<T, F>(sites: &Option<Vec<T>>, top: usize, fields: fn(&T) -> F) -> Option<Vec<F>> {
        sites.as_ref().map(|sites| sites.iter().take(top).map(fields).collect())
    }
    let fields = fields::Churn {
        question: "churn",
        answered: churn.is_answered(),
        text: headline(churn),
        allocations: churn.short_lived.as_ref().map(|_| churn.allocated.blocks()),
        temporary: churn.short_lived.as_ref().map(|_| churn.temporary.blocks()),
        avoidable_allocations: churn.chains.as_ref().map(|_| churn.avoidable().blocks()),
        zero_fills: churn.refaults.as_ref().map(|_| churn.zero_fills),
        repeated_zero_fills: churn.refaults.as_ref().map(|_| churn.refaulted().samples),
        short_lived: list(&churn.short_lived, top, short_lived_fields),
        chains: list(&churn.chains, top, chain_fields),
        refaults: list(&churn.refaults, top, refault_fields),
        gaps: gaps::fields(&churn.caveats),
        caveats: (&churn.caveats).into(),
    };
    json::write_line(&fields, output)
}
