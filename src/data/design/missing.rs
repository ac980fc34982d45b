//! Missing and infinite values: refused when fitting, passed over when predicting. A model that
//! reads its inputs in place takes gaps instead.

use ndarray::Axis;

use super::Matrix;
use crate::data::table::matrix_of;
use crate::data::tensor::reduce::with_origin;
use crate::data::{Cells, Result, Table};
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::models::ensemble::Inputs;
use crate::kernels::stats::descriptive::{all_finite, mean};
use crate::syntax::{error, list, plural};

/// The hint by which the error for missing values is known.
pub const GAPS_REMEDY: &str =
    "remove those rows with `drop_missing`, or fill them with `fill_missing`";

/// New rows, encoded.
pub struct Encoded<'a> {
    /// The complete rows only.
    pub x: Matrix<'a>,
    /// Where some are incomplete: each given row's place in `x`, or `Cells::ABSENT`.
    pub places: Option<Vec<u32>>,
}

impl<'a> Encoded<'a> {
    pub fn of_complete_rows(x: Matrix<'a>) -> Encoded<'a> {
        if x.as_slice().is_some_and(all_finite) {
            return Encoded { x, places: None };
        }
        let mut kept = Vec::new();
        let mut places = vec![Cells::ABSENT; x.nrows()];
        for (row, cells) in x.rows().into_iter().enumerate() {
            if cells.iter().all(|cell| cell.is_finite()) {
                places[row] = kept.len() as u32;
                kept.push(row);
            }
        }
        Encoded { x: x.select(Axis(0), &kept).into(), places: Some(places) }
    }

    /// A copy of rows that were read in place. None is passed over.
    pub fn with_gaps(inputs: &Inputs, monitor: &dyn Monitor) -> Result<Encoded<'a>> {
        let Inputs { rows, columns } = inputs;
        monitor.reserve(8.0 * *rows as f64 * columns.len() as f64)?;
        let read = |input: usize, first, cells: &mut [f64]| columns[input].read(first, cells);
        Ok(Encoded { x: matrix_of(*rows, columns.len(), &read).into(), places: None })
    }

    /// With its column's mean in each gap, so that every row has a place in a picture.
    pub fn filled_by_means(mut self) -> Encoded<'a> {
        for mut column in self.x.columns_mut() {
            let present = Vec::from_iter(column.iter().copied().filter(|cell| !cell.is_nan()));
            let filling = if present.is_empty() { 0.0 } else { mean(&present) };
            column.mapv_inplace(|cell| if cell.is_nan() { filling } else { cell });
        }
        self
    }

    pub fn first_incomplete(&self) -> Option<usize> {
        self.places.as_ref()?.iter().position(|&place| place == Cells::ABSENT)
    }

    /// Results for the complete rows, spread over all rows with `missing` in between.
    pub fn spread(&self, results: Cells) -> Cells {
        match &self.places {
            Some(places) => results.take(places),
            None => results,
        }
    }

    pub fn spread_table(&self, results: Table) -> Table {
        self.places.as_ref().map_or(results.clone(), |places| results.take(places))
    }
}

/// An error that names every column with missing or infinite values.
pub fn refuse_gaps<'c>(columns: impl IntoIterator<Item = (String, &'c Cells)>) -> Result<()> {
    refuse_gaps_to("fit on", columns)
}

/// The same, for data that one would `act` on in another way.
pub fn refuse_gaps_to<'c>(
    act: &str,
    columns: impl IntoIterator<Item = (String, &'c Cells)>,
) -> Result<()> {
    let (mut faults, mut with_missing) = (Vec::new(), Vec::new());
    for (name, cells) in columns {
        let infinite = match cells {
            Cells::Numbers(numbers) if all_finite(numbers) => continue,
            Cells::Numbers(numbers) => numbers.iter().filter(|number| number.is_infinite()).count(),
            _ => 0,
        };
        let missing = cells.count_missing();
        with_missing.extend((missing > 0).then_some(cells));
        for (count, what) in [(missing, "missing value"), (infinite, "infinite value")] {
            faults.extend((count > 0).then(|| format!("`{name}` has {}", plural(count, what))));
        }
    }
    if faults.is_empty() {
        return Ok(());
    }
    let error = error!("cannot {act} this data: {}", list(faults.into_iter()));
    Err(match with_missing.first() {
        Some(cells) => with_origin(error, cells).hint(GAPS_REMEDY),
        None => error.hint(
            "remove those rows with `filter`; `log(0)` and `1 / 0` are infinite, and `log1p` \
             allows a 0",
        ),
    })
}
