//! One run of Lloyd's method from given centres.

use ndarray::{Array2, ArrayView2};

use super::Error;
use super::cluster_sums::ClusterSums;
use super::hamerly::{Assignment, Points};
use super::seeding::Potential;
use crate::kernels::exec::monitor::Monitor;

/// Lloyd's method always ends in exact arithmetic. This stops a cycle that rounding has made.
const MOST_ITERATIONS: usize = 100_000;

pub struct Run {
    pub start: Array2<f64>,
    pub centers: Array2<f64>,
    pub labels: Vec<usize>,
    pub inertia: f64,
    pub history: Vec<f64>,
}

/// `progress` hears the number of each iteration and its inertia.
pub fn run(
    points: &Points,
    mut centers: Array2<f64>,
    cap: Option<usize>,
    progress: impl Fn(usize, f64),
    monitor: &dyn Monitor,
) -> Result<Run, Error> {
    let (x, start) = (points.rows, centers.clone());
    let (mut assignment, mut sums) = assign_afresh(points, &mut centers, monitor)?;
    let mut history = Vec::new();
    loop {
        let previous = std::mem::replace(&mut centers, sums.means());
        let inertia = sums.inertia();
        history.push(inertia);
        progress(history.len(), inertia);

        let moves = assignment.update(points, previous.view(), centers.view(), monitor)?;
        sums.apply(x, &assignment.labels, &moves, monitor)?;
        if reseed_empty(x, &mut centers, &assignment.labels, &sums, monitor)? {
            (assignment, sums) = assign_afresh(points, &mut centers, monitor)?;
        }
        if cap == Some(history.len()) {
            break;
        }
        if moves.is_empty() {
            history.push(inertia);
            break;
        }
        if cap.is_none() && history.len() == MOST_ITERATIONS {
            return Err(Error::NotConverged { iterations: MOST_ITERATIONS });
        }
    }
    let labels = assignment.labels;
    let inertia = Potential::new(x, centers.view(), |at| labels[at], monitor)?.total();
    Ok(Run { start, centers, labels, inertia, history })
}

/// Assigns every row, leaving no cluster empty. A reseeded centre sits on a row of its own and so
/// never empties again here, which ends the loop within k rounds.
fn assign_afresh(
    points: &Points,
    centers: &mut Array2<f64>,
    monitor: &dyn Monitor,
) -> Result<(Assignment, ClusterSums), Error> {
    loop {
        let assignment = Assignment::new(points, centers.view(), monitor)?;
        let sums = ClusterSums::count(points.rows, &assignment.labels, centers.nrows(), monitor)?;
        if !reseed_empty(points.rows, centers, &assignment.labels, &sums, monitor)? {
            return Ok((assignment, sums));
        }
    }
}

/// Moves each centre that has no rows onto the worst-served row. Returns whether there was any.
fn reseed_empty(
    x: ArrayView2<f64>,
    centers: &mut Array2<f64>,
    labels: &[usize],
    sums: &ClusterSums,
    monitor: &dyn Monitor,
) -> Result<bool, Error> {
    let empty = sums.empty_clusters();
    if empty.is_empty() {
        return Ok(false);
    }
    let mut potential = Potential::new(x, centers.view(), |at| labels[at], monitor)?;
    for label in empty {
        centers.row_mut(label).assign(&x.row(potential.add_farthest(monitor)?));
    }
    Ok(true)
}
