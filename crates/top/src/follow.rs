//! The thread that reads the file again when it has grown, and answers the screen's question.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, TryRecvError};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use heft_analysis::activity::{Activity, Question};
use heft_import::{Input, Lookup};
use heft_model::Profile;
use heft_query::browse::IndexedProfile;

use crate::signals;

/// The recorder flushes every second, and a busy one much more often than anyone can read.
const SHORTEST_INTERVAL: Duration = Duration::from_millis(500);
const LOOK_INTERVAL: Duration = Duration::from_millis(100);
/// A round is followed by a rest of this many times its length, which leaves the program most of a processor.
const REST_FACTOR: u32 = 4;
/// Where the file system has no locks, a file counts as being recorded for this long after it has grown.
const LONGEST_SILENCE: Duration = Duration::from_secs(3);

/// What to show.
pub struct Source {
    pub path: PathBuf,
    /// `None` if a recorder is about to write it.
    pub profile: Option<Profile>,
    /// From before the profile was read, or the recorder is started.
    pub since: SystemTime,
    /// For the names that the recorder could not find.
    pub lookup: Lookup,
}

pub type Answer = Result<Activity, String>;

enum Request {
    Ask(Question),
    /// heft's own recorder has ended.
    NoMoreToCome,
}

pub struct Follower {
    requests: Sender<Request>,
    answers: Receiver<Answer>,
}

struct Reader {
    path: PathBuf,
    lookup: Lookup,
    indexed: Option<IndexedProfile>,
    /// The file keeps an earlier recording until the recorder's first flush.
    not_before: SystemTime,
    /// The file's length and date when it was last read.
    version: Option<(u64, SystemTime)>,
    grown: Option<Instant>,
    is_final: bool,
    is_live: bool,
    /// Why the file could not be read again.
    problem: Option<String>,
}

/// A recorder holds a lock on its file for as long as it writes.
fn is_locked(path: &Path) -> bool {
    let mut lock = libc::flock { l_type: libc::F_RDLCK as _, l_whence: 0, l_start: 0, l_len: 0, l_pid: 0 };
    // SAFETY: the call only asks, and fills in the structure.
    let asks = |file: File| unsafe { libc::fcntl(file.as_raw_fd(), libc::F_OFD_GETLK, &mut lock) } == 0;
    File::open(path).is_ok_and(asks) && lock.l_type != libc::F_UNLCK as libc::c_short
}

fn version_of(path: &Path) -> Option<(u64, SystemTime)> {
    path.metadata().and_then(|file| Ok((file.len(), file.modified()?))).ok()
}

fn may_grow(profile: &Profile) -> bool {
    profile.run.ending.is_none() && profile.run.origin.is_none()
}

impl Reader {
    fn new(Source { path, profile, since, lookup }: Source) -> Self {
        // A pipe can be read only once.
        let is_final = profile.as_ref().is_some_and(|profile| !may_grow(profile) || !path.is_file());
        Self {
            not_before: profile.as_ref().map_or(since, |it| SystemTime::UNIX_EPOCH + it.run.started),
            indexed: profile.map(IndexedProfile::new),
            // A download would hold up every round, and write over the screen.
            lookup: Lookup { server: None, ..lookup },
            // File dates are coarse, so a file that has changed lately is read again.
            version: version_of(&path).filter(|&(_, date)| date + LONGEST_SILENCE < since),
            path,
            grown: None,
            is_final,
            is_live: false,
            problem: None,
        }
    }

    /// Returns whether anything has changed. `is_last` says that the recorder is known to have ended.
    fn refresh(&mut self, is_last: bool) -> bool {
        if self.is_final {
            return false;
        }
        // The lock is asked for first, or a recording that has just ended would pass for one that is cut short.
        let (is_locked, version) = (is_locked(&self.path), version_of(&self.path));
        let has_changed = version.is_some() && version != self.version;
        if has_changed {
            self.grown = std::mem::replace(&mut self.version, version).map(|_| Instant::now());
            self.read();
        }
        self.is_final |= is_last;
        let has_just_grown = self.grown.is_some_and(|grown| grown.elapsed() < LONGEST_SILENCE);
        let is_live = !self.is_final && (is_locked || has_just_grown);
        std::mem::replace(&mut self.is_live, is_live) != is_live || has_changed
    }

    /// The file is opened by its path each time, because `--max-size` replaces it.
    fn read(&mut self) {
        match heft_import::open_with(&self.path, &self.lookup) {
            Ok(Input::Recording(profile)) if SystemTime::UNIX_EPOCH + profile.run.started >= self.not_before => {
                (self.is_final, self.problem) = (!may_grow(&profile), None);
                self.indexed = Some(IndexedProfile::new(*profile));
            }
            Ok(_) => self.problem = Some(format!("{} now holds something else", self.path.display())),
            Err(error) => self.problem = Some(error.to_string()),
        }
    }

    fn answer(&self, question: &Question) -> Option<Answer> {
        let indexed = self.indexed.as_ref()?;
        let activity = || Activity::new(indexed, question, self.is_live).map_err(|error| error.to_string());
        Some(self.problem.clone().map_or_else(activity, Err))
    }

    /// Ends when the screen has gone, or when no recording has come and none will.
    fn run(mut self, mut question: Question, requests: &Receiver<Request>, answers: &Sender<Answer>) {
        let (mut is_asked, mut is_last, mut next_round) = (true, false, Instant::now());
        loop {
            let start = Instant::now();
            let has_changed = (is_last || start >= next_round) && self.refresh(is_last);
            if (has_changed || is_asked)
                && let Some(answer) = self.answer(&question)
            {
                _ = answers.send(answer);
                signals::wake();
                if has_changed {
                    next_round = Instant::now() + SHORTEST_INTERVAL.max(start.elapsed() * REST_FACTOR);
                }
            } else if is_last && self.indexed.is_none() {
                return;
            }
            let first = match requests.recv_timeout(LOOK_INTERVAL) {
                Err(RecvTimeoutError::Disconnected) => return,
                first => first.ok(),
            };
            is_asked = false;
            for request in first.into_iter().chain(requests.try_iter()) {
                match request {
                    Request::Ask(latest) => (question, is_asked) = (latest, true),
                    Request::NoMoreToCome => is_last = true,
                }
            }
        }
    }
}

/// The thread has ended, by a panic or because there is no recording.
pub struct Ended;

impl Follower {
    pub fn start(source: Source, question: Question) -> io::Result<Self> {
        let ((requests, their_requests), (their_answers, answers)) = (mpsc::channel(), mpsc::channel());
        let reader = Reader::new(source);
        thread::Builder::new()
            .name("follow".into())
            .spawn(move || reader.run(question, &their_requests, &their_answers))?;
        Ok(Self { requests, answers })
    }

    pub fn ask(&self, question: Question) {
        _ = self.requests.send(Request::Ask(question));
    }

    pub fn expect_no_more(&self) {
        _ = self.requests.send(Request::NoMoreToCome);
    }

    /// The latest that has come since the last call.
    pub fn answer(&self) -> Result<Option<Answer>, Ended> {
        match self.answers.try_recv() {
            Err(TryRecvError::Disconnected) => Err(Ended),
            first => Ok(self.answers.try_iter().last().or(first.ok())),
        }
    }
}
