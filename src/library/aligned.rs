//! Arguments that go together row by row, where a single value serves every row.

use std::rc::Rc;

use super::arguments::vector;
use crate::data::{Cells, Kind, Tensor};
use crate::kernels::exec::room;
use crate::runtime::{Call, Result};
use crate::syntax::{Diagnostic, error, plural};

#[derive(Default)]
pub struct Aligned {
    /// `None` while every argument is a single value.
    length: Option<usize>,
}

/// One argument's numbers or moments.
pub struct Figures(Rc<Tensor>);

/// A value or a vector of this kind. Cells that are all missing are of any kind.
pub fn of_kind(call: &Call, name: &str, kind: Kind) -> Option<Rc<Tensor>> {
    let tensor = call.get::<Rc<Tensor>>(name).or_else(|_| vector(call, name)).ok()?;
    match tensor.axes() {
        2.. => None,
        _ if tensor.kind() == kind => Some(tensor),
        _ => Some(tensor.with_cells(tensor.cells().as_kind(kind)?.into_owned()).into()),
    }
}

/// A row's cell, of cells that may be one for all rows.
#[inline]
pub fn at<T: Copy>(cells: &[T], row: usize) -> T {
    cells[row.min(cells.len() - 1)]
}

impl Aligned {
    /// Counts an argument in.
    pub fn add(&mut self, call: &Call, name: &str, tensor: &Tensor) -> Result<()> {
        match (self.length, tensor.shape()) {
            (None | Some(1), &[length]) => self.length = Some(length),
            (Some(rows), &[length]) if length != rows && length != 1 => {
                let values = plural(length, "value");
                let error = error!("`{name}` has {values}, but an earlier argument has {rows}");
                return Err(call.blame(name, error.hint("give one value, or one for each row")));
            }
            _ => {}
        }
        Ok(())
    }

    pub fn dates(&mut self, call: &Call, name: &str) -> Result<Figures> {
        let tensor = of_kind(call, name, Kind::Date).ok_or_else(|| {
            call.wrong(name, "a date or a vector of dates")
                .hint("`date(s)` reads texts that spell dates")
        })?;
        self.add(call, name, &tensor).map(|()| Figures(tensor))
    }

    /// A bool is 1 or 0, as in arithmetic.
    pub fn numbers(&mut self, call: &Call, name: &str) -> Result<Figures> {
        let counted = |flags: Rc<Tensor>| {
            Some(flags.with_cells(Cells::Numbers(room::owned(flags.cells().numbers()?))).into())
        };
        let tensor = of_kind(call, name, Kind::Number)
            .or_else(|| counted(of_kind(call, name, Kind::Bool)?))
            .ok_or_else(|| call.wrong(name, "a number or a vector of numbers"))?;
        self.add(call, name, &tensor).map(|()| Figures(tensor))
    }

    /// Some may be missing.
    pub fn whole_numbers(&mut self, call: &Call, name: &str) -> Result<Figures> {
        let numbers = self.numbers(call, name)?;
        match numbers.cells().iter().find(|number| !number.is_nan() && number.fract() != 0.0) {
            Some(number) => Err(call.blame(
                name,
                error!("`{}` needs whole numbers for `{name}`, but got {number}", call.name()),
            )),
            None => Ok(numbers),
        }
    }

    pub fn rows(&self) -> usize {
        self.length.unwrap_or(1)
    }

    /// Says which row is at fault, if there are rows.
    pub fn locate(&self, row: usize, error: Diagnostic) -> Diagnostic {
        if self.length.is_some() { error.within(format!("row {row}")) } else { error }
    }

    /// A vector, or a single value if all the arguments were.
    pub fn result(&self, cells: Cells) -> Tensor {
        Tensor::new(self.length.as_slice(), cells)
    }
}

impl Figures {
    #[inline]
    pub fn cells(&self) -> &[f64] {
        match self.0.cells() {
            Cells::Numbers(cells) | Cells::Dates(cells) => cells,
            Cells::Bools(_) | Cells::Texts(_) => unreachable!("the kind was checked"),
        }
    }
}
