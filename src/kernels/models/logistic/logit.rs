//! The binomial and multinomial families with the logit link: softmax and cross-entropy.
//!
//! Small probabilities are never found as the difference of large ones, so they keep their digits.
//! Classes are selected or indexed, not tested for: no branch could guess them.

use std::borrow::Cow;
use std::f64::consts::LN_2;
use std::hint::select_unpredictable;
use std::ops::Range;

use ndarray::Array1;

use crate::kernels::models::glm::{Family, mean_over};
use crate::kernels::simd::elementary::Elementary;
use crate::kernels::stats::moments::Classes;

/// A row with less loss has a clear majority for its own class, beyond rounding.
const SEPARATED_LOSS: f64 = LN_2 - 2e-6;

/// Its cross factors are the probabilities of the classes after the first.
pub struct Logit<'a> {
    codes: Cow<'a, [u32]>,
    count: usize,
}

impl<'a> Logit<'a> {
    pub fn new(classes: Classes<'a>) -> Self {
        Self { codes: classes.codes.into(), count: classes.count }
    }
}

impl Family for Logit<'_> {
    fn predictors(&self) -> usize {
        self.count - 1
    }

    fn null_intercepts(&self, weights: Option<&[f64]>, offset: Option<&[f64]>) -> Array1<f64> {
        let totals = Classes { codes: &self.codes, count: self.count }.totals(weights);
        let shift = offset.map_or(0.0, |all| mean_over(all.len(), weights, |row| all[row]));
        totals[1..].iter().map(|total| (total / totals[0]).ln() - shift).collect()
    }

    fn evaluate(
        &self,
        rows: Range<usize>,
        logits: &mut [f64],
        curvatures: &mut [f64],
        losses: &mut [f64],
    ) {
        match self.count {
            2 => binomial(&self.codes[rows], logits, curvatures, losses),
            _ => multinomial(&self.codes[rows], logits, curvatures, losses),
        }
    }

    fn separated_loss(&self) -> f64 {
        SEPARATED_LOSS
    }

    /// A penalty on every class alike falls on the predictors' distances from their mean, the first
    /// class's zeros among them.
    fn ridge_coupling(&self) -> f64 {
        if self.count > 2 { (self.count as f64).recip() } else { 0.0 }
    }

    fn subsample(&self, rows: &[usize]) -> Box<dyn Family> {
        let codes = rows.iter().map(|&row| self.codes[row]).collect();
        Box::new(Logit { codes, count: self.count })
    }
}

fn binomial(codes: &[u32], logits: &mut [f64], curvatures: &mut [f64], losses: &mut [f64]) {
    // The curvatures start as the odds of the less likely class.
    curvatures.iter_mut().zip(&*logits).for_each(|(odds, logit)| *odds = -logit.abs());
    Elementary::Exp.apply(curvatures);
    losses.copy_from_slice(curvatures);
    Elementary::Log1p.apply(losses);
    for ((&class, logit), (odds, loss)) in
        codes.iter().zip(logits).zip(curvatures.iter_mut().zip(losses))
    {
        let (sign, likelier) = (1.0 - 2.0 * f64::from(class), (1.0 + *odds).recip());
        let (is_wrong, rarer) = (sign * *logit > 0.0, *odds * likelier);
        *loss += select_unpredictable(is_wrong, sign * *logit, 0.0);
        *logit = sign * select_unpredictable(is_wrong, likelier, rarer);
        *odds = likelier * rarer;
    }
}

fn multinomial(codes: &[u32], logits: &mut [f64], curvatures: &mut [f64], losses: &mut [f64]) {
    let each = logits.len() / codes.len();
    // For each row, every class's odds against the likeliest, and which class that is.
    let (mut odds, mut tops) = (vec![0.0; codes.len() * (1 + each)], vec![0; codes.len()]);
    let rows = odds.chunks_exact_mut(1 + each).zip(logits.chunks_exact(each));
    for (position, (odds, logits)) in rows.enumerate() {
        let (mut top, mut highest) = (0, 0.0);
        for (index, &logit) in (1..).zip(logits) {
            odds[index] = logit;
            top = select_unpredictable(logit > highest, index, top);
            highest = if logit > highest { logit } else { highest };
        }
        odds.iter_mut().for_each(|logit| *logit -= highest);
        (tops[position], losses[position]) = (top, -odds[codes[position] as usize]);
    }
    Elementary::Exp.apply(&mut odds);
    let mut rivals = vec![0.0; codes.len()];
    let cells = logits.chunks_exact_mut(each).zip(curvatures.chunks_exact_mut(2 * each));
    let rows = odds.chunks_exact_mut(1 + each).zip(cells);
    for (position, (odds, (gradient, curvatures))) in rows.enumerate() {
        let (class, top) = (codes[position] as usize, tops[position]);
        odds[top] = 0.0;
        let others: f64 = odds.iter().sum();
        (odds[top], rivals[position]) = (1.0, others);
        let (unit, (weights, chances)) = ((1.0 + others).recip(), curvatures.split_at_mut(each));
        for (index, gradient) in gradient.iter_mut().enumerate() {
            let chance = odds[index + 1] * unit;
            let complement = [1.0 - chance, others * unit][usize::from(index + 1 == top)];
            *gradient = [chance, -complement][usize::from(index + 1 == class)];
            (weights[index], chances[index]) = (chance * complement, chance);
        }
    }
    Elementary::Log1p.apply(&mut rivals);
    losses.iter_mut().zip(rivals).for_each(|(loss, log)| *loss += log);
}
