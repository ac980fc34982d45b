//! Inputs for models that take a table as it is. There is no design matrix: numbers are read where
//! they lie, a text is one column of level codes, and gaps stay gaps.

use std::borrow::Cow;

use ndarray::{Array1, ArrayView1, ArrayView2};

use super::offset::without_offsets;
use super::variable::Values;
use super::{DesignColumn, Encoder, Recipe, Rows, Variable, refuse_gaps};
use crate::data::formula::{Expansion, Factor};
use crate::data::{Cell, Cells, Datum, Formula, Kind, Result, Stored, Table};
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::models::ensemble::{GAP, Input, Inputs};
use crate::kernels::stats::descriptive::all_finite;
use crate::syntax::error;

/// How an encoder's model takes its rows.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Intake {
    /// As a design matrix of complete rows.
    #[default]
    Matrix,
    /// As `Encoder::read_in_place` gives them.
    InPlace,
}

impl Encoder {
    /// Learns the variables from the cells that are there. Only the target must be complete.
    pub(super) fn fit_in_place(
        &mut self,
        rows: &Rows,
        formula: Option<&Formula>,
        target: Option<(String, &Cells)>,
        monitor: &dyn Monitor,
    ) -> Result<()> {
        self.intake = Intake::InPlace;
        refuse_gaps(target)?;
        let terms = if formula.is_none() && has_no_infinity(rows) {
            self.variables = rows.names().into_iter().map(Variable::plain).collect();
            (0..self.variables.len()).map(|variable| vec![variable]).collect()
        } else {
            let table = rows.as_table(&rows.names())?;
            let Expansion { factors, terms, .. } =
                formula.unwrap_or(&Formula::all_columns()).expand(&table)?;
            let terms = without_offsets(terms, &factors, false)?;
            for factor in factors {
                let cells = without_gaps(factor.values(&table)?);
                refuse_gaps([(factor.to_string(), &*cells)])?;
                self.variables.push(Variable::learn(factor, cells, &table)?.0);
            }
            terms
        };
        self.lay_out(terms, Recipe::default(), monitor)?;
        self.columns = self.by_inputs();
        Ok(())
    }

    /// An input for each design column. A level that training lacked becomes a gap.
    pub fn read_in_place<'a>(&self, rows: &'a Rows, monitor: &dyn Monitor) -> Result<Inputs<'a>> {
        let names = self.names_for(rows)?;
        let columns = match rows {
            Rows::Table(table) => self.read_table(table, monitor)?,
            Rows::Tensor(tensor)
                if self.is_plain(&names)
                    && has_no_infinity(rows)
                    && let Cells::Numbers(cells) = tensor.cells()
                    && let Ok(x) = ArrayView2::from_shape((rows.len(), names.len()), cells) =>
            {
                Inputs::of_matrix(x).columns
            }
            Rows::Tensor(_) => {
                let table = rows.as_table(&names)?;
                self.read_table(&table, monitor)?.into_iter().map(Input::into_owned).collect()
            }
        };
        Ok(Inputs { rows: rows.len(), columns })
    }

    fn read_table<'a>(&self, table: &'a Table, monitor: &dyn Monitor) -> Result<Vec<Input<'a>>> {
        let mut values = Vec::with_capacity(self.variables.len());
        for variable in &self.variables {
            monitor.check()?;
            let mut own = variable.encode(table, true)?;
            if let (Values::Levels(codes), Some(levels)) = (&mut own, variable.levels()) {
                let count = levels.len() as u32;
                codes.iter_mut().for_each(|code| *code = if *code < count { *code } else { GAP });
            }
            if let Values::Numbers(numbers) | Values::Curves(numbers, _) = &own {
                refuse_undefined(&variable.factor, numbers, table)?;
            }
            values.push(own);
        }
        let mut worked_out = 0.0;
        let input = |column: &DesignColumn| {
            if let [(variable, None)] = column.parts[..] {
                match (&values[variable], self.variables[variable].levels()) {
                    (Values::Numbers(Cow::Borrowed(numbers)), _) => {
                        return Ok(Input::Numbers(ArrayView1::from(*numbers).into()));
                    }
                    (Values::Levels(codes), Some(levels)) => {
                        return Ok(Input::Levels { codes: codes.clone(), count: levels.len() });
                    }
                    _ => {}
                }
            }
            worked_out += 8.0 * table.len() as f64;
            monitor.reserve(worked_out)?;
            let mut cells = vec![1.0; table.len()];
            for &(variable, level) in &column.parts {
                values[variable].multiply(&mut cells, 0, level);
            }
            Ok(Input::Numbers(Array1::from(cells).into()))
        };
        self.columns.iter().map(input).collect()
    }
}

/// A term such as `log(x)` has no value for some numbers. That is a mistake, not a gap to learn from.
fn refuse_undefined(factor: &Factor, numbers: &[f64], table: &Table) -> Result<()> {
    if matches!(factor, Factor::Column(_)) {
        return Ok(());
    }
    let sources = factor.columns().into_iter().map(|name| table.column(name));
    let sources = sources.collect::<Result<Vec<_>>>()?;
    let is_undefined = |&row: &usize| {
        numbers[row].is_nan() && !sources.iter().any(|source| source.cells().is_missing(row))
    };
    match (0..numbers.len()).find(is_undefined) {
        Some(row) => Err(error!("`{factor}` cannot be worked out in row {row}").hint(
            "a negative number has no `log` or `sqrt`; trees do as well with the column itself",
        )),
        None => Ok(()),
    }
}

/// Whether the rows are a tensor of numbers, each finite or missing.
fn has_no_infinity(rows: &Rows) -> bool {
    let Rows::Tensor(tensor) = rows else { return false };
    matches!(tensor.cells(), Cells::Numbers(numbers)
        if all_finite(numbers) || !numbers.iter().any(|number| number.is_infinite()))
}

/// Cells to learn a variable from. A column of nothing but gaps keeps its kind by a stand-in.
fn without_gaps(cells: Cow<Cells>) -> Cow<Cells> {
    if cells.count_missing() == 0 {
        return cells;
    }
    let mut present: Vec<u32> =
        (0..cells.len() as u32).filter(|&row| !cells.is_missing(row as usize)).collect();
    Cow::Owned(match (present.first(), cells.kind()) {
        (None, Kind::Text) => Cells::repeated(Cell::Text("".into()), 1),
        (None, Kind::Bool) => Cells::repeated(Cell::Bool(false), 1),
        (None, _) => Cells::Numbers(vec![0.0]),
        (Some(&first), Kind::Text) => {
            // Whether a text looks like an identifier depends on the number of all the rows.
            present.resize(cells.len(), first);
            cells.take(&present)
        }
        (Some(_), _) => cells.take(&present),
    })
}

/// Files from before there was a choice have nothing here.
impl Stored for Intake {
    fn store(&self) -> Datum {
        (*self == Intake::InPlace).then_some(true).store()
    }

    fn restore(datum: &Datum) -> Option<Intake> {
        Some(if Option::restore(datum)? == Some(true) { Intake::InPlace } else { Intake::Matrix })
    }
}
