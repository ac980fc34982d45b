//! Grows one tree, leaf by leaf: the split with the most gain is always the next.

use std::collections::BinaryHeap;

use super::binned::{Binned, SHARD};
use super::booster::Problem;
use super::examiner::{Examiner, Trial};
use super::gradients::Goal;
use super::loss::{Loss, median};
use super::search::{Candidate, Cut, Search};
use super::shard::Shard;
use super::sums::Sums;
use super::{Settings, jobs};
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::exec::parallel::blocks;
use crate::kernels::stats::random::Random;

/// In a wary fit, a leaf with fewer rows tries one threshold for each number, drawn at random. The
/// best of all would mostly fit noise, and many random steps add up to a smooth curve.
const FEW_ROWS: usize = 2000;

/// A node of a grown tree, in terms of bins. Children follow their parent.
pub struct Node {
    pub split: Option<Split>,
    /// Of a leaf: what it adds to a score, and the weight of the rows that it learnt from.
    pub value: f64,
    pub weight: f64,
    sums: Sums,
    depth: usize,
}

pub struct Split {
    pub input: usize,
    pub cut: Cut,
    pub gain: f64,
    /// The right child is the node after it.
    pub left: usize,
}

/// The memory that one tree after another is grown in.
pub struct Grower<'a> {
    binned: &'a Binned,
    settings: Settings,
    is_wary: bool,
    shards: Vec<Shard>,
    examiner: Examiner<'a>,
}

/// A tree on its way.
struct Growth<'r> {
    nodes: Vec<Node>,
    /// That of the root.
    search: Search,
    /// For each leaf with a split in view: the bits of its gain, which order as that does, and the
    /// complement of its place among the `open`, so that of equal gains the earlier comes first.
    queue: BinaryHeap<(u64, usize)>,
    open: Vec<Option<(Leaf, Candidate)>>,
    random: &'r mut Random,
}

/// A leaf with the slot of its histograms.
#[derive(Clone, Copy)]
struct Leaf {
    node: usize,
    slot: usize,
}

impl<'a> Grower<'a> {
    pub fn new(problem: &Problem<'a>, settings: Settings) -> Self {
        let Problem { binned, is_wary, .. } = *problem;
        let shards = blocks(binned.rows, SHARD).map(Shard::new).collect();
        Grower { binned, settings, is_wary, shards, examiner: Examiner::new(binned) }
    }

    /// About the most bytes that one takes.
    pub fn size(problem: &Problem, settings: &Settings) -> f64 {
        let slots = problem.most_leaves(settings).min(problem.rows / settings.min_leaf / 2 + 1);
        problem.binned.rows as f64 * Shard::ROW_SIZE
            + slots as f64 * Examiner::slot_size(problem.binned)
    }

    /// Grows a tree towards the goal, and adds it to the `scores` of all rows.
    pub fn grow(
        &mut self,
        goal: &Goal,
        scores: &mut [f64],
        random: &mut Random,
        monitor: &dyn Monitor,
    ) -> Result<Vec<Node>, Halt> {
        monitor.check()?;
        self.examiner.start(self.settings.input_share, random);
        let root = goal.plant(&mut self.shards, self.settings.row_share, random);
        let scale = root.scale;
        let search = Search {
            scale,
            total: root.sums,
            min_leaf: self.settings.min_leaf,
            min_hessian: goal.loss.min_hessian() * scale.hessian,
            // Any more would overflow, and leaves are worth nothing long before.
            ridge: (self.settings.ridge * scale.hessian).min(1e100),
            support: self.binned.support,
            chance: if self.is_wary { root.noise } else { 0.0 },
        };
        let nodes = vec![Node::leaf(root.sums, 0)];
        let mut growth =
            Growth { nodes, search, queue: BinaryHeap::new(), open: Vec::new(), random };
        if self.may_split(&growth, 0) {
            self.examine(&mut growth, 0, None);
        }
        while growth.leaves() < self.settings.leaves
            && let Some((_, place)) = growth.queue.pop()
        {
            monitor.check()?;
            let (leaf, split) = growth.open[!place].take().expect("it was queued once");
            self.split(&mut growth, leaf, split);
        }
        self.finish(&mut growth, goal, scores);
        Ok(growth.nodes)
    }

    fn may_split(&self, growth: &Growth, node: usize) -> bool {
        growth.rows(node) / 2 >= self.settings.min_leaf
            && self.settings.depth.is_none_or(|depth| growth.nodes[node].depth < depth)
            && growth.leaves() < self.settings.leaves
    }

