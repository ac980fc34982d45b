//! From an ensemble's scores to what it predicts.

use ndarray::Array2;

use crate::data::design::Response;
use crate::kernels::simd::elementary::Elementary;
use crate::kernels::stats::posterior;
use crate::runtime::Result;

/// What the scores are.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Link {
    /// One output: the number itself.
    Identity,
    /// One output: the log of the number.
    Log,
    /// One output: the log odds of the second of two classes.
    LogOdds,
    /// An output for each class, whose softmax is its probability.
    Softmax,
    /// An output for each class: its probability.
    Shares,
}

impl Link {
    /// For trees whose leaves hold the means of their rows: one number, or the shares of classes.
    pub fn of_means(outputs: usize) -> Link {
        if outputs == 1 { Link::Identity } else { Link::Shares }
    }

    /// How many there are for so many `classes`, which is 0 for numbers, if it suits them at all.
    pub fn outputs(self, classes: usize) -> Option<usize> {
        match (self, classes) {
            (Link::Identity | Link::Log, 0) | (Link::LogOdds, 2) => Some(1),
            (Link::Softmax | Link::Shares, 2..) => Some(classes),
            _ => None,
        }
    }

    pub fn responses(self, scores: Array2<f64>) -> Result<Response> {
        Ok(match self {
            Link::Identity => Response::Numbers(cells(scores)),
            Link::Log => Response::Numbers(applied(Elementary::Exp, cells(scores))),
            Link::LogOdds => {
                Response::Classes(scores.iter().map(|&score| u32::from(score > 0.0)).collect())
            }
            Link::Softmax | Link::Shares => Response::Classes(posterior::decide(scores, None)?),
        })
    }

    /// Rows × classes.
    pub fn probabilities(self, scores: Array2<f64>) -> Result<Array2<f64>> {
        match self {
            Link::LogOdds => {
                // One less the other would lose a small probability's digits.
                let both = Vec::from_iter(cells(scores).into_iter().map(|odds| [-odds, odds]));
                let mut both = Array2::from(both);
                Elementary::Sigmoid.apply(both.as_slice_mut().expect("it is row-major"));
                Ok(both)
            }
            Link::Softmax => Ok(posterior::probabilities(scores)?),
            Link::Identity | Link::Log | Link::Shares => Ok(scores),
        }
    }
}

fn cells(scores: Array2<f64>) -> Vec<f64> {
    scores.into_raw_vec_and_offset().0
}

fn applied(function: Elementary, mut numbers: Vec<f64>) -> Vec<f64> {
    function.apply(&mut numbers);
    numbers
}
