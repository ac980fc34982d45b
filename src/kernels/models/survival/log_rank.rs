//! The log-rank test of whether groups share one survival curve.

use ndarray::{Array1, Array2, Axis};

use super::Timeline;
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::linalg::cholesky::Whitening;
use crate::kernels::stats::moments::Classes;

pub struct LogRank {
    /// The events of each group.
    pub observed: Array1<f64>,
    /// Their expectations, if each time's events fell at random among those at risk.
    pub expected: Array1<f64>,
    /// Of each group's events.
    pub variances: Array1<f64>,
    /// χ².
    pub statistic: f64,
    /// One less than the groups that can be compared. It is 0 if none can.
    pub freedom: usize,
}

/// A row is at risk until it leaves, so it adds to each sum what has built up by then. That makes
/// the time linear in rows × groups, but for the last step.
pub fn log_rank(
    timeline: &Timeline,
    groups: Classes,
    monitor: &dyn Monitor,
) -> Result<LogRank, Halt> {
    let count = groups.count;
    monitor.reserve(4.0 * 8.0 * (count as f64).powi(2))?;
    let mut at_risk = Array1::from_iter(groups.sizes().into_iter().map(|size| size as f64));
    let [mut observed, mut expected, mut built_up] = [0; 3].map(|_| Array1::<f64>::zeros(count));
    let (mut covariance, mut hazard) = (Array2::<f64>::zeros((count, count)), 0.0);
    for tie in &timeline.ties {
        monitor.check()?;
        let (all, events) = ((groups.codes.len() - tie.places.start) as f64, tie.events as f64);
        hazard += events / all;
        if events > 0.0 && all > events {
            built_up.scaled_add(events * (all - events) / (all * all * (all - 1.0)), &at_risk);
        }
        for (place, &row) in timeline.order[tie.places.clone()].iter().enumerate() {
            let group = groups.codes[row as usize] as usize;
            observed[group] += f64::from(place < tie.events);
            expected[group] += hazard;
            covariance.row_mut(group).scaled_add(-1.0, &built_up);
            at_risk[group] -= 1.0;
        }
    }
    // Each time's events are fixed, so every row of the covariance adds up to 0.
    covariance.diag_mut().fill(0.0);
    let variances = covariance.sum_axis(Axis(1)).abs();
    covariance.diag_mut().assign(&variances);
    // For the same reason one group is redundant: the most variable, which costs the fewest digits.
    let mut compared = Vec::from_iter((0..count).filter(|&group| variances[group] > 0.0));
    compared.sort_by(|&a, &b| variances[a].total_cmp(&variances[b]));
    compared.pop();
    let excess = (&observed - &expected).select(Axis(0), &compared);
    let own =
        Array2::from_shape_fn([compared.len(); 2], |(i, j)| covariance[[compared[i], compared[j]]]);
    let (statistic, freedom) = match Whitening::of_hessian(own.view(), 0.0, monitor)? {
        Some(whitening) => (excess.dot(&whitening.solve(excess.view())).max(0.0), compared.len()),
        None => (0.0, 0),
    };
    Ok(LogRank { observed, expected, variances, statistic, freedom })
}
