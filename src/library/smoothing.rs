//! `smooth`: a curve through noisy data.

use crate::data::Cells;
use crate::data::tensor::reduce::refuse_missing;
use crate::kernels::stats::descriptive::all_finite;
use crate::kernels::stats::smoothing::loess::{self, FEWEST_NEIGHBORS};
use crate::library::arguments::vector;
use crate::runtime::{Builtin, Call, Result};
use crate::syntax::{error, plural};

pub fn builtins() -> Vec<Builtin> {
    let smooth = Builtin::new("smooth(x, y)", smooth)
        .about(
            "The height of a smooth curve through the points, at each of them in their own order. \
             `x` holds numbers or dates.\n\n\
             At each x a parabola is fitted to the nearest points, of which the closer count for \
             more. It is R's loess with `surface = \"direct\"`. `scatter` draws this curve with \
             `trend = \"smooth\"`.",
        )
        .option(
            "span = 0.75",
            "The share of the points that each fit sees. Less follows them more closely.",
        )
        .example("cars = dataset(\"mtcars\")\nsmooth(cars.wt, cars.mpg)[:3]");
    vec![smooth]
}

fn smooth(call: &mut Call) -> Result<Vec<f64>> {
    let (x, y, span) = (finite(call, "x")?, finite(call, "y")?, call.positive("span")?);
    let points = plural(x.len(), "point");
    if x.len() != y.len() {
        let error = error!("`x` has {}, and `y` has {}", plural(x.len(), "value"), y.len());
        return Err(error.hint("give an x and a y for each point"));
    } else if x.len() < FEWEST_NEIGHBORS {
        return Err(error!("`smooth` needs {FEWEST_NEIGHBORS} points or more, but got {points}"));
    } else if let few @ ..FEWEST_NEIGHBORS = loess::neighbors(x.len(), span) {
        let least = (100 * FEWEST_NEIGHBORS).div_ceil(x.len()) as f64 / 100.0;
        let error = error!("with this `span`, each fit sees only {few} of the {points}")
            .hint(format!("a parabola needs {FEWEST_NEIGHBORS}: choose a `span` from {least} up"));
        return Err(call.blame("span", error));
    }
    Some(loess::fitted(&x, &y, span, &*call.task())?).filter(|curve| all_finite(curve)).ok_or_else(
        || error!("these numbers are too large to smooth").hint("divide them by a constant first"),
    )
}

fn finite(call: &Call, name: &str) -> Result<Vec<f64>> {
    let column = vector(call, name)?;
    call.about(name, refuse_missing(column.cells())).map_err(|error| {
        error.hint("leave out the incomplete rows first, with `drop_missing` or `is_missing`")
    })?;
    let numbers = match column.cells() {
        Cells::Dates(dates) if name == "x" => Some(dates.clone()),
        cells => cells.numbers().map(Vec::from),
    };
    numbers.filter(|numbers| all_finite(numbers)).ok_or_else(|| call.wrong(name, "finite numbers"))
}
