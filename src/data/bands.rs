//! Sorting numbers into bands between rising breaks, where a number on a computed edge is on it.

use super::number::{exact, faithful, general};
use super::tensor::reduce::known_quantiles;
use super::{Result, Texts};
use crate::syntax::{error, plural};

pub struct Bands {
    /// Each without the rounding error that computing it left.
    edges: Vec<f64>,
    /// How far from each edge a number still counts as on it.
    slacks: Vec<f64>,
}

impl Bands {
    /// There are at least two breaks, and they rise.
    pub fn new(breaks: &[f64]) -> Bands {
        let finite = breaks.iter().filter(|edge| edge.is_finite());
        let rounding =
            4.0 * f64::EPSILON * finite.fold(0.0, |size: f64, edge| size.max(edge.abs()));
        let slack = |place: usize| {
            let neighbours = [place.wrapping_sub(1), place + 1].into_iter();
            let gaps =
                neighbours.filter_map(|other| Some((breaks.get(other)? - breaks[place]).abs()));
            // Nothing rounds to exactly 0, and whole numbers are told apart however large.
            let is_exact = breaks[place] == 0.0 || breaks[place].is_infinite();
            if is_exact {
                0.0
            } else {
                gaps.fold(rounding.min(0.25), |slack, gap| slack.min(1e-9 * gap))
            }
        };
        let slacks: Vec<f64> = (0..breaks.len()).map(slack).collect();
        let edges = breaks.iter().zip(&slacks).map(|(&edge, &slack)| tidied(edge, slack)).collect();
        Bands { edges, slacks }
    }

    pub fn edges(&self) -> &[f64] {
        &self.edges
    }

    /// A band holds its upper edge, and the first its lower one too. `None` outside them all.
    pub fn of(&self, number: f64) -> Option<u32> {
        let mut edge = self.edges.partition_point(|&edge| edge < number);
        if edge > 0 && number - self.edges[edge - 1] <= 2.0 * self.slacks[edge - 1] {
            edge -= 1;
        }
        let is_below = edge == 0 && self.edges[0] - number > 2.0 * self.slacks[0];
        (!is_below && edge < self.edges.len()).then(|| edge.saturating_sub(1) as u32)
    }

    /// Each number's band, as a category's code.
    pub fn codes(&self, numbers: &[f64]) -> Result<Vec<u32>> {
        let code = |(row, &number): (usize, &f64)| match self.of(number) {
            _ if number.is_nan() => Ok(Texts::MISSING),
            Some(band) => Ok(band),
            None => Err(error!("{}, at position {row}, is outside the breaks", exact(number))
                .hint("begin them with `-inf` or end them with `inf`")),
        };
        numbers.iter().enumerate().map(code).collect()
    }

    /// `[0, 5]`, `(5, 10]`, …, where `spell` is given an edge's position.
    pub fn names(&self, spell: impl Fn(usize) -> String) -> Vec<String> {
        let spelt: Vec<String> = (0..self.edges.len()).map(spell).collect();
        let name = |(band, ends): (usize, &[String])| {
            format!("{}{}, {}]", if band == 0 { '[' } else { '(' }, ends[0], ends[1])
        };
        spelt.windows(2).enumerate().map(name).collect()
    }

    /// With all the digits of the edges, which do not depend on any data.
    pub fn exact_names(&self) -> Vec<String> {
        self.names(|place| exact(self.edges[place]))
    }

    /// Edges between the data's numbers have many digits, of which a name needs only enough to part them.
    pub fn short_names(&self, numbers: &[f64], codes: &[u32]) -> Vec<String> {
        let edges = self.edges();
        // Each band's least and greatest number, or else its middle.
        let mut extents = vec![(f64::INFINITY, f64::NEG_INFINITY); edges.len() - 1];
        for (&number, &code) in numbers.iter().zip(codes) {
            if let Some((low, high)) = extents.get_mut(code as usize) {
                (*low, *high) = (low.min(number), high.max(number));
            }
        }
        for (extent, ends) in extents.iter_mut().zip(edges.windows(2)).filter(|(x, _)| x.0 > x.1) {
            *extent = (ends[0].midpoint(ends[1]), ends[0].midpoint(ends[1]));
        }
        self.names(|place| {
            let below = place.checked_sub(1).map(|band| extents[band].1.min(edges[place]));
            let above = extents.get(place).map(|extent| extent.0.max(edges[place]));
            faithful(edges[place], |shown| {
                below.is_none_or(|below| below <= shown)
                    && above.is_none_or(|above| shown < above || place == 0 && shown == above)
            })
        })
    }
}

pub fn are_breaks(numbers: &[f64]) -> bool {
    numbers.len() >= 2 && numbers.is_sorted_by(|a, b| a < b)
}

/// The breaks of so many bands with equally many numbers.
pub fn quantile_breaks(numbers: &[f64], count: usize) -> Result<Vec<f64>> {
    let probabilities = (0..=count.min(numbers.len())).map(|band| band as f64 / count as f64);
    Some(known_quantiles(numbers, &probabilities.collect::<Vec<_>>()))
        .filter(|breaks| count < breaks.len() && are_breaks(breaks))
        .ok_or_else(|| {
            error!("there are too few distinct values for {}", plural(count, "band"))
                .hint("ask for fewer, or give `breaks`")
        })
}

/// The number with the fewest digits within `slack` of `edge`.
fn tidied(edge: f64, slack: f64) -> f64 {
    if slack == 0.0 {
        return edge;
    }
    let rounded = (1..17).filter_map(|digits| general(edge, digits, false).parse().ok());
    let mut candidates = std::iter::once(0.0).chain(rounded);
    candidates.find(|near: &f64| (near - edge).abs() <= slack).unwrap_or(edge)
}
