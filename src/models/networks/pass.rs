//! One row on its way through a fitted network, for `explain` and for the pictures of its insides.

use std::rc::Rc;

use ndarray::{ArrayD, ArrayView3, Axis};

use super::inputs::Inputs;
use super::model::NeuralNetwork;
use super::wording;
use crate::data::design::Rows;
use crate::data::{Tensor, Text};
use crate::kernels::models::networks::Trace;
use crate::runtime::{Call, Result, Value};
use crate::syntax::{Diagnostic, error};

pub struct Pass {
    /// Just the one, as it was given.
    pub rows: Rows,
    /// One for each layer.
    pub traces: Vec<Trace>,
    /// The last layer's output, as a batch of one row.
    pub raw: ArrayD<f64>,
    /// What `predict` gives for the row alone.
    pub prediction: Tensor,
}

impl Pass {
    /// Of the argument `name`. Without it, a forecaster takes the end of its series.
    pub fn read(model: &NeuralNetwork, call: &Call, name: &str) -> Result<Pass> {
        let rows = match (&model.series, call.value(name)) {
            (Some(series), Value::None) => Rows::Tensor(Rc::new(series.last_window().into())),
            (_, value) => model.inputs.read(call, name, value)?.rows,
        };
        if rows.len() != 1 {
            let error = error!(
                "`{}` follows one row through the network, but got {}",
                call.name(),
                rows.len()
            );
            return Err(call.blame(name, error.hint("pick one, as in `x[0]`")));
        }
        call.about(name, Pass::of(model, call, rows))
    }

    /// Of the first of some rows.
    pub fn first_of(model: &NeuralNetwork, call: &Call, rows: &Rows) -> Result<Pass> {
        let first = match rows {
            Rows::Table(table) => Rows::Table(table.take(&[0]).into()),
            Rows::Tensor(x) => {
                let cells = x.cells().take_runs(&[0], x.cells().len() / x.len());
                Rows::Tensor(Rc::new(Tensor::new(&[&[1], &x.shape()[1..]].concat(), cells)))
            }
        };
        Pass::of(model, call, first)
    }

    fn of(model: &NeuralNetwork, call: &Call, rows: Rows) -> Result<Pass> {
        let (batch, monitor) = (model.inputs.encode(call, &rows)?, call.task());
        if batch.encoded.x.nrows() == 0 {
            return Err(incomplete(&model.inputs, &rows));
        }
        let raw = model.layer_output(&batch, model.last(), &*monitor)?;
        let traces = model.network.trace(batch.view().index_axis(Axis(0), 0), &*monitor);
        let predicted = model.predictions(call, &batch, &raw)?;
        let prediction = Tensor::new(&predicted.shape()[1..], predicted.cells().clone());
        Ok(Pass { traces: traces.map_err(wording::plain)?, raw, prediction, rows: rows.clone() })
    }

    /// What the first layer is given.
    pub fn input(&self) -> &ArrayD<f64> {
        &self.traces[0].input
    }

    /// The token at each step, if the row is a text.
    pub fn tokens(&self, inputs: &Inputs) -> Option<Vec<Text>> {
        let Inputs::Texts { tokenizer, .. } = inputs else { return None };
        let vocabulary = tokenizer.vocabulary();
        self.input().iter().map(|&id| vocabulary.get(id as usize).cloned()).collect()
    }
}

fn incomplete(inputs: &Inputs, rows: &Rows) -> Diagnostic {
    let error = match (inputs, rows) {
        (Inputs::Texts { column: Some(name), .. }, _) => {
            error!("this row has no value for `{name}`")
        }
        (Inputs::Cells { .. }, Rows::Tensor(x)) => {
            let numbers = x.cells().numbers().unwrap_or_default();
            let cell = numbers.iter().position(|cell| !cell.is_finite()).unwrap_or(0);
            error!("this row is missing or infinite at {}", position(cell, &x.shape()[1..]))
        }
        _ => error!("this row has a missing or infinite value"),
    };
    error.hint("an incomplete row has no prediction; fill in what it lacks")
}

/// `[2, 0]`: the indices of a cell, counted row by row.
pub fn position(mut cell: usize, shape: &[usize]) -> String {
    let mut indices = vec![0; shape.len()];
    for (index, length) in indices.iter_mut().zip(shape).rev() {
        (*index, cell) = (cell % length, cell / length);
    }
    format!("{indices:?}")
}

/// Channels × height × width. A matrix is one channel.
pub fn maps(cells: &ArrayD<f64>) -> ArrayView3<'_, f64> {
    let [.., height, width] = *cells.shape() else {
        unreachable!("an image has two axes or three")
    };
    let shape = (cells.len() / (height * width), height, width);
    cells.view().into_shape_with_order(shape).expect("cells are row-major")
}
