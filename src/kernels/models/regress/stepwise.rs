//! Chooses the terms of a least-squares fit by AIC, from one pass over the rows.

use std::ops::Range;

use super::least_squares::Likelihood;
use super::{Error, Problem, precision, triangle};
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::optimize::stepwise::{
    Basis, Criterion, Direction, Group, Offer, Selection, Volume, search,
};

/// A group that depends on those chosen, or would leave no spare row, does not enter. A backward
/// search fails as the fit of all columns would.
pub fn select(
    problem: &Problem,
    groups: &[Group],
    direction: Direction,
    monitor: &dyn Monitor,
) -> Result<Selection, Error> {
    let moments = problem.moments(monitor)?;
    let lower = triangle::of(problem, &moments, monitor)?;
    if direction == Direction::Backward {
        problem.check_rows()?;
        triangle::whiten_inputs(&lower, &moments, monitor)?;
    }
    let mut model = Akaike {
        basis: Basis::new(lower.view(), precision(&moments, 10.0 * triangle::RESOLUTION)),
        likelihood: Likelihood::new(problem),
        rows: problem.counted_rows(),
        intercepts: usize::from(problem.intercept),
        monitor,
    };
    search(&mut model, groups, direction, monitor)
}

struct Akaike<'a> {
    basis: Basis,
    likelihood: Likelihood,
    rows: usize,
    intercepts: usize,
    monitor: &'a dyn Monitor,
}

impl Akaike<'_> {
    fn of(&self, volume: Volume) -> f64 {
        let rss = volume.unexplained.max(f64::MIN_POSITIVE);
        self.likelihood.aic(rss, volume.columns + self.intercepts)
    }
}

impl Criterion for Akaike<'_> {
    type Error = Error;

    fn value(&self) -> f64 {
        self.of(self.basis.volume())
    }

    fn consider(&self, columns: Range<usize>, enters: bool) -> Result<Option<Offer>, Error> {
        let after = self.basis.volume_after(columns, enters);
        let after = after.filter(|after| after.columns + self.intercepts < self.rows);
        Ok(after.and_then(|after| Offer::if_lower(self.of(after), self.value())))
    }

    fn change(&mut self, columns: &[usize], enters: bool) -> Result<(), Error> {
        for &column in columns {
            self.monitor.check()?;
            self.basis.change(column, enters);
        }
        Ok(())
    }
}
