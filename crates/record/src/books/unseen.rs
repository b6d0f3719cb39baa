//! Keeping track of what heft could not see, so that the recording says so.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use heft_faults::User;
use rustc_hash::FxHashMap;

use super::Trust;
use crate::launch::why_unseen;
use crate::shared::is_gone;

/// A program that has not connected after this long is not waited for.
const STARTING_TIME: Duration = Duration::from_secs(1);
/// `posix_spawn` reports a child after it has started, but not this long after.
const REPORTING_TIME: Duration = Duration::from_secs(10);
const MAX_PROGRAMS_NAMED: usize = 8;

struct Expected {
    program: PathBuf,
    /// Who ran it.
    user: User,
    since: Duration,
    /// It was seen to be gone before the last round, so it can no longer turn up.
    is_gone: bool,
}

#[derive(Default)]
pub struct Unseen {
    /// Programs that were run and have not connected yet, by pid.
    expected: FxHashMap<u32, Expected>,
    /// When programs connected, by pid.
    started: FxHashMap<u32, Duration>,
    /// Who ran each program that never connected, and how often.
    programs: BTreeMap<PathBuf, (User, usize)>,
    /// Blocks whose address was handed out again while they seemed live.
    pub(super) frees: u64,
    pub(super) has_allocations: bool,
    pub(super) has_deep_binding: bool,
    /// The processes were running already, so the programs that they run know nothing of heft.
    pub is_attached: bool,
}

impl Unseen {
    /// `may_have_started` is for a report from the parent, which can come after the child's own.
    pub fn expect_program(
        &mut self,
        pid: u32,
        (program, user): (PathBuf, User),
        may_have_started: bool,
        now: Duration,
    ) {
        if !(may_have_started && self.started.contains_key(&pid)) {
            // Relative to a directory that may be gone by the end.
            let is_in_cwd = program.is_relative() && program.components().count() > 1;
            let cwd = || {
                std::fs::read_link(format!("/proc/{pid}/cwd")).or_else(|_| std::env::current_dir()).unwrap_or_default()
            };
            let program = if is_in_cwd { cwd().join(program).components().collect() } else { program };
            self.expected.insert(pid, Expected { program, user, since: now, is_gone: false });
        }
    }

    pub(super) fn cancel_program(&mut self, pid: u32) {
        self.expected.remove(&pid);
    }

    pub(super) fn program_started(&mut self, pid: u32, now: Duration) {
        self.expected.remove(&pid);
        self.started.insert(pid, now);
    }

    /// Whether a program may be about to connect.
    pub fn is_expecting(&self, now: Duration) -> bool {
        self.expected.iter().any(|(&pid, expected)| now < expected.since + STARTING_TIME && !is_gone(pid))
    }

    /// To be called between rounds. Returns the pids that now run a program without the region.
    pub fn review(&mut self, trust: &Trust, now: Duration) -> Vec<u32> {
        self.started.retain(|_, since| now < *since + REPORTING_TIME);
        for (_, expected) in self.expected.extract_if(|_, expected| expected.is_gone) {
            self.programs.entry(expected.program).or_insert((expected.user, 0)).1 += 1;
        }
        self.expected.iter_mut().for_each(|(&pid, expected)| expected.is_gone = is_gone(pid));
        let overdue = self.expected.iter().filter(|(_, expected)| now > expected.since + STARTING_TIME);
        overdue
            .filter(|(_, expected)| now < expected.since + 2 * STARTING_TIME)
            .map(|(&pid, _)| pid)
            .filter(|&pid| trust.has_region(pid) == Some(false))
            .collect()
    }

    /// For a recording that stops while programs are still starting.
    pub fn excuse_recent(&mut self, now: Duration) {
        self.expected.retain(|&pid, expected| now > expected.since + STARTING_TIME / 10 || is_gone(pid));
    }

    pub(super) fn warnings(
        &mut self,
        lost_in_handlers: u64,
        lost_without_lane: u64,
        expects_allocations: bool,
    ) -> Vec<String> {
        for (_, expected) in self.expected.drain() {
            self.programs.entry(expected.program).or_insert((expected.user, 0)).1 += 1;
        }
        let named = self.programs.iter().take(MAX_PROGRAMS_NAMED).map(|(program, &(ref user, runs))| {
            let times = if runs > 1 { format!(" ({runs} runs)") } else { String::new() };
            let why = if self.is_attached {
                "was run by a process that heft only attached to".into()
            } else {
                user.run(|| why_unseen(program)).unwrap_or("never connected".into())
            };
            format!("{} {why}; its heap was not seen{times}", program.display())
        });
        let (more, frees) = (self.programs.len().saturating_sub(MAX_PROGRAMS_NAMED), self.frees);
        let others = [
            (more > 0, format!("the heaps of {more} more programs were not seen")),
            (
                expects_allocations && !self.has_allocations,
                "no call to malloc was seen: the program allocates nothing, or has an allocator of its own".into(),
            ),
            (
                self.has_deep_binding,
                "a library was loaded with RTLD_DEEPBIND, and its own calls to malloc and free were not seen".into(),
            ),
            (
                frees > 0,
                format!("{frees} blocks were freed in a way that heft does not see, so live figures may be too high"),
            ),
            (
                lost_in_handlers > 0,
                format!(
                    "{lost_in_handlers} events were lost: signal handlers allocated while their threads were recording"
                ),
            ),
            (
                lost_without_lane > 0,
                format!(
                    "{lost_without_lane} events were lost: there were too many threads for the buffer; raise --buffer"
                ),
            ),
        ];
        named.chain(others.into_iter().filter_map(|(applies, text)| applies.then_some(text))).collect()
    }
}
