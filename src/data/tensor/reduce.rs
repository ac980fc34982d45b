//! Turning many cells into one, over a whole tensor or along an axis.

use std::borrow::Cow;

use super::{Shape, Tensor};
use crate::data::cells::count_where;
use crate::data::number::{MISSING, is_gap_in_data};
use crate::data::{Cell, Cells, Kind, Result};
use crate::kernels::exec::{parallel, room};
use crate::kernels::stats::descriptive::{self, greater, lesser};
use crate::kernels::stats::shape;
use crate::syntax::{Diagnostic, error, plural};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reduction {
    Sum,
    Mean,
    Min,
    Max,
    Product,
    Quantile(f64),
    Variance,
    Deviation,
    Mode,
    InterquartileRange,
    Skewness,
    Kurtosis,
    ArgMin,
    ArgMax,
    Any,
    All,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Scope {
    pub axis: Option<usize>,
    pub keep_axis: bool,
    pub skip_missing: bool,
}

/// From the cells of a row-major matrix and its width, a result for each column.
type OfColumns = fn(&[f64], usize) -> Vec<f64>;

impl Reduction {
    /// The result for one run of numbers. It is `missing` when too few are known.
    pub fn of(self, numbers: &[f64], skip_missing: bool) -> f64 {
        let known = if skip_missing { known(numbers) } else { numbers.into() };
        let position_of =
            |best: f64| numbers.iter().position(|&x| x == best).map_or(MISSING, |at| at as f64);
        match self {
            _ if known.len() < self.fewest_values() => MISSING,
            Reduction::Sum => descriptive::sum(&known),
            Reduction::Mean => descriptive::mean(&known),
            Reduction::Min => descriptive::extent(&known).0,
            Reduction::Max => descriptive::extent(&known).1,
            Reduction::ArgMin => position_of(descriptive::extent(&known).0),
            Reduction::ArgMax => position_of(descriptive::extent(&known).1),
            Reduction::Product => known.iter().product(),
            Reduction::Quantile(probability) => {
                descriptive::quantile(&mut room::owned(known), probability)
            }
            Reduction::Variance => descriptive::variance(&known),
            Reduction::Deviation => descriptive::variance(&known).sqrt(),
            Reduction::Mode => shape::mode(&known),
            Reduction::InterquartileRange => {
                let quartiles = descriptive::quantiles(&mut room::owned(known), &[0.25, 0.75]);
                quartiles[1] - quartiles[0]
            }
            Reduction::Skewness => shape::standardized_moment(&known, 3).unwrap_or(MISSING),
            Reduction::Kurtosis => {
                shape::standardized_moment(&known, 4).map_or(MISSING, |moment| moment - 3.0)
            }
            Reduction::Any => known.iter().any(|&flag| flag != 0.0).into(),
            Reduction::All => known.iter().all(|&flag| flag != 0.0).into(),
        }
    }

    /// The result for a whole mask, if counting tells it.
    fn of_mask(self, flags: &[Option<bool>]) -> Option<Cell> {
        let count = |wanted: bool| count_where(flags, |flag| flag == Some(wanted));
        Some(match self {
            Reduction::Sum => Cell::Number(count(true) as f64),
            Reduction::Mean if flags.iter().any(Option::is_some) => {
                let hits = count(true);
                Cell::Number(hits as f64 / (hits + count(false)) as f64)
            }
            Reduction::Any => Cell::Bool(count(true) > 0),
            Reduction::All => Cell::Bool(count(false) == 0),
            _ => return None,
        })
    }

    /// For the reductions that can take in one whole row after another.
    fn of_columns(self) -> Option<OfColumns> {
        Some(match self {
            Reduction::Sum => descriptive::column_sums,
            Reduction::Mean => descriptive::column_means,
            Reduction::Variance => descriptive::column_variances,
            Reduction::Deviation => |cells, width| {
                descriptive::column_variances(cells, width).into_iter().map(f64::sqrt).collect()
            },
            Reduction::Min => |cells, width| descriptive::fold_columns(cells, width, lesser),
            Reduction::Max => |cells, width| descriptive::fold_columns(cells, width, greater),
            _ => return None,
        })
    }

    /// Whether a missing cell makes the result missing, so that only then need one be looked for.
    fn shows_gaps(self) -> bool {
        use Reduction::{Deviation, Mean, Product, Sum, Variance};
        matches!(self, Sum | Mean | Product | Variance | Deviation)
    }

    pub fn fewest_values(self) -> usize {
        match self {
            Reduction::Sum | Reduction::Product | Reduction::Any | Reduction::All => 0,
            Reduction::Variance | Reduction::Deviation => 2,
            _ => 1,
        }
    }

    /// The numbers that the reduction works on.
    pub fn input(self, tensor: &Tensor) -> Result<Cow<'_, [f64]>> {
        use Reduction::{All, Any, ArgMax, ArgMin, Max, Min};
        match (self, &tensor.cells) {
            (Min | Max | ArgMin | ArgMax, Cells::Dates(dates)) => Ok(dates.into()),
            (Reduction::Mode, cells) => Ok(cells.sortable()),
            (Min | Max, Cells::Texts(_)) => {
                let (end, position) = if self == Min { ("first", 0) } else { ("last", -1) };
                let hint =
                    format!("for the {end} text in sorted order, write `sort(x)[{position}]`");
                tensor.numbers().map_err(|error| error.hint(hint))
            }
            (Any | All, _) => {
                let flags = super::compare::flags(tensor, "this")?;
                Ok(parallel::map_cells(&flags, |flag| flag.map_or(MISSING, f64::from)).into())
            }
            _ => tensor.numbers(),
        }
    }

    /// The results for an input, as cells.
    pub fn output(self, results: Vec<f64>, input: &Cells) -> Cells {
        match (self, input.kind()) {
            (Reduction::Mode, _) => input.of_sortable(results),
            (Reduction::Any | Reduction::All, _) => {
                Cells::Bools(results.into_iter().map(|flag| Some(flag != 0.0)).collect())
            }
            (Reduction::Min | Reduction::Max, Kind::Date) => Cells::Dates(results),
            _ => Cells::Numbers(results),
        }
    }
}

