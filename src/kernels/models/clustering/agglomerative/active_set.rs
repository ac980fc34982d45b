//! The active set: the points not yet merged, in panels and in the order of their rows, each with
//! one number beside it.

use ndarray::ArrayView2;

use crate::kernels::simd::panels::{Panels, Strip, WIDTH, row};

/// The gaps are closed when one place in this many is empty.
const PLACES_PER_GAP: usize = 16;

/// An empty place holds a point at infinity, and infinity for its number, so a scan needs no test.
pub struct ActiveSet {
    pub panels: Panels,
    pub numbers: Vec<Strip<f64>>,
    /// The row at each place, and the place of each row that is left.
    pub rows: Vec<Option<usize>>,
    places: Vec<usize>,
    gaps: usize,
}

impl ActiveSet {
    pub fn new(points: ArrayView2<f64>, number: f64) -> Self {
        Self::of(points, (0..points.nrows()).map(|position| (position, number)).collect())
    }

    fn of(points: ArrayView2<f64>, members: Vec<(usize, f64)>) -> Self {
        let panels = Panels::new(members.iter().map(|&(at, _)| row(points, at)), points.ncols());
        let room = panels.count() * WIDTH;
        let mut active = Self {
            numbers: vec![Strip::default(); panels.count()],
            panels,
            rows: vec![None; room],
            places: vec![0; points.nrows()],
            gaps: 0,
        };
        for (place, &(position, number)) in members.iter().enumerate() {
            (active.rows[place], active.places[position]) = (Some(position), place);
            active.numbers[place / WIDTH].0[place % WIDTH] = number;
        }
        (members.len()..room).for_each(|place| active.vacate(place));
        active
    }

    pub fn first(&self) -> Option<usize> {
        self.rows.iter().find_map(|&position| position)
    }

    pub fn update(&mut self, position: usize, point: &[f64], number: f64) {
        self.put(self.places[position], point, number);
    }

    /// `points` holds the present point of every row that is left.
    pub fn remove(&mut self, position: usize, points: ArrayView2<f64>) {
        self.vacate(self.places[position]);
        self.gaps += 1;
        if self.gaps >= WIDTH.max(self.rows.len() / PLACES_PER_GAP) {
            let places = self.rows.iter().zip(self.numbers.iter().flat_map(|strip| strip.0));
            *self =
                Self::of(points, places.filter_map(|(&at, number)| Some((at?, number))).collect());
        }
    }

    fn vacate(&mut self, place: usize) {
        self.rows[place] = None;
        self.put(place, &[f64::INFINITY], f64::INFINITY);
    }

    fn put(&mut self, place: usize, cells: &[f64], number: f64) {
        self.panels.set(place, cells);
        self.numbers[place / WIDTH].0[place % WIDTH] = number;
    }
}
