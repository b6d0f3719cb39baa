//! The statistics of faults, as a tree.

use std::io::{self, Write};

use heft_model::Profile;
use heft_query::{Caveats, Statistics, Subject, ToCurrent};
use serde_json::{Value, json};

use crate::{Style, csv, json, units};

/// The columns before the name.
const FIGURES_WIDTH: usize = 68;

/// The total, the least, the average, the 99th percentile and the greatest.
fn durations(node: &Statistics) -> [u64; 5] {
    let tally = node.tally;
    [tally.total, tally.shortest(), tally.average(), node.p99.unwrap_or(0), tally.greatest]
}

fn level(subject: Subject) -> &'static str {
    match subject {
        Subject::All => "all",
        Subject::Kind(_) => "kind",
        Subject::Process(_) => "process",
        Subject::Thread(_) => "thread",
    }
}

/// `top` is the most children of each row.
pub fn write_text(root: &Statistics, top: usize, style: Style, output: &mut impl Write) -> io::Result<()> {
    let heading = ["count", "total", "min", "avg", "p99", "max"].map(|word| format!("{word:>11}")).concat();
    writeln!(output, "{}", style.faint(&heading))?;
    write_rows(root, 0, top, style, output)
}

fn write_rows(node: &Statistics, depth: usize, top: usize, style: Style, output: &mut impl Write) -> io::Result<()> {
    let figures = durations(node).map(|time| format!("{:>11}", units::nanoseconds(time as i64))).concat();
    let (indent, count) = (2 * depth, units::count(node.tally.count as i64));
    let line = format!("{count:>11}{figures}  {:indent$}{}", "", style.fit(&node.name, FIGURES_WIDTH + indent));
    writeln!(output, "{}", if depth < 2 { style.bold(&line) } else { line })?;
    node.children.iter().take(top).try_for_each(|child| write_rows(child, depth + 1, top, style, output))?;
    if let Some(more @ 1..) = node.children.len().checked_sub(top) {
        let indent = FIGURES_WIDTH + indent + 2;
        writeln!(output, "{:indent$}{}", "", style.faint(&format!("… {more} more; --top 0 shows all")))?;
    }
    Ok(())
}

fn fields(profile: &Profile, node: &Statistics, top: usize) -> Value {
    let [total, min, avg, p99, max] = durations(node);
    let mut fields = json!({
        "name": node.name, "level": level(node.subject), "count": node.tally.count,
        "total": total, "min": min, "avg": avg, "p99": p99, "max": max,
        "children": node.children.iter().take(top).map(|child| fields(profile, child, top)).collect::<Value>(),
    });
    match node.subject {
        Subject::Process(process) => fields["pid"] = profile.processes[process].pid.into(),
        Subject::Thread(thread) => fields["tid"] = profile.threads[thread].tid.into(),
        Subject::All | Subject::Kind(_) => {}
    }
    fields
}

pub fn write_json(
    profile: &Profile,
    root: &Statistics,
    caveats: &impl ToCurrent<Caveats>,
    top: usize,
    output: &mut impl Write,
) -> io::Result<()> {
    let caveats = &*caveats.to_current();
    let mut fields = fields(profile, root, top);
    fields["unit"] = "nanoseconds".into();
    json::write_with_caveats(&fields, caveats, output)
}

/// A row names all the levels down to its own.
pub fn write_csv(root: &Statistics, top: usize, output: &mut impl Write) -> io::Result<()> {
    writeln!(output, "kind,process,thread,count,total_ns,min_ns,avg_ns,p99_ns,max_ns")?;
    write_csv_rows(root, ["", "", ""], top, output)
}

fn write_csv_rows<'a>(
    node: &'a Statistics,
    mut path: [&'a str; 3],
    top: usize,
    output: &mut impl Write,
) -> io::Result<()> {
    match node.subject {
        Subject::All => {}
        Subject::Kind(_) => path[0] = &node.name,
        Subject::Process(_) => path[1] = &node.name,
        Subject::Thread(_) => path[2] = &node.name,
    }
    let (names, figures) = (path.map(csv::cell).join(","), durations(node).map(|time| time.to_string()).join(","));
    writeln!(output, "{names},{},{figures}", node.tally.count)?;
    node.children.iter().take(top).try_for_each(|child| write_csv_rows(child, path, top, output))
}
