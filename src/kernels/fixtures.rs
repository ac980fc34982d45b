//! Data and comparisons for the tests of the linear models.

use ndarray::Array2;

use crate::kernels::optimize::stepwise::Group;
use crate::kernels::stats::random::Random;

pub fn normal(rows: usize, columns: usize, seed: u64) -> Array2<f64> {
    let mut random = Random::new(seed);
    Array2::from_shape_simple_fn((rows, columns), || random.normal())
}

/// Low-rank, repetitive, one-hot and badly scaled matrices of each shape, with names.
pub fn degenerate_matrices(shapes: &[(usize, usize)]) -> Vec<(String, Array2<f64>)> {
    let mut matrices = Vec::new();
    for (seed, &(rows, columns)) in (0..).zip(shapes) {
        let mut random = Random::new(seed);
        let mut draws = |count, bound| Vec::from_iter((0..count).map(|_| random.below(bound)));
        let (kinds, levels, powers) = (draws(rows, 3), draws(rows, columns), draws(columns, 40));
        let fill = |cell: &dyn Fn(usize, usize) -> f64| {
            Array2::from_shape_fn((rows, columns), |(i, j)| cell(i, j))
        };
        let (full, distinct) = (normal(rows, columns, seed), normal(3, columns, seed).round());
        let low_rank = normal(rows, 3, seed).dot(&normal(3, columns, seed + 1));
        let unit = |j: usize| 10f64.powi(powers[j] as i32 - 20);
        let named = [
            ("blocks", fill(&|i, j| f64::from(2 * i / rows == 2 * j / columns))),
            ("repeated rows", fill(&|i, j| distinct[[kinds[i], j]])),
            ("one-hot", fill(&|i, j| f64::from(levels[i] == j))),
            ("badly scaled", fill(&|i, j| full[[i, j]] * unit(j))),
            ("low rank, badly scaled", fill(&|i, j| low_rank[[i, j]] * unit(j))),
            ("low rank", low_rank),
        ];
        matrices.extend(named.map(|(name, a)| (format!("{name}, {rows} × {columns}"), a)));
    }
    matrices
}

/// Numbers without a pattern that R gives too: `outer(1:rows, 1:columns, \(i, j) sin(i^2 * j))`.
pub fn waves(rows: usize, columns: usize) -> Array2<f64> {
    Array2::from_shape_fn((rows, columns), |(i, j)| (((i + 1).pow(2) * (j + 1)) as f64).sin())
}

/// Forty rows of three waves, moved by their class, which is 0, 1 and 2 in turn.
pub fn three_classes() -> (Array2<f64>, Vec<u32>) {
    let codes: Vec<u32> = (0..40).map(|row| row % 3).collect();
    let shift = |(row, column): (usize, usize)| f64::from(codes[row]) * [0.5, 0.0, -0.3][column];
    (waves(40, 3) + Array2::from_shape_fn((40, 3), shift), codes)
}

pub fn single_columns(count: usize) -> Vec<Group> {
    (0..count).map(|column| Group { columns: column..column + 1, margins: Vec::new() }).collect()
}

/// The tolerance is relative for numbers above 1, and absolute below.
#[track_caller]
pub fn assert_close<'a>(
    found: impl IntoIterator<Item = &'a f64>,
    expected: impl IntoIterator<Item = &'a f64>,
    tolerance: f64,
) {
    let (found, expected) = (Vec::from_iter(found), Vec::from_iter(expected));
    assert_eq!(found.len(), expected.len());
    for (index, (&found, &expected)) in found.into_iter().zip(expected).enumerate() {
        let is_close = (found - expected).abs() <= tolerance * expected.abs().max(1.0);
        assert!(is_close, "cell {index} is {found}, not {expected}");
    }
}
