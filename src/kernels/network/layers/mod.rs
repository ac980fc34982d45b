//! The kinds of layer, and what each has to provide.
//!
//! A kind is one file with a description, which has `plan` and `operation`, and an [`Operation`]
//! that does the arithmetic. It knows nothing of its neighbours, the loss or the threads.

mod activation;
mod dense;
mod lstm;

use ndarray::{ArrayView2, ArrayViewMut2};

pub use self::activation::Activation;
pub use self::dense::Dense;
pub use self::lstm::Lstm;
use crate::kernels::random::Random;
use crate::kernels::simd::Real;

/// Every size in a layer must be at least 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Layer {
    Dense(Dense),
    Lstm(Lstm),
}

impl Layer {
    /// What the layer makes of rows of this shape, or a description of the shape it needs.
    pub(super) fn plan(&self, input: &[usize]) -> Result<Plan, &'static str> {
        match self {
            Self::Dense(dense) => dense.plan(input),
            Self::Lstm(lstm) => lstm.plan(input),
        }
    }

    /// For an `input` that `plan` has accepted.
    pub(super) fn operation<T: Real>(&self, input: &[usize]) -> Box<dyn Operation<T>> {
        match self {
            Self::Dense(dense) => Box::new(dense.operation(input)),
            Self::Lstm(lstm) => Box::new(lstm.operation(input)),
        }
    }
}

/// What is known of a layer once the shape of its input is. All of it is for one row of data.
pub(super) struct Plan {
    pub output: Vec<usize>,
    pub weights: Vec<WeightPlan>,
    /// Roughly, in the forward pass.
    pub multiplications: f64,
    /// Cells that the operation keeps between the forward and the backward pass.
    pub kept_cells: f64,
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
    /// To be overwritten. The first layer has none.
    pub input_gradient: Option<&'a mut [T]>,
}

fn matrix<T>(cells: &[T], columns: usize) -> ArrayView2<'_, T> {
    ArrayView2::from_shape((cells.len() / columns, columns), cells).expect("the rows fit")
}

fn matrix_mut<T>(cells: &mut [T], columns: usize) -> ArrayViewMut2<'_, T> {
    ArrayViewMut2::from_shape((cells.len() / columns, columns), cells).expect("the rows fit")
}
