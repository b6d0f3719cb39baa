//! Forks, exits and the names of threads.

use core::ffi::{CStr, c_char, c_int, c_ulong};
use core::sync::atomic::Ordering::{Relaxed, Release};

use heft_wire::record::Kind;

use super::client::Client;
use super::process::process;
use super::sending::{announce_process, try_send};
use super::session::session;
use crate::next::next_functions;
use crate::sys;
use crate::thread::{self, Thread};

/// The kernel keeps this much of a thread's name.
const MAX_NAME: usize = 15;

type Handler = Option<extern "C" fn()>;

next_functions! {
    // What `pthread_atfork` calls. Linking to that would keep musl from loading the library.
    AT_FORK = c"__register_atfork": unsafe extern "C" fn(Handler, Handler, Handler, usize) -> c_int;
    EXIT = c"_exit": unsafe extern "C" fn(c_int) -> !;
    SET_NAME = c"pthread_setname_np": unsafe extern "C" fn(libc::pthread_t, *const c_char) -> c_int;
    PRCTL = c"prctl": unsafe extern "C" fn(c_int, ...) -> c_int;
}

/// Lets the recorder wait for a child whose parent exits before it has run.
pub fn watch_forks<C: Client>() {
    extern "C" fn before<C: Client>() {
        if C::is_connected() {
            session().region.header.forks_pending.fetch_add(1, Release);
        }
    }
    extern "C" fn in_child<C: Client>() {
        if C::is_connected() {
            Thread::current().sampler.reset();
            announce_process::<C>();
            _ = session().region.header.forks_pending.fetch_update(Release, Relaxed, |count| count.checked_sub(1));
        }
    }
    // SAFETY: every glibc has it, and the library is never unloaded.
    unsafe { AT_FORK.get()(Some(before::<C>), None, Some(in_child::<C>), 0) };
}

/// Also the library's destructor. Recording goes on after it.
pub extern "C" fn on_exit<C: Client>() {
    try_send::<C>(|context| {
        // A `vfork` child's exit is not its parent's.
        if sys::pid() == process().own_pid() {
            context.writer.write(Kind::Exiting, []);
            if !process().is_fleeting() {
                context.writer.wait_for_recorder();
            } else if !process().is_in_crowd() {
                session().wake_recorder();
            }
        }
    });
}

pub unsafe fn exit<C: Client>(status: c_int) -> ! {
    on_exit::<C>();
    // SAFETY: the program's own call, made once heft has started.
    unsafe { EXIT.get()(status) }
}

pub unsafe fn set_name<C: Client>(thread: libc::pthread_t, name: *const c_char) -> c_int {
    C::is_connected();
    // SAFETY: the program's own call. Its success vouches for the thread and the name.
    unsafe {
        let error = SET_NAME.get()(thread, name);
        if error == 0 {
            send_name::<C>(thread::tid_of(thread), CStr::from_ptr(name).to_bytes());
        }
        error
    }
}

pub unsafe fn prctl<C: Client>(
    option: c_int,
    first: c_ulong,
    second: c_ulong,
    third: c_ulong,
    fourth: c_ulong,
) -> c_int {
    C::is_connected();
    // SAFETY: the program's own call. Its success vouches for the name, up to a zero or the kernel's limit.
    unsafe {
        let result = PRCTL.get()(option, first, second, third, fourth);
        if option == libc::PR_SET_NAME && result == 0 {
            let name = core::slice::from_raw_parts(first as *const u8, libc::strnlen(first as _, MAX_NAME));
            send_name::<C>(thread::own_tid(), name);
        }
        result
    }
}

fn send_name<C: Client>(tid: u32, name: &[u8]) {
    try_send::<C>(|context| context.writer.write_with_text(Kind::ThreadName, &[tid.into()], &[name]));
}
