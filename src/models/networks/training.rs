//! The options of every network, and the step from prepared data to a fitted model.

use std::rc::Rc;

use ndarray::{ArrayD, ArrayViewD};

use super::examples::Prepared;
use super::inputs::select_rows;
use super::layers::{BELOW_ONE, is_below_one};
use super::model::{NeuralNetwork, Preset};
use super::wording;
use crate::data::design::{Response, Scaling};
use crate::data::{Cells, stored};
use crate::kernels::models::networks::{
    self, Layer, NamedWeight, Optimizer, Precision, Settings, Targets,
};
use crate::kernels::stats::descriptive::all_finite;
use crate::models::framework::supervised::TASK;
use crate::models::framework::wording::out_of_range;
use crate::runtime::{Builtin, Call, Record, Result, SEED, Value};
use crate::syntax::error;

pub const OPTIMIZERS: [(&str, Optimizer); 2] = [("adam", Optimizer::Adam), ("sgd", Optimizer::Sgd)];

#[rustfmt::skip]
const OPTIONS: [(&str, &str); 13] = [
    ("epochs = 100", "How many passes over the training rows."),
    ("batch = 32", "How many rows make one update. A short last batch is kept."),
    ("rate = 0.001", "The learning rate. Lower it if the loss jumps about, and raise it if the loss barely \
         falls."),
    ("optimizer = \"adam\"", "Or \"sgd\", which is plain gradient descent."),
    ("shuffle = true", "Meet the rows in a new random order in each epoch."),
    ("validation = 0", "The share of rows to hold out and measure after each epoch: random ones, or the last for \
         a series and with `shuffle = false`. They count towards neither scaling nor vocabulary."),
    ("patience = none", "Stop after this many epochs without a new lowest loss, and keep the best weights. It \
         watches the held-out rows, if there are any."),
    ("clip = none", "A limit on the norm of the whole gradient, against exploding gradients."),
    ("scale = true", "Standardise the inputs and a number target by their training mean and sd: sequences by \
         feature, and images by channel."),
    ("bits = 32", "Or 64, which is slower and agrees with a calculation by hand to more digits."),
    ("start = none", "A record of weights to start from, named and shaped as `m.weights`."),
    TASK,
    SEED,
];

const SHARED_HELP: &str = "The summary lists each layer's output shape and parameter count, then the loss by epoch: \
     softmax cross-entropy for classes, and mean squared error for numbers. A training loss that \
     falls while the validation loss rises is overfitting. `transform(m, x, layer = i)` gives a \
     layer's output, and `scores` the last one's, before the softmax.\n\n\
     `explain(m, row)` follows one row through the layers, to the softmax or the amount. `plot` \
     draws the \"history\" of the loss. On a table's columns it also has the kinds \"regions\" \
     for classes, \"fit\" and \"residuals\" for numbers, and \"layers\", a diagram of dense \
     layers. A convolution adds \"filters\" and \"maps\", a recurrent layer \"states\", and a \
     series \"forecast\". \"maps\" and \"states\" follow the row in `data`, or else the first \
     training row.\n\n\
     Starting weights, optimisers and losses are PyTorch's defaults. Unlike there, the data is \
     standardised unless `scale = false`.\n\n\
     Fields: history (epoch, loss, validation_loss), parameters (their count), weights (named and \
     laid out as PyTorch's, by layer position), classes.";

/// Completes a network's declaration with the options and help that all of them have.
pub fn declare(builtin: Builtin, about: &str) -> Builtin {
    let mut builtin = builtin.options(&OPTIONS);
    builtin.manual.about = format!("{about}\n\n{SHARED_HELP}").into();
    builtin
}

/// What a summary tells of the settings.
pub struct Schedule {
    pub epochs: usize,
    pub batch: usize,
    pub rate: f64,
    pub optimizer: Optimizer,
    pub validation: f64,
    pub clip: Option<f64>,
}
stored!(Schedule { epochs, batch, rate, optimizer, validation, clip });
stored!(
    enum Optimizer {
        Adam,
        Sgd,
    }
);

