//! From a file to its patches.

use std::collections::BTreeMap;
use std::ops::Range;

use heft_wire::patch::{Action, Call, MAX_MAPPERS, MAX_REPLACED, Patch, Purpose};

use crate::allocators::{self, Allocator, Entry};
use crate::binary::{Binary, Function};
use crate::relocate::{only_jump, relocate};
use crate::{Hook, Obstacle, Refusal, inlining};

/// Functions this close have nothing but padding between them.
const MAX_PADDING: u64 = 64;
/// In a stripped file, this much between two of an allocator's functions is taken for a static one of the same source.
const MAX_UNNAMED: u64 = 1024;

/// Something in a file that concerns patching.
pub struct Finding {
    pub purpose: Purpose,
    /// The allocator's name, or those of the hooked functions.
    pub names: Vec<String>,
    pub patches: Result<Vec<Patch>, Refusal>,
    pub mappers: [[u64; 2]; MAX_MAPPERS],
}

pub fn inspect(binary: &Binary<'_>, hooks: &[Hook]) -> Vec<Finding> {
    let mut findings = Vec::from_iter(pool(binary, hooks));
    // A program that is wrapped by the crate `heft-alloc` reports its blocks itself.
    if binary.imports().any(|name| name == b"heft_hook_serve") {
        return findings;
    }
    findings.extend(allocators::find(binary).iter().map(|allocator| Finding {
        purpose: Purpose::Allocator,
        names: vec![allocator.name.into()],
        patches: allocator_patches(binary, allocator),
        mappers: merged_ranges(&allocator.mappers, if binary.is_stripped() { MAX_UNNAMED } else { MAX_PADDING }),
    }));
    if binary.imports().any(|name| str::from_utf8(name).is_ok_and(allocators::is_own_name)) {
        let (names, mappers) = Default::default();
        findings.push(Finding { purpose: Purpose::Importer, names, patches: Ok(Vec::new()), mappers });
    }
    findings
}

