//! The kinds of layer, and what each has to provide.
//!
//! A kind is one file with a description, which has `plan` and `operation`, and an [`Operation`]
//! that does the arithmetic. It knows nothing of its neighbours, the loss or the threads.
//!
//! Between layers, a row of channels × height × width is held with its channels last, so that one
//! instruction treats many of them. Shapes are always stated with the channels first.

mod activation;
mod conv;
mod dense;
mod dropout;
mod embedding;
mod flatten;
mod gates;
mod pool;
mod recurrent;
mod repeat;

use ndarray::{ArrayView2, ArrayViewMut2};

pub use self::activation::Activation;
pub use self::conv::Conv;
pub use self::dense::Dense;
pub use self::dropout::Dropout;
pub use self::embedding::Embedding;
pub(super) use self::flatten::Transpose;
use self::gates::Gating;
pub use self::recurrent::{Gru, Lstm, Recurrent, Rnn};
pub use self::repeat::Repeat;
use super::images::Pool;
use super::stack::cells;
use crate::kernels::simd::Real;
use crate::kernels::stats::random::Random;

/// Every size in a layer must be at least 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Layer {
    Dense(Dense),
    Conv(Conv),
    Pool(Pool),
    Flatten,
    Dropout(Dropout),
    Embedding(Embedding),
    Rnn(Rnn),
    Lstm(Lstm),
    Gru(Gru),
    Repeat(Repeat),
}

impl Layer {
    /// What the layer makes of rows of this shape, or a description of the shape it needs.
    pub(super) fn plan(&self, input: &[usize], is_first: bool) -> Result<Plan, &'static str> {
        match self {
            Self::Dense(dense) => dense.plan(input),
            Self::Conv(conv) => conv.plan(input),
            Self::Pool(pool) => pool.plan(input),
            Self::Flatten => flatten::plan(input),
            Self::Dropout(dropout) => dropout.plan(input),
            Self::Embedding(embedding) => embedding.plan(input, is_first),
            Self::Rnn(rnn) => rnn.plan(Gating::Plain, input),
            Self::Lstm(lstm) => lstm.plan(Gating::Lstm, input),
            Self::Gru(gru) => gru.plan(Gating::Gru, input),
            Self::Repeat(repeat) => repeat.plan(input),
        }
    }

    /// For an `input` that `plan` has accepted.
    pub(super) fn operation<T: Real>(&self, input: &[usize]) -> Box<dyn Operation<T>> {
        match self {
            Self::Dense(dense) => Box::new(dense.operation(input)),
            Self::Conv(conv) => Box::new(conv.operation(input)),
            Self::Pool(pool) => Box::new(pool.operation(input)),
            Self::Flatten => Box::new(Transpose::outwards(input)),
            Self::Dropout(dropout) => Box::new(dropout.operation()),
            Self::Embedding(embedding) => Box::new(*embedding),
            Self::Rnn(rnn) => Box::new(rnn.operation(Gating::Plain, input)),
            Self::Lstm(lstm) => Box::new(lstm.operation(Gating::Lstm, input)),
            Self::Gru(gru) => Box::new(gru.operation(Gating::Gru, input)),
            Self::Repeat(repeat) => Box::new(repeat.operation(input)),
        }
    }
}

/// What is known of a layer once the shape of its input is. Sizes are for one row of data.
pub(super) struct Plan {
    pub output: Vec<usize>,
    pub weights: Vec<WeightPlan>,
    /// Roughly, in the forward pass.
    pub multiplications: f64,
    /// Cells that the operation keeps between the forward and the backward pass.
    pub kept_cells: f64,
    /// Cells that the operation holds however many rows there are.
    pub fixed_cells: f64,
}

impl Plan {
    /// A plan without weights or buffers.
    fn giving(output: Vec<usize>) -> Self {
        Self { output, weights: vec![], multiplications: 0.0, kept_cells: 0.0, fixed_cells: 0.0 }
    }
}

pub(super) struct WeightPlan {
    /// PyTorch's name, without the layer's position.
    pub name: &'static str,
    pub shape: Vec<usize>,
    /// Each cell starts at `scale * draw(random)`.
    pub draw: fn(&mut Random) -> f64,
    pub scale: f64,
}

impl WeightPlan {
    /// PyTorch's usual start: uniform within `±1 / sqrt(fan)`.
    fn uniform(name: &'static str, shape: &[usize], fan: usize) -> Self {
        let draw = |random: &mut Random| 2.0 * random.uniform() - 1.0;
        Self { name, shape: shape.to_vec(), draw, scale: (fan as f64).sqrt().recip() }
    }
}

/// A layer at work on one thread, with the buffers it reuses. Its weights are one slice, in the
/// order of its plan, and the number of rows may change from call to call.
pub(super) trait Operation<T>: Send {
    /// Called once before training and never for prediction, for layers that train with noise.
    fn start_training(&mut self, _noise: Random) {}

    /// Overwrites `output`.
    fn forward(&mut self, weights: &[T], input: &[T], output: &mut [T]);

    /// Follows each `forward` at most once.
    fn backward(&mut self, pass: Backward<T>);
}

/// The slices of the last forward pass, and the gradients of the loss with respect to them.
pub(super) struct Backward<'a, T> {
    pub weights: &'a [T],
    pub input: &'a [T],
    pub output: &'a [T],
    /// Given, and free to be used as scratch.
    pub output_gradient: &'a mut [T],
    /// To be added to.
    pub weight_gradient: &'a mut [T],
    /// To be overwritten. There is none if no earlier layer has weights.
    pub input_gradient: Option<&'a mut [T]>,
}

/// Channels, height and width. A matrix is an image of one channel.
fn image_shape(input: &[usize]) -> Result<[usize; 3], &'static str> {
    match *input {
        [height @ (1..), width @ (1..)] => Ok([1, height, width]),
        [channels @ (1..), height @ (1..), width @ (1..)] => Ok([channels, height, width]),
        _ => Err("height × width, or channels × height × width"),
    }
}

fn any_cells(input: &[usize]) -> Result<usize, &'static str> {
    Some(cells(input)).filter(|&count| count > 0).ok_or("at least one cell")
}

/// Adds `parts` to as many of `totals`.
fn add_to<T: Real>(totals: &mut [T], parts: &[T]) {
    totals.iter_mut().zip(parts).for_each(|(total, &part)| *total += part);
}

fn matrix<T>(cells: &[T], columns: usize) -> ArrayView2<'_, T> {
    ArrayView2::from_shape((cells.len() / columns, columns), cells).expect("the rows fit")
}

fn matrix_mut<T>(cells: &mut [T], columns: usize) -> ArrayViewMut2<'_, T> {
    ArrayViewMut2::from_shape((cells.len() / columns, columns), cells).expect("the rows fit")
}
