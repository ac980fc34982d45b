//! Summaries of one run of numbers.

use std::ops::Add;

use crate::kernels::simd::elementary::Elementary;

/// Runs up to this long are added in eight interleaved sums; longer ones are halved first.
const LEAF: usize = 512;
/// Halves at least this long go to different threads. The halving itself never depends on threads.
const PARALLEL: usize = 1 << 16;

/// Numbers that differ by no more than this fraction of their size differ only by rounding.
pub const ROUNDING: f64 = 1e-14;

/// Whether a `spread` among numbers of about this `size` is only rounding error, so that they are
/// constant to every scaler, model and test.
#[inline]
pub fn is_negligible(spread: f64, size: f64) -> bool {
    spread <= ROUNDING * size.abs()
}

/// The pairwise sum of `term` over the numbers, whose rounding error grows only with log n.
pub fn sum_of(numbers: &[f64], term: impl Fn(f64) -> f64 + Copy + Send + Sync) -> f64 {
    if numbers.len() > LEAF {
        let (left, right) = numbers.split_at(numbers.len() / 2);
        let (left, right) = both(left.len(), || sum_of(left, term), || sum_of(right, term));
        return left + right;
    }
    let (blocks, rest) = numbers.as_chunks::<8>();
    let mut sums = [0.0; 8];
    for block in blocks {
        sums = std::array::from_fn(|lane| sums[lane] + term(block[lane]));
    }
    rest.iter().fold(sums.iter().sum(), |sum, &number| sum + term(number))
}

/// Likewise down the columns of one whole row or more, where `term` is also given its column's
/// `origin`, and the terms are put together by `combine`.
fn fold_column_terms(
    rows: &[f64],
    origins: &[f64],
    term: impl Fn(f64, f64) -> f64 + Copy + Send + Sync,
    combine: impl Fn(f64, f64) -> f64 + Copy + Send + Sync,
) -> Vec<f64> {
    let width = origins.len();
    if rows.len() > LEAF / 8 * width {
        let (upper, lower) = rows.split_at(rows.len() / width / 2 * width);
        let half = |rows| move || fold_column_terms(rows, origins, term, combine);
        let (upper, lower) = both(upper.len(), half(upper), half(lower));
        return upper.into_iter().zip(lower).map(|(a, b)| combine(a, b)).collect();
    }
    let mut totals: Vec<f64> =
        rows.iter().zip(origins).map(|(&number, &origin)| term(number, origin)).collect();
    for row in rows[width..].chunks_exact(width) {
        for ((total, &number), &origin) in totals.iter_mut().zip(row).zip(origins) {
            *total = combine(*total, term(number, origin));
        }
    }
    totals
}

pub fn fold_columns(
    rows: &[f64],
    width: usize,
    combine: impl Fn(f64, f64) -> f64 + Copy + Send + Sync,
) -> Vec<f64> {
    fold_column_terms(rows, &rows[..width], |number, _| number, combine)
}

pub fn column_sums(rows: &[f64], width: usize) -> Vec<f64> {
    fold_columns(rows, width, f64::add)
}

/// The mean of equal numbers is that number.
pub fn column_means(rows: &[f64], width: usize) -> Vec<f64> {
    let (count, firsts) = ((rows.len() / width) as f64, &rows[..width]);
    let mut means: Vec<f64> = column_sums(rows, width).iter().map(|sum| sum / count).collect();
    if means.iter().zip(firsts).any(|(&mean, &first)| may_be_rounded(mean, first)) {
        let shifts = fold_column_terms(rows, firsts, |number, first| number - first, f64::add);
        for ((mean, first), shift) in means.iter_mut().zip(firsts).zip(shifts) {
            *mean = refined(*mean, *first, shift / count);
        }
    }
    means
}

/// Over n − 1, of two rows or more. Exactly 0 for a constant column.
pub fn column_variances(rows: &[f64], width: usize) -> Vec<f64> {
    let (count, means) = ((rows.len() / width) as f64, column_means(rows, width));
    let squares = fold_column_terms(rows, &means, |number, mean| (number - mean).powi(2), f64::add);
    let variance = |column: usize| {
        let cells = rows[column..].iter().step_by(width).copied();
        unless_constant(squares[column] / (count - 1.0), means[column], cells)
    };
    (0..width).map(variance).collect()
}

/// A variance, or 0 if the numbers behind it are constant but for rounding. A tiny variance alone
/// does not show that: one number in a million may differ.
pub fn unless_constant(variance: f64, mean: f64, numbers: impl Iterator<Item = f64>) -> f64 {
    let is_constant = is_negligible(variance.sqrt(), mean) && {
        let widen = |(low, high), number| (lesser(low, number), greater(high, number));
        let (low, high) = numbers.fold((mean, mean), widen);
        is_negligible(high - low, mean)
    };
    if is_constant { 0.0 } else { variance }
}

/// Whether a mean is so near one of its numbers that all may be equal, and only the sum rounded.
#[inline]
pub fn may_be_rounded(mean: f64, first: f64) -> bool {
    mean != first && (mean - first).abs() <= 1e-9 * first.abs()
}

/// Such a mean again, from the mean `shift` of the numbers from the first.
#[inline]
pub fn refined(mean: f64, first: f64, shift: f64) -> f64 {
    if may_be_rounded(mean, first) && shift.is_finite() { first + shift } else { mean }
}

pub fn sum(numbers: &[f64]) -> f64 {
    sum_of(numbers, |number| number)
}

