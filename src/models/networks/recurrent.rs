//! `rnn`, `lstm` and `gru`: recurrent layers on sequences, on texts, or on the windows of a series.

use super::examples::{Data, Prepared};
use super::forecaster::{self, Series};
use super::inputs::{Axes, Inputs, Layout};
use super::model::{NeuralNetwork, Preset};
use super::tokens::{LENGTH, UNIT, UNKNOWN_ID};
use super::{layers, training, wording};
use crate::data::Kind;
use crate::data::design::Task;
use crate::data::tensor::show_shape;
use crate::kernels::models::networks::{Embedding, Layer, Recurrent, Settings};
use crate::models::Observed;
use crate::runtime::{Builtin, Call, Result, Value};
use crate::syntax::{error, plural};

const USES: &str = "x is rows × steps × features (or rows × steps), and y has one value for each sequence or one \
     for each step. x may also be texts, or a table's column of them as in `mood ~ review`: they \
     are split as by `tokenize` and go through an embedding, and the field `vocabulary` lists the \
     tokens.\n\n\
     Given only a series, it learns each value from the `window` before it, and `forecast` feeds \
     it its own forecasts. The intervals come from errors on the end of the series: the part that \
     `validation` holds out, or else the last fifth, as forecast by a second network that is \
     trained without it. It cannot follow a trend beyond the values that it has seen: judge it \
     with `backtest`, against `ets` or `arima`. `explain(m)` and the picture of its \"states\" \
     take the last window.";

const TEXT_OPTIONS: [&str; 3] = ["embedding", "length", "unit"];

pub fn rnn_builtins() -> Vec<Builtin> {
    declare(
        Preset::Rnn,
        "rnn(x, y) | rnn(data, formula) | rnn(series)",
        "A plain recurrent network: a tanh state that each step updates, then a dense layer. Use \
         it on short sequences, or to show why gates are needed: over long gaps its gradients \
         vanish.",
        "m = rnn(dataset(\"nile\").flow, window = 5, hidden = 8, epochs = 20)\nforecast(m, 3)",
    )
}

pub fn lstm_builtins() -> Vec<Builtin> {
    declare(
        Preset::Lstm,
        "lstm(x, y) | lstm(data, formula) | lstm(series)",
        "A long short-term memory network: recurrent layers whose gates choose what to store, \
         forget and show, then a dense layer. Use it when the order of the steps matters, and an \
         early step may decide a late answer.",
        "m = lstm(dataset(\"airpassengers\").passengers, hidden = 16, epochs = 30, rate = 0.01)\n\
         forecast(m, 3)",
    )
}

pub fn gru_builtins() -> Vec<Builtin> {
    declare(
        Preset::Gru,
        "gru(x, y) | gru(data, formula) | gru(series)",
        "A network of gated recurrent units, then a dense layer. Use it as you would `lstm`; it \
         has fewer weights, and often does as well.",
        "texts = [\"a fine film\", \"a dull film\", \"fine acting\", \"dull acting\"]\nm = \
         gru(texts, [\"good\", \"bad\", \"good\", \"bad\"], hidden = 8, rate = 0.01)\npredict(m, \
         \"a fine story\")",
    )
}

fn declare(
    preset: Preset,
    usage: &'static str,
    about: &str,
    example: &'static str,
) -> Vec<Builtin> {
    let builtin = Builtin::new(usage, move |call| fit(call, preset).map(Value::model))
        .option("hidden = 32", "The size of each recurrent layer's state.")
        .option("layers = 1", "How many recurrent layers are stacked.")
        .options(&forecaster::OPTIONS)
        .option("embedding = 32", "For texts: the size of each token's learnt vector.")
        .options(&[LENGTH, UNIT])
        .example(example);
    vec![training::declare(builtin, &format!("{about}\n\n{USES}"))]
}

