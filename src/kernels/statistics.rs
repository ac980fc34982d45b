//! Summaries of one run of numbers.

use super::elementary::Elementary;

/// Runs up to this long are added in eight interleaved sums; longer ones are halved first.
const LEAF: usize = 512;
/// Halves at least this long go to different threads. The halving itself never depends on threads.
const PARALLEL: usize = 1 << 16;

/// The pairwise sum of `term` over the numbers, whose rounding error grows only with log n.
fn sum_of(numbers: &[f64], term: impl Fn(f64) -> f64 + Copy + Send + Sync) -> f64 {
    if numbers.len() > LEAF {
        let (left, right) = numbers.split_at(numbers.len() / 2);
        if left.len() < PARALLEL {
            return sum_of(left, term) + sum_of(right, term);
        }
        let (left, right) = rayon::join(|| sum_of(left, term), || sum_of(right, term));
        return left + right;
    }
    let (blocks, rest) = numbers.as_chunks::<8>();
    let mut sums = [0.0; 8];
    for block in blocks {
        sums = std::array::from_fn(|lane| sums[lane] + term(block[lane]));
    }
    rest.iter().fold(sums.iter().sum(), |sum, &number| sum + term(number))
}

/// Likewise down the columns of whole rows, where `term` is also given its column's `origin`.
fn column_sums_of(
    rows: &[f64],
    origins: &[f64],
    term: impl Fn(f64, f64) -> f64 + Copy + Send + Sync,
) -> Vec<f64> {
    let width = origins.len();
    if rows.len() > LEAF / 8 * width {
        let (upper, lower) = rows.split_at(rows.len() / width / 2 * width);
        let half = |rows| move || column_sums_of(rows, origins, term);
        let (mut sums, others) = match upper.len() < PARALLEL {
            true => (half(upper)(), half(lower)()),
            false => rayon::join(half(upper), half(lower)),
        };
        sums.iter_mut().zip(others).for_each(|(sum, other)| *sum += other);
        return sums;
    }
    let mut sums = vec![0.0; width];
    for row in rows.chunks_exact(width) {
        for ((sum, &number), &origin) in sums.iter_mut().zip(row).zip(origins) {
            *sum += term(number, origin);
        }
    }
    sums
}

pub fn column_sums(rows: &[f64], width: usize) -> Vec<f64> {
    column_sums_of(rows, &vec![0.0; width], |number, _| number)
}

/// Over n − 1, of two rows or more. Exactly 0 for a constant column.
pub fn column_variances(rows: &[f64], width: usize) -> Vec<f64> {
    let (count, firsts) = ((rows.len() / width) as f64, &rows[..width]);
    let shifts = column_sums_of(rows, firsts, |number, first| number - first);
    let means: Vec<f64> =
        firsts.iter().zip(shifts).map(|(first, sum)| first + sum / count).collect();
    let squares = column_sums_of(rows, &means, |number, mean| (number - mean).powi(2));
    squares.into_iter().map(|sum| sum / (count - 1.0)).collect()
}

pub fn sum(numbers: &[f64]) -> f64 {
    sum_of(numbers, |number| number)
}

pub fn mean(numbers: &[f64]) -> f64 {
    sum(numbers) / numbers.len() as f64
}

/// Over n − 1. Exactly 0 for equal numbers, whose mean may be off by a rounding.
pub fn variance(numbers: &[f64]) -> f64 {
    let (count, first) = (numbers.len() as f64, numbers[0]);
    let shift = sum_of(numbers, |number| number - first) / count;
    sum_of(numbers, |number| (number - first - shift).powi(2)) / (count - 1.0)
}

/// The Euclidean length, also where the squares would overflow or vanish.
pub fn norm(numbers: &[f64]) -> f64 {
    let squares = sum_of(numbers, |number| number * number);
    let (low, high) = extent(numbers);
    let size = high.max(-low);
    if (1e-290..f64::INFINITY).contains(&squares) || !size.is_normal() {
        return squares.sqrt();
    }
    size * sum_of(numbers, |number| (number / size).powi(2)).sqrt()
}

pub fn all_finite(numbers: &[f64]) -> bool {
    // Zero times a finite number is zero, and times anything else NaN.
    sum_of(numbers, |number| number * 0.0) == 0.0
}

/// The least and the greatest number, passing over NaN.
pub fn extent(numbers: &[f64]) -> (f64, f64) {
    let lesser = |a: f64, b: f64| if b < a { b } else { a };
    let greater = |a: f64, b: f64| if b > a { b } else { a };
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
pub fn quantile(numbers: &mut [f64], share: f64) -> f64 {
    let place = share * (numbers.len() - 1) as f64;
    let (_, &mut below, above) = numbers.select_nth_unstable_by(place as usize, f64::total_cmp);
    let (fraction, next) = (place.fract(), extent(above).0);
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
pub fn first_highest(scores: &[f64]) -> usize {
    (1..scores.len()).fold(0, |best, index| if scores[index] > scores[best] { index } else { best })
}

/// Ranks from 1, with ties sharing their mean rank. `order` sorts the cells, and `is_tie` says
/// whether two positions hold equal ones.
pub fn average_ranks(order: &[u32], is_tie: impl Fn(usize, usize) -> bool) -> Vec<f64> {
    let mut ranks = vec![0.0; order.len()];
    let mut before = 0;
    for tied in order.chunk_by(|&a, &b| is_tie(a as usize, b as usize)) {
        let rank = before as f64 + (tied.len() + 1) as f64 / 2.0;
        tied.iter().for_each(|&position| ranks[position as usize] = rank);
        before += tied.len();
    }
    ranks
}
