//! How a call graph looks, whichever program lays it out.

use heft_query::{Graph, Table, ToCurrent};

use crate::{caveats, names, text, units};

const NAME_COLUMNS: usize = 34;
const NEUTRAL: [u8; 3] = [0x9a, 0xa0, 0xa6];
/// Red and blue stay apart for colour-blind readers.
const GROWTH: [u8; 3] = [0xc6, 0x28, 0x1c];
const SHRINKAGE: [u8; 3] = [0x14, 0x62, 0xc4];

pub struct Drawing {
    pub(crate) legend: Vec<String>,
    pub(crate) boxes: Vec<Shape>,
    pub(crate) arrows: Vec<Arrow>,
}

pub(crate) struct Shape {
    pub lines: Vec<String>,
    /// The name in full.
    pub tooltip: String,
    pub font_size: f64,
    pub border: [u8; 3],
    pub fill: [u8; 3],
}

pub(crate) struct Arrow {
    pub from: usize,
    pub to: usize,
    pub label: String,
    pub width: f64,
    pub colour: [u8; 3],
    pub is_dashed: bool,
}

fn mix(from: [u8; 3], to: [u8; 3], share: f64) -> [u8; 3] {
    [0, 1, 2].map(|part| (f64::from(from[part]) + (f64::from(to[part]) - f64::from(from[part])) * share) as u8)
}

/// Breaks a name after its `::` and spaces.
fn wrap(name: &str) -> Vec<String> {
    let name = names::elide(&names::shorten(&names::printable(name), NAME_COLUMNS), 3 * NAME_COLUMNS);
    let mut lines = vec![String::new()];
    for part in name.split_inclusive("::").flat_map(|part| part.split_inclusive(' ')) {
        match lines.last_mut() {
            Some(line) if line.is_empty() || line.len() + part.len() <= NAME_COLUMNS => line.push_str(part),
            _ => lines.push(part.into()),
        }
    }
    lines
}

impl Drawing {
    /// Percentages are of `whole`. `figure` formats a value for a label.
    pub fn new(
        graph: &Graph,
        legend: Vec<String>,
        whole: i64,
        is_difference: bool,
        figure: impl Fn(i64) -> String,
    ) -> Self {
        let share = |value: i64| value as f64 / whole.saturating_abs().max(1) as f64;
        let strength = |value: i64| share(value).abs().min(1.0).sqrt();
        let hue = |value: i64| if value < 0 { SHRINKAGE } else { GROWTH };
        let sign = |value: i64| if is_difference && value > 0 { "+" } else { "" };
        let words =
            |what: &str, value: i64| format!("{what}{}{} ({:.1}%)", sign(value), figure(value), 100.0 * share(value));
        let boxes = graph.nodes.iter().map(|node| {
            let figures = match (node.own, node.total) {
                (own, total) if own == total => vec![words("", own)],
                (0, total) => vec![words("total ", total)],
                (own, total) => vec![words("self ", own), words("total ", total)],
            };
            Shape {
                lines: [wrap(&node.name), figures].concat(),
                tooltip: names::printable(&node.name).into(),
                font_size: 11.0 + 13.0 * strength(node.own),
                border: mix(NEUTRAL, hue(node.total), strength(node.total)),
                fill: mix([0xfc; 3], hue(node.own), 0.45 * strength(node.own)),
            }
        });
        let arrows = graph.edges.iter().map(|edge| Arrow {
            from: edge.caller,
            to: edge.callee,
            label: format!(" {}{}", sign(edge.value), figure(edge.value)),
            width: 1.0 + 4.0 * share(edge.value).abs().min(1.0),
            colour: mix(NEUTRAL, hue(edge.value), strength(edge.value)),
            is_dashed: edge.is_indirect,
        });
        Self { legend, boxes: boxes.collect(), arrows: arrows.collect() }
    }

    /// A table's graph, of at most `top` names.
    pub fn of_table(table: &impl ToCurrent<Table>, top: usize) -> Self {
        let table = &*table.to_current();
        let (graph, figure) = (table.graph(top), |value: i64| units::value(value, table.query.unit));
        let remarks = [
            (graph.hidden > 0).then(|| {
                format!(
                    "Not shown: {}; dashed calls pass through them",
                    units::counted(graph.hidden as i64, "name", "names")
                )
            }),
            table.is_difference.then(|| "Red grew, and blue shrank".into()),
        ];
        let warnings = caveats::warnings(&table.caveats)
            .into_iter()
            .map(|warning| names::elide(&format!("Warning: {}", names::printable(&warning)), 120));
        let legend = [text::headline(table)].into_iter().chain(remarks.into_iter().flatten()).chain(warnings).collect();
        Self::new(&graph, legend, table.whole, table.is_difference, figure)
    }
}
