//! A library's file: the search for allocators, the moving of instructions, names, types, and Go's and DWARF's tables.
#![no_main]

use std::path::Path;

use heft_patch::Binary;
use heft_symbols::data::{DataSymbols, TypeKind};
use heft_symbols::{DebugFrame, GoTable, Image, Lookup, Names, Symbols};
use heft_unwind::Rule;

/// The seed's code and variables lie below this.
const ADDRESSES: u64 = 0x2000;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let (image, path, lookup) = (Image::from(input.to_vec()), Path::new("/nowhere/library.so"), Lookup::default());
    let Some(binary) = Binary::parse(&image) else { return };
    heft_patch::inspect(&binary, &["Pool::take(arena, size)".parse().unwrap()]);

    let (symbols, frames, go) = (Symbols::load(&image, path, &lookup), DebugFrame::of(&image), GoTable::of(&image));
    for address in binary.functions(|_| true).iter().take(32).map(|function| function.range.start) {
        symbols.locations(address, symbols.describe(address), &mut Names::default());
        _ = frames.as_ref().map(|frames| Rule::find(&frames.tables(), address.wrapping_add(1)));
        _ = go.as_ref().map(|go| (go.symbol_at(address), go.rule(address)));
    }

    let data = DataSymbols::load(&image, path, &lookup);
    let Some(mut types) = data.types() else { return };
    for address in (0..ADDRESSES).step_by(8).filter(|&address| data.variable(address, false).is_some()) {
        data.class_of_vtable(address);
        if let Some(variable) = types.of_variable(address, false)
            && let TypeKind::Record(record) = &variable.kind
        {
            for member in &record.members {
                types.get(member.type_id);
            }
        }
    }
});
