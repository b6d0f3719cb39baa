//! A call tree whose branches fold.

use std::io::{self, Write};

use heft_query::{Flame, FlameBox, Table};

use crate::markup::escape;
use crate::names;
use crate::text::signed;

/// Narrower branches start folded.
const LEAST_OPEN_WIDTH: f64 = 0.05;
const NAME_ROOM: usize = 110;

pub(super) fn write(table: &Table, flame: &Flame, output: &mut impl Write) -> io::Result<()> {
    writeln!(output, r#"<div class="tree"><p class="head"><i>total</i><i>total%</i><i>self</i><span>name</span></p>"#)?;
    let frames = flame.0.get(1..).unwrap_or_default();
    // For each open branch: its indent and its width.
    let mut open: Vec<(usize, f64)> = Vec::new();
    for (index, frame) in frames.iter().enumerate() {
        // A call that takes all of its caller is not indented, or deep stacks would run off the page.
        let indent = open.last().map_or(0, |&(indent, width)| indent + usize::from(frame.width < width));
        let (cells, next_depth) = (cells(table, frame, indent), frames.get(index + 1).map_or(1, |next| next.depth));
        if next_depth > frame.depth {
            let is_open = frame.width >= LEAST_OPEN_WIDTH || open.last().is_some_and(|caller| caller.1 == frame.width);
            writeln!(output, "<details{}><summary>{cells}</summary>", if is_open { " open" } else { "" })?;
            open.push((indent, frame.width));
        } else {
            writeln!(output, "<p>{cells}</p>")?;
            open.drain(next_depth - 1..).try_for_each(|_| write!(output, "</details>"))?;
        }
    }
    writeln!(output, "</div>")
}

fn cells(table: &Table, frame: &FlameBox, indent: usize) -> String {
    let own = if frame.own == 0 { String::new() } else { signed(table, frame.own) };
    let (total, share) = (signed(table, frame.total), 100.0 * frame.width);
    let name = escape(&names::shorten(&frame.name, NAME_ROOM));
    format!(r#"<i>{total}</i><i>{share:.1}%</i><i>{own}</i><span style="margin-left:{indent}em">{name}</span>"#)
}