impl Prepared<'_> {
    pub fn train(self, call: &Call, preset: Preset, layers: &[Layer]) -> Result<NeuralNetwork> {
        let Prepared {
            formula,
            inputs,
            mut outputs,
            batch,
            response,
            kept,
            settings,
            training_rows,
        } = self;
        let start = call.optional("start", Call::get::<Rc<Record>>)?;
        let start = call.about("start", start.as_deref().map(named_weights).transpose())?;
        let word = |error| wording::of_training(call, error, layers, &settings);

        let stages = networks::summarize(&batch.shape, layers).map_err(word)?;
        let output = &stages[stages.len() - 1].output;
        let rows = batch.encoded.x.nrows();
        // A column of classes is one class a row, like a vector of them.
        let is_column = outputs.classifies() && outputs.is_one_a_row() && output.len() == 1;
        let shape = if is_column { vec![rows] } else { [&[rows], &*outputs.shape].concat() };
        let check = |targets: &Targets| {
            targets.check_output(output).map_err(|error| wording::of_output(call, error, &outputs))
        };
        let (codes, numbers);
        let targets = match response {
            Response::Classes(classes) => {
                codes = shaped(&shape, classes.into_iter().map(|code| code as usize).collect());
                let count = outputs.target.class_count();
                let targets = Targets::Classes { codes: codes.view(), count };
                check(&targets)?;
                targets
            }
            Response::Numbers(values) => {
                let mut values = shaped(&shape, values);
                check(&Targets::Numbers(values.view()))?;
                if call.get("scale")? {
                    outputs.scaling = Some(standardise(
                        &mut values,
                        output[output.len() - 1],
                        training_rows.as_deref(),
                    )?);
                }
                numbers = values;
                Targets::Numbers(numbers.view())
            }
        };
        let monitor = call.task();
        let network =
            networks::fit(batch.view(), &targets, layers, start.as_deref(), &settings, &*monitor)
                .map_err(word)?;
        let Settings { epochs, batch, rate, optimizer, validation, clip, .. } = settings;
        let schedule = Schedule { epochs, batch, rate, optimizer, validation, clip };
        Ok(NeuralNetwork {
            preset,
            formula,
            rows,
            inputs,
            outputs,
            network,
            schedule,
            series: None,
            kept,
        })
    }
}

pub fn read_settings(call: &mut Call) -> Result<Settings> {
    let bits = call.number_where("bits", "32 or 64", |bits| bits == 32.0 || bits == 64.0)?;
    Ok(Settings {
        epochs: call.count("epochs")?,
        batch: call.count("batch")?,
        rate: call.positive("rate")?,
        optimizer: call.choice("optimizer", &OPTIMIZERS)?,
        shuffle: call.get("shuffle")?,
        validation: call.number_where("validation", BELOW_ONE, is_below_one)?,
        holds_out_last: !call.get::<bool>("shuffle")?,
        zero_id: None,
        patience: call.optional("patience", Call::count)?,
        clip: call.optional("clip", Call::positive)?,
        bits: if bits == 32.0 { Precision::Single } else { Precision::Double },
        seed: call.random()?.seed(),
    })
}

fn named_weights(record: &Record) -> Result<Vec<NamedWeight<'_>>> {
    let weights = record.iter().map(|(name, value)| {
        if let Value::Tensor(tensor) = value
            && let Cells::Numbers(numbers) = tensor.cells()
            && all_finite(numbers)
            && let Ok(array) = ArrayViewD::from_shape(tensor.shape(), numbers)
        {
            return Ok((name.to_string(), array));
        }
        Err(error!("the starting weight `{name}` must be a tensor of finite numbers"))
    });
    weights.collect()
}

fn shaped<T>(shape: &[usize], cells: Vec<T>) -> ArrayD<T> {
    ArrayD::from_shape_vec(shape, cells).expect("the target has a cell for each place")
}

/// Standardises the values that each of the last layer's `units` has to learn.
fn standardise(
    values: &mut ArrayD<f64>,
    units: usize,
    training_rows: Option<&[usize]>,
) -> Result<Scaling> {
    const ROW_MAJOR: &str = "targets are row-major";
    let (rows, cells) = (values.shape()[0], values.len());
    let by_row = values.view().into_shape_with_order((rows, cells / rows)).expect(ROW_MAJOR);
    let chosen = select_rows(by_row, training_rows);
    let chosen = chosen.to_shape((chosen.len() / units, units)).expect(ROW_MAJOR);
    let scaling = Scaling::fit(chosen.view(), |_| true).map_err(|_| out_of_range(0, &[]))?;
    let mut lines =
        values.view_mut().into_shape_with_order((cells / units, units)).expect(ROW_MAJOR);
    let scaled = scaling.apply(lines.view().into());
    lines.assign(&scaled);
    Ok(scaling)
}
