//! Calling a builtin while `grad` is at work, by the derivative that it declares.

use std::rc::Rc;

use super::tape::{Node, Tape};
use super::traced::{map_leaves, tape_of};
use super::{cellwise, parts, refusal};
use crate::data::{Cells, Tensor};
use crate::kernels::exec::monitor::Monitor;
use crate::runtime::{Builtin, Call, Result, Value};

/// The parameters through which a gradient flows. A traced value in any other is an error.
type Parameters = &'static [&'static str];

/// Given the gradient of a call's result, those of its `Parameters`, in their order.
pub type Pullback = Box<dyn FnOnce(Tensor, &dyn Monitor) -> Result<Vec<Tensor>>>;

type Rule = Box<dyn Fn(&mut Call, Rc<Tensor>) -> Result<Pullback>>;

/// What a builtin does with traced arguments.
pub enum Derivative {
    /// They are an error.
    Unknown,
    /// The body takes them as they are, since it only shows values or hands them on whole.
    Carried,
    /// A small change of the arguments leaves the result as it is.
    Flat,
    /// Cell by cell, of `x`: the slope from a cell and its result.
    Slope(fn(f64, f64) -> f64),
    /// Cell by cell, with broadcasting: the slope for the parameter at a place, from a cell of each.
    Slopes(Parameters, fn(usize, &[f64]) -> f64),
    /// The result is cells of these arguments, in places that do not depend on their values.
    Moves(Parameters),
    /// Made by `Derivative::rule`.
    Rule(Parameters, Rule),
}

impl Derivative {
    /// `rule` gets the call again after it has succeeded, with its result.
    pub fn rule(
        parameters: Parameters,
        rule: impl Fn(&mut Call, Rc<Tensor>) -> Result<Pullback> + 'static,
    ) -> Derivative {
        Derivative::Rule(parameters, Box::new(rule))
    }
}

#[inline(never)]
pub fn call_builtin(builtin: &Builtin, call: &mut Call) -> Result<Value> {
    if matches!(builtin.derivative, Derivative::Carried) {
        return (builtin.body)(call);
    }
    let extras = call.extras.iter().map(|(_, value, _)| value);
    let Some(tape) = tape_of(call.values.iter().chain(extras)) else {
        return (builtin.body)(call);
    };
    tape.check_room()?;
    let mut traced = TracedCall { builtin, call, tape };
    match &builtin.derivative {
        Derivative::Flat => traced.run(&traced.plain_arguments()?),
        &Derivative::Slope(slope) => traced.by_cell(&["x"], move |_, x, y| slope(x[0], y)),
        &Derivative::Slopes(parameters, slope) => {
            traced.by_cell(parameters, move |which, cells, _| slope(which, cells))
        }
        Derivative::Moves(parameters) => traced.by_labels(parameters),
        Derivative::Rule(parameters, rule) => traced.by_rule(parameters, rule),
        Derivative::Unknown | Derivative::Carried => Err(refusal(&format!("`{}`", builtin.name))),
    }
}

struct TracedCall<'c, 'm> {
    builtin: &'c Builtin,
    call: &'c mut Call<'m>,
    tape: Rc<Tape>,
}

impl TracedCall<'_, '_> {
    fn by_cell(
        &mut self,
        parameters: Parameters,
        slope: impl Fn(usize, &[f64], f64) -> f64 + 'static,
    ) -> Result<Value> {
        let operands = self.operands(parameters)?;
        let result = self.run(&self.plain_arguments()?)?;
        Ok(cellwise::record(&self.tape, &Vec::from_iter(&operands), result, slope))
    }

