//! One row's prediction, as the mean prediction plus what each input adds.

use std::iter::once;

use super::Link;
use super::contributions::Score;
use super::pictures::waterfall;
use crate::data::design::{Encoder, Response};
use crate::data::{Cell, Cells, Table, Tensor, Text, table};
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::models::ensemble::{Ensemble, Inputs};
use crate::models::framework::explanation::{
    Abridged, Explanation, Row, highest_wins, softmax_step,
};
use crate::models::framework::supervised::Schema;
use crate::runtime::Result;
use crate::view::figures::{figure, label};

pub fn explain(
    (ensemble, link): (&Ensemble, Link),
    schema: &Schema,
    (row, response): (&Row, &Response),
    monitor: &dyn Monitor,
) -> Result<Explanation> {
    let winner = response.codes().first().map_or(0, |&class| class as usize);
    let class = if schema.target.class_count() == 2 { schema.target.positive() } else { winner };
    let (score, inputs) =
        (Score { schema, ensemble, link, class }, Inputs::of_matrix(row.matrix()));
    let (base, parts) = score.parts(&inputs, monitor)?;
    let (parts, total) = (parts.row(0).to_vec(), base + parts.sum());

    let (names, values) = (schema.encoder.names(), values(&schema.encoder, row));
    let given =
        Table::new([("input", Tensor::from_iter(names.clone())), ("value", column(&values))])?;
    let mut order = Vec::from_iter(0..parts.len());
    order.sort_by(|&a, &b| parts[b].abs().total_cmp(&parts[a].abs()));
    let values = Vec::from_iter(order.iter().map(|&at| values[at].clone()));
    let (names, parts): (Vec<Text>, Vec<f64>) =
        order.iter().map(|&at| (names[at].clone(), parts[at])).unzip();
    let terms = Table::new([
        ("term", Tensor::from_iter(names.clone())),
        ("value", column(&values)),
        ("contribution", Tensor::from_iter(parts.clone())),
    ])?;
    let labels = || values.iter().map(label);
    let shown = table! {
        "term" => once(Text::from("base")).chain(names.clone()),
        "value" => once(String::new()).chain(labels()).map(Text::from),
        "contribution" => once(base).chain(parts.clone()),
    }?;
    let steps =
        names.iter().zip(labels()).map(|(name, value)| format!("{name} = {value}")).zip(parts);

    Ok(Explanation::default()
        .step(
            format!("What each input adds to {}", score.name()),
            Abridged::head(&shown).adding(&["contribution"]).with_total("sum").block(),
        )
        .paragraph(
            "The base is the mean over the training rows. A contribution is a SHAP value: how much \
             learning that input's value moves the answer, on average over every order of learning \
             them.",
        )
        .part("inputs", given)
        .part("terms", terms)
        .part("base", base)
        .pictured(waterfall(&score.name(), base, steps.collect()))
        .then(outcome(&score, &inputs, (total, winner), monitor)?))
}

/// The row's value for each design column, with a level as it was given.
fn values(encoder: &Encoder, row: &Row) -> Vec<Cell> {
    let value = |(column, &number): (_, &f64)| match encoder.coded(column) {
        Some(variable) if number.is_nan() => row.given(variable),
        Some(variable) => Cell::Text(encoder.variables[variable].level_name(number as u32).into()),
        None => Cell::Number(number),
    };
    encoder.columns.iter().zip(row.cells()).map(value).collect()
}

/// Numbers, if all are. Otherwise texts.
fn column(values: &[Cell]) -> Tensor {
    let number = |value: &Cell| if let Cell::Number(number) = value { Some(*number) } else { None };
    values.iter().map(number).collect::<Option<Tensor>>().unwrap_or_else(|| {
        let texts = values.iter().map(|value| value.kind().map(|_| value.to_text()));
        Cells::Texts(texts.collect()).into()
    })
}

/// The step from the score's `total` to the prediction.
fn outcome(
    score: &Score,
    inputs: &Inputs,
    (total, winner): (f64, usize),
    monitor: &dyn Monitor,
) -> Result<Explanation> {
    let (sum, page) = (figure(total), Explanation::default());
    match score.link {
        Link::Identity => return Ok(page),
        Link::Log => return Ok(page.paragraph(format!("exp({sum}) = {}.", figure(total.exp())))),
        Link::LogOdds | Link::Softmax | Link::Shares => {}
    }
    let (names, scores) =
        (score.schema.target.class_names(), score.ensemble.scores(inputs, monitor)?);
    let probabilities = score.link.probabilities(scores.clone())?.row(0).to_vec();
    let page = match score.link {
        Link::Softmax => softmax_step(&names, &scores.row(0).to_vec(), &probabilities)?,
        Link::LogOdds => page.paragraph(format!(
            "The probability of {} is 1 / (1 + exp({})) = {}.",
            names[score.class],
            figure(0.0 - total),
            figure(probabilities[score.class])
        )),
        _ => page,
    };
    Ok(page
        .paragraph(highest_wins(&names, &probabilities, winner, "highest probability"))
        .part("probability", probabilities[score.class]))
}
