//! Drawings in Graphviz's language, and pictures from its `dot`.

use std::fmt::Write as _;
use std::io::{self, Write};
use std::process::{Command, Stdio};

use crate::drawing::Drawing;
use crate::{names, svg};

/// For the inside of a quoted string. Graphviz reads HTML's entities there too.
pub fn escape(text: &str) -> String {
    let text = names::printable(text).replace('\\', r"\\").replace('"', "\\\"");
    if text.contains(';') { text.replace('&', "&amp;") } else { text }
}

pub fn source(drawing: &Drawing) -> String {
    let colour = |[red, green, blue]: [u8; 3]| format!("\"#{red:02x}{green:02x}{blue:02x}\"");
    let legend: String = drawing.legend.iter().map(|line| escape(line) + "\\l").collect();
    let mut dot = format!(
        "digraph heft {{
graph [fontname=Helvetica, fontsize=15, labelloc=t, labeljust=l, pad=0.25, nodesep=0.3, ranksep=0.3, label=\"{legend} \"];
node [fontname=Helvetica, shape=box, style=\"rounded,filled\", margin=\"0.16,0.08\", penwidth=1.4];
edge [fontname=Helvetica, fontsize=10, fontcolor=\"#444444\", arrowsize=0.7];\n"
    );
    for (index, shape) in drawing.boxes.iter().enumerate() {
        let label = shape.lines.iter().map(|line| escape(line)).collect::<Vec<_>>().join("\\n");
        let (tooltip, size, border, fill) =
            (escape(&names::elide(&shape.tooltip, 2000)), shape.font_size, colour(shape.border), colour(shape.fill));
        _ = writeln!(
            dot,
            "N{index} [label=\"{label}\", tooltip=\"{tooltip}\", fontsize={size:.1}, color={border}, fillcolor={fill}];"
        );
    }
    for arrow in &drawing.arrows {
        let (label, width, style) =
            (escape(&arrow.label), arrow.width, if arrow.is_dashed { "dashed" } else { "solid" });
        let attributes = format!(
            "label=\"{label}\", penwidth={width:.1}, weight={:.0}, color={}, style={style}",
            width * width,
            colour(arrow.colour)
        );
        _ = writeln!(dot, "N{} -> N{} [{attributes}];", arrow.from, arrow.to);
    }
    dot + "}\n"
}

/// A picture in one of `dot`'s formats. Without Graphviz, an SVG is laid out from `drawing` instead.
pub fn render(source: &str, format: &str, drawing: impl FnOnce() -> Drawing) -> io::Result<Vec<u8>> {
    let mut command = Command::new("dot");
    command
        .arg(format!("-T{}", if format == "ps" { "ps2" } else { format }))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut dot = match command.spawn() {
        Ok(dot) => dot,
        Err(_) if format == "svg" => return Ok(svg::render(&drawing()).into()),
        Err(cause) => {
            return Err(io::Error::other(format!(
                "{format} needs Graphviz, and its dot cannot be run ({cause}); install it with `apt install graphviz` or \
                 `dnf install graphviz`, or ask for svg, which works without it"
            )));
        }
    };
    // dot reads all of a graph before it writes.
    _ = dot.stdin.take().map(|mut input| input.write_all(source.as_bytes()));
    let output = dot.wait_with_output()?;
    match output.status.success() {
        true => Ok(output.stdout),
        false => {
            Err(io::Error::other(format!("Graphviz's dot failed: {}", String::from_utf8_lossy(&output.stderr).trim())))
        }
    }
}

/// Has `dot` draw an empty graph.
pub fn try_dot() -> io::Result<()> {
    render("digraph {}", "png", || unreachable!("only an SVG is laid out without dot")).map(drop)
}
