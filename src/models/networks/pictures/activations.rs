//! What a network has learnt and what it makes of one row: filters, feature maps and states.

use ndarray::{ArrayView3, Axis as Along, Ix4};

use crate::kernels::models::networks::{Layer, lines};
use crate::kernels::stats::descriptive::extent;
use crate::models::framework::pictures::refuse_data;
use crate::models::networks::model::NeuralNetwork;
use crate::models::networks::pass::{Pass, maps};
use crate::models::networks::{layers, wording};
use crate::runtime::{Call, Result, Value};
use crate::syntax::{error, plural};
use crate::view::chart::{Axis, Chart, Figure, Ramp, Scale, heatmap, image};
use crate::view::figures::significant;

const TILES_DRAWN: usize = 16;
const TILES_A_ROW: usize = 5;
/// A longer text has its steps numbered.
const TOKENS_NAMED: usize = 40;

pub fn is_convolution(layer: &Layer) -> bool {
    matches!(layer, Layer::Conv(_))
}

pub fn is_recurrent(layer: &Layer) -> bool {
    matches!(layer, Layer::Rnn(_) | Layer::Lstm(_) | Layer::Gru(_))
}

/// Of the first convolution.
pub fn filters(model: &NeuralNetwork, call: &Call) -> Result<Figure> {
    refuse_data(call)?;
    let mut weights = model.network.weights().map_err(wording::plain)?.into_iter();
    let filters = weights.find_map(|(_, cells)| cells.into_dimensionality::<Ix4>().ok());
    let filters = filters.expect("a convolution has weights of four axes");
    let (count, channels, ..) = filters.dim();
    let reach = filters.fold(0.0, |reach, weight| weight.abs().max(reach));
    let tiles = filters.outer_iter().take(TILES_DRAWN).enumerate();
    let tiles =
        tiles.map(|(place, filter)| tile(filter, (-reach, reach), format!("filter {place}")));
    let note = format!(
        "Grey is a weight of 0, black −{0} and white {0}.{1}",
        significant(reach, 3),
        channel_note(channels)
    );
    let title = format!("The first convolution: {}", some_of(count, TILES_DRAWN, "filter"));
    Ok(gallery(tiles, &note).titled(title))
}

/// One image, and what each filter of the first convolution makes of it.
pub fn feature_maps(model: &NeuralNetwork, call: &Call) -> Result<Figure> {
    let pass = followed(model, call)?;
    let position = first(model, is_convolution);
    let trace = &pass.traces[position];
    let (image, found) = (maps(&trace.input), maps(&trace.output));
    let [of_image, range] =
        [image, found].map(|cells| extent(&Vec::from_iter(cells.iter().copied())));
    let tiles = found.axis_chunks_iter(Along(0), 1).take(TILES_DRAWN).enumerate();
    let tiles = tiles.map(|(place, map)| tile(map, range, format!("map {place}")));
    let tiles = std::iter::once(tile(image, of_image, "image".to_owned())).chain(tiles);
    let [black, white] = [range.0, range.1].map(|end| significant(end, 3));
    let note =
        format!("In the maps, black is {black} and white {white}.{}", channel_note(image.dim().0));
    let title = format!("Layer {position}: {}", some_of(found.dim().0, TILES_DRAWN, "feature map"));
    Ok(gallery(tiles, &note).titled(title))
}

/// Of the first recurrent layer, as it reads one row.
pub fn states(model: &NeuralNetwork, call: &Call) -> Result<Figure> {
    let pass = followed(model, call)?;
    let position = first(model, is_recurrent);
    let trace = &pass.traces[position];
    let across = match pass.tokens(&model.inputs).filter(|tokens| tokens.len() <= TOKENS_NAMED) {
        Some(tokens) => {
            Axis::new("token", Scale::Categories(tokens.iter().map(ToString::to_string).collect()))
        }
        None => Axis::new("step", Scale::Whole),
    };
    let title =
        format!("The state of layer {position} ({}) after each step", layers::name(&trace.layer));
    let down = Axis::new("unit", Scale::Whole);
    Ok(heatmap(lines(&trace.inner).t(), across, down, "state", Ramp::Diverging)
        .titled(title)
        .into())
}

fn first(model: &NeuralNetwork, test: fn(&Layer) -> bool) -> usize {
    model
        .network
        .layers
        .iter()
        .position(test)
        .expect("the picture is offered only with such a layer")
}

/// The row in `data`, or else the last window of a series, or the first row of the training data.
fn followed(model: &NeuralNetwork, call: &Call) -> Result<Pass> {
    if call.has("data") || model.series.is_some() {
        return Pass::read(model, call, "data");
    }
    let kept = model.kept.get().map_err(|_| {
        error!("this picture follows a row, and a saved model does not keep any")
            .hint("pass one, as in `data = x[0]`")
    })?;
    let x = if let Value::Record(pair) = kept { pair.field("x")? } else { kept };
    Pass::first_of(model, call, &model.inputs.read(call, "data", x)?.rows)
}

/// "8 filters", or "32 of 64 filters".
fn some_of(count: usize, room: usize, noun: &str) -> String {
    if count > room { format!("{room} of {count} {noun}s") } else { plural(count, noun) }
}

fn channel_note(channels: usize) -> String {
    match channels {
        1 => String::new(),
        3 => " Three channels are drawn as red, green and blue.".to_owned(),
        _ => format!(" Of {channels} channels, the first is drawn."),
    }
}

/// Channels × height × width, as `channel_note` says.
fn tile(cells: ArrayView3<f64>, (black, white): (f64, f64), title: String) -> Chart {
    let (channels, height, width) = cells.dim();
    let level = |cell: f64| (255.0 * (cell - black) / (white - black)).round() as u8;
    let sources = if channels == 3 { [0, 1, 2] } else { [0; 3] };
    let pixel = |at: usize| sources.map(|channel| level(cells[[channel, at / width, at % width]]));
    image((0..height * width).map(pixel).collect(), width).titled(title)
}

fn gallery(tiles: impl Iterator<Item = Chart>, note: &str) -> Figure {
    let tiles: Vec<Chart> = tiles.map(|tile| tile.noted(note)).collect();
    let columns = tiles.len().div_ceil(tiles.len().div_ceil(TILES_A_ROW));
    Figure::tiled(tiles, columns)
}
