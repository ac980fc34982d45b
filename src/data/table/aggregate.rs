//! The usual summaries of a column for all groups at once.

use crate::data::Groups;
use crate::data::tensor::reduce::Reduction;
use crate::kernels::exec::parallel;
use crate::kernels::stats::descriptive::{all_finite, greater, lesser};

/// `None` where the general way is needed: for a result that is no number, or to complain about gaps.
pub fn aggregate(numbers: &[f64], groups: &Groups, reduction: Reduction) -> Option<Vec<f64>> {
    let sums = || fold(numbers, groups, 0.0, |a, b| a + b);
    let results = match reduction {
        Reduction::Sum => sums(),
        Reduction::Mean => sums()
            .into_iter()
            .zip(&groups.sizes)
            .map(|(sum, &size)| sum / f64::from(size))
            .collect(),
        Reduction::Min => fold(numbers, groups, f64::INFINITY, lesser),
        Reduction::Max => fold(numbers, groups, f64::NEG_INFINITY, greater),
        Reduction::Any | Reduction::All => return None,
        _ => return all_finite(numbers).then(|| gathered(numbers, groups, reduction)),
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

/// For a reduction that needs each group's numbers side by side.
fn gathered(numbers: &[f64], groups: &Groups, reduction: Reduction) -> Vec<f64> {
    let sorted = parallel::map_cells(&groups.order(), |row| numbers[row as usize]);
    let (offsets, size) = (groups.offsets(), numbers.len() / groups.len().max(1));
    parallel::generate(groups.len(), size, |group| {
        reduction.of(&sorted[offsets[group]..offsets[group + 1]], false)
    })
}
