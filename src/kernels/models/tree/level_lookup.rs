//! Prediction from level codes. A tree asks about one level after another, and a row passes such a
//! run of questions by one look-up, however long it is.

use foldhash::HashMap;

use super::{Features, Tree};
use crate::kernels::exec::interrupt;

pub struct LevelLookup<'a, 'x> {
    tree: &'a Tree,
    features: &'a Features<'x>,
    /// For each node: the feature that it asks about and, if that is categorical, the node where
    /// its run of left branches ends.
    questions: Vec<(usize, Option<usize>)>,
    /// By a run's end and a level's column, the node at which that level leaves the run.
    exits: HashMap<(usize, usize), usize>,
}

impl<'a, 'x> LevelLookup<'a, 'x> {
    pub fn new(tree: &'a Tree, features: &'a Features<'x>) -> Self {
        let (mut questions, mut exits) = (vec![(0, None); tree.nodes.len()], HashMap::default());
        for node in interrupt::steps(tree.nodes.len()).rev() {
            let Some(split) = tree.nodes[node].split else { continue };
            let feature = features.feature_of(split.column);
            let end = features.is_categorical(feature).then(|| match questions[split.left] {
                (next, Some(end)) if next == feature => end,
                _ => split.left,
            });
            exits.extend(end.map(|end| ((end, split.column), split.left + 1)));
            questions[node] = (feature, end);
        }
        Self { tree, features, questions, exits }
    }

    pub fn leaf(&self, row: usize) -> usize {
        let mut node = 0;
        while let Some(split) = self.tree.nodes[node].split {
            node = match self.questions[node] {
                (feature, None) => split.child(self.features.x[[row, feature]]),
                (feature, Some(end)) => {
                    let column = self.features.column_of(feature, row);
                    self.exits.get(&(end, column)).copied().unwrap_or(end)
                }
            };
        }
        node
    }
}
