//! Preparation that belongs to a model: steps that learn from the training rows, and then treat all
//! rows alike. No model knows of them. `prepared` wraps its function and its verbs from outside.

mod components;
mod prepared;
mod rules;
mod scope;
mod steps;
mod trace;
mod words;

use std::borrow::Cow;
use std::rc::Rc;

use self::components::Components;
pub use self::prepared::{Prepared, taking_steps, unwrapping};
use self::rules::{Known, Rule};
use self::scope::Scope;
use self::steps::{Action, Step};
use self::words::Vocabulary;
use crate::data::design::{Encoder, Rows, Variable, changed_kind, refuse_no_rows};
use crate::data::{Cells, Kind, Names, Table, Text, stored};
use crate::kernels::exec::monitor::Monitor;
use crate::models::framework::inputs::NewRows;
use crate::runtime::{Builtin, Call, Fields, Model, Result, Value, Verb};
use crate::syntax::{error, list, plural};
use crate::view::{Block, Document};

pub const NAME: &str = "prepare";

pub fn builtins() -> Vec<Builtin> {
    let prepare = Builtin::new("prepare(data, steps)", |call| {
        let (rows, steps) = (call.get::<Rows>("data")?, steps::read(call, "steps")?);
        let learned = Preparation::learn(&rows, &steps, &Scope::default(), &*call.task());
        Ok(Value::model(call.about("steps", learned)?.0))
    })
    .about(
        "Fits a step, or a list of them in order, on the rows of `data`. `transform` then treats \
         any rows alike, and `save` keeps what was learned.\n\n\
         To predict, give the steps to the model's own `prepare =` instead. It keeps them from \
         the target, applies them in every verb, and has them fitted afresh in each fold of a \
         cross-validation.\n\n\
         Without `columns`, a step takes every column of a kind that it suits. New columns go \
         last.\n\n\
         Fields: inputs.",
    )
    .example(
        "{train, test} = split(dataset(\"penguins\"))\n\
         ready = prepare(train, [step.impute(), step.standardize()])\n\
         transform(ready, test)",
    );
    [prepare].into_iter().chain(steps::builtins()).collect()
}

/// Fitted steps.
#[derive(Clone)]
pub struct Preparation {
    /// Each with the name of its function.
    steps: Vec<(Text, Learned)>,
    /// The training columns that new rows must have.
    inputs: Vec<Text>,
    /// What the columns of a bare matrix stand for. Empty after a formula, which fixes no order.
    positional: Vec<Text>,
    rows: usize,
}

#[derive(Clone)]
enum Learned {
    Rules(Vec<Rule>),
    Components(Box<Components>),
    Words(Vocabulary),
}

stored!(Preparation { steps, inputs, positional, rows });
stored!(
    enum Learned {
        Rules(rules),
        Components(components),
        Words(vocabulary),
    }
);

impl Preparation {
    /// With the training rows as the steps leave them.
    fn learn(
        rows: &Rows,
        steps: &[Step],
        scope: &Scope,
        monitor: &dyn Monitor,
    ) -> Result<(Preparation, Table)> {
        refuse_no_rows(rows)?;
        let names = rows.names();
        let mut table = Table::clone(&*rows.as_table(&names)?);
        let mut fitted = Vec::new();
        for (position, step) in steps.iter().enumerate() {
            let learned = Learned::learn(&steps[position..], scope, &mut table, monitor)
                .map_err(|error| error.within(format!("`step.{}`", step.name)))?;
            fitted.push((step.name.into(), learned));
        }
        let mut preparation =
            Preparation { steps: fitted, inputs: Vec::new(), positional: names, rows: rows.len() };
        preparation.inputs = preparation.sources(&preparation.positional, &[]);
        Ok((preparation, table))
    }

    /// Those of the training columns that a step reads, or that are among the model's `inputs`.
    fn sources(&self, columns: &[Text], inputs: &[Text]) -> Vec<Text> {
        let read = self.steps.iter().flat_map(|(_, learned)| learned.columns());
        let read: Names = read.chain(inputs.iter().cloned()).collect();
        columns.iter().filter(|name| read.position(name).is_some()).cloned().collect()
    }

    /// A table, a record or a tensor, as a table whose columns have the training rows' names.
    /// `None` for any other value.
    fn read(&self, value: &Value) -> Result<Option<(Rc<Table>, bool)>> {
        let raw = Encoder {
            variables: self.inputs.iter().cloned().map(Variable::plain).collect(),
            positional: self.positional.clone(),
            ..Encoder::default()
        };
        let Some(NewRows { rows, is_single }) = NewRows::of(value, &raw)? else { return Ok(None) };
        Ok(Some((raw.named(&rows)?, is_single)))
    }

    fn apply(&self, table: &Table, monitor: &dyn Monitor) -> Result<Table> {
        self.steps.iter().try_fold(table.clone(), |table, (_, learned)| {
            learned.merged(&table, &learned.changes(&table, monitor)?)
        })
    }

    /// A line for each step.
    fn overview(&self) -> Block {
        let line = |(name, learned): &(Text, Learned)| (name.to_string(), learned.describe());
        Block::Pairs(self.steps.iter().map(line).collect())
    }
}