    fn split(&mut self, growth: &mut Growth, leaf: Leaf, split: Candidate) {
        let (left, Node { sums, depth, .. }) = (growth.nodes.len(), &growth.nodes[leaf.node]);
        let children = [split.left, *sums - split.left].map(|sums| Node::leaf(sums, depth + 1));
        growth.nodes.extend(children);
        let mut by_size = [left, left + 1];
        by_size.sort_by_key(|&child| growth.rows(child));
        let [small, large] = by_size;
        let goes_on = self.may_split(growth, large);

        let binned = self.binned;
        let goes_left = split.cut.sides(binned.binnings[split.input].len());
        let (bundle, lane) = binned.places[split.input];
        jobs::each(&mut self.shards, 4 * growth.rows(leaf.node), |_, shard| {
            shard.split(leaf.node, shard.codes(binned, bundle), lane, &goes_left);
            if goes_on {
                shard.choose(small);
            }
        });
        match goes_on {
            true => self.examine(growth, small, Some(Leaf { node: large, ..leaf })),
            false => self.examiner.free(leaf.slot),
        }
        let scale = growth.search.scale;
        let gain = split.gain / scale.gradient * (scale.hessian / scale.gradient);
        growth.nodes[leaf.node].split =
            Some(Split { input: split.input, cut: split.cut, gain, left });
    }

    /// Queues the best splits of the shards' chosen `node` and of its `sibling`, whose slot still has
    /// the histograms of their parent.
    fn examine(&mut self, growth: &mut Growth, node: usize, sibling: Option<Leaf>) {
        let own = Leaf { node, slot: self.examiner.take_slot() };
        let leaves = Vec::from_iter(sibling.into_iter().chain([own]));
        let mut trials = Vec::new();
        for leaf in &leaves[..leaves.len() - usize::from(!self.may_split(growth, node))] {
            let draws = (self.is_wary && growth.rows(leaf.node) < FEW_ROWS)
                .then(|| self.binned.binnings.iter().map(|_| growth.random.uniform()).collect());
            let search = Search { total: growth.nodes[leaf.node].sums, ..growth.search };
            trials.push(Trial { slot: leaf.slot, search, draws });
        }
        let parent_slot = sibling.map(|sibling| sibling.slot);
        let found =
            self.examiner.examine(&self.shards, growth.rows(node), own.slot, parent_slot, &trials);
        for (leaf, best) in leaves.into_iter().zip(found) {
            match best {
                Some(best) => {
                    growth.queue.push((best.gain.to_bits(), !growth.open.len()));
                    growth.open.push(Some((leaf, best)));
                }
                None => self.examiner.free(leaf.slot),
            }
        }
    }

    /// Gives each leaf its value and its weight, and each row its leaf's value.
    fn finish(&self, growth: &mut Growth, goal: &Goal, scores: &mut [f64]) {
        let (shards, search) = (&self.shards, &growth.search);
        let nodes = growth.nodes.iter_mut().enumerate();
        let mut leaves = Vec::from_iter(nodes.filter(|(_, node)| node.split.is_none()));
        let is_by_rows = goal.weights.is_some() || matches!(goal.loss, Loss::Absolute(_));
        jobs::each(&mut leaves, usize::from(is_by_rows) * scores.len(), |_, (node, leaf)| {
            let rows = || shards.iter().flat_map(|shard| shard.learners(*node));
            leaf.weight = match goal.weights {
                Some(weights) => rows().map(|row| weights[row]).sum(),
                None => leaf.sums.rows(&search.scale) as f64,
            };
            let step = match goal.loss {
                Loss::Absolute(y) => {
                    let weight = |row: usize| goal.weights.map_or(1.0, |weights| weights[row]);
                    median(
                        rows().map(|row| (y[row] - goal.predictions[row], weight(row))).collect(),
                    )
                }
                _ => search.newton_step(leaf.sums),
            };
            leaf.value = goal.loss.damped(step, self.settings.rate);
        });
        let work = 2 * scores.len();
        jobs::each(&mut Vec::from_iter(scores.chunks_mut(SHARD)), work, |place, scores| {
            leaves.iter().for_each(|(node, leaf)| shards[place].add(*node, leaf.value, scores));
        });
    }
}

impl Node {
    fn leaf(sums: Sums, depth: usize) -> Node {
        Node { split: None, value: 0.0, weight: 0.0, sums, depth }
    }
}

impl Growth<'_> {
    fn leaves(&self) -> usize {
        self.nodes.len().div_ceil(2)
    }

    fn rows(&self, node: usize) -> usize {
        self.nodes[node].sums.rows(&self.search.scale)
    }
}
