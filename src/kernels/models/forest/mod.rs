//! Breiman's random forest: each tree is grown on a bootstrap sample, and tries a few inputs, drawn
//! afresh, at each split. The trees are grown in parallel.
//!
//! `bag` draws a sample. `grower` divides it, by the best of the `cuts` through an input's
//! `tallies` or `histogram`. `out_of_bag` judges each row by the trees that did not see it.

mod bag;
mod cuts;
mod grower;
mod histogram;
mod out_of_bag;
mod tallies;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::sync::atomic::{AtomicUsize, Ordering};

use self::bag::Urn;
pub use self::out_of_bag::OutOfBag;
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::exec::parallel::par_map;
use crate::kernels::models::ensemble::{Ensemble, GAP, Input, Inputs, shares};
use crate::kernels::models::tree::outcomes::{Scaled, counted_rows};
use crate::kernels::models::tree::ranks::presorted;
use crate::kernels::models::tree::{self, Outcomes};
use crate::kernels::stats::random::Random;

/// The arithmetic steps that a cell costs to sort, or a row to take down a growing tree, roughly.
const ROW_WORK: usize = 128;
/// What a stored node takes, and a row of a tree that is being grown.
const NODE_BYTES: f64 = 24.0;
const GROWING_BYTES: f64 = 128.0;

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub trees: usize,
    /// How many are tried at a split, not counting those that cannot split there.
    pub inputs: usize,
    pub limits: tree::Settings,
}

/// What all the trees are grown from.
struct Training<'a, 'x> {
    inputs: &'a Inputs<'x>,
    /// By input and row: a number's rank, a level's code, or `GAP`.
    keys: Vec<Cow<'a, [u32]>>,
    /// Numbers are in a unit that keeps their squares in range.
    outcomes: Outcomes<'a>,
    outputs: usize,
}

/// The ensemble's outputs are the classes' probabilities, or the one number.
///
/// There are fewer than 2^31 rows, and at least one has a weight above 0.
pub fn fit(
    inputs: &Inputs,
    outcomes: Outcomes,
    weights: Option<&[f64]>,
    settings: Settings,
    random: &mut Random,
    monitor: &dyn Monitor,
) -> Result<(Ensemble, OutOfBag), Halt> {
    let (width, trees) = (inputs.columns.len(), settings.trees);
    let each_row = 4.0 * width as f64 + GROWING_BYTES + trees as f64 / 8.0;
    monitor.reserve(inputs.rows as f64 * each_row + trees as f64 * (8.0 * width as f64 + 256.0))?;
    let weights = weights.map(Scaled::weights);
    let rows = counted_rows(inputs.rows, weights.as_ref());
    let scaled;
    let (outcomes, outputs, unit) = match outcomes {
        Outcomes::Classes(classes) => (outcomes, classes.count, 1.0),
        Outcomes::Numbers(y) => {
            scaled = Scaled::targets(y, &rows);
            (Outcomes::Numbers(&scaled.numbers), 1, scaled.unit)
        }
    };
    let keys = par_map(inputs.columns.iter(), ROW_WORK * rows.len() * width, |input| {
        monitor.check().map(|()| keys_of(input, &rows))
    })?;
    let training = Training { inputs, keys, outcomes, outputs };
    let urn = Urn::new(inputs.rows, &rows, weights.as_ref().map(|weights| &weights.numbers[..]));

    let (streams, done) = ((0..trees).map(|_| random.fork()), AtomicUsize::new(0));
    let work = (ROW_WORK * rows.len()).saturating_mul(trees);
    let grown = par_map(streams, work, |mut random| {
        let (samples, left_out) = urn.draw(outcomes, &mut random);
        let (tree, gains) = grower::grow(&training, samples, settings, random, monitor)?;
        // The trees are much of a size, so the first tells whether all will fit.
        monitor.reserve(NODE_BYTES * tree.size() as f64 * trees as f64)?;
        monitor.advance(done.fetch_add(1, Ordering::Relaxed) + 1, trees)?;
        Ok((tree, (gains, left_out)))
    })?;
    let (members, (gains, left_out)): (_, (Vec<Vec<f64>>, Vec<_>)) = grown.into_iter().unzip();
    let gains = Vec::from_iter((0..width).map(|input| gains.iter().map(|own| own[input]).sum()));
    let (base, divisor) = (vec![0.0; outputs], trees as f64 / unit);
    let forest = Ensemble { base, trees: members, divisor, importance: shares(&gains) };
    let judged = out_of_bag::judge(&forest, &training, &left_out, unit, monitor)?;
    Ok((forest, judged))
}

fn keys_of<'a>(input: &'a Input, rows: &[u32]) -> Cow<'a, [u32]> {
    match input {
        Input::Levels { codes, .. } => codes.into(),
        Input::Numbers(numbers) => {
            let mut ranks = vec![GAP; numbers.len()];
            for entry in presorted(numbers.view(), rows) {
                ranks[entry.row as usize] = entry.rank;
            }
            ranks.into()
        }
    }
}
