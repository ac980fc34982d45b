//! How a variable becomes design columns. A basis is learned from the training rows, and saved.

use std::sync::Arc;

use crate::data::bands::{Bands, are_breaks, quantile_breaks};
use crate::data::formula::{Breaks, Factor, Shape};
use crate::data::{Cells, Result, Text, number};
use crate::kernels::bases::{CubicSpline, Curves, OrthogonalPolynomials};
use crate::kernels::exec::room;
use crate::kernels::stats::descriptive::{all_finite, extent, quantiles};
use crate::syntax::{error, plural};

#[derive(Clone, Debug)]
pub enum Basis {
    /// One column: the number less `origin`, which is the first training day for `elapsed`.
    Linear { origin: f64 },
    /// A 0/1 column for each of these levels, which are sorted.
    Indicators(Cells),
    /// A column for each function of the number.
    Curves(Arc<Curves>),
}

impl Basis {
    pub const IDENTITY: Basis = Basis::Linear { origin: 0.0 };

    /// The number of its functions, where a design column has to say which one it means.
    pub fn size(&self) -> Option<usize> {
        match self {
            Basis::Linear { .. } => None,
            Basis::Indicators(levels) => Some(levels.len()),
            Basis::Curves(curves) => Some(curves.size()),
        }
    }

    /// Whether its functions add up to a constant, so that one is redundant beside an intercept.
    pub fn spans_constant(&self) -> bool {
        matches!(self, Basis::Indicators(_))
    }
}

/// The numbers are finite.
pub(super) fn learn_curves(factor: &Factor, shape: &Shape, numbers: &[f64]) -> Result<Curves> {
    let distinct = |functions: usize| {
        let mut distinct = room::copy_of(numbers);
        distinct.sort_unstable_by(f64::total_cmp);
        distinct.dedup();
        if distinct.len() > functions {
            return Ok(distinct);
        }
        let found = plural(distinct.len(), "distinct value");
        Err(error!("`{factor}` has {}, too many for {found}", plural(functions, "column"))
            .hint("ask for fewer, or give each value its own effect with `category`"))
    };
    let too_large = || {
        error!("the numbers of `{factor}` are too far apart to compute with")
            .hint("divide them by a large number first")
    };
    let (low, high) = extent(numbers);
    if !(high - low).is_finite() {
        return Err(too_large());
    }
    Ok(match shape {
        Shape::Fourier(waves) => Curves::Fourier(*waves),
        Shape::Polynomial(degree) => {
            distinct(*degree)?;
            let polynomials = OrthogonalPolynomials::fit(numbers, *degree);
            if !all_finite(&polynomials.norms) || polynomials.norms.contains(&0.0) {
                return Err(too_large());
            }
            Curves::Polynomials(polynomials)
        }
        &Shape::Spline { df, is_natural } => {
            let (mut distinct, pieces) = (distinct(df)?, df - spent_on_ends(is_natural));
            let evenly: Vec<f64> = (0..=pieces).map(|knot| knot as f64 / pieces as f64).collect();
            let mut knots = quantiles(&mut room::copy_of(numbers), &evenly);
            // Where one value fills many rows, quantiles of the rows coincide.
            if !are_breaks(&knots) {
                knots = quantiles(&mut distinct, &evenly);
            }
            Curves::Spline(CubicSpline::new(&knots, is_natural))
        }
        &Shape::Knots { ref inner, is_natural } => {
            distinct(inner.len() + 1 + spent_on_ends(is_natural))?;
            let knots = [&[low], &inner[..], &[high]].concat();
            if !are_breaks(&knots) {
                let (low, high) = (number::exact(low), number::exact(high));
                return Err(error!("the knots of `{factor}` must lie between {low} and {high}")
                    .hint("the least and the greatest value are knots already"));
            }
            Curves::Spline(CubicSpline::new(&knots, is_natural))
        }
    })
}

/// The degrees of freedom that a spline has beyond one for each of its pieces.
fn spent_on_ends(is_natural: bool) -> usize {
    if is_natural { 0 } else { 2 }
}

/// Bands with equally many of the numbers, open at both ends so that any new number has one.
pub(super) fn learn_breaks(count: usize, numbers: &[f64]) -> Result<Breaks> {
    let mut breaks = quantile_breaks(numbers, count)?;
    (breaks[0], breaks[count]) = (f64::NEG_INFINITY, f64::INFINITY);
    let bands = Bands::new(&breaks);
    let names = bands.short_names(numbers, &bands.codes(numbers)?);
    Ok(Breaks::Fixed(breaks, names.into_iter().map(Text::from).collect()))
}
