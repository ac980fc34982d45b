//! What an agglomerative clustering takes for the distance between two rows.

use ndarray::ArrayView2;

use crate::data::design::{Encoder, Matrix, Rows};
use crate::data::stored;
use crate::kernels::geometry::dissimilarities::Measure;
use crate::kernels::geometry::distances::{Flaw, flaw_as_distances};
use crate::kernels::models::clustering::agglomerative::Linkage;
use crate::models::clustering::measurements;
use crate::models::framework::inputs::{numbers_only, refuse_flat_rows};
use crate::models::framework::{METRICS, word_for};
use crate::runtime::{Call, Result};
use crate::syntax::{error, plural};
use crate::view::figures::figure;

stored!(
    enum Measure {
        By(metric),
        Precomputed,
    }
);

pub fn read(call: &Call, linkage: Linkage) -> Result<Measure> {
    let (measure, option) = if call.get("precomputed")? {
        call.refuse(&["metric"], "does not apply to distances that are given")?;
        if call.get("scale")? {
            call.refuse(&["scale"], "does not apply to distances that are given")?;
        }
        (Measure::Precomputed, "precomputed")
    } else {
        (Measure::By(call.choice("metric", &METRICS)?), "metric")
    };
    if linkage == Linkage::Ward && measure != Measure::EUCLIDEAN {
        let error = error!(
            "Ward's linkage needs rows with Euclidean distances, and these are {} distances",
            name(measure)
        );
        let hint = "choose another `linkage`: \"average\", \"complete\" or \"single\"";
        return Err(call.blame(option, error.hint(hint)));
    }
    Ok(measure)
}

pub fn name(measure: Measure) -> &'static str {
    match measure {
        Measure::By(metric) => word_for(&METRICS, &metric),
        Measure::Precomputed => "precomputed",
    }
}

/// The rows as the kernel takes them.
pub fn encode<'r>(call: &Call, rows: &'r Rows, measure: Measure) -> Result<(Encoder, Matrix<'r>)> {
    let Measure::By(metric) = measure else {
        let (encoder, x) = numbers_only(call, rows, false)?;
        call.about("data", require_distances(x.view()))?;
        return Ok((encoder, x));
    };
    let (encoder, x) = measurements(call, rows)?;
    call.about("data", refuse_flat_rows(x.view(), metric))?;
    Ok((encoder, x))
}

fn require_distances(x: ArrayView2<f64>) -> Result<()> {
    let cell =
        |row: usize, column: usize| format!("[{row}, {column}] is {}", figure(x[[row, column]]));
    Err(match flaw_as_distances(x) {
        None => return Ok(()),
        Some(Flaw::NotSquare) => error!(
            "a matrix of distances is square, and this has {} and {}",
            plural(x.nrows(), "row"),
            plural(x.ncols(), "column")
        )
        .hint("for rows of measurements, leave out `precomputed`"),
        Some(Flaw::Diagonal(at)) => {
            error!("a row is at distance 0 from itself, but {}", cell(at, at))
                .hint("turn similarities into distances first, as `1 - cor(x)` does")
        }
        Some(Flaw::Negative(row, column)) => {
            error!("no distance is below 0, but {}", cell(row, column))
        }
        Some(Flaw::Asymmetric(row, column)) => error!(
            "a distance is the same both ways, but {} and {}",
            cell(row, column),
            cell(column, row)
        )
        .hint("take the mean of both with `(d + transpose(d)) / 2`, or fill in the empty half"),
    })
}
