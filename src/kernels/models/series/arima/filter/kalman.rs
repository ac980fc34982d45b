//! The Kalman filter's covariance recursion, with an exact diffuse start for what differencing
//! leaves unknown. It allows gaps.

use super::{Gains, SETTLED};
use crate::kernels::models::series::arima::{Polynomial, Process};

pub struct Kalman<'a> {
    ar: &'a Polynomial,
    differences: &'a Polynomial,
    observed: &'a [bool],
    response: Vec<f64>,
    /// Of the window, row by row. Only the upper triangle is kept up.
    covariance: Vec<f64>,
    /// Directions of infinite variance. Each is used up by one observation.
    diffuse: Vec<Vec<f64>>,
    direction: Vec<f64>,
    is_settled: bool,
}

impl<'a> Kalman<'a> {
    pub fn new(
        stationary: &Process,
        integrated: &'a Process,
        differences: &'a Polynomial,
        observed: &'a [bool],
    ) -> Option<Self> {
        let window = integrated.window();
        let unknown = |position| {
            let mut path = vec![0.0; differences.degree()];
            path[position] = 1.0;
            while path.len() < window {
                path.push(differences.next_after(&path));
            }
            path
        };
        Some(Self {
            ar: &integrated.ar,
            differences,
            observed,
            response: integrated.impulse_response(window),
            covariance: initial_covariance(stationary, differences, window)?,
            diffuse: (0..differences.degree()).map(unknown).collect(),
            direction: vec![0.0; window],
            is_settled: false,
        })
    }

    /// The diffuse direction that bears most on the present value, if any does.
    fn leading_diffuse(&self) -> Option<usize> {
        let weights = self.diffuse.iter().map(|path| path[0].abs()).enumerate();
        weights.filter(|each| each.1 > 1e-7).max_by(|a, b| a.1.total_cmp(&b.1)).map(|each| each.0)
    }

    /// Spends the present observation on fixing one diffuse direction.
    fn resolve(&mut self, unknown: usize) {
        self.direction = self.diffuse.swap_remove(unknown);
        let present = self.direction[0];
        self.direction.iter_mut().for_each(|d| *d /= present);
        let gain = &self.direction;
        for path in self.diffuse.iter_mut().filter(|path| path[0] != 0.0) {
            let loading = path[0];
            path.iter_mut().zip(gain).for_each(|(value, g)| *value -= loading * g);
        }
        let first = self.covariance[..gain.len()].to_vec();
        for (i, row) in self.covariance.chunks_exact_mut(gain.len()).enumerate() {
            let (own, rest) = (gain[i], first[i] - first[0] * gain[i]);
            for ((cell, f), g) in row[i..].iter_mut().zip(&first[i..]).zip(&gain[i..]) {
                *cell -= own * f + rest * g;
            }
        }
    }

    /// Takes `weight` times the square of `direction` from the covariance, and moves a step on.
    #[inline(always)]
    fn advance(&mut self, weight: f64) {
        let (window, last) = (self.response.len(), self.response.len() - 1);
        for i in 0..last {
            let (row, below) = self.covariance[i * window + i..].split_at_mut(window + 1);
            let (explained, shock) = (weight * self.direction[i + 1], self.response[i]);
            let terms = self.direction[i + 1..].iter().zip(&self.response[i..]);
            for ((cell, old), (d, r)) in row.iter_mut().zip(&*below).zip(terms) {
                *cell = old - explained * d + shock * r;
            }
        }
        for i in 0..window {
            let cell = |j: usize| self.covariance[i.min(j) * window + i.max(j)];
            self.covariance[i * window + last] = self.ar.next_by(|lag| cell(last - lag));
        }
        for path in &mut self.diffuse {
            path.push(self.differences.next_after(path));
            path.remove(0);
        }
        let mut diagonal = self.covariance.iter().step_by(window + 1).zip(&self.response);
        self.is_settled = self.diffuse.is_empty()
            && diagonal.all(|(variance, r)| (variance - r * r).abs() < SETTLED * (1.0 + r * r));
    }
}

impl Gains for Kalman<'_> {
    #[inline(always)]
    fn step(&mut self, t: usize) -> (f64, &[f64]) {
        let unknown = self.leading_diffuse();
        let variance = if unknown.is_some() { f64::INFINITY } else { self.covariance[0] };
        let (window, is_observed) = (self.response.len(), self.observed[t]);
        match unknown {
            Some(unknown) if is_observed => self.resolve(unknown),
            _ => self.direction.copy_from_slice(&self.covariance[..window]),
        }
        if !(is_observed && self.is_settled) {
            self.advance(if is_observed { variance.recip() } else { 0.0 });
        }
        (variance, if is_observed { &self.direction } else { &[] })
    }
}

/// The covariance of the stationary process's window, summed up by the differences on both sides.
fn initial_covariance(
    process: &Process,
    differences: &Polynomial,
    size: usize,
) -> Option<Vec<f64>> {
    let response = process.impulse_response(size);
    let mut cells = process.autocovariances(size)?;
    for i in 1..size {
        cells.push(cells[i]);
        for j in 1..size {
            cells.push(cells[(i - 1) * size + j - 1] - response[i - 1] * response[j - 1]);
        }
    }
    cells.chunks_exact_mut(size).for_each(|row| differences.divide(row));
    for cell in 0..cells.len() {
        let above = |lag: usize| cell.checked_sub(lag * size).map_or(0.0, |above| cells[above]);
        cells[cell] += differences.next_by(above);
    }
    Some(cells)
}
