//! Harrell's concordance, by counting with a Fenwick tree over the risks' ranks.

use super::Timeline;
use crate::kernels::exec::{interrupt, parallel};

/// Of the pairs in which one row is known to have had its event first, the share in which that row
/// has the higher risk. Equal risks count half. NaN if there is no such pair.
pub fn concordance(timeline: &Timeline, risks: &[f64]) -> f64 {
    let mut sorted = Vec::from_iter(risks.iter().map(|risk| risk + 0.0).zip(0_u32..));
    parallel::sort_by(&mut sorted, |a, b| a.0.total_cmp(&b.0));
    let (mut ranks, mut distinct) = (vec![0; risks.len()], 0);
    for run in sorted.chunk_by(|a, b| a.0 == b.0) {
        run.iter().for_each(|&(_, row)| ranks[row as usize] = distinct);
        distinct += 1;
    }
    let mut later = Counts(vec![0; distinct as usize + 1]);
    let (mut pairs, mut halves) = (0_u64, 0_u64);
    for (step, tie) in timeline.ties.iter().rev().enumerate() {
        interrupt::at_step(step);
        let (events, censored) = timeline.rows(tie);
        censored.iter().for_each(|&row| later.add(ranks[row as usize]));
        for rank in events.iter().map(|&row| ranks[row as usize]) {
            halves += later.below(rank) + later.below(rank + 1);
        }
        pairs += events.len() as u64 * (risks.len() - tie.places.start - events.len()) as u64;
        events.iter().for_each(|&row| later.add(ranks[row as usize]));
    }
    halves as f64 / 2.0 / pairs as f64
}

/// Cell `i` counts the ranks in a run that ends below `i`, as long as `i`'s lowest bit.
struct Counts(Vec<u32>);

impl Counts {
    fn add(&mut self, rank: u32) {
        let mut cell = rank as usize + 1;
        while cell < self.0.len() {
            self.0[cell] += 1;
            cell += cell & cell.wrapping_neg();
        }
    }

    fn below(&self, rank: u32) -> u64 {
        let (mut cell, mut count) = (rank as usize, 0);
        while cell > 0 {
            count += u64::from(self.0[cell]);
            cell &= cell - 1;
        }
        count
    }
}
