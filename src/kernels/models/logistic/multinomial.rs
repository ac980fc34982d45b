//! The multinomial family with the logit link: softmax and cross-entropy. The binomial family is
//! that of two classes.

use std::borrow::Cow;
use std::hint::select_unpredictable;
use std::ops::Range;

use ndarray::Array1;

use crate::kernels::models::glm::{Family, Loss};
use crate::kernels::stats::moments::Classes;

/// A row is classed correctly beyond rounding when its own class has this probability.
const CLEAR_MAJORITY: f64 = 0.500_001;

/// Its cross factors are the probabilities of the classes after the first.
pub struct Multinomial<'a> {
    codes: Cow<'a, [u32]>,
    count: usize,
}

impl<'a> Multinomial<'a> {
    pub fn new(classes: Classes<'a>) -> Self {
        Self { codes: classes.codes.into(), count: classes.count }
    }

    fn sizes(&self) -> Vec<usize> {
        Classes { codes: &self.codes, count: self.count }.sizes()
    }
}

impl Family for Multinomial<'_> {
    fn predictors(&self) -> usize {
        self.count - 1
    }

    fn null_intercepts(&self) -> Array1<f64> {
        let sizes = self.sizes();
        sizes[1..].iter().map(|&size| (size as f64 / sizes[0] as f64).ln()).collect()
    }

    fn evaluate(&self, rows: Range<usize>, logits: &mut [f64], curvatures: &mut [f64]) -> Loss {
        let (mut loss, mut odds, each) = (Loss::default(), vec![0.0; self.count], self.count - 1);
        let cells = logits.chunks_exact_mut(each).zip(curvatures.chunks_exact_mut(2 * each));
        // One logarithm serves many rows. A factor is at most the number of classes.
        let mut product = 1.0;
        for (&class, (logits, curvatures)) in self.codes[rows].iter().zip(cells) {
            product *= evaluate_row(class as usize, logits, curvatures, &mut odds, &mut loss);
            if product > 1e200 {
                loss.value += std::mem::replace(&mut product, 1.0).ln();
            }
        }
        loss.value += product.ln();
        loss
    }

    /// A penalty on every class alike falls on the predictors' distances from their mean, the first
    /// class's zeros among them.
    fn ridge_coupling(&self) -> f64 {
        if self.count > 2 { (self.count as f64).recip() } else { 0.0 }
    }

    fn subsample(&self, rows: &[usize]) -> Option<Box<dyn Family>> {
        let codes = rows.iter().map(|&row| self.codes[row]).collect();
        let subsample = Multinomial { codes, count: self.count };
        if subsample.sizes().contains(&0) { None } else { Some(Box::new(subsample)) }
    }
}

/// Gives the sum of the odds against the likeliest class, whose logarithm the loss still lacks.
/// Small probabilities are never found as the difference of large ones, so they keep their digits.
/// Classes are indexed, not tested for: no branch could guess them.
#[inline(always)]
fn evaluate_row(
    class: usize,
    logits: &mut [f64],
    curvatures: &mut [f64],
    odds: &mut [f64],
    loss: &mut Loss,
) -> f64 {
    let (mut top, mut highest) = (0, 0.0);
    odds[0] = 0.0;
    for (index, &logit) in (1..).zip(&*logits) {
        odds[index] = logit;
        top = select_unpredictable(logit > highest, index, top);
        highest = if logit > highest { logit } else { highest };
    }
    loss.value += highest - odds[class];
    let mut others = 0.0;
    for index in (0..logits.len()).map(|index| index + usize::from(index >= top)) {
        odds[index] = (odds[index] - highest).exp();
        others += odds[index];
    }
    odds[top] = 1.0;
    let (total, (weights, probabilities)) = (1.0 + others, curvatures.split_at_mut(logits.len()));
    let unit = total.recip();
    loss.unseparated += usize::from(odds[class] * unit < CLEAR_MAJORITY);
    for (index, gradient) in logits.iter_mut().enumerate() {
        let probability = odds[index + 1] * unit;
        let complement = [1.0 - probability, others * unit][usize::from(index + 1 == top)];
        *gradient = [probability, -complement][usize::from(index + 1 == class)];
        (weights[index], probabilities[index]) = (probability * complement, probability);
    }
    total
}
