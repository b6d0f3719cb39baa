//! Whether a process's seccomp filters allow the system calls that heft will make in it. One may kill it for any other.

use heft_preload::bpf::{self, Call};
use libc::{c_long, sock_filter};

use super::Refusal;

/// Stands for an address, a length or a descriptor.
const ANY: i32 = 0x1000;

const PRIVATE: i32 = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
const WRITABLE: i32 = libc::PROT_READ | libc::PROT_WRITE;

/// The stub's and the library's, with the arguments that filters look at.
const CALLS: [(&str, c_long, &[i32]); 31] = [
    ("rt_sigprocmask", libc::SYS_rt_sigprocmask, &[libc::SIG_SETMASK]),
    ("rt_sigprocmask", libc::SYS_rt_sigprocmask, &[-1]),
    ("rt_sigpending", libc::SYS_rt_sigpending, &[]),
    ("rt_sigaction", libc::SYS_rt_sigaction, &[libc::SIGTERM]),
    ("restart_syscall", libc::SYS_restart_syscall, &[]),
    ("socketpair", libc::SYS_socketpair, &[libc::AF_UNIX, libc::SOCK_SEQPACKET | libc::SOCK_CLOEXEC]),
    ("recvmsg", libc::SYS_recvmsg, &[ANY, ANY, libc::MSG_DONTWAIT | libc::MSG_CMSG_CLOEXEC]),
    ("write", libc::SYS_write, &[ANY]),
    ("close", libc::SYS_close, &[ANY]),
    ("lseek", libc::SYS_lseek, &[ANY, 0, libc::SEEK_END]),
    ("mmap", libc::SYS_mmap, &[0, ANY, WRITABLE, PRIVATE | libc::MAP_NORESERVE, -1]),
    ("mmap", libc::SYS_mmap, &[0, ANY, libc::PROT_WRITE, PRIVATE | libc::MAP_NORESERVE, -1]),
    ("mmap", libc::SYS_mmap, &[0, ANY, libc::PROT_WRITE, libc::MAP_SHARED, ANY]),
    ("mmap of code", libc::SYS_mmap, &[0, ANY, libc::PROT_READ | libc::PROT_EXEC, libc::MAP_PRIVATE, ANY]),
    ("mmap", libc::SYS_mmap, &[ANY, ANY, WRITABLE, libc::MAP_PRIVATE | libc::MAP_FIXED, ANY]),
    ("munmap", libc::SYS_munmap, &[ANY, ANY]),
    ("mprotect", libc::SYS_mprotect, &[ANY, 1, WRITABLE]),
    ("mprotect", libc::SYS_mprotect, &[ANY, 1, libc::PROT_READ]),
    ("madvise", libc::SYS_madvise, &[ANY, ANY, libc::MADV_DONTDUMP]),
    ("madvise", libc::SYS_madvise, &[ANY, ANY, libc::MADV_NOHUGEPAGE]),
    ("madvise", libc::SYS_madvise, &[ANY, ANY, libc::MADV_WIPEONFORK]),
    ("futex", libc::SYS_futex, &[ANY, libc::FUTEX_WAIT]),
    ("futex", libc::SYS_futex, &[ANY, libc::FUTEX_WAKE]),
    ("futex", libc::SYS_futex, &[ANY, libc::FUTEX_WAKE | libc::FUTEX_PRIVATE_FLAG]),
    ("futex", libc::SYS_futex, &[ANY, libc::FUTEX_WAKE_OP | libc::FUTEX_PRIVATE_FLAG]),
    ("futex", libc::SYS_futex, &[ANY, libc::FUTEX_WAIT_BITSET | libc::FUTEX_PRIVATE_FLAG]),
    ("getpid", libc::SYS_getpid, &[]),
    ("getppid", libc::SYS_getppid, &[]),
    ("tgkill", libc::SYS_tgkill, &[ANY, ANY, 0]),
    ("sched_yield", libc::SYS_sched_yield, &[]),
    ("clock_gettime", libc::SYS_clock_gettime, &[libc::CLOCK_MONOTONIC]),
];

/// What it takes to change a symbol that shares a page with code. The library copes with an error.
const CODE_PROTECTIONS: [i32; 2] = [WRITABLE | libc::PROT_EXEC, libc::PROT_READ | libc::PROT_EXEC];

pub fn check(filters: &[Vec<sock_filter>], has_symbols_among_code: bool) -> Result<(), Refusal> {
    let allowed = [libc::SECCOMP_RET_ALLOW, libc::SECCOMP_RET_LOG];
    if let Some((name, ..)) =
        CALLS.iter().find(|(_, number, arguments)| !ends_in(&allowed, filters, *number, arguments))
    {
        return Err(Refusal::Sandbox(name));
    }
    let survived = [libc::SECCOMP_RET_ALLOW, libc::SECCOMP_RET_LOG, libc::SECCOMP_RET_ERRNO];
    let survives = |protection| ends_in(&survived, filters, libc::SYS_mprotect, &[ANY, 1, protection]);
    if has_symbols_among_code && !CODE_PROTECTIONS.into_iter().all(survives) {
        return Err(Refusal::Sandbox("mprotect of code"));
    }
    Ok(())
}

/// Whether every filter answers a call with one of `actions`.
fn ends_in(actions: &[u32], filters: &[Vec<sock_filter>], number: c_long, arguments: &[i32]) -> bool {
    let call = Call::new(number, &Vec::from_iter(arguments.iter().map(|&argument| argument as usize)));
    let action = |filter: &Vec<sock_filter>| bpf::action(|at| filter.get(at).copied(), &call);
    filters.iter().all(|filter| action(filter).is_some_and(|action| actions.contains(&action)))
}
