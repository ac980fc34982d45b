//! Layers checked against the shape of the data, and where each weight lies among the parameters.

use std::ops::Range;

use ndarray::ArrayViewD;

use super::layers::{Layer, Plan, WeightPlan};
use super::{NamedWeight, NetworkError};
use crate::kernels::simd::Real;
use crate::kernels::stats::random::Random;

#[derive(Clone, Debug, PartialEq)]
pub struct LayerSummary {
    /// The shape of the output for one row.
    pub output: Vec<usize>,
    pub parameters: usize,
}

/// What each layer makes of rows of the shape `input`.
pub fn summarize(input: &[usize], layers: &[Layer]) -> Result<Vec<LayerSummary>, NetworkError> {
    let summary =
        |stage: Stage| LayerSummary { output: stage.plan.output, parameters: stage.span.len() };
    Ok(Stack::new(input, layers)?.stages.into_iter().map(summary).collect())
}

pub(super) struct Stack {
    pub stages: Vec<Stage>,
}

/// A layer in its place.
pub(super) struct Stage {
    pub layer: Layer,
    pub input: Vec<usize>,
    pub plan: Plan,
    /// Its part of the parameters.
    pub span: Range<usize>,
}

impl Stack {
    /// There must be at least one layer.
    pub fn new(input: &[usize], layers: &[Layer]) -> Result<Self, NetworkError> {
        let mut stages: Vec<Stage> = Vec::with_capacity(layers.len());
        for (position, &layer) in layers.iter().enumerate() {
            let (input, first) = match stages.last() {
                Some(previous) => (previous.plan.output.clone(), previous.span.end),
                None => (input.to_vec(), 0),
            };
            let plan = match layer.plan(&input, position == 0) {
                Ok(plan) => plan,
                Err(needs) => return Err(NetworkError::LayerInput { position, input, needs }),
            };
            let sizes = plan.weights.iter().map(|weight| cells(&weight.shape));
            let span = first..sizes.fold(first, usize::saturating_add);
            stages.push(Stage { layer, input, plan, span });
        }
        Ok(Self { stages })
    }

    pub fn input(&self) -> &[usize] {
        &self.stages[0].input
    }

    pub fn output(&self) -> &[usize] {
        &self.stages[self.stages.len() - 1].plan.output
    }

    pub fn parameter_count(&self) -> usize {
        self.stages[self.stages.len() - 1].span.end
    }

    /// The cost of one row's forward pass, counting each cell written as a multiplication.
    pub fn work_per_row(&self) -> f64 {
        self.cells_per_row()
            + self.stages.iter().map(|stage| stage.plan.multiplications).sum::<f64>()
    }

    /// The cells that one row occupies on its way forward and back.
    pub fn cells_per_row(&self) -> f64 {
        let held = |stage: &Stage| stage.plan.kept_cells + 2.0 * cells(&stage.plan.output) as f64;
        cells(self.input()) as f64 + self.stages.iter().map(held).sum::<f64>()
    }

    /// Whether the weights of one mean the same in the other. Flattening forgets the shape, so
    /// there the sizes alone would not tell.
    pub fn has_same_weights(&self, other: &Self) -> bool {
        self.stages.iter().zip(&other.stages).all(|(ours, theirs)| {
            let mut weights = ours.plan.weights.iter().zip(&theirs.plan.weights);
            weights.all(|(ours, theirs)| ours.shape == theirs.shape)
                && (ours.layer != Layer::Flatten || ours.input == theirs.input)
        })
    }

    /// Checks the cells of `x`, if the first layer takes them for ids.
    pub fn check_ids<T: Real>(&self, x: &[f64]) -> Result<(), NetworkError> {
        match self.stages[0].layer {
            Layer::Embedding(embedding) => embedding.check_ids::<T>(x, cells(self.input())),
            _ => Ok(()),
        }
    }

    pub fn draw_parameters(&self, random: &mut Random) -> Vec<f64> {
        let mut parameters = Vec::with_capacity(self.parameter_count());
        for (_, weight) in self.weights() {
            parameters
                .extend((0..cells(&weight.shape)).map(|_| weight.scale * (weight.draw)(random)));
        }
        parameters
    }

    /// The parameters that hold exactly these weights.
    pub fn flatten(&self, given: &[NamedWeight]) -> Result<Vec<f64>, NetworkError> {
        let mut parameters = Vec::new();
        let mut unused: Vec<&NamedWeight> = given.iter().collect();
        for (position, weight) in self.weights() {
            let (name, needed) = (full_name(position, weight), weight.shape.clone());
            let Some(index) = unused.iter().position(|(other, _)| *other == name) else {
                return Err(NetworkError::AbsentWeight { name, needed });
            };
            let (_, values) = unused.remove(index);
            if values.shape() != needed {
                return Err(NetworkError::WeightShape {
                    name,
                    given: values.shape().to_vec(),
                    needed,
                });
            }
            parameters.extend(values);
        }
        match unused.first() {
            Some((name, _)) => Err(NetworkError::SurplusWeight { name: name.clone() }),
            None => Ok(parameters),
        }
    }

    pub fn unflatten<'a>(&self, mut parameters: &'a [f64]) -> Vec<NamedWeight<'a>> {
        let named = |(position, weight): (usize, &WeightPlan)| {
            let own;
            (own, parameters) = parameters.split_at(cells(&weight.shape));
            let values =
                ArrayViewD::from_shape(&*weight.shape, own).expect("the cells were counted");
            (full_name(position, weight), values)
        };
        self.weights().map(named).collect()
    }

    /// Each weight array, with the position of its layer.
    fn weights(&self) -> impl Iterator<Item = (usize, &WeightPlan)> {
        let stages = self.stages.iter().enumerate();
        stages.flat_map(|(position, stage)| {
            stage.plan.weights.iter().map(move |weight| (position, weight))
        })
    }
}

fn full_name(position: usize, weight: &WeightPlan) -> String {
    format!("{position}.{}", weight.name)
}

/// Saturates, so that an absurd size reaches the memory check and is refused there.
pub(super) fn cells(shape: &[usize]) -> usize {
    shape.iter().copied().fold(1, usize::saturating_mul)
}
