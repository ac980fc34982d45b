//! What a network's last layer stands for, and the way from its raw output to an answer.

use ndarray::{Array2, ArrayD, ArrayView2};

use crate::data::design::{Response, Scaling, Target};
use crate::data::{Cells, stored};

pub struct Outputs {
    pub target: Target,
    /// The shape of one row's target: empty for a single value.
    pub shape: Vec<usize>,
    /// Of a number target, for each unit of the last layer.
    pub scaling: Option<Scaling>,
}
stored!(Outputs { target, shape, scaling });

impl Outputs {
    pub fn classifies(&self) -> bool {
        self.target.classes.is_some()
    }

    pub fn is_one_a_row(&self) -> bool {
        matches!(self.shape[..], [] | [1])
    }

    /// The units of a last layer that answers for all of the target's axes after the first `skipped`.
    pub fn units(&self, skipped: usize) -> usize {
        if self.classifies() {
            self.target.class_count()
        } else {
            self.shape.iter().skip(skipped).product()
        }
    }

    /// The answers, on the target's own scale and of its kind. A tie goes to the earlier class.
    pub fn decode(&self, raw: &ArrayD<f64>) -> Cells {
        let lines = by_unit(raw);
        let response = if self.classifies() {
            let winners = lines.outer_iter().map(|scores| {
                let better = |best, class| if scores[class] > scores[best] { class } else { best };
                (1..scores.len()).fold(0, better) as u32
            });
            Response::Classes(winners.collect())
        } else {
            Response::Numbers(match &self.scaling {
                Some(scaling) => scaling.undo(lines).into_iter().collect(),
                None => lines.iter().copied().collect(),
            })
        };
        self.target.decode(response)
    }
}

/// A line for each row or step, and a column for each unit of the last layer.
pub fn by_unit(raw: &ArrayD<f64>) -> ArrayView2<'_, f64> {
    let units = raw.shape()[raw.ndim() - 1];
    raw.view().into_shape_with_order((raw.len() / units, units)).expect("outputs are row-major")
}

/// The softmax of each line of `by_unit`.
pub fn probabilities(raw: &ArrayD<f64>) -> Array2<f64> {
    let mut lines = by_unit(raw).to_owned();
    for mut line in lines.rows_mut() {
        let highest = line.fold(f64::NEG_INFINITY, |highest, &score| highest.max(score));
        line.mapv_inplace(|score| (score - highest).exp());
        line /= line.sum();
    }
    lines
}
