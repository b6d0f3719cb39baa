//! Why faults cannot be traced, and what cures it.

use std::io;

use heft_procfs::Status;
use heft_procfs::system::{is_in_initial_user_namespace, sysctl};
use rustix::process::{Resource, getrlimit};
use rustix::thread::{CapabilitySet, capabilities};

use crate::Target;
use crate::perf::{Attributes, Counter};

/// Reads as a cause, and then the cure.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Refusal(pub(crate) String);

/// The default and the highest level of `kernel.perf_event_paranoid` in mainline Linux. Above it, Debian's and Ubuntu's
/// kernels refuse every perf event to a process without `CAP_SYS_ADMIN`, even if it has `CAP_PERFMON`.
const MAINLINE_PARANOIA: i32 = 2;
/// Samples have the size of their page from this version on.
const OLDEST_KERNEL: [u32; 2] = [5, 11];

/// What bears on a refusal.
struct Machine {
    paranoia: i32,
    /// heft has `CAP_PERFMON` or `CAP_SYS_ADMIN`.
    is_privileged: bool,
    is_administrator: bool,
    is_root: bool,
    has_seccomp_filter: bool,
    release: String,
}

fn has_capabilities(wanted: CapabilitySet) -> bool {
    let held = capabilities(None).map_or(CapabilitySet::empty(), |sets| sets.effective);
    // Those of another user namespace count for nothing here.
    is_in_initial_user_namespace() && (held.contains(wanted) || held.contains(CapabilitySet::SYS_ADMIN))
}

pub(crate) fn may_load_ebpf() -> bool {
    has_capabilities(CapabilitySet::BPF | CapabilitySet::PERFMON)
}

/// Judged by privileges and settings alone. Nothing is traced.
pub fn may_trace_whole_system() -> Result<(), Refusal> {
    let machine = Machine::read();
    // Only a kernel with the higher level refuses this, since the event is heft's own and counts nothing.
    let is_locked_out =
        || machine.may_be_locked_out() && Attributes::new(Counter::Nothing).open_own_anywhere().is_err();
    let is_allowed = machine.paranoia <= 0 || (machine.is_privileged && !is_locked_out());
    if is_allowed { Ok(()) } else { Err(machine.denial(&Target::All)) }
}

impl Refusal {
    pub(crate) fn of_ebpf_privilege() -> Self {
        Self(format!("eBPF needs privilege; {}", Machine::read().privilege_cure()))
    }

    pub(crate) fn of_perf(error: &io::Error, target: &Target) -> Self {
        Machine::read().refusal(error, target)
    }
}

impl Machine {
    fn read() -> Self {
        Self {
            paranoia: sysctl("kernel.perf_event_paranoid")
                .and_then(|level| level.parse().ok())
                .unwrap_or(MAINLINE_PARANOIA),
            is_privileged: has_capabilities(CapabilitySet::PERFMON),
            is_administrator: has_capabilities(CapabilitySet::SYS_ADMIN),
            is_root: rustix::process::geteuid().is_root(),
            has_seccomp_filter: Status::of("self").is_some_and(|status| status.field("Seccomp") == "2"),
            release: sysctl("kernel.osrelease").unwrap_or_default(),
        }
    }

    fn is_older_than(&self, version: [u32; 2]) -> bool {
        heft_procfs::system::version_of(&self.release) < version
    }

    fn refusal(&self, error: &io::Error, target: &Target) -> Refusal {
        Refusal(match error.raw_os_error().unwrap_or(0) {
            libc::EACCES | libc::EPERM => return self.denial(target),
            libc::EINVAL | libc::E2BIG if self.is_older_than(OLDEST_KERNEL) => {
                format!("tracing faults needs Linux 5.11 or later, and this is {}; upgrade the kernel", self.release)
            }
            libc::ENOSYS | libc::ENODEV | libc::EOPNOTSUPP if self.has_seccomp_filter => return self.sandbox(),
            libc::ENOSYS | libc::ENODEV | libc::EOPNOTSUPP => {
                "this kernel, or the sandbox that stands in for it, has no perf events; record on another".into()
            }
            libc::EMFILE => {
                "each thread needs several descriptors for each CPU; raise `ulimit -Hn`, or use --cgroup".into()
            }
            libc::ENOMEM if getrlimit(Resource::As).current.is_some() => {
                "there is no memory left for the buffers; raise `ulimit -v` or `ulimit -l`".into()
            }
            libc::ENOMEM => {
                "there is no lockable memory left for the buffers; raise `ulimit -l`, or run under sudo".into()
            }
            libc::EBADF | libc::ENOENT if matches!(target, Target::Cgroup(_)) => {
                "the kernel cannot trace that cgroup; give one under the cgroup v2 or perf_event hierarchy".into()
            }
            _ => format!("the kernel refused a perf event: {error}"),
        })
    }

