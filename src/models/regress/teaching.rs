//! A linear regression's sum for one row, and the charts of its terms, its penalty and its descent.

use super::{Method, Regression};
use crate::models::framework::explanation::{Explanation, Row, Sum};
use crate::models::framework::penalties::PenaltyPath;
use crate::models::framework::pictures::{Predictor, loss_by_round, terms};
use crate::models::framework::supervised::{Schema, Supervised};
use crate::runtime::{Call, Result};
use crate::syntax::error;
use crate::view::chart::{Chart, Figure};

pub fn explain(model: &Regression, schema: &Schema, row: &Row) -> Result<Explanation> {
    let (intercept, slopes) = model.coefficients.split_at(usize::from(schema.encoder.intercept));
    let intercept = intercept.first().map(|&size| ("intercept", size));
    let names = schema.encoder.names().into_iter().chain(row.offset().map(|_| "offset".into()));
    let values = Vec::from_iter(row.cells().iter().copied().chain(row.offset()));
    let weights = slopes.iter().copied().chain(row.offset().map(|_| 1.0));
    let sum = Sum::new(intercept, names.collect(), &values, weights)?;
    let heading = "Each term contributes its value × its weight, which is its coefficient";
    Ok(Explanation::default().step(heading, sum.block("sum")).part("terms", sum.terms))
}

pub fn draw_terms(model: &Supervised<Regression>, call: &Call) -> Result<Figure> {
    let inference = model.estimator.inference().filter(|fit| fit.freedom > 0);
    let predictor = Predictor {
        label: model.schema.target.label(),
        coefficients: &model.estimator.coefficients,
        covariance: inference.map(|fit| fit.covariance(call.monitor())).transpose()?,
        freedom: inference.map(|fit| fit.freedom as f64),
    };
    terms(&model.caption(), &model.shown(call)?, &predictor, call.monitor())
}

pub fn draw_path(model: &Supervised<Regression>, call: &Call) -> Result<Figure> {
    let path =
        if let Method::Penalized { path, .. } = &model.estimator.method { path } else { &None };
    PenaltyPath::draw(path, &model.caption(), "mse", call)
}

pub fn draw_history(model: &Supervised<Regression>, call: &Call) -> Result<Chart> {
    let Method::Descent { history, .. } = &model.estimator.method else {
        let error = error!("this fit was solved in one go, so it has no history");
        return Err(
            call.blame("kind", error.hint("fit with `method = \"gd\"` to watch it descend"))
        );
    };
    call.refuse(&["data"], "has no bearing on the history of the fit")?;
    let loss = format!("mean squared error of {}", model.schema.target.label());
    Ok(loss_by_round(&model.caption(), "iteration", &loss, &[("mse", history)]))
}
