//! From a table to the matrix of numbers that a kernel takes. Encoding, scaling, missing values and
//! classes are handled here once, for every model.

mod scaling;
mod target;
mod variable;

use std::borrow::Cow;
use std::rc::Rc;

use ndarray::{Array2, Axis, CowArray, Ix2};

pub use self::scaling::Scaling;
pub use self::target::{Response, Target, Task};
use self::variable::Values;
pub use self::variable::Variable;
use super::formula::Factor;
use super::table::matrix_of;
use super::tensor::reduce::with_origin;
use super::{Cells, Formula, Result, Table, Tensor, Text};
use crate::kernels::monitor::Monitor;
use crate::kernels::statistics::all_finite;
use crate::syntax::{error, list, list_names, plural};

/// Rows of inputs, as the user has them.
#[derive(Clone)]
pub enum Rows {
    Table(Rc<Table>),
    /// A matrix, or a vector as one column.
    Tensor(Rc<Tensor>),
}

pub type Matrix<'a> = CowArray<'a, f64, Ix2>;

/// How a model wants its inputs.
#[derive(Clone, Copy, Default)]
pub struct Recipe {
    /// Leave out a text input's first level where an intercept or another term stands for it.
    pub drop_first_level: bool,
    pub scale: bool,
    pub allow_unseen: bool,
}

/// What a model remembers of its training inputs, so as to treat new ones alike.
#[derive(Clone, Debug)]
pub struct Encoder {
    pub variables: Vec<Variable>,
    pub columns: Vec<DesignColumn>,
    pub intercept: bool,
    pub allow_unseen: bool,
    pub scaling: Option<Scaling>,
    /// What the columns of a bare matrix stand for. Empty after a formula, which fixes no order.
    pub positional: Vec<Text>,
}

/// One column of the design matrix: a product of variables, or of single levels of them.
#[derive(Clone, Debug)]
pub struct DesignColumn {
    pub name: Text,
    pub parts: Vec<(usize, Option<u32>)>,
}

/// New rows, encoded.
pub struct Encoded<'a> {
    /// The complete rows only.
    pub x: Matrix<'a>,
    /// Where some are incomplete: each given row's place in `x`, or `Cells::ABSENT`.
    pub places: Option<Vec<u32>>,
}