/// The allocators that its symbols show.
pub fn allocator_names(binary: &Binary<'_>) -> Vec<&'static str> {
    allocators::find(binary).iter().map(|allocator| allocator.name).collect()
}

fn pool(binary: &Binary<'_>, hooks: &[Hook]) -> Option<Finding> {
    let (mut names, mut entries) = (Vec::new(), Vec::new());
    for hook in hooks {
        let functions = hook.functions(binary);
        names.extend((!functions.is_empty()).then(|| hook.name.clone()));
        entries.extend(functions.into_iter().map(|function| Entry { function, call: hook.call, is_standard: false }));
    }
    if names.is_empty() {
        return None;
    }
    // Go's functions have a calling convention of their own, and run on stacks too small for a hook.
    let patches = if binary.is_go() { Err(Refusal::Go) } else { patches(binary, &entries, &[], |_| false) };
    Some(Finding { purpose: Purpose::Pool, names, patches, mappers: Default::default() })
}

fn allocator_patches(binary: &Binary<'_>, allocator: &Allocator<'_>) -> Result<Vec<Patch>, Refusal> {
    let patches = patches(binary, &allocator.entries, &allocator.slow_paths, allocator.is_internal)?;
    patches.iter().any(|patch| patch.call.action == Action::Free).then_some(patches).ok_or(Refusal::NoFree)
}

fn patches(
    binary: &Binary<'_>,
    entries: &[Entry<'_>],
    slow_paths: &[Function<'_>],
    is_internal: fn(&str) -> bool,
) -> Result<Vec<Patch>, Refusal> {
    if binary.checks_its_code() {
        return Err(Refusal::ChecksItsCode);
    }
    let mut by_address: BTreeMap<u64, Vec<&Entry<'_>>> = BTreeMap::new();
    for entry in entries.iter().filter(|entry| entry.function.is_whole()) {
        by_address.entry(entry.function.range.start).or_default().push(entry);
    }
    let mut patches = Vec::new();
    for aliases in by_address.values() {
        let (function, call) = (&aliases[0].function, shared_call(aliases)?);
        // Such an entry may be too short, and the one that it jumps to sees the same call.
        let next = only_jump(binary, &function.range).and_then(|target| by_address.get(&target));
        let is_standard = aliases.iter().all(|alias| alias.is_standard);
        let covers = |next: &&Entry<'_>| {
            means_the_same(next.call, call)
                && next.function.range != function.range
                && (is_standard || !next.is_standard)
        };
        if next.is_some_and(|next| next.iter().any(covers)) {
            continue;
        }
        let is_cold_part = |it: &&Entry<'_>| {
            it.function.is_cold_part() && aliases.iter().any(|alias| alias.function.stem() == it.function.stem())
        };
        let cold_parts = Vec::from_iter(entries.iter().filter(is_cold_part).map(|it| it.function.range.clone()));
        let patch = patch(binary, function, &cold_parts, call, is_standard);
        patches.push(patch.map_err(|obstacle| Refusal::Function { function: shown(function), obstacle })?);
    }
    let copies = entries.iter().map(|entry| &entry.function).filter(|it| !by_address.contains_key(&it.range.start));
    let inner = Vec::from_iter(copies.chain(slow_paths).filter(|it| !it.is_cold_part()));
    inlining::check(binary, &inner, |caller| {
        let mut own = entries.iter().map(|entry| &entry.function).chain(slow_paths);
        is_internal(caller.stem()) || own.any(|it| it.stem() == caller.stem())
    })?;
    Ok(patches)
}

fn shown(function: &Function<'_>) -> String {
    heft_symbols::demangle(function.stem())
}

fn means_the_same(first: Call, second: Call) -> bool {
    let meaning = |call: Call| {
        let action = if call.action == Action::AllocateDirectly { Action::Allocate } else { call.action };
        (action, call.size, call.count, call.block, call.arena)
    };
    meaning(first) == meaning(second)
}

/// A linker merges functions that have the same code, whatever they mean.
fn shared_call(aliases: &[&Entry<'_>]) -> Result<Call, Refusal> {
    let first = aliases[0];
    if let Some(other) = aliases.iter().find(|other| !means_the_same(other.call, first.call)) {
        return Err(Refusal::Merged(shown(&first.function), shown(&other.function)));
    }
    Ok(Call { keeps_registers: aliases.iter().any(|alias| alias.call.keeps_registers), ..first.call })
}

fn patch(
    binary: &Binary<'_>,
    function: &Function<'_>,
    cold_parts: &[Range<u64>],
    call: Call,
    has_only_standard_names: bool,
) -> Result<Patch, Obstacle> {
    if function.is_indirect {
        return Err(Obstacle::Indirect);
    }
    let relocation = relocate(binary, &function.range, cold_parts)?;
    let (bytes, mut replaced) = (binary.code(&relocation.replaced), [0; MAX_REPLACED]);
    replaced.get_mut(..bytes.len()).ok_or(Obstacle::Immovable)?.copy_from_slice(bytes);
    Ok(Patch {
        address: relocation.replaced.start,
        call: Call { moves_call: relocation.moves_call, ..call },
        moved: relocation.moved,
        replaced,
        replaced_length: bytes.len() as u32,
        has_only_standard_names: has_only_standard_names.into(),
    })
}

fn merged_ranges(functions: &[Function<'_>], max_gap: u64) -> [[u64; 2]; MAX_MAPPERS] {
    let mut ranges = Vec::from_iter(functions.iter().map(|function| [function.range.start, function.range.end]));
    ranges.sort_unstable();
    ranges.dedup_by(|next, last| {
        let is_adjacent = next[0] <= last[1].saturating_add(max_gap);
        last[1] = if is_adjacent { last[1].max(next[1]) } else { last[1] };
        is_adjacent
    });
    std::array::from_fn(|index| ranges.get(index).copied().unwrap_or_default())
}
