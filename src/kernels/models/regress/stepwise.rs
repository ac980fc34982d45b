//! Stepwise selection of a least-squares fit's terms by AIC, from one pass over the rows.

use std::ops::Range;

use super::least_squares::Likelihood;
use super::{Error, Problem, RESOLUTION};
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::optimize::stepwise::{
    Basis, Criterion, Direction, Group, Offer, Selection, Volume, search,
};

/// An `optional` column that depends on those chosen is not counted. A group with any other such
/// column, or that would leave no spare row, does not enter. A backward search fails as the fit of
/// all columns would.
pub fn select(
    problem: &Problem,
    groups: &[Group],
    optional: &[bool],
    direction: Direction,
    monitor: &dyn Monitor,
) -> Result<Selection, Error> {
    let design = problem.design();
    let factor = design.gram_factor(monitor)?;
    if direction == Direction::Backward {
        design.check_rows()?;
        factor.whiten_inputs(monitor)?;
    }
    // Each step's reflections add rounding of their own.
    let resolution = 5.0 * RESOLUTION;
    let mut model = Akaike {
        basis: factor.basis(resolution).with_optional(optional),
        likelihood: Likelihood::new(problem),
        rows: design.counted_rows(),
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
