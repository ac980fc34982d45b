//! Posterior probabilities by softmax, and Bayes decisions. Logits are a row-major matrix of rows ×
//! classes that holds log probabilities, but for a term common to each row's classes.

use ndarray::{Array2, ArrayView2, aview1};

use super::descriptive::{argmax, softmax};
use crate::kernels::exec::parallel::par_map;

const BLOCK: usize = 4096;

/// The row lies so far from the training data that its logits overflowed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TooFar {
    pub row: usize,
}

pub fn probabilities(mut logits: Array2<f64>) -> Result<Array2<f64>, TooFar> {
    map_rows(&mut logits, |scores, _| softmax(scores))?;
    Ok(logits)
}

/// Each row's likeliest class; of equal ones, the first. Where `costs[[i, j]]` is the cost of
/// calling class i class j, the class with the least expected cost.
pub fn decide(mut logits: Array2<f64>, costs: Option<ArrayView2<f64>>) -> Result<Vec<u32>, TooFar> {
    let Some(costs) = costs else {
        return map_rows(&mut logits, |_, likeliest| likeliest as u32);
    };
    map_rows(&mut logits, |scores, _| {
        softmax(scores);
        let expected = costs.columns().into_iter().map(|costs| costs.dot(&aview1(scores)));
        let cheapest = expected.enumerate().min_by(|a, b| a.1.total_cmp(&b.1));
        cheapest.map_or(0, |(class, _)| class as u32)
    })
}

/// `map` gets a row's scores and the position of the highest.
fn map_rows<T: Send>(
    logits: &mut Array2<f64>,
    map: impl Fn(&mut [f64], usize) -> T + Sync + Send,
) -> Result<Vec<T>, TooFar> {
    let (classes, work) = (logits.ncols(), 4 * logits.len());
    let cells = logits.as_slice_mut().expect("logits are row-major");
    let Ok(parts) =
        par_map(cells.chunks_mut(BLOCK * classes).enumerate(), work, |(index, block)| {
            let mapped = block.chunks_mut(classes).zip(index * BLOCK..).map(|(scores, row)| {
                let best = argmax(scores);
                let is_sound =
                    scores[best].is_finite() && !scores.iter().any(|score| score.is_nan());
                if is_sound { Ok(map(scores, best)) } else { Err(TooFar { row }) }
            });
            // The failure stays inside its block's result, so that the earliest one is reported.
            Ok::<_, std::convert::Infallible>(mapped.collect::<Result<Vec<T>, _>>())
        });
    let mut results = Vec::with_capacity(logits.nrows());
    for part in parts {
        results.append(&mut part?);
    }
    Ok(results)
}
