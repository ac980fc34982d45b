//! What a plot is drawn from: a table's columns by name, or bare vectors.

use std::rc::Rc;

use crate::data::{Cells, Groups, Kind, Table, Tensor, Text, number};
use crate::library::arguments::{text_option, vector};
use crate::runtime::{Call, Result, Value};
use crate::syntax::{Diagnostic, error, list_names, plural};
use crate::view::chart::{Axis, COLOR_NAMES, Layer, Mark, Paint, Ramp, Scale, named_color};
use crate::view::figures::label;

const MOST_GROUPS: usize = 1000;
/// Up to this many whole numbers are taken for the codes of groups, such as a clustering's labels.
const MOST_CODES: usize = 12;

pub struct Inputs<'a, 'm> {
    pub call: &'a Call<'m>,
    pub table: Option<Rc<Table>>,
    /// Each role that was given, and the parameter that holds it.
    roles: Vec<(&'static str, &'static str)>,
    rows: Option<usize>,
}

/// One column of a plot's data.
#[derive(Clone)]
pub struct Variable {
    /// Empty for a bare vector.
    pub name: String,
    parameter: &'static str,
    column: Rc<Tensor>,
}

pub enum Coloring {
    Plain(Paint),
    By(Variable),
}

impl<'a, 'm> Inputs<'a, 'm> {
    /// Without a table the arguments move up by one: in `scatter(xs, ys)`, `data` is x and `x` is y.
    /// The last role keeps an argument that was given under its name.
    pub fn new(call: &'a Call<'m>, roles: &[&'static str]) -> Result<Self> {
        let table = table(call)?;
        let given = |names: &[&'static str]| {
            names.iter().copied().filter(|name| call.has_declared(name)).collect::<Vec<_>>()
        };
        let mut pairs: Vec<_> = given(roles).into_iter().map(|role| (role, role)).collect();
        if table.is_none() && call.has_declared("data") {
            let own = pairs.pop_if(|(role, _)| Some(&*role) == roles.last());
            if pairs.len() + usize::from(own.is_some()) >= roles.len() {
                return Err(call
                    .wrong("data", "a table")
                    .hint("with bare vectors there is one argument fewer"));
            }
            let parameters =
                std::iter::once("data").chain(pairs.iter().map(|&(_, parameter)| parameter));
            pairs = roles.iter().copied().zip(parameters).chain(own).collect();
        }
        let rows = table.as_ref().map(|table| table.len());
        if rows == Some(0) {
            return Err(
                call.blame("data", error!("this table has no rows, so there is nothing to draw"))
            );
        }
        Ok(Inputs { call, table, roles: pairs, rows })
    }

    /// Adds a role that can be given only by name.
    pub fn with_role(mut self, role: &'static str) -> Self {
        self.roles.extend(self.call.has(role).then_some((role, role)));
        self
    }

    pub fn parameter(&self, role: &str) -> Option<&'static str> {
        self.roles.iter().find(|(known, _)| *known == role).map(|&(_, parameter)| parameter)
    }

    pub fn variable(&mut self, role: &str) -> Result<Option<Variable>> {
        let (call, Some(parameter)) = (self.call, self.parameter(role)) else { return Ok(None) };
        if let (Some(table), Value::Text(name)) = (&self.table, call.value(parameter)) {
            let column = call.about(parameter, table.column(name))?;
            return Ok(Some(Variable::new(name, parameter, column.clone())));
        }
        let column = vector(call, parameter).map_err(|_| {
            let expected =
                if self.table.is_some() { "a column's name or a vector" } else { "a vector" };
            wrong(call, parameter, role, expected)
        })?;
        let rows = *self.rows.get_or_insert(column.len());
        if column.len() != rows {
            let (has, rows) = (plural(column.len(), "value"), plural(rows, "row"));
            return Err(call.blame(
                parameter,
                error!("`{role}` has {has}, but the rest of the plot's data has {rows}"),
            ));
        } else if rows == 0 {
            return Err(
                call.blame(parameter, error!("`{role}` is empty, so there is nothing to draw"))
            );
        }
        Ok(Some(Variable::new("", parameter, column)))
    }

    /// The table's columns of numbers.
    pub fn number_columns(&self) -> Vec<Variable> {
        let columns = self.table.iter().flat_map(|table| table.iter());
        let numbers = columns.filter(|(_, column)| column.kind() == Kind::Number);
        numbers.map(|(name, column)| Variable::new(name, "data", column.clone())).collect()
    }

