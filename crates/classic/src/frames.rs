//! Frames, named as the classic tools name them.

use std::ops::Range;

use heft_import::Resolver;
use heft_model::{LocationId, Profile, file_name, is_allocator_library, is_system_path};
use heft_symbols::demangle_in_full;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::names::short;

#[derive(Clone, Debug, Default)]
pub struct Scope {
    pub short: String,
    pub full: String,
    /// The file and the line.
    pub source: Option<(String, u32)>,
    /// Tells functions of one short name apart: `@` and an address, or nothing.
    pub suffix: String,
}

#[derive(Clone, Debug, Default)]
pub struct Frame {
    pub address: u64,
    /// The function, then those inlined into it. Never empty.
    pub scopes: Vec<Scope>,
    pub is_named: bool,
    pub is_in_allocator: bool,
    /// The resolver's library, and the function's addresses in it.
    pub routine: Option<(usize, Range<u64>)>,
    /// Whether the function has a symbol with its own name. Only then do the classic tools tell apart two with one name.
    is_told_apart: bool,
}

fn nameless(label: String) -> Vec<Scope> {
    vec![Scope { short: label.clone(), full: label, ..Scope::default() }]
}

/// The resolver's frames, in its order. Those from `first_of_base` on are only in the base.
pub fn of_dumps(resolver: &Resolver, first_of_base: usize, keeps_templates: bool) -> Vec<Frame> {
    let mut names = FxHashMap::<&str, (String, String)>::default();
    let mut scope = |mangled, source| {
        let (short, full) = names.entry(mangled).or_insert_with(|| {
            let full = demangle_in_full(without_address(mangled));
            (short(&full, keeps_templates), full)
        });
        Scope { short: short.clone(), full: full.clone(), source, suffix: String::new() }
    };
    let frames = resolver.frames.iter().map(|frame| {
        let library = frame.library.map(|index| &resolver.libraries[index]);
        let path = library.map(|library| library.path.to_string_lossy()).unwrap_or_default();
        let symbol = frame.code.symbol.as_ref();
        let named = frame.code.scopes.iter().enumerate().filter_map(|(index, inner)| {
            let name = inner.name.as_deref().or(symbol.filter(|_| index == 0).map(|symbol| &*symbol.name))?;
            Some(scope(name, inner.file_as_binutils().zip(Some(inner.line))))
        });
        let mut scopes: Vec<Scope> = named.collect();
        // The classic tools find no inline frames in glibc, and scripts expect none.
        if is_system_path(&path) && ["/libc.so", "/ld-linux"].iter().any(|name| path.contains(name)) {
            scopes.drain(..scopes.len().saturating_sub(1));
        }
        let mut is_told_apart = false;
        if let Some(by_symbol) = symbol.map(|symbol| scope(&symbol.name, None)) {
            if scopes.is_empty() {
                scopes.push(by_symbol.clone());
            }
            is_told_apart = by_symbol.full.starts_with(&scopes[0].short);
            // Debug data gives a local C++ function no namespace or parameters.
            let is_bare = frame
                .code
                .scopes
                .first()
                .and_then(|outer| outer.name.as_ref())
                .is_some_and(|name| !name.starts_with('_'));
            if is_bare && symbol.is_some_and(|symbol| symbol.name.starts_with("_Z")) {
                is_told_apart = by_symbol.full.starts_with(&by_symbol.short);
                scopes[0] = Scope { source: scopes[0].source.take(), ..by_symbol };
            } else if is_told_apart {
                scopes[0] = Scope { source: scopes[0].source.take(), ..by_symbol };
            }
        }
        let (is_named, name) = (!scopes.is_empty(), file_name(&path));
        if !is_named {
            let has_file = library.is_some_and(|library| library.problem.is_none());
            scopes = nameless(if has_file {
                format!("{name}+{:#x}", frame.offset)
            } else {
                format!("{:#018x}", frame.address)
            });
        }
        let routine = frame.library.zip(symbol.map(|symbol| symbol.range.clone()));
        Frame {
            address: frame.address,
            scopes,
            is_named,
            is_in_allocator: is_allocator_library(name),
            routine,
            is_told_apart,
        }
    });
    let mut frames: Vec<Frame> = frames.collect();
    tell_namesakes_apart(&mut frames, first_of_base);
    frames
}

/// Symbolised files that the classic tools wrote have `<ADDRESS>` after some names.
fn without_address(name: &str) -> &str {
    let split = name.strip_suffix('>').and_then(|rest| rest.rsplit_once('<'));
    split
        .filter(|(_, digits)| digits.len() == 16 && digits.bytes().all(|byte| byte.is_ascii_hexdigit()))
        .map_or(name, |(name, _)| name)
}

/// A function of another build takes the suffix of the one with its full name, so that the two cancel.
fn tell_namesakes_apart(frames: &mut [Frame], first_of_base: usize) {
    let own_libraries: FxHashSet<usize> =
        frames[..first_of_base].iter().filter_map(|frame| Some(frame.routine.as_ref()?.0)).collect();
    let start = |frame: &Frame| {
        frame
            .routine
            .as_ref()
            .filter(|(library, _)| frame.is_told_apart && own_libraries.contains(library))
            .map(|(_, range)| range.start)
    };
    let (mut starts, mut by_full_name) = (FxHashMap::<String, FxHashSet<u64>>::default(), FxHashMap::default());
    for (frame, start) in frames.iter().filter_map(|frame| Some((frame, start(frame)?))) {
        starts.entry(frame.scopes[0].short.clone()).or_default().insert(start);
        by_full_name.entry(frame.scopes[0].full.clone()).or_insert(start);
    }
    for frame in frames.iter_mut().filter(|frame| frame.is_told_apart) {
        let start = start(frame).or_else(|| by_full_name.get(&frame.scopes[0].full).copied());
        if let Some(start) = start.filter(|_| starts.get(&frame.scopes[0].short).is_some_and(|starts| starts.len() > 1))
        {
            frame.scopes[0].suffix = format!("@{start:x}");
        }
    }
}

/// A recording's frames, in its order.
pub fn of_recording(profile: &Profile, keeps_templates: bool) -> impl Iterator<Item = Frame> {
    profile.frames.values().map(move |frame| {
        let locations = || frame.locations.clone().map(|id| &profile.locations[LocationId(id)]);
        let scopes = locations().map(|location| {
            let (full, file) = (
                profile.names[location.function].to_string(),
                location.file.map(|file| profile.names[file].to_string()),
            );
            Scope {
                short: short(&full, keeps_templates),
                full,
                source: file.zip(Some(location.line)),
                suffix: String::new(),
            }
        });
        Frame {
            address: frame.offset,
            scopes: scopes.collect(),
            is_named: locations().all(|location| location.is_named),
            is_in_allocator: is_allocator_library(profile.libraries[frame.library].name()),
            ..Frame::default()
        }
    })
}
