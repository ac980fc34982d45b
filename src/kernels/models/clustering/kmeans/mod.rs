//! k-means by Lloyd's method: assign each row to its nearest centre, average, and repeat.

mod cluster_sums;
mod hamerly;
mod lloyd;
mod seeding;
#[cfg(test)]
mod tests;

use std::sync::Mutex;

use ndarray::{Array2, ArrayView2, Axis};

use self::hamerly::{Points, nearest_two};
use self::lloyd::Run;
pub use self::seeding::Start;
use super::labels::Numbering;
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::exec::parallel::{blocks, par_map};
use crate::kernels::geometry::duplicates::distinct_rows;
use crate::kernels::simd::panels::{Panels, row};
use crate::kernels::simd::vectorized;
use crate::kernels::stats::random::Random;

/// The rows in one job of a pass over the data.
const BLOCK: usize = 2048;

/// The restarts that may be under way at once.
const RESTART_BATCH: usize = 64;

#[derive(Clone, Debug)]
pub struct Settings {
    /// At least 1.
    pub k: usize,
    pub start: Start,
    /// At least 1. Given centres make one run whatever this says.
    pub restarts: usize,
    /// At least 1. Without it, a run goes on until no label changes.
    pub iterations: Option<usize>,
}

/// The best run. Clusters are numbered by first appearance, and none is empty.
#[derive(Clone, Debug, PartialEq)]
pub struct KMeans {
    pub centers: Array2<f64>,
    /// The clusters in their starting order. A row equally near two centres goes to the earlier.
    pub precedence: Vec<usize>,
    /// What `predict` gives for the training rows.
    pub labels: Vec<usize>,
    pub sizes: Vec<usize>,
    pub inertia: f64,
    /// The inertia after each round of assigning and averaging, the one that changed nothing too.
    pub history: Vec<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, derive_more::From)]
pub enum Error {
    TooFewDistinctRows {
        distinct: usize,
    },
    /// Rows are so far apart or so close that squared distances leave the range of floats.
    OutOfRange,
    NotConverged {
        iterations: usize,
    },
    #[from]
    Halted(Halt),
}

/// `x` has at least one column.
pub fn fit(
    x: ArrayView2<f64>,
    settings: &Settings,
    random: &mut Random,
    monitor: &dyn Monitor,
) -> Result<KMeans, Error> {
    fit_with_start(x, settings, random, monitor).map(|(fit, _)| fit)
}

/// Also gives the centres from which the best run began.
pub fn fit_with_start(
    x: ArrayView2<f64>,
    settings: &Settings,
    random: &mut Random,
    monitor: &dyn Monitor,
) -> Result<(KMeans, Array2<f64>), Error> {
    let distinct = distinct_rows(x, 0..x.nrows()).take(settings.k).count();
    if distinct < settings.k {
        return Err(Error::TooFewDistinctRows { distinct });
    }
    let given = settings.start.given();
    let points = Points::new(x, given, monitor)?;
    let filter = settings.start.filter(x, monitor)?;
    let restarts = if given.is_some() { 1 } else { settings.restarts };
    let work = x.len().saturating_mul(settings.k).saturating_mul(restarts).saturating_mul(8);

    let best = Mutex::new(Best::default());
    for batch in blocks(restarts, RESTART_BATCH) {
        par_map(batch.map(|restart| (restart, random.fork())), work, |(restart, mut random)| {
            let start =
                settings.start.centers(x, settings.k, filter.as_ref(), &mut random, monitor)?;
            let progress = |done, inertia| {
                if restarts == 1 {
                    let total = settings.iterations.unwrap_or(done + 1);
                    monitor.report(done, total, Some(("inertia", inertia)));
                }
            };
            let run = lloyd::run(&points, start, settings.iterations, progress, monitor)?;
            let finished = best.lock().expect("no run panics").consider(restart, run);
            monitor.advance(finished, restarts).map_err(Error::from)
        })?;
    }
    let best = best.into_inner().expect("no run panics");
    let (_, run) = best.leader.expect("there is at least one restart");
    let start = run.start.clone();
    Ok((KMeans::numbered(run), start))
}

/// The run of least inertia, and of equals the earliest, in whatever order they finish.
#[derive(Default)]
struct Best {
    leader: Option<(usize, Run)>,
    finished: usize,
}

impl Best {
    /// Returns the number of runs seen.
    fn consider(&mut self, restart: usize, run: Run) -> usize {
        let rank = (run.inertia, restart);
        if self.leader.as_ref().is_none_or(|(number, leader)| rank < (leader.inertia, *number)) {
            self.leader = Some((restart, run));
        }
        self.finished += 1;
        self.finished
    }
}

impl KMeans {
    fn numbered(run: Run) -> Self {
        let mut numbering = Numbering::new(run.centers.nrows());
        let labels = run.labels.into_iter().map(|center| numbering.label(center)).collect();
        Self {
            centers: run.centers.select(Axis(0), &numbering.codes),
            precedence: numbering.labels_by_code(),
            labels,
            sizes: numbering.sizes,
            inertia: run.inertia,
            history: run.history,
        }
    }

    pub fn iterations(&self) -> usize {
        self.history.len()
    }

    /// The nearest centre to each row.
    pub fn predict(&self, x: ArrayView2<f64>, monitor: &dyn Monitor) -> Result<Vec<usize>, Error> {
        let centers = self.precedence.iter().map(|&label| row(self.centers.view(), label));
        let centers = Panels::new(centers, x.ncols());
        let label = |position| {
            monitor.check()?;
            let (center, [least, _]) =
                vectorized!(simd => nearest_two(simd, &centers, row(x, position)));
            if least.is_finite() { Ok(self.precedence[center]) } else { Err(Error::OutOfRange) }
        };
        let work = x.nrows().saturating_mul(self.centers.len());
        let labels = par_map(blocks(x.nrows(), BLOCK), work, |positions| {
            positions.map(label).collect::<Result<Vec<_>, _>>()
        })?;
        Ok(labels.concat())
    }
}