    /// The error for a table whose columns were not named.
    pub fn unnamed(&self, example: &str) -> Diagnostic {
        let name = self.call.name();
        let error = error!("`{name}` needs to know which columns to draw")
            .hint(format!("name them, as in `{name}(data, {example})`"));
        match &self.table {
            Some(table) => {
                error.hint(format!("the columns are {}", list_names(&table.names().to_vec())))
            }
            None => error,
        }
    }

    /// A text is a column if the table has one of that name, and otherwise a colour.
    pub fn coloring(&mut self) -> Result<Coloring> {
        let Some(parameter) = self.parameter("color") else {
            return Ok(Coloring::Plain(Paint::Next));
        };
        let columns = self.table.as_ref().map(|table| table.names().to_vec()).unwrap_or_default();
        match self.call.value(parameter) {
            Value::Text(name) if !columns.contains(name) => {
                Ok(Coloring::Plain(color(self.call, parameter, &columns)?))
            }
            _ => Ok(self.variable("color")?.map_or(Coloring::Plain(Paint::Next), Coloring::By)),
        }
    }
}

/// Like `Call::wrong`, for an argument that may have moved up into another parameter.
pub fn wrong(call: &Call, parameter: &str, role: &str, expected: &str) -> Diagnostic {
    let (name, found) = (call.name(), call.value(parameter).describe());
    call.blame(parameter, error!("`{name}` needs {expected} for `{role}`, but got {found}"))
}

/// `data`, if it is a table or a matrix.
fn table(call: &Call) -> Result<Option<Rc<Table>>> {
    if !call.declares("data") {
        return Ok(None);
    }
    Ok(match call.value("data") {
        Value::Table(table) => Some(table.clone()),
        Value::Tensor(tensor) if tensor.axes() == 2 => {
            let names = (0..tensor.shape()[1]).map(|column| Text::from(format!("x{column}")));
            Some(Rc::new(Table::from_matrix(names, call.about("data", tensor.matrix())?.view())?))
        }
        _ => None,
    })
}

/// The colour that an argument names. It might also have named one of `columns`.
pub fn color(call: &Call, parameter: &str, columns: &[Text]) -> Result<Paint> {
    let name: Text = call.get(parameter)?;
    named_color(&name).map(Paint::Exact).ok_or_else(|| {
        let colors = COLOR_NAMES.map(|(name, _)| name);
        let what =
            if columns.is_empty() { "not a colour" } else { "neither a column nor a colour" };
        let error = error!("`{name}` is {what}")
            .suggest(&name, columns.iter().map(Text::as_str).chain(colors))
            .hint(format!("the colours are {}, or any `\"#rrggbb\"`", list_names(&colors)));
        call.blame(parameter, error)
    })
}

/// A layer named by the `label` option, or else by `name`.
pub fn layer(call: &Call, mark: Mark, paint: Paint, name: &str) -> Result<Layer> {
    let label = text_option(call, "label")?
        .or_else(|| Some(name.to_owned()))
        .filter(|label| !label.is_empty());
    Ok(Layer { mark, paint, label })
}

impl Variable {
    pub fn new(name: &str, parameter: &'static str, column: Rc<Tensor>) -> Variable {
        Variable { name: name.to_owned(), parameter, column }
    }

    /// 0, 1, 2, …, for values that came without an x.
    pub fn counting(count: usize) -> Variable {
        let places = Cells::Numbers((0..count).map(|place| place as f64).collect());
        Variable::new("", "data", Rc::new(places.into()))
    }

    pub fn cells(&self) -> &Cells {
        self.column.cells()
    }

    pub fn len(&self) -> usize {
        self.column.len()
    }

    pub fn take(&self, rows: &[u32]) -> Variable {
        Variable::new(&self.name, self.parameter, Rc::new(self.cells().take(rows).into()))
    }

    pub fn blame(&self, call: &Call, error: Diagnostic) -> Diagnostic {
        call.blame(self.parameter, error)
    }

    /// As a message calls it.
    pub fn subject(&self) -> String {
        if self.name.is_empty() { "this vector".to_owned() } else { format!("`{}`", self.name) }
    }

    pub fn numbers(&self, call: &Call) -> Result<Vec<f64>> {
        self.cells().numbers().map(Vec::from).ok_or_else(|| {
            let (name, subject, kind) = (call.name(), self.subject(), self.cells().kind());
            self.blame(call, error!("`{name}` needs numbers here, but {subject} holds {kind}s"))
        })
    }

