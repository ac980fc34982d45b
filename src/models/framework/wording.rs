//! Kernels' errors in the user's terms, where several models meet the same one.

use crate::data::Text;
use crate::kernels::geometry::neighbors;
use crate::kernels::linalg::cholesky::Dependence;
use crate::kernels::models::pca;
use crate::kernels::stats::moments;
use crate::kernels::stats::posterior::TooFar;
use crate::syntax::{Diagnostic, error, list_names, plural};

/// The kernels count the target as the column after the inputs.
pub fn out_of_range(column: usize, names: &[Text]) -> Diagnostic {
    let name = names.get(column).map_or("the target".to_owned(), |name| format!("`{name}`"));
    error!("the numbers in {name} are too large or too small to square").hint("change its unit")
}

pub fn moments(error: moments::Error, names: &[Text]) -> Diagnostic {
    match error {
        moments::Error::OutOfRange { column } => out_of_range(column, names),
        moments::Error::Halted(halt) => halt.into(),
    }
}

pub fn components(error: pca::Error, names: &[Text]) -> Diagnostic {
    match error {
        pca::Error::NoSpread => error!("these rows do not vary, so they have no components"),
        pca::Error::Moments(error) => moments(error, names),
        pca::Error::NotConverged => error!("the decomposition did not converge"),
    }
}

pub fn overflow() -> Diagnostic {
    error!("the numbers grew too large to compute with")
        .hint("change the units of the largest columns")
}

pub fn out_of_range_series() -> Diagnostic {
    error!("the numbers in the series are too large or too small to square").hint("change its unit")
}

pub fn runaway_forecast() -> Diagnostic {
    error!("the forecasts grow too large to compute with").hint("forecast fewer steps")
}

/// `form` is what `data` should be.
pub fn no_rows_to_draw(form: &str) -> Diagnostic {
    error!("this picture shows rows, and a saved model does not keep them")
        .hint(format!("pass some, as in `plot(m, data = {form})`"))
}

pub fn dependence(dependence: &Dependence, names: &[Text]) -> Diagnostic {
    let involved: Vec<&Text> = dependence.columns.iter().map(|&column| &names[column]).collect();
    match involved[..] {
        [only] => error!("`{only}` is the same in every row, so its effect cannot be told")
            .hint("leave it out of the formula"),
        _ => {
            let constant = if dependence.with_intercept { " and a constant" } else { "" };
            error!(
                "{} depend on each other: one is a linear combination of the others{constant}",
                list_names(&involved)
            )
            .hint("their effects cannot be told apart, so leave one of them out")
        }
    }
}

pub fn too_few_rows(rows: usize, terms: usize) -> Diagnostic {
    error!("{} cannot settle {}", plural(rows, "row"), plural(terms, "coefficient"))
        .hint("use fewer inputs or more rows, or add a `ridge` penalty")
}

impl From<TooFar> for Diagnostic {
    fn from(TooFar { row }: TooFar) -> Self {
        error!("row {row} is too far from the training data to compute with")
            .hint("check its units")
    }
}

impl From<neighbors::Error> for Diagnostic {
    fn from(error: neighbors::Error) -> Self {
        match error {
            neighbors::Error::OutOfRange => {
                error!("these numbers are too large or too small to measure distances with")
                    .hint("use `scale = true`, or change their units")
            }
            neighbors::Error::Halted(halt) => halt.into(),
        }
    }
}
