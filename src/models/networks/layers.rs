//! The `layer.…` functions. Each gives a plain record, which `network` reads back as a layer.

use crate::data::{Text, stored};
use crate::kernels::models::networks::{
    Activation, Conv, Dense, Dropout, Embedding, Fill, Layer, Pool, PoolKind, Recurrent, Repeat,
    Sliding,
};
use crate::models::framework::word_for;
use crate::runtime::{Builtin, Call, FromValue, Record, Result, Value, record};
use crate::syntax::{error, plural};

pub const ACTIVATIONS: [(&str, Activation); 3] =
    [("relu", Activation::Relu), ("tanh", Activation::Tanh), ("sigmoid", Activation::Sigmoid)];
pub const POOLS: [(&str, PoolKind); 3] =
    [("max", PoolKind::Max), ("mean", PoolKind::Mean), ("l2", PoolKind::L2)];
pub const FILLS: [(&str, Fill); 2] = [("zero", Fill::Zero), ("edge", Fill::Edge)];

/// The field that holds a layer's kind. The others are its function's parameters.
const KIND: &str = "layer";

/// Each function's usage, help and example.
const FUNCTIONS: [(&str, &str, &str); 10] = [
    (
        "layer.dense(units, activation = none)",
        "A layer for `network` in which every unit sees every input: `activation(weight @ x + \
         bias)`. The activation is \"relu\", \"tanh\", \"sigmoid\" or none. On a sequence it \
         applies to each step.",
        "layer.dense(16, activation = \"relu\")",
    ),
    (
        "layer.conv(filters, kernel = 3, stride = 1, padding = 0, fill = \"zero\", activation = \
         none)",
        "A layer for `network` that slides `filters` learnt squares of side `kernel` over an \
         image, `stride` pixels at a time, and gives a feature map for each. `padding` pixels are \
         first added on every side: zeros, or with `fill = \"edge\"` the nearest pixel. A side of \
         n becomes (n + 2·padding − kernel) // stride + 1.",
        "layer.conv(8, kernel = 3, padding = 1, activation = \"relu\")",
    ),
    (
        "layer.pool(size = 2, kind = \"max\")",
        "A layer for `network` that shrinks each feature map, keeping the \"max\", \"mean\" or \
         \"l2\" norm of each square of side `size`. Rows and columns that fill no square are left \
         out.",
        "layer.pool(2, kind = \"mean\")",
    ),
    (
        "layer.flatten()",
        "A layer for `network` that puts feature maps or steps in one line, for a dense layer to \
         follow.",
        "layer.flatten()",
    ),
    (
        "layer.dropout(rate)",
        "A layer for `network` that works against overfitting. In training it zeroes each cell \
         with chance `rate` and enlarges the rest to keep their mean; in prediction it does \
         nothing.",
        "layer.dropout(0.2)",
    ),
    (
        "layer.embedding(count, size)",
        "A first layer for `network` that turns each id from 0 to `count - 1` into a learnt \
         vector of `size` numbers. Ids are never scaled. For those from `tokenize`, `count` is \
         the length of the vocabulary.",
        "layer.embedding(len(tokenize([\"to be or not to be\"]).vocabulary), 8)",
    ),
    (
        "layer.rnn(hidden, sequences = false)",
        "A layer for `network` that reads steps × features in order, with a state of `hidden` \
         numbers: `h = tanh(W @ x + U @ h + b)`. It gives the last state, or with `sequences = \
         true` that of every step.",
        "layer.rnn(16)",
    ),
    (
        "layer.lstm(hidden, sequences = false)",
        "Like `layer.rnn`, with a memory that input, forget and output gates guard, so that it \
         can bridge long gaps.",
        "layer.lstm(16, sequences = true)",
    ),
    (
        "layer.gru(hidden, sequences = false)",
        "Like `layer.rnn`, with reset and update gates. It has three quarters of an LSTM's \
         weights.",
        "layer.gru(16)",
    ),
    (
        "layer.repeat(steps)",
        "A layer for `network` that makes a sequence by giving its input at each of `steps` \
         steps. It starts a one-to-many network, or joins an encoder to its decoder.",
        "[layer.lstm(16), layer.repeat(3), layer.lstm(16, sequences = true), layer.dense(1)]",
    ),
];

