//! A flame graph as SVG, with callers above what they call. It is whole without its script, which adds zoom and search.

use std::io::{self, Write};

use heft_query::{Flame, FlameBox, Table, ToCurrent};

use crate::markup::escape;
use crate::{caveats, names, text};

pub(crate) const STYLE: &str = include_str!("style.css");
pub(crate) const SCRIPT: &str = include_str!("zoom.js");
/// Under half a pixel, until it is zoomed.
pub(crate) const LEAST_WIDTH: f64 = 1.0 / 3000.0;
const LEAST_LABELLED_WIDTH: f64 = 0.02;
const WIDTH: usize = 1200;
const CHARACTER_WIDTH: f64 = 7.0;
const ROW: usize = 20;

pub fn write(table: &impl ToCurrent<Table>, output: &mut impl Write) -> io::Result<()> {
    let table = &*table.to_current();
    let (flame, title) = (table.flame(LEAST_WIDTH), escape(&text::headline(table)));
    let warnings = caveats::warnings(&table.caveats);
    let top = 44 + ROW * warnings.len();
    let height = top + height(&flame) + 12;
    writeln!(output, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    writeln!(output, r#"<svg xmlns="http://www.w3.org/2000/svg" class="alone" width="{WIDTH}" height="{height}">"#)?;
    writeln!(output, "<title>{title}</title>\n<style>{STYLE}</style>")?;
    writeln!(output, r##"<rect width="100%" height="100%" fill="#fff"/>"##)?;
    writeln!(output, r#"<text class="heading" x="1%" y="27">{title}</text>"#)?;
    for (index, warning) in warnings.iter().enumerate() {
        writeln!(
            output,
            r#"<text class="warning" x="1%" y="{}">Warning: {}</text>"#,
            49 + ROW * index,
            escape(warning)
        )?;
    }
    writeln!(output, r#"<text class="search" x="99%" y="27"/>"#)?;
    write_boxes(table, &flame, &format!(r#"x="1%" y="{top}" width="98%""#), output)?;
    writeln!(output, "<script><![CDATA[\n{SCRIPT}]]></script>\n</svg>")
}

fn height(flame: &Flame) -> usize {
    ROW * flame.0.iter().map(|frame| frame.depth + 1).max().unwrap_or(0)
}

/// Each box is an `svg` of its own, which clips its label at any zoom.
pub(crate) fn write_boxes(table: &Table, flame: &Flame, placing: &str, output: &mut impl Write) -> io::Result<()> {
    writeln!(output, r#"<svg class="flame" {placing} height="{}">"#, height(flame))?;
    for frame in &flame.0 {
        let (x, y, width, fill) = (100.0 * frame.start, ROW * frame.depth, 100.0 * frame.width, fill(table, frame));
        let [total, own] = [frame.total, frame.own].map(|value| text::signed(table, value));
        let class = if frame.width < LEAST_LABELLED_WIDTH { r#" class="narrow""# } else { "" };
        let label = escape(&label(&frame.name, (frame.width * WIDTH as f64 / CHARACTER_WIDTH) as usize));
        write!(output, r#"<svg x="{x:.4}%" y="{y}" width="{width:.4}%" height="{ROW}"{class}>"#)?;
        write!(output, "<title>{}&#10;{total} ({width:.1}%), self {own}</title>", escape(&frame.name))?;
        write!(output, r#"<rect width="100%" height="100%" fill="{fill}"/>"#)?;
        writeln!(output, r#"<text x="5" y="14">{label}</text></svg>"#)?;
    }
    writeln!(output, "</svg>")
}

/// A box shows the start of its label, so a name that does not fit loses its namespaces, the outermost first.
fn label(name: &str, room: usize) -> String {
    let shortened = names::shorten(name, room);
    let mut short = shortened.as_str();
    while short.chars().count() > room {
        let inner = short.split_once("::").or(short.split_once('/'));
        match inner.filter(|(outer, inner)| !outer.contains([' ', '(']) && !inner.is_empty()) {
            Some((_, inner)) => short = inner,
            None => break,
        }
    }
    short.into()
}

/// A name keeps its colour from one graph to the next. In a difference, red grew and blue shrank.
fn fill(table: &Table, frame: &FlameBox) -> String {
    const GREY: [f64; 3] = [228.0, 231.0, 237.0];
    let hash =
        || f64::from(frame.name.bytes().fold(0_u8, |hash, byte| hash.wrapping_mul(31).wrapping_add(byte))) / 255.0;
    let (from, to, share) = match table.is_difference {
        _ if frame.trend < 0.0 => (GREY, [125.0, 177.0, 240.0], -frame.trend),
        true => (GREY, [246.0, 141.0, 118.0], frame.trend),
        false if frame.depth == 0 || frame.name.starts_with('[') => (GREY, GREY, 0.0),
        false => ([253.0, 222.0, 140.0], [246.0, 158.0, 110.0], hash()),
    };
    let [red, green, blue] = [0, 1, 2].map(|at| (from[at] + (to[at] - from[at]) * share) as u8);
    format!("#{red:02x}{green:02x}{blue:02x}")
}
