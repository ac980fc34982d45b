//! `network`: any stack of layers.

use super::examples::Data;
use super::inputs::{Axes, Layout};
use super::model::Preset;
use super::{layers, tokens, training};
use crate::data::Kind;
use crate::kernels::models::networks::Layer;
use crate::models::framework::supervised::UNSEEN;
use crate::runtime::{Builtin, Call, Result, Value};
use crate::syntax::error;

pub fn builtins() -> Vec<Builtin> {
    let network = training::declare(
        Builtin::new("network(x, y, layers) | network(data, formula, layers)", fit),
        "A neural network of the layers that you list. Use it when `mlp`, `cnn` and `lstm` do not \
         have the shape that you want, such as an encoder and a decoder.\n\n\
         The first axis of x and y counts the rows, and each layer's input size is worked out \
         from the one before. The last layer has no activation, and one unit for each class or \
         for each number to predict. y may hold a target for each step; predictions have its \
         shape.",
    )
    .options(&[UNSEEN])
    .example(
        "layers = [layer.dense(8, activation = \"tanh\"), layer.dense(3)]\n\
         network(dataset(\"iris\"), species ~ ., layers, epochs = 50, rate = 0.01)",
    );
    [network].into_iter().chain(layers::builtins()).chain([tokens::builtin()]).collect()
}

fn fit(call: &mut Call) -> Result<Value> {
    let (data, layers) = (Data::read(call)?, layers::read(call)?);
    call.about("layers", check(&layers))?;
    let layout = call.about(call.first(), layout(&data, &layers))?;
    let prepared = data.prepare(call, layout)?;
    Ok(Value::model(prepared.train(call, Preset::Network, &layers)?))
}

fn check(layers: &[Layer]) -> Result<()> {
    if let Some(activation) = layers.last().and_then(layers::activation) {
        return Err(error!("the last layer must have no activation, but it has \"{activation}\"")
            .hint(
                "leave it out: the loss applies the softmax for classes, and numbers need none",
            ));
    }
    let is_fixed = |layer: &Layer| {
        matches!(layer, Layer::Pool(_) | Layer::Flatten | Layer::Dropout(_) | Layer::Repeat(_))
    };
    if layers.iter().all(is_fixed) {
        return Err(error!("these layers have no weights to learn").hint("end with `layer.dense`"));
    }
    Ok(())
}

/// The first layer that cares tells what the rows are, or else the number of axes does.
fn layout(data: &Data, layers: &[Layer]) -> Result<Layout> {
    let rank = data.tensor().map_or(1, |x| x.axes() - 1);
    let axes = match layers.iter().find(|layer| !matches!(layer, Layer::Dropout(_))) {
        Some(Layer::Embedding(_)) => Axes::Ids,
        Some(Layer::Rnn(_) | Layer::Lstm(_) | Layer::Gru(_)) => Axes::Steps,
        Some(Layer::Conv(_) | Layer::Pool(_)) => Axes::Pixels,
        _ if rank <= 1 => return Ok(Layout::Columns),
        _ if rank == 3 => Axes::Pixels,
        _ => Axes::Steps,
    };
    if data.tensor().is_some_and(|x| x.kind() == Kind::Text) {
        return Err(error!("these layers take numbers, not texts").hint(
            "`tokenize(texts).ids` makes ids for `layer.embedding`; `lstm` takes texts as they are",
        ));
    }
    Ok(Layout::Cells(axes))
}