    fn may_be_locked_out(&self) -> bool {
        self.paranoia > MAINLINE_PARANOIA && !self.is_administrator
    }

    /// How to get the privilege that is lacking. `sudo` gains nothing for a container's root.
    fn privilege_cure(&self) -> &'static str {
        match (self.is_root, self.may_be_locked_out()) {
            (false, _) => "run heft under `sudo`",
            (true, false) => "give the container `--cap-add PERFMON --cap-add BPF`",
            (true, true) => "give the container `--cap-add SYS_ADMIN`",
        }
    }

    fn sandbox(&self) -> Refusal {
        let cure = "give the container `--cap-add PERFMON --cap-add BPF`";
        let paranoia = self.paranoia;
        let more = format!(
            ". With kernel.perf_event_paranoid at {paranoia}, Debian's and Ubuntu's kernels also need `--cap-add \
             SYS_ADMIN`, or `sudo sysctl kernel.perf_event_paranoid=2` on the host"
        );
        Refusal(format!(
            "a seccomp filter forbids perf events; {cure}{}",
            if self.may_be_locked_out() { &more } else { "" }
        ))
    }

    fn denial(&self, target: &Target) -> Refusal {
        let (paranoia, cure) = (self.paranoia, self.privilege_cure());
        Refusal(match target {
            Target::All | Target::Cgroup(_) if !self.is_privileged && paranoia > 0 => {
                format!("tracing a cgroup or the whole system needs privilege; {cure}")
            }
            // Docker's filter lets perf events through once the container has `CAP_PERFMON`.
            _ if self.is_root && self.has_seccomp_filter && !self.is_privileged => return self.sandbox(),
            _ if self.may_be_locked_out() => format!(
                "kernel.perf_event_paranoid is {paranoia}, which forbids perf events {}; {cure}, or `sudo sysctl \
                 kernel.perf_event_paranoid=2`{}",
                if self.is_privileged || self.is_root { "without CAP_SYS_ADMIN" } else { "to ordinary users" },
                if self.is_root { " on the host" } else { "" },
            ),
            Target::Processes(_) if !self.is_privileged => {
                format!("the process is another user's, or is protected; {cure}")
            }
            _ if self.has_seccomp_filter => return self.sandbox(),
            _ if self.is_root => "a security module forbids perf events; allow them".into(),
            _ => "a security module forbids perf events; allow them, or run heft under `sudo`".into(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ordinary() -> Machine {
        let (is_privileged, is_administrator, is_root, has_seccomp_filter) = (false, false, false, false);
        Machine { paranoia: 2, is_privileged, is_administrator, is_root, has_seccomp_filter, release: "6.1.0".into() }
    }

    #[test]
    fn at_debians_level_the_advice_never_asks_for_what_heft_already_has() {
        let advice = |is_root, is_privileged, has_seccomp_filter, target: &Target| {
            Machine { paranoia: 3, is_root, is_privileged, has_seccomp_filter, ..ordinary() }.denial(target).0
        };
        for target in [Target::Children, Target::Processes(vec![1]), Target::All] {
            for (is_privileged, has_filter) in [(false, false), (false, true), (true, false), (true, true)] {
                let (of_user, of_root) = [false, true].map(|it| advice(it, is_privileged, has_filter, &target)).into();
                assert!(of_user.contains("under `sudo`") && !of_user.contains("PERFMON"), "{of_user}");
                assert!(of_root.contains("--cap-add SYS_ADMIN") && !of_root.contains("under `sudo`"), "{of_root}");
                assert!(!is_privileged || (of_user.contains("CAP_SYS_ADMIN") && !of_root.contains("PERFMON")));
            }
        }
    }

    #[test]
    fn an_invalid_event_is_blamed_on_the_kernel_only_if_that_is_old() {
        let refusal = |release: &str| {
            let machine = Machine { release: release.into(), ..ordinary() };
            machine.refusal(&io::Error::from_raw_os_error(libc::EINVAL), &Target::Children).0
        };
        assert!(refusal("5.4.0-150-generic").contains("needs Linux 5.11 or later, and this is 5.4.0"));
        assert!(refusal("5.15.0").contains("Invalid argument") && refusal("6.1.0").contains("Invalid argument"));
    }
}
