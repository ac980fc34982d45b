//! Turning many cells into one, over a whole tensor or along an axis.

use std::borrow::Cow;

use super::{Shape, Tensor};
use crate::data::number::{MISSING, is_gap_in_data};
use crate::data::{Cells, Kind, Result, parallel};
use crate::kernels::statistics;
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

impl Reduction {
    /// The result for one run of numbers. It is `missing` when too few are known.
    pub fn of(self, numbers: &[f64], skip_missing: bool) -> f64 {
        let known: Cow<[f64]> = if skip_missing {
            numbers.iter().copied().filter(|number| !number.is_nan()).collect()
        } else {
            numbers.into()
        };
        let position_of =
            |best: f64| numbers.iter().position(|&x| x == best).map_or(MISSING, |at| at as f64);
        match self {
            _ if known.len() < self.fewest_values() => MISSING,
            Reduction::Sum => statistics::sum(&known),
            Reduction::Mean => statistics::mean(&known),
            Reduction::Min => statistics::extent(&known).0,
            Reduction::Max => statistics::extent(&known).1,
            Reduction::ArgMin => position_of(statistics::extent(&known).0),
            Reduction::ArgMax => position_of(statistics::extent(&known).1),
            Reduction::Product => known.iter().product(),
            Reduction::Quantile(share) => statistics::quantile(&mut known.into_owned(), share),
            Reduction::Variance => statistics::variance(&known),
            Reduction::Deviation => statistics::variance(&known).sqrt(),
            Reduction::Any => known.iter().any(|&flag| flag != 0.0).into(),
            Reduction::All => known.iter().all(|&flag| flag != 0.0).into(),
        }
    }

    fn fewest_values(self) -> usize {
        match self {
            Reduction::Sum | Reduction::Product | Reduction::Any | Reduction::All => 0,
            Reduction::Variance | Reduction::Deviation => 2,
            _ => 1,
        }
    }

    /// The usual cases that would otherwise start with a copy: counting a mask, and adding down
    /// the columns of a matrix.
    fn in_place(self, tensor: &Tensor, scope: Scope) -> Option<Vec<f64>> {
        let (mut results, count) = match (self, &tensor.cells, scope.axis) {
            _ if scope.skip_missing || tensor.cells.len() < 2 => return None,
            (Reduction::Sum | Reduction::Mean, Cells::Bools(flags), None) => {
                (vec![flags.iter().filter(|&&flag| flag == Some(true)).count() as f64], flags.len())
            }
            (_, Cells::Numbers(rows), Some(0)) if tensor.axes() > 1 && tensor.len() > 1 => {
                let down = match self {
                    Reduction::Sum | Reduction::Mean => statistics::column_sums,
                    Reduction::Variance | Reduction::Deviation => statistics::column_variances,
                    _ => return None,
                };
                (down(rows, rows.len() / tensor.len()), tensor.len())
            }
            _ => return None,
        };
        match self {
            Reduction::Mean => results.iter_mut().for_each(|sum| *sum /= count as f64),
            Reduction::Deviation => results.iter_mut().for_each(|square| *square = square.sqrt()),
            _ => {}
        }
        Some(results)
    }

    /// The numbers that the reduction works on, and the kind of its result.
    fn input(self, tensor: &Tensor) -> Result<(Cow<'_, [f64]>, Kind)> {
        match (self, &tensor.cells) {
            (Reduction::Min | Reduction::Max, Cells::Dates(dates)) => {
                Ok((dates.into(), Kind::Date))
            }
            (Reduction::Min | Reduction::Max, Cells::Texts(_)) => {
                let (end, position) =
                    if self == Reduction::Min { ("first", 0) } else { ("last", -1) };
                let hint =
                    format!("for the {end} text in sorted order, write `sort(x)[{position}]`");
                Ok((tensor.numbers().map_err(|error| error.hint(hint))?, Kind::Number))
            }
            (Reduction::ArgMin | Reduction::ArgMax, Cells::Dates(dates)) => {
                Ok((dates.into(), Kind::Number))
            }
            (Reduction::Any | Reduction::All, _) => {
                let flags = super::compare::flags(tensor, "this")?;
                Ok((
                    parallel::map(&flags, |flag| flag.map_or(MISSING, f64::from)).into(),
                    Kind::Bool,
                ))
            }
            _ => Ok((tensor.numbers()?, Kind::Number)),
        }
    }
}

pub fn reduce(tensor: &Tensor, reduction: Reduction, scope: Scope) -> Result<Tensor> {
    if !scope.skip_missing {
        refuse_missing(&tensor.cells)
            .map_err(|error| error.hint("pass `skip_missing = true` to leave them out"))?;
    }
    let length = scope.axis.map_or(tensor.cells.len(), |axis| tensor.shape[axis]);
    if length == 0 && reduction.fewest_values() > 0 {
        return Err(error!("there are no values to work on: this is {}", tensor.describe()));
    }
    let is_reduced = |axis: usize| scope.axis.is_none_or(|reduced| reduced == axis);
    let lengths = tensor.shape.iter().enumerate();
    let shape: Shape = lengths
        .filter_map(
            |(axis, &length)| {
                if is_reduced(axis) { scope.keep_axis.then_some(1) } else { Some(length) }
            },
        )
        .collect();
    if let Some(results) = reduction.in_place(tensor, scope) {
        return Ok(Tensor { shape, cells: Cells::Numbers(results) });
    }
    let lanes = scope.axis.map_or(Cow::Borrowed(tensor), |axis| with_axis_last(tensor, axis));
    let (numbers, kind) = reduction.input(&lanes)?;
    let lane =
        |index: usize| reduction.of(&numbers[index * length..][..length], scope.skip_missing);
    let results = parallel::generate(shape.iter().product(), length, lane);
    let cells = match kind {
        Kind::Bool => Cells::Bools(results.into_iter().map(|flag| Some(flag != 0.0)).collect()),
        Kind::Date => Cells::Dates(results),
        _ => Cells::Numbers(results),
    };
    Ok(Tensor { shape, cells })
}

/// Changes each lane along an axis in place, as `softmax` does.
pub fn map_lanes(
    tensor: &Tensor,
    axis: usize,
    change: &(dyn Fn(&mut [f64]) + Sync),
) -> Result<Tensor> {
    let lanes = with_axis_last(tensor, axis);
    let (mut numbers, length) = (lanes.numbers()?.into_owned(), tensor.shape[axis].max(1));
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
        Cells::Numbers(numbers) if statistics::all_finite(numbers) => 0,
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
            "these were not gaps in the data: arithmetic made them, as `0 / 0`, `log(-1)` or `inf - inf` after an overflow do, so mend that step first",
        ),
        _ => error,
    }
}
