//! The Durbin-Levinson recursion, between partial autocorrelations and autoregressive coefficients.

use crate::kernels::exec::interrupt;

/// A recursion that reaches this order is long enough to need checkpoints.
const HIGH_ORDER: usize = 1024;

/// Takes the coefficients of one order followed by the next partial autocorrelation, and leaves the
/// coefficients of the next order.
pub fn raise_order(values: &mut [f64]) {
    if let [lower @ .., partial] = values {
        reflect(lower, -*partial, 1.0);
    }
}

pub fn partials_to_coefficients(values: &mut [f64]) {
    (2..=values.len()).for_each(|order| raise_order(&mut values[..order]));
}

/// The reverse, if the coefficients are those of a stationary process.
pub fn into_partials(mut values: Vec<f64>) -> Option<Vec<f64>> {
    for order in (0..values.len()).rev() {
        let partial = Some(values[order]).filter(|partial| partial.abs() < 1.0)?;
        if partial != 0.0 {
            reflect(&mut values[..order], partial, 1.0 / (1.0 - partial * partial));
        }
    }
    Some(values)
}

/// `values = scale · (values + weight · reversed values)`.
fn reflect(values: &mut [f64], weight: f64, scale: f64) {
    if values.len() >= HIGH_ORDER {
        interrupt::checkpoint();
    }
    let (front, back) = values.split_at_mut(values.len() / 2);
    if back.len() > front.len() {
        back[0] *= scale * (1.0 + weight);
    }
    for (a, b) in front.iter_mut().zip(back.iter_mut().rev()) {
        (*a, *b) = (scale * (*a + weight * *b), scale * (*b + weight * *a));
    }
}
