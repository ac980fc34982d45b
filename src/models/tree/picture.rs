//! A tree drawn as a tree: questions above, leaves below.

use super::DecisionTree;
use super::rules::branches;
use crate::models::framework::supervised::{Schema, Supervised};
use crate::runtime::{Call, Result};
use crate::syntax::plural;
use crate::view::chart::{Axis, Chart, Layer, Mark, Paint, Stroke};

/// The picture stops at the depth that keeps it to this many boxes side by side,
const MOST_ENDS: usize = 12;
/// and at this depth in any case.
const MOST_LEVELS: usize = 6;

/// A node's place: ends stand one apart, and each level one lower.
#[derive(Clone, Copy)]
struct Spot {
    node: usize,
    x: f64,
    y: f64,
}

#[derive(Default)]
struct Layout {
    questions: Vec<Spot>,
    /// Leaves, and the nodes below which the picture is cut off.
    ends: Vec<Spot>,
    /// The left and the right one of each question, in turn.
    edges: Vec<[f64; 4]>,
}

pub fn diagram(model: &Supervised<DecisionTree>, call: &Call) -> Result<Chart> {
    call.refuse(&["data"], "has no bearing on the tree itself")?;
    let Supervised { schema, estimator: tree } = model;
    let widths = tree.fit.widths();
    // Each question turns one end into two.
    let fits = |&depth: &usize| widths[1..=depth].iter().sum::<usize>() / 2 < MOST_ENDS;
    let levels = (1..widths.len()).take(MOST_LEVELS).take_while(fits).count();
    let mut layout = Layout::default();
    layout.place(tree, 0, 0, levels);
    let cut = if levels + 1 < widths.len() {
        format!(": the first {levels} of {} levels", widths.len() - 1)
    } else {
        String::new()
    };
    let (leaves, stumps): (Vec<Spot>, Vec<Spot>) =
        layout.ends.iter().partition(|spot| tree.fit.nodes[spot.node].split.is_none());
    let leaf_paint = match tree.classifies {
        true => Paint::Groups {
            codes: leaves.iter().map(|spot| tree.winner(spot.node) as u32).collect(),
            names: schema.target.class_names().iter().map(ToString::to_string).collect(),
        },
        false => Paint::Series(0),
    };
    let rows = |node: usize| plural(tree.fit.nodes[node].rows, "row");
    let leaf_text = |node| {
        let (answer, basis) = tree.outcome(node, schema);
        format!("{answer}\n{basis}")
    };
    Ok(Chart::new(Axis::hidden(), Axis::hidden())
        .titled(format!("{} for {}{cut}", model.caption(), schema.target.column))
        .with(Layer::new(
            Mark::Segments { ends: layout.edges.clone(), stroke: Stroke::Solid },
            Paint::Muted,
        ))
        .with(answers(&layout.edges))
        .with(boxes(&layout.questions, Paint::Muted, |node| {
            format!("{}\n{}", question(tree, node, schema), rows(node))
        }))
        .with(boxes(&stumps, Paint::Muted, |node| format!("…\n{}", rows(node))))
        .with(boxes(&leaves, leaf_paint, leaf_text)))
}

impl Layout {
    /// Places a node above the middle of its children.
    fn place(&mut self, tree: &DecisionTree, node: usize, depth: usize, levels: usize) -> Spot {
        let y = -(depth as f64);
        let Some(split) = tree.fit.nodes[node].split.filter(|_| depth < levels) else {
            let end = Spot { node, x: self.ends.len() as f64, y };
            self.ends.push(end);
            return end;
        };
        let children = [0, 1].map(|side| self.place(tree, split.left + side, depth + 1, levels));
        let spot = Spot { node, x: children[0].x.midpoint(children[1].x), y };
        self.edges.extend(children.map(|child| [spot.x, y, child.x, child.y]));
        self.questions.push(spot);
        spot
    }
}

/// What the rows that go left have in common.
fn question(tree: &DecisionTree, node: usize, schema: &Schema) -> String {
    let left = |split| branches(&split, &tree.shown_threshold(node, None), schema)[0].clone();
    tree.fit.nodes[node].split.map_or(String::new(), left)
}

fn boxes(spots: &[Spot], paint: Paint, text: impl Fn(usize) -> String) -> Layer {
    let (x, y) = spots.iter().map(|spot| (spot.x, spot.y)).unzip();
    Layer::new(
        Mark::Boxes { x, y, texts: spots.iter().map(|spot| text(spot.node)).collect() },
        paint,
    )
}

/// "yes" and "no" on the root's edges, which are the last. The others go the same way.
fn answers(edges: &[[f64; 4]]) -> Layer {
    let first = &edges[edges.len().saturating_sub(2)..];
    let (x, y) = first.iter().map(|&[x0, y0, x1, y1]| (x0.midpoint(x1), y0.midpoint(y1))).unzip();
    let texts = ["yes", "no"][..first.len()].iter().map(ToString::to_string).collect();
    Layer::new(Mark::Labels { x, y, texts }, Paint::Ink)
}
