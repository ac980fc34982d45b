//! The `priors` option of the classifiers that follow Bayes' rule.

use crate::runtime::{Call, Result};

pub const PRIORS: (&str, &str) = (
    "priors = none",
    "Each class's probability before seeing a row, in the classes' sorted order. By default their \
     shares of the rows.",
);

pub fn priors(call: &Call, classes: usize) -> Result<Option<Vec<f64>>> {
    call.optional("priors", |call, name| {
        let are_probabilities = |priors: &Vec<f64>| {
            priors.len() == classes
                && priors.iter().all(|&prior| prior > 0.0)
                && (priors.iter().sum::<f64>() - 1.0).abs() < 1e-4
        };
        let priors = call.get(name).ok().filter(are_probabilities).ok_or_else(|| {
            call.wrong(name, &format!("{classes} numbers above 0 that add up to 1"))
        })?;
        let total: f64 = priors.iter().sum();
        Ok(priors.iter().map(|prior| prior / total).collect())
    })
}