/// The mean of equal numbers is that number.
pub fn mean(numbers: &[f64]) -> f64 {
    let (count, first) = (numbers.len() as f64, numbers.first().copied().unwrap_or(0.0));
    let mean = sum(numbers) / count;
    match may_be_rounded(mean, first) {
        true => refined(mean, first, sum_of(numbers, |number| number - first) / count),
        false => mean,
    }
}

/// Over n − 1. Exactly 0 for numbers that are constant but for rounding.
pub fn variance(numbers: &[f64]) -> f64 {
    let (count, first) = (numbers.len() as f64, numbers[0]);
    let shift = sum_of(numbers, |number| number - first) / count;
    let squares = sum_of(numbers, |number| (number - first - shift).powi(2));
    unless_constant(squares / (count - 1.0), first + shift, numbers.iter().copied())
}

/// The Euclidean length, also where the squares would overflow or vanish.
pub fn norm(numbers: &[f64]) -> f64 {
    let squares = sum_of(numbers, |number| number * number);
    if (1e-290..f64::INFINITY).contains(&squares) {
        return squares.sqrt();
    }
    let (low, high) = extent(numbers);
    let size = high.max(-low);
    if !size.is_normal() {
        return squares.sqrt();
    }
    size * sum_of(numbers, |number| (number / size).powi(2)).sqrt()
}

pub fn all_finite(numbers: &[f64]) -> bool {
    // Zero times a finite number is zero, and times anything else NaN.
    sum_of(numbers, |number| number * 0.0) == 0.0
}

/// Unlike `f64::min`, this keeps a NaN.
#[inline]
pub fn lesser(a: f64, b: f64) -> f64 {
    if b < a || b.is_nan() { b } else { a }
}

#[inline]
pub fn greater(a: f64, b: f64) -> f64 {
    if b > a || b.is_nan() { b } else { a }
}

/// The results of two halves of some work, each of about `size` numbers.
#[inline]
fn both<T: Send>(
    size: usize,
    a: impl FnOnce() -> T + Send,
    b: impl FnOnce() -> T + Send,
) -> (T, T) {
    if size < PARALLEL { (a(), b()) } else { rayon::join(a, b) }
}

/// The least and the greatest number, passing over NaN.
pub fn extent(numbers: &[f64]) -> (f64, f64) {
    let lesser = |a: f64, b: f64| if b < a { b } else { a };
    let greater = |a: f64, b: f64| if b > a { b } else { a };
    if numbers.len() >= 2 * PARALLEL {
        let (left, right) = numbers.split_at(numbers.len() / 2);
        let (left, right) = rayon::join(|| extent(left), || extent(right));
        return (lesser(left.0, right.0), greater(left.1, right.1));
    }
    let (blocks, rest) = numbers.as_chunks::<8>();
    let (mut lows, mut highs) = ([f64::INFINITY; 8], [f64::NEG_INFINITY; 8]);
    for block in blocks {
        lows = std::array::from_fn(|lane| lesser(lows[lane], block[lane]));
        highs = std::array::from_fn(|lane| greater(highs[lane], block[lane]));
    }
    (
        lows.iter().chain(rest).copied().fold(f64::INFINITY, lesser),
        highs.iter().chain(rest).copied().fold(f64::NEG_INFINITY, greater),
    )
}

/// Interpolates linearly between order statistics. Reorders `numbers`, which must not be empty.
pub fn quantile(numbers: &mut [f64], probability: f64) -> f64 {
    let place = probability * (numbers.len() - 1) as f64;
    let (_, &mut below, above) = numbers.select_nth_unstable_by(place as usize, f64::total_cmp);
    between(below, extent(above).0, place.fract())
}

/// `quantile` of each share, for little more than the price of one.
pub fn quantiles(numbers: &mut [f64], probabilities: &[f64]) -> Vec<f64> {
    let last = numbers.len() - 1;
    let places = probabilities.iter().map(|probability| probability * last as f64);
    let around = |place: f64| [place as usize, last.min(place as usize + 1)];
    let mut ranks: Vec<usize> = places.clone().flat_map(around).collect();
    ranks.sort_unstable();
    ranks.dedup();
    settle(numbers, 0, &ranks);
    let read = |place: f64| {
        let [below, next] = around(place);
        between(numbers[below], numbers[next], place.fract())
    };
    places.map(read).collect()
}

/// Puts the numbers of some rising `ranks` in their sorted places. The least here has rank `first`.
fn settle(numbers: &mut [f64], first: usize, ranks: &[usize]) {
    let (lower, [middle, higher @ ..]) = ranks.split_at(ranks.len() / 2) else { return };
    let (below, _, above) = numbers.select_nth_unstable_by(middle - first, f64::total_cmp);
    let size = below.len().min(above.len());
    both(size, || settle(below, first, lower), || settle(above, middle + 1, higher));
}

/// The number that lies a `fraction` of the way from one to the next.
pub fn between(below: f64, next: f64, fraction: f64) -> f64 {
    if fraction == 0.0 || next == below {
        below
    } else if (next - below).is_finite() {
        below + fraction * (next - below)
    } else {
        below * (1.0 - fraction) + next * fraction
    }
}

/// Turns scores into shares that add up to 1, without overflow.
pub fn softmax(scores: &mut [f64]) {
    let highest = extent(scores).1;
    scores.iter_mut().for_each(|score| *score -= highest);
    Elementary::Exp.apply(scores);
    let total = sum(scores);
    scores.iter_mut().for_each(|score| *score /= total);
}

/// The position of the greatest score; of equal ones, the first.
pub fn argmax(scores: &[f64]) -> usize {
    (1..scores.len()).fold(0, |best, index| if scores[index] > scores[best] { index } else { best })
}
