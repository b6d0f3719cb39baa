//! Chrome's trace events in JSON, which Perfetto opens: a slice for each fault, and counters for each process.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::ops::ControlFlow;

use heft_model::{Column, Fault, GroupId};
use heft_query::export::{Gauge, Trace, Track};
use heft_query::{SelectedFaults, ToCurrent};
use serde_json::{Value, json};

use crate::caveats;

/// The format counts in microseconds. This keeps every nanosecond.
fn microseconds(nanoseconds: u64) -> String {
    format!("{}.{:03}", nanoseconds / 1000, nanoseconds % 1000)
}

pub fn write<'a>(trace: &impl ToCurrent<Trace<'a>>, output: &mut impl Write) -> io::Result<()> {
    let trace = &*trace.to_current();
    let (profile, caveats) = (trace.profile, &trace.caveats);
    let facts = json!({
        "sampled": caveats.sample_period().is_some(), "lost": caveats.lost(), "warnings": caveats::warnings(caveats),
        "caveats": caveats::all(caveats),
    });
    let processes = trace.processes.iter().map(|(&pid, (name, _))| ("process_name", pid, pid, *name));
    let threads = profile.threads.iter().map(|(id, thread)| ((profile.processes[thread.process].pid, thread.tid), id));
    let threads: BTreeMap<_, _> = threads.filter(|((pid, _), _)| trace.processes.contains_key(pid)).collect();
    let threads = threads.into_iter().map(|((pid, tid), id)| ("thread_name", pid, tid, profile.thread_name(id)));

    write!(output, r#"{{"traceEvents":["#)?;
    for (index, (what, pid, tid, name)) in processes.chain(threads).enumerate() {
        let event = json!({ "ph": "M", "name": what, "pid": pid, "tid": tid, "args": { "name": name } });
        write!(output, "{}\n{event}", if index == 0 { "" } else { "," })?;
    }
    for (&pid, (_, tracks)) in &trace.processes {
        tracks.iter().try_for_each(|track| write_counter(pid, track, output))?;
    }
    trace.faults.iter().try_for_each(|faults| write_faults(trace, faults, output))?;
    writeln!(output, "\n],\"displayTimeUnit\":\"ns\",\"otherData\":{facts}}}")
}

fn write_counter(pid: u32, track: &Track, output: &mut impl Write) -> io::Result<()> {
    let name = match track.gauge {
        Gauge::Heap => "Heap bytes",
        Gauge::AllocationRate => "Bytes a second",
        Gauge::Rss => "RSS bytes",
        Gauge::Faults => "Page faults",
    };
    let changes = |&bucket: &usize| bucket == 0 || track.layers.iter().any(|(_, it)| it[bucket] != it[bucket - 1]);
    for bucket in (0..track.grid.count).filter(changes) {
        let time = microseconds(track.grid.start + track.grid.step * bucket as u64);
        let values: Value = track.layers.iter().map(|(layer, values)| (*layer, values[bucket])).collect();
        write!(output, ",\n{{\"ph\":\"C\",\"name\":\"{name}\",\"pid\":{pid},\"ts\":{time},\"args\":{values}}}")?;
    }
    Ok(())
}

fn write_faults(trace: &Trace<'_>, faults: &SelectedFaults<'_>, output: &mut impl Write) -> io::Result<()> {
    let profile = trace.profile;
    // There may be millions of faults, so what a group has in common is encoded once.
    let common: Column<GroupId, String> = profile.fault_groups.map(|group| {
        let thread = &profile.threads[profile.sites[group.site].thread];
        let (kind, pid, tid) = (group.kind.name(), profile.processes[thread.process].pid, thread.tid);
        let owner = group.owner.site().map_or(profile.owner_name(group), |site| trace.functions[site]);
        let [function, owner, file] = [trace.functions[group.site], owner, &profile.names[group.file]].map(Value::from);
        let arguments = format!(r#""function":{function},"owner":{owner},"file":{file},"size":{}"#, group.size);
        format!(r#""ph":"X","cat":"fault","name":"{kind}","pid":{pid},"tid":{tid},"args":{{{arguments}"#)
    });
    let stop = faults.in_order(|&Fault { start, duration, address, group, .. }| {
        let (common, start, duration) = (&common[group], microseconds(start), microseconds(duration));
        let written =
            write!(output, ",\n{{{common},\"address\":\"{address:#x}\"}},\"ts\":{start},\"dur\":{duration}}}");
        written.map_or_else(ControlFlow::Break, ControlFlow::Continue)
    });
    stop.map_err(io::Error::other)?.map_or(Ok(()), Err)
}
