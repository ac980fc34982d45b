//! Gradient boosting on histograms, with the arithmetic of scikit-learn's `HistGradientBoosting`.
//!
//! `binning` turns the inputs into bytes, which `binned` lays out. In each round the `booster` has a
//! `grower` make a tree for each output of the `loss`: rows move down it in their `shard`, their
//! `gradients` fill a `histogram` with fixed-point `sums`, and the `examiner` has `search` find the best
//! split in that. `tuning` chooses what the caller leaves open.

mod binned;
mod binning;
mod booster;
mod examiner;
mod gradients;
mod grower;
mod histogram;
mod jobs;
mod loss;
mod search;
mod shard;
mod sums;
#[cfg(test)]
mod tests;
mod tuning;

use std::borrow::Cow;

use self::binned::Binned;
use self::booster::{Booster, Problem};
use self::grower::Node;
pub use self::loss::Loss;
use super::ensemble::{Ensemble, Inputs, Tree};
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::stats::descriptive::{sum, sum_of};
use crate::kernels::stats::random::Random;

/// The rows that a level needs to be judged alone, as in scikit-learn.
const SUPPORT: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Settings {
    pub rounds: usize,
    /// Above 0 and at most 1, as are the shares.
    pub rate: f64,
    /// At least 2.
    pub leaves: usize,
    pub depth: Option<usize>,
    /// At least 1.
    pub min_leaf: usize,
    pub ridge: f64,
    pub row_share: f64,
    pub input_share: f64,
}

/// The settings that the fit is to choose for itself, besides the rounds.
#[derive(Clone, Copy, Debug)]
pub struct Open {
    pub rate: bool,
    pub leaves: bool,
    pub min_leaf: bool,
    pub ridge: bool,
}

