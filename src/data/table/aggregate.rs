//! The usual summaries of a column for all groups at once.

use super::Grouped;
use crate::data::number::MISSING;
use crate::data::tensor::reduce::Reduction;
use crate::data::{Cells, Groups};
use crate::kernels::exec::parallel;
use crate::kernels::stats::descriptive::{all_finite, greater, lesser, may_be_rounded, refined};

/// A result for each group. `None` where `reduce` would refuse some group's cells.
pub fn aggregate(x: &Grouped, reduction: Reduction, skip_missing: bool) -> Option<Cells> {
    let is_too_small = |&size: &u32| (size as usize) < reduction.fewest_values().min(1);
    if !skip_missing && x.partition.sizes.iter().any(is_too_small) {
        return None;
    }
    let results = match folded(x, reduction, skip_missing)? {
        Some(results) => results,
        None if !skip_missing && x.cells().count_missing() > 0 => return None,
        None => gathered(x, reduction, skip_missing),
    };
    Some(reduction.output(results, x.cells()))
}

/// The results of one pass over the rows, for the reductions and the numbers that allow it.
fn folded(x: &Grouped, reduction: Reduction, skip_missing: bool) -> Option<Option<Vec<f64>>> {
    use Reduction::{All, Any, Max, Mean, Min, Sum};
    if !matches!(reduction, Sum | Mean | Min | Max | Any | All) {
        return reduction.input(&x.column).ok().map(|_| None);
    }
    let x = if skip_missing { x.known() } else { x.clone() };
    let (numbers, groups) = (reduction.input(&x.column).ok()?, &**x.partition);
    let mut results = match reduction {
        Sum => fold(&numbers, groups, 0.0, |a, b| a + b),
        Mean => means(&numbers, groups),
        Min => fold(&numbers, groups, f64::INFINITY, lesser),
        Max => fold(&numbers, groups, f64::NEG_INFINITY, greater),
        Any => fold(&numbers, groups, 0.0, greater),
        _ => fold(&numbers, groups, 1.0, lesser),
    };
    if !all_finite(&results) {
        for (result, &size) in results.iter_mut().zip(&groups.sizes) {
            match size {
                0 => *result = reduction.of(&[], true),
                _ if result.is_nan() => return Some(None),
                _ => {}
            }
        }
    }
    Some(Some(results))
}

/// The mean of equal numbers is that number.
fn means(numbers: &[f64], groups: &Groups) -> Vec<f64> {
    let averaged = |numbers: &[f64]| -> Vec<f64> {
        let sums = fold(numbers, groups, 0.0, |a, b| a + b).into_iter().zip(&groups.sizes);
        sums.map(|(sum, &size)| sum / f64::from(size)).collect()
    };
    let mut means = averaged(numbers);
    let firsts = parallel::map_cells(&groups.firsts, |row| {
        numbers.get(row as usize).copied().unwrap_or(MISSING)
    });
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
    partials.into_iter().reduce(merge).unwrap_or_else(|| vec![start; groups.len()])
}

/// For a reduction that needs each group's numbers side by side.
fn gathered(x: &Grouped, reduction: Reduction, skip_missing: bool) -> Vec<f64> {
    let numbers = x.gathered();
    let mut figures = x.partition.figures.borrow_mut();
    if let Some((_, known)) = figures.iter().find(|(known, _)| *known == reduction) {
        return known.clone();
    }
    let runs = x.partition.runs(&numbers);
    let results = x.partition.each(|group| reduction.of(runs.of(group), skip_missing));
    figures.push((reduction, results.clone()));
    results
}
