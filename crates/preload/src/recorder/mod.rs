//! This side of the connection to the recorder, which the injected and the attached library share.

mod announce;
mod client;
mod connection;
mod context;
mod context_pool;
mod events;
pub mod exec;
#[cfg_attr(not(target_arch = "x86_64"), path = "no_exit_scan.rs")]
pub mod exit_scan;
pub mod lifecycle;
pub mod page_hooks;
pub mod patching;
mod peaks;
mod process;
mod python;
pub mod python_hooks;
mod sending;
mod session;
mod sole_writer;
mod time_namespace;
mod writer;

pub use client::{Client, UsableSizeEntry};
pub use connection::{close, connect, open};
pub use sending::announce_process;
pub use session::session;

use crate::next::Slot;

/// The functions that [`export_recorder_hooks`] forwards to.
pub const SLOTS: &[&[&Slot]] = &[exec::SLOTS, exit_scan::SLOTS, lifecycle::SLOTS, page_hooks::SLOTS];

/// Exports the hooks that only matter to a recorder, for the [`Client`] `$c`.
macro_rules! export_recorder_hooks {
    ($c:ty) => {
        const _: () = {
            use core::ffi::{c_int, c_void};
            use core::sync::atomic::AtomicPtr;

            use $crate::hooks::exports::{export, export_stubs};
            use $crate::recorder::exec::{self, List, Opaque, Pid, Text};
            use $crate::recorder::{lifecycle, page_hooks};

            impl $crate::recorder::UsableSizeEntry for $c {
                #[inline(always)]
                fn usable_size_entry() -> &'static AtomicPtr<()> {
                    static ENTRY: AtomicPtr<()> = AtomicPtr::new(page_hooks::watch_usable_size::<$c> as *mut ());
                    &ENTRY
                }
            }

            export! {
                execve(path: Text, arguments: List, environment: List) -> c_int => exec::execve::<$c>;
                execvpe(file: Text, arguments: List, environment: List) -> c_int => exec::execvpe::<$c>;
                execv(path: Text, arguments: List) -> c_int => exec::execv::<$c>;
                execvp(file: Text, arguments: List) -> c_int => exec::execvp::<$c>;
                fexecve(file: c_int, arguments: List, environment: List) -> c_int => exec::fexecve::<$c>;
                execveat(directory: c_int, path: Text, arguments: List, environment: List, flags: c_int) -> c_int
                    => exec::execveat::<$c>;
                posix_spawn(pid: Pid, path: Text, actions: Opaque, options: Opaque, arguments: List, environment: List)
                    -> c_int => exec::posix_spawn::<$c>;
                posix_spawnp(pid: Pid, file: Text, actions: Opaque, options: Opaque, arguments: List, environment: List)
                    -> c_int => exec::posix_spawnp::<$c>;
                pidfd_spawn(fd: Pid, path: Text, actions: Opaque, options: Opaque, arguments: List, environment: List)
                    -> c_int => exec::pidfd_spawn::<$c>;
                pidfd_spawnp(fd: Pid, file: Text, actions: Opaque, options: Opaque, arguments: List, environment: List)
                    -> c_int => exec::pidfd_spawnp::<$c>;
                _exit(status: c_int) -> ! => lifecycle::exit::<$c>;
                setns(namespace: c_int, kinds: c_int) -> c_int => lifecycle::join_namespaces::<$c>;
                pthread_setname_np(thread: libc::pthread_t, name: Text) -> c_int => lifecycle::set_name::<$c>;
                madvise(start: *mut c_void, length: usize, advice: c_int) -> c_int => page_hooks::madvise::<$c>;
                shmdt(start: *const c_void) -> c_int => page_hooks::shmdt::<$c>;
                malloc_trim(padding: usize) -> c_int => page_hooks::trim::<$c>;
                malloc_usable_size(block: *mut c_void) -> usize => page_hooks::usable_size::<$c>;
            }
            export_stubs! {
                shmat => call_with_site!(page_hooks::shmat_at::<$c>, 3);
                execl => call_with_list!(exec::execv::<$c>);
                execlp => call_with_list!(exec::execvp::<$c>);
                execle => call_with_list!(exec::execle::<$c>);
            }
        };
    };
}
pub(crate) use export_recorder_hooks;