    fn by_rule(&mut self, parameters: Parameters, rule: &Rule) -> Result<Value> {
        let nodes: Vec<Option<Node>> = self.operands(parameters)?.iter().map(Value::node).collect();
        let arguments = self.plain_arguments()?;
        let result = self.run(&arguments)?;
        self.call.values.clone_from_slice(&arguments);
        let (pullback, shape) = (rule(self.call, result.tensor())?, result.shape().to_vec());
        Ok(self.tape.record(result, shape.iter().product(), move |outer, gradients, monitor| {
            let adjoints = pullback(Tensor::new(&shape, Cells::Numbers(outer)), monitor)?;
            for (node, adjoint) in nodes.into_iter().zip(adjoints) {
                if let (Some(node), Cells::Numbers(adjoint)) = (node, adjoint.into_cells()) {
                    gradients.add(node, adjoint);
                }
            }
            Ok(())
        }))
    }

    /// Runs the body a second time, with a label in place of each cell, to see where the cells go.
    fn by_labels(&mut self, parameters: Parameters) -> Result<Value> {
        self.refuse_others(parameters)?;
        let arguments = self.plain_arguments()?;
        let (mut labelled, mut labels) = (arguments.clone(), Labels::default());
        for place in parameters.iter().filter_map(|name| self.call.signature.position(name)) {
            labelled[place] =
                map_leaves(&self.call.values[place], &mut |leaf| Ok(labels.of(leaf)))?;
        }
        let (result, moved) = (self.run(&arguments)?, self.run(&labelled)?);
        let (source, mut destinations) = (self.tape.join(labels.nodes), Vec::new());
        map_leaves(&moved, &mut |leaf| {
            destinations.push(Labels::positions(leaf));
            Ok(Value::None)
        })?;
        let mut destinations = destinations.into_iter();
        map_leaves(&result, &mut |leaf| {
            Ok(match destinations.next().flatten() {
                Some(positions) => parts::gather(&self.tape, source, positions, leaf.clone()),
                None => leaf.clone(),
            })
        })
    }

    /// The arguments for `parameters`. A list becomes a tensor, as the body would make it.
    fn operands(&self, parameters: Parameters) -> Result<Vec<Value>> {
        self.refuse_others(parameters)?;
        let operand = |name: &&str| match self.call.value(name) {
            Value::List(list) => list.iter().cloned().collect(),
            other => other.clone(),
        };
        Ok(parameters.iter().map(operand).collect())
    }

    fn refuse_others(&self, parameters: Parameters) -> Result<()> {
        let names = self.call.signature.parameters.iter().map(|parameter| parameter.name.as_str());
        let mut others = names.filter(|name| !parameters.contains(name));
        others.find(|name| tape_of([self.call.value(name)]).is_some()).map_or(Ok(()), |name| {
            let place = format!("the argument `{name}` of `{}`", self.builtin.name);
            Err(self.call.blame(name, refusal(&place)))
        })
    }

    fn plain_arguments(&self) -> Result<Vec<Value>> {
        let plain = |value| map_leaves(value, &mut |leaf| Ok(leaf.plain().clone()));
        self.call.values.iter().map(plain).collect()
    }

    fn run(&mut self, arguments: &[Value]) -> Result<Value> {
        self.call.values.clone_from_slice(arguments);
        (self.builtin.body)(self.call)
    }
}

/// Numbers the cells of traced values from 1, end to end. A constant's cells get 0.
#[derive(Default)]
struct Labels {
    nodes: Vec<Node>,
    count: usize,
}

impl Labels {
    fn of(&mut self, value: &Value) -> Value {
        let labels = match value.node() {
            Some(node) => {
                self.nodes.push(node);
                self.count += node.cells;
                (self.count - node.cells..self.count).map(|before| before as f64 + 1.0).collect()
            }
            None if value.holds_numbers() => vec![0.0; value.shape().iter().product()],
            None => return value.clone(),
        };
        Tensor::new(value.shape(), Cells::Numbers(labels)).into()
    }

    /// Where each cell came from, unless all are constants.
    fn positions(moved: &Value) -> Option<Vec<u32>> {
        let tensor = moved.holds_numbers().then(|| moved.tensor())?;
        let labels = tensor.cells().numbers()?;
        let position = |&label: &f64| if label >= 1.0 { label as u32 - 1 } else { Cells::ABSENT };
        labels.iter().any(|&label| label >= 1.0).then(|| labels.iter().map(position).collect())
    }
}
