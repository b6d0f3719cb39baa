//! Why a process cannot be attached to, and what to do about it.

use std::io;

use heft_procfs::system::sysctl;
use rustix::io::Errno;

#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("it has exited")]
    Gone,
    #[error("heft may not ptrace it{}", ptrace_cure())]
    NotPermitted,
    #[error("process {0} is tracing it; detach that debugger first")]
    Traced(u32),
    #[error("it is stopped; send it SIGCONT first")]
    Stopped,
    #[error("it is statically linked, or was started by running the loader; link it dynamically and run it directly")]
    Static,
    #[error("it is not a 64-bit program on glibc, which is all that heft's library can run in")]
    NotGlibc,
    #[error("its version of glibc lacks {0}; start it under heft instead")]
    MissingSymbol(String),
    #[error("its version of glibc is laid out in a way that heft does not know; start it under heft instead")]
    UnknownGlibc,
    #[error("it runs {0}, which cannot safely be entered; start it under heft instead")]
    Runtime(&'static str),
    #[error("it uses a shadow stack, which forbids borrowing a thread; start it under heft instead")]
    ShadowStack,
    #[error("its libraries have no room for heft's entry code; start it under heft instead")]
    NoRoom,
    #[error("its seccomp filter forbids {0}, which heft needs there; allow that call")]
    Sandbox(&'static str),
    #[error(
        "it has a seccomp filter, which might kill it for heft's system calls, and only root outside any filter can \
         read that; run heft so, or give --ignore-seccomp if it is a container's default"
    )]
    UnreadableSandbox,
    #[error("another heft is recording its heap; end that one first")]
    Taken,
    #[error("too many other versions of heft have been attached to it; use one of those")]
    TooManyVersions,
    #[error("it is out of memory or descriptors; lower --buffer, or raise its limits")]
    NoMemory,
    #[error("it could not map heft's library: it is out of memory or descriptors, or a security policy forbids that")]
    CannotMap,
    #[error("it may not change the protection of its pages; start it under heft instead")]
    Sealed,
    #[error("attaching needs pidfd_getfd, from Linux 5.6; start it under heft instead")]
    OldKernel,
    #[error("its main thread has exited, and attaching then needs Linux 6.9; start it under heft instead")]
    MainThreadGone,
    #[error("it stayed inside the dynamic loader; try again")]
    InLoader,
    #[error("every thread stayed in a system call that stopping it would cut short; try again")]
    NoThread,
    #[error("its threads kept ending or taking signals; try again")]
    Interrupted,
    #[error("cannot {0}: {1}")]
    System(&'static str, io::Error),
}

impl Refusal {
    /// Whether another try, a moment later, may succeed.
    pub fn may_pass(&self) -> bool {
        matches!(self, Self::InLoader | Self::NoThread | Self::Interrupted)
    }

    pub fn of_descriptors(error: Errno) -> Self {
        match error {
            Errno::NOSYS => Self::OldKernel,
            Errno::SRCH => Self::Gone,
            Errno::PERM => Self::NotPermitted,
            _ => Self::System("pass it a descriptor", error.into()),
        }
    }
}

fn ptrace_cure() -> &'static str {
    match sysctl("kernel.yama.ptrace_scope").unwrap_or_default().as_str() {
        "3" => ", because kernel.yama.ptrace_scope is 3; start it under heft instead",
        _ if rustix::process::geteuid().is_root() => "; give heft CAP_SYS_PTRACE (for Docker, --cap-add SYS_PTRACE)",
        "1" | "2" => ", because of kernel.yama.ptrace_scope; run heft with sudo",
        _ => ", because it is another user's or is not dumpable; run heft with sudo",
    }
}
