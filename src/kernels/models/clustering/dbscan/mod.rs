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
use crate::kernels::geometry::duplicates::Deduplicated;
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
    let distinct = Deduplicated::of(x, monitor)?;
    let (mut kinds, others) = find_cores(&distinct, radius, settings.min_points, monitor)?;
    let components = find_components(distinct.rows.view(), radius, &kinds, &others, monitor)?;
    for &position in others.iter().filter(|&&position| components[position].is_some()) {
        kinds[position] = Kind::Border;
    }
    let (kinds, components) = (distinct.expand(kinds, 1), distinct.expand(components, 1));

    let core_rows = core_rows(&kinds);
    let mut numbering = Numbering::new(core_rows.len());
    let labels: Vec<_> = components.into_iter().map(|code| Some(numbering.label(code?))).collect();
    let core_labels = core_rows.iter().filter_map(|&position| labels[position]).collect();
    Ok(Dbscan {
        labels,
        kinds,
        sizes: numbering.sizes,
        eps: settings.eps,
        inclusive_eps: Some(radius),
        cores: gather(x, &core_rows),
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
        let cores = Deduplicated::of(self.cores.view(), monitor)?;
        let (index, copies) =
            (RadiusIndex::new(cores.rows.view(), self.radius(), monitor)?, cores.copies());
        let label =
            |core: usize| self.core_labels[copies.as_ref().map_or(core, |all| all[core][0])];

        let queries = Deduplicated::of(x, monitor)?;
        let order = index.visiting_order(queries.rows.view(), monitor)?;
        let nearest = nearest_cores(&index, queries.rows.view(), &order, monitor)?;
        let mut labels = vec![None; order.len()];
        order.iter().zip(nearest).for_each(|(&position, core)| labels[position] = core.map(label));
        Ok(queries.expand(labels, 1))
    }
}

/// Each row as core or noise, and the positions of the latter with near ones together.
fn find_cores(
    distinct: &Deduplicated,
    radius: f64,
    min_points: usize,
    monitor: &dyn Monitor,
) -> Result<(Vec<Kind>, Vec<usize>), Halt> {
    let index = RadiusIndex::weighted(distinct, radius, monitor)?;
    let others = index.in_batches(distinct.rows.nrows(), monitor, |places| {
        let mut counter =
            NeighborCounter { index: &index, lacking: [min_points; BATCH], unsettled: u64::MAX };
        index.search(&index.points(places.clone()), places.start, &mut counter, monitor)?;
        let rows = index.order()[places].iter().zip(counter.lacking);
        Ok::<_, Halt>(rows.filter(|&(_, lacking)| lacking > 0).map(|(&at, _)| at).collect())
    })?;
    let mut kinds = vec![Kind::Core; distinct.rows.nrows()];
    others.iter().for_each(|&position| kinds[position] = Kind::Noise);
    Ok((kinds, others))
}

fn core_rows(kinds: &[Kind]) -> Vec<usize> {
    (0..kinds.len()).filter(|&position| kinds[position] == Kind::Core).collect()
}

/// For each core row the code of its connected component, and for each of the `others` that of its
/// nearest core row within the radius.
fn find_components(
    x: ArrayView2<f64>,
    radius: f64,
    kinds: &[Kind],
    others: &[usize],
    monitor: &dyn Monitor,
) -> Result<Vec<Option<usize>>, Halt> {
    let (core_rows, mut codes) = (core_rows(kinds), vec![None; x.nrows()]);
    if core_rows.is_empty() {
        return Ok(codes);
    }
    let index = RadiusIndex::new(gather(x, &core_rows).view(), radius, monitor)?;
    let core_codes = components::connected(&index, monitor)?;
    core_rows.iter().zip(&core_codes).for_each(|(&position, &code)| codes[position] = Some(code));
    for (&position, core) in others.iter().zip(nearest_cores(&index, x, others, monitor)?) {
        codes[position] = core.map(|core| core_codes[core]);
    }
    Ok(codes)
}

/// Counts neighbours only until there are enough.
struct NeighborCounter<'a> {
    index: &'a RadiusIndex,
    lacking: [usize; BATCH],
    unsettled: u64,
}

impl Visitor for NeighborCounter<'_> {
    fn wanted(&self, _: Range<usize>) -> u64 {
        self.unsettled
    }

    #[inline(always)]
    fn visit<S: Simd>(&mut self, _: S, query: usize, found: &Matches) -> ControlFlow<()> {
        let lacking = &mut self.lacking[query];
        *lacking = lacking.saturating_sub(self.index.count(found));
        self.unsettled &= !(u64::from(*lacking == 0) << query);
        ControlFlow::Continue(())
    }
}

/// The nearest core row within the radius, and of equals the earliest, for the rows of `x` at
/// `positions`. Those have near rows together.
fn nearest_cores(
    cores: &RadiusIndex,
    x: ArrayView2<f64>,
    positions: &[usize],
    monitor: &dyn Monitor,
) -> Result<Vec<Option<usize>>, Halt> {
    cores.in_batches(positions.len(), monitor, |batch| {
        let mut nearest = Nearest { order: cores.order(), best: [(f64::INFINITY, None); BATCH] };
        let queries = Vec::from_iter(positions[batch.clone()].iter().map(|&at| row(x, at)));
        cores.search(&queries, cores.home(queries[0]), &mut nearest, monitor)?;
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
