//! Sequential minimal optimisation (SMO) on a working set: raise one variable and lower another by
//! as much, choosing the pair by second-order gain (Fan, Chen and Lin, 2005).

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use ndarray::ArrayView2;

use super::Kernel;
use super::matrix::KernelMatrix;
use super::variables::Variable;
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::simd::panels::{Panels, Strip, WIDTH, row};
use crate::kernels::simd::vectorized;

/// As a fraction of the kernel's size, the curvature assumed for a pair that has less or none.
const LEAST_CURVATURE: f64 = 1e-15;

/// A number for each variable, padded to whole strips.
#[derive(Clone)]
struct PerVariable(Vec<Strip<f64>>);

/// Where the kernel's rows come from.
enum Source<'a> {
    /// The variables' own points.
    Panels(Panels),
    Matrix(&'a KernelMatrix),
}

pub struct Smo<'a> {
    kernel: Kernel,
    points: ArrayView2<'a, f64>,
    /// Each variable's row in the points.
    positions: Vec<usize>,
    source: Source<'a>,
    /// Their slopes are stale: `slopes` has the current ones.
    variables: Vec<Variable>,
    slopes: PerVariable,
    /// 0 where a variable can move that way and infinity where not, so that a scan needs no branch.
    rise_barriers: PerVariable,
    fall_barriers: PerVariable,
    diagonal: PerVariable,
    least_curvature: f64,
    /// Rows of the kernel matrix, empty until first needed.
    cache: Vec<PerVariable>,
}

impl<'a> Smo<'a> {
    /// There is a position for each variable, and at least one. A `matrix` is that of the points.
    pub fn new(
        kernel: Kernel,
        (points, matrix): (ArrayView2<'a, f64>, Option<&'a KernelMatrix>),
        positions: Vec<usize>,
        variables: Vec<Variable>,
    ) -> Self {
        let own_points = positions.iter().map(|&position| row(points, position));
        let source = matrix.map_or_else(
            || Source::Panels(Panels::new(own_points, points.ncols())),
            Source::Matrix,
        );
        let filled =
            |value| PerVariable(vec![Strip([value; WIDTH]); variables.len().div_ceil(WIDTH)]);
        let mut smo = Self {
            slopes: filled(0.0),
            rise_barriers: filled(f64::INFINITY),
            fall_barriers: filled(f64::INFINITY),
            diagonal: filled(0.0),
            least_curvature: f64::MIN_POSITIVE,
            cache: vec![PerVariable(Vec::new()); variables.len()],
            kernel,
            points,
            positions,
            source,
            variables,
        };
        for at in 0..smo.variables.len() {
            let point = row(points, smo.positions[at]);
            let own = kernel.value(point, point);
            smo.diagonal.set(at, own);
            smo.least_curvature = smo.least_curvature.max(LEAST_CURVATURE * own.abs());
            smo.slopes.set(at, smo.variables[at].slope);
            smo.place(at, smo.variables[at].value);
        }
        smo
    }

    /// Steps until the violation is below `goal`, at most `most` times. Returns how many it took.
    pub fn improve(
        &mut self,
        goal: f64,
        most: usize,
        monitor: &dyn Monitor,
    ) -> Result<usize, Halt> {
        vectorized!(simd => self.take_steps(simd, goal, most, monitor))
    }

    /// How many of the kernel's values it has needed.
    pub fn values_fetched(&self) -> usize {
        self.cache.iter().map(|row| row.0.len() * WIDTH).sum()
    }

    pub fn into_variables(mut self) -> Vec<Variable> {
        for (at, variable) in self.variables.iter_mut().enumerate() {
            variable.slope = self.slopes.get(at);
        }
        self.variables
    }

    #[simd]
    fn take_steps<S: Simd>(
        &mut self,
        simd: S,
        goal: f64,
        most: usize,
        monitor: &dyn Monitor,
    ) -> Result<usize, Halt> {
        for step in 0..most {
            monitor.check()?;
            let Some(up) = self.steepest(simd, goal) else { return Ok(step) };
            self.fetch(simd, up);
            let Some(down) = self.best_partner(simd, up) else { return Ok(step) };
            self.fetch(simd, down);
            self.exchange(simd, up, down);
        }
        Ok(most)
    }

    /// The steepest variable that can rise, unless the violation is below `goal`.
    #[inline(always)]
    fn steepest<S: Simd>(&self, simd: S, goal: f64) -> Option<usize> {
        let mut rising = Argmax::new(simd);
        let mut falling = S::f64s::splat(simd, f64::INFINITY);
        let barriers = self.rise_barriers.0.iter().zip(&self.fall_barriers.0);
        for (slopes, (rise_barriers, fall_barriers)) in self.slopes.0.iter().zip(barriers) {
            for part in parts::<S>() {
                let slope = load(simd, slopes, part);
                rising.see(slope - load(simd, rise_barriers, part));
                falling = falling.min(slope + load(simd, fall_barriers, part));
            }
        }
        rising.position().filter(|&up| self.slopes.get(up) - falling.reduce_min() >= goal)
    }