stored!(
    enum Layer {
        Dense(dense),
        Conv(conv),
        Pool(pool),
        Flatten,
        Dropout(dropout),
        Embedding(embedding),
        Rnn(recurrent),
        Lstm(recurrent),
        Gru(recurrent),
        Repeat(repeat),
    }
);
stored!(Dense { units, activation } if *units >= 1);
stored!(Conv { filters, kernel, sliding, activation } if *filters >= 1 && *kernel >= 1);
stored!(Sliding { stride, padding, fill } if *stride >= 1);
stored!(Pool { size, kind } if *size >= 1);
stored!(Dropout { rate } if (0.0..1.0).contains(rate));
stored!(Embedding { count, size } if *count >= 1 && *size >= 1);
stored!(Recurrent { hidden, sequences } if *hidden >= 1);
stored!(Repeat { steps } if *steps >= 1);
stored!(
    enum Activation {
        None,
        Relu,
        Tanh,
        Sigmoid,
    }
);
stored!(
    enum Fill {
        Zero,
        Edge,
    }
);
stored!(
    enum PoolKind {
        Max,
        Mean,
        L2,
    }
);

pub fn builtins() -> impl Iterator<Item = Builtin> {
    FUNCTIONS.into_iter().map(|(usage, about, example)| {
        Builtin::new(usage, move |call| describe_call(call, usage)).about(about).example(example)
    })
}

fn describe_call(call: &Call, usage: &'static str) -> Result<Record> {
    let mut record = record! {KIND => kind_of(usage)};
    for name in parameters_of(usage) {
        record.set(name.into(), call.value(name).clone());
    }
    parse(&record).map_err(|Fault { field, expected }| call.wrong(field, &expected))?;
    Ok(record)
}

fn kind_of(usage: &str) -> &str {
    usage.split(['.', '(']).nth(1).unwrap_or_default()
}

fn parameters_of(usage: &str) -> impl Iterator<Item = &str> {
    usage.split(['(', ',', ')']).skip(1).filter_map(|part| part.split_whitespace().next())
}

/// The `layers` argument.
pub fn read(call: &Call) -> Result<Vec<Layer>> {
    let values = match call.value("layers") {
        Value::List(list) if !list.is_empty() => list,
        _ => return Err(call.wrong("layers", "a list such as `[layer.dense(1)]`")),
    };
    let layers = values.iter().enumerate().map(|(position, value)| read_one(position, value));
    call.about("layers", layers.collect())
}

/// A script may have changed the record since its function checked it.
fn read_one(position: usize, value: &Value) -> Result<Layer> {
    let Value::Record(record) = value else {
        return Err(error!("layer {position} is {}, not a layer", value.describe())
            .hint("make each with a call, such as `layer.dense(8)` or `layer.flatten()`"));
    };
    let layer = parse(record).map_err(|Fault { field, expected }| {
        let found = record.get(field).map_or("nothing".to_owned(), Value::describe);
        error!("layer {position} needs {expected} for `{field}`, but has {found}")
    })?;
    let usages = FUNCTIONS.iter().map(|(usage, ..)| *usage);
    let fields: Vec<&str> =
        usages.filter(|usage| kind_of(usage) == name(&layer)).flat_map(parameters_of).collect();
    match record.keys().iter().find(|key| *key != KIND && !fields.contains(&key.as_str())) {
        Some(key) => Err(error!("layer {position} has `{key}`, which means nothing to it")
            .choices(key, "settings", &fields)),
        None => Ok(layer),
    }
}

/// A field of a layer's record that is not what it should be.
struct Fault {
    field: &'static str,
    expected: String,
}

type Parsed<T> = std::result::Result<T, Fault>;

