//! What the user has chosen, and what each key does to that.

use std::time::Duration;

use heft_analysis::activity::{Activity, Column, Listing, Name, Question};
use heft_model::{Ending, Run};
use heft_query::Moment;
use ratatui::layout::Rect;

use crate::draw;
use crate::follow::Answer;
use crate::keys::Key;
use crate::recorder::Recorder;
use crate::table::{Table, columns};

/// The windows that `w` goes through, the default first.
const WINDOWS: [Duration; 4] =
    [Duration::from_secs(10), Duration::from_secs(60), Duration::from_secs(600), Duration::from_secs(1)];
/// A terminal's end of file, which is Ctrl-D.
const END_OF_INPUT: &str = "\x04";

/// What is shown in place of the table.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Page {
    /// With the number of the first line that is shown.
    Help(usize),
    Caveats(usize),
    /// With the number of the line after the last that is shown. `None` follows the output.
    Output(Option<usize>),
}

/// What is being typed on the bottom line.
pub enum Prompt {
    Search,
    Input(String),
}

/// What a key asks of the rest of heft.
pub enum Action {
    Quit,
    Redraw,
    /// For the command's stdin.
    Type(String),
}

pub struct State {
    pub question: Question,
    /// The last that could be worked out.
    pub activity: Option<Activity>,
    /// Why the latest could not.
    pub problem: Option<String>,
    pub column: Column,
    pub search: String,
    pub table: Table,
    pub page: Option<Page>,
    pub prompt: Option<Prompt>,
    /// How many lines a page or the table had room for, when it was last drawn.
    pub height: usize,
    /// The search and the cursor in the table of sites, while another listing is open.
    sites: (String, Option<Name>),
}

/// A program that has exited has freed most of its heap, so its peak says more than its end.
fn is_best_seen_at_peak(run: &Run) -> bool {
    run.origin.is_some() || matches!(run.ending, Some(Ending::Exited { .. } | Ending::Killed { .. }))
}

fn edit(text: &mut String, key: Key) {
    match key {
        Key::Char(character) => text.push(character),
        Key::Backspace => _ = text.pop(),
        Key::Control('u') => text.clear(),
        _ => {}
    }
}

impl State {
    pub fn new(run: Option<&Run>, screen: Rect) -> Self {
        let at = if run.is_some_and(is_best_seen_at_peak) { Moment::Peak } else { Moment::End };
        let buckets = draw::buckets(screen);
        Self {
            question: Question { at, window: WINDOWS[0], pid: None, listing: Listing::Sites, buckets },
            activity: None,
            problem: None,
            column: Column::Live,
            search: String::new(),
            table: Table::default(),
            page: None,
            prompt: None,
            height: 1,
            sites: Default::default(),
        }
    }

    pub fn has_answer(&self) -> bool {
        self.activity.is_some() || self.problem.is_some()
    }

    pub fn resize(&mut self, screen: Rect) {
        self.question.buckets = draw::buckets(screen);
    }

    pub fn receive(&mut self, answer: Answer) {
        let activity = match answer {
            Ok(activity) => activity,
            Err(problem) => return self.problem = Some(problem),
        };
        let had_ended = self.activity.as_ref().is_some_and(|last| is_best_seen_at_peak(&last.run));
        if !had_ended && is_best_seen_at_peak(&activity.run) && self.question.at == Moment::End {
            self.question.at = Moment::Peak;
        }
        (self.activity, self.problem) = (Some(activity), None);
        self.arrange();
    }

    /// An answer for another listing than the one that is asked for stays as it is, until the right one comes.
    fn arrange(&mut self) {
        if let Some(activity) = self.activity.as_ref().filter(|it| it.question.listing == self.question.listing) {
            let columns = columns(activity);
            self.column = columns
                .iter()
                .copied()
                .find(|&it| it == self.column)
                .or(columns.first().copied())
                .unwrap_or(Column::Live);
            self.table.arrange(activity, self.column, &self.search);
        }
    }

    pub fn press(&mut self, key: Key, recorder: Option<&Recorder>) -> Option<Action> {
        if let Some(prompt) = self.prompt.take() {
            return self.press_at_prompt(prompt, key);
        }
        match key {
            Key::Char('q') => return Some(Action::Quit),
            Key::Control('l') => return Some(Action::Redraw),
            Key::Char('?' | 'h') => self.toggle(Page::Help(0)),
            Key::Char('c') => self.toggle(Page::Caveats(0)),
            Key::Char('o') if recorder.is_some() => self.toggle(Page::Output(None)),
            Key::Char('i') if recorder.is_some_and(|it| it.takes_input && it.status.is_none()) => {
                (self.page, self.prompt) = (Some(Page::Output(None)), Some(Prompt::Input(String::new())));
            }
            Key::Up | Key::Char('k') => self.move_by(-1, recorder),
            Key::Down | Key::Char('j') => self.move_by(1, recorder),
            Key::PageUp => self.move_by(-(self.height as isize), recorder),
            Key::PageDown => self.move_by(self.height as isize, recorder),
            Key::Home | Key::Char('g') => self.move_by(isize::MIN, recorder),
            Key::End | Key::Char('G') => self.move_by(isize::MAX, recorder),
            Key::Escape | Key::Backspace | Key::Enter if self.page.is_some() => self.page = None,
            _ if self.page.is_some() => {}
            _ => self.press_in_table(key),
        }
        None
    }

