//! DBSCAN: clusters are chains of rows in dense regions, and what none of them reaches is noise.
//!
//! Three radius searches find the core rows, link them, and attach the rest. None keeps a list of
//! neighbours.

mod components;
#[cfg(test)]
mod tests;

use std::ops::{ControlFlow, Range};

use fearless_simd::Simd;
use ndarray::{Array2, ArrayView2};

use super::labels::Numbering;
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::geometry::distances::{inclusive_radius, squares_in_range};
pub use crate::kernels::geometry::neighbors::Error;
use crate::kernels::geometry::neighbors::radius::{BATCH, Matches, RadiusIndex, Visitor};
use crate::kernels::simd::panels::{gather, row};

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// Not negative. A row this far away, but for rounding, is a neighbour.
    pub eps: f64,
    /// The neighbours that make a row a core row, itself among them.
    pub min_points: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Core,
    Border,
    Noise,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Dbscan {
    /// Numbered by first appearance; noise has none.
    pub labels: Vec<Option<usize>>,
    pub kinds: Vec<Kind>,
    pub sizes: Vec<usize>,
    pub eps: f64,
    /// `eps` with room for rounding. A model saved without it compares with `eps` itself.
    pub inclusive_eps: Option<f64>,
    /// The core rows, in their training order.
    pub cores: Array2<f64>,
    pub core_labels: Vec<usize>,
}

/// `x` has at least one row and one column.
pub fn fit(
    x: ArrayView2<f64>,
    settings: &Settings,
    monitor: &dyn Monitor,
) -> Result<Dbscan, Error> {
    if !squares_in_range(x) {
        return Err(Error::OutOfRange);
    }
    let radius = inclusive_radius(settings.eps, x);
    let (mut kinds, others) = find_cores(x, radius, settings.min_points, monitor)?;
    let core_rows: Vec<usize> = (0..x.nrows()).filter(|&at| kinds[at] == Kind::Core).collect();
    let cores = gather(x, &core_rows);

    let mut groups = vec![None; x.nrows()];
    if !cores.is_empty() {
        let index = RadiusIndex::new(cores.view(), radius, monitor)?;
        let core_groups = components::connected(&index, monitor)?;
        for (&position, &group) in core_rows.iter().zip(&core_groups) {
            groups[position] = Some(group);
        }
        let queries: Vec<_> = others.iter().map(|&position| row(x, position)).collect();
        for (&position, core) in others.iter().zip(nearest_cores(&index, &queries, monitor)?) {
            if let Some(core) = core {
                (kinds[position], groups[position]) = (Kind::Border, Some(core_groups[core]));
            }
        }
    }

    let mut numbering = Numbering::new(core_rows.len());
    let labels: Vec<_> = groups.into_iter().map(|group| Some(numbering.label(group?))).collect();
    let core_labels = core_rows.iter().filter_map(|&position| labels[position]).collect();
    Ok(Dbscan {
        labels,
        kinds,
        sizes: numbering.sizes,
        eps: settings.eps,
        inclusive_eps: Some(radius),
        cores,
        core_labels,
    })
}

impl Dbscan {
    /// The greatest computed distance at which two rows are neighbours.
    pub fn radius(&self) -> f64 {
        self.inclusive_eps.unwrap_or(self.eps)
    }

    /// The cluster of each row's nearest core row, if that is within `eps`.
    pub fn predict(
        &self,
        x: ArrayView2<f64>,
        monitor: &dyn Monitor,
    ) -> Result<Vec<Option<usize>>, Halt> {
        if self.cores.is_empty() {
            return Ok(vec![None; x.nrows()]);
        }
        let index = RadiusIndex::new(self.cores.view(), self.radius(), monitor)?;
        let queries: Vec<_> = (0..x.nrows()).map(|position| row(x, position)).collect();
        let nearest = nearest_cores(&index, &queries, monitor)?;
        Ok(nearest.into_iter().map(|core| Some(self.core_labels[core?])).collect())
    }
}

/// Each row as core or noise, and the positions of the latter with near ones together.
fn find_cores(
    x: ArrayView2<f64>,
    radius: f64,
    min_points: usize,
    monitor: &dyn Monitor,
) -> Result<(Vec<Kind>, Vec<usize>), Halt> {
    let index = RadiusIndex::new(x, radius, monitor)?;
    let others = index.in_batches(x.nrows(), monitor, |places| {
        let mut counter = NeighborCounter { lacking: [min_points; BATCH], unsettled: u64::MAX };
        index.search(&index.points(places.clone()), places.start, &mut counter, monitor)?;
        let rows = index.order()[places].iter().zip(counter.lacking);
        Ok::<_, Halt>(rows.filter(|&(_, lacking)| lacking > 0).map(|(&at, _)| at).collect())
    })?;
    let mut kinds = vec![Kind::Core; x.nrows()];
    others.iter().for_each(|&position| kinds[position] = Kind::Noise);
    Ok((kinds, others))
}

/// Counts neighbours only until there are enough.
struct NeighborCounter {
    lacking: [usize; BATCH],
    unsettled: u64,
}

impl Visitor for NeighborCounter {
    fn wanted(&self, _: Range<usize>) -> u64 {
        self.unsettled
    }

    #[inline(always)]
    fn visit<S: Simd>(&mut self, _: S, query: usize, found: &Matches) -> ControlFlow<()> {
        let lacking = &mut self.lacking[query];
        *lacking = lacking.saturating_sub(found.lanes.count_ones() as usize);
        self.unsettled &= !(u64::from(*lacking == 0) << query);
        ControlFlow::Continue(())
    }
}

/// The nearest core row within reach of each query, and of equals the earliest.
fn nearest_cores(
    cores: &RadiusIndex,
    queries: &[&[f64]],
    monitor: &dyn Monitor,
) -> Result<Vec<Option<usize>>, Halt> {
    cores.in_batches(queries.len(), monitor, |batch| {
        let mut nearest = Nearest { order: cores.order(), best: [(f64::INFINITY, None); BATCH] };
        cores.search(&queries[batch.clone()], 0, &mut nearest, monitor)?;
        Ok(nearest.best[..batch.len()].iter().map(|&(_, core)| core).collect())
    })
}

struct Nearest<'a> {
    order: &'a [usize],
    /// A squared distance and its row.
    best: [(f64, Option<usize>); BATCH],
}

impl Visitor for Nearest<'_> {
    fn bound(&self, query: usize) -> f64 {
        self.best[query].0
    }

    #[inline(always)]
    fn visit<S: Simd>(&mut self, _: S, query: usize, found: &Matches) -> ControlFlow<()> {
        for place in found.places() {
            let candidate = (found.squared_distance(place), Some(self.order[place]));
            if candidate < self.best[query] {
                self.best[query] = candidate;
            }
        }
        ControlFlow::Continue(())
    }
}
