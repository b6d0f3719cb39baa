//! Announcing the interpreter and its code objects.

use core::sync::atomic::{AtomicBool, Ordering::Relaxed};

use heft_python::{Memory, Text};
use heft_wire::python::{NoFrames, Python};
use heft_wire::record::{MAX_TEXT, PythonKind};

use crate::loader::{self, Object};
use crate::python::library::{self, Library};
use crate::python::memory::{self, Checked};
use crate::python::{code_objects, evaluator, readers, thread_state};
use crate::recorder::process::process;
use crate::recorder::session::session;
use crate::recorder::writer::Writer;

static HAS_MISSED_STATE: AtomicBool = AtomicBool::new(false);

pub fn wish() -> Python {
    Python::of(session().region.header.python.load(Relaxed))
}

/// A fork or a second recording finds Python afresh, among the libraries that it announces.
pub fn new_process() {
    if library::forget() {
        readers::forget();
    }
}

/// Follows the library's own announcement.
pub fn new_library(object: &Object, writer: &mut Writer) {
    let Some(found) = (wish() != Python::Off).then(|| Library::of(object)).flatten() else { return };
    let installed = found.and_then(|library| {
        let minor = library.interpreter.layout.version.minor;
        library.install(|library| begin(library, writer)).map_err(|cause| (cause, minor))
    });
    if let Err((cause, minor)) = installed {
        writer.write(PythonKind::Unreadable, [cause as u64, minor.into()]);
    }
}

fn begin(library: &Library, writer: &mut Writer) {
    code_objects::forget_all();
    evaluator::forget_all();
    memory::forget_all();
    thread_state::forget_place();
    HAS_MISSED_STATE.store(false, Relaxed);
    code_objects::hook(library);
    let Library { interpreter, evaluator, .. } = library;
    let (version, counts) = (interpreter.layout.version.pack(), code_objects::counts_address());
    let (runtime, code_type) = (interpreter.runtime, interpreter.code_type);
    let fields = [version, runtime, code_type, counts, evaluator.start, evaluator.end - evaluator.start];
    writer.write(PythonKind::Interpreter, fields);
    process().note_library_change();
}

/// The tracer of faults reads each thread's state from the same place.
pub(super) fn place_of_state(writer: &mut Writer) {
    if let Some([first, second]) = thread_state::fixed_offsets() {
        writer.write(PythonKind::StateOffsets, [loader::main_stack_top() as u64, first, second]);
    }
}

pub(super) fn missing_state(library: &Library, writer: &mut Writer) {
    if !HAS_MISSED_STATE.swap(true, Relaxed) {
        writer
            .write(PythonKind::Unreadable, [NoFrames::NoState as u64, library.interpreter.layout.version.minor.into()]);
    }
}

/// Copies its names and lines, since it may be gone by the time that the recorder gets here.
#[cold]
pub(super) fn code_object(library: &Library, address: u64, writer: &mut Writer) -> Option<()> {
    let code = library.interpreter.read_code(address, &mut Checked)?;
    writer.publish();
    for (number, Text { address, bytes, .. }) in (0..).zip(code.texts) {
        for offset in (0..bytes.max(1)).step_by(MAX_TEXT) {
            let mut memory = Checked;
            let part = memory.bytes(address.wrapping_add(offset as u64), MAX_TEXT.min(bytes - offset))?;
            writer.write_with_text(PythonKind::Text, &[number, offset as u64], &[part]);
        }
    }
    let [name, file, _] = code.texts.map(|text| text.width.into());
    writer.write(PythonKind::Code, [address, code.first_line.into(), code.first_position as u64, name, file]);
    process().note_library_change();
    code_objects::note_announced(address, process().libraries_changed_at() as usize);
    Some(())
}
