//! The usual summaries of a column for all groups at once.

use crate::data::Groups;
use crate::data::tensor::reduce::Reduction;
use crate::kernels::exec::parallel;
use crate::kernels::stats::descriptive::{all_finite, greater, lesser, may_be_rounded, refined};

/// `None` where the general way is needed: for a result that is no number, or to complain about gaps.
pub fn aggregate(numbers: &[f64], groups: &Groups, reduction: Reduction) -> Option<Vec<f64>> {
    let results = match reduction {
        Reduction::Sum => fold(numbers, groups, 0.0, |a, b| a + b),
        Reduction::Mean => means(numbers, groups),
        Reduction::Min => fold(numbers, groups, f64::INFINITY, lesser),
        Reduction::Max => fold(numbers, groups, f64::NEG_INFINITY, greater),
        Reduction::Any | Reduction::All => return None,
        _ => return all_finite(numbers).then(|| gathered(numbers, groups, reduction)),
    };
    all_finite(&results).then_some(results)
}

/// The mean of equal numbers is that number.
fn means(numbers: &[f64], groups: &Groups) -> Vec<f64> {
    let averaged = |numbers: &[f64]| -> Vec<f64> {
        let sums = fold(numbers, groups, 0.0, |a, b| a + b).into_iter().zip(&groups.sizes);
        sums.map(|(sum, &size)| sum / f64::from(size)).collect()
    };
    let mut means = averaged(numbers);
    let firsts = parallel::map_cells(&groups.firsts, |row| numbers[row as usize]);
    if means.iter().zip(&firsts).any(|(&mean, &first)| may_be_rounded(mean, first)) {
        let shift = |row: usize| numbers[row] - firsts[groups.codes[row] as usize];
        let shifts = averaged(&parallel::generate(numbers.len(), 1, shift));
        for ((mean, first), shift) in means.iter_mut().zip(firsts).zip(shifts) {
            *mean = refined(*mean, first, shift);
        }
    }
    means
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

/// For a reduction that needs each group's numbers side by side.
fn gathered(numbers: &[f64], groups: &Groups, reduction: Reduction) -> Vec<f64> {
    let sorted = parallel::map_cells(&groups.order(), |row| numbers[row as usize]);
    let (offsets, size) = (groups.offsets(), numbers.len() / groups.len().max(1));
    parallel::generate(groups.len(), size, |group| {
        reduction.of(&sorted[offsets[group]..offsets[group + 1]], false)
    })
}