    /// The variable whose fall against `up` promises the greatest gain.
    #[inline(always)]
    fn best_partner<S: Simd>(&self, simd: S, up: usize) -> Option<usize> {
        let slope = S::f64s::splat(simd, self.slopes.get(up));
        let own = self.diagonal.get(up);
        let mut best = Argmax::new(simd);
        let kernels = self.diagonal.0.iter().zip(&self.cache[up].0);
        for ((slopes, barriers), (diagonal, mixed)) in
            self.slopes.0.iter().zip(&self.fall_barriers.0).zip(kernels)
        {
            for part in parts::<S>() {
                let drop = slope - load(simd, slopes, part) - load(simd, barriers, part);
                let curvature =
                    load(simd, mixed, part).mul_add(-2.0, load(simd, diagonal, part) + own);
                // The square keeps its sign, so that no step uphill can win.
                best.see(drop * drop.abs() / curvature.max(self.least_curvature));
            }
        }
        best.position().filter(|&down| self.slopes.get(down) < self.slopes.get(up))
    }

    /// Moves the pair to their optimum, or until one of them meets its limit.
    #[inline(always)]
    fn exchange<S: Simd>(&mut self, simd: S, up: usize, down: usize) {
        let (rising, falling) = (self.variables[up], self.variables[down]);
        let curvature =
            self.diagonal.get(up) + self.diagonal.get(down) - 2.0 * self.cache[up].get(down);
        let ideal =
            (self.slopes.get(up) - self.slopes.get(down)) / curvature.max(self.least_curvature);
        let (room_up, room_down) = (rising.high - rising.value, falling.value - falling.low);
        let amount = ideal.min(room_up).min(room_down);
        // A variable that meets its limit lands on it exactly.
        self.place(up, if amount == room_up { rising.high } else { rising.value + amount });
        self.place(down, if amount == room_down { falling.low } else { falling.value - amount });

        let rows = self.cache[up].0.iter().zip(&self.cache[down].0);
        for (slopes, (raised, lowered)) in self.slopes.0.iter_mut().zip(rows) {
            for part in parts::<S>() {
                let change = load(simd, lowered, part) - load(simd, raised, part);
                let slope = change.mul_add(amount, load(simd, slopes, part));
                slope.store_slice(&mut slopes.0[part * S::f64s::LEN..][..S::f64s::LEN]);
            }
        }
    }

    #[inline(always)]
    fn place(&mut self, at: usize, value: f64) {
        let barrier = |open| if open { 0.0 } else { f64::INFINITY };
        self.variables[at].value = value;
        self.rise_barriers.set(at, barrier(self.variables[at].can_rise()));
        self.fall_barriers.set(at, barrier(self.variables[at].can_fall()));
    }

    /// Makes sure that a variable's kernel row is in the cache.
    #[simd]
    fn fetch<S: Simd>(&mut self, simd: S, at: usize) {
        let PerVariable(values) = &mut self.cache[at];
        if !values.is_empty() {
            return;
        }
        values.resize(self.slopes.0.len(), Strip::default());
        match &self.source {
            Source::Panels(panels) => {
                let point = row(self.points, self.positions[at]);
                for index in 0..values.len() {
                    self.kernel.sums(simd, panels.panel(index), [point], &mut values[index..]);
                }
                self.kernel.finish(simd, values);
            }
            Source::Matrix(matrix) => {
                let all = matrix.row(self.positions[at]);
                for (strip, positions) in values.iter_mut().zip(self.positions.chunks(WIDTH)) {
                    for (value, position) in strip.0.iter_mut().zip(positions) {
                        *value = all[position / WIDTH].0[position % WIDTH];
                    }
                }
            }
        }
    }
}

impl PerVariable {
    #[inline(always)]
    fn get(&self, at: usize) -> f64 {
        self.0[at / WIDTH].0[at % WIDTH]
    }

    #[inline(always)]
    fn set(&mut self, at: usize, value: f64) {
        self.0[at / WIDTH].0[at % WIDTH] = value;
    }
}

/// The native vectors in a strip.
#[inline(always)]
fn parts<S: Simd>() -> std::ops::Range<usize> {
    0..WIDTH / S::f64s::LEN
}

#[inline(always)]
fn load<S: Simd>(simd: S, strip: &Strip<f64>, part: usize) -> S::f64s {
    S::f64s::from_slice(simd, &strip.0[part * S::f64s::LEN..][..S::f64s::LEN])
}

/// Finds the first of the greatest numbers in a run of vectors.
struct Argmax<S: Simd> {
    values: S::f64s,
    positions: S::f64s,
    next: S::f64s,
}

impl<S: Simd> Argmax<S> {
    #[inline(always)]
    fn new(simd: S) -> Self {
        let next = S::f64s::from_fn(simd, |lane| lane as f64);
        Self { values: S::f64s::splat(simd, f64::NEG_INFINITY), positions: next, next }
    }

    #[inline(always)]
    fn see(&mut self, values: S::f64s) {
        self.positions = values.simd_gt(self.values).select(self.next, self.positions);
        self.values = values.max(self.values);
        self.next += S::f64s::LEN as f64;
    }

    /// Nothing if all were minus infinity, or if the arithmetic has broken down.
    #[inline(always)]
    fn position(&self) -> Option<usize> {
        let greatest = self.values.reduce_max();
        let first = self.values.simd_eq(greatest).select(self.positions, self.next).reduce_min();
        (greatest > f64::NEG_INFINITY && first < self.next[0]).then_some(first as usize)
    }
}
