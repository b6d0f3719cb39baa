//! An allocator's own `operator new`, in the forms that throw.
//!
//! An older C++ runtime cannot find this library's unwind tables, so no exception may cross its frames. Each hook tries the
//! form that does not throw, and if that fails jumps to the original.

use core::ffi::CStr;
use core::ptr::null_mut;

use crate::arch::CallSite;
use crate::backend::Backend;
use crate::hooks::cpp::{self, New};
use crate::hooks::malloc::{Block, allocate};
use crate::next::Next;
use crate::thread::Thread;

/// Returned in two registers.
#[repr(C)]
struct Attempt {
    block: Block,
    otherwise: Option<New>,
}

#[inline(always)]
fn attempt<B: Backend>([throwing, quiet]: [&Next<New>; 2], size: usize, second: usize, site: &CallSite) -> Attempt {
    // The quiet form may itself call the one that throws.
    let quiet = quiet.find().filter(|_| !Thread::current().is_inside_allocator(site));
    // SAFETY: the program's own request. The `nothrow_t` that follows the other arguments is never read.
    let block = quiet.map_or(null_mut(), |quiet| allocate::<B>(size, site, || unsafe { quiet(size, second, 1) }));
    Attempt { block, otherwise: throwing.find() }
}

macro_rules! forms {
    ($($hook:ident: $throwing:ident or $quiet:ident;)*) => {
        $(#[unsafe(naked)]
        unsafe extern "C" fn $hook<B: Backend>() {
            extern "C" fn at<B: Backend>(size: usize, second: usize, site: &CallSite) -> Attempt {
                attempt::<B>([&cpp::$throwing, &cpp::$quiet], size, second, site)
            }
            return_or_jump!(at::<B>)
        })*

        /// The hook for a function, if it is one of these.
        pub(super) fn hook<B: Backend>(name: &CStr) -> Option<usize> {
            let forms = [$((cpp::$throwing.slot(), $hook::<B> as *const () as usize)),*];
            forms.into_iter().find(|(slot, _)| slot.name == name).map(|(_, hook)| hook)
        }
    };
}

forms! {
    new: NEW or NEW_NOTHROW;
    new_array: NEW_ARRAY or NEW_ARRAY_NOTHROW;
    new_aligned: NEW_ALIGNED or NEW_ALIGNED_NOTHROW;
    new_array_aligned: NEW_ARRAY_ALIGNED or NEW_ARRAY_ALIGNED_NOTHROW;
}
