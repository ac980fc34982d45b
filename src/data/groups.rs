//! Sorting cells and gathering equal ones. Everything that orders, counts, groups or matches values
//! goes through here, so all agree: texts by code point, categories by level, `missing` last.

use std::borrow::Cow;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use foldhash::HashMap;
use rayon::prelude::*;

use super::{Cells, Kind, Text, number};
use crate::data::hashing;
use crate::kernels::exec::interrupt;
use crate::kernels::exec::parallel;
use crate::kernels::stats::descriptive;
use crate::kernels::stats::sort_key::sort_key;

/// For each row a code below `bound` that orders as the row's key does. Codes may be skipped.
struct Ranks {
    codes: Vec<u32>,
    bound: usize,
}

impl Ranks {
    /// The last code is for `missing`, whether or not a cell is.
    fn of(cells: &Cells) -> Ranks {
        match cells {
            Cells::Bools(flags) => Ranks {
                codes: parallel::map_cells(flags, |flag| flag.map_or(2, u32::from)),
                bound: 3,
            },
            Cells::Texts(texts) => {
                let (codes, bound) = texts.ranks();
                Ranks { codes, bound }
            }
            Cells::Numbers(floats) | Cells::Dates(floats) => Ranks::of_small_integers(floats)
                .unwrap_or_else(|| Ranks::of_keys(floats.len(), |row| sort_key(floats[row]))),
        }
    }

    /// Codes that only tell keys apart, if there are such without hashing.
    fn unordered(cells: &Cells) -> Option<Ranks> {
        match cells {
            Cells::Bools(_) => Some(Ranks::of(cells)),
            Cells::Texts(texts) => {
                let count = texts.dictionary().len();
                let codes = parallel::map_cells(texts.codes(), |code| code.min(count as u32));
                Some(Ranks { codes, bound: count + 1 })
            }
            Cells::Numbers(floats) | Cells::Dates(floats) => Ranks::of_small_integers(floats),
        }
    }

    /// Ids and codes need no hashing: their distance from the least is their rank.
    fn of_small_integers(numbers: &[f64]) -> Option<Ranks> {
        let is_whole = |&number: &f64| number.is_nan() || number::whole(number).is_some();
        if !numbers.iter().take(16).all(is_whole) {
            return None;
        }
        let (low, high) = descriptive::extent(numbers);
        if !(0.0..=affordable(numbers.len()) as f64).contains(&(high - low)) {
            return None;
        }
        const FRACTIONAL: u32 = u32::MAX;
        const NO_FRACTION: f64 = (1u64 << 52) as f64;
        let last = (high - low) as u32 + 1;
        let code = |&number: &f64| {
            // The sum has the nearest whole number in its low bits. A cast would not be vectorised.
            let shifted = number - low + NO_FRACTION;
            let other = if number.is_nan() { last } else { FRACTIONAL };
            if shifted - NO_FRACTION + low == number { shifted.to_bits() as u32 } else { other }
        };
        let has_fraction = AtomicBool::new(false);
        let codes = parallel::collect_blocks(
            numbers.len(),
            parallel::BLOCK,
            |block| numbers[block].iter().map(code),
            |_, codes| _ = has_fraction.fetch_or(codes.contains(&FRACTIONAL), Relaxed),
        );
        (!has_fraction.into_inner()).then_some(Ranks { codes, bound: last as usize + 1 })
    }

    fn of_keys(count: usize, key: impl Fn(usize) -> u64 + Sync) -> Ranks {
        let mut codes = parallel::filled(0, count);
        let chunk = count.div_ceil(rayon::current_num_threads()).max(parallel::BLOCK);
        let number = |(index, codes)| number_keys(codes, |row| key(index * chunk + row));
        let chunk_keys: Option<Vec<Vec<u64>>> =
            codes.par_chunks_mut(chunk).enumerate().map(number).collect();
        let Some(chunk_keys) = chunk_keys else { return Ranks::by_sorting(count, key) };

        let mut distinct: Vec<u64> =
            chunk_keys.iter().flatten().copied().chain([u64::MAX]).collect();
        distinct.sort_unstable();
        distinct.dedup();
        codes.par_chunks_mut(chunk).zip(&chunk_keys).for_each(|(codes, keys)| {
            let rank = |key: &u64| distinct.partition_point(|other| other < key) as u32;
            let rank_of: Vec<u32> = keys.iter().map(rank).collect();
            codes.iter_mut().for_each(|code| *code = rank_of[*code as usize]);
        });
        Ranks { codes, bound: distinct.len() }
    }

