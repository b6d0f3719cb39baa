//! The arguments and the environment, from the stack: the first `malloc` can come before libc has set `environ`.

use core::ffi::{CStr, c_char};

unsafe extern "C" {
    /// Points at `argc`, which the argument and environment arrays follow.
    static __libc_stack_end: *const usize;
    pub static mut environ: *const *const c_char;
}

/// A C array of strings, such as `argv`.
#[derive(Clone, Copy)]
pub struct Strings<'a>(&'a [*const c_char]);

impl<'a> Strings<'a> {
    /// # Safety
    /// `array` must be null, or hold strings up to a null, all of which last for `'a`.
    pub unsafe fn new(array: *const *const c_char) -> Self {
        if array.is_null() {
            return Self(&[]);
        }
        // SAFETY: the count stops at the null.
        unsafe { Self(core::slice::from_raw_parts(array, (0..).take_while(|&i| !(*array.add(i)).is_null()).count())) }
    }

    pub fn iter(self) -> impl DoubleEndedIterator<Item = &'a CStr> + ExactSizeIterator {
        // SAFETY: `new` was promised strings.
        self.0.iter().map(|&string| unsafe { CStr::from_ptr(string) })
    }

    /// The value of an environment variable. Like the loader, it takes the last of several.
    pub fn variable(self, name: &str) -> Option<&'a [u8]> {
        self.iter().rev().find_map(|entry| entry.to_bytes().strip_prefix(name.as_bytes())?.strip_prefix(b"="))
    }
}

/// Only for glibc.
fn stack_end() -> *const usize {
    // SAFETY: the loader sets this before any other code runs. The read is volatile so that it is never made early.
    unsafe { (&raw const __libc_stack_end).read_volatile() }
}

pub fn main_stack_top() -> usize {
    stack_end() as usize
}

pub fn initial_arguments() -> Strings<'static> {
    // SAFETY: the kernel lays the stack out so.
    unsafe { Strings::new(stack_end().add(1).cast()) }
}

pub fn initial_environment() -> Strings<'static> {
    // SAFETY: the kernel lays the stack out so.
    unsafe { Strings::new(stack_end().add(*stack_end() + 2).cast()) }
}
