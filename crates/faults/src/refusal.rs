//! Why faults cannot be traced, and what cures it.

use std::io;

use heft_procfs::Status;
use heft_procfs::system::{is_in_initial_user_namespace, sysctl};
use rustix::thread::{CapabilitySet, capabilities};

use crate::Target;

/// Reads as a cause, and then the cure.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Refusal(pub(crate) String);

/// What bears on a refusal.
struct Machine {
    paranoia: i32,
    is_privileged: bool,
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
    if machine.is_privileged || machine.paranoia <= 0 { Ok(()) } else { Err(machine.denial(&Target::All)) }
}

impl Refusal {
    pub(crate) fn of_perf(error: &io::Error, target: &Target) -> Self {
        Machine::read().refusal(error, target)
    }
}

impl Machine {
    fn read() -> Self {
        Self {
            paranoia: sysctl("kernel.perf_event_paranoid").and_then(|level| level.parse().ok()).unwrap_or(2),
            is_privileged: has_capabilities(CapabilitySet::PERFMON),
            has_seccomp_filter: Status::of("self").is_some_and(|status| status.field("Seccomp") == "2"),
            release: sysctl("kernel.osrelease").unwrap_or_default(),
        }
    }

    fn is_older_than(&self, version: [u32; 2]) -> bool {
        let numbers = self.release.split(|c: char| !c.is_ascii_digit()).map_while(|part| part.parse::<u32>().ok());
        numbers.take(2).lt(version)
    }

    fn refusal(&self, error: &io::Error, target: &Target) -> Refusal {
        Refusal(match error.raw_os_error().unwrap_or(0) {
            libc::EACCES | libc::EPERM => return self.denial(target),
            libc::EINVAL | libc::E2BIG if self.is_older_than([5, 11]) => {
                format!("tracing faults needs Linux 5.11 or later, and this is {}; upgrade the kernel", self.release)
            }
            libc::ENOSYS | libc::ENODEV | libc::EOPNOTSUPP if self.has_seccomp_filter => return self.sandbox(),
            libc::ENOSYS | libc::ENODEV | libc::EOPNOTSUPP => {
                "this kernel, or the sandbox that stands in for it, has no perf events; record on another".into()
            }
            libc::EMFILE => {
                "each thread needs several descriptors for each CPU; raise `ulimit -Hn`, or use --cgroup".into()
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

    fn sandbox(&self) -> Refusal {
        let cure = "give the container `--cap-add PERFMON --cap-add BPF`";
        Refusal(format!("a seccomp filter forbids perf events; {cure}"))
    }

    fn denial(&self, target: &Target) -> Refusal {
        let paranoia = self.paranoia;
        Refusal(match target {
            Target::All | Target::Cgroup(_) if !self.is_privileged && paranoia > 0 => {
                "tracing a cgroup or the whole system needs privilege; run heft under `sudo`".into()
            }
            _ if !self.is_privileged && paranoia > 2 => format!(
                "kernel.perf_event_paranoid is {paranoia}, which forbids perf events to ordinary users; run heft under \
                 `sudo`, or `sudo sysctl kernel.perf_event_paranoid=2`"
            ),
            Target::Processes(_) if !self.is_privileged => {
                "the process is another user's, or is protected; run heft under `sudo`".into()
            }
            _ if self.has_seccomp_filter => return self.sandbox(),
            _ => "a security module forbids perf events; allow them, or run heft under `sudo`".into(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_invalid_event_is_blamed_on_the_kernel_only_if_that_is_old() {
        let refusal = |release: &str| {
            let machine =
                Machine { paranoia: 2, is_privileged: false, has_seccomp_filter: false, release: release.into() };
            machine.refusal(&io::Error::from_raw_os_error(libc::EINVAL), &Target::Children).0
        };
        assert!(refusal("5.4.0-150-generic").contains("needs Linux 5.11 or later, and this is 5.4.0"));
        assert!(refusal("5.15.0").contains("Invalid argument") && refusal("6.1.0").contains("Invalid argument"));
    }
}
