//! Drawings as SVG, where there is no Graphviz.

use layout::backends::svg::SVGWriter;
use layout::core::base::Orientation;
use layout::core::color::Color;
use layout::core::geometry::Point;
use layout::core::style::{LineStyleKind, StyleAttr};
use layout::std_shapes::shapes::{Arrow, Element, ShapeKind};
use layout::topo::layout::VisualGraph;

use crate::drawing::Drawing;
use crate::names;

/// Of a character, as a share of the font's size.
const CHARACTER_WIDTH: f64 = 0.62;

fn colour([red, green, blue]: [u8; 3]) -> Color {
    Color::new(u32::from_be_bytes([red, green, blue, 0xff]))
}

fn text_box(lines: &[String], look: StyleAttr) -> Element {
    let (size, columns) = (look.font_size as f64, lines.iter().map(|line| line.chars().count()).max().unwrap_or(0));
    let extent = Point::new(columns as f64 * size * CHARACTER_WIDTH + 16.0, lines.len() as f64 * size + 16.0);
    let text = lines.iter().map(|line| names::printable(line)).collect::<Vec<_>>().join("\n");
    Element::create(ShapeKind::new_box(&text), look, Orientation::LeftToRight, extent)
}

pub fn render(drawing: &Drawing) -> String {
    let mut graph = VisualGraph::new(Orientation::TopToBottom);
    graph.add_node(text_box(&drawing.legend, StyleAttr::new(Color::transparent(), 0, None, 0, 15)));
    let nodes = drawing.boxes.iter().map(|shape| {
        let look = StyleAttr::new(colour(shape.border), 1, Some(colour(shape.fill)), 6, shape.font_size as usize);
        graph.add_node(text_box(&shape.lines, look))
    });
    let nodes: Vec<_> = nodes.collect();
    for arrow in &drawing.arrows {
        let look = StyleAttr::new(colour(arrow.colour), if arrow.width > 2.0 { 2 } else { 1 }, None, 0, 10);
        let line_style = if arrow.is_dashed { LineStyleKind::Dashed } else { LineStyleKind::Normal };
        graph.add_edge(Arrow { look, line_style, ..Arrow::simple(&arrow.label) }, nodes[arrow.from], nodes[arrow.to]);
    }
    let mut writer = SVGWriter::new();
    graph.do_it(false, false, false, &mut writer);
    writer.finalize().replace("Times, serif", "Helvetica, Arial, sans-serif").replacen(
        "<svg ",
        "<svg style=\"background:white\" ",
        1,
    )
}
