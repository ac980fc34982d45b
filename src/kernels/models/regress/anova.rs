//! Analysis of variance: the sum of squares that each term explains beyond some of the others.

use ndarray::{ArrayView2, Axis, concatenate};

use super::design::{Design, Error};
use super::{Problem, RESOLUTION};
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::optimize::stepwise::{Basis, Group};
use crate::kernels::stats::moments::Sample;

/// A column is within a span if no more than this fraction of its length lies outside. Two bases of
/// one space, such as raw and orthogonal powers, agree to far fewer digits than a float has.
const WITHIN_SPAN: f64 = 1e-9;

#[derive(Clone, Copy, PartialEq)]
pub enum Adjustment {
    /// Type 1: each term after those before it.
    Sequential,
    /// Type 2: each term after all that do not contain it.
    Hierarchical,
}

#[derive(Clone, Copy)]
pub struct Squares {
    pub sum: f64,
    pub freedom: usize,
}

pub struct Decomposition {
    pub terms: Vec<Squares>,
    pub unexplained: f64,
    /// Of the design, with its intercept.
    pub rank: usize,
}

/// The columns may depend on each other, and then count for less than their number.
pub fn decompose(
    problem: &Problem,
    terms: &[Group],
    adjustment: Adjustment,
    monitor: &dyn Monitor,
) -> Result<Decomposition, Error> {
    let Problem { x, y, weights, intercept } = *problem;
    let design = Design { sample: Sample { x: x.view(), target: Some(y), weights }, intercept };
    let optional = vec![true; x.ncols()];
    let mut basis = design.gram_factor(monitor)?.basis(RESOLUTION).with_optional(&optional);
    let enter = |basis: &mut Basis, term: &Group| -> Result<Squares, Halt> {
        let before = basis.volume();
        for column in term.columns.clone() {
            monitor.check()?;
            basis.change(column, true);
        }
        let after = basis.volume();
        let sum = (before.unexplained - after.unexplained).max(0.0);
        Ok(Squares { sum, freedom: after.columns - before.columns })
    };
    let mut squares =
        terms.iter().map(|term| enter(&mut basis, term)).collect::<Result<Vec<_>, _>>()?;
    if adjustment == Adjustment::Hierarchical {
        for (index, term) in terms.iter().enumerate() {
            let mut others = basis.clone();
            let containing = terms.iter().filter(|other| other.margins.contains(&index));
            for column in containing.rev().chain([term]).flat_map(|term| term.columns.clone().rev())
            {
                monitor.check()?;
                others.change(column, false);
            }
            squares[index] = enter(&mut others, term)?;
        }
    }
    let whole = basis.volume();
    let rank = whole.columns + usize::from(intercept);
    Ok(Decomposition { terms: squares, unexplained: whole.unexplained, rank })
}

/// The first of the `inner` columns that is no combination of the `outer` ones.
pub fn first_outside<'x>(
    inner: ArrayView2<'x, f64>,
    outer: ArrayView2<'x, f64>,
    intercept: bool,
    monitor: &dyn Monitor,
) -> Result<Option<usize>, Error> {
    monitor.reserve(16.0 * (inner.len() + outer.len()) as f64)?;
    let both = concatenate![Axis(1), outer, inner];
    let both = both.as_standard_layout();
    let design = Design { sample: Sample::of(both.view()), intercept };
    let aliased = design.gram_factor(monitor)?.basis(WITHIN_SPAN).into_aliased(monitor)?;
    Ok((0..inner.ncols()).find(|column| aliased.binary_search(&(outer.ncols() + column)).is_err()))
}
