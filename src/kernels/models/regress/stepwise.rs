//! Selection of a least-squares fit's terms by AIC or BIC, from one pass over the rows.

use std::ops::Range;

use super::least_squares::Likelihood;
use super::{Error, Problem, RESOLUTION};
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::optimize::stepwise::best_subset::{self, Nested, Wanted};
use crate::kernels::optimize::stepwise::{
    Basis, Criterion, Direction, Group, Offer, Score, Search, Selection, Strategy, Volume, search,
};

/// With more columns, finding the best subset of every size could take minutes.
const FEW_COLUMNS: usize = 40;

/// An `optional` column that depends on those chosen is not counted. A group with any other such
/// column, or that would leave no spare row, does not enter. A backward search fails as the fit of
/// all columns would.
pub fn select(
    problem: &Problem,
    groups: &[Group],
    optional: &[bool],
    Search { strategy, information, size }: Search,
    monitor: &dyn Monitor,
) -> Result<Selection, Error> {
    let design = problem.design();
    let factor = design.gram_factor(monitor)?;
    if strategy == Strategy::Greedy(Direction::Backward) {
        design.check_rows()?;
        factor.whiten_inputs(monitor)?;
    }
    let judge = Judge {
        likelihood: Likelihood::new(problem),
        price: information.price(design.counted_rows() as f64),
        rows: design.counted_rows(),
        intercepts: usize::from(problem.intercept),
        size,
        optional,
        monitor,
    };
    // Each step's reflections add rounding of their own.
    let basis = factor.basis(5.0 * RESOLUTION);
    if let Strategy::Greedy(direction) = strategy {
        let mut model = Choice { basis: basis.with_optional(optional), judge: &judge };
        return search(&mut model, groups, direction, monitor);
    }
    // The way down to a sound subset may lead through ones whose columns depend on each other.
    let mut full =
        Choice { basis: basis.with_optional(&vec![true; problem.x.ncols()]), judge: &judge };
    full.change(&Vec::from_iter(groups.iter().flat_map(|group| group.columns.clone())), true)?;
    let wanted = if problem.x.ncols() <= FEW_COLUMNS { Wanted::EverySize } else { Wanted::Overall };
    best_subset::search(full, groups, judge.price, size.map_or(wanted, Wanted::Size), monitor)
}

struct Judge<'a> {
    likelihood: Likelihood,
    price: f64,
    rows: usize,
    intercepts: usize,
    size: Option<usize>,
    optional: &'a [bool],
    monitor: &'a dyn Monitor,
}

impl Judge<'_> {
    fn score(&self, volume: Volume) -> Score {
        let rss = volume.unexplained.max(f64::MIN_POSITIVE);
        self.likelihood.score(rss, volume.columns + self.intercepts)
    }

    fn leaves_a_spare_row(&self, volume: Volume) -> bool {
        volume.columns + self.intercepts < self.rows
    }
}

/// Some of the columns.
struct Choice<'a> {
    basis: Basis,
    judge: &'a Judge<'a>,
}

impl Criterion for Choice<'_> {
    type Error = Error;

    fn size(&self) -> Option<usize> {
        self.judge.size
    }

    fn value(&self) -> f64 {
        self.judge.score(self.basis.volume()).criterion(self.judge.price)
    }

    fn consider(&self, columns: Range<usize>, enters: bool) -> Result<Option<Offer>, Error> {
        let after = self.basis.volume_after(columns, enters);
        let after = after.filter(|&after| self.judge.leaves_a_spare_row(after));
        let value = after.map(|after| self.judge.score(after).criterion(self.judge.price));
        Ok(value.and_then(|value| Offer::if_wanted(value, self)))
    }

    fn change(&mut self, columns: &[usize], enters: bool) -> Result<(), Error> {
        for &column in columns {
            self.judge.monitor.check()?;
            self.basis.change(column, enters);
        }
        Ok(())
    }
}

impl Nested for Choice<'_> {
    type Error = Error;

    fn cost(&self) -> usize {
        8 * self.basis.volume().columns.pow(2)
    }

    fn bound(&self) -> Option<Score> {
        Some(self.judge.score(self.basis.volume()))
    }

    fn is_sound(&self) -> bool {
        let (judge, volume) = (self.judge, self.basis.volume());
        (volume.columns == 0 || judge.leaves_a_spare_row(volume))
            && self.basis.aliased().iter().all(|&column| judge.optional.get(column) == Some(&true))
    }

    fn without(&self, columns: &[usize]) -> Result<Self, Error> {
        let mut smaller = Choice { basis: self.basis.clone(), judge: self.judge };
        smaller.basis.discard(columns);
        Ok(smaller)
    }
}
