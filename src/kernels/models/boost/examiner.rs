//! Keeps the histograms of a tree's open leaves, and finds each leaf's best split in them.

use super::binned::Binned;
use super::binning::Binning;
use super::histogram::{Histogram, Source};
use super::jobs;
use super::search::{Candidate, Search};
use super::shard::Shard;
use super::sums::Sums;
use crate::kernels::stats::random::Random;

/// Threads count separate rows if each adds to a cell about so many times, which repays the merging.
/// It keeps a shard in one core's cache.
const ADDITIONS_PER_CELL: usize = 8;

pub struct Examiner<'a> {
    binned: &'a Binned,
    /// For each bundle, the lanes of the inputs that this tree may use.
    lanes: Vec<Vec<usize>>,
    /// For each bundle, and in it each slot.
    histograms: Vec<Vec<Histogram>>,
    free_slots: Vec<usize>,
    /// For each thread that counts its own rows, and in it each bundle.
    partials: Vec<Vec<Histogram>>,
}

/// The search for one leaf's split, in the histograms of a slot.
pub struct Trial {
    pub slot: usize,
    pub search: Search,
    /// For each input, if its threshold is left to chance: a number from 0 to 1.
    pub draws: Option<Vec<f64>>,
}

impl<'a> Examiner<'a> {
    pub fn new(binned: &'a Binned) -> Self {
        Examiner {
            binned,
            lanes: binned.bundles.iter().map(|bundle| (0..bundle.inputs.len()).collect()).collect(),
            histograms: binned.bundles.iter().map(|_| Vec::new()).collect(),
            free_slots: Vec::new(),
            partials: Vec::new(),
        }
    }

    /// The bytes of one slot.
    pub fn slot_size(binned: &Binned) -> f64 {
        ((binned.cells() + 256 * binned.bundles.len()) * size_of::<Sums>()) as f64
    }

    /// Frees every slot for a new tree, and draws the `share` of the inputs that it may use.
    pub fn start(&mut self, share: f64, random: &mut Random) {
        self.free_slots = (0..self.histograms[0].len()).rev().collect();
        if share < 1.0 {
            let mut inputs = random.permutation(self.binned.places.len());
            inputs.truncate(((share * inputs.len() as f64).round() as usize).max(1));
            inputs.sort_unstable();
            self.lanes.iter_mut().for_each(Vec::clear);
            for (bundle, lane) in inputs.into_iter().map(|input| self.binned.places[input]) {
                self.lanes[bundle].push(lane);
            }
        }
    }

    pub fn take_slot(&mut self) -> usize {
        self.free_slots.pop().unwrap_or_else(|| {
            self.histograms.iter_mut().for_each(|slots| slots.push(Histogram::default()));
            self.histograms[0].len() - 1
        })
    }

    pub fn free(&mut self, slot: usize) {
        self.free_slots.push(slot);
    }

    /// Builds in `slot` the histograms of the shards' chosen node, which has so many `rows`, and takes
    /// them from its parent's. While they are in the cache, it finds the best split of two trials at
    /// most.
    pub fn examine(
        &mut self,
        shards: &[Shard],
        rows: usize,
        slot: usize,
        parent_slot: Option<usize>,
        trials: &[Trial],
    ) -> [Option<Candidate>; 2] {
        let additions = rows * self.lanes.iter().map(Vec::len).sum::<usize>();
        let crews = self.count_in_parts(shards, additions);
        let Examiner { binned, lanes, histograms, partials, .. } = self;
        let by_bundle = jobs::each(histograms, additions + 4 * binned.cells(), |bundle, slots| {
            let source = Source { binned, bundle, lanes: &lanes[bundle] };
            if source.lanes.is_empty() {
                return [None, None];
            }
            match crews {
                0 => slots[slot].count(&source, shards),
                _ => slots[slot].merge(partials[..crews].iter().map(|crew| &crew[bundle])),
            }
            slots[slot].cumulate(&source);
            if let Some(parent_slot) = parent_slot {
                let [parent, child] =
                    slots.get_disjoint_mut([parent_slot, slot]).expect("two slots");
                parent.subtract(child, source.bundle());
            }
            [0, 1].map(|trial| trials.get(trial).and_then(|trial| trial.best(&source, slots)))
        });
        let mut found: [Option<Candidate>; 2] = [None, None];
        for (trial, other) in by_bundle.into_iter().flat_map(|pair| pair.into_iter().enumerate()) {
            let to_beat = found[trial].as_ref().map_or(0.0, |best| best.gain);
            if other.as_ref().is_some_and(|other| other.gain > to_beat) {
                found[trial] = other;
            }
        }
        found
    }

    /// If that pays, has each thread count a run of the shards, and gives the number of `partials`.
    fn count_in_parts(&mut self, shards: &[Shard], additions: usize) -> usize {
        let Examiner { binned, lanes, partials, .. } = self;
        let repaid = additions / (ADDITIONS_PER_CELL * binned.cells());
        let threads = jobs::threads_for(additions).min(shards.len()).min(repaid);
        if threads < 2 {
            return 0;
        }
        let crews = Vec::from_iter(shards.chunks(shards.len().div_ceil(threads)));
        let blank = || lanes.iter().map(|_| Histogram::default()).collect();
        partials.resize_with(partials.len().max(crews.len()), blank);
        jobs::each(&mut partials[..crews.len()], additions, |crew, histograms| {
            for (bundle, lanes) in lanes.iter().enumerate().filter(|(_, lanes)| !lanes.is_empty()) {
                histograms[bundle].count(&Source { binned, bundle, lanes }, crews[crew]);
            }
        });
        crews.len()
    }
}

impl Trial {
    /// Among the inputs of one bundle. Of equal splits, the earlier input's.
    fn best(&self, source: &Source, slots: &[Histogram]) -> Option<Candidate> {
        let (bundle, mut best) = (source.bundle(), None);
        for &lane in source.lanes {
            let (input, cells) = (bundle.inputs[lane], slots[self.slot].of(bundle, lane));
            let draw = self.draws.as_ref().map(|draws| draws[input]);
            match source.binned.binnings[input] {
                Binning::Numbers { .. } => self.search.numbers(input, cells, draw, &mut best),
                Binning::Levels { .. } => self.search.levels(input, cells, &mut best),
            }
        }
        best
    }
}
