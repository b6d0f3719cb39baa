//! `dlopen` and `dlclose`.

use core::ffi::{CStr, c_char, c_int, c_void};
use core::sync::atomic::{AtomicBool, Ordering::Relaxed};

use heft_wire::record::Kind;

use super::{malloc, mmap};
use crate::next::{self, next_functions};
use crate::recorder::mention;
use crate::unwinding::Unloading;
use crate::{events, startup};

type Open = unsafe extern "C" fn(*const c_char, c_int) -> *mut c_void;

next_functions! {
    DLOPEN = c"dlopen": Open;
    DLCLOSE = c"dlclose": unsafe extern "C" fn(*mut c_void) -> c_int;
}

/// The loader takes the search path from the library that called it, so this must leave no frame of its own.
#[unsafe(naked)]
#[cfg_attr(shared_object, unsafe(no_mangle))]
pub unsafe extern "C" fn dlopen() {
    call_then_jump!(before_dlopen)
}

unsafe extern "C" fn before_dlopen(path: *const c_char, flags: c_int) -> Open {
    if startup::is_recording() && !path.is_null() && flags & libc::RTLD_NOLOAD == 0 {
        // SAFETY: the program vouches for the path.
        let path = unsafe { CStr::from_ptr(path) }.to_bytes();
        mention(|context| {
            context.writer.write_with_text(Kind::LibraryOpening, &[], &[path]);
            // Programs often unpack a library, load it and delete it at once.
            if path.contains(&b'/') && !path.starts_with(b"/usr/") && !path.starts_with(b"/lib") {
                context.writer.wait_for_recorder();
            }
        });
        // Attaching has redirected the allocator's symbols already.
        let is_seen = || if crate::IS_ATTACHED { next::is_allocator_glibcs() } else { redirect_glibc() };
        if flags & libc::RTLD_DEEPBIND != 0 && !is_seen() {
            mention(|context| context.writer.write(Kind::DeepBindUnseen, []));
        }
    }
    // SAFETY: heft has started, and a program that calls `dlopen` has it.
    unsafe { DLOPEN.get() }
}

/// A deep-bound library finds glibc's `malloc` before heft's, so glibc's symbols are made to lead to the hooks.
///
/// Returns false if that is not possible, or would send the library to another allocator than the one it asked for.
fn redirect_glibc() -> bool {
    static HAS_BEGUN: AtomicBool = AtomicBool::new(false);
    if HAS_BEGUN.swap(true, Relaxed) {
        return true;
    }
    let redirect = |name: &CStr| match (next::definition(name), next::heft().and_then(|heft| heft.symbol(name))) {
        (Some(definition), Some(hook)) => next::is_glibc(definition.owner) && definition.redirect(hook.address()),
        _ => true,
    };
    let is_glibcs = |name: &CStr| next::definition(name).is_none_or(|definition| next::is_glibc(definition.owner));
    let names = || malloc::SLOTS.iter().chain(mmap::SLOTS).map(|slot| slot.name).chain([c"mmap64"]);
    names().all(is_glibcs) && names().all(redirect)
}

#[cfg_attr(shared_object, unsafe(no_mangle))]
pub unsafe extern "C" fn dlclose(handle: *mut c_void) -> c_int {
    startup::mode();
    // SAFETY: the program's own call, made once heft has started.
    let result = unsafe { DLCLOSE.get()(handle) };
    if next::program_has_own_free() {
        events::unloading(Unloading::Closed);
    }
    result
}