pub struct Fit {
    /// Its scores are the number, the log of a Poisson mean, the log odds of the second of two
    /// classes, or those of a softmax.
    pub ensemble: Ensemble,
    /// With those that it chose.
    pub settings: Settings,
    /// The training rows' mean loss after each round.
    pub history: Vec<f64>,
    /// Of the choice, if there were rows to hold out.
    pub validation: Option<Validation>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Validation {
    /// The sets of rows that were held out in turn, and the rows in them all.
    pub folds: usize,
    pub rows: usize,
    /// Their least mean loss.
    pub loss: f64,
}

/// There is at least one input, and a row with weight. With something `open` the fit is wary: it chooses
/// the rounds, and keeps splits from fitting noise.
pub fn fit(
    inputs: &Inputs,
    loss: Loss,
    weights: Option<&[f64]>,
    settings: Settings,
    open: Option<Open>,
    mut random: Random,
    monitor: &dyn Monitor,
) -> Result<Fit, Halt> {
    monitor.reserve(Problem::size(inputs.rows, inputs.columns.len()))?;
    let (weights, weight_unit) = weights.map_or((None, 1.0), |weights| {
        let (weights, unit) = near_one(weights, 10.0);
        (Some(weights), unit)
    });
    // Only counts set the size of a hessian.
    let leeway = if let Loss::Poisson(_) = loss { 10.0 } else { 1e20 };
    let (amounts, unit) = near_one(loss.amounts(), leeway);
    let (weights, loss) = (weights.as_deref(), loss.of_amounts(&amounts));
    let ridge_unit = weight_unit * if let Loss::Poisson(_) = loss { unit } else { 1.0 };
    let settings = Settings { ridge: settings.ridge / ridge_unit, ..settings };
    let work = inputs.rows * inputs.columns.len() * loss.outputs();
    let mut fit = jobs::in_pool(if open.is_some() { jobs::MUCH } else { work }, || {
        let rows = weights.map_or(inputs.rows, |all| all.iter().filter(|&&one| one > 0.0).count());
        let support = match open {
            // Of a handful of rows, every level is rare.
            Some(_) => SUPPORT.min(rows.div_ceil(2 * SUPPORT)),
            None => SUPPORT.min(settings.min_leaf),
        };
        let binned = Binned::new(inputs, weights, support);
        let problem = Problem { binned: &binned, loss, weights, rows, is_wary: open.is_some() };
        let (settings, validation) = match open {
            Some(open) => tuning::choose(problem, settings, open, &mut random, monitor)?,
            None => (settings, None),
        };
        let (ensemble, history) = learn(problem, settings, unit, random, monitor)?;
        Ok(Fit { ensemble, settings, history, validation })
    })?;
    fit.settings.ridge *= ridge_unit;
    let losses = fit.history.iter_mut().chain(fit.validation.as_mut().map(|held| &mut held.loss));
    losses.for_each(|value| *value *= if let Loss::Squared(_) = loss { unit * unit } else { unit });
    Ok(fit)
}

/// The numbers in a unit in which their mean size is within a factor `leeway` of 1, and that unit. It
/// is a power of 2, so no digit changes; but no square overflows, and a hessian is about a count.
fn near_one(numbers: &[f64], leeway: f64) -> (Cow<'_, [f64]>, f64) {
    let count = numbers.len() as f64;
    let size = sum_of(numbers, |number| number.abs() / count);
    if size == 0.0 || (1.0 / leeway..=leeway).contains(&size) {
        return (numbers.into(), 1.0);
    }
    let unit = 2f64.powi(size.log2().clamp(-1000.0, 1000.0) as i32);
    (numbers.iter().map(|number| number / unit).collect(), unit)
}

/// The ensemble, for a target in this `unit`, and the mean loss after each round.
fn learn(
    problem: Problem,
    settings: Settings,
    unit: f64,
    mut random: Random,
    monitor: &dyn Monitor,
) -> Result<(Ensemble, Vec<f64>), Halt> {
    const NODE_SIZE: f64 = 32.0;
    let Problem { binned, loss, weights, .. } = problem;
    let nodes = 2.0 * problem.most_leaves(&settings) as f64 + 4.0;
    let model_size = NODE_SIZE * nodes * settings.rounds as f64 * loss.outputs() as f64;
    monitor.reserve(Booster::size(&problem, &settings, 1) + model_size)?;
    let mut booster = Booster::new(problem, settings, [None], &mut random);
    let (shift, stretch) = if let Loss::Poisson(_) = loss { (unit.ln(), 1.0) } else { (0.0, unit) };
    let base = booster.start().iter().map(|start| shift + stretch * start).collect();
    let total = weights.map_or(binned.rows as f64, sum);
    let (mut trees, mut history) = (Vec::new(), Vec::new());
    let mut gains = vec![0.0; binned.binnings.len()];
    for round in 1..=settings.rounds {
        for (output, nodes) in booster.round(monitor)?.into_iter().enumerate() {
            let splits = nodes.iter().filter_map(|node| node.split.as_ref());
            splits.for_each(|split| gains[split.input] += split.gain);
            trees.push(stored_form(&nodes, output, stretch, binned));
        }
        history.push(booster.loss() / total);
        monitor.report(round, settings.rounds, None);
    }
    Ok((Ensemble::new(base, trees, &gains), history))
}

/// A grown tree in terms of the inputs' own values, with its leaves' values times `stretch`.
fn stored_form(nodes: &[Node], output: usize, stretch: f64, binned: &Binned) -> Tree {
    let mut weights = Vec::from_iter(nodes.iter().map(|node| node.weight));
    let mut splits = Vec::new();
    for (at, node) in nodes.iter().enumerate().rev() {
        if let Some(split) = &node.split {
            weights[at] = weights[split.left] + weights[split.left + 1];
            splits.push((at, split));
        }
    }
    splits.sort_unstable_by_key(|(_, split)| split.left);
    let mut tree = Tree::new(weights[0]);
    for (at, split) in splits {
        let question = binned.binnings[split.input].unbinned(split.input, &split.cut);
        tree.split(at, question, [weights[split.left], weights[split.left + 1]]);
    }
    for (at, leaf) in nodes.iter().enumerate().filter(|(_, node)| node.split.is_none()) {
        tree.set_value(at, output, stretch * leaf.value);
    }
    tree.shrink_to_fit();
    tree
}
