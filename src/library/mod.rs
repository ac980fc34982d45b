//! Every name that needs no import: the builtins by topic, the models, and `stdlib/`.

mod aligned;
mod arguments;
mod cellwise;
mod checks;
mod choices;
mod datasets;
mod dates;
mod distributions;
mod files;
mod general;
mod gradients;
mod help;
mod images;
mod linear_algebra;
mod metrics;
mod plots;
mod random;
mod reductions;
mod relations;
mod running;
mod sampling;
mod sequences;
mod series;
mod significance;
mod smoothing;
mod storage;
mod tables;
mod tensors;
mod texts;
mod validation;

pub use self::help::{index, manual_of, source_of, topics};
use crate::models;
use crate::runtime::{Builtin, Library, Module};

macro_rules! modules {
    ($($name:literal),*) => {
        &[$(Module { name: $name, text: include_str!(concat!("../../stdlib/", $name, ".mls")) }),*]
    };
}

/// `arguments` becomes the script's `args`.
pub fn standard(arguments: &[String]) -> Library {
    let mut library = Library::default();
    library.modules = modules![
        "clustering",
        "forecasting",
        "preparation",
        "practice",
        "validation",
        "choosing",
        "inspection",
        "significance",
        "means",
        "ranks",
        "correlation",
        "counts",
        "shapes",
        "resampling"
    ];
    library.names_columns = Some(arguments::names_columns);
    library.add_topic("General", general::builtins());
    library.add_topic("Checks", checks::builtins());
    library.add_topic("Sequences", joined([sequences::builtins(), running::builtins()]));
    library.add_topic("Texts", texts::builtins());
    library.add_topic("Dates", dates::builtins());
    library.add_topic("Random numbers", joined([random::builtins(), sampling::builtins()]));
    library.add_topic("Distributions", distributions::builtins());
    library.add_topic("Tensors", tensors::builtins());
    library.add_topic("Cell by cell", joined([cellwise::builtins(), choices::builtins()]));
    library.add_topic("Reductions", joined([reductions::builtins(), relations::builtins()]));
    library.add_topic("Linear algebra", linear_algebra::builtins());
    library.add_topic("Images", images::builtins());
    library.add_topic("Gradients", gradients::builtins());
    library.add_topic("Files", files::builtins());
    library.add_topic("Storage", storage::builtins());
    library.add_topic("Data sets", datasets::builtins());
    library.add_topic("Tables", tables::builtins());
    library.add_topic("Plots", plots::builtins());
    library.add_topic("Smoothing", smoothing::builtins());
    library.add_topic(
        significance::TOPIC,
        joined([significance::builtins(), models::anova::builtins()]),
    );
    library.add_topic("Metrics", metrics::builtins());
    library.add_topic("Looking at a series", series::builtins());
    for (topic, builtins) in models::topics() {
        library.add_topic(topic, builtins);
    }
    library.add_private(significance::private_builtins());
    library.add_private(validation::builtins());
    library.add_constant("pi", std::f64::consts::PI.into());
    library.add_constant("inf", f64::INFINITY.into());
    library
        .add_constant("args", arguments.iter().map(|argument| argument.as_str().into()).collect());
    library
}

fn joined<const N: usize>(parts: [Vec<Builtin>; N]) -> Vec<Builtin> {
    parts.into_iter().flatten().collect()
}
