//! A column expression for all groups at once, so that a million groups cost a few passes over the
//! rows and not a million evaluations.
//!
//! This is only a quicker way to what evaluating the groups in turn gives. It does nothing that has
//! an effect, so it is free to give up, as it does at any error and at whatever it has no rule for.

mod calls;
mod evaluate;
mod operations;

use std::rc::Rc;

use self::evaluate::Evaluator;
use super::compile::Place;
use super::{Call, FromValue, Value};
use crate::data::table::{Grouped, Partition};
use crate::data::{Cells, Column, Groups, Table, Text};
use crate::syntax::Operator;

/// An expression as a tree, with its variables resolved.
pub(super) enum Plan {
    Constant(Value),
    Variable(Place),
    /// The function in a variable, or else the library's of that name.
    FunctionIn(Place, Value),
    /// By its name.
    Column(Box<Plan>),
    /// `count()`, unless the variable of that name holds a function.
    RowCount(Option<Place>),
    RowNumber(Option<Place>),
    Format(Vec<Plan>),
    Sequence(Vec<Plan>),
    Record(Vec<Text>, Vec<Plan>),
    Negate(Box<Plan>),
    Not(Box<Plan>),
    Binary(Operator, Box<Plan>, Box<Plan>),
    Call(Box<Plan>, Vec<(Option<Text>, Plan)>),
    Field(Box<Plan>, Text),
    Index(Box<Plan>, Box<Plan>),
    Slice(Box<Plan>, Box<[Plan; 3]>),
    If(Box<[Plan; 3]>),
    /// Local variables by their slots, and then the result.
    Body(Vec<(usize, Plan)>, Box<Plan>),
}

/// What an expression comes to in every group.
#[derive(Clone)]
pub enum Groupwise {
    /// The same in all.
    Shared(Value),
    /// A single value for each, in the groups' order.
    Singles(Column),
    /// A vector for each.
    Vectors(Grouped),
}

type Rule = dyn Fn(&mut Call, &Grouped) -> Option<Groupwise>;

/// How a builtin serves many groups.
pub(super) enum AllGroups {
    InTurn,
    CellByCell,
    Rule(Box<Rule>),
}

impl Groupwise {
    pub fn singles(cells: Cells) -> Groupwise {
        Groupwise::Singles(Rc::new(match cells {
            // A cell that is taken out of a category is a plain text.
            Cells::Texts(texts) if texts.is_category() => texts.compacted().into(),
            other => other.into(),
        }))
    }

    fn into_shared(self) -> Option<Value> {
        if let Groupwise::Shared(value) = self { Some(value) } else { None }
    }
}

impl From<Grouped> for Groupwise {
    fn from(vectors: Grouped) -> Self {
        Groupwise::Vectors(vectors)
    }
}

impl Call<'_> {
    /// A column expression's value in each group of `table`. In a result of vectors, a single value
    /// may have been repeated for each row of its group.
    pub fn evaluate_for_all(
        &mut self,
        expression: &Value,
        table: &Table,
        partition: &Rc<Partition>,
    ) -> Option<Groupwise> {
        let Value::Function(closure) = expression else { return None };
        Evaluator::new(self, table, partition)?.run(closure, Vec::new(), true)
    }

    /// Likewise a function's result for each group's vector.
    pub fn apply_to_all(&mut self, function: &Value, vectors: Grouped) -> Option<Groupwise> {
        let (table, partition) = (Table::default(), vectors.partition.clone());
        Evaluator::new(self, &table, &partition)?.call(function, vec![(None, vectors.into())], true)
    }

    /// The name, if an argument is just `$name` or `$[name]`.
    pub fn column_name(&mut self, argument: &Value) -> Option<Text> {
        let Value::Function(closure) = argument else { return None };
        let Some(Plan::Column(name)) = &closure.routine.plan else { return None };
        let (table, partition) = (Table::default(), Rc::new(Partition::new(Groups::by([], 0))));
        let frame = &mut evaluate::frame_of(closure);
        let name = Evaluator::new(self, &table, &partition)?.shared(name, frame)?;
        Text::from_value(&name)
    }
}
