//! `cnn`: rounds of convolution and pooling on images.

use super::examples::Data;
use super::inputs::{Axes, Layout};
use super::layers::{self, POOLS};
use super::model::Preset;
use super::training;
use crate::kernels::models::networks::{Activation, Conv, Fill, Layer, Pool, Sliding};
use crate::runtime::{Builtin, Call, Result, Value};
use crate::syntax::{error, plural};

pub fn builtins() -> Vec<Builtin> {
    let cnn = Builtin::new("cnn(images, y)", fit)
        .option(
            "filters = [16, 32]",
            "The number of feature maps in each round. Every round halves the height and width.",
        )
        .option("kernel = 3", "The side of each filter, an odd number.")
        .option("pool = \"max\"", "Or \"mean\" or \"l2\".")
        .example(
            "digits = dataset(\"digits\")[:300]\n\
             images = reshape(tensor(drop(digits, \"digit\")), [-1, 8, 8])\n\
             cnn(images, digits.digit, filters = [8], epochs = 5, rate = 0.01, task = \
             \"classify\")",
        );
    let about = "A convolutional network: for each filter count, a relu convolution that keeps the \
         image's size and a 2 × 2 pool; then one dense layer. Use it on images, where the same \
         small pattern may appear anywhere. They are rows × height × width, or rows × channels × \
         height × width.";
    vec![training::declare(cnn, about)]
}

fn fit(call: &mut Call) -> Result<Value> {
    let sides = match call.value("images") {
        Value::Tensor(images)
            if let [_, height, width] | [_, _, height, width] = *images.shape() =>
        {
            [height, width]
        }
        _ => {
            return Err(call
                .wrong("images", "rows × height × width, or rows × channels × height × width,")
                .hint(
                    "a table of pixels becomes that with `reshape(tensor(t), [-1, height, width])`",
                ));
        }
    };
    if !matches!(call.value("y"), Value::Tensor(_) | Value::List(_)) {
        return Err(call.wrong("y", "a vector with each image's target"));
    }
    let (data, mut layers) = (Data::read(call)?, rounds(call, sides)?);
    let prepared = data.prepare(call, Layout::Cells(Axes::Pixels))?;
    layers.extend([Layer::Flatten, layers::last(prepared.outputs.units(0))]);
    Ok(Value::model(prepared.train(call, Preset::Cnn, &layers)?))
}

fn rounds(call: &Call, [height, width]: [usize; 2]) -> Result<Vec<Layer>> {
    let counts = layers::sizes(call, "filters")?;
    if counts.is_empty() {
        return Err(call.wrong("filters", "at least one count"));
    }
    let most = height.min(width).max(1).ilog2() as usize;
    if counts.len() > most {
        let (asked, most) = (plural(counts.len(), "time"), plural(most, "round"));
        let error = error!("images of {height} × {width} cannot be halved {asked} by pool layers")
            .hint(format!("they allow {most}, and `filters` has a count for each"))
            .hint("channels come before the height and width");
        return Err(call.blame("filters", error));
    }
    let is_odd = |side: f64| side > 0.0 && side % 2.0 == 1.0;
    let kernel = call.number_where("kernel", "an odd number", is_odd)? as usize;
    let sliding = Sliding { stride: 1, padding: kernel / 2, fill: Fill::Zero };
    let pool = Layer::Pool(Pool { size: 2, kind: call.choice("pool", &POOLS)? });
    let conv = |filters| Conv { filters, kernel, sliding, activation: Activation::Relu };
    Ok(counts.into_iter().flat_map(|filters| [Layer::Conv(conv(filters)), pool]).collect())
}
