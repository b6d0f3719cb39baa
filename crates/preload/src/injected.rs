//! The library that `heft record` preloads. It finds the recorder through the environment.

use crate::arch::CallSite;
use crate::backend::Backend;
use crate::hooks::exports::{export_core_hooks, export_stubs};
use crate::hooks::{libraries, sanitizers};
use crate::loader::{self, LinkMap, Object};
use crate::mode::Mode;
use crate::recorder::{
    self, Client, exec, exit_scan, export_recorder_hooks, lifecycle, page_hooks, patching, python_hooks,
};
use crate::startup::{self, OwnHooks, run_at_load_and_exit};
use crate::thread::Thread;

const OWN_HOOKS: OwnHooks = OwnHooks {
    slots: recorder::SLOTS,
    optional: &[lifecycle::SLOTS, exec::OPTIONAL_SLOTS, page_hooks::SLOTS],
    can_be_linked_to: false,
};

pub struct Injected;

export_core_hooks!(Injected);
export_recorder_hooks!(Injected);
export_stubs! {
    dl_iterate_phdr => call_then_jump!(sanitizers::before_iterating::<Injected>);
    __gmon_start__ => call_with_site!(before_constructors, 1);
}
#[cfg(target_arch = "x86_64")]
export_stubs! {
    exit => call_with_registers!(exit_scan::before_exit::<Injected>);
}
run_at_load_and_exit!(on_load, lifecycle::on_exit::<Injected>);

impl Client for Injected {
    /// The session is never unmapped.
    type SessionGuard = ();

    const STARTS_WITH_PROCESS: bool = true;

    #[cold]
    fn connect() -> Mode {
        // Under musl the library only passes calls on.
        let mode = startup::start(&OWN_HOOKS, || if loader::is_glibcs() { recorder::connect() } else { Mode::Off });
        if matches!(mode, Mode::Exact | Mode::Sampled) {
            python_hooks::prepare::<Self>();
            recorder::announce_process::<Self>();
            patching::patch_first_objects::<Self>();
        }
        mode
    }

    #[inline(always)]
    fn enter_session(_: &Thread) -> Option<()> {
        Some(())
    }

    fn allocating_while_off(thread: &Thread) {
        thread.sampler.skip_all();
    }

    fn see_deep_bound_calls() -> bool {
        libraries::redirect_glibc()
    }
}

extern "C" fn on_load() {
    // Not part of `connect`, which may run inside a `malloc` that holds the lock on the fork handlers.
    if Injected::is_recording() {
        lifecycle::watch_forks::<Injected>();
        exit_scan::watch_main_thread::<Injected>();
        for object in loader::first_objects().filter_map(LinkMap::object) {
            python_hooks::wrap_allocators::<Injected>(&object);
        }
    }
}

/// Stands in for `__gmon_start__`, which gprof defines, and which every library's `_init` calls if anything does.
///
/// That is after the loader has relocated the library, and before its constructors. It also starts heft before those of
/// the first libraries, which may call an allocator in the executable.
unsafe extern "C" fn before_constructors(_: usize, site: &CallSite) {
    if Injected::is_connected()
        && let Some(object) = Object::containing(site.return_address).filter(|object| !loader::is_first(object))
    {
        patching::patch_new_object::<Injected>(object);
        python_hooks::wrap_allocators::<Injected>(&object);
    }
    if let Some(next) = loader::definition(c"__gmon_start__") {
        // SAFETY: that is its type.
        unsafe { core::mem::transmute::<usize, extern "C" fn()>(next.address())() };
    }
}
