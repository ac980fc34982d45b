//! From the last layer's output to the prediction: the softmax, or the way back to the data's
//! units.

use super::sequences::by_step;
use crate::data::design::{Scaling, numbered};
use crate::data::tensor::show_shape;
use crate::data::{Cells, Tensor, Text, table};
use crate::kernels::models::networks::{Trace, lines};
use crate::kernels::stats::descriptive::argmax;
use crate::models::framework::explanation::{Explanation, highest_wins, softmax_step};
use crate::models::networks::model::NeuralNetwork;
use crate::models::networks::outputs::probabilities;
use crate::models::networks::pass::{Pass, position};
use crate::runtime::{Result, Value};
use crate::view::figures::figure;

/// What the units of the last layer stand for.
pub fn unit_names(model: &NeuralNetwork, last: &Trace) -> Vec<Text> {
    match (&model.outputs.target.classes, lines(&last.output).ncols()) {
        (Some(Cells::Texts(_)), _) => model.outputs.target.class_names(),
        // A bare `0 = …` would read as an equation.
        (Some(classes), _) => classes.iter().map(|class| format!("class {class}").into()).collect(),
        (None, 1) => vec!["output".into()],
        (None, units) => numbered("output ", 0..units),
    }
}

pub fn conclude(so_far: Explanation, model: &NeuralNetwork, pass: &Pass) -> Result<Value> {
    let outputs = &model.outputs;
    let ending = if outputs.classifies() { softmax(model, pass) } else { amounts(model, pass) };
    let whole = so_far.then(ending?);
    let (label, answer) = match pass.prediction.shape() {
        [] if model.series.is_none() => {
            return Ok(whole.conclude(&outputs.target, outputs.response(&pass.raw)));
        }
        [] => ("Next value", figure(pass.prediction.numbers()?[0])),
        shape => ("Prediction", format!("the {} values above", show_shape(shape))),
    };
    Ok(whole.answer(label, answer).into_value(pass.prediction.clone()))
}

/// Its part `classes` is that of the last step, if there are several.
fn softmax(model: &NeuralNetwork, pass: &Pass) -> Result<Explanation> {
    let (all_chances, step) = (probabilities(&pass.raw), lines(&pass.raw).nrows() - 1);
    let (scores, chances) = (lines(&pass.raw).row(step).to_vec(), all_chances.row(step).to_vec());
    let names = model.outputs.target.class_names();
    let mut steps = Explanation::default()
        .paragraph(if step > 0 { "At the last step, the softmax goes as follows." } else { "" })
        .then(softmax_step(&names, &scores, &chances)?)
        .paragraph(highest_wins(&names, &scores, argmax(&scores), "highest probability"));
    if pass.prediction.axes() > 0 {
        let winning = all_chances.outer_iter().map(|line| line[argmax(&line.to_vec())]);
        let mut answers = table! {"step" => 0..step + 1}?;
        answers.add("prediction".into(), Tensor::from(pass.prediction.cells().clone()).into())?;
        answers.add("probability".into(), winning.collect::<Tensor>().into())?;
        steps = steps.step("The same at every step", by_step(&answers)).part("steps", answers);
    }
    Ok(steps)
}

/// Its part `outputs` has a row for each number that is predicted.
fn amounts(model: &NeuralNetwork, pass: &Pass) -> Result<Explanation> {
    let (outputs, shape) = (&model.outputs, pass.prediction.shape());
    let (raw, values) = (lines(&pass.raw), outputs.response(&pass.raw).numbers().to_vec());
    let positions = (0..raw.len()).map(|cell| Text::from(position(cell, shape)));
    let mut table = table! {"position" => positions, "output" => raw.iter().copied()}?;
    let Some(Scaling { centers, spreads }) = &outputs.scaling else {
        let steps = Explanation::default()
            .paragraph("The target was not scaled, so the output stands as it is.");
        let steps = if shape.is_empty() { steps } else { steps.step("Outputs", by_step(&table)) };
        return Ok(steps.part("outputs", table));
    };
    table.add_all(&table! {
        "mean" => centers.repeat(raw.nrows()),
        "sd" => spreads.repeat(raw.nrows()),
        "value" => values.clone(),
    }?)?;
    let mut steps = Explanation::default().paragraph(
        "The network learnt the standardised target, so its output is taken back to the target's \
         units.",
    );
    if shape.is_empty() {
        let name = if model.series.is_some() { "value".to_owned() } else { outputs.target.label() };
        let [mean, sd, output, value] =
            [centers[0], spreads[0], raw[[0, 0]], values[0]].map(figure);
        let output = if raw[[0, 0]] < 0.0 { format!("({output})") } else { output };
        steps =
            steps.verbatim(format!("{name} = mean + sd·output = {mean} + {sd}·{output} = {value}"));
    } else {
        steps = steps.step("value = mean + sd·output", by_step(&table));
    }
    Ok(steps.part("outputs", table))
}
