//! The usual summaries of a column by group, in one pass and without gathering the groups.

use crate::data::tensor::reduce::Reduction;
use crate::data::{Groups, parallel};
use crate::kernels::statistics::all_finite;

/// `None` where the general way is needed: for another reduction, or to complain about gaps.
pub fn aggregate(numbers: &[f64], groups: &Groups, reduction: Reduction) -> Option<Vec<f64>> {
    let sums = || fold(numbers, groups, 0.0, |a, b| a + b);
    // Both keep a NaN once they have met one.
    let results = match reduction {
        Reduction::Sum => sums(),
        Reduction::Mean => sums()
            .into_iter()
            .zip(&groups.sizes)
            .map(|(sum, &size)| sum / f64::from(size))
            .collect(),
        Reduction::Min => {
            fold(numbers, groups, f64::INFINITY, |a, b| if b < a || b.is_nan() { b } else { a })
        }
        Reduction::Max => {
            fold(numbers, groups, f64::NEG_INFINITY, |a, b| if b > a || b.is_nan() { b } else { a })
        }
        _ => return None,
    };
    all_finite(&results).then_some(results)
}

/// Each block of rows has its own totals, which also keeps the rounding of long sums small.
fn fold(
    numbers: &[f64],
    groups: &Groups,
    start: f64,
    combine: impl Fn(f64, f64) -> f64 + Sync,
) -> Vec<f64> {
    let block = (32 * groups.len()).max(parallel::BLOCK);
    let partials = parallel::generate(numbers.len().div_ceil(block), block, |index| {
        let mut totals = vec![start; groups.len()];
        for (&number, &code) in
            numbers[index * block..].iter().zip(&groups.codes[index * block..]).take(block)
        {
            totals[code as usize] = combine(totals[code as usize], number);
        }
        totals
    });
    let merge =
        |a: Vec<f64>, b: Vec<f64>| a.into_iter().zip(b).map(|(a, b)| combine(a, b)).collect();
    partials.into_iter().reduce(merge).unwrap_or_default()
}
