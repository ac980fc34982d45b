//! A linear regression's sum for one row, and the chart of its descent.

use super::{Method, Regression};
use crate::models::framework::explanation::{Explanation, Row, Sum};
use crate::models::framework::pictures::loss_by_round;
use crate::models::framework::supervised::{Schema, Supervised};
use crate::runtime::{Call, Result};
use crate::syntax::error;
use crate::view::chart::Chart;

pub fn explain(model: &Regression, schema: &Schema, row: &Row) -> Result<Explanation> {
    let (intercept, slopes) = model.coefficients.split_at(usize::from(schema.encoder.intercept));
    let intercept = intercept.first().map(|&size| ("intercept", size));
    let sum = Sum::new(intercept, schema.encoder.names(), row.cells(), slopes.to_vec())?;
    let heading = "Each term contributes its value × its weight, which is its coefficient";
    Ok(Explanation::default().step(heading, sum.block("sum")).part("terms", sum.terms))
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