    /// Where each row lies on an axis that suits its kind.
    pub fn positions(&self) -> (Vec<f64>, Axis) {
        let (positions, scale) = match self.cells() {
            Cells::Dates(dates) => (dates.clone(), Scale::Dates),
            Cells::Numbers(numbers) => (numbers.clone(), number_scale(numbers)),
            cells => {
                let (codes, mut names) = self.groups();
                names.truncate(names.len() - usize::from(cells.count_missing() > 0));
                let position =
                    |code: u32| if (code as usize) < names.len() { code.into() } else { f64::NAN };
                (codes.into_iter().map(position).collect(), Scale::Categories(names))
            }
        };
        (positions, Axis::new(&self.name, scale))
    }

    /// Each row's group and the groups' names, in order. Missing cells are the last group.
    pub fn groups(&self) -> (Vec<u32>, Vec<String>) {
        let groups = Groups::of(self.cells());
        (groups.codes, self.cells().take(&groups.firsts).iter().map(|cell| label(&cell)).collect())
    }

    /// Groups that are few enough to have a colour each.
    pub fn color_groups(&self, call: &Call) -> Result<(Vec<u32>, Vec<String>)> {
        let (codes, names) = self.groups();
        if names.len() > MOST_GROUPS {
            let error = error!(
                "{} has {} different values, too many to have a colour each",
                self.subject(),
                names.len()
            );
            return Err(self.blame(
                call,
                error.hint("colour by a column with fewer, or make classes of numbers with `cut`"),
            ));
        }
        Ok((codes, names))
    }

    fn is_drawable(&self, row: usize) -> bool {
        match self.cells() {
            Cells::Numbers(numbers) => numbers[row].is_finite(),
            cells => !cells.is_missing(row),
        }
    }
}

pub fn number_scale(numbers: &[f64]) -> Scale {
    let is_whole =
        numbers.iter().all(|&number| !number.is_finite() || number::whole(number).is_some());
    if is_whole { Scale::Whole } else { Scale::Linear }
}

/// Values on both sides of 0 are coloured away from it.
pub fn amounts(values: Vec<f64>) -> Paint {
    let is_signed =
        values.iter().any(|&value| value < 0.0) && values.iter().any(|&value| value > 0.0);
    Paint::Amounts { values, ramp: if is_signed { Ramp::Diverging } else { Ramp::Rising } }
}

impl Coloring {
    pub fn name(&self) -> &str {
        match self {
            Coloring::Plain(_) => "",
            Coloring::By(variable) => &variable.name,
        }
    }

    pub fn take(self, rows: &[u32]) -> Coloring {
        match self {
            Coloring::By(variable) => Coloring::By(variable.take(rows)),
            plain => plain,
        }
    }

    /// Any variable makes groups.
    pub fn grouped(&self, call: &Call) -> Result<Paint> {
        match self {
            Coloring::Plain(paint) => Ok(paint.clone()),
            Coloring::By(variable) => {
                variable.color_groups(call).map(|(codes, names)| Paint::Groups { codes, names })
            }
        }
    }

    /// Numbers are amounts, unless they look like the codes of groups.
    pub fn graded(&self, call: &Call) -> Result<Paint> {
        if let Coloring::By(variable) = self
            && let cells @ Cells::Numbers(numbers) = variable.cells()
            && (number_scale(numbers) != Scale::Whole || Groups::of(cells).len() > MOST_CODES)
        {
            return Ok(amounts(numbers.clone()));
        }
        self.grouped(call)
    }
}

/// The rows in which all these variables have a finite value, and a note on the others.
pub fn complete_rows<'v>(
    call: &Call,
    variables: impl IntoIterator<Item = &'v Variable>,
) -> Result<(Vec<u32>, Vec<String>)> {
    let variables: Vec<&Variable> = variables.into_iter().collect();
    let count = variables.first().map_or(0, |variable| variable.len());
    let is_complete =
        |&row: &u32| variables.iter().all(|variable| variable.is_drawable(row as usize));
    let rows: Vec<u32> = (0..count as u32).filter(is_complete).collect();
    if rows.is_empty() {
        return Err(error!(
            "`{}` has nothing to draw: every row has a missing or infinite value",
            call.name()
        ));
    }
    let note = format!(
        "Not drawn: {} with a missing or infinite value.",
        plural(count - rows.len(), "row")
    );
    let notes = Vec::from_iter((rows.len() < count).then_some(note));
    Ok((rows, notes))
}
