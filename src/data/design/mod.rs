//! From a table to the matrix of numbers that a kernel takes. Encoding, scaling, missing values and
//! classes are handled here once, for every model.

mod basis;
mod in_place;
mod level_codes;
mod missing;
mod offset;
mod rows;
mod scaling;
mod target;
mod variable;

use std::borrow::Cow;
use std::rc::Rc;

use foldhash::HashSet;
use ndarray::{Array2, CowArray, Ix2};

pub use self::basis::Basis;
pub use self::in_place::Intake;
pub use self::missing::{Encoded, GAPS_REMEDY, refuse_gaps, refuse_gaps_to};
pub use self::offset::split_offset;
pub use self::rows::{Rows, numbered, refuse_no_rows};
pub use self::scaling::Scaling;
pub use self::target::{Response, Target, Task, implied_task, labelled_positive};
use self::variable::Values;
pub use self::variable::{Variable, changed_kind};
use super::formula::{Expansion, Factor};
use super::table::matrix_of;
use super::{Cells, Formula, Result, Table, Text};
use crate::kernels::exec::monitor::Monitor;
use crate::syntax::{error, list_names, plural};

pub type Matrix<'a> = CowArray<'a, f64, Ix2>;

/// How a model wants its inputs.
#[derive(Clone, Copy, Default)]
pub struct Recipe {
    /// Leave out a text input's first level where an intercept or another term stands for it.
    pub drop_first_level: bool,
    pub scale: bool,
    pub allow_unseen: bool,
    /// Give the training matrix as `Encoder::by_level_codes` would.
    pub level_codes: bool,
    /// Allow `offset(…)` terms. The training matrix lacks them; see `split_offset` for new rows.
    pub offset: bool,
    /// Give a training matrix without columns, since the model will `Encoder::read_in_place`.
    pub in_place: bool,
}

/// What a model remembers of its training inputs, so as to treat new ones alike.
#[derive(Clone, Debug, Default)]
pub struct Encoder {
    pub variables: Vec<Variable>,
    pub columns: Vec<DesignColumn>,
    pub intercept: bool,
    pub allow_unseen: bool,
    pub scaling: Option<Scaling>,
    /// What the columns of a bare matrix stand for. Empty after a formula, which fixes no order.
    pub positional: Vec<Text>,
    pub intake: Intake,
}

