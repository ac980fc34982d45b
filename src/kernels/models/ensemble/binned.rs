//! Small trees over many rows, with a byte for each row in a SIMD lane.
//!
//! Each number is first replaced by its place among the thresholds that the trees ask of it, in a
//! *plane* of bytes. A tree's leaves are numbered from left to right, and a row holds the number of
//! the first leaf below the node that it has reached. Every split is then put to all rows at once,
//! parents first: those that hold its number and go right take the number of its right child.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use foldhash::HashMap;

use super::tree::{Node, level_of};
use super::{Block, Tree};
use crate::kernels::simd::vectorized;
use crate::kernels::stats::sort_key::sort_key;

/// The rows that a split is put to at once.
pub const STRIDE: usize = 256;
/// What a byte can number.
const MOST_LEAVES: usize = 256;
/// So many thresholds make one more place, and a gap takes the last byte.
const PLANE_THRESHOLDS: usize = 254;
/// A table of answers covers the levels up to this one at most.
const MOST_LEVELS: u32 = 1 << 12;
/// Preparing a tree pays from this many rows for each of its leaves.
const ROWS_PER_LEAF: usize = 16;

pub struct Binned {
    /// For each tree, unless it had better be walked.
    pub trees: Vec<Option<SmallTree>>,
    planes: Vec<(usize, Plane)>,
}

/// How an input's value becomes a byte.
enum Plane {
    /// The number of thresholds that it is above, or for a gap the length less 1. They form a full
    /// search tree, filled up with infinities: the root is at 1, and `2i` and `2i + 1` are below `i`.
    Places(Vec<f64>),
    /// By level: a bit for each of up to 8 splits, which is set if the split lists that level.
    Answers(Vec<u8>),
}

pub struct SmallTree {
    steps: Vec<Step>,
    /// The nodes that are leaves, from left to right.
    leaves: Vec<u32>,
    /// Their values, if all add to the same one output.
    values: Option<(usize, Box<[f64; MOST_LEAVES]>)>,
}

/// Rows that hold `from` take `to` if their byte passes the `test`.
struct Step {
    test: Test,
    from: u8,
    to: u8,
}

/// `(byte + shift) & mask > bound`, where the sum wraps.
#[derive(Clone, Copy)]
struct Test {
    plane: u32,
    shift: u8,
    mask: u8,
    bound: u8,
}

/// A block's planes, and room for the leaf of each row.
pub struct Bytes {
    rows: usize,
    /// Stride after stride, each with all its planes.
    planes: Vec<[u8; STRIDE]>,
    leaves: [u8; STRIDE],
}

impl Binned {
    /// For use on this many `rows` of so many `inputs`.
    pub fn new(trees: &[Tree], inputs: usize, rows: usize) -> Self {
        let are_small = Vec::from_iter(trees.iter().map(|tree| is_small(tree, rows)));
        let mut thresholds = vec![Vec::new(); inputs];
        for (tree, _) in trees.iter().zip(&are_small).filter(|(_, is_small)| **is_small) {
            for node in tree.splits().filter(|&node| tree.levels(node).is_none()) {
                thresholds[node.index()].push(node.number());
            }
        }
        let mut builder = Builder::default();
        for (input, mut thresholds) in thresholds.into_iter().enumerate() {
            thresholds.sort_unstable_by_key(|&threshold| sort_key(threshold));
            thresholds.dedup();
            builder.add_thresholds(input, thresholds);
        }
        let prepared = trees.iter().zip(are_small);
        let trees =
            prepared.map(|(tree, is_small)| is_small.then(|| builder.prepare(tree))).collect();
        Self { trees, planes: builder.planes }
    }

    pub fn bytes(&self, block: &Block) -> Bytes {
        let mut planes = vec![[0; STRIDE]; self.planes.len() * block.rows.div_ceil(STRIDE)];
        for (stride, planes) in planes.chunks_mut(self.planes.len().max(1)).enumerate() {
            for ((input, plane), bytes) in self.planes.iter().zip(planes) {
                plane.convert(&block.column(*input)[stride * STRIDE..], bytes);
            }
        }
        Bytes { rows: block.rows, planes, leaves: [0; STRIDE] }
    }
}

