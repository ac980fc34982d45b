//! `explain` for a network: how the row was prepared, each layer in turn, and then the answer.

mod answer;
mod dense;
mod images;
mod sequences;

use self::dense::Units;
use super::inputs::{Axes, Inputs};
use super::model::NeuralNetwork;
use super::pass::Pass;
use super::{layers, summary};
use crate::data::design::{Scaling, numbered};
use crate::data::tensor::show_shape;
use crate::data::{Text, table};
use crate::kernels::models::networks::{Layer, Repeat, Trace};
use crate::models::framework::explanation::{Abridged, Explanation, Row};
use crate::runtime::{Call, List, Result, Value, record};
use crate::syntax::plural;
use crate::view::Block;
use crate::view::figures::significant;

pub fn explain(model: &NeuralNetwork, call: &Call) -> Result<Value> {
    let title = format!("{}: one prediction, layer by layer", summary::kind(model.preset));
    let opening = match &model.inputs {
        Inputs::Columns { encoder } => Some(Row::read(call, encoder)?.opening(&title, encoder)?),
        _ => None,
    };
    let pass = Pass::read(model, call, "row")?;
    let mut whole = opening.map_or_else(|| preparation(model, &pass, title), Ok)?;
    let (mut parts, tokens) = (Vec::new(), pass.tokens(&model.inputs));
    for (position, trace) in pass.traces.iter().enumerate() {
        call.monitor().check()?;
        let Explanation { page, parts: own, .. } =
            layer_steps(model, &pass, position, tokens.as_deref())?;
        let heading = format!(
            "Layer {position}: {} ({} → {})",
            layers::label(&trace.layer),
            show_shape(trace.input.shape()),
            show_shape(trace.output.shape())
        );
        whole.page = whole.page.with(Block::Section(heading, page));
        let mut part = record! {"layer" => layers::name(&trace.layer)};
        own.iter().for_each(|(name, value)| part.set(name.clone(), value.clone()));
        part.set("output".into(), trace.output.clone().into());
        parts.push(Value::from(part));
    }
    let whole = whole.part("input", pass.input().clone()).part("layers", List::from_iter(parts));
    answer::conclude(whole, model, &pass)
}

/// How a text, a sequence or an image became the first layer's input.
fn preparation(model: &NeuralNetwork, pass: &Pass, title: String) -> Result<Explanation> {
    let opening = Explanation::titled(title);
    let shape = pass.input().shape();
    let (steps, size) = (plural(shape[0], "step"), show_shape(shape));
    let Inputs::Cells { axes, scaling, .. } = &model.inputs else {
        let sentence =
            format!("The text is cut, or padded in front, to {steps} of one token each.");
        return Ok(opening.paragraph(sentence).part("tokens", pass.tokens(&model.inputs)));
    };
    let (sentence, group) = match axes {
        Axes::Ids => return Ok(opening.paragraph(format!("The row has {steps} of one id each."))),
        Axes::Steps if model.series.is_some() => {
            (format!("The next value is predicted from a window of {steps}."), "feature")
        }
        Axes::Steps => (format!("The row is a sequence of {size}: steps × features."), "feature"),
        Axes::Pixels => (format!("The row is an image of {size}."), "channel"),
    };
    let Some(Scaling { centers, spreads }) = scaling else {
        return Ok(opening.paragraph(format!("{sentence} {}", Scaling::describe(false))));
    };
    let figures =
        table! {group => 0..centers.len(), "mean" => centers.clone(), "sd" => spreads.clone()}?;
    let opening = match (&centers[..], &spreads[..]) {
        (&[mean], &[sd]) if sd > 0.0 => opening.paragraph(format!(
            "{sentence} Each value is standardised by the training mean and sd: (value − {}) / {}.",
            factor(mean),
            short(sd)
        )),
        _ => opening
            .paragraph(sentence)
            .step("Standardised: (value − mean) / sd", Abridged::head(&figures).block()),
    };
    Ok(opening.part("scaling", figures))
}

fn layer_steps(
    model: &NeuralNetwork,
    pass: &Pass,
    position: usize,
    tokens: Option<&[Text]>,
) -> Result<Explanation> {
    let (trace, earlier) = (&pass.traces[position], &pass.traces[..position]);
    let say = |sentence: &str| Ok(Explanation::default().paragraph(sentence));
    match trace.layer {
        Layer::Dense(_) => {
            let units = match position == model.last() {
                true => Units::Last(answer::unit_names(model, trace)),
                false => Units::Hidden,
            };
            dense::steps(trace, source_names(&model.inputs, earlier, trace), units)
        }
        Layer::Conv(conv) => images::convolution(trace, conv),
        Layer::Pool(pool) => images::pooling(trace, pool),
        Layer::Embedding(_) => sequences::embedding(trace, tokens),
        Layer::Rnn(_) | Layer::Lstm(_) | Layer::Gru(_) => {
            let given = (position == 0).then_some(&pass.rows);
            sequences::recurrence(trace, tokens, given)
        }
        Layer::Flatten => say("The same numbers, in one line."),
        Layer::Dropout(_) => say("It acts only in training. Here everything passes unchanged."),
        Layer::Repeat(Repeat { steps }) => {
            say(&format!("The same numbers, at each of {}.", plural(steps, "step")))
        }
    }
}

/// What a dense layer's inputs are called: columns, cells of a flattened row, or earlier units.
fn source_names(inputs: &Inputs, earlier: &[Trace], trace: &Trace) -> Vec<Text> {
    let moves_nothing = |layer| matches!(layer, Layer::Dropout(_) | Layer::Repeat(_));
    let source = earlier.iter().map(|trace| trace.layer).rfind(|&layer| !moves_nothing(layer));
    let noun = match (source, inputs) {
        (None, Inputs::Columns { encoder }) => return encoder.names(),
        (None, _) => "feature ",
        (Some(Layer::Flatten | Layer::Embedding(_)), _) => "cell ",
        _ => "unit ",
    };
    numbered(noun, 0..trace.weights[0].shape()[1])
}

/// A number within an equation.
fn short(number: f64) -> String {
    significant(number + 0.0, 4).replacen('-', "−", usize::from(number < 0.0))
}

/// The same, in brackets if it is negative.
fn factor(number: f64) -> String {
    if number < 0.0 { format!("({})", short(number)) } else { short(number) }
}

/// `= sum`, or `= relu(sum) = output`.
fn activated(layer: &Layer, sum: f64, output: f64) -> String {
    match layers::activation(layer) {
        Some(function) => format!("= {function}({}) = {}", short(sum), short(output)),
        None => format!("= {}", short(sum)),
    }
}
