//! Each training row, predicted by the trees that did not see it.

use ndarray::{Array2, Axis};

use super::Training;
use super::bag::RowSet;
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::exec::parallel::par_map;
use crate::kernels::models::ensemble::{Ensemble, Walker};
use crate::kernels::models::tree::Outcomes;

#[derive(Debug, PartialEq)]
pub struct OutOfBag {
    /// Those that some tree did not see.
    pub rows: Vec<u32>,
    /// For each of them, the mean of those trees' outputs.
    pub scores: Array2<f64>,
    /// After each tree, the error rate or mean squared error of the rows that have been judged so
    /// far. NaN while there are none.
    pub history: Vec<f64>,
}

/// Where one row stands after some of the trees.
#[derive(Clone, Copy, Default)]
struct Verdict {
    trees: u32,
    /// The output with the highest sum; of equals, the first.
    leader: usize,
    loss: f64,
}

/// `left_out` has each tree's unseen rows. The trees measure numbers in this `unit`.
pub fn judge(
    forest: &Ensemble,
    training: &Training,
    left_out: &[RowSet],
    unit: f64,
    monitor: &dyn Monitor,
) -> Result<OutOfBag, Halt> {
    let (rows, outputs, size) = (training.inputs.rows, training.outputs, forest.block_size());
    monitor.reserve(16.0 * rows as f64 * outputs as f64)?;
    let mut sums = Array2::zeros((rows, outputs));
    let mut verdicts = vec![Verdict::default(); rows];
    let cells = sums.as_slice_mut().expect("a new array is contiguous");
    let blocks = cells.chunks_mut(size * outputs).zip(verdicts.chunks_mut(size));
    let work = 16 * rows * forest.trees.len();
    // By block and tree: the sum of the losses so far, and the number of rows that have one.
    let running = par_map(blocks.zip((0..).step_by(size)), work, |((sums, verdicts), first)| {
        let range = first..first + verdicts.len();
        let block = training.inputs.block(range.clone());
        let mut walker = Walker::new(&block);
        let (mut unseen, mut losses, mut judged) = (Vec::new(), 0.0, 0.0);
        let trees = forest.trees.iter().zip(left_out).map(|(tree, left_out)| {
            unseen.clear();
            left_out.within(range.clone()).for_each(|row| unseen.push(row));
            for (row, leaf) in walker.descend(tree, unseen.iter().copied()) {
                let (sums, verdict) = (&mut sums[row * outputs..][..outputs], &mut verdicts[row]);
                (losses, judged) = (losses - verdict.loss, judged + f64::from(verdict.trees == 0));
                tree.for_values(leaf, |output, value| verdict.add(sums, output, value));
                verdict.conclude(sums, training.outcomes, first + row);
                losses += verdict.loss;
            }
            monitor.check().map(|()| [losses, judged])
        });
        trees.collect::<Result<Vec<_>, _>>()
    })?;
    let mean_loss = |tree: usize| {
        let total = |part: usize| running.iter().map(|block| block[tree][part]).sum::<f64>();
        (total(0) / total(1)).abs() * unit * unit
    };
    let judged = Vec::from_iter((0..rows).filter(|&row| verdicts[row].trees > 0));
    let mut scores = sums.select(Axis(0), &judged);
    for (mut scores, &row) in scores.outer_iter_mut().zip(&judged) {
        scores /= f64::from(verdicts[row].trees) / unit;
    }
    let history = (0..forest.trees.len()).map(mean_loss).collect();
    Ok(OutOfBag { rows: judged.into_iter().map(|row| row as u32).collect(), scores, history })
}

impl Verdict {
    #[inline(always)]
    fn add(&mut self, sums: &mut [f64], output: usize, value: f64) {
        sums[output] += value;
        let (own, highest) = (sums[output], sums[self.leader]);
        let leads = (own > highest) | ((own == highest) & (output < self.leader));
        self.leader = std::hint::select_unpredictable(leads, output, self.leader);
    }

    /// Counts a tree whose values have been added.
    #[inline(always)]
    fn conclude(&mut self, sums: &[f64], outcomes: Outcomes, row: usize) {
        self.trees += 1;
        self.loss = match outcomes {
            Outcomes::Classes(classes) => f64::from(self.leader != classes.codes[row] as usize),
            Outcomes::Numbers(y) => (sums[0] / f64::from(self.trees) - y[row]).powi(2),
        };
    }
}
