//! Where some rows are in the tree that is being grown, and what they add to its histograms.

use std::ops::Range;
use std::sync::LazyLock;

use fearless_simd::prelude::*;
use fearless_simd::{mask16x8, u16x8};
use fearless_simd_macros::simd;

use super::binned::{Binned, Codes, LANES, SHARD};
use super::sums::Sums;
use crate::kernels::simd::vectorized;

static EVERY_ROW: LazyLock<Vec<u16>> = LazyLock::new(|| (0..SHARD as u16).collect());

pub struct Shard {
    /// Its rows among all.
    pub rows: Range<usize>,
    /// Of each row. Those of a follower are empty.
    pub sums: Vec<Sums>,
    /// The rows that the tree learns from.
    learners: Arrangement,
    /// The others, which only need their scores.
    followers: Arrangement,
    /// The node whose histogram is wanted, unless that is made of every row.
    chosen: Option<usize>,
    /// The sums of that node's learners, side by side.
    gathered: Vec<Sums>,
    spare: Vec<u16>,
}

/// Rows in an order in which each node's are together, and rising.
#[derive(Default)]
struct Arrangement {
    order: Vec<u16>,
    nodes: Vec<Range<u16>>,
}

impl Shard {
    /// About the bytes that a row takes.
    pub const ROW_SIZE: f64 = 32.0;

    pub fn new(rows: Range<usize>) -> Shard {
        Shard {
            sums: vec![Sums::default(); rows.len()],
            spare: vec![0; rows.len()],
            rows,
            learners: Arrangement::default(),
            followers: Arrangement::default(),
            chosen: None,
            gathered: Vec::new(),
        }
    }

    pub fn codes<'b>(&self, binned: &'b Binned, bundle: usize) -> &'b Codes {
        &binned.codes[self.rows.start / SHARD][bundle]
    }

    /// Puts every row in the root of a new tree, chooses that, and gives its sums.
    pub fn plant(&mut self, learns: Option<impl FnMut(usize) -> bool>) -> Sums {
        let (learners, followers) = (&mut self.learners.order, &mut self.followers.order);
        learners.clear();
        followers.clear();
        learners.extend(0..self.rows.len() as u16);
        if let Some(mut learns) = learns {
            let (first, spare) = (self.rows.start, &mut self.spare);
            let kept =
                vectorized!(simd => partition(simd, learners, spare, |row| learns(first + row)));
            followers.extend(learners.drain(kept..));
            followers.iter().for_each(|&row| self.sums[usize::from(row)] = Sums::default());
        }
        for rows in [&mut self.learners, &mut self.followers] {
            rows.nodes.clear();
            rows.nodes.push(0..rows.order.len() as u16);
        }
        // A few empty sums cost less than a copy of all the others.
        self.chosen = None;
        if 3 * self.followers.order.len() > self.rows.len() {
            self.choose(0);
        }
        self.chosen().1.iter().fold(Sums::default(), |total, &row| total + row)
    }

    /// Gives a node's rows to two new nodes. `goes_left` has an answer for every bin and every byte.
    pub fn split(&mut self, node: usize, codes: &Codes, lane: usize, goes_left: &[bool]) {
        for rows in [&mut self.learners, &mut self.followers] {
            match codes {
                Codes::Bytes(codes) => {
                    let goes_left: &[bool; 256] = goes_left.first_chunk().expect("every byte");
                    let codes = &codes[..];
                    rows.split(node, &mut self.spare, move |row| {
                        goes_left[usize::from(codes[row][lane % LANES])]
                    });
                }
                Codes::Wide(codes) => {
                    let codes = &codes[..];
                    rows.split(node, &mut self.spare, move |row| {
                        goes_left[usize::from(codes[row])]
                    });
                }
            }
        }
    }

    pub fn choose(&mut self, node: usize) {
        let (rows, sums) = (self.learners.of(node), &self.sums[..]);
        self.chosen = Some(node);
        self.gathered.clear();
        // The smaller child has about half of a shard at most, so this seldom grows twice.
        self.gathered.reserve_exact(rows.len().next_multiple_of(sums.len().div_ceil(16) * 9));
        self.gathered.extend(rows.iter().map(|&row| sums[usize::from(row)]));
    }

    /// The rows of the wanted histogram, and the sums of each.
    pub fn chosen(&self) -> (&[u16], &[Sums]) {
        match self.chosen {
            Some(node) => (self.learners.of(node), &self.gathered),
            None => (&EVERY_ROW[..self.sums.len()], &self.sums),
        }
    }

    /// Their positions among all rows.
    pub fn learners(&self, node: usize) -> impl Iterator<Item = usize> {
        self.learners.of(node).iter().map(|&row| self.rows.start + usize::from(row))
    }

    /// `scores` are those of the shard's rows.
    pub fn add(&self, node: usize, value: f64, scores: &mut [f64]) {
        for rows in [&self.learners, &self.followers] {
            rows.of(node).iter().for_each(|&row| scores[usize::from(row)] += value);
        }
    }
}

impl Arrangement {
    fn of(&self, node: usize) -> &[u16] {
        let Range { start, end } = self.nodes[node];
        &self.order[start.into()..end.into()]
    }

    #[inline]
    fn split(&mut self, node: usize, spare: &mut [u16], goes_left: impl FnMut(usize) -> bool) {
        let Range { start, end } = self.nodes[node];
        let rows = &mut self.order[start.into()..end.into()];
        let left = vectorized!(simd => partition(simd, rows, spare, goes_left)) as u16;
        self.nodes.extend([start..start + left, start + left..end]);
    }
}

/// Moves the rows that go first to the front, keeping their order, and counts them. Nothing branches
/// on a row's side, which would be mispredicted half the time.
#[simd]
fn partition<S: Simd>(
    simd: S,
    rows: &mut [u16],
    spare: &mut [u16],
    mut goes_first: impl FnMut(usize) -> bool,
) -> usize {
    let (whole, mut first) = (rows.len() / 8 * 8, 0);
    for place in (0..whole).step_by(8) {
        let eight = &rows[place..place + 8];
        let mut bits = 0u8;
        for (lane, &row) in eight.iter().enumerate() {
            bits |= u8::from(goes_first(usize::from(row))) << lane;
        }
        let (eight, mask) =
            (u16x8::from_slice(simd, eight), mask16x8::from_bitmask(simd, bits.into()));
        eight.compress(mask).store_slice(&mut rows[first..first + 8]);
        eight.compress(!mask).store_slice(&mut spare[place - first..][..8]);
        first += bits.count_ones() as usize;
    }
    for place in whole..rows.len() {
        let row = rows[place];
        (rows[first], spare[place - first]) = (row, row);
        first += usize::from(goes_first(usize::from(row)));
    }
    let others = rows.len() - first;
    rows[first..].copy_from_slice(&spare[..others]);
    first
}