fn parse(record: &Record) -> Parsed<Layer> {
    let count = |name| field(record, name, "a whole number from 1 up", |count: &usize| *count >= 1);
    let activation = || match record.get("activation") {
        None | Some(Value::None) => Ok(Activation::None),
        Some(_) => choice(record, "activation", &ACTIVATIONS),
    };
    let recurrent = || {
        let sequences = field(record, "sequences", bool::EXPECTED, |_| true)?;
        Ok(Recurrent { hidden: count("hidden")?, sequences })
    };
    Ok(match record.get(KIND).and_then(Text::from_value).unwrap_or_default().as_str() {
        "dense" => Layer::Dense(Dense { units: count("units")?, activation: activation()? }),
        "conv" => Layer::Conv(Conv {
            filters: count("filters")?,
            kernel: count("kernel")?,
            sliding: Sliding {
                stride: count("stride")?,
                padding: field(record, "padding", usize::EXPECTED, |_| true)?,
                fill: choice(record, "fill", &FILLS)?,
            },
            activation: activation()?,
        }),
        "pool" => Layer::Pool(Pool { size: count("size")?, kind: choice(record, "kind", &POOLS)? }),
        "flatten" => Layer::Flatten,
        "dropout" => Layer::Dropout(Dropout {
            rate: field(record, "rate", BELOW_ONE, |rate| is_below_one(*rate))?,
        }),
        "embedding" => Layer::Embedding(Embedding { count: count("count")?, size: count("size")? }),
        "rnn" => Layer::Rnn(recurrent()?),
        "lstm" => Layer::Lstm(recurrent()?),
        "gru" => Layer::Gru(recurrent()?),
        "repeat" => Layer::Repeat(Repeat { steps: count("steps")? }),
        _ => return Err(Fault { field: KIND, expected: "a kind such as \"dense\"".to_owned() }),
    })
}

pub const BELOW_ONE: &str = "a share from 0 to below 1";

pub fn is_below_one(fraction: f64) -> bool {
    (0.0..1.0).contains(&fraction)
}

fn field<T: FromValue>(
    record: &Record,
    field: &'static str,
    expected: &str,
    test: impl Fn(&T) -> bool,
) -> Parsed<T> {
    let value = record.get(field).and_then(T::from_value).filter(test);
    value.ok_or_else(|| Fault { field, expected: expected.to_owned() })
}

fn choice<T: Copy>(record: &Record, field: &'static str, choices: &[(&str, T)]) -> Parsed<T> {
    let typed = record.get(field).and_then(Text::from_value).unwrap_or_default();
    let found = choices.iter().find(|(word, _)| **word == *typed);
    found.map(|&(_, choice)| choice).ok_or_else(|| {
        let words: Vec<String> = choices.iter().map(|(word, _)| format!("\"{word}\"")).collect();
        Fault { field, expected: words.join(" or ") }
    })
}

/// A dense layer without an activation, as every network ends.
pub fn last(units: usize) -> Layer {
    Layer::Dense(Dense { units, activation: Activation::None })
}

/// The sizes of a preset's layers, such as `hidden = [64, 32]`.
pub fn sizes(call: &Call, name: &str) -> Result<Vec<usize>> {
    Vec::<usize>::from_value(call.value(name))
        .filter(|sizes| !sizes.contains(&0))
        .ok_or_else(|| call.wrong(name, "whole numbers from 1 up, one for each layer,"))
}

pub fn name(layer: &Layer) -> &'static str {
    match layer {
        Layer::Dense(_) => "dense",
        Layer::Conv(_) => "conv",
        Layer::Pool(_) => "pool",
        Layer::Flatten => "flatten",
        Layer::Dropout(_) => "dropout",
        Layer::Embedding(_) => "embedding",
        Layer::Rnn(_) => "rnn",
        Layer::Lstm(_) => "lstm",
        Layer::Gru(_) => "gru",
        Layer::Repeat(_) => "repeat",
    }
}

pub fn activation(layer: &Layer) -> Option<&'static str> {
    match layer {
        Layer::Dense(Dense { activation, .. }) | Layer::Conv(Conv { activation, .. }) => {
            (*activation != Activation::None).then(|| word_for(&ACTIVATIONS, activation))
        }
        _ => None,
    }
}

/// "conv, 3 × 3, padding 1, relu": the kind, and what the output's shape does not tell.
pub fn label(layer: &Layer) -> String {
    let mut parts = vec![name(layer).to_owned()];
    match *layer {
        Layer::Conv(Conv { kernel, sliding: Sliding { stride, padding, fill }, .. }) => {
            let edge = if fill == Fill::Edge { "edge " } else { "" };
            parts.push(format!("{kernel} × {kernel}"));
            parts.extend((stride > 1).then(|| format!("stride {stride}")));
            parts.extend((padding > 0).then(|| format!("{edge}padding {padding}")));
        }
        Layer::Pool(Pool { size, kind }) => {
            parts.push(format!("{size} × {size} {}", word_for(&POOLS, &kind)));
        }
        Layer::Dropout(Dropout { rate }) => parts.push(format!("rate {rate}")),
        Layer::Embedding(Embedding { count, .. }) => parts.push(plural(count, "id")),
        _ => {}
    }
    parts.extend(activation(layer).map(str::to_owned));
    parts.join(", ")
}
