//! A node's rows in the order of one input.
//!
//! A forest tries few inputs at a node, so it orders them there and then: keeping every input sorted,
//! as a single tree does, would cost more. Few rows are sorted. Many are counted into buckets, which
//! leaves a number at most `BUCKETS` places to be cut, spread over the ranks that the node spans.

use super::bag::Sample;
use crate::kernels::models::ensemble::GAP;

const BUCKETS: u32 = 256;
/// Counting pays where it fills no more than this many cells for each row.
const CELLS_PER_ROW: usize = 2;

/// Rows with one key and one output.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    /// A level, the highest rank of a bucket, or `GAP`.
    pub key: u32,
    pub output: u32,
    pub rows: u32,
    pub weight: f64,
    /// The weighted sum of their values, less the node's origin.
    pub amount: f64,
}

/// Room that is reused from node to node.
#[derive(Default)]
pub struct Tallier {
    /// Of each sample.
    keys: Vec<u32>,
    /// The least and the greatest of them, without gaps.
    extent: (u32, u32),
    order: Vec<u64>,
    /// In the order of their keys.
    pub tallies: Vec<Tally>,
}

impl Tallier {
    /// Takes the samples' keys from those of all rows, and tells whether they differ.
    pub fn read(&mut self, samples: &[Sample], keys: &[u32]) -> bool {
        self.keys.clear();
        self.keys.extend(samples.iter().map(|sample| keys[sample.row as usize]));
        // Adding 1 turns a gap from the highest key into the lowest.
        let (mut low, mut beyond, mut any_gap) = (GAP, 0, false);
        for &key in &self.keys {
            (low, beyond) = (low.min(key), beyond.max(key.wrapping_add(1)));
            any_gap |= key == GAP;
        }
        self.extent = (low, beyond.wrapping_sub(1));
        low != GAP && (any_gap || beyond > low + 1)
    }

    /// Tallies the samples that were `read`, and tells whether no two keys were merged. They never
    /// are if it must be `exact`.
    pub fn tally(&mut self, samples: &[Sample], origin: f64, outputs: usize, exact: bool) -> bool {
        let span = self.extent.1 - self.extent.0;
        let may_merge = !exact && samples.len() >= BUCKETS as usize;
        let shift = if may_merge { u32::BITS - (span / BUCKETS).leading_zeros() } else { 0 };
        let cells = ((span >> shift) as usize + 2) * outputs;
        self.tallies.clear();
        if cells > CELLS_PER_ROW * samples.len() {
            self.sort(samples, origin);
            return true;
        }
        self.count(samples, origin, outputs, shift);
        shift == 0
    }

    fn sort(&mut self, samples: &[Sample], origin: f64) {
        self.order.clear();
        self.order.extend(self.keys.iter().zip(0..).map(|(&key, at)| u64::from(key) << 32 | at));
        self.order.sort_unstable();
        self.tallies.extend(self.order.iter().map(|&keyed| {
            let Sample { output, weight, value, .. } = samples[keyed as u32 as usize];
            let (key, amount) = ((keyed >> 32) as u32, weight * (value - origin));
            Tally { key, output, rows: 1, weight, amount }
        }));
    }

    /// A bucket has `2^shift` keys, and one more bucket has the gaps.
    fn count(&mut self, samples: &[Sample], origin: f64, outputs: usize, shift: u32) {
        let (low, high) = self.extent;
        let gaps = ((high - low) >> shift) + 1;
        self.tallies.resize((gaps as usize + 1) * outputs, Tally::default());
        let cells = self.tallies.as_mut_slice();
        for (sample, key) in samples.iter().zip(&self.keys) {
            let bucket = ((key - low) >> shift).min(gaps);
            let cell = &mut cells[bucket as usize * outputs + sample.output as usize];
            cell.rows += 1;
            cell.weight += sample.weight;
            cell.amount += sample.weight * (sample.value - origin);
        }
        let mut filled = 0;
        for bucket in 0..=gaps {
            let key = if bucket < gaps { low + ((bucket + 1) << shift) - 1 } else { GAP };
            for output in 0..outputs {
                let cell = cells[bucket as usize * outputs + output];
                cells[filled] = Tally { key, output: output as u32, ..cell };
                filled += usize::from(cell.rows > 0);
            }
        }
        self.tallies.truncate(filled);
    }
}
