//! Starting a library that the loader has loaded. That happens at its first hook, which may come before its constructor.

use crate::loader::{self, Symbol};
use crate::mode::{self, Mode};
use crate::next::{self, Slot};
use crate::{hooks, seccomp, sys, thread};

/// The functions that a library hooks besides those of the core.
pub struct OwnHooks {
    pub slots: &'static [&'static [&'static Slot]],
    /// Those of them to withdraw if no library defines the function.
    pub optional: &'static [&'static [&'static Slot]],
    /// Whether programs link to this library, and so may call its hooks with no other definition there.
    pub can_be_linked_to: bool,
}

/// Finds the next functions. Returns true to the one caller that must then choose the mode.
fn prepare(own: &OwnHooks) -> bool {
    // Only glibc shows the environment this early. Under musl heft only passes calls on.
    let forbidden_calls =
        loader::is_glibcs().then(|| loader::initial_environment().variable(seccomp::VARIABLE)).flatten();
    if let Some(value) = forbidden_calls {
        seccomp::inherit(value);
    }
    next::resolve(hooks::slots().chain(own.slots.iter().copied().flatten().copied()));
    let is_first = mode::begin_starting();
    if is_first {
        thread::note_main_thread();
        if forbidden_calls.is_some() {
            sys::remember_pid(thread::own_tid());
        }
        hide_unneeded_hooks(own);
    }
    is_first
}

/// Runs `choose_mode` once. Calls that come meanwhile get [`Mode::Starting`].
pub fn start(own: &OwnHooks, choose_mode: impl FnOnce() -> Mode) -> Mode {
    if !prepare(own) {
        return Mode::Starting;
    }
    // Only an inherited filter can forbid it this early.
    let lacks_clock = !sys::may_ask_kernel_for_time() && sys::clock_needs_system_call();
    let mode = if lacks_clock { Mode::Off } else { choose_mode() };
    mode::set(mode);
    mode
}

/// Withdraws the hooks that have nothing to forward to.
///
/// A C program has no `operator new`. C++ libraries that it loads later must each bind to their own, as they would
/// without heft; those call `malloc`, and are seen there. Before glibc 2.34, libdl and libpthread may come late too.
fn hide_unneeded_hooks(own: &OwnHooks) {
    let is_called = |slot: &Slot| own.can_be_linked_to && loader::first_objects().any(|map| map.calls(slot.name));
    let optional = hooks::optional_slots().chain(own.optional.iter().copied().flatten().copied());
    let unneeded = optional.filter(|slot| !slot.is_defined() && !is_called(slot));
    Symbol::hide_all(unneeded.filter_map(|slot| loader::heft()?.symbol(slot.name)));
}

/// Has the loader call two `extern "C" fn()`, as the library's constructor and destructor.
macro_rules! run_at_load_and_exit {
    ($on_load:path, $on_exit:path) => {
        #[cfg_attr(shared_object, used, unsafe(link_section = ".init_array"))]
        #[allow(dead_code)]
        static ON_LOAD: extern "C" fn() = $on_load;

        #[cfg_attr(shared_object, used, unsafe(link_section = ".fini_array"))]
        #[allow(dead_code)]
        static ON_EXIT: extern "C" fn() = $on_exit;
    };
}
pub(crate) use run_at_load_and_exit;
