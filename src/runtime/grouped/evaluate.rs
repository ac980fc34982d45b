//! Walking a plan.

use std::rc::Rc;

use super::operations::{cell_by_cell, holds, index, slice};
use super::{Groupwise, Plan};
use crate::data::table::{Grouped, Partition};
use crate::data::tensor::Slice;
use crate::data::tensor::compare::if_else;
use crate::data::{Cells, Table, Text};
use crate::runtime::compile::Place;
use crate::runtime::{Call, Closure, FromValue, Machine, Record, Value, operators};
use crate::syntax::{Operator, Span};

pub(super) type Frame = Vec<Option<Groupwise>>;

pub(super) struct Evaluator<'e> {
    pub machine: &'e mut Machine,
    table: &'e Table,
    partition: &'e Rc<Partition>,
    pub span: Span,
    /// How many of the script's functions have been entered.
    pub depth: usize,
}

/// With the closure's captured values in their places.
pub(super) fn frame_of(closure: &Closure) -> Frame {
    let mut frame = vec![None; closure.routine.slots];
    for (&slot, value) in closure.routine.captures.iter().zip(&closure.captured) {
        frame[slot] = value.clone().map(Groupwise::Shared);
    }
    frame
}

impl<'e> Evaluator<'e> {
    pub fn new(
        call: &'e mut Call,
        table: &'e Table,
        partition: &'e Rc<Partition>,
    ) -> Option<Evaluator<'e>> {
        let (machine, span) = (&mut *call.machine, call.span);
        (!machine.is_tracing).then_some(Evaluator { machine, table, partition, span, depth: 0 })
    }

    /// `may_repeat` says that a group's single value will do as a vector of that value, as it does
    /// for the result of a whole expression.
    pub fn value(&mut self, plan: &Plan, frame: &mut Frame, may_repeat: bool) -> Option<Groupwise> {
        let shared = match plan {
            Plan::Constant(value) => value.clone(),
            Plan::Variable(place) => return self.variable(*place, frame),
            Plan::FunctionIn(place, fallback) => {
                self.function_in(Some(*place), frame).unwrap_or_else(|| fallback.clone())
            }
            Plan::Column(name) => {
                let name = Text::from_value(&self.shared(name, frame)?)?;
                return Some(Grouped::new(self.table.column(&name).ok()?, self.partition).into());
            }
            Plan::RowCount(own) | Plan::RowNumber(own)
                if self.function_in(*own, frame).is_some() =>
            {
                return None;
            }
            Plan::RowCount(_) => return Some(Groupwise::singles(self.partition.counts())),
            Plan::RowNumber(_) => return Some(self.partition.row_numbers().into()),
            Plan::Format(pieces) => {
                let mut text = String::new();
                for piece in pieces {
                    let piece = self.shared(piece, frame).filter(|it| it.as_cell().is_some())?;
                    piece.write_text(&mut text);
                }
                text.into()
            }
            Plan::Sequence(items) => self.all_shared(items, frame)?.into_iter().collect(),
            Plan::Record(names, values) => names
                .iter()
                .cloned()
                .zip(self.all_shared(values, frame)?)
                .collect::<Record>()
                .into(),
            Plan::Field(inner, name) => self.shared(inner, frame)?.field(name).ok()?,
            Plan::Negate(inner) => {
                let operand = self.value(inner, frame, may_repeat)?;
                return cell_by_cell([operand], |[value]| operators::negate(value).ok());
            }
            Plan::Not(inner) => {
                let operand = self.value(inner, frame, may_repeat)?;
                return cell_by_cell([operand], |[value]| operators::not(value).ok());
            }
            Plan::Binary(operator, a, b) => return self.binary(*operator, a, b, frame, may_repeat),
            Plan::Call(callee, arguments) => {
                let function = self.shared(callee, frame)?;
                let argument = |(name, plan): &(Option<Text>, Plan)| {
                    Some((name.clone(), self.value(plan, frame, false)?))
                };
                let arguments = arguments.iter().map(argument).collect::<Option<_>>()?;
                return self.call(&function, arguments, may_repeat);
            }
            Plan::Index(inner, key) => {
                let (inner, key) =
                    (self.value(inner, frame, false)?, self.value(key, frame, false)?);
                return index(inner, key, &*self.machine.host);
            }
            Plan::Slice(inner, bounds) => {
                let [start, stop, step] = bounds.each_ref().map(|bound| {
                    let bound = self.shared(bound, frame)?;
                    if bound.is_none() { Some(None) } else { i64::from_value(&bound).map(Some) }
                });
                let bounds = Slice { start: start?, stop: stop?, step: step? };
                return slice(self.value(inner, frame, false)?, bounds, &*self.machine.host);
            }
            Plan::If(parts) => return self.choice(parts, frame, may_repeat),
            Plan::Body(bindings, result) => {
                for (slot, value) in bindings {
                    frame[*slot] = Some(self.value(value, frame, false)?);
                }
                return self.value(result, frame, may_repeat);
            }
        };
        Some(Groupwise::Shared(shared))
    }

    pub fn shared(&mut self, plan: &Plan, frame: &mut Frame) -> Option<Value> {
        self.value(plan, frame, false)?.into_shared()
    }

    fn all_shared(&mut self, plans: &[Plan], frame: &mut Frame) -> Option<Vec<Value>> {
        plans.iter().map(|plan| self.shared(plan, frame)).collect()
    }

    fn variable(&self, place: Place, frame: &Frame) -> Option<Groupwise> {
        match place {
            Place::Local(slot) => frame[slot].clone(),
            Place::Global(slot) => self.machine.globals[slot].clone().map(Groupwise::Shared),
        }
    }

    fn function_in(&self, place: Option<Place>, frame: &Frame) -> Option<Value> {
        self.variable(place?, frame)?.into_shared().filter(Value::is_function)
    }

    fn binary(
        &mut self,
        operator: Operator,
        a: &Plan,
        b: &Plan,
        frame: &mut Frame,
        may_repeat: bool,
    ) -> Option<Groupwise> {
        use Groupwise::{Shared, Singles, Vectors};
        let is_logic = matches!(operator, Operator::Logic(_));
        let a = self.value(a, frame, may_repeat && is_logic)?;
        if let (Operator::Logic(logic), Shared(value)) = (operator, &a)
            && bool::from_value(value) == Some(logic.deciding())
        {
            return Some(a);
        }
        let b = self.value(b, frame, may_repeat && is_logic)?;
        let apply = |a, b| operators::binary(operator, a, b, &*self.machine.host).ok();
        match (operator, a, b) {
            (_, Shared(a), Shared(b)) => apply(a, b).map(Shared),
            (Operator::In | Operator::NotIn, a, Shared(whole)) => {
                cell_by_cell([a], |[part]| apply(part, whole))
            }
            (Operator::In | Operator::NotIn, Shared(part), Vectors(whole)) => {
                holds(&whole, &part, operator == Operator::In)
            }
            (Operator::In | Operator::NotIn | Operator::MatrixProduct, ..) => None,
            // Where the left side decides, the group's answer is that single value.
            (Operator::Logic(_), Singles(_), Vectors(_)) if !may_repeat => None,
            (_, a, b) => cell_by_cell([a, b], |[a, b]| apply(a, b)),
        }
    }

    /// An `if` whose condition differs between groups has both its branches worked out.
    fn choice(
        &mut self,
        [condition, yes, no]: &[Plan; 3],
        frame: &mut Frame,
        may_repeat: bool,
    ) -> Option<Groupwise> {
        let condition = match self.value(condition, frame, false)? {
            Groupwise::Shared(flag) => {
                let branch = if bool::from_value(&flag)? { yes } else { no };
                return self.value(branch, frame, may_repeat);
            }
            Groupwise::Singles(flags) if matches!(flags.cells(), Cells::Bools(flags) if !flags.contains(&None)) => {
                Groupwise::Singles(flags)
            }
            _ => return None,
        };
        let (yes, no) = (self.value(yes, frame, may_repeat)?, self.value(no, frame, may_repeat)?);
        let is_vector = |branch: &Groupwise| matches!(branch, Groupwise::Vectors(_));
        if is_vector(&yes) != is_vector(&no) && !may_repeat {
            return None;
        }
        cell_by_cell([condition, yes, no], |operands| {
            let [mask, yes, no] = operands.map(|operand| operand.into_tensor().ok());
            if_else(&*mask?, &*yes?, &*no?, &*self.machine.host).ok().map(Value::from)
        })
    }
}
