//! Selection of a logistic regression's terms by AIC or BIC, fitting each candidate.

use super::Problem;
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::linalg::cholesky::Dependence;
use crate::kernels::models::glm::Error;
use crate::kernels::models::regress::design::{self, columns_of};
use crate::kernels::optimize::stepwise::{Group, Refit, Score, Search, Selection, by_refitting};

/// An `optional` column that depends on the others is not counted, and a group with any other such
/// column does not enter. A candidate that separates the classes is an error, as is the fit of all
/// columns that a backward search starts from, if it fails.
pub fn select(
    problem: &Problem,
    groups: &[Group],
    optional: &[bool],
    search: Search,
    monitor: &dyn Monitor,
) -> Result<Selection, Error> {
    by_refitting(&Candidates { problem, optional, monitor }, groups, search, monitor)
}

struct Candidates<'a, 'p> {
    problem: &'a Problem<'p>,
    optional: &'a [bool],
    monitor: &'a dyn Monitor,
}

impl Refit for Candidates<'_, '_> {
    type Error = Error;

    fn rows(&self) -> f64 {
        self.problem.weights.map_or(self.problem.x.nrows() as f64, |weights| weights.iter().sum())
    }

    fn cost(&self, columns: usize) -> usize {
        // Each of several Newton steps takes an exponential and a logarithm for every row.
        100 * self.problem.x.nrows() * (1 + columns)
    }

    fn score(&self, columns: &[usize]) -> Result<Score, Error> {
        let Problem { classes, weights, offset, intercept, penalty, .. } = *self.problem;
        let mut columns = columns.to_vec();
        loop {
            let x = columns_of(self.problem.x, &columns);
            let candidate = Problem { x: x.view(), classes, weights, offset, intercept, penalty };
            let fitted = candidate.solve(self.monitor);
            match fitted.map_err(|error| error.renumbered(|index| columns[index])) {
                Err(Error::Design(design::Error::Dependent(Dependence {
                    columns: found, ..
                }))) if self.optional.get(found[found.len() - 1]) == Some(&true) => {
                    columns.retain(|column| Some(column) != found.last());
                }
                Err(error) => return Err(error),
                Ok(fit) => {
                    return Ok(Score {
                        deviance: 2.0 * fit.loss,
                        parameters: fit.parameters.len(),
                    });
                }
            }
        }
    }

    fn is_rank_deficiency(error: &Error) -> bool {
        matches!(error, Error::Design(error) if error.is_rank_deficiency())
    }
}
