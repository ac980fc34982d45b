//! The plain search, which measures every row.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::shortlist::{Candidate, Shortlist};
use crate::kernels::distances::Metric;
use crate::kernels::monitor::{Halt, Monitor};
use crate::kernels::panels::{Panels, Strip, WIDTH, at_most, lanes_of};

#[simd]
pub fn search<S: Simd>(
    simd: S,
    metric: Metric,
    panels: &Panels,
    queries: &[&[f64]],
    lists: &mut [Shortlist],
    monitor: &dyn Monitor,
) -> Result<(), Halt> {
    for index in 0..panels.count() {
        monitor.check()?;
        for (query, list) in queries.iter().zip(lists.iter_mut()) {
            offer_panel(simd, metric, panels, index, query, list, |position| position);
        }
    }
    Ok(())
}

/// Offers the rows of one panel. `row_at` turns a position among the panels into a training row.
#[inline(always)]
pub fn offer_panel<S: Simd>(
    simd: S,
    metric: Metric,
    panels: &Panels,
    index: usize,
    query: &[f64],
    list: &mut Shortlist,
    row_at: impl Fn(usize) -> usize,
) {
    let keys = metric.keys(simd, panels.panel(index), query);
    if keys[0].min(keys[1]).simd_gt(list.limit()).all_true() {
        return;
    }
    let (near, keys) = (at_most(keys, list.limit()), Strip::from_halves(keys));
    for lane in lanes_of(near) {
        let position = index * WIDTH + lane;
        if position < panels.rows() {
            list.offer(Candidate::new(keys.0[lane], row_at(position)));
        }
    }
}
