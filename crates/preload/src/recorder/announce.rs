//! Telling the recorder of new processes and libraries, and waiting until it holds their files.

use core::sync::atomic::Ordering::Relaxed;

use heft_wire::Region;
use heft_wire::record::{Kind, MAX_TEXT};

use super::client::Client;
use super::process::{BRIEF_IN_CROWD, process};
use super::session::session;
use super::writer::Writer;
use crate::loader::{self, Object};

/// `parent` is the key of the process that this one was forked from, or 0 after an exec.
pub fn new_process<C: Client>(parent: u32, writer: &mut Writer) {
    // A running program may have done anything to its arguments, and must not be held up.
    let is_starting = parent == 0 && C::STARTS_WITH_PROCESS;
    let arguments = if is_starting { argument_bytes() } else { &[] };
    writer.write_with_text(Kind::ProcessStart, &[parent.into()], &[arguments]);
    let (header, mut may_run_on) = (session().region.header, process().is_in_crowd() && is_recorder_keeping_up());
    for object in loader::first_objects().filter_map(|map| map.object()) {
        may_run_on = may_run_on
            && header.held_libraries.contains(object.path().to_bytes(), object.build_id().unwrap_or_default());
        writer.describe(&object);
        process().code.add(&object);
    }
    // A forked child runs the same files as its parent, which the recorder already holds.
    if is_starting && !may_run_on {
        writer.wait_for_recorder();
    }
}

/// The program is about to `dlopen` this path.
pub fn opening_library(path: &[u8], writer: &mut Writer) {
    writer.write_with_text(Kind::LibraryOpening, &[], &[path]);
    // Programs often unpack a library, load it and delete it at once.
    if path.contains(&b'/') && !path.starts_with(b"/usr/") && !path.starts_with(b"/lib") {
        writer.wait_for_recorder();
    }
}

/// A stack has a frame in a library that the recorder has not been told of.
pub fn new_library(writer: &mut Writer, object: &Object) {
    writer.describe(object);
    writer.wait_for_recorder();
}

/// Processes wait for one that does not, which keeps them from using up the lanes and the buffers of faults.
fn is_recorder_keeping_up() -> bool {
    let Region { header, lanes, .. } = session().region;
    let lag = session().now().wrapping_sub(header.read_up_to.load(Relaxed));
    lag < BRIEF_IN_CROWD && (header.lanes_used.load(Relaxed) as usize) < lanes.len() / 2
}

/// The arguments, which the kernel lays end to end.
fn argument_bytes() -> &'static [u8] {
    let mut arguments = loader::initial_arguments().iter().map(|argument| argument.to_bytes_with_nul().as_ptr_range());
    let Some(mut all) = arguments.next() else { return &[] };
    for argument in arguments {
        if argument.start == all.end {
            all.end = argument.end;
        }
    }
    // SAFETY: the range is made of whole arguments with no gap between them.
    unsafe { core::slice::from_raw_parts(all.start, all.end.offset_from_unsigned(all.start).min(MAX_TEXT)) }
}
