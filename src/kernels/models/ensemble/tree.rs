//! One tree of an ensemble, as a flat array of nodes.
//!
//! The root is node 0, and each split adds two nodes at the end. So children always follow their
//! parent, and a tree that was built through `Tree::split` can have no cycle.

use super::GAP;

#[derive(Clone, Debug, PartialEq)]
pub struct Tree {
    pub(super) nodes: Vec<Node>,
    /// The weight of the training rows that reached each node.
    weights: Vec<f64>,
    sets: Vec<LevelSet>,
    /// `(output, value)` for the leaves that add to several outputs.
    mixtures: Vec<(u32, f64)>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Split {
    pub input: usize,
    pub question: Question,
    /// Where a gap goes.
    pub missing: Side,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Question {
    /// Numbers above it go right. Infinity, with gaps to the right, sets those apart from the rest.
    Threshold(f64),
    /// These levels go to the side that gaps do not. Every other level, known or not, goes with them.
    Levels(LevelSet),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Side {
    Left,
    Right,
}

/// Its size follows its members, not the number of levels that there are.
#[derive(Clone, Debug, PartialEq)]
pub struct LevelSet {
    /// A bit for each of the first 64 levels.
    low: u64,
    /// The others, in order.
    high: Box<[u32]>,
}

/// Two words, since a large forest has tens of millions.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Node {
    /// The bits of a threshold or of a leaf's value. If `LISTED`, a place in `sets` or `mixtures`.
    payload: u64,
    /// A split's input or a leaf's output, under the flags. A mixed leaf has its length here.
    tag: u32,
    /// The right child follows it. A leaf has 0.
    pub left: u32,
}

const LISTED: u32 = 1 << 31;
const MISSING_RIGHT: u32 = 1 << 30;
const INDEX: u32 = MISSING_RIGHT - 1;
const BLANK_LEAF: Node = Node { payload: 0, tag: 0, left: 0 };

impl Tree {
    /// The most inputs, and the most outputs.
    pub const MOST_INDICES: usize = INDEX as usize;

    /// A root that is a leaf worth nothing, for training rows of this total `weight`.
    pub fn new(weight: f64) -> Self {
        Self { nodes: vec![BLANK_LEAF], weights: vec![weight], sets: vec![], mixtures: vec![] }
    }

    /// Gives a leaf a question and two blank leaves, whose rows have these `weights`. Returns the
    /// left one; the right one is next.
    #[inline]
    pub fn split(&mut self, leaf: usize, split: Split, weights: [f64; 2]) -> usize {
        debug_assert!(self.children(leaf).is_none());
        let (payload, kind) = match split.question {
            Question::Threshold(threshold) => (threshold.to_bits(), 0),
            Question::Levels(levels) => {
                self.sets.push(levels);
                (self.sets.len() as u64 - 1, LISTED)
            }
        };
        let missing = if split.missing == Side::Right { MISSING_RIGHT } else { 0 };
        let (left, tag) = (self.nodes.len(), split.input as u32 | kind | missing);
        self.nodes[leaf] = Node { payload, tag, left: left as u32 };
        self.nodes.extend([BLANK_LEAF; 2]);
        self.weights.extend(weights);
        left
    }

    /// Makes a leaf add `value` to one output.
    #[inline]
    pub fn set_value(&mut self, leaf: usize, output: usize, value: f64) {
        self.nodes[leaf] = Node { payload: value.to_bits(), tag: output as u32, left: 0 };
    }

    /// Makes a leaf add to several outputs: `(output, value)`.
    pub fn set_values(&mut self, leaf: usize, values: impl IntoIterator<Item = (usize, f64)>) {
        let start = self.mixtures.len();
        self.mixtures.extend(values.into_iter().map(|(output, value)| (output as u32, value)));
        if let [(output, value)] = self.mixtures[start..] {
            self.mixtures.truncate(start);
            return self.set_value(leaf, output as usize, value);
        }
        let tag = (self.mixtures.len() - start) as u32 | LISTED;
        self.nodes[leaf] = Node { payload: start as u64, tag, left: 0 };
    }

    /// Gives back the room that growing reserved.
    pub fn shrink_to_fit(&mut self) {
        self.nodes.shrink_to_fit();
        self.weights.shrink_to_fit();
        self.sets.shrink_to_fit();
        self.mixtures.shrink_to_fit();
    }

    pub fn size(&self) -> usize {
        self.nodes.len()
    }

    pub fn leaves(&self) -> usize {
        self.nodes.len().div_ceil(2)
    }

    /// The most questions on the way to a leaf.
    pub fn depth(&self) -> usize {
        let mut depths = vec![0; self.size()];
        for node in 0..self.size() {
            if let Some(children) = self.children(node) {
                let below = depths[node] + 1;
                children.into_iter().for_each(|child| depths[child] = below);
            }
        }
        depths.into_iter().max().unwrap_or(0)
    }

    pub fn weights(&self) -> &[f64] {
        &self.weights
    }

    #[inline]
    pub fn children(&self, node: usize) -> Option<[usize; 2]> {
        let left = self.nodes[node].left as usize;
        (left > 0).then_some([left, left + 1])
    }

    /// A leaf has none.
    pub fn split_at(&self, node: usize) -> Option<Split> {
        let node = Some(self.nodes[node]).filter(|node| node.left > 0)?;
        let question = match self.levels(node) {
            Some(levels) => Question::Levels(levels.clone()),
            None => Question::Threshold(node.number()),
        };
        let missing = if node.sends_gaps_right() { Side::Right } else { Side::Left };
        Some(Split { input: node.index(), question, missing })
    }

    /// Calls `visit` with each output that a leaf adds to, and how much.
    #[inline(always)]
    pub fn for_values(&self, leaf: usize, mut visit: impl FnMut(usize, f64)) {
        let node = self.nodes[leaf];
        if node.tag & LISTED == 0 {
            return visit(node.index(), node.number());
        }
        for &(output, value) in &self.mixtures[node.payload as usize..][..node.index()] {
            visit(output as usize, value);
        }
    }

    /// The leaf of one row, whose `value` for each input is as `Input::value` gives it.
    pub fn leaf_of(&self, value: impl Fn(usize) -> f64) -> usize {
        let mut at = 0;
        while let node @ Node { left: 1.., .. } = self.nodes[at] {
            at = node.left as usize + usize::from(self.goes_right(node, value(node.index())));
        }
        at
    }

    #[inline(always)]
    pub(super) fn goes_right(&self, node: Node, value: f64) -> bool {
        match self.levels(node) {
            Some(levels) => levels.contains(level_of(value)) != node.sends_gaps_right(),
            None => node.is_exceeded_by(value),
        }
    }

    /// Calls `visit` with each cell, and whether the value beside it goes right.
    #[inline(always)]
    pub(super) fn for_answers<T>(
        &self,
        node: Node,
        values: &[f64],
        cells: &mut [T],
        visit: impl Fn(&mut T, bool),
    ) {
        let pairs = cells.iter_mut().zip(values);
        // Apart, the loop over a threshold is vectorised.
        match self.levels(node) {
            Some(_) => pairs.for_each(|(cell, &value)| visit(cell, self.goes_right(node, value))),
            None => pairs.for_each(|(cell, &value)| visit(cell, node.is_exceeded_by(value))),
        }
    }

    pub(super) fn asks_about_levels(&self) -> bool {
        !self.sets.is_empty()
    }

    pub(super) fn splits(&self) -> impl Iterator<Item = Node> {
        self.nodes.iter().copied().filter(|node| node.left > 0)
    }

    /// Those that a split asks about, unless it has a threshold.
    #[inline(always)]
    pub(super) fn levels(&self, split: Node) -> Option<&LevelSet> {
        (split.tag & LISTED != 0).then(|| &self.sets[split.payload as usize])
    }

    /// Whether its numbers are usable, and it names only inputs and outputs below these counts.
    pub fn is_within(&self, inputs: usize, outputs: usize) -> bool {
        let is_sound = |(at, node): (usize, &Node)| {
            if node.left > 0 {
                return node.index() < inputs && !node.number().is_nan();
            }
            let mut is_sound = true;
            self.for_values(at, |output, value| is_sound &= output < outputs && value.is_finite());
            is_sound
        };
        self.nodes.iter().enumerate().all(is_sound)
            && self.weights.iter().all(|weight| weight.is_finite() && *weight >= 0.0)
    }
}

impl Node {
    /// A split's input, or a plain leaf's output.
    #[inline(always)]
    pub fn index(self) -> usize {
        (self.tag & INDEX) as usize
    }

    /// A split's threshold, or a plain leaf's value.
    #[inline(always)]
    pub fn number(self) -> f64 {
        f64::from_bits(self.payload)
    }

    #[inline(always)]
    pub fn sends_gaps_right(self) -> bool {
        self.tag & MISSING_RIGHT != 0
    }

    /// Whether a value goes right of a threshold.
    #[inline(always)]
    pub fn is_exceeded_by(self, value: f64) -> bool {
        (value > self.number()) | (value.is_nan() & self.sends_gaps_right())
    }
}

/// The code that a value stands for. Rounding serves a picture's made-up rows, between the levels.
#[inline(always)]
pub(super) fn level_of(value: f64) -> u32 {
    if value.is_nan() { GAP } else { (value + 0.5) as u32 }
}

impl LevelSet {
    #[inline(always)]
    pub fn contains(&self, level: u32) -> bool {
        match self.low.checked_shr(level) {
            Some(bits) => bits & 1 == 1,
            None => self.high.binary_search(&level).is_ok(),
        }
    }

    /// In order.
    pub fn iter(&self) -> impl Iterator<Item = u32> {
        (0..u64::BITS).filter(|&level| self.contains(level)).chain(self.high.iter().copied())
    }
}

impl FromIterator<u32> for LevelSet {
    fn from_iter<I: IntoIterator<Item = u32>>(levels: I) -> Self {
        let (mut low, mut high) = (0, Vec::new());
        for level in levels {
            match 1u64.checked_shl(level) {
                Some(bit) => low |= bit,
                None => high.push(level),
            }
        }
        high.sort_unstable();
        Self { low, high: high.into() }
    }
}
