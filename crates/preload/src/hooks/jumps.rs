//! Leaving a hook without returning from it: by `siglongjmp` from a signal handler, by asynchronous cancellation, or by
//! an exception. The thread then gives up heft's locks, and mends what it was in the middle of changing.

use core::ffi::c_int;

use crate::arch;
use crate::backend::Backend;
use crate::loader;
use crate::next::{Next, next_functions};
use crate::thread::{Departure, Thread};

type Jump = unsafe extern "C" fn(*const usize, c_int) -> !;

next_functions! {
    LONGJMP = c"longjmp": Jump;
    BARE_LONGJMP = c"_longjmp": Jump;
    SIGLONGJMP = c"siglongjmp": Jump;
    CHECKED_LONGJMP = c"__longjmp_chk": Jump;
}

static FORMS: [&Next<Jump>; 4] = [&LONGJMP, &BARE_LONGJMP, &SIGLONGJMP, &CHECKED_LONGJMP];

/// Returns the function to jump to. `FORM` is its place in the list above.
pub unsafe extern "C" fn before_longjmp<B: Backend, const FORM: usize>(buffer: *const usize) -> Jump {
    B::mode();
    let thread = Thread::current();
    if has_state_to_leave::<B>(thread) {
        let pointer_guard = || loader::definitions_elsewhere(c"__pointer_chk_guard").next().map(|it| it.address());
        // SAFETY: the program vouches for the buffer, and that symbol is the loader's word.
        if let Some(to) = unsafe { arch::jump_buffer_stack_pointer(buffer, pointer_guard) } {
            leave::<B>(thread, Departure::Jump { from: arch::stack_pointer(), to });
        }
    }
    // SAFETY: heft has started, and a program that calls the function has it.
    unsafe { FORMS[FORM].get() }
}

/// Makes the unwinder call heft when it takes down the frame of the function that this is inlined into.
///
/// It adds no instruction: it only names a personality routine in that function's unwind table.
#[inline(always)]
pub fn recover_if_unwound<B: Backend>() {
    // A function has one routine, and only where panics abort does Rust not need its own.
    if cfg!(all(shared_object, panic = "abort")) {
        // SAFETY: this only adds to the unwind table. 0x1b is the encoding of a signed 32-bit offset from itself.
        unsafe {
            core::arch::asm!(".cfi_personality 0x1b, {}", sym personality::<B>, options(nomem, nostack, preserves_flags));
        }
    }
}

/// The Itanium C++ ABI gives it three more arguments, which it does not need.
extern "C" fn personality<B: Backend>(_version: c_int, actions: c_int) -> c_int {
    const CLEANUP_PHASE: c_int = 2;
    const CONTINUE_UNWINDING: c_int = 8;
    let thread = Thread::current();
    if actions & CLEANUP_PHASE != 0 && has_state_to_leave::<B>(thread) {
        leave::<B>(thread, Departure::Unwinding);
    }
    CONTINUE_UNWINDING
}

fn has_state_to_leave<B: Backend>(thread: &Thread) -> bool {
    // In this order, since the first drops any state that is left over from a thread that has ended.
    B::may_be_in_session(thread) || thread.is_in_hook()
}

#[cold]
fn leave<B: Backend>(thread: &Thread, departure: Departure) {
    thread.leave_hook(departure, || B::recover(thread));
    B::leave_session(thread, departure);
}
