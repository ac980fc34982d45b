//! Exact path-dependent SHAP values, in time linear in a tree's size.
//!
//! For a leaf and an input `j` on its path, let `z` be the share of the training weight that passes
//! the path's questions about `j`, and `o` be 1 if the row passes them, else 0. With
//! `f_j(t) = z (1 - t) + o t`, Shapley's weights are a beta integral, and the leaf gives input `i`
//!
//! `value × ∫ (o_i - z_i) / f_i(t) × Π_j f_j(t) dt`, from 0 to 1.
//!
//! That is a polynomial of lower degree than the path has inputs, so a few Gauss–Legendre points
//! integrate it exactly. The product is carried down the tree, and its sum over the leaves back up.
//! An edge that asks about an input again adds only the change in `(o - z) / f`. All this is the
//! same for every row but for the `o`s, so rows lie side by side in SIMD lanes.

use std::collections::BTreeMap;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use ndarray::Array2;

use super::{Block, Ensemble, Inputs, Tree};
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::exec::parallel::par_map;
use crate::kernels::simd::vectorized;
use crate::kernels::stats::quadrature::gauss_legendre;

/// The rows that go through a tree together.
const LANES: usize = 32;
/// Fewer rows than this go one by one, and their trees are shared among threads,
const FEWEST_IN_LANES: usize = 8;
/// this many to a job.
const TREES_AT_ONCE: usize = 8;

/// A tree that adds to the output in question, and the `(point, weight)`s that integrate it.
type Member<'a> = (&'a Tree, &'a [(f64, f64)]);

impl Ensemble {
    /// The mean score for one `output` over the training rows, and rows × inputs of what each input
    /// adds to that.
    pub fn contributions(
        &self,
        inputs: &Inputs,
        output: usize,
        monitor: &dyn Monitor,
    ) -> Result<(f64, Array2<f64>), Halt> {
        let (width, nodes) = (self.inputs(), self.trees.iter().map(Tree::size).sum::<usize>());
        let surveys = par_map(self.trees.iter(), 16 * nodes, |tree| {
            monitor.check().map(|()| Survey::of(tree, output))
        })?;
        let room = |survey: &Survey| (survey.depth * (2 * survey.points + 1) * LANES) as f64;
        let room = surveys.iter().flatten().map(room).fold(0.0, f64::max);
        monitor.reserve(8.0 * (inputs.rows as f64 * width as f64 + room))?;
        let mut rules = BTreeMap::new();
        for Survey { points, .. } in surveys.iter().flatten() {
            rules.entry(*points).or_insert_with(|| gauss_legendre(*points, 0.0..1.0));
        }
        let members = self.trees.iter().zip(&surveys);
        let members =
            members.filter_map(|(tree, survey)| Some((tree, &rules[&survey.as_ref()?.points][..])));
        let (members, mut parts) = (Vec::from_iter(members), Array2::zeros((inputs.rows, width)));

        let cells = parts.as_slice_mut().expect("a new array is contiguous");
        if inputs.rows < FEWEST_IN_LANES {
            for (row, cells) in cells.chunks_mut(width).enumerate() {
                let block = inputs.block(row..row + 1);
                let sums = par_map(members.chunks(TREES_AT_ONCE), 64 * nodes, |members| {
                    add_up::<1>(members, &block, (width, output), monitor)
                })?;
                for (input, cell) in cells.iter_mut().enumerate() {
                    *cell = sums.iter().map(|sums| sums[input][0]).sum();
                }
            }
        } else {
            let blocks = cells.chunks_mut(LANES * width).zip((0..).step_by(LANES));
            par_map(blocks, 8 * nodes * inputs.rows, |(cells, first)| {
                monitor.report(first, inputs.rows, None);
                let block = inputs.block(first..first + cells.len() / width);
                let sums = add_up::<LANES>(&members, &block, (width, output), monitor)?;
                for (lane, cells) in cells.chunks_mut(width).enumerate() {
                    cells.iter_mut().zip(&sums).for_each(|(cell, sums)| *cell = sums[lane]);
                }
                Ok(())
            })?;
        }
        parts.mapv_inplace(|part| part / self.divisor + 0.0);
        let mean: f64 = surveys.iter().flatten().map(|survey| survey.mean).sum();
        Ok((self.base[output] + mean / self.divisor, parts))
    }
}