    fn press_at_prompt(&mut self, prompt: Prompt, key: Key) -> Option<Action> {
        match (prompt, key) {
            (Prompt::Search, Key::Enter) | (Prompt::Input(_), Key::Escape) => {}
            (Prompt::Search, Key::Escape) => self.search_for(String::clear),
            (Prompt::Search, key) => {
                self.search_for(|search| edit(search, key));
                self.prompt = Some(Prompt::Search);
            }
            (Prompt::Input(line), Key::Enter) => return Some(Action::Type(line + "\n")),
            (Prompt::Input(line), Key::Control('d')) => return Some(Action::Type(line + END_OF_INPUT)),
            (Prompt::Input(mut line), key) => {
                edit(&mut line, key);
                self.prompt = Some(Prompt::Input(line));
            }
        }
        None
    }

    fn press_in_table(&mut self, key: Key) {
        let Question { at, window, listing, .. } = self.question.clone();
        match (key, &self.activity) {
            (Key::Char('/'), _) if !matches!(listing, Listing::Callers(_)) => self.prompt = Some(Prompt::Search),
            (Key::Char('s' | '>'), _) => self.sort_by_next(1),
            (Key::Char('S' | '<'), _) => self.sort_by_next(-1),
            (Key::Char('p'), _) if listing != Listing::Processes => self.open(Listing::Processes),
            (Key::Enter, Some(activity)) if activity.question.listing == listing => self.enter(),
            (Key::Escape | Key::Backspace, _) if !self.search.is_empty() => self.search_for(String::clear),
            (Key::Escape | Key::Backspace | Key::Char('p'), _) if listing != Listing::Sites => {
                self.open(Listing::Sites)
            }
            (Key::Escape | Key::Backspace, _) => self.question.pid = None,
            (Key::Left, Some(activity)) => self.question.at = activity.step(at, -1),
            (Key::Right, Some(activity)) => self.question.at = activity.step(at, 1),
            (Key::Char('P'), _) => self.question.at = Moment::Peak,
            (Key::Char(' '), Some(activity)) if at == Moment::End && activity.is_live => {
                self.question.at = activity.time.map_or(at, Moment::Time);
            }
            (Key::Char('e' | ' '), _) => self.question.at = Moment::End,
            (Key::Char('w'), _) => {
                let next = WINDOWS.into_iter().skip_while(|&it| it != window).nth(1);
                self.question.window = next.unwrap_or(WINDOWS[0]);
            }
            _ => {}
        }
    }

    fn toggle(&mut self, page: Page) {
        let is_open = self.page.is_some_and(|open| std::mem::discriminant(&open) == std::mem::discriminant(&page));
        self.page = (!is_open).then_some(page);
    }

    fn move_by(&mut self, lines: isize, recorder: Option<&Recorder>) {
        match (&mut self.page, recorder) {
            (Some(Page::Help(top) | Page::Caveats(top)), _) => *top = top.saturating_add_signed(lines),
            (Some(Page::Output(end)), Some(Recorder { output, .. })) => {
                let moved = end.unwrap_or(output.count()).saturating_add_signed(lines);
                *end = Some(moved.max(output.first() + 1)).filter(|&end| end < output.count());
            }
            _ => self.table.move_by(lines),
        }
    }

    fn search_for(&mut self, change: impl FnOnce(&mut String)) {
        change(&mut self.search);
        self.table = Table::default();
        self.arrange();
        // The line of all processes comes before the first match.
        if self.question.listing == Listing::Processes && !self.search.is_empty() {
            self.table.move_by(1);
        }
    }

    fn sort_by_next(&mut self, distance: isize) {
        let columns = self.activity.as_ref().map(columns).unwrap_or_default();
        if let Some(place) = columns.iter().position(|&column| column == self.column) {
            self.column = columns[(place as isize + distance).rem_euclid(columns.len() as isize) as usize];
            self.table = Table::default();
            self.arrange();
        }
    }

    fn enter(&mut self) {
        match (&self.question.listing, self.table.row().map(|row| row.name.clone())) {
            (Listing::Sites, Some(site)) => self.open(Listing::Callers(site)),
            (Listing::Processes, process) => {
                self.question.pid = if let Some(Name::Process { pid, .. }) = process { Some(pid) } else { None };
                self.sites.1 = None;
                self.open(Listing::Sites);
            }
            _ => {}
        }
    }

    fn open(&mut self, listing: Listing) {
        let search = std::mem::take(&mut self.search);
        if self.question.listing == Listing::Sites {
            self.sites = (search, self.table.chosen.take());
        }
        (self.table.cursor, self.table.chosen) = (0, None);
        if listing == Listing::Sites {
            (self.search, self.table.chosen) = std::mem::take(&mut self.sites);
        }
        self.question.listing = listing;
        self.arrange();
    }
}
