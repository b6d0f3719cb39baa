//! Forks, exits, namespaces and the names of threads.

use core::ffi::{CStr, c_char, c_int};
use core::sync::atomic::Ordering::{Relaxed, Release};

use heft_wire::record::{ForkKind, Kind};

use super::client::Client;
use super::process::{FORKS, process};
use super::sending::{announce_process, try_send};
use super::session::session;
use super::{exit_scan, time_namespace};
use crate::backend::Backend;
use crate::next::next_functions;
use crate::sys;
use crate::thread;

type Handler = Option<extern "C" fn()>;

next_functions! {
    // What `pthread_atfork` calls. Linking to that would keep musl from loading the library.
    AT_FORK = c"__register_atfork": unsafe extern "C" fn(Handler, Handler, Handler, usize) -> c_int;
    EXIT = c"_exit": unsafe extern "C" fn(c_int) -> !;
    JOIN_NAMESPACES = c"setns": unsafe extern "C" fn(c_int, c_int) -> c_int;
    SET_NAME = c"pthread_setname_np": unsafe extern "C" fn(libc::pthread_t, *const c_char) -> c_int;
}

/// Tells the recorder which blocks a child inherits, and lets it wait for one whose parent exits before it has run.
pub fn watch_forks<C: Client>() {
    extern "C" fn before<C: Client>() {
        if C::is_connected() {
            session().region.header.forks_pending.fetch_add(1, Release);
            let number = FORKS.fetch_add(1, Relaxed).wrapping_add(1);
            try_send::<C>(|context| context.writer.write(ForkKind::Forking, [number.into()]));
        }
    }
    extern "C" fn in_child<C: Client>() {
        if C::is_connected() {
            thread::note_fork();
            announce_process::<C>();
            _ = session().region.header.forks_pending.fetch_update(Release, Relaxed, |count| count.checked_sub(1));
        }
    }
    // SAFETY: every glibc has it, and the library is never unloaded.
    unsafe { AT_FORK.get()(Some(before::<C>), None, Some(in_child::<C>), 0) };
}

/// The library's destructor. Recording goes on after it.
///
/// A `vfork` child gets here only by calling `exit` after a failed `exec`. Other programs are spared the `getpid`, which
/// a seccomp filter that heft has not seen may forbid.
pub extern "C" fn on_exit<C: Client>() {
    exit_scan::after_destructors::<C>();
    announce_exit::<C>(|| process().has_vfork_children());
}

fn announce_exit<C: Client>(may_be_vfork_child: impl FnOnce() -> bool) {
    try_send::<C>(|context| {
        // A `vfork` child's exit is not its parent's.
        if !may_be_vfork_child() || sys::pid() == process().own_pid() {
            context.writer.stage(Kind::Exiting, &[], &[]);
            if !process().is_brief() {
                context.writer.request();
            }
            context.writer.publish();
            if !process().is_one_of_many() {
                session().wake_recorder();
            }
        }
    });
}

pub unsafe fn exit<C: Client>(status: c_int) -> ! {
    exit_scan::before_immediate_exit::<C>();
    announce_exit::<C>(|| true);
    // SAFETY: the program's own call, made once heft has started.
    unsafe { EXIT.get()(status) }
}

pub unsafe fn join_namespaces<C: Client>(namespace: c_int, kinds: c_int) -> c_int {
    C::is_connected();
    // SAFETY: the program's own call, made once heft has started.
    let result = unsafe { JOIN_NAMESPACES.get()(namespace, kinds) };
    if result == 0 && time_namespace::may_be_joined_by(kinds) {
        try_send::<C>(|_| session().follow_time_namespace());
    }
    result
}

pub unsafe fn set_name<C: Client>(thread: libc::pthread_t, name: *const c_char) -> c_int {
    C::is_connected();
    // SAFETY: the program's own call. Its success vouches for the thread and the name.
    unsafe {
        let error = SET_NAME.get()(thread, name);
        if error == 0 {
            C::thread_named(thread::tid_of(thread), CStr::from_ptr(name).to_bytes());
        }
        error
    }
}
