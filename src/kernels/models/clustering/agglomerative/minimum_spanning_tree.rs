//! Single linkage, whose heights are the edges of a minimum spanning tree, by Prim's method.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use ndarray::ArrayView2;

use super::Link;
use super::active_set::ActiveSet;
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::geometry::distances::Metric;
use crate::kernels::simd::panels::{Strip, WIDTH, least, row};
use crate::kernels::simd::vectorized;

/// Each row is linked to the one taken before it. That need not be its nearest in the tree, but at
/// the height of the link the two are already in one cluster.
pub fn links(x: ArrayView2<f64>, metric: Metric, monitor: &dyn Monitor) -> Result<Vec<Link>, Halt> {
    let points = metric.embed(x);
    let x = points.view();
    let mut outside = ActiveSet::new(x, f64::INFINITY);
    let (mut links, mut latest) = (Vec::with_capacity(x.nrows()), 0);
    for done in 0..x.nrows() - 1 {
        monitor.advance(done, x.nrows() - 1)?;
        outside.remove(latest, x);
        let (key, place) = vectorized!(simd => relax(simd, metric, &mut outside, row(x, latest)));
        let next = outside.rows[place].expect("a row is left at a finite distance");
        links.push(Link { rows: [latest, next], height: metric.distance(key) });
        latest = next;
    }
    Ok(links)
}

/// Lowers each row's key to the tree, which `point` has joined. Returns the least.
#[simd]
fn relax<S: Simd>(simd: S, metric: Metric, outside: &mut ActiveSet, point: &[f64]) -> (f64, usize) {
    let mut nearest = (f64::INFINITY, 0);
    for (index, known) in outside.numbers.iter_mut().enumerate() {
        let new = metric.keys(simd, outside.panels.panel(index), point);
        let old = known.load(simd);
        let keys = [new[0].min(old[0]), new[1].min(old[1])];
        *known = Strip::from_halves(keys);
        if keys[0].min(keys[1]).simd_lt(nearest.0).any_true() {
            let (key, lane) = least(keys);
            nearest = (key, index * WIDTH + lane);
        }
    }
    nearest
}
