//! Neural networks. `network` takes any stack of layers; `mlp`, `cnn` and the recurrent models only
//! choose a stack, and give the same kind of fitted model.

pub mod cnn;
mod examples;
mod explanation;
mod forecaster;
mod inputs;
mod layers;
pub mod mlp;
mod model;
pub mod network;
mod outputs;
mod pass;
pub mod perceptron;
mod pictures;
pub mod recurrent;
mod summary;
mod tokens;
mod training;
mod wording;

pub use self::layers::{FILLS, POOLS};
pub use self::model::NeuralNetwork;
