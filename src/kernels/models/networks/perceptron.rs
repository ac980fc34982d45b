//! Rosenblatt's perceptron for two classes: the classic rule, from zero weights, rows in order.

use ndarray::{Array1, ArrayView1, ArrayView2};

use crate::kernels::exec::monitor::{Halt, Monitor};

/// Rows between two looks at the monitor.
const ROWS_PER_CHECK: usize = 256;

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// Positive.
    pub rate: f64,
    /// At least 1. Training ends sooner, after an epoch without a mistake.
    pub epochs: usize,
}

/// Answers class 1 where `weights @ x + bias > 0`, and class 0 elsewhere.
#[derive(Clone, Debug, PartialEq)]
pub struct Perceptron {
    pub weights: Array1<f64>,
    pub bias: f64,
    /// The wrong answers in each epoch that was run.
    pub mistakes: Vec<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, derive_more::From)]
pub enum PerceptronError {
    /// The score of this row, or the correction for it, is not finite.
    Overflow { row: usize },
    #[from]
    Halted(Halt),
}

/// `classes` holds 0 or 1 for each row. Classes that no line separates are not an error: the rule
/// runs for all its epochs, and the result says that it has not converged.
pub fn fit(
    x: ArrayView2<f64>,
    classes: &[u32],
    settings: &Settings,
    monitor: &dyn Monitor,
) -> Result<Perceptron, PerceptronError> {
    let mut model = Perceptron { weights: Array1::zeros(x.ncols()), bias: 0.0, mistakes: vec![] };
    while model.mistakes.len() < settings.epochs && !model.has_converged() {
        let mut mistakes = 0;
        for (row, (cells, &class)) in x.outer_iter().zip(classes).enumerate() {
            if row % ROWS_PER_CHECK == 0 {
                monitor.advance(model.mistakes.len(), settings.epochs)?;
            }
            if (model.score(row, cells)? > 0.0) != (class == 1) {
                model.correct(
                    row,
                    cells,
                    if class == 1 { settings.rate } else { -settings.rate },
                )?;
                mistakes += 1;
            }
        }
        model.mistakes.push(mistakes);
    }
    Ok(model)
}

impl Perceptron {
    pub fn has_converged(&self) -> bool {
        self.mistakes.last() == Some(&0)
    }

    /// `weights @ x + bias` for each row.
    pub fn scores(&self, x: ArrayView2<f64>) -> Result<Vec<f64>, PerceptronError> {
        x.outer_iter().enumerate().map(|(row, cells)| self.score(row, cells)).collect()
    }

    fn score(&self, row: usize, cells: ArrayView1<f64>) -> Result<f64, PerceptronError> {
        let score = self.weights.dot(&cells) + self.bias;
        if score.is_finite() { Ok(score) } else { Err(PerceptronError::Overflow { row }) }
    }

    fn correct(
        &mut self,
        row: usize,
        cells: ArrayView1<f64>,
        step: f64,
    ) -> Result<(), PerceptronError> {
        self.weights.scaled_add(step, &cells);
        self.bias += step;
        let is_finite =
            self.weights.fold(self.bias.is_finite(), |all, cell| all & cell.is_finite());
        if is_finite { Ok(()) } else { Err(PerceptronError::Overflow { row }) }
    }
}

#[cfg(test)]
mod tests {
    use ndarray::{Array2, array};

    use super::*;
    use crate::kernels::exec::monitor::{Strict, Unwatched};

    const SETTINGS: Settings = Settings { rate: 1.0, epochs: 100 };

    fn gate() -> Array2<f64> {
        array![[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]]
    }

    #[test]
    fn and_gives_the_weights_worked_out_by_hand() {
        let model = fit(gate().view(), &[0, 0, 0, 1], &SETTINGS, &Unwatched).unwrap();
        assert!(model.has_converged());
        assert_eq!(model.scores(gate().view()), Ok(vec![-2.0, -1.0, 0.0, 1.0]));
        assert_eq!((model.weights, model.bias), (array![2.0, 1.0], -2.0));
    }

    #[test]
    fn xor_uses_every_epoch() {
        let model = fit(gate().view(), &[0, 1, 1, 0], &SETTINGS, &Unwatched).unwrap();
        assert_eq!((model.has_converged(), model.mistakes.len()), (false, 100));
    }

    #[test]
    fn overflow_and_interruption_are_errors() {
        let huge = fit((gate() * 1e200).view(), &[0, 0, 0, 1], &SETTINGS, &Unwatched);
        assert_eq!(huge, Err(PerceptronError::Overflow { row: 1 }));
        let stopped = fit(gate().view(), &[0, 0, 0, 1], &SETTINGS, &Strict::STOPPED);
        assert_eq!(stopped, Err(Halt::Interrupted.into()));
    }
}
