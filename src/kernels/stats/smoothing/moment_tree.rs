//! Sums of powers over stretches of knots, from which a local fit takes a few dozen steps.
//!
//! On each side of its centre the tricube weight is a polynomial, so a stretch adds to the normal
//! equations a combination of its own sums. Those are taken about the stretch's own middle, which
//! keeps their digits.

use std::ops::Range;

use super::knots::Knot;
use super::loess::{Window, tricube};
use crate::kernels::exec::parallel::generate;

/// The knots in a stretch of the lowest level. Each level above doubles that.
const LEAF: usize = 16;
/// The weight has degree 9, and the normal equations multiply it by up to the fourth power.
const POWERS: usize = 14;
/// A pivot below this share of the terms that made it has lost too many digits.
const LEAST_PIVOT: f64 = 1e-6;

/// Coefficients, from the constant up.
type Polynomial = [f64; POWERS];

pub struct MomentTree<'a> {
    knots: &'a [Knot],
    levels: Vec<Vec<Stretch>>,
}

/// With v running from -1 to 1 across it: the sums of v's powers, and of y times them.
struct Stretch {
    middle: f64,
    half_width: f64,
    plain: Polynomial,
    with_y: Polynomial,
}

/// With u the offset in a window: the weighted sums of u's powers, and of y times them.
#[derive(Default)]
struct NormalEquations {
    plain: [f64; 5],
    with_y: [f64; 3],
    /// For the second and the fourth power, how large the terms of the sum were.
    sizes: [f64; 2],
}

impl<'a> MomentTree<'a> {
    pub fn new(knots: &'a [Knot]) -> Self {
        let sizes = (0..).map(|level| LEAF << level).take_while(|&size| size <= knots.len());
        let level = |size: usize| {
            let stretch = |index: usize| Stretch::of(&knots[index * size..][..size]);
            generate(knots.len() / size, POWERS * size, stretch)
        };
        MomentTree { knots, levels: sizes.map(level).collect() }
    }

    /// The value at the window's centre, which is the knot `center`, unless it would be inexact.
    pub fn fit(&self, window: &Window, center: usize) -> Option<f64> {
        let mut equations = NormalEquations::default();
        self.gather(window.knots.start..center, window, &mut equations);
        self.gather(center..window.knots.end, window, &mut equations);
        equations.solve()
    }

    /// `side` lies on one side of the window's centre.
    fn gather(&self, side: Range<usize>, window: &Window, equations: &mut NormalEquations) {
        let mut next = side.start;
        while next < side.end {
            let fits = |level: &usize| {
                next.is_multiple_of(LEAF << level) && next + (LEAF << level) <= side.end
            };
            if let Some(level) = (0..self.levels.len()).take_while(fits).last() {
                equations.add_stretch(&self.levels[level][next / (LEAF << level)], window);
                next += LEAF << level;
            } else {
                equations.add_knot(self.knots[next], window);
                next += 1;
            }
        }
    }
}

impl Stretch {
    fn of(knots: &[Knot]) -> Stretch {
        let (first, last) = (knots[0].x, knots[knots.len() - 1].x);
        let (middle, half_width) = (first.midpoint(last), (last - first) / 2.0);
        let (mut plain, mut with_y) = ([0.0; POWERS], [0.0; POWERS]);
        for knot in knots {
            let (v, mut term) = ((knot.x - middle) / half_width, knot.count);
            for (plain, with_y) in plain.iter_mut().zip(&mut with_y) {
                (*plain, *with_y, term) = (*plain + term, *with_y + term * knot.y, term * v);
            }
        }
        Stretch { middle, half_width, plain, with_y }
    }
}

impl NormalEquations {
    fn add_knot(&mut self, knot: Knot, window: &Window) {
        let u = (knot.x - window.center) / window.radius;
        let weight = knot.count * tricube(u);
        self.add_sizes(weight, u);
        let terms = [1.0, u, u * u, u * u * u, u * u * u * u].map(|power| weight * power);
        self.plain.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
        self.with_y.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term * knot.y);
    }

    fn add_stretch(&mut self, stretch: &Stretch, window: &Window) {
        // The offset is `a + b v`.
        let a = (stretch.middle - window.center) / window.radius;
        let b = stretch.half_width / window.radius;
        self.add_sizes(stretch.plain[0] * tricube(a.abs() - b), a.abs() + b);
        let (p, q) = (a.abs(), b * a.signum());
        let root = [1.0 - p * p * p, -3.0 * p * p * q, -3.0 * p * q * q, -q * q * q];
        let mut term: Polynomial = std::array::from_fn(|power| *root.get(power).unwrap_or(&0.0));
        term = product(&product(&term, root), root);
        for power in 0..self.plain.len() {
            self.plain[power] += dot(&term, &stretch.plain);
            if let Some(sum) = self.with_y.get_mut(power) {
                *sum += dot(&term, &stretch.with_y);
            }
            term = product(&term, [a, b]);
        }
    }

    fn add_sizes(&mut self, weight: f64, offset: f64) {
        self.sizes[0] += weight * offset.powi(2);
        self.sizes[1] += weight * offset.powi(4);
    }

    /// The parabola's value at 0, by elimination.
    fn solve(&self) -> Option<f64> {
        let ([m0, m1, m2, m3, m4], [y0, y1, y2]) = (self.plain, self.with_y);
        let (mean, mean_square) = (m1 / m0, m2 / m0);
        let spread = m2 - mean * m1;
        let shared = (m3 - mean * m2) / spread;
        let bend = m4 - mean_square * m2 - shared * shared * spread;
        let along = y1 - mean * y0;
        let across = y2 - mean_square * y0 - shared * along;
        (spread > LEAST_PIVOT * self.sizes[0] && bend > LEAST_PIVOT * self.sizes[1]).then(|| {
            y0 / m0 - mean * along / spread + (shared * mean - mean_square) * across / bend
        })
    }
}

/// Without the powers that a `Polynomial` has no room for.
fn product<const N: usize>(polynomial: &Polynomial, factor: [f64; N]) -> Polynomial {
    let mut product = [0.0; POWERS];
    for (shift, coefficient) in factor.into_iter().enumerate() {
        product[shift..]
            .iter_mut()
            .zip(polynomial)
            .for_each(|(sum, own)| *sum += coefficient * own);
    }
    product
}

fn dot(a: &Polynomial, b: &Polynomial) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}