struct Survey {
    mean: f64,
    depth: usize,
    points: usize,
}

impl Survey {
    /// Unless the tree adds nothing to this output.
    fn of(tree: &Tree, output: usize) -> Option<Survey> {
        let mut means = Vec::from_iter((0..tree.size()).map(|node| value(tree, node, output)));
        if means.iter().all(|&value| value == 0.0) {
            return None;
        }
        for node in (0..tree.size()).rev() {
            if let Some([left, right]) = tree.children(node) {
                let [to_left, to_right] = fractions(tree, left);
                means[node] = to_left * means[left] + to_right * means[right];
            }
        }
        let (depth, asked) = (tree.depth(), tree.splits().map(|split| split.index()));
        let most_on_a_path = depth.min(foldhash::HashSet::from_iter(asked).len());
        Some(Survey { mean: means[0], depth, points: most_on_a_path.div_ceil(2) })
    }
}

/// What a node adds to an output: nothing, unless it is a leaf.
#[inline(always)]
fn value(tree: &Tree, node: usize, output: usize) -> f64 {
    let mut sum = 0.0;
    if tree.children(node).is_none() {
        tree.for_values(node, |own, value| sum += if own == output { value } else { 0.0 });
    }
    sum
}

/// The shares of a node's weight that went to its children, the first of which is `left`.
#[inline(always)]
fn fractions(tree: &Tree, left: usize) -> [f64; 2] {
    let weights = [tree.weights()[left], tree.weights()[left + 1]];
    let both = weights[0] + weights[1];
    if both > 0.0 { weights.map(|weight| weight / both) } else { [0.5; 2] }
}

/// By input, the contributions of some trees to each of a block's rows, which are at most `N`.
fn add_up<const N: usize>(
    members: &[Member],
    block: &Block,
    (width, output): (usize, usize),
    monitor: &dyn Monitor,
) -> Result<Vec<[f64; N]>, Halt> {
    let mut descent = Descent {
        path: Vec::new(),
        latest: vec![0; width],
        products: Vec::new(),
        sums: Vec::new(),
        changes: Vec::new(),
        parts: vec![[0.0; N]; width],
    };
    for &member in members {
        monitor.check()?;
        vectorized!(simd => explore(simd, &mut descent, member, block, output));
    }
    Ok(descent.parts)
}

/// A depth-first walk over a tree. It keeps a stack of its own, since a tree may be as deep as it
/// has rows.
struct Descent<const N: usize> {
    /// The first edge leads into the root, and stands for no question.
    path: Vec<Edge<N>>,
    /// By input, the place on the path of the last edge that asks about it, or else 0.
    latest: Vec<usize>,
    /// For each edge of the path and each point: the product of all `f`,
    products: Vec<[f64; N]>,
    /// that product times the value, over the leaves below that have been seen so far,
    sums: Vec<[f64; N]>,
    /// and the point's weight times the change in `(o - z) / f`, for a row that fails first here,
    /// and what is to be added to that for one that passes.
    changes: Vec<[f64; 2]>,
    parts: Vec<[f64; N]>,
}

struct Edge<const N: usize> {
    /// Where it leads, and how many of that node's children have been entered.
    node: usize,
    entered: usize,
    input: usize,
    /// The place on the path of the edge before it that asks about the same input.
    previous: usize,
    /// `z` and `o`, over the questions about that input up to here.
    share: f64,
    passes: [f64; N],
}

