//! Maximises the likelihood over the ARMA coefficients, by BFGS from several starts.
//!
//! The search runs over free numbers that map to partial autocorrelations, so that every point is a
//! stationary and invertible process (Jones, 1980). Autoregressive ones go through `tanh`, which
//! never reaches the unit circle. Moving-average ones go through `sin`, as their best value is
//! often on it.

use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use super::likelihood::Likelihood;
use super::process::Process;
use super::{Error, Orders};
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::models::series::levinson::partials_to_coefficients;
use crate::kernels::optimize::Minimum;
use crate::kernels::optimize::bfgs::{self, minimize};

/// A gain in log-likelihood that is not worth another step.
const TOLERANCE: f64 = 1e-6;
/// The same, when models are only being compared.
const QUICK_TOLERANCE: f64 = 5e-3;
const MAX_ITERATIONS: usize = 500;
/// Starts stay this near zero, where neither `tanh` nor `sin` is flat.
const FURTHEST_START: f64 = 1.4;
/// The partial autocorrelations of a real root at each end of the circle, and of a complex pair
/// each side.
const CANCELLING_FACTORS: [&[f64]; 4] = [&[0.9], &[-0.9], &[0.5, -0.85], &[-0.5, -0.85]];
/// Observations times window, from which the starts are worth a thread each.
const PARALLEL_WORK: usize = 4000;

#[derive(Clone, Copy)]
pub enum Effort<'a> {
    /// Several starts, and standard errors.
    Thorough,
    /// One rough descent: from where the search for other orders ended, if there was one.
    Quick { parent: Option<(&'a Orders, &'a [f64])> },
}

/// The best of the local searches. `used` is the number of observations that count.
pub fn search(
    likelihood: &Likelihood,
    orders: &Orders,
    used: usize,
    effort: Effort,
    monitor: &dyn Monitor,
) -> Result<Minimum, Error> {
    let (starts, tolerance) = match effort {
        Effort::Thorough => (starts(likelihood, orders, monitor)?, TOLERANCE),
        Effort::Quick { parent: Some((from, point)) } => {
            (vec![inherited(from, point, orders)], QUICK_TOLERANCE)
        }
        Effort::Quick { parent: None } => {
            let series = likelihood.differenced_series();
            (vec![conditional_estimate(&series, orders, monitor)?], QUICK_TOLERANCE)
        }
    };
    let settings =
        bfgs::Settings { tolerance: tolerance / used as f64, max_iterations: MAX_ITERATIONS };
    let finished = AtomicUsize::new(0);
    let descend = |start: &Vec<f64>| {
        let at = |free: &[f64]| loss(likelihood, orders, &coefficients(orders, free), monitor);
        let minimum = minimize(at, start, settings)?;
        if starts.len() > 1 {
            monitor.advance(finished.fetch_add(1, Ordering::Relaxed) + 1, starts.len())?;
        }
        Ok(minimum)
    };
    let minima: Result<Vec<Minimum>, Halt> =
        if starts.len() > 1 && used * orders.window() >= PARALLEL_WORK {
            starts.par_iter().map(descend).collect()
        } else {
            starts.iter().map(descend).collect()
        };
    let converged = minima?.into_iter().filter(|minimum| minimum.converged);
    let best = converged.min_by(|a, b| a.value.total_cmp(&b.value));
    best.ok_or(Error::NotConverged)
}

/// `Solution::loss` at some ARMA coefficients, and infinite where they are not stationary.
pub fn loss(
    likelihood: &Likelihood,
    orders: &Orders,
    coefficients: &[f64],
    monitor: &dyn Monitor,
) -> Result<f64, Halt> {
    let solution = likelihood.solve(&Process::new(orders, coefficients), monitor)?;
    Ok(solution.map_or(f64::INFINITY, |solution| solution.loss()))
}

/// The ARMA coefficients at a point of the search.
pub fn coefficients(orders: &Orders, free: &[f64]) -> Vec<f64> {
    constrain_ar(orders, &constrain_ma(orders, free))
}

/// Turns the free numbers of the moving-average groups into coefficients.
pub fn constrain_ma(orders: &Orders, free: &[f64]) -> Vec<f64> {
    let ([_, ma, _, seasonal_ma], mut values) = (orders.groups(), free.to_vec());
    for group in [ma, seasonal_ma] {
        let group = &mut values[group];
        group.iter_mut().for_each(|value| *value = value.sin());
        partials_to_coefficients(group);
        group.iter_mut().for_each(|value| *value = 0.0 - *value);
    }
    values
}

/// Turns the free numbers of the autoregressive groups into coefficients.
pub fn constrain_ar(orders: &Orders, free: &[f64]) -> Vec<f64> {
    let ([ar, _, seasonal_ar, _], mut values) = (orders.groups(), free.to_vec());
    for group in [ar, seasonal_ar] {
        let group = &mut values[group];
        group.iter_mut().for_each(|value| *value = value.tanh());
        partials_to_coefficients(group);
    }
    values
}

/// The conditional least-squares estimate and, as moving averages give the likelihood several
/// maxima, white noise: written plainly, and as factors that cancel near the unit circle.
fn starts(
    likelihood: &Likelihood,
    orders: &Orders,
    monitor: &dyn Monitor,
) -> Result<Vec<Vec<f64>>, Halt> {
    let zero = vec![0.0; orders.arma_count()];
    let mut starts = vec![conditional_estimate(&likelihood.differenced_series(), orders, monitor)?];
    let [ar, ma, _, _] = orders.groups();
    for partials in CANCELLING_FACTORS {
        if partials.len() <= ar.len().min(ma.len()) {
            let mut start = zero.clone();
            for (lag, partial) in partials.iter().enumerate() {
                (start[ar.start + lag], start[ma.start + lag]) = (partial.atanh(), partial.asin());
            }
            starts.push(start);
        }
    }
    if starts[0] != zero {
        starts.push(zero);
    }
    Ok(starts)
}

/// The partial autocorrelations that both orders have are kept, and new ones are zero.
fn inherited(from: &Orders, point: &[f64], to: &Orders) -> Vec<f64> {
    let mut start = vec![0.0; to.arma_count()];
    for (group, (old, new)) in from.groups().into_iter().zip(to.groups()).enumerate() {
        for (free, &old) in start[new].iter_mut().zip(&point[old]) {
            let is_ma = group % 2 == 1;
            *free =
                if is_ma { old.sin().asin().clamp(-FURTHEST_START, FURTHEST_START) } else { old };
        }
    }
    start
}

/// Roughly minimises the squared errors that follow from taking the shocks before the series as
/// zero.
fn conditional_estimate(
    series: &[f64],
    orders: &Orders,
    monitor: &dyn Monitor,
) -> Result<Vec<f64>, Halt> {
    let given = orders.plain.ar + orders.seasonal.ar * orders.period;
    let log_error = |free: &[f64]| {
        monitor.check()?;
        let process = Process::new(orders, &coefficients(orders, free));
        let mut errors = series.to_vec();
        process.ar.multiply(&mut errors);
        let errors = &mut errors[given.min(series.len())..];
        process.ma.divide(errors);
        Ok::<_, Halt>(0.5 * errors.iter().map(|error| error * error).sum::<f64>().ln())
    };
    let settings = bfgs::Settings { tolerance: 1e-6, max_iterations: 50 };
    let estimate = minimize(log_error, &vec![0.0; orders.arma_count()], settings)?;
    Ok(estimate.point.iter().map(|free| free.clamp(-FURTHEST_START, FURTHEST_START)).collect())
}
