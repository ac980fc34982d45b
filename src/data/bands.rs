//! Sorting numbers into bands between rising breaks, where a number on a computed edge is on it.

use super::number::{exact, general};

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