fn fit(call: &mut Call, preset: Preset) -> Result<NeuralNetwork> {
    if call.first() == "series" {
        return fit_series(call, preset);
    }
    if call.declares("y") && matches!(call.value("y"), Value::Number(_)) {
        let hint = format!("to forecast, name the option: `{}(series, window = 12)`", call.name());
        return Err(call.wrong("y", "a target for each sequence").hint(hint));
    }
    call.refuse(&["window", "dates"], "applies only to a series, given without a target")?;
    let data = Data::read(call)?;
    match data.tensor().filter(|x| x.kind() != Kind::Text) {
        None => fit_texts(call, preset, &data),
        Some(x) if matches!(x.axes(), 2 | 3) => {
            call.refuse(&TEXT_OPTIONS, "applies only to texts")?;
            let prepared = data.prepare(call, Layout::Cells(Axes::Steps))?;
            train(call, preset, prepared, None)
        }
        Some(_) => Err(call
            .wrong(call.first(), "rows × steps × features, or texts,")
            .hint("`windows` cuts a series into sequences; to forecast one, leave out y")),
    }
}

fn fit_texts(call: &mut Call, preset: Preset, data: &Data) -> Result<NeuralNetwork> {
    let size = call.count("embedding")?;
    let mut prepared = data.prepare(call, Layout::Texts)?;
    let Inputs::Texts { tokenizer, .. } = &prepared.inputs else {
        unreachable!("texts were asked for")
    };
    let embedding = Embedding { count: tokenizer.id_count(), size };
    // No training text has an unknown token, so its vector stays as it begins.
    prepared.settings.zero_id = Some(UNKNOWN_ID);
    train(call, preset, prepared, Some(embedding))
}

fn fit_series(call: &mut Call, preset: Preset) -> Result<NeuralNetwork> {
    let observed = Observed::complete(call)?;
    call.refuse(&TEXT_OPTIONS, "applies only to texts")?;
    call.refuse(&["task"], "does not apply to a series, which is always numbers")?;
    let (mut series, values) = (Series::new(call, &observed)?, observed.values());
    let data = series.examples(call, values)?;
    // Neighbouring windows overlap, so only the last are as new to the network as the future is.
    let settings = Settings { holds_out_last: true, ..training::read_settings(call)? };
    let fit = |settings: &Settings| {
        let layout = Layout::Cells(Axes::Steps);
        let prepared = data.prepare_with(call, layout, Some(Task::Regress), settings.clone())?;
        train(call, preset, prepared, None)
    };
    let model = fit(&settings)?;
    let trial = match settings.validation > 0.0 {
        true => settings.clone(),
        false => Settings {
            validation: forecaster::HELD_OUT,
            epochs: model.network.history.kept_epoch,
            patience: None,
            ..settings
        },
    };
    let twin = (settings.validation == 0.0).then(|| fit(&trial)).transpose()?;
    let held_out = trial.split(model.rows).map_err(wording::plain)?.held_out.len();
    series.measure_errors(call, values, &model, (twin.as_ref().unwrap_or(&model), held_out))?;
    Ok(NeuralNetwork { series: Some(series), ..model })
}

fn train(
    call: &Call,
    preset: Preset,
    prepared: Prepared,
    embedding: Option<Embedding>,
) -> Result<NeuralNetwork> {
    let (steps, outputs) = (prepared.batch.shape[0], &prepared.outputs);
    let is_per_step = !outputs.is_one_a_row();
    if is_per_step && outputs.shape[0] != steps {
        let (steps, shape) = (plural(steps, "step"), show_shape(&outputs.shape));
        let error = error!("each sequence has {steps}, but its target has {shape} values")
            .hint("give one value for each sequence or for each step; `network` takes any shape");
        return Err(call.blame("y", error));
    }
    let (hidden, count) = (call.count("hidden")?, call.count("layers")?);
    call.monitor().reserve(count as f64 * 1024.0)?;
    let kind = match preset {
        Preset::Lstm => Layer::Lstm,
        Preset::Gru => Layer::Gru,
        _ => Layer::Rnn,
    };
    let recurrent = |depth| kind(Recurrent { hidden, sequences: depth < count || is_per_step });
    let layers: Vec<Layer> = (embedding.map(Layer::Embedding).into_iter())
        .chain((1..=count).map(recurrent))
        .chain([layers::last(outputs.units(1))])
        .collect();
    prepared.train(call, preset, &layers)
}