fn is_small(tree: &Tree, rows: usize) -> bool {
    let mut sets = tree.splits().filter_map(|node| tree.levels(node));
    tree.leaves() <= MOST_LEAVES.min(rows / ROWS_PER_LEAF)
        && sets.all(|levels| levels.iter().all(|level| level < MOST_LEVELS))
}

impl Plane {
    /// Of as many values as there are bytes, or fewer.
    fn convert(&self, values: &[f64], bytes: &mut [u8; STRIDE]) {
        match self {
            Plane::Places(thresholds) => {
                let (groups, rest) = values[..values.len().min(STRIDE)].as_chunks::<8>();
                let (outputs, others) = bytes.split_at_mut(8 * groups.len());
                for (values, bytes) in groups.iter().zip(outputs.as_chunks_mut().0) {
                    *bytes = places(thresholds, values);
                }
                for (&value, byte) in rest.iter().zip(others) {
                    [*byte] = places(thresholds, &[value]);
                }
            }
            Plane::Answers(bits) => {
                for (&value, byte) in values.iter().zip(bytes) {
                    *byte = bits.get(level_of(value) as usize).copied().unwrap_or(0);
                }
            }
        }
    }
}

/// Binary searches in step, so that none waits for its own last comparison.
#[inline(always)]
#[expect(clippy::neg_cmp_op_on_partial_ord, reason = "a gap is to pass every threshold")]
fn places<const N: usize>(thresholds: &[f64], values: &[f64; N]) -> [u8; N] {
    let (levels, last, mut nodes) = (thresholds.len().ilog2(), thresholds.len() - 1, [1; N]);
    for _ in 0..levels {
        for (node, value) in nodes.iter_mut().zip(values) {
            *node = 2 * *node + usize::from(!(thresholds[*node & last] >= *value));
        }
    }
    nodes.map(|node| (node & last) as u8)
}

/// Sorted thresholds as `Plane::Places` has them.
fn search_tree(sorted: &[f64]) -> Vec<f64> {
    let length = (sorted.len() + 2).next_power_of_two();
    let threshold = |node: usize| {
        let place = (2 * node + 1) * (length >> (node.checked_ilog2()? + 1)) - length - 1;
        sorted.get(place).copied()
    };
    (0..length).map(|node| threshold(node).unwrap_or(f64::INFINITY)).collect()
}

impl SmallTree {
    /// `sums` has a block's rows, output after output. `tree` is the one that this was made from.
    pub fn add_to(&self, sums: &mut [f64], tree: &Tree, bytes: &mut Bytes) {
        let Bytes { rows, planes, leaves } = bytes;
        let width = planes.len() / rows.div_ceil(STRIDE);
        for (stride, first) in (0..*rows).step_by(STRIDE).enumerate() {
            let planes = &planes[stride * width..][..width];
            vectorized!(simd => take_steps(simd, &self.steps, planes, leaves));
            let leaves = &leaves[..STRIDE.min(*rows - first)];
            if let Some((output, values)) = &self.values {
                for (sum, &leaf) in sums[output * *rows + first..].iter_mut().zip(leaves) {
                    *sum += values[usize::from(leaf)];
                }
                continue;
            }
            for (row, &leaf) in (first..).zip(leaves) {
                let leaf = self.leaves[usize::from(leaf)] as usize;
                tree.for_values(leaf, |output, value| sums[output * *rows + row] += value);
            }
        }
    }
}

#[simd]
fn take_steps<S: Simd>(simd: S, steps: &[Step], planes: &[[u8; STRIDE]], held: &mut [u8; STRIDE]) {
    let splat = |byte: u8| S::u8s::splat(simd, byte);
    held.fill(0);
    for &Step { test, from, to } in steps {
        let (shift, mask, bound) = (splat(test.shift), splat(test.mask), splat(test.bound));
        let bytes = planes[test.plane as usize].chunks_exact(S::u8s::LEN);
        for (bytes, held) in bytes.zip(held.chunks_exact_mut(S::u8s::LEN)) {
            let passes = ((S::u8s::from_slice(simd, bytes) + shift) & mask).simd_gt(bound);
            let before = S::u8s::from_slice(simd, held);
            (passes & before.simd_eq(splat(from))).select(splat(to), before).store_slice(held);
        }
    }
}

