//! Chooses the terms of a logistic regression by AIC, fitting each candidate.

use std::ops::Range;

use ndarray::Array2;

use super::{Error, Problem, fit};
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::optimize::stepwise::{Criterion, Direction, Group, Offer, Selection, search};
use crate::kernels::stats::moments::Error::OutOfRange;

/// A group that depends on those chosen does not enter. A candidate that separates the classes is
/// an error, as is the fit of all columns that a backward search starts from, if it fails.
pub fn select(
    problem: &Problem,
    groups: &[Group],
    direction: Direction,
    monitor: &dyn Monitor,
) -> Result<Selection, Error> {
    let mut model = Akaike { problem: problem.reborrow(), chosen: Vec::new(), aic: 0.0, monitor };
    search(&mut model, groups, direction, monitor)
}

struct Akaike<'a> {
    problem: Problem<'a>,
    chosen: Vec<usize>,
    aic: f64,
    monitor: &'a dyn Monitor,
}

impl Akaike<'_> {
    fn after(&self, columns: &[usize], enters: bool) -> Result<(Vec<usize>, f64), Error> {
        let is_kept =
            |j: &usize| if columns.contains(j) { enters } else { self.chosen.contains(j) };
        let (all, rows) = (self.problem.x, self.problem.x.nrows());
        let kept = Vec::from_iter((0..all.ncols()).filter(is_kept));
        let x = Array2::from_shape_fn((rows, kept.len()), |(row, index)| all[[row, kept[index]]]);
        match fit(&Problem { x: x.view(), ..self.problem.reborrow() }, self.monitor) {
            Ok(model) => Ok((kept, model.aic)),
            Err(Error::Moments(OutOfRange { column })) => {
                Err(OutOfRange { column: kept[column] }.into())
            }
            Err(error) => Err(error),
        }
    }
}

impl Criterion for Akaike<'_> {
    type Error = Error;

    fn cost(&self) -> usize {
        // Each of several Newton steps takes an exponential and a logarithm for every row.
        100 * self.problem.x.nrows() * (1 + self.chosen.len())
    }

    fn value(&self) -> f64 {
        self.aic
    }

    fn consider(&self, columns: Range<usize>, enters: bool) -> Result<Option<Offer>, Error> {
        match self.after(&Vec::from_iter(columns), enters) {
            Ok((_, aic)) => Ok(Offer::if_lower(aic, self.aic)),
            Err(Error::Dependent(_) | Error::TooFewRows { .. }) => Ok(None),
            Err(error) => Err(error),
        }
    }

    fn change(&mut self, columns: &[usize], enters: bool) -> Result<(), Error> {
        (self.chosen, self.aic) = self.after(columns, enters)?;
        Ok(())
    }
}
