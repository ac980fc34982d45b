//! Cubic regression splines. As in R's `bs`, the basis is the B-splines but for the first. For a
//! natural spline, as in `ns`, two Householder reflections turn it so that no function is curved at
//! either end.

use ndarray::{Array1, Array2, ArrayViewMut1, s};

const ORDER: usize = 4;

#[derive(Debug)]
pub struct CubicSpline {
    /// The knots, with each end `ORDER` times.
    sequence: Vec<f64>,
    /// For each function, the weight of each B-spline.
    weights: Array2<f64>,
    /// It goes on straight beyond its ends, and not as the cubics that end there.
    pub is_natural: bool,
}

impl CubicSpline {
    /// The knots rise, and include the two ends.
    pub fn new(knots: &[f64], is_natural: bool) -> CubicSpline {
        let (low, high) = (knots[0], knots[knots.len() - 1]);
        let sequence = [&[low; ORDER - 1], knots, &[high; ORDER - 1]].concat();
        let splines = sequence.len() - ORDER;
        if !is_natural {
            let weights = Array2::eye(splines).slice_move(s![1.., ..]);
            return CubicSpline { sequence, weights, is_natural };
        }
        let mut left = Array1::zeros(splines);
        let mut right = Array1::zeros(splines);
        let at_left = end_curvature(sequence[ORDER] - low, sequence[ORDER + 1] - low);
        let at_right = end_curvature(high - sequence[splines - 1], high - sequence[splines - 2]);
        for place in 0..3 {
            (left[place], right[splines - 1 - place]) = (at_left[place], at_right[place]);
        }
        let first = reflector(left, 1);
        reflect(right.view_mut(), &first);
        let second = reflector(right, 2);
        let mut weights = Array2::eye(splines).slice_move(s![3.., ..]);
        for mut function in weights.rows_mut() {
            reflect(function.view_mut(), &second);
            reflect(function, &first);
        }
        CubicSpline { sequence, weights, is_natural }
    }

    pub fn knots(&self) -> &[f64] {
        &self.sequence[ORDER - 1..=self.sequence.len() - ORDER]
    }

    pub fn size(&self) -> usize {
        self.weights.nrows()
    }

    pub(super) fn value(&self, function: usize, x: f64) -> f64 {
        let (knots, weights) = (self.knots(), self.weights.row(function));
        let straight = |end: usize, neighbour: usize, knot: f64, next: f64| {
            let slope = 3.0 * (weights[neighbour] - weights[end]) / (next - knot);
            weights[end] + slope * (x - knot)
        };
        let (last, splines) = (knots.len() - 1, weights.len());
        match knots.partition_point(|&knot| knot <= x) {
            0 if self.is_natural => straight(0, 1, knots[0], knots[1]),
            past if self.is_natural && past > last => {
                straight(splines - 1, splines - 2, knots[last], knots[last - 1])
            }
            past => {
                let interval = past.clamp(1, last) - 1;
                self.de_boor(interval, std::array::from_fn(|at| weights[interval + at]), x)
            }
        }
    }

    /// The sum of the B-splines that are not zero in one interval between knots.
    fn de_boor(&self, interval: usize, mut points: [f64; ORDER], x: f64) -> f64 {
        let knots = &self.sequence[interval..];
        for round in 1..ORDER {
            for at in (round..ORDER).rev() {
                let along = (x - knots[at]) / (knots[at + ORDER - round] - knots[at]);
                points[at] = (1.0 - along) * points[at - 1] + along * points[at];
            }
        }
        points[ORDER - 1]
    }
}

/// In proportion, the second derivatives at an end of the three B-splines nearest to it, from the
/// distances to the next two knots.
fn end_curvature(near: f64, far: f64) -> [f64; 3] {
    [1.0, -(1.0 + near / far), near / far]
}

/// The unit normal of the reflection that takes a vector's cells from `axis` on onto that axis.
fn reflector(mut vector: Array1<f64>, axis: usize) -> Array1<f64> {
    vector.slice_mut(s![..axis]).fill(0.0);
    let length = vector.dot(&vector).sqrt();
    vector[axis] += if vector[axis] < 0.0 { -length } else { length };
    &vector / vector.dot(&vector).sqrt()
}

fn reflect(mut vector: ArrayViewMut1<f64>, normal: &Array1<f64>) {
    let along = vector.dot(normal);
    vector.scaled_add(-2.0 * along, normal);
}