    fn by_sorting(count: usize, key: impl Fn(usize) -> u64 + Sync) -> Ranks {
        let pairs = parallel::generate(count, 1, |row| (key(row), row as u32));
        let pairs = interrupt::sorted(pairs, |pairs| pairs.par_sort_unstable_by_key(|pair| pair.0));
        let (mut codes, mut bound) = (vec![0; count], 0);
        for equal in pairs.chunk_by(|a, b| a.0 == b.0) {
            interrupt::at_step(bound as usize);
            equal.iter().for_each(|&(_, row)| codes[row as usize] = bound);
            bound += 1;
        }
        let lacks_missing = pairs.last().is_none_or(|pair| pair.0 != u64::MAX);
        Ranks { codes, bound: bound as usize + usize::from(lacks_missing) }
    }

    /// Largest first, with `missing` still last.
    fn reversed(mut self) -> Ranks {
        let last = self.bound as u32 - 1;
        self.codes
            .iter_mut()
            .filter(|code| **code != last)
            .for_each(|code| *code = last - 1 - *code);
        self
    }

    /// Orders by these ranks, and among equals by `next`.
    fn then(mut self, next: Ranks) -> Ranks {
        let (count, bound) = (self.codes.len(), self.bound.saturating_mul(next.bound));
        if bound > affordable(count) {
            return Ranks::of_keys(count, |row| {
                u64::from(self.codes[row]) << 32 | u64::from(next.codes[row])
            });
        }
        parallel::for_blocks(&mut self.codes, parallel::BLOCK, &|first, block| {
            block
                .iter_mut()
                .zip(&next.codes[first..])
                .for_each(|(code, minor)| *code = *code * next.bound as u32 + minor);
        });
        Ranks { codes: self.codes, bound }
    }
}

/// Numbers the keys in order of appearance, and gives the distinct ones. `None` if they are too
/// many: hashing wins while they fit in the cache, and sorting after that.
fn number_keys(codes: &mut [u32], key: impl Fn(usize) -> u64) -> Option<Vec<u64>> {
    const FEW: usize = 1 << 17;
    let (mut seen, mut distinct) = (HashMap::<u64, u32>::default(), Vec::new());
    for (row, code) in codes.iter_mut().enumerate() {
        interrupt::at_step(row);
        *code = *seen.entry(key(row)).or_insert_with_key(|&key| {
            distinct.push(key);
            distinct.len() as u32 - 1
        });
        if distinct.len() > FEW {
            return None;
        }
    }
    Some(distinct)
}

/// How many codes a table with a slot for each may have, for this many rows.
fn affordable(rows: usize) -> usize {
    (2 * rows + 256).min(u32::MAX as usize - 2)
}

/// Rows with equal keys. The groups are numbered in the keys' sort order, and none is empty.
pub struct Groups {
    /// Each row's group.
    pub codes: Vec<u32>,
    /// Each group's first row.
    pub firsts: Vec<u32>,
    pub sizes: Vec<u32>,
}

impl Groups {
    pub fn of(cells: &Cells) -> Groups {
        Groups::from_ranks(Ranks::of(cells))
    }

