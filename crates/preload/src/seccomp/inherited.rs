//! Filters outlast `exec`, and heft's copies of them do not. So a variable tells the next program which calls to avoid.

use libc::c_long;

use super::filters::{allows, forbid, is_confined};

/// In hexadecimal, a bit for each row of [`CALLS`] that is forbidden.
pub const VARIABLE: &str = "HEFT_FORBIDDEN_CALLS";

/// Stands for an address, a length or a descriptor.
const ANY: i32 = 0x1000;
const HERE: i32 = libc::AT_FDCWD;
const WRITABLE: i32 = libc::PROT_READ | libc::PROT_WRITE;
const PRIVATE: i32 = libc::FUTEX_PRIVATE_FLAG;

/// How many of the first rows of [`CALLS`] the injected library needs to reach its recorder.
const NEEDED_TO_CONNECT: usize = 6;

/// The calls of the injected and the stand-alone library, with the arguments that filters look at.
///
/// The dynamic loader cannot start a program without `openat`, `read`, `close` and private mappings, so those are left
/// out, but for the way in which heft opens the recorder's memory.
const CALLS: &[(c_long, &[i32])] = &[
    (libc::SYS_readlinkat, &[HERE, ANY, ANY, ANY]),
    (libc::SYS_openat, &[HERE, ANY, libc::O_RDWR | libc::O_CLOEXEC]),
    (libc::SYS_lseek, &[ANY, 0, libc::SEEK_END]),
    (libc::SYS_mmap, &[0, ANY, libc::PROT_WRITE, libc::MAP_SHARED, ANY]),
    (libc::SYS_mmap, &[0, ANY, libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE, -1]),
    (libc::SYS_madvise, &[ANY, ANY, libc::MADV_WIPEONFORK]),
    (libc::SYS_madvise, &[ANY, ANY, libc::MADV_NOHUGEPAGE]),
    (libc::SYS_madvise, &[ANY, ANY, libc::MADV_DONTDUMP]),
    (libc::SYS_munmap, &[ANY, ANY]),
    (libc::SYS_mprotect, &[ANY, 1, WRITABLE]),
    (libc::SYS_mprotect, &[ANY, 1, WRITABLE | libc::PROT_EXEC]),
    (libc::SYS_futex, &[ANY, libc::FUTEX_WAIT]),
    (libc::SYS_futex, &[ANY, libc::FUTEX_WAKE]),
    (libc::SYS_futex, &[ANY, libc::FUTEX_WAIT_BITSET | PRIVATE]),
    (libc::SYS_rt_sigprocmask, &[libc::SIG_SETMASK, ANY, ANY, 8]),
    (libc::SYS_rt_sigprocmask, &[-1, ANY, 0, 8]),
    (libc::SYS_rt_sigaction, &[libc::SIGUSR2, ANY, ANY, 8]),
    (libc::SYS_getpid, &[]),
    (libc::SYS_getppid, &[]),
    (libc::SYS_gettid, &[]),
    (libc::SYS_tgkill, &[ANY, ANY, 0]),
    (libc::SYS_sched_yield, &[]),
    (libc::SYS_clock_gettime, &[libc::CLOCK_MONOTONIC, ANY]),
    (libc::SYS_socket, &[libc::AF_UNIX, libc::SOCK_SEQPACKET | libc::SOCK_CLOEXEC]),
    (libc::SYS_connect, &[ANY, ANY, ANY]),
    (libc::SYS_sendto, &[ANY, ANY, ANY, libc::MSG_NOSIGNAL]),
    (libc::SYS_recvmsg, &[ANY, ANY, libc::MSG_CMSG_CLOEXEC]),
    (libc::SYS_faccessat, &[HERE, ANY, libc::R_OK]),
    (libc::SYS_openat, &[HERE, ANY, libc::O_WRONLY | libc::O_CREAT | libc::O_TRUNC | libc::O_CLOEXEC]),
    (libc::SYS_write, &[ANY, ANY, ANY]),
    (libc::SYS_ftruncate, &[ANY]),
    (libc::SYS_newfstatat, &[HERE, ANY, ANY, libc::AT_SYMLINK_NOFOLLOW]),
    (libc::SYS_fstat, &[libc::STDERR_FILENO, ANY]),
    (libc::SYS_statx, &[libc::STDERR_FILENO, ANY, libc::AT_EMPTY_PATH]),
    (libc::SYS_ppoll, &[ANY, 1, ANY]),
    (libc::SYS_renameat, &[HERE, ANY, HERE, ANY]),
    (libc::SYS_unlinkat, &[HERE, ANY]),
    (libc::SYS_getdents64, &[ANY, ANY, ANY]),
    (libc::SYS_getcwd, &[ANY, ANY]),
    (libc::SYS_prlimit64, &[0, libc::RLIMIT_FSIZE as i32, 0, ANY]),
    (libc::SYS_prctl, &[libc::PR_GET_NAME, ANY]),
    (libc::SYS_getrusage, &[libc::RUSAGE_SELF, ANY]),
    (libc::SYS_fstat, &[ANY, ANY]),
];

const DIGITS: usize = 16;
const _: () = assert!(CALLS.len() <= 4 * DIGITS);

fn forbidden_rows() -> u64 {
    let mut rows = 0;
    for (row, &(number, arguments)) in CALLS.iter().enumerate() {
        let arguments: [usize; 6] = core::array::from_fn(|at| arguments.get(at).map_or(0, |&value| value as usize));
        rows |= u64::from(!allows(number, &arguments)) << row;
    }
    rows
}

/// The value of [`VARIABLE`] for the programs that this one runs, if they need it.
pub fn to_pass_on() -> Option<[u8; DIGITS]> {
    let rows = is_confined().then(forbidden_rows).filter(|&rows| rows != 0)?;
    Some(core::array::from_fn(|at| b"0123456789abcdef"[(rows >> (4 * (DIGITS - 1 - at)) & 15) as usize]))
}

/// Takes the value of [`VARIABLE`]. It must come before heft's first system call.
pub fn inherit(value: &[u8]) {
    let rows = core::str::from_utf8(value).ok().and_then(|text| u64::from_str_radix(text, 16).ok()).unwrap_or(0);
    for (_, &(number, _)) in CALLS.iter().enumerate().filter(|(row, _)| rows >> row & 1 != 0) {
        forbid(number);
    }
}

pub fn allows_exec() -> bool {
    [libc::SYS_execve, libc::SYS_execveat].into_iter().any(|number| allows(number, &[ANY as usize; 4]))
}

/// Whether this process can run programs that will be unable to reach the recorder.
pub fn may_hide_children() -> bool {
    let rows = forbidden_rows();
    // The next program avoids a call altogether if one form of it is forbidden.
    let is_avoided = |number| CALLS.iter().enumerate().any(|(row, call)| call.0 == number && rows >> row & 1 != 0);
    allows_exec() && CALLS[..NEEDED_TO_CONNECT].iter().any(|call| is_avoided(call.0))
}
