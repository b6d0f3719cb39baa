//! Programs that were run and never connected, so that the recording can say whose heaps it lacks.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use heft_procfs::User;
use heft_procfs::process::working_directory;
use rustc_hash::FxHashMap;

use super::Trust;
use crate::caveats::Warning;
use crate::launch::why_unseen;
use crate::shared::is_gone;

/// A program that has not connected after this long is not waited for.
const STARTING_TIME: Duration = Duration::from_secs(1);
/// A recording that is stopped does not blame a program that was run within this time.
const RECENT: Duration = Duration::from_millis(100);
/// `posix_spawn` reports a child after it has started, but not this long after.
const REPORTING_TIME: Duration = Duration::from_secs(10);
/// The rest are counted, since a longer list would bury the report.
const MAX_PROGRAMS_NAMED: usize = 8;

struct Expected {
    program: PathBuf,
    /// Who ran it.
    user: User,
    since: Duration,
    /// It was seen to be gone before the last round, so it can no longer turn up.
    is_gone: bool,
    /// It has been running for a while without the shared memory. A slow one may still connect.
    is_overdue: bool,
}

#[derive(Default)]
pub struct UnseenPrograms {
    /// Programs that were run and have not connected yet, by pid.
    expected: FxHashMap<u32, Expected>,
    /// When programs connected, by pid.
    connected: FxHashMap<u32, Duration>,
    /// Who ran each program that never connected, and how often.
    programs: BTreeMap<PathBuf, (User, u64)>,
    /// Why, for those that have been named.
    reasons: BTreeMap<PathBuf, String>,
    /// The processes were running already, so the programs that they run know nothing of heft.
    pub is_attached: bool,
}

impl UnseenPrograms {
    /// `may_have_started` is for a report from the parent, which can come after the child has connected.
    pub fn expect(&mut self, pid: u32, mut program: PathBuf, user: User, may_have_started: bool, now: Duration) {
        if may_have_started && self.connected.contains_key(&pid) {
            return;
        }
        // The file is looked at later, and the process's directory is not known then.
        if program.is_relative() && program.components().count() > 1 {
            let directory = working_directory(pid).or_else(|| std::env::current_dir().ok()).unwrap_or_default();
            program = directory.join(program).components().collect();
        }
        self.expected.insert(pid, Expected { program, user, since: now, is_gone: false, is_overdue: false });
    }

    /// The exec failed.
    pub fn cancel(&mut self, pid: u32) {
        self.expected.remove(&pid);
    }

    pub fn connected(&mut self, pid: u32, now: Duration) {
        self.expected.remove(&pid);
        self.connected.insert(pid, now);
    }

    /// Whether a program may be about to connect.
    pub fn is_expecting(&self, now: Duration) -> bool {
        self.expected.iter().any(|(&pid, expected)| now < expected.since + STARTING_TIME && !is_gone(pid))
    }

    /// To be called between rounds. Returns the pids that now run a program without the shared memory.
    pub fn review(&mut self, trust: &Trust, now: Duration) -> Vec<u32> {
        self.connected.retain(|_, since| now < *since + REPORTING_TIME);
        self.give_up_on(|expected| expected.is_gone);
        for (&pid, expected) in &mut self.expected {
            expected.is_gone = is_gone(pid);
        }
        // Reading a process's maps is dear, so that is done only for a while.
        let is_overdue = |since: Duration| since + STARTING_TIME < now && now < since + 2 * STARTING_TIME;
        let mut pids = Vec::new();
        for (&pid, expected) in &mut self.expected {
            if is_overdue(expected.since) && trust.has_region(pid) == Some(false) {
                expected.is_overdue = true;
                pids.push(pid);
            }
        }
        pids
    }

    fn give_up_on(&mut self, is_lost: impl Fn(&Expected) -> bool) {
        for (_, expected) in self.expected.extract_if(|_, expected| is_lost(expected)) {
            self.programs.entry(expected.program).or_insert((expected.user, 0)).1 += 1;
        }
    }

    /// For a recording that stops while programs are still starting.
    pub fn excuse_recent(&mut self, now: Duration) {
        self.expected.retain(|&pid, expected| now > expected.since + RECENT || is_gone(pid));
    }

    pub fn warnings(&mut self, is_last: bool) -> Vec<Warning> {
        self.give_up_on(|_| is_last);
        let mut programs =
            BTreeMap::from_iter(self.programs.iter().map(|(program, (user, runs))| (program, (user, *runs))));
        for Expected { program, user, .. } in self.expected.values().filter(|expected| expected.is_overdue) {
            programs.entry(program).or_insert((user, 0)).1 += 1;
        }
        let named = programs.iter().take(MAX_PROGRAMS_NAMED).map(|(&program, &(user, runs))| {
            let why = self.reasons.entry(program.clone()).or_insert_with(|| match self.is_attached {
                true => "was run by a process that heft only attached to".into(),
                false => user.run(|| why_unseen(program)).unwrap_or("never connected".into()),
            });
            Warning::ProgramNotSeen { program: program.clone(), why: why.clone(), runs }
        });
        let more = programs.len().saturating_sub(MAX_PROGRAMS_NAMED) as u64;
        named.chain((more > 0).then_some(Warning::MoreProgramsNotSeen(more))).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_program_that_ran_and_never_connected_is_named() {
        let (mut unseen, now) = (UnseenPrograms::default(), Duration::ZERO);
        unseen.connected(5, now);
        for (pid, program) in [(1, "/static"), (2, "/static"), (3, "/missing"), (4, "/dynamic"), (5, "/spawned")] {
            unseen.expect(pid, program.into(), User::own(), true, now);
        }
        unseen.cancel(3);
        unseen.connected(4, now);
        let warnings = unseen.warnings(true);
        let [Warning::ProgramNotSeen { program, runs: 2, .. }] = &warnings[..] else { panic!("{warnings:?}") };
        assert_eq!(program.to_str(), Some("/static"));
    }
}
