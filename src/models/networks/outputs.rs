//! What a network's last layer stands for, and the way from its raw output to an answer.

use ndarray::{Array2, ArrayD};

use crate::data::design::{Response, Scaling, Target};
use crate::data::{Cells, stored};
use crate::kernels::models::networks::lines;
use crate::kernels::models::networks::{Network, summarize};
use crate::kernels::stats::descriptive::{argmax, softmax};

const ROW_MAJOR: &str = "a layer's output is row-major";

pub struct Outputs {
    pub target: Target,
    /// The shape of one row's target: empty for a single value.
    pub shape: Vec<usize>,
    /// Of a number target, for each unit of the last layer.
    pub scaling: Option<Scaling>,
}
stored!(Outputs { target, shape, scaling });

impl Outputs {
    /// Whether a loaded network's last layer gives what they stand for.
    pub fn suit(&self, network: &Network) -> bool {
        let stages = summarize(&network.input, &network.layers).unwrap_or_default();
        let Some(output @ [.., units]) = stages.last().map(|stage| &stage.output[..]) else {
            return false;
        };
        let cells = |shape: &[usize]| shape.iter().copied().fold(1, usize::saturating_mul);
        let classes = self.target.class_count();
        (classes == 0 || classes == *units)
            && cells(output) == cells(&self.shape).saturating_mul(classes.max(1))
            && self.scaling.iter().all(|scaling| scaling.centers.len() == *units)
    }

    pub fn classifies(&self) -> bool {
        self.target.classes.is_some()
    }

    pub fn is_one_a_row(&self) -> bool {
        matches!(self.shape[..], [] | [1])
    }

    /// The units of a last layer that answers for all of the target's axes after the first
    /// `skipped`.
    pub fn units(&self, skipped: usize) -> usize {
        if self.classifies() {
            self.target.class_count()
        } else {
            self.shape.iter().skip(skipped).product()
        }
    }

    /// The answers, on the target's own scale and of its kind.
    pub fn decode(&self, raw: &ArrayD<f64>) -> Cells {
        self.target.decode(self.response(raw))
    }

    /// The winning classes, or the numbers with their scaling undone. A tie goes to the earlier
    /// class.
    pub fn response(&self, raw: &ArrayD<f64>) -> Response {
        let lines = lines(raw);
        if self.classifies() {
            let winners =
                lines.outer_iter().map(|scores| argmax(scores.as_slice().expect(ROW_MAJOR)) as u32);
            Response::Classes(winners.collect())
        } else {
            Response::Numbers(match &self.scaling {
                Some(scaling) => scaling.undo(lines).into_iter().collect(),
                None => lines.iter().copied().collect(),
            })
        }
    }
}

/// The softmax of the last layer's units, in a line for each row or step.
pub fn probabilities(raw: &ArrayD<f64>) -> Array2<f64> {
    let mut lines = lines(raw).to_owned();
    for mut line in lines.rows_mut() {
        softmax(line.as_slice_mut().expect(ROW_MAJOR));
    }
    lines
}
