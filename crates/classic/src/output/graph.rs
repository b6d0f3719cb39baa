//! `--dot`, and the pictures made from it.

use std::fmt::Write as _;
use std::io::Write;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use heft_query::{Graph, GraphLimits};
use heft_report::drawing::Drawing;
use heft_report::graphviz::{self, escape};

use super::percent;
use crate::say;
use crate::view::View;

pub struct Drawn<'a> {
    view: &'a View<'a>,
    graph: Graph,
    legend: [String; 5],
}

impl<'a> Drawn<'a> {
    pub fn new(view: &'a View<'a>) -> Result<Self> {
        let (options, unit) = (view.options, view.options.unit());
        let [node_limit, edge_limit] =
            [options.node_fraction, options.edge_fraction].map(|fraction| (fraction * view.shown()).trunc());
        let limits = GraphLimits {
            nodes: options.node_count,
            least_node: view.whole(node_limit),
            least_edge: view.whole(edge_limit),
            degree: options.max_degree,
        };
        let graph = Graph::classic(&view.tree(), limits);
        ensure!(!graph.nodes.is_empty(), "No nodes to print");
        let [total, shown, nodes, edges] =
            [view.total, view.shown(), node_limit, edge_limit].map(|value| options.figure(value));
        if node_limit > 0.0 || edge_limit > 0.0 {
            say(&format!("Dropping nodes with <= {nodes} {unit}; edges with <= {edges} abs({unit})"));
        }
        let legend = [
            view.loaded.program.clone(),
            format!("Total {unit}: {total}"),
            format!("Focusing on: {shown}"),
            format!("Dropped nodes with <= {nodes} abs({unit})"),
            format!("Dropped edges with <= {edges} {unit}"),
        ];
        Ok(Self { view, graph, legend })
    }

    /// Lines that are too thin vanish from a picture.
    pub fn dot(&self, is_for_picture: bool) -> String {
        let Self { view, graph, legend } = self;
        let (options, shown) = (view.options, view.shown());
        let mut dot =
            format!("digraph \"{}; {} {}\" {{\n", escape(&legend[0]), options.figure(view.total), options.unit());
        let legend: String = legend.iter().map(|line| escape(line) + "\\l").collect();
        _ = writeln!(
            dot,
            "node [width=0.375,height=0.25];\nLegend [shape=box,fontsize=24,shape=plaintext,label=\"{legend}\"];"
        );
        let share =
            |whole: i64| format!("{} ({})", options.figure(view.value(whole)), percent(view.value(whole), shown));
        for (number, node) in (1..).zip(&graph.nodes) {
            let name = escape(&node.name).split_whitespace().collect::<Vec<_>>().join("\\n").replace("::", "\\n");
            let of = if node.own == node.total { String::new() } else { format!("\\rof {}", share(node.total)) };
            let size = 8.0 + if shown > 0.0 { 50.0 * (view.value(node.own) / shown).abs().sqrt() } else { 0.0 };
            _ = writeln!(
                dot,
                "N{number} [label=\"{name}\\n{}{of}\\r\",shape=box,fontsize={size:.1}];",
                share(node.own)
            );
        }
        for edge in &graph.edges {
            let value = view.value(edge.value);
            let width = if shown == 0.0 { 0.0 } else { 2.0 * (3.0 * value / shown).abs().min(1.0) }
                .max(f64::from(is_for_picture));
            let dashed = if graph.nodes[edge.callee].name.contains("(inline)") { ",dashed" } else { "" };
            let (label, weight) = (options.figure(value), value.abs().powf(0.7).min(100_000.0) as u32);
            let (caller, callee) = (edge.caller + 1, edge.callee + 1);
            _ = writeln!(
                dot,
                "N{caller} -> N{callee} [label={label}, weight={weight}, style=\"setlinewidth({width:.6}){dashed}\"];"
            );
        }
        dot + "}\n"
    }

    pub fn picture(&self, format: &str) -> Result<Vec<u8>> {
        let view = self.view;
        let figure = |whole: i64| format!("{} {}", view.options.figure(view.value(whole)), view.options.unit());
        let drawing = || Drawing::new(&self.graph, self.legend.to_vec(), view.whole(view.shown()), false, figure);
        Ok(graphviz::render(&self.dot(true), format, drawing)?)
    }

    pub fn show(&self, format: &str, viewer: &str) -> Result<()> {
        let picture = self.picture(format)?;
        // A browser may open the file after heft has exited, so it stays.
        let (mut file, path) =
            tempfile::Builder::new().prefix("heft-").suffix(&format!(".{format}")).tempfile()?.keep()?;
        file.write_all(&picture)?;
        let viewer = std::env::var("BROWSER").ok().filter(|_| format == "svg").unwrap_or(viewer.into());
        heft_terminal::progress::end();
        say(&format!("Loading {}", path.display()));
        let status = Command::new(&viewer)
            .arg(&path)
            .status()
            .with_context(|| format!("cannot run {viewer}; open {} yourself", path.display()))?;
        ensure!(status.success(), "{viewer} failed; open {} yourself", path.display());
        Ok(())
    }
}
