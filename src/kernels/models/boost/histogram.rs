//! The sums of a node's rows by bin, for the inputs of one bundle.

use std::cell::Cell;

use super::binned::{Binned, Bundle, Codes, LANES};
use super::binning::Binning;
use super::shard::Shard;
use super::sums::Sums;
use crate::kernels::exec::interrupt;

/// The cells of a number are cumulative, as the search for a split wants them. Subtraction keeps them
/// so, which spares every second histogram the work.
#[derive(Default)]
pub struct Histogram {
    /// With room after the last input's, so that any byte is an index within bounds.
    cells: Vec<Sums>,
}

/// What a histogram is made of.
pub struct Source<'a> {
    pub binned: &'a Binned,
    pub bundle: usize,
    /// Those of the inputs that the tree may use.
    pub lanes: &'a [usize],
}

impl Histogram {
    /// Makes it the sum of some `parts`, of which there is at least one.
    pub fn merge<'h>(&mut self, mut parts: impl Iterator<Item = &'h Histogram>) {
        self.cells.clone_from(&parts.next().expect("there is a part").cells);
        for part in parts {
            self.cells.iter_mut().zip(&part.cells).for_each(|(cell, &part)| *cell = *cell + part);
        }
    }

    /// The last step in making one.
    pub fn cumulate(&mut self, source: &Source) {
        let bundle = source.bundle();
        for &lane in source.lanes {
            if let Binning::Numbers { .. } = source.binned.binnings[bundle.inputs[lane]] {
                let mut total = Sums::default();
                for cell in &mut self.cells[bundle.cells[lane].clone()] {
                    total = total + *cell;
                    *cell = total;
                }
            }
        }
    }

    /// Turns a parent's histogram into that of its other child.
    pub fn subtract(&mut self, child: &Histogram, bundle: &Bundle) {
        let cells = self.cells[..bundle.len()].iter_mut();
        cells.zip(&child.cells).for_each(|(cell, &part)| *cell = *cell - part);
    }

    pub fn of(&self, bundle: &Bundle, lane: usize) -> &[Sums] {
        &self.cells[bundle.cells[lane].clone()]
    }

    /// Makes it that of the chosen node's rows in some shards.
    pub fn count(&mut self, source: &Source, shards: &[Shard]) {
        let bundle = source.bundle();
        self.cells.resize(
            bundle.len().max(bundle.cells[bundle.cells.len() - 1].start + 256),
            Sums::default(),
        );
        self.cells[..bundle.len()].fill(Sums::default());
        for shard in shards {
            interrupt::checkpoint();
            let (rows, sums) = shard.chosen();
            match shard.codes(source.binned, source.bundle) {
                Codes::Bytes(codes) => {
                    let tally = Tally { bundle, codes, rows, sums };
                    tally.add(&mut self.cells, source.lanes);
                }
                Codes::Wide(codes) => {
                    for (&row, &sums) in rows.iter().zip(sums) {
                        let cell = &mut self.cells[usize::from(codes[usize::from(row)])];
                        *cell = *cell + sums;
                    }
                }
            }
        }
    }
}

impl Source<'_> {
    pub fn bundle(&self) -> &Bundle {
        &self.binned.bundles[self.bundle]
    }
}

/// Some rows of one shard, on their way into a histogram.
struct Tally<'a> {
    bundle: &'a Bundle,
    codes: &'a [[u8; LANES]],
    rows: &'a [u16],
    sums: &'a [Sums],
}

impl Tally<'_> {
    fn add(&self, cells: &mut [Sums], lanes: &[usize]) {
        let cells = Cell::from_mut(cells).as_slice_of_cells();
        // Lanes that the compiler knows cost no register.
        let is_leading = lanes.last() == Some(&(lanes.len() - 1));
        match lanes.len() {
            8 => self.add_lanes::<8>(cells, |lane| lane),
            7 if is_leading => self.add_lanes::<7>(cells, |lane| lane),
            6 if is_leading => self.add_lanes::<6>(cells, |lane| lane),
            5 if is_leading => self.add_lanes::<5>(cells, |lane| lane),
            _ => lanes.chunks(4).for_each(|lanes| match lanes.len() {
                4 => self.add_lanes::<4>(cells, |lane| lanes[lane]),
                3 => self.add_lanes::<3>(cells, |lane| lanes[lane]),
                2 => self.add_lanes::<2>(cells, |lane| lanes[lane]),
                _ => self.add_lanes::<1>(cells, |lane| lanes[lane]),
            }),
        }
    }

    /// The loop that most of the time goes to. Each input has a window of 256 cells, which needs no
    /// check of bounds. The windows overlap, and so they are shared cells.
    #[inline(never)]
    fn add_lanes<const COUNT: usize>(&self, cells: &[Cell<Sums>], lane: impl Fn(usize) -> usize) {
        let lanes: [usize; COUNT] = std::array::from_fn(|place| lane(place) % LANES);
        let windows: [&[Cell<Sums>; 256]; COUNT] = lanes.map(|lane| {
            cells[self.bundle.cells[lane].start..].first_chunk().expect("there is room to spare")
        });
        let (codes, rows) = (self.codes, self.rows);
        let fetch = |place: usize| {
            rows.get(place).map_or(0, |&row| u64::from_le_bytes(codes[usize::from(row)]))
        };
        // Bins are fetched two rows early, so that a miss in the cache holds up no addition.
        let mut coming = [fetch(0), fetch(1)];
        for (place, &sums) in self.sums.iter().enumerate() {
            let bins = coming[0];
            coming = [coming[1], fetch(place + 2)];
            for (window, lane) in windows.iter().zip(lanes) {
                window[usize::from((bins >> (8 * lane)) as u8)].update(|cell| cell + sums);
            }
        }
    }
}