#[derive(Default)]
struct Builder {
    planes: Vec<(usize, Plane)>,
    /// By input: its first plane of places, and all its thresholds in order.
    thresholds: Vec<(usize, Vec<f64>)>,
    /// By input: its latest plane of answers, and how many of its bits are taken.
    answers: HashMap<usize, (usize, u32)>,
}

impl Builder {
    fn add_thresholds(&mut self, input: usize, thresholds: Vec<f64>) {
        let first = self.planes.len();
        let parts = thresholds.chunks(PLANE_THRESHOLDS);
        self.planes.extend(parts.map(|part| (input, Plane::Places(search_tree(part)))));
        self.thresholds.push((first, thresholds));
    }

    fn prepare(&mut self, tree: &Tree) -> SmallTree {
        let mut counts = vec![1; tree.size()];
        for at in (0..tree.size()).rev() {
            counts[at] = tree.children(at).map_or(1, |[left, right]| counts[left] + counts[right]);
        }
        let (mut firsts, mut steps) = (vec![0; tree.size()], Vec::new());
        let mut leaves = vec![0; tree.leaves()];
        for at in 0..tree.size() {
            let Some([mut stay, mut leave]) = tree.children(at) else {
                leaves[firsts[at]] = at as u32;
                continue;
            };
            let node = tree.nodes[at];
            // A test of levels finds those that are listed, so their side is numbered last.
            if tree.levels(node).is_some() && node.sends_gaps_right() {
                (stay, leave) = (leave, stay);
            }
            (firsts[stay], firsts[leave]) = (firsts[at], firsts[at] + counts[stay]);
            let (from, to) = (firsts[stay] as u8, firsts[leave] as u8);
            steps.push(Step { test: self.test(tree, node), from, to });
        }
        SmallTree { steps, values: one_output(tree, &leaves), leaves }
    }

    fn test(&mut self, tree: &Tree, node: Node) -> Test {
        let input = node.index();
        let Some(levels) = tree.levels(node) else {
            let (first, thresholds) = &self.thresholds[input];
            let place = thresholds.partition_point(|&threshold| threshold < node.number());
            let (plane, below) = (first + place / PLANE_THRESHOLDS, place % PLANE_THRESHOLDS);
            let Plane::Places(places) = &self.planes[plane].1 else {
                unreachable!("it has places")
            };
            // Adding 1 under the mask turns a gap from the highest byte into the lowest.
            let (shift, mask) = (u8::from(!node.sends_gaps_right()), (places.len() - 1) as u8);
            return Test { plane: plane as u32, shift, mask, bound: below as u8 + shift };
        };
        let new_plane = (self.planes.len(), 0);
        let (plane, questions) = self.answers.entry(input).or_insert(new_plane);
        if *questions == u8::BITS {
            (*plane, *questions) = new_plane;
        }
        if *questions == 0 {
            self.planes.push((input, Plane::Answers(Vec::new())));
        }
        let Plane::Answers(bits) = &mut self.planes[*plane].1 else {
            unreachable!("it has answers")
        };
        let mask = 1 << *questions;
        for level in levels.iter().map(|level| level as usize) {
            bits.resize(bits.len().max(level + 1), 0);
            bits[level] |= mask;
        }
        *questions += 1;
        Test { plane: *plane as u32, shift: 0, mask, bound: 0 }
    }
}

fn one_output(tree: &Tree, leaves: &[u32]) -> Option<(usize, Box<[f64; MOST_LEAVES]>)> {
    let (mut only, mut are_alike, mut values) = (None, true, Box::new([0.0; MOST_LEAVES]));
    for (&leaf, cell) in leaves.iter().zip(values.iter_mut()) {
        tree.for_values(leaf as usize, |output, value| {
            are_alike &= *only.get_or_insert(output) == output;
            *cell += value;
        });
    }
    Some((only.filter(|_| are_alike)?, values))
}