/// One column of the design matrix: a product of variables, or of single functions of their bases.
#[derive(Clone, Debug)]
pub struct DesignColumn {
    pub name: Text,
    pub parts: Vec<(usize, Option<u32>)>,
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
        refuse_no_rows(rows)?;
        let mut encoder = Encoder {
            variables: Vec::new(),
            columns: Vec::new(),
            intercept: formula.is_none_or(|formula| formula.intercept),
            allow_unseen: recipe.allow_unseen,
            scaling: None,
            positional: if formula.is_none() { rows.names() } else { Vec::new() },
            intake: Intake::Matrix,
        };
        let target = target.map(|(name, cells)| (name.to_owned(), cells));
        if recipe.in_place {
            encoder.fit_in_place(rows, formula, target, monitor)?;
            return Ok((encoder, Array2::zeros((rows.len(), 0)).into()));
        }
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
            let scaling = Scaling::fit(x.view(), |column| encoder.is_number(column))?;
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
        let values = self.learn(table, formula, target, recipe, monitor)?;
        match recipe.level_codes {
            true => self.by_level_codes().fill(&values, table.len(), false, monitor),
            false => self.fill(&values, table.len(), false, monitor),
        }
    }

    /// Sets the variables and the columns, and gives the variables' values.
    fn learn<'t>(
        &mut self,
        table: &'t Table,
        formula: Option<&Formula>,
        target: Option<(String, &Cells)>,
        recipe: Recipe,
        monitor: &dyn Monitor,
    ) -> Result<Vec<Values<'t>>> {
        let Expansion { factors, terms, polynomials } =
            formula.unwrap_or(&Formula::all_columns()).expand(table)?;
        let terms = offset::without_offsets(terms, &factors, recipe.offset)?;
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
        let learned = factors.into_iter().zip(cells).map(|(factor, cells)| {
            let polynomial = polynomials.get(&factor).cloned();
            let (variable, values) = Variable::learn(factor, cells, table)?;
            Ok((Variable { polynomial, ..variable }, values))
        });
        let values: Vec<Values>;
        (self.variables, values) = learned.collect::<Result<_>>()?;
        self.lay_out(terms, recipe, monitor)?;
        Ok(values)
    }

    /// The encoding alone, for work that needs no matrix of all the rows.
    pub fn without_matrix(
        table: &Table,
        formula: &Formula,
        target: (String, &Cells),
        recipe: Recipe,
        monitor: &dyn Monitor,
    ) -> Result<Encoder> {
        let mut encoder = Encoder { intercept: formula.intercept, ..Encoder::default() };
        encoder.learn(table, Some(formula), Some(target), recipe, monitor)?;
        Ok(encoder)
    }

    /// With every column of its terms, also those that a fit left out. It must not be scaled.
    pub fn unabridged(&self, monitor: &dyn Monitor) -> Result<Encoder> {
        let mut terms: Vec<_> = self.columns.iter().map(DesignColumn::variables).collect();
        terms.dedup();
        let mut encoder = Encoder { columns: Vec::new(), ..self.clone() };
        encoder.lay_out(terms, Recipe { drop_first_level: true, ..Recipe::default() }, monitor)?;
        Ok(encoder)
    }

    /// Makes the design columns of terms, each given as its variables.
    fn lay_out(
        &mut self,
        terms: Vec<Vec<usize>>,
        recipe: Recipe,
        monitor: &dyn Monitor,
    ) -> Result<()> {
        let mut constant_is_covered = self.intercept;
        let without = |term: &[usize], left_out: Option<usize>| {
            let mut rest: Vec<usize> = term.to_vec();
            rest.retain(|&part| Some(part) != left_out);
            rest.sort_unstable();
            rest
        };
        let known: HashSet<Vec<usize>> = terms.iter().map(|term| without(term, None)).collect();
        for term in &terms {
            let mut products: Vec<Vec<(usize, Option<u32>)>> = vec![vec![]];
            for &variable in term {
                let basis = &self.variables[variable].basis;
                let Some(size) = basis.size() else {
                    products.iter_mut().for_each(|parts| parts.push((variable, None)));
                    continue;
                };
                // As in R: the first level is redundant if the term without this variable is in the model.
                let is_covered = basis.spans_constant()
                    && match term.len() {
                        1 => std::mem::replace(&mut constant_is_covered, true),
                        _ => known.contains(&without(term, Some(variable))),
                    };
                // A lone level keeps its constant column, for the model to leave out or refuse.
                let drops_first = recipe.drop_first_level && is_covered && size > 1;
                let kept = u32::from(drops_first)..size as u32;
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
        let Encoded { x, places } = match rows.finite_matrix().filter(|_| self.is_plain(&names)) {
            Some(x) => Encoded { x, places: None },
            None => {
                let table = rows.as_table(&names)?;
                let values = self
                    .variables
                    .iter()
                    .map(|variable| variable.encode(&table, self.allow_unseen));
                let values = values.collect::<Result<Vec<_>>>()?;
                let x = self.fill(&values, table.len(), self.has_offset(), monitor)?;
                Encoded::of_complete_rows(x.into())
            }
        };
        let x = match &self.scaling {
            Some(scaling) => scaling.apply(x).into(),
            None => x,
        };
        Ok(Encoded { x, places })
    }

    /// Whether the design columns are the number columns of these names, as they are.
    fn is_plain(&self, names: &[Text]) -> bool {
        self.columns.iter().map(|column| &column.name).eq(names)
            && !self.has_offset()
            && self.variables.iter().all(|variable| variable.levels().is_none())
    }

    /// The columns that new data must have.
    pub fn inputs(&self) -> Vec<Text> {
        let names = self.variables.iter().flat_map(|variable| variable.factor.columns());
        names.cloned().collect::<super::Names>().to_vec()
    }

    /// New rows as a table, in which a bare tensor's columns have the names of the inputs.
    pub fn named(&self, rows: &Rows) -> Result<Rc<Table>> {
        rows.as_table(&self.names_for(rows)?)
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

    fn fill(
        &self,
        values: &[Values],
        rows: usize,
        with_offset: bool,
        monitor: &dyn Monitor,
    ) -> Result<Array2<f64>> {
        let (columns, offsets) = (&self.columns, self.offsets());
        let width = columns.len() + usize::from(with_offset);
        monitor.reserve(8.0 * rows as f64 * width as f64)?;
        Ok(matrix_of(rows, width, &|column, first, cells| {
            let Some(column) = columns.get(column) else {
                return offset::add_up(offsets.iter().map(|&at| &values[at]), first, cells);
            };
            cells.fill(1.0);
            for &(variable, level) in &column.parts {
                values[variable].multiply(cells, first, level);
            }
        }))
    }

    /// The same encoding with only some of its columns, which then needs only their inputs. It must
    /// not be scaled.
    pub fn keeping(&self, columns: &[usize]) -> Encoder {
        let mut columns: Vec<DesignColumn> =
            columns.iter().map(|&column| self.columns[column].clone()).collect();
        let mut used: Vec<usize> = columns.iter().flat_map(DesignColumn::variables).collect();
        used.extend(self.offsets());
        used.sort_unstable();
        used.dedup();
        for (variable, _) in columns.iter_mut().flat_map(|column| &mut column.parts) {
            *variable = used.partition_point(|earlier| earlier < variable);
        }
        Encoder {
            variables: used.iter().map(|&variable| self.variables[variable].clone()).collect(),
            columns,
            ..self.clone()
        }
    }

    /// As opposed to a 0/1 column.
    pub fn is_number(&self, column: usize) -> bool {
        let is_level = |variable: usize| self.variables[variable].levels().is_some();
        self.columns[column]
            .parts
            .iter()
            .any(|&(variable, level)| level.is_none() || !is_level(variable))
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
        const MOST_NAMED: usize = 8;
        if self.intake == Intake::InPlace {
            return String::new();
        }
        let mut sentences = Vec::new();
        let coded = self
            .variables
            .iter()
            .enumerate()
            .filter_map(|(index, variable)| Some((index, variable, variable.levels()?)));
        for (index, variable, levels) in coded.clone().take(MOST_NAMED) {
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
        if let others @ 1.. = coded.skip(MOST_NAMED).count() {
            sentences.push(format!("The same goes for {}.", plural(others, "more input")));
        }
        if (0..self.columns.len()).any(|column| self.is_number(column)) {
            sentences.push(Scaling::describe(self.scaling.is_some()).to_owned());
        }
        sentences.join(" ")
    }
}

impl DesignColumn {
    pub fn variables(&self) -> Vec<usize> {
        self.parts.iter().map(|&(variable, _)| variable).collect()
    }
}
