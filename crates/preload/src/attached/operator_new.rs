//! An allocator's own `operator new`, in the forms that throw.
//!
//! The C++ runtime cannot find this library's unwind tables, so no exception may cross its frames. Each hook tries the
//! form that does not throw, and if that fails jumps to the original.

use core::ffi::CStr;
use core::ptr::null_mut;

use crate::arch::CallSite;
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
fn attempt([throwing, quiet]: [&Next<New>; 2], size: usize, second: usize, site: &CallSite) -> Attempt {
    // The quiet form may itself call the one that throws.
    let quiet = quiet.find().filter(|_| !Thread::current().is_inside_allocator(site));
    // SAFETY: the program's own request. The `nothrow_t` that follows the other arguments is never read.
    let block = quiet.map_or(null_mut(), |quiet| allocate(size, site, || unsafe { quiet(size, second, 1) }));
    Attempt { block, otherwise: throwing.find() }
}

macro_rules! forms {
    ($($throwing:ident or $quiet:ident;)*) => {
        $(#[unsafe(naked)]
        unsafe extern "C" fn $throwing() {
            extern "C" fn at(size: usize, second: usize, site: &CallSite) -> Attempt {
                attempt([&cpp::$throwing::NEXT, &cpp::$quiet::NEXT], size, second, site)
            }
            return_or_jump!(at)
        })*

        /// The hook for a function, if it is one of these.
        pub(super) fn hook(name: &CStr) -> Option<usize> {
            let forms = [$((cpp::$throwing::NEXT.slot(), $throwing as *const () as usize)),*];
            forms.into_iter().find(|(slot, _)| slot.name == name).map(|(_, hook)| hook)
        }
    };
}

forms! {
    new or new_nothrow;
    new_array or new_array_nothrow;
    new_aligned or new_aligned_nothrow;
    new_array_aligned or new_array_aligned_nothrow;
}
