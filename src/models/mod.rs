//! One file a model: its declaration, fitted form and summary. What models have in common is in
//! `framework`, and their arithmetic in `kernels`.

pub mod anova;
mod boost;
mod clustering;
mod discriminant;
mod ensemble;
mod forest;
pub(crate) mod framework;
mod glm;
mod knn;
mod logistic;
mod naive_bayes;
mod networks;
mod pca;
mod preparation;
mod recommenders;
mod regress;
mod rules;
mod series;
mod survival;
mod svm;
mod tree;

use self::clustering::{Clustering, agglomerative, dbscan, kmeans, meanshift};
pub use self::framework::METRICS;
pub use self::framework::inputs::refuse_flat_rows;
pub use self::framework::pictures::measures;
use self::framework::supervised::Supervised;
use self::networks::NeuralNetwork;
pub use self::networks::{FILLS, POOLS};
use self::preparation::{Preparation, Prepared};
use self::recommenders::Recommender;
pub use self::series::observed::{Observed, SEASONALITIES};
pub use self::series::pictures::{correlogram, stacked_parts};
use crate::data::{Datum, Stored};
use crate::runtime::{Builtin, Fitted, Model, Value};

/// A model's line in the registry.
pub struct Entry {
    topic: &'static str,
    /// The function that fits it, which is also its tag in a saved file.
    pub name: &'static str,
    /// That function, and any others that belong with it.
    builtins: fn() -> Vec<Builtin>,
    restore: fn(&Datum) -> Option<Value>,
}

const fn entry<M: Model>(
    topic: &'static str,
    name: &'static str,
    builtins: fn() -> Vec<Builtin>,
) -> Entry {
    Entry { topic, name, builtins, restore: |datum| M::restore(datum).map(Value::model) }
}

impl Entry {
    /// Its functions. If it is fitted on a table's rows, one by one, they also know of steps.
    fn functions(&self) -> impl Iterator<Item = Builtin> {
        (self.builtins)().into_iter().map(|builtin| {
            let has = |parameters: &str| builtin.manual.usage.contains(parameters);
            match self.topic {
                SERIES | RECOMMENDERS => builtin,
                _ if builtin.name == self.name && has("(data") => {
                    preparation::taking_steps(builtin)
                }
                _ if has("m, data") || has("data, m") => preparation::unwrapping(builtin),
                _ => builtin,
            }
        })
    }
}

const SUPERVISED: &str = "Regression and classification";
const SURVIVAL: &str = "Survival";
const SERIES: &str = "Time series";
const CLUSTERING: &str = "Clustering";
const RECOMMENDERS: &str = "Recommenders";
const NETWORKS: &str = "Neural networks";

/// Listing a model here gives it its help, saving, and a place in the contract test.
pub const REGISTRY: &[Entry] = &[
    entry::<Supervised<regress::Regression>>(SUPERVISED, "regress", regress::builtins),
    entry::<Supervised<logistic::LogisticRegression>>(SUPERVISED, "logistic", logistic::builtins),
    entry::<Supervised<glm::LogLinear>>(SUPERVISED, "glm", glm::builtins),
    entry::<Supervised<discriminant::Linear>>(SUPERVISED, "lda", discriminant::linear_builtins),
    entry::<Supervised<discriminant::Quadratic>>(
        SUPERVISED,
        "qda",
        discriminant::quadratic_builtins,
    ),
    entry::<Supervised<naive_bayes::Bayes>>(SUPERVISED, "naive_bayes", naive_bayes::builtins),
    entry::<Supervised<svm::SupportVectors>>(SUPERVISED, "svm", svm::builtins),
    entry::<Supervised<knn::NearestNeighbors>>(SUPERVISED, "knn", knn::builtins),
    entry::<Supervised<tree::DecisionTree>>(SUPERVISED, "tree", tree::builtins),
    entry::<Supervised<forest::Forest>>(SUPERVISED, "forest", forest::builtins),
    entry::<Supervised<boost::Boosting>>(SUPERVISED, "boost", boost::builtins),
    entry::<pca::Components>(SUPERVISED, "pca", pca::builtins),
    entry::<survival::KaplanMeier>(SURVIVAL, "kaplan_meier", survival::kaplan_meier::builtins),
    entry::<survival::CoxModel>(SURVIVAL, "cox", survival::cox::builtins),
    entry::<series::arima::ArimaModel>(SERIES, "arima", series::arima::builtins),
    entry::<series::ets::Smoothing>(SERIES, "ets", series::ets::builtins),
    entry::<series::tsreg::TimeRegression>(SERIES, "tsreg", series::tsreg::builtins),
    entry::<Clustering<kmeans::KMeansModel>>(CLUSTERING, "kmeans", kmeans::builtins),
    entry::<Clustering<dbscan::DbscanModel>>(CLUSTERING, "dbscan", dbscan::builtins),
    entry::<Clustering<meanshift::MeanShiftModel>>(CLUSTERING, "meanshift", meanshift::builtins),
    entry::<Clustering<agglomerative::AgglomerativeModel>>(
        CLUSTERING,
        "agglomerative",
        agglomerative::builtins,
    ),
    entry::<rules::RuleSet>("Association rules", "apriori", rules::builtins),
    entry::<Recommender>(RECOMMENDERS, "popular", recommenders::popular::builtins),
    entry::<Recommender>(RECOMMENDERS, "user_cf", recommenders::collaborative::user_builtins),
    entry::<Recommender>(RECOMMENDERS, "item_cf", recommenders::collaborative::item_builtins),
    entry::<Recommender>(RECOMMENDERS, "content", recommenders::content::builtins),
    entry::<Recommender>(RECOMMENDERS, "als", recommenders::als::builtins),
    entry::<Recommender>(RECOMMENDERS, "factorize", recommenders::factorize::builtins),
    entry::<Recommender>(RECOMMENDERS, "hybrid", recommenders::hybrid::builtins),
    entry::<Supervised<networks::perceptron::Perceptron>>(
        NETWORKS,
        "perceptron",
        networks::perceptron::builtins,
    ),
    entry::<NeuralNetwork>(NETWORKS, "mlp", networks::mlp::builtins),
    entry::<NeuralNetwork>(NETWORKS, "cnn", networks::cnn::builtins),
    entry::<NeuralNetwork>(NETWORKS, "rnn", networks::recurrent::rnn_builtins),
    entry::<NeuralNetwork>(NETWORKS, "lstm", networks::recurrent::lstm_builtins),
    entry::<NeuralNetwork>(NETWORKS, "gru", networks::recurrent::gru_builtins),
    entry::<NeuralNetwork>(NETWORKS, "network", networks::network::builtins),
];

/// The shared verbs, then the models by topic.
pub fn topics() -> Vec<(&'static str, Vec<Builtin>)> {
    let topics = REGISTRY.chunk_by(|a, b| a.topic == b.topic);
    let models = topics
        .map(|entries| (entries[0].topic, entries.iter().flat_map(Entry::functions).collect()));
    let shared =
        [("Using a model", framework::verbs::builtins()), ("Preparation", preparation::builtins())];
    shared.into_iter().chain(models).collect()
}

pub fn store(model: &Fitted) -> Datum {
    Datum::Tagged(model.name().into(), model.store().into())
}

pub fn restore(name: &str, parts: &Datum) -> Option<Value> {
    match name {
        preparation::NAME => Preparation::restore(parts).map(Value::model),
        _ if Prepared::is_stored_in(parts) => Prepared::restore(parts).map(Value::model),
        _ => (REGISTRY.iter().find(|entry| entry.name == name)?.restore)(parts),
    }
}
