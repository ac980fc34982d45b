//! Times to an event, some of them right-censored: curves, their comparison, and regression.

mod concordance;
pub mod cox;
pub mod kaplan_meier;
mod log_rank;
#[cfg(test)]
mod tests;

use std::ops::Range;

pub use self::concordance::concordance;
pub use self::log_rank::{LogRank, log_rank};
use crate::kernels::exec::parallel;
use crate::kernels::stats::descriptive::is_negligible;

/// The rows in the order of their times. A row that is censored at a time is still at risk then.
pub struct Timeline {
    /// Among equal times, the events come first.
    order: Vec<u32>,
    ties: Vec<Tie>,
}

/// The rows whose times are equal but for rounding.
struct Tie {
    time: f64,
    /// Places in the timeline's order.
    places: Range<usize>,
    events: usize,
}

impl Timeline {
    /// The times are finite.
    pub fn new(times: &[f64], is_event: &[bool]) -> Self {
        let mut rows = Vec::from_iter(times.iter().map(|time| time + 0.0).zip(0_u32..));
        parallel::sort_by(&mut rows, |a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        let (mut order, mut ties) = (Vec::with_capacity(rows.len()), Vec::new());
        for run in rows.chunk_by(|a, b| is_negligible(b.0 - a.0, b.0)) {
            let (start, members) = (order.len(), run.iter().map(|&(_, row)| row));
            order.extend(members.clone().filter(|&row| is_event[row as usize]));
            let events = order.len() - start;
            order.extend(members.filter(|&row| !is_event[row as usize]));
            ties.push(Tie { time: run[0].0, places: start..order.len(), events });
        }
        Self { order, ties }
    }

    pub fn events(&self) -> usize {
        self.ties.iter().map(|tie| tie.events).sum()
    }

    /// The rows that are still at risk at the first event, in order. No other tells anything.
    pub fn informative(&self) -> &[u32] {
        let first = self.ties.iter().find(|tie| tie.events > 0);
        &self.order[first.map_or(self.order.len(), |tie| tie.places.start)..]
    }

    /// The rows of a tie: those with an event, and the censored ones.
    fn rows(&self, tie: &Tie) -> (&[u32], &[u32]) {
        self.order[tie.places.clone()].split_at(tie.events)
    }
}
