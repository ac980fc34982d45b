//! Texts that lie end to end, which costs far less than a dictionary where most of them differ.

use std::sync::{Arc, OnceLock};

use super::{TEXT_COST, Texts};
use crate::data::Names;
use crate::kernels::exec::{interrupt, parallel, room};

/// Entries between two signposts.
const STRIDE: usize = 64;
/// In bytes: from here on, the work on one text is worth a checkpoint.
const LONG: usize = 1 << 10;

/// What one thread has written. Its texts may repeat.
#[derive(Clone, Debug, Default)]
pub struct Run {
    text: String,
    ends: Vec<usize>,
}

impl Run {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// Gives the text's position.
    #[inline]
    pub fn push(&mut self, text: &str) -> u32 {
        self.push_with(|out| {
            out.push_str(text);
            true
        })
    }

    /// Gives the position of what `write` appends. If that says false, it has appended nothing, and
    /// the cell is missing.
    #[inline]
    pub fn push_with(&mut self, write: impl FnOnce(&mut String) -> bool) -> u32 {
        let start = self.text.len();
        if !write(&mut self.text) {
            return Texts::MISSING;
        }
        if self.text.len() - start > LONG {
            // For the next time that the storage doubles.
            room::ask::<u8>(self.text.len());
            interrupt::checkpoint();
        }
        self.ends.push(self.text.len());
        self.ends.len() as u32 - 1
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        (0..self.len()).map(|position| self.get(position))
    }

    pub fn end_to_end(&self) -> &str {
        &self.text
    }

    #[inline(always)]
    pub fn get(&self, position: usize) -> &str {
        let start = position.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.text[start..self.ends[position]]
    }

    /// Makes room for `count` more texts like those so far, but for `most` bytes at the most.
    pub fn expect(&mut self, count: usize, most: usize) {
        let bytes = (self.text.len() / self.len().max(1) + 1).saturating_mul(count);
        self.text.reserve_exact(bytes.saturating_add(bytes / 16).min(most));
        self.ends.reserve_exact(count);
    }

    /// Without the spare room that growing left, if that is much.
    pub fn tightened(self) -> Run {
        let is_tight = |length: usize, capacity: usize| capacity - length <= length / 4;
        let (text, ends) = (&self.text, &self.ends);
        if is_tight(text.len(), text.capacity()) && is_tight(ends.len(), ends.capacity()) {
            self
        } else {
            self.clone()
        }
    }
}

/// Runs whose texts, or *entries*, are numbered throughout.
#[derive(Debug)]
pub struct Pool {
    runs: Vec<Run>,
    /// Each run's first entry, and then the count of all.
    firsts: Vec<u32>,
    /// The run of every `STRIDE`th entry.
    signposts: Vec<u32>,
    /// Made when a column first needs a dictionary, and then shared by all that are drawn from here.
    coding: OnceLock<Coding>,
}

/// A code for each of some texts, in order of appearance.
#[derive(Clone, Debug)]
pub struct Coding {
    pub codes: Vec<u32>,
    pub dictionary: Arc<Names>,
}

impl Pool {
    pub fn new(runs: Vec<Run>) -> Pool {
        let (mut firsts, mut signposts, mut count) = (vec![0], Vec::new(), 0);
        for (number, run) in (0..).zip(&runs) {
            count += run.len();
            firsts.push(count as u32);
            signposts.resize(count.div_ceil(STRIDE), number);
        }
        Pool { runs, firsts, signposts, coding: OnceLock::new() }
    }

    pub fn len(&self) -> usize {
        self.firsts[self.runs.len()] as usize
    }

    pub fn first_of(&self, run: usize) -> u32 {
        self.firsts[run]
    }

    #[inline(always)]
    pub fn get(&self, entry: u32) -> Option<&str> {
        let mut run = *self.signposts.get(entry as usize / STRIDE)? as usize;
        while self.firsts[run + 1] <= entry {
            run += 1;
        }
        Some(self.runs[run].get((entry - self.firsts[run]) as usize))
    }

    /// The coding of some entries, for a cell that other threads may be waiting on.
    pub fn code(&self, entries: &[u32]) -> Coding {
        const SPARSE: usize = 8;
        if entries.len() * SPARSE < self.len() && self.coding.get().is_none() {
            return code_while_locked(entries.len(), |at| self.get(entries[at]));
        }
        let code_all = || code_while_locked(self.len(), |entry| self.get(entry as u32));
        let Coding { codes, dictionary } = self.coding.get_or_init(code_all);
        let recoded = |entry| codes.get(entry as usize).copied().unwrap_or(Texts::MISSING);
        let codes = match is_on_worker() {
            true => room::collect(entries.iter().copied().map(recoded)),
            false => parallel::map_cells(entries, recoded),
        };
        Coding { codes, dictionary: dictionary.clone() }
    }

    /// The coding of every entry.
    pub fn code_all(&self) -> Coding {
        Coding::of(self.len(), |entry| self.get(entry as u32))
    }
}

/// A worker that waits for others takes on more jobs, and one of those might want the lock it holds.
fn code_while_locked<'t>(count: usize, text: impl Fn(usize) -> Option<&'t str> + Sync) -> Coding {
    if is_on_worker() { Coding::in_turn(count, text) } else { Coding::of(count, text) }
}

fn is_on_worker() -> bool {
    rayon::current_thread_index().is_some()
}

impl Coding {
    /// On all threads.
    fn of<'t>(count: usize, text: impl Fn(usize) -> Option<&'t str> + Sync) -> Coding {
        const FEW: usize = 256;
        if count <= FEW {
            return Coding::in_turn(count, text);
        }
        let (codes, firsts) = super::number_distinct(count, &text);
        let distinct = |code: usize| text(firsts[code] as usize).unwrap_or_default().into();
        let dictionary = Names::of_distinct(parallel::generate(firsts.len(), TEXT_COST, distinct));
        Coding { codes, dictionary: dictionary.into() }
    }

    fn in_turn<'t>(count: usize, text: impl Fn(usize) -> Option<&'t str>) -> Coding {
        let mut dictionary = Names::default();
        let code = |at| text(at).map_or(Texts::MISSING, |text| dictionary.intern(text) as u32);
        let codes = room::collect(interrupt::steps(count).map(code));
        Coding { codes, dictionary: dictionary.into() }
    }
}
