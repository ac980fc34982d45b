//! `mlp`: dense layers on a table's columns.

use super::examples::Data;
use super::inputs::Layout;
use super::layers::{self, ACTIVATIONS, BELOW_ONE, is_below_one};
use super::model::Preset;
use super::training;
use crate::kernels::models::networks::{Dense, Dropout, Layer};
use crate::models::framework::supervised::UNSEEN;
use crate::runtime::{Builtin, Call, Result, Value};

pub fn builtins() -> Vec<Builtin> {
    let mlp = Builtin::new("mlp(data, formula) | mlp(x, y)", fit)
        .option("hidden = [64]", "The number of units in each hidden layer.")
        .option("activation = \"relu\"", "Of the hidden layers. Or \"tanh\" or \"sigmoid\".")
        .option(
            "dropout = 0",
            "The share of each hidden layer's units that is zeroed at random in training.",
        )
        .example("mlp(dataset(\"iris\"), species ~ ., hidden = [8], epochs = 50, rate = 0.01)");
    let about = "A multilayer perceptron: dense hidden layers, then one unit for each class or number to \
         predict. Use it on a table with many rows, where the inputs act together in ways that \
         you cannot write as a formula. On few rows `logistic` or `regress` often does as well, \
         so compare them on held-out rows.";
    vec![training::declare(mlp, about).options(&[UNSEEN])]
}

fn fit(call: &mut Call) -> Result<Value> {
    let data = Data::read(call)?;
    if data.tensor().is_some_and(|x| x.axes() > 2) {
        return Err(call.wrong(call.first(), "a table or a matrix").hint(
            "`reshape(x, [len(x), -1])` puts each row in one line; `cnn` takes images, and `lstm` \
             sequences",
        ));
    }
    let mut layers = hidden_layers(call)?;
    let prepared = data.prepare(call, Layout::Columns)?;
    layers.push(layers::last(prepared.outputs.units(0)));
    Ok(Value::model(prepared.train(call, Preset::Mlp, &layers)?))
}

fn hidden_layers(call: &Call) -> Result<Vec<Layer>> {
    let sizes = layers::sizes(call, "hidden")?;
    if sizes.is_empty() {
        call.refuse(&["activation", "dropout"], "has no effect without a hidden layer")?;
    }
    let activation = call.choice("activation", &ACTIVATIONS)?;
    let rate = call.number_where("dropout", BELOW_ONE, is_below_one)?;
    let dropout = (rate > 0.0).then_some(Layer::Dropout(Dropout { rate }));
    let block = |units| [Some(Layer::Dense(Dense { units, activation })), dropout];
    Ok(sizes.into_iter().flat_map(block).flatten().collect())
}
