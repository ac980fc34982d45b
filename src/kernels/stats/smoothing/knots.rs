//! Sorted points, of which equal or close ones are taken together.

use crate::kernels::exec::parallel;

/// `count` rows, at their mean x and y.
#[derive(Clone, Copy)]
pub struct Knot {
    pub x: f64,
    pub y: f64,
    pub count: f64,
}

/// The pairs `(x, y)`, from the least x up.
pub fn sorted_pairs(x: &[f64], y: impl Iterator<Item = f64>) -> Vec<(f64, f64)> {
    // Adding zero makes the two zeros one.
    let mut pairs: Vec<_> = x.iter().map(|x| x + 0.0).zip(y).collect();
    parallel::sort_by(&mut pairs, |a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
    pairs
}

/// Runs of sorted pairs that span `width` at most and have `most` rows at most, but that never
/// part equal x.
pub fn runs(
    mut pairs: &[(f64, f64)],
    width: f64,
    most: usize,
) -> impl Iterator<Item = &[(f64, f64)]> {
    std::iter::from_fn(move || {
        let start = pairs.first()?.0;
        let belongs = |&row: &usize| {
            pairs[row].0 == pairs[row - 1].0 || row < most && pairs[row].0 - start <= width
        };
        pairs.split_off(..1 + (1..pairs.len()).take_while(belongs).count())
    })
}

impl Knot {
    pub fn of(run: &[(f64, f64)]) -> Knot {
        let (start, count) = (run[0].0, run.len() as f64);
        let (x, y) = run.iter().fold((0.0, 0.0), |sums, (x, y)| (sums.0 + (x - start), sums.1 + y));
        Knot { x: start + x / count, y: y / count, count }
    }
}
