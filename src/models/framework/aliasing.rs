//! Aliased columns of a linear model: those that are constant or a combination of earlier ones. The
//! ones that a formula gives no way to leave out are left out for the user.

use super::selection::keep_columns;
use super::supervised::Training;
use super::wording;
use crate::data::design::{DesignColumn, Encoder};
use crate::data::formula::Factor;
use crate::data::{Formula, Text};
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::models::regress::design::{Design, Error};
use crate::kernels::stats::moments::Sample;
use crate::runtime::Result;
use crate::syntax::{Diagnostic, list};

pub struct Aliasing<'a> {
    /// The factors that the user wrote out, as opposed to those that came from `.`.
    pub written: &'a [Factor],
    pub weights: Option<&'a [f64]>,
    /// The fraction of a column's length that the fit needs to be its own.
    pub resolution: f64,
    pub monitor: &'a dyn Monitor,
    /// The names of the columns that have been left out.
    pub left_out: Vec<Text>,
}

impl Aliasing<'_> {
    /// For each column, whether it may be left out: all but products of numbers that were written.
    pub fn optional(&self, encoder: &Encoder) -> Vec<bool> {
        let is_optional = |column: &DesignColumn| {
            column.parts.iter().any(|&(variable, level)| {
                level.is_some() || !self.written.contains(&encoder.variables[variable].factor)
            })
        };
        encoder.columns.iter().map(is_optional).collect()
    }

    /// Narrows the training data, and says whether there was anything to leave out.
    pub fn leave_out(&mut self, training: &mut Training) -> Result<bool> {
        let encoder = &training.schema.encoder;
        let sample = Sample { x: training.x.view(), target: None, weights: self.weights };
        let mut aliased = Design { sample, intercept: encoder.intercept }
            .aliased(self.resolution, self.monitor)
            .map_err(|error| design_error(error, encoder))?;
        let optional = self.optional(encoder);
        aliased.retain(|&column| optional[column]);
        if aliased.is_empty() {
            return Ok(false);
        }
        self.left_out.extend(aliased.iter().map(|&column| encoder.columns[column].name.clone()));
        let kept = (0..optional.len()).filter(|column| aliased.binary_search(column).is_err());
        keep_columns(training, &Vec::from_iter(kept));
        Ok(true)
    }

    /// Whether a fit that failed is worth another try, now that columns have been left out. Looking
    /// for them only after a failure keeps the usual fit to one pass.
    pub fn mends(&mut self, error: &Error, training: &mut Training) -> Result<bool> {
        Ok(error.is_rank_deficiency() && self.leave_out(training)?)
    }
}

/// A bare matrix has no formula, and its columns count as coming from `.`.
pub fn written_factors(formula: Option<&Formula>) -> Vec<Factor> {
    formula.into_iter().flat_map(Formula::added_factors).cloned().collect()
}

/// For a summary. Empty if nothing was left out.
pub fn left_out_sentence(left_out: &[Text]) -> String {
    match left_out {
        [] => String::new(),
        _ => format!(
            "Left out, being constant or a combination of earlier terms: {}.",
            list(left_out.iter().map(Text::to_string))
        ),
    }
}

pub fn design_error(error: Error, encoder: &Encoder) -> Diagnostic {
    match error {
        Error::TooFewRows { rows, terms } => wording::too_few_rows(rows, terms),
        Error::Dependent(dependence) => wording::dependence(&dependence, &encoder.names()),
        Error::Moments(error) => wording::moments(error, &encoder.names()),
    }
}
