//! How two runs of numbers go together. They are equally long, two at least, and have no NaN. A
//! correlation is NaN if either is constant.

use super::descriptive::{extent, is_negligible, mean, sum, sum_of};
use super::ranks::midranks;
use super::sort_key::sort_key;
use crate::kernels::exec::{interrupt, parallel};

/// The deviations from the mean in a unit that keeps their squares in range, and that unit.
fn deviations(numbers: &[f64]) -> (Vec<f64>, f64) {
    let (center, (low, high)) = (mean(numbers), extent(numbers));
    match high - low {
        unit if is_negligible(unit, center) => (vec![0.0; numbers.len()], 0.0),
        unit => (parallel::map_cells(numbers, |number| (number - center) / unit), unit),
    }
}

fn dot(mut x: Vec<f64>, y: &[f64]) -> f64 {
    x.iter_mut().zip(y).for_each(|(x, y)| *x *= y);
    sum(&x)
}

/// Over n − 1.
pub fn covariance(x: &[f64], y: &[f64]) -> f64 {
    let ((x, x_unit), (y, y_unit)) = (deviations(x), deviations(y));
    dot(x, &y) / (y.len() - 1) as f64 * x_unit * y_unit
}

pub fn pearson(x: &[f64], y: &[f64]) -> f64 {
    let ((x, _), (y, _)) = (deviations(x), deviations(y));
    let squares = sum_of(&x, |x| x * x) * sum_of(&y, |y| y * y);
    (dot(x, &y) / squares.sqrt()).clamp(-1.0, 1.0)
}

pub fn spearman(x: &[f64], y: &[f64]) -> f64 {
    pearson(&midranks(x), &midranks(y))
}

/// Kendall's tau-b.
pub fn kendall(x: &[f64], y: &[f64]) -> f64 {
    let Concordance { score, untied_in_x, untied_in_y } = Concordance::of(x, y);
    (score / (untied_in_x * untied_in_y).sqrt()).clamp(-1.0, 1.0)
}

/// Counts over all pairs of rows.
struct Concordance {
    /// The pairs that x and y put in the same order, less those that they put in opposite orders.
    score: f64,
    untied_in_x: f64,
    untied_in_y: f64,
}

impl Concordance {
    /// By Knight's method: with the rows sorted by x, the discordant pairs are the inversions of y.
    fn of(x: &[f64], y: &[f64]) -> Concordance {
        let mut rows: Vec<(u64, u64)> =
            x.iter().zip(y).map(|(&x, &y)| (sort_key(x), sort_key(y))).collect();
        parallel::sort_by(&mut rows, Ord::cmp);
        let all = tied_pairs(&rows, |_, _| true);
        let (in_x, in_both) =
            (tied_pairs(&rows, |a, b| a.0 == b.0), tied_pairs(&rows, |a, b| a == b));
        let mut keys: Vec<u64> = rows.into_iter().map(|(_, y)| y).collect();
        let discordant = sort_counting_inversions(&mut keys, &mut Vec::new());
        let in_y = tied_pairs(&keys, |a, b| a == b);
        let concordant = all - in_x - (in_y - in_both) - discordant;
        Concordance {
            score: concordant as f64 - discordant as f64,
            untied_in_x: (all - in_x) as f64,
            untied_in_y: (all - in_y) as f64,
        }
    }
}

fn tied_pairs<T>(sorted: &[T], is_tie: impl FnMut(&T, &T) -> bool) -> u64 {
    sorted.chunk_by(is_tie).map(|run| run.len() as u64 * (run.len() as u64 - 1) / 2).sum()
}

/// A merge sort.
fn sort_counting_inversions(keys: &mut [u64], spare: &mut Vec<u64>) -> u64 {
    let half = keys.len() / 2;
    match half {
        0 => return 0,
        parallel::BLOCK.. => interrupt::checkpoint(),
        _ => {}
    }
    let mut inversions = sort_counting_inversions(&mut keys[..half], spare)
        + sort_counting_inversions(&mut keys[half..], spare);
    spare.clear();
    spare.extend_from_slice(&keys[..half]);
    let (mut left, mut right) = (0, half);
    while left < half && right < keys.len() {
        let overtakes = keys[right] < spare[left];
        keys[left + right - half] = keys[right].min(spare[left]);
        inversions += u64::from(overtakes) * (half - left) as u64;
        (left, right) = (left + usize::from(!overtakes), right + usize::from(overtakes));
    }
    keys[left + right - half..right].copy_from_slice(&spare[left..]);
    inversions
}
