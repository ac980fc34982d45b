//! Split criteria, Gini impurity and squared error: a node's impurity, and the gain of each split.

use super::ranks::Entry;
use super::sides::Sides;
use crate::kernels::exec::interrupt;
use crate::kernels::stats::moments::Classes;

/// The entries between two chances to stop.
pub const STRETCH: usize = 1 << 16;

/// With checkpoints, which cost next to nothing under `for_each` or `sum`.
pub fn rows_of(entries: &[Entry]) -> impl Iterator<Item = usize> + Clone {
    entries.chunks(STRETCH).flat_map(|stretch| {
        if stretch.len() == STRETCH {
            interrupt::checkpoint();
        }
        stretch.iter().map(|entry| entry.row as usize)
    })
}

pub trait Criterion: Sync {
    /// The numbers that sum up a node.
    fn outputs(&self) -> usize;

    /// The output that a row adds to, and how much. A node's values are the means of these.
    fn outcome(&self, row: usize) -> (usize, f64);

    fn weight(&self, _row: usize) -> f64 {
        1.0
    }

    fn total_weight(&self, entries: &[Entry]) -> f64 {
        entries.len() as f64
    }

    /// What to take from the outcomes in a node with these `values`, so that their sums lose no digits.
    fn origin(&self, values: &[f64]) -> f64;

    /// Fills `values`, which are zeros, and gives the impurity: exactly 0 for a pure node.
    fn summarize(&self, entries: &[Entry], values: &mut [f64]) -> f64;

    /// For a node with these `values`: a function that moves a row to the left side, and gives the
    /// fall in impurity times weight if the node were split after it.
    fn sweep(&self, entries: &[Entry], values: &[f64]) -> impl FnMut(u32) -> f64;
}

pub struct Gini<'a>(pub Classes<'a>);

impl Criterion for Gini<'_> {
    fn outputs(&self) -> usize {
        self.0.count
    }

    fn outcome(&self, row: usize) -> (usize, f64) {
        (self.0.codes[row] as usize, 1.0)
    }

    /// Counts are exact as they are.
    fn origin(&self, _: &[f64]) -> f64 {
        0.0
    }

    fn summarize(&self, entries: &[Entry], proportions: &mut [f64]) -> f64 {
        rows_of(entries).for_each(|row| proportions[self.0.codes[row] as usize] += 1.0);
        proportions.iter_mut().for_each(|proportion| *proportion /= entries.len() as f64);
        proportions.iter().map(|proportion| proportion * (1.0 - proportion)).sum()
    }

    /// The sums of squared counts on both sides are kept up to date in whole numbers.
    fn sweep(&self, entries: &[Entry], proportions: &[f64]) -> impl FnMut(u32) -> f64 {
        let rows = entries.len();
        let sides =
            proportions.iter().map(|proportion| [0, (proportion * rows as f64 + 0.5) as i64]);
        let mut counts: Vec<[i64; 2]> = sides.collect();
        let mut squares = [0, counts.iter().map(|count| count[1] * count[1]).sum()];
        let (mut left, mut right, whole) = (0.0, rows as f64, squares[1] as f64 / rows as f64);
        move |row| {
            let count = &mut counts[self.0.codes[row as usize] as usize];
            squares = [squares[0] + 2 * count[0] + 1, squares[1] - 2 * count[1] + 1];
            *count = [count[0] + 1, count[1] - 1];
            (left, right) = (left + 1.0, right - 1.0);
            (squares[0] as f64 * right + squares[1] as f64 * left) / (left * right) - whole
        }
    }
}

/// Of numbers whose squares are in range.
pub struct SquaredError(pub Vec<f64>);

impl Criterion for SquaredError {
    fn outputs(&self) -> usize {
        1
    }

    fn outcome(&self, row: usize) -> (usize, f64) {
        (0, self.0[row])
    }

    fn origin(&self, mean: &[f64]) -> f64 {
        mean[0]
    }

    fn summarize(&self, entries: &[Entry], mean: &mut [f64]) -> f64 {
        let numbers = rows_of(entries).map(|row| self.0[row]);
        let (first, rows) = (self.0[entries[0].row as usize], entries.len() as f64);
        mean[0] = first + numbers.clone().map(|number| number - first).sum::<f64>() / rows;
        numbers.map(|number| (number - mean[0]).powi(2)).sum::<f64>() / rows
    }

    /// Far from the origin the mean is too coarse to tell equal splits from unequal ones, so what the
    /// deviations from it add up to is taken out as well.
    fn sweep(&self, entries: &[Entry], mean: &[f64]) -> impl FnMut(u32) -> f64 {
        let deviation = move |row: u32| self.0[row as usize] - mean[0];
        let (mut sum, mut left, rows) = (0.0, 0.0, entries.len() as f64);
        let rest = rows_of(entries).map(|row| deviation(row as u32)).sum::<f64>() / rows;
        move |row| {
            (sum, left) = (sum + (deviation(row) - rest), left + 1.0);
            sum * sum * rows / (left * (rows - left))
        }
    }
}

/// Either criterion, with a weight above 0 for each row that it is asked about.
pub struct Weighted<'a, C>(pub C, pub &'a [f64]);

impl<C: Criterion> Weighted<'_, C> {
    /// A row's output, and its weighted outcome from `origin`.
    fn amount(&self, row: usize, origin: f64) -> (usize, f64) {
        let (output, outcome) = self.outcome(row);
        (output, self.weight(row) * (outcome - origin))
    }

    fn add_up(&self, entries: &[Entry], origin: f64, totals: &mut [f64]) {
        let amounts = rows_of(entries).map(|row| self.amount(row, origin));
        amounts.for_each(|(output, amount)| totals[output] += amount);
    }
}

impl<C: Criterion> Criterion for Weighted<'_, C> {
    fn outputs(&self) -> usize {
        self.0.outputs()
    }

    fn outcome(&self, row: usize) -> (usize, f64) {
        self.0.outcome(row)
    }

    fn weight(&self, row: usize) -> f64 {
        self.1[row]
    }

    fn total_weight(&self, entries: &[Entry]) -> f64 {
        rows_of(entries).map(|row| self.weight(row)).sum()
    }

    fn origin(&self, values: &[f64]) -> f64 {
        self.0.origin(values)
    }

    fn summarize(&self, entries: &[Entry], values: &mut [f64]) -> f64 {
        let origin = self.origin(&[self.outcome(entries[0].row as usize).1]);
        let weight = self.total_weight(entries);
        self.add_up(entries, origin, values);
        values.iter_mut().for_each(|value| *value = origin + *value / weight);
        let [mean] = *values else {
            return values.iter().map(|proportion| proportion * (1.0 - proportion)).sum();
        };
        let square = |row| self.weight(row) * (self.outcome(row).1 - mean).powi(2);
        rows_of(entries).map(square).sum::<f64>() / weight
    }

    fn sweep(&self, entries: &[Entry], values: &[f64]) -> impl FnMut(u32) -> f64 {
        let (origin, mut totals) = (self.origin(values), vec![0.0; values.len()]);
        self.add_up(entries, origin, &mut totals);
        let sums = vec![[0.0; 2]; values.len()];
        let mut sides =
            Sides::new(sums, totals.into_iter().enumerate(), self.total_weight(entries));
        move |row| {
            let (output, amount) = self.amount(row as usize, origin);
            sides.move_left(output, self.weight(row as usize), amount);
            sides.gain()
        }
    }
}
