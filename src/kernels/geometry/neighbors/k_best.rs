//! Top-k selection: the k nearest candidates that one query has met so far.

/// Up to this `k`, keeping the list sorted is cheaper than trimming it now and then.
const SORTED_UP_TO: usize = 64;

/// A key above a row number. Keys are never negative, so their bits order as they do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Candidate(u128);

impl Candidate {
    const NONE: Self = Self::new(f64::INFINITY, 0);

    pub const fn new(key: f64, row: usize) -> Self {
        Self((key.to_bits() as u128) << 64 | row as u128)
    }

    pub fn key(self) -> f64 {
        f64::from_bits((self.0 >> 64) as u64)
    }

    pub fn row(self) -> usize {
        self.0 as usize
    }
}

pub struct KBest {
    k: usize,
    kept: Vec<Candidate>,
    /// At least `k` of those kept are no worse than this.
    bound: Candidate,
}

impl KBest {
    pub fn new(k: usize) -> Self {
        Self { k, kept: vec![Candidate::NONE; k], bound: Candidate::NONE }
    }

    pub fn k(&self) -> usize {
        self.k
    }

    /// No candidate with a greater key can enter.
    #[inline(always)]
    pub fn limit(&self) -> f64 {
        self.bound.key()
    }

    #[inline(always)]
    pub fn admits(&self, candidate: Candidate) -> bool {
        candidate < self.bound
    }

    #[inline(always)]
    pub fn offer(&mut self, candidate: Candidate) {
        if !self.admits(candidate) {
            return;
        }
        if self.k > SORTED_UP_TO {
            return self.append(candidate);
        }
        let kept = self.kept.as_mut_slice();
        let mut place = kept.len() - 1;
        while place > 0 && candidate < kept[place - 1] {
            kept[place] = kept[place - 1];
            place -= 1;
        }
        kept[place] = candidate;
        self.bound = kept[kept.len() - 1];
    }

    fn append(&mut self, candidate: Candidate) {
        self.kept.push(candidate);
        if self.kept.len() == 2 * self.k {
            self.bound = *self.kept.select_nth_unstable(self.k - 1).1;
            self.kept.truncate(self.k);
        }
    }

    /// The best `k` in order. Places that nothing has filled have an infinite key.
    pub fn into_sorted(mut self) -> Vec<Candidate> {
        self.kept.sort_unstable();
        self.kept.truncate(self.k);
        self.kept
    }

    /// The same, unless fewer than `k` had a finite key.
    pub fn finish(self) -> Option<Vec<Candidate>> {
        Some(self.into_sorted()).filter(|kept| !kept.ends_with(&[Candidate::NONE]))
    }
}