impl Scope {
    fn refuse_gaps(self, tensor: &Tensor) -> Result<()> {
        if self.skip_missing {
            return Ok(());
        }
        refuse_missing(&tensor.cells)
            .map_err(|error| error.hint("pass `skip_missing = true` to leave them out"))
    }

    /// The shape of the result.
    fn remaining(self, tensor: &Tensor) -> Shape {
        let is_reduced = |axis: usize| self.axis.is_none_or(|reduced| reduced == axis);
        let kept = |(axis, &length): (usize, &usize)| {
            if is_reduced(axis) { self.keep_axis.then_some(1) } else { Some(length) }
        };
        tensor.shape.iter().enumerate().filter_map(kept).collect()
    }

    /// `work` of each run of numbers that the reduction makes one result of.
    fn each_lane<T: Send>(
        self,
        tensor: &Tensor,
        reduction: Reduction,
        work: impl Fn(&[f64]) -> T + Sync,
    ) -> Result<Vec<T>> {
        let lanes = self.axis.map_or(Cow::Borrowed(tensor), |axis| with_axis_last(tensor, axis));
        let numbers = reduction.input(&lanes)?;
        let length = self.axis.map_or(numbers.len(), |axis| tensor.shape[axis]);
        if length == 0 && reduction.fewest_values() > 0 && !self.skip_missing {
            return Err(error!("there are no values to work on: this is {}", tensor.describe())
                .hint("with `skip_missing = true` the answer is `missing`"));
        }
        let lane = |index: usize| work(&numbers[index * length..][..length]);
        Ok(match self.remaining(tensor).iter().product() {
            1 => vec![lane(0)],
            count => parallel::generate(count, length, lane),
        })
    }
}

pub fn reduce(tensor: &Tensor, reduction: Reduction, scope: Scope) -> Result<Tensor> {
    let shape = scope.remaining(tensor);
    if let (Cells::Bools(flags), None) = (&tensor.cells, scope.axis)
        && let Some(result) = reduction.of_mask(flags)
    {
        scope.refuse_gaps(tensor)?;
        return Ok(Tensor { shape, cells: Cells::repeated(result, 1) });
    }
    let (results, shows_gaps) = match row_by_row(tensor, reduction, scope)? {
        Some(results) => (results, true),
        None => {
            let of_lane = |lane: &[f64]| reduction.of(lane, scope.skip_missing);
            (scope.each_lane(tensor, reduction, of_lane)?, reduction.shows_gaps())
        }
    };
    if !shows_gaps || !descriptive::all_finite(&results) {
        scope.refuse_gaps(tensor)?;
    }
    Ok(Tensor { shape, cells: reduction.output(results, &tensor.cells) })
}

