//! Stepwise selection of a logistic regression's terms by AIC, fitting each candidate.

use std::ops::Range;

use super::{Problem, fit};
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::linalg::cholesky::Dependence;
use crate::kernels::models::glm::Error;
use crate::kernels::models::regress::design::{self, columns_of};
use crate::kernels::optimize::stepwise::{Criterion, Direction, Group, Offer, Selection, search};

/// An `optional` column that depends on the others is not counted, and a group with any other such
/// column does not enter. A candidate that separates the classes is an error, as is the fit of all
/// columns that a backward search starts from, if it fails.
pub fn select(
    problem: &Problem,
    groups: &[Group],
    optional: &[bool],
    direction: Direction,
    monitor: &dyn Monitor,
) -> Result<Selection, Error> {
    let mut model = Akaike { problem, optional, chosen: Vec::new(), aic: 0.0, monitor };
    search(&mut model, groups, direction, monitor)
}

struct Akaike<'a, 'p> {
    problem: &'a Problem<'p>,
    optional: &'a [bool],
    /// Ascending.
    chosen: Vec<usize>,
    aic: f64,
    monitor: &'a dyn Monitor,
}

impl Akaike<'_, '_> {
    fn chosen_after(&self, columns: &[usize], enters: bool) -> Vec<usize> {
        let others = self.chosen.iter().filter(|column| !columns.contains(column));
        let mut chosen = Vec::from_iter(others.chain(columns.iter().filter(|_| enters)).copied());
        chosen.sort_unstable();
        chosen
    }

    fn aic_of(&self, mut columns: Vec<usize>) -> Result<f64, Error> {
        let Problem { classes, intercept, penalty, .. } = *self.problem;
        loop {
            let x = columns_of(self.problem.x, &columns);
            let fitted = fit(&Problem { x: x.view(), classes, intercept, penalty }, self.monitor);
            match fitted.map_err(|error| error.renumbered(|index| columns[index])) {
                Err(Error::Design(design::Error::Dependent(Dependence {
                    columns: found, ..
                }))) if self.optional.get(found[found.len() - 1]) == Some(&true) => {
                    columns.retain(|column| Some(column) != found.last());
                }
                fitted => return Ok(fitted?.aic),
            }
        }
    }
}

impl Criterion for Akaike<'_, '_> {
    type Error = Error;

    fn cost(&self) -> usize {
        // Each of several Newton steps takes an exponential and a logarithm for every row.
        100 * self.problem.x.nrows() * (1 + self.chosen.len())
    }

    fn value(&self) -> f64 {
        self.aic
    }

    fn consider(&self, columns: Range<usize>, enters: bool) -> Result<Option<Offer>, Error> {
        match self.aic_of(self.chosen_after(&Vec::from_iter(columns), enters)) {
            Ok(aic) => Ok(Offer::if_lower(aic, self.aic)),
            Err(Error::Design(error)) if error.is_rank_deficiency() => Ok(None),
            Err(error) => Err(error),
        }
    }

    fn change(&mut self, columns: &[usize], enters: bool) -> Result<(), Error> {
        self.chosen = self.chosen_after(columns, enters);
        self.aic = self.aic_of(self.chosen.clone())?;
        Ok(())
    }
}
