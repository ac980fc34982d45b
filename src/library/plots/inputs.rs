//! What a plot is drawn from: a table's columns by name, or bare vectors.

use std::rc::Rc;

use super::variables::{Coloring, Variable};
use crate::data::{Cells, Kind, Table, Text};
use crate::library::arguments::{text_option, vector};
use crate::runtime::{Call, Result, Value};
use crate::syntax::{Diagnostic, error, list_names, plural};
use crate::view::chart::{COLOR_NAMES, Layer, Mark, Paint, named_color};

pub struct Inputs<'a, 'm> {
    pub call: &'a Call<'m>,
    pub table: Option<Rc<Table>>,
    /// Each role that was given, and the parameter that holds it.
    roles: Vec<(&'static str, &'static str)>,
    rows: Option<usize>,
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
        Ok(Inputs { call, table, roles: pairs, rows }.with_roles(&["facet"]))
    }

    /// Adds roles that can be given only by name.
    pub fn with_roles(mut self, roles: &[&'static str]) -> Self {
        let given = roles.iter().filter(|role| self.call.has_declared(role));
        self.roles.extend(given.map(|&role| (role, role)));
        self
    }

    /// For data that is neither a table nor a vector.
    pub fn expect_rows(&mut self, count: usize) {
        self.rows = Some(count);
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
            let error = wrong(call, parameter, role, expected);
            // The bare name of a column such as `year` or `count` is that of a function too.
            match (&self.table, call.written(parameter)) {
                (Some(table), Some(name)) if table.find(name).is_some() => {
                    error.hint(format!("for the table's column, write `${name}`"))
                }
                _ => error,
            }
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

    /// A lone variable is drawn against its positions, and a table of just two numbers needs no names.
    pub fn coordinates(&mut self) -> Result<(Variable, Variable)> {
        match (self.variable("x")?, self.variable("y")?) {
            (Some(x), Some(y)) => Ok((x, y)),
            (Some(y), None) | (None, Some(y)) => Ok((Variable::counting(y.len()), y)),
            (None, None) => match &self.number_columns()[..] {
                [x, y] => Ok((x.clone(), y.clone())),
                _ => Err(self.unnamed("\"x\", \"y\"")),
            },
        }
    }

    /// The columns that an argument lists, if it is a list of names rather than a value for each row.
    pub fn named_columns(&self, role: &str) -> Result<Option<Vec<Variable>>> {
        let (call, Some(table), Some(parameter)) = (self.call, &self.table, self.parameter(role))
        else {
            return Ok(None);
        };
        let count = match call.value(parameter) {
            Value::Tensor(names) if names.kind() == Kind::Text && !names.is_empty() => names.len(),
            _ => return Ok(None),
        };
        let column = |name: &Text| {
            Ok(Variable::new(name, parameter, call.about(parameter, table.column(name))?.clone()))
        };
        match call.get::<Vec<Text>>(parameter).and_then(|names| names.iter().map(column).collect())
        {
            Err(_) if count == table.len() => Ok(None),
            columns => columns.map(Some),
        }
    }

    /// `variable`, where one number will do for all the rows.
    pub fn amount(&mut self, role: &str) -> Result<Option<Variable>> {
        match (
            self.parameter(role).map(|parameter| (parameter, self.call.value(parameter))),
            self.rows,
        ) {
            (Some((parameter, Value::Number(number))), Some(rows)) => {
                let column = Cells::Numbers(vec![number.get(); rows]);
                Ok(Some(Variable::new("", parameter, Rc::new(column.into()))))
            }
            _ => self.variable(role),
        }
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
pub fn table(call: &Call) -> Result<Option<Rc<Table>>> {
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
    call.about(parameter, color_called(&name, columns)).map(Paint::Exact)
}

pub fn color_called(name: &str, columns: &[Text]) -> Result<[u8; 3]> {
    named_color(name).ok_or_else(|| {
        let colors = COLOR_NAMES.map(|(name, _)| name);
        let what =
            if columns.is_empty() { "not a colour" } else { "neither a column nor a colour" };
        error!("`{name}` is {what}")
            .suggest(name, columns.iter().map(Text::as_str).chain(colors))
            .hint(format!("the colours are {}, or any `\"#rrggbb\"`", list_names(&colors)))
    })
}

/// A layer named by the `label` option, or else by `name`.
pub fn layer(call: &Call, mark: Mark, paint: Paint, name: &str) -> Result<Layer> {
    let label = text_option(call, "label")?
        .or_else(|| Some(name.to_owned()))
        .filter(|label| !label.is_empty());
    Ok(Layer { label, ..Layer::new(mark, paint) })
}
