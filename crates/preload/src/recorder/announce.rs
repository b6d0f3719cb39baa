//! Telling the recorder of new processes and libraries, and waiting until it holds their files.
//!
//! The waits are requests, which the recorder answers at once however many records it has yet to read.

use core::sync::atomic::Ordering::Relaxed;

use heft_wire::record::{Kind, MAX_TEXT};

use super::client::Client;
use super::process::{BRIEF_AMONG_MANY, FORKS, process};
use super::python;
use super::session::session;
use super::writer::Writer;
use crate::loader::{self, Object};

/// `parent` is the key of the process that this one was forked from, or 0 after an exec.
pub fn new_process<C: Client>(parent: u32, writer: &mut Writer) {
    // A running program may have done anything to its arguments, and must not be held up.
    let is_starting = parent == 0 && C::STARTS_WITH_PROCESS;
    let objects = || loader::first_objects().filter_map(|map| map.object());
    // A fork runs the files of its parent, which the recorder holds. So do most processes of a large build.
    let is_known =
        || process().is_one_of_many() && is_recorder_keeping_up() && objects().all(|object| is_held(&object));
    let waits = is_starting && !is_known();
    if process().is_one_of_many() {
        process().code.share_rules(session().region.shared_rules());
    }
    let origin = u64::from(FORKS.load(Relaxed)) << 32 | u64::from(parent);
    writer.stage(Kind::ProcessStart, &[origin], &[if is_starting { argument_bytes() } else { &[] }]);
    for object in objects() {
        if !waits {
            writer.publish();
        }
        writer.describe(&object);
        process().code.add(&object);
    }
    if waits {
        writer.request();
    }
    writer.publish();
    python::new_process();
    for object in objects() {
        python::new_library(&object, writer);
    }
    // Processes that come faster than the recorder can finish with them would use up the buffers, or lose faults.
    if (is_starting || parent != 0) && (writer.is_short_of_buffers() || session().region.header.is_overloaded()) {
        writer.wait_for_recorder();
    } else if waits {
        session().wake_recorder();
    }
}

/// The program is about to `dlopen` this path.
pub fn opening_library(path: &[u8], writer: &mut Writer) {
    writer.stage(Kind::LibraryOpening, &[], &[path]);
    // Programs often unpack a library, load it and delete it at once.
    if path.contains(&b'/') && !path.starts_with(b"/usr/") && !path.starts_with(b"/lib") {
        writer.request();
    }
    writer.publish();
}

/// A stack has a frame in a library that the recorder has not been told of.
pub fn new_library(writer: &mut Writer, object: &Object) {
    writer.describe(object);
    if !is_held(object) {
        writer.request();
    }
    writer.publish();
    process().note_library_change();
    python::new_library(object, writer);
}

pub fn unloaded_library(writer: &mut Writer, start: u64) {
    crate::python::library::forget_unloaded(start);
    writer.write(Kind::LibraryUnloaded, [start]);
    process().note_library_change();
}

fn is_held(object: &Object) -> bool {
    session().region.header.held_libraries.contains(object.path().to_bytes(), object.build_id().unwrap_or_default())
}

/// If it is, it will reach a new process's records while `/proc` still describes the same program.
fn is_recorder_keeping_up() -> bool {
    session().now().wrapping_sub(session().region.header.read_up_to.load(Relaxed)) < BRIEF_AMONG_MANY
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
