//! A fitted decision tree as a flat array of nodes, and its predictor. It knows nothing of how the
//! tree was grown.

use ndarray::{Array2, ArrayView1};

use super::Features;
use super::level_lookup::LevelLookup;
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::exec::parallel::{blocks, par_map};
use crate::kernels::models::ensemble::{self, Ensemble, Question, Side};

/// The rows in one job of a prediction.
const BLOCK: usize = 1024;

#[derive(Clone, Debug, PartialEq)]
pub struct Tree {
    /// The root first, and every node before its children.
    pub nodes: Vec<Node>,
    /// A row for each node: the proportions of the classes, or the one mean.
    pub values: Array2<f64>,
    /// Each column's fraction of the impurity that the splits removed. All 0 if they removed none.
    pub importance: Vec<f64>,
    /// For each node, the distance from its threshold to the nearest of its training rows; 0 for a
    /// leaf. A saved tree may lack them.
    pub margins: Option<Vec<f64>>,
    /// For each node, the weight of its training rows, unless each weighed 1.
    pub weights: Option<Vec<f64>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Node {
    pub rows: usize,
    /// Gini's index, or the mean squared error.
    pub impurity: f64,
    /// A leaf has none.
    pub split: Option<Split>,
}

/// Rows at or below the threshold go to the node `left`, and the others to the one after it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Split {
    pub column: usize,
    pub threshold: f64,
    pub left: usize,
}

impl Split {
    #[inline]
    pub fn child(&self, value: f64) -> usize {
        self.left + usize::from(value > self.threshold)
    }
}

impl Tree {
    pub fn leaves(&self) -> usize {
        self.nodes.len().div_ceil(2)
    }

    pub fn weight(&self, node: usize) -> f64 {
        self.weights.as_ref().map_or(self.nodes[node].rows as f64, |weights| weights[node])
    }

    /// Whether it can be walked safely: every node but the root is the child of exactly one earlier
    /// node, and all the parts agree in size.
    pub fn is_well_formed(&self) -> bool {
        let nodes = &self.nodes;
        let splits = || nodes.iter().enumerate().filter_map(|(at, node)| Some((at, node.split?)));
        let mut lefts: Vec<usize> = splits().map(|(_, split)| split.left).collect();
        lefts.sort_unstable();
        nodes.len() % 2 == 1
            && self.values.nrows() == nodes.len()
            && self.margins.iter().chain(&self.weights).all(|each| each.len() == nodes.len())
            && lefts.into_iter().eq((1..nodes.len()).step_by(2))
            && splits().all(|(at, split)| split.left > at && split.column < self.importance.len())
    }

    /// The number of nodes at each depth.
    pub fn widths(&self) -> Vec<usize> {
        let (mut depths, mut widths) = (vec![0; self.nodes.len()], Vec::new());
        for (index, node) in self.nodes.iter().enumerate() {
            widths.resize(widths.len().max(depths[index] + 1), 0);
            widths[depths[index]] += 1;
            if let Some(split) = &node.split {
                let below = depths[index] + 1;
                depths[split.left..split.left + 2].fill(below);
            }
        }
        widths
    }

    /// The nodes that a row passes, from the root to its leaf.
    pub fn path(&self, row: ArrayView1<f64>) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(0), move |&node| {
            let split = self.nodes[node].split?;
            Some(split.child(row[split.column]))
        })
    }

    /// The same tree as an ensemble of one, in which a categorical feature is one input.
    pub fn as_ensemble(&self, features: &Features) -> Ensemble {
        let (mut tree, mut places) =
            (ensemble::Tree::new(self.weight(0)), vec![0; self.nodes.len()]);
        let mut gains = vec![0.0; features.x.ncols()];
        for (column, share) in self.importance.iter().enumerate() {
            gains[features.feature_of(column)] += share;
        }
        for (at, node) in self.nodes.iter().enumerate() {
            let Some(Split { column, threshold, left }) = node.split else {
                let values = self.values.row(at).into_iter().copied().enumerate();
                tree.set_values(places[at], values.filter(|&(_, value)| value != 0.0));
                continue;
            };
            let question = match features.level_of(column) {
                Some(level) => Question::Levels([level as u32].into_iter().collect()),
                None => Question::Threshold(threshold),
            };
            let split = ensemble::Split {
                input: features.feature_of(column),
                question,
                missing: Side::Left,
            };
            places[left] =
                tree.split(places[at], split, [self.weight(left), self.weight(left + 1)]);
            places[left + 1] = places[left] + 1;
        }
        Ensemble::new(vec![0.0; self.values.ncols()], vec![tree], &gains)
    }

    /// Each row's leaf.
    pub fn locate(&self, features: &Features, monitor: &dyn Monitor) -> Result<Vec<usize>, Halt> {
        let x = features.x;
        let lookup = (features.columns() > x.ncols()).then(|| LevelLookup::new(self, features));
        let leaf = |row| match &lookup {
            Some(lookup) => lookup.leaf(row),
            None => self.path(x.row(row)).last().unwrap_or(0),
        };
        let parts = par_map(blocks(x.nrows(), BLOCK), 64 * x.nrows(), |block| {
            monitor.check()?;
            Ok(Vec::from_iter(block.map(leaf)))
        })?;
        Ok(parts.concat())
    }
}
