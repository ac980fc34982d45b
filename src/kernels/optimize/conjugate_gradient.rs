//! The linear conjugate gradient method: preconditioned (PCG), and for least squares (CGLS).

use ndarray::{Array1, ArrayView2};

/// When a solve is good enough.
#[derive(Clone, Copy, Debug)]
pub struct Stop {
    /// The fraction of the residual's first length that may be left.
    pub tolerance: f64,
    pub max_steps: usize,
}

/// Solves `A @ x = b` for a positive definite `A`, which is known only by `times`.
/// `precondition` multiplies by a positive definite matrix that resembles the inverse of `A`.
pub fn solve<E>(
    mut times: impl FnMut(&Array1<f64>) -> Result<Array1<f64>, E>,
    b: Array1<f64>,
    precondition: impl Fn(&Array1<f64>) -> Array1<f64>,
    stop: Stop,
) -> Result<Array1<f64>, E> {
    let (mut search, mut residual) = (Search::new(b.len()), b);
    let small_enough = stop.tolerance.powi(2) * residual.dot(&precondition(&residual));
    for _ in 0..stop.max_steps {
        let preconditioned = precondition(&residual);
        let squares = residual.dot(&preconditioned);
        if squares <= small_enough {
            break;
        }
        search.turn(&preconditioned, squares);
        let image = times(&search.direction)?;
        residual.scaled_add(-search.advance(search.direction.dot(&image)), &image);
    }
    Ok(search.solution)
}

/// Brings `x @ vectors` towards a target, a step at a time. It keeps the residual of that problem,
/// not of the normal equations, which would square the condition number.
pub struct LeastSquares<'a> {
    vectors: ArrayView2<'a, f64>,
    residual: Array1<f64>,
    search: Search,
}

impl<'a> LeastSquares<'a> {
    pub fn new(vectors: ArrayView2<'a, f64>, target: Array1<f64>) -> Self {
        Self { search: Search::new(vectors.nrows()), vectors, residual: target }
    }

    /// Gives the residual's sum of squares after the step.
    pub fn step(&mut self) -> f64 {
        let descent = self.vectors.dot(&self.residual);
        let squares = descent.dot(&descent);
        if squares > 0.0 {
            self.search.turn(&descent, squares);
            let image = self.search.direction.dot(&self.vectors);
            self.residual.scaled_add(-self.search.advance(image.dot(&image)), &image);
        }
        self.residual.dot(&self.residual)
    }

    pub fn solution(&self) -> &Array1<f64> {
        &self.search.solution
    }
}

/// The recurrence that both have, from a solution of zeros.
struct Search {
    solution: Array1<f64>,
    direction: Array1<f64>,
    /// The squared length of the last gradient, in the preconditioner's measure.
    squares: f64,
}

impl Search {
    fn new(size: usize) -> Self {
        let zeros = Array1::zeros(size);
        Self { solution: zeros.clone(), direction: zeros, squares: f64::INFINITY }
    }

    /// Makes the direction of steepest descent conjugate to the earlier ones.
    fn turn(&mut self, descent: &Array1<f64>, squares: f64) {
        self.direction *= squares / std::mem::replace(&mut self.squares, squares);
        self.direction += descent;
    }

    /// Moves to the minimum along the direction, and gives the step's length.
    fn advance(&mut self, curvature: f64) -> f64 {
        let length = self.squares / curvature;
        self.solution.scaled_add(length, &self.direction);
        length
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernels::fixtures::{assert_close, normal};

    #[test]
    fn both_forms_arrive_in_as_many_steps_as_there_are_unknowns() {
        let (vectors, x) = (normal(6, 30, 1), normal(1, 6, 2).row(0).to_owned());
        let gram = vectors.dot(&vectors.t());
        let stop = Stop { tolerance: 0.0, max_steps: 6 };
        let found = solve(|v| Ok::<_, ()>(gram.dot(v)), gram.dot(&x), |v| v / &gram.diag(), stop);
        assert_close(&found.unwrap(), &x, 1e-10);
        let mut search = LeastSquares::new(vectors.view(), x.dot(&vectors));
        let squares = Vec::from_iter((0..6).map(|_| search.step()));
        assert!(squares.is_sorted_by(|earlier, later| earlier > later));
        assert_close(search.solution(), &x, 1e-10);
    }
}
