//! Boosting, a round at a time: of all rows, or of several folds side by side.

use ndarray::{Array2, Axis, s};

use super::binned::{Binned, SHARD};
use super::gradients::Goal;
use super::grower::{Grower, Node};
use super::loss::Loss;
use super::{Settings, jobs};
use crate::kernels::exec::interrupt;
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::stats::descriptive::sum;
use crate::kernels::stats::random::Random;

/// Rows are assessed so many at a time, which keeps them in the cache.
const BLOCK: usize = 1024;

/// What is to be learnt.
#[derive(Clone, Copy)]
pub struct Problem<'a> {
    pub binned: &'a Binned,
    pub loss: Loss<'a>,
    pub weights: Option<&'a [f64]>,
    /// Those that have weight.
    pub rows: usize,
    /// Whether splits are kept from fitting noise, rather than being the best on the training rows.
    pub is_wary: bool,
}

pub struct Booster<'a> {
    problem: Problem<'a>,
    runs: Vec<Run<'a>>,
    /// They keep nothing from tree to tree, so any may grow any.
    growers: Vec<Grower<'a>>,
    random: Random,
}

/// One sum of trees.
struct Run<'a> {
    /// If it holds rows out: the problem's weights, but 0 for those. Its `loss` is theirs.
    fold: Option<&'a [f64]>,
    start: Vec<f64>,
    /// Outputs × rows, both.
    scores: Array2<f64>,
    predictions: Array2<f64>,
    loss: f64,
}

impl<'a> Booster<'a> {
    /// Makes a run for each of the `folds`, where `None` learns from all rows.
    pub fn new(
        problem: Problem<'a>,
        settings: Settings,
        folds: impl IntoIterator<Item = Option<&'a [f64]>>,
        random: &mut Random,
    ) -> Self {
        let runs = Vec::from_iter(folds.into_iter().map(|fold| {
            interrupt::checkpoint();
            let start = problem.loss.start(fold.or(problem.weights));
            let shape = (start.len(), problem.binned.rows);
            let scores = Array2::from_shape_fn(shape, |(output, _)| start[output]);
            Run { fold, start, scores, predictions: Array2::zeros(shape), loss: 0.0 }
        }));
        let growers = (0..problem.growers(runs.len())).map(|_| Grower::new(&problem, settings));
        let mut booster =
            Booster { problem, growers: growers.collect(), runs, random: random.fork() };
        booster.assess();
        booster
    }

    /// About the most bytes that one with so many `runs` takes, with its problem.
    pub fn size(problem: &Problem, settings: &Settings, runs: usize) -> f64 {
        let Binned { rows, binnings, .. } = problem.binned;
        Problem::size(*rows, binnings.len())
            + 16.0 * (runs * problem.loss.outputs()) as f64 * *rows as f64
            + problem.growers(runs) as f64 * Grower::size(problem, settings)
    }

    /// The first run's scores before any tree.
    pub fn start(&self) -> &[f64] {
        &self.runs[0].start
    }

    /// The weighted sum of the rows' losses, over all runs.
    pub fn loss(&self) -> f64 {
        self.runs.iter().map(|run| run.loss).sum()
    }

    /// Grows a tree for each output of each run.
    pub fn round(&mut self, monitor: &dyn Monitor) -> Result<Vec<Vec<Node>>, Halt> {
        let mut tasks = Vec::new();
        for Run { fold, scores, predictions, .. } in &mut self.runs {
            let (loss, weights) = (self.problem.loss, fold.or(self.problem.weights));
            let rows = scores.ncols();
            let both = scores.as_slice_mut().zip(predictions.as_slice());
            let (scores, predictions) = both.expect("an output's rows are together");
            for (output, scores) in scores.chunks_mut(rows).enumerate() {
                let predictions = &predictions[output * rows..][..rows];
                let goal = Goal { loss, output, predictions, weights };
                tasks.push((goal, scores, self.random.fork()));
            }
        }
        let share = tasks.len().div_ceil(self.growers.len());
        let mut teams = Vec::from_iter(self.growers.iter_mut().zip(tasks.chunks_mut(share)));
        let trees = jobs::each(&mut teams, jobs::MUCH, |_, (grower, tasks)| {
            let tasks = tasks.iter_mut();
            Vec::from_iter(
                tasks.map(|(goal, scores, random)| grower.grow(goal, scores, random, monitor)),
            )
        });
        let trees = trees.into_iter().flatten().collect::<Result<_, _>>()?;
        self.assess();
        Ok(trees)
    }

    fn assess(&mut self) {
        let work = 8 * self.runs.len() * self.runs[0].scores.len();
        jobs::each(&mut self.runs, work, |_, run| run.assess(&self.problem));
    }
}

impl Run<'_> {
    /// Brings the predictions and the loss up to date with the scores.
    fn assess(&mut self, problem: &Problem) {
        let mut blocks = Vec::from_iter(self.predictions.axis_chunks_iter_mut(Axis(1), BLOCK));
        let losses = jobs::each(&mut blocks, 4 * self.scores.len(), |place, predictions| {
            interrupt::checkpoint();
            let rows = place * BLOCK..place * BLOCK + predictions.ncols();
            let scores = self.scores.slice(s![.., rows.clone()]);
            let mut losses = problem.loss.assess(rows.clone(), scores, predictions.view_mut());
            if let Some(weights) = problem.weights {
                let weights = &weights[rows.clone()];
                losses.iter_mut().zip(weights).for_each(|(loss, weight)| *loss *= weight);
            }
            if let Some(fold) = self.fold {
                let pairs = losses.iter_mut().zip(&fold[rows]);
                pairs.for_each(|(loss, &weight)| *loss *= f64::from(weight == 0.0));
            }
            sum(&losses)
        });
        self.loss = sum(&losses);
    }
}

impl Problem<'_> {
    /// About the bytes of its bins, target and weights.
    pub fn size(rows: usize, inputs: usize) -> f64 {
        Binned::size(rows, inputs) + 16.0 * rows as f64
    }

    /// The steps in the histograms of one round's roots.
    pub fn work(&self) -> usize {
        self.rows * self.binned.binnings.len() * self.loss.outputs()
    }

    pub fn most_leaves(&self, settings: &Settings) -> usize {
        let by_depth = settings.depth.map_or(usize::MAX, |depth| 1 << depth.min(31));
        settings.leaves.min(by_depth).min(self.rows / settings.min_leaf).max(1)
    }

    /// A tree of few rows and inputs is too little work to share out, so threads take whole trees.
    fn growers(&self, runs: usize) -> usize {
        let (binned, trees) = (self.binned, runs * self.loss.outputs());
        let is_small = binned.rows <= 4 * SHARD && binned.cells() <= 1 << 15;
        if is_small { jobs::threads_for(jobs::MUCH).min(trees) } else { 1 }
    }
}
