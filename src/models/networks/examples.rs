//! A network's training data, from its arguments to the numbers that it learns from.

use std::rc::Rc;

use super::inputs::{Batch, Inputs, Layout};
use super::outputs::Outputs;
use super::training::read_settings;
use crate::data::design::{Response, Rows, Target, Task};
use crate::data::formula::Factor;
use crate::data::{Tensor, Text, Unsaved};
use crate::kernels::models::networks::Settings;
use crate::models::framework::pictures::keep;
use crate::models::framework::supervised::{Examples, asked_task};
use crate::runtime::{Call, Result, Value};
use crate::syntax::{error, plural};

/// Unlike other models' examples, these may have any number of axes.
pub struct Data {
    pub examples: Examples,
    /// The shape of one row's target: empty for a single value.
    target_shape: Vec<usize>,
}

/// The data as numbers, waiting for layers.
pub struct Prepared<'d> {
    pub formula: Option<Text>,
    pub inputs: Inputs,
    pub outputs: Outputs,
    pub batch: Batch<'d>,
    pub response: Response,
    pub kept: Unsaved<Value>,
    pub settings: Settings,
    /// The rows that scaling may learn from, unless that is all of them.
    pub training_rows: Option<Vec<usize>>,
}

impl Data {
    pub fn read(call: &Call) -> Result<Data> {
        let (first, second) = (call.first(), call.either("formula", "y"));
        let (rows, y) = match (call.value(first), call.value(second)) {
            (Value::Tensor(x), Value::Tensor(y)) => (Rows::Tensor(x.clone()), y),
            (Value::Table(x), Value::Tensor(y)) => (Rows::Table(x.clone()), y),
            (Value::List(_), _) => {
                return Err(call
                    .wrong(first, "a tensor")
                    .hint("every row must have one shape, so cut or pad them to the same size"));
            }
            _ => return Ok(Data { examples: Examples::read(call)?, target_shape: Vec::new() }),
        };
        if y.len() != rows.len() || y.shape()[1..].contains(&0) {
            let (rows, y) = (plural(rows.len(), "row"), y.describe());
            let error = error!("the inputs have {rows}, but the target is {y}");
            return Err(call.blame(second, error.hint("the first axis of both counts the rows")));
        }
        Ok(Data::new(rows, y))
    }

    pub fn new(rows: Rows, y: &Tensor) -> Data {
        let (target, outcomes) = (Factor::Column("y".into()), y.cells().clone());
        let examples = Examples { rows, formula: None, target, outcomes };
        Data { examples, target_shape: y.shape()[1..].to_vec() }
    }

    pub fn tensor(&self) -> Option<&Rc<Tensor>> {
        if let Rows::Tensor(tensor) = &self.examples.rows { Some(tensor) } else { None }
    }

    pub fn prepare(&self, call: &mut Call, layout: Layout) -> Result<Prepared<'_>> {
        let settings = read_settings(call)?;
        self.prepare_with(call, layout, None, settings)
    }

    /// Without a task, the call's `task` option decides, or else the target's values.
    pub fn prepare_with(
        &self,
        call: &Call,
        layout: Layout,
        task: Option<Task>,
        settings: Settings,
    ) -> Result<Prepared<'_>> {
        let Examples { formula, target, outcomes, .. } = &self.examples;
        // Too few rows are reported by the steps that follow.
        let split = settings.split(self.examples.rows.len()).ok();
        let training_rows =
            split.filter(|split| !split.held_out.is_empty()).map(|split| split.training);
        let (inputs, batch) =
            Inputs::learn(call, &self.examples, training_rows.as_deref(), layout)?;
        let (target, response) = Target::learn(target, outcomes, task.or(asked_task(call)?))?;
        Ok(Prepared {
            formula: formula.as_ref().map(|formula| formula.text.clone()),
            inputs,
            outputs: Outputs { target, shape: self.target_shape.clone(), scaling: None },
            batch,
            response,
            kept: keep(call, &self.examples),
            settings,
            training_rows,
        })
    }
}
