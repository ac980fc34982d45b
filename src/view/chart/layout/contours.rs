//! The curves along which a grid of heights crosses a level, by marching squares.

use std::collections::BTreeMap;

/// The side of a square, as the places of its two ends in the grid.
type Side = (usize, usize);

/// Each curve as its points `[x, y]`. Squares with a missing corner are passed over.
pub fn curves(x: &[f64], y: &[f64], heights: &[f64], level: f64) -> Vec<Vec<[f64; 2]>> {
    if x.is_empty() || heights.len() != x.len() * y.len() {
        return Vec::new();
    }
    let mut links = links(x.len(), heights, level);
    let crossing = |(a, b): Side| {
        let fraction = (level - heights[a]) / (heights[b] - heights[a]);
        let between = |from: f64, to: f64| from + fraction * (to - from);
        [between(x[a % x.len()], x[b % x.len()]), between(y[a / x.len()], y[b / x.len()])]
    };
    // Open curves are walked from an end. What is left then are loops, which may start anywhere.
    let ends = links.iter().filter(|(_, next)| next.len() == 1);
    let starts: Vec<Side> = ends.chain(&links).map(|(&side, _)| side).collect();
    let mut curves = Vec::new();
    for mut side in starts {
        let mut curve = vec![crossing(side)];
        while let Some(next) = links.get_mut(&side).and_then(Vec::pop) {
            links.entry(next).or_default().retain(|&back| back != side);
            curve.push(crossing(next));
            side = next;
        }
        if curve.len() > 1 {
            curves.push(curve);
        }
    }
    curves
}

/// For each crossed side, those to which a curve goes on from it.
fn links(columns: usize, heights: &[f64], level: f64) -> BTreeMap<Side, Vec<Side>> {
    let mut links: BTreeMap<Side, Vec<Side>> = BTreeMap::new();
    let is_above = |corner: usize| heights[corner] > level;
    for first in
        (0..heights.len().saturating_sub(columns)).filter(|first| (first + 1) % columns != 0)
    {
        let [a, b, c, d] = [first, first + 1, first + columns + 1, first + columns];
        let middle = [a, b, c, d].map(|corner| heights[corner] / 4.0).iter().sum::<f64>();
        let sides = [(a, b), (b, c), (d, c), (a, d)].into_iter();
        let mut crossed: Vec<Side> = sides
            .filter(|&(from, to)| middle.is_finite() && is_above(from) != is_above(to))
            .collect();
        // At a saddle, the middle decides which two corners are cut off.
        if crossed.len() == 4 && (middle > level) != is_above(a) {
            crossed.rotate_left(1);
        }
        for pair in crossed.chunks_exact(2) {
            links.entry(pair[0]).or_default().push(pair[1]);
            links.entry(pair[1]).or_default().push(pair[0]);
        }
    }
    links
}
