//! The training inputs as bins, laid out for building histograms.
//!
//! Rows are cut into *shards*, which one thread handles at a time, and inputs into *bundles*, whose
//! histograms fit the first-level cache together. A row's bins in a bundle are next to each other.

use std::ops::Range;

use super::binning::{Binning, Voters};
use super::jobs;
use crate::kernels::exec::interrupt;
use crate::kernels::exec::parallel::blocks;
use crate::kernels::models::ensemble::{Input, Inputs};

pub const SHARD: usize = 1 << 13;
/// The most inputs in a bundle.
pub const LANES: usize = 8;
/// The rows of a matrix that stay in the cache while its columns are read one by one.
const BLOCK: usize = 512;

pub struct Binned {
    pub rows: usize,
    /// The rows that a level needs to be judged alone.
    pub support: usize,
    pub binnings: Vec<Binning>,
    pub bundles: Vec<Bundle>,
    /// Each input's bundle, and its lane there.
    pub places: Vec<(usize, usize)>,
    /// For each shard, and in it each bundle.
    pub codes: Vec<Vec<Codes>>,
}

#[derive(Default)]
pub struct Bundle {
    pub inputs: Vec<usize>,
    /// Where each input's bins lie in the bundle's histogram.
    pub cells: Vec<Range<usize>>,
}

pub enum Codes {
    Bytes(Vec<[u8; LANES]>),
    /// Of one input with too many levels for a byte.
    Wide(Vec<u16>),
}

impl Binned {
    pub fn new(inputs: &Inputs, weights: Option<&[f64]>, support: usize) -> Binned {
        let (rows, inputs) = (inputs.rows, &inputs.columns[..]);
        let voters = Voters::new(rows, weights);
        let work = 8 * rows * inputs.len();
        let binnings = jobs::each(&mut Vec::from_iter(inputs), work, |_, input| {
            interrupt::checkpoint();
            Binning::learn(input, &voters, support)
        });
        let bundles = bundled(&binnings);
        let mut places = vec![(0, 0); inputs.len()];
        for (place, bundle) in bundles.iter().enumerate() {
            bundle
                .inputs
                .iter()
                .enumerate()
                .for_each(|(lane, &input)| places[input] = (place, lane));
        }
        let codes = jobs::each(&mut Vec::from_iter(blocks(rows, SHARD)), work, |_, shard| {
            let work = 8 * shard.len() * inputs.len();
            jobs::each(&mut Vec::from_iter(&bundles), work, |_, bundle| {
                interrupt::checkpoint();
                bundle.encode(inputs, &binnings, shard.clone())
            })
        });
        Binned { rows, support, binnings, bundles, places, codes }
    }

    /// About the bytes that one takes.
    pub fn size(rows: usize, inputs: usize) -> f64 {
        const EDGES: f64 = 2048.0;
        (rows as f64 + EDGES) * inputs.next_multiple_of(LANES) as f64
    }

    /// Those of all inputs together.
    pub fn cells(&self) -> usize {
        self.bundles.iter().map(Bundle::len).sum()
    }
}

/// Bundles of about one width, so that they make equal jobs.
fn bundled(binnings: &[Binning]) -> Vec<Bundle> {
    let (narrow, wide): (Vec<usize>, Vec<usize>) =
        (0..binnings.len()).partition(|&input| binnings[input].len() <= 256);
    let width = narrow.len().div_ceil(narrow.len().div_ceil(LANES).max(1)).max(1);
    let bundle = |inputs: &[usize]| {
        let mut bundle = Bundle { inputs: inputs.to_vec(), cells: Vec::new() };
        for &input in inputs {
            bundle.cells.push(bundle.len()..bundle.len() + binnings[input].len());
        }
        bundle
    };
    wide.chunks(1).chain(narrow.chunks(width)).map(bundle).collect()
}

impl Bundle {
    /// The cells of its histogram.
    pub fn len(&self) -> usize {
        self.cells.last().map_or(0, |last| last.end)
    }

    fn encode(&self, inputs: &[Input], binnings: &[Binning], rows: Range<usize>) -> Codes {
        if let [input] = self.inputs[..]
            && self.len() > 256
        {
            let mut codes = vec![0; rows.len()];
            binnings[input]
                .apply(&inputs[input], rows.start, rows.len(), |row, bin| codes[row] = bin);
            return Codes::Wide(codes);
        }
        let mut codes = vec![[0; LANES]; rows.len()];
        for (block, first) in codes.chunks_mut(BLOCK).zip(rows.step_by(BLOCK)) {
            for (lane, &input) in (0..LANES).zip(&self.inputs) {
                binnings[input].apply(&inputs[input], first, block.len(), |row, bin| {
                    block[row][lane] = bin as u8
                });
            }
        }
        Codes::Bytes(codes)
    }
}
