//! A progress bar on stderr, for work that has gone on for a second.
//!
//! A process has one stderr, so it has one bar. Work that is quick, or whose stderr is no terminal, shows nothing.

use std::io::{stderr, stdout};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use heft_report::names;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use rustix::fs::{FileType, fstat};

const DELAY: Duration = Duration::from_secs(1);
const FRAME: Duration = Duration::from_millis(100);
const MEASURED: &str = "heft: {elapsed} [{bar:24}] {wide_msg}";
const UNMEASURED: &str = "heft: {elapsed} {spinner} {wide_msg}";

static BAR: Mutex<Option<ProgressBar>> = Mutex::new(None);

fn current() -> MutexGuard<'static, Option<ProgressBar>> {
    BAR.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Says what is being done now. The first step starts the clock, and a thread.
pub fn step(what: &str) {
    let mut current = current();
    if current.is_none() && crate::is_capable(&stderr()) {
        let bar = current.insert(ProgressBar::hidden()).clone();
        _ = thread::Builder::new().name("progress".into()).spawn(move || animate(&bar));
    }
    if let Some(bar) = &*current {
        bar.set_position(0);
        bar.set_message(names::printable(what).into_owned());
    }
}

/// Says how far the step has come. One that never says gets a spinner.
pub fn reach(done: u64, total: u64) {
    if let Some(bar) = &*current() {
        bar.set_length(total);
        bar.set_position(done);
    }
}

/// The last step. Unless stdout is a file, the bar is removed: the output may reach the same screen, as through a pager.
pub fn write_to_stdout() {
    let is_file = fstat(stdout()).is_ok_and(|status| FileType::from_raw_mode(status.st_mode).is_file());
    if is_file { step("writing") } else { end() }
}

/// Clears the bar.
pub fn end() {
    if let Some(bar) = current().take() {
        bar.finish_and_clear();
    }
}

/// Keeps the bar off the screen while `write` runs.
pub(crate) fn suspend(write: impl FnOnce()) {
    match &*current() {
        Some(bar) => bar.suspend(write),
        None => write(),
    }
}

fn animate(bar: &ProgressBar) {
    thread::sleep(DELAY);
    while draw(bar) {
        thread::sleep(FRAME);
    }
}

/// Returns whether the work goes on.
fn draw(bar: &ProgressBar) -> bool {
    let _keeps_end_waiting = current();
    if bar.is_finished() {
        return false;
    }
    let is_measured = (1..bar.length().unwrap_or(0)).contains(&bar.position());
    let style = ProgressStyle::with_template(if is_measured { MEASURED } else { UNMEASURED });
    bar.set_style(style.expect("the templates are valid").progress_chars("=> ").tick_chars(r"-\|/ "));
    match (crate::is_in_background(), bar.is_hidden()) {
        (false, true) => bar.set_draw_target(ProgressDrawTarget::stderr()),
        (true, false) => bar.set_draw_target(ProgressDrawTarget::hidden()),
        _ => {}
    }
    bar.tick();
    true
}