impl Learned {
    /// Fits the first of the `steps` that are left, and puts `table` through it.
    fn learn(
        steps: &[Step],
        scope: &Scope,
        table: &mut Table,
        monitor: &dyn Monitor,
    ) -> Result<Learned> {
        let (step, names) = (&steps[0], scope.columns_for(&steps[0], table)?);
        if step.replaces() {
            scope.refuse_replacing(&names)?;
        }
        let given = table.select(&names)?;
        let needed =
            given.iter().filter(|(name, cells)| scope.leads_to_term(name, cells.kind(), steps));
        let needed: Vec<&Text> = needed.map(|(name, _)| name).collect();
        let each = |learn: &dyn Fn(Known) -> Result<Rule>| {
            let rule = |name: &&Text| {
                monitor.check().map_err(Into::into).and_then(|()| learn(Known::of(name, table)?))
            };
            needed.iter().map(rule).collect::<Result<_>>().map(Learned::Rules)
        };
        let learned = match step.action {
            _ if needed.is_empty() && !names.is_empty() => Learned::Rules(Vec::new()),
            Action::Impute { by_mean, mark } => each(&|known| known.impute(by_mean, mark))?,
            Action::Lump { min_rows } => each(&|known| Ok(known.lump(min_rows)))?,
            Action::Clip { share } => each(&|known| known.clip(share))?,
            Action::Standardize => each(&|known| known.standardize())?,
            Action::Pca { components } => {
                Learned::Components(Components::learn(given.clone(), components, monitor)?.into())
            }
            Action::Words(settings) => {
                let texts = given.columns()[0].cells().texts();
                Learned::Words(Vocabulary::learn(&names[0], &texts, settings)?)
            }
        };
        let changes = learned.changes(table, monitor)?;
        let is_taken = |name: &&Text| table.find(name).is_some() && given.find(name).is_none();
        if let Some(name) = changes.names().iter().find(is_taken) {
            return Err(error!(
                "the new column `{name}` would take the place of one of the table's"
            )
            .hint("give that one another name, with `rename`"));
        }
        *table = learned.merged(table, &changes)?;
        Ok(learned)
    }

    /// The columns that it reads.
    fn columns(&self) -> Vec<Text> {
        match self {
            Learned::Rules(rules) => rules.iter().map(|rule| rule.column.clone()).collect(),
            Learned::Components(components) => components.columns(),
            Learned::Words(vocabulary) => vec![vocabulary.column.clone()],
        }
    }

    /// The columns that it changes or adds.
    fn changes(&self, table: &Table, monitor: &dyn Monitor) -> Result<Table> {
        match self {
            Learned::Rules(rules) => {
                rules.iter().try_fold(Table::default(), |mut changed, rule| {
                    monitor.check()?;
                    rule.apply(table, &mut changed).map(|()| changed)
                })
            }
            Learned::Components(components) => components.apply(table, monitor),
            Learned::Words(vocabulary) => vocabulary.apply(table, monitor),
        }
    }

    /// Changed columns keep their places, and new ones go last.
    fn merged(&self, table: &Table, changes: &Table) -> Result<Table> {
        let replaced: Names = match self {
            Learned::Rules(_) => Names::default(),
            _ => self.columns().into_iter().collect(),
        };
        let kept = table.iter().filter(|(name, _)| replaced.position(name).is_none());
        let mut merged = Table::default();
        for (name, column) in kept.chain(changes.iter()) {
            merged.set(name.clone(), column.clone())?;
        }
        Ok(merged)
    }

    fn describe(&self) -> String {
        match self {
            Learned::Rules(rules) => rules::describe(rules),
            Learned::Components(components) => components.describe(),
            Learned::Words(vocabulary) => vocabulary.describe(),
        }
    }
}

impl Model for Preparation {
    fn name(&self) -> &'static str {
        NAME
    }

    fn summary(&self) -> Result<Document> {
        let sizes =
            format!("{} fitted on {}.", plural(self.steps.len(), "step"), plural(self.rows, "row"));
        Ok(Document::titled("Preparation").paragraph(sizes).with(self.overview()))
    }

    fn fields(&self) -> Fields<'_> {
        Fields::default().with("inputs", || self.inputs.clone())
    }

    fn verbs(&self) -> Vec<Verb> {
        vec![Verb::Transform]
    }

    fn verb_options(&self) -> &'static [&'static str] {
        &[]
    }

    fn answer(&self, _: Verb, call: &mut Call) -> Result<Value> {
        let (table, _) = (call.about("data", self.read(call.value("data")))?)
            .ok_or_else(|| call.wrong("data", "a table, a record for one row, or a matrix"))?;
        Ok(call.about("data", self.apply(&table, &*call.task()))?.into())
    }
}

/// A column of new rows, which must be of the kind that it had in training, or blank.
fn column_of_kind<'t>(table: &'t Table, name: &str, kind: Kind) -> Result<Cow<'t, Cells>> {
    let cells = table.column(name)?.cells();
    cells.as_kind(kind).ok_or_else(|| changed_kind(name, kind, cells.kind()))
}

/// The first few items in a sentence, so that a page stays short however wide the data.
fn some<T>(items: &[T], phrase: impl Fn(&T) -> String) -> String {
    const SHOWN: usize = 6;
    let mut phrases: Vec<String> = items.iter().take(SHOWN).map(phrase).collect();
    if items.len() > SHOWN {
        phrases.push(format!("{} more", items.len() - SHOWN));
    }
    list(phrases.into_iter())
}