    /// Groups by several keys of `rows` cells each. With no keys, all rows are one group.
    pub fn by<'a>(keys: impl IntoIterator<Item = &'a Cells>, rows: usize) -> Groups {
        Groups::directed(keys.into_iter().map(|cells| (cells, false)), rows)
    }

    /// Like `by`, with a flag beside each key that turns its order round.
    pub fn directed<'a>(keys: impl IntoIterator<Item = (&'a Cells, bool)>, rows: usize) -> Groups {
        let ranks = keys.into_iter().map(|(cells, descending)| {
            if descending { Ranks::of(cells).reversed() } else { Ranks::of(cells) }
        });
        Groups::from_ranks(
            ranks.reduce(Ranks::then).unwrap_or_else(|| Ranks { codes: vec![0; rows], bound: 1 }),
        )
    }

    fn from_ranks(Ranks { mut codes, bound }: Ranks) -> Groups {
        if bound > affordable(codes.len()) + 2 {
            return Groups::from_ranks(Ranks::of_keys(codes.len(), |row| codes[row].into()));
        }
        let tallies = tallies(&codes, bound);
        let (firsts, sizes): (Vec<u32>, Vec<u32>) =
            tallies.iter().copied().filter(|&(_, size)| size > 0).unzip();
        if tallies[..sizes.len()].iter().any(|&(_, size)| size == 0) {
            let mut group_of = vec![0; bound];
            (0..)
                .zip(&firsts)
                .for_each(|(group, &first)| group_of[codes[first as usize] as usize] = group);
            parallel::for_blocks(&mut codes, parallel::BLOCK, &|_, block| {
                block.iter_mut().for_each(|code| *code = group_of[*code as usize]);
            });
        }
        Groups { codes, firsts, sizes }
    }

    pub fn len(&self) -> usize {
        self.sizes.len()
    }

    pub fn is_empty(&self) -> bool {
        self.sizes.is_empty()
    }

    /// The same groups over only some rows. That may leave one empty, with `ABSENT` as its first.
    pub fn only(&self, rows: &[u32]) -> Groups {
        let codes = parallel::map_cells(rows, |row| self.codes[row as usize]);
        let (firsts, sizes) = tallies(&codes, self.len()).into_iter().unzip();
        Groups { codes, firsts, sizes }
    }

    /// Where each group starts in `order`, and where the last one ends.
    pub fn offsets(&self) -> Vec<usize> {
        let ends = self.sizes.iter().scan(0, |end, &size| {
            *end += size as usize;
            Some(*end)
        });
        std::iter::once(0).chain(ends).collect()
    }

    /// The rows, group after group: a stable sort by the keys.
    pub fn order(&self) -> Vec<u32> {
        let mut next: Vec<u32> = self.offsets().into_iter().map(|offset| offset as u32).collect();
        let mut order = vec![0; self.codes.len()];
        for (row, &code) in (0..).zip(&self.codes) {
            interrupt::at_step(row as usize);
            let place = &mut next[code as usize];
            order[*place as usize] = row;
            *place += 1;
        }
        order
    }

    /// The rows of each group.
    pub fn members(&self) -> Vec<Vec<u32>> {
        let order = self.order();
        self.offsets().windows(2).map(|ends| order[ends[0]..ends[1]].to_vec()).collect()
    }
}

/// For each code below `bound`, its first row and how many rows have it.
fn tallies(codes: &[u32], bound: usize) -> Vec<(u32, u32)> {
    let length = bound.saturating_mul(16).max(4 * parallel::BLOCK);
    let parts = parallel::generate(codes.len().div_ceil(length).max(1), length, |part| {
        let mut tallies = vec![(Cells::ABSENT, 0); bound];
        for row in (part * length..codes.len().min((part + 1) * length)).rev() {
            interrupt::at_step(row);
            let (first, size) = &mut tallies[codes[row] as usize];
            (*first, *size) = (row as u32, *size + 1);
        }
        tallies
    });
    let merge = |mut all: Vec<(u32, u32)>, part: Vec<(u32, u32)>| {
        all.iter_mut().zip(part).for_each(|(all, part)| *all = (all.0.min(part.0), all.1 + part.1));
        all
    };
    parts.into_iter().reduce(merge).unwrap_or_default()
}

impl Cells {
    /// Numbers that sort as the cells do, and are missing where they are.
    pub fn sortable(&self) -> Cow<'_, [f64]> {
        floats_of(self).unwrap_or_else(|| {
            let Ranks { codes, bound } = Ranks::of(self);
            let key =
                |code: u32| if code as usize + 1 == bound { number::MISSING } else { code.into() };
            parallel::map_cells(&codes, key).into()
        })
    }

    /// The cells that some of the numbers of `sortable` stand for.
    pub fn of_sortable(&self, keys: Vec<f64>) -> Cells {
        match self {
            Cells::Numbers(_) => Cells::Numbers(keys),
            Cells::Dates(_) => Cells::Dates(keys),
            Cells::Bools(_) | Cells::Texts(_) => {
                let Ranks { codes, bound } = Ranks::of(self);
                let tallies = tallies(&codes, bound);
                let row =
                    |key: f64| if key.is_nan() { Cells::ABSENT } else { tallies[key as usize].0 };
                self.take(&parallel::map_cells(&keys, row))
            }
        }
    }
}