impl Rows {
    pub fn len(&self) -> usize {
        match self {
            Rows::Table(table) => table.len(),
            Rows::Tensor(tensor) => tensor.len(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The table's column names, or `x0`, `x1`, ….
    pub fn names(&self) -> Vec<Text> {
        match self {
            Rows::Table(table) => table.names().to_vec(),
            Rows::Tensor(tensor) => numbered("x", 0..tensor.shape().get(1).copied().unwrap_or(1)),
        }
    }

    /// `names` are for a tensor's columns.
    pub fn as_table(&self, names: &[Text]) -> Result<Rc<Table>> {
        Ok(match self {
            Rows::Table(table) => table.clone(),
            Rows::Tensor(tensor) if tensor.axes() == 1 => {
                Table::new([(names[0].clone(), tensor.clone())])?.into()
            }
            Rows::Tensor(tensor) => {
                let (rows, width) = (tensor.len() as u32, names.len() as u32);
                let column = |index| {
                    tensor
                        .cells()
                        .take(&(0..rows).map(|row| row * width + index).collect::<Vec<_>>())
                };
                Table::new(
                    names.iter().cloned().zip((0..width).map(|index| Tensor::from(column(index)))),
                )?
                .into()
            }
        })
    }

    /// The rows' own memory, if they are a matrix of finite numbers.
    fn finite_matrix(&self) -> Option<Matrix<'_>> {
        let Rows::Tensor(tensor) = self else { return None };
        let is_finite = matches!(tensor.cells(), Cells::Numbers(numbers) if all_finite(numbers));
        tensor.as_rows(tensor.len()).ok().filter(|_| is_finite)
    }
}

/// `x0`, `x1`, … or `pc1`, `pc2`, ….
pub fn numbered(prefix: &str, numbers: impl Iterator<Item = usize>) -> Vec<Text> {
    numbers.map(|number| format!("{prefix}{number}").into()).collect()
}

impl Encoder {
    /// Learns the encoding from training rows. Without a formula, every column is an input.
    /// `target` is checked for gaps together with the inputs, so that one error names them all.
    pub fn fit<'a>(
        rows: &'a Rows,
        formula: Option<&Formula>,
        target: Option<(&str, &Cells)>,
        recipe: Recipe,
        monitor: &dyn Monitor,
    ) -> Result<(Encoder, Matrix<'a>)> {
        if rows.is_empty() {
            return Err(error!("there are no rows to fit on")
                .hint("check the steps that filtered the data"));
        }
        let mut encoder = Encoder {
            variables: Vec::new(),
            columns: Vec::new(),
            intercept: formula.is_none_or(|formula| formula.intercept),
            allow_unseen: recipe.allow_unseen,
            scaling: None,
            positional: if formula.is_none() { rows.names() } else { Vec::new() },
        };
        let target = target.map(|(name, cells)| (name.to_owned(), cells));
        let mut x = match rows.finite_matrix().filter(|_| formula.is_none()) {
            Some(matrix) => {
                refuse_gaps(target)?;
                encoder.variables = rows.names().into_iter().map(Variable::plain).collect();
                encoder.lay_out(
                    (0..matrix.ncols()).map(|variable| vec![variable]).collect(),
                    recipe,
                    monitor,
                )?;
                matrix
            }
            None => encoder
                .fit_table(&*rows.as_table(&rows.names())?, formula, target, recipe, monitor)?
                .into(),
        };
        if recipe.scale {
            let scaling = Scaling::fit(x.view(), |column| encoder.columns[column].is_number())?;
            x = scaling.apply(x).into();
            encoder.scaling = Some(scaling);
        }
        Ok((encoder, x))
    }

    fn fit_table(
        &mut self,
        table: &Table,
        formula: Option<&Formula>,
        target: Option<(String, &Cells)>,
        recipe: Recipe,
        monitor: &dyn Monitor,
    ) -> Result<Array2<f64>> {
        let mut factors: Vec<Factor> = Vec::new();
        let mut index_of = |factor: Factor| {
            factors.iter().position(|known| *known == factor).unwrap_or_else(|| {
                factors.push(factor);
                factors.len() - 1
            })
        };
        let terms = formula.unwrap_or(&Formula::all_columns()).terms(table)?;
        let terms =
            terms.into_iter().map(|term| term.into_iter().map(&mut index_of).collect()).collect();
        let cells = factors
            .iter()
            .map(|factor| factor.values(table))
            .collect::<Result<Vec<Cow<Cells>>>>()?;
        refuse_gaps(
            factors
                .iter()
                .map(Factor::to_string)
                .zip(cells.iter().map(|cells| &**cells))
                .chain(target),
        )?;
        let learned =
            factors.into_iter().zip(cells).map(|(factor, cells)| Variable::learn(factor, cells));
        let values: Vec<Values>;
        (self.variables, values) = learned.collect::<Result<_>>()?;
        self.lay_out(terms, recipe, monitor)?;
        self.fill(&values, table.len(), monitor)
    }

    /// Makes the design columns of terms, each given as its variables.
    fn lay_out(
        &mut self,
        terms: Vec<Vec<usize>>,
        recipe: Recipe,
        monitor: &dyn Monitor,
    ) -> Result<()> {
        let mut constant_is_covered = self.intercept;
        for term in &terms {
            let mut products: Vec<Vec<(usize, Option<u32>)>> = vec![vec![]];
            for &variable in term {
                let Some(levels) = &self.variables[variable].levels else {
                    products.iter_mut().for_each(|parts| parts.push((variable, None)));
                    continue;
                };
                // As in R: the first level is redundant if the term without this variable is in the model.
                let is_margin = |other: &Vec<usize>| {
                    other.len() + 1 == term.len()
                        && other.iter().all(|part| *part != variable && term.contains(part))
                };
                let is_covered = match term.len() {
                    1 => std::mem::replace(&mut constant_is_covered, true),
                    _ => terms.iter().any(is_margin),
                };
                let kept = u32::from(recipe.drop_first_level && is_covered)..levels.len() as u32;
                if kept.is_empty() {
                    let name = &self.variables[variable].factor;
                    return Err(error!(
                        "`{name}` is {} in every row, so its effect cannot be told",
                        levels.get(0).quoted()
                    )
                    .hint("leave it out of the formula"));
                }
                monitor.reserve(products.len() as f64 * kept.len() as f64 * 256.0)?;
                let with_level = |level| {
                    products
                        .iter()
                        .map(move |parts| [&parts[..], &[(variable, Some(level))]].concat())
                };
                products = kept.flat_map(with_level).collect();
            }
            for parts in products {
                let labels: Vec<String> = parts
                    .iter()
                    .map(|&(variable, level)| self.variables[variable].label(level))
                    .collect();
                self.columns.push(DesignColumn { name: labels.join(":").into(), parts });
            }
        }
        Ok(())
    }

    /// Treats new rows as the training rows were treated.
    pub fn encode<'a>(&self, rows: &'a Rows, monitor: &dyn Monitor) -> Result<Encoded<'a>> {
        let names = self.names_for(rows)?;
        let is_plain = self.columns.len() == names.len()
            && self.columns.iter().zip(&names).all(|(column, name)| column.name == *name);
        let Encoded { x, places } = match rows.finite_matrix().filter(|_| is_plain) {
            Some(x) => Encoded { x, places: None },
            None => {
                let table = rows.as_table(&names)?;
                let values = self
                    .variables
                    .iter()
                    .map(|variable| variable.encode(&table, self.allow_unseen));
                let x = self.fill(&values.collect::<Result<Vec<_>>>()?, table.len(), monitor)?;
                Encoded::of_complete_rows(x.into())
            }
        };
        let x = match &self.scaling {
            Some(scaling) => scaling.apply(x).into(),
            None => x,
        };
        Ok(Encoded { x, places })
    }

    /// The columns that new data must have.
    pub fn inputs(&self) -> Vec<Text> {
        let names = self.variables.iter().flat_map(|variable| variable.factor.columns());
        names.cloned().collect::<super::Names>().to_vec()
    }

    /// The names that a bare tensor's columns stand for.
    fn names_for(&self, rows: &Rows) -> Result<Vec<Text>> {
        let Rows::Tensor(tensor) = rows else { return Ok(Vec::new()) };
        let names =
            if self.positional.is_empty() { self.inputs() } else { self.positional.clone() };
        if self.positional.is_empty() && names.len() != 1 {
            return Err(error!(
                "this model finds its inputs by name, and {} has no names",
                tensor.describe()
            )
            .hint(format!("pass a table, or a record for one row, with {}", list_names(&names))));
        }
        if rows.names().len() != names.len() {
            return Err(error!(
                "this model takes {}, but got {}",
                plural(names.len(), "column"),
                tensor.describe()
            ));
        }
        Ok(names)
    }

    fn fill(&self, values: &[Values], rows: usize, monitor: &dyn Monitor) -> Result<Array2<f64>> {
        monitor.reserve(8.0 * rows as f64 * self.columns.len() as f64)?;
        Ok(matrix_of(rows, self.columns.len(), &|column, first, cells| {
            cells.fill(1.0);
            for &(variable, level) in &self.columns[column].parts {
                values[variable].multiply(cells, first, level);
            }
        }))
    }

    /// The same encoding with only some of its columns, which then needs only their inputs. It must
    /// not be scaled.
    pub fn keeping(&self, columns: &[usize]) -> Encoder {
        let mut columns: Vec<DesignColumn> =
            columns.iter().map(|&column| self.columns[column].clone()).collect();
        let is_used =
            |variable: &usize| columns.iter().any(|column| column.variables().contains(variable));
        let used: Vec<usize> = (0..self.variables.len()).filter(is_used).collect();
        for (variable, _) in columns.iter_mut().flat_map(|column| &mut column.parts) {
            *variable = used.partition_point(|earlier| earlier < variable);
        }
        Encoder {
            variables: used.iter().map(|&variable| self.variables[variable].clone()).collect(),
            columns,
            ..self.clone()
        }
    }

    /// With the intercept first, if there is one.
    pub fn terms(&self) -> Vec<Text> {
        self.intercept.then(|| "intercept".into()).into_iter().chain(self.names()).collect()
    }

    pub fn names(&self) -> Vec<Text> {
        self.columns.iter().map(|column| column.name.clone()).collect()
    }

    /// Sentences for a summary on how the inputs were prepared.
    pub fn preparation(&self) -> String {
        let mut sentences = Vec::new();
        for (index, variable) in self.variables.iter().enumerate() {
            let Some(levels) = &variable.levels else { continue };
            let has_first =
                self.columns.iter().any(|column| column.parts.contains(&(index, Some(0))));
            sentences.push(if has_first {
                format!(
                    "{} is a 0/1 column for each of its {}.",
                    variable.factor,
                    plural(levels.len(), "level")
                )
            } else {
                format!("{} is coded 0/1 against {}.", variable.factor, variable.level_name(0))
            });
        }
        if self.columns.iter().any(DesignColumn::is_number) {
            sentences.push(Scaling::describe(self.scaling.is_some()).to_owned());
        }
        sentences.join(" ")
    }
}

