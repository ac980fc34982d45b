//! Chooses the inputs of a linear discriminant by Wilks' lambda, from one pass over the rows.

use std::ops::Range;

use ndarray::{Array2, ArrayView2};

use super::{Error, Settings};
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::linalg::cholesky::{PRODUCTS_RESOLUTION, Precision, square_root};
use crate::kernels::optimize::stepwise::{
    Basis, Criterion, Direction, Group, Offer, Selection, Test, search,
};
use crate::kernels::stats::distributions::f_upper;
use crate::kernels::stats::moments::{self, Classes, Pooled, Sample};

const ENTER_BELOW: f64 = 0.05;
const LEAVE_ABOVE: f64 = 0.10;
/// The tables of columns × columns that a search holds at once.
const TABLES_HELD: f64 = 6.0;

/// A group that depends on those chosen does not enter. A backward search fails as the fit of all
/// columns would, and any search fails on a column that only restates the class.
pub fn select(
    x: ArrayView2<f64>,
    classes: Classes,
    groups: &[Group],
    direction: Direction,
    monitor: &dyn Monitor,
) -> Result<Selection, Error> {
    monitor.reserve(TABLES_HELD * 8.0 * (x.ncols() as f64).powi(2))?;
    let Pooled { counts, means, products: within } = moments::pooled(x, classes, monitor)?;
    let of_means = Sample { weights: counts.as_slice(), ..Sample::of(means.view()) };
    let between = moments::overall(of_means, monitor)?;
    let restates = |&j: &usize| within[[j, j]] == 0.0 && between.products[[j, j]] > 0.0;
    let needed = if direction == Direction::Backward { x.ncols() } else { x.ncols().min(1) };
    Settings::default().check_rows(None, x.nrows(), (classes.count, needed))?;
    if let Some(column) = (0..x.ncols()).find(restates) {
        return Err(Error::NoSpread { class: None, column });
    }
    let (means, weight) = (between.means.view(), between.weight);
    if direction == Direction::Backward {
        Settings::default().whiten(None, &within / weight, means, monitor)?;
    }
    let precision = Precision { means, weight, resolution: 10.0 * PRODUCTS_RESOLUTION };
    let basis_of = |products: &Array2<f64>| {
        Ok::<_, Halt>(Basis::new(square_root(products.view(), monitor)?.view(), precision))
    };
    let mut model = Wilks {
        total: basis_of(&(&within + &between.products))?,
        within: basis_of(&within)?,
        within_freedom: x.nrows() - classes.count,
        between_freedom: classes.count - 1,
        monitor,
    };
    search(&mut model, groups, direction, monitor)
}

/// Lambda is the determinant of the products within classes, over that of the total products.
struct Wilks<'a> {
    within: Basis,
    total: Basis,
    within_freedom: usize,
    between_freedom: usize,
    monitor: &'a dyn Monitor,
}

impl Wilks<'_> {
    fn log_lambda(&self) -> f64 {
        self.within.volume().log_determinant - self.total.volume().log_determinant
    }

    fn offer(&self, columns: Range<usize>, enters: bool) -> Option<Offer> {
        let within = self.within.volume_after(columns.clone(), enters)?;
        let total = self.total.volume_after(columns.clone(), enters)?;
        let after = within.log_determinant - total.log_determinant;
        let others = within.columns - if enters { columns.len() } else { 0 };
        let test = self.test((after - self.log_lambda()).abs(), columns.len(), others);
        let is_due = if enters { test.p_value < ENTER_BELOW } else { test.p_value > LEAVE_ABOVE };
        let priority = if enters { -test.p_value } else { test.p_value };
        is_due.then(|| Offer { priority, value: after.exp(), test: Some(test) })
    }

    /// Rao's F for the fall in log lambda that `columns` bring beside `others`: exact for up to two
    /// columns, or up to three classes.
    fn test(&self, fall: f64, columns: usize, others: usize) -> Test {
        let (q, h) = (columns as f64, self.between_freedom as f64);
        let root =
            if q * h > 2.0 { ((q * q * h * h - 4.0) / (q * q + h * h - 5.0)).sqrt() } else { 1.0 };
        let spare = self.within_freedom as f64 - others as f64;
        let (above, below) = (q * h, (spare - (q - h + 1.0) / 2.0) * root - q * h / 2.0 + 1.0);
        let f = (fall / root).exp_m1() * below / above;
        Test { f, p_value: f_upper(f, above, below) }
    }
}

impl Criterion for Wilks<'_> {
    type Error = Error;

    fn value(&self) -> f64 {
        self.log_lambda().exp()
    }

    fn consider(&self, columns: Range<usize>, enters: bool) -> Result<Option<Offer>, Error> {
        Ok(self.offer(columns, enters))
    }

    fn change(&mut self, columns: &[usize], enters: bool) -> Result<(), Error> {
        for &column in columns {
            self.monitor.check()?;
            self.within.change(column, enters);
            self.total.change(column, enters);
        }
        Ok(())
    }
}
