//! The exact distributions of rank statistics without ties: in how many ways each value, from 0 up,
//! can arise. The counts are kept as integers, which hold them for the sizes stated.

/// The sum of a subset of the ranks 1 to `n`, for `n` up to 100.
pub fn signed_rank_ways(n: usize) -> Vec<f64> {
    expand((1..=n).map(|rank| (2 * rank, rank)))
}

/// The pairs in which one of `m` values exceeds one of `n` others, for up to 60 of each.
pub fn rank_sum_ways(m: usize, n: usize) -> Vec<f64> {
    expand((1..=m).map(|taken| (n + taken, taken)))
}

/// The pairs that an order of `n` things has the right way round, for `n` up to 33.
pub fn concordance_ways(n: usize) -> Vec<f64> {
    expand((1..=n).map(|placed| (placed, 1)))
}

/// The coefficients of the product of (1 − xᵃ) / (1 − xᵇ), each partial product being a polynomial.
fn expand(factors: impl Iterator<Item = (usize, usize)>) -> Vec<f64> {
    let mut ways = vec![1_i128];
    for (a, b) in factors {
        ways.resize(ways.len() + a - b, 0);
        (a..ways.len()).rev().for_each(|power| ways[power] -= ways[power - a]);
        (b..ways.len()).for_each(|power| ways[power] += ways[power - b]);
    }
    ways.into_iter().map(|count| count as f64).collect()
}
