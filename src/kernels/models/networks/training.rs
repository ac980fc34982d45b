//! Mini-batch training with early stopping. A large batch is cut into shards, whose number depends
//! on the shapes alone; threads work out a gradient for each, and these are summed in order.

use ndarray::ArrayViewD;
use rayon::prelude::*;

use super::backpropagation::{self, Replica};
use super::optimizer::OptimizerState;
use super::stack::Stack;
use super::{History, NetworkError, Precision, Settings, Split, Targets};
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::simd::Real;
use crate::kernels::stats::random::Random;

/// Training has diverged when it ends with this many times the loss that it began with.
const DIVERGENCE_FACTOR: f64 = 1e3;
/// The rows on which the loss before training is measured.
const INITIAL_LOSS_ROWS: usize = 64;
/// Multiplications in a shard's forward pass, below which handing it over costs too much.
const SHARD_WORK: f64 = 3e5;

/// Rows in each half of a batch, below which the products lose their speed.
const HALF_ROWS: usize = 8;

/// Rows in a shard when there are more than two: every shard adds a whole gradient to be summed.
const SHARD_ROWS: usize = 64;

const MOST_SHARDS: usize = 8;

/// A power of two, which most machines can divide evenly.
fn shard_count(stack: &Stack, batch: usize) -> usize {
    let by_work = (batch as f64 * stack.work_per_row() / SHARD_WORK) as usize;
    let by_rows = (batch / HALF_ROWS).min(2).max(batch / SHARD_ROWS);
    1 << by_work.min(by_rows).clamp(1, MOST_SHARDS).ilog2()
}

pub(super) fn bytes_needed(stack: &Stack, rows: usize, settings: &Settings) -> f64 {
    let parameters = stack.parameter_count() as f64;
    let shards = shard_count(stack, settings.batch.min(rows)) as f64;
    let shard = parameters + 2.0 * backpropagation::cells_needed(stack, rows);
    let cell = if settings.bits == Precision::Single { 4.0 } else { 8.0 };
    // The start and the result; then the current and the best parameters, and two moments.
    2.0 * 8.0 * parameters + cell * (4.0 * parameters + shards * shard)
}

/// Gives the parameters that training in the precision `T` leads to from `start`.
pub(super) fn train<T: Real>(
    stack: &Stack,
    x: ArrayViewD<f64>,
    targets: &Targets,
    start: &[f64],
    settings: &Settings,
    mut random: Random,
    monitor: &dyn Monitor,
) -> Result<(Vec<f64>, History), NetworkError> {
    let Split { training: rows, held_out } = settings.split(x.shape()[0])?;
    let x = x.as_slice().expect("inputs are in standard layout");
    stack.check_ids::<T>(x)?;
    check_range::<T>(x.iter().chain(start))?;
    if let Targets::Numbers(values) = targets {
        check_range::<T>(values)?;
    }
    let shard_count = shard_count(stack, settings.batch.min(rows.len()));
    let trainer = Trainer {
        data: Data { x, targets, rows_per_pass: backpropagation::rows_per_pass(stack), monitor },
        shards: (0..shard_count).map(|_| Shard::new(stack, &mut random)).collect(),
        optimizer: OptimizerState::new(
            start.iter().map(|&cell| T::from_f64(cell)).collect(),
            settings,
        ),
        settings,
        history: History::default(),
    };
    let run = || trainer.run(rows, &held_out, random);
    // From inside the pool a batch is handed over without putting a thread to sleep.
    if shard_count > 1 { rayon::scope(|_| run()) } else { run() }
}

fn check_range<'a, T: Real>(values: impl IntoIterator<Item = &'a f64>) -> Result<(), NetworkError> {
    match values.into_iter().find(|value| value.abs() > T::max_value().into_f64()) {
        Some(&value) => Err(NetworkError::TooLarge { value }),
        None => Ok(()),
    }
}

struct Trainer<'a, 'y, T> {
    data: Data<'a, 'y>,
    shards: Vec<Shard<'a, T>>,
    optimizer: OptimizerState<'a, T>,
    settings: &'a Settings,
    history: History,
}

/// What every shard reads.
struct Data<'a, 'y> {
    x: &'a [f64],
    targets: &'a Targets<'y>,
    rows_per_pass: usize,
    monitor: &'a dyn Monitor,
}

