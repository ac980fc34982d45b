//! Neural networks. `network` takes any stack of layers; `mlp`, `cnn` and the recurrent models only
//! choose a stack, and give the same kind of fitted model.

pub mod cnn;
mod examples;
mod forecaster;
mod inputs;
mod layers;
pub mod mlp;
mod model;
pub mod network;
mod outputs;
pub mod perceptron;
pub mod recurrent;
mod summary;
mod tokens;
mod training;
mod wording;

pub use self::layers::{FILLS, POOLS};
pub use self::model::NeuralNetwork;
