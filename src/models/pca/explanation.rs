//! One row's way onto the components.

use super::Components;
use crate::data::design::{Encoder, Scaling};
use crate::data::{Table, table};
use crate::models::framework::explanation::{Abridged, Explanation, Row, Sums};
use crate::runtime::{Call, Result, Value};

/// The sums of this many components are worked out on the page.
const COMPONENTS_WORKED: [usize; 2] = [0, 1];

pub fn explain(model: &Components, call: &Call) -> Result<Value> {
    let (fit, names) = (&model.fit, model.axis_names());
    let given = Row::read(call, &model.encoder)?;
    let scores = fit.projection.apply(given.matrix(), call.monitor())?;
    let (opening, values) = prepared(model, &given, call)?;
    let sums = Sums {
        owners: ("component", &names),
        constants: None,
        names: model.encoder.names(),
        values: &values,
        weights: fit.loadings.t(),
    };
    let heading =
        |name: &_| format!("{name}: each input's value × its weight, which is its loading");
    let all = table! {"component" => names.clone(), "score" => scores.iter().copied(), "explained" => fit.explained.to_vec()}?;
    Ok(opening
        .then(sums.steps(&COMPONENTS_WORKED, heading, "score")?)
        .step("The row on the new axes", Abridged::head(&all).adding(&["explained"]).block())
        .into_value(Table::from_matrix(names.clone(), scores.view())?))
}

/// The opening of the page, and the values that the loadings multiply.
fn prepared(model: &Components, given: &Row, call: &Call) -> Result<(Explanation, Vec<f64>)> {
    const TITLE: &str = "Principal component analysis: one row, step by step";
    let centers = model.fit.projection.centre.to_vec();
    if model.is_scaled {
        let scaling = Some(Scaling { centers, spreads: model.fit.spreads.to_vec() });
        let encoder = Encoder { scaling, ..model.encoder.clone() };
        let row = Row::read(call, &encoder)?;
        return Ok((row.opening(TITLE, &encoder)?, row.cells().to_vec()));
    }
    let centred: Vec<f64> =
        given.cells().iter().zip(&centers).map(|(value, mean)| value - mean).collect();
    let inputs = table! {"input" => model.encoder.names(), "value" => given.cells().to_vec(), "mean" => centers, "centered" => centred.clone()}?;
    let opening = given
        .opening(TITLE, &model.encoder)?
        .step("Centred: value − mean", Abridged::by_size(&inputs, &centred).block());
    Ok((opening.part("inputs", inputs), centred))
}