impl<T: Real> Trainer<'_, '_, T> {
    fn run(
        mut self,
        mut rows: Vec<usize>,
        held_out: &[usize],
        mut random: Random,
    ) -> Result<(Vec<f64>, History), NetworkError> {
        let (mut lowest, mut kept) = (f64::INFINITY, Vec::new());
        let initial =
            self.mean_loss(&rows[..rows.len().min(INITIAL_LOSS_ROWS)], Purpose::Measure)?;
        // A loss that starts near 0 may well grow many times over and still be small.
        let ceiling = DIVERGENCE_FACTOR * initial.max(1.0);
        for epoch in 1..=self.settings.epochs {
            if self.settings.shuffle {
                random.shuffle(&mut rows);
            }
            let mut watched = self.train_epoch(epoch, &rows)?;
            self.history.loss.push(watched);
            if !held_out.is_empty() {
                watched = self.mean_loss(held_out, Purpose::Measure)?;
                self.history.validation_loss.push(watched);
            }
            if !watched.is_finite() || self.optimizer.has_overflowed() {
                return Err(NetworkError::Diverged { epoch });
            }
            match self.settings.patience {
                Some(patience) if watched >= lowest => {
                    if epoch - self.history.kept_epoch >= patience {
                        break;
                    }
                }
                _ => {
                    (lowest, self.history.kept_epoch) = (watched, epoch);
                    kept.clone_from(&self.optimizer.parameters);
                }
            }
        }
        let kept_losses = &self.history.loss[..self.history.kept_epoch];
        if kept_losses.last().is_some_and(|&loss| loss > ceiling) {
            let epoch = kept_losses.iter().take_while(|&&loss| loss <= ceiling).count() + 1;
            return Err(NetworkError::Diverged { epoch });
        }
        Ok((kept.into_iter().map(T::into_f64).collect(), self.history))
    }

    /// Gives the mean loss of the rows as each was met.
    fn train_epoch(&mut self, epoch: usize, rows: &[usize]) -> Result<f64, NetworkError> {
        let all_rows = self.settings.epochs.saturating_mul(rows.len());
        let (mut total, mut seen) = (0.0, 0);
        for batch in rows.chunks(self.settings.batch) {
            total += self.mean_loss(batch, Purpose::Learn)? * batch.len() as f64;
            if !total.is_finite() {
                return Err(NetworkError::Diverged { epoch });
            }
            let gradients: Vec<&[T]> = self.shards.iter().map(|shard| &*shard.gradient).collect();
            self.optimizer.step(&gradients);
            seen += batch.len();
            let done = (epoch - 1) * rows.len() + seen;
            self.data.monitor.report(done, all_rows, Some(("loss", total / seen as f64)));
        }
        Ok(total / seen as f64)
    }

    fn mean_loss(&mut self, rows: &[usize], purpose: Purpose) -> Result<f64, Halt> {
        let (data, parameters, count) = (&self.data, &self.optimizer.parameters, self.shards.len());
        let run = |(index, shard): (usize, &mut Shard<T>)| {
            let own = &rows[index * rows.len() / count..(index + 1) * rows.len() / count];
            shard.run(data, parameters, own, rows.len(), purpose)
        };
        if let [shard] = &mut *self.shards {
            return run((0, shard));
        }
        let losses: Vec<_> = self.shards.par_iter_mut().enumerate().map(run).collect();
        losses.into_iter().sum()
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    /// The loss and its gradient.
    Learn,
    /// The loss alone, as prediction would see it.
    Measure,
}

struct Shard<'a, T> {
    learner: Replica<'a, T>,
    measurer: Replica<'a, T>,
    gradient: Vec<T>,
}

impl<'a, T: Real> Shard<'a, T> {
    fn new(stack: &'a Stack, random: &mut Random) -> Self {
        Self {
            learner: Replica::for_training(stack, random),
            measurer: Replica::new(stack),
            gradient: vec![T::zero(); stack.parameter_count()],
        }
    }

    /// The part of `rows` in the mean loss of a batch of `batch` rows.
    fn run(
        &mut self,
        data: &Data,
        parameters: &[T],
        rows: &[usize],
        batch: usize,
        purpose: Purpose,
    ) -> Result<f64, Halt> {
        let replica =
            if purpose == Purpose::Learn { &mut self.learner } else { &mut self.measurer };
        self.gradient.fill(T::zero());
        let mut loss = 0.0;
        for pass in rows.chunks(data.rows_per_pass) {
            data.monitor.check()?;
            let (output, output_gradient) =
                replica.forward(parameters, data.x, pass.iter().copied());
            loss += data.targets.loss(pass, batch, output, output_gradient);
            if purpose == Purpose::Learn {
                replica.backward(parameters, &mut self.gradient);
            }
        }
        Ok(loss)
    }
}
