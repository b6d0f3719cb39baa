//! Faults, one by one. Each is written as it is read, since there may be millions.

use std::io::{self, Write};
use std::ops::ControlFlow;

use heft_model::{Fault, FaultGroup, Profile, file_name};
use heft_query::{SelectedFaults, ToCurrent};
use serde::Serialize;

use crate::{Style, csv, json, names, units};

#[derive(Serialize)]
struct Fields<'a> {
    start: u64,
    duration: u64,
    pid: u32,
    process: &'a str,
    tid: u32,
    thread: &'a str,
    kind: &'static str,
    address: u64,
    size: u64,
    file: &'a str,
    offset: Option<u64>,
}

impl<'a> Fields<'a> {
    fn new(profile: &'a Profile, fault: &Fault) -> Self {
        let FaultGroup { site, kind, size, file, .. } = profile.fault_groups[fault.group];
        let (thread, process) = (profile.sites[site].thread, &profile.processes[profile.process_of(site)]);
        Self {
            start: fault.start,
            duration: fault.duration,
            pid: process.pid,
            process: process.name(),
            tid: profile.threads[thread].tid,
            thread: profile.thread_name(thread),
            kind: kind.name(),
            address: fault.address,
            size,
            file: &profile.names[file],
            offset: profile.mappings[fault.mapping].offset_of(fault.address),
        }
    }
}

/// Returns whether any were left out.
fn write_each(
    faults: &SelectedFaults<'_>,
    top: usize,
    mut write: impl FnMut(usize, Fields<'_>) -> io::Result<()>,
) -> io::Result<bool> {
    let mut indices = 0..top;
    let stop = faults.in_order(|fault| match indices.next().map(|at| write(at, Fields::new(faults.profile, fault))) {
        Some(Ok(())) => ControlFlow::Continue(()),
        Some(Err(error)) => ControlFlow::Break(Err(error)),
        None => ControlFlow::Break(Ok(true)),
    });
    stop.map_err(io::Error::other)?.unwrap_or(Ok(false))
}

pub fn write_text<'a>(
    faults: &impl ToCurrent<SelectedFaults<'a>>,
    top: usize,
    style: Style,
    output: &mut impl Write,
) -> io::Result<()> {
    let faults = &*faults.to_current();
    let line = |[start, duration, thread, kind, address, size, place]: [&str; 7]| {
        format!("{start:>14} {duration:>9}  {thread:24} {kind:14} {address:>14} {size:>9}  {place}")
    };
    let heading = line(["start (s)", "duration", "thread", "kind", "address", "size", "mapping"]);
    writeln!(output, "{}", style.faint(&heading))?;
    let has_more = write_each(faults, top, |_, fault| {
        let start = format!("{}.{:09}", fault.start / 1_000_000_000, fault.start % 1_000_000_000);
        let thread = format!("{} ({})", names::printable(fault.thread), fault.tid);
        let place = match fault.offset {
            Some(offset) => format!("{}+{offset:#x}", file_name(fault.file)),
            None => fault.file.into(),
        };
        let (duration, size) = (units::nanoseconds(fault.duration as i64), units::bytes(fault.size as i64));
        let address = format!("{:#x}", fault.address);
        writeln!(
            output,
            "{}",
            line([&start, &duration, &thread, fault.kind, &address, &size, &names::printable(&place)])
        )
    })?;
    if has_more {
        writeln!(output, "{}", style.faint(&format!("{:>14} more; --top 0 shows all", "…")))?;
    }
    Ok(())
}

pub fn write_json<'a>(
    faults: &impl ToCurrent<SelectedFaults<'a>>,
    top: usize,
    output: &mut impl Write,
) -> io::Result<()> {
    let faults = &*faults.to_current();
    let mut head = Vec::new();
    json::write_with_caveats(&serde_json::json!({ "unit": "nanoseconds" }), &faults.caveats(), &mut head)?;
    output.write_all(head.strip_suffix(b"}\n").unwrap_or_default())?;
    output.write_all(b",\"events\":[")?;
    write_each(faults, top, |index, fault| {
        output.write_all(&b","[..index.min(1)])?;
        Ok(serde_json::to_writer(&mut *output, &fault)?)
    })?;
    writeln!(output, "]}}")
}

pub fn write_csv<'a>(
    faults: &impl ToCurrent<SelectedFaults<'a>>,
    top: usize,
    output: &mut impl Write,
) -> io::Result<()> {
    let faults = &*faults.to_current();
    writeln!(output, "start_ns,duration_ns,pid,process,tid,thread,kind,address,size,file,offset")?;
    let write = |_, fault: Fields<'_>| {
        let Fields { start, duration, pid, tid, kind, address, size, .. } = fault;
        let [process, thread, file] = [fault.process, fault.thread, fault.file].map(csv::cell);
        let offset = fault.offset.map(|offset| offset.to_string()).unwrap_or_default();
        writeln!(output, "{start},{duration},{pid},{process},{tid},{thread},{kind},{address:#x},{size},{file},{offset}")
    };
    write_each(faults, top, write).map(|_| ())
}
