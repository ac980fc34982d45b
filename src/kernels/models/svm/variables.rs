//! The variables of the dual problem, and the choice of those to work on next.
//!
//! With each multiplier carrying its label's sign, classes and numbers pose one problem: maximise
//! `Σ target × value - ½ Σ Σ value × value × kernel`, with each value between 0 and its limit and
//! all of them summing to 0. A variable's *slope* is its target less the machine's output at its
//! row, which is its part of the gradient. The KKT conditions of the optimum are that
//! nothing that can rise has a greater slope than something that can fall.

use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::stats::random::Random;

/// The range of a working set's quota. A set holds up to about two quotas, which bounds the cache
/// of its kernel values at 135 MB.
const LEAST_QUOTA: usize = 256;
const MOST_QUOTA: usize = 2048;

/// The steepest variables each way that join a random sample, so that every round makes progress.
const STEEPEST_FEW: usize = 8;

#[derive(Clone, Copy, Debug)]
pub struct Variable {
    pub target: f64,
    pub low: f64,
    pub high: f64,
    pub value: f64,
    pub slope: f64,
}

impl Variable {
    /// A variable at 0 that may go as far as `limit`, on either side.
    pub fn new(target: f64, limit: f64) -> Self {
        Self { target, low: limit.min(0.0), high: limit.max(0.0), value: 0.0, slope: target }
    }

    pub fn can_rise(&self) -> bool {
        self.value < self.high
    }

    pub fn can_fall(&self) -> bool {
        self.value > self.low
    }

    fn is_free(&self) -> bool {
        self.can_rise() & self.can_fall()
    }

    fn violates_kkt(&self, bias: f64) -> bool {
        (self.can_rise() & (self.slope > bias)) | (self.can_fall() & (self.slope < bias))
    }
}

/// The greatest slope of what can rise, and the least of what can fall.
pub fn extreme_slopes(variables: &[Variable]) -> (f64, f64) {
    let rising = variables.iter().filter(|v| v.can_rise()).map(|v| v.slope);
    let falling = variables.iter().filter(|v| v.can_fall()).map(|v| v.slope);
    (rising.fold(f64::NEG_INFINITY, f64::max), falling.fold(f64::INFINITY, f64::min))
}

/// The mean slope of the free variables; without any, the middle of the range that is left.
pub fn bias(variables: &[Variable]) -> f64 {
    let free = variables.iter().filter(|variable| variable.is_free());
    let (count, sum) = free.fold((0.0, 0.0), |(count, sum), v| (count + 1.0, sum + v.slope));
    if count > 0.0 {
        return sum / count;
    }
    let (rise, fall) = extreme_slopes(variables);
    rise.midpoint(fall)
}

/// The positions to work on next, ascending.
///
/// Near the optimum these are the steepest in either direction. Far from it the steepest crowd in
/// one corner of the data, and fitting them alone swings the machine to and fro: a sample of all
/// that would move does better, with the free variables to hold the rest in place.
pub fn working_set(
    variables: &[Variable],
    random: &mut Random,
    monitor: &dyn Monitor,
) -> Result<Vec<usize>, Halt> {
    let all = 0..variables.len();
    let free: Vec<usize> = all.clone().filter(|&at| variables[at].is_free()).collect();
    // The cache gives way to a tight budget, since smaller sets reach the same optimum.
    let affordable = (monitor.memory_budget() / 128.0).sqrt() as usize;
    let quota = (2 * free.len()).min(affordable).clamp(LEAST_QUOTA, MOST_QUOTA);
    monitor.reserve(8.0 * (all.len().min(2 * quota) as f64).powi(2))?;
    if all.len() <= 2 * quota {
        return Ok(all.collect());
    }
    let bias = bias(variables);
    let violators: Vec<usize> = all.filter(|&at| variables[at].violates_kkt(bias)).collect();
    let mut set = Vec::new();
    if violators.len() <= quota {
        set.extend(steepest(variables, quota / 2));
    } else {
        set.extend(steepest(variables, STEEPEST_FEW));
        set.extend((0..quota).map(|_| violators[random.below(violators.len())]));
        set.extend(free.iter().step_by(free.len().div_ceil(quota).max(1)));
    }
    set.sort_unstable();
    set.dedup();
    Ok(set)
}

/// The `count` steepest that can rise, and as many that can fall.
fn steepest(variables: &[Variable], count: usize) -> impl Iterator<Item = usize> {
    let least = |mut ranked: Vec<(f64, usize)>| {
        if ranked.len() > count {
            ranked.select_nth_unstable_by(count, |a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        }
        ranked.into_iter().take(count).map(|(_, at)| at)
    };
    let all = variables.iter().enumerate();
    let rising = all.clone().filter(|(_, v)| v.can_rise()).map(|(at, v)| (-v.slope, at));
    let falling = all.filter(|(_, v)| v.can_fall()).map(|(at, v)| (v.slope, at));
    least(rising.collect()).chain(least(falling.collect()))
}
