//! An ARMA process: its impulse response, autocovariances and roots.

use super::Orders;
use super::polynomial::Polynomial;
use crate::kernels::models::series::levinson::{into_partials, raise_order};

/// A process whose variance is more than this many times its shocks' leaves a filter no digits.
const MAX_VARIANCE: f64 = 1e10;

/// `ar(B) x = ma(B) e`, where the shocks `e` are independent and have variance 1.
#[derive(Clone, Debug, Default)]
pub struct Process {
    pub ar: Polynomial,
    pub ma: Polynomial,
}

impl Process {
    /// `coefficients` starts with ar, ma, sar and sma.
    pub fn new(orders: &Orders, coefficients: &[f64]) -> Self {
        let factors = Polynomial::arma_factors(orders, coefficients);
        let [ar, ma] = factors.map(|[plain, seasonal]| plain.times(&seasonal));
        Self { ar, ma }
    }

    /// The process that gives this one after `differences`.
    pub fn integrated(&self, differences: &Polynomial) -> Self {
        Self { ar: self.ar.times(differences), ma: self.ma.clone() }
    }

    /// How many steps, the present one among them, a filter must look ahead for the last of its
    /// predictions to follow from the others by `ar` alone.
    pub fn window(&self) -> usize {
        self.ar.degree().max(self.ma.degree() + 1) + 1
    }

    /// The effect of one shock after `0..count` steps. `count` is at least the window.
    pub fn impulse_response(&self, count: usize) -> Vec<f64> {
        let mut response = self.ma.weights(count);
        self.ar.divide(&mut response);
        response
    }

    /// At lags `0..count`, if the process is stationary.
    pub fn autocovariances(&self, count: usize) -> Option<Vec<f64>> {
        let pure = ar_autocovariances(&self.ar, count + self.ma.degree())?;
        let mut mixed = vec![0.0; count];
        for (i, first) in self.ma.all_terms() {
            for (j, second) in self.ma.all_terms() {
                for (lag, sum) in mixed.iter_mut().enumerate() {
                    *sum += first * second * pure[(lag + i).abs_diff(j)];
                }
            }
        }
        Some(mixed)
    }
}

/// Those of `ar(B) x = e` at lags `0..count` or more, by way of the partial autocorrelations.
fn ar_autocovariances(ar: &Polynomial, count: usize) -> Option<Vec<f64>> {
    let negated = ar.weights(ar.degree() + 1)[1..].iter().map(|weight| -weight).collect();
    let partials = into_partials(negated)?;
    let mut unexplained = 1.0 / partials.iter().map(|r| 1.0 - r * r).product::<f64>();
    if unexplained > MAX_VARIANCE {
        return None;
    }
    let mut covariances = vec![unexplained];
    let mut predictor = partials.clone();
    for (order, partial) in partials.into_iter().enumerate() {
        let pairs = predictor[..order].iter().zip(covariances.iter().rev());
        covariances.push(pairs.map(|(a, b)| a * b).sum::<f64>() + partial * unexplained);
        raise_order(&mut predictor[..=order]);
        unexplained *= 1.0 - partial * partial;
    }
    while covariances.len() < count {
        covariances.push(ar.next_after(&covariances));
    }
    Some(covariances)
}

/// Whether every root of `1 + sign · (c₁ z + c₂ z² + …)` is further than `radius` from the origin.
pub fn has_roots_beyond(coefficients: &[f64], sign: f64, radius: f64) -> bool {
    let stretched = coefficients.iter().zip(1..).map(|(c, power)| -sign * c * radius.powi(power));
    into_partials(stretched.collect()).is_some()
}