#[simd]
fn explore<S: Simd, const N: usize>(
    _simd: S,
    descent: &mut Descent<N>,
    (tree, rule): Member,
    block: &Block,
    output: usize,
) {
    let root = Edge { node: 0, entered: 0, input: 0, previous: 0, share: 1.0, passes: [1.0; N] };
    descent.path.push(root);
    descent.make_room(rule.len());
    descent.products[..rule.len()].fill([1.0; N]);
    while let Some(edge) = descent.path.last_mut() {
        let (node, side) = (edge.node, edge.entered);
        match tree.children(node).filter(|_| side < 2) {
            Some(children) => {
                edge.entered += 1;
                let is_leaf = tree.children(children[side]).is_none();
                let value = value(tree, children[side], output);
                if !is_leaf || value != 0.0 {
                    descent.enter((tree, rule), block, (node, side), value);
                }
            }
            None => descent.leave(rule.len()),
        }
    }
}

impl<const N: usize> Descent<N> {
    #[inline(always)]
    fn make_room(&mut self, points: usize) {
        let length = self.path.len() * points;
        if self.products.len() < length {
            self.products.resize(length, [0.0; N]);
            self.sums.resize(length, [0.0; N]);
            self.changes.resize(length, [0.0; 2]);
        }
    }

    /// Follows the edge on one `side` of a node, to a child that has this `value`.
    #[inline(always)]
    fn enter(&mut self, member: Member, block: &Block, (node, side): (usize, usize), value: f64) {
        let (tree, rule) = member;
        let (split, place) = (tree.nodes[node], self.path.len());
        let (input, left) = (split.index(), split.left as usize);
        let previous = std::mem::replace(&mut self.latest[input], place);
        let Edge { share: share_before, passes: passed, .. } = self.path[previous];
        let fraction = fractions(tree, left)[side];
        let (share, mut passes) = (share_before * fraction, passed);
        tree.for_answers(split, block.column(input), &mut passes, |passes, goes_right| {
            *passes = if goes_right == (side == 1) { *passes } else { 0.0 };
        });
        self.path.push(Edge { node: left + side, entered: 0, input, previous, share, passes });
        self.make_room(rule.len());

        let start = place * rule.len();
        let (above, products) = self.products[start - rule.len()..].split_at_mut(rule.len());
        let own = products.iter_mut().zip(&mut self.sums[start..]).zip(&mut self.changes[start..]);
        for ((&(t, weight), above), ((products, sums), changes)) in rule.iter().zip(above).zip(own)
        {
            let (f, inverse_before) = (share * (1.0 - t) + t, 1.0 / (share_before * (1.0 - t) + t));
            let if_fails = -1.0 / (1.0 - t) - (1.0 - share_before) * inverse_before;
            *changes = [weight * if_fails, weight * ((1.0 - share) / f + 1.0 / (1.0 - t))];
            // `f` grows by `fraction` for a row that failed earlier, and by these more otherwise.
            let more = [share * (1.0 - t) * inverse_before - fraction, t * inverse_before];
            let mut own = *above;
            for lane in 0..N {
                own[lane] *= fraction + passed[lane] * more[0] + passes[lane] * more[1];
            }
            *products = own;
            sums.iter_mut().zip(&own).for_each(|(sum, product)| *sum = product * value);
        }
    }

    /// Goes back along the last edge, and credits its input with the leaves below.
    #[inline(always)]
    fn leave(&mut self, points: usize) {
        let place = self.path.len() - 1;
        if place > 0 {
            let start = place * points;
            let (above, sums) = self.sums[start - points..].split_at_mut(points);
            let Edge { input, previous, ref passes, .. } = self.path[place];
            let (passed, mut parts) = (&self.path[previous].passes, self.parts[input]);
            for ((above, sums), changes) in above.iter_mut().zip(&*sums).zip(&self.changes[start..])
            {
                let (sums, changes) = (*sums, *changes);
                for lane in 0..N {
                    parts[lane] +=
                        sums[lane] * (passed[lane] * changes[0] + passes[lane] * changes[1]);
                    above[lane] += sums[lane];
                }
            }
            (self.parts[input], self.latest[input]) = (parts, previous);
        }
        self.path.truncate(place);
    }
}
