//! `--raw`: a dump with its names, which then reads without the program.

use std::collections::BTreeMap;
use std::io::{self, Write};

use anyhow::{Result, bail};
use heft_import::Dump;
use heft_report::names::printable;

use crate::load::Loaded;

pub fn write(loaded: &Loaded, output: &mut impl Write) -> Result<()> {
    let ([(dump, frames)], []) = (&loaded.dumps[..], &loaded.base[..]) else {
        bail!("--raw takes one dump and no base; a .heft recording holds its names already");
    };
    let frames = dump.addresses.iter().zip(frames).map(|(&address, &frame)| (address, &loaded.frames[frame as usize]));
    let named: BTreeMap<u64, _> = frames.filter(|(_, frame)| frame.is_named || frame.is_in_allocator).collect();
    let names = named.into_iter().map(|(address, frame)| match frame.is_in_allocator {
        // The reader will not have the libraries, so it can recognise an allocator's frames only by a name like this.
        true => (address, "malloc".into()),
        false => (address, frame.scopes.iter().map(|scope| &*scope.full).collect::<Vec<_>>().join("--")),
    });
    Ok(write_symbolised(&loaded.program, names, dump, output)?)
}

pub fn write_symbolised(
    program: &str,
    names: impl Iterator<Item = (u64, String)>,
    dump: &Dump,
    output: &mut impl Write,
) -> io::Result<()> {
    let mut names: BTreeMap<u64, String> = names.collect();
    // jeprof looks up the first address of a gperftools stack as it is written.
    for first in dump
        .records
        .iter()
        .filter(|_| !dump.is_jemallocs)
        .filter_map(|record| dump.addresses[record.stack.clone()].first())
    {
        names.get(first).cloned().map(|name| names.entry(first + 1).or_insert(name));
    }
    writeln!(output, "--- symbol\nbinary={}", printable(program))?;
    names.iter().try_for_each(|(address, name)| writeln!(output, "{address:#018x} {}", printable(name)))?;
    write!(output, "---\n--- heap\n{}", dump.text())
}
