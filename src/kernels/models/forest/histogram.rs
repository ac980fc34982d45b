//! A node's rows counted into buckets of one input's keys.

use super::bag::Sample;
use super::tallies::{Keys, Tally};
use crate::kernels::models::ensemble::GAP;

/// A bucket's cells that come before its amount for each output: its rows, and their weight.
pub const HEAD: usize = 2;
/// Fixed-point numbers have this many bits after the point.
const POINT: u32 = 32;

/// Room that is reused from node to node.
#[derive(Default)]
pub struct Histogram {
    /// Bucket after bucket. The last one has the gaps.
    pub cells: Vec<f64>,
    /// The cells of one bucket.
    pub stride: usize,
    low: u32,
    /// The buckets for each key, in fixed point.
    scale: u64,
}

impl Histogram {
    /// The `buckets` share the keys evenly, and are no more than those. Amounts are from `origin`.
    pub fn count(
        &mut self,
        (samples, keys): (&[Sample], &Keys),
        buckets: usize,
        (outputs, origin): (usize, f64),
    ) {
        let (low, stride) = (keys.low, HEAD + outputs);
        let scale = ((buckets as u64) << POINT) / (keys.span as u64 + 1);
        (self.low, self.stride, self.scale) = (low, stride, scale);
        self.cells.clear();
        self.cells.resize((buckets + 1) * stride, 0.0);
        let cells = self.cells.as_mut_slice();
        for (sample, &key) in samples.iter().zip(&keys.keys) {
            let bucket = ((u64::from(key - low) * scale) >> POINT) as usize;
            let start = std::hint::select_unpredictable(key == GAP, buckets, bucket) * stride;
            let head = &mut cells[start..start + HEAD];
            (head[0], head[1]) = (head[0] + 1.0, head[1] + sample.weight);
            cells[start + HEAD + sample.output as usize] += sample.weight * (sample.value - origin);
        }
    }

    /// The highest key that a bucket can hold.
    pub fn last_key(&self, bucket: usize) -> u32 {
        self.low + ((((bucket as u64 + 1) << POINT) - 1) / self.scale) as u32
    }

    /// The buckets that have rows, as tallies. Only a bucket's first has its rows and their weight.
    pub fn tallies(&self, outputs: &[usize], tallies: &mut Vec<Tally>) {
        let gaps = self.cells.len() / self.stride - 1;
        tallies.clear();
        for (bucket, cells) in self.cells.chunks_exact(self.stride).enumerate() {
            let (mut rows, mut weight) = (cells[0] as u32, cells[1]);
            if rows == 0 {
                continue;
            }
            let key = if bucket == gaps { GAP } else { self.last_key(bucket) };
            for &output in outputs {
                let amount = cells[HEAD + output];
                tallies.push(Tally { key, output: output as u32, rows, weight, amount });
                (rows, weight) = (0, 0.0);
            }
        }
    }
}
