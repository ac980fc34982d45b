//! A call's options, as the method that is to fit a linear regression.

use crate::data::design::Encoder;
use crate::kernels::models::regress::Descent;
use crate::models::framework::penalties::Penalties;
use crate::models::framework::supervised::Schema;
use crate::models::framework::weights::row_weights;
use crate::runtime::{Call, Result};
use crate::syntax::error;

const DEFAULT_STEPS: usize = 1000;

/// By default, ordinary least squares.
pub struct Settings {
    pub(super) weights: Option<Vec<f64>>,
    pub(super) solver: Solver,
}

pub(super) enum Solver {
    LeastSquares { is_robust: bool },
    ElasticNet(Penalties),
    PartialLeastSquares { components: usize },
    GradientDescent(Descent),
    ConjugateGradient { iterations: Option<usize> },
}

#[derive(Clone, Copy, PartialEq)]
enum Word {
    Ols,
    Pls,
    Gd,
}

impl Default for Settings {
    fn default() -> Self {
        Self { weights: None, solver: Solver::LeastSquares { is_robust: false } }
    }
}

impl Settings {
    pub(super) fn read(call: &mut Call, Schema { rows, encoder, .. }: &Schema) -> Result<Self> {
        let (weights, penalties) = (row_weights(call, *rows)?, Penalties::read(call, *rows)?);
        let words = [("ols", Word::Ols), ("pls", Word::Pls), ("gd", Word::Gd)];
        let word = call.optional("method", |call, name| call.choice(name, &words))?;
        let (word, is_robust) = (word.unwrap_or(Word::Ols), call.get("robust")?);
        if word != Word::Ols && penalties.is_any() {
            let method =
                if word == Word::Gd { "gradient descent" } else { "partial least squares" };
            let error = error!("{method} takes no penalty").hint("leave `method` out");
            return Err(call.blame("method", error));
        }
        if word != Word::Ols || penalties.is_any() {
            let unsuited = if is_robust { &["select", "robust"][..] } else { &["select"] };
            call.refuse(unsuited, "works only with plain least squares")?;
        }
        if word != Word::Gd {
            call.refuse(&["rate", "iterations", "batch"], "is for `method = \"gd\"`")?;
        }
        if word != Word::Pls {
            call.refuse(&["components"], "is for `method = \"pls\"`")?;
        }
        let solver = match word {
            Word::Ols if penalties.is_any() => Solver::ElasticNet(penalties),
            Word::Ols => Solver::LeastSquares { is_robust },
            Word::Pls => Solver::PartialLeastSquares { components: components(call, encoder)? },
            Word::Gd => descent(call)?,
        };
        Ok(Self { weights, solver })
    }
}

fn components(call: &Call, encoder: &Encoder) -> Result<usize> {
    let Some(components) = call.optional("components", Call::count)? else {
        let error = error!("partial least squares needs a number of `components`")
            .hint("give one, such as `components = 2`, or try several with `tune`");
        return Err(call.blame("method", error));
    };
    match encoder.columns.len() {
        most if components > most => {
            Err(call.wrong("components", &format!("at most {most}, the number of input columns,")))
        }
        _ => Ok(components),
    }
}

fn descent(call: &mut Call) -> Result<Solver> {
    let rate = call.optional("rate", Call::positive)?;
    let batch = call.optional("batch", Call::count)?;
    let iterations = call.optional("iterations", Call::count)?;
    let Some(rate) = rate else {
        call.refuse(&["batch"], "needs a `rate`")?;
        return Ok(Solver::ConjugateGradient { iterations });
    };
    let seed = if batch.is_some() { call.random()?.seed() } else { 0 };
    let iterations = iterations.unwrap_or(DEFAULT_STEPS);
    Ok(Solver::GradientDescent(Descent { rate, iterations, batch, seed }))
}