/// Along any axis but the last, the simplest reductions need not gather their lanes.
fn row_by_row(tensor: &Tensor, reduction: Reduction, scope: Scope) -> Result<Option<Vec<f64>>> {
    let Some((axis, of_columns)) = scope.axis.zip(reduction.of_columns()) else { return Ok(None) };
    let width: usize = tensor.shape[axis + 1..].iter().product();
    if width == 1 || tensor.shape[axis] < 2 || tensor.cells.is_empty() || scope.skip_missing {
        return Ok(None);
    }
    let (numbers, size) = (tensor.numbers()?, tensor.shape[axis] * width);
    let matrix = |index: usize| of_columns(&numbers[index * size..][..size], width);
    Ok(Some(parallel::generate(numbers.len() / size, size, matrix).concat()))
}

/// A result for each of several shares.
pub fn quantiles(tensor: &Tensor, probabilities: &[f64], scope: Scope) -> Result<Vec<Tensor>> {
    scope.refuse_gaps(tensor)?;
    let of_lane = |lane: &[f64]| known_quantiles(lane, probabilities);
    let lanes = scope.each_lane(tensor, Reduction::Quantile(0.5), of_lane)?;
    let result = |position: usize| Tensor {
        shape: scope.remaining(tensor),
        cells: Cells::Numbers(lanes.iter().map(|lane| lane[position]).collect()),
    };
    Ok((0..probabilities.len()).map(result).collect())
}

/// The quantiles of the numbers that are not missing.
pub fn known_quantiles(numbers: &[f64], probabilities: &[f64]) -> Vec<f64> {
    match &mut room::owned(known(numbers))[..] {
        [] => vec![MISSING; probabilities.len()],
        known => descriptive::quantiles(known, probabilities),
    }
}

/// The numbers that are not missing.
fn known(numbers: &[f64]) -> Cow<'_, [f64]> {
    if descriptive::all_finite(numbers) {
        return numbers.into();
    }
    // Writing every number and advancing on a known one avoids a branch that cannot be predicted.
    let (mut known, mut count) = (room::filled(0.0, numbers.len()), 0);
    for &number in numbers {
        known[count] = number;
        count += usize::from(!number.is_nan());
    }
    known.truncate(count);
    known.into()
}

/// Changes each lane along an axis in place, as `softmax` does.
pub fn map_lanes(
    tensor: &Tensor,
    axis: usize,
    change: &(dyn Fn(&mut [f64]) + Sync),
) -> Result<Tensor> {
    let lanes = with_axis_last(tensor, axis);
    let (mut numbers, length) = (room::owned(lanes.numbers()?), tensor.shape[axis].max(1));
    let block = parallel::BLOCK.next_multiple_of(length);
    parallel::for_blocks(&mut numbers, block, &|_, block| {
        block.chunks_mut(length).for_each(change)
    });
    let changed = lanes.with_cells(Cells::Numbers(numbers));
    let last = tensor.axes() - 1;
    let order: Shape = (0..axis).chain([last]).chain(axis..last).collect();
    Ok(if axis == last { changed } else { changed.permuted(&order) })
}

fn with_axis_last(tensor: &Tensor, axis: usize) -> Cow<'_, Tensor> {
    if axis + 1 == tensor.axes() {
        return Cow::Borrowed(tensor);
    }
    let order: Shape = (0..tensor.axes()).filter(|&other| other != axis).chain([axis]).collect();
    Cow::Owned(tensor.permuted(&order))
}

/// An error if any cell is missing, which says whether the data lacked it or arithmetic made it.
pub fn refuse_missing(cells: &Cells) -> Result<()> {
    let count = match cells {
        Cells::Numbers(numbers) if descriptive::all_finite(numbers) => 0,
        _ => cells.count_missing(),
    };
    if count == 0 {
        return Ok(());
    }
    let first = (0..cells.len()).position(|position| cells.is_missing(position)).unwrap_or(0);
    let found = plural(count, "missing value");
    Err(with_origin(
        error!("found {found} among {}, the first at position {first}", cells.len()),
        cells,
    ))
}

/// Adds a hint if arithmetic, not the data, is behind missing cells: the remedy is then another.
pub fn with_origin(error: Diagnostic, cells: &Cells) -> Diagnostic {
    match cells {
        Cells::Numbers(numbers) if numbers.iter().any(|&x| x.is_nan() && !is_gap_in_data(x)) => error.hint(
            "these were not gaps in the data: arithmetic made them, as `0 / 0`, `log(-1)` or `inf \
             - inf` after an overflow do, so mend that step first",
        ),
        _ => error,
    }
}