impl DesignColumn {
    pub fn variables(&self) -> Vec<usize> {
        self.parts.iter().map(|&(variable, _)| variable).collect()
    }

    /// As opposed to a 0/1 column.
    pub fn is_number(&self) -> bool {
        self.parts.iter().any(|(_, level)| level.is_none())
    }
}

impl<'a> Encoded<'a> {
    pub fn of_complete_rows(x: Matrix<'a>) -> Encoded<'a> {
        if x.as_slice().is_some_and(all_finite) {
            return Encoded { x, places: None };
        }
        let mut kept = Vec::new();
        let mut places = vec![Cells::ABSENT; x.nrows()];
        for (row, cells) in x.rows().into_iter().enumerate() {
            if cells.iter().all(|cell| cell.is_finite()) {
                places[row] = kept.len() as u32;
                kept.push(row);
            }
        }
        Encoded { x: x.select(Axis(0), &kept).into(), places: Some(places) }
    }

    /// Results for the complete rows, spread over all rows with `missing` in between.
    pub fn spread(&self, results: Cells) -> Cells {
        match &self.places {
            Some(places) => results.take(places),
            None => results,
        }
    }

    pub fn spread_table(&self, results: Table) -> Table {
        self.places.as_ref().map_or(results.clone(), |places| results.take(places))
    }
}

/// An error that names every column with missing or infinite values.
pub fn refuse_gaps<'c>(columns: impl IntoIterator<Item = (String, &'c Cells)>) -> Result<()> {
    let (mut faults, mut with_missing) = (Vec::new(), Vec::new());
    for (name, cells) in columns {
        let infinite = match cells {
            Cells::Numbers(numbers) if all_finite(numbers) => continue,
            Cells::Numbers(numbers) => numbers.iter().filter(|number| number.is_infinite()).count(),
            _ => 0,
        };
        let missing = cells.count_missing();
        with_missing.extend((missing > 0).then_some(cells));
        for (count, what) in [(missing, "missing value"), (infinite, "infinite value")] {
            faults.extend((count > 0).then(|| format!("`{name}` has {}", plural(count, what))));
        }
    }
    if faults.is_empty() {
        return Ok(());
    }
    let error = error!("cannot fit on this data: {}", list(faults.into_iter()));
    Err(match with_missing.first() {
        Some(cells) => with_origin(error, cells).hint("remove those rows with `drop_missing`, or fill them with `fill_missing`"),
        None => error.hint("remove those rows with `filter`; `log(0)` and `1 / 0` are infinite, and `log1p` allows a 0"),
    })
}
