//! Recognising the library or the executable that has CPython in it.

use core::cell::UnsafeCell;
use core::ffi::CStr;
use core::mem::MaybeUninit;
use core::ops::Range;
use core::sync::atomic::AtomicU8;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use heft_python::{Interpreter, Layout, Memory, Version};
use heft_wire::python::NoFrames;

use super::memory::Checked;
use crate::loader::{self, Object};

const ABSENT: u8 = 0;
const CHANGING: u8 = 1;
const PRESENT: u8 = 2;
/// In `Py_Version`. The layouts of alphas and betas are not yet final.
const RELEASE_CANDIDATE: u64 = 0xc0;

pub struct Library {
    pub interpreter: Interpreter,
    pub code: Range<u64>,
    /// `_PyEval_EvalFrameDefault`, without the parts that the compiler has split off.
    pub evaluator: Range<u64>,
    pub thread_local_bytes: u64,
    pub was_loaded_at_start: bool,
}

struct Shared(UnsafeCell<MaybeUninit<Library>>);

// SAFETY: it is written only while `STATE` says that it is changing.
unsafe impl Sync for Shared {}

static STATE: AtomicU8 = AtomicU8::new(ABSENT);
static LIBRARY: Shared = Shared(UnsafeCell::new(MaybeUninit::uninit()));

/// The process's Python, if it has one whose frames can be read.
#[inline(always)]
pub fn current() -> Option<&'static Library> {
    // SAFETY: it is written before it is said to be present.
    (STATE.load(Acquire) == PRESENT).then(|| unsafe { (*LIBRARY.0.get()).assume_init_ref() })
}

/// The library whose code started here has gone.
pub fn forget_unloaded(start: u64) {
    if current().is_some_and(|library| library.code.start == start) {
        STATE.store(ABSENT, Relaxed);
    }
}

/// An executable gets a copy of each variable of a library that it refers to, and the library then uses that.
fn variable(object: &Object, name: &CStr) -> Option<u64> {
    let copy = loader::first_objects().next().filter(|_| loader::is_first(object)).and_then(|it| it.extent_of(name));
    Some(copy.or_else(|| object.extent_of(name))?.start)
}

impl Library {
    /// `None` for an object without CPython. An error comes with the minor version, or 0 for one before 3.9.
    pub fn of(object: &Object) -> Option<Result<Self, (NoFrames, u8)>> {
        let evaluator = object.extent_of(c"_PyEval_EvalFrameDefault")?;
        let has = |name: &CStr| object.extent_of(name).is_some();
        let number = variable(object, c"Py_Version").and_then(|address| Checked.word(address, 0));
        // Before 3.11, only the functions that each version added tell them apart.
        let minor = match number {
            Some(number) => (number >> 16) as u8,
            None if has(c"Py_NewRef") => 10,
            None if has(c"PyFrame_GetCode") => 9,
            None => 0,
        };
        let version = Version { minor, is_free_threaded: has(c"_Py_DecRefShared") };
        if Layout::of(version).is_none() {
            return Some(Err((NoFrames::UnknownVersion, minor)));
        }
        let is_released = number.is_none_or(|number| number & 0xf0 >= RELEASE_CANDIDATE);
        let variables = variable(object, c"_PyRuntime").zip(variable(object, c"PyCode_Type")).filter(|_| is_released);
        let interpreter = variables.and_then(|(runtime, code)| Interpreter::new(version, runtime, code, &mut Checked));
        Some(interpreter.ok_or((NoFrames::UnknownBuild, minor)).map(|interpreter| Self {
            interpreter,
            code: object.code(),
            evaluator,
            thread_local_bytes: object.thread_local_bytes(),
            was_loaded_at_start: loader::is_first(object),
        }))
    }

    /// Makes it the [`current`] one, unless there is one. `prepare` runs before any other thread can see it.
    pub fn install(self, prepare: impl FnOnce(&Self)) -> Result<(), NoFrames> {
        if STATE.compare_exchange(ABSENT, CHANGING, Acquire, Acquire).is_err() {
            let is_other = current().is_some_and(|current| current.code != self.code);
            return if is_other { Err(NoFrames::SecondInterpreter) } else { Ok(()) };
        }
        // SAFETY: this thread has just claimed it.
        prepare(unsafe { (*LIBRARY.0.get()).write(self) });
        STATE.store(PRESENT, Release);
        Ok(())
    }
}

/// For a new recording or a fork. Returns whether there was one, or a thread was installing one.
pub fn forget() -> bool {
    STATE.load(Relaxed) != ABSENT && STATE.swap(ABSENT, Relaxed) != ABSENT
}