/// The rows whose keys no earlier row has. Unlike groups, these need no sorting.
pub fn first_appearances(keys: &[&Cells], rows: usize) -> Vec<u32> {
    let ranks = keys.iter().try_fold(Ranks { codes: vec![0; rows], bound: 1 }, |so_far, cells| {
        let next = Ranks::unordered(cells)?;
        (so_far.bound.saturating_mul(next.bound) <= affordable(rows)).then(|| so_far.then(next))
    });
    if let Some(Ranks { codes, bound }) = ranks {
        let mut is_new = vec![true; bound];
        let is_first = |&row: &u32| std::mem::take(&mut is_new[codes[row as usize] as usize]);
        return (0..rows as u32).filter(is_first).collect();
    }
    let identity = |cells: &Cells, row: usize| match cells {
        Cells::Numbers(floats) | Cells::Dates(floats) => sort_key(floats[row]),
        Cells::Bools(flags) => flags[row].map_or(2, u64::from),
        Cells::Texts(texts) => texts.codes()[row].into(),
    };
    let hashes = parallel::generate(rows, keys.len(), |row| {
        keys.iter().fold(0, |hash, cells| hashing::hash((hash, identity(cells, row))))
    });
    let are_equal = |a, b| keys.iter().all(|cells| identity(cells, a) == identity(cells, b));
    let earliest = hashing::earliest(&hashes, are_equal);
    (0..rows as u32).filter(|&row| earliest[row as usize] == row).collect()
}

/// The numbers from the least to the greatest, or the other way round, with `missing` last.
pub fn sorted_numbers(numbers: &[f64], descending: bool) -> Vec<f64> {
    let flip = if descending { u64::MAX } else { 0 };
    let key = |number: f64| if number.is_nan() { u64::MAX } else { sort_key(number) ^ flip };
    let mut keys = parallel::map_cells(numbers, key);
    parallel::sort_by(&mut keys, u64::cmp);
    keys.truncate(keys.partition_point(|&key| key != u64::MAX));
    let number = |key: u64| f64::from_bits(if key >> 63 == 1 { key ^ 1 << 63 } else { !key });
    let mut sorted: Vec<f64> = keys.into_iter().map(|key| number(key ^ flip)).collect();
    if sorted.len() < numbers.len() {
        sorted.extend(numbers.iter().filter(|number| number.is_nan()));
    }
    sorted
}

/// For each of `needles`, its position among the `distinct` cells, or `Cells::ABSENT`. A missing
/// cell is never found. `None` if the two are of different kinds.
pub fn locate(needles: &Cells, distinct: &Cells) -> Option<Vec<u32>> {
    Locator::new(distinct).locate(needles)
}

/// The positions of distinct cells, kept for those who `locate` among them again and again.
pub enum Locator {
    Texts(HashMap<Text, u32>),
    /// Whole numbers that lie close together, by their distance from the least.
    Ids(Kind, f64, Vec<u32>),
    /// By `sort_key`.
    Others(Kind, HashMap<u64, u32>),
}

impl Locator {
    pub fn new(distinct: &Cells) -> Locator {
        if let Cells::Texts(texts) = distinct {
            let places = texts.iter().zip(0..).filter_map(|(text, at)| Some((text?.clone(), at)));
            return Locator::Texts(places.collect());
        }
        let floats = floats_of(distinct).unwrap_or_default();
        let present = floats.iter().zip(0..).filter(|(float, _)| !float.is_nan());
        let (low, high) = descriptive::extent(&floats);
        if (0.0..=affordable(floats.len()) as f64).contains(&(high - low))
            && present.clone().all(|(&float, _)| number::whole(float).is_some())
        {
            let mut places = vec![Cells::ABSENT; (high - low) as usize + 1];
            present.for_each(|(float, at)| places[(float - low) as usize] = at);
            return Locator::Ids(distinct.kind(), low, places);
        }
        let present = present.inspect(|&(_, at)| interrupt::at_step(at as usize));
        Locator::Others(
            distinct.kind(),
            present.map(|(&float, at)| (sort_key(float), at)).collect(),
        )
    }

    pub fn locate(&self, needles: &Cells) -> Option<Vec<u32>> {
        let found = |place: Option<&u32>| place.copied().unwrap_or(Cells::ABSENT);
        Some(match self {
            Locator::Texts(places) => {
                let needles = needles.as_kind(Kind::Text)?;
                needles.texts().map_distinct(Cells::ABSENT, |text| found(places.get(text)))
            }
            Locator::Ids(kind, low, places) => {
                parallel::map_cells(&floats_of(&*needles.as_kind(*kind)?)?, |float| {
                    let distance = (float - low) as u32;
                    found(
                        places
                            .get(distance as usize)
                            .filter(|_| f64::from(distance) + low == float),
                    )
                })
            }
            Locator::Others(kind, places) => {
                let needles = needles.as_kind(*kind)?;
                parallel::map_cells(&floats_of(&needles)?, |float| {
                    found(places.get(&sort_key(float)))
                })
            }
        })
    }
}

fn floats_of(cells: &Cells) -> Option<Cow<'_, [f64]>> {
    if let Cells::Dates(dates) = cells { Some(dates.into()) } else { cells.numbers() }
}
