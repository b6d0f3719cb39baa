//! `prctl` and `syscall`, through which programs and libseccomp install seccomp filters.

use core::ffi::{c_int, c_long, c_ulong};

use libc::{sock_filter, sock_fprog};

use super::mmap;
use crate::backend::Backend;
use crate::next::next_functions;
use crate::{environment, loader, seccomp, sys, thread};

/// The kernel keeps this much of a thread's name.
const MAX_NAME: usize = 15;

type Syscall = unsafe extern "C" fn(c_long, c_ulong, c_ulong, c_ulong, c_ulong, c_ulong) -> c_long;

next_functions! {
    PRCTL = c"prctl": unsafe extern "C" fn(c_int, ...) -> c_int;
    SYSCALL = c"syscall": Syscall;
}

pub unsafe fn prctl<B: Backend>(
    option: c_int,
    first: c_ulong,
    second: c_ulong,
    third: c_ulong,
    fourth: c_ulong,
) -> c_int {
    B::mode();
    // SAFETY: the program's own call, made once heft has started.
    unsafe {
        around_prctl::<B>(option, [first, second], || PRCTL.get()(option, first, second, third, fourth).into()) as c_int
    }
}

/// Returns the function to jump to. Calls such as `vfork` and `rt_sigreturn` cannot have a frame of heft's above them.
pub unsafe extern "C" fn before_syscall<B: Backend>(number: c_long) -> Syscall {
    B::mode();
    match number {
        libc::SYS_prctl | libc::SYS_seccomp | libc::SYS_munmap | libc::SYS_madvise => watched_syscall::<B>,
        // SAFETY: heft has started.
        _ => unsafe { SYSCALL.get() },
    }
}

unsafe extern "C" fn watched_syscall<B: Backend>(
    number: c_long,
    operation: c_ulong,
    first: c_ulong,
    second: c_ulong,
    third: c_ulong,
    fourth: c_ulong,
) -> c_long {
    // SAFETY: the program's own call, made once heft has started.
    unsafe {
        let call = || SYSCALL.get()(number, operation, first, second, third, fourth);
        match (number, operation as u32, first as u32) {
            (libc::SYS_munmap, ..) => {
                mmap::before_discarding::<B>(operation as _, first as usize);
                call()
            }
            (libc::SYS_madvise, ..) => {
                mmap::before_advice::<B>(operation as _, first as usize, second as c_int);
                call()
            }
            (libc::SYS_prctl, option, _) => around_prctl::<B>(option as c_int, [first, second], call),
            // libseccomp passes flags to find out whether the call exists.
            (_, libc::SECCOMP_SET_MODE_STRICT, 0) => enter_strict_mode::<B>(call),
            (_, libc::SECCOMP_SET_MODE_FILTER, flags) => install_filter::<B>(second, flags.into(), call),
            _ => call(),
        }
    }
}

/// # Safety
/// `call` must be the program's `prctl` with these arguments.
unsafe fn around_prctl<B: Backend>(
    option: c_int,
    [first, second]: [c_ulong; 2],
    call: impl FnOnce() -> c_long,
) -> c_long {
    match option {
        libc::PR_SET_SECCOMP if first == libc::SECCOMP_MODE_STRICT.into() => return enter_strict_mode::<B>(call),
        // SAFETY: the caller vouches for the arguments.
        libc::PR_SET_SECCOMP if first == libc::SECCOMP_MODE_FILTER.into() => unsafe {
            return install_filter::<B>(second, 0, call);
        },
        _ => {}
    }
    let result = call();
    match option {
        libc::PR_SET_NAME if result == 0 => {
            // SAFETY: the call's success vouches for the name, up to a zero or the kernel's limit.
            let name = unsafe {
                let length = (0..MAX_NAME).take_while(|&at| *(first as *const u8).add(at) != 0).count();
                core::slice::from_raw_parts(first as *const u8, length)
            };
            B::thread_named(thread::own_tid(), name);
        }
        libc::PR_SET_TSC if result == 0 && first as c_int == libc::PR_TSC_SIGSEGV => lose_clock::<B>(),
        _ => {}
    }
    result
}

/// On x86-64, strict mode also makes `rdtsc` fault.
fn enter_strict_mode<B: Backend>(call: impl FnOnce() -> c_long) -> c_long {
    let result = confine::<B>(&seccomp::strict_mode(), 0, call);
    if result == 0 {
        lose_clock::<B>();
    }
    result
}

/// # Safety
/// `program` must be what `call` passes to the kernel as a `struct sock_fprog`.
unsafe fn install_filter<B: Backend>(program: c_ulong, flags: c_ulong, call: impl FnOnce() -> c_long) -> c_long {
    // libseccomp passes null to find out which flags the kernel knows. Any bad pointer must end in `EFAULT`.
    let is_bad = |start: u64, bytes: usize| {
        let last = start.saturating_add(bytes as u64 - 1);
        start == 0
            || (start..last).step_by(sys::SMALLEST_PAGE).chain([last]).any(|at| sys::probe(at & !7) == Some(false))
    };
    if is_bad(program, size_of::<sock_fprog>()) {
        return call();
    }
    // SAFETY: it is readable, or where that cannot be checked, the program vouches for it.
    let sock_fprog { len, filter } = unsafe { (program as *const sock_fprog).read_unaligned() };
    let length = usize::from(len);
    if !(1..=libc::BPF_MAXINSNS as usize).contains(&length) || is_bad(filter as u64, length * size_of::<sock_filter>())
    {
        return call();
    }
    // SAFETY: as above.
    confine::<B>(unsafe { core::slice::from_raw_parts(filter, length) }, flags, call)
}

/// `install` gives the filter to the kernel.
fn confine<B: Backend>(filter: &[sock_filter], flags: c_ulong, install: impl FnOnce() -> c_long) -> c_long {
    // What the filter may rule out is done first.
    sys::remember_pid(sys::pid());
    B::before_seccomp_filter();
    let clock_needs_system_call = B::reads_libc_clock() && sys::clock_needs_system_call();

    let is_for_all_threads = flags & libc::SECCOMP_FILTER_FLAG_TSYNC != 0;
    let entry = seccomp::add(filter, is_for_all_threads);
    if is_for_all_threads {
        sys::wait_for_calls_in_progress();
    }
    let result = install();
    // A positive result is a descriptor if one was asked for, and otherwise a thread that could not be confined.
    let is_installed = result == 0 || (result > 0 && flags & libc::SECCOMP_FILTER_FLAG_NEW_LISTENER != 0);
    if let Some(entry) = entry {
        entry.settle(is_installed);
    }
    if !is_installed {
        return result;
    }
    if clock_needs_system_call && !sys::may_ask_kernel_for_time() {
        lose_clock::<B>();
    }
    // `system` and `popen` pass through no hook, and take the environment as it is.
    if let Some(value) = seccomp::to_pass_on().filter(|_| !loader::is_heft_unlisted() && seccomp::allows_exec()) {
        // SAFETY: a thread that changed the environment now would equally break any `getenv` of the program's.
        unsafe { environment::set(seccomp::VARIABLE, &value) };
    }
    B::after_seccomp_filter();
    result
}

fn lose_clock<B: Backend>() {
    B::clock_forbidden();
    sys::stop_reading_clock();
}
