//! The rows in the order in which they are shown, and the cursor among them.

use heft_analysis::activity::{Activity, Column, Figures, Listing, Name, Row};
use heft_report::activity as words;

/// One line of the table.
pub struct Line {
    /// Without its callers. `None` is the line of all processes.
    pub row: Option<Row>,
    /// The branches of the tree of callers that lead to it.
    pub branches: String,
}

#[derive(Default)]
pub struct Table {
    pub lines: Vec<Line>,
    pub cursor: usize,
    /// The first line on the screen.
    pub top: usize,
    /// The row that the cursor stays on while the order changes. It has none until it is moved.
    pub chosen: Option<Name>,
}

/// The columns that there are figures for.
pub fn columns(activity: &Activity) -> Vec<Column> {
    let has = |column: &Column| match column {
        Column::Rss => activity.question.listing == Listing::Processes,
        _ => activity.total.get(*column).is_some(),
    };
    Column::ALL.into_iter().filter(has).collect()
}

fn sorted(rows: &[Row], column: Column) -> Vec<&Row> {
    let key = |figures: &Figures| [column, Column::Live, Column::Allocated].map(|it| figures.get(it).unwrap_or(0.0));
    let mut rows = Vec::from_iter(rows);
    rows.sort_by(|one, other| {
        let by_figures = key(&other.figures).partial_cmp(&key(&one.figures)).unwrap_or(std::cmp::Ordering::Equal);
        by_figures.then(one.is_absent.cmp(&other.is_absent))
    });
    rows
}

fn line(row: &Row, branches: String) -> Line {
    let Row { ref name, ref via, is_absent, figures, .. } = *row;
    Line { row: Some(Row { name: name.clone(), via: via.clone(), is_absent, figures, callers: Vec::new() }), branches }
}

impl Table {
    /// `search` keeps the sites or processes whose names contain it, in either case.
    pub fn arrange(&mut self, activity: &Activity, column: Column, search: &str) {
        let (listing, search) = (&activity.question.listing, search.to_lowercase());
        let matches = |row: &&Row| {
            let contains = |text: &String| text.to_lowercase().contains(&search);
            search.is_empty() || contains(&words::full_name(&row.name)) || row.via.as_ref().is_some_and(contains)
        };
        self.lines =
            Vec::from_iter((*listing == Listing::Processes).then(|| Line { row: None, branches: String::new() }));
        for row in sorted(&activity.rows, column).into_iter().filter(matches) {
            self.lines.push(line(row, String::new()));
            self.add_callers(row, column, "");
        }
        let is_chosen = |line: &Line| line.row.as_ref().is_some_and(|row| Some(&row.name) == self.chosen.as_ref());
        // One caller may be in several branches.
        if !matches!(listing, Listing::Callers(_)) {
            self.cursor = self.lines.iter().position(is_chosen).unwrap_or(self.cursor);
        }
        self.cursor = self.cursor.min(self.lines.len().saturating_sub(1));
    }

    /// Only a fork is indented, so that a deep stack stays on the screen.
    fn add_callers(&mut self, callee: &Row, column: Column, indent: &str) {
        let callers = sorted(&callee.callers, column);
        for (place, caller) in callers.iter().enumerate() {
            let (branch, below) = match callers.len() - place {
                _ if callers.len() == 1 => ("← ", ""),
                1 => ("└ ", "  "),
                _ => ("├ ", "│ "),
            };
            self.lines.push(line(caller, format!("{indent}{branch}")));
            self.add_callers(caller, column, &format!("{indent}{below}"));
        }
    }

    pub fn row(&self) -> Option<&Row> {
        self.lines.get(self.cursor)?.row.as_ref()
    }

    pub fn move_by(&mut self, lines: isize) {
        self.cursor = self.cursor.saturating_add_signed(lines).min(self.lines.len().saturating_sub(1));
        self.chosen = self.row().filter(|_| self.cursor > 0).map(|row| row.name.clone());
    }

    /// Scrolls as little as keeps the cursor among so many lines.
    pub fn scroll(&mut self, height: usize) {
        let lowest_top = self.lines.len().saturating_sub(height).min(self.cursor);
        self.top = self.top.min(lowest_top).max((self.cursor + 1).saturating_sub(height.max(1)));
    }
}
