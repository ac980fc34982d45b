//! A curve with an area for each colour group, as trends and densities have.

use crate::syntax::list;
use crate::view::chart::{Layer, Mark, Paint};

#[derive(Default)]
pub struct Curves<'p> {
    /// Each row's group, and the groups' names.
    groups: Option<(&'p [u32], &'p [String])>,
    codes: Vec<u32>,
    x: Vec<f64>,
    /// The curve's, and those of the area's lower and upper edges.
    heights: [Vec<f64>; 3],
    lacking: Vec<u32>,
}

impl<'p> Curves<'p> {
    /// For rows that are painted so. Without groups, they are all one.
    pub fn new(paint: &'p Paint) -> Curves<'p> {
        let groups = match paint {
            Paint::Groups { codes, names } => Some((&codes[..], &names[..])),
            _ => None,
        };
        Curves { groups, ..Curves::default() }
    }

    /// The groups that have some of the rows, each with those.
    pub fn members(&self, rows: usize) -> Vec<(u32, Vec<usize>)> {
        let mut members = vec![Vec::new(); self.groups.map_or(1, |(_, names)| names.len())];
        for row in 0..rows {
            members[self.groups.map_or(0, |(codes, _)| codes[row] as usize)].push(row);
        }
        (0..).zip(members).filter(|(_, rows)| !rows.is_empty()).collect()
    }

    pub fn add(&mut self, group: u32, x: Vec<f64>, heights: [Vec<f64>; 3]) {
        self.x.extend(x);
        self.codes.resize(self.x.len(), group);
        self.heights.iter_mut().zip(heights).for_each(|(all, own)| all.extend(own));
    }

    /// Notes that a group gets no curve.
    pub fn lack(&mut self, group: u32) {
        self.lacking.push(group);
    }

    pub fn note(&self, curve: &str, reason: &str) -> Option<String> {
        let whose = self.groups.map_or(String::new(), |(_, names)| {
            format!(
                " for {}",
                list(self.lacking.iter().map(|&group| names[group as usize].clone()))
            )
        });
        (!self.lacking.is_empty()).then(|| format!("No {curve}{whose}: {reason}."))
    }

    /// The line and the area, in the groups' colours or else in these.
    pub fn layers(self, line: Paint, area: Paint) -> [Layer; 2] {
        let paint = |plain: Paint| {
            self.groups.map_or(plain, |(_, names)| Paint::Groups {
                codes: self.codes.clone(),
                names: names.to_vec(),
            })
        };
        let (line, area, [y, lower, upper]) = (paint(line), paint(area), self.heights);
        [
            Layer::line(self.x.clone(), y).painted(line),
            Layer::new(Mark::Band { x: self.x, lower, upper }, area),
        ]
    }
}
